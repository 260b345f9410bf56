//! Holds dependence claims to the calls of a plan, under the timing of its schedule.

use allo_sim_ir::{Data, Design, Diagnostic, Failure, LoopId, MemoryId, Op, Unit, UnitId};
use allo_sim_schedule::{Pipelining, Scheduled};
use allo_sim_sim::{ClaimCheck, Options, Timing, WindowKind, check_claims};

use crate::plan::{Batch, Plan};
use crate::reference::pipeline_room;
use crate::report::{ClaimReport, Report};

/// A claim that a call showed to be false.
pub(crate) struct Contradiction {
    pub(crate) call: usize,
    pub(crate) unit: UnitId,
    pub(crate) harmful: bool,
    /// The claim and its unit, in words.
    pub(crate) subject: String,
    pub(crate) diagnostic: Diagnostic,
}

/// Tests the claims of one variant.
pub(crate) struct Tester<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) scheduled: &'a Scheduled,
    /// In place of the schedule's.
    pub(crate) window: Option<u64>,
    /// True if the hardware in question is Vitis's, which `scheduled` may only predict.
    pub(crate) allows_margin: bool,
    pub(crate) options: Options,
    /// Hardware has finished these calls, so a deadlock is for want of the room that its pipelines give.
    pub(crate) may_deepen: bool,
}

impl Tester<'_> {
    /// Makes the calls of `batch`, and adds what they show to the claims of `report`.
    pub(crate) fn test(
        &self,
        batch: &Batch,
        report: &mut Report,
    ) -> Result<Vec<Contradiction>, Failure> {
        self.plan.progress.enter("testing the claims");
        let design = &self.plan.variants[batch.variant].design;
        let calls: Vec<&[Data]> =
            batch.calls.iter().map(|&call| &self.plan.calls[call].arguments[..]).collect();
        let planned = self.plan.calls.iter().filter(|call| call.variant == batch.variant);
        let is_whole = planned.count() == calls.len();
        let timing = |unit, id, memory| self.timing(design, unit, id, memory);
        let check = |design: &Design| {
            check_claims(design, &calls, &timing, &self.options, &self.plan.progress.control)
        };
        let mut checks = check(design)?;
        if self.may_deepen && checks.iter().any(|check| !check.is_complete) {
            let mut deeper = Design::clone(design);
            deeper.streams.values_mut().for_each(|it| it.depth += pipeline_room(it));
            checks = check(&deeper)?;
        }
        let mut found = Vec::new();
        for mut check in checks {
            check.is_complete &= is_whole;
            let ClaimCheck { unit, id, ref claim, harmful, .. } = check;
            let name = &design.units[unit].name.short;
            let op = design.units[unit].find_loop(id).expect("a claim is on a loop of its unit");
            let loop_name = op.loop_info().and_then(|info| info.name.as_ref());
            let same = |ClaimReport { judged, .. }: &&mut ClaimReport| {
                (judged.position, &judged.unit, judged.loop_name.as_ref())
                    == (op.origin.position, name, loop_name)
                    && judged.claim.to_string() == claim.to_string()
            };
            report.claims.iter_mut().filter(same).for_each(|it| it.learn(&check));
            let subject = format!("the claim `{claim}` of `{name}`");
            let Some((call, diagnostic)) = check.diagnostic else { continue };
            let call = batch.calls[call];
            found.push(Contradiction { call, unit, harmful, subject, diagnostic });
        }
        Ok(found)
    }

    /// The timing of a loop's accesses to `memory`. Unrolling may leave several pieces of the loop, or
    /// none, and the piece whose iterations overlap the most decides.
    pub(crate) fn timing(
        &self,
        design: &Design,
        unit: UnitId,
        id: LoopId,
        memory: MemoryId,
    ) -> Timing {
        let is_exact = !self.allows_margin || has_vendors_stages(&design.units[unit], id, memory);
        let window_kind = if is_exact { WindowKind::Exact } else { WindowKind::Predicted };
        let from_unit =
            &self.scheduled.loops[self.scheduled.loops.partition_point(|it| it.unit < unit)..];
        let pieces = from_unit.iter().take_while(|it| it.unit == unit).filter(|it| it.id == id);
        let timings = pieces.filter_map(|it| {
            let Pipelining { ii, claimed, .. } = it.pipelining.as_ref()?;
            let claimed: Vec<_> = claimed.iter().filter(|it| it.memory == memory).collect();
            let (ii, copies) = (u64::from(*ii), u64::from(it.unrolled));
            let window = it.claim_window(memory);
            let accesses =
                claimed.iter().map(|it| (it.position, it.write, it.offset.into())).collect();
            Some(Timing { ii, copies, accesses, window, window_kind, nest: it.nest.clone() })
        });
        let worst = timings.max_by_key(|it| it.window).unwrap_or_default();
        match self.window {
            Some(window) => Timing { window, window_kind: WindowKind::Given, ..worst },
            None => worst,
        }
    }
}

/// True if Vitis's reports gave the stages in which a loop accesses `memory`.
fn has_vendors_stages(unit: &Unit, id: LoopId, memory: MemoryId) -> bool {
    let is_reported = |op: &&Op| op.loop_info().is_some_and(|info| info.reported.is_some());
    let is_pinned = |op: &Op| op.memory() == Some(memory) && op.origin.stage.is_some();
    unit.find_loop(id).filter(is_reported).is_some_and(|op| op.inner_ops().any(is_pinned))
}
