//! The campaign file. Its paths are relative to its own folder.

pub(crate) use calls::{Calls, RELATIVE};
pub use init::init;

mod calls;
mod init;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_driver::table::{FLAG, File, Kind, POSITIVE, TEXT, TEXTS, TOLERANCE, Table, number};
use allo_sim_driver::{CallFiles, Engine, Options, Tolerance, allowable};
use allo_sim_host::files::{decode, read_file};
use allo_sim_ir::{Code, Diagnostic, Failure, suggest};
use glob::Pattern;
use toml_edit::Document;

use crate::generate::{self, Selection};
use crate::mutant::Mutant;
use crate::{COSTLY, STATIC, patch, program};

const VERSION: i64 = 1;
const CODE: Code = Code::BadCampaign;
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "version", "design", "top", "directives", "stages", "patches", "rtol", "atol", "sanitize",
    "deny_warnings", "max_slowdown", "budget", "suite", "generate", "program", "equivalent",
    "allow", "engine", "seed", "max_steps",
];

const FACTOR: Kind<f64> = Kind("a number from 1 up", |it| number(it).filter(|&it| it >= 1.0));
const SEED: Kind<u64> = Kind("a whole number from 0 up", |it| it.as_integer()?.try_into().ok());
const STEPS: Kind<u64> =
    Kind("a whole number from 1 up", |item| SEED.1(item).filter(|&steps| steps > 0));

pub(crate) struct Campaign {
    pub(crate) file: Text,
    pub(crate) design: Text,
    pub(crate) top: Option<String>,
    /// With nothing in them, if the campaign names none.
    pub(crate) directives: Text,
    /// In the order in which they run.
    pub(crate) stages: Vec<String>,
    /// False if the stages are all there are, by default.
    pub(crate) names_stages: bool,
    pub(crate) suites: Vec<Suite>,
    pub(crate) tolerance: Tolerance,
    /// How the suites are run.
    pub(crate) engine: Options,
    /// As for `--allow`.
    pub(crate) allow: Vec<Code>,
    /// A warning that the control does not give catches a mutant.
    pub(crate) deny_warnings: bool,
    /// So do more cycles than this many times the control's.
    pub(crate) max_slowdown: Option<f64>,
    /// How many times the control's steps a mutant may take.
    pub(crate) budget: u64,
    /// The patches, then the programs.
    pub(crate) written: Vec<Mutant>,
    pub(crate) patches: Vec<Text>,
    pub(crate) generate: Option<Selection>,
    pub(crate) equivalents: BTreeMap<String, Equivalent>,
}

/// A text file, with Unix line ends.
pub(crate) struct Text {
    pub(crate) path: PathBuf,
    /// Its path from the campaign's folder.
    pub(crate) name: String,
    pub(crate) text: String,
}

#[derive(Clone)]
pub(crate) struct Suite {
    pub(crate) name: String,
    pub(crate) calls: Vec<CallFiles>,
}

pub(crate) struct Equivalent {
    pub(crate) because: String,
    /// In the campaign file.
    pub(crate) place: String,
}

impl Campaign {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let source = Text::read(folder, path.into())?;
        let name = path.display().to_string();
        let file = &File::new(&name, &source.text, CODE);
        let document = Document::parse(&source.text).map_err(|error| {
            let repair =
                "a campaign is TOML: `allo-sim mutate --init DESIGN` writes one to start from";
            file.error(error.span(), error.message(), repair)
        })?;
        let root = Table::new(file, "campaign", document.as_item())?;
        if root.item("version").is_some_and(|it| it.as_integer() != Some(VERSION)) {
            let message =
                format!("this allo-sim reads only version {VERSION} of the campaign file");
            let repair =
                format!("write `version = {VERSION}`, or use the allo-sim that wrote the file");
            return Err(root.error("version", &message, &repair));
        }
        let root = root.only(KEYS)?;
        let tables = |key| root.item(key).map_or(Ok(Vec::new()), |it| Table::list(file, key, it));

        let design = Text::read(folder, folder.join(root.need("design", TEXT)?))?;
        let directives = match root.get("directives", TEXT)? {
            Some(name) => Text::read(folder, folder.join(name))?,
            None => Text::no_directives(),
        };
        let suites = read_suites(file, &root, tables("suite")?, folder)?;
        let (mut written, mut patches) = (Vec::new(), Vec::new());
        for pattern in root.get("patches", TEXTS)?.unwrap_or_default() {
            let paths = calls::expand(folder, &pattern);
            for path in paths.map_err(|it| root.error("patches", &it, RELATIVE))? {
                let patch = Text::read(folder, path)?;
                written.push(patch::mutant(&patch, &design, &directives)?);
                patches.push(patch);
            }
        }
        for table in tables("program")? {
            written.push(program::read(file, table, folder, &suites)?);
        }
        let named = root.get("stages", TEXTS)?.unwrap_or_default();
        let stages = stages(&suites, &named);
        let generate = root.item("generate").map(|it| Table::new(file, "generate", it));
        Ok(Self {
            top: root.get("top", TEXT)?,
            stages: stages.map_err(|it| root.error("stages", &it.message, &it.repair))?,
            tolerance: Tolerance {
                relative: root.get("rtol", TOLERANCE)?.unwrap_or(0.0),
                absolute: root.get("atol", TOLERANCE)?.unwrap_or(0.0),
            },
            names_stages: !named.is_empty(),
            engine: read_engine(&root)?,
            allow: read_allowed(&root)?,
            deny_warnings: root.get("deny_warnings", FLAG)?.unwrap_or(false),
            max_slowdown: root.get("max_slowdown", FACTOR)?,
            budget: root.get("budget", POSITIVE)?.unwrap_or(100).into(),
            generate: generate.map(|table| read_selection(table?)).transpose()?,
            equivalents: tables("equivalent")?
                .into_iter()
                .map(read_equivalent)
                .collect::<Result<_, _>>()?,
            design,
            directives,
            suites,
            written,
            patches,
            file: source,
        })
    }

    /// The suites that are stages. If none is, the costly stages make the calls of them all.
    pub(crate) fn suites_in_use(&self) -> Vec<Suite> {
        let staged = |suite: &Suite| self.stages.contains(&suite.name);
        let all = !self.suites.iter().any(staged);
        self.suites.iter().filter(|suite| all || staged(suite)).cloned().collect()
    }
}

impl Suite {
    pub(crate) fn files(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.calls.iter_mut().flat_map(|call| call.input.iter_mut().chain(&mut call.expect))
    }
}

impl Text {
    fn read(folder: &Path, path: PathBuf) -> Result<Self, Failure> {
        let text = decode(&read_file(&path)?);
        let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
        Ok(Self { path, name, text: text.replace("\r\n", "\n") })
    }

    fn no_directives() -> Self {
        Self { path: "<directives>".into(), name: "directives.toml".into(), text: String::new() }
    }
}

/// Those that are `asked` for, or with none all of them, in the order in which they run.
pub(crate) fn stages(suites: &[Suite], asked: &[String]) -> Result<Vec<String>, Box<Diagnostic>> {
    let suites = suites.iter().map(|suite| suite.name.as_str());
    let all: Vec<&str> = [STATIC].into_iter().chain(suites).chain(COSTLY).collect();
    if let Some(unknown) = asked.iter().find(|it| !all.contains(&it.as_str())) {
        let message = format!("there is no stage `{unknown}`");
        return Err(
            Diagnostic::error(Code::Usage, message, suggest(unknown, &all, "stages")).into()
        );
    }
    Ok(all
        .into_iter()
        .map(String::from)
        .filter(|it| asked.is_empty() || asked.contains(it))
        .collect())
}

/// The `name` of a suite or a program, which must be one word.
pub(crate) fn read_name(table: &Table) -> Result<String, Failure> {
    let name = table.need("name", TEXT)?;
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        let repair = "use letters, digits, `_`, `-` and `.`";
        return Err(table.error("name", &format!("`{name}` is not a name"), repair));
    }
    Ok(name)
}

fn read_engine(root: &Table) -> Result<Options, Failure> {
    let engines = [("fast", Engine::Fast), ("threads", Engine::Threads)];
    Ok(Options {
        engine: root.choice("engine", &engines)?.unwrap_or(Engine::Fast),
        seed: root.get("seed", SEED)?,
        sanitize: root.get("sanitize", FLAG)?.unwrap_or(false),
        max_steps: root.get("max_steps", STEPS)?,
        ..Options::default()
    })
}

fn read_allowed(root: &Table) -> Result<Vec<Code>, Failure> {
    let names = root.get("allow", TEXTS)?.unwrap_or_default();
    let code = |name: &String| {
        let message = format!("`{name}` cannot be allowed");
        allowable(name).map_err(|repair| root.error("allow", &message, &repair))
    };
    names.iter().map(code).collect()
}

fn read_suites(
    file: &File,
    root: &Table,
    tables: Vec<Table>,
    folder: &Path,
) -> Result<Vec<Suite>, Failure> {
    let mut suites: Vec<Suite> = Vec::new();
    for table in tables {
        let table = table.only(&["name", "calls"])?;
        let name = read_name(&table)?;
        if stages(&suites, std::slice::from_ref(&name)).is_ok() {
            let message = format!("another stage is called `{name}`");
            return Err(table.error("name", &message, "give this suite a name of its own"));
        }
        let missing = || table.error("calls", "`calls` is missing", calls::FORM);
        let calls = Calls::read(file, &table)?.ok_or_else(missing)?.find(folder);
        let calls = calls.map_err(|it| table.error("calls", &it.message, &it.repair))?;
        suites.push(Suite { name, calls });
    }
    if suites.is_empty() {
        let repair = "add a [[suite]] with a `name` and its `calls`";
        return Err(root.error("suite", "the campaign has no suite", repair));
    }
    Ok(suites)
}

fn read_selection(table: Table) -> Result<Selection, Failure> {
    let table = table.only(&["sample", "seed", "kinds", "functions"])?;
    let (kinds, known) = (table.get("kinds", TEXTS)?.unwrap_or_default(), generate::kinds());
    if let Some(kind) = kinds.iter().find(|it| !known.contains(&it.as_str())) {
        let message = format!("there is no kind `{kind}`");
        return Err(table.error("kinds", &message, &suggest(kind, &known, "kinds")));
    }
    let pattern = |text: String| {
        let repair = "write a function's name, in which `*` stands for any text";
        Pattern::new(&text)
            .map_err(|_| table.error("functions", &format!("`{text}` is no pattern"), repair))
    };
    let functions = table.get("functions", TEXTS)?.unwrap_or_default();
    Ok(Selection {
        kinds,
        functions: functions.into_iter().map(pattern).collect::<Result<_, _>>()?,
        sample: table.get("sample", POSITIVE)?.map(|it| it as usize),
        seed: table.get("seed", SEED)?.unwrap_or(0),
    })
}

fn read_equivalent(table: Table) -> Result<(String, Equivalent), Failure> {
    let table = table.only(&["name", "because"])?;
    let (name, because) = (table.need("name", TEXT)?, table.need("because", TEXT)?);
    if because.trim().is_empty() {
        return Err(table.error("because", "`because` is empty", "say why no test can catch it"));
    }
    Ok((name, Equivalent { because, place: table.place() }))
}
