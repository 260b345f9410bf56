//! The custom forms of `linalg`'s structured operations.

use super::operation::Draft;
use super::{Attribute, LinalgOp, Opcode, Operation, Parser, Region, Result, catalog};

impl<'a> Parser<'a> {
    pub(super) fn linalg(&mut self, draft: &mut Draft<'a>, linalg: LinalgOp) -> Result<()> {
        let short_body = match linalg {
            LinalgOp::Map | LinalgOp::Reduce if self.cursor.eat("{") => Some(self.short_body()?),
            _ => None,
        };
        if linalg == LinalgOp::Generic && self.cursor.peek() == b'#' {
            self.traits(draft)?;
        }
        self.linalg_attributes(draft)?;
        if self.cursor.eat("ins") {
            self.formatted(draft, "( $yielded )")?;
        }
        let inputs = draft.op.operands.len();
        self.formatted(draft, "outs ( $yielded )")?;
        let outputs = draft.op.operands.len() - inputs;
        draft.add(
            "operandSegmentSizes",
            Attribute::Integers([inputs as i64, outputs as i64].into()),
        );
        self.linalg_attributes(draft)?;
        match (linalg, short_body) {
            (_, Some(body)) => self.expand_short_body(draft, body, inputs),
            (LinalgOp::Generic, _) => self.formatted(draft, "$region")?,
            (LinalgOp::Map | LinalgOp::Reduce, _) => {
                let params = self.list("(", ")", Self::parameter)?;
                draft.op.regions.push(self.region(params)?);
            }
            _ => {}
        }
        self.formatted(draft, "$arrow")?;
        if draft.results.is_empty() {
            let types =
                draft.op.operands[inputs..].iter().map(|&output| self.scope.values[output].ty);
            draft.results.extend(types.filter(|&ty| self.module.types.is_tensor(ty)));
        }
        self.linalg_attributes(draft)
    }

    /// An alias for a generic operation's dictionary, of which only the maps decide anything.
    fn traits(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let Attribute::Dictionary(traits) = self.attribute()? else {
            return Err(draft.op.malformed("a trait that is not a dictionary"));
        };
        if let Some(maps) = traits.get("indexing_maps") {
            draft.add("indexing_maps", maps.clone());
        }
        Ok(())
    }

    /// The attributes that may stand before or after the operands.
    fn linalg_attributes(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        // The brace after a generic operation's operands opens its body.
        let body_is_next =
            draft.op.code == Opcode::Linalg(LinalgOp::Generic) && !draft.op.operands.is_empty();
        loop {
            let keys = ["dimensions", "permutation", "indexing_maps"];
            if let Some(key) = keys.into_iter().find(|key| self.cursor.eat(key)) {
                self.cursor.expect("=")?;
                draft.add(key, self.attribute()?);
            } else if self.cursor.eat("dimension") {
                self.formatted(draft, "( #dimension )")?;
            } else if self.cursor.eat("attrs") {
                self.formatted(draft, "= {}")?;
            } else if self.cursor.at("{") && !self.cursor.at("{-#") && !body_is_next {
                self.formatted(draft, "{}")?;
            } else {
                return Ok(());
            }
        }
    }

    /// The rest of `{ arith.addf }`, as an operation that has no operands yet.
    fn short_body(&mut self) -> Result<Operation<'a>> {
        let position = self.cursor.position();
        let name = self.cursor.word("an operation")?;
        let (code, _) = catalog::lookup(name).ok_or_else(|| catalog::unknown(name, position))?;
        let mut op = Operation::new(code, name, position);
        self.dictionary(&mut op.attributes)?;
        self.cursor.expect("}")?;
        Ok(op)
    }

    /// A reduction applies the operation to its output and then its inputs; a map, to its inputs.
    fn expand_short_body(&mut self, draft: &mut Draft<'a>, mut body: Operation<'a>, inputs: usize) {
        let mut params = Vec::new();
        for &operand in &draft.op.operands {
            params.push(self.new_value(self.module.types.scalar(self.scope.values[operand].ty)));
        }
        let (read, written) = params.split_at(inputs);
        body.operands = match draft.op.code {
            Opcode::Linalg(LinalgOp::Reduce) => written.iter().chain(read).copied().collect(),
            _ => read.into(),
        };
        body.operands.iter().for_each(|&operand| self.scope.values[operand].uses = 1);
        body.results = written.iter().map(|&it| self.new_value(self.scope.values[it].ty)).collect();
        let mut end = Operation::new(Opcode::Yield, "linalg.yield", body.position);
        end.operands = body.results.clone();
        draft.op.regions.push(Region { params, operations: vec![body, end] });
    }
}
