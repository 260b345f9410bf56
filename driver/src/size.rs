//! The `size` command.

use std::path::PathBuf;

use allo_sim_ir::Failure;
use allo_sim_sim::{Options, Sizing};
use allo_sim_testbench::Tolerance;

use crate::plan::Plan;
use crate::run::conclude;
use crate::runner::Runner;
use crate::{Job, Progress, Report, StreamSize, Verdict, files, timed};

#[derive(Clone, Default)]
pub struct SizeOptions {
    pub engine: Options,
    pub tolerance: Tolerance,
    /// Also go below the depths that the design has.
    pub shrink: bool,
    /// Find the least depths that reach the cycles of unbounded FIFOs, and not just those that finish.
    pub throughput: bool,
    /// Where to write the depths, as a directives file.
    pub output: Option<PathBuf>,
}

/// Finds depths at which every call finishes. They are reported only if the outputs are as expected.
pub fn size(job: &Job, options: &SizeOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let plan = Plan::new(job, progress, report)?;
        let search = if options.throughput { timed::size } else { to_finish };
        let found = search(&plan, options, progress, report)?;
        if report.verdict != Verdict::Finished {
            return Ok(());
        }
        let sizes = plan.design().streams.values().enumerate().map(|(k, stream)| StreamSize {
            name: stream.name.short.clone(),
            declared: plan.variants[0].declared_depths[k],
            given: stream.depth,
            depth: found[k].0,
            peak: found[k].1,
            token_bits: stream.bits(),
        });
        let sizes = report.sizes.insert(sizes.collect());
        if let Some(path) = &options.output {
            let changed = sizes.iter().filter(|size| size.is_changed());
            let changed: Vec<_> = changed.map(|size| (size.name.as_str(), size.depth)).collect();
            files::write_whole(path, plan.directives.with_depths(&changed).as_bytes())?;
            report.written.push(files::display_name(path));
        }
        Ok(())
    })
}

/// Reports the calls, and gives each stream's depth and peak occupancy.
fn to_finish(
    plan: &Plan,
    options: &SizeOptions,
    progress: &Progress,
    report: &mut Report,
) -> Result<Vec<(usize, usize)>, Failure> {
    let mut runner =
        Runner::new(plan, Options { record: true, ..options.engine.clone() }, progress);
    let Sizing { ending, depths, peaks, calls, diagnostics, .. } =
        allo_sim_sim::size(plan.design(), runner.bench("sizing"), options.shrink)?;
    for (index, outcome) in calls.into_iter().enumerate() {
        conclude(plan, index, outcome, options.tolerance, report)?;
    }
    report.add(None, diagnostics);
    report.verdict = Verdict::from(ending).worse(report.verdict);
    Ok(depths.into_iter().zip(peaks).collect())
}
