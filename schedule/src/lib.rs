//! A design in, the scheduled form out: what happens in each cycle, and the control that makes it so.
//!
//! The form has two views of each unit. Its [`Step`]s keep the loops and branches, with a stage for
//! each operation. Its [`Circuit`] is the same thing as registers and the logic between them, which
//! can be printed or executed with no knowledge of pipelines.
//!
//! This crate knows nothing of Verilog or of engines. It is internal to `allo-sim`: its items are
//! public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub use allo_sim_ir::StreamOp;
pub use control::{Piece, Pieces};
pub use costs::{Costs, LoopCost};
pub use fences::Fence;
pub use form::{
    Bank, Circuit, Layout, LoopPulses, Machine, MemoryPort, Register, RegisterId, Repetition,
    Scheduled, Segment, SegmentId, Site, Source, Step, StreamPort, VariableId,
};
pub use graph::{Graph, Kind, Node};
pub use library::Library;
pub use paths::{Cue, Logger, Mark, Move, Path, Paths, Payload, Timetable};
pub use prepare::{UNROLLED_BLOCK, choose_loops, token_type};
pub use report::{ClaimedAccess, LoopReport, Pipelining};
pub use resources::Resources;
pub use staged::staged;

mod control;
mod costs;
mod fences;
mod form;
mod graph;
mod library;
mod limits;
mod modulo;
mod paths;
mod prepare;
mod report;
mod resources;
mod segments;
mod staged;
mod unit;

use allo_sim_ir::{Design, Failure};

use form::{Action, Effect, Pin, Pipelined, Slot, Variable};

/// Schedules a copy of `design`, which must have passed the static rules. Units, streams and the
/// author's memories keep their numbers.
pub fn schedule(design: &Design, library: &Library) -> Result<Scheduled, Failure> {
    schedule_with(design, library, false)
}

/// As [`schedule`], but a get is as early as its operands allow, even if a put comes before it.
pub fn schedule_unfenced(design: &Design, library: &Library) -> Result<Scheduled, Failure> {
    schedule_with(design, library, true)
}

fn schedule_with(design: &Design, library: &Library, unfenced: bool) -> Result<Scheduled, Failure> {
    let written = design;
    let design = prepare::prepare(written)?;
    let layouts = Layout::all(&design)?;
    let context =
        prepare::Context { unfenced, ..prepare::Context::new(&design, &layouts, library) };
    let mut machines = cranelift_entity::PrimaryMap::new();
    let mut loops = Vec::new();
    for unit in design.units.keys() {
        let (cut, limits) = unit::schedule(&context, unit)?;
        let segments::Segmented { steps, segments, variables, loops: listed, .. } = cut;
        let written = written.units[unit].loops_by_id();
        for (listed, limits) in listed.iter().zip(limits) {
            let mut report = LoopReport::new(&written, unit, listed);
            if let Some(segment) = listed.segment.map(|id| &segments[id]) {
                let words =
                    report::Words { context: &context, unit, variables: &variables, segment };
                report.describe(&words, &limits);
            }
            loops.push(report);
        }
        let circuit = control::circuit(&context, &steps, &segments, &variables, &listed);
        machines.push(Machine { steps, segments, variables, circuit });
    }
    Ok(Scheduled { design, layouts, machines, loops, unfenced })
}
