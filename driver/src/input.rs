//! Reads the files that a job names, from memory or from the disk.

use std::path::Path;

use allo_sim_host::files::{decode, display_name, read_at_most, read_file};
use allo_sim_ir::{Failure, limits};
use allo_sim_testbench::{Arrays, Format, Slot};

use crate::Held;

pub(crate) fn read_text(held: &Held, path: &Path) -> Result<String, Failure> {
    match held.get(path) {
        Some(bytes) => Ok(decode(bytes)),
        None => Ok(decode(&read_at_most(path, limits::FILE_BYTES as u64)?)),
    }
}

/// A file with one unnamed array is the one of `slots` that the file is named after, if any.
pub(crate) fn read_arrays(held: &Held, path: &Path, slots: &[Slot]) -> Result<Arrays, Failure> {
    let parse = |path: &Path| {
        let bytes = held.get(path).map_or_else(|| read_file(path), |bytes| Ok(bytes.to_vec()))?;
        Arrays::parse(&display_name(path), bytes)
    };
    if let Some(parts) = keyed_parts(path).filter(|_| !held.contains_key(path)) {
        let parts = parts.into_iter().map(|(key, path)| Ok((key.into(), parse(path)?)));
        return Arrays::join(&display_name(path), parts.collect::<Result<_, Failure>>()?);
    }
    let mut arrays = parse(path)?;
    arrays.name_after(&path.file_stem().unwrap_or_default().to_string_lossy(), slots);
    Ok(arrays)
}

/// The parts of `arg0=a.npy,arg1=b.npy`, unless a file has that very name.
pub(crate) fn keyed_parts(path: &Path) -> Option<Vec<(&str, &Path)>> {
    let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let parts = path.to_str()?.split(',').map(|part| {
        part.split_once('=').filter(|(key, _)| is_key(key)).map(|(key, it)| (key, Path::new(it)))
    });
    parts.collect::<Option<_>>().filter(|_| !path.exists())
}

pub(crate) fn format_of(output: &Path) -> Format {
    match output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => Format::Json,
        Some("npy") => Format::Npy,
        _ => Format::Npz,
    }
}
