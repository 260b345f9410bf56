//! `cosim --rtl`: the calls on Verilog that another tool made, held to the simulator at its ports.

mod portless;
mod traffic;

use std::collections::BTreeSet;
use std::path::PathBuf;

use allo_sim_cosim::{
    Call, Ending as RtlEnding, Mapping, Match, Sources, Tools, Traffic, Vendor, Wired,
};
use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Design, Diagnostic, Failure, Severity};
use allo_sim_sim::{Ending, Options, Outcome, Setting};

use super::compare::{Difference, first_wrong_element};
use super::{CosimOptions, Judged, blame, built, explain, report_calls};
use crate::claims::{Contradiction, Tester};
use crate::plan::{Batch, Plan};
use crate::runner::Runner;
use crate::standstill::out_of_cycles;
use crate::{Progress, Report, hardware};

/// How many other orders are tried, to see which outputs of a design that probes depend on timing.
const ORDERS: u64 = 8;
const REPAIR: &str =
    "check that the RTL was made from this design and these directives; floats may need --rtol";

#[derive(Clone, Debug)]
pub struct VendorOptions {
    pub folder: PathBuf,
    pub top: Option<String>,
    pub ports: Vec<Mapping>,
}

impl VendorOptions {
    /// The files of the RTL. No output may replace one of them.
    pub fn sources(&self) -> Vec<PathBuf> {
        Sources::paths(&self.folder)
    }
}

/// The Verilog that was run.
#[derive(Clone, Debug)]
pub struct VendorReport {
    pub top: String,
    /// The key of each argument and result, with what the names of its ports begin with.
    pub ports: Vec<(String, Option<String>)>,
    /// The places among those of the outputs whose values the RTL does not show.
    pub unknown: Vec<usize>,
}

struct Bench<'a> {
    plan: &'a Plan,
    options: &'a CosimOptions,
    progress: &'a Progress,
    runner: Runner<'a>,
    /// The simulator's calls, up to the first that does not finish.
    simulated: Vec<Outcome>,
    probes: bool,
    /// The same calls in other orders, once a difference has asked for them.
    orders: Option<Vec<Vec<Outcome>>>,
    contradictions: Option<Vec<Contradiction>>,
    /// The outputs that differ and that nothing can judge, each with its call.
    unjudged: Vec<(usize, Diagnostic)>,
}

pub(super) fn cosim(
    mut plan: Plan,
    (options, given): (&CosimOptions, &VendorOptions),
    tools: &Tools,
    progress: &Progress,
    report: &mut Report,
) -> Result<(), Failure> {
    let interrupted = || progress.control.is_interrupted();
    let Some(vendor) = read(&plan, given, tools, progress, report)? else { return Ok(()) };
    let wired = plan.variants.iter().map(|it| vendor.wire(&it.design, &it.slots, &given.ports));
    let wired: Vec<Wired> = wired.collect::<Result<_, _>>()?;
    let unknown = describe(&vendor.sources.top, &plan, &wired[0].matches, report);
    let withheld = portless::withhold(&mut plan, &unknown)?;
    let plan = &plan;

    let mut bench = Bench::simulate(plan, options, progress)?;
    let stop = bench.simulated.last().expect("there is a call");
    // RTL is spared a call that has no meaning or no end, whatever the timing.
    let is_spared = matches!(stop.ending, Ending::Fault | Ending::Interrupted)
        || stop.ending == Ending::Livelock && !bench.probes;
    let count = bench.simulated.len() - usize::from(is_spared);
    let mut calls: Vec<Option<Judged>> = (0..count).map(|_| None).collect();
    calls.extend(is_spared.then(|| Some(Judged::without_rtl(stop.clone()))));
    for batch in plan.batches(count)? {
        let wired = &wired[batch.variant];
        progress.enter("building the RTL with Verilator");
        let Some(model) = built(wired.build(tools, &interrupted), progress, report)? else {
            return Ok(());
        };
        *report.rtl_builds.get_or_insert(0) += usize::from(!model.cached);
        progress.enter("running the RTL");
        let made = model.run(&plan.arguments(&batch), &options.rtl, &interrupted)?;
        for (&index, mut call) in batch.calls.iter().zip(made) {
            let traffic = wired.traffic(&mut call);
            calls[index] = Some(bench.judge(index, call, &traffic, &wired.matches, report)?);
        }
    }
    let finished = calls.iter().map_while(|call| Some(&call.as_ref()?.outcome));
    let finished: Vec<_> =
        finished.take_while(|outcome| outcome.ending == Ending::Finished).collect();
    for file in withheld.iter().filter(|file| file.call < finished.len()) {
        file.write(plan, finished[file.call], report)?;
    }
    report_calls(plan, calls, options.tolerance, report)?;
    for (index, finding) in bench.unjudged {
        report.leave_unchecked(Some(index), finding, &plan.allow);
    }
    Ok(())
}

/// Gives nothing if Verilator cannot be run, and reports why.
fn read(
    plan: &Plan,
    given: &VendorOptions,
    tools: &Tools,
    progress: &Progress,
    report: &mut Report,
) -> Result<Option<Vendor>, Failure> {
    progress.enter("reading the RTL");
    let function = &plan.design().units[Design::TOP].function;
    let mut sources = Sources::read(&given.folder, given.top.as_deref(), function)?;
    // Our own models of operators may ask the simulator to compute, by their place in a list.
    if sources.files.keys().any(|name| name.ends_with(".cpp"))
        && let Ok(scheduled) = hardware::schedule(plan, 0, progress)
    {
        let own = allo_sim_emit::verilog(&scheduled);
        let mut models = own.files.iter().filter(|it| it.0.ends_with(".cpp"));
        if models.all(|(name, text)| sources.files.get(name) == Some(text)) {
            sources.hosted = own.hosted;
        }
    }
    built(sources.inspect(tools, &|| progress.control.is_interrupted()), progress, report)
}

/// Reports how the ports were matched, and gives the outputs that none shows.
fn describe(top: &str, plan: &Plan, matches: &[Match], report: &mut Report) -> Vec<usize> {
    let slots = &plan.variants[0].slots;
    let unknown = portless::unknown(slots, matches);
    let pairs = || slots.iter().zip(matches);
    let ports = pairs().map(|(slot, it)| (slot.key.clone(), it.port.clone())).collect();
    report.vendor = Some(VendorReport { top: top.into(), ports, unknown: unknown.clone() });
    let guessed = pairs().filter(|it| it.1.by_order);
    let guessed =
        guessed.filter_map(|(slot, it)| Some(format!("{}={}", slot.key, it.port.as_ref()?)));
    let guessed = guessed.collect::<Vec<_>>().join(",");
    if !guessed.is_empty() {
        let message = format!("ports were matched by their order: {}", guessed.escape_debug());
        report.add(
            None,
            [Diagnostic::note(Code::RtlPortOrder, message, "if that is wrong, give --rtl-port")],
        );
    }
    for &place in &unknown {
        report.leave_unchecked(None, portless::finding(&slots[place]), &plan.allow);
    }
    unknown
}

impl<'a> Bench<'a> {
    fn simulate(
        plan: &'a Plan,
        options: &'a CosimOptions,
        progress: &'a Progress,
    ) -> Result<Self, Failure> {
        let mut runner = Runner::new(plan, Options::default(), progress);
        let simulated = runner.calls()?;
        let probes = Netlist::of(plan.design()).probes();
        Ok(Self {
            plan,
            options,
            progress,
            runner,
            simulated,
            probes,
            orders: None,
            contradictions: None,
            unjudged: Vec::new(),
        })
    }

    fn judge(
        &mut self,
        index: usize,
        mut call: Call,
        traffic: &[Traffic],
        matches: &[Match],
        report: &mut Report,
    ) -> Result<Judged, Failure> {
        let mut outcome = self.simulated[index].clone();
        let finishes = outcome.ending == Ending::Finished;
        portless::fill(&mut call, &outcome, matches);
        let (mut ending, mut divergence) = (Ending::Finished, None);
        let mut reasons = Vec::new();
        match call.ending {
            RtlEnding::Interrupted => {
                (outcome.ending, outcome.diagnostics) =
                    (Ending::Interrupted, vec![explain::interrupted(&call)]);
                return Ok(Judged::without_rtl(outcome));
            }
            RtlEnding::Deadlock { .. } => {
                ending = Ending::Deadlock;
                reasons.push(traffic::hang(call.cycles, traffic, finishes));
            }
            RtlEnding::OutOfCycles => {
                ending = Ending::OutOfSteps;
                let budget = self.options.rtl.max_cycles;
                reasons.push(out_of_cycles(budget, Some(&outcome).filter(|_| !finishes)));
            }
            RtlEnding::Finished if outcome.ending == Ending::OutOfSteps => {
                ending = Ending::OutOfSteps;
                reasons.push(explain::out_of_steps("RTL"));
            }
            RtlEnding::Finished if !finishes => {
                let message = "the RTL finishes, but the simulator does not";
                let repair =
                    "if the vendor deepened a stream, give the design that depth with --depth";
                reasons.push(Diagnostic::error(Code::RtlMismatch, message, repair));
            }
            RtlEnding::Finished => {
                let difference = self.compare(index, &call, &mut outcome.diagnostics)?;
                let variant = &self.plan.variants[self.plan.calls[index].variant];
                let subject = (explain::Subject::RTL, variant);
                let mismatch = |it| explain::mismatch(subject, it, (&[], None), index);
                reasons.extend(difference.iter().map(mismatch));
                reasons.iter_mut().for_each(|it| it.repair = REPAIR.into());
                divergence = difference.and_then(|it| it.divergence);
                reasons.extend(traffic.iter().filter_map(|it| self.miscount(index, it)));
            }
        }
        let differs = ending == Ending::Finished && !reasons.is_empty();
        if finishes && let Some(first) = reasons.first_mut() {
            self.test_claims(report)?;
            let variant = &self.plan.variants[self.plan.calls[index].variant];
            let known = self.contradictions.as_deref().unwrap_or_default();
            let suspects = blame::suspects(variant, known, index, divergence.as_ref());
            *first = blame::blame(first.clone(), &suspects, index);
        }
        reasons.extend(outcome.errors());
        outcome.diagnostics.retain(|it| it.severity != Severity::Error);
        outcome.diagnostics.splice(..0, reasons);
        (outcome.ending, outcome.arguments, outcome.results) =
            (ending, call.arguments, call.results);
        Ok(Judged { outcome, cycles: Some(call.cycles), differs, divergence })
    }

    /// The answers that the RTL's probes got are not known. So an output of a design that probes is
    /// left to `--expect` if that has it, and else is unjudged if other orders of the simulator change it.
    fn compare(
        &mut self,
        index: usize,
        call: &Call,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Difference>, Failure> {
        let (plan, tolerance) = (self.plan, self.options.tolerance);
        let variant = &plan.variants[plan.calls[index].variant];
        let expected: BTreeSet<&str> =
            plan.calls[index].expected.iter().flat_map(|it| it.keys()).collect();
        for (place, slot) in variant.slots.iter().enumerate() {
            let found =
                first_wrong_element(variant, place, call, &self.simulated[index], tolerance);
            let Some(divergence) = found else { continue };
            let is_expected = expected.contains(&*slot.key);
            if !(self.probes && (is_expected || self.depends_on_timing(index, place)?)) {
                return Ok(Some(Difference { divergence: Some(divergence) }));
            }
            let judge = if is_expected { "--expect alone judges it" } else { "it is not checked" };
            let message = format!(
                "{slot} differs from the simulator's, but the design probes its streams, and the RTL's \
                 timing is its own; so {judge}"
            );
            if is_expected {
                let repair = "`allo-sim run --explore` shows how the result depends on timing";
                warnings.push(Diagnostic::warning(Code::RtlTiming, message, repair));
            } else {
                let repair =
                    "give its right values with --expect, or go on with --allow rtl-timing";
                self.unjudged.push((index, Diagnostic::error(Code::RtlTiming, message, repair)));
            }
        }
        Ok(None)
    }

    fn depends_on_timing(&mut self, index: usize, place: usize) -> Result<bool, Failure> {
        if self.orders.is_none() {
            let design = self.plan.design();
            let bench = self.runner.bench("looking for results that depend on timing");
            let orders = (1..=ORDERS).map(|seed| bench.run(&Setting::of(design, Some(seed))));
            self.orders = Some(orders.collect::<Result<_, _>>()?);
        }
        let value = |it: &Outcome| it.values().nth(place).cloned();
        let mut others = self.orders.iter().flatten().filter_map(|calls| calls.get(index));
        Ok(others
            .any(|it| it.ending == Ending::Finished && value(it) != value(&self.simulated[index])))
    }

    /// The vendor's schedule is not known, so any claim that is false may do harm.
    fn test_claims(&mut self, report: &mut Report) -> Result<(), Failure> {
        if self.contradictions.is_some() || report.claims.is_empty() {
            return Ok(());
        }
        let (plan, progress) = (self.plan, self.progress);
        let finished = self.simulated.iter().take_while(|it| it.ending == Ending::Finished).count();
        let mut found = Vec::new();
        for batch @ Batch { variant, .. } in plan.batches(finished)? {
            let Ok(scheduled) = &hardware::schedule(plan, variant, progress) else { continue };
            let tester = Tester::new(plan, scheduled, progress);
            found.extend(
                tester
                    .test(&batch, report)?
                    .into_iter()
                    .map(|it| Contradiction { harmful: false, ..it }),
            );
        }
        self.contradictions = Some(found);
        Ok(())
    }
}
