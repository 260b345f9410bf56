//! From IR text to designs that have passed the static rules.

use std::sync::Arc;

use allo_sim_ir::transform::Part;
use allo_sim_ir::{Data, Design, Diagnostic, Failure, UnitId};
use allo_sim_mlir::{ArgumentSize, Module, Signature};
use allo_sim_sim::Ending;
use allo_sim_testbench::Slot;

use crate::directives::Directives;
use crate::fifo_order::FifoOrder;
use crate::{ClaimReport, Job, Progress, Report, source_map};

/// Lowers a module once for each set of sizes that its calls have. Most have one.
pub(crate) struct Elaborator<'a> {
    module: Module<'a>,
    directives: &'a Directives,
    job: &'a Job,
    pub(crate) signature: Signature,
    pub(crate) variants: Vec<Variant>,
}

/// The design for one set of argument sizes, with its directives applied.
pub(crate) struct Variant {
    pub(crate) design: Arc<Design>,
    /// The arguments, then the results.
    pub(crate) slots: Vec<Slot>,
    /// Each stream's depth in the IR.
    pub(crate) declared_depths: Vec<usize>,
    /// True if the shapes or the values of a call's arguments chose some of its sizes.
    pub(crate) is_dynamic: bool,
    fifo_order: Option<FifoOrder>,
    pub(crate) sizes: Vec<ArgumentSize>,
    /// The scalar arguments whose values size an array.
    pub(crate) sized_by_value: Vec<usize>,
    alone: Option<Alone>,
}

/// A unit that runs alone, and the number of tokens that each of its inputs has.
pub(crate) struct Alone {
    pub(crate) unit: UnitId,
    pub(crate) tokens: Vec<usize>,
}

impl<'a> Elaborator<'a> {
    pub(crate) fn new(
        text: &'a Arc<String>,
        job: &'a Job,
        directives: &'a Directives,
        report: &mut Report,
    ) -> Result<Self, Failure> {
        report.text = Arc::clone(text);
        let module = allo_sim_mlir::parse(text).inspect_err(|failure| {
            if let Failure::Invalid(error) = failure
                && let Some(position) = error.position
            {
                let module = allo_sim_mlir::parse_location_of(text, position);
                report.locations = source_map(&module, job.design.path());
            }
        })?;
        report.locations = source_map(&module, job.design.path());
        let signature = module.signature(job.top.as_deref())?;
        report.top = Some(signature.top.clone());
        Ok(Self { module, directives, job, signature, variants: Vec::new() })
    }

    /// The index of the variant for `sizes`. What lowering and the rules find goes in `report`.
    pub(crate) fn variant(
        &mut self,
        sizes: Vec<ArgumentSize>,
        report: &mut Report,
    ) -> Result<usize, Failure> {
        if let Some(index) = self.variants.iter().position(|variant| variant.serves(&sizes)) {
            return Ok(index);
        }
        let lowered = self.module.lower(Some(&self.signature.top), &sizes)?;
        let mut design = lowered.design;
        let declared_depths = design.streams.values().map(|stream| stream.depth).collect();
        let mut findings = self.directives.apply(&mut design)?;
        if self.job.figures {
            report.draw(&design);
        }
        findings.diagnostics.splice(..0, lowered.warnings);
        for finding in &mut findings.diagnostics {
            self.job.deny(finding);
        }
        let refused = findings.refuses();
        let claims = findings.claims.into_iter().map(|judged| ClaimReport { judged, tested: None });
        (report.claims, report.obligations) = (claims.collect(), findings.obligations);
        if refused {
            return Err(Failure::Refused(findings.diagnostics));
        }
        report.add(None, findings.diagnostics);
        let names: Vec<_> = self.signature.arguments.iter().map(|it| it.name.clone()).collect();
        let has_open_shape = self.signature.arguments.iter().any(|it| it.shape.contains(&None));
        let mut slots = Slot::all(&design, &names);
        for (slot, parameter) in slots.iter_mut().zip(&self.signature.arguments) {
            slot.either_sign = parameter.either_sign;
        }
        self.variants.push(Variant {
            slots,
            design: Arc::new(design),
            declared_depths,
            is_dynamic: has_open_shape || !lowered.sized_by_value.is_empty(),
            fifo_order: lowered.order_check.map(FifoOrder::new),
            sizes,
            sized_by_value: lowered.sized_by_value,
            alone: None,
        });
        Ok(self.variants.len() - 1)
    }

    /// Frees the syntax tree, which is larger than the designs.
    pub(crate) fn into_variants(self) -> Vec<Variant> {
        self.variants
    }
}

impl Variant {
    /// The `design` of one unit, which was cut from `whole`. No call chooses it by its sizes.
    pub(crate) fn of_part(design: Design, slots: Vec<Slot>, whole: &Self, alone: Alone) -> Self {
        Self {
            declared_depths: design.streams.values().map(|stream| stream.depth).collect(),
            design: Arc::new(design),
            slots,
            is_dynamic: true,
            fifo_order: None,
            sizes: whole.sizes.clone(),
            sized_by_value: Vec::new(),
            alone: Some(alone),
        }
    }

    /// Cuts another lowering for the same sizes as this design was cut, and gives it the same depths. The
    /// steps of the directives are left out: they change no value, and would blur the author's lines.
    pub(crate) fn conform(&self, mut design: Design) -> Result<Design, Failure> {
        if let Some(Alone { unit, tokens }) = &self.alone {
            design = Part::around(&design, *unit)?.isolate(&design, tokens);
        }
        for (stream, own) in design.streams.values_mut().zip(self.design.streams.values()) {
            stream.depth = own.depth;
        }
        Ok(design)
    }

    /// A warning for each FIFO that a call, which has had `ending`, reads in another order than it writes it.
    pub(crate) fn misread_fifos(
        &self,
        arguments: &[Data],
        ending: Ending,
        job: &Job,
        progress: &Progress,
    ) -> Result<Vec<Diagnostic>, Failure> {
        match (&self.fifo_order, ending) {
            (Some(order), Ending::Finished | Ending::Deadlock | Ending::Fault) => {
                order.warnings(&self.design, arguments, job, progress)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Has [`Variant::misread_fifos`] start from fresh state.
    pub(crate) fn reset(&self) {
        self.fifo_order.iter().for_each(FifoOrder::reset);
    }

    pub(crate) fn serves(&self, sizes: &[ArgumentSize]) -> bool {
        self.sizes.iter().zip(sizes).all(|(ours, theirs)| ours.shape == theirs.shape)
            && self.sized_by_value.iter().all(|&k| self.sizes[k].value == sizes[k].value)
    }
}
