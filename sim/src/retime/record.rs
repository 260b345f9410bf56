//! Finds each unit's path through each call, by running the logger where the path is not fixed.

use std::ops::Range;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Data, Failure, Storage, StreamId, UnitId};
use allo_sim_schedule::{Logger, Path, Paths, Scheduled};
use cranelift_entity::EntityRef;

use super::grammar::{Grammar, Item};
use super::traces::{Link, LinkKind, Traces};
use super::translate::{Automaton, Translator};
use super::{Numbering, Order, parts};
use crate::checks::Checks;
use crate::fast::Program;
use crate::plan::Plan;
use crate::scheduler::{Leftovers, Scheduler};
use crate::simulator::Backend;
use crate::{Control, Ending, Options, explain};

/// The tokens that each stream of the logger gains, so that its units switch less often.
const SLACK: usize = 255;

/// The traces in one order, as they grow.
pub(super) struct Draft<'a> {
    pub(super) traces: Traces,
    /// The items of each unit, which are final for those that have no log.
    paths: Vec<Range<usize>>,
    /// For each log, its unit and its reader.
    readers: Vec<(UnitId, Automaton<'a>)>,
}

/// The logger, ready for calls.
pub(super) struct LoggerRun<'a> {
    scheduled: &'a Scheduled,
    logger: &'a Logger,
    logs: Vec<StreamId>,
    plan: Plan,
    program: Program,
    leftovers: Leftovers,
    /// The items that the paths may still take.
    room: usize,
}

impl<'a> Draft<'a> {
    pub(super) fn new(scheduled: &Scheduled, paths: &'a Paths, order: Order) -> Self {
        let design = &scheduled.design;
        let (netlist, numbering) = (Netlist::of(design), Numbering::of(design));
        let streams = netlist.streams.values().take(design.streams.len()).map(|uses| Link {
            kind: LinkKind::Stream,
            producer: uses.producer().map(UnitId::index),
            consumer: uses.consumer().map(UnitId::index),
        });
        let children = design.units.iter().filter_map(|(id, unit)| {
            let (child, parent) = (Some(id.index()), Some(unit.parent?.index()));
            Some([
                Link { kind: LinkKind::Start, producer: parent, consumer: child },
                Link { kind: LinkKind::Finish, producer: child, consumer: parent },
            ])
        });
        let links = streams.chain(children.flatten()).collect();
        let counters = Numbering::counters(scheduled.loops.len()).runs as usize;
        let (mut grammar, mut readers) = (Grammar::default(), Vec::new());
        let is_flat = parts::is_flat(design, &netlist);
        let mut items = Vec::new();
        for (unit, path) in &paths.units {
            let timetables = &paths.timetables[unit];
            let translator = Translator { unit, timetables, numbering, order };
            let run = match path {
                Path::Fixed(cues) => translator.fixed(&mut grammar, cues),
                Path::Logged { marks, .. } => {
                    readers.push((unit, Automaton::new(translator, marks)));
                    None
                }
            };
            let mut item = run.map(|rule| Item { rule, count: 1 });
            if !is_flat && design.units[unit].parent.is_some() {
                // The unit runs as often as its parent starts it.
                let often = item.map(|it| grammar.sequence(vec![Item { count: u32::MAX, ..it }]));
                item = often.map(|rule| Item { rule, count: u32::MAX });
            }
            items.push(grammar.store(item.as_slice()));
        }
        Self {
            traces: Traces { grammar, calls: Vec::new(), links, counters },
            paths: items,
            readers,
        }
    }

    /// Takes the items that it adds out of `room`. Returns nothing if the paths are given up.
    fn read(&mut self, log: usize, tokens: &[u64], room: &mut usize) -> Option<()> {
        let (reader, grammar) = (&mut self.readers[log].1, &mut self.traces.grammar);
        let before = reader.path.len() + grammar.items.len();
        reader.read(grammar, tokens)?;
        *room = room.checked_sub(reader.path.len() + grammar.items.len() - before)?;
        Some(())
    }

    pub(super) fn end_call(&mut self) {
        let grammar = &mut self.traces.grammar;
        for (unit, reader) in &mut self.readers {
            let items = reader.path.take(grammar);
            self.paths[unit.index()] = grammar.store(&items);
        }
        self.traces.calls.push(self.paths.clone());
    }
}

impl<'a> LoggerRun<'a> {
    /// The design's calls must finish at `depths`.
    pub(super) fn new(
        scheduled: &'a Scheduled,
        paths: &Paths,
        logger: &'a Logger,
        depths: &[usize],
        room: usize,
    ) -> Result<Self, Failure> {
        let options = Options { max_steps: Some(u64::MAX), ..Options::default() };
        let mut plan = Plan::new(&logger.design, &options, Checks::NONE, &[]);
        let slack = if logger.needs_depths { 0 } else { SLACK };
        for (id, &given) in logger.design.streams.keys().zip(depths) {
            let is_used = !plan.netlist.streams[id].users.is_empty();
            plan.depths[id] = if is_used { given + slack } else { 0 };
        }
        let mut program = Program::compile(&plan)?;
        for (id, memory) in &plan.design.memories {
            if let Storage::Global { initial, .. } = &memory.storage {
                program.store(id, initial);
            }
        }
        let logs = paths.units.values().filter_map(|path| match *path {
            Path::Logged { log, .. } => Some(log),
            Path::Fixed(_) => None,
        });
        let (logs, leftovers) = (logs.collect(), Leftovers::default());
        Ok(Self { scheduled, logger, logs, plan, program, leftovers, room })
    }

    /// Makes one call, and gives its logs to each of `drafts`. Says whether it got to its end.
    pub(super) fn call(
        &mut self,
        arguments: &[Data],
        drafts: &mut [Draft<'_>],
        control: &Control,
    ) -> Result<bool, Failure> {
        for (port, &place) in self.logger.design.arguments.iter().zip(&self.logger.arguments) {
            let banked = self.scheduled.layouts[port.memory].in_banks(&arguments[place]);
            self.program.store(port.memory, &banked);
        }
        let scheduler = Scheduler::new(&self.plan, control, &self.leftovers, 0);
        let stopped = self.program.run_and_read(scheduler, &self.logs, &mut |log, tokens| {
            drafts.iter_mut().all(|draft| draft.read(log, tokens, &mut self.room).is_some())
        })?;
        let outcome = explain::outcome(&self.plan, stopped);
        self.leftovers = outcome.leftovers;
        Ok(outcome.ending == Ending::Finished)
    }
}
