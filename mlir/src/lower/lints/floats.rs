//! Float constants that lose digits: the front end makes each literal a float32, and the emitter prints
//! a literal with six decimal places and an entry of a table with six significant digits.

use allo_sim_ir::eval::{decode_float, encode_float};
use allo_sim_ir::{Bits, Code, Element, Float, quote};

use super::{Lint, Linter, Subject};
use crate::lower::facts::Facts;
use crate::syntax::{AlloOp, ArrayOp, Attribute, Opcode, Operation, Ssa, Symbol};

/// A constant, and what Allo's C++ has for it, both as a message shows them.
pub(super) struct Rounded {
    value: String,
    printed: String,
}

impl Subject<'_, '_> {
    /// Looks at the constants that `op` uses, unless it is itself folded into one.
    pub(super) fn rounded_literal(&self, op: &Operation) -> Option<Lint> {
        if op.results.first().is_some_and(|&result| self.facts.constant(result).is_some()) {
            return None;
        }
        op.operands.iter().find_map(|&operand| self.rounded_operand(op, operand))
    }

    fn rounded_operand(&self, op: &Operation, operand: Ssa) -> Option<Lint> {
        let bits = self.facts.constant(operand)?;
        let Element::Float(format) = self.facts.element(operand)? else { return None };
        let value = Some(decode_float(bits, format)).filter(|value| !is_small_whole(*value))?;
        let printed = format!("{value:.6}");
        let in_cpp = read_back(&printed, format)?;
        if format == Float::F64
            && let Some(written) = float32_literal(value, in_cpp != value)
        {
            return Some(Lint::new(
                Code::Float32Literal,
                format!(
                    "the literal {written:?} is rounded to float32 before it is used as a float64, and becomes {value:?}"
                ),
                "pass it as a `float64` argument",
            ));
        }
        let result = op.results.first().and_then(|&result| self.facts.element(result));
        let differs = match (op.code, result) {
            (Opcode::Allo(AlloOp::Convert), Some(Element::Fixed { frac, .. })) => {
                let raw = |number| libm::ldexp(number, frac as i32).floor();
                raw(in_cpp) != raw(value)
            }
            _ => in_cpp != value,
        };
        differs.then(|| {
            Lint::new(
                Code::RoundedConstant,
                format!("Allo's C++ has {printed} for the constant {}", show(value, format)),
                format!("pass it as an argument, or write {printed} if that is near enough"),
            )
        })
    }
}

impl Linter<'_> {
    pub(super) fn rounded_table(&mut self, facts: &Facts, op: &Operation) -> Option<Lint> {
        let (Opcode::Array(ArrayOp::GetGlobal), &[table]) = (op.code, &op.results[..]) else {
            return None;
        };
        let (module, name) = (self.module, op.attributes.text("name")?);
        let (&Symbol::Global(index), Element::Float(format)) =
            (module.symbols.get(name)?, facts.element(table)?)
        else {
            return None;
        };
        let Attribute::Dense(dense) = module.globals[index].attributes.get("initial_value")? else {
            return None;
        };
        let first = || dense.data.iter().find_map(|bits| rounded_entry(&bits, format));
        let Rounded { value, printed } = self.tables.entry(index).or_insert_with(first).as_ref()?;
        Some(Lint::new(
            Code::RoundedConstant,
            format!(
                "Allo's C++ has six digits of each entry of {}, such as {printed} for {value}",
                quote(facts.variable(table).unwrap_or(name))
            ),
            "pass the table as an argument, or round it to six significant digits if that is near enough",
        ))
    }
}

fn rounded_entry(bits: &Bits, format: Float) -> Option<Rounded> {
    let value = Some(decode_float(bits, format)).filter(|value| !is_small_whole(*value))?;
    let in_cpp = read_back(&format!("{value:.5e}"), format)?;
    (in_cpp != value).then(|| Rounded { value: show(value, format), printed: show(in_cpp, format) })
}

/// What the author probably wrote, if `value` is a float32 that stands for another decimal. A float64 can
/// be a float32 by chance, so the decimal must be short, unless the C++ is known to differ.
fn float32_literal(value: f64, differs_in_cpp: bool) -> Option<f64> {
    const SHORT: usize = 5;
    let single = value as f32;
    let written: f64 = single.to_string().parse().ok()?;
    let spelling = format!("{single:e}");
    let digits = spelling.bytes().take_while(|&it| it != b'e').filter(u8::is_ascii_digit).count();
    (f64::from(single) == value && written != value && (digits <= SHORT || differs_in_cpp))
        .then_some(written)
}

/// True for most constants, which every spelling here holds exactly.
fn is_small_whole(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() < 1e6
}

/// `None` for NaN and the infinities, which the emitter spells out.
fn read_back(text: &str, format: Float) -> Option<f64> {
    let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    Some(decode_float(&encode_float(value, format), format))
}

fn show(value: f64, format: Float) -> String {
    match format {
        Float::F64 => format!("{value:?}"),
        _ => format!("{:?}", value as f32),
    }
}
