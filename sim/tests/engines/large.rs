//! Circuits that are large enough for the interpreter's chains, and to be compiled in pieces.

use allo_sim_ir::Bits;
use allo_sim_schedule::{Library, schedule};
use allo_sim_sim::{Observe, Timed};

use super::*;

const SAMPLES: usize = 24;

/// A filter with a register for each of its `taps`, the k-th of which has the weight k + 1. Its outputs go
/// through a stream to a unit that takes one every third cycle.
fn filter(taps: usize) -> Arc<Design> {
    let text = format!(
        r#"func.func @filter(%x: ARRAY, %s: STREAM) attributes {{df.kernel}} {{
          %zero = arith.constant 0 : i32
          %line = memref.alloc() : LINE
          affine.for %k = 0 to {taps} {{
            affine.store %zero, %line[%k] : LINE
          }} {{unroll = 0 : i32}}
          affine.for %n = 0 to {SAMPLES} {{
            %new = affine.load %x[%n] : ARRAY
            %sum, %last, %weight = affine.for %k = 0 to {taps}
                iter_args(%so_far = %zero, %tap = %new, %before = %zero) -> (i32, i32, i32) {{
              %one = arith.constant 1 : i32
              %own = arith.addi %before, %one : i32
              %product = arith.muli %tap, %own : i32
              %next = arith.addi %so_far, %product : i32
              %older = affine.load %line[%k] : LINE
              affine.store %tap, %line[%k] : LINE
              affine.yield %next, %older, %own : i32, i32, i32
            }}
            allo.stream_put(%s, [], %sum) : STREAM contains i32
          }} {{pipeline_ii = 1 : ui32}}
          return
        }}
        func.func @drain(%y: ARRAY, %s: STREAM) attributes {{df.kernel}} {{
          affine.for %n = 0 to {SAMPLES} {{
            %token = allo.stream_get(%s, []) : STREAM -> i32
            affine.store %token, %y[%n] : ARRAY
          }} {{pipeline_ii = 3 : ui32}}
          return
        }}
        func.func @top(%x: ARRAY, %y: ARRAY) attributes {{dataflow}} {{
          %s = allo.stream_construct() {{name = "s"}} : STREAM
          call @filter(%x, %s) : (ARRAY, STREAM) -> ()
          call @drain(%y, %s) : (ARRAY, STREAM) -> ()
          return
        }}"#
    );
    let text = text.replace("ARRAY", &format!("memref<{SAMPLES}xi32>"));
    let text = text.replace("LINE", &format!("memref<{taps}xi32>"));
    lower(&text.replace("STREAM", "!allo.stream<i32, 2>"))
}

/// Makes one call after another, and gives the cycles of each, after checking its outputs.
fn cycles(taps: usize, calls: u64, is_eager: bool) -> Vec<u64> {
    let design = filter(taps);
    let scheduled = Arc::new(schedule(&design, &Library::default()).unwrap());
    let timed = Timed::new(scheduled, &on(Engine::Fast), Arc::default()).unwrap();
    let mut timed = if is_eager { timed.eager() } else { timed };
    let data = |values: &[u64]| {
        Data::from_elements(allo_sim_ir::Type::Int(32), values.iter().map(|&it| Bits::from(it)))
    };
    let call = |call: u64| {
        let x: Vec<u64> = (0..SAMPLES as u64).map(|n| n * n + call).collect();
        let output = |n: usize| x[..=n].iter().rev().take(taps).zip(1..).map(|(x, k)| x * k).sum();
        let y: Vec<u64> = (0..SAMPLES).map(output).collect();
        let observe = Observe { profile: true, ..Observe::default() };
        let made = timed.call(&[data(&x), data(&[0; SAMPLES])], observe).unwrap();
        assert_eq!(made.outcome.arguments[1], data(&y));
        made.cycles
    };
    (0..calls).map(call).collect()
}

#[test]
fn a_circuit_that_is_compiled_in_pieces_gives_the_values_and_the_cycles_of_the_interpreter() {
    assert_eq!(cycles(640, 1, true), cycles(640, 1, false));
}

#[test]
fn calls_go_on_alike_once_their_classes_have_become_worth_compiling() {
    assert_eq!(cycles(8, 200, false), [cycles(8, 1, true)[0]; 200]);
}
