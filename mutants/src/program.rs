//! Mutant programs: the same hardware, with other stimuli.
//!
//! A premise that the hardware rests on is often kept by software, such as an assembler. A fault
//! there changes the calls, and every stage then makes those in place of the suites' own.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use allo_sim_driver::table::{self, TEXT, TEXTS, Table};
use allo_sim_driver::{Held, read_file};
use allo_sim_ir::{Diagnostic, Failure};

use crate::Watch;
use crate::campaign::{Calls, Suite, read_name};
use crate::mutant::{Change, Mutant};

/// In a command, the folder that it writes. Messages call that folder so too.
const OUT: &str = "{out}";
const CODE: &str = "bad-program";
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(crate) struct Program {
    /// Where its command runs, or else where its files are.
    folder: PathBuf,
    command: Option<Vec<String>>,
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
    let table = table.only(&["name", "what", "command", "folder", "calls", "suite"])?;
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
            return fail(
                "folder",
                &format!("there is no folder `{own}`"),
                "give a path from the campaign file's folder",
            );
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
    let suite = suite.or(names.last().map(|it| it.1)).cloned();
    let folder = own.map_or(folder.into(), |own| folder.join(own));
    if let Some(calls) = calls.as_ref().filter(|_| command.is_none()) {
        calls.find(&folder).map_err(|it| table.error("calls", &it.message, &it.repair))?;
    }
    Ok(Mutant {
        name,
        kind: "program",
        what: table.get("what", TEXT)?.unwrap_or(what),
        change: Change::Program(Program { folder, command, calls: suite.zip(calls) }),
        function: None,
        line: None,
        lines: Vec::new(),
    })
}

impl Program {
    /// The files that it is known to read: its calls, or those that its command names.
    pub(crate) fn sources(&self, suites: &[Suite]) -> Vec<PathBuf> {
        let paths: Vec<PathBuf> = match (&self.command, &self.calls) {
            (Some(words), _) => words.iter().map(|word| self.folder.join(word)).collect(),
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
        let failed = |error| Failure::Internal(format!("cannot make a folder: {error}"));
        let scratch =
            self.command.as_ref().map(|_| tempfile::tempdir()).transpose().map_err(failed)?;
        let mut folder = self.folder.clone();
        if let Some((words, scratch)) = self.command.as_ref().zip(scratch.as_ref()) {
            folder = scratch.path().join("out");
            std::fs::create_dir(&folder).map_err(failed)?;
            self.generate(words, &folder, &scratch.path().join("log"), watch)?;
        }
        let load = |path: &Path| {
            let written = path.strip_prefix(&folder).ok().filter(|_| self.command.is_some());
            let name = written.map_or(path.into(), |it| Path::new(OUT).join(it));
            Ok::<_, Failure>((name, read_file(path)?.into()))
        };
        let mut diff = String::new();
        // For each file of the program, the first of the suites' that has its name.
        let mut namesakes = BTreeMap::<PathBuf, PathBuf>::new();
        for suite in suites {
            match &self.calls {
                Some((name, calls)) if *name == suite.name => {
                    diff += &format!("-the calls of `{name}`\n");
                    suite.calls = calls.find(&folder).map_err(Failure::Invalid)?;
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
                        if twin.is_file() {
                            let first = namesakes.entry(twin.clone()).or_insert(path.clone());
                            if held.get(first.as_path()) != held.get(path.as_path()) {
                                return Err(ambiguous(first.as_path(), path.as_path()));
                            }
                        }
                        let twin = twin.is_file().then(|| load(&twin)).transpose()?;
                        let Some((name, bytes)) = twin.filter(|it| held.get(path) != Some(&it.1))
                        else {
                            continue;
                        };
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

    /// Runs the command, with no shell.
    fn generate(
        &self,
        words: &[String],
        out: &Path,
        log: &Path,
        watch: &Watch,
    ) -> Result<(), Failure> {
        let run = || {
            let (here, out) =
                (Path::new(".").join(&self.folder).canonicalize()?, std::path::absolute(out)?);
            let is_path = words[0].contains(std::path::is_separator);
            let mut command =
                Command::new(if is_path { here.join(&words[0]) } else { (&words[0]).into() });
            command.args(words[1..].iter().map(|it| it.replace(OUT, &out.to_string_lossy())));
            let log = File::create(log)?;
            let mut child = command
                .current_dir(here)
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log)
                .spawn()?;
            loop {
                match child.try_wait()? {
                    Some(status) => return Ok::<_, std::io::Error>(status),
                    None if watch.is_interrupted() => child.kill()?,
                    None => {}
                }
                std::thread::sleep(POLL);
            }
        };
        let message = match run() {
            Ok(status) if status.success() => return Ok(()),
            Ok(status) => {
                let log = String::from_utf8_lossy(&read_file(log)?).into_owned();
                let last = log
                    .lines()
                    .rfind(|line| !line.trim().is_empty())
                    .unwrap_or("it printed nothing");
                format!(
                    "`{}` failed ({status}): {}",
                    words[0],
                    String::from_iter(last.chars().take(300))
                )
            }
            Err(error) => format!("cannot run `{}`: {error}", words[0]),
        };
        let repair = "the command runs in the campaign file's folder, with no shell: try it there";
        Err(Diagnostic::error(CODE, message, repair).invalid())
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
