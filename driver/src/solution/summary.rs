//! The clock, the modules and the loops of a solution, from its [`SolutionData`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_cosim::SolutionData;
use allo_sim_host::files;
use allo_sim_ir::{Code, Diagnostic, Failure, Flow, listed, quote};
use serde::Deserialize;
use serde_json::{Map, Value};

/// How far below the given folder a solution may be, as in `project/out.prj/solution1`.
const DEEPEST: usize = 2;

pub(super) struct Summary {
    /// The solution's own folder.
    pub(super) folder: PathBuf,
    pub(super) top: String,
    pub(super) clock_mhz: u32,
    pub(super) flow: Flow,
    /// The `m_axi` bundle of each argument, if it has one.
    pub(super) bundles: Vec<Option<String>>,
    /// The module that instantiates each other one.
    pub(super) parents: BTreeMap<String, String>,
    /// The cycles of each module that always takes the same number.
    pub(super) latencies: BTreeMap<String, u64>,
    /// By module, in the order of their calls, and within a module in program order.
    pub(super) loops: Vec<VendorLoop>,
}

/// A loop as Vitis built it, which may be a flattened nest.
pub(super) struct VendorLoop {
    pub(super) module: String,
    /// The labels of the nest joined by `_`, outermost first.
    pub(super) name: String,
    pub(super) trips: Option<u64>,
    /// Absent if the loop is not pipelined.
    pub(super) ii: Option<u32>,
    /// The cycles of one iteration, if they are always the same.
    pub(super) depth: Option<u32>,
    /// How many pipelines come before it in its module.
    pub(super) pipeline: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Data {
    top: String,
    clock_info: ClockInfo,
    #[serde(default)]
    hls_solution: Settings,
    module_info: ModuleInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ClockInfo {
    clock_period: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Settings {
    flow_target: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ModuleInfo {
    #[serde(default)]
    hierarchy: Instance,
    /// A [`Metrics`] for each module. This kind of map keeps their order.
    metrics: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Instance {
    module_name: String,
    instances: Vec<Instance>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Metrics {
    latency: Latency,
    loops: Vec<LoopMetrics>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Latency {
    latency_best: String,
    latency_worst: String,
}

/// Each number is text, which may also be empty, a placeholder or a range such as `5 ~ 459`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LoopMetrics {
    name: String,
    #[serde(default)]
    trip_count: String,
    #[serde(default, rename = "PipelineII")]
    pipeline_ii: String,
    #[serde(default)]
    pipeline_depth: String,
    #[serde(default)]
    loops: Vec<LoopMetrics>,
}

impl Summary {
    /// `folder` is a solution, or a project that has just one.
    pub(super) fn read(folder: &Path) -> Result<Self, Failure> {
        let path = find(folder)?;
        let text = files::decode(&files::read_file(&path)?);
        let data = SolutionData::parse(&text).map_err(|error| error.to_string());
        let summary = data.and_then(|data| Self::of(&data, path.with_file_name("")));
        summary.map_err(|fault| damaged(&path, &fault))
    }

    fn of(whole: &SolutionData, folder: PathBuf) -> Result<Self, String> {
        let data = Data::deserialize(&whole.json).map_err(|error| error.to_string())?;
        let period = &data.clock_info.clock_period;
        let clock_mhz = period.parse().map(|nanoseconds: f64| (1000.0 / nanoseconds).round());
        let Some(clock_mhz) = clock_mhz.ok().filter(|rate| (1.0..=10_000.0).contains(rate)) else {
            return Err(format!("the clock period {} is not from 0.1 to 1000 ns", quote(period)));
        };
        let mut summary = Self {
            folder,
            top: data.top,
            clock_mhz: clock_mhz as u32,
            flow: if data.hls_solution.flow_target == "vitis" {
                Flow::Kernel
            } else {
                Flow::Vivado
            },
            bundles: whole.bundles(),
            parents: BTreeMap::new(),
            latencies: BTreeMap::new(),
            loops: Vec::new(),
        };
        summary.add_parents(&data.module_info.hierarchy);
        for (module, metrics) in data.module_info.metrics {
            let within = |fault: String| format!("in module {}, {fault}", quote(&module));
            let Metrics { latency, loops } =
                Metrics::deserialize(&metrics).map_err(|error| within(error.to_string()))?;
            summary.add_loops(&module, &loops, &mut 0).map_err(within)?;
            if let Ok(cycles) = latency.latency_worst.parse()
                && latency.latency_best == latency.latency_worst
            {
                summary.latencies.insert(module, cycles);
            }
        }
        Ok(summary)
    }

    fn add_parents(&mut self, parent: &Instance) {
        for child in &parent.instances {
            self.parents.insert(child.module_name.clone(), parent.module_name.clone());
            self.add_parents(child);
        }
    }

    fn add_loops(
        &mut self,
        module: &str,
        loops: &[LoopMetrics],
        pipelines: &mut usize,
    ) -> Result<(), String> {
        for LoopMetrics { name, trip_count, pipeline_ii, pipeline_depth, loops } in loops {
            let fault = |field: &str, text: &str| {
                format!("the `{field}` of loop {} is {}", quote(name), quote(text))
            };
            let trips = number(trip_count).map_err(|_| fault("TripCount", trip_count))?;
            let ii = number(pipeline_ii).ok().filter(|&ii| ii != Some(0));
            let ii = ii.ok_or_else(|| fault("PipelineII", pipeline_ii))?;
            let depth = number(pipeline_depth).ok();
            let depth = depth.filter(|&depth| ii.is_none() || depth > Some(0));
            let depth = depth.ok_or_else(|| fault("PipelineDepth", pipeline_depth))?;
            let (owner, name, pipeline) = (module.into(), name.clone(), *pipelines);
            self.loops.push(VendorLoop { module: owner, name, trips, ii, depth, pipeline });
            *pipelines += usize::from(ii.is_some());
            self.add_loops(module, loops, pipelines)?;
        }
        Ok(())
    }
}

pub(super) fn damaged(path: &Path, fault: &str) -> Failure {
    let message = format!("{} is not as Vitis HLS writes it: {fault}", path.display());
    Diagnostic::error(Code::BadSolution, message, "run `csynth_design` again").invalid()
}

/// Nothing if Vitis does not know the number, or knows only a range.
fn number<N: std::str::FromStr>(text: &str) -> Result<Option<N>, N::Err> {
    if ["", "-", "?", "undef", "inf"].contains(&text) || text.contains('~') {
        return Ok(None);
    }
    text.parse().map(Some)
}

fn find(folder: &Path) -> Result<PathBuf, Failure> {
    let name = folder.display();
    let (mut level, mut found) = (vec![folder.to_owned()], SolutionData::files_in(folder));
    for _ in 0..DEEPEST {
        if found.is_empty() {
            let entries = level.iter().flat_map(std::fs::read_dir).flatten().flatten();
            level = entries.map(|entry| entry.path()).collect();
            found.extend(level.iter().flat_map(|inner| SolutionData::files_in(inner)));
        }
    }
    found.sort();
    let message = match &found[..] {
        [only] => return Ok(only.clone()),
        [] if folder.is_dir() => format!("{name} has no `<solution>_data.json`"),
        [] => format!("{name} is not a folder"),
        several => {
            let inside = several.iter().map(|path| path.strip_prefix(folder).unwrap_or(path));
            format!("{name} has several solutions: {}", listed(inside.map(Path::display)))
        }
    };
    let repair = "give the folder of one solution that Vitis HLS has synthesised, such as `out.prj/solution1`";
    Err(Diagnostic::error(Code::BadSolution, message, repair).invalid())
}
