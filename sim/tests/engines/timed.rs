//! The timed engine's sleeping, its proofs and its profile. The tests of RTL hold it to Verilator.

use allo_sim_schedule::{Library, schedule};
use allo_sim_sim::{Control, Ending, Observe, Timed, TimedCall};

use super::*;

const STREAM: &str = "!allo.stream<i32, 2>";

/// `first` and `second` are the bodies of two units. Both have `%s`, `%t`, `%out` and some constants.
fn pair(first: &str, second: &str) -> Arc<Design> {
    let parameters = "%s: STREAM, %t: STREAM, %out: memref<2xi32>";
    let unit = |name: &str, body: &str| {
        format!(
            "func.func @{name}({parameters}) attributes {{df.kernel}} {{
               %zero = arith.constant 0 : i32
               %one = arith.constant 1 : i32
               %yes = arith.constant true
               {body}
               return
             }}"
        )
    };
    let top = r#"func.func @top(%out: memref<2xi32>) attributes {dataflow} {
      %s = allo.stream_construct() {name = "s"} : STREAM
      %t = allo.stream_construct() {name = "t"} : STREAM
      call @first(%s, %t, %out) : (STREAM, STREAM, memref<2xi32>) -> ()
      call @second(%s, %t, %out) : (STREAM, STREAM, memref<2xi32>) -> ()
      return
    }"#;
    lower(
        &[&unit("first", first), &unit("second", second), top].join("\n").replace("STREAM", STREAM),
    )
}

fn timed(design: &Design, control: Arc<Control>) -> Timed {
    let scheduled = Arc::new(schedule(design, &Library::default()).unwrap());
    Timed::new(scheduled, &on(Engine::Fast), control).unwrap()
}

/// It must be the same with general and with specialised code, whether or not that is watched.
fn call(design: &Design) -> TimedCall {
    let mut calls = [(false, false), (true, false), (true, true)].map(|(eager, profile)| {
        let timed = timed(design, Arc::default());
        let mut timed = if eager { timed.eager() } else { timed };
        Some(timed.call(&zeros(design), Observe { profile, ..Observe::default() }).unwrap())
    });
    let facts = |it: &Option<TimedCall>| {
        it.as_ref().map(|it| (it.cycles, it.outcome.ending, it.outcome.arguments.clone()))
    };
    assert!(calls.iter().all(|it| facts(it) == facts(&calls[0])));
    calls[2].take().unwrap()
}

/// Works for `cycles`, and then puts a token on `%s`.
fn delay(cycles: u64) -> String {
    format!(
        "%sum = affine.for %i = 0 to {cycles} iter_args(%so_far = %one) -> i32 {{
           %count = arith.index_cast %i : index to i32
           %next = arith.xori %so_far, %count : i32
           affine.yield %next : i32
         }}
         allo.stream_put(%s, [], %sum) : STREAM contains i32"
    )
}

/// Polls `%s` at this II, and leaves in `%out[0]` its misses, of which it keeps the low bits.
fn poll(ii: u64, mask: i32) -> String {
    format!(
        "%mask = arith.constant {mask} : i32
         %misses = scf.while (%n = %zero) : (i32) -> i32 {{
           %token, %found = allo.stream_try_get(%s, []) : STREAM -> i32, i1
           %missed = arith.xori %found, %yes : i1
           scf.condition(%missed) %n : i32
         }} do {{
         ^bb0(%n: i32):
           %more = arith.addi %n, %one : i32
           %low = arith.andi %more, %mask : i32
           scf.yield %low : i32
         }} attributes {{pipeline_ii = {ii} : ui32}}
         affine.store %misses, %out[0] : memref<2xi32>"
    )
}

fn forever(body: &str) -> String {
    format!(
        "%last = scf.while (%n = %zero) : (i32) -> i32 {{
           scf.condition(%yes) %n : i32
         }} do {{
         ^bb0(%n: i32):
           {body}
           %next = arith.addi %got, %one : i32
           scf.yield %next : i32
         }}"
    )
}

const PUT_S: &str = "allo.stream_put(%s, [], %n) : STREAM contains i32";
const GET_S: &str = "%got = allo.stream_get(%s, []) : STREAM -> i32";
const PUT_T: &str = "allo.stream_put(%t, [], %got) : STREAM contains i32";
const GET_T: &str = "%got = allo.stream_get(%t, []) : STREAM -> i32";

#[test]
fn a_poller_that_has_slept_wakes_in_the_state_of_one_that_counted_every_miss() {
    for (ii, wait) in [(1, 700), (1, 701), (3, 1500), (3, 1501), (3, 1502), (5, 2000)] {
        // The state of the one that keeps every bit never recurs, so it never sleeps.
        let [awake, asleep] = [-1, 7].map(|mask| call(&pair(&delay(wait), &poll(ii, mask))));
        let misses = |it: &TimedCall| it.outcome.arguments[0].get(0).word(0);
        assert!(misses(&awake).abs_diff(wait / ii) <= 3, "{} misses", misses(&awake));
        assert_eq!((asleep.cycles, misses(&asleep)), (awake.cycles, misses(&awake) & 7));
    }
}

#[test]
fn the_chain_of_waits_adds_up_however_often_it_changes_hands() {
    let rounds = |body: String| format!("affine.for %i = 0 to 20000 {{\n{body}\n}}");
    let client = rounds(format!("%n = arith.index_cast %i : index to i32\n{PUT_S}\n{GET_T}"));
    let made = call(&pair(&client, &rounds(format!("{GET_S}\n{PUT_T}"))));
    let chain = made.profile.unwrap().chain;
    assert_eq!(chain.iter().map(|it| it.cycles).sum::<u64>(), made.cycles);
    // Each round trip goes once through each FIFO.
    let often: Vec<u64> = chain.iter().map(|it| it.count).filter(|&count| count > 1).collect();
    assert!(often.len() == 2 && often.iter().all(|count| count.abs_diff(20000) <= 1), "{chain:?}");
}

#[test]
fn a_poller_that_counts_its_misses_is_deadlocked_and_tokens_that_circle_are_a_livelock() {
    let stuck = call(&pair("", &poll(2, -1)));
    let waits = Vec::from_iter(stuck.waits.waits());
    assert_eq!(
        (stuck.outcome.ending, waits.len(), waits[0].1.op.name()),
        (Ending::Deadlock, 1, "try_get")
    );

    let [client, server] =
        [format!("{PUT_S}\n{GET_T}"), format!("{GET_S}\n{PUT_T}")].map(|it| forever(&it));
    let circling = call(&pair(&client, &server));
    let waits = &circling.waits;
    assert_eq!(circling.outcome.ending, Ending::Livelock);
    assert_eq!((waits.looping_units().count(), waits.circulating_streams().count()), (2, 2));
}

/// Counts its iterations, polls `%s` in every third, and goes on while it has no token and `%patient`
/// holds.
fn steered(patience: &str) -> String {
    format!(
        "%three = arith.constant 3 : i32
         %iterations = scf.while (%n = %zero) : (i32) -> i32 {{
           %turn = arith.remui %n, %three : i32
           %polls = arith.cmpi eq, %turn, %one : i32
           %none = scf.if %polls -> i1 {{
             %empty = allo.stream_empty(%s, []) : STREAM -> i1
             scf.yield %empty : i1
           }} else {{
             scf.yield %yes : i1
           }}
           {patience}
           %again = arith.andi %none, %patient : i1
           scf.condition(%again) %n : i32
         }} do {{
         ^bb0(%n: i32):
           %next = arith.addi %n, %one : i32
           scf.yield %next : i32
         }}
         affine.store %iterations, %out[0] : memref<2xi32>"
    )
}

#[test]
fn a_poller_that_a_counter_steers_is_deadlocked_unless_a_token_or_the_count_can_end_it() {
    let endless = steered("%patient = arith.constant true");
    let stuck = call(&pair("", &endless));
    let waits = Vec::from_iter(stuck.waits.waits());
    assert_eq!(
        (stuck.outcome.ending, waits.len(), waits[0].1.op.name()),
        (Ending::Deadlock, 1, "empty")
    );

    assert_eq!(call(&pair(&delay(20_000), &endless)).outcome.ending, Ending::Finished);
    let limit = "%limit = arith.constant 20000 : i32";
    let in_register = format!("{limit}\n%patient = arith.cmpi ult, %n, %limit : i32");
    let in_memory = format!(
        "{limit}
         %at = arith.index_cast %polls : i1 to index
         %one_at = arith.constant 1 : index
         %cell = arith.andi %at, %one_at : index
         memref.store %n, %out[%cell] : memref<2xi32>
         %seen = affine.load %out[0] : memref<2xi32>
         %patient = arith.cmpi ult, %seen, %limit : i32"
    );
    for patience in [in_register, in_memory] {
        let made = call(&pair("", &steered(&patience))).outcome;
        assert_eq!((made.ending, made.arguments[0].get(0).word(0)), (Ending::Finished, 20_000));
    }
}

#[test]
fn a_unit_that_works_for_long_before_or_between_its_probes_is_deadlocked_and_no_livelock() {
    let work = delay(20_000).replace("allo.stream_put(%s, [], %sum) : STREAM contains i32", "");
    let work = format!("{work}\naffine.store %sum, %out[1] : memref<2xi32>");
    let endless = "%patient = arith.constant true";
    for unit in [format!("{work}\n{}", steered(endless)), steered(&format!("{work}\n{endless}"))] {
        let stuck = call(&pair("", &unit));
        let waits = Vec::from_iter(stuck.waits.waits());
        assert_eq!((stuck.outcome.ending, waits.len()), (Ending::Deadlock, 1));
    }
}

#[test]
fn a_count_that_only_a_token_carries_is_not_taken_for_a_livelock() {
    let client = format!(
        "%limit = arith.constant 5000 : i32
         %last = scf.while (%n = %zero) : (i32) -> i32 {{
           %short = arith.cmpi slt, %n, %limit : i32
           scf.condition(%short) %n : i32
         }} do {{
         ^bb0(%n: i32):
           {PUT_S}
           {GET_T}
           %next = arith.addi %got, %one : i32
           scf.yield %next : i32
         }}"
    );
    // The server outlives the client, which is a deadlock, but only after every round.
    let made = call(&pair(&client, &forever(&format!("{GET_S}\n{PUT_T}"))));
    assert_eq!((made.outcome.ending, made.outcome.tokens), (Ending::Deadlock, 10000));
}

#[test]
fn an_interrupted_call_leaves_hardware_that_can_be_called_again() {
    let (design, control) = (pair(&delay(1000), GET_S), Arc::new(Control::default()));
    let mut timed = timed(&design, control.clone());
    control.interrupt();
    let mut again = || timed.call(&zeros(&design), Observe::default()).unwrap();
    assert_eq!(again().outcome.ending, Ending::Interrupted);
    control.resume();
    assert_eq!([again().cycles, again().cycles], [call(&design).cycles; 2]);
}

#[test]
fn bits_above_an_elements_width_never_reach_generated_code() {
    // The width proves the subscript to be inside the table, so neither engine checks it.
    let design = lower(
        "func.func @top(%at: memref<3xi2>, %table: memref<4xi32>, %out: memref<1xi32>) {
           %narrow = affine.load %at[2] : memref<3xi2>
           %index = arith.index_castui %narrow : i2 to index
           %found = memref.load %table[%index] : memref<4xi32>
           affine.store %found, %out[0] : memref<1xi32>
           return
         }",
    );
    let mut arguments = zeros(&design);
    arguments[0] = Data::from_bytes(arguments[0].ty(), vec![0xff, 0xff, 0xfe]);
    arguments[1] = Data::from_elements(arguments[1].ty(), [10u64, 11, 12, 13].map(Into::into));
    let untimed = simulator(&design, &on(Engine::Fast)).call(&arguments).unwrap();
    let timed = timed(&design, Arc::default()).call(&arguments, Observe::default()).unwrap();
    for outcome in [untimed, timed.outcome] {
        assert_eq!(outcome.arguments[0].bytes(), [3, 3, 2]);
        assert_eq!(outcome.arguments[2].get(0).word(0), 12);
    }
}
