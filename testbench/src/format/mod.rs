//! Files of arrays: .npz, .npy, JSON and test vectors in text.

use std::path::Path;

use allo_sim_ir::{Code, Data, Diagnostic, Element, Failure};

use self::vector::Vector;
use crate::number::Number;
use crate::slot::tuple;
use crate::{Role, Slot};

pub(crate) use array::{Array, Values};
pub(crate) use json::parse_number;
pub(crate) use positional::positional_outputs;

mod array;
mod hex;
mod json;
mod npy;
mod npz;
mod positional;
mod table;
mod vector;

/// The arrays of one call, as the user saved them.
///
/// A numpy array is unpacked only once its shape is known to be the one wanted, so a header that
/// promises a huge array costs nothing.
#[derive(Clone)]
pub struct Arrays {
    /// What to call the file in messages.
    pub(crate) file: String,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Npz,
    Npy,
    Json,
    /// Numbers between spaces.
    Text,
    Csv,
    /// The words that `$readmemh` reads.
    Hex,
}

#[derive(Clone)]
pub(crate) struct Entry {
    /// The array of a file that has no keys has none.
    pub(crate) key: Option<String>,
    /// The key with the folders that an archive has it in. The name of a stream may have such a path.
    pub(crate) path: Option<String>,
    /// The one file that it comes from.
    pub(crate) file: String,
    content: Content,
}

/// What a file holds, each with its key.
type Contents = Vec<(Option<String>, Content)>;

#[derive(Clone)]
enum Content {
    Unpacked(Array),
    Npy(Vec<u8>),
    Member(npz::Member),
    Vector(Vector),
}

impl Arrays {
    /// Arrays that are in memory, each with the slot that it was made for. Messages call them `name`.
    pub fn of(name: &str, values: &[(Slot, Data)]) -> Self {
        let entry = |(slot, data): &(Slot, Data)| {
            let values = Values::Packed(slot.element, data.clone());
            let content = Content::Unpacked(Array::new(slot.fixed_shape(), values));
            Entry::new(name, Some(slot.key.clone()), content)
        };
        Self { file: name.into(), entries: values.iter().map(entry).collect() }
    }

    /// Reads numpy's files and JSON whatever their names, and test vectors by their names.
    pub fn parse(file: &str, bytes: Vec<u8>) -> Result<Self, Failure> {
        let format = Format::of(Path::new(file));
        let contents = if bytes.starts_with(npy::MAGIC) {
            Ok(vec![(None, Content::Npy(bytes))])
        } else if bytes.starts_with(if format.is_vector() { b"PK\x03\x04" } else { b"PK" }) {
            npz::contents(bytes)
        } else if format.is_vector()
            && let Some(vector) = Vector::new(format, &bytes)
        {
            Ok(vec![(None, Content::Vector(vector))])
        } else {
            json::contents(&bytes)
        };
        let contents = contents.map_err(|reason| unreadable(file, &reason))?;
        let entries = contents.into_iter().map(|(key, content)| Entry::new(file, key, content));
        Ok(Self { file: file.into(), entries: entries.collect() })
    }

    /// One call's arrays from several files. A file that is given with a key must hold one array, and any
    /// other must name its own.
    pub fn join(file: &str, parts: Vec<(Option<String>, Arrays)>) -> Result<Self, Failure> {
        let mut entries = Vec::new();
        for (key, Arrays { file, entries: mut part }) in parts {
            match (key, &mut part[..]) {
                (Some(key), [entry]) => (entry.key, entry.path) = (Some(key), None),
                (Some(key), _) => {
                    let message =
                        format!("{file} is given for {key}, but holds {} arrays", part.len());
                    let repair = "give a file with one array, as np.save writes";
                    return Err(invalid(Code::AmbiguousArray, message, repair));
                }
                (None, [Entry { key: None, .. }]) => {
                    let message = format!("{file} holds one array, and its name is no key");
                    let repair = format!("say what it is, as in arg0={file}");
                    return Err(invalid(Code::AmbiguousArray, message, repair));
                }
                (None, _) => {}
            }
            entries.append(&mut part);
        }
        Ok(Self { file: file.into(), entries })
    }

    /// Unpacks each array that has the shape of one of `slots`, so that a copy is quick to read. An integer of
    /// several words may be read in two shapes, so nothing is unpacked if a slot has such integers.
    pub fn unpack(&mut self, slots: &[Slot]) {
        if slots.iter().any(|slot| slot.words().is_some()) {
            return;
        }
        for entry in &mut self.entries {
            let Some(shape) = entry.shape() else { continue };
            let slot = slots.iter().find(|slot| check_shape(&self.file, slot, &shape).is_ok());
            if let Some(array) = slot.and_then(|slot| entry.clone().read(&self.file, slot).ok()) {
                entry.content = Content::Unpacked(array);
            }
        }
    }

    /// Gives `key` to the array of a file that has no keys.
    pub fn name_after(&mut self, key: &str) {
        if let [Entry { key: unnamed @ None, .. }] = &mut self.entries[..] {
            *unnamed = Some(key.into());
        }
    }

    /// Replaces each key for which `renamed` gives another.
    pub fn rename(&mut self, renamed: impl Fn(&str) -> Option<String>) {
        for key in self.entries.iter_mut().filter_map(|entry| entry.key.as_mut()) {
            if let Some(new) = renamed(key) {
                *key = new;
            }
        }
    }
}

impl Format {
    /// The format that a file's name chooses.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Format::Json,
            Some("npy") => Format::Npy,
            Some("txt" | "dat") => Format::Text,
            Some("csv") => Format::Csv,
            Some("hex" | "mem") => Format::Hex,
            _ => Format::Npz,
        }
    }

    /// True if a file holds one array, with no key.
    pub fn holds_one(self) -> bool {
        !matches!(self, Format::Npz | Format::Json)
    }

    /// The file of `outputs`, and a warning for each that it cannot hold exactly. A format that
    /// [holds one](Format::holds_one) array needs one.
    pub fn write(self, outputs: &[(&Slot, &Data)]) -> Result<(Vec<u8>, Vec<Diagnostic>), Failure> {
        let bytes = match self {
            Format::Npz => npz::write(outputs).map_err(|it| Failure::Internal(it.to_string()))?,
            Format::Npy => npy::write(outputs[0].0, outputs[0].1),
            Format::Json => json::write(outputs).into_bytes(),
            Format::Text => table::write(outputs[0].0, outputs[0].1, ' ').into_bytes(),
            Format::Csv => table::write(outputs[0].0, outputs[0].1, ',').into_bytes(),
            Format::Hex => hex::write(outputs[0].1).into_bytes(),
        };
        let inexact = outputs.iter().filter(|_| matches!(self, Format::Npz | Format::Npy));
        Ok((bytes, inexact.filter_map(|(slot, data)| rounded(slot, data)).collect()))
    }

    /// The indices of the slots that `file` holds. One array is the output that the file is named after, if
    /// the design computes that.
    pub fn outputs(self, file: &str, slots: &[Slot]) -> Result<Vec<usize>, Failure> {
        if !self.holds_one() {
            return Ok(Slot::having(slots, |role| role != Role::Scalar));
        }
        let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
        let named = Slot::find(slots, &stem).filter(|&index| slots[index].role.is_computed());
        Ok(vec![named.map_or_else(|| Slot::sole_output(slots, file), Ok)?])
    }

    fn is_vector(self) -> bool {
        matches!(self, Format::Text | Format::Csv | Format::Hex)
    }
}

impl Entry {
    fn new(file: &str, key: Option<String>, content: Content) -> Self {
        // A folder of .npy files that was zipped has paths.
        let is_member = matches!(content, Content::Member(_));
        let own = key.as_deref().and_then(|key| key.rsplit_once('/')).filter(|_| is_member);
        let (key, path) = match own.map(|(_, own)| own.to_string()) {
            None => (key, None),
            own => (own, key),
        };
        Self { key, path, file: file.into(), content }
    }

    /// `k`, if the key is `arr_k`, which `np.savez` gives to arrays that have no name.
    pub(crate) fn position(&self) -> Option<usize> {
        self.key.as_ref()?.strip_prefix("arr_")?.parse().ok()
    }

    pub(crate) fn label(&self) -> &str {
        self.key.as_deref().unwrap_or("one array with no key")
    }

    /// The shape that the array's header gives, unless it has none or that is damaged.
    fn shape(&self) -> Option<Vec<usize>> {
        match &self.content {
            Content::Npy(bytes) => Some(npy::Header::read(&mut &bytes[..]).ok()?.shape),
            Content::Member(member) => {
                Some(npy::Header::read(&mut member.clone().open().ok()?).ok()?.shape)
            }
            Content::Unpacked(array) => Some(array.shape.clone()),
            Content::Vector(_) => None,
        }
    }

    /// The array in its own shape, with the elements of `slot`. That of a test vector is flat.
    pub(crate) fn read_any_shape(self, slot: Slot) -> Result<Array, Failure> {
        let shape = self.shape().unwrap_or(vec![0]);
        let is_numpy = matches!(self.content, Content::Npy(_) | Content::Member(_));
        let in_words = is_numpy && shape.len() > 1 && shape.last().copied() == slot.words();
        let slot = Slot { shape: vec![None; shape.len() - usize::from(in_words)], ..slot };
        let file = self.file.clone();
        self.read(&file, &slot)
    }

    /// The array, if it has the shape of `slot`.
    pub(crate) fn read(self, file: &str, slot: &Slot) -> Result<Array, Failure> {
        let read_npy = |reader: &mut dyn std::io::Read| {
            let broken = |reason: String| unreadable(&format!("{slot} in {file}"), &reason);
            let header = npy::Header::read(reader).map_err(broken)?;
            let words = slot.words().filter(|&words| {
                header.shape.len() == slot.shape.len() + 1
                    && header.shape.last() == Some(&words)
                    && matches!(header.element, Element::Int { width: 64, .. })
            });
            let shape = header.shape[..header.shape.len() - usize::from(words.is_some())].to_vec();
            check_shape(file, slot, &shape)?;
            let bytes = header.read_data(reader).map_err(broken)?;
            let element = match (words, slot.element) {
                (Some(words), Element::Int { signed, .. }) => {
                    Element::Int { width: 64 * words as u32, signed }
                }
                _ => header.element,
            };
            let values = Values::Packed(element, Data::from_bytes(element.ty(), bytes));
            Ok(Array::new(shape, values))
        };
        match self.content {
            Content::Npy(bytes) => read_npy(&mut &bytes[..]),
            Content::Member(mut member) => {
                read_npy(&mut member.open().map_err(|reason| unreadable(file, &reason))?)
            }
            Content::Unpacked(array) => check_shape(file, slot, &array.shape).map(|()| array),
            Content::Vector(vector) => vector.read(&self.file, slot),
        }
    }
}

/// Puts each entry at the index of its slot, and refuses two for one slot.
pub(crate) fn assign(
    file: &str,
    slots: &[Slot],
    entries: Vec<(usize, Entry)>,
) -> Result<Vec<Option<Entry>>, Failure> {
    let mut assigned: Vec<Option<Entry>> = slots.iter().map(|_| None).collect();
    for (index, entry) in entries {
        if let Some(earlier) = &assigned[index] {
            let (slot, first, second) = (&slots[index], earlier.label(), entry.label());
            let message = format!("{file} gives {slot} twice, as {first} and as {second}");
            return Err(invalid(Code::DuplicateArray, message, "remove one of the two"));
        }
        assigned[index] = Some(entry);
    }
    Ok(assigned)
}

pub(crate) fn invalid(code: Code, message: String, repair: impl Into<String>) -> Failure {
    Diagnostic::error(code, message, repair).invalid()
}

fn unreadable(what: &str, reason: &str) -> Failure {
    invalid(
        Code::UnreadableArrays,
        format!("cannot read {what}: {reason}"),
        "save numeric arrays with np.savez(file, arg0=a, arg1=b), or as JSON: {\"arg0\": [1, 2]}; \
         one array as text needs a name that ends in .txt, .dat, .csv, .hex or .mem",
    )
}

fn check_shape(file: &str, slot: &Slot, shape: &[usize]) -> Result<(), Failure> {
    let agrees = |(wanted, given): (&Option<usize>, &usize)| wanted.is_none_or(|it| it == *given);
    if shape.len() == slot.shape.len() && slot.shape.iter().zip(shape).all(agrees) {
        return Ok(());
    }
    let mut repair = format!("save it with shape {}", tuple(slot.extents()));
    if let Some(words) = slot.words() {
        let shape = tuple(slot.extents().chain([words.to_string()]));
        repair += &format!(", or in numpy as uint64 words, lowest first, with shape {shape}");
    }
    let message =
        format!("{slot} in {file} has shape {}, but the design has {}", tuple(shape), slot.ty());
    Err(invalid(Code::WrongShape, message, repair))
}

/// The warning for fixed point that is rounded when written for numpy, as an `f64` holds 53 bits.
fn rounded(slot: &Slot, data: &Data) -> Option<Diagnostic> {
    let Element::Fixed { width: 54.., .. } = slot.element else { return None };
    let is_rounded = |bits| matches!(Number::decode(&bits, slot.element), Number::Dyadic(_));
    let index = data.iter().position(is_rounded)?;
    let element = slot.element_name(&slot.fixed_shape(), index);
    Some(Diagnostic::warning(
        Code::OutputRounded,
        format!("{element} is a {} that float64 cannot hold, and is written rounded", slot.element),
        "write the outputs to a .json file, which holds every digit",
    ))
}
