//! A cell for each signal of a unit that something uses.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{Bits, Cast, Expr, IntOp, IntPredicate, UnitId, Value};
use allo_sim_schedule::{Kind, MemoryPort, Pieces, Source};
use cranelift_entity::SecondaryMap;

use super::{Component, Lines};

pub(super) struct Logic<'c, 'a> {
    pub(super) component: &'c mut Component<'a>,
    pub(super) unit: UnitId,
    pub(super) pieces: &'c Pieces,
    /// The port or the literal that gives each signal.
    ports: SecondaryMap<Value, Option<String>>,
    /// The cells whose inputs are not connected yet, each with its ports and their signals.
    pending: Vec<(String, Vec<(&'static str, Value)>)>,
}

impl<'c, 'a> Logic<'c, 'a> {
    pub(super) fn new(component: &'c mut Component<'a>, unit: UnitId, pieces: &'c Pieces) -> Self {
        Self { component, unit, pieces, ports: SecondaryMap::new(), pending: Vec::new() }
    }

    pub(super) fn finish(mut self) {
        while let Some((cell, inputs)) = self.pending.pop() {
            for (port, value) in inputs {
                let source = self.port(value);
                self.component.wires.push(format!("{cell}.{port} = {source};"));
            }
        }
    }

    pub(super) fn tie_high(&mut self, bit: Value) {
        self.ports[bit] = Some("1'd1".into());
    }

    /// The cell behind the output of a register.
    pub(super) fn register(&mut self, output: Value) -> String {
        self.port(output).trim_end_matches(".out").into()
    }

    pub(super) fn port(&mut self, value: Value) -> String {
        if let Some(port) = &self.ports[value] {
            return port.clone();
        }
        let (node, scheduled) = (&self.pieces.signals.nodes[value], self.component.scheduled);
        let (hint, width) = (node.name.as_deref().unwrap_or_default(), node.ty.width());
        let memories = &mut self.component.memories;
        let port = match node.kind {
            Kind::Leaf(Source::Register(_)) => {
                self.component.cell(hint, "reg", &format!("std_reg({width})")) + ".out"
            }
            Kind::Leaf(Source::Word(bank)) => {
                memories.cell(scheduled, &mut self.component.names, bank) + ".out"
            }
            Kind::Leaf(Source::ReadData(bank, port)) => {
                let cell = memories.cell(scheduled, &mut self.component.names, bank);
                format!("{cell}.read_data{}", memories.number(bank, self.unit, port))
            }
            Kind::Leaf(_) => unreachable!("a segment with no streams has no other source"),
            Kind::Expr(Expr::Const(ref bits)) => self.constant(bits, width),
            Kind::Expr(Expr::Cast(Cast::Bitcast, source)) => self.port(source),
            Kind::Expr(ref expr) => self.operator(expr, hint, width),
        };
        self.ports[value].insert(port).clone()
    }

    /// The assignments that make one cycle's use of a memory's port.
    pub(super) fn access(&mut self, it: &MemoryPort) -> Lines {
        let Component { scheduled, names, memories, .. } = self.component;
        let cell = memories.cell(scheduled, names, it.bank);
        let number = memories.number(it.bank, self.unit, it.port);
        let mut pins = Vec::new();
        if !scheduled.layouts[it.bank.memory].is_registers() {
            pins.extend([("addr", it.address), ("en", it.enable)]);
        }
        if let Some((strobe, word)) = it.write {
            pins.extend([("write_data", word), ("write_en", strobe)]);
        }
        pins.into_iter()
            .map(|(pin, value)| format!("{cell}.{pin}{number} = {};", self.port(value)))
            .collect()
    }

    /// Calyx has no literal of more than 64 bits, nor of 64 ones. Such a number is put together.
    fn constant(&mut self, bits: &Bits, width: u32) -> String {
        const PIECE: u32 = 32;
        if width <= 64 && bits.word(0) != u64::MAX {
            return format!("{width}'d{}", bits.word(0));
        }
        let used = (bits.unsigned().bits() as u32).max(1);
        let piece = |low: u32| {
            let number = (bits.word(low as usize / 64) >> (low % 64)) as u32;
            ((used - low).min(PIECE), number)
        };
        let (size, number) = piece(0);
        let mut port = format!("{size}'d{number}");
        for low in (PIECE..used).step_by(PIECE as usize) {
            let (size, number) = piece(low);
            let cell =
                self.component.cell("", "cat", &format!("std_cat({size}, {low}, {})", size + low));
            self.component.wires.push(format!("{cell}.left = {size}'d{number};"));
            self.component.wires.push(format!("{cell}.right = {port};"));
            port = cell + ".out";
        }
        if used == width {
            return port;
        }
        let cell = self.component.cell("", "pad", &format!("std_pad({used}, {width})"));
        self.component.wires.push(format!("{cell}.in = {port};"));
        cell + ".out"
    }

    fn operator(&mut self, expr: &Expr, hint: &str, width: u32) -> String {
        let operands = expr.operands();
        let from = self.pieces.signals.width(operands[0]);
        let (kind, ports, parameters): (_, &[&'static str], _) = match *expr {
            Expr::Int(op, ..) => (arithmetic(op), &["left", "right"], width.to_string()),
            Expr::Compare(predicate, ..) => {
                (comparison(predicate), &["left", "right"], from.to_string())
            }
            Expr::Select(..) => ("mux", &["cond", "tru", "fal"], width.to_string()),
            Expr::Cast(Cast::Trunc, _) => ("slice", &["in"], format!("{from}, {width}")),
            Expr::Cast(Cast::ExtU, _) => ("pad", &["in"], format!("{from}, {width}")),
            Expr::Cast(Cast::ExtS, _) => ("signext", &["in"], format!("{from}, {width}")),
            _ => unreachable!("a design with floats is refused"),
        };
        // The library's multipliers and dividers have latencies of their own.
        let own = [("mul", '*'), ("div", '/'), ("rem", '%')].into_iter().find(|it| it.0 == kind);
        self.component.operators.extend(own.map(|(_, sign)| {
            format!(
                "comb primitive allo_{kind}[WIDTH](left: WIDTH, right: WIDTH) -> (out: WIDTH) {{\n  \
                 assign out = left {sign} right;\n}}\n\n"
            )
        }));
        let library = if own.is_some() { "allo" } else { "std" };
        let cell = self.component.cell(hint, kind, &format!("{library}_{kind}({parameters})"));
        self.pending.push((cell.clone(), ports.iter().copied().zip(operands).collect()));
        cell + ".out"
    }
}

fn arithmetic(op: IntOp) -> &'static str {
    match op {
        IntOp::Add => "add",
        IntOp::Sub => "sub",
        IntOp::Mul => "mul",
        IntOp::DivU => "div",
        IntOp::RemU => "rem",
        IntOp::And => "and",
        IntOp::Or => "or",
        IntOp::Xor => "xor",
        IntOp::Shl => "lsh",
        IntOp::ShrU => "rsh",
        IntOp::ShrS => "srsh",
        _ => unreachable!("a segment has no signed division, minimum or maximum"),
    }
}

fn comparison(predicate: IntPredicate) -> &'static str {
    if predicate == IntPredicate::Ne { "neq" } else { predicate.name().trim_start_matches('u') }
}
