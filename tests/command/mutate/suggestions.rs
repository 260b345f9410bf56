//! `--suggest`: tests for the survivors.

use super::*;

const WEAK: &str = "mutate c.toml --stages static,weak";

fn survivors(report: &Value) -> Vec<&Value> {
    mutants(report).iter().filter(|it| it["outcome"] == "survived").collect()
}

#[test]
fn the_suggested_suites_catch_the_survivors_as_they_say() {
    let folder = Folder::with_campaign(
        "",
        "[generate]\nkinds = ['constant', 'comparison', 'blocking', 'width']",
    );
    let report = folder.json(&format!("{WEAK} --suggest more --runs 1000"), "survivors");
    let (found, left): (Vec<&Value>, Vec<&Value>) =
        survivors(&report).into_iter().partition(|it| !it["suggestion"]["how"].is_null());
    assert!(found.len() >= 4, "{report:#}");
    // `link` has room for every token.
    assert!(left.iter().any(|it| it["kind"] == "blocking" && it["suggestion"]["runs"] == 1000));
    let suites: Vec<&str> =
        found.iter().map(|it| it["suggestion"]["suite"].as_str().unwrap()).collect();
    folder.write("c.toml", folder.read("c.toml") + &suites.concat());
    let names: Vec<&str> = found.iter().map(|it| it["name"].as_str().unwrap()).collect();
    let again = folder.json(&format!("{WEAK},{}", names.join(",")), "survivors");
    assert_eq!(survivors(&again).len(), left.len());
    for (name, first) in names.iter().zip(found) {
        assert_eq!(
            mutant(&again, name)["stages"][name]["result"],
            first["suggestion"]["how"],
            "{name}"
        );
    }
}

#[test]
fn a_test_keeps_to_its_ranges_and_replaces_no_other_file() {
    let folder = Folder::with_patches("");
    folder.patch("late", "constant 100", "constant 5000");
    let line = format!("{WEAK} --suggest more --runs 500");
    assert_has(
        folder.text(&format!("{line} --range arg0=0..100"), 1).0,
        "no test found in 500 runs",
    );
    assert_eq!(folder.invalid(&format!("{line} --range arg9=0..1"))["code"], "unknown-array");
    assert_eq!(folder.invalid(&format!("{WEAK} --runs 5"))["code"], "usage");
    folder.write("more/late.in.json", "mine");
    assert_has(
        folder.text(&line, 1).0,
        "a test that catches it as a mismatch is more/late-2.in.json",
    );
    assert_eq!(folder.read("more/late.in.json"), "mine");
    let largest = |file, key| {
        folder.read_json(file)[key].as_array().unwrap().iter().filter_map(Value::as_i64).max()
    };
    assert_eq!(
        [largest("more/late-2.in.json", "arg0"), largest("more/late-2.out.json", "arg1")],
        [Some(101), Some(100)]
    );
}

#[test]
fn a_merge_writes_the_tests_that_its_shards_found() {
    let folder = Folder::with_patches("");
    folder.patch("late", "constant 100", "constant 5000");
    folder.json(&format!("{WEAK} --suggest whole"), "survivors");
    folder.json(&format!("{WEAK} --suggest unused --shard 1/1"), "survivors");
    folder.json("mutate --merge c.1-of-1.jsonl --suggest merged", "survivors");
    assert_eq!(
        (folder.contents("merged").len(), folder.contents("merged")),
        (2, folder.contents("whole"))
    );
}
