//! Where each operation of a file begins, for tools that edit its text.

use allo_sim_ir::Position;

use super::{Module, Region};

/// A function, or an operation inside one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading<'a> {
    pub function: &'a str,
    /// True if Allo printed that function, so that some of its operations have Allo's meaning.
    pub from_allo: bool,
    /// The operation's, such as `arith.addi`.
    pub name: &'a str,
    pub position: Position,
    /// How many operations hold it. A function has none.
    pub depth: usize,
    /// The operation is the first in its region.
    pub first: bool,
}

impl Module<'_> {
    /// Each function that has a body, and then its operations, in the order of the text.
    pub fn outline(&self) -> Vec<Heading<'_>> {
        fn visit<'a>(region: &'a Region, outer: Heading<'a>, all: &mut Vec<Heading<'a>>) {
            for (index, op) in region.operations.iter().enumerate() {
                let (name, position, depth) = (op.name, op.position, outer.depth + 1);
                let heading = Heading { name, position, depth, first: index == 0, ..outer };
                all.push(heading);
                op.regions.iter().for_each(|region| visit(region, heading, all));
            }
        }
        let mut all = Vec::new();
        for function in self.functions.values() {
            let Some(body) = &function.body else { continue };
            let heading = Heading {
                function: &function.name,
                from_allo: function.is_from_allo(),
                name: "func.func",
                position: function.position,
                depth: 0,
                first: true,
            };
            all.push(heading);
            visit(body, heading, &mut all);
        }
        all.sort_by_key(|heading| heading.position);
        all
    }
}
