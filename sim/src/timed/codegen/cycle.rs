//! One version of a cycle: the actions that its facts leave, in groups that share a guard.
//!
//! In hardware everything is read before anything changes. Here a signal that only one group needs
//! is computed inside that group, unless an earlier one overwrites what it reads. All others are
//! computed first. A large cycle is cut into [pieces](super::pieces).

use std::collections::BTreeMap;

use allo_sim_ir::Value;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use rustc_hash::FxHashMap;

use super::known_bits::{KnownBits, Term};
use super::pieces::{GROUP, LARGE};
use super::{CycleEmitter, Scope};
use crate::jit::Registers;
use crate::timed::logic::{Action, Kind, header};

struct ActionGroup<'a> {
    guard: Term,
    actions: Vec<&'a Action>,
}

/// What a cycle stores last.
struct Ending {
    /// Each word of flags that changes, with its next value.
    flags: Vec<(usize, ir::Value)>,
    waiting: Option<ir::Value>,
}

impl ActionGroup<'_> {
    fn split(&self) -> impl Iterator<Item = Self> {
        self.actions
            .chunks(GROUP)
            .map(|actions| Self { guard: self.guard, actions: actions.into() })
    }
}

impl<'a> CycleEmitter<'_, 'a> {
    /// Ends the current block.
    pub(super) fn cycle(&mut self, mut scope: Scope<'a>) {
        let mut groups = self.groups(&mut scope.facts);
        let is_large = self.logic.nodes.len() > LARGE
            && self.early(&mut scope.facts, &groups, true).len() > LARGE;
        let mut ending = None;
        if is_large {
            groups = groups.iter().flat_map(ActionGroup::split).collect();
            self.begin_pieces();
        } else {
            ending = Some(self.ending(&mut scope));
        }
        for value in self.early(&mut scope.facts, &groups, is_large) {
            self.cut();
            self.signal(&mut scope, value);
        }
        for ActionGroup { guard, actions } in groups {
            self.cut();
            let Term::Same(guard) = guard else {
                self.act(&mut scope, &actions);
                continue;
            };
            let (taken, after) = (self.b.create_block(), self.b.create_block());
            self.branch(&mut scope, guard, [taken, after]);
            self.b.switch_to_block(taken);
            // What is computed here is needed nowhere else. The address of a slot may be.
            let slots = scope.slots.clone();
            self.act(&mut scope, &actions);
            scope.slots = slots;
            self.b.ins().jump(after, &[]);
            self.b.switch_to_block(after);
        }
        let Ending { flags, waiting } = ending.unwrap_or_else(|| self.ending(&mut scope));
        for (word, flags) in flags {
            let flags = self.within_piece(flags);
            self.b.store_limbs(&[flags], self.frame, header::FLAGS + word);
        }
        if let Some(waiting) = waiting {
            self.report_waiting(waiting);
        }
        self.next_unit();
        self.end_pieces();
    }

    fn ending(&mut self, scope: &mut Scope<'_>) -> Ending {
        let words = 0..self.logic.flags.len();
        let flags = words.filter_map(|word| Some((word, self.next_flags(scope, word)?))).collect();
        Ending { flags, waiting: self.watched.then(|| self.waiting(scope)) }
    }

    /// Groups the actions by guard, in the order of their ranks.
    fn groups(&self, facts: &mut KnownBits<'_>) -> Vec<ActionGroup<'a>> {
        let reports = self.logic.reports.iter().filter(|_| self.watched);
        let mut groups = BTreeMap::<_, Vec<&Action>>::new();
        for (index, (guard, action)) in self.logic.actions.iter().chain(reports).enumerate() {
            match facts.term(*guard) {
                Term::Bit(false) => {}
                guard => groups.entry((action.rank(index), guard)).or_default().push(action),
            }
        }
        groups.into_iter().map(|((_, guard), actions)| ActionGroup { guard, actions }).collect()
    }

    /// The signals that must be computed before any group acts, in order. In a cycle that `is_cut`, these are
    /// all but the registers that a group only copies.
    fn early(
        &self,
        facts: &mut KnownBits<'_>,
        groups: &[ActionGroup<'_>],
        is_cut: bool,
    ) -> Vec<Value> {
        /// The one group that needs each signal, or `None`.
        type Owners = BTreeMap<Value, Option<usize>>;
        let mut last = Vec::new();
        if is_cut {
            let flags = self.logic.flags.iter().flatten();
            let is_next = |&&(flag, next): &&(Value, Value)| {
                facts.state.is_some() || facts.term(flag) != facts.term(next)
            };
            last.extend(flags.filter(is_next).map(|&(_, next)| next));
            last.extend(self.logic.waits.iter().filter(|_| self.watched).map(|&(waits, _)| waits));
        }
        let mut need = |owners: &mut Owners, value: Value, owner: Option<usize>| {
            if let Term::Same(value) = facts.term(value) {
                let current = owners.entry(value).or_insert(owner);
                *current = current.filter(|&it| Some(it) == owner);
            }
        };
        let (mut owners, mut overwritten) = (Owners::new(), FxHashMap::default());
        last.into_iter().for_each(|value| need(&mut owners, value, None));
        for (index, group) in groups.iter().enumerate() {
            if let Term::Same(guard) = group.guard {
                need(&mut owners, guard, None);
            }
            for action in &group.actions {
                action.operands().into_iter().for_each(|it| need(&mut owners, it, Some(index)));
                if let Action::Read { word, .. } | Action::Keep { word, .. } = **action {
                    overwritten.insert(word, index);
                }
            }
        }
        let mut early = Vec::new();
        while let Some((value, owner)) = owners.pop_last() {
            let can_wait = |group: usize| match self.logic.nodes[value].kind {
                Kind::Expr(_) | Kind::Flag { .. } => !is_cut,
                Kind::Kept(word) => overwritten.get(&word).is_none_or(|&by| by >= group),
                _ => false,
            };
            match (owner.filter(|&it| can_wait(it)), &self.logic.nodes[value].kind) {
                (None, Kind::Expr(expr)) => {
                    expr.operands().into_iter().for_each(|it| need(&mut owners, it, None));
                    early.push(value);
                }
                (None, _) => early.push(value),
                (owner, Kind::Expr(expr)) => {
                    expr.operands().into_iter().for_each(|it| need(&mut owners, it, owner));
                }
                _ => {}
            }
        }
        early.reverse();
        early
    }

    /// The next value of one word of flags, or `None` if it stays as it is.
    fn next_flags(&mut self, scope: &mut Scope<'_>, word: usize) -> Option<ir::Value> {
        let (mut kept, mut set, mut computed, mut changes) = (0u64, 0u64, Vec::new(), false);
        let is_known = scope.facts.state.is_some_and(|state| state.0 == word);
        for (bit, &(flag, next)) in self.logic.flags[word].iter().enumerate() {
            let (now, next) = (scope.facts.term(flag), scope.facts.term(next));
            changes |= now != next;
            match next {
                _ if now == next && !is_known => kept |= 1 << bit,
                Term::Bit(high) => set |= u64::from(high) << bit,
                Term::Same(next) => computed.push((bit, next)),
            }
        }
        if !changes {
            return None;
        }
        self.cut();
        let mut flags = self.b.ins().iconst(I64, set as i64);
        if kept != 0 {
            let old = self.b.load_word(self.frame, header::FLAGS + word);
            let old = self.b.ins().band_imm_u(old, kept as i64);
            flags = self.b.ins().bor(flags, old);
        }
        for (bit, next) in computed {
            let next = self.signal(scope, next)[0];
            let next = self.b.convert(next, I64);
            let placed = self.b.ins().ishl_imm_u(next, bit as i64);
            flags = self.b.ins().bor(flags, placed);
        }
        Some(flags)
    }

    /// The value of [`header::WAITING`] in this cycle. A wait for a token counts before one for room.
    fn waiting(&mut self, scope: &mut Scope<'_>) -> ir::Value {
        let mut sites: Vec<_> = self.logic.waits.iter().enumerate().collect();
        sites.sort_by_key(|(_, (_, for_room))| !for_room);
        sites.retain(|(_, (waits, _))| scope.facts.term(*waits) != Term::Bit(false));
        let none = self.b.word(0);
        sites.into_iter().fold(none, |other, (index, &(waits, _))| {
            self.cut();
            let other = self.within_piece(other);
            let (waits, this) = (self.signal(scope, waits)[0], self.b.word(index + 1));
            self.b.ins().select(waits, this, other)
        })
    }
}
