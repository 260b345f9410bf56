//! The ports of a unit's module, and their names.

use allo_sim_ir::{StreamId, UnitId, Value};
use allo_sim_schedule::{Bank, Circuit, Scheduled, Source};

/// What a port of a unit is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pin {
    Input(Source),
    Idle,
    Start(UnitId),
    Write(StreamId),
    Token(StreamId),
    Read(StreamId),
    Address(Bank, u8),
    Enable(Bank, u8),
    Strobe(Bank, u8),
    Data(Bank, u8),
}

impl Pin {
    /// A hint for the pin's name inside `unit`. `number` replaces the number of a RAM's port.
    pub(super) fn hint(self, scheduled: &Scheduled, unit: UnitId, number: Option<usize>) -> String {
        let design = &scheduled.design;
        let stream = |id: StreamId, what: &str| format!("{}_{what}", design.streams[id].name.short);
        let ram = |bank: Bank, what: &str, port: u8| {
            format!("{}_{what}{}", bank_name(scheduled, unit, bank), number.unwrap_or(port.into()))
        };
        match self {
            Pin::Input(Source::Start | Source::Register(_)) => "ap_start".into(),
            Pin::Idle => "ap_idle".into(),
            Pin::Start(child) => format!("{}_start", design.units[child].name.short),
            Pin::Input(Source::ChildIdle(child)) => {
                format!("{}_idle", design.units[child].name.short)
            }
            Pin::Input(Source::HasRoom(id)) => stream(id, "full_n"),
            Pin::Input(Source::HasToken(id)) => stream(id, "empty_n"),
            Pin::Input(Source::Token(id)) => stream(id, "dout"),
            Pin::Input(Source::Pause(id)) => stream(id, "pause"),
            Pin::Write(id) => stream(id, "write"),
            Pin::Token(id) => stream(id, "din"),
            Pin::Read(id) => stream(id, "read"),
            Pin::Input(Source::Word(bank)) => bank_name(scheduled, unit, bank),
            Pin::Input(Source::ReadData(bank, port)) => ram(bank, "q", port),
            Pin::Address(bank, port) => ram(bank, "address", port),
            Pin::Enable(bank, port) => ram(bank, "ce", port),
            Pin::Strobe(bank, port) => ram(bank, "we", port),
            Pin::Data(bank, port) => ram(bank, "d", port),
        }
    }
}

pub(super) fn bank_name(scheduled: &Scheduled, unit: UnitId, bank: Bank) -> String {
    let name = scheduled.design.memory_name(unit, bank.memory);
    match scheduled.layouts[bank.memory].banks() {
        1 => name.into(),
        _ => format!("{name}_{}", bank.index),
    }
}

/// Each output of a unit, with the signal that drives it.
pub(super) fn outputs(scheduled: &Scheduled, circuit: &Circuit) -> Vec<(Pin, Value)> {
    let mut outputs = vec![(Pin::Idle, circuit.idle)];
    outputs.extend(circuit.starts.iter().map(|&(child, start)| (Pin::Start(child), start)));
    for port in &circuit.streams {
        if let Some((strobe, token)) = port.write {
            outputs.extend([(Pin::Write(port.stream), strobe), (Pin::Token(port.stream), token)]);
        }
        outputs.extend(port.read.map(|strobe| (Pin::Read(port.stream), strobe)));
    }
    for it in &circuit.memories {
        let (bank, port) = (it.bank, it.port);
        if !scheduled.layouts[bank.memory].is_registers() {
            outputs.push((Pin::Address(bank, port), it.address));
            outputs.push((Pin::Enable(bank, port), it.enable));
        }
        if let Some((strobe, data)) = it.write {
            outputs.extend([(Pin::Strobe(bank, port), strobe), (Pin::Data(bank, port), data)]);
        }
    }
    outputs
}
