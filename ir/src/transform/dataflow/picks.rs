//! Which FIFOs of an array an access may pick, and in which order it visits their elements.
//!
//! Producers and consumers are judged for each FIFO, so a pick must be known exactly wherever it follows
//! from the counts of loops. Those are enumerated, with the branches that they decide.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::{Forms, Linear, Netlist, Range, Ranges};
use crate::{
    Access, Bits, Block, Design, Expr, MemoryId, Op, OpKind, Storage, Unit, UnitId, Value, eval,
};

/// The most combinations of counts that are tried for one access.
const MOST_COMBINATIONS: i128 = 1 << 16;

/// One access to an array of FIFOs.
#[derive(Clone)]
pub(super) struct Pick {
    /// The FIFOs that it may go to, in row-major order.
    pub(super) fifos: BTreeSet<usize>,
    /// True if its subscripts may name none.
    pub(super) may_miss: bool,
    /// The elements that it visits in each of those FIFOs, if that is plain from its loops.
    pub(super) sweep: Option<Sweep>,
}

/// Addresses from `first` on, by loops with these trips and strides, the outermost first, over and over.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Sweep {
    first: i128,
    loops: Vec<(i128, i128)>,
}

/// The values that a loop's count, or some other unknown, takes.
#[derive(Clone, Copy)]
struct Domain {
    first: i128,
    step: i128,
    count: i128,
}

/// What encloses an operation.
#[derive(Clone, Copy)]
enum Around {
    Loop(Value, Domain),
    Branch(Value, bool),
    /// A loop whose counts are not constants.
    Unknown,
}

pub(super) struct Picker<'a> {
    unit: &'a Unit,
    ranges: Ranges,
    forms: Forms,
    definitions: FxHashMap<Value, &'a Expr>,
    /// For a load of a variable that is stored only once, the value that was stored.
    copies: FxHashMap<Value, Value>,
}

impl<'a> Picker<'a> {
    pub(super) fn new(design: &'a Design, netlist: &Netlist, id: UnitId) -> Self {
        let unit = &design.units[id];
        let (mut definitions, mut loads) = (FxHashMap::default(), Vec::new());
        let mut stored = FxHashMap::<MemoryId, Option<Value>>::default();
        for_each_op(&unit.body, &mut |op, declared| match &op.kind {
            OpKind::Expr(expr) => drop(definitions.insert(op.results[0], expr)),
            OpKind::Load(access) if stored.contains_key(&access.memory) => {
                loads.push((op.results[0], access.memory))
            }
            // A store in the block that declares the variable comes before each later load.
            OpKind::Store(access, value) if access.subscripts.is_empty() => {
                let is_sure = declared.contains(&access.memory);
                stored
                    .entry(access.memory)
                    .and_modify(|it| *it = None)
                    .or_insert(is_sure.then_some(*value));
            }
            _ => {}
        });
        let is_own = |memory: MemoryId| {
            design.memories[memory].storage == Storage::Local
                && netlist.memories[memory].writers == [id]
        };
        let copies = loads.into_iter().filter(|&(_, memory)| is_own(memory));
        let copies =
            copies.filter_map(|(loaded, memory)| Some((loaded, stored[&memory]?))).collect();
        let ranges = Ranges::of(unit);
        Self { unit, forms: Forms::of(unit, &ranges), ranges, definitions, copies }
    }

    /// The pick of each access to an array that `spatial` knows, in program order. For
    /// such an array, `spatial` gives each extent, and whether that dimension chooses a FIFO.
    pub(super) fn picks(
        &self,
        spatial: &impl Fn(MemoryId) -> Option<Vec<(usize, bool)>>,
    ) -> Vec<Pick> {
        let mut picks = Vec::new();
        self.visit(&self.unit.body, &mut Vec::new(), &mut |access, around| {
            picks.extend(
                spatial(access.memory).map(|dimensions| self.pick(access, &dimensions, around)),
            );
        });
        picks
    }

    fn visit(
        &self,
        block: &Block,
        around: &mut Vec<Around>,
        found: &mut impl FnMut(&Access, &[Around]),
    ) {
        for op in &block.ops {
            for (index, inner) in op.blocks().into_iter().enumerate() {
                around.push(match &op.kind {
                    OpKind::If { condition, .. } => Around::Branch(*condition, index == 0),
                    OpKind::For(it) => {
                        let bounds =
                            self.ranges.constant(it.lower).zip(self.ranges.constant(it.step));
                        let domain = bounds.zip(self.ranges.trips(it));
                        domain.map_or(Around::Unknown, |((first, step), count)| {
                            Around::Loop(
                                it.body.params[0],
                                Domain { first, step, count: count as i128 },
                            )
                        })
                    }
                    _ => Around::Unknown,
                });
                self.visit(inner, around, found);
                around.pop();
            }
            if let OpKind::Load(access) | OpKind::Store(access, _) = &op.kind {
                found(access, around);
            }
        }
    }

    fn pick(&self, access: &Access, dimensions: &[(usize, bool)], around: &[Around]) -> Pick {
        let all = access.subscripts.iter().zip(dimensions);
        let choosers: Vec<(Value, usize)> = all
            .filter(|(_, (_, chooses))| *chooses)
            .map(|(&it, &(extent, _))| (it, extent))
            .collect();
        let mut pick = Pick {
            fifos: BTreeSet::new(),
            may_miss: false,
            sweep: self.sweep(access, dimensions, around),
        };
        let counts: FxHashMap<Value, Domain> = around
            .iter()
            .filter_map(|it| match *it {
                Around::Loop(count, domain) => Some((count, domain)),
                _ => None,
            })
            .collect();
        // A subscript that follows from counts alone is computed. Any other may be anything in its range.
        let mut cone = Vec::new();
        let mut computed: Vec<bool> =
            choosers.iter().map(|&(value, _)| self.add_cone(value, &counts, &mut cone)).collect();
        let mut unknowns: Vec<(Value, Domain)> =
            cone.iter().filter_map(|value| Some((*value, *counts.get(value)?))).collect();
        let combinations =
            unknowns.iter().fold(1, |all, (_, domain)| domain.count.saturating_mul(all));
        if combinations > MOST_COMBINATIONS {
            (cone, unknowns) = Default::default();
            computed.fill(false);
        }
        let known: FxHashMap<Value, Domain> = unknowns.iter().copied().collect();
        let mut guards = Vec::new();
        for &enclosing in around {
            if let Around::Branch(condition, holds) = enclosing
                && self.add_cone(condition, &known, &mut cone)
            {
                guards.push((condition, holds));
            }
        }
        let mut seen = BTreeSet::new();
        for combination in 0..unknowns.iter().map(|(_, domain)| domain.count).product() {
            let values = self.evaluate(&cone, &unknowns, combination);
            if guards.iter().all(|(condition, holds)| (values[condition] != Bits::ZERO) == *holds) {
                let range = |(&(value, _), &is_computed): (&(Value, usize), &bool)| {
                    let exact = is_computed.then(|| values[&value].to_i128(64)).flatten();
                    let Range { min, max } = exact
                        .map(|it| Range { min: it, max: it })
                        .or(self.ranges.get(value))
                        .unwrap_or(Range { min: -1, max: i128::MAX });
                    (min, max)
                };
                seen.insert(Vec::from_iter(choosers.iter().zip(&computed).map(range)));
            }
        }
        for ranges in seen {
            let mut fifos = vec![0];
            for ((min, max), &(_, extent)) in ranges.into_iter().zip(&choosers) {
                pick.may_miss |= min < 0 || max >= extent as i128;
                let indices = min.max(0)..=max.min(extent as i128 - 1);
                fifos = fifos
                    .iter()
                    .flat_map(|outer| {
                        indices.clone().map(move |index| outer * extent + index as usize)
                    })
                    .collect();
            }
            pick.fifos.extend(fifos);
        }
        pick
    }

    /// Appends to `cone` what `value` is computed from, and then `value`. If that includes an unknown that
    /// is not among `counts`, changes nothing and returns false.
    fn add_cone(
        &self,
        value: Value,
        counts: &FxHashMap<Value, Domain>,
        cone: &mut Vec<Value>,
    ) -> bool {
        const MOST_VALUES: usize = 512;
        let (before, mut pending) = (cone.len(), vec![value]);
        while let Some(&next) = pending.last() {
            let operands = match (self.definitions.get(&next), self.copies.get(&next)) {
                (Some(expr), _) => Some(expr.operands()),
                (None, Some(&stored)) => Some([stored][..].into()),
                (None, None) => counts.contains_key(&next).then(Default::default),
            };
            let Some(operands) = operands.filter(|_| cone.len() + pending.len() < MOST_VALUES)
            else {
                cone.truncate(before);
                return false;
            };
            match operands.into_iter().find(|operand| !cone.contains(operand)) {
                Some(operand) => pending.push(operand),
                None => cone.extend(pending.pop().filter(|done| !cone.contains(done))),
            }
        }
        true
    }

    fn evaluate(
        &self,
        cone: &[Value],
        unknowns: &[(Value, Domain)],
        mut combination: i128,
    ) -> FxHashMap<Value, Bits> {
        let mut values = FxHashMap::default();
        for &(count, domain) in unknowns {
            values.insert(
                count,
                Bits::from_signed(domain.first + domain.step * (combination % domain.count), 64),
            );
            combination /= domain.count;
        }
        for &value in cone {
            let bits = match (self.definitions.get(&value), self.copies.get(&value)) {
                (Some(expr), _) => {
                    eval::evaluate(expr, self.unit.ty(value), |it| (&values[&it], self.unit.ty(it)))
                        .unwrap_or_default()
                }
                (None, Some(stored)) => values[stored].clone(),
                (None, None) => continue,
            };
            values.insert(value, bits);
        }
        values
    }

    /// The order of the elements within each FIFO, if no branch is around the access, and each FIFO is
    /// chosen by one value of some loops' counts, on which the element does not depend.
    fn sweep(
        &self,
        access: &Access,
        dimensions: &[(usize, bool)],
        around: &[Around],
    ) -> Option<Sweep> {
        let (mut address, mut choosing) = (Linear::default(), Vec::new());
        for (&subscript, &(extent, chooses)) in access.subscripts.iter().zip(dimensions) {
            let form = self.forms.get(subscript);
            match form.terms[..] {
                _ if !chooses => address = form.plus(&address, extent as i64)?,
                [] => {}
                [(count, _)] => choosing.push(count),
                _ => return None,
            }
        }
        let (mut sweep, mut terms) =
            (Sweep { first: address.constant.into(), loops: Vec::new() }, 0);
        for &enclosing in around {
            let Around::Loop(count, domain) = enclosing else { return None };
            let factor = i128::from(address.coefficient(count));
            if choosing.contains(&count) {
                choosing.retain(|&other| other != count);
                continue;
            }
            terms += usize::from(factor != 0);
            sweep.first += factor.checked_mul(domain.first)?;
            let stride = factor.checked_mul(domain.step)?;
            match sweep.loops.last_mut() {
                _ if domain.count == 1 => {}
                // An outermost loop that changes nothing only repeats the sweep.
                None if stride == 0 => {}
                Some(outer) if Some(outer.1) == stride.checked_mul(domain.count) => {
                    *outer = (outer.0.checked_mul(domain.count)?, stride)
                }
                _ => sweep.loops.push((domain.count, stride)),
            }
        }
        (choosing.is_empty() && terms == address.terms.len()).then_some(sweep)
    }
}

/// Visits each operation in program order, with the memories that its own block has declared.
fn for_each_op<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Op, &BTreeSet<MemoryId>)) {
    let mut declared = BTreeSet::new();
    for op in &block.ops {
        declared.extend(op.declares());
        visit(op, &declared);
        op.blocks().into_iter().for_each(|inner| for_each_op(inner, visit));
    }
}
