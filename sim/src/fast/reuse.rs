//! Takes from the cache the code that it has, and compiles the rest.

use allo_sim_ir::{Failure, MemoryId, UnitId};
use cranelift_entity::EntityRef;

use super::jit::{self, Routine};
use crate::cache::{Mode, Surroundings};
use crate::plan::Plan;

/// What the code generator reads from the plan, besides the mode, the unit and its surroundings.
#[derive(PartialEq)]
pub(crate) struct Facts {
    watched: Vec<MemoryId>,
    straying: Vec<MemoryId>,
    /// For each value.
    relevant: Option<Vec<bool>>,
}

/// One for each unit.
pub(super) fn routines(plan: &Plan) -> Result<Vec<Routine>, Failure> {
    let units: Vec<UnitId> = plan.design.units.keys().collect();
    let Some(cache) = &plan.options.cache else { return jit::compile(plan, &units) };
    let mode = |unit| Mode { observed: plan.observed, tracking: plan.tracking(unit) };
    let (mut routines, mut missing, mut keys) = (vec![None; units.len()], Vec::new(), Vec::new());
    for unit in units {
        let surroundings = Surroundings::of(&plan.design, unit);
        let facts = Facts::of(plan, unit, &surroundings);
        match cache.compiled.find(&plan.design, (unit, mode(unit)), surroundings, facts) {
            Ok(routine) => routines[unit.index()] = Some(routine),
            Err(key) => {
                missing.push(unit);
                keys.push(key);
            }
        }
    }
    let compiled = jit::compile(plan, &missing)?;
    for ((unit, key), routine) in missing.into_iter().zip(keys).zip(compiled) {
        cache.compiled.keep((unit, mode(unit)), *key, routine.clone());
        routines[unit.index()] = Some(routine);
    }
    Ok(routines.into_iter().flatten().collect())
}

impl Facts {
    fn of(plan: &Plan, unit: UnitId, surroundings: &Surroundings) -> Self {
        let values = || plan.design.units[unit].values.keys();
        Self {
            watched: surroundings.memories().filter(|&it| plan.watched.contains(it)).collect(),
            straying: surroundings.memories().filter(|&it| plan.lets_stray(it)).collect(),
            relevant: (plan.relevance.as_ref())
                .map(|relevance| values().map(|it| relevance.value(unit, it)).collect()),
        }
    }
}
