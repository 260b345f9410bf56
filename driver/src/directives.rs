//! What the user changes in a design without editing it: the directives file, and `--depth`.

pub(crate) use sized::SizedFile;

mod contract;
mod hls;
mod sized;
mod steps;
pub mod table;

use std::cmp::Reverse;
use std::str::FromStr;

use allo_sim_host::files;
use allo_sim_ir::rules::{Contract, Findings};
use allo_sim_ir::transform::{Intrinsic, Step, apply_steps, default_style};
use allo_sim_ir::{Code, Design, Diagnostic, Failure, StreamId, Style, limits, suggest};
use allo_sim_schedule::Library;
use toml_edit::{Document, DocumentMut, Item, Key};

use self::table::File;
use crate::streams::StreamNames;
use crate::{Job, input};

const VERSION: i64 = 1;

/// Each key at the top of the file, and what reads it, in the order in which they are read.
const SECTIONS: &[(&str, Section)] = &[
    ("version", read_version),
    ("depths", read_depths),
    ("encoding", contract::read_encoding),
    ("deadlock", contract::read_deadlock),
    ("intrinsics", contract::read_intrinsics),
    ("operators", read_operators),
    ("pipelines", steps::read_pipelines),
    ("hls", hls::read),
    ("step", steps::read_steps),
];

type Section = fn(&File, &Item, &mut Directives) -> Result<(), Failure>;

/// A depth for one stream, or for every stream of an array.
#[derive(Clone, Debug)]
pub struct Depth {
    stream: String,
    depth: usize,
    /// Where the user asked for it.
    origin: String,
}

#[derive(Default)]
pub(crate) struct Directives {
    /// As the user wrote it, comments included.
    document: DocumentMut,
    depths: Vec<Depth>,
    /// From the command line.
    overrides: Vec<Depth>,
    contract: Contract,
    intrinsics: Vec<Intrinsic>,
    style: Option<Style>,
    steps: Vec<Step>,
    pub(crate) library: Library,
    pub(crate) hls: allo_sim_emit::HlsOptions,
}

/// Reads `STREAM=N`.
impl FromStr for Depth {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (stream, depth) = text.rsplit_once('=').ok_or("write STREAM=N, as in keys=9")?;
        let depth = checked_depth(depth.trim().parse().ok())?;
        Ok(Self { stream: stream.trim().into(), depth, origin: format!("--depth {text}") })
    }
}

impl Directives {
    pub(crate) fn read(job: &Job) -> Result<Self, Failure> {
        let directives = match &job.directives {
            None => Self::default(),
            Some(path) => {
                let name = &files::display_name(path);
                let text = input::read_text(&job.held, path)?;
                Self::parse(&File::new(name, &text, Code::BadDirectives))?
            }
        };
        Ok(Self { overrides: job.depths.clone(), ..directives })
    }

    /// Sets the depths and takes the steps, and gives what the static rules find. Pins are
    /// judged by making the schedule.
    ///
    /// In the file, and again on the command line, a stream's own depth beats its array's.
    pub(crate) fn apply(&self, design: &mut Design) -> Result<Findings, Failure> {
        for depths in [&self.depths, &self.overrides].into_iter().filter(|it| !it.is_empty()) {
            for (streams, &Depth { depth, .. }) in resolve(depths, design)? {
                streams.into_iter().for_each(|stream| design.streams[stream].depth = depth);
            }
        }
        check_storage(design)?;
        self.style.into_iter().for_each(|style| default_style(design, style));
        let mut findings = apply_steps(design, &self.steps, &self.contract)?;
        if !findings.refuses() && design.has_pins() {
            match allo_sim_schedule::schedule(design, &self.library) {
                Err(Failure::Refused(errors)) => findings.diagnostics.extend(errors),
                other => drop(other?),
            }
        }
        Ok(findings)
    }

    fn parse(file: &File) -> Result<Self, Failure> {
        let document = Document::parse(file.text).map_err(|error| {
            let repair = "write TOML, with strings in quotes: `loop = \"gemm:i\"` in a [[step]], and \
                          `keys = 9` or `\"inner/keys\" = 9` under [depths]";
            file.error(error.span(), error.message(), repair)
        })?;
        let mut directives = Self::default();
        for (key, read) in SECTIONS {
            document.get(key).map_or(Ok(()), |item| read(file, item, &mut directives))?;
        }
        let known: Vec<&str> = SECTIONS.iter().map(|section| section.0).collect();
        if let Some((key, _)) = document.iter().find(|(key, _)| !known.contains(key)) {
            let span = document.key(key).and_then(Key::span);
            return Err(file.error(
                span,
                &format!("unknown key `{key}`"),
                &suggest(key, &known, "keys"),
            ));
        }
        Ok(Self { document: document.into_mut(), ..directives })
    }
}

/// The streams that each of `depths` names, in the order in which they are applied: arrays first.
fn resolve<'a>(
    depths: &'a [Depth],
    design: &Design,
) -> Result<Vec<(Vec<StreamId>, &'a Depth)>, Failure> {
    let names = StreamNames::new(design);
    let mut found = Vec::new();
    for depth in depths {
        let streams = names.find(&depth.stream, &depth.origin).map_err(Failure::Invalid)?;
        found.push((streams.to_vec(), depth));
    }
    found.sort_by_key(|(streams, _)| Reverse(streams.len()));
    Ok(found)
}

fn read_version(file: &File, item: &Item, _: &mut Directives) -> Result<(), Failure> {
    if item.as_integer() == Some(VERSION) {
        return Ok(());
    }
    let message = format!("this allo-sim reads only version {VERSION} of the directives file");
    let repair = format!("write `version = {VERSION}`, or use the allo-sim that wrote the file");
    Err(file.error(item.span(), &message, &repair))
}

fn read_depths(file: &File, item: &Item, directives: &mut Directives) -> Result<(), Failure> {
    let repair = "under [depths], write a line such as `keys = 9` for each stream";
    let not_table = || file.error(item.span(), "`depths` is not a table", repair);
    for (stream, item) in item.as_table_like().ok_or_else(not_table)?.iter() {
        let depth = checked_depth(item.as_integer())
            .map_err(|why| file.error(item.span(), &format!("`{stream}`: {why}"), repair))?;
        directives.depths.push(Depth {
            stream: stream.into(),
            depth,
            origin: file.place(item.span()),
        });
    }
    Ok(())
}

fn read_operators(file: &File, item: &Item, directives: &mut Directives) -> Result<(), Failure> {
    let table = table::Table::new(file, "operators", item)?;
    for (name, _) in table.entries() {
        let set = directives.library.set_latency(name, table.need(name, table::COUNT)?);
        set.map_err(|error| table.error(name, &error.message, &error.repair))?;
    }
    Ok(())
}

/// Lowering holds the declared depths to the same limits.
fn check_storage(design: &Design) -> Result<(), Failure> {
    let mut total = 0;
    for stream in design.streams.values() {
        let bytes = stream.depth as u64 * (stream.elements() * stream.ty.bytes()) as u64;
        total += bytes;
        let (what, limit) = if bytes > limits::ARRAY_BYTES as u64 {
            (format!("`{}` at depth {}", stream.name, stream.depth), limits::ARRAY_BYTES as u64)
        } else if total > limits::DESIGN_BYTES {
            ("all streams at these depths".into(), limits::DESIGN_BYTES)
        } else {
            continue;
        };
        let message = format!("the size of {what} is over the limit of {} MiB", limit >> 20);
        let repair = "give a smaller depth; `allo-sim size` finds the least that is enough";
        return Err(Diagnostic::error(Code::Limit, message, repair).at(stream.position).invalid());
    }
    Ok(())
}

fn checked_depth(depth: Option<i64>) -> Result<usize, String> {
    let depth = depth.and_then(|depth| usize::try_from(depth).ok());
    let depth = depth.filter(|depth| (1..=limits::STREAM_DEPTH).contains(depth));
    depth.ok_or_else(|| format!("a depth is a whole number from 1 to {}", limits::STREAM_DEPTH))
}
