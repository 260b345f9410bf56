//! Keeps several workers only while they are faster than one.
//!
//! Placement counts steps. It cannot see that the units take turns anyway, or that the other cores are
//! busy, and either makes more workers slower. So each phase on several is timed against the last on one.
//! The clock decides only where units run, which no result depends on.

use std::time::Instant;

use allo_sim_ir::Failure;

use super::placement::Placer;
use super::spread;
use super::worker::Worker;
use crate::scheduler::{Scheduler, Stop};

pub(super) struct SpeedupProbe {
    placer: Placer,
    /// The time and the step count at which the units last came back to one worker.
    alone_since: (Instant, u64),
    /// Steps a second on one worker.
    lone_rate: f64,
    /// How many phases in a row were no faster.
    setbacks: u32,
    /// The step count before which the units stay on one worker.
    resume_at: u64,
}

/// The fewest steps that can be timed, and that pay for starting threads.
const LEAST_STRETCH: u64 = 1 << 22;

impl SpeedupProbe {
    pub(super) fn new() -> Self {
        Self {
            placer: Placer::default(),
            alone_since: (Instant::now(), 0),
            lone_rate: 0.0,
            setbacks: 0,
            resume_at: 0,
        }
    }

    /// Runs on several workers for as long as that pays, up to about `until` steps.
    pub(super) fn run(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        worker: &mut Worker<'_>,
        until: u64,
    ) -> Result<Option<Stop>, Failure> {
        while (self.resume_at..until).contains(&scheduler.steps)
            && let Some(placement) = self.placer.place(scheduler, worker)
        {
            let start = (Instant::now(), scheduler.steps);
            if start.1 - self.alone_since.1 >= LEAST_STRETCH / 16 {
                self.lone_rate = rate(self.alone_since, start);
            }
            let stretch =
                LEAST_STRETCH.max(scheduler.steps / if self.setbacks == 0 { 8 } else { 64 });
            let goal = until.min(scheduler.steps + stretch);
            let stop = spread::run(scheduler, worker, &placement, goal)?;
            self.alone_since = (Instant::now(), scheduler.steps);
            if stop.is_some() || scheduler.steps < goal {
                return Ok(stop);
            }
            if rate(start, self.alone_since) > self.lone_rate {
                self.setbacks = 0;
            } else {
                self.resume_at = scheduler.steps + (stretch << self.setbacks.min(5));
                self.setbacks += 1;
            }
        }
        Ok(None)
    }
}

fn rate(from: (Instant, u64), to: (Instant, u64)) -> f64 {
    (to.1 - from.1) as f64 / (to.0 - from.0).as_secs_f64()
}
