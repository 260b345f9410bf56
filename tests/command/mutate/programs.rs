//! Mutants that change the calls.

use super::*;

#[test]
fn a_programs_files_replace_those_of_their_names_or_all_of_one_suite() {
    let programs = "[[program]]\nname = 'by_name'\nfolder = 'other'
        [[program]]\nname = 'whole'\nsuite = 'weak'\ncalls = ['other/*.in.json']
        [[program]]\nname = 'unchecked'\ncalls = [{input = 'other/strong.in.json'}]";
    let folder = Folder::with_campaign("", programs);
    std::fs::create_dir(folder.path("other")).unwrap();
    folder.call("other/strong", [1, 2, 3, 400], [1, 2, 3, 400]);
    let report = folder.json(&format!("mutate c.toml {SOFT}"), "survivors");
    let rows: Vec<String> = mutants(&report).iter().map(row).collect();
    assert_eq!(rows, ["passed passed mismatch", "passed mismatch passed", "passed passed passed"]);
    assert_has(
        &mutants(&report)[0]["diff"],
        "Files strong.in.json and other/strong.in.json differ",
    );

    // Without expected values of its own, it is held to the suite's.
    std::fs::remove_file(folder.path("other/strong.out.json")).unwrap();
    folder.edit("c.toml", "'other/*.in.json'", "{}");
    let report = folder.json(&format!("mutate c.toml {SOFT} --only by_name"), "finished");
    assert_has(&mutants(&report)[0]["stages"]["strong"]["message"], "expected -70000");
}

#[cfg(unix)]
#[test]
fn a_command_runs_in_the_campaigns_folder_with_no_shell() {
    let programs =
        "[[program]]\nname = 'copy'\ncommand = ['cp', 'a b;$c.in.json', '{out}/weak.in.json']
        [[program]]\nname = 'failing'\ncommand = ['./fail', '{out}']
        [[program]]\nname = 'absent'\ncommand = ['./absent', '{out}']
        [[program]]\nname = 'idle'\ncommand = ['cp', 'weak.in.json', '{out}']";
    let folder = Folder::with_campaign("", programs);
    folder.call("a b;$c", [9, 9, 9, 9], [0; 4]);
    folder.write_script("fail", "echo noise; echo out of ideas >&2; exit 7");
    let mut command = folder.command(&format!("mutate {SOFT} --json"));
    let report = report(
        command.current_dir(repository()).arg(folder.path("c.toml")).assert(),
        "inconclusive",
    );
    assert_eq!(row(mutant(&report, "copy")), "passed mismatch passed");
    assert_eq!(mutant(&report, "copy")["stages"]["weak"]["call"], "{out}/weak.in.json");
    for (name, why) in
        [("failing", "out of ideas"), ("absent", "cannot run"), ("idle", "changes no call")]
    {
        assert_eq!(mutant(&report, name)["outcome"], "unbuildable");
        assert_has(&mutant(&report, name)["stages"]["static"]["message"], why);
    }
}

#[test]
fn a_file_whose_name_two_different_calls_have_replaces_neither() {
    let tables = "[[suite]]\nname = 'more'\ncalls = ['more/weak.in.json']
        [[program]]\nname = 'vague'\nfolder = 'other'";
    let folder = Folder::with_campaign("", tables);
    for name in ["more", "other"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    folder.call("more/weak", [5, 6, 7, 8], [5, 6, 7, 8]);
    folder.write("other/weak.in.json", folder.read("more/weak.in.json"));
    let report = folder.json("mutate c.toml --stages weak,more", "inconclusive");
    assert_has(&found(&report, "unbuildable")[0]["message"], "replace both weak.in.json and more");
}
