//! The file tests. Each line `// test KIND ...` in a file under this folder is a test.
//! A file that no test uses is an error. In `run` and `diagnostics` files, `// -----` separates
//! designs, and their expectations are never rewritten.
//!
//! `ALLO_SIM_BLESS=1` rewrites golden files and reports, to be read before they are committed.

mod diagnostics;
mod golden;
mod report;
mod run;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

const HEADER: &str = "// test ";
const SEPARATOR: &str = "// -----";

type Checked = Result<(), Failed>;

/// One header line.
struct Test {
    file: PathBuf,
    kind: String,
    arguments: Vec<String>,
    /// The file that `> NAME` names, beside `file`.
    golden: Option<PathBuf>,
}

fn main() -> ExitCode {
    let root = support::repository().join("tests/filetests");
    let mut files = support::files_under(&root);
    files.retain(|file| file.extension().is_none_or(|extension| extension != "rs"));
    let tests: Vec<Test> = files.iter().flat_map(|file| Test::all_in(file)).collect();

    let used: BTreeSet<_> =
        tests.iter().flat_map(|it| it.golden.iter().chain([&it.file])).collect();
    let unused: Vec<_> = files.iter().filter(|file| !used.contains(file)).collect();
    assert!(
        unused.is_empty(),
        "these files have no `{HEADER}` line, and none names them: {unused:?}"
    );

    let trials = tests.into_iter().flat_map(|test| test.trials(&root)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

impl Test {
    fn all_in(file: &Path) -> Vec<Self> {
        let text = fs::read_to_string(file).unwrap();
        let parse = |line: &str| {
            let (words, golden) = match line.split_once(" > ") {
                Some((words, name)) => (words, Some(file.with_file_name(name))),
                None => (line, None),
            };
            let mut words = words.split_whitespace().map(String::from);
            let kind = words.next().unwrap_or_default();
            Self { file: file.into(), kind, arguments: words.collect(), golden }
        };
        text.lines().filter_map(|line| line.strip_prefix(HEADER)).map(parse).collect()
    }

    fn trials(self, root: &Path) -> Vec<Trial> {
        let path = self.golden.as_ref().unwrap_or(&self.file);
        let name = path.strip_prefix(root).unwrap().display().to_string();
        let check: fn(&Self) -> Checked = match &*self.kind {
            "run" => return self.trial_per_design(&name, run::check),
            "diagnostics" => return self.trial_per_design(&name, diagnostics::check),
            "report" => report::check,
            "optimise" => golden::optimised,
            "schedule" => golden::scheduled,
            "emit" => golden::emitted,
            "command" => golden::command,
            unknown => panic!("{}: `{unknown}` is no kind of test", self.file.display()),
        };
        vec![Trial::test(name, move || check(&self))]
    }

    /// Each trial is named after the line on which its design starts.
    fn trial_per_design(&self, name: &str, check: fn(&str) -> Checked) -> Vec<Trial> {
        let (mut trials, mut line) = (Vec::new(), 1);
        for design in fs::read_to_string(&self.file).unwrap().split(SEPARATOR) {
            let text = design.to_owned();
            trials.push(Trial::test(format!("{name}:{line}"), move || check(&text)));
            line += design.matches('\n').count();
        }
        trials
    }
}

/// Requires the file at `path` to hold `found`, or in bless mode makes it so.
fn compare_or_bless(path: &Path, found: &str) -> Checked {
    if std::env::var_os("ALLO_SIM_BLESS").is_some() {
        return Ok(fs::write(path, found)?);
    }
    let wanted = fs::read_to_string(path).unwrap_or_default();
    if found == wanted {
        return Ok(());
    }
    let patch = diffy::create_patch(&wanted, found);
    Err(format!("{} differs; ALLO_SIM_BLESS=1 rewrites it\n{patch}", path.display()).into())
}
