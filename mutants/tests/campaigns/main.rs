//! Campaigns, run through the library. What needs the binary is in `tests/command/mutate`.

mod files;
mod generated;
mod stored;

use std::path::{Path, PathBuf};

use allo_sim_mutants::{CampaignProgress, CampaignSource, Request, Results};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Sends four numbers, and clamps them to 100 on arrival. `link` must hold all four.
const RELAY: &str = include_str!("../../../tests/designs/relay.mlir");
/// The stages that need no hardware.
const SOFT: &str = "static,weak,strong";

/// A folder of one test's own, whose campaign is `c.toml`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The campaign has `settings` above its suites and `tables` below them. Its design is the relay, and
    /// only the suite `strong` has a number to clamp.
    fn with_campaign(settings: &str, tables: &str) -> Self {
        let folder = Self::new();
        folder.write("relay.mlir", RELAY);
        let mut suites = String::new();
        for (name, input) in [("weak", [3, 1, 4, 2]), ("strong", [-70000, 101, 100, 9])] {
            let output = json!({"arg1": input.map(|number| number.min(100))});
            let input = json!({"arg0": input, "arg1": [0, 0, 0, 0]});
            folder.write(&format!("{name}.in.json"), input.to_string());
            folder.write(&format!("{name}.out.json"), output.to_string());
            suites += &format!("[[suite]]\nname = '{name}'\ncalls = ['{name}.in.json']\n");
        }
        folder.write("c.toml", format!("design = 'relay.mlir'\n{settings}\n{suites}{tables}\n"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        assert_has(self.read(name), old);
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    fn copy(&self, from: &str, name: &str) {
        std::fs::copy(repository().join(from), self.path(name)).unwrap();
    }

    /// Returns the JSON of a run that must end with `verdict`.
    #[track_caller]
    fn run(&self, request: Request, verdict: &str) -> Value {
        let campaign = CampaignSource::File(self.path("c.toml"));
        let report = run(Request { campaign, ..request }).to_json();
        assert_eq!(report["verdict"], verdict, "{report:#}");
        report
    }

    /// Returns the first diagnostic of a campaign that is invalid.
    #[track_caller]
    fn invalid(&self) -> Value {
        self.run(Request::default(), "invalid")["diagnostics"][0].clone()
    }
}

fn run(request: Request) -> Results {
    allo_sim_mutants::run(&request, &CampaignProgress::default())
}

fn stages(names: &str) -> Request {
    Request { stages: names.split(',').map(String::from).collect(), ..Request::default() }
}

fn listing() -> Request {
    Request { list: true, ..Request::default() }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn mutants(report: &Value) -> &[Value] {
    report["mutants"].as_array().unwrap()
}

fn names(report: &Value) -> Vec<&str> {
    mutants(report).iter().map(|mutant| mutant["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn mutant<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = mutants(report).iter().find(|mutant| mutant["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not among {:?}", names(report)))
}

/// The result of each stage, in order.
fn row(mutant: &Value) -> String {
    let stages = mutant["stages"].as_object().unwrap().values();
    stages.map(|stage| stage["result"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
