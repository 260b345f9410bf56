//! The fast engine: each unit is compiled to a function that resumes from its frame.
//!
//! A switch between two units of one worker is a return and a call. It takes no lock, makes no
//! allocation and runs no atomic instruction. Units start on one worker, and are spread over more
//! only where their measured work pays for the tokens that would have to cross.

mod channel;
mod codegen;
mod frame;
mod outlets;
mod placement;
mod reuse;
mod ring;
#[allow(unsafe_code)]
mod routine;
mod sharing;
mod slack;
mod speedup;
mod spread;
#[allow(unsafe_code)]
mod switch;
mod tuning;
#[allow(unsafe_code)]
mod worker;

use std::cell::OnceCell;
use std::sync::Arc;

use allo_sim_ir::{Data, Design, Failure, Memory, MemoryId, Storage, StreamId, UnitId};
use allo_sim_testbench::{Ending, Trace};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use self::frame::Frame;
use self::ring::Ring;
use self::worker::Worker;
use crate::explain::StopState;
use crate::plan::Plan;
use crate::scheduler::Scheduler;
use crate::simulator::Backend;
use crate::words::Words;

pub(crate) use self::reuse::CodegenInputs;
pub(crate) use self::routine::Routine;

pub(crate) struct Program {
    /// The design that `units` were compiled from.
    design: Arc<Design>,
    units: Units,
    /// The depths of the last long call, with the deeper ones that it may run with.
    slack: Option<(SecondaryMap<StreamId, usize>, slack::Deeper)>,
    repeated_calls: usize,
}

/// Counts of the optimisations that were applied, which change no outcome. Tests use them to know that they
/// reach each one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Optimisations {
    /// Loops that move tokens with no test between them, when their streams allow.
    pub bursting_loops: usize,
    /// Branches that choose a stream for a token, and are made as one `put`.
    pub demultiplexers: usize,
    /// Blocking operations that make no test, since a probe has just found their stream ready.
    pub guarded_moves: usize,
    pub unrolled_loops: usize,
    pub vectorised_loops: usize,
    /// Jumps that go past a test whose answer they know.
    pub threaded_jumps: usize,
    /// Words of a frame that stay in a register across a stream operation.
    pub forwarded_words: usize,
    /// Streams that a long call makes deeper than they are declared.
    pub deepened_streams: usize,
    /// Calls that were made again at the declared depths, because they did not finish cleanly.
    pub repeated_calls: usize,
}

/// The frames and memories that workers share. Each frame is used by one worker at a time.
struct Units {
    frames: PrimaryMap<UnitId, Frame>,
    /// Each memory's elements in the layout of [`Data`], padded to whole words.
    memories: PrimaryMap<MemoryId, Words>,
}

impl Program {
    pub(crate) fn compile(plan: &Plan) -> Result<Self, Failure> {
        let words = plan.design.memories.values().map(memory_words);
        let memories = words.map(Words::zeroed).collect::<Result<_, _>>()?;
        let frames = reuse::routines(plan)?.into_iter().map(Frame::new);
        Ok(Self {
            design: Arc::clone(&plan.design),
            units: Units { frames: frames.collect::<Result<_, _>>()?, memories },
            slack: None,
            repeated_calls: 0,
        })
    }

    /// The memories that a call changes, and does not make afresh.
    fn save(&self, plan: &Plan) -> Vec<(MemoryId, Vec<u64>)> {
        let is_kept = |&(id, memory): &(MemoryId, &Memory)| {
            !matches!(memory.storage, Storage::Local)
                && !plan.netlist.memories[id].writers.is_empty()
        };
        let kept = plan.design.memories.iter().filter(is_kept);
        kept.map(|(id, _)| (id, self.units.memories[id].all().collect())).collect()
    }

    /// Runs the top from its start. The flag is true if any stream was deepened on the way.
    fn attempt(
        &mut self,
        scheduler: Scheduler<'_>,
        may_deepen: bool,
    ) -> Result<(StopState, bool), Failure> {
        let plan = scheduler.plan;
        let rings = rings(plan)?;
        let deeper = OnceCell::<Vec<(StreamId, Ring)>>::new();
        let mut worker = Worker::new(&mut self.units, &rings)?;
        let mut speedup = speedup::SpeedupProbe::new();
        let stopped = scheduler.drive(&mut worker, |scheduler, worker, until| {
            if may_deepen && deeper.get().is_none() && scheduler.steps >= slack::steps_before(plan)
            {
                let (_, depths) =
                    self.slack.get_or_insert_with(|| (plan.depths.clone(), slack::depths(plan)));
                let deepen = |&(stream, depth): &(StreamId, usize)| {
                    Ok((stream, worker.ring(stream).deepened(depth)?))
                };
                let made = depths.iter().map(deepen).collect::<Result<_, Failure>>()?;
                worker.replace_rings(deeper.get_or_init(|| made));
            }
            speedup.run(scheduler, worker, until)
        })?;
        Ok((stopped, deeper.get().is_some_and(|rings| !rings.is_empty())))
    }
}

impl Backend for Program {
    fn load(&self, plan: &Plan, memory: MemoryId) -> Data {
        let (words, memory) = (&self.units.memories[memory], &plan.design.memories[memory]);
        Data::from_bytes(memory.ty, words.bytes(memory.elements() * memory.ty.bytes()))
    }

    fn store(&mut self, memory: MemoryId, data: &Data) {
        self.units.memories[memory].write_elements(self.design.memories[memory].ty, data.bytes());
    }

    fn run(&mut self, scheduler: Scheduler<'_>, _: Option<&Trace>) -> Result<StopState, Failure> {
        let plan = scheduler.plan;
        assert!(Arc::ptr_eq(&plan.design, &self.design), "rings and placement must suit the code");
        if self.slack.as_ref().is_some_and(|(declared, _)| *declared != plan.depths) {
            self.slack = None;
        }
        let may_deepen = slack::is_conceivable(plan) && scheduler.inherited.is_empty();
        if !may_deepen || self.slack.as_ref().is_some_and(|it| it.1.is_empty()) {
            return Ok(self.attempt(scheduler, false)?.0);
        }
        let again = Scheduler::new(plan, scheduler.control, scheduler.inherited, 0);
        let saved = self.save(plan);
        let (stopped, was_deepened) = self.attempt(scheduler, true)?;
        if !was_deepened || stopped.is_clean() || stopped.ending == Ending::Interrupted {
            return Ok(stopped);
        }
        self.slack = Some((plan.depths.clone(), Vec::new()));
        self.repeated_calls += 1;
        saved.into_iter().for_each(|(memory, words)| self.units.memories[memory].write(0, words));
        Ok(self.attempt(again, false)?.0)
    }

    fn optimisations(&self) -> Optimisations {
        let layouts = || self.units.frames.values().map(Frame::layout);
        let tunings = || self.units.frames.values().map(|frame| frame.routine.tuning);
        Optimisations {
            threaded_jumps: tunings().map(|it| it.threaded_jumps).sum(),
            forwarded_words: tunings().map(|it| it.forwarded_words).sum(),
            bursting_loops: layouts().map(|it| it.bursting_loops).sum(),
            demultiplexers: layouts().map(|it| it.demultiplexers).sum(),
            guarded_moves: layouts().map(|it| it.guarded_moves).sum(),
            unrolled_loops: layouts().map(|it| it.unrolled_loops).sum(),
            vectorised_loops: layouts().map(|it| it.vectorised_loops).sum(),
            deepened_streams: self.slack.as_ref().map_or(0, |it| it.1.len()),
            repeated_calls: self.repeated_calls,
        }
    }
}

fn rings(plan: &Plan) -> Result<Vec<Ring>, Failure> {
    let ring = |(id, stream)| Ring::new(plan.depths[id], Ring::token_words(stream));
    plan.design.streams.iter().map(ring).collect()
}

fn memory_words(memory: &Memory) -> usize {
    (memory.elements() * memory.ty.bytes()).div_ceil(8)
}
