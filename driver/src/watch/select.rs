//! `--watch`: which units, streams and variables its patterns name.

use std::collections::BTreeSet;

use allo_sim_ir::transform::Variable;
use allo_sim_ir::{Code, Design, Diagnostic, Failure, Name, Target, arrays_of, suggest};
use allo_sim_testbench::Selection;

use super::WatchOptions;

impl WatchOptions {
    /// A unit brings the units inside it, and the streams that any of them is handed or declares. Only
    /// a pattern that names no unit or stream is tried on variables.
    pub(crate) fn select(&self, design: &Design) -> Result<Selection, Failure> {
        if self.names.is_empty() {
            return Ok(Selection::all(design));
        }
        let (mut units, mut streams) = (BTreeSet::new(), BTreeSet::new());
        let (known, mut chosen) = (Variable::all(design), BTreeSet::new());
        for pattern in &self.names {
            let is_named = |name: &Name| spellings(name).any(|it| matches(pattern, it));
            let named_units = design.units.iter().filter(|it| is_named(&it.1.name));
            let named_streams = design.streams.iter().filter(|it| is_named(&it.1.name));
            let named_units: Vec<_> = named_units.map(|it| it.0).collect();
            let named_streams: Vec<_> = named_streams.map(|it| it.0).collect();
            if named_units.is_empty() && named_streams.is_empty() {
                let is_named = |&at: &usize| names_variable(pattern, design, &known[at]);
                let named = Vec::from_iter((0..known.len()).filter(is_named));
                if named.is_empty() {
                    return Err(unknown(design, &known, pattern));
                }
                chosen.extend(named);
            }
            units.extend(named_units);
            streams.extend(named_streams);
        }
        for (id, unit) in &design.units {
            if units.contains(&id) || unit.parent.is_some_and(|parent| units.contains(&parent)) {
                units.insert(id);
                streams.extend(unit.bindings.iter().filter_map(|binding| match binding.target {
                    Target::Stream(stream) => Some(stream),
                    Target::Memory(_) => None,
                }));
            }
        }
        let variables = chosen.into_iter().map(|at| known[at].clone()).collect();
        Ok(Selection {
            units: units.into_iter().collect(),
            streams: streams.into_iter().collect(),
            variables,
        })
    }
}

/// The path and the own name of a unit or stream, and those of the arrays that it is in.
fn spellings(name: &Name) -> impl Iterator<Item = &str> {
    [&*name.path, name.own()].into_iter().flat_map(|it| [it].into_iter().chain(arrays_of(it)))
}

/// True if `pattern` fits the variable's name, or is `UNIT/NAME` and fits both.
fn names_variable(pattern: &str, design: &Design, variable: &Variable) -> bool {
    let (unit, name) = pattern.rsplit_once(['/', '.']).unwrap_or(("*", pattern));
    matches(name, &variable.name)
        && spellings(&design.units[variable.unit].name).any(|it| matches(unit, it))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after =
        |left| middle.split('*').try_fold(left, |it: &str, part| Some(it.split_once(part)?.1));
    inside.and_then(after).is_some()
}

fn unknown(design: &Design, variables: &[Variable], pattern: &str) -> Failure {
    let names = design.streams.values().map(|it| &it.name);
    let names = names.chain(design.units.values().map(|it| &it.name));
    let spell = |it: &Variable| match pattern.contains(['/', '.']) {
        true => format!("{}/{}", design.units[it.unit].name, it.name),
        false => it.name.clone(),
    };
    let variables = BTreeSet::from_iter(variables.iter().map(spell));
    let known: Vec<&str> =
        names.map(|name| &*name.short).chain(variables.iter().map(String::as_str)).collect();
    let message = format!(
        "--watch: the design has no stream or unit `{}`, and writes no such variable",
        pattern.escape_debug()
    );
    Diagnostic::error(Code::UnknownName, message, suggest(pattern, &known, "names")).invalid()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text_and_the_rest_must_match_in_full() {
        let fits = ["fifo_a_1", "*", "fifo*", "*_1", "f*a*1", "**a**", "fifo_a_1*"];
        let misses = ["fifo", "", "*a", "i*", "f*1*a*", "fifo_a*a_1"];
        assert!(fits.iter().all(|pattern| matches(pattern, "fifo_a_1")));
        assert!(!misses.iter().any(|pattern| matches(pattern, "fifo_a_1")));
    }
}
