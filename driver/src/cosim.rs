//! The `cosim` command.

use std::ffi::OsString;
use std::path::PathBuf;

use allo_sim_cosim::Tools;
use allo_sim_ir::Failure;

use crate::alone::count_outputs;
use crate::compare::execute_and_compare;
use crate::executor::Executor;
use crate::executor::allo_cpp::{AlloCpp, AlloCppOptions};
use crate::executor::csim::{Csim, CsimOptions};
use crate::executor::rtl::OwnRtl;
use crate::executor::timed::TimedHardware;
use crate::executor::vendor::{VendorOptions, VendorRtl};
use crate::fences::warn_of_moved_gets;
use crate::generalise::explain_counts;
use crate::measure::blame_overflow;
use crate::plan::{Plan, Runs};
use crate::report::Report;
use crate::watch::WatchOptions;
use crate::{Job, Progress};

#[derive(Clone, Default)]
pub struct CosimOptions {
    pub subject: Subject,
    pub rtl: allo_sim_cosim::Options,
    /// The command, if it is not `verilator`.
    pub verilator: Option<OsString>,
    /// Where builds are kept. Without one, they go when the command ends.
    pub cache: Option<PathBuf>,
    pub watch: WatchOptions,
    pub profile: bool,
}

/// What is run beside the simulator.
#[derive(Clone, Default)]
pub enum Subject {
    #[default]
    OwnRtl,
    VendorRtl(VendorOptions),
    Cpp(CsimOptions),
    AlloCpp(AlloCppOptions),
}

/// Makes the calls on RTL or C++, and holds each to the simulator.
pub fn cosim(job: &Job, options: &CosimOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let mut plan = Plan::new(job, progress, Runs::AtLeastOnce, report)?;
        count_outputs(&mut plan, Default::default())?;
        let plan = &plan;
        // Calls that no hardware can serve are refused before any is made.
        plan.batches(plan.calls.len())?;
        let scratch;
        let cache = match &options.cache {
            Some(cache) => cache,
            None => {
                let failed = |error| Failure::Internal(format!("cannot make a folder: {error}"));
                scratch = tempfile::tempdir().map_err(failed)?;
                scratch.path()
            }
        };
        let verilator = options.verilator.clone().unwrap_or("verilator".into());
        let tools = &Tools { verilator, cache: cache.into() };
        let rtl = options.rtl;
        let executor: &mut dyn Executor = match &options.subject {
            Subject::OwnRtl => &mut OwnRtl {
                plan,
                tools,
                options: rtl,
                watch: &options.watch,
                profile: options.profile,
            },
            Subject::VendorRtl(given) => &mut VendorRtl::new(plan, tools, options, given),
            Subject::Cpp(options) => &mut Csim { plan, options, cache, max_steps: rtl.max_cycles },
            Subject::AlloCpp(options) => &mut AlloCpp::new(plan, options, cache, rtl.max_cycles),
        };
        match execute_and_compare(plan, executor, report) {
            // An interrupt kills the tool that was running.
            Err(Failure::Tool(_)) if plan.is_interrupted() => report.interrupt(&progress.stage()),
            result => drop(result?),
        }
        if matches!(options.subject, Subject::OwnRtl) {
            let hardware = TimedHardware::new(plan, &Default::default(), Default::default())?;
            warn_of_moved_gets(plan, &hardware, report)?;
        }
        explain_counts(plan, report);
        blame_overflow(plan, &Default::default(), report);
        Ok(())
    })
}
