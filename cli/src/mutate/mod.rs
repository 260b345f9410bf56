//! The `mutate` command.

mod junit;
mod matrix;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use allo_sim_driver::{Content, CosimOptions, Job, Verdict};
use allo_sim_host::files::{check_outputs, read_file};
use allo_sim_ir::{Code, Failure};
use allo_sim_mutants::{Request, Results, Shard, Store, Watch};
use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::arguments::usage;
use crate::embed::Described;
use crate::output::{Printer, printable, write_report};
use crate::page::{ReportFlag, write_campaign};
use crate::signals::Signals;
use crate::{environment, supervise};

pub(crate) const EXAMPLES: &str = "\
Examples:
  allo-sim mutate --init design.mlir
  allo-sim mutate campaign.toml --report mutants.html
  allo-sim mutate campaign.toml --only 'fetch_0.*' --full
  allo-sim mutate campaign.toml --shard 2/8 --results part2.jsonl
  allo-sim mutate --merge part*.jsonl --junit mutants.xml

A campaign that was stopped goes on from there when it is run again. It exits 1 if a mutant
survives, or if the unmutated design fails.";

/// The flags that only a campaign that is run or listed takes.
const RUNNING: [&str; 10] =
    ["only", "stages", "sample", "seed", "full", "list", "shard", "results", "fresh", "jobs"];

#[derive(Args)]
pub(crate) struct Mutate {
    /// The campaign file. With --merge, the results of its shards
    #[arg(value_name = "CAMPAIGN.toml", required_unless_present = "init")]
    files: Vec<PathBuf>,
    /// Write a campaign for this design to start from [default name: campaign.toml]
    #[arg(long, value_name = "DESIGN", conflicts_with_all = RUNNING, conflicts_with_all = ["merge", "junit", "report"])]
    init: Option<PathBuf>,
    /// With --init, the function to call
    #[arg(long, value_name = "NAME", requires = "init")]
    top: Option<String>,
    /// With --init, the design's directives
    #[arg(long, value_name = "FILE.toml", requires = "init")]
    directives: Option<PathBuf>,

    /// Run only the mutants of this name, in which * is any text; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Mutants")]
    only: Vec<String>,
    /// Take N of the generated mutants
    #[arg(long, value_name = "N", help_heading = "Mutants")]
    sample: Option<usize>,
    /// Draw another sample
    #[arg(long, value_name = "N", help_heading = "Mutants")]
    seed: Option<u64>,
    /// Name the mutants, and run nothing
    #[arg(long, conflicts_with_all = ["junit", "report"], help_heading = "Mutants")]
    list: bool,

    /// Run only these stages
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Stages")]
    stages: Vec<String>,
    /// Run claims, timed and cosim also on what a suite has caught
    #[arg(long, help_heading = "Stages")]
    full: bool,
    /// Report the findings with this code as warnings, and go on
    #[arg(long, value_name = "CODE", value_parser = allo_sim_driver::allowable, conflicts_with = "init", help_heading = "Stages")]
    allow: Vec<Code>,

    /// How many mutants run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = "Sharing the work")]
    jobs: Option<u16>,
    /// Run part K of N, counted from 1, and write its results
    #[arg(long, value_name = "K/N", help_heading = "Sharing the work")]
    shard: Option<Shard>,
    /// Join the results of shards into one report
    #[arg(long, conflicts_with_all = RUNNING, help_heading = "Sharing the work")]
    merge: bool,
    /// Keep the results here as they arrive [default for a shard: CAMPAIGN.K-of-N.jsonl]
    #[arg(long, value_name = "FILE", help_heading = "Sharing the work")]
    results: Option<PathBuf>,
    /// Discard the results of an earlier run, and start again
    #[arg(long, help_heading = "Sharing the work")]
    fresh: bool,

    /// Also write a JUnit test case for each mutant
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    page: ReportFlag,
}

impl Mutate {
    pub(crate) fn execute(&self, json: bool, signals: &Signals) -> Verdict {
        let (printer, start) = (Printer::new(json, false), Instant::now());
        let mut results = match (&self.init, &self.files[..]) {
            (_, files) if self.merge => {
                let (files, outputs, allow) = (files.to_vec(), self.outputs(), self.allow.clone());
                let work =
                    move |_: &_| merged(&files, &outputs, &allow).unwrap_or_else(Results::failed);
                polled(work, |_| signals.ask_to_stop())
            }
            (Some(design), files @ ([] | [_])) => {
                let (top, directives) = (self.top.clone(), self.directives.clone());
                let job = Job { design: design.clone(), top, directives, ..Job::default() };
                let campaign = files.first().cloned().unwrap_or("campaign.toml".into());
                let init = move |progress: &_| allo_sim_mutants::init(&job, &campaign, progress);
                return printer.finish_with(supervise::command(signals, init));
            }
            (_, [campaign]) => with_bar(self.request(campaign.clone()), signals),
            _ => {
                Results::failed(usage("mutate takes one campaign", "to join results, add --merge"))
            }
        };
        self.write_reports(&mut results);
        let time = (!self.merge).then(|| start.elapsed());
        printer.finish_as(&results.report, || results.to_json(), || self.text(&results, time))
    }

    /// See [`crate::embed::mutate`]. A shard's results go to the caller, and by default to no file.
    pub(crate) fn embedded(
        &self,
        parts: Vec<String>,
        stop: &dyn Fn() -> bool,
    ) -> (Described, Option<String>) {
        let mut results = match &self.files[..] {
            [campaign] if !parts.is_empty() => {
                // Listing reads the campaign, and so checks that no report would replace a file of it.
                let listing = Request { list: true, ..self.request(campaign.clone()) };
                let listed = allo_sim_mutants::run(&listing, &Watch::default());
                let names = (1..).map(|number| format!("shard {number}"));
                match listed.header {
                    Some(_) => {
                        allo_sim_mutants::merge(&Vec::from_iter(names.zip(parts)), &self.allow)
                    }
                    None => listed,
                }
            }
            [campaign] if self.init.is_none() && !self.merge => {
                let mut request = self.request(campaign.clone());
                if self.shard.is_some() && self.results.is_none() {
                    request.store = Store::Nowhere;
                }
                polled(move |watch| allo_sim_mutants::run(&request, watch), |_| stop())
            }
            _ => Results::failed(usage("this runs one campaign", "leave out --init and --merge")),
        };
        self.write_reports(&mut results);
        let summary = self.text(&results, None);
        (Described::new(&results.report, results.to_json(), &summary), results.to_text())
    }

    fn write_reports(&self, results: &mut Results) {
        // After a failure of the command its path may be the very thing that is wrong.
        if let Some(path) = self.junit.as_ref().filter(|_| results.header.is_some()) {
            let xml = junit::render(results);
            write_report(&mut results.report, path, xml);
        }
        self.page.report.iter().for_each(|path| write_campaign(path, results));
    }

    fn outputs(&self) -> Vec<(PathBuf, Content)> {
        let junit = self.junit.clone().map(|path| (path, Content::JUNIT));
        junit
            .into_iter()
            .chain(self.page.report.clone().map(|path| (path, Content::PAGE)))
            .collect()
    }

    fn text(&self, results: &Results, time: Option<Duration>) -> String {
        match self.list {
            true => matrix::list(results),
            false => summary::render(results, !self.only.is_empty(), time),
        }
    }

    fn request(&self, campaign: PathBuf) -> Request {
        let of_shard = self.shard.map(|shard| {
            let stem = campaign.file_stem().unwrap_or_default().to_string_lossy();
            format!("{stem}.{}-of-{}.jsonl", shard.number(), shard.count()).into()
        });
        let (verilator, cache) = (environment::verilator(), environment::cache());
        let store = self.results.clone().or(of_shard).map(Store::File);
        Request {
            campaign,
            only: self.only.clone(),
            stages: self.stages.clone(),
            sample: self.sample,
            seed: self.seed,
            full: self.full,
            allow: self.allow.clone(),
            list: self.list,
            shard: self.shard.unwrap_or_default(),
            store: store.or(cache.clone().map(Store::Cache)).unwrap_or_default(),
            fresh: self.fresh,
            outputs: self.outputs(),
            jobs: self.jobs.map(usize::from),
            cosim: CosimOptions { verilator, cache, ..CosimOptions::default() },
        }
    }
}

/// Runs the campaign, and draws its progress.
fn with_bar(request: Request, signals: &Signals) -> Results {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}");
    let style = style.expect("the template is right").progress_chars("=> ");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let work = move |watch: &_| allo_sim_mutants::run(&request, watch);
    polled(work, |watch| {
        let [done, total, survivors] = watch.counts();
        // A bar of no mutants would be drawn full while the control runs.
        if total > 0 {
            bar.set_length(total as u64);
        }
        bar.set_position(done as u64);
        bar.set_message(format!("{survivors} survived; {}", one_line(&watch.doing())));
        signals.ask_to_stop()
    })
}

/// Does `work` on another thread, while this one keeps asking whether to `stop` it.
fn polled(
    work: impl FnOnce(&Watch) -> Results + Send + 'static,
    stop: impl Fn(&Watch) -> bool,
) -> Results {
    let watch = Arc::new(Watch::default());
    let shared = Arc::clone(&watch);
    let tick = || stop(&watch).then(|| watch.interrupt()).is_some();
    let results = supervise::wait(move || work(&shared), supervise::grace(), tick);
    // If the work had to be left, the results that it had found are already on disk.
    let left = || Results::interrupted(&watch.doing());
    results.map_or_else(Results::failed, |it| it.unwrap_or_else(left))
}

fn merged(
    files: &[PathBuf],
    outputs: &[(PathBuf, Content)],
    allow: &[Code],
) -> Result<Results, Failure> {
    check_outputs(files, &Vec::from_iter(outputs.iter().map(|(path, _)| path.clone())))?;
    outputs.iter().try_for_each(|(path, content)| content.check_name(path))?;
    let read = |path: &PathBuf| {
        Ok((path.display().to_string(), String::from_utf8_lossy(&read_file(path)?).into_owned()))
    };
    Ok(allo_sim_mutants::merge(
        &files.iter().map(read).collect::<Result<Vec<_>, Failure>>()?,
        allow,
    ))
}

fn one_line(text: &str) -> String {
    printable(&text.replace(['\n', '\t'], " "))
}
