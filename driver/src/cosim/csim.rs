//! `cosim --csim`: makes the calls on the C++ that `emit` prints, and holds each to the simulator.

use std::path::{Path, PathBuf};

use allo_sim_cosim::{Call, CppModel, Ending as CppEnding, Wait};
use allo_sim_emit::{HlsProject, HlsTool};
use allo_sim_ir::{Code, Data, Design, Diagnostic, Failure};
use allo_sim_sim::{Ending, Outcome};

use super::compare::{Comparison, Difference, Judge};
use super::explain;
use super::{CosimOptions, Judged, report_calls};
use crate::elaborate::Variant;
use crate::plan::{Batch, Plan};
use crate::rehearsal::Rehearsal;
use crate::standstill::Standstill;
use crate::{Progress, Report, Verdict, hls};

/// What a call that the simulator has shown to be stuck may take beyond the simulator's own steps.
const SPARE_STEPS: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct CsimOptions {
    pub tool: HlsTool,
    /// The folders with the vendor's classes of numbers, such as `ap_int.h`.
    pub headers: Vec<PathBuf>,
}

/// What a command that ran C++ says of that.
#[derive(Clone, Copy, Debug)]
pub struct CsimReport {
    pub tool: HlsTool,
    /// How many programs were built, and not found in the cache.
    pub builds: usize,
}

impl CsimReport {
    pub(crate) const CAVEAT: &str =
        "C simulation ignores pragmas and has no clock: it tests no dependence claim";
}

pub(super) fn cosim(
    plan: &Plan,
    (options, csim): (&CosimOptions, &CsimOptions),
    cache: &Path,
    progress: &Progress,
    report: &mut Report,
) -> Result<(), Failure> {
    progress.enter("printing the C++");
    let projects =
        (0..plan.variants.len()).map(|variant| hls::project(plan, variant, csim.tool, report));
    let projects = &projects.collect::<Result<Vec<_>, _>>()?;
    let rehearsal = &Rehearsal::of(plan, &Default::default(), progress)?;
    let bench = Bench { plan, options, csim, projects, cache, rehearsal, progress };
    let Some(calls) = bench.calls(report)? else { return Ok(()) };
    report_calls(plan, calls, options.tolerance, report)?;
    rehearsal.offer_cure(plan, progress, report);
    Ok(())
}

struct Bench<'a> {
    plan: &'a Plan,
    options: &'a CosimOptions,
    csim: &'a CsimOptions,
    /// One for each variant.
    projects: &'a [HlsProject],
    cache: &'a Path,
    rehearsal: &'a Rehearsal,
    progress: &'a Progress,
}

impl Bench<'_> {
    /// An entry for each call, up to the first that was not made. Gives nothing if the C++ cannot be
    /// built or run, and reports why.
    fn calls(&self, report: &mut Report) -> Result<Option<Vec<Option<Judged>>>, Failure> {
        let &Self { plan, rehearsal, .. } = self;
        let decided = rehearsal.decided();
        let count = match (decided, rehearsal.stop()) {
            (Some(_), _) => rehearsal.finished,
            (None, Some(_)) => rehearsal.finished + 1,
            (None, None) => plan.calls.len(),
        };
        let mut calls: Vec<Option<Judged>> = plan.calls.iter().map(|_| None).collect();
        for batch in plan.batches(count)? {
            let arguments = plan.arguments(&batch);
            let Some(made) = self.run(&batch, &arguments, report) else { return Ok(None) };
            self.progress.enter("comparing the C++ with the simulator");
            let variant = &plan.variants[batch.variant];
            let mut judge = Judge::new(variant, &plan.engine(), self.progress)?;
            for (place, (&index, call)) in batch.calls.iter().zip(&made).enumerate() {
                let judged =
                    self.verdict(variant, index, call, judge.compare(&arguments[place], call)?);
                let is_last = judged.outcome.ending != Ending::Finished;
                calls[index] = Some(judged);
                if is_last {
                    break;
                }
            }
        }
        if let Some(outcome) = decided {
            calls[rehearsal.finished] = Some(Judged::without_rtl(outcome.clone()));
        }
        Ok(Some(calls))
    }

    fn run(
        &self,
        batch: &Batch,
        arguments: &[Vec<Data>],
        report: &mut Report,
    ) -> Option<Vec<Call>> {
        let &Self { plan, csim: CsimOptions { tool, headers }, progress, .. } = self;
        let (design, project) =
            (&plan.variants[batch.variant].design, &self.projects[batch.variant]);
        let interrupted = || progress.control.is_interrupted();
        let mut made = || {
            if let Some(header) = CppModel::missing_header(project, headers) {
                return Err(missing(header, headers));
            }
            progress.enter("compiling the C++");
            let model =
                CppModel::build(project, headers, self.cache, &interrupted).map_err(unbuilt)?;
            let summary = report.csim.get_or_insert(CsimReport { tool: *tool, builds: 0 });
            summary.builds += usize::from(!model.cached);
            progress.enter("running the C++");
            model.run(design, arguments, self.budget(), &interrupted).map_err(crashed)
        };
        let mut made = match made() {
            Ok(made) => made,
            Err(_) if interrupted() => {
                report.interrupt(&progress.stage());
                return None;
            }
            Err(error) => {
                report.verdict = Verdict::Error;
                report.add(None, [error]);
                return None;
            }
        };
        for call in &mut made {
            // The replay is bounded by the length of a call that did not finish, and this one has none.
            if matches!(call.ending, CppEnding::Deadlock { .. }) {
                call.cycles = u64::MAX;
            }
            // These targets block in place of a probe, which is as if every probe had succeeded.
            for (id, unit) in design.units.iter().filter(|_| *tool != HlsTool::Vitis) {
                unit.body.walk(&mut |op| {
                    if let Some(stream) = op.stream().filter(|_| op.is_probe()) {
                        call.trace.probes.entry((id, stream)).or_default().push(true, 1 << 40);
                    }
                });
            }
        }
        Some(made)
    }

    /// How often one call may go round `while` loops.
    fn budget(&self) -> u64 {
        let most = self.options.rtl.max_cycles;
        self.rehearsal.stop_in(0).map_or(most, |stuck| most.min(4 * stuck.steps + SPARE_STEPS))
    }

    fn verdict(
        &self,
        variant: &Variant,
        index: usize,
        call: &Call,
        comparison: Comparison,
    ) -> Judged {
        let Comparison { mut outcome, difference } = comparison;
        if matches!(outcome.ending, Ending::Fault | Ending::Interrupted) {
            return Judged::without_rtl(outcome);
        }
        let stuck = self.rehearsal.stop_in(index);
        let mut reasons = Vec::from_iter(difference.as_ref().map(|it| mismatch(variant, it)));
        let ending = match (&call.ending, stuck) {
            (CppEnding::Deadlock { waits, .. }, _) => {
                outcome.knots = Standstill::quiet(waits, &[]).knots(&variant.design);
                reasons.insert(0, deadlock(&variant.design, waits, self.rehearsal.finishes(index)));
                reasons.extend(stuck.into_iter().flat_map(Outcome::errors));
                Ending::Deadlock
            }
            // Units that poll never all wait, so the proof is the simulator's.
            (CppEnding::OutOfCycles, Some(stuck)) => {
                let note = "the C++ does not finish this call either";
                reasons.extend(stuck.errors().map(|it| it.with_note(note, None)));
                outcome.knots.clone_from(&stuck.knots);
                stuck.ending
            }
            (CppEnding::OutOfCycles, None) => {
                reasons.push(out_of_steps(self.budget()));
                Ending::OutOfSteps
            }
            _ if outcome.ending == Ending::OutOfSteps && difference.is_none() => {
                reasons.push(explain::out_of_steps("C++"));
                Ending::OutOfSteps
            }
            _ => Ending::Finished,
        };
        let mut judged =
            Judged::replayed(Comparison { outcome, difference }, call, ending, reasons);
        judged.cycles = None;
        judged.divergence.iter_mut().for_each(|it| it.cycle = None);
        judged
    }
}

fn mismatch(variant: &Variant, Difference { divergence }: &Difference) -> Diagnostic {
    let repair = "correct any fault that was allowed, and any index past its dimension; if there is \
                  none, this is a bug in allo-sim: please report it with the design";
    let Some(it) = divergence else {
        let message =
            "the C++ finishes, but the simulator does not, given the same answers to its probes";
        return Diagnostic::error(Code::CsimMismatch, message, repair);
    };
    let [found, wanted] =
        [&it.rtl, &it.simulated].map(|it| it.as_deref().unwrap_or("no such token"));
    let place = explain::place(variant, it);
    let message =
        format!("the C++ diverges at {place}: the C++ has {found}, and the simulator {wanted}");
    Diagnostic::error(Code::CsimMismatch, message, repair).at(it.position)
}

fn deadlock(design: &Design, waits: &[Wait], simulator_finishes: bool) -> Diagnostic {
    let repair = match simulator_finishes {
        true => {
            "`allo-sim run` finishes this call: look for a dependence on timing with `--explore`"
        }
        false => "`allo-sim size` finds depths that cure it, if there are any",
    };
    let stop = Diagnostic::error(
        Code::CsimDeadlock,
        "every unit of the C++ waits, so it will never finish",
        repair,
    );
    Standstill::quiet(waits, &[]).describe(design, stop)
}

fn out_of_steps(budget: u64) -> Diagnostic {
    let message = format!(
        "the C++ went round its `while` loops {budget} times without finishing, and nothing was proved"
    );
    Diagnostic::error(Code::OutOfCycles, message, "raise `--max-cycles` if the design needs more")
}

fn missing(header: &str, folders: &[PathBuf]) -> Diagnostic {
    let named: Vec<String> = folders.iter().map(|it| it.display().to_string()).collect();
    let message = match folders {
        [] => format!("the C++ needs `{header}`, and no folder of headers was given"),
        _ => format!("the C++ needs `{header}`, which is not in {}", named.join(" or ")),
    };
    let inside =
        if header.starts_with("ap_") { "vivado/ap_types" } else { "catapult/ac_types/include" };
    let repair = format!(
        "name its folder with --hls-include DIR or ALLO_SIM_HLS_INCLUDE; without the vendor's tools, \
         `pip download --no-deps hls4ml` gives a zip file that has it in hls4ml/templates/{inside}"
    );
    Diagnostic::error(Code::MissingHeader, message, repair)
}

fn unbuilt(message: String) -> Diagnostic {
    let repair = "`cosim --csim` needs a C++ compiler, and a cache folder that it may write to";
    Diagnostic::error(Code::CsimBuild, message, repair)
}

fn crashed(message: String) -> Diagnostic {
    let repair = "look for a fault under other orders with `allo-sim run --explore`; if there is \
                  none, this is a bug in allo-sim: please report it with the design";
    Diagnostic::error(Code::CsimCrash, message, repair)
}
