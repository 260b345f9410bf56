//! Makes the logger: the steps of each unit as untimed operations, cut down to what steers them.

mod unit;

use allo_sim_ir::analysis::{Netlist, Slice};
use allo_sim_ir::transform::skeleton;
use allo_sim_ir::{
    Block, Design, Memory, Name, Op, OpKind, Origin, Storage, Stream, StreamId, Type, Unit, UnitId,
    limits,
};
use cranelift_entity::PrimaryMap;

use super::{Logger, Outline, Path};
use crate::prepare::pack_streams;
use crate::{Layout, Scheduled};

/// The tokens that a log holds until its reader takes them.
const LOG_DEPTH: usize = 1023;

/// Returns nothing if a unit has too many marks, or a block that is wider than any integer steers one.
pub(super) fn make(
    scheduled: &Scheduled,
    outlines: &PrimaryMap<UnitId, Outline<'_>>,
) -> Option<(PrimaryMap<UnitId, Path>, Logger)> {
    let hardware = &scheduled.design;
    let memories = hardware.memories.iter().map(|(id, it)| banked(it, &scheduled.layouts[id]));
    let mut design = Design {
        memories: memories.collect(),
        streams: hardware.streams.clone(),
        arguments: hardware.arguments.clone(),
        ..Design::default()
    };
    pack_streams(&mut design);
    let locals = design.memories.iter().filter(|(_, it)| it.storage == Storage::Local);
    let mut made: Vec<OpKind> = locals.map(|(id, _)| OpKind::Declare(id)).collect();

    let (mut paths, mut logs, netlist) = (PrimaryMap::new(), Vec::new(), Netlist::of(hardware));
    for (id, outline) in outlines {
        let Unit { name, function, parent, position, is_process, .. } = &hardware.units[id];
        let mut unit = Unit {
            name: name.clone(),
            function: function.clone(),
            parent: *parent,
            position: *position,
            bindings: Vec::new(),
            is_process: *is_process,
            values: PrimaryMap::new(),
            body: Block::default(),
        };
        let fixed = outline.fixed_run();
        let log = fixed.is_none().then(|| design.streams.push(log_of(id)));
        let children = &netlist.units[id].children;
        let marks =
            unit::write(&mut unit, children, &mut design, &scheduled.layouts, outline, log)?;
        paths.push(fixed.map(Path::Fixed).or(log.map(|log| Path::Logged { log, marks }))?);
        logs.extend(log);
        design.units.push(unit);
    }
    made.extend(design.streams.keys().map(OpKind::Open));
    let made = made.into_iter().map(|kind| Op::new(kind, [], Origin::default()));
    design.units[Design::TOP].body.ops.splice(..0, made);

    let (design, needs_depths) = cut_down(&design, &logs);
    let has_wide_value = |unit: &Unit| {
        let mut results = unit.body.all_ops().flat_map(|op| &op.results);
        results.any(|&value| unit.ty(value).width() > limits::INT_WIDTH)
    };
    if design.units.values().any(has_wide_value) {
        return None;
    }
    let is_kept = |&place: &usize| design.arguments.contains(&hardware.arguments[place]);
    let arguments = (0..hardware.arguments.len()).filter(is_kept).collect();
    Some((paths, Logger { design, arguments, needs_depths }))
}

/// Keeps only what decides the tokens of `logs`. Also says whether units still share memory.
fn cut_down(design: &Design, logs: &[StreamId]) -> (Design, bool) {
    let slice = Slice::of_control_and_tokens(design, logs);
    let mut design = skeleton(design, &slice);
    let shares = Netlist::of(&design).shares_memory(&design);
    if !shares {
        // A token that steers nothing only makes its units take turns.
        let is_needed = |op: &Op| op.stream().is_none_or(|stream| slice.stream(stream));
        for unit in design.units.values_mut() {
            unit.body.ops.retain(is_needed);
            unit.body.walk_mut(&mut |op| {
                op.blocks_mut().into_iter().for_each(|block| block.ops.retain(is_needed));
            });
        }
        design = skeleton(&design, &Slice::of_control_and_tokens(&design, logs));
    }
    (design, shares)
}

/// `memory` with one dimension, in which its banks follow each other.
fn banked(memory: &Memory, layout: &Layout) -> Memory {
    let shape = Vec::from_iter(memory.shape.first().map(|_| layout.banks() * layout.words()));
    let mut banked = Memory { shape, partition: Vec::new(), ..memory.clone() };
    if let Storage::Global { initial, .. } = &mut banked.storage {
        *initial = layout.in_banks(initial);
    }
    banked
}

fn log_of(unit: UnitId) -> Stream {
    // No name of the author's has a space.
    let path = format!("log of {unit}");
    Stream {
        name: Name { short: path.clone(), path },
        ty: Type::INDEX,
        block: None,
        depth: LOG_DEPTH,
        unsigned: true,
        fixed: None,
        hands_over: None,
        position: Default::default(),
    }
}
