//! The RAM that the author binds an array to, with Allo's `Memory(...)`.

use crate::named;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ram {
    pub resource: RamResource,
    /// With none, the HLS tool chooses.
    pub kind: Option<RamKind>,
}

named! {
    /// The resources in the order of Allo's numbers, with their names in Vitis's `bind_storage`.
    pub enum RamResource {
        Bram = "bram",
        Uram = "uram",
        Lutram = "lutram",
        Srl = "srl",
    }
}

named! {
    /// The kinds in the order of Allo's numbers, with their names in Vitis's `bind_storage`.
    pub enum RamKind {
        OnePort = "ram_1p",
        /// One port reads, and the other reads or writes.
        TwoPorts = "ram_2p",
        TrueDualPort = "ram_t2p",
        OneWriteManyReads = "ram_1wnr",
        /// One port reads, and the other writes.
        SimpleDualPort = "ram_s2p",
        RomOnePort = "rom_1p",
        RomTwoPorts = "rom_2p",
        RomManyPorts = "rom_np",
    }
}

impl Ram {
    /// The RAM of an integer memory space, which is 16 times the resource plus the kind, both from 1.
    pub fn from_space(space: i64) -> Option<Self> {
        let resource = *RamResource::ALL.iter().find(|&&it| it as i64 + 1 == space / 16)?;
        let kind = RamKind::ALL.iter().copied().find(|&it| it as i64 + 1 == space % 16);
        (kind.is_some() || space % 16 == 0).then_some(Self { resource, kind })
    }

    pub fn space(self) -> i64 {
        16 * (self.resource as i64 + 1) + self.kind.map_or(0, |kind| kind as i64 + 1)
    }
}
