//! Records every token and every probe's answer, so that a call can be replayed.

use std::collections::BTreeMap;

use allo_sim_ir::{Bits, Data, StreamId, UnitId};
use allo_sim_schedule::{Scheduled, Site};
use allo_sim_testbench::{Tokens, Trace};

use super::observer::{CycleEvent, CycleObserver};

pub(super) struct Tracer<'a> {
    scheduled: &'a Scheduled,
    trace: Trace,
    /// The elements that were put, and the cycle of each token.
    sent: BTreeMap<StreamId, (Vec<Bits>, Vec<u64>)>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(scheduled: &'a Scheduled) -> Self {
        Self { scheduled, trace: Trace::default(), sent: BTreeMap::new() }
    }

    pub(super) fn finish(mut self) -> Trace {
        for (id, (elements, cycles)) in self.sent {
            let elements = Data::from_elements(self.scheduled.design.streams[id].ty, elements);
            self.trace.streams.insert(id, Tokens { elements, cycles, positions: Vec::new() });
        }
        self.trace
    }

    /// The index of a site in its unit's program.
    fn number(&self, unit: UnitId, site: Site) -> Option<usize> {
        let key = |it: &Site| (it.stream, it.op, it.acts, it.position);
        self.scheduled.machines[unit].circuit.sites.iter().position(|it| key(it) == key(&site))
    }
}

impl CycleObserver for Tracer<'_> {
    fn cycle(&mut self, cycle: u64, events: &[(UnitId, CycleEvent<'_>)]) {
        let mut probes = Vec::new();
        for &(unit, event) in events {
            match event {
                CycleEvent::Put(id, token) => {
                    let (stream, sent) = (&self.scheduled.design.streams[id], self.sent.entry(id));
                    let ((elements, cycles), width) =
                        (sent.or_default(), stream.ty.width() as usize);
                    let element = |index: usize| Bits::field(token, index * width, width);
                    elements.extend((0..stream.elements()).map(element));
                    cycles.push(cycle);
                }
                CycleEvent::Probe(site, ready) => probes.push((unit, site, ready)),
                _ => {}
            }
        }
        probes.sort_by_cached_key(|&(unit, site, _)| self.number(unit, site));
        for (unit, site, ready) in probes {
            self.trace.probes.entry((unit, site.stream)).or_default().push(ready, 1);
        }
    }
}
