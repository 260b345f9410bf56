//! Shadows cross a stream inside the token: each element is its poison, its source, then its own bits.

use super::{SOURCE, Shadow, Tracker, Undefined, companion, packed};
use crate::{Access, Bits, Cast, Expr, MemoryId, Op, OpKind, Storage, Token, Type, Usage, Value};

/// The bits of an element of a stream that was of type `ty`, and those of them that are undefined.
pub fn split_token(element: &Bits, ty: Type) -> (Bits, Bits) {
    let whole = element.unsigned();
    (Bits::wrap(&whole, ty.width()), Bits::wrap(&(whole >> packed(ty).width()), ty.width()))
}

pub(super) fn widened(ty: Type) -> Type {
    Type::Int(packed(ty).width() + ty.width())
}

impl Tracker<'_> {
    /// Makes a `put` send the widened token.
    pub(super) fn pack_token(&mut self, put: &mut Op) {
        let OpKind::Put { token, .. } = &mut put.kind else { return };
        *token = match *token {
            Token::Value(value) => Token::Value(self.pack(value, self.shadows[value])),
            Token::Block(memory) => {
                let buffer = self.buffer_for(memory);
                self.for_each_element(memory, |this, element| {
                    let value =
                        this.out.value(OpKind::Load(element.clone()), this.memories[memory].ty);
                    let shadow = this.load_shadow(element.clone());
                    let whole = this.pack(value, shadow);
                    this.out.effect(OpKind::Store(Access { memory: buffer, ..element }, whole));
                });
                Token::Block(buffer)
            }
        };
    }

    /// Emits a `get` of the widened token, and takes that apart.
    pub(super) fn unpack_token(&mut self, mut get: Op) {
        let OpKind::Get { stream, into, .. } = &mut get.kind else { return };
        let ty = self.streams[*stream].ty;
        if let Some(memory) = *into {
            let buffer = *into.insert(self.buffer_for(memory));
            self.out.ops.push(get);
            self.for_each_element(memory, |this, element| {
                let whole = this
                    .out
                    .value(OpKind::Load(Access { memory: buffer, ..element.clone() }), widened(ty));
                let value = this.out.unit.new_value(ty);
                this.unpack(whole, value);
                this.out.effect(OpKind::Store(element.clone(), value));
                this.store_shadow(element, this.shadows[value]);
            });
        } else {
            let whole = self.out.unit.new_value(widened(ty));
            let value = std::mem::replace(&mut get.results[0], whole);
            self.out.ops.push(get);
            self.unpack(whole, value);
        }
    }

    fn buffer_for(&mut self, memory: MemoryId) -> MemoryId {
        let memory = &self.memories[memory];
        let buffer = self.memories.push(companion(memory, widened(memory.ty), Storage::Local));
        self.out.effect(OpKind::Declare(buffer));
        buffer
    }

    fn pack(&mut self, value: Value, shadow: Option<Shadow>) -> Value {
        if self.undefined != Undefined::AllLocals {
            self.check_shadow(shadow, Usage::Token);
        }
        let ty = self.out.unit.ty(value);
        let shadow = self.or_defined(shadow, ty);
        let bits = match ty {
            Type::Int(_) => value,
            Type::Float(_) => {
                self.out.expr(Expr::Cast(Cast::Bitcast, value), Type::Int(ty.width()))
            }
        };
        let shadow = self.join(shadow.poison, shadow.source);
        self.join(shadow, bits)
    }

    /// Defines `value`, and its shadow, from a widened element.
    fn unpack(&mut self, whole: Value, value: Value) {
        let ty = self.out.unit.ty(value);
        let (shadow, bits) = self.split(whole, ty.width());
        let (poison, source) = self.split(shadow, SOURCE.width());
        let expr = if let Type::Int(_) = ty {
            Expr::Cast(Cast::Trunc, whole)
        } else {
            Expr::Cast(Cast::Bitcast, bits)
        };
        self.out.ops.push(Op::new(OpKind::Expr(expr), [value], self.out.origin));
        self.shadows[value] = Some(Shadow { poison, source });
    }
}
