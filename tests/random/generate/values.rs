//! Expressions. One that is written for several units has the same value in each.

use super::regions::Known;
use super::types::{BOOL, Ty, WORD};
use super::{Kind, Who, Writer};

const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

impl Writer<'_> {
    pub(super) fn value(&mut self, who: Who, ty: Ty, depth: u32) -> String {
        let written = self.part(|it| match if depth == 0 { 0 } else { it.between(0..=9) } {
            0 | 1 => it.leaf(who, ty, depth),
            2 => {
                let from = it.ty();
                let value = it.value(who, from, depth - 1);
                it.convert(who, value, from, ty)
            }
            _ => {
                let first = it.value(who, ty, depth - 1);
                it.part(|it| it.operate(who, &first, ty, depth - 1)).unwrap_or(first)
            }
        });
        written.unwrap_or_else(|| self.literal(who, 1, ty))
    }

    /// Lets later expressions of the block use `name`.
    pub(super) fn remember(&mut self, who: Who, name: &str, ty: Ty) {
        self.region.known.push(Known { name: name.into(), ty, who });
    }

    pub(super) fn condition(&mut self, who: Who, depth: u32) -> String {
        if self.one_in(3) {
            let (low, limit) = (self.below(who, 8, depth), self.between(1..=7));
            return self.less(who, &low, limit);
        }
        let ty = self.ty();
        let [a, b] = [depth, 0].map(|depth| self.value(who, ty, depth));
        let (op, predicate) = match ty {
            Ty::Int(_) => ("arith.cmpi", self.pick(&PREDICATES)),
            Ty::Fixed { .. } => ("allo.cmp_fixed", self.pick(&PREDICATES)),
            Ty::Float(_) => {
                ("arith.cmpf", self.pick(&["oeq", "one", "olt", "ole", "ogt", "uge", "une", "uno"]))
            }
        };
        self.op(who, format!("{op} {predicate}, {a}, {b} : {ty}"))
    }

    /// A word from 0 up to `bound`, under a name of its own.
    pub(super) fn below(&mut self, who: Who, bound: usize, depth: u32) -> String {
        let value = self.value(who, WORD, depth);
        if bound.is_power_of_two() {
            self.by(who, "andi", &value, bound - 1)
        } else {
            self.by(who, "remui", &value, bound)
        }
    }

    /// An operation on a word and a constant.
    pub(super) fn by(&mut self, who: Who, op: &str, word: &str, constant: usize) -> String {
        let constant = self.literal(who, constant as i128, WORD);
        self.arith(who, op, word, &constant, WORD)
    }

    pub(super) fn less(&mut self, who: Who, word: &str, limit: usize) -> String {
        self.by(who, "cmpi slt,", word, limit)
    }

    pub(super) fn arith(&mut self, who: Who, op: &str, a: &str, b: &str, ty: Ty) -> String {
        self.op(who, format!("arith.{op} {a}, {b} : {ty}"))
    }

    pub(super) fn index(&mut self, who: Who, word: &str) -> String {
        self.op(who, format!("arith.index_cast {word} : i32 to index"))
    }

    pub(super) fn literal(&mut self, who: Who, number: i128, ty: Ty) -> String {
        let name = self.name("%c");
        self.line(who, literal(&name, number, ty));
        name
    }

    /// A sum, or something else that loses neither operand.
    pub(super) fn mix(&mut self, who: Who, a: &str, b: &str, ty: Ty) -> String {
        match ty {
            Ty::Int(_) => {
                let op = self.pick(&["addi", "addi", "subi", "xori"]);
                self.arith(who, op, a, b, ty)
            }
            Ty::Fixed { .. } => self.fixed(who, "add", a, b, ty),
            Ty::Float(_) => self.arith(who, "addf", a, b, ty),
        }
    }

    pub(super) fn convert(&mut self, who: Who, value: String, from: Ty, to: Ty) -> String {
        let (signed, grows) = (!self.one_in(3), from.width() < to.width());
        let op = match (from, to) {
            _ if from == to => return value,
            (Ty::Int(_), Ty::Int(_)) if !grows => "arith.trunci",
            (Ty::Int(_), Ty::Int(_)) if signed => "arith.extsi",
            (Ty::Int(_), Ty::Int(_)) => "arith.extui",
            (Ty::Int(_), Ty::Float(_)) if signed => "arith.sitofp",
            (Ty::Int(_), Ty::Float(_)) => "arith.uitofp",
            (Ty::Float(_), Ty::Int(_)) if signed => "arith.fptosi",
            (Ty::Float(_), Ty::Int(_)) => "arith.fptoui",
            (Ty::Float(_), Ty::Float(_)) if from.width() == to.width() => {
                let single = Ty::Float(allo_sim_ir::Float::F32);
                let value = self.convert(who, value, from, single);
                return self.convert(who, value, single, to);
            }
            (Ty::Float(_), Ty::Float(_)) if grows => "arith.extf",
            (Ty::Float(_), Ty::Float(_)) => "arith.truncf",
            _ => {
                let [a, b] = [from, to].map(|ty| match ty {
                    Ty::Int(_) => "int",
                    Ty::Fixed { .. } => "fixed",
                    Ty::Float(_) => "float",
                });
                return self.op(who, format!("allo.{a}_to_{b}({value}) : {from} -> {to}"));
            }
        };
        self.op(who, format!("{op} {value} : {from} to {to}"))
    }

    fn constant(&mut self, who: Who, ty: Ty) -> String {
        let bits = ty.sample(&mut self.random);
        match ty {
            Ty::Int(_) => self.literal(who, bits ^ i128::from(self.taste.copy / 2), ty),
            Ty::Float(_) => self.op(who, format!("arith.constant 0x{bits:X} : {ty}")),
            Ty::Fixed { .. } => self.literal(who, bits % 100, ty),
        }
    }

    fn leaf(&mut self, who: Who, ty: Ty, depth: u32) -> String {
        let known = self.region.known.iter().filter(|it| it.who.includes(who)).cloned().collect();
        let (value, from) = match (self.between(0..=7), self.recent(known), self.count(who)) {
            (0, ..) => return self.constant(who, ty),
            (1..4, Some(known), _) => (known.name, known.ty),
            (4, _, Some(count)) => {
                let from = if matches!(ty, Ty::Int(_)) { ty } else { WORD };
                (self.op(who, format!("arith.index_cast {} : index to {from}", count.name)), from)
            }
            _ => {
                let mut readable = self.region.inputs.clone();
                if let Some(unit) = who.alone().map(|it| &self.region.units[it]) {
                    readable.extend(unit.own.iter().chain(&unit.table));
                }
                let memory = self.pick(&readable);
                (self.read(who, memory, depth.saturating_sub(1)), self.things[memory].element)
            }
        };
        self.convert(who, value, from, ty)
    }

    fn operate(&mut self, who: Who, a: &str, ty: Ty, depth: u32) -> String {
        let b = if self.one_in(4) { self.constant(who, ty) } else { self.value(who, ty, depth) };
        match ty {
            _ if self.one_in(10) => {
                let condition = self.condition(who, 0);
                self.op(who, format!("arith.select {condition}, {a}, {b} : {ty}"))
            }
            _ if !self.taste.is_regular && self.one_in(16) => self.guarded_read(who, a, ty),
            Ty::Int(width) => self.on_integers(who, a, &b, width),
            Ty::Fixed { .. } => self.on_fixed(who, a, &b, ty),
            Ty::Float(_) => self.on_floats(who, a, &b, ty),
        }
    }

    fn on_integers(&mut self, who: Who, a: &str, b: &str, width: u32) -> String {
        let (ty, last) = (Ty::Int(width), if self.taste.is_regular { 10 } else { 15 });
        match self.between(0..=last) {
            // Allo makes room for the whole result.
            0..4 => {
                let op = self.pick(&["addi", "subi", "muli"]);
                let wide = Ty::Int(if op == "muli" { 2 * width } else { width + 1 });
                let [a, b] = [a, b].map(|it| self.convert(who, it.into(), ty, wide));
                let mut result = self.arith(who, op, &a, &b, wide);
                if self.one_in(4) {
                    let amount = self.between(1..=(wide.width() - width) as usize);
                    let amount = self.literal(who, amount as i128, wide);
                    result = self.arith(who, "shrsi", &result, &amount, wide);
                }
                self.convert(who, result, wide, ty)
            }
            4..9 => {
                let sums = ["addi", "subi", "muli", "andi", "ori", "xori"];
                let op = self.pick(&[&sums[..], &["minsi", "minui", "maxsi", "maxui"]].concat());
                self.arith(who, op, a, b, ty)
            }
            9 | 10 => {
                let (op, amount) =
                    (self.pick(&["shli", "shrsi", "shrui"]), self.between(0..=width as usize));
                let mut amount = self.literal(who, amount as i128, ty);
                if self.one_in(2) {
                    let op = self.pick(&["andi", "andi", "ori"]);
                    amount = self.arith(who, op, b, &amount, ty);
                }
                self.arith(who, op, a, &amount, ty)
            }
            11 | 12 => self.divide(who, a, b, ty),
            13 if width <= 16 => {
                let reverse = format!("allo.bit_reverse({a} : {ty})");
                let others = ["absi", "ctpop", "ctlz"].map(|op| format!("math.{op} {a} : {ty}"));
                let operation = self.pick(&[&others[..], &[reverse]].concat());
                self.op(who, operation)
            }
            _ => self.slice(who, a, b, width),
        }
    }

    fn divide(&mut self, who: Who, a: &str, b: &str, ty: Ty) -> String {
        let op = self.pick(&["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi"]);
        let divisor = match self.between(0..=3) {
            3 => return self.guarded_division(who, op, a, b, ty),
            0 => {
                let bits = ty.sample(&mut self.random);
                self.literal(who, if bits == 0 { 1 } else { bits }, ty)
            }
            1 => {
                let one = self.literal(who, 1, ty);
                self.arith(who, "ori", b, &one, ty)
            }
            _ => {
                let zero = self.literal(who, 0, ty);
                let is_safe = self.arith(who, "cmpi ne,", b, &zero, ty);
                let result = self.op(who, format!("scf.if {is_safe} -> ({ty}) {{"));
                let quotient = self.arith(who, op, a, b, ty);
                self.line(who, format!("scf.yield {quotient} : {ty}\n}} else {{"));
                self.line(who, format!("scf.yield {a} : {ty}\n}}"));
                return result;
            }
        };
        self.arith(who, op, a, &divisor, ty)
    }

    /// Writes a slice whose ends may be known only at run time, and may lie beyond the word.
    fn slice(&mut self, who: Who, a: &str, b: &str, width: u32) -> String {
        let (ty, length) = (Ty::Int(width), self.between(1..=width as usize));
        let low = if self.one_in(3) {
            self.below(who, (width as usize).next_power_of_two(), 0)
        } else {
            let low = self.between(0..=width as usize - length);
            self.literal(who, low as i128, WORD)
        };
        let (high, field) = (self.by(who, "addi", &low, length - 1), Ty::Int(length as u32));
        let [high, low] = [high, low].map(|it| self.index(who, &it));
        if self.one_in(2) {
            let bits =
                self.op(who, format!("allo.get_slice({a} : {ty}, {high}, {low}) -> {field}"));
            let bits = self.convert(who, bits, field, ty);
            return self.mix(who, &bits, b, ty);
        }
        if self.one_in(3) {
            let bit = self.op(who, format!("allo.get_bit({b} : {ty}, {high}) -> {BOOL}"));
            return self
                .op(who, format!("allo.set_bit({a} : {ty}, {low}, {bit} : {BOOL}) -> {ty}"));
        }
        let bits = self.convert(who, b.into(), ty, field);
        self.op(who, format!("allo.set_slice({a} : {ty}, {high}, {low}, {bits} : {field}) -> {ty}"))
    }

    fn on_fixed(&mut self, who: Who, a: &str, b: &str, ty: Ty) -> String {
        match self.pick(&["add", "sub", "mul", "mul", "min", "max", "div", "shl", "shr"]) {
            "div" => {
                let [zero, one] = [0, 1].map(|it| self.literal(who, it, ty));
                let is_zero = self.op(who, format!("allo.cmp_fixed eq, {b}, {zero} : {ty}"));
                let divisor = self.op(who, format!("arith.select {is_zero}, {one}, {b} : {ty}"));
                self.fixed(who, "div", a, &divisor, ty)
            }
            op @ ("shl" | "shr") => {
                let amount = self.below(who, 8, 0);
                self.op(who, format!("allo.{op}_fixed({a}, {amount}) :({ty}, i32) -> {ty}"))
            }
            op => self.fixed(who, op, a, b, ty),
        }
    }

    fn fixed(&mut self, who: Who, op: &str, a: &str, b: &str, ty: Ty) -> String {
        self.op(who, format!("\"allo.{op}_fixed\"({a}, {b}) : ({ty}, {ty}) -> {ty}"))
    }

    /// Nothing here shows the sign or the payload of a NaN, on which back ends may differ.
    fn on_floats(&mut self, who: Who, a: &str, b: &str, ty: Ty) -> String {
        let op = match self.between(0..=if self.taste.kind == Kind::Portable { 6 } else { 9 }) {
            0..6 => self.pick(&["addf", "addf", "subf", "mulf", "mulf", "divf"]),
            6 => {
                let op = self.pick(&["arith.negf", "math.absf"]);
                return self.op(who, format!("{op} {a} : {ty}"));
            }
            7 => self.pick(&["minimumf", "maximumf", "minnumf", "maxnumf", "remf"]),
            8 => return self.op(who, format!("math.fma {a}, {b}, {a} : {ty}")),
            _ => {
                let op = self.pick(&["sqrt", "floor", "ceil", "round", "roundeven", "exp", "tanh"]);
                return self.op(who, format!("math.{op} {a} : {ty}"));
            }
        };
        self.arith(who, op, a, b, ty)
    }
}

/// The lines that make `name` that whole number, wrapped.
pub(super) fn literal(name: &str, number: i128, ty: Ty) -> String {
    match ty {
        BOOL => format!("{name} = arith.constant {}", number & 1 == 1),
        Ty::Int(width) => {
            let spare = 128 - width.min(128);
            format!("{name} = arith.constant {} : {ty}", number << spare >> spare)
        }
        Ty::Float(_) => format!("{name} = arith.constant {number}.0 : {ty}"),
        Ty::Fixed { .. } => {
            let whole = literal(&format!("{name}_whole"), number, WORD);
            format!("{whole}\n{name} = allo.int_to_fixed({name}_whole) : i32 -> {ty}")
        }
    }
}
