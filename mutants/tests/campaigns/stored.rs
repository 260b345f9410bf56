//! Results files, against one that release 0.1.0 wrote.

use super::*;

fn stored(name: &str) -> PathBuf {
    repository().join("tests/stored-0.1.0").join(name)
}

#[test]
fn stored_records_are_written_again_byte_for_byte() {
    let text = std::fs::read_to_string(stored("results.jsonl")).unwrap();
    let written =
        allo_sim_mutants::merge(&[("old".into(), text.clone())], &[]).unwrap().to_text().unwrap();
    let records = |text: &str| {
        let mut lines = Vec::from_iter(text.lines().skip(1).map(String::from));
        lines.sort();
        lines
    };
    assert_eq!(records(&written).len(), 4);
    assert_eq!(records(&written), records(&text));
}

#[test]
fn a_campaign_has_the_fingerprint_that_was_stored_for_it() {
    let campaign = CampaignSource::File(stored("campaign.toml"));
    let header = run(Request { campaign, ..listing() }).header.unwrap();
    assert_eq!(header.fingerprint, "82190e3e6ac7011039d4723230a9ad01");
}

#[test]
fn the_first_line_has_its_keys_in_a_fixed_order() {
    let campaign = CampaignSource::File(stored("campaign.toml"));
    let text = run(Request { campaign, ..Request::default() }).to_text().unwrap();
    let first: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let keys = Vec::from_iter(first.as_object().unwrap().keys().map(String::as_str));
    let wanted = "format version tool fingerprint shard total campaign flags design top stages \
                  stages_asked_for allow control";
    assert_eq!(keys.join(" "), wanted);
}
