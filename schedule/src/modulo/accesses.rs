//! The pairs of accesses to one bank whose order needs a constraint of its own.
//!
//! Every store is ordered against every access that may touch its word. Among many, most such pairs either
//! follow from the pairs between, or are in different arms of one `switch`.

use std::collections::BTreeMap;

use super::Guard;
use super::pairs::FEW;
use crate::segments::Place;

pub(super) struct Access<'a> {
    pub(super) is_store: bool,
    pub(super) place: Option<&'a Place>,
    pub(super) guard: &'a Guard,
}

/// What each store must be compared with.
pub(super) enum Partners {
    All,
    /// Any two accesses depend on each other, and across equally many iterations. These are the stores.
    Neighbours(Vec<usize>),
    /// No access depends on another iteration's.
    SameArm {
        arms: Vec<Option<u128>>,
        by_arm: BTreeMap<Option<u128>, Vec<usize>>,
    },
}

impl Partners {
    /// `accesses` are in program order, and no claim is about them.
    pub(super) fn new(accesses: &[Access<'_>], is_loop: bool) -> Self {
        if accesses.len() <= FEW {
            return Self::All;
        }
        let places = || accesses.iter().map(|it| it.place);
        let is_one_place = places().all(|it| it == accesses[0].place);
        if accesses.iter().all(|it| it.guard.is_empty())
            && (is_one_place || Place::are_scattered(places(), is_loop))
        {
            return Self::Neighbours(
                (0..accesses.len()).filter(|&it| accesses[it].is_store).collect(),
            );
        }
        let moves_on = || accesses[0].place.is_some_and(|it| it.distance_to(it).is_none());
        if is_loop && !(is_one_place && moves_on()) {
            return Self::All;
        }
        let arms = Guard::arms(&Vec::from_iter(accesses.iter().map(|it| it.guard)));
        let mut by_arm = BTreeMap::<_, Vec<usize>>::new();
        arms.iter().enumerate().for_each(|(at, &arm)| by_arm.entry(arm).or_default().push(at));
        Self::SameArm { arms, by_arm }
    }

    /// The partners of `store` among `count` accesses, in program order. It is one of them.
    pub(super) fn of(&self, store: usize, count: usize) -> Vec<usize> {
        match self {
            // The first store and the last tie an iteration to the next.
            Self::Neighbours(stores)
                if let Ok(at) = stores.binary_search(&store)
                    && (1..stores.len() - 1).contains(&at) =>
            {
                (stores[at - 1]..=stores[at + 1]).collect()
            }
            Self::SameArm { arms, by_arm } if arms[store].is_some() => {
                let lists = [None, arms[store]].map(|arm| by_arm.get(&arm));
                let mut partners = Vec::from_iter(lists.into_iter().flatten().flatten().copied());
                partners.sort_unstable();
                partners
            }
            _ => (0..count).collect(),
        }
    }
}
