//! Runs a design so that it can be compared with a run of its hardware.
//!
//! The interpreter gives each probe the answer that the hardware got: a failure is forced, and a
//! success waits for its token. Streams are as deep as they need be. So another legal order of events
//! is no difference, and what differs is a wrong value.

use std::sync::Arc;

use allo_sim_ir::{Bits, Code, Data, Design, Failure, transform};
use allo_sim_testbench::{Tokens, Trace, Undefined};

use crate::checks::{Checks, Races};
use crate::{Control, Ending, Engine, Options, Outcome, Simulator};

pub struct Replayer {
    design: Arc<Design>,
    simulator: Simulator,
    /// Replays at the design's own depths, to find races on the hardware's way through a design that
    /// probes. It is dropped if it gets stuck, for want of the room that pipelines give.
    race_finder: Option<Simulator>,
    max_steps: u64,
    /// Units share written memory and never probe, so a full stream may be what orders them.
    keeps_depths: bool,
}

pub struct Replayed {
    pub outcome: Outcome,
    /// Has tokens and their positions, and neither cycles nor probes.
    pub trace: Trace,
    /// Only for the streams that may have carried undefined data.
    pub undefined: Undefined,
}

/// Beyond a step of each unit in each cycle, for unrolled loops.
const SPARE_STEPS: u64 = 1 << 20;

impl Replayer {
    /// Of the options it takes `sanitize` and `allow`.
    pub fn new(
        design: Arc<Design>,
        options: &Options,
        control: Arc<Control>,
    ) -> Result<Self, Failure> {
        let (sanitize, allow) = (options.sanitize, options.allow.clone());
        let options = Options {
            engine: Engine::Threads,
            record: true,
            sanitize,
            allow,
            ..Options::default()
        };
        // Streams that are deeper than the hardware's would seem to leave accesses unordered.
        let checks = Checks { races: Races::Ignored, ..Checks::default() };
        let simulator =
            Simulator::checking(Arc::clone(&design), &options, checks, control.clone())?;
        let plan = &simulator.plan;
        let shares = plan.netlist.memories.values().any(|memory| memory.is_shared());
        let (max_steps, keeps_depths) = (plan.max_steps(), shares && !plan.netlist.probes());
        let race_finder = (plan.may_race && plan.netlist.probes())
            .then(|| Simulator::new(Arc::clone(&design), &options, control))
            .transpose()?;
        Ok(Self { design, simulator, race_finder, max_steps, keeps_depths })
    }

    /// Gives the streams no more room than the design does, to replay an untimed run.
    #[must_use]
    pub fn at_own_depths(self) -> Self {
        Self { keeps_depths: true, ..self }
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
        self.call_within(arguments, hardware, stopped_at.map(needed))
    }

    /// The same, with a budget of steps.
    pub fn call_within(
        &mut self,
        arguments: &[Data],
        hardware: &Trace,
        steps: Option<u64>,
    ) -> Result<Replayed, Failure> {
        let max_steps = steps.unwrap_or(u64::MAX).min(self.max_steps);
        self.simulator.plan.options.max_steps = Some(max_steps);
        let depth = |(id, stream): (_, &allo_sim_ir::Stream)| {
            let elements = hardware.streams.get(&id).map_or(0, |tokens| tokens.elements.len());
            let room = self.simulator.held(id) + elements / stream.elements().max(1) + 1;
            stream.depth + if self.keeps_depths { 0 } else { room }
        };
        let depths: Vec<usize> = self.design.streams.iter().map(depth).collect();
        self.simulator.set_depths(&depths);
        let mut outcome = self.simulator.call_against(arguments, Some(hardware))?;
        if let Some(mut finder) =
            self.race_finder.take().filter(|_| outcome.ending != Ending::Fault)
        {
            finder.plan.options.max_steps = Some(max_steps);
            let found = finder.call_against(arguments, Some(hardware))?;
            if found.ending == Ending::Fault {
                (outcome.ending, outcome.diagnostics) = (found.ending, found.diagnostics);
            } else {
                let races = found.diagnostics.into_iter().filter(|it| it.code == Code::Race);
                outcome.diagnostics.extend(races);
            }
            self.race_finder = (found.ending == Ending::Finished).then_some(finder);
        }
        let (mut trace, mut undefined) = (Trace::default(), Undefined::new());
        for (id, sent) in std::mem::take(&mut outcome.record.sent) {
            let (stream, ty) = (&self.design.streams[id], self.design.streams[id].ty);
            let words = sent.words.len() / (sent.positions.len() * stream.elements()).max(1);
            let element = |words: &[u64]| Bits::from_words(words.iter().copied());
            let mut elements: Vec<Bits> = sent.words.chunks(words.max(1)).map(element).collect();
            if self.simulator.plan.design.streams[id].ty != ty {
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
