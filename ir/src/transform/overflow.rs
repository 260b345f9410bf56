//! Instrumentation that finds the values that do not fit where they are stored or sent.
//!
//! Lowering marks each such place with the value that goes there, and with the *exact* value: what the same
//! expression gives if no type is too narrow. A sensor keeps the range of the exact values, and the first that
//! differs. It changes no value, so the design goes on with the wrapped one, as its hardware would.

use super::emitter::Emitter;
use super::gauges::{Gauge, Gauges};
use crate::build::{Build, Definitions};
use crate::{
    Bits, Block, Cast, Data, Design, Element, Expr, Float, FloatPredicate, IntOp, IntPredicate,
    MathOp, OpKind, Position, Type, UnitId, Value, eval,
};

/// A marked place.
#[derive(Clone, Debug)]
pub struct Site {
    pub position: Position,
    pub destination: Destination,
    pub declared: Element,
    /// False if the exact value is only a copy of what is stored.
    pub may_overflow: bool,
}

#[derive(Clone, Debug)]
pub struct Destination {
    pub kind: DestinationKind,
    /// The author's name for it: `f(x)` for an argument of `f`, and `f()` for its result.
    pub name: String,
    /// Of its declaration.
    pub position: Position,
}

#[derive(Clone, Copy, Debug)]
pub enum DestinationKind {
    /// An array or a scalar, which may be an argument.
    Variable,
    Stream,
    Result,
}

pub struct RangeSensor {
    pub site: Site,
    pub unit: UnitId,
    pub stored: Value,
    pub exact: Value,
    /// How to read the exact values: as `float64`, or as a wider signed form of the declared type.
    pub element: Element,
    /// The greatest [key](order_key) of an exact value, and the greatest complement of one.
    high: Gauge,
    low: Gauge,
    misfits: Option<MisfitGauges>,
}

struct MisfitGauges {
    count: Gauge,
    order: Gauge,
    exact: Gauge,
    stored: Gauge,
    /// The count of each named loop around the site.
    loops: Vec<(String, Gauge)>,
}

/// What a sensor has seen in one call.
pub struct RangeReading {
    /// The least and the greatest exact value, unless none was finite.
    pub range: Option<(Bits, Bits)>,
    pub misfits: u64,
    pub first: Option<Misfit>,
}

#[derive(Clone)]
pub struct Misfit {
    /// The place of this among the first misfits of all sensors, in the order in which they happened.
    pub order: u64,
    pub exact: Bits,
    pub stored: Bits,
    pub loops: Vec<(String, i64)>,
}

const DOUBLE: Type = Type::Float(Float::F64);

/// Replaces each mark with a sensor. All units number their misfits from one gauge, so the design must run on
/// one thread.
pub fn add_range_sensors(design: &mut Design, sites: &[Site]) -> Vec<RangeSensor> {
    let clock = Gauges::new(&mut design.memories, &mut design.arguments).take(64);
    let mut sensors = Vec::new();
    for (id, unit) in &mut design.units {
        let gauges = Gauges::new(&mut design.memories, &mut design.arguments);
        let (sensors, loops) = (&mut sensors, Vec::new());
        let mut sensing = Sensing { unit: id, sites, gauges, clock, loops, sensors };
        let mut body = std::mem::take(&mut unit.body);
        sensing.block(&mut body, &mut Emitter::new(unit));
        unit.body = body;
    }
    sensors
}

impl RangeSensor {
    /// `arguments` are what a call of `design` has left.
    pub fn read(&self, design: &Design, arguments: &[Data]) -> RangeReading {
        let read = |gauge: Gauge| gauge.read(design, arguments);
        let (low, high, width) = (read(self.low), read(self.high), self.element.ty().width());
        let range = (!low.is_zero() || !high.is_zero()).then(|| {
            let low = Bits::wrap(&!low.unsigned(), width);
            (self.value_of_key(&low), self.value_of_key(&high))
        });
        let misfits = self.misfits.as_ref().map_or(0, |it| read(it.count).word(0));
        let first = self.misfits.as_ref().filter(|_| misfits > 0).map(|it| {
            let count =
                |(name, gauge): &(String, Gauge)| (name.clone(), read(*gauge).word(0) as i64);
            let (order, loops) = (read(it.order).word(0), it.loops.iter().map(count).collect());
            Misfit { order, exact: read(it.exact), stored: read(it.stored), loops }
        });
        RangeReading { range, misfits, first }
    }

    /// The inverse of [`order_key`].
    fn value_of_key(&self, key: &Bits) -> Bits {
        let (mut number, width) = (key.unsigned(), self.element.ty().width());
        let top = u64::from(width) - 1;
        if self.element.ty() == DOUBLE && !number.bit(top) {
            return Bits::wrap(&!number, width);
        }
        number.set_bit(top, !number.bit(top));
        Bits::wrap(&number, width)
    }
}

/// Adds the sensors of one unit.
struct Sensing<'a> {
    unit: UnitId,
    sites: &'a [Site],
    gauges: Gauges<'a>,
    clock: Gauge,
    /// The name and the count of each loop around the current operation.
    loops: Vec<(String, Value)>,
    sensors: &'a mut Vec<RangeSensor>,
}

impl Sensing<'_> {
    fn block(&mut self, block: &mut Block, out: &mut Emitter<'_>) {
        let outer = std::mem::take(&mut out.ops);
        for mut op in std::mem::take(&mut block.ops) {
            out.origin = op.origin;
            if let Some((site, stored, exact)) = op.mark() {
                self.sense(self.sites[site].clone(), stored, exact, out);
                continue;
            }
            let depth = self.loops.len();
            if let OpKind::For(it) = &op.kind {
                self.loops.extend(it.info.name.clone().map(|name| (name, it.body.params[0])));
            }
            op.blocks_mut().into_iter().for_each(|inner| self.block(inner, out));
            self.loops.truncate(depth);
            out.ops.push(op);
        }
        block.ops = std::mem::replace(&mut out.ops, outer);
    }

    fn sense(&mut self, site: Site, stored: Value, exact: Value, out: &mut Emitter<'_>) {
        let (element, wide) = widened(exact, site.declared, out);
        let width = element.ty().width();
        let bits = out.cast(Cast::Bitcast, wide, Type::Int(width));
        let key = order_key(bits, element, out);
        let [high, low] = [key, out.not(key)].map(|mut key| {
            if element.ty() == DOUBLE {
                let (counts, nothing) = (is_finite(wide, out), out.constant(0, Type::Int(width)));
                key = out.select(counts, key, nothing);
            }
            let gauge = self.gauges.take(width);
            gauge.update(out, |old, out| out.int(IntOp::MaxU, old, key));
            gauge
        });
        let misfits = site.may_overflow.then(|| {
            let is_misfit = is_misfit(wide, stored, site.declared, out);
            self.record(is_misfit, bits, stored, out)
        });
        let unit = self.unit;
        self.sensors.push(RangeSensor { site, unit, stored, exact, element, high, low, misfits });
    }

    fn record(
        &mut self,
        is_misfit: Value,
        exact: Value,
        stored: Value,
        out: &mut Emitter<'_>,
    ) -> MisfitGauges {
        let stored_width = out.width(stored).next_multiple_of(64);
        let loops = self.loops.iter().map(|(name, _)| (name.clone(), self.gauges.take(64)));
        let loops = loops.collect();
        let widths = [64, 64, out.width(exact), stored_width];
        let [count, order, first_exact, first_stored] = widths.map(|it| self.gauges.take(it));
        let gauges = MisfitGauges { count, order, exact: first_exact, stored: first_stored, loops };
        // The branch asks the gauge, which an undefined value leaves alone, and so it uses no such value.
        let before = count.load(out);
        count.count(is_misfit, out);
        let after = count.load(out);
        let had_none = out.compare_with(IntPredicate::Eq, before, 0);
        let has_one = out.compare_with(IntPredicate::Ne, after, 0);
        let is_first = out.and(had_none, has_one);
        out.only_if(is_first, |out| {
            let now = self.clock.update(out, |old, out| out.with(IntOp::Add, old, 1));
            order.store(now, out);
            first_exact.store(exact, out);
            let bits = out.cast(Cast::Bitcast, stored, Type::Int(out.width(stored)));
            first_stored.store(out.resize(bits, stored_width, Cast::ExtU), out);
            for ((_, gauge), &(_, count)) in gauges.loops.iter().zip(&self.loops) {
                gauge.store(count, out);
            }
        });
        gauges
    }
}

/// `exact` in whole words that also hold any value of the `declared` type, and how to read those.
fn widened(exact: Value, declared: Element, out: &mut Emitter<'_>) -> (Element, Value) {
    let Type::Int(width) = out.ty(exact) else { return (Element::Float(Float::F64), exact) };
    let width = width.max(declared.ty().width() + u32::from(!declared.is_signed()));
    let width = width.next_multiple_of(64);
    let element = match declared {
        Element::Fixed { frac, .. } => Element::Fixed { width, frac, signed: true },
        _ => Element::Int { width, signed: true },
    };
    (element, out.resize(exact, width, Cast::ExtS))
}

/// Bits that are in the order of the numbers when they are read as unsigned.
fn order_key(bits: Value, element: Element, out: &mut Emitter<'_>) -> Value {
    let (top, one) = (i128::from(out.width(bits)) - 1, out.constant(1, out.ty(bits)));
    let mut flipped = out.with(IntOp::Shl, one, top);
    if element.ty() == DOUBLE {
        let all_if_negative = out.with(IntOp::ShrS, bits, top);
        flipped = out.or(flipped, all_if_negative);
    }
    out.int(IntOp::Xor, bits, flipped)
}

fn is_misfit(exact: Value, stored: Value, declared: Element, out: &mut Emitter<'_>) -> Value {
    let signed = declared.is_signed();
    match (out.ty(exact), declared) {
        (Type::Int(width), _) => {
            let stored = out.resize(stored, width, Cast::extension(signed));
            out.compare(IntPredicate::Ne, exact, stored)
        }
        (_, Element::Float(_)) => {
            let (was_finite, is_finite) = (is_finite(exact, out), is_finite(stored, out));
            let is_lost = out.not(is_finite);
            out.and(was_finite, is_lost)
        }
        _ => {
            let whole_bits = declared.ty().width() as i32 - declared.frac() as i32;
            let limit = 2f64.powi(whole_bits - i32::from(signed));
            let is_under = is_below(exact, if signed { -limit } else { 0.0 }, out);
            let is_within = is_below(exact, limit, out);
            // A NaN is below nothing.
            let is_over = out.not(is_within);
            out.or(is_under, is_over)
        }
    }
}

fn is_finite(value: Value, out: &mut Emitter<'_>) -> Value {
    let value = out.cast(Cast::FloatToFloat, value, DOUBLE);
    let magnitude = out.expr(Expr::Math(MathOp::Abs, value), DOUBLE);
    is_below(magnitude, f64::INFINITY, out)
}

fn is_below(value: Value, limit: f64, out: &mut Emitter<'_>) -> Value {
    let less = FloatPredicate { less: true, equal: false, greater: false, unordered: false };
    let limit = out.literal(eval::encode_float(limit, Float::F64), DOUBLE);
    out.expr(Expr::CompareFloat(less, value, limit), Type::BOOL)
}
