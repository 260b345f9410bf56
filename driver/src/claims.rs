//! Holds dependence claims to the calls of a plan, under the timing of its schedule.

use std::collections::BTreeMap;

use allo_sim_ir::{Data, Design, Diagnostic, Failure, MemoryId, Position, UnitId};
use allo_sim_schedule::{LoopReport, Pipelining, Scheduled};
use allo_sim_sim::{ClaimCheck, Options, Timing, check_claims};

use crate::job::Progress;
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
    pub(crate) plan: &'a Plan,
    pub(crate) scheduled: &'a Scheduled,
    /// In place of the schedule's.
    pub(crate) window: Option<u64>,
    pub(crate) options: Options,
    /// Hardware has finished these calls, so a deadlock is for want of the room that its pipelines give.
    pub(crate) may_deepen: bool,
    pub(crate) progress: &'a Progress,
}

/// The names of some loops, by their units and positions.
type Loops = BTreeMap<(UnitId, Position), Option<String>>;

impl<'a> Tester<'a> {
    pub(crate) fn new(plan: &'a Plan, scheduled: &'a Scheduled, progress: &'a Progress) -> Self {
        Self {
            plan,
            scheduled,
            window: None,
            options: Options::default(),
            may_deepen: true,
            progress,
        }
    }

    /// Makes the calls of `batch`, and adds what they show to the claims of `report`.
    pub(crate) fn test(
        &self,
        batch: &Batch,
        report: &mut Report,
    ) -> Result<Vec<Contradiction>, Failure> {
        self.progress.enter("testing the claims");
        let design = &self.plan.variants[batch.variant].design;
        let calls: Vec<&[Data]> =
            batch.calls.iter().map(|&call| &self.plan.calls[call].arguments[..]).collect();
        let planned = self.plan.calls.iter().filter(|call| call.variant == batch.variant);
        let (mut found, is_whole) = (Vec::new(), planned.count() == calls.len());
        for loops in rounds(design) {
            let timing = |unit, position, memory| self.timing(&loops, unit, position, memory);
            let (mut only, control) = (with_claims_of(design, &loops), &self.progress.control);
            let mut checks = check_claims(&only, &calls, &timing, &self.options, control)?;
            if self.may_deepen && checks.iter().any(|check| !check.is_complete) {
                only.streams.values_mut().for_each(|it| it.depth += pipeline_room(it));
                checks = check_claims(&only, &calls, &timing, &self.options, control)?;
            }
            for mut check in checks {
                check.is_complete &= is_whole;
                let ClaimCheck { unit, position, ref claim, harmful, .. } = check;
                let (name, loop_name) = (&design.units[unit].name.short, &loops[&(unit, position)]);
                let same = |ClaimReport { judged: it, .. }: &&mut ClaimReport| {
                    (&it.unit, it.position, &it.loop_name, it.claim.to_string())
                        == (name, position, loop_name, claim.to_string())
                };
                report.claims.iter_mut().filter(same).for_each(|it| it.learn(&check));
                let subject = format!("the claim `{claim}` of `{name}`");
                let Some((call, diagnostic)) = check.diagnostic else { continue };
                found.push(Contradiction {
                    call: batch.calls[call],
                    unit,
                    harmful,
                    subject,
                    diagnostic,
                });
            }
        }
        Ok(found)
    }

    /// The scheduled loops that one of `loops` became. Unrolling may leave several, or none.
    fn pieces(
        &self,
        loops: &Loops,
        unit: UnitId,
        position: Position,
    ) -> impl Iterator<Item = &LoopReport> {
        let name = loops[&(unit, position)].as_deref();
        self.scheduled.loops().iter().filter(move |it| {
            let rest = it.name.strip_suffix(".rest");
            (it.unit, it.position) == (unit, position)
                && name.is_none_or(|name| it.name == name || rest == Some(name))
        })
    }

    /// That of the piece whose iterations overlap the most.
    fn timing(&self, loops: &Loops, unit: UnitId, position: Position, memory: MemoryId) -> Timing {
        let timings = self.pieces(loops, unit, position).filter_map(|it| {
            let Pipelining { ii, claimed, .. } = it.pipelining.as_ref()?;
            let claimed: Vec<_> = claimed.iter().filter(|it| it.memory == memory).collect();
            let (ii, copies) = (u64::from(*ii), u64::from(it.unrolled));
            let window = it.claim_window(memory);
            let accesses =
                claimed.iter().map(|it| (it.position, it.write, it.offset.into())).collect();
            Some(Timing { ii, copies, accesses, window, window_is_given: false })
        });
        let worst = timings.max_by_key(|it| it.window).unwrap_or_default();
        let (window, window_is_given) =
            (self.window.unwrap_or(worst.window), self.window.is_some());
        Timing { window, window_is_given, ..worst }
    }
}

/// The loops that have claims, in as few groups as keep apart those with one position. The pieces of
/// a split or peeled loop share its position, and each has a timing of its own.
fn rounds(design: &Design) -> Vec<Loops> {
    let mut rounds: Vec<Loops> = Vec::new();
    for (id, unit) in &design.units {
        unit.body.walk(&mut |op| {
            let Some(info) = op.loop_info().filter(|it| !it.claims.is_empty()) else { return };
            let key = (id, op.origin.position);
            match rounds.iter_mut().find(|it| it.get(&key).is_none_or(|name| *name == info.name)) {
                Some(round) => _ = round.insert(key, info.name.clone()),
                None => rounds.push(Loops::from([(key, info.name.clone())])),
            }
        });
    }
    rounds
}

fn with_claims_of(design: &Design, loops: &Loops) -> Design {
    let mut design = design.clone();
    for (id, unit) in &mut design.units {
        unit.body.walk_mut(&mut |op| {
            let kept = loops.get(&(id, op.origin.position));
            if let Some(info) = op.loop_info_mut().filter(|info| kept != Some(&info.name)) {
                info.claims.clear();
            }
        });
    }
    design
}
