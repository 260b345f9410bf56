//! Finds the little of a circuit that can matter in one cycle.
//!
//! Most control bits are *gated*: low unless one of a few flags, or the start signal, is high. Each flag
//! therefore lists the guards that it may raise, and a cycle looks only at the lists of the flags that are set.
//!
//! The users of a port or a register meet in a *chain* of `select`s or `or`s, with a gated condition in each
//! link. A link whose condition cannot be high equals the one before it, so a chain is entered at the last
//! link that is on the agenda, however long it is.

use std::ops::Range;

use allo_sim_ir::{Expr, IntOp, Type, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::{SmallVec, smallvec};

use crate::timed::logic::{Kind, Logic, header};

/// A shorter chain is quicker to walk than to search.
const SHORTEST_CHAIN: usize = 4;

/// Something to be done if a bit is high.
#[derive(Clone)]
pub(super) enum Item {
    /// A link of a chain takes its own value.
    Link(Value),
    /// The actions at these places act.
    Actions(Range<usize>),
    Flag {
        word: usize,
        bit: usize,
    },
    /// The site of this number waits.
    Wait(usize),
}

/// A signal that is `taken` if its `condition` is high, and else `rest`.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) condition: Value,
    pub(super) taken: Value,
    pub(super) rest: Value,
    /// The `rest` of the chain's first link.
    base: Value,
    /// The numbers of the items of the chain's first link, and of this one.
    first: u32,
    own: u32,
}

/// What a gated bit leads to: an item by its number, or a further bit with several of these.
#[derive(Clone, Copy)]
enum Lead {
    Item(u32),
    Bit(Value),
}

/// The signals that are links of chains.
type Links = SecondaryMap<Value, Option<Link>>;

pub(super) struct Agenda {
    /// The items, each with its bit. The links come first, chain by chain.
    items: Vec<(Value, Item)>,
    links: Links,
    link_count: u32,
    leads: SecondaryMap<Value, SmallVec<[Lead; 2]>>,
    start: Option<Value>,
    /// The items whose bits are not gated.
    ungated: Vec<u32>,

    /// The numbers of this cycle's items, in order.
    due: Vec<u32>,
    pending: Vec<Lead>,
    /// The last cycle in which each bit's leads were followed.
    followed: SecondaryMap<Value, u64>,
    cycle: u64,
}

/// For each gated bit, about how many flags can raise it.
struct Gates(SecondaryMap<Value, Option<u32>>);

impl Agenda {
    /// Makes the agenda for `tasks`, which a cycle then gives in this order.
    pub(super) fn new(logic: &Logic, tasks: Vec<(Value, Item)>) -> Self {
        let gates = Gates::of(logic);
        let (links, mut items) = gates.chains(logic);
        let link_count = items.len() as u32;
        items.extend(tasks);
        let (mut leads, mut ungated) = (SecondaryMap::<_, SmallVec<_>>::new(), Vec::new());
        for (number, &(bit, _)) in (0..).zip(&items) {
            match gates.0[bit] {
                Some(_) => leads[bit].push(Lead::Item(number)),
                None => ungated.push(number),
            }
        }
        for (bit, node) in logic.nodes.iter().rev() {
            let lead = match leads[bit][..] {
                [] => continue,
                [only] => only,
                _ => Lead::Bit(bit),
            };
            for gate in gates.behind(&node.kind) {
                leads[gate].push(lead);
            }
        }
        let start = logic.nodes.iter().find(|(_, node)| node.kind == Kind::Kept(header::START));
        Self {
            items,
            links,
            link_count,
            leads,
            start: start.map(|(value, _)| value),
            ungated,
            due: Vec::new(),
            pending: Vec::new(),
            followed: SecondaryMap::new(),
            cycle: 0,
        }
    }

    /// Begins a cycle in which `flags` are high. Returns the number of steps that this took.
    pub(super) fn gather(&mut self, flags: impl Iterator<Item = Value>, starts: bool) -> u64 {
        self.cycle += 1;
        self.due.clone_from(&self.ungated);
        self.pending.extend(flags.chain(self.start.filter(|_| starts)).map(Lead::Bit));
        let mut steps = 0;
        while let Some(lead) = self.pending.pop() {
            steps += 1;
            match lead {
                Lead::Item(number) => self.due.push(number),
                Lead::Bit(bit) if self.followed[bit] != self.cycle => {
                    self.followed[bit] = self.cycle;
                    self.pending.extend_from_slice(&self.leads[bit]);
                }
                Lead::Bit(_) => {}
            }
        }
        self.due.sort_unstable();
        self.due.dedup();
        steps
    }

    /// The tasks whose bits may be high in this cycle.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &(Value, Item)> {
        let first = self.due.partition_point(|&number| number < self.link_count);
        self.due[first..].iter().map(|&number| &self.items[number as usize])
    }

    pub(super) fn link(&self, value: Value) -> Option<&Link> {
        self.links[value].as_ref()
    }

    /// The signal that `link` equals in this cycle. That is the link itself if its condition may be high.
    pub(super) fn shortcut(&self, link: &Link) -> Value {
        let up_to_link = &self.due[..self.due.partition_point(|&number| number <= link.own)];
        match up_to_link.last().filter(|&&last| last >= link.first) {
            Some(&last) if let Item::Link(value) = self.items[last as usize].1 => value,
            _ => link.base,
        }
    }
}

impl Gates {
    fn of(logic: &Logic) -> Self {
        let mut gates = Self(SecondaryMap::new());
        for (value, node) in logic.nodes.iter().filter(|(_, node)| node.ty == Type::BOOL) {
            gates.0[value] = match &node.kind {
                Kind::Flag { .. } | Kind::Kept(header::START) => Some(1),
                Kind::Expr(Expr::Const(bits)) => bits.is_zero().then_some(0),
                kind @ Kind::Expr(Expr::Int(IntOp::And | IntOp::Or, ..) | Expr::Select(..)) => {
                    let add = |sum: u32, &gate: &Value| Some(sum.saturating_add(gates.0[gate]?));
                    gates.behind(kind).iter().try_fold(0, add)
                }
                _ => None,
            };
        }
        gates
    }

    /// The operands of a bit of which one is high whenever the bit is.
    fn behind(&self, kind: &Kind) -> SmallVec<[Value; 2]> {
        match *kind {
            Kind::Expr(Expr::Int(IntOp::And, a, b)) => smallvec![self.rarer_first(a, b).0],
            Kind::Expr(Expr::Int(IntOp::Or, a, b) | Expr::Select(_, a, b)) => smallvec![a, b],
            _ => smallvec![],
        }
    }

    fn rarer_first(&self, a: Value, b: Value) -> (Value, Value) {
        let flags = |bit: Value| self.0[bit].map_or(u64::MAX, u64::from);
        if flags(a) < flags(b) { (a, b) } else { (b, a) }
    }

    /// The links of all long chains, and an item for each.
    fn chains(&self, logic: &Logic) -> (Links, Vec<(Value, Item)>) {
        let mut chains: Vec<Vec<(Value, Link)>> = Vec::new();
        let (mut chain_of, mut continued) = (SecondaryMap::new(), EntitySet::new());
        for (value, node) in &logic.nodes {
            let (condition, taken, rest) = match node.kind {
                Kind::Expr(Expr::Select(condition, taken, rest)) => (condition, taken, rest),
                Kind::Expr(Expr::Int(IntOp::Or, a, b)) if node.ty == Type::BOOL => {
                    let (condition, rest) = self.rarer_first(a, b);
                    (condition, condition, rest)
                }
                _ => continue,
            };
            if self.0[condition].is_none() {
                continue;
            }
            let chain = Option::filter(chain_of[rest], |_| continued.insert(rest));
            let chain: usize = chain.unwrap_or_else(|| {
                chains.push(Vec::new());
                chains.len() - 1
            });
            chain_of[value] = Some(chain);
            let link = Link { condition, taken, rest, base: rest, first: 0, own: 0 };
            chains[chain].push((value, link));
        }
        let (mut links, mut items) = (SecondaryMap::new(), Vec::new());
        for chain in chains.into_iter().filter(|chain| chain.len() >= SHORTEST_CHAIN) {
            let (base, first) = (chain[0].1.rest, items.len() as u32);
            for (own, (value, link)) in (first..).zip(chain) {
                links[value] = Some(Link { base, first, own, ..link });
                items.push((link.condition, Item::Link(value)));
            }
        }
        (links, items)
    }
}
