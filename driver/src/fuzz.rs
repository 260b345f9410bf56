//! The `fuzz` command. The search only proposes a witness: the verdict is what `run --claims` makes of it.

pub use distinguish::{Distinction, DistinguishOptions, distinguish};

mod distinguish;
mod subject;
mod witness;

use std::collections::BTreeMap;
use std::path::PathBuf;

use allo_sim_host::files;
use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::transform::Branch;
use allo_sim_ir::{Code, Data, Failure, Position, counted};
use allo_sim_sim::{Budget, FuzzSetup, Fuzzed, Options, Witness};

use self::subject::Subject;
use crate::plan::{Batch, Plan, Runs};
use crate::report::{FuzzReport, SearchReport, StreamPeak, UntakenBranch};
use crate::{Input, Job, Progress, Report};

/// The default budget, which takes one core a few seconds.
const WORK: u64 = 1 << 31;

#[derive(Clone)]
pub struct FuzzOptions {
    pub engine: Options,
    pub seed: u64,
    /// A budget in place of the default.
    pub runs: Option<u64>,
    /// The most calls in a run, for a design that has state.
    pub max_calls: usize,
    /// False to draw every call from the uniform distribution.
    pub is_guided: bool,
    /// The window for claims, in place of the schedule's.
    pub window: Option<u64>,
    /// The folder for the witness.
    pub output: Option<PathBuf>,
}

/// What the searches of all variants have covered. Names stand for units and streams, as variants share those.
#[derive(Default)]
struct Covered {
    search: SearchReport,
    branches: BTreeMap<(Position, String, &'static str), bool>,
}

impl Default for FuzzOptions {
    fn default() -> Self {
        Self {
            engine: Options::default(),
            seed: 0,
            runs: None,
            max_calls: 512,
            is_guided: true,
            window: None,
            output: None,
        }
    }
}

/// Searches for calls that hang, fault or make a claim harmful, starting from those of `job`.
pub fn fuzz(job: &Job, options: &FuzzOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        if let Some(folder) = &options.output {
            files::write_folder(folder, &[], &[])?;
        }
        progress.enter("reading the design");
        let loaded = &in_memory(job)?;
        let mut plan = Plan::new(loaded, progress, Runs::AtLeastOnce, report)?;
        report.remove(Code::NoInput);
        subject::confine_calls(&mut plan, report)?;
        let (mut covered, mut found) = (Covered::default(), None);
        let batches = plan.batches(plan.calls.len())?;
        for batch in &batches {
            let mut fuzzed = search(&plan, batch, batches.len() as u64, options)?;
            covered.add(&plan, batch, &fuzzed);
            found = fuzzed.witness.take().map(|witness| (batch, witness, fuzzed.followed_steps));
            if found.is_some() || plan.is_interrupted() {
                break;
            }
            learn_claims(&mut plan, batch, fuzzed.nearest, options, report)?;
        }
        let mut fuzzed =
            FuzzReport { search: covered.finish(options.seed), ..FuzzReport::default() };
        let mut written = Ok(());
        if let Some((batch, Witness { calls, origins, .. }, steps)) = found {
            let origins: Vec<usize> = origins.iter().map(|&origin| batch.calls[origin]).collect();
            witness::describe(&plan, calls, &origins, &mut fuzzed)?;
            let mut options = options.clone();
            options.engine.max_steps = steps.or(options.engine.max_steps);
            *report = witness::replay(loaded, &fuzzed.calls, &options, report, progress)?;
            written = witness::write(job, &options, &mut fuzzed, report);
        } else if plan.is_interrupted() {
            report.interrupt("searching");
        } else {
            report.untested.orders = Netlist::of(plan.design()).probes();
        }
        report.fuzzed = Some(fuzzed);
        written
    })
}

/// The job with its texts read, since they are needed twice and one may be standard input.
fn in_memory(job: &Job) -> Result<Job, Failure> {
    let load = |input: &Input| Ok(Input::Text { name: input.path().into(), text: input.text()? });
    let directives = job.directives.as_ref().map(load).transpose()?;
    Ok(Job { design: load(&job.design)?, directives, ..job.clone() })
}

/// Searches one variant, with its share of a budget that so many `batches` have.
fn search(
    plan: &Plan,
    batch: &Batch,
    batches: u64,
    options: &FuzzOptions,
) -> Result<Fuzzed, Failure> {
    let subject = Subject::new(plan, batch.variant, true)?;
    let timings = subject.timings(options.window);
    let netlist = Netlist::of(&plan.variants[batch.variant].design);
    let setup = FuzzSetup {
        design: subject.target(&timings),
        mutant: None,
        tolerance: plan.job.tolerance,
        seeds: vec![plan.arguments(batch)],
        domains: subject.domains(|memory| !netlist.memories[memory].readers.is_empty())?,
        engine: subject.engine(&options.engine),
        deny_warnings: plan.job.deny_warnings,
        seed: options.seed,
        budget: budget(options.runs, WORK, batches),
        max_calls: options.max_calls,
        is_guided: options.is_guided,
    };
    plan.progress.enter("compiling");
    allo_sim_sim::fuzz(&setup, &plan.progress.control, &|runs, percent| {
        plan.progress
            .enter(format!("searching, {percent}% of the budget, {}", counted(runs, "run")));
    })
}

/// One of so many equal `shares` of the `runs` that were asked for, or else of `work`.
fn budget(runs: Option<u64>, work: u64, shares: u64) -> Budget {
    runs.map_or(Budget::Work(work / shares), |runs| Budget::Runs(runs.div_ceil(shares)))
}

/// Has the report say of each claim what the `nearest` calls of the search showed.
fn learn_claims(
    plan: &mut Plan,
    batch: &Batch,
    mut nearest: Vec<Vec<Vec<Data>>>,
    options: &FuzzOptions,
    report: &mut Report,
) -> Result<(), Failure> {
    let (variant, seeds) = (batch.variant, std::mem::take(&mut plan.calls));
    nearest.dedup();
    for calls in nearest {
        plan.set_calls(variant, calls);
        let batch = Batch { variant, calls: (0..plan.calls.len()).collect() };
        if let Some(tester) =
            Subject::new(plan, variant, true)?.tester(options.window, &options.engine)
        {
            tester.test(&batch, report)?;
        }
    }
    plan.calls = seeds;
    Ok(())
}

impl Covered {
    fn add(&mut self, plan: &Plan, batch: &Batch, fuzzed: &Fuzzed) {
        let (design, search) = (&plan.variants[batch.variant].design, &mut self.search);
        search.runs += fuzzed.runs;
        search.cut_short += fuzzed.cut_short;
        search.max_steps = search.max_steps.max(fuzzed.max_steps);
        search.longest_run = search.longest_run.max(fuzzed.longest);
        for &(unit, position, branch, is_taken) in &fuzzed.branches {
            let branch = match branch {
                Branch::Then => "then",
                Branch::Else => "else",
                Branch::LoopBody => "loop body",
            };
            let unit = design.units[unit].name.short.clone();
            *self.branches.entry((position, unit, branch)).or_default() |= is_taken;
        }
        for (index, &(stream, peak)) in fuzzed.peaks.iter().enumerate() {
            let (name, depth) =
                (design.streams[stream].name.short.clone(), design.streams[stream].depth);
            match search.streams.get_mut(index) {
                Some(earlier) => earlier.peak = earlier.peak.max(peak),
                None => search.streams.push(StreamPeak { name, depth, peak }),
            }
        }
    }

    fn finish(self, seed: u64) -> SearchReport {
        let branches = self.branches.len();
        let untaken = self.branches.into_iter().filter(|(_, is_taken)| !is_taken);
        let untaken =
            untaken.map(|((position, unit, branch), _)| UntakenBranch { unit, branch, position });
        SearchReport { seed, branches, untaken: untaken.collect(), ..self.search }
    }
}
