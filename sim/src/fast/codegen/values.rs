//! Where each value lives: in registers, and also in the frame if it is needed after a resumption.
//!
//! An *epoch* is a stretch of code that no resumption enters. A value's registers serve only in the
//! epoch that defined them. The first use in another one gives the value a place in the frame.

use allo_sim_ir::{self as core, Bits, For, Op, OpKind};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, BlockArg, Function, InstBuilder};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::UnitEmitter;
use crate::jit::{Limbs, Registers, TRUSTED, offset, register};

/// Outside loops, an epoch ends after about this many instructions. That bounds what is live at once, and so
/// the time of register allocation.
const LONGEST_EPOCH: usize = 4000;

#[derive(Default)]
pub(super) struct Values {
    locations: SecondaryMap<core::Value, Location>,
    pub(super) epoch: u32,
    epochs: u32,
    /// The instructions that there were when an epoch last ended for its length.
    last_cut: usize,
    /// The stores to be inserted after definitions, with the first word of each.
    stores: Vec<(Definition, usize)>,
}

#[derive(Clone, Default)]
pub(super) enum Location {
    #[default]
    Undefined,
    /// A constant, which is made again at each use.
    Constant(Bits),
    Computed {
        definition: Definition,
        epoch: u32,
        word: Option<usize>,
    },
}

#[derive(Clone)]
pub(super) struct Definition {
    limbs: Limbs,
    block: ir::Block,
    /// The instruction that the definition follows, or `None` at the top of the block.
    after: Option<ir::Inst>,
}

impl Values {
    pub(super) fn new_epoch(&mut self) {
        self.epochs += 1;
        self.epoch = self.epochs;
    }

    pub(super) fn define_constant(&mut self, value: core::Value, bits: Bits) {
        self.locations[value] = Location::Constant(bits);
    }

    pub(super) fn constant(&self, value: core::Value) -> Option<&Bits> {
        if let Location::Constant(bits) = &self.locations[value] { Some(bits) } else { None }
    }

    /// The first register of `value`, if it is in one in this epoch.
    pub(super) fn register(&self, value: core::Value) -> Option<ir::Value> {
        match &self.locations[value] {
            Location::Computed { definition, epoch, .. } if *epoch == self.epoch => {
                Some(definition.limbs[0])
            }
            _ => None,
        }
    }

    pub(super) fn restore(&mut self, locations: Vec<(core::Value, Location)>) {
        locations.into_iter().for_each(|(value, location)| self.locations[value] = location);
    }

    pub(super) fn insert_stores(self, function: &mut Function, frame: ir::Value) {
        for (Definition { limbs, block, after }, word) in self.stores {
            let mut cursor = FuncCursor::new(function);
            match after {
                Some(inst) => cursor.goto_after_inst(inst),
                None => cursor.goto_first_insertion_point(block),
            }
            for (index, limb) in limbs.into_iter().enumerate() {
                cursor.ins().store(TRUSTED, limb, frame, offset(word + index));
            }
        }
    }
}

impl UnitEmitter<'_> {
    pub(super) fn end_long_epoch(&mut self) {
        let emitted = self.b.func.dfg.num_insts();
        if emitted >= self.values.last_cut + LONGEST_EPOCH && self.heat == 1 && !self.is_tight {
            self.values.last_cut = emitted;
            self.values.new_epoch();
        }
    }

    pub(super) fn define(&mut self, value: core::Value, limbs: Limbs) {
        let block = self.b.current_block().expect("the emitter is always in a block");
        let definition = Definition { limbs, block, after: self.b.func.layout.last_inst(block) };
        self.values.locations[value] =
            Location::Computed { definition, epoch: self.values.epoch, word: None };
    }

    pub(super) fn get(&mut self, value: core::Value) -> Limbs {
        let ty = self.unit.ty(value);
        match self.values.locations[value].clone() {
            Location::Undefined => unreachable!("the verifier admits no use before its definition"),
            Location::Constant(bits) => self.b.constant(&bits, ty),
            Location::Computed { definition, epoch, .. } if epoch == self.values.epoch => {
                definition.limbs
            }
            Location::Computed { word: Some(word), .. } => self.b.load_value(ty, self.frame, word),
            Location::Computed { definition, epoch, word: None } => {
                let word = self.allocate_for(value);
                self.values.stores.push((definition.clone(), word));
                self.values.locations[value] =
                    Location::Computed { definition, epoch, word: Some(word) };
                self.b.load_value(ty, self.frame, word)
            }
        }
    }

    /// A value of up to 64 bits.
    pub(super) fn scalar(&mut self, value: core::Value) -> ir::Value {
        self.get(value)[0]
    }

    pub(super) fn get_all(&mut self, values: &[core::Value]) -> Vec<ir::Value> {
        values.iter().flat_map(|&value| self.get(value)).collect()
    }

    /// Brings what a loop uses from outside into registers, for the rest of this epoch. Returns the former
    /// locations, which must be restored before the current block is left.
    pub(super) fn preload_for(&mut self, it: &For, is_tight: bool) -> Vec<(core::Value, Location)> {
        let mut uses = [&[it.upper, it.step], &it.body.yields[..]].concat();
        let mut own = FxHashSet::from_iter(it.body.params.iter().copied());
        it.body.walk(&mut |op| {
            own.extend(defined_by(op));
            uses.extend(op.operands());
            uses.extend(op.blocks().into_iter().flat_map(|block| &block.yields));
            if let (OpKind::Load(access) | OpKind::Store(access, _), true) = (&op.kind, is_tight) {
                uses.extend(self.flat_form(access).iter().flat_map(|it| &it.terms).map(|it| it.0));
            }
        });
        uses.into_iter().filter(|it| !own.contains(it)).filter_map(|it| self.preload(it)).collect()
    }

    fn preload(&mut self, value: core::Value) -> Option<(core::Value, Location)> {
        if !matches!(self.values.locations[value], Location::Computed { epoch, .. } if epoch != self.values.epoch)
        {
            return None;
        }
        let limbs = self.get(value);
        let former = self.values.locations[value].clone();
        self.define(value, limbs);
        Some((value, former))
    }

    /// A block that receives `values`.
    pub(super) fn block_for(&mut self, values: &[core::Value]) -> ir::Block {
        let block = self.b.create_block();
        for ty in values.iter().map(|&value| self.unit.ty(value)) {
            (0..ty.words()).for_each(|_| _ = self.b.append_block_param(block, register(ty)));
        }
        block
    }

    /// Goes on in a block from [`Self::block_for`], whose parameters define `values`.
    pub(super) fn enter(&mut self, block: ir::Block, values: &[core::Value]) {
        self.b.switch_to_block(block);
        let params = self.b.block_params(block).to_vec();
        self.define_all(values, &params);
    }

    pub(super) fn define_all(&mut self, values: &[core::Value], limbs: &[ir::Value]) {
        let mut limbs = limbs.iter().copied();
        for &value in values {
            self.define(value, limbs.by_ref().take(self.unit.ty(value).words()).collect());
        }
    }

    pub(super) fn jump(&mut self, to: ir::Block, limbs: &[ir::Value]) {
        self.b.ins().jump(to, &arguments(limbs));
    }

    pub(super) fn allocate(&mut self, words: usize) -> usize {
        self.layout.words += words;
        self.layout.words - words
    }

    /// Allocates room in the frame for `value`. The room counts as control state if the value is relevant.
    pub(super) fn allocate_for(&mut self, value: core::Value) -> usize {
        let words = self.unit.ty(value).words();
        let first = self.allocate(words);
        self.layout.value_locations.insert(value, first);
        if self.plan.relevance.as_ref().is_some_and(|relevance| relevance.value(self.id, value)) {
            self.layout.relevant.extend(first..first + words);
        }
        first
    }
}

/// The results of `op`, then the parameters of its blocks.
pub(super) fn defined_by(op: &Op) -> impl Iterator<Item = core::Value> {
    op.results.iter().chain(op.blocks().into_iter().flat_map(|block| &block.params)).copied()
}

pub(super) fn arguments(limbs: &[ir::Value]) -> Vec<BlockArg> {
    limbs.iter().map(|&limb| limb.into()).collect()
}
