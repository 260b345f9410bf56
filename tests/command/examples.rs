//! The commands that the examples show.

use super::*;

#[test]
fn the_commands_in_the_examples_readme_do_what_it_says() {
    let readme = std::fs::read_to_string(repository().join("examples/README.md")).unwrap();
    let readme = readme.replace("\\\n", "");
    let commands = readme.lines().filter_map(|line| line.strip_prefix("allo-sim "));
    // The campaigns have tests of their own.
    let commands = commands.filter(|line| !line.starts_with("mutate"));
    let verdicts = [
        &["finished"][..],
        &["finished"],
        &["deadlock", "finished", "finished"],
        &["finished", "mismatch", "fault", "finished"],
        &["finished", "finished", "fault"],
    ]
    .concat();
    assert_eq!(commands.clone().count(), verdicts.len());
    for (line, verdict) in commands.zip(verdicts) {
        if line.starts_with("cosim") && !have_verilator() {
            continue;
        }
        let mut command = Command::new(BINARY);
        command.current_dir(repository()).args(line.split_whitespace()).arg("--json");
        command.env("ALLO_SIM_CACHE", cache());
        report(command.assert(), verdict);
    }
}
