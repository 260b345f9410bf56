//! The top, and the regions and units under it.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::streams::Link;
use super::types::{Ty, WORD};
use super::{Kind, Taste, Who, Writer};

/// What the line that is being written can use.
#[derive(Default)]
pub(super) struct Region {
    /// The dataflow function, unless the design is one plain function.
    pub(super) function: Option<usize>,
    pub(super) units: Vec<Unit>,
    /// The memories that no unit writes.
    pub(super) inputs: Vec<usize>,
    pub(super) links: Vec<Link>,
    /// For each two units, the memory that they take turns with.
    pub(super) shared: Vec<(Who, usize)>,
    pub(super) known: Vec<Known>,
    pub(super) counts: Vec<Count>,
    /// How often the line may run in one call.
    pub(super) trips: usize,
}

pub(super) struct Unit {
    pub(super) function: usize,
    /// The memories that only this unit uses.
    pub(super) own: Vec<usize>,
    pub(super) table: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Known {
    pub(super) name: String,
    pub(super) ty: Ty,
    pub(super) who: Who,
}

/// The index of a loop. It is not negative.
#[derive(Clone)]
pub(super) struct Count {
    pub(super) name: String,
    pub(super) below: usize,
    pub(super) is_affine: bool,
    pub(super) who: Who,
}

impl Writer<'_> {
    /// Writes the top, and returns its arguments. Several designs run one after another.
    pub(super) fn top(&mut self, seeds: &[u64]) -> Vec<usize> {
        let design = |it: &mut Self, seed: u64| {
            it.random = ChaCha8Rng::seed_from_u64(!seed);
            it.part(|it| it.design(seed))
        };
        let mut designs: Vec<_> = seeds.iter().filter_map(|&seed| design(self, seed)).collect();
        if designs.len() == 1 {
            return designs.remove(0).0;
        }
        let top = self.open();
        designs.into_iter().for_each(|design| self.call(top, design));
        self.close(top, "all", "dataflow").0
    }

    fn design(&mut self, seed: u64) -> (Vec<usize>, String) {
        let kind = Kind::of(seed);
        self.taste = Taste {
            kind,
            length: self.pick(&[2, 2, 2, 3, 3, 4]),
            depth: self.pick(&[1, 1, 2, 2, 3]),
            polls: kind == Kind::Racy || (kind == Kind::General && self.one_in(2)),
            ..Taste::default()
        };
        let choose = |_| self.part(Self::any_type).unwrap_or(WORD);
        self.taste.types = (0..2).map(choose).chain([WORD]).collect();
        let stem = format!("seed{seed}_");
        if kind == Kind::General && seed % 5 == 1 {
            return self.processes(&stem);
        }
        if kind == Kind::Racy || !self.one_in(3) {
            let units = self.pick(&[1, 2, 2, 2, 2, 2, 3, 3, 4]);
            return self.dataflow(&stem, units, &[], 1);
        }
        self.region = Region { inputs: self.inputs(), trips: 1, ..Region::default() };
        self.units(1, None, 3);
        self.close(self.region.units[0].function, &stem, "")
    }

    /// A region that `unit` starts. It may read one of the unit's memories, and write another.
    pub(super) fn nested(&mut self, unit: usize) {
        let mut lent = self.region.units[unit].own.clone();
        lent.retain(|&it| self.things[it].global.is_empty());
        lent.shuffle(&mut self.random);
        let units = self.between(1..=2);
        let region = self.dataflow("region", units, &lent, self.region.trips);
        self.call(self.region.units[unit].function, region);
        // A loop that starts units cannot be unrolled.
        self.weight += 1000;
    }

    /// A function that `unit` calls, and that is inlined.
    pub(super) fn helper(&mut self, unit: usize, depth: u32) {
        let function = self.open();
        let caller = std::mem::replace(&mut self.region.units[unit].function, function);
        let scope =
            (std::mem::take(&mut self.region.known), std::mem::take(&mut self.region.counts));
        self.block(Who::only(unit), depth);
        (self.region.known, self.region.counts) = scope;
        self.region.units[unit].function = caller;
        let helper = self.close(function, "helper", "");
        self.call(caller, helper);
    }

    fn dataflow(
        &mut self,
        stem: &str,
        units: usize,
        lent: &[usize],
        trips: usize,
    ) -> (Vec<usize>, String) {
        let (outer, function) = (std::mem::take(&mut self.region), self.open());
        let is_top = lent.is_empty();
        // Copies are written from the same random numbers, and so are alike.
        let copies = if is_top { self.rarely(10, |it| it.between(2..=3)) } else { None };
        let random = self.random.clone();
        for copy in 0..copies.unwrap_or(1) {
            self.random = random.clone();
            self.taste.copy = if is_top { copy as u64 } else { self.taste.copy };
            let inputs = [&self.inputs()[..], &lent[..lent.len().min(1)]].concat();
            self.region = Region { function: Some(function), inputs, trips, ..Region::default() };
            self.units(units, lent.get(1).copied(), if is_top { 2 } else { 1 });
            let mut kernels: Vec<_> = self.region.units.iter().map(|it| it.function).collect();
            kernels.shuffle(&mut self.random);
            for kernel in kernels {
                let mut call = self.close(kernel, "unit", "df.kernel");
                if let Some(wrapper) = self.rarely(12, Self::open) {
                    self.call(wrapper, call);
                    call = self.close(wrapper, "wrapper", "dataflow, df.kernel");
                }
                self.call(function, call);
            }
        }
        self.region = outer;
        self.close(function, stem, "dataflow")
    }

    fn inputs(&mut self) -> Vec<usize> {
        let mut inputs = Vec::new();
        for element in [WORD, self.ty()] {
            let shape = self.shape();
            let array = self.array("in", element, &shape);
            inputs.push(self.argument(array));
        }
        let element = self.ty();
        inputs.extend(self.rarely(4, |it| it.scalar_argument(element)));
        inputs
    }

    /// Writes the bodies of the region's units. The first may write `lent`.
    fn units(&mut self, count: usize, mut lent: Option<usize>, depth: u32) {
        for _ in 0..count {
            let function = self.open();
            let mut own = Vec::from_iter(lent.take());
            let (element, shape) = (self.ty(), self.shape());
            let output = self.array("out", element, &shape);
            own.push(self.argument(output));
            for is_array in [false, self.one_in(2)] {
                let (element, shape) = (self.ty(), if is_array { self.shape() } else { vec![] });
                let local = self.array("local", element, &shape);
                own.push(self.local(function, local));
            }
            own.extend(self.rarely(5, |it| it.global(function, true)));
            let table = self.rarely(5, |it| it.global(function, false));
            self.region.units.push(Unit { function, own, table });
        }
        self.wire();
        let all = Who((1 << count) - 1);
        self.rarely(3, |it| it.statement(all, depth));
        self.part(|it| it.main_loop(all, depth - 1));
        self.rarely(3, |it| it.statement(all, depth));
        if self.taste.kind == Kind::Racy && count > 1 && self.region.trips == 1 {
            self.rarely(2, |it| it.vigil(all));
        }
        self.rarely(if count == 1 { 3 } else { 20 }, |it| it.hot_loops(0));
        for unit in 0..count {
            self.region.units[unit].own.clone().into_iter().for_each(|it| self.reveal(unit, it));
        }
    }
}
