//! The JIT against the interpreter, on every operation, at edge values and odd widths.

use allo_sim_ir::*;
use allo_sim_sim::Ending;
use proptest::prelude::*;

use crate::builder::Builder;

pub(crate) const INT_OPS: [IntOp; 19] = {
    use IntOp::*;
    [
        Add, Sub, Mul, DivS, DivU, RemS, RemU, FloorDiv, FloorMod, And, Or, Xor, Shl, ShrS, ShrU,
        MinS, MinU, MaxS, MaxU,
    ]
};

pub(crate) const PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]
};

const FLOAT_OPS: [FloatOp; 9] = {
    use FloatOp::*;
    [Add, Sub, Mul, Div, Rem, Minimum, Maximum, Pow, Atan2]
};

const MATH_OPS: [MathOp; 30] = {
    use MathOp::*;
    [
        Neg, Abs, Sqrt, Cbrt, Floor, Ceil, Trunc, Round, RoundEven, Exp, Exp2, Expm1, Log, Log2,
        Log10, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf,
        Erfc,
    ]
};

const FLOATS: [Float; 4] = [Float::F16, Float::BF16, Float::F32, Float::F64];

pub(crate) const WIDTHS: [u32; 18] =
    [1, 2, 7, 8, 9, 16, 31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 192, 257];

/// The edges of `ty`, then `random` cut to its width.
fn samples(ty: Type, random: &[[u64; 5]]) -> Vec<Bits> {
    let width = ty.width();
    let mut samples: Vec<Bits> = match ty {
        Type::Int(_) => {
            let top = Bits::from(true).unsigned() << (width - 1);
            let small =
                [0, 1, 2, -1, -2, -7, 63, 64, 65, width as i64 - 1, width.into()].map(Into::into);
            let large = [
                &top - 1,
                &top + 1,
                top,
                u64::MAX.into(),
                ((1u128 << 64) + 1).into(),
                ((1 << 24) + 1).into(),
            ];
            small.iter().chain(&large).map(|value| Bits::wrap(value, width)).collect()
        }
        Type::Float(format) => {
            let finite = [
                0.0,
                0.5,
                1.0,
                2.5,
                3.5,
                255.9,
                65504.0,
                6e-8,
                1e-40,
                2f64.powi(31),
                2f64.powi(63),
                3e25,
            ];
            let all = finite
                .into_iter()
                .chain([f64::INFINITY])
                .flat_map(|value| [value, -value])
                .chain([f64::NAN]);
            all.map(|value| eval::encode_float(value, format)).collect()
        }
    };
    samples.extend(
        random
            .iter()
            .map(|words| Bits::wrap(&Bits::from_words(words.iter().copied()).unsigned(), width)),
    );
    samples
}

/// Every expression that takes operands of `a`'s type, with its result type.
fn expressions(
    ty: Type,
    a: Value,
    b: Value,
    divisor: Value,
    condition: Value,
) -> Vec<(Expr, Type)> {
    let mut all = vec![(Expr::Select(condition, a, b), ty)];
    let cast = |kind: Cast, to: Type| (Expr::Cast(kind, a), to);
    let same_width = FLOATS.map(Type::Float).into_iter().chain([Type::Int(ty.width())]);
    all.extend(
        same_width
            .filter(|&to| to != ty && to.width() == ty.width())
            .map(|to| cast(Cast::Bitcast, to)),
    );
    if let Type::Int(width) = ty {
        all.extend(
            INT_OPS.map(|op| (Expr::Int(op, a, if op.divides() { divisor } else { b }), ty)),
        );
        all.extend(PREDICATES.map(|predicate| (Expr::Compare(predicate, a, b), Type::BOOL)));
        all.extend(
            WIDTHS.iter().filter(|&&to| to < width).map(|&to| cast(Cast::Trunc, Type::Int(to))),
        );
        for (signed, to_float) in
            [(Cast::ExtS, Cast::SignedToFloat), (Cast::ExtU, Cast::UnsignedToFloat)]
        {
            all.extend(
                WIDTHS.iter().filter(|&&to| to > width).map(|&to| cast(signed, Type::Int(to))),
            );
            all.extend(FLOATS.map(|to| cast(to_float, Type::Float(to))));
        }
    } else {
        all.extend(FLOAT_OPS.map(|op| (Expr::Float(op, a, b), ty)));
        all.extend(MATH_OPS.map(|op| (Expr::Math(op, a), ty)));
        all.push((Expr::Fma(a, b, a), ty));
        for bits in 0..16 {
            let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
            all.push((
                Expr::CompareFloat(FloatPredicate { less, equal, greater, unordered }, a, b),
                Type::BOOL,
            ));
        }
        all.extend(WIDTHS.map(|to| cast(Cast::FloatToInt, Type::Int(to))));
        all.extend(
            FLOATS
                .map(Type::Float)
                .into_iter()
                .filter(|&to| to != ty)
                .map(|to| cast(Cast::FloatToFloat, to)),
        );
    }
    all
}

/// Runs every expression on every pair of samples. The second operand is `constant` where that is given.
fn compare(ty: Type, samples: &[Bits], constant: Option<&Bits>) {
    let (mut builder, pairs) = (Builder::new(), samples.len() * samples.len());
    let inputs = [(); 2].map(|()| builder.argument(ty, &[pairs]));
    let bounds = [0, pairs as i128, 1].map(|bound| builder.constant(bound, Type::INDEX));
    let mut tested = Vec::new();
    builder.repeat(bounds, |builder, at| {
        let [a, mut b] = inputs.map(|input| builder.load(input, &[at]));
        b = constant.map_or(b, |bits| builder.expr(Expr::Const(bits.clone()), ty));
        let (condition, mut divisor) = (builder.resize(at, 1, Cast::ExtU), b);
        if let Type::Int(_) = ty {
            let [zero, one] = [0, 1].map(|value| builder.constant(value, ty));
            let is_zero = builder.expr(Expr::Compare(IntPredicate::Eq, b, zero), Type::BOOL);
            divisor = builder.expr(Expr::Select(is_zero, one, b), ty);
        }
        tested = expressions(ty, a, b, divisor, condition);
        for (expr, ty) in tested.clone() {
            let (result, output) = (builder.expr(expr, ty), builder.argument(ty, &[pairs]));
            builder.store(output, &[at], result);
        }
    });
    let design = builder.finish();
    let mut arguments = crate::zeros(&design);
    arguments[0] =
        Data::from_elements(ty, (0..pairs).map(|pair| samples[pair / samples.len()].clone()));
    arguments[1] =
        Data::from_elements(ty, (0..pairs).map(|pair| samples[pair % samples.len()].clone()));
    let [fast, reference] = crate::ENGINES
        .map(|engine| crate::simulator(&design, &crate::on(engine)).call(&arguments).unwrap());
    assert_eq!((fast.ending, reference.ending), (Ending::Finished, Ending::Finished));
    for (((expr, to), got), want) in
        tested.iter().zip(&fast.arguments[2..]).zip(&reference.arguments[2..])
    {
        let is_nan = |bits: &Bits| matches!(*to, Type::Float(format) if eval::decode_float(bits, format).is_nan());
        for (pair, (got, want)) in got.iter().zip(want.iter()).enumerate() {
            let (a, b) = (
                arguments[0].get(pair),
                constant.cloned().unwrap_or_else(|| arguments[1].get(pair)),
            );
            assert!(
                got == want || (is_nan(&got) && is_nan(&want)),
                "{expr:?} {ty} to {to} of {a:x?}, {b:x?}: {got:x?}, not {want:x?}"
            );
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(2))]

    #[test]
    fn every_operation_agrees_on_loaded_operands(random: [[u64; 5]; 4]) {
        for ty in WIDTHS.map(Type::Int).into_iter().chain(FLOATS.map(Type::Float)) {
            compare(ty, &samples(ty, &random), None);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(120))]

    #[test]
    fn every_operation_agrees_on_a_constant_operand(width in 1u32..200, choice: prop::sample::Index, random: [u64; 5]) {
        let samples = samples(Type::Int(width), &[random]);
        compare(Type::Int(width), &samples, Some(choice.get(&samples)));
    }
}

#[test]
fn every_16_bit_float_unpacks_and_every_tie_and_its_neighbours_round_as_in_the_interpreter() {
    for format in [Float::F16, Float::BF16] {
        let number = |word: u64| eval::decode_float(&word.into(), format);
        let (half, ties) = (
            Type::Float(format),
            (0..0xffff).step_by(7).map(|it| (number(it) + number(it + 1)) / 2.0),
        );
        let ties: Vec<f64> = ties.filter(|it| !it.is_nan()).collect();
        let singles =
            ties.iter().map(|&it| it as f32).flat_map(|it| [it.next_down(), it, it.next_up()]);
        let doubles = ties.iter().flat_map(|&it| [it.next_down(), it, it.next_up()]);
        let [single, double] = [Float::F32, Float::F64].map(Type::Float);
        for (input, to) in [
            (
                Data::from_elements(
                    half,
                    (0..=0xffff).filter(|&it| !number(it).is_nan()).map(Bits::from),
                ),
                single,
            ),
            (Data::from_elements(single, singles.map(|it| u64::from(it.to_bits()).into())), half),
            (Data::from_elements(double, doubles.map(|it| it.to_bits().into())), half),
        ] {
            let mut builder = Builder::new();
            let [from, into] = [input.ty(), to].map(|ty| builder.argument(ty, &[input.len()]));
            let bounds =
                [0, input.len() as i128, 1].map(|bound| builder.constant(bound, Type::INDEX));
            builder.repeat(bounds, |builder, at| {
                let value = builder.load(from, &[at]);
                let converted = builder.expr(Expr::Cast(Cast::FloatToFloat, value), to);
                builder.store(into, &[at], converted);
            });
            let arguments = [input.clone(), Data::zeros(to, input.len())];
            let mut simulator = crate::simulator(&builder.finish(), &crate::on(crate::ENGINES[0]));
            for (given, got) in
                input.iter().zip(simulator.call(&arguments).unwrap().arguments[1].iter())
            {
                assert_eq!(
                    got,
                    eval::cast(Cast::FloatToFloat, &given, input.ty(), to),
                    "{given:x?} to {to}"
                );
            }
        }
    }
}
