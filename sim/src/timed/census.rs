//! Finds what each unit does in hardware that repeats itself for ever.

use allo_sim_ir::{StreamId, UnitId};
use allo_sim_schedule::Site;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::clock::Clock;
use super::logic::header;
use super::observer::{Happening, Observer};
use crate::Ending;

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
struct Census {
    misses: SecondaryMap<UnitId, Vec<Site>>,
    sights: SecondaryMap<UnitId, Vec<Site>>,
    moving: EntitySet<UnitId>,
    streams: EntitySet<StreamId>,
}

impl Standstill {
    /// Runs one more `period`, on watched code. `probes` are known to be made besides.
    pub(super) fn of(
        clock: &mut Clock<'_>,
        period: u64,
        probes: &[(UnitId, Happening<'_>)],
    ) -> Self {
        let mut census = Census::default();
        census.cycle(0, probes);
        clock.wake_all();
        clock.run(clock.state.now + period, &mut Some(&mut census));
        let state = &*clock.state;
        let mut this = Self { circulating: census.streams.iter().collect(), ..Self::default() };
        let mut units: Vec<UnitId> = state.awake().collect();
        units.sort_unstable();
        for unit in units {
            let logic = &state.classes[state.units[unit].class].logic;
            let flags = |word: usize| state.get(unit, header::FLAGS + word);
            let is_at_work = (0..logic.flags.len()).any(|it| flags(it) & logic.valid_bits(it) != 0);
            let mut sites = std::mem::take(&mut census.misses[unit]);
            sites.sort_by_key(|it| it.position);
            let waiting = (state.get(unit, header::WAITING) as usize).checked_sub(1);
            sites.extend(waiting.map(|it| state.scheduled.machines[unit].circuit.sites[it]));
            let sights = &census.sights[unit];
            if census.moving.contains(unit) || is_at_work && sites.is_empty() && sights.is_empty() {
                this.spinning.push(unit);
            } else if sites.is_empty() {
                this.watches.extend(sights.iter().map(|&site| (unit, site)));
            } else {
                this.waits.extend(sites.into_iter().map(|site| (unit, site)));
            }
        }
        this
    }

    pub(super) fn ending(&self) -> Ending {
        if self.spinning.is_empty() { Ending::Deadlock } else { Ending::Livelock }
    }
}

impl Observer for Census {
    fn cycle(&mut self, _: u64, happenings: &[(UnitId, Happening<'_>)]) {
        for &(unit, happening) in happenings {
            match happening {
                Happening::Put(stream, _) | Happening::Get(stream) => {
                    self.streams.insert(stream);
                    self.moving.insert(unit);
                }
                Happening::Miss(site) => add(&mut self.misses[unit], site),
                Happening::Sight(site) if !site.op.moves() => add(&mut self.sights[unit], site),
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
