//! The steps that name an array.

use std::collections::BTreeSet;

use super::names::{Named, annotate, inlined_functions, units_named};
use crate::transform::unroll::Obstacle;
use crate::{
    Claim, Code, Design, Diagnostic, Failure, LoopInfo, Memory, MemoryId, Op, Partition, Target,
    UnitId, quote, suggest,
};

/// How to spread a dimension. A number of banks is at least 1.
#[derive(Clone, Copy, Debug)]
pub enum Banking {
    Complete,
    Cyclic(usize),
    Block(usize),
}

/// The dependence rule judges the claim. It replaces one of the same array, type and direction.
pub(super) fn claim(
    design: &mut Design,
    target: &str,
    claim: &Claim,
    arg_index: Option<usize>,
) -> Result<(), Failure> {
    annotate(design, target, |design, named, _| {
        let memories = match arg_index {
            Some(index) => vec![argument(design, named, index)?],
            None => choose(touched(design, named), &claim.variable)
                .or_else(|_| choose(held(design, named.unit), &claim.variable))?,
        };
        let mut claims = named.info.claims.clone();
        for memory in memories {
            let variable = match &*claim.variable {
                "" => design.memory_name(named.unit, memory),
                variable => variable,
            };
            let new = Claim { variable: variable.into(), memory: Some(memory), ..claim.clone() };
            claims.retain(|old| {
                (old.memory, old.intra, old.direction) != (new.memory, new.intra, new.direction)
            });
            claims.push(new);
        }
        Ok(LoopInfo { claims, ..named.info.clone() })
    })
}

/// Legal if and only if each dimension exists, has an element for each bank, and is not already
/// partitioned in another way.
pub(super) fn partition(
    design: &mut Design,
    target: &str,
    banking: Banking,
    dimension: usize,
) -> Result<(), Failure> {
    let (units, name) = match target.split_once(':') {
        Some((scope, name)) => (units_named(design, scope.trim()), name.trim()),
        None => (Ok(design.units.keys().collect()), target),
    };
    // The arrays of a function that was inlined belong to its caller.
    let units = units.or_else(|failure| {
        let calls = |unit| inlined_functions(unit).any(|it| Some(it) == target.split(':').next());
        let callers: Vec<_> = design.units.keys().filter(|&id| calls(&design.units[id])).collect();
        if callers.is_empty() { Err(failure) } else { Ok(callers) }
    })?;
    let found = units.iter().flat_map(|&unit| held(design, unit));
    for id in choose(found.collect(), name)? {
        let memory = &mut design.memories[id];
        spread(memory, banking, dimension).map_err(|(fault, repair)| {
            let error = Diagnostic::error(
                Code::IllegalPartition,
                format!("{} {fault}", quote(name)),
                repair,
            );
            error.at(memory.origin.position).refused()
        })?;
    }
    Ok(())
}

fn spread(memory: &mut Memory, banking: Banking, dimension: usize) -> Result<(), Obstacle> {
    // The dimension that chooses a copy is not the author's.
    let rank = memory.shape.len() - usize::from(memory.buffering == crate::Buffering::Double);
    if rank == 0 || dimension > rank {
        let repair = "count `dim` from 1, or give 0 for all of an array's dimensions";
        return Err((format!("has {rank} dimensions"), repair));
    }
    memory.partition.resize(memory.shape.len(), Partition::None);
    for number in if dimension == 0 { 1..=rank } else { dimension..=dimension } {
        let (extent, old) = (memory.shape[number - 1], &mut memory.partition[number - 1]);
        let new = match banking {
            Banking::Cyclic(banks) | Banking::Block(banks) if banks > extent => {
                let fault = format!(
                    "has {extent} elements in dimension {number}, too few for {banks} banks"
                );
                return Err((fault, "lower the factor, or partition it completely"));
            }
            Banking::Complete => Partition::Complete,
            Banking::Cyclic(banks) => Partition::Cyclic { banks },
            Banking::Block(banks) => Partition::Block { size: extent.div_ceil(banks) },
        };
        if ![Partition::None, new].contains(old) {
            let fault = format!("is already partitioned in another way in dimension {number}");
            return Err((fault, "partition each dimension once"));
        }
        *old = new;
    }
    Ok(())
}

fn argument(design: &Design, named: &Named, index: usize) -> Result<MemoryId, Failure> {
    let handed = design.units[named.unit].bindings.get(index).map(|binding| binding.target);
    let memory = match handed {
        _ if named.info.inlined_from.is_some() => None,
        _ if named.unit == Design::TOP => design.arguments.get(index).map(|port| port.memory),
        Some(Target::Memory(memory)) => Some(memory),
        _ => None,
    };
    memory.ok_or_else(|| {
        let function = quote(&design.units[named.unit].function);
        let message = format!("argument {index} of {function} is no array");
        let repair = "count `arg_index` from 0, or name the array with `variable` alone";
        Diagnostic::error(Code::UnknownArray, message, repair)
            .at(named.op.origin.position)
            .invalid()
    })
}

/// The memories that a loop touches, by its unit's names for them.
fn touched<'d>(design: &'d Design, named: &Named) -> Vec<(&'d str, MemoryId)> {
    let memories = named.op.inner_ops().filter_map(Op::memory);
    memories.map(|memory| (design.memory_name(named.unit, memory), memory)).collect()
}

/// The memories that `unit` touches, declares or is handed, by its names for them.
fn held(design: &Design, unit: UnitId) -> Vec<(&str, MemoryId)> {
    let mut memories = BTreeSet::new();
    design.units[unit].body.walk(&mut |op| memories.extend(op.memory().or(op.declares())));
    for binding in &design.units[unit].bindings {
        if let Target::Memory(memory) = binding.target {
            memories.insert(memory);
        }
    }
    memories.into_iter().map(|memory| (design.memory_name(unit, memory), memory)).collect()
}

fn choose(arrays: Vec<(&str, MemoryId)>, name: &str) -> Result<Vec<MemoryId>, Failure> {
    let chosen: BTreeSet<MemoryId> =
        arrays.iter().filter(|it| it.0 == name).map(|it| it.1).collect();
    if chosen.is_empty() {
        let known: BTreeSet<&str> = arrays.iter().map(|it| it.0).collect();
        let repair = suggest(name, &Vec::from_iter(known), "arrays");
        let message = format!("there is no array {}", quote(name));
        return Err(Diagnostic::error(Code::UnknownArray, message, repair).invalid());
    }
    Ok(chosen.into_iter().collect())
}
