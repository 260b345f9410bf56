//! How long each operator takes.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{
    Cast, Code, Diagnostic, Expr, FloatOp, IntOp, MathOp, Type, Value, nearest, quote,
};

use crate::Graph;

/// A cycle, in the units of [`Timing::delay`].
pub(crate) const CYCLE: u32 = 100;

const MOST_LATENCY: u32 = 1000;

/// Each operator's name and latency. The divider's is its width and three more.
const OPERATORS: [(&str, Option<u32>); 15] = [
    ("add", Some(0)),
    ("compare", Some(0)),
    ("logic", Some(0)),
    ("select", Some(0)),
    ("shift", Some(0)),
    ("mul", Some(1)),
    ("div", None),
    ("fadd", Some(6)),
    ("fmul", Some(3)),
    ("fdiv", Some(11)),
    ("fma", Some(9)),
    ("fcmp", Some(1)),
    ("fconvert", Some(3)),
    ("fsqrt", Some(11)),
    ("fmath", Some(20)),
];

/// The default is an Alveo U280 at 300 MHz.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    latencies: [Option<u32>; OPERATORS.len()],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timing {
    /// The cycles until the result is there, at the start of a cycle. With 0, it follows after the delay.
    pub(crate) latency: u32,
    /// How much of its first cycle the operator takes.
    pub(crate) delay: u32,
}

impl Default for Library {
    fn default() -> Self {
        Self { latencies: OPERATORS.map(|operator| operator.1) }
    }
}

impl Library {
    /// Gives `operator` a latency, at every width. With 0 it chains with others in one cycle.
    pub fn set_latency(&mut self, operator: &str, cycles: u32) -> Result<(), Box<Diagnostic>> {
        let names = OPERATORS.map(|operator| operator.0);
        let Some(index) = names.iter().position(|&name| name == operator) else {
            let hint = nearest(operator, names).map(|it| format!("did you mean `{it}`? "));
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
        self.latencies[index] = Some(cycles);
        Ok(())
    }

    pub(crate) fn timing<L>(&self, graph: &Graph<L>, value: Value) -> Timing {
        let Some(name) = operator(graph, value) else { return Timing::default() };
        let index = OPERATORS.iter().position(|operator| operator.0 == name);
        let latency = index.and_then(|it| self.latencies[it]).unwrap_or(graph.width(value) + 3);
        let delay = match name {
            "logic" if graph.ty(value) == Type::BOOL => 1,
            "logic" => 2,
            "select" => 3,
            "compare" => 8,
            "add" | "shift" => 12,
            _ if latency == 0 => 50,
            _ => 25,
        };
        Timing { latency, delay }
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
