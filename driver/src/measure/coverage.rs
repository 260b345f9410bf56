//! Reads the counters of coverage, and lays them out by the author's lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_ir::transform::{Gauge, add_counters};
use allo_sim_ir::{Data, Design, Failure, Position, SourceLocation, StreamId};
use allo_sim_mlir::{Branch, BranchKind, FunctionOutline, Point, Start};
use allo_sim_sim::{Ending, State};

use super::rerun::{Build, Rerun, Subject};
use crate::elaborate::Variant;
use crate::report::{BranchCoverage, Coverage, CoverageReport, ProbeCoverage, StreamCoverage};

/// A line of IR may hold megabytes of constants.
const LINE_CHARACTERS: usize = 200;

pub(crate) struct CoverageMeter {
    rerun: Rerun<Vec<(Point, Gauge)>>,
    functions: Vec<FunctionOutline>,
    /// The place of each position that is counted: in the Python, or else in the IR itself.
    places: BTreeMap<Position, SourceLocation>,
    counts: BTreeMap<Point, u64>,
    streams: BTreeMap<StreamId, Occupancy>,
}

#[derive(Clone, Copy, Default)]
struct Occupancy {
    peak: usize,
    has_emptied: bool,
}

impl CoverageMeter {
    pub(crate) fn new(subject: Subject) -> Result<Self, Failure> {
        let functions = allo_sim_mlir::parse(&subject.text)?.coverage_outline();
        let places = places(&subject, &functions);
        let rerun = Rerun::new(subject, |module, top, variant| {
            let (marked, points) = module.lower_for_coverage(top, &variant.sizes)?;
            let mut design = variant.conform(marked)?;
            let counters = add_counters(&mut design).into_iter();
            Ok((design, counters.map(|it| (points[it.mark], it.gauge)).collect()))
        });
        Ok(Self { rerun, functions, places, counts: BTreeMap::new(), streams: BTreeMap::new() })
    }

    pub(crate) fn restore(&mut self, state: Option<State>) {
        self.rerun.restore(state);
    }

    pub(crate) fn call(
        &mut self,
        variant: &Variant,
        arguments: &[Data],
    ) -> Result<Ending, Failure> {
        let (outcome, gauges) = self.rerun.call(variant, arguments)?;
        let Build { design, sensors, .. } = self.rerun.current();
        for (point, gauge) in sensors {
            *self.counts.entry(*point).or_default() += gauge.read(design, &gauges).word(0);
        }
        for id in design.streams.keys() {
            let stream = self.streams.entry(id).or_default();
            stream.peak = stream.peak.max(outcome.peak(id));
            stream.has_emptied |= outcome.has_emptied(id);
        }
        Ok(outcome.ending)
    }

    /// Whether anything on each line of the IR was executed. A line that does no work has no entry.
    pub(crate) fn executed_ir_lines(&self) -> BTreeMap<u32, bool> {
        let mut lines = BTreeMap::new();
        for &Start { position, .. } in self.functions.iter().flat_map(|function| &function.starts) {
            *lines.entry(position.line).or_default() |= self.count(position, None) > 0;
        }
        lines
    }

    /// The lines and branches of the calls since this was last asked.
    pub(crate) fn take_lines(&mut self) -> Coverage {
        let mut all = Coverage::default();
        for function in &self.functions {
            all.add(self.lines_of(function));
        }
        self.counts.clear();
        all
    }

    pub(crate) fn report(mut self, design: &Design) -> CoverageReport {
        let streams = design.streams.iter().filter(|(_, stream)| stream.hands_over.is_none());
        let streams = streams.map(|(id, stream)| {
            let Occupancy { peak, has_emptied } =
                self.streams.get(&id).copied().unwrap_or_default();
            let (name, depth, position) =
                (stream.name.short.clone(), stream.depth, stream.position);
            StreamCoverage { name, depth, peak, emptied: has_emptied, position }
        });
        let (streams, probes) = (streams.collect(), self.probes(design));
        CoverageReport { files: self.take_lines(), streams, probes }
    }

    fn count(&self, position: Position, arm: Option<usize>) -> u64 {
        self.counts.get(&Point { position, arm }).copied().unwrap_or(0)
    }

    /// A line has many operations, and counts as often as the busiest. Where Allo has copied the line, as a
    /// `meta_for` does, every operation occurs several times, and the copies add up.
    fn lines_of(&self, function: &FunctionOutline) -> Coverage {
        let mut by_line = BTreeMap::new();
        for Start { position, name, depth } in &function.starts {
            let Some(place) = self.places.get(position) else { continue };
            let count = self.count(*position, None);
            let (_, busiest, sums) =
                by_line.entry((&place.file, place.line)).or_insert((place, 0, BTreeMap::new()));
            *busiest = count.max(*busiest);
            *sums.entry((place.column, name, depth)).or_insert(0_u64) += count;
        }
        let mut lines = Coverage::default();
        for (place, busiest, sums) in by_line.into_values() {
            lines.line_mut(place).count = sums.into_values().min().unwrap_or(0).max(busiest);
        }
        for &Branch { position, kind, arms } in &function.branches {
            let kind = match kind {
                BranchKind::If => "if",
                BranchKind::Switch => "switch",
                BranchKind::Loop => "loop",
                BranchKind::Probe(_) => continue,
            };
            if let Some(place) = self.places.get(&position) {
                let taken = (0..arms).map(|arm| self.count(position, Some(arm))).collect();
                let branch = BranchCoverage { column: place.column, kind: kind.into(), taken };
                lines.line_mut(place).add_branch(branch);
            }
        }
        lines
    }

    /// The probes of each instance are kept apart, since each has streams of its own.
    fn probes(&self, design: &Design) -> Vec<ProbeCoverage> {
        let mut streams = BTreeMap::<Position, Vec<String>>::new();
        for (op, stream) in design.all_ops().filter_map(|op| Some((op, op.stream()?))) {
            let (names, name) = (
                streams.entry(op.origin.position).or_default(),
                &design.streams[stream].name.short,
            );
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        let branches = self.functions.iter().flat_map(|function| &function.branches);
        let probes = branches.filter_map(|&Branch { position, kind, .. }| {
            let BranchKind::Probe(action) = kind else { return None };
            Some(ProbeCoverage {
                operation: action.name(),
                streams: streams.remove(&position).unwrap_or_default(),
                ready: self.count(position, Some(0)),
                failed: self.count(position, Some(1)),
                position,
            })
        });
        probes.collect()
    }
}

/// Paths are absolute, so that files from other working directories can be merged.
fn places(subject: &Subject, functions: &[FunctionOutline]) -> BTreeMap<Position, SourceLocation> {
    let absolute = |path: &std::path::Path| -> Arc<str> {
        std::path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy().into()
    };
    let positions = functions.iter().flat_map(|function| &function.starts).map(|it| it.position);
    if subject.locations.is_empty() {
        let (file, lines) = (absolute(&subject.path), Vec::from_iter(subject.text.lines()));
        let in_ir = |Position { line, column }| {
            let text = lines.get((line as usize).wrapping_sub(1));
            let text = text.map(|it| String::from_iter(it.chars().take(LINE_CHARACTERS)).into());
            SourceLocation { file: Arc::clone(&file), line, column, text }
        };
        return positions.map(|position| (position, in_ir(position))).collect();
    }
    let mut files = BTreeMap::new();
    let in_python = |position| {
        let place = subject.locations.get(position).filter(|place| place.line > 0)?;
        let file = files.entry(&place.file).or_insert_with(|| absolute((*place.file).as_ref()));
        Some((position, SourceLocation { file: Arc::clone(file), ..place.clone() }))
    };
    positions.filter_map(in_python).collect()
}
