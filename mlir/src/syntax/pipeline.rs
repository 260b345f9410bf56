//! CIRCT's `loopschedule` dialect: its custom forms, and the rules of its verifier.
//!
//! 1. The condition has only simple integer arithmetic, and registers one `i1`.
//! 2. The other region has stages, at least one, and then the terminator. Neither is found elsewhere.
//! 3. The starts of the stages are not negative, and rise strictly.
//! 4. A stage registers values of its result types, and its predicate is an `i1`.
//! 5. The terminator has a value of the right type for each carried value and each result, and each
//!    is the result of a stage.

use allo_sim_ir::{Code, Failure};
use rustc_hash::FxHashSet;

use super::operation::Draft;
use super::{Attribute, ControlOp, Opcode, Operation, Parser, Region, Result, Ssa, TypeId};

pub(super) const TERMINATOR: &str = "loopschedule.terminator";
const REGISTER: &str = "loopschedule.register";
const STAGE: Opcode = Opcode::Control(ControlOp::Stage);

/// What a condition may hold, in the `arith` dialect.
const COMBINATIONAL: &str = "addi andi bitcast ceildivsi cmpi constant divsi divui extsi extui \
    floordivsi index_cast muli ori remsi remui select shli shrsi shrui subi trunci xori";

impl<'a> Parser<'a> {
    pub(super) fn pipeline(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.cursor.expect("II")?;
        self.setting(draft, "II")?;
        if self.cursor.eat("trip_count") {
            self.setting(draft, "tripCount")?;
        }
        let params =
            if self.cursor.eat("iter_args") { self.assignments(draft)? } else { Vec::new() };
        self.formatted(draft, ": $signature")?;
        self.body(draft, params.clone())?;
        self.cursor.expect("do")?;
        self.body(draft, params)
    }

    pub(super) fn stage(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.cursor.expect("start")?;
        self.setting(draft, "start")?;
        if self.cursor.eat("when") {
            self.formatted(draft, "%")?;
        }
        self.body(draft, Vec::new())?;
        if self.cursor.eat(":") { self.formatted(draft, "$results") } else { Ok(()) }
    }

    pub(super) fn terminator(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.formatted(draft, "iter_args ( %* )")?;
        let carried = draft.op.operands.len();
        self.formatted(draft, ", results ( %* ) :")?;
        let (all, (inputs, outputs)) = (draft.op.operands.len(), self.function_type()?);
        self.check_types(&draft.op, 0..carried, &inputs)?;
        self.check_types(&draft.op, carried..all, &outputs)?;
        let sizes = [carried, all - carried].map(|size| size as i64);
        draft.add("operandSegmentSizes", Attribute::Integers(sizes.into()));
        self.dictionary(&mut draft.op.attributes)
    }

    /// Checks the dialect's rules on any operation, since any may hold one of the dialect's that does not
    /// belong there.
    pub(super) fn verify_pipeline(&self, Draft { op, results }: &Draft<'a>) -> Result<()> {
        if op.code == Opcode::Control(ControlOp::Pipeline) {
            let [condition, stages] = &op.regions[..] else {
                return Err(op.malformed("other than two regions"));
            };
            if op.attributes.integer("II").is_none_or(|ii| ii < 1) {
                let message = "the II of a pipeline is below 1";
                return Err(broken(op, message, "write `II = 1` or more"));
            }
            self.verify_condition(op, condition)?;
            return self.verify_stages(op, stages, results);
        }
        for inner in op.regions.iter().flat_map(|region| &region.operations) {
            if inner.code == STAGE
                || inner.name == TERMINATOR
                || inner.name == REGISTER && op.code != STAGE
            {
                let message = format!("`{}` has no place in `{}`", inner.name, op.name);
                let repair = "stages and the terminator belong in the `do` region of a pipeline, and a \
                              register ends a stage or a condition";
                return Err(broken(inner, &message, repair));
            }
        }
        if op.code != STAGE {
            return Ok(());
        }
        if op.attributes.integer("start").is_none_or(|start| start < 0) {
            return Err(broken(op, "the `start` of a stage is negative", "count cycles from 0"));
        }
        if op.operands.len() > 1 || !op.operands.iter().all(|&it| self.is_bit(it)) {
            let message = "the `when` of a stage is not one `i1`";
            return Err(broken(op, message, "give it a comparison's result"));
        }
        let [body] = &op.regions[..] else { return Err(op.malformed("other than one region")) };
        let end = ending(op, body, REGISTER)?;
        self.verify_types(end, &end.operands, results, "the results of its stage")
    }

    /// `= 3`, perhaps with a type.
    fn setting(&mut self, draft: &mut Draft<'a>, key: &'static str) -> Result<()> {
        self.cursor.expect("=")?;
        let number = self.cursor.integer()?;
        draft.add(key, self.integer_attribute(number));
        let start = self.cursor.offset();
        if !(self.cursor.eat(":") && self.cursor.eat("i64")) {
            self.cursor.seek(start);
        }
        Ok(())
    }

    fn verify_condition(&self, op: &Operation, condition: &Region) -> Result<()> {
        let end = ending(op, condition, REGISTER)?;
        let is_allowed = |name| COMBINATIONAL.split(' ').any(|it| it == name);
        for inner in condition.operations.iter().filter(|it| it.name != REGISTER) {
            if !inner.name.strip_prefix("arith.").is_some_and(is_allowed) {
                let message = format!(
                    "the condition of a pipeline must be combinational, and `{}` is not",
                    inner.name
                );
                let repair = "do it in a stage, and carry its result in `iter_args`";
                return Err(broken(inner, &message, repair));
            }
        }
        if matches!(end.operands[..], [bit] if self.is_bit(bit)) {
            return Ok(());
        }
        let message = "the condition of a pipeline must register a single `i1`";
        Err(broken(end, message, "register whether another iteration starts"))
    }

    fn verify_stages(&self, op: &Operation, region: &Region, results: &[TypeId]) -> Result<()> {
        let end = ending(op, region, TERMINATOR)?;
        let stages = &region.operations[..region.operations.len() - 1];
        if let Some(other) = stages.iter().find(|it| it.code != STAGE) {
            let message = format!("`{}` is in a pipeline, but in none of its stages", other.name);
            return Err(broken(other, &message, "move it into a stage, or before the pipeline"));
        }
        if stages.is_empty() {
            let repair = "add a `loopschedule.pipeline.stage`";
            return Err(broken(op, "a pipeline has no stage", repair));
        }
        let start = |stage: &Operation| stage.attributes.integer("start").unwrap_or(0);
        if let Some([before, stage]) = stages.windows(2).find(|it| start(&it[0]) >= start(&it[1])) {
            let message = format!(
                "the `start` of a stage must be after the one before, which is {}",
                start(before)
            );
            return Err(broken(stage, &message, "sort the stages, and merge those of one cycle"));
        }
        let sizes = end.attributes.integers("operandSegmentSizes");
        let carried =
            sizes.and_then(|it| usize::try_from(*it.first()?).ok()).unwrap_or(op.operands.len());
        let (nexts, given) = end.operands.split_at(carried.min(end.operands.len()));
        let types: Vec<TypeId> = op.operands.iter().map(|&it| self.scope.values[it].ty).collect();
        self.verify_types(end, nexts, &types, "the `iter_args` of its pipeline")?;
        self.verify_types(end, given, results, "the results of its pipeline")?;
        for params in op.regions.iter().map(|region| &region.params) {
            self.verify_types(op, params, &types, "the parameters of its regions")?;
        }
        let staged: FxHashSet<&Ssa> = stages.iter().flat_map(|stage| &stage.results).collect();
        if end.operands.iter().all(|it| staged.contains(it)) {
            return Ok(());
        }
        let message = "the terminator of a pipeline has a value that is not the result of a stage";
        Err(broken(end, message, "pass it through the `loopschedule.register` of a stage"))
    }

    fn verify_types(
        &self,
        op: &Operation,
        values: &[Ssa],
        wanted: &[TypeId],
        whose: &str,
    ) -> Result<()> {
        if values.iter().map(|&it| self.scope.values[it].ty).eq(wanted.iter().copied()) {
            return Ok(());
        }
        let message = format!("the types in `{}` differ from those of {whose}", op.name);
        Err(broken(op, &message, "give both the same types, in the same order"))
    }

    fn is_bit(&self, value: Ssa) -> bool {
        let number = self.module.types.number(self.scope.values[value].ty);
        number.is_some_and(|it| it.ty() == allo_sim_ir::Type::BOOL)
    }
}

fn ending<'r, 'a>(op: &Operation, region: &'r Region<'a>, name: &str) -> Result<&'r Operation<'a>> {
    region.terminator().filter(|end| end.name == name).ok_or_else(|| {
        let message = format!("a region of `{}` does not end with `{name}`", op.name);
        broken(op, &message, "add that as its last operation")
    })
}

fn broken(op: &Operation, message: &str, repair: &str) -> Failure {
    op.refusal(Code::BadPipeline, message, repair)
}
