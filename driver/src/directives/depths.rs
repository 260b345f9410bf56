//! The depths of streams, from `[depths]` and from `--depth`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use allo_sim_ir::{Code, Design, Diagnostic, Failure, StreamId, limits};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::streams::StreamNames;
use crate::toml_file::TomlFile;

/// A depth for one stream, or for every stream of an array.
#[derive(Clone, Debug)]
pub struct Depth {
    pub stream: String,
    pub depth: usize,
    /// Where the user asked for it.
    origin: String,
}

pub(super) type DepthsTable = BTreeMap<Spanned<String>, MaybeInteger>;

/// Any value, so that every wrong depth gets the same error as on the command line.
pub(super) struct MaybeInteger(Option<i64>);

impl<'de> Deserialize<'de> for MaybeInteger {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(i64::deserialize(input).ok()))
    }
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

/// Returns the depths in the file's order, in which the later of two names for one stream counts.
pub(super) fn read(file: &TomlFile, table: DepthsTable) -> Result<Vec<Depth>, Failure> {
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(key, _)| key.span().start);
    let read = |(key, value): (Spanned<String>, MaybeInteger)| {
        let repair = "under [depths], write a line such as `keys = 9` for each stream";
        let depth = checked_depth(value.0).map_err(|why| {
            file.error(key.span(), &format!("`{}`: {why}", key.get_ref()), repair)
        })?;
        Ok(Depth { origin: file.place(key.span()), stream: key.into_inner(), depth })
    };
    entries.into_iter().map(read).collect()
}

/// Returns the streams that each of `depths` names, in the order in which they apply: arrays first.
pub(super) fn resolve<'a>(
    depths: &'a [Depth],
    design: &Design,
) -> Result<Vec<(Vec<StreamId>, &'a Depth)>, Failure> {
    let names = StreamNames::new(design);
    let mut found = Vec::new();
    for depth in depths {
        found.push((names.find(&depth.stream, &depth.origin)?.to_vec(), depth));
    }
    found.sort_by_key(|(streams, _)| Reverse(streams.len()));
    Ok(found)
}

/// Holds the new depths to the limits that lowering has for the declared ones.
pub(super) fn check_storage(design: &Design) -> Result<(), Failure> {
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
