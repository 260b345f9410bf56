//! No output is written in a format that its name contradicts.

use super::*;

/// Each command line ends with its flag. Then come names that it refuses, and names that it takes.
const FLAGS: [(&str, &[&str], &[&str]); 14] = [
    ("run stuck.mlir --depth bypass=12 --record", &["a.vcd", "a.log"], &["a.npz", "a.json"]),
    ("run divide.mlir -i in.json --output", &["a.tsv", "a.log", "a.MAT"], &["a.NPZ", "a.npy", "a"]),
    ("run divide.mlir -i in.json --junit", &["a.json", "a.html"], &["a.xml", "a.txt"]),
    ("run divide.mlir -i in.json --report", &["a.pdf"], &["a.html"]),
    ("run divide.mlir -i in.json --timed --wave", &["a.ghw"], &["a.vcd", "a.fst"]),
    (
        "run divide.mlir -i in.json --timed --trace",
        &["a.vcd", "a.json", "a.log.gz"],
        &["a.log", "a.trace"],
    ),
    ("size stuck.mlir -o", &["a.json", "a.npz"], &["a.toml"]),
    ("emit divide.mlir --target dot -o", &["a.svg", "a.mlir"], &["a.dot", "a.gv"]),
    ("emit divide.mlir --target mlir -o", &["a.v", "a.cpp"], &["a.mlir", "a.ir"]),
    ("emit divide.mlir --target verilog -o", &["a.v", "a.zip"], &["a", "a.prj"]),
    ("mutate --init divide.mlir", &["a.yaml"], &["a.toml"]),
    ("mutate c.toml --junit", &["a.json"], &["a.xml"]),
    ("mutate c.toml --results", &["a.json", "a.csv"], &["a.jsonl", "a"]),
    ("mutate c.toml --report", &["a.xml"], &["a.html"]),
];

#[test]
fn every_flag_refuses_a_name_that_promises_another_format() {
    for (line, refused, taken) in FLAGS {
        let folder = Folder::new();
        let suite = "suite = [{name = 'a', calls = 'in.json'}]\ngenerate = {kinds = ['operator']}";
        folder.write("c.toml", format!("design = 'divide.mlir'\nstages = ['a']\n{suite}"));
        for name in refused {
            folder.invalid(&format!("{line} {name}"));
            assert!(!folder.path(name).exists(), "{line} {name}");
        }
        for name in taken {
            folder.json(&format!("{line} {name}"), "finished");
            assert!(folder.path(name).exists(), "{line} {name}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_would_be_printed_on_a_stream_that_an_output_takes_goes_to_the_other() {
    let folder = Folder::new();
    let file = || std::fs::File::create(folder.path("sent")).unwrap();
    let done =
        folder.command("run stuck.mlir --junit /dev/stderr").stderr(file()).output().unwrap();
    assert_has(String::from_utf8_lossy(&done.stdout), "error[deadlock]");
    let done =
        folder.command("run stuck.mlir --junit /dev/stdout").stdout(file()).output().unwrap();
    assert_has(String::from_utf8_lossy(&done.stderr), "deadlock: stuck.mlir");
    assert!(folder.read("sent").ends_with("</testsuites>\n"));
}
