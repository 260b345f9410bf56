//! Verdicts and results of random networks, on every engine, order and number of workers.

use allo_sim_sim::{Ending, Engine, Options};
use proptest::prelude::*;

use crate::scripts::{Network, Script, Step, Style, networks};
use crate::{ENGINES, on, run};

const WAITING: &[Style] = &[Style::Block, Style::Block, Style::Retry, Style::Status];

fn with_workers(workers: usize) -> Options {
    Options { workers, ..on(Engine::Fast) }
}

/// `stages` units in a row, from unit `first` and stream `first` on.
fn pipeline(network: &mut Network, stages: usize, rounds: usize, work: usize, style: Style) {
    for stage in 0..stages {
        let stream = network.depths.len();
        let mut steps =
            Vec::from_iter((stage > 0).then(|| Step { stream: stream - 1, put: false, style }));
        if stage + 1 < stages {
            steps.push(Step { stream, put: true, style });
            network.depths.push(2);
            network.widths.push(100);
        }
        network.units.push(Script { steps, rounds: Some(rounds), work });
    }
}

fn empty() -> Network {
    Network { depths: Vec::new(), widths: Vec::new(), units: Vec::new() }
}

proptest! {
    #![proptest_config(crate::seeded(120))]

    #[test]
    fn the_verdict_is_that_of_a_brute_force_model(
        network in networks(1..5, WAITING, prop::option::weighted(0.75, 1..4usize)),
        seed: u64,
    ) {
        let (design, verdict) = (network.design(), network.verdict(&network.depths));
        let first = run(&design, &on(Engine::Fast));
        for engine in ENGINES {
            for seed in [None, Some(seed)] {
                let outcome = run(&design, &Options { seed, max_steps: Some(5_000_000), ..on(engine) });
                prop_assert_eq!(outcome.ending, verdict, "{:?} {:?}", engine, seed);
                if verdict != Ending::Livelock {
                    prop_assert_eq!(&outcome.arguments, &first.arguments);
                    prop_assert_eq!(&outcome.diagnostics, &first.diagnostics);
                }
            }
        }
    }

    #[test]
    fn a_seed_means_the_same_order_on_both_engines_and_recording_changes_none(
        network in networks(1..5, &[Style::Once, Style::Block], Just(Some(3))),
        seed: u64,
    ) {
        let design = network.design();
        let [fast, reference] = ENGINES.map(|engine| run(&design, &Options { seed: Some(seed), ..on(engine) }));
        prop_assert_eq!((fast.ending, fast.arguments), (reference.ending, reference.arguments));
        let [plain, recorded] = [false, true].map(|record| run(&design, &Options { record, ..on(Engine::Fast) }));
        prop_assert_eq!(plain.arguments, recorded.arguments);
    }
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn heavy_networks_end_alike_on_any_number_of_workers(
        mut network in networks(1..6, &[Style::Block], (20..40usize).prop_map(Some)),
        work in prop::collection::vec(0..60_000usize, 4),
        workers in 2..6usize,
    ) {
        network.units.iter_mut().zip(work).for_each(|(unit, work)| unit.work = work);
        network.depths.iter_mut().for_each(|depth| *depth += 2);
        let design = network.design();
        let [one, many] = [1, workers].map(|workers| run(&design, &with_workers(workers)));
        prop_assert_eq!((one.ending, one.steps, one.tokens), (many.ending, many.steps, many.tokens));
        prop_assert_eq!(one.arguments, many.arguments);
        prop_assert_eq!(one.diagnostics, many.diagnostics);
    }
}

#[test]
fn tuned_code_takes_the_turns_and_the_steps_of_code_that_is_not() {
    let tuned = std::cell::Cell::new([0, 0]);
    let styles = &[Style::Block, Style::Retry, Style::Status, Style::Once];
    let check = |network: Network| {
        let design = network.design();
        let mut simulator = crate::simulator(&design, &on(Engine::Fast));
        let plain = simulator.call(&crate::zeros(&design)).unwrap();
        let exact = run(&design, &Options { record: true, ..on(Engine::Fast) });
        prop_assert_eq!(
            (plain.ending, plain.steps, plain.tokens),
            (exact.ending, exact.steps, exact.tokens)
        );
        prop_assert_eq!(plain.arguments, exact.arguments);
        let (done, [jumps, words]) = (simulator.optimisations(), tuned.get());
        tuned.set([jumps + done.threaded_jumps.min(1), words + done.forwarded_words.min(1)]);
        Ok(())
    };
    let networks = networks(1..6, styles, (200..700usize).prop_map(Some));
    proptest::test_runner::TestRunner::new(crate::seeded(40)).run(&networks, check).unwrap();
    assert!(tuned.get().iter().all(|&networks| networks >= 20), "{:?}", tuned.get());
}

#[test]
fn real_work_is_spread_and_chatter_is_not() {
    for (rounds, work, is_spread) in [(200, 20_000, true), (500_000, 1, false)] {
        let mut network = empty();
        pipeline(&mut network, 6, rounds, work, Style::Block);
        let [one, three] = [1, 3].map(|workers| run(&network.design(), &with_workers(workers)));
        assert_eq!((three.ending, three.threads > 1), (Ending::Finished, is_spread));
        assert_eq!(one.arguments, three.arguments);
    }
}

#[test]
fn a_deadlock_that_comes_while_units_are_spread_leaves_exactly_the_depth_in_each_stream() {
    let mut network = empty();
    pipeline(&mut network, 4, 200, 20_000, Style::Block);
    network.units[3].rounds = Some(150);
    let outcome = run(&network.design(), &with_workers(4));
    assert_eq!((outcome.ending, outcome.threads > 1), (Ending::Deadlock, true));
    assert_eq!(outcome.tokens, 152 + 155 + 158);
}

#[test]
fn units_that_probe_keep_their_order_while_others_are_spread() {
    let mut network = empty();
    pipeline(&mut network, 3, 3_000, 300, Style::Once);
    network.units[1].steps.push(Step { stream: 1, put: true, style: Style::Once });
    pipeline(&mut network, 4, 100, 20_000, Style::Block);
    let design = network.design();
    let one = run(&design, &with_workers(1));
    for workers in [2, 3, 8] {
        let many = run(&design, &with_workers(workers));
        assert!(many.threads > 1);
        assert_eq!(many.arguments, one.arguments);
    }
    assert_ne!(
        run(&design, &Options { seed: Some(1), ..with_workers(1) }).arguments,
        one.arguments
    );
}

#[test]
fn a_poller_with_nothing_to_do_takes_no_steps_while_others_work() {
    let mut network = empty();
    pipeline(&mut network, 2, 100_000, 0, Style::Block);
    pipeline(&mut network, 2, 1, 0, Style::Retry);
    network.units[2].rounds = Some(0);
    let outcome = run(&network.design(), &on(Engine::Fast));
    assert_eq!(outcome.ending, Ending::Deadlock);
    assert!(outcome.steps < 202_000, "{} steps", outcome.steps);
}

#[test]
fn the_budget_is_exact_for_a_run_that_finishes() {
    let mut network = empty();
    pipeline(&mut network, 2, 10, 4, Style::Block);
    for engine in ENGINES {
        let endings = [100, 99].map(|steps| {
            run(&network.design(), &Options { max_steps: Some(steps), ..on(engine) }).ending
        });
        assert_eq!(endings, [Ending::Finished, Ending::OutOfSteps]);
    }
}

#[test]
fn an_interrupt_stops_an_endless_run_and_says_where_each_unit_was() {
    let mut network = empty();
    pipeline(&mut network, 2, 1 << 30, 1 << 30, Style::Block);
    let design = network.design();
    for options in [on(Engine::Threads), with_workers(1), with_workers(2)] {
        let control = std::sync::Arc::new(allo_sim_sim::Control::default());
        let mut simulator =
            allo_sim_sim::Simulator::new(design.clone(), &options, control.clone()).unwrap();
        let outcome = std::thread::scope(|scope| {
            let running = scope.spawn(|| simulator.call(&crate::zeros(&design)).unwrap());
            while control.steps() < 1_000_000 {
                std::thread::yield_now();
            }
            control.interrupt();
            running.join().unwrap()
        });
        assert_eq!(outcome.ending, Ending::Interrupted);
        let notes: Vec<&str> =
            outcome.diagnostics[0].notes.iter().map(|note| note.message.as_str()).collect();
        assert_eq!(notes, ["`u0` was running here", "`u1` was running here"]);
    }
}

#[test]
fn kernels_without_streams_keep_their_call_order_through_a_long_while_loop() {
    let design = crate::lower(
        "func.func @count(%n: memref<i32>) attributes {df.kernel} {
           %one = arith.constant 1 : i32
           %end = arith.constant 1000 : i32
           %zero = arith.constant 0 : i32
           %last = scf.while (%i = %zero) : (i32) -> i32 {
             affine.store %i, %n[] : memref<i32>
             %more = arith.cmpi slt, %i, %end : i32
             scf.condition(%more) %i : i32
           } do {
           ^bb0(%i: i32):
             %next = arith.addi %i, %one : i32
             scf.yield %next : i32
           }
           return
         }
         func.func @copy(%n: memref<i32>, %out: memref<i32>) attributes {df.kernel} {
           memref.copy %n, %out : memref<i32> to memref<i32>
           return
         }
         func.func @top(%n: memref<i32>, %out: memref<i32>) attributes {dataflow} {
           call @count(%n) : (memref<i32>) -> ()
           call @copy(%n, %out) : (memref<i32>, memref<i32>) -> ()
           return
         }",
    );
    assert_eq!(run(&design, &on(Engine::Fast)).arguments[1].get(0), 1000u64.into());
}
