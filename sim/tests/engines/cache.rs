//! A shared cache saves work, and changes no outcome.

use std::sync::Arc;

use allo_sim_ir::{Bits, Design, Expr, OpKind, Type};
use allo_sim_sim::{Cache, Engine, Options};
use proptest::prelude::*;

use crate::scripts::{Network, Script, Step, Style, networks};
use crate::{on, run};

fn sharing(cache: &Arc<Cache>) -> Options {
    Options { cache: Some(cache.clone()), ..on(Engine::Fast) }
}

/// The top, a producer and a consumer.
fn pair() -> Arc<Design> {
    let script = |put| Script {
        steps: vec![Step { stream: 0, put, style: Style::Retry }],
        rounds: Some(9),
        work: 2,
    };
    Network { depths: vec![2], widths: vec![32], units: vec![script(true), script(false)] }.design()
}

/// With another multiplier in the hash of one unit.
fn variant(design: &Design, unit: usize, multiplier: u64) -> Arc<Design> {
    let mut design = design.clone();
    let unit = design.units.values_mut().nth(unit).unwrap();
    let is_wide = |op: &allo_sim_ir::Op| op.results.iter().any(|&it| unit.ty(it) == Type::Int(128));
    let at = unit.body.ops.iter().position(is_wide).unwrap();
    unit.body.ops[at].kind = OpKind::Expr(Expr::Const(Bits::from(multiplier)));
    Arc::new(design)
}

#[test]
fn each_variant_optimises_and_compiles_only_its_own_unit_on_any_thread() {
    let (cache, design) = (Arc::new(Cache::default()), pair());
    let original = run(&design, &sharing(&cache));
    assert_eq!(cache.compiled_units(), 3);
    std::thread::scope(|scope| {
        for unit in [1, 2] {
            let (cache, design, original) = (&cache, &design, &original);
            scope.spawn(move || {
                for multiplier in 100..110 {
                    let variant = variant(design, unit, multiplier);
                    let outcome = run(&variant, &sharing(cache));
                    assert_eq!(outcome.arguments, run(&variant, &on(Engine::Threads)).arguments);
                    assert_ne!(outcome.arguments, original.arguments);
                }
            });
        }
    });
    assert_eq!(run(&design, &sharing(&cache)).arguments, original.arguments);
    assert_eq!(cache.compiled_units(), 23);
}

#[test]
fn a_variant_is_forgotten_when_the_next_comes_and_the_original_is_not() {
    let (cache, design) = (Arc::new(Cache::default()), pair());
    let [first, second] = [100, 101].map(|multiplier| variant(&design, 1, multiplier));
    let compiled = [&design, &first, &second, &first, &design].map(|design| {
        run(design, &sharing(&cache));
        cache.compiled_units()
    });
    assert_eq!(compiled, [3, 4, 5, 6, 6]);
}

#[test]
fn a_unit_is_compiled_again_when_its_array_changes_shape() {
    let cache = Arc::new(Cache::default());
    let endings = [8, 4].map(|size| {
        let design = crate::lower(&format!(
            "func.func @top(%a: memref<{size}xi32>) {{
               %at = arith.constant 6 : index
               %one = arith.constant 1 : i32
               memref.store %one, %a[%at] : memref<{size}xi32>
               return
             }}"
        ));
        run(&design, &sharing(&cache)).ending
    });
    assert_eq!(endings, [allo_sim_sim::Ending::Finished, allo_sim_sim::Ending::Fault]);
}

proptest! {
    #![proptest_config(crate::seeded(15))]

    #[test]
    fn code_that_outlives_its_simulator_gives_the_same_outcome_in_every_mode(
        network in networks(1..4, &[Style::Block, Style::Retry], prop::option::of(1..4usize)),
    ) {
        let cache = Arc::new(Cache::default());
        for (sanitize, seed) in [(false, None), (false, Some(1)), (true, None)] {
            let options = Options { sanitize, seed, max_steps: Some(100_000), ..sharing(&cache) };
            let first = run(&network.design(), &options);
            let compiled = cache.compiled_units();
            let second = run(&network.design(), &options);
            prop_assert_eq!(cache.compiled_units(), compiled);
            let alone = run(&network.design(), &Options { cache: None, ..options });
            for outcome in [first, second] {
                prop_assert_eq!((outcome.ending, outcome.steps), (alone.ending, alone.steps));
                prop_assert_eq!(&outcome.diagnostics, &alone.diagnostics);
                prop_assert_eq!(&outcome.arguments, &alone.arguments);
            }
        }
    }
}
