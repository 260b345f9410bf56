//! Blocks, assignments and branches.

use super::memories::allocation;
use super::types::Ty;
use super::{Kind, Thing, Who, Writer};

impl Writer<'_> {
    pub(super) fn block(&mut self, who: Who, depth: u32) {
        self.scoped(|it| {
            for _ in 0..it.between(1..=it.taste.length) {
                it.part(|it| it.statement(who, depth));
            }
        });
    }

    /// What `write` declares is forgotten after it.
    pub(super) fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let (known, counts) = (self.region.known.len(), self.region.counts.len());
        let own: Vec<_> = self.region.units.iter().map(|it| it.own.len()).collect();
        write(self);
        self.region.known.truncate(known);
        self.region.counts.truncate(counts);
        self.region.units.iter_mut().zip(own).for_each(|(unit, own)| unit.own.truncate(own));
    }

    pub(super) fn statement(&mut self, who: Who, depth: u32) {
        let unit = self.pick(&who.units());
        let some = if self.one_in(3) { Who::only(unit) } else { who };
        let (has_streams, is_deep) = (self.region.function.is_some(), depth > 0);
        let is_joint = who.alone().is_none();
        match self.between(0..=39) {
            0..4 if is_deep => self.branch(some, depth - 1),
            4..16 if is_deep && self.taste.is_regular => self.branch(who, depth - 1),
            _ if self.taste.is_regular => self.assign(unit),
            4..7 if is_deep => self.repeat(some, depth - 1),
            7 if is_deep => self.claimed_loop(some, unit, depth - 1),
            8 if is_deep && has_streams => self.delay_line(who, depth - 1),
            9 if is_deep && self.region.trips <= 16 => self.nested(unit),
            10 if is_deep => self.helper(unit, depth - 1),
            11 => self.dawdle(unit),
            12 => self.declare(unit),
            13 | 14 if is_joint => self.hand_over(who),
            15 if is_joint && self.taste.polls => self.merge(who),
            16 if has_streams => self.send_block(who),
            17 if has_streams => self.exchange(Who::only(unit)),
            32 if has_streams => self.send_unwritten(who),
            33 if has_streams && self.region.trips <= 64 => self.leave_token(who),
            18..26 if is_joint && self.taste.kind == Kind::Racy => self.race(who),
            18..32 if is_joint => self.exchange(who),
            _ => self.assign(unit),
        }
    }

    pub(super) fn assign(&mut self, unit: usize) {
        let memory = self.pick(&self.region.units[unit].own.clone());
        self.assign_to(unit, memory);
    }

    pub(super) fn assign_to(&mut self, unit: usize, memory: usize) {
        let (who, ty) = (Who::only(unit), self.things[memory].element);
        let value = self.value(who, ty, self.taste.depth);
        self.remember(who, &value, ty);
        self.update(who, memory, value);
    }

    /// Lets `value` reach a memory, and later expressions.
    pub(super) fn keep(&mut self, unit: usize, value: String, ty: Ty) {
        let who = Who::only(unit);
        self.remember(who, &value, ty);
        self.part(|it| {
            let memory = it.pick(&it.region.units[unit].own.clone());
            let value = it.convert(who, value, ty, it.things[memory].element);
            it.update(who, memory, value);
        });
    }

    /// Mostly mixes `value` with what was there, so that an error lasts.
    fn update(&mut self, who: Who, memory: usize, value: String) {
        let (place, ty) = (self.place(who, memory, 0), self.things[memory].element);
        let mixed = self.part(|it| {
            (!it.one_in(4)).then(|| {
                let old = it.load(who, &place);
                it.mix(who, &old, &value, ty)
            })
        });
        self.store(who, &place, &mixed.flatten().unwrap_or(value));
    }

    /// A variable that lasts until the end of the block.
    fn declare(&mut self, unit: usize) {
        let (who, ty, owner) = (Who::only(unit), self.ty(), Some(self.region.units[unit].function));
        let (first, thing) = (self.value(who, ty, self.taste.depth), self.memory("inner", ty, &[]));
        self.line(who, allocation(&thing).trim_end());
        let memory = self.add(Thing { owner, ..thing });
        let place = self.place(who, memory, 0);
        self.store(who, &place, &first);
        self.region.units[unit].own.push(memory);
    }

    fn branch(&mut self, who: Who, depth: u32) {
        let opened = self.part(|it| {
            let count = it.count(who).filter(|count| count.is_affine);
            let line = match (it.between(0..=4), count) {
                (0, Some(count)) => {
                    let test =
                        it.pick(&["d0 - 2 >= 0", "d0 mod 3 == 0", "-d0 + 4 >= 0", "d0 == 0"]);
                    format!("affine.if affine_set<(d0) : ({test})>({}) {{", count.name)
                }
                (1, _) if who.alone().is_none() => {
                    let word = it.agree(who, 4);
                    format!("scf.if {} {{", it.less(who, &word, 2))
                }
                _ => format!("scf.if {} {{", it.condition(who, it.taste.depth - 1)),
            };
            it.line(who, line);
        });
        self.block(who, depth);
        self.rarely(2, |it| {
            opened.inspect(|()| it.line(who, "} else {"));
            it.block(who, 0);
        });
        opened.inspect(|()| self.line(who, "}"));
    }
}
