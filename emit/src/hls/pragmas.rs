//! The directives of loops, arrays and ports, with the premises that they rest on.
//!
//! A dependence pragma spells out its type and its truth, and has no class. The two copies of an
//! array between the processes of a `dataflow` loop are one array with `stream type=unsync`. A
//! design that is too large to schedule has only its author's loop directives.

use allo_sim_ir::{Buffering, Claim, LoopInfo, MemoryId, Op, OpKind, Partition, Position};

use super::HlsTool;
use super::body::Body;
use super::text::commented;

impl Body<'_> {
    pub(super) fn pragmas_before_loop(&mut self, op: &Op, info: &LoopInfo) {
        self.obligations_at(op.origin.position);
        if self.cx.tool != HlsTool::Catapult {
            return;
        }
        for claim in &info.claims {
            self.premise(claim.because.as_deref());
            self.out.line(format!("// Catapult is not told of the claim {}.", self.options(claim)));
        }
        if let Some(ii @ 1..) = info.pipeline_ii {
            self.out.line(format!("#pragma hls_pipeline_init_interval {ii}"));
        }
        match info.unroll {
            Some(0) => self.out.line("#pragma hls_unroll yes"),
            Some(1) => self.out.line("#pragma hls_unroll no"),
            Some(factor) => self.out.line(format!("#pragma hls_unroll {factor}")),
            None => {}
        }
    }

    pub(super) fn pragmas_inside_loop(&mut self, op: &Op, info: &LoopInfo) {
        if self.cx.tool == HlsTool::Catapult {
            return;
        }
        let style = format!(" style={}", info.style.unwrap_or_default().vitis_name());
        match info.pipeline_ii {
            Some(0) => self.out.line("#pragma HLS pipeline off"),
            Some(ii) if info.rewind && can_rewind(op, info) => {
                self.out.line(format!("#pragma HLS pipeline II={ii} rewind style=stp"));
            }
            Some(ii) => self.out.line(format!("#pragma HLS pipeline II={ii}{style}")),
            // The tool pipelines an innermost loop unasked, in the style that the script sets.
            None if !info.stalls() && is_innermost(op) && info.unroll != Some(0) => {
                self.out.line(format!("#pragma HLS pipeline{style}"));
            }
            None => {}
        }
        match info.unroll {
            Some(0) => self.out.line("#pragma HLS unroll"),
            Some(factor) => self.out.line(format!("#pragma HLS unroll factor={factor}")),
            None => {}
        }
        self.flatten_pragma(op, info);
        for claim in info.claims.iter().filter(|claim| claim.memory.is_some()) {
            self.premise(claim.because.as_deref());
            self.out.line(format!("#pragma HLS dependence {}", self.options(claim)));
        }
    }

    /// The pragma of a loop that the printer has made to go through `elements`. A few are all taken at once.
    pub(super) fn pragma_inside_copy(&mut self, elements: usize, is_innermost: bool) {
        if self.cx.tool == HlsTool::Catapult {
            return;
        }
        if self.is_in_pipeline || elements <= allo_sim_schedule::UNROLLED_BLOCK {
            self.out.line("#pragma HLS unroll");
        } else if is_innermost {
            self.out.line("#pragma HLS pipeline II=1");
        }
    }

    /// Vitis takes `off` to keep a loop out of every nest, so the outermost loop of a nest has no pragma.
    fn flatten_pragma(&mut self, op: &Op, info: &LoopInfo) {
        let inner = || op.inner_ops().filter_map(Op::loop_info).filter(|it| it.unroll != Some(0));
        let heads_nest = inner().next().is_some_and(|it| it.flatten == Some(true));
        let has_neighbour = self.loops_around > 0 || inner().next().is_some();
        match info.flatten {
            Some(true) => self.out.line("#pragma HLS loop_flatten"),
            Some(false) if has_neighbour && !heads_nest => {
                self.out.line("#pragma HLS loop_flatten off")
            }
            _ => {}
        }
    }

    pub(super) fn array_pragmas(&mut self, id: MemoryId) {
        let (memory, name) = (&self.cx.design.memories[id], self.memory(id));
        if let Some(ram) = memory.ram.filter(|_| self.cx.tool == HlsTool::Vitis) {
            let kind = ram.kind.map(|kind| format!(" type={}", kind.name())).unwrap_or_default();
            self.out.line(format!(
                "#pragma HLS bind_storage variable={name}{kind} impl={}",
                ram.resource.name()
            ));
        }
        if memory.buffering == Buffering::Double && self.cx.tool == HlsTool::Vitis {
            // Handshakes order its users, which all run for the whole loop.
            self.out.line(format!("#pragma HLS stream variable={name} type=unsync"));
        }
        if self.cx.drops_partition(id) {
            return;
        }
        for (dimension, (partition, extent)) in
            (1..).zip(memory.partition.iter().zip(&memory.shape))
        {
            let kind = match *partition {
                Partition::None => continue,
                Partition::Complete => "complete".into(),
                Partition::Cyclic { banks } => format!("cyclic factor={banks}"),
                Partition::Block { size } => {
                    format!("block factor={}", extent.div_ceil(size.max(1)))
                }
            };
            self.out.line(format!(
                "#pragma HLS array_partition variable={name} {kind} dim={dimension}"
            ));
        }
    }

    /// Puts each of the top's ports on an AXI bus: its name, with its elements if it is an array.
    pub(super) fn axi_ports(&mut self, ports: &[(String, Option<usize>)]) {
        for (bundle, (name, elements)) in
            ports.iter().filter_map(|it| Some((&it.0, it.1?))).enumerate()
        {
            self.out.line(format!(
                "#pragma HLS interface m_axi port={name} offset=slave bundle=gmem{bundle} depth={elements}"
            ));
        }
        for name in ports.iter().map(|it| &*it.0).chain(["return"]) {
            self.out.line(format!("#pragma HLS interface s_axilite port={name} bundle=control"));
        }
    }

    /// What the loop or stream at `position` relies on, other than a claim.
    pub(super) fn obligations_at(&mut self, position: Position) {
        let here = self.cx.obligations.iter().filter(|it| it.position == Some(position));
        for obligation in here.filter(|it| it.kind != "dependence") {
            self.out.line(format!("// Obligation: {}", commented(&obligation.statement)));
            self.premise(obligation.because.as_deref());
        }
    }

    fn premise(&mut self, because: Option<&str>) {
        self.out.line(format!("// Premise: {}", because.map_or("none is given".into(), commented)));
    }

    /// Every option is spelt out, since Vitis's defaults make a claim stronger. A class is left out,
    /// because Vitis takes either that or a variable.
    fn options(&self, claim: &Claim) -> String {
        let variable =
            claim.memory.map_or_else(|| commented(&claim.variable), |id| self.memory(id));
        Claim { variable, ..claim.clone() }.to_string()
    }
}

/// Vitis rejects `rewind` on a pipeline that drains. With no stream in it, every style is the same.
pub(super) fn can_rewind(op: &Op, info: &LoopInfo) -> bool {
    info.stalls() || op.inner_ops().all(|op| op.stream().is_none())
}

/// True if the loop starts no unit, and every loop inside it is unrolled fully.
fn is_innermost(op: &Op) -> bool {
    op.inner_ops().all(|op| {
        let is_straight = op.loop_info().is_none_or(|info| info.unroll == Some(0));
        is_straight && !matches!(op.kind, OpKind::Run(_))
    })
}
