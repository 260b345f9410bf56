//! Finds what each unit does in hardware that repeats itself for ever.

use allo_sim_ir::{StreamId, UnitId};
use allo_sim_schedule::Site;
use allo_sim_testbench::{Activity, Wait, WaitGraph};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::timed::clock::Clock;
use crate::timed::logic::header;
use crate::timed::observer::{CycleEvent, CycleObserver};

#[derive(Default)]
struct Classifier {
    failed: SecondaryMap<UnitId, Vec<Site>>,
    succeeded: SecondaryMap<UnitId, Vec<Site>>,
    moving: EntitySet<UnitId>,
    streams: EntitySet<StreamId>,
}

/// Runs one more `period`, on watched code. `probes` are known to be made besides.
pub(in crate::timed) fn classify(
    clock: &mut Clock<'_>,
    period: u64,
    probes: &[(UnitId, CycleEvent<'_>)],
) -> WaitGraph {
    let mut classifier = Classifier::default();
    classifier.cycle(0, probes);
    clock.wake_all();
    clock.run(clock.state.now + period, &mut Some(&mut classifier));
    let state = &*clock.state;
    let mut graph = WaitGraph::default();
    for stream in classifier.streams.iter() {
        graph.circulating[stream] = 1;
    }
    for unit in state.awake() {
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
            graph.units[unit] = Activity::Looping(None);
            continue;
        }
        // A probe that succeeds matters only in a unit that waits for nothing else.
        let is_ready = sites.is_empty();
        for &Site { stream, op, position, .. } in if is_ready { succeeded } else { &sites } {
            graph.add_wait(unit, Wait { stream, op, position, is_ready });
        }
    }
    graph
}

impl CycleObserver for Classifier {
    fn cycle(&mut self, _: u64, events: &[(UnitId, CycleEvent<'_>)]) {
        for &(unit, event) in events {
            match event {
                CycleEvent::Put(stream, _) | CycleEvent::Get(stream) => {
                    self.streams.insert(stream);
                    self.moving.insert(unit);
                }
                CycleEvent::Probe(site, false) => add(&mut self.failed[unit], site),
                CycleEvent::Probe(site, true) if !site.op.moves() => {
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
