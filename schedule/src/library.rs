//! How long each operator takes, as Vitis builds it for an UltraScale+ part at a given clock.
//!
//! A float core takes most of its first cycle and of its last, so a chain of them takes one more
//! cycle for each. The other delays are these, in nanoseconds at a width of w bits:
//!
//! | operator | delay |
//! |---|---|
//! | `logic`, `select`, `shift` | 0.2, or 0.12 for one bit; 0.38; 1.05 |
//! | `compare`, `add` | 0.58 and 0.62, plus 0.008 w |
//! | `mul` | 0.5 + 0.09 w up to 32 bits, and 0.02 for each further bit |
//! | an access to a RAM | 1.25, or 0.7 up to 64 words |
//! | a stream operation | 1.42, or half the usable period if that is less |

use std::collections::BTreeMap;

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{
    Bits, Cast, Code, Diagnostic, Expr, Float, FloatOp, IntOp, MathOp, Type, Value, nearest, quote,
};

use num_bigint::BigInt;

use crate::Graph;

/// The usable part of a cycle, in the units of [`Timing::delay`].
pub(crate) const CYCLE: u32 = 100;

const MOST_LATENCY: u32 = 1000;
/// The share of the period that logic may use, in percent. Vitis keeps the rest as uncertainty.
const USABLE: u64 = 73;
/// The delay of a stage of a pipelined core. Two never share a cycle.
const CORE_STAGE: u32 = 82;

const LOGIC: [&str; 7] = ["add", "compare", "logic", "select", "shift", "mul", "div"];

/// A floating-point core, with its latencies at 100, 200 and 300 MHz.
struct Core {
    name: &'static str,
    single: [u32; 3],
    double: [u32; 3],
}

const CORES: [Core; 8] = [
    Core { name: "fadd", single: [2, 4, 6], double: [3, 4, 7] },
    Core { name: "fmul", single: [1, 3, 3], double: [3, 4, 7] },
    Core { name: "fdiv", single: [5, 8, 11], double: [11, 21, 30] },
    Core { name: "fma", single: [3, 7, 9], double: [6, 8, 14] },
    Core { name: "fcmp", single: [1, 1, 1], double: [1, 1, 1] },
    Core { name: "fconvert", single: [2, 3, 3], double: [2, 3, 4] },
    Core { name: "fsqrt", single: [4, 7, 11], double: [8, 16, 29] },
    Core { name: "fmath", single: [8, 14, 20], double: [10, 15, 30] },
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub clock_mhz: u32,
    /// The latencies that the user has set.
    given: BTreeMap<&'static str, u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timing {
    /// The clock edges between the operands and the result.
    pub(crate) latency: u32,
    /// How much the operator takes of its first cycle, and of its last.
    pub(crate) delay: u32,
}

/// Allo's own default clock.
impl Default for Library {
    fn default() -> Self {
        Self::at(300)
    }
}

impl Library {
    pub fn at(clock_mhz: u32) -> Self {
        Self { clock_mhz, given: BTreeMap::new() }
    }

    /// Gives `operator` a latency, at every width. With 0 it chains with others in one cycle.
    pub fn set_latency(&mut self, operator: &str, cycles: u32) -> Result<(), Box<Diagnostic>> {
        let names = [&LOGIC[..], &CORES.map(|core| core.name)].concat();
        let Some(&name) = names.iter().find(|&&name| name == operator) else {
            let hint = nearest(operator, names.clone()).map(|it| format!("did you mean `{it}`? "));
            let repair =
                format!("{}the operators are: {}", hint.unwrap_or_default(), names.join(", "));
            let message = format!("there is no operator {}", quote(operator));
            return Err(Diagnostic::error(Code::UnknownOperator, message, repair).into());
        };
        if cycles > MOST_LATENCY {
            let message = format!("a latency of {cycles} is over the limit of {MOST_LATENCY}");
            return Err(
                Diagnostic::error(Code::Limit, message, "give the latency in cycles").into()
            );
        }
        self.given.insert(name, cycles);
        Ok(())
    }

    pub(crate) fn timing<L>(&self, graph: &Graph<L>, value: Value) -> Timing {
        let Some(name) = operator(graph, value) else { return Timing::default() };
        let operands = graph.definition(value).map(Expr::operands).unwrap_or_default();
        let width = operands.iter().map(|&it| graph.width(it)).max().unwrap_or(1);
        let own = match name {
            "logic" if width == 1 => self.logic(120),
            "logic" => self.logic(200),
            "select" => self.logic(380),
            "compare" => self.logic(580 + 8 * width),
            "add" => self.logic(620 + 8 * width),
            "shift" => self.logic(1050),
            "mul" => {
                let bits = operands.iter().map(|&it| significant(graph, it)).max().unwrap_or(1);
                self.logic(500 + 90 * bits.min(32) + 20 * bits.saturating_sub(32))
            }
            "div" => Timing { latency: width + 3, delay: self.share(1100) },
            _ => {
                let is_double = |&it: &Value| graph.ty(it) == Type::Float(Float::F64);
                self.core(name, operands.iter().chain([&value]).any(is_double))
            }
        };
        match self.given.get(name) {
            Some(0) if own.latency > 0 => Timing { latency: 0, delay: CYCLE / 2 },
            Some(&latency) => Timing { latency, ..own },
            None => own,
        }
    }

    /// An access to a RAM of so many words. A small one is made of lookup tables, which are quicker.
    pub(crate) fn ram_delay(&self, words: usize) -> u32 {
        self.share(if words <= 64 { 700 } else { 1250 })
    }

    /// A stream operation. At any clock, a token can go from one FIFO straight into another.
    pub(crate) fn fifo_delay(&self) -> u32 {
        self.share(1420).min((CYCLE - 1) / 2)
    }

    /// The multiplexer that leads a core's result straight into the next iteration. It always
    /// leaves room for that core's first stage.
    pub(crate) fn bypass_delay(&self) -> u32 {
        self.share(380).min(CYCLE - 1 - CORE_STAGE)
    }

    /// Logic is cut into equal stages if it does not fit a cycle.
    fn logic(&self, picoseconds: u32) -> Timing {
        let whole = self.hundredths(picoseconds);
        let latency = whole / CYCLE;
        Timing { latency, delay: whole / (latency + 1) }
    }

    /// Between the measured clocks a latency is interpolated, and beyond them it grows with the clock.
    fn core(&self, name: &str, is_double: bool) -> Timing {
        let core = CORES.iter().find(|core| core.name == name).expect("the rest are logic");
        let [slow, middle, fast] = if is_double { core.double } else { core.single };
        let between = |low: u32, high: u32, past: u32| low + ((high - low) * past).div_ceil(100);
        let latency = match self.clock_mhz {
            ..=100 => slow,
            rate @ ..=200 => between(slow, middle, rate - 100),
            rate @ ..=300 => between(middle, fast, rate - 200),
            rate => (fast * rate).div_ceil(300),
        };
        let delay = if name == "fcmp" { self.share(1900).min(CORE_STAGE) } else { CORE_STAGE };
        Timing { latency, delay }
    }

    /// The delay of something that cannot be cut into stages.
    fn share(&self, picoseconds: u32) -> u32 {
        self.hundredths(picoseconds).min(CYCLE - 1)
    }

    fn hundredths(&self, picoseconds: u32) -> u32 {
        (u64::from(picoseconds) * u64::from(self.clock_mhz) / (100 * USABLE)).max(1) as u32
    }
}

/// The bits of `value` that are not copies of its sign or leading zeros.
fn significant<L>(graph: &Graph<L>, value: Value) -> u32 {
    match graph.definition(value) {
        Some(&Expr::Cast(Cast::ExtS | Cast::ExtU, narrow)) => graph.width(narrow),
        Some(Expr::Const(bits)) => bits.signed(graph.width(value)).bits() as u32,
        _ => graph.width(value),
    }
}

/// True if no bit can be set in both values, as when a field is written. Their `or` is then wiring.
fn are_disjoint<L>(graph: &Graph<L>, a: Value, b: Value) -> bool {
    const LEVELS: u32 = 4;
    possible_ones(graph, a, LEVELS) & possible_ones(graph, b, LEVELS) == BigInt::ZERO
}

/// The bits of `value` that may be set, as far as so many `levels` of wiring tell.
fn possible_ones<L>(graph: &Graph<L>, value: Value, levels: u32) -> BigInt {
    let width = graph.width(value);
    let all = (BigInt::from(1) << width) - 1;
    let of = |operand| possible_ones(graph, operand, levels - 1);
    match graph.definition(value) {
        Some(Expr::Const(bits)) => bits.unsigned(),
        _ if levels == 0 => all,
        Some(&Expr::Cast(Cast::ExtU, narrow)) => of(narrow),
        Some(&Expr::Cast(Cast::ExtS, narrow)) => {
            Some(of(narrow)).filter(|ones| ones.bits() < graph.width(narrow).into()).unwrap_or(all)
        }
        Some(&Expr::Int(IntOp::And, a, b)) => of(a) & of(b),
        Some(&Expr::Int(IntOp::Or, a, b)) => of(a) | of(b),
        Some(&Expr::Int(IntOp::Shl, a, b)) => match graph.bits(b).and_then(Bits::to_u128) {
            Some(shift) if shift < width.into() => (of(a) << shift) & all,
            _ => all,
        },
        _ => all,
    }
}

/// The name of the operator that computes `value`, unless that is mere wiring or no expression.
pub(crate) fn operator<L>(graph: &Graph<L>, value: Value) -> Option<&'static str> {
    use IntOp::{Add, And, Mul, Or, Shl, ShrS, ShrU, Sub, Xor};
    Some(match *graph.definition(value)? {
        Expr::Const(_) | Expr::Cast(Cast::Trunc | Cast::ExtS | Cast::ExtU | Cast::Bitcast, _) => {
            return None;
        }
        Expr::Int(Shl | ShrS | ShrU | And | Or, _, b) if graph.bits(b).is_some() => return None,
        Expr::Int(Or, a, b) if are_disjoint(graph, a, b) => return None,
        Expr::Int(Add | Sub, ..) => "add",
        Expr::Int(And | Or | Xor, ..) => "logic",
        Expr::Int(Shl | ShrS | ShrU, ..) => "shift",
        Expr::Int(Mul, ..) => "mul",
        Expr::Int(..) => "div",
        Expr::Compare(..) => "compare",
        Expr::Select(..) => "select",
        Expr::Float(FloatOp::Add | FloatOp::Sub, ..) => "fadd",
        Expr::Float(FloatOp::Mul, ..) => "fmul",
        Expr::Float(FloatOp::Div, ..) => "fdiv",
        Expr::Float(FloatOp::Minimum | FloatOp::Maximum, ..) | Expr::CompareFloat(..) => "fcmp",
        Expr::Fma(..) => "fma",
        Expr::Math(MathOp::Sqrt, _) => "fsqrt",
        Expr::Math(
            MathOp::Floor | MathOp::Ceil | MathOp::Trunc | MathOp::Round | MathOp::RoundEven,
            _,
        )
        | Expr::Cast(..) => "fconvert",
        Expr::Float(..) | Expr::Math(..) => "fmath",
    })
}
