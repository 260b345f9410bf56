//! What the harness tells of a call, and how it fails.

use allo_sim_cosim::{Call, Model, Options, Tools};
use allo_sim_emit::StreamOp;
use allo_sim_ir::{Data, Design, Failure, Type};
use allo_sim_testbench::Ending;

use crate::hardware::{Hardware, tools, words};
use crate::support::{have, lower};

/// The sender puts 0 to `sent` - 1. The receiver polls for four tokens, and stores each. It also
/// gives out a word of a local RAM that only an earlier call can have written.
pub(crate) const RELAY: &str = r#"
func.func @sender(%sent: i32, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.index_cast %sent : i32 to index
  scf.for %i = %c0 to %n step %c1 {
    %token = arith.index_cast %i : index to i32
    allo.stream_put(%link, [], %token) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func @receiver(%out: memref<5xi32>, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %true = arith.constant true
  %spare = memref.alloc() {name = "spare"} : memref<4xi32>
  %stale = affine.load %spare[3] : memref<4xi32>
  affine.store %stale, %out[4] : memref<5xi32>
  affine.for %i = 0 to 4 {
    scf.while : () -> () {
      %token, %ok = allo.stream_try_get(%link, []) : !allo.stream<i32, 2> -> i32, i1
      affine.store %token, %out[%i] : memref<5xi32>
      affine.store %token, %spare[%i] : memref<4xi32>
      %again = arith.xori %ok, %true : i1
      scf.condition(%again)
    } do {
      scf.yield
    }
  }
  return
}
func.func @relay(%sent: i32, %out: memref<5xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  call @sender(%sent, %link) : (i32, !allo.stream<i32, 2>) -> ()
  call @receiver(%out, %link) : (memref<5xi32>, !allo.stream<i32, 2>) -> ()
  return
}"#;

fn relay() -> Option<Hardware> {
    have("verilator").then(|| Hardware::of(lower(RELAY)))
}

fn sending(counts: &[u64]) -> Vec<Vec<Data>> {
    counts.iter().map(|&count| vec![words([count]), words([9; 5])]).collect()
}

#[test]
fn a_trace_has_each_token_with_its_cycle_and_line_and_each_answer_of_a_probe() {
    let Some(relay) = relay() else { return };
    let call = relay.run(&sending(&[4]), Options::default()).remove(0);
    let tokens = call.trace.streams.values().next().unwrap();
    assert_eq!(tokens.elements, words(0..4));
    assert!(tokens.positions.iter().map(|it| it.line).eq([8; 4]));
    assert_eq!(tokens.cycles[1], tokens.cycles[0] + 1);
    assert!(tokens.cycles.is_sorted() && tokens.cycles[3] < call.cycles);
    let answers = call.trace.probes.values().next().unwrap();
    assert_eq!(answers.iter().filter(|&ready| ready).count(), 4);
}

#[test]
fn a_stream_keeps_its_tokens_and_a_local_ram_its_contents_from_call_to_call() {
    let Some(relay) = relay() else { return };
    let calls = relay.run(&sending(&[6, 4]), Options::default());
    assert_eq!(calls[0].arguments[1], words([0, 1, 2, 3, 0]));
    assert_eq!(calls[1].arguments[1], words([4, 5, 0, 1, 3]));
}

#[test]
fn scrambling_shows_in_uninitialised_words_alone_and_repeats_with_its_seed() {
    let Some(relay) = relay() else { return };
    let [a, b, c] = [1, 1, 2].map(|seed| {
        let options = Options { scramble: Some(seed), ..Options::default() };
        relay.run(&sending(&[4]), options).remove(0).arguments.remove(1)
    });
    assert!(a == b && a != c && a.iter().take(4).eq(words(0..4).iter()));
}

#[test]
fn a_deadlock_names_the_put_that_waits_or_the_probe_that_keeps_failing_and_ends_the_run() {
    let Some(relay) = relay() else { return };
    for (sent, wanted) in
        [(7, ("sender", StreamOp::Put, 8)), (3, ("receiver", StreamOp::TryGet, 19))]
    {
        let calls = relay.run(&sending(&[sent, 4]), Options::default());
        let [call] = &calls[..] else { panic!("a call was made after the deadlock") };
        assert_eq!(call.ending, Ending::Deadlock);
        let units = &relay.design.units;
        let found = call
            .waits
            .waits()
            .map(|(unit, it)| (&*units[unit].name.short, it.op, it.position.line));
        assert_eq!(
            (found.collect::<Vec<_>>(), call.waits.looping_units().count()),
            (vec![wanted], 0)
        );
    }
}

#[test]
fn a_long_loop_ends_by_budget_or_interrupt_and_an_endless_one_by_its_state() {
    let text = "func.func @walk(%step: i32) -> i32 {
      %one = arith.constant 1 : i32
      %zero = arith.constant 0 : i32
      %end = scf.while (%at = %one) : (i32) -> i32 {
        %more = arith.cmpi ne, %at, %zero : i32
        scf.condition(%more) %at : i32
      } do { ^bb0(%at: i32):
        %next = arith.addi %at, %step : i32
        scf.yield %next : i32
      }
      return %end : i32
    }";
    if !have("verilator") {
        return;
    }
    let hardware = Hardware::of(lower(text));
    let model = Model::build(&hardware.rtl, false, &tools(), &|| false).unwrap();
    let call = |step: u64, interrupted: bool| {
        let options = Options { max_cycles: 100_000, ..Options::default() };
        model.run(&[vec![words([step])]], &options, &|| interrupted).unwrap().remove(0)
    };
    assert_eq!(call(1, false).ending, Ending::OutOfSteps);
    assert_eq!(call(1, true).ending, Ending::Interrupted);
    let Call { ending, waits, .. } = call(1 << 24, false);
    assert_eq!((ending, waits.waits().count()), (Ending::Deadlock, 0));
    assert_eq!(Vec::from_iter(waits.looping_units()), [Design::TOP]);
    assert!(Model::build(&hardware.rtl, false, &tools(), &|| false).unwrap().cached);
    let wrong = model.run(&[vec![Data::zeros(Type::BOOL, 1)]], &Options::default(), &|| false);
    assert!(matches!(wrong, Err(Failure::Internal(_))));
}

#[test]
fn a_fifo_whose_flag_belies_its_occupancy_is_caught() {
    let Some(mut relay) = relay() else { return };
    let fifo = relay.rtl.files.get_mut("relay_fifo.v").unwrap();
    *fifo = fifo.replace("empty_n <= count != 1", "empty_n <= 1'b1");
    let model = Model::build(&relay.rtl, false, &tools(), &|| false).unwrap();
    let failure = model.run(&sending(&[3]), &Options::default(), &|| false).unwrap_err();
    assert!(format!("{failure:?}").contains("`try_get` at line 19 found its stream ready"));
}

#[test]
fn a_missing_or_failing_verilator_is_an_error_that_says_how_to_install_it() {
    let (mut rtl, cache) = (Hardware::of(lower(RELAY)).rtl, tempfile::tempdir().unwrap());
    *rtl.files.get_mut("relay_fifo.v").unwrap() += "no such Verilog";
    let missing = cache.path().join("verilator");
    for verilator in [missing.into(), "false".into(), "true".into(), "verilator".into()] {
        let tools = Tools { verilator, cache: cache.path().into() };
        let Err(Failure::Internal(message)) = Model::build(&rtl, false, &tools, &|| false) else {
            panic!("{tools:?}")
        };
        assert!(message.contains("apt install verilator"), "{message}");
    }
}

#[test]
fn names_that_are_keywords_or_collide_or_hold_any_text_change_nothing() {
    if !have("verilator") {
        return;
    }
    let mut design = lower(RELAY);
    let hostile = "module\n*/ `define x \\";
    for (unit, name) in design.units.values_mut().zip(["bench", "ap_clk", hostile]) {
        (unit.function, unit.name.short) = (name.into(), name.into());
        unit.bindings.iter_mut().for_each(|binding| binding.name = None);
    }
    design.streams.values_mut().for_each(|stream| stream.name.short = "ap".into());
    let names = ["stalls", "ap_start", "wire", hostile].into_iter().cycle();
    design.memories.values_mut().zip(names).for_each(|(memory, name)| memory.name = name.into());
    let hardware = Hardware::of(design);
    hardware.lint();
    let call = hardware.run(&sending(&[4]), Options::default()).remove(0);
    assert_eq!(call.arguments[1], words([0, 1, 2, 3, 0]));
}
