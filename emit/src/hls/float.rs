//! Float operations and conversions in C++. The 16-bit formats compute in `float`, and round once.

use allo_sim_ir::{Bits, Float, FloatOp, FloatPredicate, MathOp, eval};

use super::HlsTool;
use super::term::{Binds, Term, Terms};
use super::types::CType;

const FLOAT: CType = CType::Float(Float::F32);

/// Whether `code` has anything from `<cmath>`.
pub(super) fn uses_cmath(code: &str) -> bool {
    let is_other = |rest: &str| ["min<", "max<", "cout"].iter().any(|it| rest.starts_with(it));
    code.contains("INFINITY") || !code.split("std::").skip(1).all(is_other)
}

impl Terms {
    pub(super) fn float_literal(self, bits: &Bits, format: Float) -> Term {
        let (number, ty) = (eval::decode_float(bits, format), CType::Float(format));
        if number.is_nan() {
            return self.bitcast(self.number(bits.unsigned()), ty);
        }
        let text = match format {
            _ if number.is_infinite() => format!("{}INFINITY", if number < 0.0 { "-" } else { "" }),
            Float::F64 => format!("{number:?}"),
            _ => format!("{:?}f", number as f32),
        };
        let binds = if text.starts_with('-') { Binds::Unary } else { Binds::Whole };
        let is_double = format == Float::F64 && number.is_finite();
        let term = Term::new(text, binds, if is_double { ty } else { FLOAT });
        match self.0 {
            HlsTool::Catapult if term.ty != ty => {
                self.convert(Term::call("double", &[&term], ty), ty)
            }
            HlsTool::Catapult => self.convert(term, ty),
            _ => self.round(term, format),
        }
    }

    pub(super) fn float(self, op: FloatOp, a: Term, b: Term, format: Float) -> Term {
        let symbol = match op {
            FloatOp::Add => "+",
            FloatOp::Sub => "-",
            FloatOp::Mul => "*",
            FloatOp::Div => "/",
            FloatOp::Rem => return self.function("std::fmod", [a, b], format),
            FloatOp::Minimum => return self.function("allo::minimum", [a, b], format),
            FloatOp::Maximum => return self.function("allo::maximum", [a, b], format),
            FloatOp::Pow => return self.function("std::pow", [a, b], format),
            FloatOp::Atan2 => return self.function("std::atan2", [a, b], format),
        };
        Term::binary(&a, symbol, &b, a.ty)
    }

    pub(super) fn math(self, op: MathOp, a: Term, format: Float) -> Term {
        let name = match op {
            MathOp::Neg => return Term::unary("-", &a, a.ty),
            MathOp::Abs if self.0 == HlsTool::Catapult => {
                return Term::whole(format!("{}.abs()", a.bound(Binds::Whole)), a.ty);
            }
            MathOp::Abs => "fabs",
            MathOp::RoundEven => "rint",
            _ => op.name(),
        };
        self.function(&format!("std::{name}"), [a], format)
    }

    pub(super) fn fma(self, [a, b, c]: [Term; 3], format: Float) -> Term {
        let ty = CType::Float(format);
        match format {
            Float::F32 | Float::F64 => Term::call("std::fma", &[&a, &b, &c], ty),
            _ => Term::call(&format!("allo::fma<{}>", self.spell(ty)), &[&a, &b, &c], ty),
        }
    }

    pub(super) fn compare_floats(self, predicate: FloatPredicate, a: Term, b: Term) -> Term {
        let FloatPredicate { less, equal, greater, unordered } = predicate;
        let symbol = match (less != unordered, equal != unordered, greater != unordered) {
            (false, true, false) if unordered => return Term::binary(&a, "!=", &b, CType::BOOL),
            (false, true, false) => "==",
            (true, false, false) => "<",
            (true, true, false) => "<=",
            (false, false, true) => ">",
            (false, true, true) => ">=",
            (true, false, true) => "allo::differ",
            (true, true, true) => "allo::are_numbers",
            (false, false, false) => return self.number(u8::from(unordered)),
        };
        let ordered = match symbol.starts_with("allo::") {
            true => Term::call(&format!("{symbol}<{}>", self.spell(a.ty)), &[&a, &b], CType::BOOL),
            false => Term::binary(&a, symbol, &b, CType::BOOL),
        };
        if unordered { ordered.not() } else { ordered }
    }

    /// A float in another format.
    pub(super) fn round(self, a: Term, format: Float) -> Term {
        let ty = CType::Float(format);
        if a.ty == ty {
            return a;
        }
        self.convert(if ty == FLOAT { a } else { self.widen(a) }, ty)
    }

    /// `a` is the very number, and not only its low bits.
    pub(super) fn integer_to_float(self, a: Term, format: Float) -> Term {
        let (a, ty) = (self.promote(a), CType::Float(format));
        if self.0 == HlsTool::Catapult {
            let width = a.span.signed_bits();
            let class = format!("ac_int<{width}, true>");
            return self.convert(Term::call(&class, &[&a], CType::signed(width)), ty);
        }
        match format {
            Float::F32 | Float::F64 if !a.ty.is_wide() => self.convert(a, ty),
            _ if a.span.signed_bits() <= 53 => {
                let exact = if a.span.signed_bits() <= 24 { Float::F32 } else { Float::F64 };
                self.convert(self.convert(a, CType::Float(exact)), ty)
            }
            _ => {
                let size = CType::wrapping(a.ty.width());
                let (ty_name, size_name) = (self.spell(ty), self.spell(size));
                let function = format!("allo::to_float<{ty_name}, {}, {size_name}>", size.width());
                Term::call(&function, &[&a], ty)
            }
        }
    }

    /// Converts a float to an integer, of which the low `read` bits are used.
    pub(super) fn float_to_integer(self, a: Term, read: u32) -> Term {
        let (a, ty) = (self.widen(a), CType::wrapping(read));
        let bits = self.bitcast(a.clone(), CType::unsigned(a.ty.width()));
        Term::call(&format!("allo::to_integer<{}, {}>", ty.width(), self.spell(ty)), &[&bits], ty)
    }

    /// The same bits as a `ty`. An integer is given and made as an unsigned one.
    pub(super) fn bitcast(self, a: Term, ty: CType) -> Term {
        let raw = CType::unsigned(ty.width());
        let (name, raw_name) = (self.spell(ty), self.spell(raw));
        match (a.ty, ty) {
            (CType::Int { .. }, CType::Int { .. }) => a,
            (CType::Float(_), CType::Float(_)) => self.bitcast(self.bitcast(a, raw), ty),
            (CType::Float(_), _) if self.0 == HlsTool::Catapult => {
                Term::whole(format!("{raw_name}({}.data())", a.bound(Binds::Whole)), raw)
            }
            (CType::Float(_), _) => {
                Term::call(&format!("allo::bit_cast<{raw_name}, {}>", self.spell(a.ty)), &[&a], raw)
            }
            _ => {
                let helper = if self.0 == HlsTool::Catapult { "with_data" } else { "bit_cast" };
                let a = self.low(a, ty.width()).hexadecimal();
                Term::call(&format!("allo::{helper}<{name}, {raw_name}>"), &[&a], ty)
            }
        }
    }

    fn function<const N: usize>(self, name: &str, arguments: [Term; N], format: Float) -> Term {
        let arguments = arguments.map(|it| self.widen(it));
        self.round(Term::call(name, &arguments.each_ref(), arguments[0].ty), format)
    }

    fn widen(self, a: Term) -> Term {
        if a.ty.width() == 16 { self.convert(a, FLOAT) } else { a }
    }

    fn convert(self, a: Term, ty: CType) -> Term {
        Term::conversion(&self.spell(ty), &a, ty)
    }
}
