//! The text of `$readmemh` (IEEE 1800, 21.4): a word of hex digits for each element, which are its bits.

use std::fmt::Write;

use allo_sim_ir::{Bits, Data, Element, quote};
use num_bigint::BigInt;
use num_traits::One;

use super::vector::Misread;
use super::{Array, Values};
use crate::Slot;

pub(super) const REPAIR: &str =
    "give each element's bits as one word of hex digits; decimal numbers belong in a .txt file";

/// The addresses that an array of any length may have.
const OPEN_ADDRESSES: usize = 1 << 24;

/// The array is flat. Its unknown bits are the digits `x` and `z`, and the elements that `@` skips.
pub(super) fn read(text: &str, slot: &Slot) -> Result<Array, Misread> {
    let (element, ty, words) = (slot.element, slot.element.ty(), words(text)?);
    refuse_binary(&words, ty.width() as usize)?;
    let length: Option<usize> = slot.shape.iter().copied().product();
    let skipped = (Bits::ZERO, Bits::from_signed(-1, ty.width()));
    let (mut elements, mut next, mut has_addresses) = (Vec::new(), 0, false);
    for (line, text) in words {
        let misread = |reason, repair| Misread { line, reason, repair };
        if let Some(digits) = text.strip_prefix('@') {
            let limit = length.unwrap_or(OPEN_ADDRESSES);
            let address = usize::from_str_radix(&digits.replace('_', ""), 16).ok();
            next = address.filter(|&address| address < limit).ok_or_else(|| {
                let reason = format!("{} is no address among {limit} elements", quote(text));
                misread(reason, "count addresses in elements, from 0, in hex")
            })?;
            has_addresses = true;
            continue;
        }
        let bits = word(text, element).ok_or_else(|| {
            misread(format!("{} is not the bits of one {element}", quote(text)), REPAIR)
        })?;
        elements.resize(elements.len().max(next + 1), skipped.clone());
        elements[next] = bits;
        next += 1;
    }
    if let Some(length) = length.filter(|&length| has_addresses && length > elements.len()) {
        elements.resize(length, skipped);
    }
    let (known, unknown): (Vec<Bits>, Vec<Bits>) = elements.into_iter().unzip();
    let has_unknown = !unknown.iter().all(Bits::is_zero);
    Ok(Array {
        shape: vec![known.len()],
        values: Values::Packed(element, Data::from_elements(ty, known)),
        unknown: has_unknown.then(|| Data::from_elements(ty, unknown)),
    })
}

pub(super) fn write(data: &Data) -> String {
    let (digits, mut text) = (data.ty().width().div_ceil(4) as usize, String::new());
    for bits in data.iter() {
        writeln!(text, "{:0digits$x}", bits.unsigned()).expect("a string takes any text");
    }
    text
}

/// The known bits and the unknown bits of a word. It may be wider than the element if it only extends the
/// sign, as `printf` does, and negative, as numpy writes it.
pub(super) fn word(text: &str, element: Element) -> Option<(Bits, Bits)> {
    let width = element.ty().width();
    let text = text.to_ascii_lowercase().replace('_', "");
    let magnitude = text.strip_prefix('-').filter(|_| element.is_signed());
    let digits = magnitude.unwrap_or(&text);
    let digits = digits.strip_prefix("0x").filter(|rest| !rest.is_empty()).unwrap_or(digits);
    let is_unknown = |digit: u8| matches!(digit, b'x' | b'z');
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit() || is_unknown(digit)) {
        return None;
    }
    let parse =
        |map: &dyn Fn(u8) -> u8| BigInt::parse_bytes(&Vec::from_iter(digits.bytes().map(map)), 16);
    let mut value = parse(&|digit| if is_unknown(digit) { b'0' } else { digit })?;
    let mut unknown = parse(&|digit| if is_unknown(digit) { b'f' } else { b'0' })?;
    let past = BigInt::one() << (4 * digits.len());
    if is_unknown(digits.as_bytes()[0]) {
        unknown -= &past;
    }
    if magnitude.is_some() {
        value = -value;
    } else if value.bits() > width.into() && element.is_signed() {
        value -= past;
    }
    let bits = Bits::wrap(&value, width);
    let fits = bits.unsigned() == value || bits.signed(width) == value;
    fits.then(|| (bits, Bits::wrap(&unknown, width)))
}

/// Each word outside the comments, with its line. `#` begins the header of `np.savetxt`.
fn words(text: &str) -> Result<Vec<(usize, &str)>, Misread> {
    let (mut words, mut opened) = (Vec::new(), None);
    for (line, mut rest) in text.lines().enumerate() {
        loop {
            if opened.is_some() {
                let Some((_, after)) = rest.split_once("*/") else { break };
                (rest, opened) = (after, None);
            }
            let comment = ["//", "/*", "#"].iter().filter_map(|mark| rest.find(mark)).min();
            let (code, comment) = rest.split_at(comment.unwrap_or(rest.len()));
            let parts = code.split(|c: char| c.is_whitespace() || c == ',');
            words.extend(parts.filter(|part| !part.is_empty()).map(|part| (line, part)));
            let Some(inside) = comment.strip_prefix("/*") else { break };
            (rest, opened) = (inside, Some(line));
        }
    }
    let unclosed =
        |line| Misread { line, reason: "a comment never ends".into(), repair: "add `*/`" };
    opened.map_or(Ok(words), |line| Err(unclosed(line)))
}

/// A file for `$readmemb` may have the same name, and its small numbers would pass for hex.
fn refuse_binary(words: &[(usize, &str)], width: usize) -> Result<(), Misread> {
    let data = words.iter().filter(|(_, word)| !word.starts_with('@'));
    let mut data = data.map(|&(line, word)| (line, word.replace('_', "")));
    let is_binary = |word: &str| word.len() == width && word.bytes().all(|c| b"01".contains(&c));
    if !data.clone().all(|(_, word)| is_binary(&word)) {
        return Ok(());
    }
    data.find(|(_, word)| word[..width - 1].contains('1')).map_or(Ok(()), |(line, _)| {
        let reason = format!("every word has {width} binary digits, as `$readmemb` reads them");
        Err(Misread { line, reason, repair: REPAIR })
    })
}
