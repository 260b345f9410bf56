//! Progress on standard error, if that is a terminal. It is erased when the work ends.

use std::time::{Duration, Instant};

use allo_sim_driver::Progress;
use allo_sim_ir::counted;
use allo_sim_mutants::{CampaignProgress, Counts};
use allo_sim_render::text::one_line;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::signals::Signals;

/// A command that ends sooner shows no progress.
const QUIET: Duration = Duration::from_millis(700);

/// Returns the function that draws the progress of a command, and says whether to stop it.
pub(crate) fn of_command(signals: &Signals) -> impl Fn(&Progress) -> bool {
    let (bar, start) = (bar("{wide_msg}"), Instant::now());
    move |progress| {
        if start.elapsed() >= QUIET {
            let steps = match progress.steps() {
                0 => String::new(),
                steps => format!(", {}", counted(steps, "step")),
            };
            let (stage, seconds) = (progress.stage(), start.elapsed().as_secs());
            bar.set_message(format!("{stage}: {seconds} s{steps}"));
        }
        signals.ask_to_stop()
    }
}

/// Returns the function that draws the progress of a campaign, and says whether to stop it.
pub(crate) fn of_campaign(signals: &Signals) -> impl Fn(&CampaignProgress) -> bool {
    let bar = bar("{bar:24} {pos}/{len} {elapsed} {wide_msg}");
    move |progress| {
        let Counts { done, total, survivors } = progress.counts();
        // A bar of no mutants would be drawn full while the control runs.
        if total > 0 {
            bar.set_length(total as u64);
        }
        bar.set_position(done as u64);
        bar.set_message(format!("{survivors} survived; {}", one_line(&progress.activity())));
        signals.ask_to_stop()
    }
}

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is right");
    let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
    bar.with_finish(ProgressFinish::AndClear)
}
