//! The operators that are modules of their own. A float operator is a black box to synthesis, and
//! a C++ model to simulation.
//!
//! An operator with a latency is logic followed by the registers that carry its result.

use std::collections::BTreeMap;
use std::fmt::Write;

use allo_sim_ir::{Cast, Expr, Float, FloatOp, MathOp, Type, Value};

use super::Project;

pub(super) const OPERANDS: [&str; 3] = ["a", "b", "c"];

#[derive(Default)]
pub(super) struct Operators {
    /// The module for each operator, by what it does.
    modules: BTreeMap<String, String>,
    models: String,
    hosted: Vec<(Expr, Type)>,
}

impl Project {
    /// The module that computes a float expression, with inputs [`OPERANDS`] and output `y`.
    pub(super) fn float_operator(&mut self, expr: &Expr, from: Type, to: Type) -> String {
        let (what, mut model) = model(expr, from, to);
        let what = if from == to { format!("{what}_{to}") } else { format!("{what}_{from}_{to}") };
        if let Some(module) = self.operators.modules.get(&what) {
            return module.clone();
        }
        let (module, inputs) = (self.name(&what), &OPERANDS[..expr.operands().len()]);
        let each =
            |text: &dyn Fn(&str) -> String| inputs.iter().map(|it| text(it)).collect::<String>();
        if is_hosted(expr, to) {
            let mut expr = expr.clone();
            (0..).zip(expr.operands_mut()).for_each(|(k, operand)| *operand = Value::from_u32(k));
            let index = self.operators.hosted.len();
            self.operators.hosted.push((expr, to));
            let operands =
                each(&|it| format!(", raw({to}, {it})")) + &", 0".repeat(3 - inputs.len());
            let call = format!("put_raw({to}, allo_sim_evaluate({index}{operands}), y);");
            model = format!("#ifdef ALLO_SIM_HOST\n  {call}\n#else\n  {model}\n#endif");
        } else {
            model.insert_str(0, "  ");
        }
        let parameters = each(&|it| format!("const uint32_t* {it}, "));
        _ = writeln!(
            self.operators.models,
            "\nextern \"C\" void {module}_model({parameters}uint32_t* y) {{\n  \
             using namespace operators;\n{model}\n}}"
        );
        let (high, top) = (from.width() - 1, to.width() - 1);
        let ports = each(&|it| format!("  input wire [{high}:0] {it},\n"));
        let formals = each(&|it| format!("input bit [{high}:0] {it}_bits, "));
        let actuals = each(&|it| format!("{it}, "));
        let text = format!(
            "// The operator {what}. Its latency is in the stage registers that follow it.\n\
             (* blackbox *)\nmodule {module} (\n{ports}  output reg [{top}:0] y\n);\n\
             `ifndef SYNTHESIS\n  import \"DPI-C\" function void {module}_model(\n    \
             {formals}output bit [{top}:0] y_bits);\n  always_comb {module}_model({actuals}y);\n\
             `endif\nendmodule\n"
        );
        self.files.insert(format!("{module}.sv"), text);
        self.operators.modules.insert(what, module.clone());
        module
    }

    pub(super) fn divider(&mut self) -> String {
        if !self.operators.modules.contains_key("divider") {
            let module = self.add_fixed("divider", include_str!("divider.v"));
            self.operators.modules.insert("divider".into(), module);
        }
        self.operators.modules["divider"].clone()
    }

    /// Adds the file of models, and gives the operators that a host may compute.
    pub(super) fn finish_operators(&mut self) -> Vec<(Expr, Type)> {
        let Operators { models, hosted, .. } = std::mem::take(&mut self.operators);
        if !models.is_empty() {
            let name = self.name("operators") + ".cpp";
            self.files.insert(name, format!("{}{models}", include_str!("operators.cpp")));
        }
        hosted
    }
}

/// True if the simulator computes `expr` by other means than the C library's function.
fn is_hosted(expr: &Expr, ty: Type) -> bool {
    use MathOp::{Acosh, Asinh, Atanh, Cbrt, Erf, Erfc};
    match expr {
        Expr::Math(Asinh | Acosh | Atanh | Cbrt | Erf | Erfc, _) => true,
        Expr::Fma(..) => ty.width() == 16,
        _ => false,
    }
}

/// The operator's name, and a C++ statement that computes it.
fn model(expr: &Expr, from: Type, to: Type) -> (String, String) {
    // The 16-bit formats compute in `float`.
    let (cast, suffix) = if from == Type::Float(Float::F64) { ("", "") } else { ("float", "f") };
    let [a, b, c] = OPERANDS.map(|it| format!("{cast}(get({from}, {it}))"));
    let (name, value) = match *expr {
        Expr::Float(op, ..) => {
            let value = match op {
                FloatOp::Add => format!("{a} + {b}"),
                FloatOp::Sub => format!("{a} - {b}"),
                FloatOp::Mul => format!("{a} * {b}"),
                FloatOp::Div => format!("{a} / {b}"),
                FloatOp::Rem => format!("fmod{suffix}({a}, {b})"),
                FloatOp::Minimum | FloatOp::Maximum => format!("{}({a}, {b})", op.name()),
                FloatOp::Pow | FloatOp::Atan2 => format!("{}{suffix}({a}, {b})", op.name()),
            };
            (op.name().into(), value)
        }
        Expr::Math(MathOp::RoundEven, _) => ("roundeven".into(), format!("nearbyint{suffix}({a})")),
        Expr::Math(op, _) => (op.name().into(), format!("{}{suffix}({a})", op.name())),
        Expr::Fma(..) => ("fma".into(), format!("fma{suffix}({a}, {b}, {c})")),
        Expr::CompareFloat(it, ..) => {
            let outcomes =
                [("lt", it.less), ("eq", it.equal), ("gt", it.greater), ("nan", it.unordered)];
            let name: String =
                outcomes.iter().filter(|it| it.1).map(|it| format!("_{}", it.0)).collect();
            let [less, equal, greater, unordered] = outcomes.map(|outcome| outcome.1);
            let test =
                format!("p < q ? {less} : p == q ? {equal} : p > q ? {greater} : {unordered}");
            return (format!("compare{name}"), format!("double p = {a}, q = {b};\n  *y = {test};"));
        }
        Expr::Cast(cast @ (Cast::SignedToFloat | Cast::UnsignedToFloat), _) => {
            let signed = cast == Cast::SignedToFloat;
            let name = if signed { "signed" } else { "unsigned" };
            return (name.into(), format!("from_integer(a, {}, {signed}, {to}, y);", from.width()));
        }
        Expr::Cast(Cast::FloatToInt, _) => {
            return ("convert".into(), format!("to_integer({a}, {}, y);", to.width()));
        }
        _ => ("convert".into(), a),
    };
    (name, format!("put({to}, {value}, y);"))
}
