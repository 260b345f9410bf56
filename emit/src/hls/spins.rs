//! Finds the probes that only wait, and turns them into blocking calls.
//!
//! A probe only waits if, when it fails, its unit comes round to it again having changed nothing that
//! it will use. That is shown by running the loop on symbols. An `empty` or `full` must also lead
//! straight to the blocking call that would have waited in its place.

use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{
    Bits, Block, Design, Expr, IntOp, MemoryId, Op, OpKind, Position, StreamId, Token, Type, Unit,
    Value, While, eval, transform,
};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::usage::Usage;

pub(super) fn make_blocking(design: &mut Design) {
    // Here variables are values, so a write that changes nothing shows as that.
    let mut promoted = design.clone();
    transform::optimise(&mut promoted, transform::passes::ANALYSIS);
    let contested = Layout::of(&promoted).contested;
    for (id, unit) in &promoted.units {
        // Copies of an inlined function have one position, and must all agree.
        let mut waits = FxHashMap::<Position, bool>::default();
        let mut constants = FxHashMap::default();
        unit.body.walk(&mut |op| {
            if let OpKind::Expr(Expr::Const(bits)) = &op.kind {
                constants.insert(op.results[0], bits);
            }
        });
        let analysis =
            RetryAnalysis { unit, usage: Usage::of(unit), constants, contested: &contested };
        analysis.block(&unit.body, None, &mut waits);
        Emitter::rewrite(&mut design.units[id], |op, out| {
            if op.is_probe() && waits.get(&op.origin.position) == Some(&true) {
                block(op, out);
            } else {
                out.ops.push(op);
            }
        });
    }
}

/// Emits the blocking form of `probe`, and the answer that says that its stream is ready.
fn block(mut probe: Op, out: &mut Emitter<'_>) {
    let (answer, mut ready) = (probe.results.pop(), 0u64);
    if let OpKind::Put { blocking, .. } | OpKind::Get { blocking, .. } = &mut probe.kind {
        (*blocking, ready) = (true, 1);
        out.ops.push(probe);
    }
    out.ops.push(Op::new(OpKind::Expr(Expr::Const(ready.into())), answer, out.origin));
}

struct RetryAnalysis<'a> {
    unit: &'a Unit,
    usage: Usage,
    constants: FxHashMap<Value, &'a Bits>,
    contested: &'a EntitySet<MemoryId>,
}

/// A `while`, with the operations that follow it in its block.
#[derive(Clone, Copy)]
struct Loop<'a> {
    op: &'a Op,
    it: &'a While,
    rest: &'a [Op],
}

/// Two values with one symbol are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Symbol {
    Unknown(Value),
    /// An expression whose operands are symbols.
    Expr(Expr, Type),
    Load(MemoryId, Vec<Value>),
}

struct Run<'a> {
    analysis: &'a RetryAnalysis<'a>,
    probe: &'a Op,
    /// The answer that the probe gets.
    ready: bool,
    symbols: PrimaryMap<Value, Symbol>,
    numbers: FxHashMap<Symbol, Value>,
    values: SecondaryMap<Value, Option<Value>>,
    /// The symbols of the conditions that led to the probe.
    assumed: FxHashMap<Value, bool>,
    /// What the probe offered each time that it was reached.
    offers: Vec<Option<Value>>,
}

/// Why a run went no further.
enum Stop<'a> {
    Effect(&'a Op),
    Unknown,
}

impl<'a> RetryAnalysis<'a> {
    /// `around` is the innermost loop, if that is a `while`.
    fn block(
        &'a self,
        block: &'a Block,
        around: Option<Loop<'a>>,
        waits: &mut FxHashMap<Position, bool>,
    ) {
        for (place, op) in block.ops.iter().enumerate() {
            if op.is_probe() {
                *waits.entry(op.origin.position).or_insert(true) &=
                    around.is_some_and(|it| self.only_waits(op, it));
            }
            let around = match &op.kind {
                OpKind::While(it) => Some(Loop { op, it, rest: &block.ops[place + 1..] }),
                OpKind::For(_) => None,
                _ => around,
            };
            op.blocks().into_iter().for_each(|block| self.block(block, around, waits));
        }
    }

    fn only_waits(&'a self, probe: &'a Op, around: Loop<'a>) -> bool {
        let is_question = matches!(probe.kind, OpKind::Empty(_) | OpKind::Full(_));
        Run::new(self, probe, false).retries(around.it).unwrap_or(false)
            && (!is_question || Run::new(self, probe, true).goes_on_to_block(around))
    }
}

impl<'a> Run<'a> {
    fn new(analysis: &'a RetryAnalysis<'a>, probe: &'a Op, ready: bool) -> Self {
        let (symbols, numbers, values, assumed, offers) = Default::default();
        Self { analysis, probe, ready, symbols, numbers, values, assumed, offers }
    }

    /// Whether a second trip, after one in which the probe failed, starts as the first did.
    fn retries(mut self, it: &'a While) -> Result<bool, Stop<'a>> {
        let is_in_head = self.holds_probe(&it.before);
        let state = if is_in_head { &it.before.params } else { &it.after.params };
        let mut states = Vec::new();
        for _ in 0..2 {
            let goes_on = self.head(it)?;
            let used = state.iter().filter(|&&value| self.analysis.usage.uses[value] > 0);
            states.push(used.map(|&value| self.symbol(value)).collect::<Vec<_>>());
            if !goes_on {
                return Ok(false);
            }
            self.ops(&it.after.ops)?;
            self.pass(&it.after.yields, &it.before.params);
        }
        Ok(states[0] == states[1] && matches!(&self.offers[..], [first, second] if first == second))
    }

    /// Whether the first thing done after a good answer is to move a token at that end of the stream.
    fn goes_on_to_block(mut self, around: Loop<'a>) -> bool {
        let mut run = || {
            if self.head(around.it)? {
                return self.ops(&around.it.after.ops);
            }
            self.pass(&around.it.before.yields[1..], &around.op.results);
            self.ops(around.rest)
        };
        let Err(Stop::Effect(next)) = run() else { return false };
        let moves = |stream: StreamId| next.stream() == Some(stream) && !next.is_probe();
        match (&self.probe.kind, &next.kind) {
            (&OpKind::Empty(stream), OpKind::Get { .. })
            | (&OpKind::Full(stream), OpKind::Put { .. }) => moves(stream),
            _ => false,
        }
    }

    /// Runs the head of the loop, and says whether the body follows.
    fn head(&mut self, it: &'a While) -> Result<bool, Stop<'a>> {
        self.ops(&it.before.ops)?;
        self.pass(&it.before.yields[1..], &it.after.params);
        self.decide(it.before.yields[0], Some(true)).ok_or(Stop::Unknown)
    }

    fn ops(&mut self, ops: &'a [Op]) -> Result<(), Stop<'a>> {
        ops.iter().try_for_each(|op| self.op(op))
    }

    fn op(&mut self, op: &'a Op) -> Result<(), Stop<'a>> {
        match &op.kind {
            _ if std::ptr::eq(op, self.probe) => self.answer(),
            OpKind::Expr(expr) => {
                let mut expr = expr.clone();
                let types: Vec<Type> =
                    expr.operands().iter().map(|&it| self.analysis.unit.ty(it)).collect();
                expr.operands_mut().into_iter().for_each(|it| *it = self.symbol(*it));
                let folded = self.fold(expr, &types, self.analysis.unit.ty(op.results[0]));
                self.values[op.results[0]] = Some(folded);
            }
            OpKind::Load(access)
                if !self.analysis.contested.contains(access.memory)
                    && self.probe.writes() != Some(access.memory) =>
            {
                let subscripts = access.subscripts.iter().map(|&it| self.symbol(it)).collect();
                self.values[op.results[0]] =
                    Some(self.intern(Symbol::Load(access.memory, subscripts)));
            }
            OpKind::Declare(_) => {}
            OpKind::If { condition, then, otherwise } => {
                let mut arms = [(true, then), (false, otherwise)].into_iter();
                let way = arms.find(|arm| self.holds_probe(arm.1));
                let taken = self.decide(*condition, way.map(|it| it.0)).ok_or(Stop::Unknown)?;
                let arm = if taken { then } else { otherwise };
                self.ops(&arm.ops)?;
                self.pass(&arm.yields, &op.results);
            }
            _ => return Err(Stop::Effect(op)),
        }
        Ok(())
    }

    fn answer(&mut self) {
        let offer = match self.probe.kind {
            OpKind::Put { token: Token::Value(value), .. } => Some(self.symbol(value)),
            _ => None,
        };
        self.offers.push(offer);
        let is_question = matches!(self.probe.kind, OpKind::Empty(_) | OpKind::Full(_));
        // Only a question is ever given a good answer, so any token here is that of a failed `try_get`.
        for &result in &self.probe.results {
            let bits = Bits::from(u64::from(is_question && !self.ready));
            self.values[result] =
                Some(self.intern(Symbol::Expr(Expr::Const(bits), self.analysis.unit.ty(result))));
        }
    }

    /// A condition that is not known is taken to go `toward` the probe, until that has been reached.
    fn decide(&mut self, condition: Value, toward: Option<bool>) -> Option<bool> {
        let symbol = self.symbol(condition);
        if let Some(toward) = toward.filter(|_| self.offers.is_empty()) {
            self.assumed.entry(symbol).or_insert(toward);
        }
        self.constant(symbol).map(|bits| !bits.is_zero()).or(self.assumed.get(&symbol).copied())
    }

    fn fold(&mut self, expr: Expr, types: &[Type], ty: Type) -> Value {
        let operands = expr.operands();
        if let Expr::Select(condition, a, b) = expr
            && let Some(bits) = self.constant(condition)
        {
            return if bits.is_zero() { b } else { a };
        }
        let is_zero = |it: Value| self.constant(it).is_some_and(Bits::is_zero);
        if let Expr::Int(IntOp::Add | IntOp::Sub | IntOp::Or, a, b) = expr
            && is_zero(b)
        {
            return a;
        }
        let folded = operands.iter().all(|&it| self.constant(it).is_some()).then(|| {
            let operand = |it: Value| {
                let place = operands.iter().position(|&operand| operand == it).unwrap_or(0);
                (self.constant(it).unwrap_or(&Bits::ZERO), types[place])
            };
            eval::evaluate(&expr, ty, operand).ok()
        });
        self.intern(Symbol::Expr(folded.flatten().map_or(expr, Expr::Const), ty))
    }

    fn holds_probe(&self, block: &Block) -> bool {
        block.all_ops().any(|op| std::ptr::eq(op, self.probe))
    }

    fn pass(&mut self, from: &[Value], to: &[Value]) {
        let symbols: Vec<Value> = from.iter().map(|&it| self.symbol(it)).collect();
        to.iter().zip(symbols).for_each(|(&to, symbol)| self.values[to] = Some(symbol));
    }

    /// A value from outside the loop is a constant, or else equal only to itself.
    fn symbol(&mut self, value: Value) -> Value {
        if let Some(symbol) = self.values[value] {
            return symbol;
        }
        self.intern(match self.analysis.constants.get(&value) {
            Some(&bits) => Symbol::Expr(Expr::Const(bits.clone()), self.analysis.unit.ty(value)),
            None => Symbol::Unknown(value),
        })
    }

    fn intern(&mut self, symbol: Symbol) -> Value {
        *self.numbers.entry(symbol.clone()).or_insert_with(|| self.symbols.push(symbol))
    }

    fn constant(&self, symbol: Value) -> Option<&Bits> {
        match &self.symbols[symbol] {
            Symbol::Expr(Expr::Const(bits), _) => Some(bits),
            _ => None,
        }
    }
}
