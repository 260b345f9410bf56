//! Finds what each unit does in hardware that repeats itself for ever.

use allo_sim_ir::{StreamId, UnitId};
use allo_sim_schedule::Site;
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::Ending;
use crate::timed::clock::Clock;
use crate::timed::logic::header;
use crate::timed::observer::{CycleEvent, CycleObserver};

#[derive(Clone, Debug, Default)]
pub struct Standstill {
    /// The operations that wait for ever, and the probes that keep failing, by unit.
    pub waits: Vec<(UnitId, Site)>,
    /// The probes that keep finding their streams ready, in units that have no such wait.
    pub watches: Vec<(UnitId, Site)>,
    /// The units that go round a loop for ever, and do more than poll.
    pub spinning: Vec<UnitId>,
    /// The streams on which tokens keep moving.
    pub circulating: Vec<StreamId>,
}

#[derive(Default)]
struct Classifier {
    failed: SecondaryMap<UnitId, Vec<Site>>,
    succeeded: SecondaryMap<UnitId, Vec<Site>>,
    moving: EntitySet<UnitId>,
    streams: EntitySet<StreamId>,
}

impl Standstill {
    /// Runs one more `period`, on watched code. `probes` are known to be made besides.
    pub(in crate::timed) fn of(
        clock: &mut Clock<'_>,
        period: u64,
        probes: &[(UnitId, CycleEvent<'_>)],
    ) -> Self {
        let mut classifier = Classifier::default();
        classifier.cycle(0, probes);
        clock.wake_all();
        clock.run(clock.state.now + period, &mut Some(&mut classifier));
        let state = &*clock.state;
        let mut this = Self { circulating: classifier.streams.iter().collect(), ..Self::default() };
        let mut units: Vec<UnitId> = state.awake().collect();
        units.sort_unstable();
        for unit in units {
            let logic = state.logic(unit);
            let flags = |word: usize| state.get(unit, header::FLAGS + word);
            let is_at_work = (0..logic.flags.len()).any(|it| flags(it) & logic.valid_bits(it) != 0);
            let mut sites = std::mem::take(&mut classifier.failed[unit]);
            sites.sort_by_key(|it| it.position);
            let waiting = (state.get(unit, header::WAITING) as usize).checked_sub(1);
            sites.extend(waiting.map(|it| state.scheduled().machines[unit].circuit.sites[it]));
            let succeeded = &classifier.succeeded[unit];
            if classifier.moving.contains(unit)
                || is_at_work && sites.is_empty() && succeeded.is_empty()
            {
                this.spinning.push(unit);
            } else if sites.is_empty() {
                this.watches.extend(succeeded.iter().map(|&site| (unit, site)));
            } else {
                this.waits.extend(sites.into_iter().map(|site| (unit, site)));
            }
        }
        this
    }

    pub(in crate::timed) fn ending(&self) -> Ending {
        if self.spinning.is_empty() { Ending::Deadlock } else { Ending::Livelock }
    }
}

impl CycleObserver for Classifier {
    fn cycle(&mut self, _: u64, events: &[(UnitId, CycleEvent<'_>)]) {
        for &(unit, event) in events {
            match event {
                CycleEvent::Put(stream, _) | CycleEvent::Get(stream) => {
                    self.streams.insert(stream);
                    self.moving.insert(unit);
                }
                CycleEvent::ProbeFailed(site) => add(&mut self.failed[unit], site),
                CycleEvent::ProbeSucceeded(site) if !site.op.moves() => {
                    add(&mut self.succeeded[unit], site)
                }
                _ => {}
            }
        }
    }
}

fn add(sites: &mut Vec<Site>, site: Site) {
    if sites.iter().all(|it| (it.acts, it.stream) != (site.acts, site.stream)) {
        sites.push(site);
    }
}
