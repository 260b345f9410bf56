//! C++ expressions, each with its type and the numbers that it can be.
//!
//! An integer term stands for a value of the IR if the two agree in the low bits that are used. So
//! truncation costs nothing, and a cast is printed only where the range shows that one is needed.

use allo_sim_ir::Float;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::HlsTool;
use super::types::{CType, Span};

/// How tightly an expression holds together, the loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binds {
    Choice,
    Logic,
    Comparison,
    Bitwise,
    Sum,
    Product,
    Unary,
    Whole,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub(super) text: String,
    pub(super) binds: Binds,
    pub(super) ty: CType,
    /// The values that an integer term may have.
    pub(super) span: Span,
    pub(super) is_literal: bool,
}

/// Makes terms in the types of one tool.
#[derive(Clone, Copy)]
pub(super) struct Terms(pub(super) HlsTool);

impl Term {
    pub(super) fn new(text: impl Into<String>, binds: Binds, ty: CType) -> Self {
        Self { text: text.into(), binds, ty, span: ty.span(), is_literal: false }
    }

    /// A name, an element or a call.
    pub(super) fn whole(text: impl Into<String>, ty: CType) -> Self {
        Self::new(text, Binds::Whole, ty)
    }

    /// Narrows the range to `span`, unless the type makes that wrap.
    pub(super) fn within(self, span: Span) -> Self {
        if self.ty.holds(&span) { Self { span, ..self } } else { self }
    }

    pub(super) fn constant(&self) -> Option<&BigInt> {
        self.is_literal.then_some(&self.span.min)
    }

    /// The term's text, for a place that needs it to bind at least this tightly.
    pub(super) fn bound(&self, least: Binds) -> String {
        if self.binds >= least { self.text.clone() } else { format!("({})", self.text) }
    }

    /// `a symbol b`, with the brackets that C++ needs and those that readers expect.
    pub(super) fn binary(a: &Term, symbol: &str, b: &Term, ty: CType) -> Self {
        let (binds, left, right) = match symbol {
            "*" | "/" | "%" => (Binds::Product, Binds::Product, Binds::Unary),
            "+" | "-" => (Binds::Sum, Binds::Sum, Binds::Product),
            "&" | "|" | "^" | "<<" | ">>" => (Binds::Bitwise, Binds::Unary, Binds::Unary),
            "&&" | "||" => (Binds::Logic, Binds::Comparison, Binds::Comparison),
            _ => (Binds::Comparison, Binds::Sum, Binds::Sum),
        };
        Self::new(format!("{} {symbol} {}", a.bound(left), b.bound(right)), binds, ty)
    }

    pub(super) fn unary(symbol: &str, a: &Term, ty: CType) -> Self {
        Self::new(format!("{symbol}{}", a.bound(Binds::Whole)), Binds::Unary, ty)
    }

    pub(super) fn call(function: &str, arguments: &[&Term], ty: CType) -> Self {
        let arguments: Vec<&str> = arguments.iter().map(|it| &*it.text).collect();
        Self::whole(format!("{function}({})", arguments.join(", ")), ty)
    }

    /// `operand` as the type that is spelt `name`. g++ takes `A(B(array[i]) ...` for the type of a function, and
    /// refuses the size of its parameter.
    pub(super) fn conversion(name: &str, operand: &Self, ty: CType) -> Self {
        let is_in_name = |it: char| it.is_alphanumeric() || "_:<>, ".contains(it);
        let after_type = operand.text.trim_start_matches('(').trim_start_matches(is_in_name);
        let parameter = after_type.strip_prefix('(').map(|it| it.trim_start_matches(is_in_name));
        if parameter.is_some_and(|rest| rest.starts_with('[')) {
            return Self::call(&format!("static_cast<{name}>"), &[operand], ty);
        }
        Self::call(name, &[operand], ty)
    }

    /// A literal as masks are written.
    pub(super) fn hexadecimal(self) -> Self {
        let digits = self.text.trim_end_matches(['u', 'l']);
        match self.constant().and(digits.parse::<BigInt>().ok()).and_then(|it| it.to_u64()) {
            Some(number @ 10..) => {
                Self { text: format!("{number:#x}{}", &self.text[digits.len()..]), ..self }
            }
            _ => self,
        }
    }

    /// The negation of a condition.
    pub(super) fn not(&self) -> Self {
        match self.text.strip_prefix('!').filter(|_| self.binds == Binds::Unary) {
            Some(inner) => Self::whole(inner, CType::BOOL),
            None if self.ty == CType::BOOL => Self::unary("!", self, CType::BOOL),
            None => Self::binary(self, "==", &Self::whole("0", CType::INT), CType::BOOL),
        }
    }
}

impl Terms {
    pub(super) fn spell(self, ty: CType) -> String {
        let is_catapult = self.0 == HlsTool::Catapult;
        let u = if ty.is_signed() { "" } else { "u" };
        match ty {
            CType::BOOL => "bool".into(),
            CType::Int { width, .. } if !ty.is_class() => format!("{u}int{width}_t"),
            CType::Int { width, signed } if is_catapult => format!("ac_int<{width}, {signed}>"),
            CType::Int { width, .. } => format!("ap_{u}int<{width}>"),
            CType::Float(_) if is_catapult => format!("ac_ieee_float<binary{}>", ty.width()),
            CType::Float(Float::F16) => "half".into(),
            CType::Float(Float::BF16) => "allo::bfloat16".into(),
            CType::Float(Float::F32) => "float".into(),
            CType::Float(Float::F64) => "double".into(),
        }
    }

    /// `number`, in the first type that holds it.
    pub(super) fn number(self, number: impl Into<BigInt>) -> Term {
        let number = number.into();
        let span = Span { min: number.clone(), max: number.clone() };
        self.literal(number, CType::holding(&[&span]))
    }

    /// The same number in a type that C++ computes in without promoting it, or in a wide one.
    pub(super) fn promote(self, term: Term) -> Term {
        if term.ty.is_class() || term.is_literal {
            let least = CType::holding(&[&term.span]);
            return if least.is_wide() && term.ty.is_wide() {
                term
            } else {
                self.cast(term, least)
            };
        }
        if term.ty.width() < 32 { Term { ty: CType::INT, ..term } } else { term }
    }

    /// An integer as one of `ty`, which wraps it.
    pub(super) fn cast(self, term: Term, ty: CType) -> Term {
        if let Some(number) = term.constant() {
            return self.literal(ty.wrap(number), ty);
        }
        if term.ty == ty {
            return term;
        }
        if term.ty.is_class() && !ty.is_class() {
            let through = CType::Int { width: ty.width().max(32), signed: ty.is_signed() };
            let u = if ty.is_signed() { "" } else { "u" };
            let size = if ty.width() == 64 { "64" } else { "" };
            let text = format!("{}.to_{u}int{size}()", term.bound(Binds::Whole));
            return self.cast(Term::whole(text, through).within(term.span), ty);
        }
        if ty == CType::BOOL {
            return Term::conversion("bool", &self.condition(term), ty);
        }
        Term::conversion(&self.spell(ty), &term, ty).within(term.span)
    }

    /// The number that the low `width` bits are, read with a sign.
    pub(super) fn signed(self, term: Term, width: u32) -> Term {
        let ty = CType::signed(width);
        match term.constant() {
            Some(number) => self.number(ty.wrap(number)),
            None if ty.holds(&term.span) => term,
            None if width == 1 => {
                let bit = self.cast(self.promote(self.unsigned(term, 1)), CType::INT);
                Term::unary("-", &bit, CType::INT).within(ty.span())
            }
            None => self.cast(term, ty),
        }
    }

    /// The number that the low `width` bits are, read with no sign.
    pub(super) fn unsigned(self, term: Term, width: u32) -> Term {
        let ty = CType::unsigned(width);
        match term.constant() {
            Some(number) => self.number(ty.wrap(number)),
            None if ty.holds(&term.span) => term,
            None if ty.is_wide() || [8, 16, 32, 64].contains(&width) => self.cast(term, ty),
            None => {
                let (term, mask) = (self.low(term, width), self.number(ty.span().max));
                let common = term.ty.common(mask.ty);
                Term::binary(&term, "&", &mask.hexadecimal(), common).within(ty.span())
            }
        }
    }

    /// The lowest bit, as something that `if` takes.
    pub(super) fn condition(self, term: Term) -> Term {
        match self.unsigned(term, 1) {
            bit if bit.is_literal => self.cast(bit, CType::BOOL),
            bit if bit.ty.is_class() => self.promote(bit),
            bit => bit,
        }
    }

    /// Promoted, and in a native type if no more than 64 low `bits` matter.
    pub(super) fn low(self, term: Term, bits: u32) -> Term {
        let term = self.promote(term);
        if term.ty.is_wide() && bits <= 64 { self.cast(term, CType::wrapping(bits)) } else { term }
    }

    /// Two promoted operands, with the fewest casts that make C++ compute in `ty`.
    pub(super) fn operands(self, a: Term, b: Term, ty: CType) -> (Term, Term) {
        let fit = |term: Term| {
            let is_converted = !ty.is_wide() && term.ty.common(ty) == ty;
            if is_converted { term } else { self.cast(term, ty) }
        };
        match (fit(a), fit(b)) {
            (a, b) if a.ty == ty || b.ty == ty => (a, b),
            (a, b) => (self.cast(a, ty), b),
        }
    }

    /// The text to assign to a place of type `ty`.
    pub(super) fn assigned(self, term: Term, ty: CType) -> String {
        match term.constant() {
            _ if matches!(ty, CType::Float(_)) => term.text,
            _ if ty == CType::BOOL => self.condition(term).text,
            Some(number) => self.number(ty.wrap(number)).text,
            None if ty.is_class() => term.text,
            None => self.low(term, ty.width()).text,
        }
    }

    /// `ty` holds `number`.
    fn literal(self, number: BigInt, ty: CType) -> Term {
        let span = Span { min: number.clone(), max: number.clone() };
        let least = CType::holding(&[&span]);
        let text = match ty {
            CType::BOOL => number.bit(0).to_string(),
            _ if least.is_wide() => self.wide_literal(&number, ty),
            _ if ty.is_class() => format!("{}({})", self.spell(ty), self.number(number).text),
            CType::Int { width: 32, signed: true } if number == ty.span().min => "INT32_MIN".into(),
            CType::Int { width: 64, signed: true } if number == ty.span().min => "INT64_MIN".into(),
            CType::Int { width: 32, signed: false } => format!("{number}u"),
            CType::Int { width: 64, signed: true } => format!("{number}ll"),
            CType::Int { width: 64, signed: false } => format!("{number}ull"),
            _ => number.to_string(),
        };
        let binds = if text.starts_with('-') { Binds::Unary } else { Binds::Whole };
        Term { text, binds, ty, span, is_literal: true }
    }

    fn wide_literal(self, number: &BigInt, ty: CType) -> String {
        if let Some(small) = CType::signed(ty.width()).wrap(number).to_i32() {
            return format!("{}({})", self.spell(ty), self.number(small).text);
        }
        let raw = CType::unsigned(ty.width());
        let (digits, name) = (format!("{:x}", raw.wrap(number)), self.spell(raw));
        let text = match self.0 {
            HlsTool::Catapult => format!("ac::bit_fill_hex<{name}>(\"{digits}\")"),
            _ => format!("{name}(\"0x{digits}\", 16)"),
        };
        if ty.is_signed() { format!("{}({text})", self.spell(ty)) } else { text }
    }
}
