//! Turns the units of a plan into routines.

use std::sync::Arc;

use allo_sim_ir::{Failure, UnitId};
use cranelift_entity::{EntitySet, SecondaryMap};

use super::codegen::translate_unit;
use super::frame::{Layout, UnitEntry};
use super::sharing::CodeGroups;
use super::tuning::{Tuning, tune};
use crate::jit::{Jit, MachineCode};
use crate::plan::Plan;

/// One unit's code. It holds no address of a run, so it serves any simulator with the same unit.
#[derive(Clone)]
pub(crate) struct Routine {
    pub(super) entry: UnitEntry,
    pub(super) layout: Arc<Layout>,
    /// The unit's own constants, which follow the layout's words in a frame.
    pub(super) constants: Arc<[u64]>,
    pub(super) tuning: Tuning,
    _code: Arc<MachineCode>,
}

/// Returns a routine for each of `units`, in order.
pub(super) fn compile(plan: &Plan, units: &[UnitId]) -> Result<Vec<Routine>, Failure> {
    if units.is_empty() {
        return Ok(Vec::new());
    }
    let (mut jit, mut groups) = (Jit::new()?, CodeGroups::default());
    let (mut layouts, mut busy) = (Vec::new(), EntitySet::new());
    for &unit in units {
        let (function, layout) = translate_unit(&mut jit, plan, unit);
        groups.add(unit, function, layout.words);
        busy.extend(layout.streams_often.then_some(unit));
        layouts.push(layout);
    }

    let (mut functions, mut tunings) = (Vec::new(), Vec::new());
    let mut members = SecondaryMap::<UnitId, (usize, Vec<u64>)>::new();
    for (index, group) in groups.groups.into_iter().enumerate() {
        let (mut function, tables) = group.finish();
        let is_worth_it = !plan.observed && tables.iter().any(|it| busy.contains(it.0));
        tunings.push(if is_worth_it { tune(&mut function) } else { Tuning::default() });
        tables.into_iter().for_each(|(unit, constants)| members[unit] = (index, constants));
        functions.push(function);
    }
    let code = jit.compile(functions, plan.options.workers)?;
    let routine = |(&unit, layout): (&UnitId, Layout)| {
        let (index, constants) = &members[unit];
        let address = code.address(*index);
        // SAFETY: the generator gives every function the signature of `UnitEntry`, in the C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, UnitEntry>(address) };
        Routine {
            entry,
            layout: layout.into(),
            constants: constants[..].into(),
            tuning: tunings[*index],
            _code: code.clone(),
        }
    };
    Ok(units.iter().zip(layouts).map(routine).collect())
}
