//! The scheduled form as Verilog: a module for each unit, and a top that holds them with their FIFOs
//! and memories. Only the float operators need more than Verilog-2005.

pub use rtl::{
    FifoSignals, Interface, Monitor, Protocol, Ram, RamPort, Rtl, SiteSignals, StreamOp,
};

mod memories;
pub(crate) mod names;
mod operators;
mod pins;
mod rtl;
mod top;
mod tree;
mod unit;

use std::collections::BTreeMap;

use allo_sim_ir::Design;
use allo_sim_schedule::Scheduled;

use names::Names;
use operators::Operators;
use tree::Module;

pub fn verilog(scheduled: &Scheduled) -> Rtl {
    let mut modules = Names::default();
    let top = modules.claim(&scheduled.design.units[Design::TOP].function);
    let operators = Operators::default();
    top::build(scheduled, Project { top, modules, operators, files: BTreeMap::new() })
}

/// The files so far.
struct Project {
    top: String,
    modules: Names,
    operators: Operators,
    files: BTreeMap<String, String>,
}

impl Project {
    /// A new name for a module or a file, which begins with the top's.
    fn name(&mut self, what: &str) -> String {
        self.modules.claim(&format!("{}_{what}", self.top))
    }

    fn add(&mut self, module: &Module) {
        self.files.insert(format!("{}.v", module.name), module.to_string());
    }

    /// Adds a module that is the same in every design but for its name, and gives that.
    fn add_fixed(&mut self, what: &str, text: &str) -> String {
        let name = self.name(what);
        let text = text.replacen(&format!("module {what}"), &format!("module {name}"), 1);
        self.files.insert(format!("{name}.v"), text);
        name
    }
}
