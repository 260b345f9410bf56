//! Standard output and error, when they are named as outputs.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::{Standard, TAKEN, is_standard_input};

/// The stream that `path` names, if it must be written in place, as a pipe or a log must.
///
/// A file that was empty at first, as after `>`, is replaced like any other, and its stream is
/// then [taken](Standard::is_taken).
pub(super) fn in_place(path: &Path) -> Option<io::Result<File>> {
    static WAS_EMPTY: [OnceLock<bool>; 2] = [const { OnceLock::new() }; 2];
    let (stream, which) = match path.to_str()? {
        "/dev/stdout" | "/dev/fd/1" => {
            (io::stdout().as_fd().try_clone_to_owned(), Standard::Output)
        }
        "/dev/stderr" | "/dev/fd/2" => (io::stderr().as_fd().try_clone_to_owned(), Standard::Error),
        _ => return None,
    };
    // Outputs are checked before anything is printed.
    let was_empty =
        *WAS_EMPTY[which as usize].get_or_init(|| fs::metadata(path).is_ok_and(|it| it.len() == 0));
    let has_name =
        fs::canonicalize(path).is_ok_and(|it| !it.starts_with("/dev/fd") && it.is_file());
    let is_taken = was_empty && has_name;
    TAKEN[which as usize].fetch_or(is_taken, Relaxed);
    (!is_taken).then(|| stream.map(File::from))
}

/// Whether both are one regular file, under whatever names. `other` may be `-`.
pub(super) fn is_same_file(output: &Path, other: &Path) -> bool {
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()))
    };
    let other = if is_standard_input(other) { Path::new("/dev/stdin") } else { other };
    identity(output).is_some_and(|it| Some(it) == identity(other))
}
