//! The `mutate` command. Campaign files and generated mutants are tested in `mutants/tests`.

mod examples;
mod files;
mod outcomes;
mod programs;
mod proofs;
mod resuming;
mod suggestions;

use serde_json::json;

use super::*;

/// Sends four numbers, and clamps them to 100 on arrival. `link` must hold all four.
const RELAY: &str = include_str!("../../designs/relay.mlir");
/// The stages that need no hardware.
const SOFT: &str = "--stages static,weak,strong";

impl Folder {
    /// It has `relay.mlir`, and `c.toml` with `settings` above its suites and `tables` below them.
    /// Only the suite `strong` has a number to clamp.
    fn with_campaign(settings: &str, tables: &str) -> Self {
        let folder = Self::new();
        folder.write("relay.mlir", RELAY);
        folder.call("weak", [3, 1, 4, 2], [3, 1, 4, 2]);
        folder.call("strong", [-70000, 101, 100, 9], [-70000, 100, 100, 9]);
        let suite = |name| format!("[[suite]]\nname = '{name}'\ncalls = ['{name}.in.json']\n");
        let suites = suite("weak") + &suite("strong");
        folder.write("c.toml", format!("design = 'relay.mlir'\n{settings}\n{suites}{tables}\n"));
        folder
    }

    fn with_patches(settings: &str) -> Self {
        Self::with_campaign(&format!("patches = ['*.diff']\n{settings}"), "")
    }

    fn call(&self, name: &str, input: [i32; 4], output: [i32; 4]) {
        self.write(
            &format!("{name}.in.json"),
            json!({"arg0": input, "arg1": [0, 0, 0, 0]}).to_string(),
        );
        self.write(&format!("{name}.out.json"), json!({"arg1": output}).to_string());
    }

    /// Writes `name.diff`, which puts `new` for `old` in the first line of the relay that has it.
    fn patch(&self, name: &str, old: &str, new: &str) {
        let (line, number) = RELAY.lines().zip(1..).find(|it| it.0.contains(old)).unwrap();
        let new: Vec<String> =
            line.replacen(old, new, 1).lines().map(|it| format!("+{it}\n")).collect();
        let hunk = format!("@@ -{number},1 +{number},{} @@\n-{line}\n{}", new.len(), new.concat());
        self.write(&format!("{name}.diff"), format!("--- relay.mlir\n+++ relay.mlir\n{hunk}"));
    }
}

fn mutants(report: &Value) -> &[Value] {
    report["mutants"].as_array().unwrap()
}

fn names(report: &Value) -> Vec<&str> {
    mutants(report).iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn mutant<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = mutants(report).iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not among {:?}", names(report)))
}

/// The result of each stage, in order.
fn row(mutant: &Value) -> String {
    let results = mutant["stages"].as_object().unwrap().values();
    results.map(|it| it["result"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}
