//! The top module: Vitis's handshake around the units, and the FIFOs between them.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Design, StreamId, UnitId};
use allo_sim_schedule::{Scheduled, Source, token_type};
use rustc_hash::FxHashMap;

use super::memories::Memories;
use super::names::{Names, commented};
use super::pins::Pin;
use super::tree::{Expr, Instance, Item, Module, Net, Port, SINK, Statement};
use super::{FifoSignals, Monitor, Project, Rtl, unit};

const STALLS: &str = "ALLO_SIM_STALLS";
const INPUTS: [&str; 3] = ["ap_clk", "ap_rst", "ap_start"];
const OUTPUTS: [&str; 3] = ["ap_ready", "ap_done", "ap_idle"];

pub(super) fn build(scheduled: &Scheduled, mut project: Project) -> Rtl {
    let (design, name) = (&scheduled.design, project.top.clone());
    let fixed = [&INPUTS[..], &OUTPUTS, &["ap_running", "ap_word", "stalls", SINK, &name]].concat();
    let function = commented(&design.units[Design::TOP].function);
    let mut top = Top {
        scheduled,
        names: Names::without(&fixed),
        module: Module { name, comment: format!("The design {function}."), ..Module::default() },
        monitor: Monitor::default(),
        nets: FxHashMap::default(),
    };
    INPUTS.iter().for_each(|name| top.module.port(name, 1, false));
    OUTPUTS.iter().for_each(|name| top.module.port(name, 1, true));
    top.module.items.push(Item::Comment("The nets between units, FIFOs and memories.".into()));

    let mut memories = Memories::new(&mut top);
    let mut units = Vec::new();
    let mut ends = BTreeMap::<StreamId, Vec<UnitId>>::new();
    for (id, unit) in &design.units {
        let instance = top.names.claim(if id == Design::TOP { "body" } else { &unit.name.short });
        let (module, pins) = unit::build(scheduled, id, &instance, &mut project, &mut top.monitor);
        memories.connect(&mut top, id, &pins);
        let circuit = &scheduled.machines[id].circuit;
        let streams = circuit.streams.iter().map(|it| it.stream);
        for stream in streams.chain(circuit.sites.iter().map(|it| it.stream)) {
            ends.entry(stream).or_default().push(id);
        }
        units.push(top.instance(id, module, instance, pins));
        let idle = top.net(id, Pin::Idle, 1);
        top.monitor.idle.push(idle);
    }
    let mut parts = top.handshake();
    // A call in a branch that is never taken leaves a unit that nothing starts.
    let starts = scheduled.machines.values().flat_map(|it| &it.circuit.starts);
    let started: BTreeSet<UnitId> = starts.map(|it| it.0).chain([Design::TOP]).collect();
    for id in design.units.keys().filter(|id| !started.contains(id)) {
        parts.push(Item::Assign(top.net(id, Pin::Input(Source::Start), 1), Expr::zero(1)));
    }
    if !ends.is_empty() {
        let fifo = project.add_fixed("fifo", include_str!("fifo.v"));
        for (stream, mut users) in ends {
            users.dedup();
            parts.extend(top.fifo(&fifo, stream, &users));
        }
    }
    let mut rtl = Rtl::default();
    parts.extend(memories.finish(&mut top, &mut project, &mut rtl));
    top.stalls();
    top.module.items.extend(parts.into_iter().chain(units.into_iter().flatten()));
    project.add(&top.module);
    rtl.hosted = project.finish_operators();
    Rtl { files: project.files, top: project.top, monitor: top.monitor, ..rtl }
}

pub(super) struct Top<'a> {
    pub(super) scheduled: &'a Scheduled,
    pub(super) names: Names,
    /// The module so far: its ports and its declarations.
    pub(super) module: Module,
    pub(super) monitor: Monitor,
    /// The net on each pin. An input that is the same for every unit is listed under the top.
    pub(super) nets: FxHashMap<(UnitId, Pin), String>,
}

impl Top<'_> {
    /// The net on a pin, which is a new wire unless it has one.
    fn net(&mut self, unit: UnitId, pin: Pin, width: u32) -> String {
        let (unit, pin) = match pin {
            Pin::Input(Source::ChildIdle(child)) => (child, Pin::Idle),
            Pin::Start(child) => (child, Pin::Input(Source::Start)),
            Pin::Input(
                Source::HasRoom(_) | Source::HasToken(_) | Source::Token(_) | Source::Word(_),
            ) => (Design::TOP, pin),
            _ => (unit, pin),
        };
        let entry = self.nets.entry((unit, pin)).or_insert_with(|| {
            let named = match pin {
                Pin::Idle => Pin::Input(Source::ChildIdle(unit)),
                Pin::Input(Source::Start) => Pin::Start(unit),
                _ => pin,
            };
            let name = self.names.claim(&named.hint(self.scheduled, unit, None));
            self.module.items.push(Item::Wire(Net { name: name.clone(), width }, None, None));
            name
        });
        entry.clone()
    }

    fn instance(
        &mut self,
        id: UnitId,
        module: String,
        name: String,
        pins: Vec<(Pin, Net)>,
    ) -> [Item; 2] {
        let mut inputs: Vec<_> = ["ap_clk", "ap_rst"].map(|it| (it.into(), Expr::name(it))).into();
        let mut outputs = Vec::new();
        for (pin, port) in pins {
            match pin {
                Pin::Input(Source::Pause(_)) => {
                    let bit = self.monitor.stalls as u32;
                    self.monitor.stalls += 1;
                    inputs.push((port.name, Expr::Slice("stalls".into(), bit, bit)));
                }
                Pin::Input(_) => {
                    inputs.push((port.name, Expr::Name(self.net(id, pin, port.width))))
                }
                _ => outputs.push((port.name, self.net(id, pin, port.width))),
            }
        }
        let comment =
            format!("The unit {}.", commented(&self.scheduled.design.units[id].name.short));
        let instance = Instance { module, name, parameters: Vec::new(), inputs, outputs };
        [Item::Comment(comment), Item::Instance(instance)]
    }

    fn handshake(&mut self) -> Vec<Item> {
        let start = self.net(Design::TOP, Pin::Input(Source::Start), 1);
        let idle = Expr::Name(self.net(Design::TOP, Pin::Idle, 1));
        let [running, asked] = ["ap_running", "ap_start"].map(Expr::name);
        let done = running.clone().binary("&", idle);
        let goes_on = running.clone().binary("&", done.clone().not());
        let clear = || vec![Statement::set("ap_running", Expr::zero(1))];
        let next = vec![Statement::set("ap_running", Expr::name(&start).binary("|", goes_on))];
        vec![
            Item::Comment("The handshake, ap_ctrl_hs.".into()),
            Item::Reg(Net { name: "ap_running".into(), width: 1 }),
            Item::Assign(start, asked.clone().binary("&", running.clone().not())),
            Item::Assign("ap_done".into(), done.clone()),
            Item::Assign("ap_ready".into(), done),
            Item::Assign("ap_idle".into(), running.binary("|", asked).not()),
            Item::Initial(clear()),
            Item::Clocked(vec![Statement::If(Expr::name("ap_rst"), clear(), next)]),
        ]
    }

    fn fifo(&mut self, module: &str, id: StreamId, users: &[UnitId]) -> Vec<Item> {
        let stream = &self.scheduled.design.streams[id];
        let width = token_type(stream).width();
        let nets = |pin: Pin| -> Vec<String> {
            users.iter().filter_map(|&unit| self.nets.get(&(unit, pin)).cloned()).collect()
        };
        let [writes, tokens, reads] = [Pin::Write(id), Pin::Token(id), Pin::Read(id)].map(nets);
        self.monitor.progress.extend(writes.iter().chain(&reads).cloned());
        let token = writes.iter().zip(&tokens).fold(None, |other, (write, token)| {
            let choice =
                |other| Expr::Choice(Box::new([Expr::name(write), Expr::name(token), other]));
            Some(other.map_or(Expr::name(token), choice))
        });
        let any = |nets: Vec<String>| Expr::any(nets.into_iter().map(Expr::Name));
        let inputs = [
            ("ap_clk", Expr::name("ap_clk")),
            ("ap_rst", Expr::name("ap_rst")),
            ("write", any(writes)),
            ("din", token.unwrap_or(Expr::zero(width))),
            ("read", any(reads)),
        ];
        let outputs = [
            ("full_n", Source::HasRoom(id), 1),
            ("empty_n", Source::HasToken(id), 1),
            ("dout", Source::Token(id), width),
        ];
        let mut outputs = outputs.map(|(port, source, width)| {
            (port.into(), self.net(Design::TOP, Pin::Input(source), width))
        });
        let mut items =
            vec![Item::Comment(format!("The stream {}.", commented(&stream.name.short)))];
        if stream.depth == 0 {
            // It is always full, so nothing is ever written to the one slot that it is given.
            let spare = self.names.claim("spare_full_n");
            self.module.items.push(Item::Wire(Net { name: spare.clone(), width: 1 }, None, None));
            items.push(Item::Assign(std::mem::replace(&mut outputs[0].1, spare), Expr::zero(1)));
        }
        let name = self.names.claim(&format!("{}_fifo", stream.name.short));
        let [token, occupancy, read] = ["din", "count", "read"].map(|net| format!("{name}.{net}"));
        let (ty, elements, depth) = (stream.ty, stream.elements(), stream.depth);
        self.monitor.fifos.insert(id, FifoSignals { ty, elements, depth, token, occupancy, read });
        let instance = Instance {
            module: module.into(),
            name,
            parameters: vec![("WIDTH", width.into()), ("DEPTH", depth.max(1) as u64)],
            inputs: inputs.map(|(port, value)| (port.into(), value)).into(),
            outputs: outputs.into(),
        };
        items.push(Item::Instance(instance));
        items
    }

    /// Declares the bits with which a testbench holds units back.
    fn stalls(&mut self) {
        if self.monitor.stalls == 1 {
            // A net of one bit cannot be indexed, so there is a spare.
            self.monitor.stalls = 2;
            let spare = Net { name: self.names.claim("spare_stall"), width: 1 };
            let bit = Expr::Slice("stalls".into(), 1, 1);
            self.module.items.push(Item::Wire(spare, Some(bit), None));
        }
        if self.monitor.stalls > 0 {
            let net = Net { name: "stalls".into(), width: self.monitor.stalls as u32 };
            let tied = Item::Wire(net.clone(), Some(Expr::zero(net.width)), None);
            self.module.items.insert(1, Item::Unless(STALLS, Box::new(tied)));
            self.module
                .ports
                .insert(INPUTS.len(), Port { net, output: false, only_if: Some(STALLS) });
        }
    }
}
