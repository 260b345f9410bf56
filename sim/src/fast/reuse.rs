//! Takes from the cache the code that it has, and compiles the rest.

use std::sync::atomic::Ordering::Relaxed;

use allo_sim_ir::{Failure, MemoryId, UnitId};
use cranelift_entity::EntityRef;

use super::routine::{self, Routine};
use crate::cache::{Mode, UnitSignature};
use crate::plan::Plan;

/// Everything that the code generator reads from the plan, besides the mode, the unit and its signature.
#[derive(PartialEq)]
pub(crate) struct CodegenInputs {
    watched: Vec<MemoryId>,
    past_dimension: Vec<MemoryId>,
    /// Whether each value of the unit is control state.
    relevant: Option<Vec<bool>>,
}

/// Returns a routine for each unit.
pub(super) fn routines(plan: &Plan) -> Result<Vec<Routine>, Failure> {
    let units: Vec<UnitId> = plan.design.units.keys().collect();
    let Some(cache) = &plan.options.cache else { return routine::compile(plan, &units) };
    let mode = |unit| Mode { observed: plan.observed, tracking: plan.tracking(unit) };
    let (mut routines, mut missing, mut keys) = (vec![None; units.len()], Vec::new(), Vec::new());
    for unit in units {
        let signature = UnitSignature::of(&plan.design, unit);
        let facts = CodegenInputs::of(plan, unit, &signature);
        match cache.compiled.find(&plan.design, (unit, mode(unit)), signature, facts) {
            Ok(routine) => routines[unit.index()] = Some(routine),
            Err(key) => {
                missing.push(unit);
                keys.push(key);
            }
        }
    }
    let compiled = routine::compile(plan, &missing)?;
    cache.compiled_units.fetch_add(compiled.len() as u64, Relaxed);
    for ((unit, key), routine) in missing.into_iter().zip(keys).zip(compiled) {
        cache.compiled.keep((unit, mode(unit)), *key, routine.clone());
        routines[unit.index()] = Some(routine);
    }
    Ok(routines.into_iter().flatten().collect())
}

impl CodegenInputs {
    fn of(plan: &Plan, unit: UnitId, signature: &UnitSignature) -> Self {
        let values = || plan.design.units[unit].values.keys();
        let memories = || signature.memories();
        let relevance = plan.relevance.as_ref();
        Self {
            watched: memories().filter(|&it| plan.watched.contains(it)).collect(),
            past_dimension: memories().filter(|&it| plan.allows_past_dimension(it)).collect(),
            relevant: relevance.map(|known| values().map(|it| known.value(unit, it)).collect()),
        }
    }
}
