//! Replaying another run's probes.

use allo_sim_ir::{Bits, Data, StreamId, Type, UnitId};
use allo_sim_sim::{Ending, Replayed, Replayer};
use allo_sim_testbench::{Tokens, Trace};

use crate::scripts::{Network, Script, Step, Style};

/// `u0` makes four attempts to put on a stream of depth 1, and `u1` four to get. `u1` hashes what it
/// gets as `hash * 11 + token + 11`, and every token is 0.
fn replay(puts: &[bool], gets: &[bool]) -> Replayed {
    let unit = |put| Script {
        steps: vec![Step { stream: 0, put, style: Style::Once }],
        rounds: Some(4),
        work: 0,
    };
    let design =
        Network { depths: vec![1], widths: vec![8], units: vec![unit(true), unit(false)] }.design();
    let (stream, mut trace) = (StreamId::from_u32(0), Trace::default());
    for (unit, answers) in [(1, puts), (2, gets)] {
        answers.iter().for_each(|&ready| {
            trace.probes.entry((UnitId::from_u32(unit), stream)).or_default().push(ready, 1)
        });
    }
    let elements = Data::zeros(Type::Int(8), puts.iter().filter(|&&ready| ready).count());
    trace.streams.insert(stream, Tokens { elements, cycles: Vec::new(), positions: Vec::new() });
    Replayer::new(design.clone(), &Default::default(), Default::default())
        .unwrap()
        .call(&crate::zeros(&design), &trace, None)
        .unwrap()
}

#[test]
fn recorded_failures_are_forced_and_successes_need_no_room() {
    let replayed = replay(&[true, true, false, true], &[false, false, true, true]);
    assert_eq!(replayed.outcome.ending, Ending::Finished);
    assert_eq!(replayed.trace.streams[&StreamId::from_u32(0)].positions.len(), 3);
    assert_eq!(replayed.outcome.arguments[1].get(0), Bits::from(11 * 11 + 11u64));
}

#[test]
fn a_success_waits_for_a_token_that_never_comes_and_a_short_script_stops_its_unit() {
    assert_eq!(
        replay(&[true, false, false, false], &[true, true, false, false]).outcome.ending,
        Ending::Deadlock
    );
    assert_ne!(replay(&[true; 3], &[false; 4]).outcome.ending, Ending::Finished);
}
