//! Loops that end, their directives, and claims that are true.

use super::memories::Place;
use super::regions::Count;
use super::types::{BOOL, WORD};
use super::{Kind, Taste, Who, Writer};

/// The most times that an ordinary line runs in one call.
const MOST_TRIPS: usize = 600;
/// The trips that make a loop worth the fast engine's while to compile in a larger form.
const HOT_TRIPS: usize = 2100;
/// The steps of a call in the middle of which the fast engine deepens its streams.
const LONG_RUN: usize = 300_000;
/// The most lines that a directive may unroll a loop to.
const MOST_UNROLLED: usize = 160;

impl Writer<'_> {
    pub(super) fn count(&mut self, who: Who) -> Option<Count> {
        self.recent(self.region.counts.iter().filter(|it| it.who.includes(who)).cloned().collect())
    }

    /// The loop that all units of a region have. Often a token passes through them all.
    pub(super) fn main_loop(&mut self, who: Who, depth: u32) {
        if who.alone().is_some() || self.one_in(2) {
            return self.repeat(who, depth);
        }
        let (trips, units) = (self.between(8..=40).min(self.room()), who.units());
        let is_outermost = self.region.trips == 1;
        let trips = self.rarely(12, |_| HOT_TRIPS).filter(|_| is_outermost).unwrap_or(trips);
        self.counted(who, trips, None, |it| {
            if is_outermost && !it.taste.polls {
                it.rarely(30, |it| {
                    it.counted(Who::only(0), LONG_RUN / trips, None, |it| it.fiddle(0))
                });
            }
            it.rarely(3, |it| it.dawdle(0));
            units.windows(2).for_each(|pair| _ = it.part(|it| it.send(pair[0], pair[1])));
            it.rarely(2, |it| it.dawdle(units.len() - 1));
            it.rarely(2, |it| it.block(who, depth));
        });
    }

    pub(super) fn repeat(&mut self, who: Who, depth: u32) {
        let trips = self.pick(&[1, 2, 3, 4, 4, 7, 8, 12, 16, 30]).min(self.room());
        let body = |it: &mut Self| it.block(who, depth);
        match self.between(0..=5) {
            0 => self.while_loop(who, trips, body),
            1 | 2 => self.computed(who, trips, body),
            _ => self.counted(who, trips, None, body),
        }
    }

    /// Keeps one unit busy, for long enough that those that wait for it may fall asleep.
    pub(super) fn dawdle(&mut self, unit: usize) {
        let who = Who::only(unit);
        let trips = self.pick(&[4, 8, 64, 128, 256]).min(8 * self.room());
        self.computed(who, trips, |it| it.fiddle(unit));
    }

    /// The same, for certain.
    pub(super) fn pause(&mut self, unit: usize) {
        let trips = self.between(150..=400);
        self.counted(Who::only(unit), trips, None, |it| it.fiddle(unit));
    }

    /// Each iteration writes an element that no analysis can tell, and reads the one that was written
    /// some iterations before. The claim says just that.
    pub(super) fn claimed_loop(&mut self, all: Who, unit: usize, depth: u32) {
        let (who, element, length) = (Who::only(unit), self.ty(), self.pick(&[8, 16]));
        let (array, distance) = (self.array("claimed", element, &[length]), self.between(0..=5));
        let terms = match distance {
            0 => "dependent = false".into(),
            _ => format!("dependent = true, direction = \"RAW\", distance = {distance} : i64"),
        };
        let claim = format!(
            "dependence = [{{because = \"it is so\", {terms}, type = \"inter\", variable = \"{}\"}}]",
            array.name
        );
        let (array, key) =
            (self.local(self.region.units[unit].function, array), self.below(who, length, 0));
        self.counted(all, length.min(self.room()), Some((unit, claim)), |it| {
            let count = it.region.counts.last().unwrap().name.clone();
            let count = it.op(who, format!("arith.index_cast {count} : index to i32"));
            let [from, to] = [distance, 0].map(|back| {
                let earlier = it.by(who, "subi", &count, back);
                let hidden = it.arith(who, "xori", &earlier, &key, WORD);
                let word = it.by(who, "andi", &hidden, length - 1);
                let index = it.index(who, &word);
                Place::indexed(it.touch(who, array), &index)
            });
            let old = it.load(who, &from);
            it.remember(who, &old, element);
            it.rarely(2, |it| it.block(all, depth));
            let value = it.value(who, element, it.taste.depth + 1);
            let new = it.mix(who, &old, &value, element);
            it.store(who, &to, &new);
        });
        self.reveal(unit, array);
    }

    /// A nest that runs often enough to be unrolled or vectorised, over arrays that it may overlap in.
    pub(super) fn hot_loops(&mut self, unit: usize) {
        if self.region.trips > 1 {
            return;
        }
        let (who, inner) = (Who::only(unit), self.pick(&[5, 16, 19, 32, 45, 64, 67, 300, 2051]));
        let (outer, types) = (HOT_TRIPS.div_ceil(inner), vec![self.lane_type(), self.lane_type()]);
        let regular = Taste { types, is_regular: !self.one_in(5), length: 2, ..self.taste.clone() };
        let taste = std::mem::replace(&mut self.taste, regular);
        let long = inner.max(outer) + 3;
        let matrix = self.pick(&[[outer, inner], [outer, inner], [inner, outer]]).into();
        let [first, second, output] = [vec![long], matrix, vec![long]].map(|shape| {
            let element = self.ty();
            let array = self.memory("long", element, &shape);
            self.argument(array)
        });
        let (element, function) = (self.ty(), self.region.units[unit].function);
        let sum = self.memory("sum", element, &[]);
        let sum = self.local(function, sum);
        let inputs = std::mem::replace(&mut self.region.inputs, vec![first, first, second, first]);
        let own = self.pick(&[&[output][..], &[output], &[sum], &[output, sum]]).into();
        let own = std::mem::replace(&mut self.region.units[unit].own, own);
        self.counted(who, outer, None, |it| {
            it.counted(who, inner, None, |it| it.block(who, it.taste.is_regular.into()));
            it.rarely(3, |it| it.assign_to(unit, output));
        });
        self.reveal(unit, sum);
        (self.taste, self.region.inputs, self.region.units[unit].own) = (taste, inputs, own);
    }

    /// A cheap assignment.
    fn fiddle(&mut self, unit: usize) {
        let depth = std::mem::replace(&mut self.taste.depth, 0);
        self.assign(unit);
        self.taste.depth = depth;
    }

    /// The most trips that another loop may make.
    fn room(&self) -> usize {
        (MOST_TRIPS / self.region.trips).max(1)
    }

    /// An `affine.for`. The loop of one unit may have a claim, and then goes up in ones from 0.
    fn counted(
        &mut self,
        who: Who,
        below: usize,
        claim: Option<(usize, String)>,
        body: impl FnOnce(&mut Self),
    ) {
        let (name, outer) = (self.name("%i"), self.count(who));
        let bounds = match (self.between(0..=11), outer) {
            _ if claim.is_some() => format!("0 to {below}"),
            (0, _) => format!("1 to {below}"),
            (1, _) => format!("0 to {below} step {}", 2 + below % 2),
            (2, Some(outer)) if outer.is_affine => {
                format!("affine_map<(d0) -> (d0)>({}) to {below}", outer.name)
            }
            _ => format!("0 to {below}"),
        };
        self.line(who, format!("affine.for {name} = {bounds} {{"));
        self.for_body(Count { name, below, is_affine: true, who }, claim, body);
    }

    /// An `scf.for` whose end comes from data.
    fn computed(&mut self, who: Who, below: usize, body: impl FnOnce(&mut Self)) {
        let upper = self.bound(who, below);
        let [lower, step] = [self.pick(&[0, 0, 0, 1]), self.pick(&[1, 1, 1, 2, 3])]
            .map(|it| self.literal(who, it, WORD));
        let [lower, upper, step] = [lower, upper, step].map(|it| self.index(who, &it));
        let name = self.name("%i");
        self.line(who, format!("scf.for {name} = {lower} to {upper} step {step} {{"));
        self.for_body(Count { name, below, is_affine: false, who }, None, body);
    }

    /// A word from 0 to `most` that is the same for all.
    fn bound(&mut self, who: Who, most: usize) -> String {
        match who.alone() {
            None if self.one_in(2) => self.agree(who, most + 1),
            _ => self.below(who, most + 1, 0),
        }
    }

    fn for_body(
        &mut self,
        count: Count,
        claim: Option<(usize, String)>,
        body: impl FnOnce(&mut Self),
    ) {
        let (who, trips, name) = (count.who, count.below, count.name[1..].to_owned());
        let weight = self.iterate(trips, |it| {
            it.region.counts.push(count);
            body(it);
        });
        for unit in who.units() {
            let mut attributes = vec![format!("loop_name = \"{name}\"")];
            attributes.extend(claim.clone().filter(|it| it.0 == unit).map(|it| it.1));
            let interval = self.rarely(4, |it| it.between(0..=3));
            let interval = interval.filter(|&it| it == 0 || weight <= MOST_UNROLLED);
            attributes.extend(interval.map(|it| format!("pipeline_ii = {it} : ui32")));
            let factor = self.rarely(6, |it| it.pick(&[0, 2, 2, 3, 4]));
            let copies = |factor| if factor == 0 { trips } else { factor };
            let factor = factor.filter(|&it| copies(it) * weight <= MOST_UNROLLED);
            attributes.extend(factor.map(|it| format!("unroll = {it} : i32")));
            if self.taste.kind == Kind::Racy {
                attributes.extend(self.rarely(6, |_| "pipeline_style = \"stall\"".into()));
            }
            self.line(Who::only(unit), format!("}} {{{}}}", attributes.join(", ")));
        }
    }

    /// Writes a `while` loop, which the data may end early.
    fn while_loop(&mut self, who: Who, most: usize, body: impl FnOnce(&mut Self)) {
        let zero = self.literal(who, 0, WORD);
        let counter = self.variable(who, WORD, &zero);
        let test = |it: &mut Self| {
            let count = it.load(who, &counter);
            it.remember(who, &count, WORD);
            let early = it.less(who, &count, most);
            let lucky = it.part(|it| {
                let word = it.bound(who, 15);
                let lucky = it.less(who, &word, 14);
                it.arith(who, "andi", &early, &lucky, BOOL)
            });
            lucky.unwrap_or(early)
        };
        self.spin(who, test, |it| {
            it.iterate(most, |it| {
                let count = it.load(who, &counter);
                it.remember(who, &count, WORD);
                let next = it.by(who, "addi", &count, 1);
                it.store(who, &counter, &next);
                body(it);
            });
        });
    }

    /// An `scf.while` that goes on as long as `test` is true.
    pub(super) fn spin(
        &mut self,
        who: Who,
        test: impl FnOnce(&mut Self) -> String,
        body: impl FnOnce(&mut Self),
    ) {
        self.line(who, "scf.while : () -> () {");
        self.scoped(|it| {
            let more = test(it);
            it.line(who, format!("scf.condition({more})\n}} do {{"));
        });
        self.scoped(body);
        self.line(who, "scf.yield\n}");
    }

    /// Writes a body that runs up to `trips` times, and gives the weight of one.
    fn iterate(&mut self, trips: usize, body: impl FnOnce(&mut Self)) -> usize {
        let before = self.weight;
        self.region.trips *= trips;
        self.scoped(body);
        self.region.trips /= trips;
        let weight = self.weight - before;
        self.weight = before + weight * trips;
        weight
    }
}
