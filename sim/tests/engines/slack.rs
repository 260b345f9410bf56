//! A long run may deepen its streams, and must end exactly as it would have at the declared depths.

use std::sync::Arc;

use allo_sim_ir::{Block, Code, Design, OpKind};
use allo_sim_sim::{Ending, Engine, Options};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::scripts::{Network, Script, Step, Style, networks};
use crate::{on, run, zeros};

/// A producer, how much later its consumer is, a depth and a width.
type Wire = (usize, usize, usize, u32);

/// Enough steps for the engine to look for slack.
const PRELUDE: usize = 1_000_000;

/// Holds a plain run to an observed one, which deepens nothing. Returns how it ended, and whether any
/// stream was deepened and whether the call was made again.
fn compare(design: &Arc<Design>, workers: usize) -> (Ending, bool, bool) {
    let options = Options { allow: vec![Code::Race], ..on(Engine::Fast) };
    let mut simulator = crate::simulator(design, &Options { workers, ..options.clone() });
    let plain = simulator.call(&zeros(design)).unwrap();
    let exact = run(design, &Options { record: true, ..options });
    assert_eq!(
        (plain.ending, plain.steps, plain.tokens),
        (exact.ending, exact.steps, exact.tokens)
    );
    assert_eq!((plain.arguments, plain.diagnostics), (exact.arguments, exact.diagnostics));
    let done = simulator.optimisations();
    (plain.ending, done.deepened_streams + done.repeated_calls > 0, done.repeated_calls > 0)
}

/// Each unit counts for a while before its script, so that no token moves until slack has been sought.
fn after_a_prelude(network: &Network) -> Arc<Design> {
    let prelude = format!("affine.for %wait = 0 to {PRELUDE} {{\n}}\n%misses =");
    crate::lower(&network.text().replace("%misses =", &prelude))
}

/// With its steps directly in the loop of rounds, which then has no inner loop.
fn flattened(network: &Network) -> Arc<Design> {
    fn flatten(block: &mut Block) {
        for mut op in std::mem::take(&mut block.ops) {
            op.blocks_mut().into_iter().for_each(flatten);
            match op.kind {
                OpKind::If { then, .. } => block.ops.extend(then.ops),
                OpKind::For(it) if it.body.ops.iter().all(|op| op.stream().is_none()) => {}
                _ => block.ops.push(op),
            }
        }
    }
    let mut design = Arc::unwrap_or_clone(network.design());
    design.units.values_mut().for_each(|unit| flatten(&mut unit.body));
    Arc::new(design)
}

/// The producer sends `burst` tokens on one stream before one on another, which the consumer wants first.
fn bypass(burst: usize, depth: usize) -> Network {
    let step = |stream, put| Step { stream, put, style: Style::Block };
    let script = |steps: Vec<Step>| Script { steps, rounds: Some(50), work: 0 };
    let producer = [vec![step(0, true); burst], vec![step(1, true)]].concat();
    let consumer = [vec![step(1, false)], vec![step(0, false); burst]].concat();
    Network {
        depths: vec![depth, 1],
        widths: vec![32, 32],
        units: vec![script(producer), script(consumer)],
    }
}

#[test]
fn a_random_network_ends_as_it_would_at_its_declared_depths() {
    let seen = std::cell::RefCell::new(Vec::new());
    let networks = networks(1..6, &[Style::Block], (1..40usize).prop_map(Some));
    let check = |(network, workers): (Network, usize)| {
        seen.borrow_mut().push(compare(&after_a_prelude(&network), workers));
        Ok(())
    };
    TestRunner::new(crate::seeded(60)).run(&(networks, 1..3usize), check).unwrap();
    for kind in [
        (Ending::Finished, true, false),
        (Ending::Deadlock, true, true),
        (Ending::Deadlock, false, false),
    ] {
        assert!(seen.borrow().contains(&kind), "no network ended as {kind:?}");
    }
}

#[test]
fn loops_that_move_tokens_in_bursts_end_as_those_that_move_them_one_by_one() {
    let bursting = std::cell::Cell::new(0);
    let stream = (0..3usize, 1..4usize, 1..40usize, prop::sample::select(&[8u32, 32, 100][..]));
    let cases = (
        prop::collection::vec(stream, 1..5),
        prop::collection::vec(2100..2102usize, 4),
        any::<bool>(),
    );
    let check = |(streams, rounds, is_even): (Vec<Wire>, Vec<usize>, bool)| {
        let script =
            |&it| Script { rounds: Some(if is_even { 2100 } else { it }), ..Script::default() };
        let mut units: Vec<Script> = rounds.iter().map(script).collect();
        for (stream, &(from, further, ..)) in streams.iter().enumerate() {
            units[from].steps.push(Step { stream, put: true, style: Style::Block });
            units[(from + further).min(3)]
                .steps
                .insert(0, Step { stream, put: false, style: Style::Block });
        }
        let (depths, widths) = streams.iter().map(|stream| (stream.2, stream.3)).unzip();
        let design = flattened(&Network { depths, widths, units });
        compare(&design, 1);
        let loops = crate::simulator(&design, &on(Engine::Fast)).optimisations().bursting_loops;
        bursting.set(bursting.get() + usize::from(loops > 1));
        Ok(())
    };
    TestRunner::new(crate::seeded(25)).run(&cases, check).unwrap();
    assert!(bursting.get() >= 20, "only {} networks had bursts", bursting.get());
}

#[test]
fn a_deadlock_that_depth_would_cure_is_still_found() {
    assert_eq!(compare(&after_a_prelude(&bypass(4, 3)), 1), (Ending::Deadlock, false, false));
    assert_eq!(compare(&after_a_prelude(&bypass(4, 4)), 1), (Ending::Finished, true, false));
}

#[test]
fn a_deep_stream_gains_the_spare_slots_of_its_ring() {
    let deepened = |depth| {
        let design = after_a_prelude(&bypass(4, depth));
        let mut simulator = crate::simulator(&design, &on(Engine::Fast));
        assert_eq!(simulator.call(&zeros(&design)).unwrap().ending, Ending::Finished);
        simulator.optimisations().deepened_streams
    };
    assert_eq!([512, 1023].map(deepened), [2, 1]);
}

#[test]
fn other_depths_are_proved_anew() {
    let design = after_a_prelude(&bypass(4, 4));
    let mut simulator = crate::simulator(&design, &on(Engine::Fast));
    let endings = [4, 3, 4].map(|depth| {
        simulator.set_depths(&[depth, 1]);
        simulator.call(&zeros(&design)).unwrap().ending
    });
    assert_eq!(endings, [Ending::Finished, Ending::Deadlock, Ending::Finished]);
}

#[test]
fn a_producer_that_would_be_left_waiting_is_found_by_running_again_from_the_same_arrays() {
    let mut network = bypass(0, 1);
    network.units[0].rounds = Some(53);
    assert_eq!(compare(&after_a_prelude(&network), 1), (Ending::Deadlock, true, true));
}

#[test]
fn units_that_share_an_element_keep_their_order_and_those_with_one_each_need_not() {
    for (cell, is_deepened) in [(0, false), (1, true)] {
        let unit = |name: &str, cell: usize, operation: &str| {
            format!(
                "func.func @{name}(%out: memref<2xi32>, %s: !allo.stream<i32, 2>) attributes {{df.kernel}} {{
                   %three = arith.constant 3 : i32
                   affine.for %i = 0 to 600000 {{
                     %old = affine.load %out[{cell}] : memref<2xi32>
                     {operation}
                     affine.store %new, %out[{cell}] : memref<2xi32>
                   }}
                   return
                 }}\n"
            )
        };
        let put = "%new = arith.muli %old, %three : i32
                   allo.stream_put(%s, [], %three) : !allo.stream<i32, 2> contains i32";
        let get = "%got = allo.stream_get(%s, []) : !allo.stream<i32, 2> -> i32
                   %new = arith.addi %old, %got : i32";
        let top = "func.func @top(%out: memref<2xi32>) attributes {dataflow} {
                     %s = allo.stream_construct() {name = \"s\"} : !allo.stream<i32, 2>
                     call @producer(%out, %s) : (memref<2xi32>, !allo.stream<i32, 2>) -> ()
                     call @consumer(%out, %s) : (memref<2xi32>, !allo.stream<i32, 2>) -> ()
                     return
                   }";
        let design = crate::lower(&(unit("producer", 0, put) + &unit("consumer", cell, get) + top));
        assert_eq!(compare(&design, 1), (Ending::Finished, is_deepened, false));
    }
}

/// Frames of `side` x `side` pixels pass a filter that drops a border of two, and a bypass that drops it too.
/// `frames` is the bound of the outer loops, and `keeps` says whether the filter keeps a pixel.
fn residual(side: usize, depth: usize, frames: &str, keeps: &str) -> Arc<Design> {
    let (short, long) = ("!allo.stream<i32, 2>", format!("!allo.stream<i32, {depth}>"));
    let parameters =
        format!("%out: memref<2xi32>, %main: {short}, %filtered: {short}, %bypass: {long}");
    let unit = |name: &str, side: usize, body: &str| {
        format!(
            "func.func @{name}({parameters}) attributes {{df.kernel}} {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %c2 = arith.constant 2 : index
               %three = arith.constant 3 : index
               %loaded = affine.load %out[1] : memref<2xi32>
               %zero = arith.index_cast %loaded : i32 to index
               %unknown = arith.addi %zero, %three : index
               affine.for %wait = 0 to {PRELUDE} {{
               }}
               scf.for %frame = %c0 to {frames} step %c1 {{
                 affine.for %row = 0 to {side} {{
                   affine.for %column = 0 to {side} {{
                     {body}
                   }}
                 }}
               }}
               return
             }}\n"
        )
    };
    let split = format!(
        "%pixel = arith.index_cast %column : index to i32
         allo.stream_put(%main, [], %pixel) : {short} contains i32
         %last = arith.constant {} : index
         %further = arith.maxsi %row, %column : index
         %inside = arith.cmpi slt, %further, %last : index
         scf.if %inside {{
           allo.stream_put(%bypass, [], %pixel) : {long} contains i32
         }}",
        side - 2
    );
    let filter = format!(
        "%pixel = allo.stream_get(%main, []) : {short} -> i32
         {keeps}
         scf.if %keeps {{
           allo.stream_put(%filtered, [], %pixel) : {short} contains i32
         }}"
    );
    let add = format!(
        "%a = allo.stream_get(%filtered, []) : {short} -> i32
         %b = allo.stream_get(%bypass, []) : {long} -> i32
         %old = affine.load %out[0] : memref<2xi32>
         %product = arith.muli %a, %b : i32
         %new = arith.addi %old, %product : i32
         affine.store %new, %out[0] : memref<2xi32>"
    );
    let call = |name: &str| {
        format!(
            "call @{name}(%out, %main, %filtered, %bypass) : (memref<2xi32>, {short}, {short}, {long}) -> ()"
        )
    };
    let top = format!(
        "func.func @top(%out: memref<2xi32>) attributes {{dataflow}} {{
           %main = allo.stream_construct() : {short}
           %filtered = allo.stream_construct() : {short}
           %bypass = allo.stream_construct() : {long}
           {}
           return
         }}",
        ["split", "filter", "add"].map(call).join("\n")
    );
    let units =
        [unit("split", side, &split), unit("filter", side, &filter), unit("add", side - 2, &add)];
    crate::lower(&(units.concat() + &top))
}

#[test]
fn a_bypass_round_a_line_buffer_is_deepened_if_and_only_if_it_is_deep_enough() {
    let both = "%low = arith.cmpi sge, %row, %c2 : index
                %right = arith.cmpi sge, %column, %c2 : index
                %keeps = arith.andi %low, %right : i1";
    let neither = "%high = arith.cmpi slt, %row, %c2 : index
                   %left = arith.cmpi slt, %column, %c2 : index
                   %border = arith.ori %high, %left : i1
                   %true = arith.constant true
                   %keeps = arith.xori %border, %true : i1";
    for (side, frames, keeps) in [(9, "%three", both), (70, "%unknown", neither)] {
        // The filter's first pixel needs the third of the third row. The bypass has had all before that.
        let least = 2 * (side - 2) + 2;
        let at = |depth| compare(&residual(side, depth, frames, keeps), 1);
        assert_eq!(at(least - 1), (Ending::Deadlock, false, false));
        assert_eq!(at(least), (Ending::Finished, true, false));
    }
}

#[test]
fn a_bypass_round_a_filter_that_data_steers_keeps_its_depth() {
    let keeps = "%first = arith.addi %c2, %zero : index
                 %nearer = arith.minsi %row, %column : index
                 %keeps = arith.cmpi sge, %nearer, %first : index";
    assert_eq!(compare(&residual(9, 20, "%three", keeps), 1), (Ending::Finished, false, false));
}
