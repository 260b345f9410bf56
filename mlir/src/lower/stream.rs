//! Streams and their six operations.
//!
//! `unsigned` on a `put` describes the stream, not the value. The index that Allo prints on a
//! stream operation is ignored.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{Element, Memory, OpKind, Stream, StreamId, StreamOp, Token, Type, Value};

use super::{Builder, Item, Items, Lowerer};
use crate::syntax::{Operation, Result, Shaped, Ssa, TypeId};

impl Lowerer<'_> {
    pub(super) fn stream(&mut self, op: &Operation, kind: StreamOp) -> Result<Items> {
        let Item::Stream(stream) = self.item(op.operand(0)?) else {
            return Err(self.misplaced(op.operands[0], "a stream"));
        };
        let blocking = kind.waits();
        let flag = if blocking { &[][..] } else { &[Type::BOOL] };
        let results = match kind {
            StreamOp::Put | StreamOp::TryPut => {
                let token = self.token(op, stream)?;
                self.b.emit(OpKind::Put { stream, token, blocking }, flag)
            }
            StreamOp::Get | StreamOp::TryGet => {
                let Stream { ty, ref block, unsigned, .. } = self.design.streams[stream];
                let get = |into| OpKind::Get { stream, into, blocking };
                if let Some(shape) = block.clone() {
                    let memory = Memory { ty, ..self.describe(op.result()?, "token", &shape)? };
                    let view = self.declare(memory)?;
                    let success =
                        self.b.emit(get(Some(view.memory)), flag).into_iter().map(Item::Scalar);
                    return Ok([Item::Array(view)].into_iter().chain(success).collect());
                }
                let results = self.b.emit(get(None), &[&[ty], flag].concat());
                self.b.values[results[0]].unsigned = unsigned;
                results
            }
            StreamOp::Empty => self.b.emit(OpKind::Empty(stream), &[Type::BOOL]),
            StreamOp::Full => self.b.emit(OpKind::Full(stream), &[Type::BOOL]),
        };
        Ok(results.into_iter().map(Item::Scalar).collect())
    }

    pub(super) fn new_stream(&mut self, op: &Operation) -> Result<StreamId> {
        let result = op.result()?;
        let (token, depth) = self.stream_type(result)?;
        let ty = self.element(token)?.ty();
        let block = self.module.types.shaped(token).map(Shaped::sizes);
        let dynamic =
            || self.unsupported("a stream of blocks of no fixed shape", "give the blocks a shape");
        let block = block.map(|shape| shape.ok_or_else(dynamic)).transpose()?;
        let definition = self.definition(result);
        let own = definition.name.as_deref().unwrap_or("stream");
        self.reserve(own, ty, &[block.as_deref().unwrap_or_default(), &[depth]].concat())?;
        let name = self.stream_name(own);
        let hands_over = op.attributes.text("hands_over").map(|array| self.b.text(array));
        let (unsigned, position) = (definition.unsigned, op.position);
        let fixed = self.element(token)?.if_fixed();
        let stream = Stream { name, ty, block, depth, unsigned, fixed, hands_over, position };
        let stream = self.design.streams.push(stream);
        self.b.emit(OpKind::Open(stream), &[]);
        Ok(stream)
    }

    fn stream_type(&self, value: Ssa) -> Result<(TypeId, usize)> {
        self.module.stream_token(self.ty(value)).ok_or_else(|| self.misplaced(value, "a stream"))
    }

    /// Allo does not cast what it puts, so this converts the value of `put` by its own sign.
    fn token(&mut self, put: &Operation, stream: StreamId) -> Result<Token> {
        let [port, value] = put.exactly()?;
        let token = self.stream_type(port)?.0;
        let (from, to) = (self.element_of(value)?, self.element(token)?);
        let (is_unsigned, convert): (bool, fn(&mut Builder, _, _, _) -> _) = match &self.frame.facts
        {
            Some(facts) => (facts.is_unsigned(value), Builder::convert_as_hls),
            None => (self.definition(value).unsigned, Builder::convert),
        };
        let from = from.int_with_sign(from.is_signed() && from.ty() != Type::BOOL && !is_unsigned);
        let convert = |this: &mut Self, value: Value| {
            let token = convert(&mut this.b, value, from, to);
            this.mark_put(put, stream, value, token).map(|()| token)
        };
        let Stream { ty, ref block, unsigned, .. } = self.design.streams[stream];
        let Some(shape) = block.clone() else {
            let value = convert(self, self.scalar(value)?)?;
            if self.b.ty(value) != ty {
                return Err(self.ill_typed(format!(
                    "this stream carries `{ty}`, not what its type says here"
                )));
            }
            return Ok(Token::Value(value));
        };
        let view = self.view(value)?;
        let same = self.design.memories[view.memory].ty == ty
            && (from == to || matches!((from, to), (Element::Int { .. }, Element::Int { .. })));
        if same && view.is_whole() && view.shape[..] == shape && !self.is_fifo(view.memory) {
            return Ok(Token::Block(view.memory));
        }
        let staged = self.scratch("token", ty, &shape, unsigned)?;
        self.copy_with(&view, &staged, convert)?;
        Ok(Token::Block(staged.memory))
    }
}
