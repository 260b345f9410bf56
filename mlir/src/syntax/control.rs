//! The custom forms of loops and branches.

use super::operation::{Draft, Name};
use super::{AffineMap, Attribute, ControlOp, Parser, Region, Result, Term, TypeId};

type Params<'a> = Vec<(Name<'a>, TypeId)>;

impl<'a> Parser<'a> {
    pub(super) fn control(&mut self, draft: &mut Draft<'a>, control: ControlOp) -> Result<()> {
        match control {
            ControlOp::AffineFor => self.affine_for(draft)?,
            ControlOp::For => self.scf_for(draft)?,
            ControlOp::AffineIf => {
                let set = self.applied_map(&mut draft.op.operands)?;
                draft.add("condition", set);
                self.branches(draft)?;
            }
            ControlOp::If => {
                self.formatted(draft, "%")?;
                self.branches(draft)?;
            }
            ControlOp::While => return self.scf_while(draft),
            ControlOp::AffineParallel => self.affine_parallel(draft)?,
            ControlOp::Parallel => self.scf_parallel(draft)?,
            ControlOp::Forall => self.scf_forall(draft)?,
            ControlOp::Switch => return self.switch(draft),
            ControlOp::Pipeline => return self.pipeline(draft),
            ControlOp::Stage => self.stage(draft)?,
            ControlOp::Scope => {
                self.formatted(draft, "$arrow")?;
                self.cursor.eat("no_inline");
                self.body(draft, Vec::new())?;
            }
        }
        self.dictionary(&mut draft.op.attributes)
    }

    /// `scf.reduce`, with a region for each operand.
    pub(super) fn reduce(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        if self.cursor.at("(") {
            self.formatted(draft, "( $yielded ) $region")?;
            while self.cursor.eat(",") {
                self.body(draft, Vec::new())?;
            }
        }
        self.dictionary(&mut draft.op.attributes)
    }

    pub(super) fn body(&mut self, draft: &mut Draft<'a>, params: Params<'a>) -> Result<()> {
        let region = self.region(params)?;
        draft.op.regions.reserve_exact(1);
        draft.op.regions.push(region);
        Ok(())
    }

    fn branches(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        draft.results.extend(self.optional_result_types()?);
        let then = self.region(Vec::new())?;
        let otherwise =
            if self.cursor.eat("else") { self.region(Vec::new())? } else { Region::default() };
        draft.op.regions = vec![then, otherwise];
        Ok(())
    }

    fn affine_for(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let mut params = vec![(self.value_name()?, self.module.types.index())];
        self.location()?;
        self.cursor.expect("=")?;
        self.affine_bound(draft, "lowerBoundMap", "max")?;
        self.cursor.expect("to")?;
        self.affine_bound(draft, "upperBoundMap", "min")?;
        let step = if self.cursor.eat("step") { self.cursor.integer()? } else { 1 };
        draft.add("step", self.integer_attribute(step));
        params.extend(self.iteration_arguments(draft)?);
        self.body(draft, params)
    }

    fn affine_bound(
        &mut self,
        draft: &mut Draft<'a>,
        key: &'static str,
        keyword: &str,
    ) -> Result<()> {
        self.cursor.eat(keyword);
        let single = |inputs, term| Attribute::Map(AffineMap::new(inputs, vec![vec![term]]).into());
        let map = match self.cursor.peek() {
            b'%' => self.formatted(draft, "%").map(|()| single(1, Term::Input(0)))?,
            b'-' | b'0'..=b'9' => single(0, Term::Constant(self.cursor.integer()?)),
            _ => self.applied_map(&mut draft.op.operands)?,
        };
        draft.add(key, map);
        Ok(())
    }

    fn scf_for(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        if self.cursor.eat("unsigned") {
            draft.add("unsignedCmp", Attribute::Unit);
        }
        let count = self.value_name()?;
        self.location()?;
        self.formatted(draft, "= % to % step %")?;
        let carried = self.iteration_arguments(draft)?;
        let ty = if self.cursor.eat(":") { self.ty()? } else { self.module.types.index() };
        self.check_types(&draft.op, 0..3, &[ty; 3])?;
        self.body(draft, [(count, ty)].into_iter().chain(carried).collect())
    }

    fn iteration_arguments(&mut self, draft: &mut Draft<'a>) -> Result<Params<'a>> {
        if !self.cursor.eat("iter_args") {
            return Ok(Vec::new());
        }
        let first = draft.op.operands.len();
        let params = self.assignments(draft)?;
        self.formatted(draft, "$arrow")?;
        self.check_types(&draft.op, first..draft.op.operands.len(), &draft.results)?;
        Ok(params)
    }

    /// `(%param = %initial, ...)`.
    pub(super) fn assignments(&mut self, draft: &mut Draft<'a>) -> Result<Params<'a>> {
        self.list("(", ")", |this| {
            let name = this.value_name()?;
            this.location()?;
            this.cursor.expect("=")?;
            let initial = this.operand()?;
            draft.op.operands.push(initial);
            Ok((name, this.scope.values[initial].ty))
        })
    }

    fn scf_while(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let params = if self.cursor.at("(") { self.assignments(draft)? } else { Vec::new() };
        self.formatted(draft, ": $signature")?;
        self.body(draft, params)?;
        self.cursor.expect("do")?;
        self.body(draft, Vec::new())?;
        self.keyword_dictionary(&mut draft.op.attributes)
    }

    fn switch(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.formatted(draft, "% {} $arrow")?;
        let mut cases = Vec::new();
        while self.cursor.eat("case") {
            cases.push(self.cursor.integer()?);
            draft.op.regions.push(self.region(Vec::new())?);
        }
        self.formatted(draft, "default $region")?;
        // The generic form has the default first.
        draft.op.regions.rotate_right(1);
        draft.add("cases", Attribute::Integers(cases.into()));
        Ok(())
    }

    fn counts(&mut self) -> Result<Params<'a>> {
        let index = self.module.types.index();
        self.list("(", ")", |this| Ok((this.value_name()?, index)))
    }

    fn scf_parallel(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let params = self.counts()?;
        self.formatted(draft, "= ( %* ) to ( %* ) step ( %* )")?;
        if self.cursor.eat("init") {
            self.formatted(draft, "( %* ) $arrow")?;
        }
        self.body(draft, params)
    }

    fn scf_forall(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let params = self.counts()?;
        if self.cursor.eat("in") {
            draft.add("staticLowerBound", Attribute::Integers(vec![0; params.len()].into()));
            draft.add("staticStep", Attribute::Integers(vec![1; params.len()].into()));
            self.formatted(draft, "(staticUpperBound)")?;
        } else {
            self.formatted(draft, "= (staticLowerBound) to (staticUpperBound) step (staticStep)")?;
        }
        self.body(draft, params)
    }

    fn affine_parallel(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let params = self.counts()?;
        self.cursor.expect("=")?;
        self.parallel_bounds(draft, ["lowerBoundsMap", "lowerBoundsGroups"], "max")?;
        self.cursor.expect("to")?;
        self.parallel_bounds(draft, ["upperBoundsMap", "upperBoundsGroups"], "min")?;
        let steps = match self.cursor.eat("step") {
            true => self.list("(", ")", |this| this.cursor.integer())?,
            false => vec![1; params.len()],
        };
        draft.add("steps", Attribute::Integers(steps.into()));
        if self.cursor.eat("reduce") {
            draft.add("reductions", Attribute::List(self.list("(", ")", Self::attribute)?.into()));
        }
        self.formatted(draft, "$arrow")?;
        self.body(draft, params)
    }

    /// One bound for each count, of which any may be the `keyword` of several expressions.
    fn parallel_bounds(
        &mut self,
        draft: &mut Draft<'a>,
        keys: [&'static str; 2],
        keyword: &str,
    ) -> Result<()> {
        let mut used = smallvec::SmallVec::new();
        let groups = self.list("(", ")", |this| {
            if this.cursor.eat(keyword) {
                this.list("(", ")", |this| this.expression_of_values(&mut used))
            } else {
                Ok(vec![this.expression_of_values(&mut used)?])
            }
        })?;
        let sizes = groups.iter().map(|group| group.len() as i64).collect();
        draft.add(keys[1], Attribute::Integers(sizes));
        draft.add(keys[0], Attribute::Map(AffineMap::new(used.len(), groups.concat()).into()));
        draft.op.operands.extend(used);
        Ok(())
    }
}
