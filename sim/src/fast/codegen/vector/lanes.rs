//! Expressions, loads and stores on vectors. A lane holds a value just as a register would.

use allo_sim_ir::{Cast, Expr, Float, FloatOp, IntOp, MathOp, Type};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{I8X16, I32, I32X4, I64X2};
use cranelift_codegen::ir::{self, ConstantData, Endianness, InstBuilder, MemFlagsData};
use cranelift_frontend::FunctionBuilder;
use smallvec::SmallVec;

use crate::jit::{Registers, condition, float_tests, plain, register};

/// The registers that hold one value for all the lanes of a strip.
pub(super) type Vectors = SmallVec<[ir::Value; 4]>;

pub(super) struct Simd<'s, 'f> {
    pub(super) b: &'s mut FunctionBuilder<'f>,
    /// The lanes of a strip.
    pub(super) width: u64,
}

const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

pub(super) fn vector_type(ty: Type) -> Option<ir::Type> {
    match ty {
        Type::Int(..=64) | Type::Float(Float::F32 | Float::F64) => {
            register(ty).by(128 / register(ty).bits())
        }
        _ => None,
    }
}

/// Leaves out what the processor would do more slowly in lanes than without. `from` is the last operand's type.
pub(super) fn is_supported(expr: &Expr, from: Type, to: Type) -> bool {
    use FloatOp::{Add, Div, Maximum, Minimum, Mul, Sub};
    match *expr {
        Expr::Int(IntOp::Mul | IntOp::ShrS, ..) => to.width() <= 32,
        Expr::Int(op, ..) => !op.divides(),
        Expr::Float(op, ..) => matches!(op, Add | Sub | Mul | Div | Minimum | Maximum),
        Expr::Math(op, _) => matches!(op, MathOp::Neg | MathOp::Abs | MathOp::Sqrt),
        Expr::Compare(..) | Expr::CompareFloat(..) | Expr::Select(..) => true,
        Expr::Cast(Cast::Trunc | Cast::ExtS | Cast::ExtU | Cast::Bitcast, _) => true,
        Expr::Cast(Cast::SignedToFloat, _) => from.width() <= 32 && to == Type::Float(Float::F32),
        Expr::Cast(..) | Expr::Const(_) | Expr::Fma(..) => false,
    }
}

impl Simd<'_, '_> {
    pub(super) fn registers(&self, ty: Type) -> usize {
        self.width as usize / held_in(ty).lane_count() as usize
    }

    /// Returns vectors with `first` in the first lane, and `stride` more in each next one.
    pub(super) fn spread(&mut self, first: ir::Value, stride: i64, ty: Type) -> Vectors {
        let (splat, lanes) = (self.b.ins().splat(held_in(ty), first), held_in(ty).lane_count());
        let registers = self.registers(ty);
        let spaced = |register: usize| {
            if stride == 0 {
                return splat;
            }
            let lane = |lane: u32| {
                stride.wrapping_mul(register as i64 * i64::from(lanes) + i64::from(lane))
            };
            let offsets = self.constant(held_in(ty), lane);
            let sum = self.b.ins().iadd(splat, offsets);
            self.mask(sum, ty)
        };
        (0..registers).map(spaced).collect()
    }

    /// Translates any supported expression but a shift.
    pub(super) fn expr(&mut self, expr: &Expr, operands: &[(Vectors, Type)], ty: Type) -> Vectors {
        let ((a, from), (b, _)) = (&operands[0], &operands[operands.len() - 1]);
        let from = *from;
        match *expr {
            Expr::Int(op, ..) => self.int(op, a, b, ty),
            Expr::Float(op, ..) => self.zip(a, b, |this, a, b| this.float(op, a, b)),
            Expr::Math(MathOp::Neg, _) => self.map(a, |this, a| this.b.ins().fneg(a)),
            Expr::Math(MathOp::Abs, _) => self.map(a, |this, a| this.b.ins().fabs(a)),
            Expr::Math(MathOp::Sqrt, _) => self.map(a, |this, a| this.b.ins().sqrt(a)),
            Expr::Compare(predicate, ..) => {
                let holds = self.zip(a, b, |this, a, b| {
                    let [a, b] = [a, b]
                        .map(|it| if predicate.is_signed() { this.signed(it, from) } else { it });
                    this.b.ins().icmp(condition(predicate), a, b)
                });
                self.truncate(&holds, Type::BOOL)
            }
            Expr::CompareFloat(predicate, ..) => {
                let holds = self.zip(a, b, |this, a, b| {
                    let never = this.constant(held_in(from).as_int(), |_| 0);
                    float_tests(predicate).fold(never, |holds, test| {
                        let also = this.b.ins().fcmp(test, a, b);
                        this.b.ins().bor(holds, also)
                    })
                });
                self.truncate(&holds, Type::BOOL)
            }
            Expr::Select(..) => self.select(a, &operands[1].0, b, ty),
            Expr::Cast(Cast::Trunc, _) => self.truncate(a, ty),
            Expr::Cast(Cast::ExtU, _) => self.widen(a, ty, false),
            Expr::Cast(Cast::ExtS, _) => {
                let signed = self.map(a, |this, a| this.signed(a, from));
                let wide = self.widen(&signed, ty, true);
                self.map(&wide, |this, it| this.mask(it, ty))
            }
            Expr::Cast(Cast::Bitcast, _) => self.map(a, |this, a| this.view(a, held_in(ty))),
            Expr::Cast(Cast::SignedToFloat, _) => self.map(a, |this, a| {
                let signed = this.signed(a, from);
                this.b.ins().fcvt_from_sint(held_in(ty), signed)
            }),
            _ => unreachable!("it is not supported"),
        }
    }

    pub(super) fn int(&mut self, op: IntOp, a: &[ir::Value], b: &[ir::Value], ty: Type) -> Vectors {
        let is_signed = matches!(op, IntOp::MinS | IntOp::MaxS);
        self.zip(a, b, |this, a, b| {
            let [a, b] = [a, b].map(|it| if is_signed { this.signed(it, ty) } else { it });
            let result = plain(this.b, op, a, b);
            let spills = is_signed || matches!(op, IntOp::Add | IntOp::Sub | IntOp::Mul);
            if spills { this.mask(result, ty) } else { result }
        })
    }

    /// Shifts every lane by the scalar `amount`, which is below the width.
    pub(super) fn shift(
        &mut self,
        op: IntOp,
        a: &[ir::Value],
        amount: ir::Value,
        ty: Type,
    ) -> Vectors {
        self.map(a, |this, a| {
            let a = if op == IntOp::ShrS { this.signed(a, ty) } else { a };
            let shifted = plain(this.b, op, a, amount);
            this.mask(shifted, ty)
        })
    }

    pub(super) fn not(&mut self, conditions: &[ir::Value]) -> Vectors {
        let ones = self.constant(I32X4, |_| 1);
        self.map(conditions, |this, it| this.b.ins().bxor(it, ones))
    }

    pub(super) fn select(
        &mut self,
        conditions: &[ir::Value],
        a: &[ir::Value],
        b: &[ir::Value],
        ty: Type,
    ) -> Vectors {
        let masks = self.map(conditions, |this, it| this.b.ins().ineg(it));
        let choose = |((mask, &a), &b): ((ir::Value, &ir::Value), &ir::Value), this: &mut Self| {
            let mask = this.view(mask, held_in(ty));
            this.b.ins().bitselect(mask, a, b)
        };
        self.widen(&masks, ty, true).into_iter().zip(a).zip(b).map(|it| choose(it, self)).collect()
    }

    /// Combines the registers into one, and returns its lanes.
    pub(super) fn fold_to_lanes(&mut self, op: IntOp, vectors: &[ir::Value], ty: Type) -> Vectors {
        let all = vectors[1..].iter().fold(vectors[0], |a, &b| self.int(op, &[a], &[b], ty)[0]);
        (0..held_in(ty).lane_count())
            .map(|lane| self.b.ins().extractlane(all, lane as u8))
            .collect()
    }

    /// Loads neighbouring elements of an array.
    pub(super) fn load(&mut self, ty: Type, (address, offset): (ir::Value, i32)) -> Vectors {
        let load = |offset: i32, this: &mut Self| match ty.bytes() {
            1 => {
                let word = this.b.ins().load(I32, UNALIGNED, address, offset);
                let vector = this.b.ins().scalar_to_vector(I32X4, word);
                let bytes = this.view(vector, I8X16);
                let halves = this.b.ins().uwiden_low(bytes);
                this.b.ins().uwiden_low(halves)
            }
            2 => this.b.ins().uload16x4(UNALIGNED, address, offset),
            _ => this.b.ins().load(held_in(ty), UNALIGNED, address, offset),
        };
        offsets(ty, offset).take(self.registers(ty)).map(|offset| load(offset, self)).collect()
    }

    pub(super) fn store(
        &mut self,
        vectors: &[ir::Value],
        ty: Type,
        (address, offset): (ir::Value, i32),
    ) {
        for (&vector, offset) in vectors.iter().zip(offsets(ty, offset)) {
            let stored = match ty.bytes() {
                bytes @ (1 | 2) => {
                    let packed = self.shuffle([vector; 2], |at| (at / bytes * 4 + at % bytes) % 16);
                    let packed = self.view(packed, if bytes == 1 { I32X4 } else { I64X2 });
                    self.b.ins().extractlane(packed, 0)
                }
                _ => vector,
            };
            self.b.ins().store(UNALIGNED, stored, address, offset);
        }
    }

    fn float(&mut self, op: FloatOp, a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.b.ins();
        let extreme = match op {
            FloatOp::Add => return ins.fadd(a, b),
            FloatOp::Sub => return ins.fsub(a, b),
            FloatOp::Mul => return ins.fmul(a, b),
            FloatOp::Div => return ins.fdiv(a, b),
            FloatOp::Minimum => ins.fmin(a, b),
            FloatOp::Maximum => ins.fmax(a, b),
            _ => unreachable!("it is not supported"),
        };
        // The vector instructions give a NaN of their own, where the sum keeps the operand's.
        let (sum, unordered) =
            (self.b.ins().fadd(a, b), self.b.ins().fcmp(FloatCC::Unordered, a, b));
        let unordered = self.view(unordered, self.b.type_of(a));
        self.b.ins().bitselect(unordered, sum, extreme)
    }

    fn truncate(&mut self, vectors: &[ir::Value], to: Type) -> Vectors {
        let halve = |pair: &[ir::Value], this: &mut Self| {
            let low_halves = this.shuffle([pair[0], pair[1]], |at| at / 4 * 8 + at % 4);
            this.view(low_halves, I32X4)
        };
        let vectors: Vectors = if vectors.len() > self.registers(to) {
            vectors.chunks(2).map(|pair| halve(pair, self)).collect()
        } else {
            vectors.into()
        };
        self.map(&vectors, |this, it| this.mask(it, to))
    }

    /// Extends 32-bit lanes to 64 bits, if `to` needs those.
    fn widen(&mut self, vectors: &[ir::Value], to: Type, signed: bool) -> Vectors {
        if vectors.len() == self.registers(to) {
            return vectors.into();
        }
        let halves = |&it: &ir::Value| {
            if signed {
                [self.b.ins().swiden_low(it), self.b.ins().swiden_high(it)]
            } else {
                [self.b.ins().uwiden_low(it), self.b.ins().uwiden_high(it)]
            }
        };
        vectors.iter().flat_map(halves).collect()
    }

    fn mask(&mut self, vector: ir::Value, ty: Type) -> ir::Value {
        if ty.width() == held_in(ty).lane_bits() {
            return vector;
        }
        let mask = self.constant(held_in(ty), |_| ((1u64 << ty.width()) - 1) as i64);
        self.b.ins().band(vector, mask)
    }

    /// Copies the sign into the bits above the width.
    fn signed(&mut self, vector: ir::Value, ty: Type) -> ir::Value {
        if ty.width() == held_in(ty).lane_bits() {
            return vector;
        }
        let sign = self.constant(held_in(ty), |_| 1 << (ty.width() - 1));
        let flipped = self.b.ins().bxor(vector, sign);
        self.b.ins().isub(flipped, sign)
    }

    fn constant(&mut self, ty: ir::Type, lane: impl Fn(u32) -> i64) -> ir::Value {
        let bytes = |at: u32| lane(at).to_le_bytes().into_iter().take(ty.lane_bits() as usize / 8);
        let data: ConstantData = (0..ty.lane_count()).flat_map(bytes).collect();
        let constant = self.b.func.dfg.constants.insert(data);
        self.b.ins().vconst(ty, constant)
    }

    /// Byte `at` of the result is byte `source(at)` of the pair.
    fn shuffle(&mut self, pair: [ir::Value; 2], source: impl Fn(usize) -> usize) -> ir::Value {
        let [a, b] = pair.map(|it| self.view(it, I8X16));
        let mask = self.b.func.dfg.immediates.push((0..16).map(|at| source(at) as u8).collect());
        self.b.ins().shuffle(a, b, mask)
    }

    fn view(&mut self, vector: ir::Value, ty: ir::Type) -> ir::Value {
        if self.b.type_of(vector) == ty {
            return vector;
        }
        self.b.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), vector)
    }

    fn map(
        &mut self,
        a: &[ir::Value],
        mut each: impl FnMut(&mut Self, ir::Value) -> ir::Value,
    ) -> Vectors {
        a.iter().map(|&a| each(self, a)).collect()
    }

    fn zip(
        &mut self,
        a: &[ir::Value],
        b: &[ir::Value],
        mut each: impl FnMut(&mut Self, ir::Value, ir::Value) -> ir::Value,
    ) -> Vectors {
        a.iter().zip(b).map(|(&a, &b)| each(self, a, b)).collect()
    }
}

fn held_in(ty: Type) -> ir::Type {
    vector_type(ty).expect("only a type that has lanes is admitted")
}

/// The byte offset of each register's first element.
fn offsets(ty: Type, first: i32) -> impl Iterator<Item = i32> {
    (first..).step_by(ty.bytes() * held_in(ty).lane_count() as usize)
}
