//! Gathers units whose logic differs only in its constants, and finds the states worth code of their own.
//!
//! The clock samples the flags of the units. A sample of a state that has no such code is a *miss*, and
//! classes are compiled again once their misses have cost about as much as that will.

use allo_sim_ir::{Bits, Expr, IntOp, UnitId, Value};
use allo_sim_schedule::Scheduled;
use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;

use super::logic::{Kind, Logic, header};
use super::sharing::Sharing;
use super::translate::{Wiring, translate};
use crate::words::Words;

/// The most states that have code of their own, in one class.
const HOT_STATES: usize = 32;
/// The most states that are counted.
const COUNTED_STATES: usize = 4096;

/// The index of one word of flags, and its value.
pub(super) type FlagState = (usize, u64);

/// A unit, with the constants that were taken from its logic.
type ClassMember = (UnitId, Vec<(Value, Bits)>);

#[derive(Default)]
pub(super) struct Class {
    pub(super) logic: Logic,
    /// The states that have code of their own, the commonest first.
    hot: Vec<FlagState>,
    valid_bits: Vec<u64>,
    samples: FxHashMap<FlagState, u64>,
    /// The samples that found a state with no code of its own, since the class was last compiled.
    misses: u64,
    /// How often the class has chosen its hot states. Each time takes more misses than the last.
    rounds: u32,
}

/// Returns the classes, and each unit's class and wiring.
pub(super) fn classify(
    scheduled: &Scheduled,
    sharing: &Sharing,
) -> (Vec<Class>, PrimaryMap<UnitId, (usize, Wiring)>) {
    let mut numbers = FxHashMap::<Logic, usize>::default();
    let mut members: Vec<Vec<ClassMember>> = Vec::new();
    let mut units = PrimaryMap::new();
    for unit in scheduled.design.units.keys() {
        let (mut logic, wiring) = translate(scheduled, sharing, unit);
        let constants = take_constants(&mut logic);
        let class = *numbers.entry(logic).or_insert(members.len());
        members.resize_with(members.len().max(class + 1), Vec::new);
        members[class].push((unit, constants));
        units.push((class, wiring));
    }
    let mut logics: Vec<(Logic, usize)> = numbers.into_iter().collect();
    logics.sort_by_key(|it| it.1);
    let class = |((mut logic, _), members): ((Logic, usize), Vec<ClassMember>)| {
        for (index, (value, bits)) in members[0].1.iter().enumerate() {
            if members.iter().all(|member| member.1[index].1 == *bits) {
                logic.nodes[*value].kind = Kind::Expr(Expr::Const(bits.clone()));
                continue;
            }
            logic.nodes[*value].kind = Kind::Kept(logic.words);
            for (unit, constants) in &members {
                let (_, wiring): &mut (usize, Wiring) = &mut units[*unit];
                wiring.constants.push((logic.words, constants[index].1.word(0)));
            }
            logic.words += 1;
        }
        let valid_bits = (0..logic.flags.len()).map(|word| logic.valid_bits(word)).collect();
        Class { logic, valid_bits, ..Class::default() }
    };
    (logics.into_iter().zip(members).map(class).collect(), units)
}

/// Returns the classes worth compiling again, among those that have just `missed`.
///
/// Compiling a class costs `patience` misses for each of its signals. Classes that have each paid a part of
/// their cost are compiled together, once they have paid the whole between them.
pub(super) fn reconsider(
    classes: &mut [Class],
    mut missed: Vec<usize>,
    patience: u64,
) -> Vec<usize> {
    missed.retain(|&it| classes[it].paid() >= classes[it].price(patience).div_ceil(8));
    missed.sort_unstable();
    missed.dedup();
    let near = || missed.iter().map(|&it| &classes[it]);
    let is_paid = near().map(Class::paid).sum::<u64>() >= near().map(|it| it.price(patience)).sum();
    missed.retain(|&it| is_paid && classes[it].choose_again());
    missed
}

impl Class {
    pub(super) fn hot(&self) -> &[FlagState] {
        &self.hot
    }

    /// Forgets the hot states, once their code has been dropped.
    pub(super) fn cool(&mut self) {
        self.hot.clear();
        self.rounds = 0;
    }

    /// Counts the state of the frame that begins at `frame`, as if it had been seen `weight` times.
    /// Says whether that is a miss.
    pub(super) fn sample(&mut self, frames: &Words, frame: usize, weight: u64) -> bool {
        let flags =
            (0..self.valid_bits.len()).map(|it| (it, frames.get(frame + header::FLAGS + it)));
        let Some(state) = { flags }.find(|&(word, flags)| flags & self.valid_bits[word] != 0)
        else {
            return false;
        };
        if self.samples.len() < COUNTED_STATES || self.samples.contains_key(&state) {
            *self.samples.entry(state).or_default() += weight;
        }
        let is_miss = !self.hot.contains(&state);
        self.misses += weight * u64::from(is_miss);
        is_miss
    }

    fn price(&self, patience: u64) -> u64 {
        (patience * self.logic.nodes.len().min(500) as u64).max(2)
    }

    fn paid(&self) -> u64 {
        self.misses >> (2 * self.rounds).min(63)
    }

    /// Chooses the hot states anew. Returns true if any state has become hot.
    fn choose_again(&mut self) -> bool {
        (self.misses, self.rounds) = (0, self.rounds + 1);
        let total: u64 = self.samples.values().sum();
        let common = self.samples.iter().filter(|&(_, &count)| 400 * count >= total);
        let mut common: Vec<_> = common.map(|(&state, &count)| (count, state)).collect();
        common.sort_unstable_by(|a, b| b.cmp(a));
        let hot: Vec<FlagState> = common.into_iter().take(HOT_STATES).map(|it| it.1).collect();
        if hot.iter().all(|state| self.hot.contains(state)) {
            return false;
        }
        self.hot = hot;
        true
    }
}

/// Takes the constants out of `logic`, and leaves zeros. Single bits, shift amounts and divisors stay, as
/// they shape the code.
fn take_constants(logic: &mut Logic) -> Vec<(Value, Bits)> {
    let mut fixed = EntitySet::new();
    for node in logic.nodes.values() {
        if let Kind::Expr(Expr::Int(op, _, operand)) = node.kind
            && (op.divides() || matches!(op, IntOp::Shl | IntOp::ShrS | IntOp::ShrU))
        {
            fixed.insert(operand);
        }
    }
    let movable = logic
        .nodes
        .iter_mut()
        .filter(|(value, node)| (2..=64).contains(&node.ty.width()) && !fixed.contains(*value));
    let constants = movable.filter_map(|(value, node)| match &mut node.kind {
        Kind::Expr(Expr::Const(bits)) => Some((value, std::mem::take(bits))),
        _ => None,
    });
    constants.collect()
}
