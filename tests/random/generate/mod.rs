//! Writes random designs as Allo would print them.
//!
//! A region is written as one sequential program, in which each line belongs to some of its units.
//! Control flow that several units share depends only on values that they all have, and a `put` and
//! its `get` have one place in that program. So there is an order in which all of them finish, and
//! unless the design is [`Kind::Racy`] every order gives the same result.
//!
//! Each [part](Writer::part) of a design has random numbers of its own, and may be left out. What
//! remains is still well formed and hardly changes, which is all that shrinking needs.
//!
//! Six seeds in eight give a general design. One is portable: it has no probe and no float that
//! Catapult lacks, and only those go through Catapult's C++. One is racy: it keeps the answers of
//! probes, drops tokens, reads memory unguarded and has pipelines that stall, so only the timed
//! engine and Verilator run it. Loops that name no style are made to drain.
//!
//! The designs have integers of 1 to 200 bits, fixed point and floats; nested loops, branches and
//! calls; up to four units, with feedback, retries and block tokens; processes over FIFOs of `to`;
//! partitions, tables and `Stateful`s; undefined values; directives and true claims; and stretches
//! long enough for the engines to optimise. They have no faults, views, structs, tensors, results
//! or pins, and no `linalg` but `fill`.

pub(super) use processes::in_order;

mod loops;
mod memories;
mod processes;
mod regions;
mod statements;
mod streams;
mod types;
mod undefined;
mod values;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::regions::Region;
use self::types::Ty;
use super::case::{Case, Kind};

const CALLS: u64 = 2;

/// The designs of `seeds`, which are of one kind, under one top. With it come the parts that it
/// still has, the outermost first.
pub(super) fn generate(seeds: &[u64], left_out: &BTreeSet<u64>) -> (Case, Vec<u64>) {
    let mut writer = Writer {
        random: ChaCha8Rng::seed_from_u64(seeds[0]),
        left_out,
        parts: Vec::new(),
        nesting: 0,
        names: 0,
        weight: 0,
        module: String::new(),
        functions: Vec::new(),
        things: Vec::new(),
        taste: Taste::default(),
        region: Region::default(),
    };
    let latencies = writer.latencies();
    let arguments = writer.top(seeds);
    let call = |call| arguments.iter().map(|&it| writer.things[it].contents(call)).collect();
    let (calls, text) = ((0..CALLS).map(call).collect(), indented(&writer.module));
    writer.parts.sort_by_key(|it| it.0);
    let parts = writer.parts.iter().map(|it| it.1).collect();
    (Case { kind: Kind::of(seeds[0]), latencies, calls, text }, parts)
}

struct Writer<'a> {
    random: ChaCha8Rng,
    left_out: &'a BTreeSet<u64>,
    /// Each with the number of parts around it.
    parts: Vec<(u32, u64)>,
    nesting: u32,
    names: usize,
    /// The lines so far, were every loop unrolled.
    weight: usize,
    module: String,
    functions: Vec<Function>,
    things: Vec<Thing>,
    taste: Taste,
    region: Region,
}

/// What one design is made of. A design with a few features has more of each.
#[derive(Clone, Default)]
struct Taste {
    kind: Kind,
    types: Vec<Ty>,
    /// The most statements in a block.
    length: usize,
    /// How deep an expression is.
    depth: u32,
    polls: bool,
    /// The design has only what a compiler may vectorise.
    is_regular: bool,
    /// Which of several units that are alike is being written.
    copy: u64,
}

#[derive(Default)]
struct Function {
    body: String,
    uses: BTreeSet<usize>,
}

/// A memory, a stream or a scalar argument. It is declared only if it is used, and is handed down
/// from its owner to each function that uses it, under one name.
#[derive(Clone, Default)]
struct Thing {
    name: String,
    /// The whole type, as MLIR spells it.
    spelling: String,
    element: Ty,
    shape: Vec<usize>,
    /// The function that declares it. An argument of the top has none.
    owner: Option<usize>,
    declaration: String,
    /// The declaration that a global needs in the module.
    global: String,
    /// The seed of an argument's contents.
    seed: u64,
}

/// Some units of the region, a bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Who(u8);

impl Who {
    fn only(unit: usize) -> Self {
        Self(1 << unit)
    }

    fn units(self) -> Vec<usize> {
        (0..8).filter(|unit| self.0 >> unit & 1 == 1).collect()
    }

    fn alone(self) -> Option<usize> {
        self.0.is_power_of_two().then(|| self.0.ilog2() as usize)
    }

    fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl Writer<'_> {
    /// Writes something that the design can do without.
    fn part<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let id = self.random.random();
        if self.left_out.contains(&id) {
            return None;
        }
        self.parts.push((self.nesting, id));
        let outer = std::mem::replace(&mut self.random, ChaCha8Rng::seed_from_u64(id));
        self.nesting += 1;
        let written = write(self);
        self.nesting -= 1;
        self.random = outer;
        Some(written)
    }

    /// Does what [`Self::part`] does, one time in `times`.
    fn rarely<T>(&mut self, times: usize, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.one_in(times) { self.part(write) } else { None }
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.between(1..=times) == 1
    }

    fn between(&mut self, range: RangeInclusive<usize>) -> usize {
        self.random.random_range(range)
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among.choose(&mut self.random).unwrap().clone()
    }

    /// One of the last three. It draws once however many there are, so that later choices stay put.
    fn recent<T>(&mut self, mut among: Vec<T>) -> Option<T> {
        let back = self.pick(&[0, 0, 1, 2]) % among.len().max(1);
        among.truncate(among.len() - back);
        among.pop()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, who: Who, line: impl AsRef<str>) {
        self.weight += 1;
        for unit in who.units() {
            let body = &mut self.functions[self.region.units[unit].function].body;
            body.extend([line.as_ref(), "\n"]);
        }
    }

    /// Gives the name of the result.
    fn op(&mut self, who: Who, operation: String) -> String {
        let name = self.name("%");
        self.line(who, format!("{name} = {operation}"));
        name
    }

    /// Returns the thing's name and its type.
    fn touch(&mut self, who: Who, thing: usize) -> (String, String) {
        for unit in who.units() {
            self.functions[self.region.units[unit].function].uses.insert(thing);
        }
        (format!("%{}", self.things[thing].name), self.things[thing].spelling.clone())
    }

    fn add(&mut self, thing: Thing) -> usize {
        self.things.push(thing);
        self.things.len() - 1
    }

    fn open(&mut self) -> usize {
        self.functions.push(Function::default());
        self.functions.len() - 1
    }

    /// Prints a function. Gives its parameters, and a call of it.
    fn close(&mut self, function: usize, stem: &str, attributes: &str) -> (Vec<usize>, String) {
        let (name, Function { body, uses }) =
            (self.name(stem), std::mem::take(&mut self.functions[function]));
        let (own, parameters): (Vec<_>, Vec<_>) =
            uses.into_iter().partition(|&it| self.things[it].owner == Some(function));
        let list = |spell: fn(&Thing) -> String| {
            parameters.iter().map(|&it| spell(&self.things[it])).collect::<Vec<_>>().join(", ")
        };
        let heading = list(|it| format!("%{}: {}", it.name, it.spelling));
        let [names, types] = [list(|it| format!("%{}", it.name)), list(|it| it.spelling.clone())];
        self.module.extend(own.iter().map(|&it| &*self.things[it].global));
        self.module += &format!("func.func @{name}({heading}) attributes {{{attributes}}} {{\n");
        self.module.extend(own.iter().map(|&it| &*self.things[it].declaration));
        self.module.extend([&body, "return\n}\n"]);
        (parameters, format!("func.call @{name}({names}) : ({types}) -> ()\n"))
    }

    fn call(&mut self, caller: usize, (parameters, call): (Vec<usize>, String)) {
        self.functions[caller].uses.extend(parameters);
        self.functions[caller].body += &call;
    }

    fn latencies(&mut self) -> Vec<(String, u32)> {
        let slow = [("mul", 5), ("div", 8), ("fadd", 4), ("fmul", 4), ("fconvert", 2), ("fcmp", 2)];
        let quick = ["add", "compare", "select", "shift", "logic"].map(|it| (it, 1));
        let choose = |(operator, most): (&str, usize)| {
            self.rarely(4, |it| (operator.to_owned(), it.between(0..=most) as u32))
        };
        slow.into_iter().chain(quick).filter_map(choose).collect()
    }
}

fn indented(text: &str) -> String {
    let (mut indented, mut depth) = (String::new(), 0);
    for line in text.lines() {
        depth -= usize::from(line.starts_with('}'));
        indented.extend([&"  ".repeat(depth), line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
