//! Loads and stores. One whose bank is not known becomes a guarded access to each that it may be in.

use allo_sim_ir::analysis::{Linear, Range};
use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Access, Cast, IntOp, IntPredicate, MemoryId, Type, Value};

use super::place::may_leave;
use super::{Place, Segmenter};
use crate::form::{Split, width_below};
use crate::{Action, Bank, Effect, Kind};

/// The most words of a bank that are kept at hand.
const REMEMBERED: usize = 256;

/// A word whose contents are at hand, if `guard` holds.
pub(super) struct Known {
    address: Value,
    place: Option<Box<Place>>,
    guard: Value,
    data: Value,
    /// The value of the unit that `data` is.
    source: Value,
    /// The store that wrote the word, as long as no load may have read it.
    unread: Option<Value>,
}

/// One subscript of a partitioned memory.
struct Subscript {
    /// Unsigned, and just wide enough for its dimension.
    node: Value,
    form: Option<Linear>,
    range: Option<Range>,
}

impl Segmenter<'_> {
    /// A word that is at hand is not loaded again, unless the load is pinned.
    pub(super) fn load(&mut self, access: &Access, result: Value, is_pinned: bool) -> Value {
        let memory = &self.context.design.memories[access.memory];
        let ((banks, address), place) = (self.locate(access), self.place(access));
        let (mut choices, mut sources) = (Vec::new(), Vec::new());
        for (bank, chosen) in banks {
            let graph = &mut self.cut.segments[self.current].operations;
            let guard = graph.and(self.guard, chosen);
            let covers = |it: &&Known| {
                it.address == address
                    && (graph.is(it.guard, 1) || [self.guard, guard].contains(&it.guard))
            };
            let words = self.words.entry(bank).or_default();
            if let Some(known) = words.iter().rev().find(covers).filter(|_| !is_pinned) {
                choices.push((chosen, known.data));
                sources.push(known.source);
                continue;
            }
            words.iter_mut().filter(|it| it.meets(&place)).for_each(|it| it.unread = None);
            let action = Action::Load { bank, address };
            let data = graph.leaf(Effect { action, guard, place: place.clone() }, memory.ty);
            graph.named(address, || format!("{}_index", memory.name));
            choices.push((chosen, graph.named(data, || format!("{}_word", memory.name))));
            let place = place.clone();
            self.remember(
                bank,
                Known { address, place, guard, data, source: result, unread: None },
            );
        }
        if sources.len() == choices.len() && sources.iter().all(|&it| it == sources[0]) {
            self.cut.op_map.forwarded[result] = sources.first().copied();
        }
        match choices.is_empty() {
            true => self.graph().constant(0, memory.ty),
            false => self.graph().choose_by_tree(&choices),
        }
    }

    /// An earlier store that this one overwrites unread is dropped, unless it is pinned.
    pub(super) fn store(&mut self, access: &Access, value: Value, is_pinned: bool) {
        let (data, name) = (self.value(value), &self.context.design.memories[access.memory].name);
        let ((banks, address), place) = (self.locate(access), self.place(access));
        self.record_store(access, data);
        for (bank, chosen) in banks {
            let graph = &mut self.cut.segments[self.current].operations;
            let (guard, never) = (graph.and(self.guard, chosen), graph.bit(false));
            let words = self.words.entry(bank).or_default();
            for old in words.extract_if(.., |it| it.address == address || it.meets(&place)) {
                if old.address == address
                    && (old.guard == guard || graph.is(guard, 1))
                    && let Some(store) = old.unread
                    && let Kind::Leaf(effect) = &mut graph.nodes[store].kind
                {
                    effect.guard = never;
                }
            }
            let action = Action::Store { bank, address, data };
            let store = graph.leaf(Effect { action, guard, place: place.clone() }, Type::BOOL);
            let unread = (!is_pinned).then_some(store);
            graph.named(address, || format!("{name}_index"));
            let place = place.clone();
            self.remember(bank, Known { address, place, guard, data, source: value, unread });
        }
    }

    /// Another unit may change a shared word, and a claim waives forwarding with the dependence.
    fn remember(&mut self, bank: Bank, known: Known) {
        let is_claimed = self.cut.segments[self.current].claims_on(bank.memory).next().is_some();
        if self.context.sharing.is_private(bank.memory) && !is_claimed {
            let words = self.words.entry(bank).or_default();
            words.drain(..words.len().saturating_sub(REMEMBERED - 1));
            words.push(known);
        }
    }

    pub(super) fn place(&self, access: &Access) -> Option<Box<Place>> {
        let (mut form, mut range) = (Linear::default(), Some(Range { min: 0, max: 0 }));
        for (subscript, stride) in self.strides(access) {
            form = form.plus(&self.forms.get(subscript)?, stride as i64)?;
            range = range.and_then(|sum| sum.plus(self.ranges.get(subscript)?, stride));
        }
        let count = self.count.filter(|&count| self.forms.counts(count));
        let moves = |value| self.moving.contains(value);
        Some(Box::new(Place::new(&form, range, count, moves, |value| self.counters.digit(value))))
    }

    fn strides(&self, access: &Access) -> Vec<(Value, i128)> {
        let extents = self.context.design.memories[access.memory].extents(access.subscripts.len());
        let stride = |dimension: usize| extents[dimension + 1..].iter().product::<usize>() as i128;
        access.subscripts.iter().enumerate().map(|(k, &subscript)| (subscript, stride(k))).collect()
    }

    pub(super) fn row_major(&mut self, access: &Access, width: u32) -> Value {
        let zero = self.graph().constant(0, Type::Int(width));
        self.strides(access).into_iter().fold(zero, |sum, (subscript, stride)| {
            let subscript = self.signed(subscript, width);
            self.scale_and_add(subscript, stride, sum)
        })
    }

    fn scale_and_add(&mut self, value: Value, factor: i128, addend: Value) -> Value {
        let graph = self.graph();
        let factor = graph.constant(factor, graph.ty(value));
        let product = graph.multiply(value, factor);
        graph.int(IntOp::Add, product, addend)
    }

    /// The banks that the element may be in, each with whether it is, and its address there.
    fn locate(&mut self, access: &Access) -> (Vec<(Bank, Value)>, Value) {
        let (memory, layout) = (access.memory, &self.context.layouts[access.memory]);
        let (always, width) = (self.graph().bit(true), layout.address_width());
        let mut banks = vec![(Bank { memory, index: 0 }, always)];
        let mut address = self.graph().constant(0, Type::Int(width));
        if layout.banks() == 1 {
            if layout.words() > 1 {
                address = self.row_major(access, width);
            }
            return (banks, address);
        }
        for (subscript, split) in self.subscripts(access).into_iter().zip(&layout.splits) {
            let (across, along) = self.split(subscript.node, split);
            let along = self.graph().resize(along, width, Cast::ExtU);
            address = self.scale_and_add(address, split.words as i128, along);
            let known = self.graph().bits(across).map(|bits| bits.word(0) as usize);
            let possible: Vec<usize> = match known {
                Some(bank) => Vec::from_iter((bank < split.banks).then_some(bank)),
                None => (0..split.banks).filter(|&bank| subscript.may_be(bank, split)).collect(),
            };
            let graph = self.graph();
            let mut refined = Vec::new();
            for (outer, chosen) in banks {
                for &bank in &possible {
                    let here = match possible.len() {
                        1 => always,
                        _ => graph.compare_with(IntPredicate::Eq, across, bank as i128),
                    };
                    let index = outer.index * split.banks + bank;
                    refined.push((Bank { memory, index }, graph.and(chosen, here)));
                }
            }
            banks = refined;
        }
        (banks, address)
    }

    /// The bank and the word along one dimension.
    fn split(&mut self, subscript: Value, split: &Split) -> (Value, Value) {
        let graph = self.graph();
        let zero = graph.constant(0, graph.ty(subscript));
        if split.words == 1 {
            return (subscript, zero);
        }
        let divisor = if split.cyclic { split.banks } else { split.words };
        let divisor = graph.constant(divisor as i128, graph.ty(subscript));
        let (quotient, remainder) = graph.divide(subscript, divisor);
        if split.cyclic { (remainder, quotient) } else { (quotient, remainder) }
    }

    fn subscripts(&mut self, access: &Access) -> Vec<Subscript> {
        let layout = &self.context.layouts[access.memory];
        if access.subscripts.len() == layout.splits.len() && !self.may_pass_dimension(access) {
            let one = |(&value, split): (&Value, &Split)| Subscript {
                node: self.signed(value, width_below(split.extent)),
                form: self.forms.get(value),
                range: self.ranges.get(value),
            };
            return access.subscripts.iter().zip(&layout.splits).map(one).collect();
        }
        let mut rest = self.row_major(access, width_below(self.elements(access.memory) + 1));
        let graph = self.graph();
        let peel = |split: &Split| {
            let extent = graph.constant(split.extent as i128, graph.ty(rest));
            let (quotient, remainder) = graph.divide(rest, extent);
            rest = quotient;
            let node = graph.resize(remainder, width_below(split.extent), Cast::ExtU);
            Subscript { node, form: None, range: None }
        };
        let mut subscripts: Vec<Subscript> = layout.splits.iter().rev().map(peel).collect();
        subscripts.reverse();
        subscripts
    }

    /// Whether an inner subscript is seen to leave its dimension for another part of the array.
    /// One about which nothing is known is trusted.
    fn may_pass_dimension(&self, access: &Access) -> bool {
        let size = self.elements(access.memory) as i128;
        let shape = &self.context.design.memories[access.memory].shape;
        access.subscripts.iter().zip(shape).skip(1).any(|(&subscript, &extent)| {
            !self.ranges.is_below(subscript, extent)
                && self.ranges.get(subscript).is_some_and(|it| it.min >= 0 && it.max < size)
        })
    }

    fn elements(&self, memory: MemoryId) -> usize {
        self.context.design.memories[memory].elements()
    }
}

impl Known {
    fn meets(&self, place: &Option<Box<Place>>) -> bool {
        Place::may_meet(&self.place, place)
    }
}

impl Subscript {
    fn may_be(&self, bank: usize, split: &Split) -> bool {
        let reaches = |first: usize, last: usize| {
            self.range.is_none_or(|it| it.min <= last as i128 && first as i128 <= it.max)
        };
        if split.cyclic {
            self.form.as_ref().is_none_or(|form| may_leave(form, bank, split.banks))
                && reaches(bank, bank + (split.words - 1) * split.banks)
        } else {
            reaches(bank * split.words, (bank + 1) * split.words - 1)
        }
    }
}
