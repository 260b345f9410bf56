//! Translates the logic of a class into a function that takes a list of its units through one cycle.
//!
//! Only one segment of a unit is at work at a time, so each has a version of the cycle in which all the
//! others have been folded away. A state of the flags that proves common gets a version too. That
//! asks of each stream operation in turn whether it waits, and after the answers little is left to
//! decide: a steady pipeline comes down to its arithmetic and its moves.

mod actions;
mod cycle;
mod facts;
mod signals;

use allo_sim_ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Function, InstBuilder, JumpTableData, Signature};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;

use self::facts::{Facts, Term};
use super::classes::State;
use super::logic::{Logic, header};
use crate::fast::codegen::{Helpers, Limbs, Recipes, Registers};

/// The most waits that have a version of their own in one state. The rest use the segment's.
const OWN_WAITS: usize = 6;
/// No further state gets a version once the function has grown by this many instructions.
const GROWTH: usize = 20_000;

struct Emitter<'a> {
    b: FunctionBuilder<'a>,
    helpers: Helpers<'a>,
    logic: &'a Logic,
    watched: bool,
    frame: ir::Value,
    now: ir::Value,
    log: ir::Value,
    /// Goes on to the next unit.
    next: ir::Block,
}

/// What is known at one point of the code, and what has been computed on the way there.
#[derive(Clone)]
struct Scope<'a> {
    facts: Facts<'a>,
    computed: FxHashMap<Value, Limbs>,
    /// The address of the current slot, by the word of a FIFO's end.
    slots: FxHashMap<usize, ir::Value>,
}

pub(super) fn function(
    logic: &Logic,
    hot: &[State],
    watched: bool,
    isa: &dyn TargetIsa,
    recipes: &mut Recipes,
) -> Function {
    let (mut function, mut scratch) = (Function::new(), FunctionBuilderContext::new());
    let params = vec![AbiParam::new(I64); 4];
    function.signature = Signature { params, ..Signature::new(isa.default_call_conv()) };
    let mut b = FunctionBuilder::new(&mut function, &mut scratch);
    let [entry, unit, next, exit] = [(); 4].map(|()| b.create_block());
    b.append_block_params_for_function_params(entry);
    let [first, end, now, log] = [0, 1, 2, 3].map(|index| b.block_params(entry)[index]);
    let place = b.append_block_param(unit, I64);
    b.switch_to_block(entry);
    let is_empty = b.ins().icmp(IntCC::Equal, first, end);
    b.ins().brif(is_empty, exit, &[], unit, &[first.into()]);

    b.switch_to_block(unit);
    let (frame, helpers) = (b.load_word(place, 0), Helpers::new(&mut b, isa, recipes));
    let mut emitter = Emitter { b, helpers, logic, watched, frame, now, log, next };
    emitter.dispatch(hot);

    let mut b = emitter.b;
    b.switch_to_block(next);
    let following = b.ins().iadd_imm_u(place, 8);
    let is_last = b.ins().icmp(IntCC::Equal, following, end);
    b.ins().brif(is_last, exit, &[], unit, &[following.into()]);
    b.switch_to_block(exit);
    b.ins().return_(&[]);
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    function
}

impl<'a> Emitter<'a> {
    fn dispatch(&mut self, hot: &[State]) {
        let logic = self.logic;
        let segments: Vec<ir::Block> =
            logic.segments.iter().map(|_| self.b.create_block()).collect();
        let mut states = Vec::new();
        for &(word, value) in hot {
            let flags = self.b.load_word(self.frame, header::FLAGS + word);
            let is_it = self.b.ins().icmp_imm_u(IntCC::Equal, flags, value as i64);
            states.push(self.leave_if(is_it));
        }
        for word in 0..logic.flags.len() {
            self.choose_segment(word, &segments);
        }
        self.cycle(Scope::new(Facts::new(logic, None, None)));

        let limit = self.b.func.dfg.num_insts() + GROWTH;
        for (&(word, value), block) in hot.iter().zip(states) {
            let bit = (value & logic.valid_bits(word)).trailing_zeros() as usize;
            let segment = logic.segment_at(word, bit).expect("a sampled state has a valid bit");
            self.b.switch_to_block(block);
            if self.b.func.dfg.num_insts() < limit {
                self.state(
                    Facts::new(logic, Some(segment), Some((word, value))),
                    segments[segment],
                );
            } else {
                self.b.ins().jump(segments[segment], &[]);
            }
        }
        for (segment, &block) in segments.iter().enumerate() {
            self.b.switch_to_block(block);
            self.cycle(Scope::new(Facts::new(logic, Some(segment), None)));
        }
    }

    /// Jumps to the segment that has a valid bit set in `word`, and goes on if none has.
    fn choose_segment(&mut self, word: usize, segments: &[ir::Block]) {
        let flags = self.b.load_word(self.frame, header::FLAGS + word);
        let valid = self.b.ins().band_imm_u(flags, self.logic.valid_bits(word) as i64);
        // With no bit set this is 64, which is past the table.
        let (lowest, none) = (self.b.ins().ctz(valid), self.b.create_block());
        let target = |bit| self.logic.segment_at(word, bit).map_or(none, |it| segments[it]);
        let targets: Vec<ir::Block> = (0..self.logic.flags[word].len()).map(target).collect();
        let mut call = |block: ir::Block| self.b.func.dfg.block_call(block, &[]);
        let (default, calls) = (call(none), targets.into_iter().map(call).collect::<Vec<_>>());
        let table = self.b.create_jump_table(JumpTableData::new(default, &calls));
        let index = self.b.convert(lowest, I32);
        self.b.ins().br_table(index, table);
        self.b.switch_to_block(none);
    }

    /// The cycle in one state of the flags. `general` is the version for its whole segment.
    fn state(&mut self, facts: Facts<'a>, general: ir::Block) {
        let (mut scope, mut waiting) = (Scope::new(facts), Vec::new());
        for &(waits, _) in &self.logic.waits {
            let Term::Same(waits) = scope.facts.term(waits) else { continue };
            let goes_on = self.b.create_block();
            let mut stops = general;
            if waiting.len() < OWN_WAITS {
                stops = self.b.create_block();
            }
            self.branch(&mut scope, waits, [stops, goes_on]);
            if stops != general {
                waiting
                    .push((stops, Scope { facts: scope.facts.with(waits, true), ..scope.clone() }));
            }
            scope.facts = scope.facts.with(waits, false);
            self.b.switch_to_block(goes_on);
        }
        self.cycle(scope);
        for (block, scope) in waiting {
            self.b.switch_to_block(block);
            self.cycle(scope);
        }
    }

    /// Gives the block that is entered if `condition` holds, and goes on in the other.
    fn leave_if(&mut self, condition: ir::Value) -> ir::Block {
        let (taken, other) = (self.b.create_block(), self.b.create_block());
        self.b.ins().brif(condition, taken, &[], other, &[]);
        self.b.switch_to_block(other);
        taken
    }
}

impl<'a> Scope<'a> {
    fn new(facts: Facts<'a>) -> Self {
        Self { facts, computed: FxHashMap::default(), slots: FxHashMap::default() }
    }
}
