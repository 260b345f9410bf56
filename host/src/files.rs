//! Reading and writing the user's files.

pub use draft::{Draft, unwritable};
pub use stamp::{Stamp, digest};
pub use write::{check_outputs, existing, write_folder, write_whole};

mod draft;
mod stamp;
mod standard;
mod write;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use allo_sim_ir::{Code, Diagnostic, Failure};

/// The size of any file that is read.
const FILE_BYTES: u64 = 4 << 30;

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
    read_at_most(path, FILE_BYTES)
}

/// `word`, quoted as one word of a POSIX shell.
pub fn shell_word(word: &str) -> String {
    match word.chars().all(|c| c.is_alphanumeric() || "_/=.,%-".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// What messages call a file.
pub fn display_name(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// All of a file that has at most `limit` bytes. `-` is standard input.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    let name = display_name(path);
    read_bounded(path, limit).map_err(|error| match error.kind() {
        ErrorKind::OutOfMemory => {
            Failure::Internal(format!("cannot read {name}: there is too little memory"))
        }
        ErrorKind::FileTooLarge => {
            let message =
                format!("{name} is past the limit of {} MiB for this kind of file", limit >> 20);
            Diagnostic::error(Code::FileTooLarge, message, "check that this is the right file")
                .invalid()
        }
        _ => {
            let repair = "give the path of a file that exists and that you may read";
            Diagnostic::error(Code::UnreadableFile, format!("cannot read {name}: {error}"), repair)
                .invalid()
        }
    })
}

/// Fails with [`ErrorKind::FileTooLarge`] past `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (source, length): (Box<dyn Read>, u64) = if is_standard_input(path) {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.try_reserve_exact(length as usize)?;
        if source.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(ErrorKind::FileTooLarge.into())
}
