//! What a session measures beside each call.

use std::sync::Arc;

use allo_sim_ir::{Data, Diagnostic, Failure};
use allo_sim_sim::State;
use parking_lot::Mutex;

use crate::elaborate::Variant;
use crate::measure::{CoverageMeter, OverflowMeter, Subject};
use crate::{Coverage, VariableRange};

#[derive(Clone, Default)]
pub struct Measures {
    /// A value that does not fit where it goes fails its call.
    pub overflow: bool,
    /// The lines of the design and the counts of each call are added to this.
    pub coverage: Option<Arc<Mutex<Coverage>>>,
}

pub(super) struct Meters {
    overflow: Option<OverflowMeter>,
    coverage: Option<(CoverageMeter, Arc<Mutex<Coverage>>)>,
}

impl Meters {
    pub(super) fn new(measures: Measures, subject: Subject) -> Result<Self, Failure> {
        let overflow = measures.overflow.then(|| OverflowMeter::new(subject.clone()));
        let Some(total) = measures.coverage else { return Ok(Self { overflow, coverage: None }) };
        let mut meter = CoverageMeter::new(subject)?;
        // A design that is never called counts too.
        total.lock().add(meter.take_lines());
        Ok(Self { overflow, coverage: Some((meter, total)) })
    }

    /// The next call starts from `state`, or else afresh.
    pub(super) fn restore(&mut self, state: Option<&State>) {
        if let Some(meter) = &mut self.overflow {
            meter.restore(state.cloned());
        }
        if let Some((meter, _)) = &mut self.coverage {
            meter.restore(state.cloned());
        }
    }

    /// Measures one call, and returns the finding for its overflow if it has one.
    pub(super) fn call(
        &mut self,
        variant: &Variant,
        arguments: &[Data],
    ) -> Result<Option<Diagnostic>, Failure> {
        if let Some((meter, total)) = &mut self.coverage {
            meter.call(variant, arguments)?;
            total.lock().add(meter.take_lines());
        }
        let Some(meter) = &mut self.overflow else { return Ok(None) };
        let overflows = meter.call(variant, arguments)?.overflows;
        Ok((!overflows.is_empty()).then(|| meter.diagnose(&overflows)))
    }

    /// Over all calls so far.
    pub(super) fn ranges(&self) -> Option<Vec<VariableRange>> {
        self.overflow.as_ref().map(OverflowMeter::ranges)
    }
}
