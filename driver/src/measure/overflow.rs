//! Reads the sensors of overflow, and words what they have found.

use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_ir::analysis::Slice;
use allo_sim_ir::eval::decode_float;
use allo_sim_ir::transform::{
    Destination, DestinationKind, Misfit, RangeSensor, Site, add_range_sensors,
};
use allo_sim_ir::{
    Code, Data, Diagnostic, Element, Failure, Note, Position, Severity, SourceMap, Target, UnitId,
    Value, counted, quote,
};
use allo_sim_sim::{Outcome, State};
use allo_sim_testbench::show;

use super::ranges::{Range, show_float};
use super::rerun::{Build, Rerun, Subject};
use crate::elaborate::Variant;
use crate::report::{SHOWN, VariableRange};

pub(crate) struct OverflowMeter {
    rerun: Rerun<Vec<RangeSensor>>,
    /// In the order of the IR.
    variables: Vec<Variable>,
    numbers: BTreeMap<Identity, usize>,
}

pub(crate) struct Measured {
    pub(crate) outcome: Outcome,
    /// The first at each place, in the order in which they happened.
    pub(crate) overflows: Vec<Overflow>,
}

pub(crate) struct Overflow {
    variable: usize,
    unit: UnitId,
    stored: Value,
    position: Position,
    misfit: Misfit,
    /// Such as "`acc` in `fir` is given 9.5, which Fixed(8, 4) cannot hold: it becomes -6.5".
    message: String,
}

/// A variable, an array, a stream or a scalar port of a function, over all instances of its kernel.
struct Variable {
    name: String,
    units: Vec<String>,
    position: Position,
    declared: Element,
    range: Option<Range>,
    overflows: u64,
    follows_overflow: bool,
}

/// Where a variable is declared, its name and its type.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    file: Option<Arc<str>>,
    position: Position,
    name: String,
    declared: String,
}

impl OverflowMeter {
    pub(crate) fn new(subject: Subject) -> Self {
        let rerun = Rerun::new(subject, |module, top, variant| {
            let (marked, sites) = module.lower_for_overflow(top, &variant.sizes)?;
            let mut design = variant.conform(marked)?;
            let sensors = add_range_sensors(&mut design, &sites);
            Ok((design, sensors))
        });
        Self { rerun, variables: Vec::new(), numbers: BTreeMap::new() }
    }

    pub(crate) fn restore(&mut self, state: Option<State>) {
        self.rerun.restore(state);
    }

    pub(crate) fn call(
        &mut self,
        variant: &Variant,
        arguments: &[Data],
    ) -> Result<Measured, Failure> {
        let (outcome, gauges) = self.rerun.call(variant, arguments)?;
        let Build { design, sensors, .. } = self.rerun.current();
        let (mut overflows, mut reached) = (Vec::new(), Vec::new());
        for sensor in sensors {
            let reading = sensor.read(design, &gauges);
            if reading.range.is_none() && reading.misfits == 0 {
                continue;
            }
            let new = Variable::of(&sensor.site);
            let unit = &design.units[sensor.unit].name.short;
            let identity = new.identity(&self.rerun.subject.locations);
            let number = *self.numbers.entry(identity).or_insert(self.variables.len());
            self.variables.extend((number == self.variables.len()).then_some(new));
            let range =
                reading.range.map(|it| Range::new(&it, sensor.element, sensor.site.declared));
            self.variables[number].include(unit, range, reading.misfits);
            reached.push((number, sensor));
            overflows.extend(reading.first.map(|misfit| Overflow {
                variable: number,
                unit: sensor.unit,
                stored: sensor.stored,
                position: sensor.site.position,
                message: describe(sensor, unit, &misfit),
                misfit,
            }));
        }
        overflows.sort_by_key(|it| it.misfit.order);
        if !overflows.is_empty() {
            let wrapped = Vec::from_iter(overflows.iter().map(|it| (it.unit, it.stored)));
            let effects = Slice::of_effects(design, &wrapped);
            for (number, sensor) in reached {
                self.variables[number].follows_overflow |= effects.value(sensor.unit, sensor.exact);
            }
        }
        Ok(Measured { outcome, overflows })
    }

    /// The first of `overflows` that can change one of `targets`. Both are of the last call's design.
    pub(super) fn first_on_path(
        &self,
        overflows: Vec<Overflow>,
        targets: &[Target],
    ) -> Option<Overflow> {
        let causes = Slice::of_causes(&self.rerun.current().design, targets);
        overflows.into_iter().find(|it| causes.value(it.unit, it.stored))
    }

    /// Every variable that has been given a value. Those that overflowed come first.
    pub(crate) fn ranges(&self) -> Vec<VariableRange> {
        let mut ranges = Vec::from_iter(self.variables.iter().map(Variable::report));
        ranges.sort_by_key(|it| it.overflows == 0);
        ranges
    }

    /// The finding for one call's `overflows`, of which there is at least one.
    pub(crate) fn diagnose(&self, overflows: &[Overflow]) -> Diagnostic {
        let first = &overflows[0];
        let variable = &self.variables[first.variable];
        let mut finding = Diagnostic::error(Code::Overflow, &first.message, variable.repair());
        if self.rerun.subject.allows_overflow {
            finding.severity = Severity::Warning;
        }
        let counts = first.misfit.loops.iter().map(|(name, count)| format!("{name} = {count}"));
        let counts = Vec::from_iter(counts);
        if !counts.is_empty() {
            finding.add_note(format!("this first happens at {}", counts.join(", ")), None);
        }
        if let Some((low, high)) = variable.range.as_ref().map(|it| it.ends(variable.declared)) {
            let misfits = counted(variable.overflows, "value");
            let note =
                format!("it is given values from {low} to {high}, and {misfits} did not fit");
            finding.add_note(note, None);
        }
        let mut seen = vec![first.variable];
        for later in overflows {
            if !seen.contains(&later.variable) && seen.len() <= SHOWN {
                seen.push(later.variable);
                finding.add_note(format!("later, {}", later.message), later.position);
            }
        }
        finding.at(first.position)
    }
}

impl Overflow {
    /// The note for a mismatch that this may have caused.
    pub(super) fn as_cause(&self) -> Note {
        let message = format!(
            "an overflow lies on the path to the wrong values: {}; `run --overflow` gives the type that it needs",
            self.message
        );
        Note { message, position: Some(self.position) }
    }
}

impl Variable {
    fn of(site: &Site) -> Self {
        let Destination { name, position, .. } = site.destination.clone();
        let (units, declared) = (Vec::new(), site.declared);
        Self { name, units, position, declared, range: None, overflows: 0, follows_overflow: false }
    }

    /// Allo prints a function for each instance of a kernel, so only the Python tells that they are one.
    fn identity(&self, locations: &SourceMap) -> Identity {
        let (file, position) = match locations.get(self.position) {
            Some(it) => (Some(Arc::clone(&it.file)), Position { line: it.line, column: it.column }),
            None => (None, self.position),
        };
        Identity { file, position, name: self.name.clone(), declared: self.declared.to_string() }
    }

    fn include(&mut self, unit: &str, range: Option<Range>, overflows: u64) {
        if !self.units.iter().any(|it| it == unit) {
            self.units.push(unit.into());
        }
        match (&mut self.range, range) {
            (Some(known), Some(range)) => known.include(range),
            (known, range) => *known = known.take().or(range),
        }
        self.overflows += overflows;
    }

    fn least_type(&self) -> Option<Element> {
        Some(self.range.as_ref()?.least_type(self.declared))
    }

    fn repair(&self) -> String {
        let again = if self.follows_overflow {
            " at least, and run again, since wrapped values went into that range"
        } else {
            ""
        };
        let cure = match self.least_type().filter(|&least| !holds(self.declared, least)) {
            Some(least) => format!("make {} {least}{again}", quote(&self.name)),
            None => {
                "copy the operands to wider, signed variables first, or keep the value in range"
                    .into()
            }
        };
        match self.declared {
            Element::Int { .. } => format!("{cure}. If it is meant to wrap, mask the value"),
            _ => format!("{cure}. If that is meant, give `--allow overflow`"),
        }
    }

    fn report(&self) -> VariableRange {
        let (low, high) = self.range.as_ref().map(|it| it.ends(self.declared)).unzip();
        VariableRange {
            name: self.name.clone(),
            units: self.units.clone(),
            declared: self.declared.to_string(),
            least: self.least_type().map(|it| it.to_string()),
            low,
            high,
            overflows: self.overflows,
            follows_overflow: self.follows_overflow,
            position: self.position,
        }
    }
}

fn describe(sensor: &RangeSensor, unit: &str, misfit: &Misfit) -> String {
    let Site { ref destination, declared, .. } = sensor.site;
    let (name, unit) = (quote(&destination.name), quote(unit));
    let given = match destination.kind {
        DestinationKind::Variable => format!("{name} in {unit} is given"),
        DestinationKind::Stream => format!("the stream {name} from {unit} is given"),
        DestinationKind::Result => format!("{name} in {unit} returns"),
    };
    let (exact, is_finite) = match sensor.element {
        Element::Float(format) => {
            let value = decode_float(&misfit.exact, format);
            (show_float(value), value.is_finite())
        }
        element => (show(&misfit.exact, element), true),
    };
    let stored = show(&misfit.stored, declared);
    let alone =
        || Range::new(&(misfit.exact.clone(), misfit.exact.clone()), sensor.element, declared);
    if is_finite && holds(declared, alone().least_type(declared)) {
        format!("{given} {stored} in place of {exact}, since a part of the expression overflows")
    } else {
        format!("{given} {exact}, which {declared} cannot hold: it becomes {stored}")
    }
}

/// Whether `declared` holds the range for which `least` was found.
fn holds(declared: Element, least: Element) -> bool {
    least.ty().width() <= declared.ty().width() && least.is_signed() == declared.is_signed()
}
