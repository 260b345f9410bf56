//! An output while it is being written.
//!
//! Where the system allows it, a draft has no name at all, so that nothing is left of it even if the
//! process is killed. Elsewhere it has a hidden name beside its target.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use allo_sim_ir::{Code, Diagnostic, Failure};
use tempfile::{NamedTempFile, TempPath};

use super::{is_standard_input, standard};

/// Nothing is left of it unless it is published.
pub(crate) struct Draft {
    /// As the user gave it.
    path: PathBuf,
    /// A device, a pipe or a log has none, and is written directly.
    replacement: Option<Replacement>,
}

struct Replacement {
    target: PathBuf,
    /// Until it is closed.
    file: Option<File>,
    /// At the latest once it is closed.
    hidden: Option<TempPath>,
}

impl Draft {
    /// With the file to write it through.
    pub(crate) fn create(path: &Path) -> Result<(Self, File), Failure> {
        let create = || match replaceable(path)? {
            Some(target) => Replacement::create(target).map(|(it, file)| (Some(it), file)),
            None => Ok((None, standard::in_place(path).unwrap_or_else(|| File::create(path))?)),
        };
        let (replacement, file) = create().map_err(|error| unwritable(path, &error))?;
        Ok((Self { path: path.into(), replacement }, file))
    }

    pub(crate) fn failed(&self, error: &io::Error) -> Failure {
        unwritable(&self.path, error)
    }

    /// Gives the file its name, and returns that.
    pub(crate) fn publish(mut self) -> Result<PathBuf, Failure> {
        self.close()?;
        if let Some(Replacement { target, hidden: Some(hidden), .. }) = self.replacement {
            hidden.persist(target).map_err(|it| unwritable(&self.path, &it.error))?;
        }
        Ok(self.path)
    }

    /// Does all of publishing that may need room on the disk.
    pub(super) fn close(&mut self) -> Result<(), Failure> {
        let closed = self.replacement.as_mut().map_or(Ok(()), Replacement::close);
        closed.map_err(|error| self.failed(&error))
    }
}

impl Replacement {
    fn create(target: PathBuf) -> io::Result<(Self, File)> {
        let (file, hidden) = match nameless::create(folder_of(&target)) {
            Ok(file) => (file, None),
            Err(_) => hidden_file(&target).map(|(file, name)| (file, Some(name)))?,
        };
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        Ok((Self { target, file: Some(file.try_clone()?), hidden }, file))
    }

    fn close(&mut self) -> io::Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        if self.hidden.is_some() {
            // A network file system may tell only now that the disk is full.
            return sync(&file).or_else(|it| if is_the_machines(&it) { Err(it) } else { Ok(()) });
        }
        let linked = hide(&self.target, |name| nameless::link(&file, name));
        self.hidden = Some(match linked {
            Ok(linked) => linked.into_temp_path(),
            Err(_) => {
                let (mut copy, name) = hidden_file(&self.target)?;
                copy.set_permissions(file.metadata()?.permissions())?;
                file.rewind().and_then(|()| io::copy(&mut file, &mut copy))?;
                name
            }
        });
        Ok(())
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

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Failure {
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
    kinds.contains(&error.kind()) || cfg!(unix) && error.raw_os_error() == Some(EIO)
}

/// Not `File::sync_data`, which on macOS waits for the drive to empty its whole cache.
fn sync(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::fsync(file)?);
    #[cfg(not(unix))]
    file.sync_data()
}

/// It follows the umask, where a plain temporary file would be private.
fn hidden_file(target: &Path) -> io::Result<(File, TempPath)> {
    hide(target, |name| File::create_new(name)).map(NamedTempFile::into_parts)
}

/// Has `make` make a file with a new hidden name, beside `target`.
fn hide<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".allo-sim").make_in(folder_of(target), make)
}

fn folder_of(target: &Path) -> &Path {
    target.parent().expect("a file is in a folder")
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    pub(super) fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        let open = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{ErrorKind, File, Path, io};

    pub(super) fn create(_: &Path) -> io::Result<File> {
        Err(ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// The second kind cannot be linked, as where there is no `/proc`.
    #[test]
    fn a_draft_that_has_a_name_or_cannot_be_given_one_is_published_all_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("out");
        let (named, name) = hidden_file(&target).unwrap();
        let unlinked = hidden_file(&target).unwrap().0;
        for (text, mut file, hidden) in [("one", named, Some(name)), ("two", unlinked, None)] {
            file.write_all(text.as_bytes()).unwrap();
            let replacement =
                Some(Replacement { target: target.clone(), file: Some(file), hidden });
            Draft { path: target.clone(), replacement }.publish().unwrap();
            assert_eq!(fs::read_to_string(&target).unwrap(), text);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
