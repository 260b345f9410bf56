//! Which FIFOs and memories need their changes put off until the end of a cycle.
//!
//! Units take their turns in a cycle one after another, yet each must see what held at its start. A
//! FIFO with one unit at either end manages that with time stamps. Anything else that two units may
//! use at once is *shared*: generated code only asks for a change, and the clock makes it.

use allo_sim_ir::{MemoryId, StreamId, UnitId};
use allo_sim_schedule::{Kind, Scheduled, Source};
use cranelift_entity::{EntitySet, SecondaryMap};

pub(super) struct Sharing {
    /// The units that move or look at each end of a FIFO.
    pub(super) producers: SecondaryMap<StreamId, Vec<UnitId>>,
    pub(super) consumers: SecondaryMap<StreamId, Vec<UnitId>>,
    pub(super) memories: EntitySet<MemoryId>,
}

impl Sharing {
    pub(super) fn of(scheduled: &Scheduled) -> Self {
        let (mut producers, mut consumers) = (SecondaryMap::new(), SecondaryMap::new());
        let (mut users, mut writers) = (SecondaryMap::new(), SecondaryMap::new());
        for (unit, machine) in &scheduled.machines {
            let add = |units: &mut Vec<UnitId>| {
                if units.last() != Some(&unit) {
                    units.push(unit);
                }
            };
            for node in machine.circuit.signals.nodes.values() {
                match node.kind {
                    Kind::Leaf(Source::HasRoom(stream)) => add(&mut producers[stream]),
                    Kind::Leaf(Source::HasToken(stream) | Source::Token(stream)) => {
                        add(&mut consumers[stream]);
                    }
                    Kind::Leaf(Source::Word(bank)) => add(&mut users[bank.memory]),
                    _ => {}
                }
            }
            for port in &machine.circuit.memories {
                add(&mut users[port.bank.memory]);
                if port.write.is_some() {
                    add(&mut writers[port.bank.memory]);
                }
            }
        }
        let design = &scheduled.design;
        let mut memories = EntitySet::new();
        memories
            .extend(design.memories.keys().filter(|&id| design.may_meet(&writers[id], &users[id])));
        Self { producers, consumers, memories }
    }

    pub(super) fn is_shared(&self, stream: StreamId) -> bool {
        self.producers[stream].len() > 1 || self.consumers[stream].len() > 1
    }
}
