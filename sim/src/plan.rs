//! Everything about a run that is settled before it starts.

use std::sync::Arc;

use allo_sim_ir::analysis::{self, Netlist, Slice};
use allo_sim_ir::transform::{self, Checked, Source, Tracking};
use allo_sim_ir::{Design, MemoryId, StreamId, Type, UnitId};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::checks::{Checks, Races};
use crate::network::End;
use crate::observe::WatchedClaim;
use crate::{Engine, Options};

pub(crate) struct Plan {
    /// The design that the engine executes. Units, streams and the author's memories have the
    /// numbers that they were written with.
    pub(crate) design: Arc<Design>,
    pub(crate) checks: Checks,
    pub(crate) checked: Checked,
    pub(crate) netlist: Netlist,
    /// The control state, for hang proofs. `None` if the design has no `while` loop.
    pub(crate) relevance: Option<Slice>,
    pub(crate) options: Options,
    pub(crate) depths: SecondaryMap<StreamId, usize>,
    /// The most steps of all the calls that are still to come.
    pub(crate) steps_left: u64,
    /// True if units pause after every stream operation, and take turns on one thread.
    pub(crate) observed: bool,
    /// The memories whose accesses pause a unit, to be checked for races or against claims.
    pub(crate) watched: EntitySet<MemoryId>,
    /// True if some memory is neither proved to be free of races, nor tagged.
    pub(crate) may_race: bool,
    pub(crate) claims: Vec<WatchedClaim>,
    /// The streams whose tokens are kept, each with the type that it was written with.
    pub(crate) traced: Vec<(StreamId, Type)>,
}

impl Plan {
    /// Adds `checks` to a copy of the design, and optimises it. `earlier` are the sources of undefined
    /// values in the plan that this one replaces.
    pub(crate) fn new(
        design: &Design,
        options: &Options,
        checks: Checks,
        earlier: &[Source],
    ) -> Self {
        let netlist = Netlist::of(design);
        let contested = analysis::contested(design, &netlist);
        // The reference engine's threads would race on the tags themselves.
        let races = match (checks.races, options.engine) {
            (Races::Tagged, Engine::Threads) => Races::Watched,
            (races, _) => races,
        };
        let (written, mut design) = (design, design.clone());
        if races == Races::Watched && !contested.is_empty() {
            transform::skip_unselected_loads(&mut design, &contested);
        }
        let checked = transform::add_checks(&mut design, &netlist, checks.inline, earlier);
        optimise(&mut design, options, &contested, |unit| tracking(checks, &checked, unit));

        // Optimised subscripts tell more, so the proof comes last.
        let allows_past_dimension =
            |memory: &_| checks.inline.tolerated.allows_past_dimension(memory);
        let mut unproved = analysis::may_race(&design, &netlist, &contested, allows_past_dimension);
        if races == Races::Tagged && !unproved.is_empty() {
            if !transform::check_owners(&mut design, &netlist, &unproved) {
                let checks = Checks { races: Races::Watched, ..checks };
                return Self::new(written, options, checks, earlier);
            }
            unproved.clear();
        }
        let may_race = !unproved.is_empty();
        let watched = if races == Races::Ignored { EntitySet::new() } else { unproved };
        let traced = Vec::from_iter(options.trace.iter().map(|&id| (id, written.streams[id].ty)));
        let observed =
            options.seed.is_some() || options.record || !watched.is_empty() || !traced.is_empty();
        Self {
            checks,
            checked,
            may_race,
            observed,
            watched,
            traced,
            ..Self::of_optimised(design, options)
        }
    }

    /// An observed run of a design that has [`Checks::NONE`] already.
    pub(crate) fn watching(
        mut design: Design,
        options: &Options,
        watched: EntitySet<MemoryId>,
    ) -> Self {
        optimise(&mut design, options, &watched, |_| None);
        Self { watched, ..Self::of_optimised(design, options) }
    }

    fn of_optimised(mut design: Design, options: &Options) -> Self {
        // A hang proof finds its loop by id, and passes may have copied or added loops.
        design.number_loops();
        debug_assert_eq!(allo_sim_ir::verify(&design), Ok(()));
        let netlist = Netlist::of(&design);
        let relevance =
            netlist.units.values().any(|unit| unit.unbounded).then(|| Slice::of_endings(&design));
        let depths = design.streams.iter().map(|(id, stream)| (id, stream.depth)).collect();
        Self {
            design: Arc::new(design),
            checks: Checks::NONE,
            checked: Checked::default(),
            netlist,
            relevance,
            options: options.clone(),
            depths,
            steps_left: u64::MAX,
            observed: true,
            watched: EntitySet::new(),
            may_race: true,
            claims: Vec::new(),
            traced: Vec::new(),
        }
    }

    pub(crate) fn tracking(&self, unit: UnitId) -> Option<Tracking> {
        tracking(self.checks, &self.checked, unit)
    }

    /// Whether an access to `memory` that is past a dimension goes to its row-major address.
    pub(crate) fn allows_past_dimension(&self, memory: MemoryId) -> bool {
        self.checks.inline.tolerated.allows_past_dimension(&self.design.memories[memory])
    }

    /// The budget of the next call. A design without `while` always ends, so its budget only has to stop
    /// the absurd.
    pub(crate) fn max_steps(&self) -> u64 {
        let fast: u64 = if self.relevance.is_some() { 10_000_000_000 } else { 1_000_000_000_000 };
        let default = if self.options.engine == Engine::Fast { fast } else { fast / 10 };
        self.options.max_steps.unwrap_or(default).min(self.steps_left)
    }

    /// The units that use one end of a stream. The rules allow several only if no two of them can run at
    /// once.
    pub(crate) fn units_at(&self, stream: StreamId, end: End) -> impl Iterator<Item = UnitId> {
        let uses = &self.netlist.streams[stream];
        if end == End::Producer { &uses.producers } else { &uses.consumers }.iter().map(|it| it.0)
    }

    pub(crate) fn holds(&self, unit: UnitId, stream: StreamId, end: End) -> bool {
        self.units_at(stream, end).any(|it| it == unit)
    }

    /// Whether the control of one unit depends on memory that another writes.
    pub(crate) fn signals_through_memory(&self) -> bool {
        let matters = |memory| self.relevance.as_ref().is_some_and(|it| it.memory(memory));
        self.netlist.memories.iter().any(|(id, it)| it.is_shared() && matters(id))
    }

    /// The end of `stream` that `unit` holds, if it holds one.
    pub(crate) fn end_of(&self, unit: UnitId, stream: StreamId) -> Option<End> {
        [End::Consumer, End::Producer].into_iter().find(|&end| self.holds(unit, stream, end))
    }
}

/// How far undefined values are followed in one unit, if any can reach it.
fn tracking(checks: Checks, checked: &Checked, unit: UnitId) -> Option<Tracking> {
    checked.tracked.contains(unit).then_some(checks.inline.tracking)
}

/// Optimises the design if it is for the fast engine. Every access to the `watched` memories stays.
fn optimise(
    design: &mut Design,
    options: &Options,
    watched: &EntitySet<MemoryId>,
    tracking: impl Fn(UnitId) -> Option<Tracking>,
) {
    if options.engine == Engine::Fast {
        let optimiser = transform::Optimiser::new(design, transform::passes::MACHINE_CODE, watched);
        match &options.cache {
            Some(cache) => cache.optimise(design, &optimiser, tracking),
            None => optimiser.run(design, &design.units.keys().collect::<Vec<_>>()),
        }
    }
}
