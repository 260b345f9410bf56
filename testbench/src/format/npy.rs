//! numpy's format for one array: a magic string, a Python dictionary, then the elements.

use std::io::Read;
use std::sync::LazyLock;

use allo_sim_ir::{Data, Element, Float};
use regex_lite::Regex;

use crate::Slot;
use crate::number::Number;
use crate::slot::tuple;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// numpy's own limit is 10,000.
const HEADER_BYTES: usize = 1 << 16;
/// No argument is larger. This bounds an array whose extents the design leaves open.
const DATA_BYTES: usize = 1 << 32;

/// One of the three entries of the header's dictionary. Its value is a string, a word, a tuple, or the start of a list.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"['"](?<string>[^'"]*)['"]|(?<word>\w+)|\((?<tuple>[^()]*)\)|(?<list>\[)"#;
    Regex::new(&format!(r#"['"](?<key>\w+)['"]\s*:\s*(?:{value})"#)).expect("a fixed pattern")
});

pub(super) struct Header {
    pub(super) element: Element,
    pub(super) shape: Vec<usize>,
    boolean: bool,
    big_endian: bool,
    fortran_order: bool,
}

impl Header {
    pub(super) fn read(reader: &mut dyn Read) -> Result<Self, String> {
        let text = header_text(reader)?;
        let entries = Vec::from_iter(ENTRY.captures_iter(&text).take(4));
        let value = |key: &str, kind: &str| {
            let entry = entries.iter().find(|entry| &entry["key"] == key)?;
            Some(entry.name(kind)?.as_str())
        };
        let invalid = || "its header is not a valid one of a numpy array".to_owned();
        if value("descr", "list").is_some() {
            return Err("it has a structured dtype; pack the fields into one integer".into());
        }
        if entries.len() != 3 || !text.trim_end().ends_with('}') {
            return Err(invalid());
        }
        let descr = value("descr", "string").ok_or_else(invalid)?;
        let code = descr.strip_prefix(['<', '>', '|', '=']).ok_or_else(invalid)?;
        let fortran_order = match value("fortran_order", "word") {
            Some("True") => true,
            Some("False") => false,
            _ => return Err(invalid()),
        };
        let extents = value("shape", "tuple").ok_or_else(invalid)?.trim().split_terminator(',');
        let shape = extents.map(|extent| extent.trim().parse()).collect::<Result<_, _>>();
        Ok(Self {
            shape: shape.map_err(|_| invalid())?,
            element: element(code)?,
            boolean: code == "b1",
            big_endian: descr.starts_with('>'),
            fortran_order,
        })
    }

    /// The elements, little-endian and row-major.
    pub(super) fn read_data(&self, reader: &mut dyn Read) -> Result<Vec<u8>, String> {
        let size = self.element.ty().bytes();
        let length = self.shape.iter().try_fold(size, |bytes, &it| bytes.checked_mul(it.max(1)));
        if length.is_none_or(|length| length > DATA_BYTES) {
            return Err(format!("shape {} is past the limit of 4 GiB", tuple(&self.shape)));
        }
        let mut bytes = read_exactly(reader, size * self.shape.iter().product::<usize>())?;
        // An archive checks its checksum when the end is reached.
        if reader.read(&mut [0]).map_err(|error| error.to_string())? != 0 {
            return Err(
                "more data follows the array, as when np.save writes twice to one file".into()
            );
        }
        if self.boolean {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        if self.big_endian {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        Ok(if self.fortran_order { to_row_major(&bytes, size, &self.shape) } else { bytes })
    }
}

/// Reads up to the elements, and returns the dictionary.
fn header_text(reader: &mut dyn Read) -> Result<String, String> {
    let size = match read_exactly(reader, 8)?.strip_prefix(MAGIC) {
        Some([1, _]) => read_exactly(reader, 2)?,
        Some([2 | 3, _]) => read_exactly(reader, 4)?,
        Some([major, ..]) => return Err(format!("version {major} of .npy is not known")),
        _ => return Err("it is not a numpy array".into()),
    };
    let length = size.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    if length > HEADER_BYTES {
        return Err(format!("its header claims to be {length} bytes long"));
    }
    Ok(String::from_utf8_lossy(&read_exactly(reader, length)?).into_owned())
}

pub(super) fn write(slot: &Slot, data: &Data) -> Vec<u8> {
    let stored = stored_as(slot.element);
    let (kind, size) = match stored {
        Element::Int { width: 65.., .. } => ('u', 8),
        Element::Int { signed, .. } => (if signed { 'i' } else { 'u' }, stored.ty().bytes()),
        _ => ('f', stored.ty().bytes()),
    };
    let order = if size == 1 { '|' } else { '<' };
    let shape = tuple(slot.fixed_shape().into_iter().chain(slot.words()));
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': {shape}, }}");
    // The elements start at a multiple of 64 bytes.
    let prefix = MAGIC.len() + 4;
    let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
    let text = format!("{text:<0$}\n", length - 1);
    let mut bytes = [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat();
    if stored == slot.element {
        bytes.extend(data.bytes());
    } else {
        let widen = |bits| match Number::decode(&bits, slot.element) {
            Number::Dyadic(wide) => Number::Float(wide.to_f64()).encode(stored),
            number => number.encode(stored),
        };
        let widened = data.iter().map(|bits| widen(bits).expect("the stored type is wider").bits);
        bytes.extend(Data::from_elements(stored.ty(), widened).bytes());
    }
    bytes
}

/// The smallest numpy type, or run of 64-bit words, that holds `element`.
fn stored_as(element: Element) -> Element {
    match element {
        Element::Int { signed, .. } => {
            Element::Int { width: 8 * element.ty().bytes() as u32, signed }
        }
        Element::Fixed { .. } => Element::Float(Float::F64),
        Element::Float(Float::BF16) => Element::Float(Float::F32),
        Element::Float(_) => element,
    }
}

fn element(code: &str) -> Result<Element, String> {
    Ok(match code.as_bytes() {
        b"b1" => Element::Int { width: 8, signed: false },
        [kind @ (b'i' | b'u'), size @ (b'1' | b'2' | b'4' | b'8')] => {
            Element::Int { width: 8 * u32::from(size - b'0'), signed: *kind == b'i' }
        }
        b"f2" => Element::Float(Float::F16),
        b"f4" => Element::Float(Float::F32),
        b"f8" => Element::Float(Float::F64),
        [b'O', ..] => {
            return Err("it holds pickled Python objects; give integers wider than 64 bits in \
                        JSON, or as uint64 words along a last axis"
                .into());
        }
        b"V2" => return Err("it holds raw 2-byte values; save bfloat16 as float32".into()),
        _ => {
            return Err(format!(
                "its dtype '{code:.20}' is not bool, an integer or a float of 16 to 64 bits"
            ));
        }
    })
}

/// Memory grows with what is really there, not with `length`.
fn read_exactly(reader: &mut dyn Read, length: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reader.take(length as u64).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    match length - bytes.len() {
        0 => Ok(bytes),
        missing => Err(format!("it is cut short by at least {missing} bytes")),
    }
}

fn to_row_major(bytes: &[u8], size: usize, shape: &[usize]) -> Vec<u8> {
    // Extents of 1 move nothing, and a header may list thousands.
    let extents: Vec<usize> = shape.iter().copied().filter(|&extent| extent > 1).collect();
    let mut ordered = Vec::with_capacity(bytes.len());
    for mut rest in 0..bytes.len() / size {
        let mut source = 0;
        for extent in extents.iter().rev() {
            source = source * extent + rest % extent;
            rest /= extent;
        }
        ordered.extend(&bytes[source * size..][..size]);
    }
    ordered
}
