//! Directories of built files, named by what went into them.
//!
//! An entry is made under a lock in a scratch directory, and takes its name only when it is whole.
//! It has a digest of its files, so that one that was damaged later is made again.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::process;

/// Changes when the layout of entries does.
const VERSION: &str = "rtl-2";
const DIGEST: &str = "digest";

/// A name for `parts`, in their order.
pub(crate) fn key(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The directory of an entry, and whether it was there. If not, `make` is given a directory to
/// work in and one to fill.
pub(crate) fn entry(
    cache: &Path,
    name: &str,
    interrupted: &dyn Fn() -> bool,
    make: impl FnOnce(&Path, &Path) -> Result<(), String>,
) -> Result<(PathBuf, bool), String> {
    let failed = |error: io::Error| format!("cannot use the cache {}: {error}", cache.display());
    let root = std::path::absolute(cache.join(VERSION)).map_err(failed)?;
    let entry = root.join(name);
    if is_whole(&entry) {
        return Ok((entry, true));
    }
    fs::create_dir_all(&root).map_err(failed)?;
    let lock = File::create(entry.with_extension("lock")).map_err(failed)?;
    let take = || match lock.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        taken => Ok(Some(taken?)),
    };
    process::wait_for(take, interrupted).map_err(failed)?;
    if is_whole(&entry) {
        return Ok((entry, true));
    }
    // Under the lock, so what is there is left from a process that was killed.
    let scratch = entry.with_extension("scratch");
    let product = scratch.join("product");
    remove(&scratch);
    fs::create_dir_all(&product).map_err(failed)?;
    let made = make(&scratch, &product).and_then(|()| publish(&product, &entry).map_err(failed));
    remove(&scratch);
    made.map(|()| (entry, false))
}

fn publish(product: &Path, entry: &Path) -> io::Result<()> {
    fs::write(product.join(DIGEST), digest(product)?)?;
    remove(entry);
    fs::rename(product, entry)
}

/// Whatever it is.
fn remove(path: &Path) {
    _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
}

fn is_whole(entry: &Path) -> bool {
    let recorded = fs::read_to_string(entry.join(DIGEST));
    recorded.is_ok_and(|recorded| digest(entry).is_ok_and(|found| found == recorded))
}

fn digest(directory: &Path) -> io::Result<String> {
    let names = fs::read_dir(directory)?.map(|file| Ok(file?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    let mut parts = Vec::new();
    for name in names.into_iter().filter(|name| name != DIGEST) {
        let path = directory.join(&name);
        // A program that may no longer be run is damaged too.
        #[cfg(unix)]
        parts.push(vec![std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path)?) as u8 & 0o100]);
        parts.extend([fs::read(path)?, name.into_encoded_bytes()]);
    }
    Ok(key(parts))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    fn fill(_: &Path, product: &Path) -> Result<(), String> {
        fs::write(product.join("model"), "whole").map_err(|error| error.to_string())
    }

    #[test]
    fn of_many_who_want_an_entry_at_once_one_makes_it() {
        let (cache, made) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
        let counted = |scratch: &Path, product: &Path| {
            made.fetch_add(1, Relaxed);
            fill(scratch, product)
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let (entry, _) = entry(cache.path(), "a", &|| false, counted).unwrap();
                    assert_eq!(fs::read(entry.join("model")).unwrap(), b"whole");
                });
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn an_entry_that_failed_halfway_or_was_damaged_is_made_again() {
        let cache = tempfile::tempdir().unwrap();
        let halfway = |scratch: &Path, product: &Path| fill(scratch, product).and(Err("no".into()));
        assert_eq!(entry(cache.path(), "a", &|| false, halfway), Err("no".into()));
        let (path, was_there) = entry(cache.path(), "a", &|| false, fill).unwrap();
        assert!(!was_there && entry(cache.path(), "a", &|| false, fill).unwrap().1);
        fs::write(path.join("model"), "who").unwrap();
        assert!(!entry(cache.path(), "a", &|| false, fill).unwrap().1);
        assert_eq!(fs::read(path.join("model")).unwrap(), b"whole");
        fs::remove_dir_all(&path).unwrap();
        for debris in [path.clone(), path.with_extension("scratch")] {
            fs::write(debris, "not a folder").unwrap();
        }
        assert_eq!(entry(cache.path(), "a", &|| false, fill), Ok((path, false)));
    }
}
