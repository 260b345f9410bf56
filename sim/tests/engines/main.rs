//! Holds the engines to each other, and both to models that share no code with them.

mod builder;
mod cache;
mod checks;
mod claims;
mod expressions;
mod guards;
mod large;
mod loops;
mod networks;
mod programs;
mod proofs;
mod replay;
mod retime;
mod routers;
mod scripts;
mod sizing;
mod slack;
mod timed;
mod turns;
mod warm_up;

use std::sync::Arc;

use allo_sim_ir::{Data, Design, Failure};
use allo_sim_sim::{Engine, Options, Outcome, Setting, Simulator, Workload};
use proptest::test_runner::Config;

const ENGINES: [Engine; 2] = [Engine::Fast, Engine::Threads];

fn lower(text: &str) -> Arc<Design> {
    Arc::new(allo_sim_mlir::parse(text).and_then(|module| module.lower(None, &[])).unwrap().design)
}

fn on(engine: Engine) -> Options {
    Options { engine, workers: 1, ..Options::default() }
}

fn zeros(design: &Design) -> Vec<Data> {
    let memories = design.arguments.iter().map(|port| &design.memories[port.memory]);
    memories.map(|memory| Data::zeros(memory.ty, memory.elements())).collect()
}

fn simulator(design: &Arc<Design>, options: &Options) -> Simulator {
    Simulator::new(design.clone(), options, Arc::default()).unwrap()
}

fn run(design: &Arc<Design>, options: &Options) -> Outcome {
    simulator(design, options).call(&zeros(design)).unwrap()
}

/// So many cases, unless `PROPTEST_CASES` asks for another number.
fn seeded(cases: u32) -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    config
}

/// One call with zero arguments.
struct OneCall(Simulator, Vec<Data>);

impl OneCall {
    fn new(design: &Arc<Design>, engine: Engine) -> Self {
        Self(simulator(design, &Options { record: true, ..on(engine) }), zeros(design))
    }
}

impl Workload for OneCall {
    fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure> {
        self.0.restart(setting);
        Ok(vec![self.0.call(&self.1)?])
    }
}
