//! The module of one unit, which is its circuit and nothing more.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{self as ir, Bits, Cast, IntOp, UnitId, Value};
use allo_sim_schedule::{Circuit, Kind, Scheduled, Source};
use cranelift_entity::{EntitySet, SecondaryMap};

use super::names::{Names, commented};
use super::operators::OPERANDS;
use super::pins::{Pin, outputs};
use super::tree::{Expr, Instance, Item, Module, Net, SINK, Statement};
use super::{Monitor, Project, SiteSignals};

/// The most operators in one expression.
const INLINED: u32 = 6;
/// The widest division that Verilator's runtime can do.
const WIDEST_DIVISION: u32 = 512;

/// Adds the module of a unit, and what `monitor` needs of its instance. Gives its name and pins.
pub(super) fn build(
    scheduled: &Scheduled,
    id: UnitId,
    instance: &str,
    project: &mut Project,
    monitor: &mut Monitor,
) -> (String, Vec<(Pin, Net)>) {
    let (unit, circuit) = (&scheduled.design.units[id], &scheduled.machines[id].circuit);
    let name = project.name(if unit.parent.is_some() { &unit.name.short } else { "body" });
    let comment =
        format!("The unit {}, from line {}.", commented(&unit.name.short), unit.position.line);
    let mut printer = Printer {
        scheduled,
        id,
        circuit,
        project,
        names: Names::without(&["ap_clk", "ap_rst", SINK, instance, &name]),
        module: Module { name, comment, ..Module::default() },
        pins: Vec::new(),
        texts: SecondaryMap::new(),
    };
    printer.module.port("ap_clk", 1, false);
    printer.module.port("ap_rst", 1, false);
    let (live, outputs) = (circuit.live(), outputs(scheduled, circuit));
    printer.sources(&live);
    let ports: Vec<_> = outputs.iter().map(|&(pin, value)| printer.pin(pin, value)).collect();
    printer.logic(&live, &outputs);
    printer.watch(instance, monitor);
    printer.module.items.push(Item::Comment("Outputs.".into()));
    for (port, (_, value)) in ports.into_iter().zip(outputs) {
        printer.module.items.push(Item::Assign(port, printer.text(value)));
    }
    printer.registers(&live);
    let Printer { module, pins, .. } = printer;
    project.add(&module);
    (module.name, pins)
}

struct Printer<'a> {
    scheduled: &'a Scheduled,
    id: UnitId,
    circuit: &'a Circuit,
    project: &'a mut Project,
    names: Names,
    module: Module,
    pins: Vec<(Pin, Net)>,
    /// How each signal is written where it is used, and the number of operators in that.
    texts: SecondaryMap<Value, Option<(Expr, u32)>>,
}

impl Printer<'_> {
    fn pin(&mut self, pin: Pin, value: Value) -> String {
        let name = self.names.claim(&pin.hint(self.scheduled, self.id, None));
        let width = self.circuit.signals.width(value);
        self.module.port(&name, width, !matches!(pin, Pin::Input(_)));
        self.pins.push((pin, Net { name: name.clone(), width }));
        name
    }

    fn sources(&mut self, live: &EntitySet<Value>) {
        for value in live.iter() {
            match self.circuit.signals.nodes[value].kind {
                Kind::Leaf(Source::Register(_)) | Kind::Expr(_) => {}
                Kind::Leaf(source) => {
                    self.texts[value] = Some((Expr::Name(self.pin(Pin::Input(source), value)), 0));
                }
            }
        }
    }

    fn logic(&mut self, live: &EntitySet<Value>, outputs: &[(Pin, Value)]) {
        let (signals, mut uses) = (&self.circuit.signals, SecondaryMap::<Value, u32>::new());
        let operands =
            live.iter().filter_map(|it| signals.definition(it)).flat_map(|it| it.operands());
        operands.chain(outputs.iter().map(|output| output.1)).for_each(|it| uses[it] += 1);
        self.module.items.push(Item::Comment("Registers.".into()));
        for register in self.circuit.registers.values().filter(|it| live.contains(it.output)) {
            uses[register.enable] += 1;
            uses[register.next] += 1;
            let net = self.declare(register.output);
            self.module.items.push(Item::Reg(net));
        }
        self.module.items.push(Item::Comment("Logic, from the last stage to the first.".into()));
        for value in live.iter() {
            let Some(expr) = signals.definition(value) else { continue };
            let Some(text) = self.expression(value, expr) else { continue };
            let inner = expr.operands().into_iter().filter_map(|it| self.texts[it].as_ref());
            let size = match text {
                Expr::Name(_) | Expr::Constant(..) => 0,
                _ => 1 + inner.map(|text| text.1).sum::<u32>(),
            };
            let is_plain = size == 0 || size == 1 && matches!(text, Expr::Not(_) | Expr::Slice(..));
            self.texts[value] = Some((text, size));
            if signals.nodes[value].name.is_some()
                || !is_plain && (uses[value] > 1 || size > INLINED)
            {
                self.identifier(value);
            }
        }
    }

    fn registers(&mut self, live: &EntitySet<Value>) {
        let (mut flags, mut groups) = (Vec::new(), Vec::<(Value, Vec<Statement>)>::new());
        let mut places = SecondaryMap::<Value, Option<usize>>::new();
        for register in self.circuit.registers.values().filter(|it| live.contains(it.output)) {
            let set = Statement::Set(self.text(register.output), self.text(register.next));
            if register.reset {
                flags.push((register.output, set));
                continue;
            }
            let place = *places[register.enable].get_or_insert_with(|| {
                groups.push((register.enable, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(set);
        }
        let clear = |flag: &(Value, _)| Statement::Set(self.text(flag.0), Expr::zero(1));
        let (initial, reset) =
            (flags.iter().map(clear).collect(), flags.iter().map(clear).collect());
        let running = flags.into_iter().map(|flag| flag.1).collect();
        let mut clocked = vec![Statement::If(Expr::name("ap_rst"), reset, running)];
        for (enable, sets) in groups {
            clocked.push(Statement::If(self.text(enable), sets, Vec::new()));
        }
        let comment = Item::Comment("Only control is reset.".into());
        self.module.items.extend([comment, Item::Initial(initial), Item::Clocked(clocked)]);
    }

    fn watch(&mut self, instance: &str, monitor: &mut Monitor) {
        let (circuit, unit) = (self.circuit, self.id);
        let mut path = |value: Value| format!("{instance}.{}", self.identifier(value));
        for site in &circuit.sites {
            let [acts, waits, ready] = [site.acts, site.waits, site.ready].map(&mut path);
            let (stream, op, position) = (site.stream, site.op, site.position);
            monitor.sites.push(SiteSignals { unit, stream, op, position, acts, waits, ready });
        }
        let state = circuit.control_state();
        monitor.state.extend(state.iter().map(|&it| (path(it), circuit.signals.width(it))));
        let valid = circuit.valid.iter().flat_map(|segment| &segment.1);
        let valid = valid.filter(|bit| state.binary_search(bit).is_ok());
        monitor.working.push((unit, valid.map(|&bit| path(bit)).collect()));
    }

    fn text(&self, value: Value) -> Expr {
        self.texts[value].clone().expect("an operand comes before its user").0
    }

    /// A new net, by which `value` is known from now on.
    fn declare(&mut self, value: Value) -> Net {
        let node = &self.circuit.signals.nodes[value];
        let name = self.names.claim(&node.name.clone().unwrap_or(format!("n{}", value.as_u32())));
        self.texts[value] = Some((Expr::name(&name), 0));
        Net { name, width: node.ty.width() }
    }

    /// The name of a net that carries `value`.
    fn identifier(&mut self, value: Value) -> String {
        let text = match self.text(value) {
            Expr::Name(name) => return name,
            text => text,
        };
        let (net, node) = (self.declare(value), &self.circuit.signals.nodes[value]);
        let line = Some(node.position.line).filter(|&line| line > 0 && net.width > 1);
        self.module.items.push(Item::Wire(net.clone(), Some(text), line));
        net.name
    }

    /// Gives nothing if an instance computes it.
    fn expression(&mut self, value: Value, expr: &ir::Expr) -> Option<Expr> {
        let signals = &self.circuit.signals;
        let (ty, width) = (signals.ty(value), signals.width(value));
        if let Some(inner) = signals.complement_of(value) {
            return Some(self.text(inner).not());
        }
        Some(match *expr {
            ir::Expr::Const(ref bits) => Expr::Constant(width, bits.clone()),
            ir::Expr::Int(op, ..) if op.divides() && width > WIDEST_DIVISION => {
                let remainder = (op == IntOp::RemU).into();
                let module = self.project.divider();
                let parameters = vec![("WIDTH", width.into()), ("REMAINDER", remainder)];
                self.instance(value, expr, module, parameters);
                return None;
            }
            ir::Expr::Int(op, a, b) => self.binary(op, a, b),
            ir::Expr::Compare(predicate, a, b) => {
                let [a, b] = [a, b].map(|it| self.text(it));
                let [a, b] = if predicate.is_signed() { [a, b].map(signed) } else { [a, b] };
                a.binary(predicate.symbol(), b)
            }
            ir::Expr::Select(condition, a, b) => {
                Expr::Choice(Box::new([condition, a, b].map(|it| self.text(it))))
            }
            ir::Expr::Cast(Cast::Bitcast, a) => self.text(a),
            ir::Expr::Cast(Cast::ExtU, a) => {
                Expr::Join(vec![Expr::zero(width - signals.width(a)), self.text(a)])
            }
            ir::Expr::Cast(Cast::ExtS, a) => match (self.identifier(a), signals.width(a)) {
                (name, 1) => Expr::Repeat(width, Box::new(Expr::Name(name))),
                (name, from) => {
                    let sign = Box::new(Expr::Slice(name.clone(), from - 1, from - 1));
                    Expr::Join(vec![Expr::Repeat(width - from, sign), Expr::Name(name)])
                }
            },
            ir::Expr::Cast(Cast::Trunc, a) => {
                let shifted = match signals.definition(a) {
                    Some(&ir::Expr::Int(IntOp::ShrU | IntOp::ShrS, whole, by)) => {
                        signals.bits(by).map(|by| (whole, by.word(0) as u32))
                    }
                    _ => None,
                };
                let inside = shifted.filter(|&(_, low)| low + width <= signals.width(a));
                let (whole, low) = inside.unwrap_or((a, 0));
                Expr::Slice(self.identifier(whole), low + width - 1, low)
            }
            _ => {
                let module = self.project.float_operator(expr, signals.ty(expr.operands()[0]), ty);
                self.instance(value, expr, module, Vec::new());
                return None;
            }
        })
    }

    fn binary(&mut self, op: IntOp, a: Value, b: Value) -> Expr {
        let operator = match op {
            IntOp::Add => "+",
            IntOp::Sub => "-",
            IntOp::Mul => "*",
            IntOp::DivU => "/",
            IntOp::RemU => "%",
            IntOp::And => "&",
            IntOp::Or => "|",
            IntOp::Xor => "^",
            IntOp::Shl => return self.text(a).binary("<<", self.amount(b)),
            IntOp::ShrU => return self.text(a).binary(">>", self.amount(b)),
            IntOp::ShrS => {
                let shifted = signed(self.text(a)).binary(">>>", self.amount(b));
                return Expr::Call("$unsigned", Box::new(shifted));
            }
            _ => unreachable!("the scheduled form has no {op:?}"),
        };
        self.text(a).binary(operator, self.text(b))
    }

    /// A shift amount of at most 31 bits, since tools mistake wider ones.
    fn amount(&mut self, value: Value) -> Expr {
        const WIDEST: u32 = 31;
        let signals = &self.circuit.signals;
        let (width, kept) = (signals.width(value), signals.width(value).ilog2() + 1);
        match signals.definition(value) {
            Some(ir::Expr::Const(bits)) => Expr::Count(bits.word(0)),
            Some(&ir::Expr::Cast(Cast::ExtU, narrow)) if signals.width(narrow) <= WIDEST => {
                self.text(narrow)
            }
            _ if width <= WIDEST => self.text(value),
            _ => {
                let name = self.identifier(value);
                let far = Expr::Slice(name.clone(), width - 1, kept)
                    .binary("!=", Expr::zero(width - kept));
                let most = Expr::Constant(kept, Bits::from(u64::from(width)));
                Expr::Choice(Box::new([far, most, Expr::Slice(name, kept - 1, 0)]))
            }
        }
    }

    fn instance(
        &mut self,
        value: Value,
        expr: &ir::Expr,
        module: String,
        parameters: Vec<(&'static str, u64)>,
    ) {
        let inputs =
            OPERANDS.iter().zip(expr.operands()).map(|(&port, it)| (port.into(), self.text(it)));
        let inputs = inputs.collect();
        let net = self.declare(value);
        let name = self.names.claim(&format!("{}_operator", net.name));
        let outputs = vec![("y".into(), net.name.clone())];
        let instance = Instance { module, name, parameters, inputs, outputs };
        self.module.items.extend([Item::Wire(net, None, None), Item::Instance(instance)]);
    }
}

fn signed(value: Expr) -> Expr {
    Expr::Call("$signed", Box::new(value))
}
