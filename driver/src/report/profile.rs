//! A call's profile, in the author's names.

use allo_sim_ir::{Design, UnitId};
use allo_sim_sim::{Handoff, Link, Profile};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProfileReport {
    /// The unit with the most cycles of the chain.
    bottleneck: Option<String>,
    /// The chain of waits that sets the total. The links of the bottleneck come first, and the cycles of
    /// all add up to the call's. It is empty unless the call finished.
    pub chain: Vec<ChainLink>,
    pub units: Vec<UnitUse>,
    pub streams: Vec<StreamUse>,
}

/// Cycles that `unit` spent before it let `waiter` go on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ChainLink {
    pub unit: String,
    pub cycles: u64,
    /// What it gave: `token`, `room`, `start` or `finish`.
    pub gives: &'static str,
    pub stream: Option<String>,
    /// None for the end of the call.
    pub waiter: Option<String>,
    pub count: u64,
}

/// The cycles that a unit spent in each state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnitUse {
    #[serde(rename = "unit")]
    pub name: String,
    pub busy: u64,
    pub starved: u64,
    pub blocked: u64,
    pub idle: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StreamUse {
    #[serde(rename = "stream")]
    pub name: String,
    pub depth: usize,
    pub tokens: u64,
    pub peak: usize,
    pub mean: f64,
    /// The cycles in which the stream was full, and empty.
    pub full: u64,
    pub empty: u64,
}

impl ProfileReport {
    pub(crate) fn new(design: &Design, profile: &Profile, cycles: u64) -> Self {
        let name = |unit: UnitId| design.units[unit].name.short.clone();
        let link = |&Link { unit, handoff, cycles, count }: &Link| {
            let (gives, stream, waiter) = match handoff {
                Handoff::Token(stream, waiter) => ("token", Some(stream), Some(waiter)),
                Handoff::Room(stream, waiter) => ("room", Some(stream), Some(waiter)),
                Handoff::Start(child) => ("start", None, Some(child)),
                Handoff::Finish(parent) => ("finish", None, parent),
            };
            let stream = stream.map(|it| design.streams[it].name.short.clone());
            ChainLink { unit: name(unit), cycles, gives, stream, waiter: waiter.map(name), count }
        };
        let units = profile.units.iter().map(|(unit, it)| UnitUse {
            name: name(unit),
            busy: it.busy,
            starved: it.starved,
            blocked: it.blocked,
            idle: cycles.saturating_sub(it.busy + it.starved + it.blocked),
        });
        let streams = profile.streams.iter().map(|(stream, it)| StreamUse {
            name: design.streams[stream].name.short.clone(),
            depth: it.depth,
            tokens: it.tokens,
            peak: it.peak,
            mean: it.token_cycles as f64 / cycles.max(1) as f64,
            full: it.full,
            empty: it.empty,
        });
        let chain = profile.chain.iter().map(link).collect();
        let bottleneck = profile.chain.first().map(|link| name(link.unit));
        Self { bottleneck, chain, units: units.collect(), streams: streams.collect() }
    }

    /// The unit with the most cycles of the chain, and those cycles.
    pub fn bottleneck(&self) -> Option<(&str, u64)> {
        let unit = self.bottleneck.as_ref()?;
        Some((unit, self.chain.iter().filter(|it| it.unit == *unit).map(|it| it.cycles).sum()))
    }
}
