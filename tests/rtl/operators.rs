//! Each operator in RTL gives the bits that its definition gives, but for the payload of a NaN.

use allo_sim_cosim::Options;
use allo_sim_ir::eval::{decode_float, encode_float, evaluate};
use allo_sim_ir::{
    Bits, Cast, Data, Element, Expr, Float, FloatOp, FloatPredicate, IntOp, IntPredicate, MathOp,
    OpKind, Type, Value,
};
use allo_sim_testbench::{Ending, Fill};

use crate::hardware::Hardware;
use crate::support::{have, lower};

/// Twelve edge values against each other, and then random ones.
const EDGES: usize = 12;
const ROWS: usize = 400;

/// An expression over values 0 to 2, their type, and the result's.
type Operator = (Expr, Type, Type);

#[test]
fn integer_operators_are_exact_at_narrow_and_wide_widths() {
    use {IntOp::*, IntPredicate::*};
    let ([a, b, _], mut operators) = (operands(), Vec::new());
    for ty in [1, 7, 32, 64, 65, 600].map(Type::Int) {
        let ops = [Add, Sub, Mul, DivS, DivU, RemS, FloorDiv, FloorMod, Xor, Shl, ShrS, ShrU, MinS];
        operators.extend(ops.map(|op| (Expr::Int(op, a, b), ty, ty)));
        let predicates = [Ne, Slt, Sge, Ule, Ugt];
        operators.extend(predicates.map(|it| (Expr::Compare(it, a, b), ty, Type::BOOL)));
        operators.push((Expr::Cast(Cast::ExtS, a), ty, Type::Int(ty.width() + 33)));
    }
    check(&operators);
}

#[test]
fn float_operators_are_exact_in_every_format() {
    use {FloatOp::*, MathOp::*};
    let ([a, b, c], mut operators) = (operands(), Vec::new());
    let formats = [Float::F16, Float::BF16, Float::F32, Float::F64].map(Type::Float);
    for ty in formats {
        let ops = [Add, Sub, Mul, Div, Rem, Minimum, Maximum, Pow, Atan2];
        operators.extend(ops.map(|op| (Expr::Float(op, a, b), ty, ty)));
        let all = [
            Cbrt, Erf, RoundEven, Exp, Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, Exp2, Expm1, Log,
            Log2, Log10, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh,
            Atanh, Erfc,
        ];
        let math = all.into_iter().take(if ty.width() == 16 { 6 } else { all.len() });
        operators.extend(math.map(|op| (Expr::Math(op, a), ty, ty)));
        operators.push((Expr::Fma(a, b, c), ty, ty));
        for less in [false, true] {
            let predicate = FloatPredicate { less, equal: less, greater: !less, unordered: !less };
            operators.push((Expr::CompareFloat(predicate, a, b), ty, Type::BOOL));
        }
        let others = formats.into_iter().filter(|&other| other != ty);
        operators.extend(others.map(|other| (Expr::Cast(Cast::FloatToFloat, a), ty, other)));
        for int in [13, 130].map(Type::Int) {
            operators.push((Expr::Cast(Cast::FloatToInt, a), ty, int));
            let casts = [Cast::SignedToFloat, Cast::UnsignedToFloat];
            operators.extend(casts.map(|cast| (Expr::Cast(cast, a), int, ty)));
        }
    }
    check(&operators);
}

fn operands() -> [Value; 3] {
    [0, 1, 2].map(Value::from_u32)
}

fn check(operators: &[Operator]) {
    if !have("verilator") {
        return;
    }
    let mut types: Vec<Type> = Vec::new();
    for (_, from, _) in operators {
        if !types.contains(from) {
            types.push(*from);
        }
    }
    let mut arguments: Vec<Data> =
        types.iter().flat_map(|&ty| [0, 1, 2].map(|k| inputs(ty, k))).collect();
    arguments.extend(operators.iter().map(|operator| Data::zeros(operator.2, ROWS)));
    let hardware = hardware(&types, operators);
    let call = hardware.run(std::slice::from_ref(&arguments), Options::default()).remove(0);
    assert_eq!(call.ending, Ending::Finished);
    for ((expr, from, to), found) in operators.iter().zip(&call.arguments[3 * types.len()..]) {
        let first = 3 * types.iter().position(|ty| ty == from).unwrap();
        for (row, found) in found.iter().enumerate() {
            let given = [0, 1, 2].map(|k| arguments[first + k].get(row));
            let operand = |it: Value| (&given[it.as_u32() as usize], *from);
            let Ok(wanted) = evaluate(expr, *to, operand) else { continue };
            let is_nan = |bits| matches!(*to, Type::Float(it) if decode_float(bits, it).is_nan());
            assert!(
                found == wanted || is_nan(&found) && is_nan(&wanted),
                "{expr:?} from {from} to {to} of {given:x?} is {found:x?}, not {wanted:x?}"
            );
        }
    }
    hardware.lint();
}

/// A loop that copies one operand to each output. Each copy then gets its operator.
fn hardware(types: &[Type], operators: &[Operator]) -> Hardware {
    let (mut arguments, mut body) = (Vec::new(), String::new());
    for (ty, k) in types.iter().flat_map(|ty| [(ty, 0), (ty, 1), (ty, 2)]) {
        arguments.push(format!("%in_{ty}_{k}: memref<{ROWS}x{ty}>"));
        body += &format!("%{ty}_{k} = affine.load %in_{ty}_{k}[%i] : memref<{ROWS}x{ty}>\n");
    }
    for (k, (_, _, to)) in operators.iter().enumerate() {
        let array = format!("memref<{ROWS}x{to}>");
        arguments.push(format!("%out{k}: {array}"));
        body += &format!("%old{k} = affine.load %out{k}[%i] : {array}\n");
        body += &format!("affine.store %old{k}, %out{k}[%i] : {array}\n");
    }
    let arguments = arguments.join(", ");
    let text = format!(
        "func.func @table({arguments}) {{ affine.for %i = 0 to {ROWS} {{\n{body}}}\nreturn }}"
    );
    let (mut design, mut loaded, mut rest) = (lower(&text), Vec::new(), operators.iter());
    design.units[allo_sim_ir::Design::TOP].body.walk_mut(&mut |op| match op.kind {
        OpKind::Load(_) if loaded.len() < 3 * types.len() => loaded.push(op.results[0]),
        OpKind::Load(_) => {
            let (mut expr, from, _) = rest.next().unwrap().clone();
            let first = 3 * types.iter().position(|&ty| ty == from).unwrap();
            expr.operands_mut()
                .into_iter()
                .for_each(|it| *it = loaded[first + it.as_u32() as usize]);
            op.kind = OpKind::Expr(expr);
        }
        _ => {}
    });
    assert_eq!((rest.len(), allo_sim_ir::verify(&design)), (0, Ok(())));
    Hardware::of(design)
}

fn inputs(ty: Type, operand: usize) -> Data {
    let (width, fill) = (ty.width(), Fill::Random { seed: 1, call: 0 });
    let mut data = fill.make(operand, Element::Int { width, signed: false }, ROWS);
    let edges: [Bits; EDGES] = match ty {
        Type::Float(format) => {
            let modest = fill.make(operand, Element::Float(format), ROWS);
            (ROWS - 150..ROWS).for_each(|row| data.set(row, &modest.get(row)));
            let (nan, infinity) = (f64::NAN, f64::INFINITY);
            let edges =
                [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 65519.0, 1e-7, nan, infinity, -infinity];
            edges.map(|edge| encode_float(edge, format))
        }
        Type::Int(_) => {
            let (size, least) = (i128::from(width), Bits::from(1u64).unsigned() << (width - 1));
            let small = [0, 1, -1, 2, -7, 3, size - 1, size, 1 << 32, (1 << 64) + 1];
            let mut edges = small.map(|edge| Bits::from_signed(edge, width)).into_iter();
            std::array::from_fn(|k| {
                edges.next().unwrap_or_else(|| Bits::wrap(&(&least - k % 2), width))
            })
        }
    };
    for row in 0..EDGES * EDGES {
        data.set(row, &edges[[row / EDGES, row, row / 5][operand] % EDGES]);
    }
    Data::from_bytes(ty, data.bytes().to_vec())
}
