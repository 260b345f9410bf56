//! Takes a unit through a cycle without compiling its logic.
//!
//! A cycle costs what the stages that are at work do, and not what the circuit holds. So this is quicker than
//! compiled code for a short run, and for a large circuit of which little is at work at a time. It counts its
//! work, so that a class can be compiled once that would have paid.

pub(super) use surroundings::Surroundings;

mod agenda;
mod signals;
mod surroundings;

use std::ops::Range;

use allo_sim_ir::Value;

use self::agenda::{Agenda, Item};
use self::signals::{Memo, Signals};
use super::logic::{Action, Logic, header};

/// The work that takes about a quarter as long as compiling one word of one signal.
const WORK_PER_WORD: u64 = 600;
/// Compiling takes that long again for every so many segments, since each has a version of the cycle.
const SEGMENTS: u64 = 600;
/// The signals that compiled code computes in the time of one unit of work.
const COMPILED_SIGNALS: u64 = 16;

/// The interpreter of one class.
pub(super) struct Interpreter {
    agenda: Agenda,
    memo: Memo,
    /// The actions in the order in which they act, each with whether only watched code takes it.
    actions: Vec<(Action, bool)>,
    /// The work that a cycle of compiled code is worth, which computes a whole segment.
    compiled_work: u64,
    /// The work that compiled code would have saved so far, and how much makes it worth compiling.
    saving: u64,
    price: u64,

    /// The place of each action that acts in this cycle, and that of its operands among `operands`.
    acting: Vec<(usize, Range<usize>)>,
    operands: Vec<u64>,
    next_flags: Vec<u64>,
}

impl Interpreter {
    pub(super) fn new(logic: &Logic) -> Self {
        let reports = logic.reports.iter().map(|report| (report, true));
        let mut actions: Vec<_> =
            logic.actions.iter().map(|action| (action, false)).chain(reports).enumerate().collect();
        actions.sort_by_key(|&(index, ((guard, action), _))| (action.rank(index), *guard));
        let (mut tasks, mut first) = (Vec::new(), 0);
        for group in actions.chunk_by(|(_, (a, _)), (_, (b, _))| a.0 == b.0) {
            let (_, (&(guard, _), _)) = group[0];
            tasks.push((guard, Item::Actions(first..first + group.len())));
            first += group.len();
        }
        for (word, flags) in logic.flags.iter().enumerate() {
            let flags = flags.iter().enumerate();
            tasks.extend(flags.map(|(bit, &(_, next))| (next, Item::Flag { word, bit })));
        }
        let waits = logic.waits.iter().enumerate();
        tasks.extend(waits.map(|(site, &(waits, _))| (waits, Item::Wait(site))));

        let words: u64 = logic.nodes.values().map(|node| node.ty.words() as u64).sum();
        let segments = logic.segments.len().max(1) as u64;
        let actions = actions.into_iter().map(|(_, ((_, it), is_report))| (it.clone(), is_report));
        Self {
            agenda: Agenda::new(logic, tasks),
            memo: Memo::new(logic),
            actions: actions.collect(),
            compiled_work: words / segments / COMPILED_SIGNALS,
            saving: 0,
            price: WORK_PER_WORD * words * (SEGMENTS + segments) / SEGMENTS,
            acting: Vec::new(),
            operands: Vec::new(),
            next_flags: vec![0; logic.flags.len()],
        }
    }

    /// True if the saving so far is at least one `part`th of what makes the class worth compiling.
    pub(super) fn has_paid(&self, part: u64) -> bool {
        self.saving * part >= self.price
    }

    pub(super) fn forget_saving(&mut self) {
        self.saving = 0;
    }

    /// Everything is read before anything changes.
    pub(super) fn cycle(&mut self, logic: &Logic, unit: &Surroundings<'_>, watched: bool) {
        self.memo.forget();
        self.memo.work = self.agenda.gather(high_flags(logic, unit), unit.get(header::START) == 1);
        self.next_flags.fill(0);
        self.operands.clear();
        // A wait for a token counts before one for room, and a later site before an earlier one.
        let mut waiting = None;
        let mut signals = Signals { logic, agenda: &self.agenda, unit, memo: &mut self.memo };
        for (bit, item) in self.agenda.tasks() {
            if !watched && matches!(item, Item::Wait(_)) || signals.get(*bit) == 0 {
                continue;
            }
            match *item {
                Item::Actions(ref places) => {
                    for place in places.clone().filter(|&it| watched || !self.actions[it].1) {
                        let first = self.operands.len();
                        for operand in self.actions[place].0.operands() {
                            signals.append(operand, &mut self.operands);
                        }
                        self.acting.push((place, first..self.operands.len()));
                    }
                }
                Item::Flag { word, bit } => self.next_flags[word] |= 1 << bit,
                Item::Wait(site) => waiting = waiting.max(Some((!logic.waits[site].1, site))),
                Item::Link(_) => unreachable!("a link is no task"),
            }
        }

        self.memo.work += (2 * self.acting.len() + self.next_flags.len() / 4) as u64;
        self.saving += self.memo.work.saturating_sub(self.compiled_work);
        for (place, operands) in self.acting.drain(..) {
            unit.act(logic, &self.actions[place].0, &self.operands[operands]);
        }
        unit.frames.write(unit.frame + header::FLAGS, self.next_flags.iter().copied());
        let waiting = waiting.map_or(0, |(_, site)| site as u64 + 1);
        if watched && waiting != unit.get(header::WAITING) {
            unit.set(header::WAITING, waiting);
            unit.note(logic.waiting_note, &[]);
        }
    }
}

fn high_flags(logic: &Logic, unit: &Surroundings<'_>) -> impl Iterator<Item = Value> {
    logic.flags.iter().enumerate().flat_map(|(word, flags)| {
        let mut high = unit.get(header::FLAGS + word);
        std::iter::from_fn(move || {
            // With no bit left this is 64, which is past the flags.
            let lowest = high.trailing_zeros() as usize;
            high &= high.wrapping_sub(1);
            flags.get(lowest).map(|&(flag, _)| flag)
        })
    })
}
