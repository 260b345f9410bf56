//! What the environment says about tools and folders. An empty variable counts as unset.

use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) fn verilator() -> Option<OsString> {
    variable("ALLO_SIM_VERILATOR")
}

/// The folder for builds of RTL. A user who names none, and whose own cannot be made, has none.
pub(crate) fn cache() -> Option<PathBuf> {
    variable("ALLO_SIM_CACHE").map(PathBuf::from).or_else(|| {
        let folder = dirs::cache_dir()?.join("allo-sim");
        std::fs::create_dir_all(&folder).ok().map(|()| folder)
    })
}

/// The folders with a vendor's headers for C simulation.
pub(crate) fn hls_include() -> Vec<PathBuf> {
    let installed =
        || Vec::from_iter(variable("XILINX_HLS").map(|it| PathBuf::from(it).join("include")));
    variable("ALLO_SIM_HLS_INCLUDE")
        .map_or_else(installed, |it| std::env::split_paths(&it).collect())
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
