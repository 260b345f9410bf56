//! Streams that no unit gets from, whose tokens the caller reads while the design runs.

use allo_sim_ir::{Failure, StreamId};

use super::Program;
use super::worker::Worker;
use crate::explain::StopState;
use crate::network::{End, Network};
use crate::queue::Task;
use crate::scheduler::{Scheduler, Stop};

impl Program {
    /// Runs the top on one worker. Whenever no unit can go on, `read` is given the place of each of `outlets`
    /// that holds tokens, and their words. The run ends as interrupted if `read` returns false.
    pub(crate) fn run_and_read(
        &mut self,
        scheduler: Scheduler<'_>,
        outlets: &[StreamId],
        read: &mut dyn FnMut(usize, &[u64]) -> bool,
    ) -> Result<StopState, Failure> {
        let rings = super::rings(scheduler.plan)?;
        let (mut worker, mut words) = (Worker::new(&mut self.units, &rings)?, Vec::new());
        scheduler.drive(&mut worker, |scheduler, worker, _| {
            loop {
                let stop = scheduler.run(worker, u64::MAX);
                if !matches!(stop, Some(Stop::Quiet)) {
                    return Ok(stop);
                }
                for (place, &outlet) in outlets.iter().enumerate() {
                    let ring = worker.ring(outlet);
                    words.clear();
                    ring.drain_into(&mut words);
                    if !words.is_empty() && !read(place, &words) {
                        return Ok(Some(Stop::Interrupted));
                    }
                    if ring.is_awaited(End::Producer) {
                        worker.queue().push_back(ring.replace_waiter(End::Producer, Task::NOBODY));
                    }
                }
                if worker.queue().len() == 0 {
                    return Ok(stop);
                }
            }
        })
    }
}
