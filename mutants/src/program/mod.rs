//! Mutant programs: the same hardware, with other stimuli.
//!
//! A premise that the hardware rests on is often kept by software, such as an assembler. A fault
//! there changes the calls, and every stage then makes those in place of the suites' own.

mod generator;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use allo_sim_driver::toml_file::{TomlFile, Whole};
use allo_sim_driver::{CallFiles, Input};
use allo_sim_ir::{Code, Diagnostic, Failure};
use serde::Deserialize;
use toml::Spanned;

use self::generator::{Generator, OUT, WRITTEN};
use crate::CampaignProgress;
use crate::calls::{Calls, RELATIVE, Suite};

#[derive(Clone)]
pub(crate) struct Program {
    /// Where the command runs, or else where the files are.
    folder: PathBuf,
    generator: Option<Generator>,
    /// The calls that replace all those of the named suite. Without them, each file replaces the
    /// suites' file that has its name.
    calls: Option<(String, Calls)>,
}

/// One `[[program]]` of a campaign file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProgramTable {
    pub(crate) name: Spanned<String>,
    what: Option<String>,
    command: Option<Spanned<Vec<String>>>,
    timeout: Option<Spanned<Whole<1>>>,
    folder: Option<Spanned<String>>,
    calls: Option<Spanned<Calls>>,
    suite: Option<Spanned<String>>,
}

impl ProgramTable {
    /// Says what the mutant is, in the author's words if there are any.
    pub(crate) fn what(&self) -> String {
        match (&self.what, &self.command, &self.folder) {
            (Some(what), ..) => what.clone(),
            (_, Some(words), _) => format!("the calls that `{}` writes", words.get_ref().join(" ")),
            (_, _, Some(folder)) => format!("the calls in {}", folder.get_ref()),
            _ => "other calls".into(),
        }
    }

    /// `folder` is the campaign's.
    pub(crate) fn read(
        self,
        file: &TomlFile,
        folder: &Path,
        suites: &[Suite],
    ) -> Result<Program, Failure> {
        self.check(file, folder)?;
        let names = Vec::from_iter(suites.iter().map(|suite| (suite.name.as_str(), &suite.name)));
        let suite = file.choose_optional("suite", self.suite.as_ref(), &names)?;
        let suite = suite.or(suites.last().map(|suite| &suite.name)).cloned();
        let folder = self.folder.map_or(folder.into(), |own| folder.join(own.get_ref()));
        if let (Some(calls), None) = (&self.calls, &self.command) {
            let found = calls.get_ref().find(&folder);
            found.map_err(|error| file.locate(calls.span(), &error))?;
        }
        let timeout = self.timeout.map(|seconds| Duration::from_secs(seconds.get_ref().0.into()));
        Ok(Program {
            folder,
            generator: self.command.map(|words| Generator { words: words.into_inner(), timeout }),
            calls: suite.zip(self.calls.map(Spanned::into_inner)),
        })
    }

    /// Checks that the keys go together.
    fn check(&self, file: &TomlFile, folder: &Path) -> Result<(), Failure> {
        let fail = |span, message: &str, repair| Err(file.error(span, message, repair));
        match self {
            Self { command: Some(_), folder: Some(own), .. } => {
                fail(own.span(), "a `command` has a folder of its own", "remove one of the two")
            }
            Self { command: Some(words), .. }
                if !words.get_ref().iter().any(|word| word.contains(OUT)) =>
            {
                let repair =
                    r#"tell it where to write, as in `command = ["python3", "host.py", "{out}"]`"#;
                fail(words.span(), "the command does not have `{out}`", repair)
            }
            Self { folder: Some(own), .. } if !folder.join(own.get_ref()).is_dir() => {
                fail(own.span(), &format!("there is no folder `{}`", own.get_ref()), RELATIVE)
            }
            Self { command: None, folder: None, calls: None, name, .. } => {
                let repair = "give it `command`, `folder` or `calls`";
                fail(name.span(), "the program has no calls", repair)
            }
            Self { suite: Some(suite), calls: None, .. } => {
                let repair = "add the calls that replace that suite's";
                fail(suite.span(), "`suite` goes with `calls`", repair)
            }
            Self { timeout: Some(timeout), command: None, .. } => {
                fail(timeout.span(), "`timeout` goes with `command`", "remove it")
            }
            _ => Ok(()),
        }
    }
}

impl Program {
    pub(crate) fn has_command(&self) -> bool {
        self.generator.is_some()
    }

    /// The files that the program is known to read: its calls, or the files that its command names.
    pub(crate) fn sources(&self, suites: &[Suite]) -> Vec<PathBuf> {
        let paths: Vec<PathBuf> = match (&self.generator, &self.calls) {
            (Some(command), _) => command.words.iter().map(|word| self.folder.join(word)).collect(),
            (None, Some((_, calls))) => {
                let calls = calls.find(&self.folder).unwrap_or_default();
                calls.iter().flat_map(CallFiles::inputs).map(|input| input.path().into()).collect()
            }
            (None, None) => {
                let inputs = suites.iter().flat_map(Suite::inputs);
                inputs
                    .filter_map(|input| Some(self.folder.join(input.path().file_name()?)))
                    .collect()
            }
        };
        paths.into_iter().filter(|path| path.is_file()).collect()
    }

    /// Puts the program's calls in `suites`, and returns a diff that says what has changed.
    pub(crate) fn apply(
        &self,
        suites: &mut [Suite],
        progress: &CampaignProgress,
    ) -> Result<String, Failure> {
        let output = self.generator.as_ref().map(|command| command.run(&self.folder, progress));
        let output = output.transpose()?;
        let folder = &output.as_ref().map_or(self.folder.clone(), |it| it.path().join(WRITTEN));
        let load = |path: &Path| {
            let within = path.strip_prefix(folder).ok().filter(|_| output.is_some());
            Input::load_arrays(within.map_or(path.into(), |file| Path::new(OUT).join(file)), path)
        };
        let mut diff = String::new();
        if let Some((name, calls)) = &self.calls {
            for suite in suites.iter_mut().filter(|suite| suite.name == *name) {
                diff += &format!("-the calls of `{name}`\n");
                suite.calls = calls.find(folder).map_err(Failure::Invalid)?;
                for input in suite.inputs_mut() {
                    *input = load(input.path())?;
                    diff += &format!("+{}\n", input.name());
                }
            }
        } else {
            // For each file of the program, the first of the suites' files that has its name.
            let mut namesakes = BTreeMap::<PathBuf, Input>::new();
            for input in suites.iter_mut().flat_map(Suite::inputs_mut) {
                let path = folder.join(input.path().file_name().unwrap_or_default());
                if !path.is_file() {
                    continue;
                }
                let first = namesakes.entry(path.clone()).or_insert(input.clone());
                if first.loaded_arrays() != input.loaded_arrays() {
                    return Err(ambiguous(first, input));
                }
                let replacement = load(&path)?;
                if replacement.loaded_arrays() != input.loaded_arrays() {
                    diff += &format!("Files {} and {} differ\n", input.name(), replacement.name());
                    *input = replacement;
                }
            }
        }
        if diff.is_empty() {
            let message = "the program changes no call of any suite";
            let repair = "give its files the names of the suites' files, or list them in `calls`";
            return Err(Diagnostic::error(Code::BadProgram, message, repair).invalid());
        }
        Ok(diff)
    }
}

/// To replace both would fail a suite that the program does not change.
fn ambiguous(one: &Input, other: &Input) -> Failure {
    let message =
        format!("one file of the program would replace both {} and {}", one.name(), other.name());
    let repair = "give those two different names, or give the program `calls` and a `suite`";
    Diagnostic::error(Code::BadProgram, message, repair).invalid()
}
