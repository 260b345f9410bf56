//! Mutant programs: the same hardware, with other stimuli.
//!
//! A premise that the hardware rests on is often kept by software, such as an assembler. A fault
//! there changes the calls, and every stage then makes those in place of the suites' own.

mod generator;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use allo_sim_driver::Held;
use allo_sim_driver::table::{self, POSITIVE, TEXT, TEXTS, Table};
use allo_sim_host::files::read_file;
use allo_sim_ir::{Code, Diagnostic, Failure};

use self::generator::Generator;
use crate::Watch;
use crate::campaign::{Calls, RELATIVE, Suite, read_name};
use crate::mutant::{Change, Mutant};

/// In a command, the folder that it writes. Messages call that folder so too.
const OUT: &str = "{out}";
const CODE: Code = Code::BadProgram;

#[derive(Clone)]
pub(crate) struct Program {
    /// Where its command runs, or else where its files are.
    folder: PathBuf,
    generator: Option<Generator>,
    /// The calls that replace all those of the named suite. Without them, each file replaces the
    /// suites' file that has its name.
    calls: Option<(String, Calls)>,
}

pub(crate) fn read(
    file: &table::File,
    table: Table,
    folder: &Path,
    suites: &[Suite],
) -> Result<Mutant, Failure> {
    let table = table.only(&["name", "what", "command", "timeout", "folder", "calls", "suite"])?;
    let (name, calls) = (read_name(&table)?, Calls::read(file, &table)?);
    let (command, own) = (table.get("command", TEXTS)?, table.get("folder", TEXT)?);
    let names: Vec<_> = suites.iter().map(|it| (it.name.as_str(), &it.name)).collect();
    let suite = table.choice("suite", &names)?;
    let fail = |key, message: &str, repair: &str| Err(table.error(key, message, repair));
    let what = match (&command, &own) {
        (Some(_), Some(_)) => {
            return fail("folder", "a `command` has a folder of its own", "remove one of the two");
        }
        (Some(words), _) if !words.iter().any(|it| it.contains(OUT)) => {
            let repair =
                r#"tell it where to write, as in `command = ["python3", "host.py", "{out}"]`"#;
            return fail("command", "the command does not have `{out}`", repair);
        }
        (Some(words), _) => format!("the calls that `{}` writes", words.join(" ")),
        (_, Some(own)) if folder.join(own).is_dir() => format!("the calls in {own}"),
        (_, Some(own)) => {
            return fail("folder", &format!("there is no folder `{own}`"), RELATIVE);
        }
        _ if calls.is_some() => "other calls".into(),
        _ => {
            return fail(
                "name",
                "the program has no calls",
                "give it `command`, `folder` or `calls`",
            );
        }
    };
    if suite.is_some() && calls.is_none() {
        return fail(
            "suite",
            "`suite` goes with `calls`",
            "add the calls that replace that suite's",
        );
    }
    let timeout = table.get("timeout", POSITIVE)?.map(|it| Duration::from_secs(it.into()));
    if timeout.is_some() && command.is_none() {
        return fail("timeout", "`timeout` goes with `command`", "remove it");
    }
    let suite = suite.or(names.last().map(|it| it.1)).cloned();
    let folder = own.map_or(folder.into(), |own| folder.join(own));
    if let Some(calls) = calls.as_ref().filter(|_| command.is_none()) {
        calls.find(&folder).map_err(|it| table.error("calls", &it.message, &it.repair))?;
    }
    let generator = command.map(|words| Generator { words, timeout });
    Ok(Mutant {
        name,
        kind: "program",
        what: table.get("what", TEXT)?.unwrap_or(what),
        change: Change::Program(Program { folder, generator, calls: suite.zip(calls) }),
        function: None,
        line: None,
        lines: Vec::new(),
    })
}

impl Program {
    pub(crate) fn has_command(&self) -> bool {
        self.generator.is_some()
    }

    /// The files that it is known to read: its calls, or those that its command names.
    pub(crate) fn sources(&self, suites: &[Suite]) -> Vec<PathBuf> {
        let paths: Vec<PathBuf> = match (&self.generator, &self.calls) {
            (Some(it), _) => it.words.iter().map(|word| self.folder.join(word)).collect(),
            (None, Some((_, calls))) => {
                let calls = calls.find(&self.folder).unwrap_or_default();
                calls.into_iter().flat_map(|it| it.input.into_iter().chain(it.expect)).collect()
            }
            (None, None) => {
                let calls = suites.iter().flat_map(|suite| &suite.calls);
                let paths = calls.flat_map(|it| it.input.iter().chain(&it.expect));
                paths.filter_map(|path| Some(self.folder.join(path.file_name()?))).collect()
            }
        };
        paths.into_iter().filter(|path| path.is_file()).collect()
    }

    /// Puts its calls in `suites` and their files in `held`, and says what has changed.
    pub(crate) fn apply(
        &self,
        suites: &mut [Suite],
        held: &mut Held,
        watch: &Watch,
    ) -> Result<String, Failure> {
        let written = self.generator.as_ref().map(|it| it.run(&self.folder, watch)).transpose()?;
        let folder = written.as_ref().map_or(&*self.folder, |it| &it.out);
        let load = |path: &Path| {
            let within = path.strip_prefix(folder).ok().filter(|_| written.is_some());
            let name = within.map_or(path.into(), |it| Path::new(OUT).join(it));
            Ok::<_, Failure>((name, read_file(path)?.into()))
        };
        let mut diff = String::new();
        // For each file of the program, the first of the suites' that has its name.
        let mut namesakes = BTreeMap::<PathBuf, PathBuf>::new();
        for suite in suites {
            match &self.calls {
                Some((name, calls)) if *name == suite.name => {
                    diff += &format!("-the calls of `{name}`\n");
                    suite.calls = calls.find(folder).map_err(Failure::Invalid)?;
                    for path in suite.files() {
                        let (name, bytes) = load(path)?;
                        diff += &format!("+{}\n", name.display());
                        held.insert(name.clone(), bytes);
                        *path = name;
                    }
                }
                Some(_) => {}
                None => {
                    for path in suite.files() {
                        let twin = folder.join(path.file_name().unwrap_or_default());
                        if !twin.is_file() {
                            continue;
                        }
                        let first = namesakes.entry(twin.clone()).or_insert(path.clone());
                        if held.get(first) != held.get(path) {
                            return Err(ambiguous(first, path));
                        }
                        let (name, bytes) = load(&twin)?;
                        if held.get(path) == Some(&bytes) {
                            continue;
                        }
                        diff +=
                            &format!("Files {} and {} differ\n", path.display(), name.display());
                        held.insert(name.clone(), bytes);
                        *path = name;
                    }
                }
            }
        }
        if diff.is_empty() {
            let repair = "give its files the names of the suites' files, or list them in `calls`";
            return Err(Diagnostic::error(
                CODE,
                "the program changes no call of any suite",
                repair,
            )
            .invalid());
        }
        Ok(diff)
    }
}

/// To replace both would fail a suite that the program does not change.
fn ambiguous(one: &Path, other: &Path) -> Failure {
    let message = format!(
        "one file of the program would replace both {} and {}",
        one.display(),
        other.display()
    );
    let repair = "give those two different names, or give the program `calls` and a `suite`";
    Diagnostic::error(CODE, message, repair).invalid()
}
