//! One thread's view of the compiled units: its queue, and the loop that switches between them.
//!
//! Frames hold the addresses of rings and memories, which generated code follows without a check. A worker
//! borrows all of those, and runs only frames that it has connected to them and that no other worker runs.

use allo_sim_ir::{Bits, Data, Failure, MemoryId, Position, StreamId, Type, UnitId, Value};
use cranelift_entity::EntityRef;

use super::Units;
use super::frame::{Frame, SiteKind};
use super::placement::Placement;
use super::ring::Ring;
use super::switch::Switch;
use crate::network::{BadAccess, Counts, End, Fuel, Network, Part, Pause, Place, StreamAccess};
use crate::queue::{Queue, Task};

pub(super) struct Worker<'a> {
    units: &'a Units,
    /// Each stream's ring. A stream that crosses to another worker has a ring on either side.
    rings: Vec<&'a Ring>,
    queue: Queue,
    /// Each unit's switch. Empty while the units are lent to other workers.
    switches: Vec<Switch>,
    has_few_functions: bool,
    /// The placement and this worker's number in it, if the worker borrows only some of the units.
    share: Option<(&'a Placement, usize)>,
}

impl<'a> Worker<'a> {
    /// A worker for all units, each at its start. `rings` has one for each stream of their design.
    pub(super) fn new(units: &'a mut Units, rings: &'a [Ring]) -> Result<Self, Failure> {
        for frame in units.frames.values() {
            frame.words.write(0, std::iter::repeat_n(0, frame.layout().words));
        }
        Self::owning(units, rings.iter().collect(), None)
    }

    /// Gives some streams other rings, for tokens of the same size.
    pub(super) fn replace_rings(&mut self, rings: &'a [(StreamId, Ring)]) {
        substitute(&mut self.rings, rings.iter());
        self.connect();
    }

    /// Lends the units to new workers for the time of `run`. `outboxes` has a ring for the producer
    /// of each stream that crosses.
    pub(super) fn lend<R>(
        &mut self,
        placement: &Placement,
        outboxes: &[(StreamId, Ring)],
        run: impl FnOnce(&Self, &mut [Worker<'_>]) -> R,
    ) -> Result<R, Failure> {
        assert!(self.share.is_none(), "borrowed units cannot be lent on");
        let crossings = placement.crossings();
        assert!(crossings.iter().map(|it| it.stream).eq(outboxes.iter().map(|it| it.0)));
        // An error or a panic leaves the frames connected elsewhere, and so must leave no switches.
        let switches = std::mem::take(&mut self.switches);
        let worker = |me: usize| {
            let mut rings = self.rings.clone();
            let own = outboxes.iter().zip(crossings).filter(|(_, crossing)| crossing.from == me);
            substitute(&mut rings, own.map(|(outbox, _)| outbox));
            Worker::owning(self.units, rings, Some((placement, me)))
        };
        let mut workers = (0..placement.workers()).map(worker).collect::<Result<Vec<_>, _>>()?;
        let result = run(self, &mut workers);
        self.connect();
        self.switches = switches;
        Ok(result)
    }

    pub(super) fn ring(&self, stream: StreamId) -> &'a Ring {
        self.rings[stream.index()]
    }

    fn owning(
        units: &'a Units,
        rings: Vec<&'a Ring>,
        share: Option<(&'a Placement, usize)>,
    ) -> Result<Self, Failure> {
        let queue = Queue::new(units.frames.len(), rings.len())?;
        let mut worker =
            Self { units, rings, queue, switches: Vec::new(), has_few_functions: true, share };
        worker.switches = Switch::all(worker.own_frames());
        worker.has_few_functions = Switch::are_few(&worker.switches);
        worker.connect();
        Ok(worker)
    }

    /// Each unit's frame, if this worker runs that unit.
    fn own_frames(&self) -> impl Iterator<Item = Option<&'a Frame>> {
        let owns =
            |unit| self.share.is_none_or(|(placement, me)| placement.owner(unit) == Some(me));
        self.units.frames.iter().map(move |(unit, frame)| owns(unit).then_some(frame))
    }

    /// Points this worker's frames at the memories, and at its rings.
    fn connect(&self) {
        for frame in self.own_frames().flatten() {
            for (&stream, &word) in &frame.layout().rings {
                frame.words.set(word, self.ring(stream).address() as u64);
            }
            for (&memory, &word) in &frame.layout().memories {
                frame.words.set(word, self.units.memories[memory].address() as u64);
            }
        }
    }

    /// Runs units until one pauses, or an alarm has its turn.
    fn serve<const FEW: bool>(&mut self) -> Option<Task> {
        let (queue, switches) = (self.queue.address(), &self.switches[..]);
        self.queue.serve(|task| {
            // SAFETY: only this worker has a switch to the frame, which is connected to rings and memories
            // that it borrows. A `Placement` keeps the users of a ring or a written memory on one worker.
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
        let left = |word| self.units.frames[unit].words.get(word) as i64;
        Fuel { for_iters: left(Frame::FOR_ITERS), while_iters: left(Frame::WHILE_ITERS) }
    }

    fn set_fuel(&mut self, unit: UnitId, fuel: Fuel) {
        let words = [fuel.for_iters as u64, fuel.while_iters as u64];
        self.units.frames[unit].words.write(Frame::FOR_ITERS, words);
    }

    fn place(&self, unit: UnitId) -> Place {
        let site = self.units.frames[unit].site();
        let waiting = if let SiteKind::Waiting(op) = site.kind { Some(op) } else { None };
        Place { position: site.position, waiting }
    }

    fn take_probes(&mut self, unit: UnitId) -> Vec<StreamAccess> {
        let frame = &self.units.frames[unit];
        let made = frame.layout().probes.iter().filter(|&&(_, flag)| frame.words.get(flag) != 0);
        made.inspect(|&&(_, flag)| frame.words.set(flag, 0)).map(|&(op, _)| op).collect()
    }

    fn past_dimension(&self, unit: UnitId) -> Vec<(Position, BadAccess)> {
        let frame = &self.units.frames[unit];
        let accesses = frame.layout().past_dimension.iter();
        let seen = accesses.filter(|(_, subscripts)| frame.words.get(subscripts.at - 1) != 0);
        seen.map(|&(position, subscripts)| (position, frame.access(subscripts))).collect()
    }

    fn counts(&self, stream: StreamId) -> Counts {
        self.ring(stream).counts()
    }

    fn preload(&mut self, stream: StreamId, token: &Data) {
        let word = |bytes: &[u8]| Bits::from_le_bytes(bytes).word(0);
        self.ring(stream).push(token.bytes().chunks(8).map(word));
    }

    fn held(&self, stream: StreamId, ty: Type, elements: usize) -> Vec<Bits> {
        let (ring, counts) = (self.ring(stream), self.counts(stream));
        (counts.gets..counts.puts).flat_map(|count| ring.elements(count, ty, elements)).collect()
    }

    fn last_put(&self, _: UnitId, stream: StreamId, ty: Type, elements: usize) -> Vec<Bits> {
        self.ring(stream).elements(self.counts(stream).puts - 1, ty, elements)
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
        self.units.memories[memory].element(ty, address * ty.bytes())
    }

    fn record(&self, part: Part, out: &mut Vec<u64>) {
        match part {
            Part::Unit(unit) => {
                let frame = &self.units.frames[unit];
                let words = [Frame::SITE].iter().chain(&frame.layout().relevant);
                out.extend(words.map(|&word| frame.words.get(word)));
            }
            Part::Memory(memory) => out.extend(self.units.memories[memory].all()),
            Part::Stream(stream) => {
                let (ring, counts) = (self.ring(stream), self.counts(stream));
                out.extend((counts.gets..counts.puts).flat_map(|count| ring.token(count)));
            }
        }
    }
}

fn substitute<'a>(rings: &mut [&'a Ring], new: impl Iterator<Item = &'a (StreamId, Ring)>) {
    for (stream, ring) in new {
        assert!(ring.has_tokens_like(rings[stream.index()]));
        rings[stream.index()] = ring;
    }
}
