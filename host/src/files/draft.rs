//! An output while it is being written. It has a hidden name beside its target until it is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use allo_sim_ir::{Code, Diagnostic, Failure};
use tempfile::TempPath;

use super::{is_standard_input, standard};

/// An output of which nothing is left unless it is published.
pub struct Draft {
    /// The path as the user gave it.
    path: PathBuf,
    /// A device, a pipe or a log has none, and is written directly.
    replacement: Option<Replacement>,
}

struct Replacement {
    target: PathBuf,
    hidden: TempPath,
}

impl Draft {
    /// Returns the draft, and the file to write it through.
    pub fn create(path: &Path) -> Result<(Self, File), Failure> {
        Self::open(path).map_err(|error| unwritable(path, &error))
    }

    pub fn failed(&self, error: &io::Error) -> Failure {
        unwritable(&self.path, error)
    }

    /// Gives the file its name, and returns that.
    pub fn publish(self) -> Result<PathBuf, Failure> {
        if let Some(Replacement { target, hidden }) = self.replacement {
            // A network file system may tell only now that the disk is full. `File::sync_all` would
            // wait, on macOS, for the drive to empty its whole cache.
            let synced = File::open(&hidden).and_then(|file| Ok(rustix::fs::fsync(file)?));
            if let Some(error) = synced.err().filter(is_the_machines) {
                return Err(unwritable(&self.path, &error));
            }
            hidden.persist(target).map_err(|failed| unwritable(&self.path, &failed.error))?;
        }
        Ok(self.path)
    }

    fn open(path: &Path) -> io::Result<(Self, File)> {
        let Some(target) = replaceable(path)? else {
            let file = standard::in_place(path).unwrap_or_else(|| File::create(path))?;
            return Ok((Self { path: path.into(), replacement: None }, file));
        };
        let folder = target.parent().expect("a file is in a folder");
        // `create_new` follows the umask, where a plain temporary file would be private.
        let mut builder = tempfile::Builder::new();
        let hidden = builder.prefix(".allo-sim").make_in(folder, |name| File::create_new(name))?;
        let (file, hidden) = hidden.into_parts();
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        Ok((Self { path: path.into(), replacement: Some(Replacement { target, hidden }) }, file))
    }
}

/// The file that a new one must be renamed to, with links followed. A device, a pipe or a log has
/// none.
pub(super) fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    if is_standard_input(path) {
        return Err(io::Error::other("standard output carries the report"));
    }
    if standard::in_place(path).is_some() {
        return Ok(None);
    }
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(None),
        Ok(found) if found.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(_) => fs::canonicalize(path).map(Some),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(error) => {
            let path = std::path::absolute(path)?;
            let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            match path.parent().zip(path.file_name()) {
                Some((folder, name)) if !names_folder => match fs::read_link(&path) {
                    // This ends, since a loop of links is another error.
                    Ok(dangling) => replaceable(&folder.join(dangling)),
                    Err(_) => Ok(Some(folder.canonicalize()?.join(name))),
                },
                _ => Err(error),
            }
        }
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    let message = format!("cannot write {}: {error}", path.display());
    if is_the_machines(error) {
        return Failure::Internal(message);
    }
    let repair = "name a file in a folder that exists and that you may write to";
    Diagnostic::error(Code::UnwritableFile, message, repair).invalid()
}

/// Whether the fault is the machine's, and not that of the path that the user gave.
fn is_the_machines(error: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, QuotaExceeded, StaleNetworkFileHandle, StorageFull};
    const EIO: i32 = 5;
    let kinds = [StorageFull, QuotaExceeded, FileTooLarge, StaleNetworkFileHandle];
    kinds.contains(&error.kind()) || error.raw_os_error() == Some(EIO)
}
