//! Sizing and exploring, against brute force.

use std::sync::Arc;

use allo_sim_ir::{Data, Design, Diagnostic, Failure};
use allo_sim_schedule::{Library, schedule};
use allo_sim_sim::{
    Ending, Engine, InHardware, Observe, Options, Outcome, Setting, Timed, TimedCall,
    TimedWorkload, Workload, explore, size, suggest_depths,
};
use proptest::prelude::*;

use crate::retime::{OnlyRuns, fastest_depths, record};
use crate::scripts::{Network, Script, Step, Style, networks};
use crate::{ENGINES, OneCall, on, run, zeros};

/// The fewest bits, from `floor` up to more than any stream carries, with which a run `finishes`.
fn least_bits(
    network: &Network,
    floor: &[usize],
    mut finishes: impl FnMut(&[usize]) -> bool,
) -> Option<usize> {
    let mut all = vec![Vec::new()];
    for &least in floor {
        all = all
            .iter()
            .flat_map(|depths| (least..=9).map(move |depth| [&depths[..], &[depth]].concat()))
            .collect();
    }
    all.sort_by_key(|depths| bits(network, depths));
    all.last().filter(|depths| finishes(depths))?;
    all.iter().find(|depths| finishes(depths)).map(|depths| bits(network, depths))
}

fn bits(network: &Network, depths: &[usize]) -> usize {
    depths.iter().zip(&network.widths).map(|(depth, &width)| depth * width as usize).sum()
}

/// One unit sends all of stream 0 and then all of stream 1, and the other reads them the other way round.
fn out_of_order(tokens: usize, style: Style) -> Network {
    let burst = |stream, put| vec![Step { stream, put, style }; tokens];
    let script = |steps: [Vec<Step>; 2]| Script { steps: steps.concat(), rounds: Some(1), work: 0 };
    let units =
        vec![script([burst(0, true), burst(1, true)]), script([burst(1, false), burst(0, false)])];
    Network { depths: vec![2, 4], widths: vec![32, 32], units }
}

struct NoHardware;

impl TimedWorkload for NoHardware {
    fn run(&mut self, _: &[usize], _: Option<u64>, _: bool) -> Result<Vec<TimedCall>, Failure> {
        Err(Failure::Refused(Vec::new()))
    }
}

/// One call with zero arguments, in hardware.
struct TimedOneCall(Timed, Vec<Data>);

impl TimedOneCall {
    fn new(design: &Design) -> Self {
        let scheduled = Arc::new(schedule(design, &Library::default()).unwrap());
        Self(Timed::new(scheduled, &on(Engine::Fast), Arc::default()).unwrap(), zeros(design))
    }
}

impl TimedWorkload for TimedOneCall {
    fn run(
        &mut self,
        depths: &[usize],
        budget: Option<u64>,
        _: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        self.0.reset(depths);
        self.0.set_max_cycles(budget);
        Ok(vec![self.0.call(&self.1, Observe::default())?])
    }
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn the_depths_have_the_least_storage_that_brute_force_finds_for_hardware_too(
        mut network in networks(2..4, &[Style::Block], Just(Some(2))),
    ) {
        network.depths.fill(1);
        let design = network.design();
        let mut hardware = TimedOneCall::new(&design);
        let least = least_bits(&network, &network.depths, |depths| {
            network.verdict(depths) == Ending::Finished
                && hardware.run(depths, None, false).unwrap()[0].outcome.ending == Ending::Finished
        });
        let sizing = size(&design, &mut OneCall::new(&design, Engine::Fast), &mut hardware, false).unwrap();
        let finishes = matches!(sizing.hardware, InHardware::Finishes(_));
        prop_assert_eq!(finishes.then(|| bits(&network, &sizing.depths)), least);
        if least.is_some() {
            // The parts of a recording need no hardware besides.
            let (mut workload, mut recorded) = (OneCall::new(&design, Engine::Fast), record(&design).unwrap());
            let sizing = size(&design, &mut workload, &mut recorded, false).unwrap();
            prop_assert!(matches!(sizing.hardware, InHardware::Finishes(_)) && sizing.least);
            prop_assert_eq!(Some(bits(&network, &sizing.depths)), least);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn the_depths_have_the_least_storage_that_brute_force_finds(
        mut network in networks(1..4, &[Style::Block], (1..3usize).prop_map(Some)),
        shrink: bool,
    ) {
        network.depths.iter_mut().for_each(|depth| *depth = 1 + *depth / 3);
        let (design, floor) = (network.design(), if shrink { vec![1; network.depths.len()] } else { network.depths.clone() });
        let sizing = size(&design, &mut OneCall::new(&design, Engine::Threads), &mut NoHardware, shrink).unwrap();
        let found = (sizing.ending == Ending::Finished).then(|| bits(&network, &sizing.depths));
        let finishes = |depths: &[usize]| network.verdict(depths) == Ending::Finished;
        prop_assert_eq!(found, least_bits(&network, &floor, finishes));
        prop_assert_eq!(sizing.least, found.is_some());
    }
}

#[test]
fn sizing_keeps_declared_depths_unless_asked_to_shrink_and_reports_peaks_apart() {
    for (engine, style) in ENGINES.into_iter().zip([Style::Retry, Style::Block]) {
        let design = out_of_order(3, style).design();
        let kept =
            size(&design, &mut OneCall::new(&design, engine), &mut NoHardware, false).unwrap();
        assert_eq!((kept.depths, kept.peaks), (vec![3, 4], vec![3, 3]));
        let shrunk =
            size(&design, &mut OneCall::new(&design, engine), &mut NoHardware, true).unwrap();
        assert_eq!(shrunk.depths, [3, 1]);
    }
}

#[test]
fn a_deep_cure_takes_few_runs() {
    let mut network = out_of_order(1, Style::Block);
    network.units[0] = Script {
        steps: vec![Step { stream: 0, put: true, style: Style::Block }],
        rounds: Some(50_000),
        work: 0,
    };
    network.units[1].steps.remove(0);
    let design = network.design();
    let sizing =
        size(&design, &mut OneCall::new(&design, Engine::Fast), &mut NoHardware, false).unwrap();
    assert_eq!((sizing.depths[0], sizing.least), (49_999, true));
    assert!(sizing.runs < 100, "{} runs", sizing.runs);
}

/// Also gives the steps of each run that the search made.
fn cure_with_runs(network: &Network) -> (Diagnostic, Vec<u64>) {
    cure_in(network, &mut NoHardware)
}

fn cure_in(network: &Network, hardware: &mut dyn TimedWorkload) -> (Diagnostic, Vec<u64>) {
    struct Counting(OneCall, Vec<u64>);
    impl Workload for Counting {
        fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure> {
            self.0.run(setting).inspect(|calls| self.1.push(calls[0].steps))
        }
    }
    let (design, options) = (network.design(), Options { record: true, ..on(Engine::Fast) });
    let mut workload = Counting(OneCall::new(&design, Engine::Fast), Vec::new());
    (
        suggest_depths(&design, &mut workload, hardware, &options, &run(&design, &options))
            .unwrap(),
        workload.1,
    )
}

#[test]
fn a_deadlock_with_no_full_stream_is_not_run_again() {
    let mut network = out_of_order(1, Style::Block);
    network.units[1].rounds = Some(2);
    let (note, runs) = cure_with_runs(&network);
    assert_eq!((note.code.name(), runs.len()), ("depth-no-cure", 0));
}

#[test]
fn tokens_that_are_left_over_give_their_cure_without_a_search() {
    let mut network = out_of_order(1, Style::Block);
    network.units[0].rounds = Some(1001);
    let (note, runs) = cure_with_runs(&network);
    // Nine runs double `s0` until it is enough, and eight do so for `s1`.
    assert_eq!((&*note.repair, runs.len() <= 9 + 8 + 1), ("--depth s0=1000 --depth s1=1000", true));
}

#[test]
fn the_search_for_a_cure_does_not_wait_for_a_long_run_to_end() {
    let mut network = out_of_order(3, Style::Block);
    network.units.iter_mut().for_each(|it| (it.rounds, it.work) = (Some(1_000_000), 100_000));
    let (note, runs) = cure_with_runs(&network);
    assert!(note.message.ends_with("`s0=4` the run gets further, and then runs out of steps"));
    assert!(runs.iter().sum::<u64>() < 70_000_000, "{runs:?}");
}

#[test]
fn streams_that_are_short_each_for_its_own_reason_are_sized_together() {
    let tokens = |pair: usize| 20 + 3 * pair;
    let units = (0..8).flat_map(|pair| {
        let mut units = out_of_order(tokens(pair), Style::Block).units;
        units.iter_mut().flat_map(|it| &mut it.steps).for_each(|it| it.stream += 2 * pair);
        units
    });
    let design =
        Network { depths: vec![2; 16], widths: vec![32; 16], units: units.collect() }.design();
    let sizing =
        size(&design, &mut OneCall::new(&design, Engine::Fast), &mut NoHardware, false).unwrap();
    assert_eq!(
        (sizing.depths, sizing.least),
        ((0..8).flat_map(|it| [tokens(it), 2]).collect(), true)
    );
    assert!(sizing.runs < 32, "{} runs", sizing.runs);
}

/// Blocks in a row. In each, `tokens` wait in a bypass while a buffer fills. Stream `4 * k + 1` is that of block `k`.
fn bypasses(blocks: usize, tokens: usize) -> Network {
    let step = |stream, put| Step { stream, put, style: Style::Block };
    let each = |steps: Vec<Step>| Script { steps, rounds: Some(tokens), work: 0 };
    let mut units = vec![each(vec![step(0, true)]), each(vec![step(4 * blocks, false)])];
    for first in (0..4 * blocks).step_by(4) {
        let [input, bypass, early, late, output] = [0, 1, 2, 3, 4].map(|it| first + it);
        let steps = [step(early, false), step(late, true)].map(|it| vec![it; tokens]).concat();
        units.extend([
            each(vec![step(input, false), step(bypass, true), step(early, true)]),
            Script { steps, rounds: Some(1), work: 0 },
            each(vec![step(late, false), step(bypass, false), step(output, true)]),
        ]);
    }
    Network { depths: vec![2; 4 * blocks + 1], widths: vec![32; 4 * blocks + 1], units }
}

#[test]
fn blocks_that_deadlock_one_behind_another_are_cured_in_one_run() {
    let network = bypasses(12, 9);
    let (note, runs) = cure_in(&network, &mut record(&network.design()).unwrap());
    let flags = Vec::from_iter((0..12).map(|block| format!("--depth s{}=9", 4 * block + 1)));
    assert_eq!((&*note.repair, runs.len()), (&*flags.join(" "), 1));
}

#[test]
fn ten_times_the_blocks_are_sized_for_throughput_with_about_ten_times_the_work() {
    let work = |blocks: usize| {
        let design = bypasses(blocks, 9).design();
        let mut retimer = record(&design).unwrap();
        let (depths, work) = (fastest_depths(&design, &mut retimer), retimer.work);
        assert_eq!(depths, fastest_depths(&design, &mut OnlyRuns(retimer)));
        work
    };
    let (few, many) = (work(4), work(40));
    assert!(many < 15 * few, "{few} and {many}");
}

#[test]
fn a_cure_is_offered_only_if_it_ran_to_the_end() {
    let note = |network: &Network| cure_with_runs(network).0;
    let mut network = out_of_order(7, Style::Block);
    assert_eq!(
        (note(&network).code.name(), &*note(&network).repair),
        ("depth-cure", "--depth s0=7")
    );
    network.units[1].steps.push(Step { stream: 0, put: false, style: Style::Block });
    assert_eq!(
        note(&network).message,
        "depth alone cannot cure it: with `s0=8` the run gets further, and then deadlocks"
    );
    network.units[0].rounds = None;
    assert!(note(&network).message.starts_with("no cure by depth was found"));
}

#[test]
fn exploring_finds_a_dropped_token_and_its_seed_replays_it() {
    for engine in ENGINES {
        let mut network = out_of_order(2, Style::Once);
        let design = network.design();
        let mut workload = OneCall::new(&design, engine);
        let exploration = explore(&design, &mut workload, 50, 0).unwrap();
        let (seed, calls) = exploration.differing.unwrap();
        assert_eq!(exploration.diagnostic.code.name(), "timing-dependent");
        assert!(
            exploration.diagnostic.notes[0]
                .message
                .contains("of `u1`: `try_get` on `s1` finds it empty")
        );
        let replay = run(&design, &Options { seed: Some(seed), ..on(engine) });
        assert_eq!(replay.arguments, calls[0].arguments);

        network
            .units
            .iter_mut()
            .flat_map(|unit| &mut unit.steps)
            .for_each(|step| step.style = Style::Retry);
        let design = network.design();
        let exploration = explore(&design, &mut OneCall::new(&design, engine), 50, 0).unwrap();
        assert!(exploration.differing.is_none());
        assert!(exploration.diagnostic.message.starts_with("50 other orders gave the same"));
    }
}

#[test]
fn depth_cures_a_deadlock_that_comes_of_dropped_tokens() {
    let mut network = out_of_order(5, Style::Block);
    network.units[0].steps[..5].iter_mut().for_each(|step| step.style = Style::Once);
    let design = network.design();
    let sizing =
        size(&design, &mut OneCall::new(&design, Engine::Fast), &mut NoHardware, false).unwrap();
    assert_eq!((sizing.ending, sizing.depths), (Ending::Finished, vec![5, 4]));
}
