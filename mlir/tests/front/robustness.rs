//! Damaged designs are refused or lowered, and never panic. `fuzz/` does the same at length.

use allo_sim_ir::Failure;
use allo_sim_mlir::print;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, TestRunner};

use crate::{lower, samples};

const AWKWARD: [&str; 12] = [
    "",
    "0",
    "1",
    "-1",
    "9223372036854775807",
    "-9223372036854775808",
    "?",
    "i1",
    "f16",
    "index",
    "é",
    "\"",
];

/// Words and single marks, which together make up `text`.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || "%._".contains(it);
    let split = |run| {
        let (word, mark) = str::split_at(run, str::trim_end_matches(run, |it| !is_word(it)).len());
        [word, mark]
    };
    text.split_inclusive(|it| !is_word(it))
        .flat_map(split)
        .filter(|piece| !piece.is_empty())
        .collect()
}

#[test]
fn no_damage_to_a_design_causes_a_panic_or_breaks_a_rule_of_the_core() {
    let samples: Vec<String> = samples().into_iter().filter(|text| text.len() < 5000).collect();
    let config = Config { cases: 6000, failure_persistence: None, ..Config::default() };
    let edits = prop::collection::vec(any::<(Index, Index, bool)>(), 1..3);
    let accepted = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), edits), |(sample, edits)| {
        let mut pieces = pieces(sample.get::<String>(&samples));
        let places: Vec<usize> =
            (0..pieces.len()).filter(|&it| !pieces[it].trim().is_empty()).collect();
        for (place, source, is_similar) in edits {
            // A piece that starts alike is likely to get past the parser.
            let place = *place.get(&places);
            let similar: Vec<&str> =
                pieces.iter().copied().filter(|it| it.get(..1) == pieces[place].get(..1)).collect();
            pieces[place] = source.get::<&str>(if is_similar { &similar } else { &AWKWARD });
        }
        match lower(&pieces.concat()) {
            Err(Failure::Internal(bug)) => prop_assert!(false, "{bug} in\n{}", pieces.concat()),
            Ok(lowered) => {
                accepted.set(accepted.get() + 1);
                prop_assert_eq!(lower(&print(&lowered.design)).err(), None);
            }
            Err(_) => {}
        }
        Ok(())
    });
    outcome.unwrap();
    assert!((300..5700).contains(&accepted.get()), "{} were accepted", accepted.get());
}
