//! Instrumentation that tells a search how near a call came to doing something new.
//!
//! Each unit writes a few words of its own for every branch, comparison, subscript and divisor that data
//! decides. The added operations never branch, and have constant addresses. So they use no undefined value,
//! steer nothing that a proof of livelock looks at, and leave every ending as it was.

use cranelift_entity::EntitySet;

use super::emitter::Emitter;
use super::gauges::Gauge;
use super::tracing::global;
use crate::analysis::Ranges;
use crate::build::{Build, Definitions};
use crate::{
    Block, Cast, Data, Design, Expr, Float, FloatOp, IntOp, IntPredicate, MathOp, Memory, MemoryId,
    Op, OpKind, Origin, StreamId, Type, Unit, UnitId, Value,
};

#[derive(Default)]
pub struct Sensors {
    /// Globals of 64-bit words, which must be cleared before each call. Words are numbered through them all.
    pub memories: Vec<MemoryId>,
    pub all: Vec<Sensor>,
    /// True if data or timing decides whether some stream operation is made.
    pub traffic_varies: bool,
}

/// One word, which is zero until its place is reached, and is the greater the further a call came.
pub struct Sensor {
    pub unit: UnitId,
    pub origin: Origin,
    pub word: usize,
    /// True if it counts something, and false if it measures nearness.
    pub is_count: bool,
    /// The block whose entries it counts, if that is what it does.
    pub branch: Option<Branch>,
    pub operands: Option<Operands>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    Then,
    Else,
    LoopBody,
}

/// The two words that hold the operands of a comparison, from when they were nearest without being equal.
#[derive(Clone, Copy)]
pub struct Operands {
    pub word: usize,
    /// They are `f64`s, and otherwise `i64`s.
    pub are_floats: bool,
}

const WORD: Type = Type::Int(64);

/// Existing units, memories, streams and loops keep their numbers.
pub fn add_sensors(design: &mut Design) -> Sensors {
    let (mut sensors, mut words) = (Sensors::default(), 0);
    for (id, unit) in &mut design.units {
        let (ranges, memory) = (Ranges::of(unit), design.memories.next_key());
        let fixed = fixed_values(unit);
        let varies = traffic_varies(&unit.body, &fixed, false);
        sensors.traffic_varies |= varies;
        let all = &mut sensors.all;
        let mut sensing = Sensing { unit: id, memory, first: words, used: 0, fixed, all };
        let burst = varies.then(|| sensing.take(2));
        Emitter::rewrite(unit, |mut op, out| {
            out.origin.stage = None;
            sensing.branches(&mut op, out);
            sensing.operands(&op, &ranges, op.memory().map(|it| &design.memories[it]), out);
            let stream = op.stream().filter(|_| !op.is_probe());
            out.ops.push(op);
            if let Some((stream, burst)) = stream.zip(burst) {
                sensing.burst(stream, burst, out);
            }
        });
        if sensing.used > 0 {
            words += sensing.used;
            sensors.memories.push(global(&mut design.memories, Data::zeros(WORD, sensing.used)));
        }
    }
    sensors
}

/// The values that come from constants and the counts of fixed loops alone.
fn fixed_values(unit: &Unit) -> EntitySet<Value> {
    let mut fixed = EntitySet::new();
    unit.body.walk(&mut |op| {
        let (value, sources) = match &op.kind {
            OpKind::Expr(expr) => (op.results[0], expr.operands()),
            OpKind::For(it) => (it.body.params[0], [it.lower, it.upper, it.step][..].into()),
            _ => return,
        };
        if sources.iter().all(|&source| fixed.contains(source)) {
            fixed.insert(value);
        }
    });
    fixed
}

/// Whether data decides how often the blocks of `op` run.
fn is_steered(op: &Op, fixed: &EntitySet<Value>) -> bool {
    match &op.kind {
        OpKind::If { condition, .. } => !fixed.contains(*condition),
        OpKind::For(it) => !fixed.contains(it.body.params[0]),
        OpKind::While(_) => true,
        _ => false,
    }
}

fn traffic_varies(block: &Block, fixed: &EntitySet<Value>, is_inside: bool) -> bool {
    block.ops.iter().any(|op| {
        let moves_tokens = op.stream().is_some() || matches!(op.kind, OpKind::Run(_));
        let is_inside = is_inside || is_steered(op, fixed);
        op.is_probe()
            || moves_tokens && is_inside
            || op.blocks().into_iter().any(|inner| traffic_varies(inner, fixed, is_inside))
    })
}

/// Adds the sensors of one unit.
struct Sensing<'a> {
    unit: UnitId,
    memory: MemoryId,
    /// The number of its memory's first word, and how many it has so far.
    first: usize,
    used: usize,
    fixed: EntitySet<Value>,
    all: &'a mut Vec<Sensor>,
}

impl Sensing<'_> {
    fn branches(&mut self, op: &mut Op, out: &mut Emitter<'_>) {
        if !is_steered(op, &self.fixed) {
            return;
        }
        let blocks = match &mut op.kind {
            OpKind::If { then, otherwise, .. } => {
                vec![(Branch::Then, &mut **then), (Branch::Else, &mut **otherwise)]
            }
            OpKind::For(it) => vec![(Branch::LoopBody, &mut it.body)],
            OpKind::While(it) => vec![(Branch::LoopBody, &mut it.after)],
            _ => Vec::new(),
        };
        for (branch, block) in blocks {
            let first = out.ops.len();
            let (word, once) = (self.counter(Some(branch), None, out), out.bit(true));
            self.count(word, once, out);
            block.ops.splice(..0, out.ops.drain(first..));
        }
    }

    /// Measures a comparison, and how near a subscript or a divisor is to a fault.
    fn operands(
        &mut self,
        op: &Op,
        ranges: &Ranges,
        array: Option<&Memory>,
        out: &mut Emitter<'_>,
    ) {
        if op.operands().iter().all(|&value| self.fixed.contains(value)) {
            return;
        }
        if let OpKind::Expr(expr @ (Expr::Compare(_, a, b) | Expr::CompareFloat(_, a, b))) =
            &op.kind
        {
            // Equality has no sign, and the search looks only at as many bits as an element has.
            let is_unsigned = matches!(
                expr,
                Expr::Compare(
                    IntPredicate::Ult | IntPredicate::Ule | IntPredicate::Ugt | IntPredicate::Uge,
                    ..
                )
            );
            let operands = self.nearness(*a, *b, Cast::extension(!is_unsigned), out);
            let holds = out.add(expr.clone(), Type::BOOL);
            for outcome in [holds, out.not(holds)] {
                let word = self.counter(None, Some(operands), out);
                self.count(word, outcome, out);
            }
        }
        let mut limits = Vec::new();
        if let OpKind::Expr(expr) = &op.kind {
            limits.extend(expr.divisor().filter(|&it| !ranges.is_nonzero(it)).map(|it| (it, 0)));
        }
        if let Some((access, array)) = op.access().zip(array) {
            for (&at, size) in access.subscripts.iter().zip(array.extents(access.subscripts.len()))
            {
                limits.extend((!ranges.is_below(at, size)).then_some((at, size as i128)));
                limits.extend((!ranges.is_natural(at)).then_some((at, -1)));
            }
        }
        limits.retain(|&(value, _)| !self.fixed.contains(value));
        for (value, limit) in limits {
            let limit = out.constant(limit, out.ty(value));
            self.nearness(value, limit, Cast::ExtS, out);
        }
    }

    /// Keeps the negated distance between `a` and `b` where that is greatest, which leaves out equality.
    fn nearness(&mut self, a: Value, b: Value, extension: Cast, out: &mut Emitter<'_>) -> Operands {
        let are_floats = matches!(out.ty(a), Type::Float(_));
        let [a, b, distance] = if are_floats {
            let double = Type::Float(Float::F64);
            let [a, b] = [a, b].map(|it| out.cast(Cast::FloatToFloat, it, double));
            let difference = out.add(Expr::Float(FloatOp::Sub, a, b), double);
            // Floats that are not negative are in the order of their bits.
            let distance = out.add(Expr::Math(MathOp::Abs, difference), double);
            [a, b, distance].map(|it| out.cast(Cast::Bitcast, it, WORD))
        } else {
            let [a, b] = [a, b].map(|it| out.resize(it, 64, extension));
            let (above, below) = (out.int(IntOp::Sub, a, b), out.int(IntOp::Sub, b, a));
            [a, b, out.int(IntOp::MinU, above, below)]
        };
        let kept = self.take(2);
        let operands = Operands { word: self.first + kept, are_floats };
        let (unit, origin, word) = (self.unit, out.origin, self.take(1));
        let (branch, is_count) = (None, false);
        self.all.push(Sensor {
            unit,
            origin,
            word: self.first + word,
            is_count,
            branch,
            operands: Some(operands),
        });
        let zero = out.constant(0, WORD);
        let (nearness, best) = (out.int(IntOp::Sub, zero, distance), self.gauge(word).load(out));
        let is_nearer = out.compare(IntPredicate::Ugt, nearness, best);
        for (word, value) in [(word, nearness), (kept, a), (kept + 1, b)] {
            self.gauge(word).update(out, |old, out| out.select(is_nearer, value, old));
        }
        operands
    }

    /// Measures the most tokens that the unit moves on `stream` before it turns to another, which a FIFO may
    /// have to hold. The two words at `state` are the last stream and its tokens so far.
    fn burst(&mut self, stream: StreamId, state: usize, out: &mut Emitter<'_>) {
        let (this, last) =
            (out.constant(stream.as_u32().into(), WORD), self.gauge(state).load(out));
        let goes_on = out.compare(IntPredicate::Eq, this, last);
        self.gauge(state).update(out, |_, _| this);
        let tokens = self.gauge(state + 1).update(out, |old, out| {
            let zero = out.constant(0, WORD);
            let before = out.select(goes_on, old, zero);
            out.with(IntOp::Add, before, 1)
        });
        let word = self.counter(None, None, out);
        self.gauge(word).update(out, |old, out| out.int(IntOp::MaxU, old, tokens));
    }

    fn count(&self, word: usize, condition: Value, out: &mut Emitter<'_>) {
        self.gauge(word).count(condition, out);
    }

    fn counter(
        &mut self,
        branch: Option<Branch>,
        operands: Option<Operands>,
        out: &Emitter<'_>,
    ) -> usize {
        let word = self.take(1);
        let (unit, origin) = (self.unit, out.origin);
        self.all.push(Sensor {
            unit,
            origin,
            word: self.first + word,
            is_count: true,
            branch,
            operands,
        });
        word
    }

    /// The place of `count` new words in the unit's memory.
    fn take(&mut self, count: usize) -> usize {
        self.used += count;
        self.used - count
    }

    fn gauge(&self, word: usize) -> Gauge {
        Gauge { memory: self.memory, word, ty: WORD }
    }
}
