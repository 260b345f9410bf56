use allo_sim_ir::rules::{self, Contract};
use allo_sim_ir::{Design, Failure, Op, OpKind, UnitId};

use crate::{assert_says, codes, diagnostics, examine, lower};

/// A region with the streams `x` and `y` of this depth, and units `u0`, `u1` and so on. A unit is a
/// list of deeds such as `put:x`, and is handed the streams that it names.
fn region(depth: usize, units: &[&str]) -> String {
    let ty = format!("!allo.stream<i32, {depth}>");
    let mut text =
        "memref.global \"private\" @__stateful_top_total_1 : memref<i32> = dense<0> {static}\n"
            .to_owned();
    let mut calls = String::new();
    for (number, deeds) in units.iter().enumerate() {
        let ports: Vec<_> =
            ["x", "y"].into_iter().filter(|it| deeds.contains(&format!(":{it}"))).collect();
        let list = |item: &dyn Fn(&str) -> String| {
            ports.iter().map(|it| item(it)).collect::<Vec<_>>().join(", ")
        };
        text += &format!(
            "func.func @u{number}({}) attributes {{df.kernel}} {{\n",
            list(&|it| format!("%{it}: {ty}"))
        );
        text += "%c = arith.constant 1 : i32\n%g = memref.get_global @__stateful_top_total_1 : memref<i32>\n";
        for (k, deed) in deeds.split(' ').enumerate() {
            text += &match deed.split_once(':').unwrap_or((deed, "")) {
                ("put", s) => format!("allo.stream_put(%{s}, [], %c) : {ty} contains i32\n"),
                ("get", s) => format!("%{k} = allo.stream_get(%{s}, []) : {ty} -> i32\n"),
                ("poll", s) => {
                    format!("%{k}:2 = \"allo.stream_try_get\"(%{s}) : ({ty}) -> (i32, i1)\n")
                }
                (ask @ ("empty" | "full"), s) => {
                    format!("%{k} = \"allo.stream_{ask}\"(%{s}) : ({ty}) -> i1\n")
                }
                ("write", _) => "affine.store %c, %g[] : memref<i32>\n".into(),
                ("read", _) => format!("%{k} = affine.load %g[] : memref<i32>\n"),
                _ => String::new(),
            };
        }
        text += "return\n}\n";
        calls += &format!(
            "call @u{number}({}) : ({}) -> ()\n",
            list(&|it| format!("%{it}")),
            list(&|_| ty.clone())
        );
    }
    text += "func.func @top() attributes {dataflow} {\n";
    for stream in ["x", "y"].into_iter().filter(|it| *it == "x" || calls.contains("%y")) {
        text += &format!("%{stream} = allo.stream_construct() {{name = \"{stream}\"}} : {ty}\n");
    }
    text + &calls + "return\n}\n"
}

fn design(depth: usize, units: &[&str]) -> Design {
    lower(&region(depth, units)).unwrap()
}

/// The region of `units`, in which the unit of each number starts the batches one after another.
/// The top is number 0, and `u0` number 1.
fn staged(units: &[&str], starts: &[(u32, &[&[u32]])]) -> Design {
    let mut design = design(2, units);
    design.units[Design::TOP].body.ops.retain(|op| !matches!(op.kind, OpKind::Run(_)));
    for &(parent, batches) in starts {
        let parent = UnitId::from_u32(parent);
        for batch in batches {
            let batch: Vec<_> = batch.iter().copied().map(UnitId::from_u32).collect();
            batch.iter().for_each(|&child| design.units[child].parent = Some(parent));
            design.units[parent].body.ops.push(Op::new(OpKind::Run(batch), [], Default::default()));
        }
    }
    design
}

#[track_caller]
fn assert_finds(units: &[&str], wanted: &str) {
    assert_eq!(codes(&diagnostics(&design(2, units))), wanted);
}

#[test]
fn a_port_has_one_direction() {
    assert_finds(&["full:x put:x", "empty:x get:x"], "");
    assert_finds(&["put:x get:x", "get:x"], "mixed-direction multiple-consumers");
    assert_finds(&["put:x get:x", "empty:x"], "own-stream?");
    assert_finds(&["put:x get:x"], "own-stream?");
    assert_finds(&["put:x empty:x"], "own-stream? unread-stream?");
}

#[test]
fn a_stream_has_one_producer_and_one_consumer() {
    assert_finds(&["put:x put:x", "get:x get:x"], "");
    assert_finds(&["put:x", "put:x", "get:x"], "multiple-producers");
    assert_finds(&["put:x", "get:x", "poll:x"], "multiple-consumers");
}

#[test]
fn a_question_at_the_wrong_end_is_only_warned_of() {
    for (units, question) in [
        (["empty:x put:x", "get:x"], "is empty, which"),
        (["put:x", "full:x get:x"], "is full, which"),
    ] {
        let found = diagnostics(&design(2, &units));
        assert_eq!(codes(&found), "mixed-direction?");
        assert_says(&found[0], &[question]);
    }
}

#[test]
fn units_may_take_turns_at_one_end() {
    let finds =
        |units: &[&str], starts: &[(u32, &[&[u32]])]| codes(&diagnostics(&staged(units, starts)));
    let (two, nested) = (["put:x", "put:x", "get:x"], ["idle", "put:x", "put:x", "get:x"]);
    assert_eq!(finds(&two, &[(0, &[&[1], &[2, 3]])]), "");
    assert_eq!(finds(&two, &[(0, &[&[1, 3]]), (1, &[&[2]])]), "");
    assert_eq!(finds(&nested, &[(0, &[&[1, 4]]), (1, &[&[2], &[3]])]), "");
    assert_eq!(finds(&nested, &[(0, &[&[1, 4]]), (1, &[&[2, 3]])]), "multiple-producers");
    assert_eq!(finds(&nested, &[(0, &[&[1, 3, 4]]), (1, &[&[2]])]), "multiple-producers");
    assert_eq!(finds(&["put:x get:x", "get:x"], &[(0, &[&[1]]), (1, &[&[2]])]), "own-stream?");
}

#[test]
fn only_the_units_that_can_meet_are_named() {
    let found =
        diagnostics(&staged(&["put:x", "put:x", "put:x", "get:x"], &[(0, &[&[1], &[2, 3, 4]])]));
    assert_says(&found[0], &["2 units", "`u1`", "`u2`"]);
    assert!(!format!("{found:?}").contains("`u0`"));
}

#[test]
fn a_cycle_through_a_later_turn_is_found() {
    let design = staged(&["put:x", "put:x get:y", "get:x put:y"], &[(0, &[&[1], &[2, 3]])]);
    let found = examine(&design);
    assert_eq!(codes(&found.diagnostics), "");
    assert!(found.obligations[0].statement.contains("`x` and `y`"));
}

#[test]
fn calls_of_one_function_may_take_turns_at_its_state() {
    for (batches, wanted) in [(&[&[1][..], &[2]][..], ""), (&[&[1, 2]], "shared-stateful?")] {
        let mut design = staged(&["write put:x", "write get:x"], &[(0, batches)]);
        assert_eq!(codes(&diagnostics(&design)), "shared-stateful?");
        design.units.values_mut().skip(1).for_each(|unit| unit.function = "u".into());
        assert_eq!(codes(&diagnostics(&design)), wanted);
    }
}

#[test]
fn only_a_sure_wait_on_an_unwritten_stream_is_refused() {
    assert_finds(&["get:x"], "unwritten-stream");
    assert_finds(&["poll:x"], "unwritten-stream?");
    assert_finds(&["empty:x"], "unwritten-stream?");
    assert_finds(&["put:x"], "unread-stream?");
}

#[test]
fn streams_that_nothing_touches_are_one_note() {
    let found = diagnostics(&design(2, &["hold:x hold:y"]));
    assert_eq!(codes(&found), "untouched-streams.");
    assert_says(&found[0], &["`x` and `y`"]);
}

#[test]
fn a_port_that_is_never_used_dangles() {
    assert_finds(&["put:x", "get:x", "hold:x"], "dangling-port?");
}

#[test]
fn a_cycle_needs_capacity() {
    let mut ring = design(0, &["put:x get:y", "get:x put:y"]);
    assert_eq!(codes(&diagnostics(&ring)), "zero-capacity-cycle");
    ring.streams.values_mut().next().unwrap().depth = 1;
    assert_eq!(codes(&diagnostics(&ring)), "zero-depth?");
    assert_finds(&["put:x get:y", "get:x put:y"], "");
}

#[test]
fn only_a_netlist_with_a_cycle_owes_freedom_from_deadlock() {
    assert_eq!(examine(&design(2, &["put:x put:y", "get:x get:y"])).obligations, []);
    let contract = Contract { deadlock_because: Some("one credit".into()), ..Contract::default() };
    let owed = rules::examine(&design(2, &["put:x get:y", "get:x put:y"]), &contract).obligations;
    let owed: Vec<_> = owed.iter().map(|it| (it.kind, it.because.as_deref())).collect();
    assert_eq!(owed, [("deadlock-freedom", Some("one credit"))]);
}

#[test]
fn a_consumer_that_is_called_first_is_warned_of() {
    assert_finds(&["get:x", "put:x"], "consumer-first?");
    assert_finds(&["get:x get:y", "put:x put:y"], "consumer-first?");
}

#[test]
fn state_that_is_written_and_shared_is_warned_of() {
    assert_finds(&["write put:x", "get:x read"], "shared-stateful?");
    assert_finds(&["write read put:x", "get:x"], "");
    assert_finds(&["read put:x", "get:x read"], "");
}

#[test]
fn wiring_that_disagrees_and_recursion_are_refused() {
    let good = region(2, &["put:x", "get:x"]);
    let (producer, rest) = good.split_at(good.find("func.func @u1").unwrap());
    for (from, to, code) in [
        ("i32, 2>", "i32, 3>", "wiring-mismatch"),
        ("@u0(", "@u0(%extra: i32, ", "wiring-mismatch"),
        ("return", "call @u0(%x) : (!allo.stream<i32, 2>) -> ()\nreturn", "recursive-call"),
    ] {
        match lower(&(producer.replace(from, to) + rest)) {
            Err(Failure::Refused(errors)) => assert_eq!(codes(&errors), code),
            other => panic!("{other:?}"),
        }
    }
}
