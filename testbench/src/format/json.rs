//! Arrays as JSON: an object from keys to nested lists, or one bare list or number.

use std::fmt;

use allo_sim_ir::Data;
use num_bigint::BigInt;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Array, Content, Contents, Values};
use crate::Slot;
use crate::dyadic::Dyadic;
use crate::number::Number;

/// Far more than the widest integer has. Reading digits takes quadratic time.
const DIGITS: usize = 50_000;

pub(super) fn contents(bytes: &[u8]) -> Result<Contents, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = quote_literals(&text);
    let mut reader = serde_json::Deserializer::from_str(&text);
    let first = text.trim_start().chars().next().ok_or("it is empty")?;
    let entries = match first {
        '{' => reader.deserialize_map(Object),
        _ => read_entry(None, |nested| nested.deserialize(&mut reader)).map(|entry| vec![entry]),
    };
    entries.and_then(|entries| reader.end().map(|()| entries)).map_err(|error| match first {
        '{' | '[' => error.to_string(),
        _ => format!("it is not an .npz, .npy or JSON file (as JSON: {error})"),
    })
}

pub(super) fn write(outputs: &[(&Slot, &Data)]) -> String {
    let lines = outputs.iter().map(|(slot, data)| {
        let mut line = format!("\n  {}: ", serde_json::Value::from(&*slot.key));
        let mut numbers = data.iter().map(|bits| Number::decode(&bits, slot.element));
        write_nested(&mut line, &slot.fixed_shape(), &mut numbers);
        line
    });
    format!("{{{}\n}}\n", lines.collect::<Vec<_>>().join(","))
}

fn write_nested(out: &mut String, shape: &[usize], numbers: &mut impl Iterator<Item = Number>) {
    let Some((&extent, inner)) = shape.split_first() else {
        return match numbers.next().expect("one number for each element") {
            Number::Float(value) if value.is_nan() => *out += "\"NaN\"",
            Number::Float(f64::INFINITY) => *out += "\"Infinity\"",
            Number::Float(f64::NEG_INFINITY) => *out += "\"-Infinity\"",
            number => *out += &number.to_string(),
        };
    };
    out.push('[');
    for index in 0..extent {
        *out += if index > 0 { ", " } else { "" };
        write_nested(out, inner, numbers);
    }
    out.push(']');
}

/// Quotes what Python's `json.dump` writes and a JSON parser would refuse or round: `NaN`,
/// `Infinity`, and integers past 64 bits. So too decimals with more digits than an `f64` is sure to hold.
fn quote_literals(text: &str) -> String {
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.');
    let mut quoted = String::with_capacity(text.len());
    let (mut in_string, mut escaped) = (false, false);
    for piece in text.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        let (end, digits) = (&piece[word.len()..], word.strip_prefix('-').unwrap_or(word));
        let long = digits.len() > if digits.contains('.') { 16 } else { 18 }
            && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let quote =
            if !in_string && (long || matches!(digits, "NaN" | "Infinity")) { "\"" } else { "" };
        quoted.extend([quote, word, quote, end]);
        let end_is_escaped = escaped && word.is_empty();
        in_string ^= end == "\"" && !end_is_escaped;
        escaped = end == "\\" && !end_is_escaped;
    }
    quoted
}

fn read_entry<E>(
    key: Option<String>,
    read: impl FnOnce(Nested) -> Result<Vec<usize>, E>,
) -> Result<(Option<String>, Content), E> {
    let mut numbers = Vec::new();
    let mut shape =
        read(Nested { key: key.as_deref().unwrap_or("the array"), numbers: &mut numbers })?;
    shape.reverse();
    Ok((key, Content::Unpacked(Array::new(shape, Values::Text(numbers)))))
}

struct Object;

impl<'de> Visitor<'de> for Object {
    type Value = Contents;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Contents, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key()? {
            entries.push(read_entry(Some(key), |nested| map.next_value_seed(nested))?);
        }
        Ok(entries)
    }
}

/// Appends the numbers of a nested list, and gives its shape, innermost extent first.
struct Nested<'a> {
    key: &'a str,
    numbers: &'a mut Vec<Number>,
}

impl Nested<'_> {
    fn push<E>(self, number: Number) -> Result<Vec<usize>, E> {
        self.numbers.push(number);
        Ok(Vec::new())
    }
}

impl<'de> DeserializeSeed<'de> for Nested<'_> {
    type Value = Vec<usize>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Vec<usize>, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested<'_> {
    type Value = Vec<usize>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a number or a list in {}", self.key)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Vec<usize>, E> {
        self.push(Number::Int(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Vec<usize>, E> {
        self.push(Number::Int(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Vec<usize>, E> {
        self.push(Number::Int(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Vec<usize>, E> {
        self.push(Number::Float(value))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<usize>, E> {
        match parse_number(text.trim()) {
            Some(number) => self.push(number),
            None => Err(E::custom(format_args!("\"{text:.40}\" in {} is not a number", self.key))),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<usize>, A::Error> {
        let Nested { key, numbers } = self;
        let (mut inner, mut extent) = (None, 0);
        while let Some(shape) = items.next_element_seed(Nested { key, numbers })? {
            if inner.as_ref().is_some_and(|first| *first != shape) {
                return Err(Error::custom(format_args!("the rows of {key} differ in length")));
            }
            (inner, extent) = (Some(shape), extent + 1);
        }
        let mut shape = inner.unwrap_or_default();
        shape.push(extent);
        Ok(shape)
    }
}

pub(crate) fn parse_number(text: &str) -> Option<Number> {
    if text.len() > DIGITS {
        return None;
    }
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match magnitude.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, magnitude),
    };
    if !digits.starts_with(['-', '+'])
        && let Some(integer) = BigInt::parse_bytes(digits.as_bytes(), radix)
    {
        return Some(Number::from(integer * sign));
    }
    let float: f64 = text.parse().ok()?;
    // Wide fixed point is given by every digit. Any other decimal stands for the nearest `f64`.
    if let Some(exact) = Dyadic::parse(text).filter(|exact| !exact.is_zero()) {
        return Some(exact.into());
    }
    // `1e999` is not a way to write infinity.
    (float.is_finite() || magnitude.starts_with(char::is_alphabetic))
        .then_some(Number::Float(float))
}
