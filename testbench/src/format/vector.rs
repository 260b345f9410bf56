//! Test vectors: one array a file, as numbers in text or as the words that `$readmemh` reads.
//!
//! The text has neither a type nor, as a rule, a shape. So it is parsed once its slot is known.

use std::sync::Arc;

use allo_sim_ir::{Code, Failure, counted};

use super::{Array, Format, hex, invalid, table};
use crate::Slot;

#[derive(Clone)]
pub(super) struct Vector {
    format: Format,
    /// Every line ends in `\n`.
    text: Arc<str>,
}

/// A fault in the text.
pub(super) struct Misread {
    /// Counted from 0.
    pub(super) line: usize,
    pub(super) reason: String,
    pub(super) repair: &'static str,
}

impl Vector {
    /// Returns `None` for JSON, which may have any name.
    pub(super) fn new(format: Format, bytes: &[u8]) -> Option<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let is_json = text.trim_start().starts_with(['{', '[']);
        let text = (!is_json).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))?;
        Some(Self { format, text: text.into() })
    }

    /// The elements of `slot`, in row-major order.
    pub(super) fn read(&self, file: &str, slot: &Slot) -> Result<Array, Failure> {
        let read = match self.format {
            Format::Hex => hex::read(&self.text, slot),
            _ => table::read(&self.text, self.format, slot.element),
        };
        let array = read.map_err(|Misread { line, reason, repair }| {
            let message = format!("cannot read {slot} in {file}, line {}: {reason}", line + 1);
            invalid(Code::UnreadableArrays, message, repair)
        })?;
        Ok(Array { shape: Self::shape_for(file, slot, &array.shape)?, ..array })
    }

    /// The shape of `slot`, for text that has the shape `given`: its rows and columns, or just a count.
    fn shape_for(file: &str, slot: &Slot, given: &[usize]) -> Result<Vec<usize>, Failure> {
        let wrong = |held: String, repair: &str| {
            let message =
                format!("{file} holds {held} for {slot}, but the design has {}", slot.ty());
            Err(invalid(Code::WrongShape, message, repair))
        };
        let count: usize = given.iter().product();
        let fixed: usize = slot.shape.iter().flatten().product();
        let open = slot.shape.iter().filter(|extent| extent.is_none()).count();
        let values = counted(count as u64, "value");
        match (given, &slot.shape[..]) {
            (&[rows, columns], &[wanted_rows, Some(wanted_columns)])
                if rows.min(columns) > 1
                    && rows != columns
                    && rows == wanted_columns
                    && wanted_rows.is_none_or(|wanted| wanted == columns) =>
            {
                let repair = "transpose it, or give one value a line, in row-major order";
                wrong(format!("{rows} rows of {columns}"), repair)
            }
            ([_, _], [None, None]) => Ok(given.to_vec()),
            _ if open > 1 => wrong(values, "text cannot tell these extents: use .npy or JSON"),
            _ if open == 0 && count == fixed => Ok(slot.fixed_shape()),
            _ if open == 1 && fixed > 0 && count.is_multiple_of(fixed) => {
                Ok(slot.shape.iter().map(|extent| extent.unwrap_or(count / fixed)).collect())
            }
            _ => {
                let repair = "give each element once, in row-major order, with no index beside it \
                              and with a point for the decimals";
                wrong(values, repair)
            }
        }
    }
}
