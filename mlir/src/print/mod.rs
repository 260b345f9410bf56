//! A design as MLIR in Allo's dialects, with one function for each unit.
//!
//! The text lowers to the same design. What the dialects cannot say is in attributes that other
//! tools ignore: `generated`, `affine`, `join`, `instance_of`, `inames`, `inlined_from`, `variable`,
//! `pipeline_style`, `scheduled`, `stage`, `ielements` and `oelements`. Every function has `inames`,
//! which tells lowering that its operations mean what MLIR says, and not what Allo would.

mod expr;
mod function;
mod interface;
mod ops;
mod pipeline;
mod spell;

use std::collections::BTreeSet;
use std::sync::Arc;

use allo_sim_ir::{Design, Storage};

use interface::Interfaces;
use spell::Attributes;

/// Who is to read the text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    Allo,
    /// CIRCT knows neither `allo` nor `math`, but it knows `loopschedule`.
    Circt,
}

pub fn print(design: &Design) -> String {
    module(design, Reader::Allo)
}

/// Prints each scheduled loop as a `loopschedule.pipeline`. The operations of such a loop must all have
/// stages, in order. A `while` must have them all in its first block.
pub fn print_for_circt(design: &Design) -> String {
    module(design, Reader::Circt)
}

fn module(design: &Design, reader: Reader) -> String {
    let interfaces = Interfaces::of(design);
    let mut text = String::from("module {\n");
    for memory in design.memories.values() {
        let Storage::Global { symbol, initial, constant, stateful } = &memory.storage else {
            continue;
        };
        let attributes = Attributes::default()
            .flag("generated", memory.origin.generated)
            .flag("static", *stateful)
            .flag("unsigned", memory.unsigned)
            .text("variable", Some(&memory.name).filter(|name| *name != symbol));
        text += &format!(
            "  memref.global \"private\"{} {} : {} = dense<{}>{attributes}\n",
            if *constant { " constant" } else { "" },
            spell::symbol(symbol),
            spell::memref(memory, memory.ty),
            spell::dense(initial, &memory.shape),
        );
    }
    // Like Allo, this prints the top last.
    for unit in design.units.keys().skip(1).chain([Design::TOP]) {
        function::print(design, &interfaces, unit, reader, &mut text);
    }
    text + "}\n" + &source_comments(design)
}

/// The text of the author's lines, as far as the design came with it.
fn source_comments(design: &Design) -> String {
    let locations = design.locations.iter().map(|(_, location)| location);
    let lines: BTreeSet<_> =
        locations.filter_map(|it| Some((&it.file, it.line, it.text.as_ref()?))).collect();
    let comment = |(file, line, text): (&Arc<str>, u32, &Arc<str>)| {
        // To MLIR's own parser, a carriage return would end the comment.
        format!("// source {}:{line} {}\n", spell::string(file), text.replace('\r', " "))
    };
    lines.into_iter().map(comment).collect()
}
