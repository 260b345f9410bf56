//! The RAM that the author binds an array to, with Allo's `Memory(...)`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ram {
    pub resource: RamResource,
    /// With none, the HLS tool chooses.
    pub kind: Option<RamKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RamResource {
    Bram = 1,
    Uram,
    Lutram,
    Srl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RamKind {
    OnePort = 1,
    /// One port reads, and the other reads or writes.
    TwoPorts,
    TrueDualPort,
    OneWriteManyReads,
    /// One port reads, and the other writes.
    SimpleDualPort,
    RomOnePort,
    RomTwoPorts,
    RomManyPorts,
}

impl Ram {
    /// The RAM of an integer memory space, which is 16 times the resource plus the kind.
    pub fn from_space(space: i64) -> Option<Self> {
        use RamKind::*;
        use RamResource::*;
        const KINDS: [RamKind; 8] = [
            OnePort,
            TwoPorts,
            TrueDualPort,
            OneWriteManyReads,
            SimpleDualPort,
            RomOnePort,
            RomTwoPorts,
            RomManyPorts,
        ];
        let resource = [Bram, Uram, Lutram, Srl].into_iter().find(|&it| it as i64 == space / 16)?;
        let kind = KINDS.into_iter().find(|&it| it as i64 == space % 16);
        (kind.is_some() || space % 16 == 0).then_some(Self { resource, kind })
    }

    pub fn space(self) -> i64 {
        16 * self.resource as i64 + self.kind.map_or(0, |kind| kind as i64)
    }
}

impl RamResource {
    /// The name that Vitis's `bind_storage` has for it.
    pub fn name(self) -> &'static str {
        ["bram", "uram", "lutram", "srl"][self as usize - 1]
    }
}

impl RamKind {
    /// The name that Vitis's `bind_storage` has for it.
    pub fn name(self) -> &'static str {
        ["ram_1p", "ram_2p", "ram_t2p", "ram_1wnr", "ram_s2p", "rom_1p", "rom_2p", "rom_np"]
            [self as usize - 1]
    }
}
