//! A campaign to start from.
//!
//! Its calls are the pairs of `in` and `out` files beside the design, or in one folder below.

use std::path::{Path, PathBuf};

use allo_sim_driver::{CheckOptions, Content, Job, Progress, Report, Verdict, check};
use allo_sim_host::files::write_whole;
use allo_sim_ir::{Code, Diagnostic, Failure};
use toml_edit::Value;

use crate::calls::{expand, expected_of};
use crate::campaign::VERSION;

/// Where calls are looked for, from the design's folder.
const PATTERNS: [&str; 2] = ["*", "*/*"];

/// Writes `campaign`, which must not exist, with the calls that lie beside the job's design.
pub fn init(job: &Job, campaign: &Path, progress: &Progress) -> Report {
    let mut report =
        check(job, &CheckOptions { rules_only: true, ..CheckOptions::default() }, progress);
    if report.verdict == Verdict::Accepted {
        report.verdict = Verdict::Finished;
        match write(job, campaign) {
            Ok(()) => report.written.push(campaign.display().to_string()),
            Err(failure) => report.fail(failure),
        }
    }
    report
}

fn write(job: &Job, campaign: &Path) -> Result<(), Failure> {
    if campaign.symlink_metadata().is_ok() {
        let message = format!("{} exists already", campaign.display());
        let repair = "name another file after the design, or remove that one";
        return Err(Diagnostic::error(Code::OutputCollision, message, repair).invalid());
    }
    Content::CAMPAIGN.check_name(campaign)?;
    let quoted = |path: &Path| Value::from(relative(path, campaign).to_string_lossy().as_ref());
    let mut settings = format!("design = {}\n", quoted(job.design.path()));
    settings.extend(job.top.iter().map(|top| format!("top = {}\n", Value::from(top))));
    settings += &match &job.directives {
        Some(input) => format!("directives = {}", quoted(input.path())),
        None => "# directives = \"schedule.toml\"".into(),
    };
    let folder = job.design.path().parent().unwrap_or(Path::new(""));
    let has_pair = |path: &PathBuf| expected_of(path).is_some();
    let found = PATTERNS.iter().map(|it| expand(folder, it).unwrap_or_default());
    let mut found = found.map(|paths| Vec::from_iter(paths.into_iter().filter(has_pair)));
    // Calls in several folders are most likely those of several designs.
    let inputs =
        found.find(|it| !it.is_empty() && it.iter().all(|path| path.parent() == it[0].parent()));
    let calls: String = match inputs {
        Some(inputs) => inputs.iter().map(|it| format!("  {},\n", quoted(it))).collect(),
        None => "  {}, # Every argument is zero. Put your own calls here.\n".into(),
    };
    let text = format!(
        r#"# Run this with `allo-sim mutate`. Paths are relative to this file.
version = {VERSION}
{settings}

# All of them run unless some are named. `cosim` builds RTL for each survivor of the suites.
# stages = ["static", "tests", "claims", "timed", "cosim"]
# patches = ["mutants/*.diff"]

# A call is an input such as "calls/*.in.npz", with its "out" file beside it, or else
# {{ input = "a.npz", expect = "b.npz" }}. Without `expect`, it is held to the unmutated design.
[[suite]]
name = "tests"
calls = [
{calls}]

[generate]
sample = 100
seed = 0

# Other stimuli. A file that the command writes replaces the suites' file of that name.
# [[program]]
# name = "assembler_pads_too_little"
# command = ["python3", "host.py", "{{out}}", "--min-distance", "1"]

# [[equivalent]]
# name = "a mutant that survives"
# because = "why no test can catch it"
"#
    );
    write_whole(campaign, text.as_bytes())
}

/// Returns `path` as it is reached from the folder of `campaign`.
fn relative(path: &Path, campaign: &Path) -> PathBuf {
    let folder = |file: &Path| Path::new(".").join(file).parent()?.canonicalize().ok();
    let way =
        || Some(pathdiff::diff_paths(folder(path)?, folder(campaign)?)?.join(path.file_name()?));
    way().unwrap_or(path.into())
}
