//! A design as MLIR in Allo's dialects, with one function for each unit.
//!
//! The text lowers to the same design. What the dialects cannot say is in attributes that other
//! tools ignore: `generated`, `affine`, `join`, `instance_of`, `inames`, `inlined_from`, `variable`,
//! `pipeline_style` and `stage`.

mod expr;
mod function;
mod interface;
mod ops;
mod spell;

use crate::{Design, Storage};
use interface::Interfaces;
use spell::Attributes;

pub fn print(design: &Design) -> String {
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
        function::print(design, &interfaces, unit, &mut text);
    }
    text + "}\n"
}
