//! The `size` command.

pub(crate) use hardware::LazyHardware;

mod hardware;
mod throughput;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use allo_sim_host::files;
use allo_sim_ir::{Code, Failure};
use allo_sim_sim::{Ending, InHardware, Options, Sizing};

use crate::compare::execute_and_compare;
use crate::conclude::conclude;
use crate::directives::SizedFile;
use crate::executor::timed::{TimedHardware, TimedOptions};
use crate::fences::warn_of_moved_gets;
use crate::generalise::{explain_counts, generalise};
use crate::plan::{Plan, Runs};
use crate::report::{Report, StreamSize, Verdict, reason};
use crate::runner::Runner;
use crate::{Input, Job, Progress};

#[derive(Clone, Default)]
pub struct SizeOptions {
    pub engine: Options,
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
        let adopted = with_directives_of(options.output.as_deref(), job, report)?;
        let mut plan =
            Plan::new(adopted.as_ref().unwrap_or(job), progress, Runs::AtLeastOnce, report)?;
        if let Some(path) = &options.output {
            let file = SizedFile::open(path, &plan.directives, plan.design())?;
            // The file keeps its depths, unless the search is for the least.
            if !options.shrink && !options.throughput {
                for variant in &mut plan.variants {
                    file.deepen(Arc::make_mut(&mut variant.design))?;
                }
            }
        }
        let found = if options.throughput {
            throughput::size(&plan, &options.engine, report)?
        } else {
            to_finish(&mut plan, options, report)?
        };
        job.deny_all(report);
        if report.verdict != Verdict::Finished {
            report.cycle_cost = None;
            explain_counts(&plan, report);
            return Ok(());
        }
        let depths = Vec::from_iter(found.iter().map(|(depth, _)| *depth));
        let in_hardware = options.throughput || report.cycle_cost.is_some();
        generalise(&plan.variants[0], progress, &depths, in_hardware, report)?;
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
            // The file is read again, in case it was edited during the search.
            let file = SizedFile::open(path, &plan.directives, plan.design())?;
            files::write_whole(path, file.with_depths(sizes).as_bytes())?;
            report.written.push(files::display_name(path));
        }
        Ok(())
    })
}

/// The depths must hold with the steps that they are written beside. So a job that has no directives
/// gets those of its `output`, if that has more than depths.
fn with_directives_of(
    output: Option<&Path>,
    job: &Job,
    report: &mut Report,
) -> Result<Option<Job>, Failure> {
    let Some(path) = output.filter(|_| job.directives.is_none()) else { return Ok(None) };
    if !SizedFile::has_more_than_depths(path)? {
        return Ok(None);
    }
    let message = format!("the design is sized with the directives that {} has", path.display());
    let repair = "to size it without them, give -o another name";
    report.note(Code::SizedWithOutput, message, repair);
    Ok(Some(Job { directives: Some(Input::File(path.into())), ..job.clone() }))
}

/// Reports the calls, and gives each stream's depth and peak occupancy.
fn to_finish(
    plan: &mut Plan,
    options: &SizeOptions,
    report: &mut Report,
) -> Result<Vec<(usize, usize)>, Failure> {
    let mut lazy = LazyHardware::new(plan, &options.engine);
    let Sizing { ending, depths, peaks, hardware, calls, diagnostics, .. } = {
        let mut runner = Runner::new(plan, Options { record: true, ..options.engine.clone() });
        allo_sim_sim::size(plan.design(), runner.workload("sizing"), &mut lazy, options.shrink)?
    };
    match hardware {
        InHardware::Stops(Ending::Interrupted) => {
            report.interrupt("sizing the hardware");
            return Ok(Vec::new());
        }
        InHardware::Stops(_) => {
            drop(lazy);
            explain_hardware(plan, &depths, report)?;
            report.add(None, diagnostics);
            return Ok(Vec::new());
        }
        InHardware::Finishes(cost) => report.cycle_cost = Some(cost),
        InHardware::Missing(failure) => {
            let message = format!(
                "the design has no hardware, so these depths were only run untimed: {}",
                reason(failure)
            );
            let repair = "`run --timed` says more; pipelines that stall may need deeper FIFOs";
            report.note(Code::SizedUntimed, message, repair);
        }
        InHardware::Untried => {}
    }
    for (index, outcome) in calls.into_iter().enumerate() {
        conclude(plan, index, outcome, report)?;
    }
    report.add(None, diagnostics);
    report.verdict = Verdict::from(ending).worse(report.verdict);
    if report.cycle_cost.is_some() {
        let hardware = lazy.get()?;
        hardware.depths.clone_from(&depths);
        warn_of_moved_gets(plan, hardware, report)?;
    }
    Ok(depths.into_iter().zip(peaks).collect())
}

/// Reports the calls as `run --timed` does, at `depths` with which only the hardware does not finish.
fn explain_hardware(plan: &mut Plan, depths: &[usize], report: &mut Report) -> Result<(), Failure> {
    for variant in &mut plan.variants {
        let streams = Arc::make_mut(&mut variant.design).streams.values_mut();
        streams.zip(depths).for_each(|(stream, &depth)| stream.depth = depth);
    }
    let mut hardware = TimedHardware::new(plan, &Options::default(), TimedOptions::default())?;
    execute_and_compare(plan, &mut hardware, report).map(drop)
}
