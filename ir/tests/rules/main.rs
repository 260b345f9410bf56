//! For each rule and each step, a design that it refuses and one that it accepts.

mod dependence;
mod encoding;
mod netlist;
mod proofs;
mod steps;

use allo_sim_ir::rules::{self, Findings};
use allo_sim_ir::{Design, Diagnostic, Failure, Severity};

fn lower(text: &str) -> Result<Design, Failure> {
    Ok(allo_sim_mlir::parse(text)?.lower(None, &[])?.design)
}

/// A function `f` with the arrays `%a`, `%b` and `%m`, the run-time index `%n` and some constants.
fn kernel(body: &str) -> Design {
    let body = body.replace(":A", ": memref<64xi32>").replace(":M", ": memref<16x16xi32>");
    let text = format!(
        r#"func.func @f(%n: index, %p: i1) {{
  %a = memref.alloc() {{name = "a"}} : memref<64xi32>
  %b = memref.alloc() {{name = "b"}} : memref<64xi32>
  %m = memref.alloc() {{name = "m"}} : memref<16x16xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  {body}
  return
}}"#
    );
    lower(&text).unwrap_or_else(|failure| panic!("{failure:?} in {text}"))
}

/// An affine loop whose count is `%name`.
fn repeat(name: &str, bounds: &str, body: &str) -> String {
    format!("affine.for %{name} = {bounds} {{\n{body}\n}} {{loop_name = \"{name}\"}}\n")
}

/// `array[to] = array[from]`.
fn copy(array: &str, to: &str, from: &str) -> String {
    let ty = array.to_uppercase().replace('B', "A");
    format!("%v = affine.load %{array}[{from}] :{ty}\naffine.store %v, %{array}[{to}] :{ty}\n")
}

/// `a_loop` with one claim, whose keys are `keys`.
fn claiming(a_loop: &str, keys: &str) -> String {
    let open = a_loop.trim_end().strip_suffix('}').unwrap();
    format!("{open}, dependence = [{{because = \"so\", {keys}}}]}}\n")
}

fn examine(design: &Design) -> Findings {
    rules::examine(design, &Default::default())
}

fn diagnostics(design: &Design) -> Vec<Diagnostic> {
    examine(design).diagnostics
}

/// The code of each, with `?` after a warning and `.` after a note.
fn codes(diagnostics: &[Diagnostic]) -> String {
    let code = |it: &Diagnostic| match it.severity {
        Severity::Error => it.code.to_string(),
        Severity::Warning => format!("{}?", it.code),
        Severity::Note => format!("{}.", it.code),
    };
    assert!(diagnostics.iter().all(|it| !it.repair.is_empty()));
    diagnostics.iter().map(code).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(diagnostic: &Diagnostic, parts: &[&str]) {
    let text = format!("{} {diagnostic:?}", diagnostic.code);
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in {text}"));
}
