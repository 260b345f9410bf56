//! Reading and writing the user's files.

pub(crate) use draft::{Draft, unwritable};
pub use names::Content;
pub(crate) use stamp::{Stamp, digest};
pub use write::{check_outputs, write_whole};
pub(crate) use write::{existing, write_folder};

mod draft;
mod names;
mod stamp;
#[cfg(unix)]
mod standard;
mod write;

#[cfg(not(unix))]
mod standard {
    use super::{File, Path, io};

    pub(super) fn in_place(_: &Path) -> Option<io::Result<File>> {
        None
    }

    pub(super) fn is_same_file(_: &Path, _: &Path) -> bool {
        false
    }
}

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use allo_sim_ir::{Code, Diagnostic, Failure, limits};
use allo_sim_testbench::{Arrays, Format, Slot};

use crate::Held;

const ARRAY_FILE_BYTES: u64 = 4 << 30;

/// Standard output or standard error.
#[derive(Clone, Copy)]
pub enum Standard {
    Output,
    Error,
}

static TAKEN: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

impl Standard {
    /// True if an output replaces the file that this stream goes to, so that nobody would read what
    /// is printed on it.
    pub fn is_taken(self) -> bool {
        TAKEN[self as usize].load(Relaxed)
    }
}

/// All of a file of any kind.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Failure> {
    read(&Held::new(), path, ARRAY_FILE_BYTES)
}

/// As one word of a POSIX shell.
pub fn shell_word(word: &str) -> String {
    match word.chars().all(|c| c.is_alphanumeric() || "_/=.,%-".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

pub(crate) fn display_name(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub(crate) fn read_text(held: &Held, path: &Path) -> Result<String, Failure> {
    allo_sim_ir::decode(&read(held, path, limits::FILE_BYTES as u64)?)
}

/// A file with one unnamed array is the one of `slots` that the file is named after, if any.
pub(crate) fn read_arrays(held: &Held, path: &Path, slots: &[Slot]) -> Result<Arrays, Failure> {
    let parse = |path| Arrays::parse(&display_name(path), read(held, path, ARRAY_FILE_BYTES)?);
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

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn read(held: &Held, path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    let read = || -> io::Result<Option<Vec<u8>>> {
        let (source, length): (Box<dyn Read>, u64) = if let Some(bytes) = held.get(path) {
            (Box::new(&bytes[..]), bytes.len() as u64)
        } else if is_standard_input(path) {
            (Box::new(io::stdin().lock()), 0)
        } else {
            let file = File::open(path)?;
            let length = file.metadata()?.len();
            (Box::new(file), length)
        };
        if length > limit {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        let length = source.take(limit + 1).read_to_end(&mut bytes)?;
        Ok((length as u64 <= limit).then_some(bytes))
    };
    let name = display_name(path);
    let diagnostic = match read() {
        Ok(Some(bytes)) => return Ok(bytes),
        Ok(None) => Diagnostic::error(
            Code::FileTooLarge,
            format!("{name} is past the limit of {} MiB for this kind of file", limit >> 20),
            "check that this is the right file",
        ),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => {
            return Err(Failure::Internal(format!(
                "cannot read {name}: there is too little memory"
            )));
        }
        Err(error) => Diagnostic::error(
            Code::UnreadableFile,
            format!("cannot read {name}: {error}"),
            "give the path of a file that exists and that you may read",
        ),
    };
    Err(diagnostic.invalid())
}
