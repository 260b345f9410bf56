//! Which units have been started, and which wait for their children.

use allo_sim_ir::{Design, UnitId};
use cranelift_entity::SecondaryMap;

use crate::network::StreamAccess;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    NotStarted,
    /// Ready, or waiting at a stream.
    Running,
    /// Waiting for this many children.
    Joining(usize),
    /// Proved to repeat itself until one of these probes gets another answer.
    Parked(Vec<StreamAccess>),
    Finished,
}

#[derive(Clone)]
pub(crate) struct UnitStates(SecondaryMap<UnitId, Status>);

impl Status {
    pub(crate) fn is_live(&self) -> bool {
        !matches!(self, Status::NotStarted | Status::Finished)
    }
}

impl UnitStates {
    pub(crate) fn new(design: &Design) -> Self {
        let mut statuses = SecondaryMap::with_capacity(design.units.len());
        statuses[Design::TOP] = Status::Running;
        Self(statuses)
    }

    pub(crate) fn get(&self, unit: UnitId) -> &Status {
        &self.0[unit]
    }

    pub(crate) fn set(&mut self, unit: UnitId, status: Status) {
        self.0[unit] = status;
    }

    /// Calls `ready` with each unit that can now run.
    pub(crate) fn fork(
        &mut self,
        parent: UnitId,
        children: &[UnitId],
        mut ready: impl FnMut(UnitId),
    ) {
        for &child in children {
            self.0[child] = Status::Running;
            ready(child);
        }
        self.await_children(parent, children.len(), ready);
    }

    /// Calls `ready` with the parent if this was its last child.
    pub(crate) fn finish(&mut self, design: &Design, unit: UnitId, ready: impl FnMut(UnitId)) {
        self.0[unit] = Status::Finished;
        if let Some(parent) = design.units[unit].parent
            && let Status::Joining(children) = self.0[parent]
        {
            self.await_children(parent, children - 1, ready);
        }
    }

    pub(crate) fn await_children(
        &mut self,
        parent: UnitId,
        children: usize,
        mut ready: impl FnMut(UnitId),
    ) {
        self.0[parent] = if children == 0 { Status::Running } else { Status::Joining(children) };
        if children == 0 {
            ready(parent);
        }
    }

    /// Keeps `parent` from ever resuming here, because its children are spread over several workers.
    pub(crate) fn detach(&mut self, parent: UnitId) {
        self.0[parent] = Status::Joining(usize::MAX);
    }
}
