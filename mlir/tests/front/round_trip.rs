//! A printed design lowers to the design that was printed.

use std::collections::BTreeMap;

use allo_sim_ir::{Design, Memory, MemoryId, Stream, StreamId, Unit, UnitId, Value, transform};
use allo_sim_mlir::print;

use crate::{design, samples};

#[test]
fn the_samples_survive_printing() {
    samples().iter().for_each(|text| check(text));
}

#[test]
fn the_comparison_tells_designs_apart() {
    let of = |operands| {
        let body = format!("%0 = arith.subi {operands} : i8\n return %0 : i8");
        outline(&design(&format!("func.func @f(%a: i8, %b: i8) -> i8 {{ {body} }}")))
    };
    assert_ne!(of("%a, %b"), of("%b, %a"));
}

fn check(text: &str) {
    let mut original = design(text);
    // Turning arrays into FIFOs leaves constants anywhere, as optimising does.
    if text.contains("\"stream:") || original.units.values().any(|unit| unit.is_process) {
        original = design(&print(&original));
    }
    assert_same(&original, &design(&print(&original)));
    // Optimising leaves constants anywhere, so it takes one printing to settle.
    transform::optimise(&mut original, transform::passes::HARDWARE);
    let settled = design(&print(&original));
    assert_same(&settled, &design(&print(&settled)));
}

fn assert_same(original: &Design, again: &Design) {
    let (expected, found) = (outline(original), outline(again));
    if let Some((expected, found)) = expected.iter().zip(&found).find(|(a, b)| a != b) {
        panic!("{expected}\nbecame\n{found}\nin\n{}", print(original));
    }
    assert_eq!(expected.len(), found.len());
}

/// Everything in a design but its positions, with each handle numbered by its first mention and
/// described there. It is made from `Debug`, so that no field can be forgotten.
fn outline(design: &Design) -> Vec<String> {
    let mut pending = vec![(
        Design::TOP,
        format!("{:?} {:?} {:?}", Design::TOP, design.arguments, design.results),
    )];
    let (mut numbers, mut lines) = (BTreeMap::new(), Vec::new());
    while let Some((unit, text)) = pending.pop() {
        let mut line = String::new();
        // Splitting at quotes puts the author's text at the odd places.
        for (place, part) in text.replace("\\\"", "'").split('"').enumerate() {
            let mut previous = "";
            for piece in part.split_inclusive(|it: char| !it.is_alphanumeric()) {
                let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
                let (kind, digits) =
                    word.split_at(word.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
                match (kind, digits.parse::<u32>()) {
                    ("", Ok(_)) if ["line:", "column:"].contains(&previous) => {}
                    ("unit" | "memory" | "stream" | "v", Ok(index)) if place % 2 == 0 => {
                        let next = numbers.len();
                        let number = numbers
                            .entry((word.to_string(), (kind == "v").then_some(unit)))
                            .or_insert_with(|| {
                                pending.push(describe(design, unit, kind, index));
                                next
                            });
                        line += &format!("{kind}{number}{}", &piece[word.len()..]);
                    }
                    _ => line += piece,
                }
                previous = if piece == " " { previous } else { piece };
            }
        }
        lines.extend(line.split("Op {").map(String::from));
    }
    lines
}

fn describe(design: &Design, unit: UnitId, kind: &str, index: u32) -> (UnitId, String) {
    match kind {
        // Only ports are printed as fixed point. The rest is raw integers.
        "memory" => {
            let memory = design.memories[MemoryId::from_u32(index)].clone();
            (unit, format!("{:?}", Memory { fixed: None, ..memory }))
        }
        "stream" => {
            let stream = design.streams[StreamId::from_u32(index)].clone();
            (unit, format!("{:?}", Stream { fixed: None, ..stream }))
        }
        "v" => (unit, format!("{:?}", design.units[unit].values[Value::from_u32(index)])),
        _ => {
            let id = UnitId::from_u32(index);
            (id, format!("{:?}", Unit { values: Default::default(), ..design.units[id].clone() }))
        }
    }
}
