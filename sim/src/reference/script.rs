//! Makes a unit's probes answer as they did in another run, and logs what it sends.

use std::collections::BTreeMap;

use allo_sim_ir::{StreamId, UnitId};
use allo_sim_testbench::Trace;
use parking_lot::Mutex;

use super::fifo::QueueFifo;
use crate::network::StreamAccess;
use crate::observe::Sent;
use crate::plan::Plan;

pub(super) struct Script<'a> {
    pub(super) plan: &'a Plan,
    pub(super) unit: UnitId,
    pub(super) trace: &'a Trace,
    /// The index of each stream's current run of equal answers, and how many of those have been given.
    pub(super) given: BTreeMap<StreamId, (usize, u64)>,
    /// The tokens that were sent. Units share this, since they may take turns at one end of a stream.
    pub(super) sent: &'a Mutex<BTreeMap<StreamId, Sent>>,
}

pub(super) enum Answer {
    /// Do what the stream allows.
    Free,
    /// Give this answer, and move nothing.
    Forced(bool),
    /// The probe succeeded in the other run, so wait until it can here.
    Wait,
    /// The other run did not probe this often.
    None,
}

impl<'a> Script<'a> {
    pub(super) fn answer(&mut self, op: StreamAccess, fifo: &QueueFifo) -> Answer {
        if op.action.waits() {
            return Answer::Free;
        }
        let (run, given) = self.given.entry(op.stream).or_default();
        let answers = self.trace.probes.get(&(self.unit, op.stream));
        let Some(&(ready, length)) = answers.and_then(|answers| answers.runs().get(*run)) else {
            return Answer::None;
        };
        // A token that another unit takes may be gone again by now, so only its taker waits for it.
        let can_wait = self.plan.holds(self.unit, op.stream, op.end());
        if ready && can_wait && !fifo.is_ready(op.end()) {
            return Answer::Wait;
        }
        (*run, *given) = if *given + 1 == length { (*run + 1, 0) } else { (*run, *given + 1) };
        if ready && can_wait { Answer::Free } else { Answer::Forced(ready) }
    }

    pub(super) fn log(&mut self, op: StreamAccess, token: &[u64]) {
        let mut all = self.sent.lock();
        let sent = all.entry(op.stream).or_default();
        sent.words.extend(token);
        sent.positions.push(op.position);
    }
}
