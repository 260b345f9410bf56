//! A `get` or a `put` makes no test only where a probe has just shown that it cannot wait.

use allo_sim_sim::{Ending, Engine, Options};

use crate::{lower, on, run, simulator, zeros};

/// Makes `body` in a unit that has put one token on each of `a` and `b`, whose depth is one. Gives how the
/// call ends, and the operations that make no test.
fn after_one_token(body: &str) -> (Ending, usize) {
    let ty = "!allo.stream<i32, 1>";
    let mut body = body.to_owned();
    for stream in ["a", "b"] {
        let mut spell = |short: &str, long: String| {
            body = body.replace(&format!("{short}({stream})"), &long);
        };
        spell("get", format!("allo.stream_get(%{stream}, []) : {ty} -> i32\n"));
        spell("put", format!("allo.stream_put(%{stream}, [], %one) : {ty} contains i32\n"));
        spell("empty", format!("allo.stream_empty(%{stream}, []) : {ty} -> i1\n"));
        spell("full", format!("allo.stream_full(%{stream}, []) : {ty} -> i1\n"));
    }
    let design = lower(&format!(
        "func.func @top(%zero: i1) {{
           %true = arith.constant true
           %one = arith.constant 1 : i32
           %a = allo.stream_construct() : {ty}
           %b = allo.stream_construct() : {ty}
           allo.stream_put(%a, [], %one) : {ty} contains i32
           allo.stream_put(%b, [], %one) : {ty} contains i32
           {body}
           return
         }}"
    ));
    let mut fast = simulator(&design, &on(Engine::Fast));
    let outcome = fast.call(&zeros(&design)).unwrap();
    let observed = run(&design, &Options { record: true, ..on(Engine::Fast) });
    assert_eq!((outcome.tokens, outcome.diagnostics), (observed.tokens, observed.diagnostics));
    (outcome.ending, fast.optimisations().guarded_moves)
}

const HAS_TOKEN: &str = "%e = empty(a) %has = arith.xori %e, %true : i1\n";

#[test]
fn an_end_that_a_condition_shows_to_be_ready_is_not_tested_again() {
    for (body, guarded) in [
        (format!("{HAS_TOKEN} scf.if %has {{ %x = get(a) }}"), 1),
        ("%e = empty(a) scf.if %e { } else { %x = get(a) %y = get(b) }".into(), 1),
        (
            "%e = empty(a) %f = empty(b) %either = arith.ori %e, %f : i1
             scf.if %either { } else { %x = get(a) %y = get(b) }"
                .into(),
            2,
        ),
        (
            format!(
                "%y = get(b) {HAS_TOKEN} %f = full(b) %room = arith.xori %f, %true : i1
                 %both = arith.andi %has, %room : i1
                 scf.if %both {{ %x = get(a) put(b) }}"
            ),
            2,
        ),
        (
            "scf.while : () -> () { %e = empty(a) scf.condition(%e) } do { scf.yield }
             %x = get(a)"
                .into(),
            1,
        ),
    ] {
        assert_eq!(after_one_token(&body), (Ending::Finished, guarded), "{body}");
    }
}

#[test]
fn an_end_that_may_have_moved_since_or_was_not_shown_to_be_ready_still_waits() {
    for (body, guarded) in [
        ("scf.if %has { %x = get(a) %y = get(a) }", 1),
        ("%x = get(a) scf.if %has { %y = get(a) }", 0),
        ("scf.if %has { affine.for %i = 0 to 200 { %x = get(a) } }", 0),
        (
            "scf.if %has { %go = arith.xori %zero, %true : i1 scf.if %go { %x = get(a) } %y = get(a) }",
            1,
        ),
        ("scf.if %has { put(a) }", 0),
        (
            "%x = get(b) %f = empty(b) %some = arith.andi %e, %f : i1 scf.if %some { } else { %y = get(b) }",
            0,
        ),
        ("%x = get(a) %f = empty(a) scf.if %f { %y = get(a) }", 0),
    ] {
        let body = format!("{HAS_TOKEN} {body}");
        assert_eq!(after_one_token(&body), (Ending::Deadlock, guarded), "{body}");
    }
}
