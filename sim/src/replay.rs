//! Runs a design so that it can be compared with a run of its hardware.
//!
//! The interpreter gives each probe the answer that the hardware got: a failure is forced, and a
//! success waits for its token. Streams are as deep as they need be. So another legal order of events
//! is no difference, and what differs is a wrong value.

use std::sync::Arc;

use allo_sim_ir::{Bits, Data, Design, Failure, transform};
use allo_sim_testbench::{Tokens, Trace, Undefined};
use cranelift_entity::EntitySet;

use crate::plan::Plan;
use crate::{Control, Engine, Options, Outcome, Simulator};

pub struct Replayer {
    design: Arc<Design>,
    simulator: Simulator,
    tracks_uninitialised: bool,
    max_steps: u64,
    /// Units share written memory and never probe, so a full stream may be what orders them.
    keeps_depths: bool,
}

pub struct Replayed {
    pub outcome: Outcome,
    /// Has tokens and their positions, and neither cycles nor probes.
    pub trace: Trace,
    /// Empty unless uninitialised data is tracked.
    pub undefined: Undefined,
}

/// Beyond a step of each unit in each cycle, for unrolled loops.
const SPARE_STEPS: u64 = 1 << 20;

impl Replayer {
    /// If `tracks_uninitialised`, using such data is a fault, and sending it is noted.
    pub fn new(
        design: Arc<Design>,
        tracks_uninitialised: bool,
        control: Arc<Control>,
    ) -> Result<Self, Failure> {
        let mut executed = design.clone();
        if tracks_uninitialised {
            transform::track_uninitialised(
                Arc::make_mut(&mut executed),
                transform::Undefined::AllLocals,
            );
        }
        let options = Options { engine: Engine::Threads, record: true, ..Options::default() };
        let mut plan = Plan::watching(executed, &options, EntitySet::new());
        // The place in the script is state that no proof of recurrence can see.
        let max_steps = plan.max_steps();
        plan.relevance = None;
        let shares = plan.netlist.memories.values().any(|memory| memory.is_shared());
        let keeps_depths = shares && !plan.netlist.probes();
        Ok(Self {
            design,
            simulator: Simulator::planned(plan, control)?,
            tracks_uninitialised,
            max_steps,
            keeps_depths,
        })
    }

    /// Makes one call as `hardware` did. Globals keep what it writes. If the hardware was `stopped_at`
    /// a cycle, the replay need not go much further, and may never end if it tried.
    pub fn call(
        &mut self,
        arguments: &[Data],
        hardware: &Trace,
        stopped_at: Option<u64>,
    ) -> Result<Replayed, Failure> {
        let needed = |cycles: u64| {
            cycles.saturating_mul(self.design.units.len() as u64).saturating_add(SPARE_STEPS)
        };
        self.simulator.set_max_steps(stopped_at.map_or(self.max_steps, needed).min(self.max_steps));
        let depth = |(id, stream): (_, &allo_sim_ir::Stream)| {
            let elements = hardware.streams.get(&id).map_or(0, |tokens| tokens.elements.len());
            stream.depth
                + if self.keeps_depths { 0 } else { elements / stream.elements().max(1) + 1 }
        };
        self.simulator.set_depths(&self.design.streams.iter().map(depth).collect::<Vec<usize>>());
        let mut outcome = self.simulator.call_against(arguments, Some(hardware))?;
        let (mut trace, mut undefined) = (Trace::default(), Undefined::new());
        for (id, sent) in std::mem::take(&mut outcome.record.sent) {
            let (stream, ty) = (&self.design.streams[id], self.design.streams[id].ty);
            let words = sent.words.len() / (sent.positions.len() * stream.elements()).max(1);
            let mut elements: Vec<Bits> = sent
                .words
                .chunks(words.max(1))
                .map(|it| Bits::from_words(it.iter().copied()))
                .collect();
            if self.tracks_uninitialised {
                let masks: Vec<Bits>;
                (elements, masks) =
                    elements.iter().map(|element| transform::split_token(element, ty)).unzip();
                undefined.insert(id, Data::from_elements(ty, masks));
            }
            let elements = Data::from_elements(ty, elements);
            trace
                .streams
                .insert(id, Tokens { elements, cycles: Vec::new(), positions: sent.positions });
        }
        Ok(Replayed { outcome, trace, undefined })
    }
}
