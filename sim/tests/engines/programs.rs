//! Random programs of one unit. The reference engine runs them as written, so it checks promotion,
//! narrowing, the proofs that remove bounds checks, and the values that live across a pause.

use allo_sim_ir::*;
use allo_sim_sim::{Ending, Engine, Options};
use proptest::prelude::*;
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::builder::Builder;
use crate::expressions::{INT_OPS, PREDICATES, WIDTHS};

struct Generator {
    random: ChaCha8Rng,
    /// In scope.
    values: Vec<Value>,
    variables: Vec<MemoryId>,
    /// Each is 4 by 3.
    arrays: Vec<MemoryId>,
    stream: StreamId,
}

impl Generator {
    fn width(&mut self) -> u32 {
        *WIDTHS.choose(&mut self.random).unwrap()
    }

    /// A recent value or a constant, made `width` wide.
    fn operand(&mut self, builder: &mut Builder, width: u32) -> Value {
        if self.random.random_ratio(1, 5) {
            let constant = [1, 2, 3, 5, 8, 31, 64, -1, -3, 255, self.random.random::<i64>().into()];
            return builder.constant(*constant.choose(&mut self.random).unwrap(), Type::Int(width));
        }
        let value =
            *self.values[self.values.len().saturating_sub(8)..].choose(&mut self.random).unwrap();
        builder.resize(value, width, if self.random.random() { Cast::ExtS } else { Cast::ExtU })
    }

    /// An index below `bound`. If `hidden`, no range analysis can tell.
    fn below(&mut self, builder: &mut Builder, bound: i128, hidden: bool) -> Value {
        let (value, bound) = (self.operand(builder, 64), builder.constant(bound, Type::INDEX));
        let op = *[IntOp::RemU, IntOp::FloorMod].choose(&mut self.random).unwrap();
        let index = builder.expr(Expr::Int(op, value, bound), Type::INDEX);
        if !hidden {
            return index;
        }
        let (cell, zero) = (builder.local(Type::INDEX, &[1]), builder.constant(0, Type::INDEX));
        builder.store(cell, &[zero], index);
        builder.load(cell, &[zero])
    }

    fn place(&mut self, builder: &mut Builder) -> (MemoryId, Vec<Value>) {
        if self.random.random_ratio(2, 3) {
            return (*self.variables.choose(&mut self.random).unwrap(), Vec::new());
        }
        let subscripts = [4, 3].map(|extent| {
            let (excess, hidden) = (self.random.random_ratio(1, 16), self.random.random());
            self.below(builder, extent + i128::from(excess), hidden)
        });
        (*self.arrays.choose(&mut self.random).unwrap(), subscripts.to_vec())
    }

    fn body(&mut self, builder: &mut Builder, depth: u32) -> Vec<Value> {
        let (values, variables) = (self.values.len(), self.variables.len());
        for _ in 0..self.random.random_range(2..if depth == 0 { 40 } else { 10 }) {
            self.statement(builder, depth);
        }
        // Fold what was computed into an output, so that little of it is dead.
        for value in self.values.split_off(values) {
            let array = *self.arrays.choose(&mut self.random).unwrap();
            let at = [4, 3]
                .map(|extent| builder.constant(self.random.random_range(0..extent), Type::INDEX));
            let (ty, old) = (builder.element(array), builder.load(array, &at));
            let value = builder.resize(value, ty.width(), Cast::ExtS);
            let sum = builder.expr(Expr::Int(IntOp::Add, old, value), ty);
            builder.store(array, &at, sum);
        }
        self.variables.truncate(variables);
        Vec::new()
    }

    fn statement(&mut self, builder: &mut Builder, depth: u32) {
        let (width, stream) = (self.width(), self.stream);
        let (ty, [a, b]) = (Type::Int(width), [(); 2].map(|()| self.operand(builder, width)));
        match self.random.random_range(0..if depth < 3 { 20 } else { 16 }) {
            0..=5 => {
                let (op, one) =
                    (*INT_OPS.choose(&mut self.random).unwrap(), builder.constant(1, ty));
                let guarded = op.divides() && self.random.random_ratio(19, 20);
                let b = if guarded { builder.expr(Expr::Int(IntOp::Or, b, one), ty) } else { b };
                self.values.push(builder.expr(Expr::Int(op, a, b), ty));
            }
            6 => self.values.push(builder.expr(
                Expr::Compare(*PREDICATES.choose(&mut self.random).unwrap(), a, b),
                Type::BOOL,
            )),
            7 => {
                let condition = self.operand(builder, 1);
                self.values.push(builder.expr(Expr::Select(condition, a, b), ty));
            }
            8..=10 => {
                let (memory, at) = self.place(builder);
                self.values.push(builder.load(memory, &at));
            }
            11 | 12 => {
                let (memory, at) = self.place(builder);
                let value = self.operand(builder, builder.element(memory).width());
                builder.store(memory, &at, value);
            }
            13 => self.variables.push(builder.local(ty, &[])),
            14 => {
                let token = Token::Value(self.operand(builder, 65));
                self.values.extend(
                    builder.op(OpKind::Put { stream, token, blocking: false }, &[Type::BOOL]),
                );
                if self.random.random() {
                    self.values.extend(
                        builder.op(
                            OpKind::Get { stream, into: None, blocking: true },
                            &[Type::Int(65)],
                        ),
                    );
                }
            }
            15 => {
                let get = OpKind::Get { stream, into: None, blocking: false };
                self.values.extend(builder.op(get, &[Type::Int(65), Type::BOOL]));
                let probe =
                    if self.random.random() { OpKind::Empty(stream) } else { OpKind::Full(stream) };
                self.values.extend(builder.op(probe, &[Type::BOOL]));
            }
            16 | 17 => {
                let condition = self.operand(builder, 1);
                let [then, otherwise] = [(); 2]
                    .map(|()| Box::new(builder.block(vec![], |it| self.body(it, depth + 1))));
                builder.op(OpKind::If { condition, then, otherwise }, &[]);
            }
            18 => {
                let hidden = self.random.random();
                let (lower, upper) =
                    (self.below(builder, 3, false), self.below(builder, 40, hidden));
                // Some loops cross a multiple of 256, where the fuel is tested.
                let base =
                    builder.constant(*[0, 240, -20].choose(&mut self.random).unwrap(), Type::INDEX);
                let [lower, upper] = [lower, upper]
                    .map(|it| builder.expr(Expr::Int(IntOp::Add, it, base), Type::INDEX));
                let step = builder.constant(self.random.random_range(1..4), Type::INDEX);
                builder.repeat([lower, upper, step], |builder, count| {
                    self.values.push(count);
                    self.body(builder, depth + 1);
                    self.values.pop();
                });
            }
            _ => {
                let (left, iterations) = (
                    builder.local(Type::INDEX, &[]),
                    self.below(builder, 600 >> (3 * depth), false),
                );
                builder.store(left, &[], iterations);
                let before = builder.block(vec![], |builder| {
                    let (had, one) = (builder.load(left, &[]), builder.constant(1, Type::INDEX));
                    let has = builder.expr(Expr::Int(IntOp::Sub, had, one), Type::INDEX);
                    builder.store(left, &[], has);
                    vec![builder.expr(Expr::Compare(IntPredicate::Sge, had, one), Type::BOOL)]
                });
                let after = builder.block(vec![], |builder| self.body(builder, depth + 1));
                builder.op(
                    OpKind::While(Box::new(While {
                        initial: vec![],
                        before,
                        after,
                        info: LoopInfo::default(),
                    })),
                    &[],
                );
            }
        }
    }
}

fn program(seed: u64) -> (std::sync::Arc<Design>, Vec<Data>) {
    let mut builder = Builder::new();
    let (random, stream) = (ChaCha8Rng::seed_from_u64(seed), builder.stream(Type::Int(65), 2));
    let mut generator =
        Generator { random, values: Vec::new(), variables: Vec::new(), arrays: Vec::new(), stream };
    let mut arguments = Vec::new();
    for _ in 0..3 {
        let ty = Type::Int(generator.width());
        let (array, zero) = (builder.argument(ty, &[4, 3]), builder.constant(0, Type::INDEX));
        let (variable, first) = (builder.local(ty, &[]), builder.load(array, &[zero, zero]));
        builder.store(variable, &[], first);
        generator.arrays.push(array);
        generator.variables.push(variable);
        generator.values.push(first);
        arguments.push(Data::from_elements(
            ty,
            (0..12).map(|_| Bits::from_signed(generator.random.random(), ty.width())),
        ));
    }
    generator.body(&mut builder, 0);
    (builder.finish(), arguments)
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn a_random_program_gives_the_same_arrays_steps_and_diagnostics_on_both_engines(seed: u64, sanitize: bool) {
        let (design, arguments) = program(seed);
        // A small budget also makes the fuel run out often.
        let options = |engine| Options { sanitize, max_steps: Some(20_000), ..crate::on(engine) };
        let [fast, reference] = [Engine::Fast, Engine::Threads].map(|it| crate::simulator(&design, &options(it)).call(&arguments).unwrap());
        prop_assert_eq!(fast.ending == Ending::Finished, reference.ending == Ending::Finished);
        if ![fast.ending, reference.ending].contains(&Ending::OutOfSteps) {
            prop_assert_eq!(fast.diagnostics, reference.diagnostics);
            prop_assert_eq!(fast.arguments, reference.arguments);
            prop_assert!(fast.ending == Ending::Fault || fast.steps == reference.steps);
        }
    }
}
