//! A design as Verilog, for the test targets that run it.
#![allow(dead_code, reason = "each target uses a part")]

use std::path::Path;
use std::process::Command;

use allo_sim_cosim::{Call, Model, Options, Tools};
use allo_sim_emit::Rtl;
use allo_sim_ir::{Bits, Data, Design, Type};
use allo_sim_schedule::{Library, Scheduled, schedule};

pub(crate) struct Hardware {
    pub(crate) design: Design,
    pub(crate) scheduled: Scheduled,
    pub(crate) rtl: Rtl,
}

pub(crate) fn tools() -> Tools {
    Tools { verilator: "verilator".into(), cache: crate::support::cache() }
}

/// Runs a tool, which must succeed, and returns what it prints.
pub(crate) fn run_in(directory: &Path, command: &mut Command) -> String {
    let output = command.current_dir(directory).output().unwrap();
    let [said, complaint] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{:?} failed:\n{complaint}{said}", command.get_program());
    said.into()
}

pub(crate) fn words(numbers: impl IntoIterator<Item = u64>) -> Data {
    Data::from_elements(Type::Int(32), numbers.into_iter().map(Bits::from))
}

impl Hardware {
    pub(crate) fn of(design: Design) -> Self {
        Self::with(design, &Library::default())
    }

    pub(crate) fn with(design: Design, library: &Library) -> Self {
        let scheduled = schedule(&design, library).unwrap();
        Self { rtl: allo_sim_emit::verilog(&scheduled), design, scheduled }
    }

    pub(crate) fn run(&self, calls: &[Vec<Data>], options: Options) -> Vec<Call> {
        let model = Model::build(&self.rtl, false, &tools(), &|| false)
            .unwrap_or_else(|it| panic!("{it:#?}"));
        model.run(calls, &options, &|| false).unwrap()
    }

    /// A directory with the files, and the names of the modules' files.
    pub(crate) fn write(&self) -> (tempfile::TempDir, Vec<&str>) {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in &self.rtl.files {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        let names = self.rtl.files.keys().map(String::as_str);
        (directory, names.filter(|name| name.ends_with(".v") || name.ends_with(".sv")).collect())
    }

    pub(crate) fn lint(&self) {
        let (directory, modules) = self.write();
        run_in(
            directory.path(),
            Command::new("verilator").args(["--lint-only", "-Wall"]).args(modules),
        );
    }
}
