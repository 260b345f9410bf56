//! Streams as files name them, and their tokens as arrays.

use std::collections::BTreeMap;
use std::path::Path;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Design, Diagnostic, Failure, Stream, StreamId, counted};

use crate::format::{Array, Entry, invalid};
use crate::slot::tuple;
use crate::{Arrays, Role, Slot, Tensor, stimulus};

/// What a key begins with to name a stream, and not the argument of the same name.
const PREFIX: &str = "stream:";

/// The tokens that a file gives one stream, in order and in any shape.
pub struct GivenTokens {
    pub(crate) file: String,
    pub(crate) array: Array,
}

/// The streams that one key names.
struct Named {
    /// The extents of an array of streams. One stream has none.
    extents: Vec<usize>,
    /// Each stream with its row-major place in that array.
    members: Vec<(StreamId, usize)>,
}

impl Slot {
    /// An array with a row for each of the `tokens` of `stream`. Its key is none of those of `slots`.
    pub fn of_stream(stream: &Stream, tokens: usize, slots: &[Slot]) -> Self {
        let name = &stream.name.short;
        let key = if Slot::find(slots, name).is_some() { stream_key(name) } else { name.clone() };
        let shape = [tokens].into_iter().chain(stream.block.iter().flatten().copied());
        let shape = shape.map(Some).collect();
        Self {
            key,
            name: None,
            element: stream.element(),
            shape,
            role: Role::Result,
            either_sign: false,
        }
    }
}

/// The key that names this stream, whatever the arguments are called.
pub fn stream_key(name: &str) -> String {
    format!("{PREFIX}{name}")
}

/// True if `key` names a stream of `design`, or an array of them.
pub fn names_streams(design: &Design, key: &str) -> bool {
    Named::find(design, key).is_some()
}

impl Arrays {
    /// Takes out the arrays whose keys name streams, and none of `slots`.
    pub fn take_streams(
        &mut self,
        design: &Design,
        slots: &[Slot],
    ) -> Result<BTreeMap<StreamId, GivenTokens>, Failure> {
        let mut taken = BTreeMap::new();
        for entry in std::mem::take(&mut self.entries) {
            let is_free = |key: &&String| Slot::find(slots, key).is_none();
            let keys = entry.path.iter().chain(&entry.key).filter(is_free);
            let found =
                keys.into_iter().find_map(|key| Some((key.clone(), Named::find(design, key)?)));
            let Some((key, named)) = found else {
                self.entries.push(entry);
                continue;
            };
            let file = entry.file.clone();
            for (stream, array) in named.read(design, &key, entry)? {
                if taken.insert(stream, GivenTokens { file: file.clone(), array }).is_some() {
                    let name = design.streams[stream].name.quoted();
                    let message = format!("{} gives the tokens of {name} twice", self.file);
                    return Err(invalid(Code::DuplicateArray, message, "remove one of the two"));
                }
            }
        }
        Ok(taken)
    }

    /// Settles what a lone array is for, if its file is named after a stream. It is the design's only output
    /// if it fits that, as `out.npy` may beside a stream `out`, and then there is a note. Otherwise it is the stream.
    pub(crate) fn settle_lone_array(
        &mut self,
        design: &Design,
        slots: &[Slot],
    ) -> Option<Diagnostic> {
        let [entry @ Entry { key: None, .. }] = &mut self.entries[..] else { return None };
        let file = &self.file;
        let stem = Path::new(file).file_stem()?.to_str().filter(|it| names_streams(design, it))?;
        let output = Slot::sole_output(slots, file).ok().map(|place| &slots[place]);
        let Some(output) = output.filter(|slot| entry.clone().read(file, slot).is_ok()) else {
            entry.key = Some(stem.into());
            return None;
        };
        let message = format!("{file} stands for {output}, and not for the stream `{stem}`");
        let repair = format!("give {stem}={file} for the stream, or {}={file}", output.key);
        Some(Diagnostic::note(Code::AmbiguousArray, message, repair))
    }

    /// A note for each key that names both an argument and a stream that is not that argument.
    pub(crate) fn shadowed_streams(&self, design: &Design, slots: &[Slot]) -> Vec<Diagnostic> {
        let note = |key: &String| {
            let place = Slot::find(slots, key)?;
            let is_port = design.arguments.get(place).is_some_and(|port| port.stream);
            (!is_port && names_streams(design, key)).then(|| {
                let message = format!(
                    "{key} in {} stands for {}, and not for the stream",
                    self.file, slots[place]
                );
                let repair = format!("the key of the stream is {}", stream_key(key));
                Diagnostic::note(Code::AmbiguousArray, message, repair)
            })
        };
        self.entries.iter().filter_map(|entry| note(entry.key.as_ref()?)).collect()
    }
}

impl GivenTokens {
    /// The tokens in the type of `stream`, with a row for each.
    pub fn convert(
        self,
        stream: &Stream,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Tensor, Failure> {
        let slot = Slot::of_stream(stream, self.len(stream), &[]);
        let Tensor { data, .. } = stimulus::convert(self.array, &self.file, &slot, warnings)?;
        Ok(Tensor { shape: slot.fixed_shape(), data })
    }

    pub(crate) fn len(&self, stream: &Stream) -> usize {
        self.array.values.len() / stream.elements().max(1)
    }
}

impl Named {
    fn find(design: &Design, key: &str) -> Option<Self> {
        let key = key.strip_prefix(PREFIX).unwrap_or(key);
        let streams = || design.streams.iter().filter(|(_, stream)| stream.hands_over.is_none());
        let is_named = |stream: &Stream| stream.name.short == key || stream.name.path == key;
        if let Some((id, _)) = streams().find(|(_, stream)| is_named(stream)) {
            return Some(Self { extents: Vec::new(), members: vec![(id, 0)] });
        }
        // Allo calls `fifo[0, 1]` `fifo_0_1`.
        let subscripts = |name: &str| -> Option<Vec<usize>> {
            let parts = name.strip_prefix(key)?.strip_prefix('_')?.split('_');
            parts.map(|part| part.parse::<u16>().ok().map(usize::from)).collect()
        };
        let member = |(id, stream): (StreamId, &Stream)| {
            Some((id, subscripts(&stream.name.short).or_else(|| subscripts(&stream.name.path))?))
        };
        let members: Vec<_> = streams().filter_map(member).collect();
        let kind = |(id, at): &(StreamId, Vec<usize>)| (design.streams[*id].element(), at.len());
        let first = kind(members.first()?);
        if members.iter().any(|member| kind(member) != first) {
            return None;
        }
        let extent = |axis: usize| members.iter().map(|(_, at)| at[axis] + 1).max().unwrap_or(0);
        let extents: Vec<usize> = (0..first.1).map(extent).collect();
        extents.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent))?;
        let place =
            |at: &[usize]| at.iter().zip(&extents).fold(0, |sum, (k, extent)| sum * extent + k);
        let members = members.iter().map(|(id, at)| (*id, place(at))).collect();
        Some(Self { extents, members })
    }

    /// Each stream's part of `entry`. In an array of streams, the rows of those that nothing uses are ignored.
    fn read(
        mut self,
        design: &Design,
        key: &str,
        entry: Entry,
    ) -> Result<Vec<(StreamId, Array)>, Failure> {
        let (file, element) = (entry.file.clone(), design.streams[self.members[0].0].element());
        let slot = Slot {
            key: key.into(),
            name: None,
            element,
            shape: Vec::new(),
            role: Role::Result,
            either_sign: false,
        };
        let array = entry.read_any_shape(slot)?;
        let (length, rows) = (array.values.len(), self.extents.iter().product::<usize>());
        let shape = match array.shape.strip_prefix(&self.extents[..]) {
            Some(rest) => rest.to_vec(),
            None if array.shape.len() == 1 && length.is_multiple_of(rows) => vec![length / rows],
            None => {
                let (given, wanted) = (tuple(&array.shape), tuple(&self.extents));
                let message = format!("{key} in {file} has shape {given}, but is {wanted} streams");
                let repair = "begin its shape with those extents, or give each stream its own key";
                return Err(invalid(Code::WrongShape, message, repair));
            }
        };
        if !self.extents.is_empty() {
            let netlist = Netlist::of(design);
            self.members.retain(|&(id, _)| !netlist.streams[id].users.is_empty());
        }
        let part = |(id, place): (StreamId, usize)| {
            let (stream, each) = (&design.streams[id], length / rows);
            if !each.is_multiple_of(stream.elements().max(1)) {
                let (values, name) = (counted(each as u64, "value"), stream.name.quoted());
                let message = format!(
                    "{file} gives {values} for {name}, whose tokens have {} each",
                    stream.elements()
                );
                return Err(invalid(Code::WrongShape, message, "give whole tokens"));
            }
            Ok((id, array.part(place * each, shape.clone())))
        };
        self.members.into_iter().map(part).collect()
    }
}
