//! What every test target shares: where things are, and which tools are installed.
#![allow(dead_code, reason = "each target uses a part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use allo_sim_ir::Design;

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The cache of compiled models, which every test of the workspace shares.
pub(crate) fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// Every file under `folder`, at any depth and in order. There must be one.
pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() { folders.push(path) } else { files.push(path) }
        }
    }
    assert!(!files.is_empty(), "{} has no file", folder.display());
    files.sort();
    files
}

/// The design in `text`, which must be valid and have one top.
pub(crate) fn lower(text: &str) -> Design {
    let lowered = allo_sim_mlir::parse(text).and_then(|module| module.lower(None, &[]));
    lowered.unwrap_or_else(|failure| panic!("{failure:#?} in\n{text}")).design
}

/// Says that a test is skipped. In CI that is a failure.
pub(crate) fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "{reason}");
    // Unlike `eprintln!`, this is not captured by the harness.
    _ = writeln!(std::io::stderr(), "skipped: {reason}");
}

/// True if `tool` is installed. Otherwise the test is [skipped](skip).
pub(crate) fn have(tool: &str) -> bool {
    let found = Command::new(tool).arg("-V").output().is_ok();
    if !found {
        skip(&format!("{tool} is not installed"));
    }
    found
}

pub(crate) fn have_verilator() -> bool {
    have("verilator")
}

/// The folders with the HLS vendors' classes of numbers.
pub(crate) fn headers() -> Vec<PathBuf> {
    std::env::var_os("ALLO_SIM_HLS_INCLUDE").iter().flat_map(std::env::split_paths).collect()
}

/// True if there are [`headers`]. Otherwise the test is [skipped](skip).
pub(crate) fn have_headers() -> bool {
    let found = !headers().is_empty();
    if !found {
        skip("ALLO_SIM_HLS_INCLUDE is not set; scripts/tools.sh sets it");
    }
    found
}
