//! A blocking design that finishes in the simulator finishes in RTL with the same values.
//!
//! Each design is made of pairs of units. The two of a pair have the same outer control flow, and
//! each exchange has one place in it, so they cannot deadlock at any depth. `ALLO_SIM_RTL_SEEDS`
//! says how many designs to try.

use allo_sim_cosim::{Ending, Options};
use allo_sim_ir::{Design, Partition};
use allo_sim_schedule::Library;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Hardware, have, lower, words};

const PAIRS: usize = 3;
const ARRAY: &str = "memref<16xi32>";
const STREAM: &str = "!allo.stream<i32, 2>";

#[test]
fn random_designs_give_the_simulators_values_however_they_are_stalled_and_scrambled() {
    if !have("verilator") {
        return;
    }
    let seeds = std::env::var("ALLO_SIM_RTL_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (mut design, mut library) = (lower(&text(&mut random)), Library::default());
        direct(&mut design, &mut library, &mut random);
        let mut array = |_| words((0..16).map(|_| random.random::<u32>().into()));
        let calls: Vec<Vec<_>> =
            (0..8).map(|_| (0..design.arguments.len()).map(&mut array).collect()).collect();
        let hardware = Hardware::with(design, &library);
        let wanted = hardware.simulate(&calls);
        assert!(wanted.iter().all(|call| call.ending == allo_sim_sim::Ending::Finished));
        let mut traces = Vec::new();
        for disturb in [None, Some(1), Some(2)] {
            let options = Options { stalls: disturb, scramble: disturb, ..Options::default() };
            let found = hardware.run(&calls, options);
            for (found, wanted) in found.iter().zip(&wanted) {
                assert_eq!(found.ending, Ending::Finished, "seed {seed}, {options:?}");
                let pairs = found.arguments.iter().zip(&wanted.arguments);
                let differing = pairs.enumerate().find(|(_, it)| it.0 != it.1).map(|it| it.0);
                assert_eq!(differing, None, "seed {seed}, {options:?}");
                let tokens = found.trace.streams.values().map(|it| it.elements.len() as u64);
                assert_eq!(tokens.sum::<u64>(), wanted.tokens);
            }
            traces.push(found.into_iter().map(|call| call.trace).collect::<Vec<_>>());
        }
        assert!(traces[0] != traces[1] && traces[1] != traces[2], "the stalls moved no token");
        hardware.lint();
        println!("seed {seed}: ok");
    }
}

/// Chooses what changes the hardware and no result.
fn direct(design: &mut Design, library: &mut Library, random: &mut ChaCha8Rng) {
    use Partition::{Block, Complete, Cyclic};
    let partitions = [Complete, Cyclic { banks: 2 }, Cyclic { banks: 3 }, Block { size: 6 }];
    for memory in design.memories.values_mut().filter(|memory| memory.shape.len() == 1) {
        if random.random_ratio(1, 5) {
            memory.partition = vec![*partitions.choose(random).unwrap()];
        }
    }
    design.streams.values_mut().for_each(|stream| stream.depth = random.random_range(1..4));
    for unit in design.units.values_mut() {
        unit.body.walk_mut(&mut |op| match (op.loop_info_mut(), random.random_range(0..16)) {
            (Some(info), ii @ 0..3) => info.pipeline_ii = Some(ii),
            (Some(info), 3) => info.unroll = Some(2),
            _ => {}
        });
    }
    for (operator, most) in [("mul", 5), ("div", 8), ("add", 1), ("compare", 1)] {
        if random.random_ratio(most, 6.max(most)) {
            library.set_latency(operator, random.random_range(0..=most)).unwrap();
        }
    }
}

fn text(random: &mut ChaCha8Rng) -> String {
    let (mut units, mut arguments, mut calls) = (String::new(), String::new(), String::new());
    for pair in 0..PAIRS {
        let mut writer = Writer { random, texts: Default::default(), names: 0, counts: Vec::new() };
        writer.pair();
        for (side, body) in writer.texts.iter().enumerate() {
            let (other, unit) = (1 - side, format!("{pair}_{side}"));
            units += &format!(
                "func.func @unit{unit}(%in: {ARRAY}, %out: {ARRAY}, %shared: {ARRAY}, %to: {STREAM}, \
                 %from: {STREAM}, %own: {STREAM}) attributes {{df.kernel}} {{\n{body}return\n}}\n"
            );
            arguments += &format!(", %out{unit}: {ARRAY}");
            let open = |name| {
                format!(
                    "%{name}{unit} = allo.stream_construct() {{name = \"{name}{unit}\"}} : {STREAM}\n"
                )
            };
            calls = open("to") + &open("own") + &calls;
            calls += &format!(
                "call @unit{unit}(%in, %out{unit}, %shared{pair}, %to{unit}, %to{pair}_{other}, %own{unit}) \
                 : ({ARRAY}, {ARRAY}, {ARRAY}, {STREAM}, {STREAM}, {STREAM}) -> ()\n"
            );
        }
        arguments += &format!(", %shared{pair}: {ARRAY}");
    }
    format!(
        "module {{\n{units}func.func @top(%in: {ARRAY}{arguments}) attributes {{dataflow}} {{\n{calls}return\n}}\n}}"
    )
}

/// Writes the bodies of the two units of a pair.
struct Writer<'a> {
    random: &'a mut ChaCha8Rng,
    texts: [String; 2],
    names: usize,
    /// The counts of the loops around, as `i32`.
    counts: Vec<String>,
}

const BOTH: &[usize] = &[0, 1];

impl Writer<'_> {
    fn pair(&mut self) {
        for number in 0..17 {
            self.line(BOTH, &format!("%c{number} = arith.constant {number} : i32"));
        }
        self.line(BOTH, &format!("%local = memref.alloc() {{name = \"local\"}} : {ARRAY}"));
        self.line(BOTH, &format!("linalg.fill ins(%c5 : i32) outs(%local : {ARRAY})"));
        for k in 0..3 {
            self.line(BOTH, &format!("%x{k} = memref.alloc() {{name = \"x{k}\"}} : memref<i32>"));
            self.line(BOTH, &format!("affine.store %c{k}, %x{k}[] : memref<i32>"));
        }
        (0..2).for_each(|_| self.repeat(BOTH, 2));
        // Every variable and every word reaches the output.
        self.line(BOTH, "affine.for %end = 0 to 16 {");
        let mut sum = self.value(BOTH, &format!("memref.load %out[%end] : {ARRAY}"));
        let loads = (0..3).map(|k| format!("affine.load %x{k}[] : memref<i32>"));
        for load in loads.chain([format!("memref.load %local[%end] : {ARRAY}")]) {
            let term = self.value(BOTH, &load);
            sum = self.binary(BOTH, "addi", &sum, &term);
        }
        self.line(BOTH, &format!("memref.store {sum}, %out[%end] : {ARRAY}\n}}"));
    }

    fn line(&mut self, who: &[usize], line: &str) {
        who.iter().for_each(|&side| self.texts[side] += &format!("{line}\n"));
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn value(&mut self, who: &[usize], operation: &str) -> String {
        let name = self.name();
        self.line(who, &format!("{name} = {operation}"));
        name
    }

    fn binary(&mut self, who: &[usize], op: &str, a: &str, b: &str) -> String {
        self.value(who, &format!("arith.{op} {a}, {b} : i32"))
    }

    fn constant(&mut self, below: u32) -> String {
        format!("%c{}", self.random.random_range(0..below))
    }

    /// An element of `array`, by a count or by data.
    fn element(&mut self, who: &[usize], array: &str, depth: u32) -> String {
        let index = match self.counts.choose(self.random).cloned() {
            Some(count) if self.random.random() => {
                let offset = self.constant(4);
                self.binary(who, "addi", &count, &offset)
            }
            _ => {
                let (value, mask) =
                    (self.number(who, depth), *["%c3", "%c15"].choose(self.random).unwrap());
                self.binary(who, "andi", &value, mask)
            }
        };
        let index = self.value(who, &format!("arith.index_cast {index} : i32 to index"));
        format!("%{array}[{index}] : {ARRAY}")
    }

    /// For both units it is the same number.
    fn number(&mut self, who: &[usize], depth: u32) -> String {
        let (alone, variable) = (who.len() == 1, self.random.random_range(0..3));
        match self.random.random_range(0..if depth == 0 { 3 } else { 9 }) {
            0 | 1 if alone => self.value(who, &format!("affine.load %x{variable}[] : memref<i32>")),
            0..3 => self.counts.choose(self.random).cloned().unwrap_or_else(|| self.constant(17)),
            3..6 => {
                let arrays = &["in", "local", "local", "out"][..if alone { 4 } else { 1 }];
                let array = arrays.choose(self.random).unwrap();
                let element = self.element(who, array, depth - 1);
                self.value(who, &format!("memref.load {element}"))
            }
            _ => {
                let [a, mut b] = [0; 2].map(|_| self.number(who, depth - 1));
                let op =
                    *["addi", "subi", "xori", "muli", "muli", "remsi"].choose(self.random).unwrap();
                if op == "remsi" {
                    b = self.binary(who, "ori", &b, "%c5");
                }
                self.binary(who, op, &a, &b)
            }
        }
    }

    /// True for about `eighths` of the numbers.
    fn condition(&mut self, who: &[usize], eighths: u32) -> String {
        let number = self.number(who, 2);
        let low = self.binary(who, "andi", &number, "%c7");
        self.value(who, &format!("arith.cmpi slt, {low}, %c{eighths} : i32"))
    }

    /// Mixes `value` into a variable or a word, so that an error lasts.
    fn keep(&mut self, who: &[usize], value: &str) {
        let target = match *["local", "out", "", ""].choose(self.random).unwrap() {
            "" => format!("%x{}[] : memref<i32>", self.random.random_range(0..3)),
            array => self.element(who, array, 1),
        };
        let mut new = value.to_owned();
        if self.random.random_ratio(3, 4) {
            let old = self.value(who, &format!("memref.load {target}"));
            let tripled = self.binary(who, "muli", &old, "%c3");
            new = self.binary(who, "addi", &tripled, value);
        }
        self.line(who, &format!("memref.store {new}, {target}"));
    }

    fn send(&mut self, from: usize, streams: [&str; 2]) {
        let (token, to) =
            (self.number(&[from], 2), if streams[0] == "own" { from } else { 1 - from });
        self.line(
            &[from],
            &format!("allo.stream_put(%{}, [], {token}) : {STREAM} contains i32", streams[0]),
        );
        let token =
            self.value(&[to], &format!("allo.stream_get(%{}, []) : {STREAM} -> i32", streams[1]));
        self.keep(&[to], &token);
    }

    fn block(&mut self, who: &[usize], depth: u32) {
        for _ in 0..self.random.random_range(1..5) {
            let side = *who.choose(self.random).unwrap();
            let some = if self.random.random_ratio(1, 4) { &[side] } else { who };
            match self.random.random_range(0..16) {
                0..6 if who.len() == 2 => self.send(side, ["to", "from"]),
                6 if who.len() == 2 => {
                    let (value, element) =
                        (self.number(&[side], 1), self.element(&[side], "shared", 1));
                    self.line(&[side], &format!("memref.store {value}, {element}"));
                    self.send(side, ["to", "from"]);
                    let element = self.element(&[1 - side], "shared", 1);
                    let value = self.value(&[1 - side], &format!("memref.load {element}"));
                    self.keep(&[1 - side], &value);
                    self.send(1 - side, ["to", "from"]);
                }
                7 => self.send(side, ["own", "own"]),
                8 | 9 if depth > 0 => {
                    let condition = self.condition(some, 4);
                    self.line(some, &format!("scf.if {condition} {{"));
                    self.block(some, depth - 1);
                    self.line(some, "} else {");
                    self.block(some, 0);
                    self.line(some, "}");
                }
                10 if depth > 0 => self.repeat(some, depth - 1),
                _ => {
                    let value = self.number(&[side], 2);
                    self.keep(&[side], &value);
                }
            }
        }
    }

    /// A loop whose count stays below 12.
    fn repeat(&mut self, who: &[usize], depth: u32) {
        let (name, kind) = (self.name(), self.random.random_range(0..4));
        let count = if kind == 0 {
            self.line(who, &format!("{name} = memref.alloc() : memref<i32>"));
            self.line(
                who,
                &format!("affine.store %c0, {name}[] : memref<i32>\nscf.while : () -> () {{"),
            );
            let count = self.value(who, &format!("affine.load {name}[] : memref<i32>"));
            self.counts.push(count.clone());
            let lucky = self.condition(who, 7);
            self.counts.pop();
            let early = self.value(who, &format!("arith.cmpi slt, {count}, %c11 : i32"));
            let both = self.value(who, &format!("arith.andi {lucky}, {early} : i1"));
            self.line(who, &format!("scf.condition({both})\n}} do {{"));
            let count = self.value(who, &format!("affine.load {name}[] : memref<i32>"));
            let next = self.binary(who, "addi", &count, "%c1");
            self.line(who, &format!("affine.store {next}, {name}[] : memref<i32>"));
            count
        } else {
            let number = self.number(who, 1);
            let upper =
                if kind == 1 { self.binary(who, "andi", &number, "%c11") } else { "%c12".into() };
            let step = format!("%c{}", self.random.random_range(1..3));
            let [lower, upper, step] = [self.constant(3), upper, step]
                .map(|it| self.value(who, &format!("arith.index_cast {it} : i32 to index")));
            self.line(who, &format!("scf.for {name} = {lower} to {upper} step {step} {{"));
            self.value(who, &format!("arith.index_cast {name} : index to i32"))
        };
        self.counts.push(count);
        self.block(who, depth);
        self.counts.pop();
        self.line(who, if kind == 0 { "scf.yield\n}" } else { "}" });
    }
}
