//! Undefined values that are computed, copied and sent, and then left unselected.

use super::memories::{Place, allocation};
use super::types::{BOOL, Ty, WORD};
use super::{Thing, Who, Writer};

impl Writer<'_> {
    /// Reads up to two elements beyond each end of each dimension, as zero padding does.
    pub(super) fn guarded_read(&mut self, who: Who, fallback: &str, ty: Ty) -> String {
        let mut arrays = self.region.inputs.clone();
        arrays.retain(|&it| !self.things[it].shape.is_empty());
        let array = self.pick(&arrays);
        let (mut subscripts, mut is_inside) = (Vec::new(), self.literal(who, 1, BOOL));
        for extent in self.things[array].shape.clone() {
            let raised = self.below(who, extent + 4, 0);
            let word = self.by(who, "subi", &raised, 2);
            let is_below = self.by(who, "cmpi ult,", &word, extent);
            is_inside = self.arith(who, "andi", &is_inside, &is_below, BOOL);
            subscripts.push(self.index(who, &word));
        }
        let place = Place::indexed(self.touch(who, array), &subscripts.join(", "));
        let read = self.load(who, &place);
        let read = self.convert(who, read, self.things[array].element, ty);
        self.select(who, &is_inside, &read, fallback, ty)
    }

    /// The quotient is worked out even where the divisor is zero.
    pub(super) fn guarded_division(
        &mut self,
        who: Who,
        op: &str,
        a: &str,
        b: &str,
        ty: Ty,
    ) -> String {
        let [zero, low] = [0, 3].map(|it| self.literal(who, it, ty));
        let divisor = self.arith(who, "andi", b, &low, ty);
        let quotient = self.arith(who, op, a, &divisor, ty);
        let is_safe = self.arith(who, "cmpi ne,", &divisor, &zero, ty);
        self.select(who, &is_safe, &quotient, a, ty)
    }

    /// One unit reads an array of which it has written one element, and another learns which it read.
    pub(super) fn send_unwritten(&mut self, who: Who) {
        let (from, to) = self.ends(who);
        let [sender, receiver] = [from, to].map(Who::only);
        let thing = self.memory("partly", WORD, &[2]);
        self.line(sender, allocation(&thing).trim_end());
        let array = self.add(Thing { owner: Some(self.region.units[from].function), ..thing });
        let element = |it: &mut Self, word: &str| {
            let subscript = it.index(sender, word);
            Place::indexed(it.touch(sender, array), &subscript)
        };
        let (first, value) = (self.literal(sender, 0, WORD), self.value(sender, WORD, 1));
        let place = element(self, &first);
        self.store(sender, &place, &value);
        let which = self.below(sender, 2, 0);
        let place = element(self, &which);
        let read = self.load(sender, &place);
        let [which, read] = [which, read].map(|word| self.pass(from, to, &word));
        let is_written = self.less(receiver, &which, 1);
        let kept = self.select(receiver, &is_written, &read, &which, WORD);
        self.keep(to, kept, WORD);
    }

    fn select(&mut self, who: Who, condition: &str, a: &str, b: &str, ty: Ty) -> String {
        self.op(who, format!("arith.select {condition}, {a}, {b} : {ty}"))
    }
}
