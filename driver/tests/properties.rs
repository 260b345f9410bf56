//! The static rules and the steps, held to what designs really do when they run.

use std::sync::Arc;

use allo_sim_ir::transform::{Action, Step, apply_steps, unroll_marked};
use allo_sim_ir::{Bits, Data, Design, Type, rules};
use allo_sim_sim::{Ending, Engine, Options, Simulator};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

fn lower(text: &str) -> Design {
    let lowered = allo_sim_mlir::parse(text).and_then(|module| module.lower(None, &[]));
    lowered.unwrap_or_else(|failure| panic!("{failure:?} in {text}")).design
}

/// The second argument after a call whose first is `n`, on the engine that does not optimise.
fn run(design: &Design, n: u64) -> Vec<u64> {
    allo_sim_ir::verify(design).unwrap();
    let length = design.memories[design.arguments[1].memory].elements();
    let arguments =
        [Data::from_elements(Type::INDEX, [Bits::from(n)]), Data::zeros(Type::INDEX, length)];
    let options = Options { engine: Engine::Threads, ..Options::default() };
    let mut simulator = Simulator::new(Arc::new(design.clone()), &options, Arc::default()).unwrap();
    let outcome = simulator.call(&arguments).unwrap();
    assert_eq!(outcome.ending, Ending::Finished, "{:?}", outcome.diagnostics);
    outcome.arguments[1].iter().map(|it| it.word(0)).collect()
}

/// Always the same ones, so that a test can require that enough of them were of interest.
fn samples<S: Strategy>(strategy: S, count: usize) -> impl Iterator<Item = S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(move |_| strategy.new_tree(&mut runner).unwrap().current())
}

/// From -3 to 12 at the most. The last two have run-time bounds.
fn bounds() -> impl Strategy<Value = String> {
    let upper = prop_oneof![8 => (-1..=12i32).prop_map(|it| it.to_string()), 1 => select(&["%n", "%few"]).prop_map(String::from)];
    (-3..=3, upper, 1..=3)
        .prop_map(|(lower, upper, step)| format!("{lower} to {upper} step {step}"))
}

const PRELUDE: &str = "%c1 = arith.constant 1 : index
%c7 = arith.constant 7 : index
%few = arith.andi %n, %c7 : index";

/// One access to `a`, which also appends whether it writes, its outer count and its address to `%log`.
fn logged_access() -> impl Strategy<Value = String> {
    let factors = (select(&[1, 1, 1, 1, 1, 0, -1, 2]), select(&[0, 0, 0, 1, 2]), 0..=5);
    let place = select(&["", "", "", "guard", "loop", "loop"]);
    (any::<bool>(), factors, select(&[34, 34, 34, 3]), place, bounds()).prop_map(
        |(writes, (a, b, c), width, place, bounds)| {
            let (access, inner) = match (writes, place == "loop") {
                (true, inner) => ("memref.store %c1, %a[%at]", inner),
                (false, inner) => ("%v = memref.load %a[%at]", inner),
            };
            let (writes, j) = (u8::from(writes), if inner { "%j" } else { "%c1" });
            let body = format!(
                "%sum = affine.apply affine_map<(i, j) -> (i * {a} + j * {b} + {c})>(%i, {j})
             %cut = arith.index_cast %sum : index to i{width}
             %back = arith.index_cast %cut : i{width} to index
             %at = affine.apply affine_map<(x) -> (x + 32)>(%back)
             {access} : memref<128xindex>
             %writes = arith.constant {writes} : index
             %old = affine.load %log[0, 0] : memref<700x3xindex>
             %end = arith.constant 0 : index
             %two = arith.constant 2 : index
             %new = arith.addi %old, %c1 : index
             affine.store %new, %log[0, 0] : memref<700x3xindex>
             memref.store %writes, %log[%new, %end] : memref<700x3xindex>
             memref.store %trip, %log[%new, %c1] : memref<700x3xindex>
             memref.store %at, %log[%new, %two] : memref<700x3xindex>"
            );
            match place {
                "guard" => format!("scf.if %odd {{\n{body}\n}}"),
                "loop" => format!("affine.for %j = {bounds} {{\n{body}\n}}"),
                _ => format!("memref.alloca_scope {{\n{body}\n}}"),
            }
        },
    )
}

#[test]
fn every_dependence_that_the_rule_proves_is_seen_by_running() {
    let directions = [("RAW", [1, 0]), ("WAR", [0, 1]), ("WAW", [1, 1])];
    let kinds: Vec<_> = directions.iter().flat_map(|it| [(it, "inter"), (it, "intra")]).collect();
    let claim = |((direction, _), kind): &(&(&str, _), &str)| {
        format!(r#"{{variable = "a", type = "{kind}", direction = "{direction}"}}"#)
    };
    let claims = kinds.iter().map(claim).collect::<Vec<_>>().join(", ");
    let mut proofs = 0;
    for (bounds, accesses, n) in
        samples((bounds(), prop::collection::vec(logged_access(), 1..=3), 0..=12u64), 1200)
    {
        let text = format!(
            r#"func.func @f(%n: index, %log: memref<700x3xindex>) {{
               {PRELUDE}
               %a = memref.alloc() {{name = "a"}} : memref<128xindex>
               %trips = affine.for %i = {bounds} iter_args(%trip = %c1) -> index {{
                 %odd = arith.index_cast %i : index to i1
                 {}
                 %next = arith.addi %trip, %c1 : index
                 affine.yield %next : index
               }} {{dependence = [{claims}]}}
               return
             }}"#,
            accesses.join("\n")
        );
        let design = lower(&text);
        let log = run(&design, n);
        let events: Vec<&[u64]> = log.chunks(3).skip(1).take(log[0] as usize).collect();
        for (judged, ((_, ends), _)) in
            rules::examine(&design, &Default::default()).claims.iter().zip(&kinds)
        {
            let Some(distance) = judged.min_distance else { continue };
            let meet = |first: &[u64], second: &[u64]| {
                [first[0], second[0]] == *ends
                    && first[2] == second[2]
                    && second[1] - first[1] == distance
            };
            let seen = (0..events.len())
                .any(|k| events[k + 1..].iter().any(|later| meet(events[k], later)));
            assert!(
                seen && judged.provably_false,
                "{} at distance {distance} in {text}",
                judged.claim
            );
            proofs += 1;
        }
    }
    assert!(proofs > 200, "only {proofs} dependences were proved");
}

/// Loops `i` and `j`, whose results depend on the order of their iterations: they carry a value, keep
/// a local array, branch on a count, and use what an earlier loop gave.
fn ordered_nest(outer: &str, inner: &str) -> String {
    format!(
        r#"func.func @f(%n: index, %out: memref<4xindex>) {{
           {PRELUDE}
           %total = affine.for %i = {outer} iter_args(%x = %c1) -> index {{
             %kept = memref.alloc() {{name = "kept"}} : memref<1xindex>
             affine.store %c1, %kept[0] : memref<1xindex>
             %hash = affine.for %j = {inner} iter_args(%y = %x) -> index {{
               %old = affine.load %kept[0] : memref<1xindex>
               %mixed = affine.apply affine_map<(y, i, j, o) -> (y * 31 + i * 7 + j + o)>(%y, %i, %j, %old)
               %early = arith.cmpi slt, %j, %c1 : index
               %picked = scf.if %early -> index {{
                 affine.store %mixed, %kept[0] : memref<1xindex>
                 scf.yield %y : index
               }} else {{
                 scf.yield %mixed : index
               }}
               affine.yield %picked : index
             }} {{loop_name = "j"}}
             %last = affine.load %kept[0] : memref<1xindex>
             %sum = arith.addi %hash, %last : index
             affine.store %hash, %out[%i mod 3] : memref<4xindex>
             affine.yield %sum : index
           }} {{loop_name = "i"}}
           affine.for %k = 0 to 2 {{
             affine.store %total, %out[3] : memref<4xindex>
           }} {{loop_name = "k", unroll = 0 : i32}}
           return
         }}"#
    )
}

/// Takes the step, unless it is refused or names no loop. Gives the number of obligations.
fn try_step(design: &mut Design, action: Action) -> Option<usize> {
    let findings =
        apply_steps(design, &[Step { label: "step".into(), action }], &Default::default());
    findings.ok().filter(|it| !it.refuses()).map(|it| it.obligations.len())
}

#[test]
fn every_accepted_split_peel_and_unroll_leaves_the_outputs_unchanged() {
    let target =
        (select(&["i", "j"]), select(&["", "", "", ".outer", ".inner", ".peeled", ".rest"]));
    let steps = prop::collection::vec((0..3usize, target, 0..=4u32), 1..=6);
    let inner = prop_oneof![4 => bounds(), 1 => Just("0 to affine_map<(i) -> (i)>(%i)".into())];
    let mut taken = [0; 3];
    for (outer, inner, steps, n) in samples((bounds(), inner, steps, 0..=12u64), 900) {
        let text = ordered_nest(&outer, &inner);
        let mut design = lower(&text);
        let wanted = run(&design, n);
        for &(kind, (name, piece), number) in &steps {
            let target = format!("f:{name}{piece}");
            let action = match kind {
                0 => Action::Split { target, factor: number + 1 },
                1 => Action::Peel { target, count: number + 1 },
                _ => Action::Unroll { target, factor: number },
            };
            taken[kind] += usize::from(try_step(&mut design, action).is_some());
        }
        assert_eq!(run(&design, n), wanted, "{steps:?} on {text}");
        assert_eq!(
            run(&lower(&allo_sim_mlir::print(&design)), n),
            wanted,
            "printed {steps:?} on {text}"
        );
        unroll_marked(&mut design).unwrap();
        assert_eq!(run(&design, n), wanted, "unrolled {steps:?} on {text}");
    }
    assert!(taken.iter().all(|&count| count > 100), "too few were accepted: {taken:?}");
}

#[test]
fn every_reorder_that_leaves_no_obligation_leaves_the_outputs_unchanged() {
    let subscript = || (select(&["%i", "%j", "%k", "%i + %j", "%k - %i", "0"]), 0..=2);
    let order = Just(["f:i", "f:j", "f:k"].map(String::from).to_vec()).prop_shuffle();
    let (mut free, mut refused) = (0, 0);
    for ((x, a), (y, b), order) in samples((subscript(), subscript(), order), 400) {
        let text = format!(
            r#"func.func @f(%n: index, %out: memref<16x16xindex>) {{
               affine.for %i = 0 to 3 {{
                 %row = affine.apply affine_map<(i) -> (i * 100)>(%i)
                 affine.for %j = 1 to 6 step 2 {{ affine.for %k = 0 to 3 {{
                   %old = affine.load %out[{x} + {a} + 2, {y} + {b} + 2] : memref<16x16xindex>
                   %new = affine.apply affine_map<(o, r, j, k) -> (o * 31 + r + j * 10 + k)>(%old, %row, %j, %k)
                   affine.store %new, %out[{x} + 3, {y} + 3] : memref<16x16xindex>
                 }} {{loop_name = "k"}} }} {{loop_name = "j"}}
               }} {{loop_name = "i"}}
               return
             }}"#
        );
        let mut design = lower(&text);
        let wanted = run(&design, 0);
        match try_step(&mut design, Action::Reorder { targets: order.clone() }) {
            None => refused += 1,
            Some(obligations) => {
                assert_eq!((obligations, run(&design, 0)), (0, wanted), "{order:?} on {text}");
                free += usize::from(!order.is_sorted());
            }
        }
    }
    assert!(free > 50 && refused > 50, "{free} were accepted and {refused} refused");
}
