//! The order of turns among units that poll.

use allo_sim_sim::{Ending, Engine, Options};
use proptest::prelude::*;

use crate::{lower, on, run};

const STREAMS: usize = 3;

/// What one end does to a stream in each round.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// Moves a token if the stream is ready, and this bit of the unit's hash is set.
    IfReady { stream: usize, bit: Option<u32> },
    /// Moves a token on one stream or another, by a bit of the hash. It may have to wait.
    Either { streams: [usize; 2], bit: u32 },
}

/// A producer and a consumer. Each folds what it sends or receives into a hash, which is its argument.
fn design(rounds: usize, depths: &[usize], scripts: [&[Step]; 2]) -> String {
    let ty = |stream: usize| format!("!allo.stream<i32, {}>", depths[stream]);
    let list =
        |item: &dyn Fn(usize) -> String| (0..STREAMS).map(item).collect::<Vec<_>>().join(", ");
    let ports = list(&|it| format!("%s{it}: {}", ty(it)));
    let (values, types) = (list(&|it| format!("%s{it}")), list(&ty));
    let mut text = String::new();
    for (is_put, script) in [true, false].into_iter().zip(scripts) {
        let transfer = |stream: usize| {
            let ty = ty(stream);
            let token = match is_put {
                true => format!(
                    "%token = arith.addi %old, %k : i32
                     allo.stream_put(%s{stream}, [], %token) : {ty} contains i32"
                ),
                false => format!("%token = allo.stream_get(%s{stream}, []) : {ty} -> i32"),
            };
            format!(
                "{token}\n%new = arith.xori %scaled, %token : i32\naffine.store %new, %hash[] : memref<i32>"
            )
        };
        let bit_of_hash = |bit: u32| {
            format!(
                "%place = arith.constant {bit} : i32
                 %shifted = arith.shrui %old, %place : i32
                 %bit = arith.trunci %shifted : i32 to i1"
            )
        };
        let step = |step: &Step| {
            let body = match *step {
                Step::IfReady { stream, bit } => format!(
                    "{}
                     %no = allo.stream_{}(%s{stream}, []) : {} -> i1
                     %yes = arith.xori %no, %true : i1
                     scf.if %yes {{\nscf.if %bit {{\n{}\n}}\n}}",
                    bit.map_or("%bit = arith.constant true".into(), bit_of_hash),
                    if is_put { "full" } else { "empty" },
                    ty(stream),
                    transfer(stream),
                ),
                Step::Either { streams: [a, b], bit } => {
                    let [a, b] = [a, b].map(transfer);
                    format!("{}\nscf.if %bit {{\n{a}\n}} else {{\n{b}\n}}", bit_of_hash(bit))
                }
            };
            format!(
                "scf.if %true {{
                 %old = affine.load %hash[] : memref<i32>
                 %product = arith.muli %old, %k : i32
                 %scaled = arith.addi %product, %k : i32
                 affine.store %scaled, %hash[] : memref<i32>
                 {body}\n}}\n"
            )
        };
        text += &format!(
            "func.func @end_{is_put}(%out: memref<i32>, {ports}) attributes {{df.kernel}} {{
             %true = arith.constant true
             %k = arith.constant 1664525 : i32
             %hash = memref.alloc() : memref<i32>
             affine.store %k, %hash[] : memref<i32>
             affine.for %round = 0 to {rounds} {{\n{}
             %so_far = affine.load %hash[] : memref<i32>
             affine.store %so_far, %out[] : memref<i32>
             }}\nreturn\n}}\n",
            script.iter().map(step).collect::<String>()
        );
    }
    let open = |it| format!("%s{it} = allo.stream_construct() : {}\n", ty(it));
    format!(
        "{text}func.func @top(%a: memref<i32>, %b: memref<i32>) attributes {{dataflow}} {{\n{}
         call @end_true(%a, {values}) : (memref<i32>, {types}) -> ()
         call @end_false(%b, {values}) : (memref<i32>, {types}) -> ()
         return\n}}",
        (0..STREAMS).map(open).collect::<String>()
    )
}

fn scripts() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        3 => (0..STREAMS, prop::option::of(20..32u32)).prop_map(|(stream, bit)| Step::IfReady { stream, bit }),
        1 => ([0..STREAMS, 0..STREAMS], 20..32u32).prop_map(|(streams, bit)| Step::Either { streams, bit }),
    ];
    prop::collection::vec(step, 1..7)
}

proptest! {
    #![proptest_config(crate::seeded(30))]

    #[test]
    fn an_observed_run_takes_the_turns_of_a_plain_one(
        depths in prop::collection::vec(1..9usize, STREAMS),
        scripts in [scripts(), scripts()],
    ) {
        let design = lower(&design(5000, &depths, [&scripts[0], &scripts[1]]));
        let plain = run(&design, &on(Engine::Fast));
        let exact = run(&design, &Options { record: true, ..on(Engine::Fast) });
        prop_assert_eq!((plain.ending, plain.tokens), (exact.ending, exact.tokens));
        prop_assert_eq!(plain.arguments, exact.arguments);
    }
}

#[test]
fn a_turn_goes_on_while_any_stream_moves_and_ends_with_a_round_in_which_none_does() {
    let all = [0, 1, 2].map(|stream| Step::IfReady { stream, bit: None });
    // The producer fills depths of 1, 2 and 4 in four rounds, and gives way after a fifth. So does the consumer.
    let outcome = run(&lower(&design(15, &[1, 2, 4], [&all, &all])), &on(Engine::Fast));
    assert_eq!((outcome.ending, outcome.tokens), (Ending::Finished, 3 * 7));
}
