//! The call graph: which function is the top, and whether what it calls can be expanded.
//!
//! An unknown operation is an error in any function, but types are checked in full only in those
//! that the top reaches.

use allo_sim_ir::analysis::set_of;
use allo_sim_ir::{Code, Diagnostic, Failure, limits, listed, nearest, quote};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::syntax::{FunctionId, Module, Result};

/// What one call of a function expands to.
#[derive(Clone, Copy, Default)]
struct Size {
    operations: usize,
    units: usize,
    /// The function is recursive, or calls one that is.
    endless: bool,
}

impl Module<'_> {
    pub(super) fn top(&self, name: Option<&str>) -> Result<FunctionId> {
        let roots = self.roots();
        let names = || listed(roots.iter().map(|&root| &self.functions[root].name));
        let error = |code, message: String, repair: String| {
            Err(Diagnostic::error(code, message, repair).invalid())
        };
        match (name.map(|name| name.trim_start_matches('@')), &roots[..]) {
            (_, []) => error(
                Code::NoFunction,
                "the module has no function with a body".into(),
                crate::REPRINT.into(),
            ),
            (None, &[root]) => Ok(root),
            (None, _) => {
                // A region beside kernels that it should have called is refused for that.
                let mut others = roots.iter().filter(|&&root| !self.is_kernel(root));
                if let (Some(&region), None) = (others.next(), others.next()) {
                    self.check_kernels_are_called(region)?;
                }
                let message = format!("any of these functions could be the top: {}", names());
                error(Code::AmbiguousTop, message, "choose one with `--top NAME`".into())
            }
            (Some(name), _) => {
                if let Some(top) =
                    self.function(name).filter(|&it| self.functions[it].body.is_some())
                {
                    return Ok(top);
                }
                let others = || format!("the functions that nothing calls are {}", names());
                let message = format!("the module defines no function {}", quote(name));
                error(Code::UnknownTop, message, self.suggest(name).unwrap_or_else(others))
            }
        }
    }

    pub(super) fn suggest(&self, name: &str) -> Option<String> {
        let defined = self.functions.values().filter(|it| it.body.is_some()).map(|it| &*it.name);
        nearest(name, defined).map(|nearest| format!("did you mean {}?", quote(nearest)))
    }

    /// Refuses recursion, and a design that is sure to pass a limit, before any work is done on it.
    pub(super) fn check_expansion(&self, top: FunctionId) -> Result<()> {
        let mut sizes: SecondaryMap<FunctionId, Option<Size>> = SecondaryMap::new();
        for &id in &self.callees_first {
            let function = &self.functions[id];
            let mut size = Size { operations: function.operations, ..Size::default() };
            for &(callee, _) in &function.calls {
                let inner = sizes[callee].unwrap_or(Size { endless: true, ..Size::default() });
                size.operations = size.operations.saturating_add(inner.operations);
                size.units =
                    size.units.saturating_add(inner.units).saturating_add(function.dataflow.into());
                size.endless |= inner.endless;
            }
            sizes[id] = Some(size);
        }
        let (size, position) = (sizes[top].unwrap_or_default(), self.functions[top].position);
        if size.endless {
            return Err(self.recursion(top, |id| sizes[id].is_some_and(|size| size.endless)));
        }
        if size.units >= limits::UNITS {
            let repair = "simulate a smaller array of units";
            return Err(limits::exceeded("the number of units", limits::UNITS, repair, position));
        }
        if size.operations > limits::OPERATIONS {
            Err(limits::too_many_operations(position))
        } else {
            Ok(())
        }
    }

    /// Refuses a region that calls no kernel, in a module with kernels that nothing calls. It would
    /// finish without doing any of the design's work.
    pub(super) fn check_kernels_are_called(&self, top: FunctionId) -> Result<()> {
        let function = &self.functions[top];
        let is_empty = function.operations <= 1;
        if self.is_kernel(top) || !(function.dataflow || is_empty) {
            return Ok(());
        }
        let mut reached = set_of([top]);
        for &id in self.callees_first.iter().rev() {
            if reached.contains(id) {
                reached.extend(self.functions[id].calls.iter().map(|&(callee, _)| callee));
            }
        }
        if reached.iter().any(|id| self.is_kernel(id)) {
            return Ok(());
        }
        let uncalled: Vec<_> = self.roots().into_iter().filter(|&id| self.is_kernel(id)).collect();
        if uncalled.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} calls none of its kernels, so {} would never run",
            quote(&function.name),
            listed(uncalled.iter().map(|&id| &self.functions[id].name))
        );
        let repair = "save the module of `df.customize(region)`, which has the calls; the one that Allo makes for AIE does not";
        Err(Diagnostic::error(Code::UncalledKernels, message, repair)
            .at(function.position)
            .refused())
    }

    pub(super) fn is_kernel(&self, id: FunctionId) -> bool {
        self.functions[id].attributes.flag("df.kernel")
    }

    /// The functions that nothing calls, with one from each cycle that nothing else leads into.
    fn roots(&self) -> Vec<FunctionId> {
        let (mut called, mut roots) = (EntitySet::new(), Vec::new());
        for &id in self.callees_first.iter().rev() {
            let function = &self.functions[id];
            if function.body.is_some() && !called.contains(id) {
                roots.push(id);
            }
            called.extend(function.calls.iter().map(|&(callee, _)| callee));
        }
        roots.reverse();
        roots
    }

    fn recursion(&self, top: FunctionId, is_endless: impl Fn(FunctionId) -> bool) -> Failure {
        let (mut path, mut seen, mut caller) = (Vec::new(), EntitySet::new(), top);
        while seen.insert(caller) {
            let calls = &self.functions[caller].calls;
            let &(callee, position) =
                calls.iter().find(|call| is_endless(call.0)).expect("why it is endless");
            path.push((caller, callee, position));
            caller = callee;
        }
        let cycle = &path[path.iter().position(|call| call.0 == caller).unwrap_or(0)..];
        let name = |id: FunctionId| quote(&self.functions[id].name);
        let message = format!("{} calls itself, which hardware cannot do", name(caller));
        let repair = "write the recursion as a loop, with an array for its stack if it needs one";
        let mut error = Diagnostic::error(Code::RecursiveCall, message, repair).at(cycle[0].2);
        for &(caller, callee, position) in cycle.iter().take(if cycle.len() > 1 { 8 } else { 0 }) {
            error = error.with_note(format!("{} calls {}", name(caller), name(callee)), position);
        }
        error.refused()
    }
}
