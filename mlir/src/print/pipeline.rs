//! A scheduled loop as a `loopschedule.pipeline`.
//!
//! The name, style and claims go on the first stage, since a pipeline takes no attributes. The
//! condition of a `while` may come from a stage past the II, since the next iteration starts early
//! and is cancelled.

use allo_sim_ir::{Block, Expr, For, LoopInfo, Op, OpKind, Value, While};
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::{Printer, Spelling};
use super::spell::{Attributes, list};

/// What the stages of one pipeline have to register.
struct Exports {
    /// For the terminator: each value, the stage that registers it, and the name that it then has.
    columns: Vec<(Value, u32, String)>,
    /// The values that a later stage than their own uses.
    wanted: FxHashSet<Value>,
    /// The sum that gives the next count, and then its name.
    count: Option<String>,
}

impl Printer<'_> {
    /// Prints all but the last line, and gives that.
    pub(super) fn pipeline(&mut self, op: &Op) -> String {
        match &op.kind {
            OpKind::For(it) => self.counted_pipeline(op, it),
            OpKind::While(it) => self.tested_pipeline(op, it),
            _ => unreachable!("only a loop is scheduled"),
        }
        "}".into()
    }

    fn counted_pipeline(&mut self, op: &Op, it: &For) {
        let bounds = [it.lower, it.upper, it.step];
        let known = bounds.map(|bound| match &self.values[bound] {
            Spelling::Constant(bits) => bits.to_i128(64),
            _ => None,
        });
        let trips = match known {
            [Some(lower), Some(upper), Some(step @ 1..)] => {
                let trips = ((upper - lower).max(0) + step - 1) / step;
                i64::try_from(trips)
                    .map(|trips| format!(" trip_count = {trips}"))
                    .unwrap_or_default()
            }
            _ => String::new(),
        };
        let [lower, upper, step] = bounds.map(|bound| self.operand(bound, true));
        let count = self.define(it.body.params[0], true);
        let first = (format!("{count} = {lower}"), "index");
        let signature = self.head(op, &trips, first, &it.body.params[1..], &it.initial);
        let more = self.temporary(format!("arith.cmpi slt, {count}, {upper} : index"));
        let mut exports = Exports::of(&it.body, &it.body.yields);
        exports.count = Some(format!("arith.addi {count}, {step} : index"));
        self.stages(&more, &it.body, &it.info, &mut exports);
        let names = || exports.columns.iter().map(|column| &column.2);
        self.terminator(list(exports.count.iter().chain(names())), list(names()), &signature);
    }

    /// Whether there is another iteration is carried as the first of the `iter_args`.
    fn tested_pipeline(&mut self, op: &Op, it: &While) {
        let (always, more) = (self.temporary("arith.constant true".into()), self.fresh());
        let first = (format!("{more} = {always}"), "i1");
        let signature = self.head(op, "", first, &it.before.params, &it.initial);
        let mut exports = Exports::of(&it.before, &it.before.yields);
        self.stages(&more, &it.before, &it.info, &mut exports);
        let (again, passed) = exports.columns.split_first().expect("a condition is yielded");
        let columns: FxHashMap<_, _> = it.after.params.iter().zip(passed).collect();
        let nexts = [again].into_iter().chain(it.after.yields.iter().map(|next| columns[next]));
        let (nexts, results) = (list(nexts.map(|it| &it.2)), list(passed.iter().map(|it| &it.2)));
        self.terminator(nexts, results, &signature);
    }

    /// Opens the condition, and gives the pipeline's type. `first` has an assignment and its type.
    fn head(
        &mut self,
        op: &Op,
        trips: &str,
        first: (String, &str),
        params: &[Value],
        initial: &[Value],
    ) -> String {
        let (comma, rest) =
            (if params.is_empty() { "" } else { ", " }, self.assignments(params, initial));
        let signature =
            format!("({}{comma}{}) -> ({})", first.1, self.types(params), self.types(&op.results));
        let (ii, results) =
            (op.loop_info().and_then(|info| info.pipeline_ii).unwrap_or(1), self.results(op));
        self.line(format!(
            "{results}loopschedule.pipeline II = {ii}{trips} iter_args({}{comma}{rest}) : {signature} {{",
            first.0
        ));
        self.indent += 1;
        signature
    }

    /// Closes the condition with `more`, and prints the stages. Stage 0 is there even if it is empty,
    /// since it holds the attributes of the loop.
    fn stages(&mut self, more: &str, body: &Block, info: &LoopInfo, exports: &mut Exports) {
        self.line(format!("loopschedule.register {more} : i1"));
        self.indent -= 1;
        self.line("} do {");
        self.indent += 1;
        let (first, rest) = body.ops.split_at(body.ops.partition_point(|op| stage_of(op) == 0));
        let info = LoopInfo { pipeline_ii: None, scheduled: false, ..info.clone() };
        let marks = self.directives(&info, Attributes::default());
        self.stage(0, first, marks, exports);
        for ops in rest.chunk_by(|a, b| stage_of(a) == stage_of(b)) {
            self.stage(stage_of(&ops[0]), ops, Attributes::default(), exports);
        }
    }

    fn stage(&mut self, start: u32, ops: &[Op], marks: Attributes, exports: &mut Exports) {
        // The number of results is known only once the operations have been printed.
        let (head, group) = (self.body.len(), self.fresh());
        self.indent += 1;
        self.ops(ops);
        let (mut operands, mut types, mut renamed) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut register = |operand: String, ty: String| {
            operands.push(operand);
            types.push(ty);
            format!("{group}#{}", types.len() - 1)
        };
        if let Some(count) = exports.count.as_mut().filter(|_| start == 0) {
            *count = register(self.temporary(count.clone()), "index".into());
        }
        for (value, _, name) in exports.columns.iter_mut().filter(|column| column.1 == start) {
            *name = register(self.operand(*value, false), self.types(&[*value]));
            renamed.insert(*value, Spelling::Plain(name.clone()));
        }
        for value in made_by(ops).filter(|it| exports.wanted.contains(it)) {
            self.values[value] =
                renamed.remove(&value).unwrap_or_else(|| match self.is_index(value) {
                    true => Spelling::Index(register(self.operand(value, true), "index".into())),
                    false => {
                        Spelling::Plain(register(self.operand(value, false), self.types(&[value])))
                    }
                });
        }
        let (results, typed) = match types.len() {
            0 => Default::default(),
            count => (format!("{group}:{count} = "), format!(" : {}", list(&types))),
        };
        self.line(format!("loopschedule.register {}{typed}", list(operands)).trim_end());
        self.indent -= 1;
        self.line(format!("}}{typed}{marks}"));
        self.insert_line(head, format!("{results}loopschedule.pipeline.stage start = {start} {{"));
    }

    fn terminator(&mut self, nexts: String, results: String, signature: &str) {
        self.line(format!(
            "loopschedule.terminator iter_args({nexts}), results({results}) : {signature}"
        ));
        self.indent -= 1;
    }
}

impl Exports {
    /// What no stage makes is registered by stage 0.
    fn of(body: &Block, handed_on: &[Value]) -> Self {
        let (mut stages, mut wanted) = (FxHashMap::default(), FxHashSet::default());
        for op in &body.ops {
            let uses = op.with_inner_ops().flat_map(Op::operands);
            let is_earlier = |it: &Value| stages.get(it).is_some_and(|&made| made < stage_of(op));
            wanted.extend(uses.filter(is_earlier));
            stages.extend(made_by(std::slice::from_ref(op)).map(|value| (value, stage_of(op))));
        }
        let column =
            |&value: &Value| (value, stages.get(&value).copied().unwrap_or(0), String::new());
        Self { columns: handed_on.iter().map(column).collect(), wanted, count: None }
    }
}

/// Constants are printed at the start of the function, so they belong to no stage.
fn made_by(ops: &[Op]) -> impl Iterator<Item = Value> {
    let others = ops.iter().filter(|op| !matches!(op.kind, OpKind::Expr(Expr::Const(_))));
    others.flat_map(|op| op.results.iter().copied())
}

fn stage_of(op: &Op) -> u32 {
    op.origin.stage.unwrap_or(0)
}
