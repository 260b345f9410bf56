//! Checks dependence claims against real runs, with no RTL.
//!
//! A claim is *contradicted* if a run has a dependence at a distance that it denies. It is *harmful*
//! if the schedule, running with no stalls, would then read a wrong value, and that value is used. A
//! first run finds the wrong reads. A second makes them undefined, and follows them as it would
//! uninitialised data, to a branch, an address, a divisor, a token or an output.

use std::sync::Arc;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::transform::{self, ClaimedLoop};
use allo_sim_ir::{
    CheckKind, Claim, Code, Data, Design, Diagnostic, Direction, Failure, LoopId, MemoryId,
    Position, Storage, UnitId, Usage,
};
use cranelift_entity::EntitySet;

use crate::checks::Checks;
use crate::explain::element;
use crate::network::Fault;
use crate::observe::{Dependence, LoopAccess, ObservedDependences, WatchedClaim};
use crate::plan::Plan;
use crate::{Control, Ending, Options, Outcome, Simulator};

/// The cycles of a loop's accesses to a claimed array. The default is a loop whose iterations do not
/// overlap.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    pub ii: u64,
    /// How many iterations as written start together, if the loop is unrolled.
    pub copies: u64,
    /// The position of each access, whether it writes, and its cycle from the start of its group. The
    /// accesses of one position are in the order of the copies.
    pub accesses: Vec<(Position, bool, u64)>,
    /// The greatest distance at which a read is stale.
    pub window: u64,
    /// True if the window is not this schedule's, so every read within it is stale.
    pub window_is_given: bool,
}

#[derive(Clone, Debug)]
pub struct ClaimCheck {
    pub unit: UnitId,
    pub id: LoopId,
    pub claim: Claim,
    /// True if every call was run to its end, so that what was not seen did not happen.
    pub is_complete: bool,
    pub exercised: bool,
    pub contradicted: bool,
    pub harmful: bool,
    /// The least distance at which a dependence of the claim's type and direction was seen.
    pub min_distance: Option<u64>,
    /// The greatest distance at which a read is stale.
    pub window: u64,
    /// The call that contradicts the claim, with an error if that is harmful, or else a warning.
    pub diagnostic: Option<(usize, Diagnostic)>,
}

/// Makes `calls` in order from fresh state, as far as they finish. `timing` is asked about each claim,
/// by its unit, its loop and its array.
pub fn check_claims(
    design: &Design,
    calls: &[&[Data]],
    timing: &dyn Fn(UnitId, LoopId, MemoryId) -> Timing,
    options: &Options,
    control: &Arc<Control>,
) -> Result<Vec<ClaimCheck>, Failure> {
    let mut guarded = design.clone();
    transform::add_checks(&mut guarded, &Netlist::of(design), Checks::NONE.inline, &[]);
    let (design, mut marked) = (&guarded, guarded.clone());
    let sites = transform::mark_claimed_loops(&mut marked);
    let mut watched = EntitySet::new();
    let accessed = sites.iter().flat_map(|site| site.claim.memory.into_iter().chain([site.marks]));
    watched.extend(accessed);
    let watch = |site: ClaimedLoop| {
        let timing = site.claim.memory.map(|memory| timing(site.unit, site.id, memory));
        WatchedClaim { timing: timing.unwrap_or_default(), site }
    };
    let claims: Vec<WatchedClaim> = sites.into_iter().map(watch).collect();
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    // Both runs are observed, so that they take their turns in one order.
    let options = Options { record: true, ..options.clone() };
    let run = |plan: Plan| {
        let (mut simulator, mut outcomes) =
            (Simulator::planned(plan, control.clone())?, Vec::<Outcome>::new());
        while outcomes.len() < calls.len() && Outcome::last_ending(&outcomes) == Ending::Finished {
            let mut outcome = simulator.call(calls[outcomes.len()])?;
            (outcome.arguments, outcome.results, outcome.record.probes) = Default::default();
            outcomes.push(outcome);
        }
        Ok::<_, Failure>(outcomes)
    };
    let outcomes =
        run(Plan { claims: claims.clone(), ..Plan::watching(marked, &options, watched) })?;

    let check = |(index, watched): (usize, &WatchedClaim)| {
        let ClaimedLoop { unit, id, ref claim, .. } = watched.site;
        let seen: Vec<&ObservedDependences> =
            outcomes.iter().map(|outcome| &outcome.record.dependences[index]).collect();
        let nearest = seen.iter().enumerate().filter_map(|(call, it)| Some((call, it.nearest?)));
        let nearest = nearest.min_by_key(|it| it.1.distance());
        let contradiction = nearest.filter(|it| claim.denies(it.1.distance()));
        let mut is_complete = Outcome::last_ending(&outcomes) == Ending::Finished;
        let harm = match claim.memory.filter(|_| contradiction.is_some()) {
            Some(memory) => harm(design, unit, memory, &seen, |poisoned| {
                let followed = run(Plan::watching(poisoned, &options, EntitySet::new()))?;
                is_complete &= Outcome::last_ending(&followed) == Ending::Finished;
                Ok(followed)
            })?,
            None => None,
        };
        let diagnostic = contradiction.map(|(call, nearest)| {
            let (call, shown) =
                harm.as_ref().map_or((call, nearest), |harm| (harm.call, harm.cause));
            (call, explain(design, watched, &shown, nearest.distance(), harm.as_ref()))
        });
        Ok(ClaimCheck {
            unit,
            id,
            claim: claim.clone(),
            is_complete: is_complete || harm.is_some(),
            exercised: seen.iter().any(|it| it.exercised),
            contradicted: contradiction.is_some(),
            harmful: harm.is_some(),
            min_distance: nearest.map(|it| it.1.distance()),
            window: watched.timing.window,
            diagnostic,
        })
    };
    claims.iter().enumerate().map(check).collect()
}

impl Timing {
    /// Whether the pipeline would make the two accesses in the wrong order. A RAM reads before it writes.
    pub(crate) fn breaks(&self, dependence: &Dependence) -> bool {
        let Dependence { direction, source, sink, .. } = *dependence;
        if self.window_is_given && direction == Direction::Raw {
            return dependence.distance() <= self.window;
        }
        // Copies that start together keep their order: a claim is about the iterations of the unrolled loop.
        let group = |event: LoopAccess| event.iteration / self.copies.max(1);
        let source_writes = direction != Direction::War;
        let cycles =
            self.cycles(source, source_writes).zip(self.cycles(sink, direction != Direction::Raw));
        (dependence.distance() == 0 || group(source) != group(sink))
            && cycles
                .is_some_and(|([_, source], [sink, _])| sink < source + u64::from(source_writes))
    }

    /// The first and the last cycle in which an access may happen, from the start of the loop.
    pub(crate) fn cycles(&self, event: LoopAccess, write: bool) -> Option<[u64; 2]> {
        let copies = self.copies.max(1);
        let here = self.accesses.iter().filter(|it| (it.0, it.1) == (event.position, write));
        let mut offsets = here.map(|it| it.2);
        let span = if offsets.clone().count() as u64 == copies {
            [offsets.nth((event.iteration % copies) as usize)?; 2]
        } else {
            [offsets.clone().min()?, offsets.max()?]
        };
        Some(span.map(|offset| event.iteration / copies * self.ii + offset))
    }
}

struct Harm {
    call: usize,
    /// The first dependence of that call that the pipeline breaks.
    cause: Dependence,
    /// The place where a wrong value is used. `None` if it reaches an output or stays in the array.
    used_at: Option<Position>,
}

fn harm(
    design: &Design,
    unit: UnitId,
    memory: MemoryId,
    calls: &[&ObservedDependences],
    run: impl FnOnce(Design) -> Result<Vec<Outcome>, Failure>,
) -> Result<Option<Harm>, Failure> {
    let (mut reads, mut before) = (Vec::new(), 0);
    for call in calls {
        for read in call.stale_reads.iter().map(|read| before + read) {
            reads.resize(reads.len().max(read / 64 + 1), 0u64);
            reads[read / 64] |= 1 << (read % 64);
        }
        before += call.reads as usize;
    }
    if !reads.is_empty() {
        let mut poisoned = design.clone();
        let stale = transform::make_reads_stale(&mut poisoned, unit, memory, &reads);
        transform::follow_wrong_value(&mut poisoned, stale);
        let outcomes = run(poisoned)?;
        if let Some(found) = outcomes.last().and_then(|last| last.fault.as_ref())
            && let Fault::Check(CheckKind::Use(usage), _) = found.fault
        {
            let used_at = Some(found.position).filter(|_| !matches!(usage, Usage::Output(_)));
            let mut causes = calls.iter().enumerate().take(outcomes.len()).rev();
            return Ok(causes.find_map(|(call, it)| {
                Some(Harm { call, cause: it.first_stale_read?.1, used_at })
            }));
        }
    }
    // What the unit leaves in the array, others may read.
    let users = Netlist::of(design).memories[memory].users.len();
    let outlives = design.memories[memory].storage != Storage::Local
        || users > 1
        || design.results.iter().any(|it| it.memory == memory);
    let mut lasting = calls.iter().enumerate().filter(|_| outlives);
    Ok(lasting.find_map(|(call, it)| Some(Harm { call, cause: it.lasting?, used_at: None })))
}

fn explain(
    design: &Design,
    watched: &WatchedClaim,
    shown: &Dependence,
    nearest: u64,
    harm: Option<&Harm>,
) -> Diagnostic {
    let ClaimedLoop { unit, position, ref claim, .. } = watched.site;
    let cell = claim.memory.map(|memory| element(design, unit, memory, shown.address));
    let cell = cell.unwrap_or_default();
    let (kind, first, second) = match shown.direction {
        Direction::Raw => ("RAW", "writes", "reads"),
        Direction::War => ("WAR", "reads", "writes"),
        Direction::Waw => ("WAW", "writes", "writes"),
    };
    let (name, distance) = (&design.units[unit].name, shown.distance());
    let fact = format!(
        "`{name}` has a {kind} dependence on {cell} at distance {distance}, which its claim `{claim}` denies"
    );
    let truth =
        Claim { dependent: true, distance: (!claim.intra).then_some(nearest), ..claim.clone() };
    let truth = format!("claim `{truth}`, which is true of these runs");
    let mut diagnostic = match harm {
        Some(_) => Diagnostic::error(
            Code::HarmfulClaim,
            format!("{fact}: the hardware would compute with a value from the wrong iteration"),
            format!("keep the inputs to the claim's premise, or {truth}"),
        ),
        None => Diagnostic::warning(
            Code::ContradictedClaim,
            format!("{fact}, though that does no harm under this schedule"),
            format!("{truth}: another schedule may not be so lucky"),
        ),
    };
    for (event, verb) in [(shown.source, first), (shown.sink, second)] {
        diagnostic.add_note(format!("iteration {} {verb} {cell}", event.iteration), event.position);
    }
    if let Some(at) = harm.and_then(|harm| harm.used_at) {
        diagnostic.add_note("a wrong value is used here", at);
    }
    let whose = if watched.timing.window_is_given { "given" } else { "schedule's" };
    let window = match watched.timing.window {
        0 => format!("the {whose} window is 0: every iteration sees the writes of the one before"),
        window => format!(
            "the {whose} window is {window}: a read up to that many iterations after a write is stale"
        ),
    };
    if shown.direction == Direction::Raw {
        diagnostic.add_note(window, None);
    }
    if let Some(because) = &claim.because {
        diagnostic.add_note(format!("the claim's premise: {because}"), None);
    }
    diagnostic.at(position)
}
