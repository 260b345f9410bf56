//! Corners of pipelines that random designs seldom reach.

use allo_sim_cosim::Options;
use allo_sim_ir::Style;
use allo_sim_ir::transform::default_style;

use crate::hardware::{Hardware, words};
use crate::support::{have, lower};

/// The chaser follows five links of one table from each word, puts the first two, and takes a power
/// halfway. A port is used in stages far apart, so a stall makes iterations meet at it, and makes
/// an older one use it while a younger one still needs its word.
///
/// The overwriter stores to one word twice, with a load between that may or may not read it.
const DESIGN: &str = r#"
func.func @chaser(%table: A, %out: A, %half: S) attributes {df.kernel} {
  %last = arith.constant 63 : i32
  affine.for %i = 0 to 64 {
    %a = affine.load %table[%i] : A
    allo.stream_put(%half, [], %a) : S contains i32
    %at_a = arith.index_cast %a : i32 to index
    %b = memref.load %table[%at_a] : A
    allo.stream_put(%half, [], %b) : S contains i32
    %b2 = arith.muli %b, %b : i32
    %b3 = arith.muli %b2, %b : i32
    %b5 = arith.muli %b3, %b2 : i32
    %wrapped = arith.andi %b5, %last : i32
    %at_b = arith.index_cast %wrapped : i32 to index
    %c = memref.load %table[%at_b] : A
    %at_c = arith.index_cast %c : i32 to index
    %d = memref.load %table[%at_c] : A
    %at_d = arith.index_cast %d : i32 to index
    %e = memref.load %table[%at_d] : A
    affine.store %e, %out[%i] : A
  }
  return
}
func.func @overwriter(%out: A, %half: S) attributes {df.kernel} {
  %odd = arith.constant 1 : i32
  %pair = memref.alloc() : memref<2xi32>
  linalg.fill ins(%odd : i32) outs(%pair : memref<2xi32>)
  affine.for %i = 0 to 64 {
    %a = allo.stream_get(%half, []) : S -> i32
    %b = allo.stream_get(%half, []) : S -> i32
    affine.store %b, %pair[0] : memref<2xi32>
    %low = arith.andi %b, %odd : i32
    %either = arith.index_cast %low : i32 to index
    %seen = memref.load %pair[%either] : memref<2xi32>
    affine.store %odd, %pair[0] : memref<2xi32>
    affine.store %seen, %out[%i] : A
  }
  return
}
func.func @top(%table: A, %ends: A, %evens: A) attributes {dataflow} {
  %half = allo.stream_construct() {name = "half"} : S
  call @chaser(%table, %ends, %half) : (A, A, S) -> ()
  call @overwriter(%evens, %half) : (A, S) -> ()
  return
}"#;

#[test]
fn stalls_make_no_iteration_take_the_port_or_the_word_of_another() {
    if !have("verilator") {
        return;
    }
    let text = DESIGN.replace('A', "memref<64xi32>").replace('S', "!allo.stream<i32, 2>");
    let link = |at: u64| (5 * at + 3) % 64;
    let halves = || (0..64).map(link).map(link);
    let ends = halves().map(|b| link(link(link(b.pow(5) % 64))));
    let evens = halves().map(|b| if b % 2 == 0 { b } else { 1 });
    let wanted = [words((0..64).map(link)), words(ends), words(evens)];
    let calls = [vec![wanted[0].clone(), words([0; 64]), words([0; 64])]];
    for style in [Style::Drain, Style::Stall] {
        let mut design = lower(&text);
        default_style(&mut design, style);
        let hardware = Hardware::of(design);
        for stalls in [None, Some(1), Some(2), Some(3)] {
            let call = hardware.run(&calls, Options { stalls, ..Options::default() }).remove(0);
            assert!(call.arguments == wanted, "{style:?}, with stalls {stalls:?}");
        }
    }
}
