//! The fast engine: each unit is compiled to a function that resumes from its frame.
//!
//! A switch between two units of one worker is a return and a call. It takes no lock, makes no
//! allocation and runs no atomic instruction. Units start on one worker, and are spread over more
//! only where their measured work pays for the tokens that would have to cross.

pub(crate) mod codegen;
mod courier;
mod frame;
#[allow(unsafe_code)]
mod jit;
#[allow(unsafe_code)]
pub(crate) mod machine_code;
mod pacing;
mod placement;
mod reuse;
mod ring;
#[allow(unsafe_code)]
mod runtime;
mod sharing;
mod spread;
#[allow(unsafe_code)]
mod worker;

use allo_sim_ir::{Data, Failure, Memory, MemoryId, StreamId, UnitId};
use allo_sim_testbench::Trace;
use cranelift_entity::PrimaryMap;

pub(crate) use self::jit::Routine;
pub(crate) use self::reuse::Facts;

use self::frame::Frame;
use self::ring::Ring;
use self::worker::Worker;
use crate::explain::Scene;
use crate::plan::Plan;
use crate::simulator::Backend;
use crate::turns::Turns;
use crate::words::Words;

pub(crate) struct Program {
    units: Units,
}

/// What workers share. Each frame is used by one of them at a time.
struct Units {
    frames: PrimaryMap<UnitId, Frame>,
    /// In the layout of [`Data`], padded to whole words.
    memories: PrimaryMap<MemoryId, Words>,
}

impl Program {
    pub(crate) fn compile(plan: &Plan) -> Result<Self, Failure> {
        let words = plan.design.memories.values().map(memory_words);
        let memories = words.map(Words::zeroed).collect::<Result<_, _>>()?;
        let routines = reuse::routines(plan)?.into_iter().zip(plan.design.units.values());
        let frames = routines.map(|(routine, unit)| Frame::new(routine, unit));
        Ok(Self { units: Units { frames: frames.collect::<Result<_, _>>()?, memories } })
    }
}

impl Backend for Program {
    fn load(&self, plan: &Plan, memory: MemoryId) -> Data {
        let (words, memory) = (&self.units.memories[memory], &plan.design.memories[memory]);
        Data::from_bytes(memory.ty, words.bytes(memory.elements() * memory.ty.bytes()))
    }

    fn store(&mut self, memory: MemoryId, data: &Data) {
        self.units.memories[memory].write_bytes(data.bytes());
    }

    fn run(&mut self, turns: Turns<'_>, _: Option<&Trace>) -> Result<Scene, Failure> {
        let plan = turns.plan;
        let rings = plan
            .design
            .streams
            .iter()
            .map(|(id, stream)| Ring::new(plan.depths[id], Ring::token_words(stream)));
        let rings: PrimaryMap<StreamId, Ring> = rings.collect::<Result<_, _>>()?;
        self.units.frames.values().for_each(Frame::reset);
        let mut worker =
            Worker::new(plan, &self.units, rings.values().collect(), plan.design.units.keys())?;
        let mut pacer = pacing::Pacer::new();
        turns.drive(&mut worker, |turns, worker, until| pacer.run(turns, worker, until))
    }
}

fn memory_words(memory: &Memory) -> usize {
    (memory.elements() * memory.ty.bytes()).div_ceil(8)
}
