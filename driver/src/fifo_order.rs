//! Runs the check that each FIFO of `to` is read in the order in which it is written.

use std::sync::Arc;

use allo_sim_ir::transform::dataflow::OrderCheck;
use allo_sim_ir::{Code, Data, Design, Diagnostic, Failure};
use allo_sim_sim::{Ending, Options, Simulator};
use parking_lot::Mutex;

use crate::{Job, Progress};

/// The tokens beyond its depth that each stream gets, so that the check goes as far as any sized design.
const ROOM: usize = 1 << 16;
/// The most of those over all streams.
const ALL_ROOM: usize = 1 << 23;

pub(crate) struct FifoOrder {
    check: OrderCheck,
    /// The check's design, once a call has been made. It has the state that the calls have left.
    simulator: Mutex<Option<Simulator>>,
}

impl FifoOrder {
    pub(crate) fn new(check: OrderCheck) -> Self {
        Self { check, simulator: Mutex::new(None) }
    }

    pub(crate) fn reset(&self) {
        self.simulator.lock().iter_mut().for_each(Simulator::reset);
    }

    /// Makes a call of `design` again, and returns a warning for each array that it misreads.
    pub(crate) fn warnings(
        &self,
        design: &Design,
        arguments: &[Data],
        job: &Job,
        progress: &Progress,
    ) -> Result<Vec<Diagnostic>, Failure> {
        let mut kept = self.simulator.lock();
        let mut simulator = match kept.take() {
            Some(simulator) => simulator,
            None => {
                let mut checking = self.check.design(design);
                let room = ROOM.min(ALL_ROOM / checking.streams.len());
                for stream in checking.streams.values_mut().filter(|it| it.block.is_none()) {
                    stream.depth += room;
                }
                let options = Options {
                    allow: [&job.allow[..], &[Code::Race]].concat(),
                    ..Options::default()
                };
                Simulator::new(Arc::new(checking), &options, Arc::clone(&progress.control))?
            }
        };
        let outcome = simulator.call(&[arguments, &[self.check.blank_records()]].concat())?;
        *kept = (outcome.ending == Ending::Finished).then_some(simulator);
        let records = outcome.arguments.last().expect("the records are an argument");
        Ok(self.check.warnings(design, records))
    }
}
