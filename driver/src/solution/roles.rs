//! What Vitis made of each loop of a design, and whether the solution is of that design at all.
//!
//! It is not if labels fit but the nesting or a trip count does not, if half of its loops have no
//! partner, or if two of the top's name, its number of arguments and its loops' labels differ.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Code, Design, Diagnostic, Failure, LoopId, UnitId, counted, listed, quote};

use super::matching::{Match, match_loops, outwards};
use super::outline::{Loop, Outline, outlines};
use super::summary::{Summary, VendorLoop};

/// A loop's part in one of the vendor's loops.
#[derive(Clone, Copy)]
pub(super) struct Role<'a> {
    pub(super) vendor: &'a VendorLoop,
    pub(super) part: Part,
    /// True for the outermost loop of the nest.
    pub(super) is_outermost: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// It was flattened with the loop inside it.
    Around,
    Innermost,
    /// It was unrolled into the pipeline.
    Inside,
}

pub(super) type Roles<'a> = BTreeMap<(UnitId, LoopId), Role<'a>>;

/// Matches `vendors`, which are the solution's loops but for its wrappers, to the loops of `design`. The
/// warnings name what is left over on either side.
pub(super) fn assign<'a>(
    design: &Design,
    summary: &Summary,
    vendors: &[&'a VendorLoop],
) -> Result<(Roles<'a>, Vec<Diagnostic>), Failure> {
    let mut by_function = BTreeMap::<&str, Vec<&VendorLoop>>::new();
    let functions: BTreeSet<&str> = design.units.values().map(|unit| &*unit.function).collect();
    let top = &*design.units[Design::TOP].function;
    for &vendor in vendors {
        let function = owner(&vendor.module, summary, &functions).unwrap_or(top);
        by_function.entry(function).or_default().push(vendor);
    }
    let is_module = |unit: UnitId| {
        let function = &*design.units[unit].function;
        function != top && by_function.contains_key(function)
    };
    let outlines = outlines(design, is_module);
    let (mut roles, mut matched, mut are_named) = (Roles::new(), BTreeSet::new(), true);
    for (root, loops) in &outlines {
        let function = &*design.units[*root].function;
        let own = by_function.get(function).map_or(&[][..], Vec::as_slice);
        let matching = match_loops(loops, own);
        if let Some(&index) = matching.contradictions.first() {
            let reason = format!(
                "its {} has the labels of loops in {}, but not their nesting or trip count",
                describe(own[index]),
                quote(function)
            );
            return Err(of_another_design(summary, &reason));
        }
        for found in matching.matches {
            matched.insert((function, &own[found.vendor].name));
            are_named &= found.is_named(loops, own[found.vendor]);
            add_roles(&mut roles, loops, found, own[found.vendor]);
        }
    }
    share_with_copies(&mut roles, &outlines);

    // Unrolling and inlining give Vitis several loops of one name.
    let named =
        by_function.iter().flat_map(|(&function, own)| own.iter().map(move |&it| (function, it)));
    let theirs: Vec<_> =
        named.filter(|(function, it)| !matched.contains(&(function, &it.name))).collect();
    let mut warnings: Vec<Diagnostic> = theirs.iter().map(|(_, it)| not_in_design(it)).collect();
    let mut seen = BTreeSet::new();
    for it in outlines.iter().flat_map(|(_, loops)| loops).filter(|it| !it.vanishes) {
        if it.id.is_some_and(|id| !roles.contains_key(&(it.unit, id)))
            && seen.insert((it.position, &it.name))
        {
            warnings.push(not_in_solution(design, it));
        }
    }
    if !theirs.is_empty() && theirs.len() * 2 >= vendors.len() {
        let names = listed(theirs.iter().map(|(_, it)| &it.name));
        let all = counted(vendors.len() as u64, "loop");
        return Err(of_another_design(
            summary,
            &format!("of its {all}, the design has nothing like {names}"),
        ));
    }
    warnings.extend(check_top(design, summary, are_named && warnings.is_empty())?);
    Ok((roles, warnings))
}

/// The function among `functions` that `module`, or the nearest module around it, was made from. Vitis
/// adds a suffix to the name of a function that it has copied or taken a pipeline out of.
fn owner<'f>(module: &str, summary: &Summary, functions: &BTreeSet<&'f str>) -> Option<&'f str> {
    let modules =
        std::iter::successors(Some(module), |&it| summary.parents.get(it).map(String::as_str));
    modules.take(summary.parents.len() + 1).find_map(|module| {
        let whole = module.split_once("_Pipeline_").map_or(module, |(function, _)| function);
        let mut stems = std::iter::successors(Some(whole), |name| {
            let (stem, suffix) = name.rsplit_once('_')?;
            (suffix == "s" || suffix.parse::<u32>().is_ok()).then_some(stem)
        });
        stems.find_map(|stem| functions.get(stem).copied())
    })
}

fn add_roles<'a>(roles: &mut Roles<'a>, loops: &[Loop], found: Match, vendor: &'a VendorLoop) {
    let nest: Vec<usize> =
        outwards(loops, found.inner).take_while(|&it| it >= found.outer).collect();
    for (index, it) in loops.iter().enumerate().take(found.end(loops, vendor)).skip(found.outer) {
        let part = match index {
            _ if index == found.inner => Part::Innermost,
            _ if nest.contains(&index) => Part::Around,
            _ => Part::Inside,
        };
        if let Some(id) = it.id {
            let role = Role { vendor, part, is_outermost: index == found.outer };
            roles.entry((it.unit, id)).or_insert(role);
        }
    }
}

/// Gives a loop with no role that of another copy of it: Vitis builds one module for all the calls of a
/// function that it does not inline.
fn share_with_copies(roles: &mut Roles<'_>, outlines: &[(UnitId, Outline)]) {
    let mut copies = BTreeMap::<_, Vec<(UnitId, LoopId)>>::new();
    for (_, loops) in outlines {
        for (index, it) in loops.iter().enumerate() {
            // All the loops of a whole-array operation have its position.
            let level = outwards(loops, index)
                .filter(|&outer| loops[outer].position == it.position)
                .count();
            copies
                .entry((it.position, &it.name, level))
                .or_default()
                .extend(it.id.map(|id| (it.unit, id)));
        }
    }
    for keys in copies.into_values() {
        if let Some(&role) = keys.iter().find_map(|key| roles.get(key)) {
            for key in keys {
                roles.entry(key).or_insert(role);
            }
        }
    }
}

/// One difference may come from an edit of the C++, and gets a note at most. Two mean another design.
fn check_top(
    design: &Design,
    summary: &Summary,
    has_same_loops: bool,
) -> Result<Option<Diagnostic>, Failure> {
    let (top, arguments) = (&design.units[Design::TOP].function, summary.bundles.len());
    let mut differences = Vec::new();
    if *top != summary.top {
        differences.push(format!("its top is {}, not {}", quote(&summary.top), quote(top)));
    }
    if !(design.arguments.len()..=design.ports().count()).contains(&arguments) {
        let ours = design.ports().count();
        differences.push(format!("it has {}, not {ours}", counted(arguments as u64, "argument")));
    }
    let note = differences.first().map(|difference| {
        let message = format!("the solution has the design's loops, but {difference}");
        Diagnostic::note(Code::WrongSolution, message, "check that it was made from this design")
    });
    if !has_same_loops {
        differences.push("it has other loops or labels".into());
    } else if summary.loops.is_empty() {
        differences.push("it has no loop to go by".into());
    }
    match differences[..] {
        [] | [_] => Ok(note),
        _ => Err(of_another_design(summary, &differences.join(", and "))),
    }
}

pub(super) fn of_another_design(summary: &Summary, reason: &str) -> Failure {
    let message = format!("{} was made from another design: {reason}", summary.folder.display());
    let repair = "synthesise this design, with the same schedule steps, and give that solution";
    Diagnostic::error(Code::WrongSolution, message, repair).invalid()
}

fn describe(vendor: &VendorLoop) -> String {
    let trips = vendor.trips.map(|trips| format!(" of {}", counted(trips, "iteration")));
    format!("loop {}{}", quote(&vendor.name), trips.unwrap_or_default())
}

fn not_in_design(vendor: &VendorLoop) -> Diagnostic {
    let (name, module) = (describe(vendor), quote(&vendor.module));
    let message = format!(
        "the solution's {name}, in {module}, matches no loop of the design, so its cycles are not counted"
    );
    Diagnostic::warning(
        Code::UnmatchedLoop,
        message,
        "check that the solution was made from this version of the design",
    )
}

fn not_in_solution(design: &Design, unmatched: &Loop) -> Diagnostic {
    let unit = &design.units[unmatched.unit];
    let info = unmatched.id.and_then(|id| unit.find_loop(id)?.loop_info());
    let name = info
        .and_then(|info| info.name.as_ref())
        .map_or("a loop".into(), |name| format!("loop {}", quote(name)));
    let message = format!(
        "{name} of {} matches no loop of the solution, so it has allo-sim's own schedule",
        unit.name.quoted()
    );
    let repair = "if Vitis built it as a loop, give it its label in the C++ as `loop_name`";
    Diagnostic::warning(Code::UnmatchedLoop, message, repair).at(unmatched.position)
}
