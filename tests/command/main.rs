//! The `allo-sim` binary, driven as users drive it.

mod alone;
mod calls;
mod checks;
mod claims;
mod costs;
mod coverage;
mod dataflow;
mod depths;
mod emitted;
mod examples;
mod faults;
mod fences;
mod fuzz;
mod hardware;
mod hls;
mod loopschedule;
mod mutate;
mod orders;
mod output_names;
mod overflow;
mod page;
mod process;
mod proofs;
mod reports;
mod retimed;
mod root_cause;
mod rules;
mod scoreboard;
mod sized_file;
mod solution;
mod sources;
mod stages;
mod stalling;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod timed;
mod variables;
mod vectors;
mod vendor;
mod waves;
mod wrappers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;
use tempfile::TempDir;

use support::{cache, have_headers, have_verilator, repository, skip};

const BINARY: &str = env!("CARGO_BIN_EXE_allo-sim");
const ENGINES: [&str; 2] = ["fast", "threads"];

/// `arg1[i] = 100 / arg0[i]`, for three elements.
const DIVIDE: &str = r#"func.func @top(%a: memref<3xi32>, %b: memref<3xi32>) attributes {itypes = "ss"} {
  %hundred = arith.constant 100 : i32
  affine.for %i = 0 to 3 {
    %0 = affine.load %a[%i] : memref<3xi32>
    %1 = arith.divsi %hundred, %0 : i32 loc("kernel.py":7:12)
    affine.store %1, %b[%i] : memref<3xi32>
  }
  return
}
"#;

/// A folder of one test's own, in which commands run.
struct Folder(TempDir);

impl Folder {
    /// It has `divide.mlir` with a call, and `stuck.mlir`, whose `bypass` needs depth 12.
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("divide.mlir", DIVIDE);
        folder.write("in.json", r#"{"arg0": [1, -7, 50], "arg1": [0, 0, 0]}"#);
        folder.write("out.json", r#"{"arg1": [100, -14, 2]}"#);
        folder.copy("examples/deadlock/design.mlir", "stuck.mlir");
        folder
    }

    /// It also has the histogram, with calls in which an index repeats at once, late, and never.
    fn with_histogram() -> Self {
        let folder = Self::new();
        folder.copy("examples/histogram/design.mlir", "histogram.mlir");
        folder.copy("examples/histogram/in.json", "repeats.json");
        folder.copy("examples/histogram/out.json", "counts.json");
        folder.copy("examples/histogram/repair.toml", "repair.toml");
        for (name, indices) in
            [("distinct.json", [4, 1, 6, 5, 0, 2, 7, 3]), ("late.json", [6, 1, 4, 6, 0, 2, 7, 3])]
        {
            folder.write(name, format!(r#"{{"arg0": {indices:?}, "arg1": {:?}}}"#, [0; 8]));
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// A shell writes it: a file that this process has had open for writing may be too busy to run.
    #[cfg(unix)]
    fn write_script(&self, name: &str, body: &str) {
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        Command::new("sh").args(["-c", write]).arg(self.path(name)).arg(body).assert().success();
    }

    /// Makes a cache called `name`, with only Verilator's runtime from the shared one.
    #[cfg(unix)]
    fn share_runtime(&self, name: &str) -> PathBuf {
        let copy = "cd \"$1\" && for it in */runtime-*[0-9a-f]/; do mkdir -p \"$2/$it\" && cp \"$it\"* \"$2/$it\"; done";
        Command::new("sh")
            .args(["-c", copy, "sh"])
            .args([cache(), self.path(name)])
            .assert()
            .success();
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces the first `old`, which the file must have.
    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) {
        assert_has(self.read(name), old);
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    #[track_caller]
    fn edit_all(&self, name: &str, old: &str, new: &str) {
        assert_has(self.read(name), old);
        self.write(name, self.read(name).replace(old, new));
    }

    fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The text of each file in a folder, by its name.
    fn contents(&self, name: &str) -> BTreeMap<String, String> {
        let files = std::fs::read_dir(self.path(name)).unwrap().flatten();
        let read = |path| std::fs::read_to_string(path).unwrap();
        files.map(|file| (file.file_name().into_string().unwrap(), read(file.path()))).collect()
    }

    fn copy(&self, from: &str, name: &str) {
        std::fs::copy(repository().join(from), self.path(name)).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        self.command_under("", line)
    }

    /// `starter` is a command that runs the one that follows it, such as `nohup`.
    fn command_under(&self, starter: &str, line: &str) -> Command {
        let mut words = starter.split_whitespace().chain([BINARY]).chain(line.split_whitespace());
        let mut command = Command::new(words.next().unwrap());
        command
            .current_dir(self.0.path())
            .args(words)
            .env("ALLO_SIM_CACHE", cache())
            .env_remove("ALLO_SIM_VERILATOR")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// Standard output and standard error.
    fn text(&self, line: &str, code: i32) -> (String, String) {
        let done = self.command(line).assert().code(code);
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        (text(&done.get_output().stdout), text(&done.get_output().stderr))
    }

    #[track_caller]
    fn json(&self, line: &str, verdict: &str) -> Value {
        report(self.command(line).arg("--json").assert(), verdict)
    }

    /// The first diagnostic of a command that is invalid.
    #[track_caller]
    fn invalid(&self, line: &str) -> Value {
        self.json(line, "invalid")["diagnostics"][0].clone()
    }
}

/// The report of a command that must have ended with `verdict`, and with its exit code.
#[track_caller]
fn report(done: Assert, verdict: &str) -> Value {
    let output = done.get_output();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{done}"));
    assert_eq!(
        (&report["schema"], report["verdict"].as_str()),
        (&1.into(), Some(verdict)),
        "{report:#}"
    );
    done.code(match verdict {
        "finished" | "accepted" => 0,
        "invalid" => 2,
        "inconclusive" => 3,
        "error" => 4,
        _ => 1,
    });
    report
}

/// The diagnostics that have this code.
fn found<'a>(report: &'a Value, code: &str) -> Vec<&'a Value> {
    report["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] == code).collect()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
