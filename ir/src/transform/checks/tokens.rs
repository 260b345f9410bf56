//! Shadows cross a stream inside the token. From its lowest bit, each element is its own bits, its
//! poison, and its origin if there is one. So zeros above a plain element make it a defined one.

use super::memories::like;
use super::{Shadow, SourceKind, Tracker};
use crate::build::Build;
use crate::{
    Bits, Cast, CheckKind, Expr, IntOp, MemoryId, Op, OpKind, StreamId, Token, Type, Usage, Value,
};

/// The bits of an element of a stream that was of type `ty`, and those of them that are undefined.
pub fn split_token(element: &Bits, ty: Type) -> (Bits, Bits) {
    let whole = element.unsigned();
    (Bits::wrap(&whole, ty.width()), Bits::wrap(&(whole >> ty.width()), ty.width()))
}

pub(super) fn widened(ty: Type, origin: Option<Type>) -> Type {
    Type::Int(2 * ty.width() + origin.map_or(0, Type::width))
}

impl Tracker<'_> {
    /// Makes a `put` send the widened token, or else checks that it sends nothing undefined.
    pub(super) fn pack_token(&mut self, put: &mut Op) {
        let OpKind::Put { stream, token, .. } = &mut put.kind else { return };
        let failure = match self.policy.is_hardware_fault {
            true => CheckKind::Use(Usage::Token),
            false => CheckKind::Escape,
        };
        match (token, self.taint.streams.contains(*stream)) {
            (Token::Value(value), true) => *value = self.pack(*value, self.shadows[*value]),
            (Token::Value(value), false) => self.fail_if_undefined(self.shadows[*value], failure),
            (Token::Block(sent), true) => {
                let (memory, buffer) = (*sent, self.buffer_for(*sent));
                self.for_each_element(memory, |this, element| {
                    let value = this.load(memory, &element);
                    let shadow = this.load_shadow(element.clone());
                    let whole = this.pack(value, shadow);
                    this.store(buffer, &element, whole);
                });
                *sent = buffer;
            }
            (Token::Block(sent), false) if self.companions[*sent].exists() => {
                self.for_each_element(*sent, |this, element| {
                    let shadow = this.load_shadow(element);
                    this.fail_if_undefined(shadow, failure);
                });
            }
            (Token::Block(_), false) => {}
        }
    }

    /// Emits a `get`, and takes its token apart if that is widened.
    pub(super) fn unpack_token(&mut self, mut get: Op) {
        let OpKind::Get { stream, ref mut into, .. } = get.kind else { return };
        let ty = self.streams[stream].ty;
        match (*into, self.taint.streams.contains(stream)) {
            (Some(memory), true) => {
                let buffer = *into.insert(self.buffer_for(memory));
                self.out.ops.push(get);
                self.for_each_element(memory, |this, element| {
                    let (whole, value) = (this.load(buffer, &element), this.out.unit.new_value(ty));
                    this.unpack(stream, whole, value);
                    this.store(memory, &element, value);
                    this.store_shadow(element, this.shadows[value]);
                });
            }
            (None, true) => {
                let whole = self.out.unit.new_value(widened(ty, self.taint.origin));
                let value = std::mem::replace(&mut get.results[0], whole);
                self.out.ops.push(get);
                self.unpack(stream, whole, value);
            }
            (into, false) => {
                self.out.ops.push(get);
                if let Some(memory) = into.filter(|&memory| self.companions[memory].exists()) {
                    self.for_each_element(memory, |this, element| this.store_shadow(element, None));
                }
            }
        }
    }

    fn buffer_for(&mut self, memory: MemoryId) -> MemoryId {
        let memory = &self.memories[memory];
        let buffer = self.memories.push(like(memory, widened(memory.ty, self.taint.origin)));
        self.out.effect(OpKind::Declare(buffer));
        buffer
    }

    fn pack(&mut self, value: Value, shadow: Option<Shadow>) -> Value {
        let ty = self.out.unit.ty(value);
        let shadow = self.or_defined(shadow, ty);
        let bits = self.out.cast(Cast::Bitcast, value, Type::Int(ty.width()));
        shadow.values().fold(bits, |low, high| self.join(high, low))
    }

    /// Defines `value`, and its shadow, from a widened element.
    fn unpack(&mut self, stream: StreamId, whole: Value, value: Value) {
        let ty = self.out.unit.ty(value);
        let expr = match ty {
            Type::Int(_) => Expr::Cast(Cast::Trunc, whole),
            Type::Float(_) => Expr::Cast(Cast::Bitcast, self.field(whole, 0, ty)),
        };
        self.out.ops.push(Op::new(OpKind::Expr(expr), [value], self.out.origin));
        let poison = self.field(whole, ty.width(), ty);
        let sent = self.taint.origin.map(|origin| self.field(whole, 2 * ty.width(), origin));
        let origin = self.or_arises(sent, SourceKind::Token(stream), &[]);
        self.shadows[value] = Some(Shadow { poison, origin });
    }

    /// As many bits of `whole` as `ty` has, from `lowest` up.
    fn field(&mut self, whole: Value, lowest: u32, ty: Type) -> Value {
        let shifted = self.out.with(IntOp::ShrU, whole, lowest.into());
        self.out.resize(shifted, ty.width(), Cast::ExtU)
    }
}
