//! The design as C++ for a high-level synthesis tool, with a testbench and a script.
//!
//! The C++ is printed from the design as written, so it keeps the author's variables and loops. Each
//! unit is a function, and the units that start together are the calls of one dataflow function.

pub use calls::{TestbenchCall, calls_file, read_outputs};
pub use timed::as_timed;

mod body;
mod buffers;
mod calls;
mod control;
mod copies;
mod fences;
mod float;
mod function;
mod integer;
mod layout;
mod memory;
mod names;
mod pragmas;
mod refusals;
mod script;
mod spins;
mod stream;
mod term;
mod testbench;
mod text;
mod timed;
mod types;
mod usage;

use std::collections::BTreeMap;

use allo_sim_ir::analysis::{self, Ranges};
use allo_sim_ir::rules::Obligation;
use allo_sim_ir::{
    Design, Diagnostic, Failure, MemoryId, OpKind, Storage, UnitId, named, transform, verify_after,
};
use cranelift_entity::{EntitySet, PrimaryMap};

use body::Body;
use fences::Hazards;
use layout::Layout;
use names::Names;
use script::Hierarchy;
use text::Text;

/// The most bits that Vitis allows in an integer, and in a token.
const WIDEST: u32 = 4096;

named! {
    /// The tools, with their names on the command line.
    pub enum HlsTool {
        Vitis = "vitis",
        Catapult = "catapult",
        Tapa = "tapa",
    }
}

/// What a project says beyond the design. None of it changes a result.
#[derive(Clone, Debug, PartialEq)]
pub struct HlsOptions {
    pub part: String,
    pub clock_mhz: u32,
    /// The top's arrays are AXI masters, and not memory ports.
    pub axi: bool,
    pub flow: allo_sim_ir::Flow,
    /// A promise that each of the top's arrays starts at a multiple of this many bytes.
    pub align_value: Option<u32>,
    /// The testbench's tolerances for floats. Without `rtol`, it chooses one by the design's operations.
    pub rtol: Option<f64>,
    pub atol: f64,
    /// True if the testbench has calls to check. The script runs it only then.
    pub has_calls: bool,
}

pub struct HlsProject {
    /// Each file's text, by its name. The calls are not among them.
    pub files: BTreeMap<String, String>,
    /// The design and its testbench as one text, with lines added that bound the streams and start the
    /// units together. No line is changed or left out.
    pub concurrent: String,
    /// The vendor's headers of numbers that the files include.
    pub headers: Vec<&'static str>,
    /// The size of all arrays that the functions keep on their stacks.
    pub local_bytes: usize,
    pub warnings: Vec<Diagnostic>,
}

impl Default for HlsOptions {
    fn default() -> Self {
        Self {
            part: "xcu280-fsvh2892-2L-e".into(),
            clock_mhz: 300,
            axi: false,
            flow: allo_sim_ir::Flow::Vivado,
            align_value: None,
            rtol: None,
            atol: 0.0,
            has_calls: false,
        }
    }
}

impl HlsProject {
    /// The file that the testbench reads, unless its first argument names another.
    pub const CALLS: &str = "calls.txt";
    /// The headers that are the same in every project, each with its name.
    pub const TESTBENCH: (&str, &str) = ("testbench.h", include_str!("testbench.h"));
    pub const SUPPORT: (&str, &str) = ("allo_support.h", include_str!("allo_support.h"));
}

/// `design` must have passed the static rules, which left `obligations`.
pub fn hls(
    design: &Design,
    obligations: &[Obligation],
    tool: HlsTool,
    options: &HlsOptions,
) -> Result<HlsProject, Failure> {
    let (design, notes) = &prepare(design, tool)?;
    let cx = &Context::new(design, obligations, tool, options);
    let warnings = [cx.check()?, notes.clone()].concat();

    let mut definitions = memory::shared_tables(cx);
    let (mut signature, mut hierarchy) = (String::new(), Hierarchy::default());
    for unit in cx.layout.callees_first() {
        signature = Body::new(cx, unit).define(&mut definitions, &mut hierarchy);
    }
    let needs = text::Needs::of(&definitions, tool);
    cx.check_width(needs.widest)?;
    let mut kernel = Text::default();
    kernel.line(format!(
        "// {}, printed by allo-sim.",
        text::commented(&design.units[Design::TOP].function)
    ));
    kernel.line("#include \"kernel.h\"");
    kernel.append(definitions);
    let main = testbench::main(cx);

    let mut files = BTreeMap::from([
        ("kernel.cpp".into(), kernel.emitted()),
        ("kernel.h".into(), needs.header(&(text::fixed_point_ports(design) + &signature))),
        ("testbench.cpp".into(), main.emitted()),
        (HlsProject::TESTBENCH.0.into(), HlsProject::TESTBENCH.1.into()),
        script::script(cx, &hierarchy),
    ]);
    if needs.support {
        files.insert(HlsProject::SUPPORT.0.into(), HlsProject::SUPPORT.1.into());
    }
    let concurrent = kernel.concurrent() + &main.concurrent();
    let locals = design.memories.values().filter(|memory| memory.storage == Storage::Local);
    let local_bytes = locals.map(|memory| memory.elements() * memory.ty.bytes()).sum();
    Ok(HlsProject { files, concurrent, headers: needs.numbers, local_bytes, warnings })
}

/// What every function of the file shares.
struct Context<'a> {
    design: &'a Design,
    layout: Layout,
    hazards: Hazards,
    obligations: &'a [Obligation],
    tool: HlsTool,
    options: &'a HlsOptions,
    ranges: PrimaryMap<UnitId, Ranges>,
    /// The scope of the file.
    names: Names<'static>,
    /// What the testbench calls.
    top: String,
    functions: PrimaryMap<UnitId, String>,
    /// For each unit, a name for each of its dataflow regions.
    regions: PrimaryMap<UnitId, Vec<String>>,
    /// The constant arrays that several units read.
    tables: BTreeMap<MemoryId, String>,
    /// The arrays of which a cell may be read before it is written.
    maybe_uninitialised: EntitySet<MemoryId>,
}

impl<'a> Context<'a> {
    fn new(
        design: &'a Design,
        obligations: &'a [Obligation],
        tool: HlsTool,
        options: &'a HlsOptions,
    ) -> Self {
        let layout = Layout::of(design);
        let mut names = Names::default();
        let top = names.claim_function(&design.units[Design::TOP].function);
        let is_wrapped =
            tool == HlsTool::Tapa && layout.netlist.units[Design::TOP].children.is_empty();
        let function = |(id, unit): (UnitId, &allo_sim_ir::Unit)| match id {
            Design::TOP if is_wrapped => names.claim_function(&format!("{top}_task")),
            Design::TOP => top.clone(),
            _ => names.claim_function(&unit.name.short),
        };
        let functions: PrimaryMap<UnitId, String> = design.units.iter().map(function).collect();
        let regions = functions.iter().map(|(id, function)| {
            (0..layout.runs[id]).map(|_| names.claim(&format!("{function}_region"))).collect()
        });
        let regions = regions.collect();
        let table =
            |&id: &MemoryId| (id, names.claim(&format!("{}_rom", design.memories[id].name)));
        let tables = layout.shared_tables.iter().map(table).collect();
        let ranges = design.units.values().map(Ranges::of).collect();
        let maybe_uninitialised = analysis::maybe_uninitialised(design, &layout.netlist);
        Self {
            design,
            hazards: Hazards::of(design, &layout),
            layout,
            obligations,
            tool,
            options,
            ranges,
            names,
            top,
            functions,
            regions,
            tables,
            maybe_uninitialised,
        }
    }

    /// True if `memory` is an argument or result of the top that is not passed by value.
    fn is_mapped(&self, memory: MemoryId) -> bool {
        let by_address = self.design.arguments.iter().filter(|port| !port.scalar);
        by_address.chain(&self.design.results).any(|port| port.memory == memory)
    }
}

/// The design to print: without assertions and with constants folded, but with its variables and widths.
/// The notes say where it costs more than the design that was timed.
fn prepare(design: &Design, tool: HlsTool) -> Result<(Design, Vec<Diagnostic>), Failure> {
    let mut design = design.clone();
    if tool == HlsTool::Catapult {
        spins::make_blocking(&mut design);
    }
    // Assertions have no hardware. Pruning removes what only they used.
    for unit in design.units.values_mut() {
        transform::Emitter::rewrite(unit, |op, out| {
            if !matches!(op.kind, OpKind::Assert { .. }) {
                out.ops.push(op);
            }
        });
    }
    transform::guard_masked(&mut design);
    transform::optimise(&mut design, transform::passes::SOURCE);
    let mut notes = Vec::new();
    if tool == HlsTool::Vitis {
        notes.extend(buffers::buffer_ports(&mut design));
        notes.extend(copies::separate_readers(&mut design));
    }
    verify_after("preparing for C++", &design)?;
    Ok((design, notes))
}
