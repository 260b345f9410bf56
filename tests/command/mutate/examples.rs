//! The campaigns in `examples`.

use allo_sim_mutants::{CampaignProgress, CampaignSource, Request};

use super::*;

/// Runs from another folder than the campaign's.
fn example(campaign: &str, flags: &str) -> Command {
    let mut command = Folder::new().command(&format!("mutate {flags}"));
    command.current_dir(repository()).arg(Path::new("examples").join(campaign));
    command
}

#[test]
fn each_patch_of_tilecore_is_caught_by_the_suite_and_in_the_way_that_is_expected() {
    let expected = std::fs::read(repository().join("examples/tilecore/expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    let expected = expected["mutants"].as_object().unwrap();
    let only: String = expected.keys().map(|name| format!(" --only {name}")).collect();
    let flags = format!("--json --stages static,bench,stress{only}");
    let report = report(example("tilecore/campaign.toml", &flags).assert(), "finished");
    assert_eq!(mutants(&report).len(), 24);
    for (name, wanted) in expected {
        let found = mutant(&report, name);
        assert_eq!(
            [&found["caught_by"][0], &found["how"]],
            [&wanted["killed_by"], &wanted["how"]],
            "{name}"
        );
        assert_eq!(found["outcome"], if wanted["how"].is_null() { "equivalent" } else { "caught" });
    }
}

#[test]
fn the_assemblers_false_premise_passes_every_suite_and_fails_in_rtl() {
    let numpy = Command::new("python3").args(["-c", "import numpy"]).output();
    if !numpy.is_ok_and(|it| it.status.success()) {
        return skip("python3 has no numpy");
    }
    if !have_verilator() {
        return;
    }
    let done = example("tilecore/campaign.toml", "--json --only claim_false").assert();
    let report = report(done, "finished");
    let found = mutant(&report, "claim_false");
    assert_eq!(row(found), "passed passed passed fault mismatch mismatch");
    assert_eq!(found["caught_by"], json!(["claims", "timed", "cosim"]));
    assert_eq!(found["stages"]["claims"]["code"], "harmful-claim");
    assert_eq!(
        report["only_in_rtl"],
        json!([{"name": "claim_false", "claims": "fault", "timed": "mismatch"}])
    );
}

#[test]
fn a_generated_claim_passes_every_suite_and_fails_in_rtl() {
    if !have_verilator() {
        return;
    }
    let name = "counter_0.bins.claim-widened-to-false";
    let done = example("histogram/campaign.toml", &format!("--only {name}")).assert().success();
    let text = String::from_utf8_lossy(&done.get_output().stdout);
    assert_has(&text, "-dependent = true\n    +dependent = false\n");
    assert_has(&text, "1 mutant passes static and bench, and fails in RTL:\n");
    assert_has(&text, &format!("- {name}: claims caught it too, timed caught it too\n"));
}

#[test]
fn only_the_unit_that_a_mutant_changes_is_compiled_again() {
    let compiled = |name: &str| {
        let campaign = CampaignSource::File(repository().join("examples/tilecore/generated.toml"));
        let progress = CampaignProgress::default();
        let (only, stages) = (vec![name.into()], vec!["bench".into()]);
        let results = allo_sim_mutants::run(
            &Request { campaign, only, stages, ..Request::default() },
            &progress,
        );
        assert_eq!(results.mutants.len(), 1, "{:?}", results.report.findings);
        progress.compiled_units()
    };
    // The 29 units and the top. A depth is no code, and the constant adds a line above every other unit.
    assert_eq!(
        [compiled("tilecore.to_load.depth-4-to-1"), compiled("fetch_0.body_start.0-to-1")],
        [30, 31]
    );
}
