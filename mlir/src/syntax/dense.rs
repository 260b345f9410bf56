//! Number literals, and arrays of them.

use allo_sim_ir::{Bits, Code, Data, Element, Failure, Type, eval, limits, quote};
use num_bigint::BigInt;

use super::cursor::hex_byte;
use super::{Attribute, Parser, Result, Shaped, TypeId};

/// A constant array.
#[derive(Debug)]
pub(crate) struct Dense {
    pub ty: TypeId,
    /// Every element, or one that stands for all.
    pub data: Data,
}

impl<'a> Parser<'a> {
    /// What follows `dense`. Its type comes after it, unless that is `known`.
    pub(super) fn dense(&mut self, known: Option<TypeId>) -> Result<Attribute<'a>> {
        let start = self.cursor.offset();
        self.cursor.angled()?;
        let ty = match known {
            Some(ty) => ty,
            None => {
                self.cursor.expect(":")?;
                // The type of `strides` and `dilations`, which is of no other use here.
                if self.cursor.eat("vector") { self.vector_type()? } else { self.ty()? }
            }
        };
        let types = &self.module.types;
        let Some((element, shape)) =
            types.element(ty).zip(types.shaped(ty).and_then(Shaped::sizes))
        else {
            let message = "a dense constant needs an array type of known shape";
            return Err(self.cursor.error(start, message));
        };
        let end = self.cursor.offset();
        self.cursor.seek(start);
        self.cursor.expect("<")?;
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        let data = match self.cursor.peek() {
            b'"' => self.hexadecimal(element.ty(), count)?,
            b'>' if count == 0 => Data::zeros(element.ty(), 0),
            next => {
                let mut bytes = Vec::new();
                self.rows(if next == b'[' { &shape } else { &[] }, element, &mut bytes)?;
                Data::from_bytes(element.ty(), bytes)
            }
        };
        self.cursor.expect(">")?;
        self.cursor.seek(end);
        Ok(Attribute::Dense(Dense { ty, data }.into()))
    }

    /// The bits of the number `text`. A hexadecimal float is its encoding.
    pub(super) fn literal(&self, text: &str, element: Element, start: usize) -> Result<Bits> {
        let bits = match element {
            Element::Float(format) if !text.contains('x') => {
                text.parse().ok().map(|value| eval::encode_float(value, format))
            }
            _ => integer(text, element.ty().width()),
        };
        let message = || format!("{} is not a value of type `{}`", quote(text), element.mlir());
        bits.ok_or_else(|| self.cursor.error(start, message()))
    }

    pub(super) fn unsupported_literal(&self, form: &str, start: usize) -> Failure {
        let message = format!("a `{form}` constant is not supported");
        let repair = "print the module with its constants in full, as `dense<...>`";
        self.cursor.refusal(start, Code::Unsupported, message, repair)
    }

    fn rows(&mut self, shape: &[usize], element: Element, bytes: &mut Vec<u8>) -> Result<()> {
        let start = self.cursor.offset();
        if let [size, inner @ ..] = shape {
            let found = self.list("[", "]", |this| this.rows(inner, element, bytes))?.len();
            if found != *size {
                let message = format!("this list has {found} entries, but its type says {size}");
                return Err(self.cursor.error(start, message));
            }
            return Ok(());
        }
        let bits = if self.cursor.eat("true") {
            true.into()
        } else if self.cursor.eat("false") {
            false.into()
        } else {
            let text = self.cursor.number()?;
            self.literal(text, element, start)?
        };
        let length = bytes.len();
        self.spend_on_literals(element.ty().bytes())?;
        bytes.resize(length + element.ty().bytes(), 0);
        bits.write_le_bytes(&mut bytes[length..]);
        Ok(())
    }

    /// A short literal of a wide type is far larger than its text.
    fn spend_on_literals(&mut self, bytes: usize) -> Result<()> {
        self.literal_bytes += bytes;
        if self.literal_bytes > limits::CONSTANT_BYTES {
            return Err(limits::too_many_constants(self.cursor.position()));
        }
        Ok(())
    }

    /// Little-endian elements of whole bytes each, except that single bits may be packed.
    fn hexadecimal(&mut self, ty: Type, count: usize) -> Result<Data> {
        let start = self.cursor.offset();
        let digits = self.cursor.raw_string()?.strip_prefix("0x").map(str::as_bytes);
        let pairs = digits.filter(|digits| digits.len() % 2 == 0).map(|digits| digits.chunks(2));
        let bytes: Option<Vec<u8>> =
            pairs.and_then(|it| it.map(|pair| hex_byte(pair[0], pair[1])).collect());
        let Some(bytes) = bytes else {
            return Err(self.cursor.error(start, "expected `0x` and pairs of hexadecimal digits"));
        };
        let size = ty.width().div_ceil(8) as usize;
        if ty == Type::BOOL && bytes.len() == count.div_ceil(8) {
            self.spend_on_literals(count)?;
            let bits = (0..count).map(|index| Bits::from(bytes[index / 8] >> (index % 8) & 1 == 1));
            return Ok(Data::from_elements(ty, bits));
        }
        if bytes.len() != size && Some(bytes.len()) != count.checked_mul(size) {
            let message =
                format!("{} bytes cannot fill {count} elements of type `{ty}`", bytes.len());
            return Err(self.cursor.error(start, message));
        }
        self.spend_on_literals(bytes.len() / size * ty.bytes())?;
        let mut padded = vec![0; bytes.len() / size * ty.bytes()];
        for (to, from) in padded.chunks_mut(ty.bytes()).zip(bytes.chunks(size)) {
            to[..size].copy_from_slice(from);
            to[size - 1] &= 0xff >> (size as u32 * 8 - ty.width());
        }
        Ok(Data::from_bytes(ty, padded))
    }
}

/// An integer that fits `width` bits as a signed or as an unsigned number.
fn integer(text: &str, width: u32) -> Option<Bits> {
    if let (Ok(value), ..=126) = (text.parse::<i128>(), width) {
        return (-1 << (width - 1)..1 << width)
            .contains(&value)
            .then(|| Bits::from_signed(value, width));
    }
    let digits = text.trim_start_matches('-');
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    // Reading a number takes quadratic time, so one that cannot fit is turned away by its length.
    if digits.trim_start_matches('0').len() > width as usize {
        return None;
    }
    let magnitude = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    let range = BigInt::from(-1) << (width - 1)..BigInt::from(1) << width;
    range.contains(&value).then(|| Bits::wrap(&value, width))
}
