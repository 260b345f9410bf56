//! Searches for a test that tells a mutant from its design.
//!
//! The search starts from the suites' calls, and shrinks what it finds towards them. It compares
//! outputs under the campaign's tolerances, and tests claims if `claims` is a stage.

use allo_sim_ir::{Code, Data, Failure};
use allo_sim_sim::{FuzzSetup, Options, Setting, Workload};
use allo_sim_testbench::{Format, Role, Slot};

use super::subject::{Subject, confine_calls};
use super::{FuzzOptions, WORK};
use crate::plan::{Plan, Runs};
use crate::runner::Runner;
use crate::{Job, Progress, Report};

/// The default budget for one mutant. An equivalent one takes all of it.
const MUTANT_WORK: u64 = WORK / 8;

#[derive(Clone, Default)]
pub struct DistinguishOptions {
    pub engine: Options,
    /// A budget in place of the default.
    pub runs: Option<u64>,
    /// True if a harmful claim is a failure, of the design or of the mutant.
    pub claims: bool,
}

#[derive(Default)]
pub struct Distinction {
    pub runs: u64,
    /// The runs that told nothing, because the design failed them or they ran out of steps.
    pub wasted: u64,
    /// How the mutant fails the test, if one was found.
    pub code: Option<Code>,
    /// The arguments and the expected values of each call, as JSON files, which hold every value exactly.
    pub calls: Vec<(String, String)>,
}

/// Looks for calls that `design` finishes, and `mutant` does not finish with the same outputs. The two jobs have
/// the same calls, and `counts` says how many of them each suite has. A report is given if the search fails.
pub fn distinguish(
    design: &Job,
    mutant: &Job,
    counts: &[usize],
    options: &DistinguishOptions,
    progress: &Progress,
) -> Result<Distinction, Box<Report>> {
    let (found, report) = design.produce(|report| {
        let mut plan = Plan::new(design, progress, Runs::AtLeastOnce, report)?;
        let other = Plan::new(mutant, progress, Runs::AtLeastOnce, &mut Report::default())?;
        confine_calls(&mut plan, report)?;
        let mut distinction = Distinction::default();
        for variant in 0..plan.variants.len() {
            let fuzzed = search(&plan, &other, variant, counts, options)?;
            distinction.runs += fuzzed.runs;
            distinction.wasted += fuzzed.unfit + fuzzed.cut_short;
            if let Some(witness) = fuzzed.witness {
                plan.set_calls(variant, witness.calls);
                (distinction.code, distinction.calls) =
                    (Some(witness.code), test(&plan, &options.engine)?);
                break;
            }
        }
        Ok(distinction)
    });
    found.ok_or_else(|| report.into())
}

fn search(
    plan: &Plan,
    other: &Plan,
    variant: usize,
    counts: &[usize],
    options: &DistinguishOptions,
) -> Result<allo_sim_sim::Fuzzed, Failure> {
    let first = plan.calls.iter().position(|call| call.variant == variant).unwrap_or(0);
    let form = |slot: &Slot| (slot.element, slot.shape.clone());
    if !plan.variant(first).slots.iter().map(form).eq(other.variant(first).slots.iter().map(form)) {
        // A mutant with other ports cannot be given the very same values.
        return Ok(allo_sim_sim::Fuzzed::default());
    }
    let design = Subject::new(plan, variant, options.claims)?;
    let mutant = Subject::new(other, other.calls[first].variant, options.claims)?;
    let (design_timings, mutant_timings) = (design.timings(None), mutant.timings(None));
    let mut calls = plan.calls.iter();
    let suites = counts.iter().map(|&count| {
        let served = calls.by_ref().take(count).filter(|call| call.variant == variant);
        served.map(|call| call.arguments.clone()).collect::<Vec<_>>()
    });
    let shares = plan.variants.len() as u64;
    let setup = FuzzSetup {
        design: design.target(&design_timings),
        mutant: Some(mutant.target(&mutant_timings)),
        tolerance: plan.job.tolerance,
        seeds: suites.filter(|suite| !suite.is_empty()).collect(),
        // A mutant may read what the design does not, or leave an output as it was given.
        domains: design.domains(|_| true)?,
        engine: design.engine(&options.engine),
        deny_warnings: false,
        seed: 0,
        budget: super::budget(options.runs, MUTANT_WORK, shares),
        max_calls: FuzzOptions::default().max_calls,
        is_guided: true,
    };
    allo_sim_sim::fuzz(&setup, &plan.progress.control, &|_, _| {})
}

/// The files of the plan's calls, with what the design gives as their expected values.
fn test(plan: &Plan, engine: &Options) -> Result<Vec<(String, String)>, Failure> {
    let (variant, mut files) = (plan.variant(0), Vec::new());
    let setting = Setting::of(&variant.design, engine.seed);
    let outcomes = Runner::new(plan, engine.clone()).run(&setting)?;
    let json = |values: Vec<(&Slot, &Data)>| {
        Ok::<_, Failure>(String::from_utf8_lossy(&Format::Json.write(&values)?.0).into_owned())
    };
    for (call, outcome) in plan.calls.iter().zip(&outcomes) {
        let outputs =
            variant.slots.iter().zip(outcome.values()).filter(|it| it.0.role != Role::Scalar);
        files.push((
            json(variant.slots.iter().zip(&call.arguments).collect())?,
            json(outputs.collect())?,
        ));
    }
    Ok(files)
}
