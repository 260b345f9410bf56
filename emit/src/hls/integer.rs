//! Integer operations in C++, with no overflow of a signed type and no shift or division that is
//! undefined. A native type is used wherever it gives every bit that is read.

use allo_sim_ir::{IntOp, IntPredicate};
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::term::{Binds, Term, Terms};
use super::types::{CType, Span};

impl Terms {
    /// An operation on `width` bits, of whose result the low `read` are used.
    pub(super) fn integer(self, op: IntOp, a: Term, b: Term, width: u32, read: u32) -> Term {
        use IntOp::*;
        let signed = |term| self.promote(self.signed(term, width));
        let unsigned = |term| self.promote(self.unsigned(term, width));
        match op {
            And | Or | Xor if width == 1 => self.logic(op, self.condition(a), self.condition(b)),
            Add | Sub | Mul | And | Or | Xor => {
                self.ring(op, self.low(a, read), self.low(b, read), read)
            }
            Shl => self.shift_left(self.low(a, read), unsigned(b), read),
            ShrS => self.shift_right(signed(a), unsigned(b)),
            ShrU => self.shift_right(unsigned(a), unsigned(b)),
            DivS | RemS | FloorDiv | FloorMod => self.divide(op, signed(a), signed(b), width),
            DivU | RemU => self.divide(op, unsigned(a), unsigned(b), width),
            MinS | MaxS => self.extreme(op == MinS, signed(a), signed(b)),
            MinU | MaxU => self.extreme(op == MinU, unsigned(a), unsigned(b)),
        }
    }

    pub(super) fn compare(self, predicate: IntPredicate, a: Term, b: Term, width: u32) -> Term {
        use IntPredicate::*;
        let signed = match predicate {
            Eq | Ne => {
                [&a, &b].iter().all(|it| it.is_literal || CType::signed(width).holds(&it.span))
            }
            _ => predicate.is_signed(),
        };
        let [a, b] =
            [a, b].map(|it| if signed { self.signed(it, width) } else { self.unsigned(it, width) });
        if let (Eq | Ne, CType::BOOL, Some(bit @ (0 | 1))) =
            (predicate, a.ty, b.constant().and_then(BigInt::to_u8))
        {
            return if (predicate == Eq) == (bit == 1) { a } else { a.not() };
        }
        let (a, b, _) = self.exact(self.promote(a), self.promote(b), &Span::default());
        Term::binary(&a, predicate.symbol(), &b, CType::BOOL)
    }

    /// Selects between two floats, or between two integers of which the low `read` bits are used.
    pub(super) fn select(self, condition: Term, a: Term, b: Term, read: u32) -> Term {
        let span = a.span.join(&b.span);
        let (a, b, ty) = match a.ty {
            ty if ty == b.ty && !ty.is_class() => (a, b, ty),
            _ => {
                let (a, b) = (self.low(a, read), self.low(b, read));
                let ty = self.working(&a, &b, &a.span.join(&b.span), read);
                // The operators of the vendors' classes give types of their own.
                let same = |it: Term| match ty.is_wide() && it.binds != Binds::Whole {
                    true => Term::conversion(&self.spell(ty), &it, ty),
                    false => it,
                };
                let (a, b) = self.operands(a, b, ty);
                (same(a), same(b), ty)
            }
        };
        let is_exact = a.span.join(&b.span) == span;
        let [condition, a, b] = [self.condition(condition), a, b].map(|it| it.bound(Binds::Logic));
        let term = Term::new(format!("{condition} ? {a} : {b}"), Binds::Choice, ty);
        if is_exact { term.within(span) } else { term }
    }

    fn logic(self, op: IntOp, a: Term, b: Term) -> Term {
        match op {
            IntOp::Xor if b.constant().is_some_and(BigInt::is_one) => a.not(),
            IntOp::Xor => Term::binary(&a, "!=", &b, CType::BOOL),
            IntOp::And => Term::binary(&a, "&&", &b, CType::BOOL),
            _ => Term::binary(&a, "||", &b, CType::BOOL),
        }
    }

    /// An operation whose low bits depend only on those of its operands.
    fn ring(self, op: IntOp, a: Term, b: Term, read: u32) -> Term {
        if let Some(number) = b.constant().filter(|it| op == IntOp::Add && it.is_negative()) {
            return self.ring(IntOp::Sub, a, self.number(-number), read);
        }
        if op == IntOp::Xor
            && b.constant().is_some_and(|it| *it == BigInt::from(-1))
            && a.ty.width() >= read
        {
            let span = Span::between(!&a.span.max, !&a.span.min);
            return self.in_type(Term::unary("~", &a, a.ty)).within(span);
        }
        let both = a.span.join(&b.span);
        let filled = match both.is_natural() {
            true => Span::between(0, (BigInt::one() << both.max.bits()) - 1),
            false => CType::signed(both.signed_bits()).span(),
        };
        let mask =
            [&a.span, &b.span].into_iter().filter(|it| it.is_natural()).map(|it| &it.max).min();
        let (symbol, span) = match op {
            IntOp::Add => ("+", a.span.corners(&b.span, |a, b| a + b)),
            IntOp::Sub => ("-", a.span.corners(&b.span, |a, b| a - b)),
            IntOp::Mul => ("*", a.span.corners(&b.span, |a, b| a * b)),
            IntOp::And => ("&", mask.map_or(filled, |max| Span::between(0, max.clone()))),
            IntOp::Or => ("|", filled),
            _ => ("^", filled),
        };
        let ty = self.working(&a, &b, &span, read);
        let (a, b) = self.operands(a, b, ty);
        if matches!(op, IntOp::And | IntOp::Or | IntOp::Xor) {
            return Term::binary(&a.hexadecimal(), symbol, &b.hexadecimal(), ty).within(span);
        }
        self.in_type(Term::binary(&a, symbol, &b, ty)).within(span)
    }

    fn shift_left(self, a: Term, amount: Term, read: u32) -> Term {
        let most = amount.span.max.to_u32().filter(|&most| most < a.ty.width().max(64));
        let span =
            most.map(|_| a.span.corners(&amount.span, |a, by| a << by.to_u32().unwrap_or(0)));
        let is_exact = a.span.is_natural()
            && most.is_some_and(|most| most < a.ty.width())
            && span.as_ref().is_some_and(|span| a.ty.holds(span));
        let ty = if is_exact { a.ty } else { CType::wrapping(read) };
        let term = self.shift(self.cast(a, ty), "<<", amount);
        match span {
            Some(span) => term.within(span),
            None => term,
        }
    }

    fn shift_right(self, a: Term, amount: Term) -> Term {
        let width = a.ty.width();
        let span =
            a.span.corners(&amount.span, |a, by| a >> by.to_u32().unwrap_or(width).min(width));
        // The last place leaves only the sign, as any further one would.
        let amount = match a.ty.is_signed() && amount.span.max >= width.into() {
            true => self.extreme(true, amount, self.number(width - 1)),
            false => amount,
        };
        self.shift(a, ">>", amount).within(span)
    }

    /// An amount of the type's width or more gives zero.
    fn shift(self, a: Term, symbol: &str, amount: Term) -> Term {
        let width = a.ty.width();
        let amount = match amount.ty.is_wide() && amount.span.max > width.into() {
            true => self.extreme(true, amount, self.number(width)),
            false => amount,
        };
        let amount = self.promote(amount);
        if amount.span.max < width.into() {
            let amount = if a.ty.is_wide() { self.cast(amount, CType::INT) } else { amount };
            return Term::binary(&a, symbol, &amount, a.ty);
        }
        let name = if symbol == "<<" { "left" } else { "right" };
        let function = format!("allo::shift_{name}<{width}, {}>", self.spell(a.ty));
        Term::call(&function, &[&a, &amount], a.ty)
    }

    /// The divisor is not zero, or the simulator would have found a fault.
    fn divide(self, op: IntOp, a: Term, b: Term, width: u32) -> Term {
        let is_natural = a.span.is_natural() && b.span.is_natural();
        let size = |span: &Span| span.min.abs().max(span.max.abs());
        let around =
            |most: BigInt| Span::between(if is_natural { BigInt::zero() } else { -&most }, most);
        let is_quotient = matches!(op, IntOp::DivS | IntOp::DivU | IntOp::FloorDiv);
        let floors = matches!(op, IntOp::FloorDiv | IntOp::FloorMod) && !is_natural;
        let is_positive = b.span.min.is_positive();
        let span = match is_quotient {
            true if is_positive && !floors => a.span.corners(&b.span, |a, b| a / b),
            true if is_positive => a.span.join(&Span::default()),
            true => around(size(&a.span)),
            false if is_positive && floors => Span::between(0, &b.span.max - 1),
            false => around((size(&b.span) - 1u8).max(BigInt::zero())),
        };
        // The least number divided by -1 may wrap only if it does in the IR, and only in a native type.
        let least = self.working(&a, &b, &Span::default(), u32::MAX);
        let needs_room =
            b.span.contains(-1) && (least.is_wide() || (is_quotient && width > least.width()));
        let room = if needs_room { around(size(&a.span)) } else { Span::default() };
        let (a, b, ty) = self.exact(a, b, &room);
        if ty.is_wide() {
            let part = if is_quotient { "quotient" } else { "remainder" };
            let [own, unsigned] = [ty, CType::unsigned(ty.width())].map(|it| self.spell(it));
            let function = format!("allo::wide_{part}<{own}, {unsigned}, {floors}>");
            return Term::call(&function, &[&a, &b], ty).within(span);
        }
        let overflows = ty.is_signed() && a.span.min == ty.span().min && b.span.contains(-1);
        let helper = match (floors, is_quotient) {
            (true, true) => "floor_quotient",
            (true, false) => "floor_remainder",
            (false, true) if overflows => "quotient",
            (false, false) if overflows => "remainder",
            _ => {
                let symbol = if is_quotient { "/" } else { "%" };
                return self.in_type(Term::binary(&a, symbol, &b, ty)).within(span);
            }
        };
        let function = format!("allo::{helper}<{}>", self.spell(ty));
        Term::call(&function, &[&a, &b], ty).within(span)
    }

    fn extreme(self, least: bool, a: Term, b: Term) -> Term {
        let span = a.span.corners(&b.span, |a, b| if least { a.min(b) } else { a.max(b) }.clone());
        let ty = CType::holding(&[&a.span, &b.span]);
        let [a, b] =
            [a, b].map(|it| if it.ty.is_wide() && !ty.is_wide() { self.cast(it, ty) } else { it });
        let function = format!("std::{}<{}>", if least { "min" } else { "max" }, self.spell(ty));
        Term::call(&function, &[&a, &b], ty).within(span)
    }

    /// Two promoted operands in a type that holds both, and `span`.
    fn exact(self, a: Term, b: Term, span: &Span) -> (Term, Term, CType) {
        let ty = self.working(&a, &b, span, u32::MAX);
        let (a, b) = self.operands(a, b, ty);
        (a, b, ty)
    }

    /// The type in which to compute a result in `span`: the one that C++ would choose, if it will do.
    fn working(self, a: &Term, b: &Term, span: &Span, read: u32) -> CType {
        let (common, exact) = (a.ty.common(b.ty), CType::holding(&[&a.span, &b.span, span]));
        let wraps = !common.is_signed() && common.width() >= read;
        if wraps || [&a.span, &b.span, span].iter().all(|span| common.holds(span)) {
            return common;
        }
        let wrapping = CType::wrapping(read.min(exact.width()));
        if exact.width() <= wrapping.width() { exact } else { wrapping }
    }

    /// The vendors' classes widen a result, so it is cast back.
    fn in_type(self, term: Term) -> Term {
        if term.ty.is_wide() {
            Term::conversion(&self.spell(term.ty), &term, term.ty)
        } else {
            term
        }
    }
}
