//! Finds the loops that a step names, as `function_or_unit:loop`.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::Ranges;
use crate::transform::unroll::Obstacle;
use crate::wording::{listed, loop_name};
use crate::{
    Block, Code, Design, Diagnostic, Failure, For, LoopInfo, Op, OpKind, Unit, UnitId, quote,
    suggest,
};

/// One loop, as a name finds it.
pub(super) struct Named<'d> {
    pub(super) unit: UnitId,
    pub(super) op: &'d Op,
    pub(super) info: &'d LoopInfo,
    /// The `op_name` and the name of each loop around it, and its own `op_name`.
    bands: Vec<&'d str>,
}

/// The loops that `target` names, in the order of the units. Between the function and the loop may
/// stand the names or `op_name`s of loops around it, or its line. The function may be left out.
pub(super) fn find<'d>(design: &'d Design, target: &str) -> Result<Vec<Named<'d>>, Failure> {
    let parts: Vec<&str> = target.split(':').map(str::trim).collect();
    let (name, before) = parts.split_last().expect("a split has a part");
    let (scope, qualifiers) = (before.first().copied(), before.get(1..).unwrap_or_default());
    let mut loops = Vec::new();
    for (id, unit) in &design.units {
        collect(&unit.body, id, &mut Vec::new(), &mut loops);
    }
    if let Some(scope) = scope {
        let is_inlined = |it: &Named| it.info.inlined_from.as_deref() == Some(scope);
        let units: FxHashSet<UnitId> = match units_named(design, scope) {
            Err(_) if loops.iter().any(is_inlined) => Default::default(),
            units => units?.into_iter().collect(),
        };
        loops.retain(|it| is_inlined(it) || units.contains(&it.unit));
    }
    let known: BTreeSet<&str> = loops.iter().map(Named::name).collect();
    loops.retain(|it| it.answers_to(qualifiers) && (it.name() == *name || it.is_piece_of(name)));
    // A unit's own loop hides one of that name in a function that it calls.
    let is_own =
        |it: &Named| it.info.inlined_from.as_deref().is_none_or(|from| Some(from) == scope);
    if scope.is_some() && loops.iter().any(is_own) {
        loops.retain(is_own);
    }
    let pieces: BTreeSet<&str> =
        loops.iter().filter(|it| it.is_piece_of(name)).map(Named::name).collect();
    if !pieces.is_empty() {
        let message = format!(
            "the name {} is stale: an earlier step has cut that loop in two",
            quote(target)
        );
        let repair = format!("name one of its pieces: {}", listed(pieces));
        let position = loops[0].op.origin.position;
        return Err(Diagnostic::error(Code::StaleLoop, message, repair).at(position).refused());
    }
    if loops.is_empty() {
        let repair = match known.contains(name) {
            true => "check the band, outer loop or line that stands before the loop's name".into(),
            false => suggest(name, &Vec::from_iter(known), "loops"),
        };
        let message = format!("there is no loop {}", quote(target));
        return Err(Diagnostic::error(Code::UnknownLoop, message, repair).invalid());
    }
    let differ = |a: &Named, b: &Named| {
        (a.unit == b.unit || scope.is_none()) && a.op.origin.position != b.op.origin.position
    };
    match loops.windows(2).find(|pair| differ(&pair[0], &pair[1])) {
        Some([a, b]) => Err(ambiguous(design, target, [a, b])),
        _ => Ok(loops),
    }
}

/// A unit by its own name, every instance of a function, or `pe` for all of `pe_0_0`, `pe_0_1` and so on.
pub(super) fn units_named(design: &Design, scope: &str) -> Result<Vec<UnitId>, Failure> {
    let exact = |unit: &Unit| {
        [&unit.function, &unit.name.short, &unit.name.path].iter().any(|it| *it == scope)
    };
    let replica = |unit: &Unit| {
        let indices = unit.function.strip_prefix(scope).and_then(|rest| rest.strip_prefix('_'));
        indices.is_some_and(|rest| rest.split('_').all(|index| index.parse::<u32>().is_ok()))
    };
    for matches in [&exact as &dyn Fn(&Unit) -> bool, &replica] {
        let units: Vec<_> = design.units.keys().filter(|&id| matches(&design.units[id])).collect();
        if !units.is_empty() {
            return Ok(units);
        }
    }
    let mut known = BTreeSet::new();
    for unit in design.units.values() {
        known.extend([&*unit.function, &*unit.name.short]);
        known.extend(inlined_functions(unit));
    }
    let message = format!("there is no function or unit {}", quote(scope));
    let repair = suggest(scope, &Vec::from_iter(known), "functions and units");
    Err(Diagnostic::error(Code::UnknownUnit, message, repair).invalid())
}

/// The function of each loop that was inlined into `unit`.
pub(super) fn inlined_functions(unit: &Unit) -> impl Iterator<Item = &str> {
    unit.body.all_ops().filter_map(|op| op.loop_info()?.inlined_from.as_deref())
}

/// What `visit` makes of each loop that `target` names, unit by unit.
pub(super) fn survey<T>(
    design: &Design,
    target: &str,
    mut visit: impl FnMut(&Named, &Ranges) -> Result<T, Failure>,
) -> Result<Vec<(UnitId, Vec<T>)>, Failure> {
    let of_unit = |loops: &[Named]| {
        let ranges = Ranges::of(&design.units[loops[0].unit]);
        Ok((loops[0].unit, loops.iter().map(|it| visit(it, &ranges)).collect::<Result<_, _>>()?))
    };
    find(design, target)?.chunk_by(|a, b| a.unit == b.unit).map(of_unit).collect()
}

/// Gives each loop that `target` names the directives that `change` makes of its own.
pub(super) fn annotate(
    design: &mut Design,
    target: &str,
    mut change: impl FnMut(&Design, &Named, &Ranges) -> Result<LoopInfo, Failure>,
) -> Result<(), Failure> {
    for (unit, changed) in survey(design, target, |named, ranges| change(design, named, ranges))? {
        let mut changed = changed.into_iter().peekable();
        design.units[unit].body.walk_mut(&mut |op| {
            if let Some(info) = op.loop_info_mut()
                && let Some(new) = changed.next_if(|new| new.id == info.id)
            {
                *info = new;
            }
        });
    }
    Ok(())
}

impl<'d> Named<'d> {
    /// Refuses a `while` under `code`.
    pub(super) fn counted(&self, code: Code) -> Result<&'d For, Failure> {
        let fault = "is a `while`, which has no count";
        self.op.as_for().ok_or_else(|| self.refusal(code, fault, "write it as a `for` loop"))
    }

    pub(super) fn check<T>(&self, code: Code, result: Result<T, Obstacle>) -> Result<T, Failure> {
        result.map_err(|(fault, repair)| self.refusal(code, &fault, repair))
    }

    pub(super) fn refusal(&self, code: Code, fault: &str, repair: &str) -> Failure {
        super::refusal(code, self.op, format!("{} {fault}", loop_name(self.info)), repair)
    }

    fn name(&self) -> &'d str {
        let unnamed = if matches!(self.op.kind, OpKind::While(_)) { "while" } else { "for" };
        self.info.name.as_deref().unwrap_or(unnamed)
    }

    fn is_piece_of(&self, name: &str) -> bool {
        self.name().strip_prefix(name).is_some_and(|rest| rest.starts_with('.'))
    }

    fn answers_to(&self, qualifiers: &[&str]) -> bool {
        let mut bands = self.bands.iter();
        qualifiers.iter().all(|qualifier| match qualifier.parse::<u32>() {
            Ok(line) => line == self.op.origin.position.line,
            Err(_) => bands.any(|band| band == qualifier),
        })
    }
}

fn collect<'d>(
    block: &'d Block,
    unit: UnitId,
    bands: &mut Vec<&'d str>,
    loops: &mut Vec<Named<'d>>,
) {
    for op in &block.ops {
        let depth = bands.len();
        if let Some(info) = op.loop_info() {
            bands.extend(info.band.as_deref());
            loops.push(Named { unit, op, info, bands: bands.clone() });
            bands.extend(info.name.as_deref());
        }
        op.blocks().into_iter().for_each(|block| collect(block, unit, bands, loops));
        bands.truncate(depth);
    }
}

fn ambiguous(design: &Design, target: &str, pair: [&Named; 2]) -> Failure {
    let function =
        |it: &Named| it.info.inlined_from.clone().unwrap_or(design.units[it.unit].function.clone());
    let spell = |it: &Named, other: &Named| {
        let qualifier = match it.bands.iter().find(|band| !other.bands.contains(band)) {
            _ if function(it) != function(other) => String::new(),
            Some(band) => format!("{band}:"),
            None => format!("{}:", it.op.origin.position.line),
        };
        quote(&format!("{}:{qualifier}{}", function(it), it.name()))
    };
    let repair =
        format!("say which, as in {} or {}", spell(pair[0], pair[1]), spell(pair[1], pair[0]));
    let message = format!("more than one loop is called {}", quote(target));
    Diagnostic::error(Code::AmbiguousLoop, message, repair)
        .at(pair[0].op.origin.position)
        .with_note("this is another", pair[1].op.origin.position)
        .invalid()
}
