//! Small networks in which each unit follows a script, as Allo's IR and as a brute-force model.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use allo_sim_sim::Ending;
use proptest::prelude::*;

#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub(crate) depths: Vec<usize>,
    pub(crate) widths: Vec<u32>,
    pub(crate) units: Vec<Script>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub(crate) steps: Vec<Step>,
    /// `None` repeats it for ever.
    pub(crate) rounds: Option<usize>,
    /// Loop iterations of arithmetic in each round.
    pub(crate) work: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) stream: usize,
    pub(crate) put: bool,
    pub(crate) style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    Block,
    /// Spins on the attempt, counting its misses.
    Retry,
    /// Spins on `empty` or `full`, then blocks.
    Status,
    /// One attempt, whatever comes of it. The model does not know this one.
    Once,
}

/// Each stream has a burst of puts and one of gets, mostly equal, dealt into the scripts of its ends.
pub(crate) fn networks(
    streams: std::ops::Range<usize>,
    styles: &'static [Style],
    rounds: impl Strategy<Value = Option<usize>> + Clone,
) -> impl Strategy<Value = Network> {
    let end = || (0..4usize, prop::sample::select(styles), prop::collection::vec(0..8u8, 5));
    let stream = (
        1..4usize,
        prop::sample::select(&[8u32, 32, 100][..]),
        1..5usize,
        prop::bool::weighted(0.1),
        end(),
        end(),
    );
    let rounds = (rounds.clone(), prop::collection::vec(prop::option::weighted(0.1, rounds), 4));
    (prop::collection::vec(stream, streams), rounds).prop_map(|(streams, (usual, unusual))| {
        let mut steps = vec![Vec::new(); 4];
        for (stream, (_, _, tokens, uneven, from, to)) in streams.iter().enumerate() {
            for (put, (unit, style, times), count) in
                [(true, from, *tokens), (false, to, tokens + usize::from(*uneven))]
            {
                steps[*unit].extend(
                    times[..count]
                        .iter()
                        .map(|&time| (time + u8::from(!put), Step { stream, put, style: *style })),
                );
            }
        }
        let script = |(mut steps, rounds): (Vec<(u8, Step)>, Option<Option<usize>>)| {
            steps.sort_by_key(|step| step.0);
            Script {
                steps: steps.into_iter().map(|step| step.1).collect(),
                rounds: rounds.unwrap_or(usual),
                work: 0,
            }
        };
        let (depths, widths) = streams.iter().map(|stream| (stream.0, stream.1)).unzip();
        Network { depths, widths, units: steps.into_iter().zip(unusual).map(script).collect() }
    })
}

impl Network {
    /// Visits every reachable state. A state is each unit's count of steps, then each stream's tokens.
    pub(crate) fn verdict(&self, depths: &[usize]) -> Ending {
        let mut successors = HashMap::<Vec<usize>, Vec<Vec<usize>>>::new();
        let mut pending = vec![vec![0; self.units.len() + depths.len()]];
        while let Some(state) = pending.pop() {
            if let Entry::Vacant(entry) = successors.entry(state.clone()) {
                let next: Vec<_> = (0..self.units.len())
                    .filter_map(|unit| self.advance(&state, unit, depths))
                    .collect();
                pending.extend(next.clone());
                entry.insert(next);
            }
        }
        let is_over = |(unit, script): (usize, &Script), state: &[usize]| {
            script.rounds.is_some_and(|it| state[unit] == it * script.steps.len())
        };
        let dead_ends = successors.iter().filter(|(_, next)| next.is_empty());
        let finishes: HashSet<bool> = dead_ends
            .map(|(state, _)| self.units.iter().enumerate().all(|it| is_over(it, state)))
            .collect();
        match Vec::from_iter(finishes)[..] {
            [] => Ending::Livelock,
            [true] => Ending::Finished,
            [false] => Ending::Deadlock,
            _ => panic!("these networks have one ending"),
        }
    }

    fn advance(&self, state: &[usize], unit: usize, depths: &[usize]) -> Option<Vec<usize>> {
        let (script, mut next) = (&self.units[unit], state.to_vec());
        match script.rounds {
            None if script.steps.is_empty() => return Some(next),
            None => next[unit] = (state[unit] + 1) % script.steps.len(),
            Some(rounds) if state[unit] == rounds * script.steps.len() => return None,
            Some(_) => next[unit] += 1,
        }
        let step = script.steps[state[unit] % script.steps.len()];
        let held = &mut next[self.units.len() + step.stream];
        *held = if step.put {
            Some(*held + 1).filter(|&held| held <= depths[step.stream])
        } else {
            held.checked_sub(1)
        }?;
        Some(next)
    }

    pub(crate) fn design(&self) -> std::sync::Arc<allo_sim_ir::Design> {
        crate::lower(&self.text())
    }

    /// Each unit sends and folds a running hash, and leaves it in an argument of its own.
    pub(crate) fn text(&self) -> String {
        let ty = |stream: usize| {
            format!("!allo.stream<i{}, {}>", self.widths[stream], self.depths[stream])
        };
        let list = |item: &dyn Fn(usize) -> String| {
            (0..self.depths.len()).map(|it| format!(", {}", item(it))).collect::<String>()
        };
        let (mut text, mut calls) = (String::new(), String::new());
        for (unit, script) in self.units.iter().enumerate() {
            let (open, close) = match script.rounds {
                Some(rounds) => (format!("affine.for %round = 0 to {rounds} {{"), "}"),
                None => (
                    "scf.while : () -> () {\n scf.condition(%true)\n} do {".to_owned(),
                    "scf.yield\n}",
                ),
            };
            let steps: String =
                script.steps.iter().map(|step| self.step(step, &ty(step.stream))).collect();
            let (ports, work, fold) =
                (list(&|it| format!("%s{it}: {}", ty(it))), script.work, fold("%k"));
            write!(
                text,
                "func.func @u{unit}(%out: memref<i128>{ports}) attributes {{df.kernel}} {{
                 %true = arith.constant true
                 %k = arith.constant {unit}1 : i128
                 %misses = memref.alloc() : memref<i128>
                 affine.store %k, %misses[] : memref<i128>
                 {open}
                 affine.for %i = 0 to {work} {{\n{fold}}}
                 {steps}{close}
                 return\n}}\n"
            )
            .unwrap();
            writeln!(
                calls,
                "call @u{unit}(%out{unit}{}) : (memref<i128>{}) -> ()",
                list(&|it| format!("%s{it}")),
                list(&ty)
            )
            .unwrap();
        }
        let outs: Vec<String> =
            (0..self.units.len()).map(|unit| format!("%out{unit}: memref<i128>")).collect();
        writeln!(text, "func.func @top({}) attributes {{dataflow}} {{", outs.join(", ")).unwrap();
        for stream in 0..self.depths.len() {
            writeln!(
                text,
                "%s{stream} = allo.stream_construct() {{name = \"s{stream}\"}} : {}",
                ty(stream)
            )
            .unwrap();
        }
        format!("{text}{calls}return\n}}")
    }

    fn step(&self, &Step { stream, put, style }: &Step, ty: &str) -> String {
        let (s, int) = (format!("%s{stream}"), format!("i{}", self.widths[stream]));
        let take = format!("%wide = arith.extsi %token : {int} to i128\n{}", fold("%wide"));
        let (block, attempt, status) = if put {
            let give = "%hash = affine.load %out[] : memref<i128>";
            let block = format!("{give}\nallo.stream_put({s}, [], %hash) : {ty} contains i128\n");
            (
                block,
                format!(
                    "{give}\n%ok = allo.stream_try_put({s}, [], %hash) : {ty} contains i128 -> i1\n"
                ),
                "full",
            )
        } else {
            let attempt = format!(
                "%token, %ok = allo.stream_try_get({s}, []) : {ty} -> {int}, i1\nscf.if %ok {{\n{take}}}\n"
            );
            (format!("%token = allo.stream_get({s}, []) : {ty} -> {int}\n{take}"), attempt, "empty")
        };
        let spin = |probe: String| {
            format!(
                "scf.while : () -> () {{\n{probe}scf.condition(%again)\n}} do {{
                 %missed = affine.load %misses[] : memref<i128>
                 %more = arith.addi %missed, %k : i128
                 affine.store %more, %misses[] : memref<i128>
                 scf.yield\n}}\n"
            )
        };
        let body = match style {
            Style::Block => block,
            Style::Once => attempt,
            Style::Retry => spin(format!("{attempt}%again = arith.xori %ok, %true : i1\n")),
            Style::Status => {
                spin(format!("%again = allo.stream_{status}({s}, []) : {ty} -> i1\n")) + &block
            }
        };
        format!("scf.if %true {{\n{body}}}\n")
    }
}

fn fold(value: &str) -> String {
    format!(
        "%old = affine.load %out[] : memref<i128>
         %scaled = arith.muli %old, %k : i128
         %sum = arith.addi %scaled, {value} : i128
         %new = arith.addi %sum, %k : i128
         affine.store %new, %out[] : memref<i128>\n"
    )
}
