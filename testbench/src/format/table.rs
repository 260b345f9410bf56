//! Numbers in text, as `np.savetxt`, `printf` and spreadsheets write them.

use allo_sim_ir::{Data, Element, quote};

use super::vector::Misread;
use super::{Array, Format, Values, hex, parse_number};
use crate::number::Number;
use crate::{Slot, show};

/// The array has its rows and columns as its shape if all rows are equally long, and is otherwise flat.
pub(super) fn read(text: &str, format: Format, element: Element) -> Result<Array, Misread> {
    let lines = text.lines().map(without_comment);
    // A spreadsheet that writes a comma for the decimal point puts semicolons between its cells.
    let has_decimal_commas = format == Format::Csv && lines.clone().any(is_split_by_semicolons);
    let (mut numbers, mut widths) = (Vec::new(), Vec::new());
    let mut heading = None;
    for (line, text) in lines.enumerate() {
        let cells = cells(text, has_decimal_commas);
        let number = |cell: &&str| match has_decimal_commas {
            true => number(&cell.replace(',', "."), element),
            false => number(cell, element),
        };
        let row: Vec<Option<Number>> = cells.iter().map(number).collect();
        let Some(bad) = row.iter().position(Option::is_none) else {
            widths.extend((!row.is_empty()).then_some(row.len()));
            numbers.extend(row.into_iter().flatten());
            continue;
        };
        let fault = not_a_number(line, cells[bad], element);
        if !numbers.is_empty() || !is_heading(text, &cells, &row, format) {
            return Err(fault);
        }
        heading.get_or_insert(fault);
    }
    if let Some(fault) = heading.filter(|_| numbers.is_empty()) {
        return Err(fault);
    }
    let shape = match widths.first() {
        Some(&first) if widths.iter().all(|&width| width == first) => vec![widths.len(), first],
        _ => vec![numbers.len()],
    };
    Ok(Array::new(shape, Values::Text(numbers)))
}

/// A line for each element of a vector, and otherwise for each row of the last dimension.
pub(super) fn write(slot: &Slot, data: &Data, separator: char) -> String {
    let columns = if let [_, .., last] = slot.fixed_shape()[..] { last } else { 1 };
    let mut text = String::new();
    for (index, bits) in data.iter().enumerate() {
        text += &show(&bits, slot.element);
        text.push(if (index + 1) % columns == 0 { '\n' } else { separator });
    }
    text
}

fn without_comment(line: &str) -> &str {
    let hash = line.find('#').filter(|&at| !is_formula_error(&line[at..]));
    let end = [hash, line.find("//")].into_iter().flatten().min();
    &line[..end.unwrap_or(line.len())]
}

/// True if `text` begins with what a spreadsheet writes for a formula that has no value.
fn is_formula_error(text: &str) -> bool {
    let errors = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];
    errors.iter().any(|error| text.starts_with(error))
}

fn is_split_by_semicolons(line: &str) -> bool {
    line.trim_end().trim_end_matches(';').contains(';')
}

/// The cells of a line, without the empty ones at its end.
fn cells(line: &str, has_decimal_commas: bool) -> Vec<&str> {
    let separators: &[char] = if has_decimal_commas { &[';'] } else { &[',', ';'] };
    let mut cells = Vec::new();
    for field in line.split(separators).map(str::trim) {
        let unquoted = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        match unquoted.unwrap_or(field).trim() {
            "" => cells.push(""),
            // In a spreadsheet's cell, a space groups the digits of one number.
            field if has_decimal_commas => cells.push(field),
            field => cells.extend(field.split_whitespace()),
        }
    }
    while cells.last() == Some(&"") {
        cells.pop();
    }
    cells
}

fn number(cell: &str, element: Element) -> Option<Number> {
    let cell = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell);
    match cell.to_ascii_lowercase().replace('−', "-").as_str() {
        "true" => Some(Number::Int(1)),
        "false" => Some(Number::Int(0)),
        word if word.starts_with("0x") => {
            let (bits, unknown) = hex::word(word, element)?;
            unknown.is_zero().then(|| Number::decode(&bits, element))
        }
        word => parse_number(word),
    }
}

/// True for a title or the names of columns. Neither begins as a number does, and a spreadsheet's title
/// is one cell, whatever its words.
fn is_heading(line: &str, cells: &[&str], row: &[Option<Number>], format: Format) -> bool {
    let is_numeric = |cell: &str| {
        is_formula_error(cell)
            || cell
                .trim_start_matches(['"', '-', '+', '.'])
                .starts_with(|c: char| c.is_ascii_digit())
    };
    let is_one_cell = !line.trim_end().trim_end_matches([',', ';']).contains([',', ';', '\t']);
    let checked = if format == Format::Csv && is_one_cell { 1 } else { cells.len() };
    cells.iter().zip(row).take(checked).all(|(cell, number)| number.is_none() && !is_numeric(cell))
}

fn not_a_number(line: usize, cell: &str, element: Element) -> Misread {
    let (reason, repair) = match cell {
        "" => ("a cell is empty".into(), "fill every cell; pandas needs header=False, index=False"),
        _ if cell.starts_with("0x") => {
            (format!("{} is not the bits of one {element}", quote(cell)), hex::REPAIR)
        }
        _ => (
            format!("{} is not a number", quote(cell)),
            "give only numbers, with `#` before any other text; bare hex belongs in a .hex file",
        ),
    };
    Misread { line, reason, repair }
}
