//! loom runs small networks over the protocol, in every order of the workers up to a bound on preemptions.
//!
//! The units stand in for generated code, and use the rings as it does. Each checks the order of its tokens
//! and the depth of its streams, and each model checks where the units are when the workers stop.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use loom::sync::Arc;
use loom::thread;

use super::{Channels, LocalUnits, Progress, wake};
use crate::fast::ring::Ring;
use crate::network::End;
use crate::queue::{Queue, Task};
use crate::sync::WorkerGroup;

/// A blocking operation on the stream with this number. A token's value is its number in its stream.
#[derive(Clone, Copy)]
enum Op {
    Put(usize),
    Get(usize),
}

use Op::{Get, Put};

/// A network in which unit `n` has worker `n`, and so every stream crosses.
#[derive(Clone)]
struct Network {
    programs: Vec<Vec<Op>>,
    depth: usize,
    /// The units that run on one worker first, each until it blocks or has made so many operations.
    head_start: Vec<(usize, usize)>,
    /// A worker that ends the parallel phase, and after how many of its turns.
    stop: Option<(usize, usize)>,
    /// The most operations of a turn.
    quantum: usize,
}

/// A stream's true counts. These are not loom's atomics, so reading them neither orders nor delays anything.
#[derive(Default)]
struct Traffic {
    puts: AtomicU64,
    gets: AtomicU64,
    /// The gets that the consumer has reached, including one that it waits in.
    asked: AtomicU64,
}

struct ModelWorker {
    network: Network,
    /// The next operation of each unit.
    next: Vec<usize>,
    rings: Vec<&'static Ring>,
    traffic: &'static [Traffic],
    queue: Queue,
    turns_left: usize,
}

impl ModelWorker {
    /// Runs a unit for up to `most` operations. It ends up finished, waiting at a ring, or queued.
    fn turn(&mut self, task: Task, most: usize) {
        let unit = task.0 as usize;
        for _ in 0..most {
            let Some(&op) = self.network.programs[unit].get(self.next[unit]) else { return };
            let (stream, end) = match op {
                Put(stream) => (stream, End::Producer),
                Get(stream) => (stream, End::Consumer),
            };
            let (ring, Traffic { puts, gets, asked }) = (self.rings[stream], &self.traffic[stream]);
            if end == End::Consumer {
                asked.store(gets.load(Relaxed) + 1, Relaxed);
            }
            if !ring.counts().is_ready(end, ring.depth()) {
                ring.replace_waiter(end, task);
                return;
            }
            if end == End::Producer {
                let token = puts.fetch_add(1, Relaxed);
                let room = asked.load(Relaxed) + self.network.depth as u64;
                assert!(token < room, "the stream holds more than its depth");
                ring.push([token]);
            } else {
                let token: Vec<u64> = ring.pop().collect();
                assert_eq!(
                    token,
                    [gets.fetch_add(1, Relaxed)],
                    "a token is lost, repeated or late"
                );
            }
            wake(ring, end.other(), &self.queue);
            self.next[unit] += 1;
        }
        self.queue.push_back(task);
    }
}

impl LocalUnits for ModelWorker {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn run(&mut self) -> Progress {
        if self.turns_left == 0 {
            return Progress::Stop;
        }
        let Some(task) = self.queue.pop() else { return Progress::Blocked };
        self.turns_left -= 1;
        self.turn(task, self.network.quantum);
        if self.queue.len() == 0 && self.turns_left > 0 {
            Progress::Blocked
        } else {
            Progress::Paused
        }
    }
}

impl Network {
    fn new(programs: &[&[Op]], depth: usize) -> Self {
        let programs = programs.iter().map(|program| program.to_vec()).collect();
        Self { programs, depth, head_start: Vec::new(), stop: None, quantum: usize::MAX }
    }

    /// Requires that each unit ends having made the `expected` number of operations. Unless a worker stops
    /// early, they must get that far before the group stops.
    fn check(self, preemptions: usize, expected: &[usize]) {
        let expected = expected.to_vec();
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = Some(preemptions);
        builder.check(move || {
            let mut main = self.one_worker();
            self.spread(&mut main);
            if self.stop.is_none() {
                assert_eq!(main.next, expected, "the workers stopped while a unit could go on");
            }
            while let Some(task) = main.queue.pop() {
                main.turn(task, usize::MAX);
            }
            assert_eq!(main.next, expected, "a unit was not woken after the workers had stopped");
            for (ring, traffic) in main.rings.iter().zip(main.traffic) {
                let (gets, puts) = (traffic.gets.load(Relaxed), traffic.puts.load(Relaxed));
                assert_eq!((ring.counts().gets, ring.counts().puts), (gets, puts));
                assert!((gets..puts).flat_map(|count| ring.token(count)).eq(gets..puts));
            }
        });
    }

    /// The worker that has all units, after their head start.
    fn one_worker(&self) -> ModelWorker {
        let streams = self.programs.iter().flatten().map(|(Put(it) | Get(it))| it + 1).max();
        let streams = 0..streams.unwrap();
        let traffic = Vec::leak(streams.clone().map(|_| Traffic::default()).collect());
        let rings = streams.map(|_| self.ring()).collect();
        let mut main = self.worker(vec![0; self.programs.len()], rings, traffic);
        for unit in 0..self.programs.len() {
            let most = self.head_start.iter().find(|it| it.0 == unit).map_or(0, |it| it.1);
            main.turn(Task(unit as u64), most);
        }
        main
    }

    /// Takes the units of `main` through one parallel phase, as `spread::run` does.
    fn spread(&self, main: &mut ModelWorker) {
        let share = |_| self.worker(main.next.clone(), main.rings.clone(), main.traffic);
        let mut shares: Vec<ModelWorker> = self.programs.iter().map(share).collect();
        let mut channels = Channels::new(shares.len());
        for (stream, ring) in main.rings.iter().enumerate() {
            let from = self.unit_with(|op| matches!(op, Put(it) if it == stream));
            let to = self.unit_with(|op| matches!(op, Get(it) if it == stream));
            shares[from].rings[stream] = self.ring();
            channels.split(ring, shares[from].rings[stream], from, to, &main.queue);
        }
        main.queue.drain().for_each(|task| shares[task.0 as usize].queue.push_back(task));
        if let Some((worker, turns)) = self.stop {
            shares[worker].turns_left = turns;
        }

        let group = Arc::new(WorkerGroup::new(shares.len()));
        let mut members = channels.ends.drain(..).zip(shares).map(|(mut ends, mut share)| {
            let group = group.clone();
            move || {
                let _guard = group.stop_on_exit();
                ends.serve(&mut share, &group);
                (ends, share)
            }
        });
        let first = members.next().unwrap();
        let others: Vec<_> = members.map(thread::spawn).collect();
        let done = [first()].into_iter().chain(others.into_iter().map(|it| it.join().unwrap()));
        for (unit, (ends, share)) in done.enumerate() {
            share.queue.drain().for_each(|task| main.queue.push_back(task));
            main.next[unit] = share.next[unit];
            channels.ends.push(ends);
        }
        channels.join(&main.queue);
    }

    fn worker(
        &self,
        next: Vec<usize>,
        rings: Vec<&'static Ring>,
        traffic: &'static [Traffic],
    ) -> ModelWorker {
        let queue = Queue::new(next.len(), rings.len()).unwrap();
        ModelWorker { network: self.clone(), next, rings, traffic, queue, turns_left: usize::MAX }
    }

    /// The ring is leaked, since loom has no scoped threads.
    fn ring(&self) -> &'static Ring {
        Box::leak(Box::new(Ring::new(self.depth, 1).unwrap()))
    }

    fn unit_with(&self, is_it: impl Fn(Op) -> bool) -> usize {
        self.programs.iter().position(|ops| ops.iter().any(|&op| is_it(op))).unwrap()
    }
}

#[test]
fn every_token_crosses_in_order_before_the_workers_stop() {
    // At depth 3 the outbox holds what does not fit in transit.
    for (depth, quantum) in [(1, usize::MAX), (2, 1), (3, usize::MAX)] {
        let network = Network::new(&[&[Put(0); 4], &[Get(0); 4]], depth);
        Network { quantum, ..network }.check(2, &[4, 4]);
    }
}

#[test]
fn a_request_and_its_reply_wake_each_side_in_turn() {
    let (client, server) = ([Put(0), Get(1), Put(0), Get(1)], [Get(0), Put(1), Get(0), Put(1)]);
    Network::new(&[&client, &server], 1).check(2, &[4, 4]);
}

#[test]
fn a_producer_gets_exactly_the_depth_ahead_of_its_consumer() {
    for depth in [1, 3] {
        Network::new(&[&[Put(0); 6], &[Get(0)]], depth).check(2, &[depth + 1, 1]);
    }
}

#[test]
fn two_units_that_both_write_first_deadlock_as_on_one_worker() {
    let (east, west) = ([Put(0), Put(0), Get(1)], [Put(1), Put(1), Get(0)]);
    Network::new(&[&east, &west], 1).check(2, &[1, 1]);
    Network::new(&[&east, &west], 2).check(2, &[3, 3]);
}

#[test]
fn three_workers_stop_only_when_the_last_has_its_tokens() {
    let relay = [Get(0), Put(1), Get(0), Put(1)];
    Network::new(&[&[Put(0); 2], &relay, &[Get(1); 2]], 1).check(1, &[2, 4, 2]);
}

#[test]
fn a_split_keeps_the_tokens_and_the_units_that_wait() {
    let (producer, consumer) = (vec![Put(0); 3], vec![Get(0); 3]);
    // The consumer waits; the producer waits at a full ring; the ring has been read from.
    for head_start in [vec![(1, 1)], vec![(0, 3)], vec![(0, 2), (1, 1)]] {
        Network { head_start, ..Network::new(&[&producer, &consumer], 2) }.check(2, &[3, 3]);
    }
}

#[test]
fn a_phase_that_stops_early_leaves_everything_for_one_worker_to_finish() {
    for stop in [(0, 1), (0, 2), (1, 1), (1, 2)] {
        let network = Network::new(&[&[Put(0); 5], &[Get(0); 5]], 3);
        Network { stop: Some(stop), ..network }.check(2, &[5, 5]);
    }
}
