//! How MLIR spells strings, types, literals and attributes.

use std::fmt::{self, Display};

use allo_sim_ir::{Bits, Data, Memory, Partition, Stream, Type, eval};

/// Prints with a space before it, or not at all if it is empty.
#[derive(Default)]
pub(super) struct Attributes(Vec<String>);

impl Attributes {
    pub(super) fn flag(mut self, key: &str, present: bool) -> Self {
        self.0.extend(present.then(|| key.into()));
        self
    }

    pub(super) fn value(mut self, key: &str, value: Option<impl Display>) -> Self {
        self.0.extend(value.map(|value| format!("{key} = {value}")));
        self
    }

    pub(super) fn text(self, key: &str, text: Option<impl AsRef<str>>) -> Self {
        self.value(key, text.map(|text| string(text.as_ref())))
    }

    /// The attributes, after the keyword that some operations need before them.
    pub(super) fn introduced(&self) -> String {
        if self.0.is_empty() { String::new() } else { format!(" attributes{self}") }
    }
}

impl Display for Attributes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(out, " {{{}}}", self.0.join(", ")) }
    }
}

pub(super) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted += &format!("\\{byte:02X}"),
        }
    }
    quoted + "\""
}

pub(super) fn symbol(name: &str) -> String {
    let is_bare = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    format!("@{}", if is_bare { name.into() } else { string(name) })
}

pub(super) fn array(shape: &[usize], element: impl Display) -> String {
    format!("memref<{}{element}>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

/// A memref type, with the layout that Allo's `partition` gives: a bank for each dimension, then an
/// address.
pub(super) fn memref(memory: &Memory, element: impl Display) -> String {
    let space = memory.ram.map(|ram| format!(", {} : i32", ram.space())).unwrap_or_default();
    if memory.partition.is_empty() {
        return array(&memory.shape, format!("{element}{space}"));
    }
    let split = |(dim, partition): (usize, &Partition)| match partition {
        Partition::None => ("0".into(), format!("d{dim}")),
        Partition::Complete => (format!("d{dim}"), "0".into()),
        Partition::Cyclic { banks } => {
            (format!("d{dim} mod {banks}"), format!("d{dim} floordiv {banks}"))
        }
        Partition::Block { size } => {
            (format!("d{dim} floordiv {size}"), format!("d{dim} mod {size}"))
        }
    };
    let (banks, addresses): (Vec<String>, Vec<String>) =
        memory.partition.iter().enumerate().map(split).unzip();
    let dims = list((0..banks.len()).map(|dim| format!("d{dim}")));
    array(
        &memory.shape,
        format!("{element}, affine_map<({dims}) -> ({}, {})>{space}", list(banks), list(addresses)),
    )
}

pub(super) fn token(stream: &Stream) -> String {
    stream.block.as_ref().map_or_else(|| stream.ty.to_string(), |shape| array(shape, stream.ty))
}

pub(super) fn stream(stream: &Stream) -> String {
    format!("!allo.stream<{}, {}>", token(stream), stream.depth)
}

pub(super) fn literal(bits: &Bits, ty: Type) -> String {
    let format = match ty {
        Type::BOOL => return (!bits.is_zero()).to_string(),
        Type::Int(width) => return bits.signed(width).to_string(),
        Type::Float(format) => format,
    };
    let value = eval::decode_float(bits, format);
    let reads_back =
        |text: &String| text.parse().is_ok_and(|it| eval::encode_float(it, format) == *bits);
    match [format!("{:?}", value as f32), format!("{value:?}")].into_iter().find(reads_back) {
        // MLIR needs a point before an exponent.
        Some(text) if value.is_finite() && !text.contains('.') => text.replace('e', ".0e"),
        Some(text) if value.is_finite() => text,
        _ => format!("0x{:X}", bits.word(0)),
    }
}

/// What stands between the brackets of `dense<...>`.
pub(super) fn dense(data: &Data, shape: &[usize]) -> String {
    let Some(first) = data.iter().next() else { return String::new() };
    if data.iter().all(|element| element == first) {
        return literal(&first, data.ty());
    }
    let mut rows: Vec<String> = data.iter().map(|element| literal(&element, data.ty())).collect();
    for &size in shape.iter().rev() {
        rows = rows.chunks(size).map(|row| format!("[{}]", row.join(", "))).collect();
    }
    rows.concat()
}
