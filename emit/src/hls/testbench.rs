//! The `main` that makes the calls in a file of them, and checks and keeps their outputs.

use allo_sim_ir::{Design, Expr, Float, FloatOp, MathOp, OpKind, Port, Type};

use super::function::returned;
use super::memory::{dimensions, element_type};
use super::term::Terms;
use super::text::Text;
use super::{Context, HlsOptions, HlsProject, HlsTool};
use crate::identifier::keyed;

/// How far a vendor's `exp` or `sin` may be from ours, with what is computed from it.
const LIBRARY_RTOL: f64 = 1e-5;

pub(super) fn main(cx: &Context) -> Text {
    let (design, terms, mut out) = (cx.design, Terms(cx.tool), Text::default());
    let ports: Vec<(String, Port)> = keyed(design).collect();
    out.line(format!(
        "// Usage: testbench [CALLS [OUTPUTS]]. Makes each call in {}, and fails if an",
        HlsProject::CALLS
    ));
    out.line("// output is not the one that the file expects.");
    out.line("#include \"kernel.h\"");
    out.line("#include \"testbench.h\"");
    out.line("");
    out.hook("#define main allo_sim_testbench");
    out.open("int main(int argc, char **argv)");
    let align =
        cx.options.align_value.map(|bytes| format!("alignas({bytes}) ")).unwrap_or_default();
    for (key, Port { memory, .. }) in &ports {
        let ty = terms.spell(element_type(design, *memory));
        out.line(format!("{align}static {ty} {key}{};", dimensions(&design.memories[*memory])));
    }
    out.line("");
    let calls = format!("argc > 1 ? argv[1] : \"{}\"", HlsProject::CALLS);
    out.line(format!("testbench::Calls calls({calls}, argc > 2 ? argv[2] : \"outputs.txt\");"));
    let HlsOptions { rtol, atol, .. } = *cx.options;
    let rtol = rtol.unwrap_or(if uses_math_library(design) { LIBRARY_RTOL } else { 0.0 });
    if rtol > 0.0 || atol > 0.0 {
        out.line(format!("calls.rtol = {rtol:e}, calls.atol = {atol:e};"));
    }
    out.open("while (calls.next())");
    for (key, port) in &ports[..design.arguments.len()] {
        let elements = design.memories[port.memory].elements();
        out.line(format!("calls.read(\"{key}\", {key}, {elements});"));
    }
    let argument = |(key, port): &(String, Port)| match cx.tool {
        HlsTool::Tapa if cx.is_mapped(port.memory) => {
            let ty = terms.spell(element_type(design, port.memory));
            let elements = design.memories[port.memory].elements();
            format!("tapa::mmap<{ty}>(testbench::first({key}), {elements})")
        }
        _ => key.clone(),
    };
    let is_returned = returned(cx).is_some();
    let arguments: Vec<String> =
        ports[..ports.len() - usize::from(is_returned)].iter().map(argument).collect();
    let callee = format!("{}::{}", if is_returned { "ret0 = " } else { "" }, cx.top);
    out.line(Text::list(&callee, &arguments, ";"));
    out.hook("allo_sim::end_call();");
    for (key, port) in &ports {
        let memory = &design.memories[port.memory];
        let places = match memory.ty {
            Type::Int(_) => "",
            Type::Float(Float::F16) => ", 10",
            Type::Float(Float::BF16) => ", 7",
            Type::Float(Float::F32) => ", 23",
            Type::Float(Float::F64) => ", 52",
        };
        out.line(format!("calls.check(\"{key}\", {key}, {}{places});", memory.elements()));
    }
    out.close();
    out.line("return calls.finish();");
    out.close();
    out
}

/// True if the design has a function whose last places IEEE 754 leaves to each library.
fn uses_math_library(design: &Design) -> bool {
    use MathOp::{Abs, Ceil, Floor, Neg, Round, RoundEven, Sqrt, Trunc};
    design.all_ops().any(|op| match op.kind {
        OpKind::Expr(Expr::Math(function, _)) => {
            !matches!(function, Neg | Abs | Sqrt | Floor | Ceil | Trunc | Round | RoundEven)
        }
        OpKind::Expr(Expr::Float(FloatOp::Pow | FloatOp::Atan2, ..)) => true,
        _ => false,
    })
}
