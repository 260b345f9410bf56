//! Which memories may have a race: two units that can run at once touch one element, and one writes it.
//!
//! Each subscript is seen as an interval, and as an interval of remainders by each stride in use, which
//! tells interleaved tiles apart. Sorting by these cuts a memory's accesses into groups that share no
//! element. The order that tokens impose is not looked at.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Forms, Linear, MemoryUse, Netlist, Range, Ranges, set_of};
use crate::{Design, Memory, MemoryId, Op, Unit, UnitId, Value};

/// The most strides of one subscript whose remainders are tried.
const MOST_STRIDES: usize = 8;
/// The most accesses that are compared pair by pair.
const MOST_COMPARED: usize = 256;
/// The most times that a group is cut again.
const MOST_CUTS: usize = 32;

/// The memories that a unit writes while another that touches them may be at work.
pub fn contested(design: &Design, netlist: &Netlist) -> EntitySet<MemoryId> {
    let is_contested = |uses: &MemoryUse| {
        let rivals = netlist.unordered(design, uses.users.iter().copied());
        uses.writers.iter().any(|writer| rivals.contains(writer))
    };
    let shared = netlist.memories.iter().filter(|(_, uses)| uses.is_shared());
    let shared = shared.filter(|&(memory, _)| !design.memories[memory].is_gauge);
    set_of(shared.filter(|(_, uses)| is_contested(uses)).map(|(memory, _)| memory))
}

/// Returns each of `memories` in which the units' elements are not proved to be apart.
/// `allows_past_dimension` says whether an access may go past a dimension of a memory, to its row-major
/// address.
pub fn may_race(
    design: &Design,
    netlist: &Netlist,
    memories: &EntitySet<MemoryId>,
    allows_past_dimension: impl Fn(&Memory) -> bool,
) -> EntitySet<MemoryId> {
    let touches = touches(design, netlist, memories, allows_past_dimension);
    set_of(memories.iter().filter(|&memory| {
        let rivals = netlist.unordered(design, netlist.memories[memory].users.iter().copied());
        let all = touches[memory].iter().filter(|touch| rivals.contains(&touch.unit)).collect();
        Search { design, netlist, views: View::all(&touches[memory]) }.clashes(all, MOST_CUTS)
    }))
}

/// The elements that each unit may touch in some memories.
pub(crate) struct Footprints {
    touches: FxHashMap<(MemoryId, UnitId), Vec<Touch>>,
    views: SecondaryMap<MemoryId, Vec<View>>,
}

impl Footprints {
    pub(crate) fn of(design: &Design, memories: &EntitySet<MemoryId>) -> Self {
        let mut this = Self { touches: FxHashMap::default(), views: SecondaryMap::new() };
        for (memory, all) in touches(design, &Netlist::of(design), memories, |_| true).iter() {
            this.views[memory] = View::all(all);
            for touch in all {
                this.touches.entry((memory, touch.unit)).or_default().push(touch.clone());
            }
        }
        this
    }

    /// True if no element of `memory` is written by one of the two units and touched by the other.
    pub(crate) fn are_apart(&self, memory: MemoryId, a: UnitId, b: UnitId) -> bool {
        let of = |unit| self.touches.get(&(memory, unit)).into_iter().flatten();
        let conflict =
            |a: &Touch, b: &Touch| (a.writes || b.writes) && overlap(&self.views[memory], a, b);
        of(a).all(|a| of(b).all(|b| !conflict(a, b)))
    }
}

fn touches(
    design: &Design,
    netlist: &Netlist,
    memories: &EntitySet<MemoryId>,
    allows_past_dimension: impl Fn(&Memory) -> bool,
) -> SecondaryMap<MemoryId, Vec<Touch>> {
    let mut touches = SecondaryMap::<MemoryId, Vec<Touch>>::new();
    for (id, unit) in &design.units {
        if netlist.units[id].memories.iter().any(|&memory| memories.contains(memory)) {
            let facts = Subscripts::of(unit);
            unit.body.walk(&mut |op| {
                if let Some(memory) = op.memory().filter(|&memory| memories.contains(memory)) {
                    let shape = &design.memories[memory];
                    touches[memory].push(facts.touch(id, op, shape, allows_past_dimension(shape)));
                }
            });
        }
    }
    touches
}

fn overlap(views: &[View], a: &Touch, b: &Touch) -> bool {
    let mut ranges = views.iter().map(|view| (view.of(a), view.of(b)));
    ranges.all(|(a, b)| a.min <= b.max && b.min <= a.max)
}

/// One access in the text of a unit.
#[derive(Clone)]
struct Touch {
    unit: UnitId,
    writes: bool,
    /// One for each dimension, and last the row-major address.
    subscripts: Vec<Subscript>,
}

#[derive(Clone)]
struct Subscript {
    range: Range,
    /// The subscript is this constant plus, for each term, the stride times a number in the range.
    constant: i128,
    terms: SmallVec<[(i128, Range); 2]>,
}

/// A number that two accesses to one element agree in: a subscript, or its remainder.
#[derive(Clone, Copy)]
struct View {
    subscript: usize,
    modulus: Option<i128>,
}

struct Subscripts {
    ranges: Ranges,
    forms: Forms,
    /// The start and the step of each loop that has constant ones, by the loop's count.
    loops: FxHashMap<Value, (i128, i128)>,
}

struct Search<'a> {
    design: &'a Design,
    netlist: &'a Netlist,
    views: Vec<View>,
}

impl Subscripts {
    fn of(unit: &Unit) -> Self {
        let (ranges, mut loops) = (Ranges::of(unit), FxHashMap::default());
        unit.body.walk(&mut |op| {
            if let Some(it) = op.as_for()
                && let (Some(lower), Some(step @ 1..)) =
                    (ranges.constant(it.lower), ranges.constant(it.step))
            {
                loops.insert(it.body.params[0], (lower, step));
            }
        });
        Self { forms: Forms::of(unit, &ranges), ranges, loops }
    }

    fn touch(&self, unit: UnitId, op: &Op, memory: &Memory, may_pass_dimension: bool) -> Touch {
        let extents = memory.shape.iter().copied().chain([memory.elements()]);
        let mut subscripts: Vec<Subscript> = extents.clone().map(Subscript::any).collect();
        if let Some(access) = op.access() {
            let mut given = access.subscripts.iter().zip(&memory.shape);
            let keeps_dimensions = access.subscripts.len() == memory.shape.len()
                && (!may_pass_dimension
                    || given.all(|(&it, &extent)| self.ranges.is_below(it, extent)));
            let forms = access.subscripts.iter().map(|&it| Some(self.forms.get(it)));
            let forms = forms.take_while(|_| keeps_dimensions).chain(std::iter::repeat(None));
            let forms = forms.take(memory.shape.len()).chain([self.forms.address(access, memory)]);
            for ((subscript, form), extent) in subscripts.iter_mut().zip(forms).zip(extents) {
                if let Some(known) = form.and_then(|form| self.subscript(&form, extent)) {
                    *subscript = known;
                }
            }
        }
        Touch { unit, writes: op.writes().is_some(), subscripts }
    }

    /// Nothing if the sum may wrap.
    fn subscript(&self, form: &Linear, extent: usize) -> Option<Subscript> {
        let Range { min, max } = form.range(&self.ranges).filter(|range| range.bits() <= 64)?;
        let last = extent.max(1) as i128 - 1;
        let range = Range { min: min.clamp(0, last), max: max.clamp(0, last) };
        let (mut constant, mut terms) = (i128::from(form.constant), SmallVec::new());
        for &(value, factor) in &form.terms {
            let Range { min, max } = self.ranges.get(value)?;
            let (lower, step) = self.loops.get(&value).copied().unwrap_or((0, 1));
            let turns = Range { min: (min - lower) / step, max: (max - lower) / step };
            constant = constant.checked_add(lower.checked_mul(factor.into())?)?;
            terms.push((step.checked_mul(factor.into())?, turns));
        }
        Some(Subscript { range, constant, terms })
    }
}

impl Subscript {
    fn any(extent: usize) -> Self {
        let range = Range { min: 0, max: extent.max(1) as i128 - 1 };
        Self { range, constant: 0, terms: [(1, range)][..].into() }
    }

    /// Nothing if they are not one interval.
    fn remainders(&self, modulus: i128) -> Option<Range> {
        let mut terms = self.terms.iter().filter(|term| term.0 % modulus != 0);
        let start = Range { min: self.constant, max: self.constant };
        let sum = terms.try_fold(start, |sum, &(stride, range)| sum.plus(range, stride))?;
        let min = sum.min.rem_euclid(modulus);
        let max = min.checked_add(sum.max.checked_sub(sum.min)?)?;
        (max < modulus).then_some(Range { min, max })
    }
}

impl View {
    fn all(touches: &[Touch]) -> Vec<Self> {
        let count = touches.first().map_or(0, |touch| touch.subscripts.len());
        let mut views: Vec<Self> =
            (0..count).map(|subscript| Self { subscript, modulus: None }).collect();
        for subscript in 0..count {
            let terms = touches.iter().flat_map(|touch| &touch.subscripts[subscript].terms);
            let mut strides: Vec<i128> = terms.map(|it| it.0.abs()).filter(|&it| it > 1).collect();
            strides.sort_unstable();
            strides.dedup();
            let strides = strides.into_iter().take(MOST_STRIDES);
            views.extend(strides.map(|stride| Self { subscript, modulus: Some(stride) }));
        }
        views
    }

    fn of(self, touch: &Touch) -> Range {
        let subscript = &touch.subscripts[self.subscript];
        self.modulus.map_or(subscript.range, |modulus| {
            subscript.remainders(modulus).unwrap_or(Range { min: 0, max: modulus - 1 })
        })
    }

    /// Cuts `group` wherever its intervals leave a gap.
    fn cut<'t>(self, group: &[&'t Touch]) -> Vec<Vec<&'t Touch>> {
        let mut sorted: Vec<_> = group.iter().map(|&touch| (self.of(touch), touch)).collect();
        sorted.sort_by_key(|(range, _)| range.min);
        let (mut parts, mut reach) = (Vec::<Vec<&Touch>>::new(), i128::MIN);
        for (range, touch) in sorted {
            match parts.last_mut() {
                Some(part) if range.min <= reach => part.push(touch),
                _ => parts.push(vec![touch]),
            }
            reach = reach.max(range.max);
        }
        parts
    }
}

impl Search<'_> {
    /// Whether two of `group` may race.
    fn clashes(&self, group: Vec<&Touch>, cuts: usize) -> bool {
        if !self.has_rivals(&group) {
            return false;
        }
        let views = self.views.iter().filter(|_| cuts > 0);
        if let Some(parts) = views.map(|view| view.cut(&group)).find(|parts| parts.len() > 1) {
            return parts.into_iter().any(|part| self.clashes(part, cuts - 1));
        }
        group.len() > MOST_COMPARED
            || group.iter().enumerate().any(|(at, &a)| {
                group[..at].iter().any(|&b| overlap(&self.views, a, b) && self.has_rivals(&[a, b]))
            })
    }

    /// Whether one of them writes, in a unit that may run beside that of another.
    fn has_rivals(&self, group: &[&Touch]) -> bool {
        group.iter().any(|touch| touch.unit != group[0].unit) && {
            let rivals = self.netlist.unordered(self.design, group.iter().map(|it| it.unit));
            group.iter().any(|touch| touch.writes && rivals.contains(&touch.unit))
        }
    }
}
