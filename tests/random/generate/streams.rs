//! The ways in which units talk. All but one leave their streams as full as they found them.

use rand::seq::SliceRandom;

use super::memories::Place;
use super::types::{BOOL, Ty, WORD};
use super::{CALLS, Kind, Thing, Who, Writer};

#[derive(Clone, Copy)]
pub(super) struct Link {
    from: usize,
    to: usize,
    stream: usize,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Words,
    Numbers,
    Blocks,
    /// The stream holds tokens between one exchange and the next.
    Delay,
    /// Neither end ever waits.
    Lossy,
}

impl Writer<'_> {
    /// Plans a stream for each purpose from each unit to each, and a memory for each two.
    pub(super) fn wire(&mut self) {
        let (Some(owner), count) = (self.region.function, self.region.units.len()) else { return };
        for (from, to) in (0..count * count).map(|it| (it / count, it % count)) {
            for purpose in [Purpose::Words, Purpose::Numbers, Purpose::Blocks, Purpose::Lossy] {
                let depth = self.pick(&[1, 1, 2, 2, 2, 3, 4, 9, 16]);
                self.connect(from, to, purpose, depth);
            }
            if from < to {
                let (element, shape) =
                    (self.ty(), if self.one_in(4) { vec![] } else { self.shape() });
                let array = self.array("shared", element, &shape);
                let shared =
                    if self.one_in(2) { self.argument(array) } else { self.local(owner, array) };
                self.region.shared.push((Who(1 << from | 1 << to), shared));
            }
        }
    }

    pub(super) fn exchange(&mut self, who: Who) {
        let joins = |it: &&Link| who.includes(Who(1 << it.from | 1 << it.to));
        let lines = self.region.links.iter().filter(|it| it.purpose == Purpose::Delay);
        let lines = lines.filter(joins).copied().collect();
        match (self.recent(lines), self.ends(who)) {
            (Some(line), _) => self.shift(line),
            (None, (from, to)) => self.send(from, to),
        }
    }

    pub(super) fn send(&mut self, from: usize, to: usize) {
        let purpose = self.pick(&[Purpose::Words, Purpose::Numbers, Purpose::Numbers]);
        let link = self.link(from, to, purpose);
        self.produce(link);
        self.consume(link);
    }

    /// Sends a word, and gives its name in the unit that gets it.
    pub(super) fn pass(&mut self, from: usize, to: usize, word: &str) -> String {
        let link = self.link(from, to, Purpose::Words);
        self.put(link, word);
        self.get(link)
    }

    /// Puts two tokens and gets one, so that later entries to the region, and later calls, get old ones.
    pub(super) fn leave_token(&mut self, who: Who) {
        let (from, to) = self.ends(who);
        let link = self.connect(from, to, Purpose::Delay, CALLS as usize * self.region.trips + 1);
        self.region.links.pop();
        (0..2).for_each(|_| self.produce(link));
        self.consume(link);
    }

    /// One unit makes a word below `bound`, and tells the others. It has one name in all of them.
    pub(super) fn agree(&mut self, who: Who, bound: usize) -> String {
        let from = self.pick(&who.units());
        let (word, name) = (self.below(Who::only(from), bound, 1), self.name("%agreed"));
        for to in who.units() {
            let link = self.link(from, to, Purpose::Words);
            let told = (to != from).then(|| {
                self.put(link, &word);
                self.get(link)
            });
            let (told, zero) = (told.unwrap_or(word.clone()), self.literal(Who::only(to), 0, WORD));
            self.line(Who::only(to), format!("{name} = arith.addi {told}, {zero} : i32"));
        }
        name
    }

    /// A stream that starts with tokens, as in a feedback loop, and is drained at the end.
    pub(super) fn delay_line(&mut self, who: Who, depth: u32) {
        let ((from, to), tokens) = (self.ends(who), self.between(1..=3));
        let spare = self.between(0..=2);
        let line = self.connect(from, to, Purpose::Delay, tokens + spare);
        (0..tokens).for_each(|_| self.produce(line));
        self.part(|it| it.repeat(who, depth));
        self.part(|it| it.shift(line));
        (0..tokens).for_each(|_| self.consume(line));
        self.region.links.pop();
    }

    pub(super) fn send_block(&mut self, who: Who) {
        let (from, to) = self.ends(who);
        let link = self.link(from, to, Purpose::Blocks);
        let Thing { element, shape, .. } = self.things[link.stream].clone();
        let buffer = self.memory("buffer", element, &shape);
        let buffer = self.local(self.region.units[from].function, buffer);
        (0..2).for_each(|_| _ = self.part(|it| it.assign_to(from, buffer)));
        let (name, spelling) = self.touch(Who::only(from), buffer);
        let (stream, ty) = self.touch(Who::only(from), link.stream);
        let put = format!("allo.stream_put({stream}, [], {name}) : {ty} contains {spelling}");
        self.line(Who::only(from), put);
        self.rarely(2, |it| it.assign_to(from, buffer));

        let (who, block) = (Who::only(to), self.memory("block", element, &shape));
        self.touch(who, link.stream);
        self.line(
            who,
            format!("%{} = allo.stream_get({stream}, []) : {ty} -> {spelling}", block.name),
        );
        let block = self.add(Thing { owner: Some(self.region.units[to].function), ..block });
        (0..2).for_each(|_| _ = self.part(|it| it.copy_out(to, block)));
    }

    /// Two units use one memory in turn, and tokens say whose turn it is.
    pub(super) fn hand_over(&mut self, who: Who) {
        let (first, second) = self.ends(who);
        let pair = Who(1 << first | 1 << second);
        let shared = self.region.shared.iter().find(|it| it.0 == pair).unwrap().1;
        for (from, to) in [(first, second), (second, first)] {
            self.rarely(1 + usize::from(from == first), |it| it.copy_out(from, shared));
            self.rarely(1 + usize::from(from == second), |it| it.assign_to(from, shared));
            self.send(from, to);
        }
    }

    /// A unit polls two streams in turn, until it has a token of each.
    pub(super) fn merge(&mut self, who: Who) {
        let (from, to) = self.ends(who);
        let other = self.pick(&who.units());
        let links = [self.link(from, to, Purpose::Words), self.link(other, to, Purpose::Numbers)];
        links.iter().for_each(|&link| self.produce(link));
        for (link, token) in links.iter().zip(self.poll(&links)) {
            self.keep(to, token, self.things[link.stream].element);
        }
    }

    /// A unit polls for so long that it falls asleep, and must wake where it would have been.
    pub(super) fn vigil(&mut self, who: Who) {
        let (from, to) = self.ends(who);
        let link = self.link(from, to, Purpose::Words);
        for _ in 0..2 {
            self.part(|it| {
                it.pause(from);
                it.produce(link);
                it.wait(to, |it| it.ask(to, link, "empty", BOOL));
                it.consume(link);
            });
        }
    }

    /// Something whose result depends on timing.
    pub(super) fn race(&mut self, who: Who) {
        let (from, to) = self.ends(who);
        let link = self.link(from, to, Purpose::Lossy);
        let ty = self.things[link.stream].element;
        self.part(|it| {
            let token = it.value(Who::only(from), ty, it.taste.depth);
            let sent = it.try_put(link, &token);
            it.keep(from, sent, BOOL);
        });
        self.part(|it| {
            let (token, came) = it.try_get(link);
            it.keep(to, token, ty);
            it.keep(to, came, BOOL);
        });
        for (unit, question) in [(from, "full"), (to, "empty")] {
            self.rarely(3, |it| {
                let purpose = it.pick(&[Purpose::Lossy, Purpose::Words]);
                let answer = it.ask(unit, it.link(from, to, purpose), question, BOOL);
                it.keep(unit, answer, BOOL);
            });
        }
        // It only reads, since two writes in one cycle have no order.
        let theirs = self.pick(&self.region.units[from].own.clone());
        if self.things[theirs].owner.is_none() {
            self.rarely(2, |it| it.copy_out(to, theirs));
        }
    }

    fn connect(&mut self, from: usize, to: usize, purpose: Purpose, depth: usize) -> Link {
        let element = if purpose == Purpose::Words { WORD } else { self.ty() };
        let (shape, token) = match purpose {
            Purpose::Blocks => {
                let shape = self.pick(&[&[2][..], &[3], &[5], &[2, 3]]);
                (shape.into(), self.memory("", element, shape).spelling)
            }
            _ => (vec![], element.to_string()),
        };
        let (name, spelling) = (self.name("stream"), format!("!allo.stream<{token}, {depth}>"));
        let declaration =
            format!("%{name} = allo.stream_construct() {{name = \"{name}\"}} : {spelling}\n");
        let owner = self.region.function;
        let thing =
            Thing { name, spelling, element, shape, owner, declaration, ..Thing::default() };
        let link = Link { from, to, stream: self.add(thing), purpose };
        self.region.links.push(link);
        link
    }

    fn link(&self, from: usize, to: usize, purpose: Purpose) -> Link {
        let mut links = self.region.links.iter();
        *links.find(|it| (it.from, it.to, it.purpose) == (from, to, purpose)).unwrap()
    }

    /// Two units, unless there is only one.
    pub(super) fn ends(&mut self, who: Who) -> (usize, usize) {
        let mut units = who.units();
        units.shuffle(&mut self.random);
        (units[0], units[units.len() - 1])
    }

    fn copy_out(&mut self, unit: usize, memory: usize) {
        let value = self.read(Who::only(unit), memory, 0);
        self.keep(unit, value, self.things[memory].element);
    }

    fn shift(&mut self, line: Link) {
        self.consume(line);
        self.produce(line);
    }

    fn produce(&mut self, link: Link) {
        let ty = self.things[link.stream].element;
        let token = self.value(Who::only(link.from), ty, self.taste.depth);
        self.put(link, &token);
    }

    fn consume(&mut self, link: Link) {
        let token = self.get(link);
        self.keep(link.to, token, self.things[link.stream].element);
    }

    /// Whether to wait by trying again, or by asking first, or neither.
    fn retries(&mut self) -> Option<bool> {
        self.rarely(3, |it| it.one_in(2)).filter(|_| self.taste.polls)
    }

    fn put(&mut self, link: Link, token: &str) {
        let (who, retries) = (Who::only(link.from), self.retries());
        match retries {
            Some(true) => {
                return self.wait(link.from, |it| {
                    let sent = it.try_put(link, token);
                    it.not(who, &sent)
                });
            }
            Some(false) => self.wait(link.from, |it| it.ask(link.from, link, "full", BOOL)),
            None => {}
        }
        let ((stream, ty), element) =
            (self.touch(who, link.stream), self.things[link.stream].element);
        self.line(who, format!("allo.stream_put({stream}, [], {token}) : {ty} contains {element}"));
    }

    fn get(&mut self, link: Link) -> String {
        match self.retries() {
            Some(true) => return self.poll(&[link]).remove(0),
            Some(false) => self.wait(link.to, |it| it.ask(link.to, link, "empty", BOOL)),
            None => {}
        }
        self.ask(link.to, link, "get", self.things[link.stream].element)
    }

    /// Spins while `test` is true. A racy design may count the misses, perhaps round and round.
    fn wait(&mut self, unit: usize, test: impl FnOnce(&mut Self) -> String) {
        let who = Who::only(unit);
        let misses = (self.taste.kind == Kind::Racy).then(|| {
            self.rarely(2, |it| {
                let zero = it.literal(who, 0, WORD);
                (it.variable(who, WORD, &zero), it.pick(&[2, 3, 4, 5, 16, 1 << 30]))
            })
        });
        let misses = misses.flatten();
        self.spin(who, test, |it| {
            misses.iter().for_each(|(counter, period)| it.step_round(who, counter, *period));
        });
        if let Some((counter, _)) = misses {
            let count = self.load(who, &counter);
            self.keep(unit, count, WORD);
        }
    }

    /// Tries each of `links` in turn until all have given a token.
    fn poll(&mut self, links: &[Link]) -> Vec<String> {
        let (unit, who) = (links[0].to, Who::only(links[0].to));
        let zeroed = |it: &mut Self, ty| {
            let zero = it.literal(who, 0, ty);
            it.variable(who, ty, &zero)
        };
        let types: Vec<_> = links.iter().map(|it| self.things[it.stream].element).collect();
        let slots: Vec<_> = types.iter().map(|&ty| [ty, BOOL].map(|ty| zeroed(self, ty))).collect();
        let turn = (links.len() > 1).then(|| zeroed(self, WORD));
        let lacks = |it: &mut Self, has: &Place| {
            let has = it.load(who, has);
            it.not(who, &has)
        };
        let test = |it: &mut Self| {
            let lacking: Vec<_> = slots.iter().map(|[_, has]| lacks(it, has)).collect();
            lacking.into_iter().reduce(|a, b| it.arith(who, "ori", &a, &b, BOOL)).unwrap()
        };
        self.spin(Who::only(unit), test, |it| {
            for (place, (&link, [token, has])) in links.iter().zip(&slots).enumerate() {
                if let Some(turn) = &turn {
                    let (now, lacking) = (it.load(who, turn), lacks(it, has));
                    let is_due = it.by(who, "cmpi eq,", &now, place);
                    let both = it.arith(who, "andi", &is_due, &lacking, BOOL);
                    it.line(who, format!("scf.if {both} {{"));
                }
                let (data, came) = it.try_get(link);
                it.store(who, token, &data);
                it.store(who, has, &came);
                turn.iter().for_each(|_| it.line(who, "}"));
            }
            turn.iter().for_each(|turn| it.step_round(who, turn, links.len() + 1));
        });
        slots.iter().map(|[token, _]| self.load(who, token)).collect()
    }

    fn step_round(&mut self, who: Who, counter: &Place, period: usize) {
        let count = self.load(who, counter);
        let next = self.by(who, "addi", &count, 1);
        let wrapped = self.by(who, "remui", &next, period);
        self.store(who, counter, &wrapped);
    }

    fn not(&mut self, who: Who, bit: &str) -> String {
        let no = self.literal(who, 0, BOOL);
        self.arith(who, "cmpi eq,", bit, &no, BOOL)
    }

    fn ask(&mut self, unit: usize, link: Link, question: &str, answer: Ty) -> String {
        let (stream, ty) = self.touch(Who::only(unit), link.stream);
        self.op(Who::only(unit), format!("allo.stream_{question}({stream}, []) : {ty} -> {answer}"))
    }

    fn try_put(&mut self, link: Link, token: &str) -> String {
        let (who, element) = (Who::only(link.from), self.things[link.stream].element);
        let (stream, ty) = self.touch(who, link.stream);
        let types = format!("{ty} contains {element} -> i1");
        self.op(who, format!("allo.stream_try_put({stream}, [], {token}) : {types}"))
    }

    fn try_get(&mut self, link: Link) -> (String, String) {
        let (who, element) = (Who::only(link.to), self.things[link.stream].element);
        let ((stream, ty), data, came) =
            (self.touch(who, link.stream), self.name("%data"), self.name("%success"));
        let operation = format!("allo.stream_try_get({stream}, []) : {ty} -> {element}, i1");
        self.line(who, format!("{data}, {came} = {operation}"));
        (data, came)
    }
}
