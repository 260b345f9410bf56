//! Reads `[hls]`, which says what an HLS project needs beyond the design.

use allo_sim_emit::HlsOptions;
use allo_sim_ir::Failure;
use toml_edit::Item;

use super::Directives;
use super::table::{File, Kind, POSITIVE, TEXT, TOLERANCE, Table};

const MEGAHERTZ: Kind<u32> =
    Kind("a whole number from 1 to 10000", |it| POSITIVE.1(it).filter(|&rate| rate <= 10_000));
const ALIGNMENT: Kind<u32> = Kind("a power of two from 1 to 4096", |it| {
    POSITIVE.1(it).filter(|&bytes| bytes.is_power_of_two() && bytes <= 4096)
});

pub(super) fn read(file: &File, item: &Item, directives: &mut Directives) -> Result<(), Failure> {
    let table = Table::new(file, "hls", item)?.only(&[
        "part",
        "clock_mhz",
        "interface",
        "align_value",
        "rtol",
        "atol",
    ])?;
    let default = HlsOptions::default();
    directives.hls = HlsOptions {
        part: table.get("part", TEXT)?.unwrap_or(default.part),
        clock_mhz: table.get("clock_mhz", MEGAHERTZ)?.unwrap_or(default.clock_mhz),
        axi: table
            .choice("interface", &[("ap_memory", false), ("m_axi", true)])?
            .unwrap_or(default.axi),
        align_value: table.get("align_value", ALIGNMENT)?,
        rtol: table.get("rtol", TOLERANCE)?,
        atol: table.get("atol", TOLERANCE)?.unwrap_or(default.atol),
        has_calls: default.has_calls,
    };
    Ok(())
}
