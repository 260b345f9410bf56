//! How values are held in registers, and moved between them and memory.

use allo_sim_ir::{Bits, Float, Type};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use cranelift_frontend::FunctionBuilder;
use smallvec::SmallVec;

/// One register for a value of up to 64 bits, or else its 64-bit words, the lowest first. The bits
/// above an integer's width are zero. A 16-bit float is held as its encoding.
pub(crate) type Limbs = SmallVec<[ir::Value; 2]>;

pub(crate) const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// Moves values between registers and memory. Places in memory are counted in words from a base.
pub(crate) trait Registers {
    fn word(&mut self, word: usize) -> ir::Value;

    fn constant(&mut self, bits: &Bits, ty: Type) -> Limbs;

    fn type_of(&self, limb: ir::Value) -> ir::Type;

    fn reinterpret(&mut self, limb: ir::Value, to: ir::Type) -> ir::Value;

    /// Truncates or zero-extends an integer register.
    fn convert(&mut self, limb: ir::Value, to: ir::Type) -> ir::Value;

    fn load_word(&mut self, base: ir::Value, word: usize) -> ir::Value;

    fn load_value(&mut self, ty: Type, base: ir::Value, word: usize) -> Limbs;

    /// Gives each limb a word. The upper half of a narrow one keeps what it had.
    fn store_limbs(&mut self, limbs: &[ir::Value], base: ir::Value, word: usize);

    /// Gives each limb a whole word, for Rust to read.
    fn store_words(&mut self, limbs: &[ir::Value], base: ir::Value, word: usize);

    /// Loads from an array in the layout of [`Data`](allo_sim_ir::Data).
    fn load_element(&mut self, ty: Type, address: ir::Value) -> Limbs;

    fn store_element(&mut self, limbs: &[ir::Value], ty: Type, address: ir::Value);
}

pub(crate) fn register(ty: Type) -> ir::Type {
    match ty {
        Type::Float(Float::F32) => F32,
        Type::Float(Float::F64) => F64,
        _ if ty.width() <= 32 => I32,
        _ => I64,
    }
}

pub(crate) fn offset(word: usize) -> i32 {
    i32::try_from(8 * word).expect("the limits on a design keep a frame under 2 GB")
}

impl Registers for FunctionBuilder<'_> {
    fn word(&mut self, word: usize) -> ir::Value {
        self.ins().iconst(I64, word as i64)
    }

    fn constant(&mut self, bits: &Bits, ty: Type) -> Limbs {
        let held_in = register(ty);
        let limb = |index: usize| {
            let word = self.ins().iconst(held_in.as_int(), bits.word(index) as i64);
            self.reinterpret(word, held_in)
        };
        (0..ty.words()).map(limb).collect()
    }

    fn type_of(&self, limb: ir::Value) -> ir::Type {
        self.func.dfg.value_type(limb)
    }

    fn reinterpret(&mut self, limb: ir::Value, to: ir::Type) -> ir::Value {
        if self.type_of(limb) == to {
            limb
        } else {
            self.ins().bitcast(to, MemFlagsData::new(), limb)
        }
    }

    fn convert(&mut self, limb: ir::Value, to: ir::Type) -> ir::Value {
        match self.type_of(limb).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => limb,
            std::cmp::Ordering::Less => self.ins().uextend(to, limb),
            std::cmp::Ordering::Greater => self.ins().ireduce(to, limb),
        }
    }

    fn load_word(&mut self, base: ir::Value, word: usize) -> ir::Value {
        self.ins().load(I64, TRUSTED, base, offset(word))
    }

    fn load_value(&mut self, ty: Type, base: ir::Value, word: usize) -> Limbs {
        (0..ty.words())
            .map(|index| self.ins().load(register(ty), TRUSTED, base, offset(word + index)))
            .collect()
    }

    fn store_limbs(&mut self, limbs: &[ir::Value], base: ir::Value, word: usize) {
        for (index, &limb) in limbs.iter().enumerate() {
            self.ins().store(TRUSTED, limb, base, offset(word + index));
        }
    }

    fn store_words(&mut self, limbs: &[ir::Value], base: ir::Value, word: usize) {
        let widen = |&limb: &ir::Value| {
            let bits = self.reinterpret(limb, self.type_of(limb).as_int());
            self.convert(bits, I64)
        };
        let words: Limbs = limbs.iter().map(widen).collect();
        self.store_limbs(&words, base, word);
    }

    fn load_element(&mut self, ty: Type, address: ir::Value) -> Limbs {
        let Some(narrow) = narrow_element(ty) else { return self.load_value(ty, address, 0) };
        let element = self.ins().load(narrow, TRUSTED, address, 0);
        Limbs::from_elem(self.convert(element, I32), 1)
    }

    fn store_element(&mut self, limbs: &[ir::Value], ty: Type, address: ir::Value) {
        let Some(narrow) = narrow_element(ty) else { return self.store_limbs(limbs, address, 0) };
        let element = self.convert(limbs[0], narrow);
        self.store_limbs(&[element], address, 0);
    }
}

/// The type of an element that is narrower than a register. Cranelift forwards a store to a load only if
/// neither extends or truncates by itself.
fn narrow_element(ty: Type) -> Option<ir::Type> {
    [I8, I16].into_iter().find(|narrow| narrow.bytes() as usize == ty.bytes())
}
