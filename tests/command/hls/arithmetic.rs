//! Random expressions at edge values, in C++ and in the simulator. `ALLO_SIM_CSIM_SEEDS` asks for more.

use std::fmt::Write;

use super::*;

const BINARY_OPS: [&str; 17] = [
    "addi",
    "subi",
    "muli",
    "andi",
    "ori",
    "xori",
    "shli",
    "shrsi",
    "shrui",
    "minsi",
    "maxui",
    "divsi",
    "divui",
    "remsi",
    "remui",
    "floordivsi",
    "ceildivsi",
];
const PREDICATES: [&str; 6] = ["eq", "ne", "slt", "sge", "ult", "ugt"];
const EDGES: usize = 9;

struct Generator<'a> {
    state: u64,
    widths: &'a [u32],
    floats: &'a [&'a str],
    text: String,
    values: usize,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        from[(self.state >> 33) as usize % from.len()]
    }

    fn define(&mut self, op: String) -> String {
        self.values += 1;
        _ = writeln!(self.text, "%v{} = {op}", self.values);
        format!("%v{}", self.values)
    }

    fn integer(&mut self, width: u32, depth: u32) -> String {
        let other = self.pick(self.widths);
        let op = match self.pick(if depth == 0 {
            &[0, 0, 0, 1]
        } else {
            &[2, 2, 3, 3, 3, 3, 4, 5, 0]
        }) {
            0 => {
                let count = self.pick(&["%i", "%j"]);
                format!("memref.load %edges{width}[{count}] : memref<{EDGES}xi{width}>")
            }
            1 => {
                let number = self.pick(&[-1, 1, 3, -7, 31, 32, 64, 100]);
                format!("arith.constant {} : i{width}", if width < 8 { number & 1 } else { number })
            }
            2 if other == width => return self.integer(width, depth),
            2 => {
                let cast = if other > width { "trunci" } else { self.pick(&["extsi", "extui"]) };
                format!("arith.{cast} {} : i{other} to i{width}", self.integer(other, depth - 1))
            }
            3 => {
                let (op, a) = (self.pick(&BINARY_OPS), self.integer(width, depth - 1));
                let mut b = self.integer(width, depth - 1);
                if op.contains("div") || op.contains("rem") {
                    let one = self.define(format!("arith.constant 1 : i{width}"));
                    b = self.define(format!("arith.maxui {b}, {one} : i{width}"));
                }
                format!("arith.{op} {a}, {b} : i{width}")
            }
            4 => {
                let (predicate, [a, b]) =
                    (self.pick(&PREDICATES), [0; 2].map(|_| self.integer(other, depth - 1)));
                let condition = self.define(format!("arith.cmpi {predicate}, {a}, {b} : i{other}"));
                let [a, b] = [0; 2].map(|_| self.integer(width, depth / 2));
                format!("arith.select {condition}, {a}, {b} : i{width}")
            }
            _ => {
                let (float, cast) = (self.pick(self.floats), self.pick(&["sitofp", "uitofp"]));
                let [a, b] = [0; 2].map(|_| {
                    let integer = self.integer(other, depth / 2);
                    self.define(format!("arith.{cast} {integer} : i{other} to {float}"))
                });
                let op = self.pick(&["addf", "mulf", "divf", "subf"]);
                let result = self.define(format!("arith.{op} {a}, {b} : {float}"));
                format!("arith.fptosi {result} : {float} to i{width}")
            }
        };
        self.define(op)
    }
}

/// Stores `count` expressions of each width, at every pair of edge values.
fn design(seed: u64, widths: &[u32], floats: &[&str], count: usize) -> String {
    let mut it = Generator { state: seed, widths, floats, text: String::new(), values: 0 };
    let results = |width: &u32| format!("memref<{EDGES}x{EDGES}x{count}xi{width}>");
    for &width in widths {
        _ = writeln!(it.text, "%edges{width} = memref.alloc() : memref<{EDGES}xi{width}>");
        let mut number = |number: i64| {
            let number = if width < 8 { number & ((1 << width) - 1) } else { number };
            it.define(format!("arith.constant {number} : i{width}"))
        };
        let [zero, one, ones, two, odd, negative, top] =
            [0, 1, -1, 2, 37, -6, i64::from(width.min(128)) - 1].map(&mut number);
        let least = it.define(format!("arith.shli {one}, {top} : i{width}"));
        let most = it.define(format!("arith.shrui {ones}, {one} : i{width}"));
        for (place, edge) in
            [zero, one, ones, two, odd, negative, top, least, most].iter().enumerate()
        {
            _ = writeln!(
                it.text,
                "affine.store {edge}, %edges{width}[{place}] : memref<{EDGES}xi{width}>"
            );
        }
    }
    _ = writeln!(it.text, "affine.for %i = 0 to {EDGES} {{ affine.for %j = 0 to {EDGES} {{");
    for (width, place) in
        widths.iter().flat_map(|width| (0..count).map(move |place| (width, place)))
    {
        let value = it.integer(*width, 1 + place as u32 % 3);
        _ = writeln!(
            it.text,
            "affine.store {value}, %out{width}[%i, %j, {place}] : {}",
            results(width)
        );
    }
    let parameters: Vec<String> =
        widths.iter().map(|it| format!("%out{it}: {}", results(it))).collect();
    format!("func.func @top({}) {{\n{}}} }}\nreturn\n}}\n", parameters.join(", "), it.text)
}

fn agrees(target: &str, widths: &[u32], floats: &[&str], count: usize, flags: &str) {
    let seeds = std::env::var("ALLO_SIM_CSIM_SEEDS").map_or(1, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let folder = Folder::new();
        folder.write("random.mlir", design(seed, widths, floats, count));
        let mut command = folder.command(&format!("cosim random.mlir --csim={target} --json"));
        report(command.env("CXXFLAGS", flags).assert(), "finished");
    }
}

#[test]
fn native_arithmetic_is_exact_and_has_no_undefined_behaviour() {
    let flags = "-O0 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all";
    agrees("vitis", &[1, 8, 16, 32, 64], &["f16", "bf16", "f32", "f64"], 90, flags);
}

#[test]
fn odd_and_wide_arithmetic_is_exact_in_both_vendors_classes() {
    if have_headers() {
        agrees("vitis", &[1, 5, 32, 33, 64, 65, 130], &["f32", "f64"], 36, "-O0");
        agrees("catapult", &[1, 5, 33, 64, 100], &["f32", "f64"], 18, "-O0");
    }
}
