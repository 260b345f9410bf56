//! Translates the logic of classes into functions that take lists of their units through one cycle.
//!
//! Only one segment of a unit is at work at a time, so a *general* function has for each a version of the
//! cycle in which all the others have been folded away. A *special* function has one for each common state
//! of the flags. That asks of each stream operation in turn whether it waits, and after the answers little
//! is left to decide: a steady pipeline comes down to its arithmetic and its moves.

mod actions;
mod cycle;
mod known_bits;
mod pieces;
mod signals;

use allo_sim_ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, Function, InstBuilder, JumpTableData};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;

use self::known_bits::{KnownBits, Term};
use self::pieces::Piece;
use super::classes::FlagState;
use super::logic::{Logic, header};
use crate::jit::{Helpers, Jit, Limbs, Registers};

/// The most waits that have a version of their own in one state. The rest use the general code.
const OWN_WAITS: usize = 6;
/// No further state gets a version once the code of its class has grown by this many instructions.
const GROWTH: usize = 20_000;

struct CycleEmitter<'f, 'a> {
    b: FunctionBuilder<'f>,
    helpers: Helpers<'f>,
    logic: &'a Logic,
    watched: bool,
    frame: ir::Value,
    now: ir::Value,
    not_now: ir::Value,
    /// A general function's mask for the link to the next frame: 0 to stop after this frame, and else all
    /// ones.
    mask: Option<ir::Value>,
    /// The block that takes a frame through the cycle, and the one that follows the last.
    unit: ir::Block,
    exit: ir::Block,
    /// The current piece, in a cycle that is cut.
    piece: Option<Piece>,
    /// The word on the stack of each value that another piece needs.
    spills: FxHashMap<ir::Value, usize>,
}

/// One class of a special function.
pub(super) struct SpecialClass<'a> {
    pub(super) logic: &'a Logic,
    pub(super) hot: &'a [FlagState],
    /// The address of its general function.
    pub(super) general: usize,
}

/// The bits that are known at one point of the code, and the signals computed on the way there.
#[derive(Clone)]
struct Scope<'a> {
    facts: KnownBits<'a>,
    computed: FxHashMap<Value, Limbs>,
    /// The address of the current slot, by the word of a FIFO's end.
    slots: FxHashMap<usize, ir::Value>,
}

pub(super) fn general(logic: &Logic, watched: bool, jit: &mut Jit) -> Function {
    function(logic, watched, jit, |this, [heads, only]| {
        let (head, [none, all]) =
            (this.b.load_word(heads, 0), [0, usize::MAX].map(|it| this.b.word(it)));
        let first = this.b.ins().select(only, only, head);
        this.mask = Some(this.b.ins().select(only, none, all));
        this.for_each_frame(first, CycleEmitter::any_state);
    })
}

/// Generates a function for the hot states of `members`, each of which has one head.
pub(super) fn special(members: &[SpecialClass<'_>], watched: bool, jit: &mut Jit) -> Function {
    function(members[0].logic, watched, jit, |this, [heads, _]| {
        for (head, member) in members.iter().enumerate() {
            let first = this.b.load_word(heads, head);
            this.logic = member.logic;
            this.for_each_frame(first, |this| this.hot_states(member, heads));
        }
    })
}

/// Generates a function. `body` gets the address of the heads, and the frame to run alone.
fn function<'l>(
    logic: &'l Logic,
    watched: bool,
    jit: &mut Jit,
    body: impl FnOnce(&mut CycleEmitter<'_, 'l>, [ir::Value; 2]),
) -> Function {
    let (mut function, config) = (Function::new(), jit.frontend_config());
    let (b, helpers, [heads, now, not_now, only]) = jit.begin(&mut function);
    let entry = b.current_block().expect("the builder is in the entry block");
    // Each list of frames replaces these.
    let (frame, mask, unit, exit) = (only, None, entry, entry);
    let (piece, spills) = Default::default();
    let mut emitter = CycleEmitter {
        b,
        helpers,
        logic,
        watched,
        frame,
        now,
        not_now,
        mask,
        unit,
        exit,
        piece,
        spills,
    };
    body(&mut emitter, [heads, only]);
    let mut b = emitter.b;
    b.ins().return_(&[]);
    b.seal_all_blocks();
    b.finalize(config);
    function
}

impl<'a> CycleEmitter<'_, 'a> {
    /// Emits a loop over a list of frames. Each path of `cycle` must end in [`Self::next_unit`].
    fn for_each_frame(&mut self, first: ir::Value, cycle: impl FnOnce(&mut Self)) {
        (self.unit, self.exit) = (self.b.create_block(), self.b.create_block());
        self.frame = self.b.append_block_param(self.unit, I64);
        self.b.ins().brif(first, self.unit, &[first.into()], self.exit, &[]);
        self.b.switch_to_block(self.unit);
        cycle(self);
        self.b.switch_to_block(self.exit);
    }

    fn any_state(&mut self) {
        let logic = self.logic;
        let segments: Vec<ir::Block> =
            logic.segments.iter().map(|_| self.b.create_block()).collect();
        for word in 0..logic.flags.len() {
            self.choose_segment(word, &segments);
        }
        self.cycle(Scope::new(KnownBits::new(logic, None, None)));
        for (segment, &block) in segments.iter().enumerate() {
            self.b.switch_to_block(block);
            self.cycle(Scope::new(KnownBits::new(logic, Some(segment), None)));
        }
    }

    fn hot_states(&mut self, member: &SpecialClass<'_>, heads: ir::Value) {
        let (logic, other) = (self.logic, self.b.create_block());
        let (limit, mut loaded) = (self.b.func.dfg.num_insts() + GROWTH, FxHashMap::default());
        for &(word, value) in member.hot {
            if self.b.func.dfg.num_insts() >= limit {
                break;
            }
            let load = || self.b.load_word(self.frame, header::FLAGS + word);
            let flags = *loaded.entry(word).or_insert_with(load);
            let differs = self.b.ins().icmp_imm_u(IntCC::NotEqual, flags, value as i64);
            let (next, matches) = (self.b.create_block(), self.b.create_block());
            self.b.ins().brif(differs, next, &[], matches, &[]);
            self.b.switch_to_block(matches);
            let bit = (value & logic.valid_bits(word)).trailing_zeros() as usize;
            let segment = logic.segment_at(word, bit).expect("a sampled state has a valid bit");
            self.state(KnownBits::new(logic, Some(segment), Some((word, value))), other);
            self.b.switch_to_block(next);
        }
        self.b.ins().jump(other, &[]);

        self.b.set_cold_block(other);
        self.b.switch_to_block(other);
        let signature = self.b.import_signature(self.b.func.signature.clone());
        let general = self.b.word(member.general);
        self.b.ins().call_indirect(
            signature,
            general,
            &[heads, self.now, self.not_now, self.frame],
        );
        self.next_unit();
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

    /// The cycle in one state of the flags. The block `fallback` calls the general function.
    fn state(&mut self, facts: KnownBits<'a>, fallback: ir::Block) {
        let (mut scope, mut waiting) = (Scope::new(facts), Vec::new());
        for &(waits, _) in &self.logic.waits {
            let Term::Same(waits) = scope.facts.term(waits) else { continue };
            let goes_on = self.b.create_block();
            let stops = if waiting.len() < OWN_WAITS { self.b.create_block() } else { fallback };
            self.branch(&mut scope, waits, [stops, goes_on]);
            if stops != fallback {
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

    /// Ends the current block.
    fn next_unit(&mut self) {
        let next = self.b.load_word(self.frame, header::NEXT);
        let next = self.mask.map_or(next, |mask| self.b.ins().band(next, mask));
        self.b.ins().brif(next, self.unit, &[next.into()], self.exit, &[]);
    }
}

impl<'a> Scope<'a> {
    fn new(facts: KnownBits<'a>) -> Self {
        Self { facts, computed: FxHashMap::default(), slots: FxHashMap::default() }
    }
}
