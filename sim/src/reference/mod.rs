//! The reference engine: the design as written, interpreted, over crossbeam's bounded queues.
//!
//! Each unit has a thread. At a checkpoint, and throughout an observed run, the same machines take
//! turns instead.

mod fifo;
mod machine;
mod script;
mod threads;

use std::collections::BTreeMap;

use allo_sim_ir::{Bits, Data, Failure, Memory, MemoryId, Position, StreamId, Type, UnitId, Value};
use allo_sim_testbench::Trace;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use parking_lot::Mutex;

use self::fifo::QueueFifo;
use self::machine::{Halt, Machine};
use self::script::Script;
use crate::explain::StopState;
use crate::network::{BadAccess, Counts, End, Fuel, Network, Part, Pause, Place, StreamAccess};
use crate::plan::Plan;
use crate::queue::{Queue, Task};
use crate::scheduler::Scheduler;
use crate::simulator::Backend;
use crate::words::Words;

/// The reference engine's memories. Each element takes whole words.
pub(crate) struct Memories(PrimaryMap<MemoryId, Words>);

/// The state that all units share.
struct SharedState<'a> {
    plan: &'a Plan,
    memories: &'a PrimaryMap<MemoryId, Words>,
    fifos: PrimaryMap<StreamId, QueueFifo>,
}

struct Interpreters<'a> {
    shared: SharedState<'a>,
    machines: PrimaryMap<UnitId, Machine<'a>>,
    queue: Queue,
    /// The task that waits at each [`End`] of each stream.
    waiters: SecondaryMap<StreamId, [Task; 2]>,
}

impl Memories {
    pub(crate) fn new(plan: &Plan) -> Result<Self, Failure> {
        let zeroed = |memory: &Memory| Words::zeroed(memory.elements() * memory.ty.words());
        plan.design.memories.values().map(zeroed).collect::<Result<_, _>>().map(Self)
    }
}

impl Backend for Memories {
    fn load(&self, plan: &Plan, memory: MemoryId) -> Data {
        let (words, memory) = (&self.0[memory], &plan.design.memories[memory]);
        let elements = (0..memory.elements()).map(|at| element(words, at, memory.ty.words()));
        Data::from_elements(memory.ty, elements)
    }

    fn store(&mut self, memory: MemoryId, data: &Data) {
        self.0[memory].write(0, words(data));
    }

    fn run(
        &mut self,
        scheduler: Scheduler<'_>,
        script: Option<&Trace>,
    ) -> Result<StopState, Failure> {
        let (plan, design) = (scheduler.plan, &scheduler.plan.design);
        let fifos =
            design.streams.keys().map(|stream| QueueFifo::new(plan.depths[stream])).collect();
        let sent: &Mutex<_> = &Mutex::default();
        let script =
            |unit| Some(Script { plan, unit, trace: script?, given: BTreeMap::new(), sent });
        let mut net = Interpreters {
            shared: SharedState { plan, memories: &self.0, fifos },
            machines: design.units.iter().map(|(id, it)| Machine::new(it, script(id))).collect(),
            queue: Queue::new(design.units.len(), design.streams.len())?,
            waiters: SecondaryMap::with_default([Task::NOBODY; 2]),
        };
        let mut stopped = scheduler.drive(&mut net, threads::run)?;
        stopped.record.sent = std::mem::take(&mut sent.lock());
        Ok(stopped)
    }
}

impl Network for Interpreters<'_> {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn advance(&mut self) -> Option<(UnitId, Pause)> {
        loop {
            let task = self.queue.pop()?;
            if task.is_alarm() {
                return Some((task.unit(), Pause::Alarm));
            }
            let wake = |stream: StreamId, end: End| {
                let waiter = &mut self.waiters[stream][end as usize];
                self.queue.push_back(std::mem::replace(waiter, Task::NOBODY));
            };
            match self.machines[task.unit()].run(&self.shared, wake) {
                Halt::Blocked(op) => self.set_waiter(op.stream, op.end(), task),
                Halt::OffScript => {}
                Halt::ProbeFailed => self.queue.push_back(task),
                Halt::Paused(pause) => return Some((task.unit(), pause)),
            }
        }
    }

    fn fuel(&self, unit: UnitId) -> Fuel {
        self.machines[unit].fuel
    }

    fn set_fuel(&mut self, unit: UnitId, fuel: Fuel) {
        self.machines[unit].fuel = fuel;
    }

    fn place(&self, unit: UnitId) -> Place {
        self.machines[unit].place
    }

    fn take_probes(&mut self, unit: UnitId) -> Vec<StreamAccess> {
        let mut probes = std::mem::take(&mut self.machines[unit].probes);
        probes.sort_by_key(|probe| probe.position);
        probes
    }

    fn past_dimension(&self, unit: UnitId) -> Vec<(Position, BadAccess)> {
        self.machines[unit].past_dimension.clone().into_iter().collect()
    }

    fn counts(&self, stream: StreamId) -> Counts {
        self.shared.fifos[stream].counts()
    }

    fn preload(&mut self, stream: StreamId, token: &Data) {
        self.shared.fifos[stream].try_put(words(token).collect());
    }

    fn held(&self, stream: StreamId, ty: Type, _: usize) -> Vec<Bits> {
        let mut words = Vec::new();
        self.shared.fifos[stream].record(&mut words);
        words.chunks(ty.words()).map(|it| Bits::from_words(it.iter().copied())).collect()
    }

    fn last_put(&self, unit: UnitId, _: StreamId, ty: Type, _: usize) -> Vec<Bits> {
        let elements = self.machines[unit].last_put.chunks(ty.words());
        elements.map(|words| Bits::from_words(words.iter().copied())).collect()
    }

    fn set_waiter(&mut self, stream: StreamId, end: End, task: Task) {
        self.waiters[stream][end as usize] = task;
    }

    fn value(&self, unit: UnitId, value: Value, _: Type) -> Option<Bits> {
        Some(self.machines[unit].values[value].clone())
    }

    fn element(&self, memory: MemoryId, ty: Type, address: usize) -> Bits {
        element(&self.shared.memories[memory], address, ty.words())
    }

    fn record(&self, part: Part, out: &mut Vec<u64>) {
        match part {
            Part::Unit(unit) => {
                let relevance = self.shared.plan.relevance.as_ref();
                self.machines[unit]
                    .record(|value| relevance.is_some_and(|it| it.value(unit, value)), out);
            }
            Part::Memory(memory) => out.extend(self.shared.memories[memory].all()),
            Part::Stream(stream) => self.shared.fifos[stream].record(out),
        }
    }
}

fn words(data: &Data) -> impl Iterator<Item = u64> {
    data.iter().flat_map(|bits| (0..data.ty().words()).map(move |index| bits.word(index)))
}

fn element(memory: &Words, index: usize, words: usize) -> Bits {
    Bits::from_words(memory.read(index * words..(index + 1) * words))
}
