//! Makes the calls of a new run from those of an old one. No value ever leaves its domain.
//!
//! Arguments that the design never reads keep their values, and so does a scalar that sizes an
//! array. If the design keeps state, calls are also added, repeated and dropped.

use std::ops::Range;
use std::sync::Arc;

use allo_sim_ir::{Bits, Data, Element};
use allo_sim_testbench::Domain;
use num_bigint::BigInt;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Call;
use super::corpus::{Corpus, Hint, log_uniform};

/// The most elements that are looked through for a compared value.
const SCANNED: usize = 1 << 10;

/// The runs that the search may make.
pub(super) struct Space<'a> {
    /// The arguments that can vary, each with its place.
    pub(super) arguments: Vec<(usize, &'a Domain)>,
    pub(super) seeds: Vec<Vec<Call>>,
    /// The most calls in a run. This is 1 until the design is known to have state.
    pub(super) max_calls: usize,
    /// The work of the cheapest seed.
    pub(super) usual_work: u64,
}

/// The maker of one run.
pub(super) struct Variation<'a> {
    space: &'a Space<'a>,
    corpus: &'a Corpus,
    random: ChaCha8Rng,
}

impl<'a> Variation<'a> {
    pub(super) fn new(space: &'a Space<'a>, corpus: &'a Corpus, seed: u64, run: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(run);
        Self { space, corpus, random }
    }

    /// Calls in which every value is drawn afresh.
    pub(super) fn uniform(mut self) -> Vec<Call> {
        let first = self.seed()[0].clone();
        let mut calls = vec![first; log_uniform(self.space.max_calls.min(8), &mut self.random)];
        for call in &mut calls {
            for &(index, domain) in &self.space.arguments {
                let data = &mut Arc::make_mut(&mut call.arguments)[index];
                (0..data.len()).for_each(|at| data.set(at, &domain.draw(&mut self.random)));
            }
        }
        calls
    }

    /// A few changes to the champion of some goal, which is also returned, or to a seed.
    pub(super) fn guided(mut self) -> (Vec<Call>, Option<usize>) {
        if self.one_in(16) {
            return (self.uniform(), None);
        }
        let champion = self.corpus.choose(self.space.usual_work, &mut self.random);
        let champion = champion.filter(|_| !self.one_in(16));
        let mut calls = champion.map_or_else(|| self.seed(), |it| it.calls()).to_vec();
        let hint = champion.and_then(|it| it.reading.hint);
        let changes = if self.one_in(2) { 1 } else { 1 + log_uniform(7, &mut self.random) };
        for _ in 0..changes {
            if self.space.max_calls > 1 && self.one_in(3) {
                self.change_sequence(&mut calls);
            } else {
                // The goal was reached in the last call.
                let at = if self.one_in(2) { calls.len() - 1 } else { self.below(calls.len()) };
                self.change_call(&mut calls[at], hint);
            }
        }
        (calls, champion.map(|it| it.reading.goal))
    }

    fn change_sequence(&mut self, calls: &mut Vec<Call>) {
        let span = self.span(calls.len());
        match self.below(5) {
            0 if span.len() < calls.len() => _ = calls.drain(span),
            1 => {
                let (at, other) = (self.below(calls.len() + 1), self.other_run());
                calls.splice(at..at, other[self.span(other.len())].iter().cloned());
            }
            2 => {
                let repeated = calls[span.clone()].to_vec();
                calls.splice(span.end..span.end, repeated);
            }
            _ => {
                let mut next = calls[calls.len() - 1].clone();
                self.change_call(&mut next, None);
                calls.push(next);
            }
        }
        calls.truncate(self.space.max_calls);
    }

    fn change_call(&mut self, call: &mut Call, hint: Option<Hint>) {
        let Some(&(index, domain)) = self.space.arguments.choose(&mut self.random) else { return };
        let data = &mut Arc::make_mut(&mut call.arguments)[index];
        // A program or a packet often fills only the start of its buffer.
        let reach =
            if self.one_in(3) { log_uniform(data.len(), &mut self.random) } else { data.len() };
        let at = self.below(reach);
        let hint = match self.below(8) {
            0..3 => hint,
            3 => self.corpus.choose(u64::MAX / 4, &mut self.random).and_then(|it| it.reading.hint),
            _ => None,
        };
        match hint {
            Some(hint) => self.follow(hint, data, at, domain),
            None if data.len() > 1 && self.one_in(3) => self.change_span(data, index, domain),
            None => data.set(at, &self.value(data, at, domain)),
        }
    }

    fn change_span(&mut self, data: &mut Data, index: usize, domain: &Domain) {
        let span = if self.one_in(4) { 0..data.len() } else { self.span(data.len()) };
        let first = self.value(data, span.start, domain);
        let values: Vec<Bits> = match self.below(7) {
            0 => vec![first; span.len()],
            1 => span.clone().map(|_| domain.draw(&mut self.random)).collect(),
            2 => {
                let (first, step) = (domain.rank(&first), self.offset(2));
                (0..span.len()).map(|k| domain.at(&first + &step * k)).collect()
            }
            3 => {
                let (first, bits) = (domain.rank(&first), 1 + self.below(8));
                span.clone().map(|_| domain.at(&first + self.below(1 << bits))).collect()
            }
            4 => {
                let period = log_uniform(span.len(), &mut self.random);
                (0..span.len()).map(|k| data.get(span.start + k % period)).collect()
            }
            5 => {
                let from = self.below(data.len());
                let from =
                    if self.one_in(2) { from } else { span.start + [1, data.len() - 1][from % 2] };
                (0..span.len()).map(|k| data.get((from + k) % data.len())).collect()
            }
            _ => {
                let other = self.other_run();
                let other = &other[self.below(other.len())].arguments[index];
                span.clone().map(|at| other.get(at)).collect()
            }
        };
        span.zip(&values).for_each(|(at, value)| data.set(at, value));
    }

    /// Another value for the element `at`.
    fn value(&mut self, data: &Data, at: usize, domain: &Domain) -> Bits {
        let (old, (low, high)) = (data.get(at), domain.ends());
        let is_float = matches!(domain.element, Element::Float(_));
        let width = domain.element.ty().width() as usize;
        match self.below(9) {
            0 => domain.at(if self.one_in(2) { low.clone() } else { high.clone() }),
            1 => domain.nearest(self.random.random_range(-2..=16).into()),
            2 if is_float => {
                let scale = 2f64.powi(self.random.random_range(-12..=12));
                domain.nearest(domain.number(&old) + scale * self.random.random_range(-1.0..1.0))
            }
            2 => domain.at(domain.rank(&old) + self.offset(2)),
            3 => domain.at(domain.rank(&old) + self.offset((high - low).bits())),
            4 => domain.clamp(&with_flipped(&old, 1, self.below(width), width)),
            5 => {
                let distance = log_uniform(data.len(), &mut self.random);
                data.get(
                    (at + if self.one_in(2) { distance } else { data.len() - distance })
                        % data.len(),
                )
            }
            6 => domain.at((BigInt::from(1) << self.below(width)) - self.below(2)),
            _ => domain.draw(&mut self.random),
        }
    }

    /// Tries to bring one operand of a comparison to the other, or just past it, by changing an element.
    fn follow(&mut self, hint: Hint, data: &mut Data, at: usize, domain: &Domain) {
        let [mut from, mut to] = hint.operands;
        // The constant of a comparison is nearly always on the right.
        if self.one_in(4) {
            (from, to) = (to, from);
        }
        let width = domain.element.ty().width() as usize;
        let is_numeric = hint.are_floats || matches!(domain.element, Element::Float(_));
        let number = |word| if hint.are_floats { f64::from_bits(word) } else { word as i64 as f64 };
        let encode = |word: u64| match is_numeric {
            true => domain.nearest(number(word)),
            false => Bits::from_signed((word as i64).into(), width as u32),
        };
        let (old, length) = (data.get(at), data.len());
        let (at, new) = match self.below(6) {
            // The operand may be an element as it stands.
            0 | 1 => {
                let wanted = encode(from);
                let mut places = (at..at + length.min(SCANNED)).map(|at| at % length);
                (places.find(|&at| data.get(at) == wanted).unwrap_or(at), encode(to))
            }
            2 => (at, encode(to)),
            // It may be a sum that has the element as a term.
            _ if is_numeric => {
                (at, domain.nearest(domain.number(&old) + number(to) - number(from)))
            }
            3 => (at, domain.at(domain.rank(&old) + to.wrapping_sub(from) as i64)),
            4 => {
                let shift = if self.one_in(2) { 0 } else { self.below(width) };
                let difference = BigInt::from(to.wrapping_sub(from) as i64) << shift;
                (at, Bits::wrap(&(old.unsigned() + difference), width as u32))
            }
            // It may be a field of the element's bits.
            _ => {
                let (whole, start) = (old.unsigned(), self.below(width));
                let mask = BigInt::from(u64::MAX >> (from | to | 1).leading_zeros());
                let mut shifts = (start..start + width.min(SCANNED)).map(|shift| shift % width);
                let shift = shifts.find(|&shift| (&whole >> shift) & &mask == from.into());
                (at, with_flipped(&old, from ^ to, shift.unwrap_or(0), width))
            }
        };
        data.set(at, &domain.at(domain.rank(&new) + [0, 0, 0, 0, 1, -1][self.below(6)]));
    }

    fn seed(&mut self) -> &'a [Call] {
        &self.space.seeds[self.below(self.space.seeds.len())]
    }

    fn other_run(&mut self) -> &'a [Call] {
        let champion = self.corpus.choose(self.space.usual_work, &mut self.random);
        champion.map_or_else(|| self.seed(), |it| it.calls())
    }

    /// A number other than zero, with either sign, and with up to about so many `bits`.
    fn offset(&mut self, bits: u64) -> BigInt {
        let magnitude =
            BigInt::from(1 + self.below(2)) << self.random.random_range(0..bits.max(2) - 1);
        if self.one_in(2) { magnitude } else { -magnitude }
    }

    fn span(&mut self, length: usize) -> Range<usize> {
        let taken = log_uniform(length, &mut self.random);
        let start = self.below(length - taken + 1);
        start..start + taken
    }

    fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

fn with_flipped(bits: &Bits, pattern: u64, shift: usize, width: usize) -> Bits {
    Bits::wrap(&(bits.unsigned() ^ (BigInt::from(pattern) << shift)), width as u32)
}
