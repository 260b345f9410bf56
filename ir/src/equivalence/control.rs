//! Branches and loops on symbols.
//!
//! Both arms of a branch are executed, and merged into choices. A loop that is not unrolled becomes one term, made
//! of its bounds and of what an iteration does to each thing that varies.

use std::collections::BTreeSet;

use super::machine::{Changes, Machine, OPAQUE, Slot, Stop};
use super::terms::Symbol;
use crate::build::{Build, Definitions};
use crate::{Block, For, Type, Value, While};

impl Machine<'_> {
    pub(super) fn branch(
        &mut self,
        condition: Value,
        arms: [&Block; 2],
    ) -> Result<Vec<Value>, Stop> {
        if let Some(bit) = self.terms.bits(condition) {
            return self.block(arms[usize::from(bit.is_zero())], &[]);
        }
        let (then_yields, then) = self.attempt(|this| this.block(arms[0], &[]))?;
        let (other_yields, otherwise) = self.attempt(|this| this.block(arms[1], &[]))?;
        for &slot in BTreeSet::from_iter(then.keys().chain(otherwise.keys())) {
            let old = self.read(slot);
            let [a, b] = [&then, &otherwise].map(|arm| *arm.get(&slot).unwrap_or(&old));
            let merged = self.terms.select(condition, a, b);
            self.write(slot, merged);
        }
        let yields = then_yields.into_iter().zip(other_yields);
        Ok(yields.map(|(a, b)| self.terms.select(condition, a, b)).collect())
    }

    pub(super) fn count(&mut self, it: &For, operands: &[Value]) -> Result<Vec<Value>, Stop> {
        let (bounds, initial) = operands.split_at(3);
        let [lower, upper, step] = [0, 1, 2].map(|at| self.terms.number(bounds[at], true));
        let step = step.filter(|&step| step > 0);
        if let (Some(mut count), Some(upper), Some(step), true) =
            (lower, upper, step, self.mode.unrolls)
        {
            let mut carried = initial.to_vec();
            while count < upper {
                carried.insert(0, self.terms.constant(count, Type::INDEX));
                carried = self.block(&it.body, &carried)?;
                count += step;
            }
            return Ok(carried);
        }
        let count = self.terms.apply(Symbol::Count { depth: self.depth }, &[], Type::INDEX);
        let (whole, results) = self.summarise(bounds, initial, |this, carried| {
            this.block(&it.body, &[&[count], carried].concat())
        })?;
        // A step below 1 is a fault.
        if step.is_none() {
            self.add_effect(whole);
        }
        Ok(results)
    }

    pub(super) fn go_round(&mut self, it: &While, initial: &[Value]) -> Result<Vec<Value>, Stop> {
        let (whole, last) = self.summarise(&[], initial, |this, carried| {
            let tested = this.block(&it.before, carried)?;
            Ok([&tested[..1], &this.block(&it.after, &tested[1..])?].concat())
        })?;
        // The loop may never end, even if nothing needs its results.
        self.add_effect(whole);
        Ok(self.block(&it.before, &last)?.split_off(1))
    }

    /// Executes one `iteration` that stands for all. Returns the loop's term, and its last carried values.
    fn summarise(
        &mut self,
        bounds: &[Value],
        initial: &[Value],
        iteration: impl Fn(&mut Self, &[Value]) -> Result<Vec<Value>, Stop>,
    ) -> Result<(Value, Vec<Value>), Stop> {
        let depth = self.depth;
        let symbol = |(index, &like)| self.variable(Symbol::Carried { depth, index }, like);
        let carried: Vec<Value> = initial.iter().enumerate().map(symbol).collect();
        // The slots that vary are found by trial, until an iteration changes no other.
        let mut varying = Changes::new();
        self.depth += 1;
        let (yields, next) = loop {
            let (yields, mut next) = self.attempt(|this| {
                varying.iter().for_each(|(&slot, &symbol)| this.write(slot, symbol));
                iteration(this, &carried)
            })?;
            next.retain(|&slot, term| varying.contains_key(&slot) || *term != self.read(slot));
            if next.len() == varying.len() {
                break (yields, next);
            }
            for (slot, like) in next {
                varying.insert(slot, self.variable(Symbol::Varying { depth, slot }, like));
            }
        };
        self.depth = depth;

        let steps: Vec<(Slot, [Value; 3])> = varying
            .iter()
            .map(|(&slot, &symbol)| (slot, [symbol, self.read(slot), next[&slot]]))
            .collect();
        // No value depends on the order, so a change of that alone leaves the loop's term as it is.
        let mut parts = [bounds, initial, &yields].concat();
        parts.extend(
            steps.iter().filter(|(slot, _)| *slot != Slot::Order).flat_map(|(_, step)| step),
        );
        let whole =
            self.terms.apply(Symbol::Loop { depth, carried: carried.len() }, &parts, OPAQUE);
        for (slot, step) in steps {
            let last = self.at_exit(whole, &step);
            self.write(slot, last);
        }
        Ok((whole, carried.into_iter().map(|symbol| self.at_exit(whole, &[symbol])).collect()))
    }

    fn variable(&mut self, symbol: Symbol, like: Value) -> Value {
        self.terms.apply(symbol, &[], self.terms.ty(like))
    }

    /// The last value of a variable of the loop `whole`. `variable` starts with its symbol.
    fn at_exit(&mut self, whole: Value, variable: &[Value]) -> Value {
        self.terms.apply(Symbol::AtExit, &[&[whole], variable].concat(), self.terms.ty(variable[0]))
    }
}
