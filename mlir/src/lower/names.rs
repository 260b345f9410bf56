//! The hierarchical names of units and streams.

use allo_sim_ir::{Design, Name};
use rustc_hash::FxHashMap;

use super::Lowerer;

/// The paths that are taken, each with the number of times that it was asked for.
#[derive(Default)]
pub(super) struct Names {
    units: FxHashMap<String, usize>,
    streams: FxHashMap<String, usize>,
}

impl Lowerer<'_> {
    pub(super) fn unit_name(&mut self, own: &str) -> Name {
        let path = self.path(own);
        unique(&mut self.names.units, path)
    }

    pub(super) fn stream_name(&mut self, own: &str) -> Name {
        let path = self.path(own);
        unique(&mut self.names.streams, path)
    }

    fn path(&mut self, own: &str) -> String {
        let own = own.replace('/', "_");
        let path = if self.unit == Design::TOP {
            own
        } else {
            format!("{}/{own}", self.design.units[self.unit].name.path)
        };
        self.b.spend(path.len() / 16);
        path
    }
}

/// Fills in each `short`, once all names are known.
pub(super) fn shorten<'n>(names: impl Iterator<Item = &'n mut Name>) {
    fn own(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or(path)
    }
    let names: Vec<_> = names.map(|Name { path, short }| (&*path, short)).collect();
    let mut counts = FxHashMap::<&str, usize>::default();
    names.iter().for_each(|(path, _)| *counts.entry(own(path)).or_default() += 1);
    for (path, short) in names {
        *short = if counts[own(path)] == 1 { own(path) } else { path }.into();
    }
}

/// The second `path` becomes `path-2`, which needs no quotes in a shell or in TOML.
fn unique(taken: &mut FxHashMap<String, usize>, base: String) -> Name {
    let mut path = base.clone();
    while taken.contains_key(&path) {
        let repeats = taken.get_mut(&base).expect("the base is taken first");
        *repeats += 1;
        path = format!("{base}-{repeats}");
    }
    taken.insert(path.clone(), 1);
    Name { path, short: String::new() }
}
