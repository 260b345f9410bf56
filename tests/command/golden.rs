//! Holds what each command prints to the files in `tests/golden`, so that a change of structure can show
//! that it changes nothing. `UPDATE_GOLDEN=1` rewrites them, to be read before they are committed.
//!
//! A folder there has a `commands` file. Each line of it is a name, a colon and a command, which runs in
//! the root of the repository. The file of that name has what the command printed, and then each file
//! that it wrote in the folder `{out}`.

use std::fs;

use allo_sim_ir::transform::optimise;

use super::*;

/// The same for every design, or a list of digests.
const LEFT_OUT: [&str; 3] = ["testbench.h", "allo_support.h", ".emitted.json"];

fn assert_golden(path: &Path, found: &str) {
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        return fs::write(path, found).unwrap();
    }
    let wanted = fs::read_to_string(path).unwrap();
    assert!(
        found == wanted,
        "{} differs:\n{}",
        path.display(),
        diffy::create_patch(&wanted, found)
    );
}

fn transcript(line: &str) -> String {
    let folder = Folder::new();
    let out = folder.path("out").display().to_string();
    let mut command = folder.command("");
    command.args(line.split_whitespace().map(|word| word.replace("{out}", &out)));
    let output = command.current_dir(repository()).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let mut text = match line.contains("--json") {
        true => format!("{:#}\n", serde_json::from_str::<Value>(&printed).unwrap()),
        false => printed,
    };
    if line.contains("{out}") {
        let files = folder.contents("out").into_iter().filter(|it| !LEFT_OUT.contains(&&*it.0));
        text = files.map(|(name, contents)| format!("==> {name} <==\n{contents}")).collect();
    }
    assert!(
        !text.is_empty(),
        "`{line}` gives nothing: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    text
}

#[test]
fn each_command_prints_its_golden_file() {
    let folders = fs::read_dir(repository().join("tests/golden")).unwrap();
    let mut count = 0;
    for folder in folders.map(|entry| entry.unwrap().path()) {
        for line in fs::read_to_string(folder.join("commands")).unwrap().lines() {
            let (name, command) = line.split_once(": ").unwrap();
            assert_golden(&folder.join(name), &transcript(command));
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn the_optimiser_gives_its_golden_files() {
    for name in ["deadlock", "histogram"] {
        let text =
            fs::read_to_string(repository().join(format!("examples/{name}/design.mlir"))).unwrap();
        let mut design = allo_sim_mlir::parse(&text).unwrap().lower(None, &[]).unwrap().design;
        optimise(&mut design, allo_sim_ir::transform::passes::HARDWARE);
        let golden = repository().join(format!("tests/golden/{name}/optimised.mlir"));
        assert_golden(&golden, &allo_sim_mlir::print(&design));
    }
}
