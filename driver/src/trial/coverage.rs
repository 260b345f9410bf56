//! Which lines of a design its calls execute.
//!
//! Each block sets a flag when it is entered, and the flags leave as one more result. In a call that
//! finishes, a block that was entered was executed to its end.

use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_ir::{
    Access, Bits, Block, Data, Design, Element, Expr, Memory, MemoryId, Op, OpKind, Origin, Port,
    Storage, Type, Unit,
};
use allo_sim_sim::Options;

use crate::plan::{Plan, Runs};
use crate::runner::Runner;
use crate::{Job, Progress, Verdict};

/// Whether each line was executed, by any unit. A line that lowers to no work has no entry.
pub type Coverage = BTreeMap<u32, bool>;

/// Gives nothing unless every call finishes.
pub fn coverage(
    job: &Job,
    counts: &[usize],
    engine: &Options,
    progress: &Progress,
) -> Option<Coverage> {
    let mut coverage = Coverage::new();
    let report = job.perform(|report| {
        let mut plan = Plan::new(job, progress, Runs::OnlyListed, report)?;
        let designs = plan.variants.iter_mut().map(|it| Arc::make_mut(&mut it.design));
        let blocks: Vec<_> = designs.map(instrument).collect();
        let mut entered: Vec<_> = blocks.iter().map(|it| vec![false; it.len()]).collect();
        let (mut runner, mut calls) = (Runner::new(&plan, engine.clone()), 0..);
        for &count in counts {
            runner.restart();
            for index in calls.by_ref().take(count) {
                let outcome = runner.call(index)?;
                report.verdict = report.verdict.worse(outcome.ending.into());
                let flags = outcome.results.last().expect("the flags are a result").iter();
                let entered = entered[plan.calls[index].variant].iter_mut();
                entered.zip(flags).for_each(|(entered, flag)| *entered |= !flag.is_zero());
            }
        }
        for (lines, &entered) in blocks.iter().flatten().zip(entered.iter().flatten()) {
            lines.iter().for_each(|&line| *coverage.entry(line).or_default() |= entered);
        }
        Ok(())
    });
    (report.verdict == Verdict::Finished).then_some(coverage)
}

/// Gives the lines of each block, in the order of their flags.
fn instrument(design: &mut Design) -> Vec<Vec<u32>> {
    let (flags, mut blocks) = (design.memories.next_key(), Vec::new());
    for unit in design.units.values_mut() {
        let mut body = std::mem::take(&mut unit.body);
        mark(&mut body, unit, flags, &mut blocks);
        unit.body = body;
    }
    let (name, initial) = ("blocks entered".to_owned(), Data::zeros(Type::BOOL, blocks.len()));
    design.memories.push(Memory {
        storage: Storage::Global {
            symbol: name.clone(),
            initial,
            constant: false,
            stateful: false,
        },
        name,
        ty: Type::BOOL,
        ram: None,
        buffering: Default::default(),
        shape: vec![blocks.len()],
        unsigned: true,
        fixed: None,
        partition: Vec::new(),
        origin: Origin::default(),
    });
    let element = Element::Int { width: 1, signed: false };
    design.results.push(Port { memory: flags, element, scalar: false, stream: false });
    blocks
}

fn mark(block: &mut Block, unit: &mut Unit, flags: MemoryId, blocks: &mut Vec<Vec<u32>>) {
    for op in &mut block.ops {
        op.blocks_mut().into_iter().for_each(|inner| mark(inner, unit, flags, blocks));
    }
    // Constants are gathered at the top of a function, far from what uses them.
    let work = block.ops.iter().filter(|op| !matches!(op.kind, OpKind::Expr(Expr::Const(_))));
    let lines = work.map(|op| op.origin.position.line).collect();
    let origin = Origin::generated(unit.position);
    let (at, set) = (unit.new_value(Type::INDEX), unit.new_value(Type::BOOL));
    let constant = |value, bits: Bits| Op::new(OpKind::Expr(Expr::Const(bits)), [value], origin);
    let access = Access { memory: flags, subscripts: [at][..].into(), affine: false };
    let store = Op::new(OpKind::Store(access, set), [], origin);
    let number = blocks.len() as u64;
    block.ops.splice(..0, [constant(at, number.into()), constant(set, true.into()), store]);
    blocks.push(lines);
}
