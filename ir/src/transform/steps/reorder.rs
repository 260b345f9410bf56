//! Changes the order of perfectly nested loops.
//!
//! It is legal if and only if the loops are perfectly nested and carry no values, each bound still
//! comes after the counts that it uses, no claim would come to say more than it did, and neither a
//! dependence nor the order of a stream's tokens is provably reversed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::find;
use super::refusal;
use crate::analysis::{Dependence, Forms, Nest, Ranges};
use crate::rules::Obligation;
use crate::transform::rewrite::{is_copyable, replace_loops};
use crate::wording::{listed, loop_name};
use crate::{
    Block, Code, Design, Diagnostic, Failure, For, MemoryId, Op, OpKind, UnitId, Value, quote,
};

const CODE: Code = Code::IllegalReorder;

/// Loops of which each holds the next, and besides only arithmetic that cannot fault.
pub(super) fn perfect_nest<'d>(
    op: &'d Op,
    design: &Design,
    ranges: &Ranges,
) -> Vec<(&'d Op, &'d For)> {
    let counted = |op: &'d Op| Some((op, op.as_for()?));
    let inner = |&(_, it): &(&'d Op, &'d For)| {
        let is_plain =
            |op: &&Op| matches!(op.kind, OpKind::Expr(_)) && !ranges.may_fault(op, design);
        let mut others = it.body.ops.iter().filter(|op| !is_plain(op));
        counted(others.next().filter(|_| others.next().is_none())?)
    };
    std::iter::successors(counted(op), inner).collect()
}

pub(super) fn reorder(
    design: &mut Design,
    targets: &[String],
) -> Result<Option<Obligation>, Failure> {
    // By unit and count, which of the targets each loop is.
    let mut named = std::collections::BTreeMap::<UnitId, FxHashMap<Value, usize>>::new();
    for (place, target) in targets.iter().enumerate() {
        for it in find(design, target)? {
            let count = it.counted(CODE)?.body.params[0];
            if named.entry(it.unit).or_default().insert(count, place).is_some() {
                return Err(it.refusal(CODE, "is named twice", "name each loop once"));
            }
        }
    }
    let mut obligation = None;
    for (unit, places) in named {
        let ranges = Ranges::of(&design.units[unit]);
        let forms = Forms::of(&design.units[unit], &ranges);
        let mut rebuilt = FxHashMap::default();
        let place = |op: &Op| places.get(&op.as_for()?.body.params[0]).copied();
        let holds_all = |op: &&Op| {
            let held: FxHashSet<_> = op.inner_ops().chain([*op]).filter_map(place).collect();
            held.len() == targets.len()
        };
        // A `peel` leaves copies of inner loops in the piece that is not named. Those stay as they are.
        let loops: Vec<&Op> =
            design.units[unit].body.all_ops().filter(|op| place(op).is_some()).collect();
        let heads: Vec<&Op> = loops.iter().copied().filter(holds_all).collect();
        for &op in if heads.is_empty() { &loops[..1] } else { &heads } {
            let band =
                Band::new(design, unit, perfect_nest(op, design, &ranges), &places, targets)?;
            band.check_claims()?;
            rebuilt.insert(band.loops[0].1.body.params[0], band.rebuild()?);
            let doubt = band.check_order(&ranges, &forms)?;
            obligation = obligation.or(doubt.map(|what| Obligation {
                kind: "reorder",
                statement: format!(
                    "nesting the loops as {} reverses nothing that matters in {what}",
                    listed(targets)
                ),
                because: None,
                position: Some(op.origin.position),
            }));
        }
        replace_loops(design, unit, |this, it| {
            this.out.ops.extend(rebuilt.remove(&it.body.params[0])?);
            Some(Vec::new())
        });
    }
    Ok(obligation)
}

struct Band<'d> {
    design: &'d Design,
    unit: UnitId,
    loops: Vec<(&'d Op, &'d For)>,
    /// The levels in `loops`, the new outermost first.
    order: Vec<usize>,
}

impl<'d> Band<'d> {
    fn new(
        design: &'d Design,
        unit: UnitId,
        mut loops: Vec<(&'d Op, &'d For)>,
        places: &FxHashMap<Value, usize>,
        targets: &[String],
    ) -> Result<Self, Failure> {
        let place = |(level, (_, it)): (usize, &(&Op, &For))| {
            Some((level, *places.get(&it.body.params[0])?))
        };
        let named: Vec<(usize, usize)> = loops.iter().enumerate().filter_map(place).collect();
        if named.len() != targets.len() {
            let message = format!("{} are not perfectly nested", listed(targets));
            let repair = "name loops of one nest, and move each statement between them into the innermost or out of the nest";
            return Err(refusal(CODE, loops[0].0, message, repair));
        }
        loops.truncate(named[named.len() - 1].0 + 1);
        if let Some((op, it)) = loops.iter().find(|(_, it)| !it.initial.is_empty()) {
            let message =
                format!("{} carries values from one iteration to the next", loop_name(&it.info));
            return Err(refusal(CODE, op, message, "keep the values in an array"));
        }
        let mut order: Vec<usize> = (0..loops.len()).collect();
        named.iter().for_each(|&(level, place)| order[named[place].0] = level);
        Ok(Self { design, unit, loops, order })
    }

    /// A claim speaks of iterations that agree in every loop further out, so those must stay outside.
    fn check_claims(&self) -> Result<(), Failure> {
        for (place, &level) in self.order.iter().enumerate() {
            let (op, it) = self.loops[level];
            if let Some(claim) = it.info.claims.first()
                && let Some(&overtaken) = self.order[place..].iter().find(|&&other| other < level)
            {
                let (claim, outer) =
                    (quote(&claim.to_string()), loop_name(&self.loops[overtaken].1.info));
                let message = format!(
                    "the claim {claim} on {} would say more outside {outer} than it does inside",
                    loop_name(&it.info)
                );
                let repair = "reorder first, and then make the claim that holds in the new order";
                return Err(refusal(CODE, op, message, repair));
            }
        }
        Ok(())
    }

    /// Gives what could not be shown to keep its order, if anything.
    fn check_order(&self, ranges: &Ranges, forms: &Forms) -> Result<Option<String>, Failure> {
        let (mut doubts, body) = (Vec::new(), &self.loops[self.loops.len() - 1].1.body);
        let repeats =
            |&level: &usize| ranges.max_trips(self.loops[level].1).is_none_or(|trips| trips > 1);
        if self.order.iter().copied().filter(repeats).is_sorted() {
            return Ok(None);
        }
        if let Some(op) = surely_moves_token(body, ranges) {
            let name = self.design.streams[op.stream().expect("it moves a token")].name.quoted();
            let message = format!("the tokens of stream {name} would belong to other iterations");
            let repair = "move the tokens through a local array, in a loop of their own";
            return Err(refusal(CODE, op, message, repair));
        }
        let streams = body.all_ops().filter_map(Op::stream);
        doubts.extend(streams.map(|stream| &*self.design.streams[stream].name.short));
        let prints = body.all_ops().any(|op| matches!(op.kind, OpKind::Print(_)));
        let nest = Nest::of(self.loops[0].1, ranges, forms);
        for &memory in nest.sites.keys() {
            match nest.reversed(memory, &self.order) {
                Ok(None) => {}
                Ok(Some(dependence)) => return Err(self.reversal(&nest, memory, &dependence)),
                Err(_) => doubts.push(self.design.memory_name(self.unit, memory)),
            }
        }
        doubts.sort_unstable();
        doubts.dedup();
        let named = (!doubts.is_empty()).then(|| listed(doubts));
        let others = [(!is_copyable(body), "the units that it starts"), (prints, "what it prints")];
        let others = others.into_iter().filter(|it| it.0).map(|it| it.1.to_owned());
        Ok(named.into_iter().chain(others).reduce(|all, next| format!("{all}, or in {next}")))
    }

    fn reversal(&self, nest: &Nest, memory: MemoryId, dependence: &Dependence) -> Failure {
        let array = self.design.memory_name(self.unit, memory);
        let distances =
            self.loops.iter().zip(&dependence.distances).filter(|(_, distance)| **distance != 0);
        let distances: Vec<_> = distances
            .map(|((_, it), distance)| format!("{distance} in {}", loop_name(&it.info)))
            .collect();
        let (direction, distances) = (dependence.direction(), distances.join(" and "));
        let message = format!(
            "a {direction} dependence on {}, at distance {distances}, would run backwards",
            quote(array)
        );
        let repair = "keep the loop with the positive distance outside those with a negative one, or write to a second array";
        let mut error =
            Diagnostic::error(CODE, message, repair).at(self.loops[0].0.origin.position);
        for (when, site) in [("first", dependence.source), ("later", dependence.sink)] {
            let note = format!("{} is {} {when}", nest.show(array, site), site.verb());
            error.add_note(note, site.position);
        }
        error.refused()
    }

    /// What stands for the band. The arithmetic between its loops goes as far out as it can.
    fn rebuild(&self) -> Result<Vec<Op>, Failure> {
        let count = |level: usize| self.loops[level].1.body.params[0];
        let mut depths: FxHashMap<Value, usize> =
            self.order.iter().zip(1..).map(|(&level, depth)| (count(level), depth)).collect();
        let depth_of = |op: &Op, depths: &FxHashMap<Value, usize>| {
            op.operands().iter().filter_map(|it| depths.get(it).copied()).max().unwrap_or(0)
        };
        let (innermost, others) = self.loops.split_last().expect("a band has loops");
        let mut blocks = vec![Vec::new(); self.loops.len() + 1];
        for op in
            others.iter().flat_map(|(_, it)| &it.body.ops).filter(|op| op.loop_info().is_none())
        {
            let depth = depth_of(op, &depths);
            depths.insert(op.results[0], depth);
            blocks[depth].push(op.clone());
        }
        blocks[self.loops.len()].extend_from_slice(&innermost.1.body.ops);
        for (depth, &level) in self.order.iter().enumerate().rev() {
            let (op, old) = self.loops[level];
            if depth_of(op, &depths) > depth {
                let message = format!(
                    "the bounds of {} depend on a loop that would be inside it",
                    loop_name(&old.info)
                );
                let repair =
                    "keep that loop outside, or split by a factor that divides the trip count";
                return Err(refusal(CODE, op, message, repair));
            }
            let body = Block {
                params: vec![count(level)],
                ops: blocks.pop().expect("one for each depth"),
                yields: Vec::new(),
            };
            let info =
                crate::LoopInfo { band: self.loops[depth].1.info.band.clone(), ..old.info.clone() };
            let it = For { body, info, initial: Vec::new(), ..*old };
            blocks[depth].push(Op::new(OpKind::For(it.into()), [], op.origin));
        }
        Ok(blocks.remove(0))
    }
}

fn surely_moves_token<'d>(block: &'d Block, ranges: &Ranges) -> Option<&'d Op> {
    block.ops.iter().find_map(|op| match &op.kind {
        OpKind::Put { .. } | OpKind::Get { .. } => Some(op),
        OpKind::For(it) if ranges.min_trips(it) > Some(0) => surely_moves_token(&it.body, ranges),
        _ => None,
    })
}
