//! How each memory is spread over banks.

use std::ops::Range;

use allo_sim_ir::{Data, Design, Failure, MemoryId, Partition, RamKind, quote};
use cranelift_entity::PrimaryMap;

use crate::limits::{self, BANKS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bank {
    pub memory: MemoryId,
    pub index: usize,
}

/// All banks of a memory have the same size. Both banks and their words are in row-major order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The memory is an array argument or result, so its RAM is the caller's.
    pub external: bool,
    pub(crate) splits: Vec<Split>,
    kind: Option<RamKind>,
}

/// Some of the ports that one unit may have on a RAM, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ports {
    pub(crate) first: u8,
    pub(crate) count: u8,
}

/// A RAM has two ports that read and write, unless the author names another kind.
impl Default for Ports {
    fn default() -> Self {
        Self { first: 0, count: 2 }
    }
}

impl Ports {
    /// The read ports of a kind that has as many as are needed.
    const MANY: u8 = 16;
    /// Enough ports for any schedule that a vendor has found.
    pub(crate) const PLENTY: Self = Self { first: 0, count: u8::MAX };

    pub(crate) fn numbers(self) -> Range<u8> {
        self.first..self.first + self.count
    }

    pub(crate) fn is_among(self, others: Self) -> bool {
        self.numbers().all(|port| others.numbers().contains(&port))
    }
}

/// One dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Split {
    pub(crate) extent: usize,
    pub(crate) banks: usize,
    /// The extent within a bank.
    pub(crate) words: usize,
    /// Neighbours are in different banks.
    pub(crate) cyclic: bool,
}

impl Layout {
    pub(crate) fn all(design: &Design) -> Result<PrimaryMap<MemoryId, Self>, Failure> {
        let layouts = design.memories.keys().map(|memory| Self::of(design, memory));
        let mut layouts = layouts.collect::<Result<PrimaryMap<_, _>, _>>()?;
        for memory in super::copies::wanted(design) {
            let layout = &mut layouts[memory];
            if layout.kind.is_none() && !layout.external && layout.banks() == 1 {
                layout.kind = Some(RamKind::OneWriteManyReads);
            }
        }
        Ok(layouts)
    }

    pub fn of(design: &Design, id: MemoryId) -> Result<Self, Failure> {
        let memory = &design.memories[id];
        let split = |(dimension, &extent): (usize, &usize)| {
            let extent = extent.max(1);
            let cyclic = |banks| (banks, extent.div_ceil(banks), true);
            let (banks, words, cyclic) = match memory.partition.get(dimension) {
                Some(Partition::Complete) => cyclic(extent),
                Some(&Partition::Cyclic { banks }) => cyclic(banks.clamp(1, extent)),
                Some(&Partition::Block { size }) if (1..extent).contains(&size) => {
                    (extent.div_ceil(size), size, false)
                }
                _ => cyclic(1),
            };
            Split { extent, banks, words, cyclic }
        };

        let layout = Self {
            external: design.ports().any(|port| port.memory == id && !port.scalar),
            splits: memory.shape.iter().enumerate().map(split).collect(),
            kind: memory.ram.and_then(|ram| ram.kind),
        };
        if layout.banks() > BANKS {
            let what = format!("the number of banks of {}", quote(&memory.name));
            let repair = "partition fewer dimensions, or by a smaller factor";
            return Err(limits::exceeded(&what, BANKS, repair, memory.origin.position));
        }
        Ok(layout)
    }

    /// The ports of each bank that can serve a write, or a read.
    pub(crate) fn ports(&self, writes: bool) -> Ports {
        let (first, count) = match (self.kind, writes) {
            (None | Some(RamKind::TrueDualPort | RamKind::RomTwoPorts), _) => {
                return Ports::default();
            }
            (Some(RamKind::OnePort | RamKind::RomOnePort), _) | (Some(_), true) => (0, 1),
            (Some(RamKind::TwoPorts), false) => (0, 2),
            (Some(RamKind::SimpleDualPort), false) => (1, 1),
            (Some(RamKind::OneWriteManyReads | RamKind::RomManyPorts), false) => (1, Ports::MANY),
        };
        Ports { first, count }
    }

    pub fn banks(&self) -> usize {
        self.banks_by_dimension().product()
    }

    pub fn banks_by_dimension(&self) -> impl Iterator<Item = usize> {
        self.splits.iter().map(|split| split.banks)
    }

    /// The size of each bank.
    pub fn words(&self) -> usize {
        self.splits.iter().map(|split| split.words).product()
    }

    pub fn address_width(&self) -> u32 {
        width_below(self.words())
    }

    /// Each bank is one register, which is read at once and needs no port for that.
    pub fn is_registers(&self) -> bool {
        self.words() == 1 && !self.external
    }

    /// The elements of `data`, bank after bank.
    pub fn in_banks(&self, data: &Data) -> Data {
        let mut banked = Data::zeros(data.ty(), self.banks() * self.words());
        if self.banks() == 1 && data.len() == banked.len() {
            return data.clone();
        }
        for (index, element) in data.iter().enumerate() {
            let (bank, word) = self.locate(index);
            banked.set(bank * self.words() + word, &element);
        }
        banked
    }

    /// The bank and the word that hold the element at a row-major `index`.
    pub fn locate(&self, index: usize) -> (usize, usize) {
        let mut stride: usize = self.splits.iter().map(|split| split.extent).product();
        self.splits.iter().fold((0, 0), |(bank, word), split| {
            stride /= split.extent;
            let at = index / stride % split.extent;
            let (across, along) = match split.cyclic {
                true => (at % split.banks, at / split.banks),
                false => (at / split.words, at % split.words),
            };
            (bank * split.banks + across, word * split.words + along)
        })
    }
}

/// The bits that hold every number below `count`.
pub(crate) fn width_below(count: usize) -> u32 {
    count.next_power_of_two().ilog2().max(1)
}
