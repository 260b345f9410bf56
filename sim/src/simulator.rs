//! A design made ready for calls on one engine.

use std::sync::Arc;

use allo_sim_ir::{Data, Design, Failure, MemoryId, Port, Storage};
use allo_sim_testbench::Trace;

use crate::fast::Optimisations;
use crate::plan::Plan;
use crate::turns::Turns;
use crate::{Control, Engine, Options, Outcome, Setting, explain, fast, reference};

pub struct Simulator {
    plan: Plan,
    backend: Box<dyn Backend>,
    control: Arc<Control>,
    /// Calls since the last reset, so that under a seed each has an order of its own.
    calls: u64,
}

/// What an engine keeps from call to call.
pub(crate) trait Backend: Send {
    fn load(&self, plan: &Plan, memory: MemoryId) -> Data;

    fn store(&mut self, memory: MemoryId, data: &Data);

    /// Runs the top from its start, with every stream empty. Only the reference engine takes a
    /// `script`: it then gives each probe its recorded answer, and traces the tokens.
    fn run(&mut self, turns: Turns<'_>, script: Option<&Trace>) -> Result<explain::Scene, Failure>;

    fn optimisations(&self) -> Optimisations {
        Optimisations::default()
    }
}

impl Simulator {
    /// `design` must have passed the static rules.
    pub fn new(
        design: Arc<Design>,
        options: &Options,
        control: Arc<Control>,
    ) -> Result<Self, Failure> {
        Self::planned(Plan::new(design, options), control)
    }

    /// Makes one call. Globals keep what it writes.
    pub fn call(&mut self, arguments: &[Data]) -> Result<Outcome, Failure> {
        if self.plan.options.seed.is_some() && !self.plan.observed {
            let globals = self.globals();
            self.plan.observed = true;
            self.backend = backend(&self.plan)?;
            self.set_globals(&globals);
        }
        self.call_against(arguments, None)
    }

    /// The contents of each global, by its symbol.
    pub fn globals(&self) -> Vec<(String, Data)> {
        let load = |(id, symbol, _): (MemoryId, &str, &Data)| {
            (symbol.to_owned(), self.backend.load(&self.plan, id))
        };
        globals(&self.plan.design).map(load).collect()
    }

    /// Takes over those of another simulator of the same module.
    pub fn set_globals(&mut self, contents: &[(String, Data)]) {
        let contents: rustc_hash::FxHashMap<&str, &Data> =
            contents.iter().map(|(name, data)| (&**name, data)).collect();
        for (id, symbol, _) in globals(&self.plan.design) {
            if let Some(data) =
                contents.get(symbol).filter(|data| fits(&self.plan.design, id, data))
            {
                self.backend.store(id, data);
            }
        }
    }

    /// Returns to the state before the first call.
    pub fn reset(&mut self) {
        self.calls = 0;
        globals(&self.plan.design).for_each(|(id, _, initial)| self.backend.store(id, initial));
    }

    /// Returns to the state before the first call, with another setting. Other depths need no new code.
    pub fn restart(&mut self, Setting { depths, seed, steps }: &Setting) {
        self.reset();
        self.set_depths(depths);
        (self.plan.options.seed, self.plan.steps_left) = (*seed, steps.unwrap_or(u64::MAX));
    }

    /// One for each stream.
    pub fn set_depths(&mut self, depths: &[usize]) {
        self.plan.depths.values_mut().zip(depths).for_each(|(depth, &new)| *depth = new);
    }

    pub fn optimisations(&self) -> Optimisations {
        self.backend.optimisations()
    }

    pub(crate) fn planned(plan: Plan, control: Arc<Control>) -> Result<Self, Failure> {
        let mut simulator = Self { backend: backend(&plan)?, plan, control, calls: 0 };
        simulator.reset();
        Ok(simulator)
    }

    pub(crate) fn set_max_steps(&mut self, steps: u64) {
        self.plan.options.max_steps = Some(steps);
    }

    pub(crate) fn call_against(
        &mut self,
        arguments: &[Data],
        script: Option<&Trace>,
    ) -> Result<Outcome, Failure> {
        let design = &self.plan.design;
        check_arguments(design, arguments)?;
        let ports = design.arguments.iter().zip(arguments);
        ports.for_each(|(port, data)| self.backend.store(port.memory, data));
        let scene = self.backend.run(Turns::new(&self.plan, &self.control, self.calls), script)?;
        self.calls += 1;
        let load = |ports: &[Port]| {
            ports.iter().map(|port| self.backend.load(&self.plan, port.memory)).collect()
        };
        let (arguments, results) = (load(&design.arguments), load(&design.results));
        let outcome = Outcome { arguments, results, ..explain::outcome(&self.plan, scene) };
        self.plan.steps_left = self.plan.steps_left.saturating_sub(outcome.steps);
        Ok(outcome)
    }
}

pub(crate) fn check_arguments(design: &Design, arguments: &[Data]) -> Result<(), Failure> {
    let mut ports = design.arguments.iter().zip(arguments);
    let fit = arguments.len() == design.arguments.len()
        && ports.all(|(port, data)| fits(design, port.memory, data));
    fit.then_some(())
        .ok_or_else(|| Failure::Internal("the arguments do not match the design's ports".into()))
}

fn backend(plan: &Plan) -> Result<Box<dyn Backend>, Failure> {
    Ok(match plan.options.engine {
        Engine::Fast => Box::new(fast::Program::compile(plan)?),
        Engine::Threads => Box::new(reference::Memories::new(plan)?),
    })
}

fn globals(design: &Design) -> impl Iterator<Item = (MemoryId, &str, &Data)> {
    design.memories.iter().filter_map(|(id, memory)| match &memory.storage {
        Storage::Global { symbol, initial, .. } => Some((id, symbol.as_str(), initial)),
        _ => None,
    })
}

fn fits(design: &Design, memory: MemoryId, data: &Data) -> bool {
    let memory = &design.memories[memory];
    data.ty() == memory.ty && data.len() == memory.elements()
}
