//! Where an unsigned variable is widened and there is no warning, Allo's C++ must give the same values.
//!
//! Each design computes a variable from two inputs, widens it, and computes on. Allo's C++ widens it as
//! signed, which `arith.extsi` stands for here. Both versions run on every pair of inputs.

use std::fmt::Write;

use allo_sim_ir::{Bits, Data, Type};
use allo_sim_mlir::parse;
use allo_sim_sim::{Engine, Options, Simulator};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::lower;

const OPERATIONS: [&str; 17] = [
    "addi", "subi", "muli", "andi", "andi", "ori", "xori", "shli", "shrsi", "shrui", "minsi",
    "maxsi", "minui", "divui", "remui", "divsi", "remsi",
];

#[test]
fn no_value_changes_where_a_lost_sign_gets_no_warning() {
    let column = |of: fn(u64) -> u64| {
        Data::from_elements(Type::Int(4), (0..256).map(|pair| Bits::from(of(pair))))
    };
    let inputs = [column(|pair| pair / 16), column(|pair| pair % 16)];
    let run = |text: &str| {
        let options = Options { engine: Engine::Threads, ..Options::default() };
        let mut simulator =
            Simulator::new(lower(text).into(), &options, Default::default()).unwrap();
        let outcome = simulator.call(&inputs).unwrap();
        (outcome.ending, outcome.results)
    };
    let (mut silent, mut changed) = (0, 0);
    for seed in 0..600 {
        let text = design(&mut ChaCha8Rng::seed_from_u64(seed));
        let line = 1 + text.lines().position(|line| line.contains("WIDEN")).unwrap() as u32;
        let [python, cpp] = ["extui", "extsi"].map(|widen| text.replace("WIDEN", widen));
        let warnings = parse(&python).unwrap().lower(None, &[]).unwrap().warnings;
        let warns = warnings.iter().any(|warning| warning.position.unwrap().line == line);
        let differs = run(&python) != run(&cpp);
        assert!(warns || !differs, "no warning in\n{python}");
        (silent, changed) = (silent + u32::from(!warns), changed + u32::from(differs));
    }
    assert!(silent > 100 && changed > 100, "{silent} are silent, and {changed} change");
}

fn design(random: &mut ChaCha8Rng) -> String {
    let mut body = String::new();
    let narrow = chain(random, &mut body, "n", 4, &["%x", "%y"]);
    body += &format!(
        "affine.store {narrow}, %v[] : memref<i4>
         %hidden = affine.load %v[] : memref<i4>
         %wide = arith.WIDEN %hidden : i4 to i32
         affine.store %wide, %w[] : memref<i32>
         %again = affine.load %w[] : memref<i32>
         %other = arith.extui %y : i4 to i32\n"
    );
    let wide = chain(random, &mut body, "w", 32, &["%again", "%other"]);
    let (constant, width) = (random.random_range(-2..12), random.random_range(2..8));
    body += &match random.random_range(0..3) {
        0 => format!("%result = arith.addi {wide}, %other : i32"),
        1 => format!(
            "%cut = arith.trunci {wide} : i32 to i{width}
             %result = arith.extsi %cut : i{width} to i32"
        ),
        _ => format!(
            "%k = arith.constant {constant} : i32
             %equal = arith.cmpi eq, {wide}, %k : i32
             %result = arith.extui %equal : i1 to i32"
        ),
    };
    format!(
        r#"func.func @top(%a: memref<256xi4>, %b: memref<256xi4>) -> memref<256xi32> attributes {{itypes = "uu"}} {{
          %out = memref.alloc() : memref<256xi32>
          %v = memref.alloc() {{unsigned}} : memref<i4>
          %w = memref.alloc() : memref<i32>
          affine.for %i = 0 to 256 {{
            %x = affine.load %a[%i] {{unsigned}} : memref<256xi4>
            %y = affine.load %b[%i] {{unsigned}} : memref<256xi4>
            {body}
            affine.store %result, %out[%i] : memref<256xi32>
          }}
          return %out : memref<256xi32>
        }}"#
    )
}

/// Adds operations that each take the last result, starting from `values[0]`, and gives the final one.
fn chain(
    random: &mut ChaCha8Rng,
    body: &mut String,
    prefix: &str,
    width: u32,
    values: &[&str],
) -> String {
    let mut last = values[0].to_string();
    for index in 0..random.random_range(0..4) {
        let (operation, name) = (OPERATIONS.choose(random).unwrap(), format!("%{prefix}{index}"));
        let divides = operation.starts_with("div") || operation.starts_with("rem");
        let mut other = values.choose(random).unwrap().to_string();
        if divides || random.random_bool(0.7) {
            other = format!("{name}_constant");
            let constant = random.random_range(1..16);
            writeln!(body, "{other} = arith.constant {constant} : i{width}").unwrap();
        }
        writeln!(body, "{name} = arith.{operation} {last}, {other} : i{width}").unwrap();
        last = name;
    }
    last
}
