//! Random hot loops over arrays, of the kinds that are unrolled or vectorised and of those that must not be.

use std::sync::Arc;

use allo_sim_ir::*;
use allo_sim_sim::{Ending, Engine, Options};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::builder::Builder;
use crate::expressions::{INT_OPS, PREDICATES};

const ROWS: usize = 8;
const COLUMNS: usize = 48;

const TYPES: [Type; 12] = {
    use Type::Int;
    let [single, double] = [Type::Float(Float::F32), Type::Float(Float::F64)];
    [
        Int(1),
        Int(5),
        Int(8),
        Int(16),
        Int(27),
        Int(32),
        Int(32),
        Int(40),
        Int(64),
        single,
        single,
        double,
    ]
};

struct Generator {
    random: ChaCha8Rng,
    builder: Builder,
    inputs: Vec<MemoryId>,
    outputs: Vec<MemoryId>,
    /// In scope.
    values: Vec<Value>,
    /// The count of the loop over columns, and those of the loops around or inside it.
    column: Value,
    rows: Vec<Value>,
    /// One choice in so many is one that lanes cannot follow.
    mischief: u32,
}

impl Generator {
    fn is_mischievous(&mut self) -> bool {
        self.random.random_ratio(1, self.mischief)
    }

    fn index(&mut self, number: usize) -> Value {
        self.builder.constant(number as i128, Type::INDEX)
    }

    fn subscripts(&mut self, may_shift: bool) -> [Value; 2] {
        let row = match self.rows.choose(&mut self.random) {
            Some(&row) => row,
            None => self.builder.constant(self.random.random_range(0..ROWS as i128), Type::INDEX),
        };
        let (op, by) = match self.is_mischievous() {
            // The last of these goes past its row.
            true => *[(IntOp::Add, 1), (IntOp::ShrU, 1), (IntOp::Mul, 0), (IntOp::Add, 14)]
                .choose(&mut self.random)
                .unwrap(),
            false => (IntOp::Add, if may_shift { self.random.random_range(0..4) } else { 0 }),
        };
        let by = self.index(by);
        [row, self.builder.expr(Expr::Int(op, self.column, by), Type::INDEX)]
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        let extension = *[Cast::ExtS, Cast::ExtU].choose(&mut self.random).unwrap();
        match (self.builder.ty(value), to) {
            (from, _) if from == to => value,
            (Type::Int(_), Type::Int(width)) => self.builder.resize(value, width, extension),
            (Type::Int(..=32), Type::Float(Float::F32)) => {
                self.builder.expr(Expr::Cast(Cast::SignedToFloat, value), to)
            }
            (Type::Int(_), _) => {
                let bits = self.builder.resize(value, to.width(), extension);
                self.builder.expr(Expr::Cast(Cast::Bitcast, bits), to)
            }
            // The bits of a NaN are not defined, so a float passes on only what it says of another.
            (from, _) => {
                let (other, [less, equal, greater, unordered]) =
                    (self.load(from), self.random.random());
                let predicate = FloatPredicate { less, equal, greater, unordered };
                let holds =
                    self.builder.expr(Expr::CompareFloat(predicate, value, other), Type::BOOL);
                self.convert(holds, to)
            }
        }
    }

    fn load(&mut self, ty: Type) -> Value {
        let (at, input) = (self.subscripts(true), TYPES.iter().position(|&it| it == ty).unwrap());
        self.builder.load(self.inputs[input], &at)
    }

    fn operand(&mut self, ty: Type) -> Value {
        let recent = &self.values[self.values.len().saturating_sub(4)..];
        match (self.random.random_range(0..6), recent.choose(&mut self.random)) {
            (0, _) => {
                let number = self.builder.constant(self.random.random_range(-9..99), Type::Int(32));
                self.convert(number, ty)
            }
            (1..=3, Some(&value)) => self.convert(value, ty),
            _ => self.load(ty),
        }
    }

    fn expression(&mut self) -> Value {
        let ty = *TYPES.choose(&mut self.random).unwrap();
        let [a, mut b] = [(); 2].map(|()| self.operand(ty));
        let expr = match (ty, self.random.random_range(0..6)) {
            (_, 0) => Expr::Select(self.operand(Type::BOOL), a, b),
            (Type::Int(_), 1) => {
                let predicate = *PREDICATES.choose(&mut self.random).unwrap();
                return self.builder.expr(Expr::Compare(predicate, a, b), Type::BOOL);
            }
            (Type::Int(width), _) => {
                let mut op = *INT_OPS.choose(&mut self.random).unwrap();
                let is_slow =
                    op.divides() || (width > 32 && matches!(op, IntOp::Mul | IntOp::ShrS));
                if !self.is_mischievous() {
                    op = if is_slow { IntOp::Sub } else { op };
                    if matches!(op, IntOp::Shl | IntOp::ShrS | IntOp::ShrU) {
                        b = self.builder.constant(self.random.random_range(0..width).into(), ty);
                    }
                }
                Expr::Int(op, a, b)
            }
            (_, 1) => Expr::Math(
                *[MathOp::Neg, MathOp::Abs, MathOp::Sqrt].choose(&mut self.random).unwrap(),
                a,
            ),
            _ => {
                use FloatOp::*;
                Expr::Float(
                    *[Add, Sub, Mul, Div, Minimum, Maximum].choose(&mut self.random).unwrap(),
                    a,
                    b,
                )
            }
        };
        self.builder.expr(expr, ty)
    }

    fn store(&mut self) {
        let output = *self.outputs.choose(&mut self.random).unwrap();
        let (ty, from, to) =
            (self.builder.element(output), self.subscripts(false), self.subscripts(false));
        let (old, new) = (self.builder.load(output, &from), self.operand(ty));
        let sum = self.builder.expr(add(ty, old, new), ty);
        self.builder.store(output, &to, sum);
    }

    fn statements(&mut self, depth: u32) {
        let values = self.values.len();
        for _ in 0..self.random.random_range(1..5) {
            match self.random.random_range(0..if depth < 2 { 8 } else { 6 }) {
                0..=4 => {
                    let value = self.expression();
                    self.values.push(value);
                }
                5 => self.store(),
                6 if depth == 0 || self.is_mischievous() => {
                    let (trips, ty) = (self.random.random_range(1..=ROWS), self.variable_type());
                    self.accumulate(ty, |this, variable| {
                        this.repeat(0..trips, |this, row| {
                            this.rows.push(row);
                            this.statements(depth + 1);
                            this.update(variable, None);
                            this.rows.pop();
                        });
                    });
                }
                _ => {
                    let (condition, ty) = (self.operand(Type::BOOL), self.variable_type());
                    self.accumulate(ty, |this, variable| {
                        let [then, otherwise] = [(); 2].map(|()| {
                            Box::new(this.nested(vec![], |this| {
                                this.statements(depth + 1);
                                this.update(variable, None);
                            }))
                        });
                        this.builder.op(OpKind::If { condition, then, otherwise }, &[]);
                    });
                }
            }
        }
        self.store();
        self.values.truncate(values);
    }

    fn variable_type(&mut self) -> Type {
        *TYPES.choose(&mut self.random).unwrap()
    }

    /// Has `fill` change a new variable, whose last value comes into scope.
    fn accumulate(&mut self, ty: Type, fill: impl FnOnce(&mut Self, MemoryId)) {
        let variable = self.builder.local(ty, &[]);
        fill(self, variable);
        self.values.push(self.builder.load(variable, &[]));
    }

    fn update(&mut self, variable: MemoryId, op: Option<IntOp>) {
        let ty = self.builder.element(variable);
        let (old, new) = (self.builder.load(variable, &[]), self.operand(ty));
        let op = op.filter(|_| matches!(ty, Type::Int(_)));
        let next =
            self.builder.expr(op.map_or(add(ty, old, new), |op| Expr::Int(op, old, new)), ty);
        self.builder.store(variable, &[], next);
    }

    fn nested(&mut self, params: Vec<Value>, fill: impl FnOnce(&mut Self)) -> Block {
        let outer = self.builder.open();
        fill(self);
        self.builder.close(outer, params, Vec::new())
    }

    fn repeat(&mut self, range: std::ops::Range<usize>, fill: impl FnOnce(&mut Self, Value)) {
        let step = if self.is_mischievous() { 3 } else { 1 };
        let (bounds, count) = (
            [range.start, range.end, step].map(|it| self.index(it)),
            self.builder.value(Type::INDEX),
        );
        let body = self.nested(vec![count], |this| fill(this, count));
        self.builder.count(bounds, body);
    }

    /// A loop over columns, which may also fold something from each into a variable.
    fn columns(&mut self) {
        let first = self.random.random_range(0..4);
        let last = first + self.random.random_range(1..=COLUMNS - 8);
        let (ty, folds) = (self.variable_type(), self.random.random_ratio(1, 3));
        let (variable, total) = (self.builder.local(ty, &[]), self.builder.argument(ty, &[]));
        let before = self.builder.load(total, &[]);
        self.builder.store(variable, &[], before);
        self.repeat(first..last, |this, column| {
            this.column = column;
            this.values = vec![column];
            this.statements(0);
            if folds {
                use IntOp::*;
                let op = *[Add, Add, Sub, And, Or, Xor, MinS, MinU, MaxS, MaxU]
                    .choose(&mut this.random)
                    .unwrap();
                this.update(variable, Some(op));
            }
        });
        let after = self.builder.load(variable, &[]);
        self.builder.store(total, &[], after);
    }
}

fn add(ty: Type, a: Value, b: Value) -> Expr {
    if let Type::Int(_) = ty {
        Expr::Int(IntOp::Add, a, b)
    } else {
        Expr::Float(FloatOp::Add, a, b)
    }
}

fn program(seed: u64) -> Arc<Design> {
    let (mut builder, mut random) = (Builder::new(), ChaCha8Rng::seed_from_u64(seed));
    let [inputs, outputs] =
        [(); 2].map(|()| TYPES.map(|ty| builder.argument(ty, &[ROWS, COLUMNS])).to_vec());
    let (column, mischief) =
        (builder.constant(0, Type::INDEX), *[12, 60, 9999].choose(&mut random).unwrap());
    let (values, rows) = (Vec::new(), Vec::new());
    let mut this = Generator { random, builder, inputs, outputs, values, column, rows, mischief };
    // A bound that is loaded makes the loop look hot, and keeps it short.
    let (cell, two) = (this.builder.local(Type::INDEX, &[1]), this.index(2));
    this.builder.store(cell, &[column], two);
    let bounds = [column, this.builder.load(cell, &[column]), this.index(1)];
    let count = this.builder.value(Type::INDEX);
    let body = this.nested(vec![count], |this| match this.random.random() {
        true => this.columns(),
        false => this.repeat(0..3, |this, row| {
            this.rows.push(row);
            this.columns();
        }),
    });
    this.builder.count(bounds, body);
    this.builder.finish()
}

fn random_arguments(design: &Design, seed: u64) -> Vec<Data> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut element = |ty: Type| match ty {
        Type::Int(width) => {
            Bits::from_signed(random.random::<i128>() >> random.random_range(60..128), width)
        }
        Type::Float(format) => {
            let usual = random.random_range(-9.0..9.0);
            let number =
                [0.0, -0.0, f64::NAN, f64::INFINITY].get(random.random_range(0..99)).copied();
            eval::encode_float(number.unwrap_or(usual), format)
        }
    };
    let mut fill =
        |it: &Data| Data::from_elements(it.ty(), (0..it.len()).map(|_| element(it.ty())));
    crate::zeros(design).iter().map(&mut fill).collect()
}

/// Holds the fast engine to the reference, and returns how many loops it unrolled and vectorised.
fn compare(design: &Arc<Design>, seed: u64, max_steps: Option<u64>) -> [usize; 2] {
    let arguments = random_arguments(design, seed);
    let mut simulators = [Engine::Fast, Engine::Threads]
        .map(|it| crate::simulator(design, &Options { max_steps, ..crate::on(it) }));
    let [fast, reference] = simulators.each_mut().map(|it| it.call(&arguments).unwrap());
    assert_eq!(
        (fast.ending, &fast.diagnostics),
        (reference.ending, &reference.diagnostics),
        "seed {seed}"
    );
    assert!(fast.ending == Ending::Fault || fast.steps == reference.steps, "seed {seed}");
    for (got, want) in fast.arguments.iter().zip(&reference.arguments) {
        let is_nan = |bits: &Bits| matches!(got.ty(), Type::Float(it) if eval::decode_float(bits, it).is_nan());
        let wrong =
            got.iter().zip(want.iter()).position(|(a, b)| a != b && !(is_nan(&a) && is_nan(&b)));
        assert_eq!(wrong, None, "seed {seed}, in an array of {}", got.ty());
    }
    let done = simulators[0].optimisations();
    [done.unrolled_loops, done.vectorised_loops]
}

#[test]
fn a_random_hot_loop_gives_the_same_arrays_steps_and_diagnostics_on_both_engines() {
    let cases = crate::seeded(150).cases as usize;
    let done: Vec<[usize; 2]> =
        (0..cases as u64).map(|seed| compare(&program(seed), seed, None)).collect();
    for (kind, name) in ["unrolled", "vectorised"].into_iter().enumerate() {
        let reached = done.iter().filter(|it| it[kind] > 0).count();
        assert!(reached >= cases / 5, "only {reached} of {cases} programs had a loop {name}");
    }
}

#[test]
fn a_long_loop_in_strips_pauses_and_resumes_and_counts_every_step() {
    for (distance, expected) in [(0, [0, 1]), (1, [1, 0])] {
        let design = crate::lower(&format!(
            "func.func @top(%a: memref<50001xf32>, %b: memref<50001xf32>, %scale: memref<f32>) {{
               %by = affine.load %scale[] : memref<f32>
               affine.for %i = 2 to 50001 {{
                 %x = affine.load %a[%i - {distance}] : memref<50001xf32>
                 %y = affine.load %b[%i] : memref<50001xf32>
                 %scaled = arith.mulf %y, %by : f32
                 %sum = arith.addf %x, %scaled : f32
                 affine.store %sum, %a[%i] : memref<50001xf32>
               }}
               return
             }}"
        ));
        assert_eq!(compare(&design, 1, Some(49_999)), expected);
        let short =
            crate::run(&design, &Options { max_steps: Some(49_998), ..crate::on(Engine::Fast) });
        assert_eq!(short.ending, Ending::OutOfSteps);
    }
}

#[test]
fn a_float_matrix_product_is_vectorised_and_keeps_every_bit() {
    let design = crate::lower(
        "func.func @top(%a: memref<3x300xf32>, %b: memref<300x35xf32>, %c: memref<3x35xf32>) {
           linalg.matmul ins(%a, %b : memref<3x300xf32>, memref<300x35xf32>) outs(%c : memref<3x35xf32>)
           return
         }",
    );
    assert_eq!(compare(&design, 2, None)[1], 1);
}
