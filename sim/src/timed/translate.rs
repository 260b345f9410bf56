//! Splits a unit's circuit into its [`Logic`], and the [`Wiring`] that ties that to the design.

use std::collections::BTreeMap;

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{Bits, Expr, IntOp, StreamId, Type, UnitId, Value};
use allo_sim_schedule::{self as schedule, Bank, Circuit, Scheduled, Source, token_type};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::counters::LoopCounters;
use super::logic::{Action, FifoEnd, Kind, Logic, Node, header};
use super::sharing::Sharing;

/// The ties between a unit's logic and the design. Places are words of the unit's frame.
#[derive(Default)]
pub(super) struct Wiring {
    pub(super) notes: Vec<Note>,
    /// Each end of a FIFO that the unit uses, by the stream and whether it is the producer's.
    pub(super) ends: BTreeMap<(StreamId, bool), FifoEnd>,
    /// The word that holds each bank's address.
    pub(super) banks: BTreeMap<Bank, usize>,
    /// The same two, by the word.
    pub(super) end_at: FxHashMap<usize, (StreamId, bool)>,
    pub(super) bank_at: FxHashMap<usize, Bank>,
    /// The word that says that a child is idle.
    pub(super) children: BTreeMap<UnitId, usize>,
    /// The words of each RAM output, and of each register that is not a flag.
    pub(super) kept: Vec<(Value, std::ops::Range<usize>)>,
    /// The constants in which the unit differs from others of its class.
    pub(super) constants: Vec<(usize, u64)>,
    /// True if the unit reads something that is shared.
    pub(super) listens: bool,
}

/// A request or report from generated code to the clock. Some are followed by words of payload.
#[derive(Clone, Copy)]
pub(super) enum Note {
    /// The unit at the other end of a FIFO has what it waits for.
    Wake(Option<UnitId>),
    Start(UnitId),
    Finish,
    /// Followed by the token.
    Put(StreamId),
    Get(StreamId),
    /// Followed by the address and the data.
    Write(Bank),
    /// The index of a probe's site, and whether it found its stream ready.
    Probe(usize, bool),
    Waiting,
}

pub(super) fn translate(scheduled: &Scheduled, sharing: &Sharing, unit: UnitId) -> (Logic, Wiring) {
    let circuit = &scheduled.machines[unit].circuit;
    let mut this = Translator {
        scheduled,
        sharing,
        circuit,
        logic: Logic::default(),
        wiring: Wiring::default(),
        values: SecondaryMap::new(),
        outputs: FxHashMap::default(),
    };
    let live = circuit.live_or_counted();
    this.signals(&live);
    this.registers(&live);
    this.streams();
    this.memories();
    this.control();
    this.loops();
    (this.logic, this.wiring)
}

struct Translator<'a> {
    scheduled: &'a Scheduled,
    sharing: &'a Sharing,
    circuit: &'a Circuit,
    logic: Logic,
    wiring: Wiring,
    /// The node of the logic for each signal of the circuit.
    values: SecondaryMap<Value, Option<Value>>,
    /// The word that holds each RAM port's output.
    outputs: FxHashMap<(Bank, u8), usize>,
}

impl Translator<'_> {
    fn signals(&mut self, live: &EntitySet<Value>) {
        let flags = self.place_flags(live);
        self.logic.words = header::FLAGS + self.logic.flags.len();
        for value in live.iter() {
            let node = &self.circuit.signals.nodes[value];
            let kind = match (&node.kind, flags.get(&value)) {
                (_, Some(flag)) => flag.clone(),
                (schedule::Kind::Expr(expr), _) => {
                    let mut expr = expr.clone();
                    expr.operands_mut().into_iter().for_each(|it| *it = self.value(*it));
                    Kind::Expr(expr)
                }
                (&schedule::Kind::Leaf(source), _) => self.source(value, source, node.ty),
            };
            self.values[value] = Some(self.logic.nodes.push(Node { ty: node.ty, kind }));
        }
        let renamed = |flag: &(Value, Value)| (self.value(flag.0), self.value(flag.1));
        let flags = self.logic.flags.iter().map(|word| word.iter().map(renamed).collect());
        self.logic.flags = flags.collect();
        let valid = self.circuit.exclusive.iter();
        let valid = valid.map(|bits| bits.iter().filter_map(|&bit| self.values[bit]).collect());
        self.logic.segments = valid.collect();
    }

    /// Packs the flags into words. A segment's flags are made one after another. They are kept in one word
    /// if they fit one.
    fn place_flags(&mut self, live: &EntitySet<Value>) -> FxHashMap<Value, Kind> {
        let valid = self.circuit.exclusive.iter().enumerate();
        let segments: FxHashMap<Value, usize> =
            valid.flat_map(|(at, bits)| bits.iter().map(move |&bit| (bit, at))).collect();
        let registers = self.circuit.registers.values();
        let flags: Vec<_> = registers.filter(|it| it.reset && live.contains(it.output)).collect();
        let (mut kinds, words) = (FxHashMap::default(), &mut self.logic.flags);
        let together = flags.chunk_by(|before, flag| {
            segments.get(&flag.output).is_none_or(|it| segments.get(&before.output) == Some(it))
        });
        for group in together.flat_map(|group| group.chunks(64)) {
            if words.last().is_none_or(|word| word.len() + group.len() > 64) {
                words.push(Vec::new());
            }
            let word = words.len() - 1;
            for flag in group {
                let (bit, segment) = (words[word].len(), segments.get(&flag.output).copied());
                kinds.insert(flag.output, Kind::Flag { word, bit, segment });
                words[word].push((flag.output, flag.next));
            }
        }
        kinds
    }

    fn source(&mut self, value: Value, source: Source, ty: Type) -> Kind {
        match source {
            Source::Register(_) | Source::ReadData(..) => {
                let word = self.allocate(ty.words());
                self.wiring.kept.push((value, word..self.logic.words));
                if let Source::ReadData(bank, port) = source {
                    self.outputs.insert((bank, port), word);
                    self.wiring.listens |= self.sharing.memories.contains(bank.memory);
                }
                Kind::Kept(word)
            }
            Source::Start => {
                self.logic.at_work.push((self.logic.nodes.next_key(), false));
                Kind::Kept(header::START)
            }
            Source::ChildIdle(child) => {
                let word = self.allocate(1);
                self.wiring.children.insert(child, word);
                Kind::Kept(word)
            }
            Source::HasRoom(stream) => Kind::HasRoom(self.end(stream, true)),
            Source::HasToken(stream) => Kind::HasToken(self.end(stream, false)),
            Source::Token(stream) => Kind::Token(self.end(stream, false)),
            Source::Pause(_) => Kind::Expr(Expr::Const(Bits::ZERO)),
            Source::Word(bank) => {
                self.wiring.listens |= self.sharing.memories.contains(bank.memory);
                Kind::Pointed(self.bank(bank))
            }
        }
    }

    fn registers(&mut self, live: &EntitySet<Value>) {
        for register in self.circuit.registers.values().filter(|it| live.contains(it.output)) {
            if let Kind::Kept(word) = self.logic.nodes[self.value(register.output)].kind {
                self.act(register.enable, Action::Keep { word, next: self.value(register.next) });
            }
        }
    }

    fn streams(&mut self) {
        for port in &self.circuit.streams {
            let stream = port.stream;
            let put = port.write.map(|(strobe, token)| (strobe, Some(self.value(token))));
            for (strobe, token) in put.into_iter().chain(port.read.map(|strobe| (strobe, None))) {
                let (note, peers) = match token {
                    Some(_) => (Note::Put(stream), &self.sharing.consumers[stream]),
                    None => (Note::Get(stream), &self.sharing.producers[stream]),
                };
                let log_note = self.log_note(note, token.into_iter().collect());
                if self.sharing.is_shared(stream) {
                    self.act(strobe, log_note);
                } else {
                    let end = self.end(stream, token.is_some());
                    let wake = self.note(Note::Wake(peers.first().copied()));
                    self.act(strobe, Action::Move { end, token, wake });
                    self.logic.reports.push((self.value(strobe), log_note));
                }
            }
        }
        for (index, site) in self.circuit.sites.iter().enumerate() {
            self.logic.waits.push((self.value(site.waits), site.op.needs_room()));
            if !site.op.waits() {
                let (acts, ready) = (self.value(site.acts), self.value(site.ready));
                let not_ready = self.not(ready);
                for (answer, is_ready) in [(not_ready, false), (ready, true)] {
                    let guard = self.bit(Expr::Int(IntOp::And, acts, answer));
                    let report = (guard, self.log_note(Note::Probe(index, is_ready), Vec::new()));
                    self.logic.reports.push(report);
                }
            }
        }
        self.logic.waiting_note = self.note(Note::Waiting);
    }

    fn memories(&mut self) {
        for port in &self.circuit.memories {
            let (bank, ty) =
                (self.bank(port.bank), self.scheduled.design.memories[port.bank.memory].ty);
            let address = if self.scheduled.layouts[port.bank.memory].is_registers() {
                self.bit(Expr::Const(Bits::ZERO))
            } else {
                self.value(port.address)
            };
            let layout = &self.scheduled.layouts[port.bank.memory];
            // Banks are padded to a power of two, and generated code checks no address.
            assert!(self.logic.nodes[address].ty.width() <= layout.address_width());
            if let Some(&word) = self.outputs.get(&(port.bank, port.port)) {
                self.act(port.enable, Action::Read { word, ty, bank, address });
            }
            if let Some((strobe, data)) = port.write {
                let data = self.value(data);
                let write = if self.sharing.memories.contains(port.bank.memory) {
                    self.log_note(Note::Write(port.bank), vec![address, data])
                } else {
                    Action::Write { bank, address, data }
                };
                self.act(strobe, write);
            }
        }
    }

    fn control(&mut self) {
        for &(child, start) in &self.circuit.starts {
            let log_note = self.log_note(Note::Start(child), Vec::new());
            self.act(start, log_note);
        }
        let busy = self.circuit.signals.complement_of(self.circuit.idle).map(|it| self.value(it));
        let flag = self.logic.flags.iter().flatten().find(|flag| Some(flag.0) == busy);
        let &(busy, next) = flag.expect("a unit is idle unless a flag says that it is busy");
        self.logic.at_work.push((busy, true));
        let finish = (self.not(next), self.log_note(Note::Finish, Vec::new()));
        self.logic.actions.push(finish);
    }

    fn loops(&mut self) {
        self.logic.counters = LoopCounters::words(self.circuit.loops.len());
        for (place, pulses) in self.circuit.loops.iter().enumerate() {
            let LoopCounters { runs, tests, cycles: counter } = LoopCounters::at(place);
            for &pulse in &pulses.enters {
                self.act(pulse, Action::Time { counter, end: false });
            }
            if let Some(pulse) = pulses.tests {
                self.act(pulse, Action::Count(tests));
            }
            if let Some(pulse) = pulses.leaves {
                self.act(pulse, Action::Time { counter, end: true });
                self.act(pulse, Action::Count(runs));
            }
        }
    }

    fn value(&self, signal: Value) -> Value {
        self.values[signal].expect("what a live signal needs is live")
    }

    fn bit(&mut self, expr: Expr) -> Value {
        self.logic.nodes.push(Node { ty: Type::BOOL, kind: Kind::Expr(expr) })
    }

    fn not(&mut self, value: Value) -> Value {
        let one = self.bit(Expr::Const(Bits::from(true)));
        self.bit(Expr::Int(IntOp::Xor, value, one))
    }

    fn act(&mut self, guard: Value, action: Action) {
        self.logic.actions.push((self.value(guard), action));
    }

    fn note(&mut self, note: Note) -> usize {
        self.wiring.notes.push(note);
        self.wiring.notes.len() - 1
    }

    fn log_note(&mut self, note: Note, payload: Vec<Value>) -> Action {
        Action::Log { note: self.note(note), payload }
    }

    fn allocate(&mut self, words: usize) -> usize {
        self.logic.words += words;
        self.logic.words - words
    }

    fn end(&mut self, stream: StreamId, is_producer: bool) -> FifoEnd {
        if let Some(&end) = self.wiring.ends.get(&(stream, is_producer)) {
            return end;
        }
        let token_words = token_type(&self.scheduled.design.streams[stream]).words();
        let end =
            FifoEnd { word: self.allocate(1), shared: self.sharing.is_shared(stream), token_words };
        self.wiring.listens |= end.shared;
        self.wiring.ends.insert((stream, is_producer), end);
        self.wiring.end_at.insert(end.word, (stream, is_producer));
        end
    }

    fn bank(&mut self, bank: Bank) -> usize {
        let word = self.wiring.banks.get(&bank).copied().unwrap_or_else(|| self.allocate(1));
        self.wiring.bank_at.insert(word, bank);
        *self.wiring.banks.entry(bank).or_insert(word)
    }
}
