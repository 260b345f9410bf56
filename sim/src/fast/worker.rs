//! One thread's view of the compiled units: its queue, and the loop that switches between them.

use allo_sim_ir::{Bits, Data, Failure, MemoryId, Position, StreamId, Type, UnitId, Value};
use cranelift_entity::EntityRef;

use super::Units;
use super::ring::Ring;
use super::switch::Switch;
use crate::network::{BadAccess, Counts, End, Fuel, Network, Part, Pause, Place, StreamAccess};
use crate::plan::Plan;
use crate::queue::{Queue, Task};

pub(super) struct Worker<'a> {
    pub(super) units: &'a Units,
    /// By stream. A stream that crosses to another worker has a ring on either side.
    pub(super) rings: Vec<&'a Ring>,
    queue: Queue,
    /// By unit.
    switches: Vec<Switch>,
    has_few_functions: bool,
}

impl<'a> Worker<'a> {
    /// Takes over the `own` units. No other worker may run them, or use their rings, until it connects them again.
    pub(super) fn new(
        plan: &Plan,
        units: &'a Units,
        rings: Vec<&'a Ring>,
        own: impl Iterator<Item = UnitId>,
    ) -> Result<Self, Failure> {
        let queue = Queue::new(plan.design.units.len(), plan.design.streams.len())?;
        let switches = Switch::all(units.frames.values());
        let has_few_functions = Switch::are_few(&switches);
        let worker = Self { units, rings, queue, switches, has_few_functions };
        worker.connect(own);
        Ok(worker)
    }

    /// Points the frames of `own` at the memories, and at this worker's rings.
    pub(super) fn connect(&self, own: impl Iterator<Item = UnitId>) {
        for frame in own.map(|unit| &self.units.frames[unit]) {
            for &(stream, word) in &frame.layout().rings {
                frame.words.set(word, self.ring(stream).address() as u64);
            }
            for (&memory, &word) in &frame.layout().memories {
                frame.words.set(word, self.units.memories[memory].address() as u64);
            }
        }
    }

    pub(super) fn ring(&self, stream: StreamId) -> &'a Ring {
        self.rings[stream.index()]
    }

    /// Runs units until one pauses, or an alarm has its turn.
    fn serve<const FEW: bool>(&self) -> Option<Task> {
        let (queue, switches) = (self.queue.address(), &self.switches[..]);
        self.queue.serve(|task| {
            // SAFETY: the frames outlive this worker, and `connect` pointed them at rings that it borrows.
            // Only this worker queues the unit, and placement keeps a written memory's users on one worker.
            switches.get(task.0 as usize).is_none_or(|switch| unsafe { switch.run::<FEW>(queue) })
        })
    }
}

impl Network for Worker<'_> {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn advance(&mut self) -> Option<(UnitId, Pause)> {
        let task =
            if self.has_few_functions { self.serve::<true>() } else { self.serve::<false>() }?;
        let unit = task.unit();
        Some((unit, if task.is_alarm() { Pause::Alarm } else { self.units.frames[unit].pause() }))
    }

    fn fuel(&self, unit: UnitId) -> Fuel {
        self.units.frames[unit].fuel()
    }

    fn set_fuel(&mut self, unit: UnitId, fuel: Fuel) {
        self.units.frames[unit].set_fuel(fuel);
    }

    fn place(&self, unit: UnitId) -> Place {
        self.units.frames[unit].place()
    }

    fn take_probes(&mut self, unit: UnitId) -> Vec<StreamAccess> {
        self.units.frames[unit].take_probes()
    }

    fn past_dimension(&self, unit: UnitId) -> Vec<(Position, BadAccess)> {
        self.units.frames[unit].past_dimension()
    }

    fn counts(&self, stream: StreamId) -> Counts {
        self.ring(stream).counts()
    }

    fn preload(&mut self, stream: StreamId, token: &Data) {
        let word = |bytes: &[u8]| Bits::from_le_bytes(bytes).word(0);
        self.ring(stream).push(token.bytes().chunks(8).map(word));
    }

    fn held(&self, stream: StreamId, ty: Type, elements: usize) -> Vec<Bits> {
        let (ring, counts, mut all) = (self.ring(stream), self.counts(stream), Vec::new());
        for count in counts.gets..counts.puts {
            let bytes: Vec<u8> = ring.token(count).flat_map(u64::to_le_bytes).collect();
            all.extend(bytes.chunks(ty.bytes()).take(elements).map(Bits::from_le_bytes));
        }
        all
    }

    fn set_waiter(&mut self, stream: StreamId, end: End, task: Task) {
        self.ring(stream).replace_waiter(end, task);
    }

    fn value(&self, unit: UnitId, value: Value, ty: Type) -> Option<Bits> {
        let frame = &self.units.frames[unit];
        let first = *frame.layout().value_locations.get(&value)?;
        Some(Bits::from_words(frame.words.read(first..first + ty.words())))
    }

    fn element(&self, memory: MemoryId, ty: Type, address: usize) -> Bits {
        let (words, byte) = (&self.units.memories[memory], address * ty.bytes());
        match ty.bytes() {
            ..8 => Bits::from_signed((words.get(byte / 8) >> (8 * (byte % 8))).into(), ty.width()),
            _ => Bits::from_words(words.read(byte / 8..byte / 8 + ty.words())),
        }
    }

    fn record(&self, part: Part, out: &mut Vec<u64>) {
        match part {
            Part::Unit(unit) => self.units.frames[unit].record(out),
            Part::Memory(memory) => out.extend(self.units.memories[memory].all()),
            Part::Stream(stream) => {
                let (ring, counts) = (self.ring(stream), self.counts(stream));
                out.extend((counts.gets..counts.puts).flat_map(|count| ring.token(count)));
            }
        }
    }
}
