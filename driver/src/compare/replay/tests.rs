//! Each test makes up what RTL did with a small design, so that none needs Verilator.

use allo_sim_ir::{Bits, Code, Data, StreamId, Type};
use allo_sim_testbench::Tokens;

use super::*;
use crate::plan::Runs;
use crate::{CallFiles, Job, Progress, Report};

/// `%calls` counts the calls from 1, and `%junk` is uninitialised. The two bodies are on lines 12 and 16.
const DESIGN: &str = r#"!link = !allo.stream<i32, 4>
memref.global "private" @count : memref<i32> = dense<0> {static}
func.func @source(%link: !link) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  %count = memref.get_global @count : memref<i32>
  %before = affine.load %count[] : memref<i32>
  %calls = arith.addi %before, %one : i32
  affine.store %calls, %count[] : memref<i32>
  %local = memref.alloc() {name = "local"} : memref<2xi32>
  affine.store %one, %local[0] : memref<2xi32>
  %junk = affine.load %local[1] : memref<2xi32>
  SOURCE
  return
}
func.func @sink(%out: memref<2xi32>, %link: !link) attributes {df.kernel} {
  SINK
  return
}
func.func @top(%out: memref<2xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !link
  func.call @source(%link) : (!link) -> ()
  func.call @sink(%out, %link) : (memref<2xi32>, !link) -> ()
  return
}"#;

fn put(value: &str) -> String {
    format!("allo.stream_put(%link, [], %{value}) : !link contains i32 ")
}

/// Gets so many tokens, and stores the first in `out[1]`.
fn sink(gets: usize) -> String {
    let get = |k| format!("%x{k} = allo.stream_get(%link, []) : !link -> i32 ");
    (0..gets).map(get).collect::<String>() + "affine.store %x0, %out[1] : memref<2xi32>"
}

fn data(values: &[u64]) -> Data {
    Data::from_elements(Type::Int(32), values.iter().copied().map(Bits::from))
}

/// Token `k` is put in cycle `k`, and the call ends in cycle 9 with `last` in `out[1]`.
fn finished(tokens: &[u64], last: u64) -> Execution {
    let cycles = (0..tokens.len() as u64).collect();
    let tokens = Tokens { elements: data(tokens), cycles, positions: Vec::new() };
    let trace = Trace { streams: [(StreamId::from_u32(0), tokens)].into(), ..Trace::default() };
    let (arguments, results) = (vec![data(&[0, last])], Vec::new());
    Execution { arguments, results, cycles: Some(9), trace: Some(trace), ..Execution::default() }
}

fn stopped(tokens: &[u64]) -> Execution {
    Execution { ending: Ending::OutOfSteps, stopped_at: Some(9), ..finished(tokens, 77) }
}

fn compare(source: &str, sink: &str, made: &[Execution]) -> Vec<(Outcome, Option<Difference>)> {
    let (mut job, progress) = (Job::default(), Progress::default());
    job.design = crate::Input::from_text(
        "design.mlir",
        DESIGN.replace("SOURCE", source).replace("SINK", sink),
    );
    job.calls = vec![CallFiles::default(); made.len()];
    let plan =
        &Plan::new(&job, &progress, Runs::AtLeastOnce, &mut Report::of(job.design.name())).unwrap();
    let mut replays = Replays::new(plan, Options::default());
    made.iter()
        .enumerate()
        .map(|(index, call)| replays.compare(index, call).unwrap().unwrap())
        .collect()
}

fn summary((_, difference): &(Outcome, Option<Difference>)) -> String {
    let Some(difference) = difference else { return "agrees".into() };
    let Some(found) = difference.divergence() else { return "only the RTL finishes".into() };
    let place = match &found.place {
        DivergencePlace::Stream { stream, token } => format!("{stream}#{token}"),
        DivergencePlace::Array { key } => format!("{key}{:?}", found.element.as_ref().unwrap()),
    };
    let [rtl, simulated] =
        [&found.hardware, &found.simulated].map(|it| it.as_deref().unwrap_or("none"));
    format!("{place} is {rtl} for {simulated}")
}

fn verdict(source: &str, sink: &str, call: Execution) -> String {
    summary(&compare(source, sink, &[call])[0])
}

#[test]
fn rtl_that_finished_is_held_to_every_token_and_then_to_the_arrays() {
    let verdict = |call| verdict(&put("one").repeat(2), &sink(2), call);
    assert_eq!(verdict(finished(&[1, 1], 1)), "agrees");
    assert_eq!(verdict(finished(&[1, 5], 1)), "link#1 is 5 for 1");
    assert_eq!(verdict(finished(&[1, 5], 6)), "link#1 is 5 for 1");
    assert_eq!(verdict(finished(&[1], 1)), "link#1 is none for 1");
    assert_eq!(verdict(finished(&[1, 1, 1], 1)), "link#2 is 1 for none");
    assert_eq!(verdict(finished(&[1, 1], 6)), "arg0[1] is 6 for 1");
}

#[test]
fn a_divergence_has_its_cycle_and_the_line_of_the_put_or_the_store() {
    let place = |call| {
        let difference = compare(&put("one"), &sink(1), &[call]).remove(0).1;
        let found = difference.unwrap().divergence().unwrap().clone();
        (found.cycle.unwrap(), found.position.unwrap().line)
    };
    assert_eq!((place(finished(&[5], 1)), place(finished(&[1], 5))), ((0, 12), (9, 16)));
}

#[test]
fn rtl_that_stopped_is_held_only_to_the_tokens_that_both_sides_put() {
    let verdict = |call| verdict(&put("one").repeat(2), &sink(2), call);
    assert_eq!(verdict(stopped(&[1])), "agrees");
    assert_eq!(verdict(stopped(&[1, 1, 1])), "agrees");
    assert_eq!(verdict(stopped(&[5])), "link#0 is 5 for 1");
}

#[test]
fn rtl_may_not_finish_a_call_that_deadlocks() {
    let verdict = |source, call| verdict(&put(source), &sink(2), call);
    assert_eq!(verdict("one", finished(&[1], 1)), "only the RTL finishes");
    assert_eq!(verdict("one", finished(&[1, 1], 6)), "only the RTL finishes");
    assert_eq!(verdict("junk", finished(&[5, 1], 5)), "only the RTL finishes");
    assert_eq!(verdict("one", stopped(&[1])), "agrees");
}

#[test]
fn a_call_that_faults_is_not_compared() {
    let source =
        String::from("%ratio = arith.divui %one, %before : i32 ") + &put("ratio").repeat(2);
    let found = &compare(&source, &sink(2), &[finished(&[5, 5], 5)])[0];
    assert_eq!((found.0.ending, &*summary(found)), (Ending::Fault, "agrees"));
}

#[test]
fn an_uninitialised_token_may_be_anything_until_it_is_used() {
    let (unused, stored) = (put("one") + &put("junk"), put("junk"));
    assert_eq!(verdict(&unused, &sink(2), finished(&[1, 5], 1)), "agrees");
    let fault = |source: &str, call| compare(source, &sink(1), &[call])[0].0.diagnostics[0].code;
    assert_eq!(fault(&stored, finished(&[5], 5)), Code::Uninitialised);
    let branches = format!(
        "%odd = arith.trunci %junk : i32 to i1 scf.if %odd {{ {} }} {}",
        put("before"),
        put("one")
    );
    assert_eq!(fault(&branches, finished(&[0, 1], 0)), Code::Uninitialised);
}

#[test]
fn the_search_for_uninitialised_data_keeps_step_with_the_state_of_the_calls() {
    let made = [(1, 0), (2, 5), (3, 5), (4, 0), (5, 5), (7, 5)];
    let made = made.map(|(count, junk)| finished(&[count, junk], count));
    let found = compare(&(put("calls") + &put("junk")), &sink(2), &made);
    let found: Vec<String> = found.iter().map(summary).collect();
    assert_eq!(found[..5], ["agrees"; 5]);
    assert_eq!(found[5], "link#0 is 7 for 6");
}

#[test]
fn a_replay_goes_no_further_than_it_must_only_if_the_rtl_stopped() {
    let long = format!("affine.for %i = 0 to 1100000 {{}} {}", put("one"));
    let ending = |call| compare(&long, &sink(1), &[call])[0].0.ending;
    assert_eq!(
        (ending(stopped(&[])), ending(finished(&[1], 1))),
        (Ending::OutOfSteps, Ending::Finished)
    );
}
