//! Directories of built files, named by what went into them.
//!
//! An entry is made under a lock in a scratch directory, and takes its name only when it is whole.
//! It has a digest of its files, so that one that was damaged later is made again. Once the
//! entries are past their limit, those that have gone unused longest make room.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Digest, Interrupted, process};

/// Changes when the layout of entries does.
const VERSION: &str = "rtl-2";
const DIGEST: &str = "digest";
const SCRATCH: &str = "scratch";
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);
/// The most that the entries take, but for those in use.
const LIMIT_BYTES: u64 = 2 << 30;
/// An entry that was asked for this lately may be about to run, or to be linked.
const IN_USE: Duration = Duration::from_secs(10 * 60);

/// The directory of an entry, and whether it was there. If not, `make` is given a directory to
/// work in and one to fill.
pub fn entry(
    cache: &Path,
    name: &str,
    interrupted: Interrupted,
    make: impl FnOnce(&Path, &Path) -> Result<(), String>,
) -> Result<(PathBuf, bool), String> {
    let failed = |error: io::Error| {
        let repair = "ALLO_SIM_CACHE can name another folder";
        format!("cannot use the cache {}: {error}; {repair}", cache.display())
    };
    let root = std::path::absolute(cache.join(VERSION)).map_err(failed)?;
    let entry = root.join(name);
    mark_used(&entry);
    if is_whole(&entry) {
        return Ok((entry, true));
    }
    if !root.is_dir() {
        _ = fs::remove_file(&root);
    }
    fs::create_dir_all(&root).map_err(failed)?;
    sweep(&root);
    evict(&root);
    let lock = open_lock(&entry).map_err(failed)?;
    let take = || match lock.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        taken => Ok(Some(taken?)),
    };
    process::wait_for(take, interrupted).map_err(failed)?;
    if is_whole(&entry) {
        return Ok((entry, true));
    }
    let scratch = entry.with_extension(SCRATCH);
    let product = scratch.join("product");
    remove(&scratch);
    fs::create_dir_all(&product).map_err(failed)?;
    let made = make(&scratch, &product).and_then(|()| publish(&product, &entry).map_err(failed));
    remove(&scratch);
    made.map(|()| (entry, false))
}

/// The file whose holder may make `entry`. It goes only with a whole entry, for which nobody waits, lest
/// two hold different files.
fn open_lock(entry: &Path) -> io::Result<File> {
    let path = entry.with_extension("lock");
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        remove(&path);
    }
    File::create(path)
}

/// Removes the scratch directories of processes that were killed. A free lock does not prove that,
/// since some file systems lock only within one machine.
fn sweep(root: &Path) {
    for scratch in children(root).filter(|it| it.extension() == Some(SCRATCH.as_ref())) {
        if age(&scratch) > Some(ABANDONED)
            && let Ok(lock) = open_lock(&scratch)
            && lock.try_lock().is_ok()
        {
            remove(&scratch);
        }
    }
}

/// Removes the entries that have gone unused longest, until the rest are within the limit.
fn evict(root: &Path) {
    let entries = children(root).filter(|path| path.join(DIGEST).is_file());
    let mut entries: Vec<_> = entries.map(|entry| (age(&entry), entry)).collect();
    entries.sort();
    let mut total = 0;
    for (unused_for, entry) in entries {
        total += children(&entry).flat_map(fs::metadata).map(|file| file.len()).sum::<u64>();
        if total > LIMIT_BYTES
            && unused_for > Some(IN_USE)
            && let Ok(lock) = open_lock(&entry)
            && lock.try_lock().is_ok()
        {
            remove(&entry.with_extension("lock"));
            remove(&entry);
        }
    }
}

/// A read-only cache keeps its times, and nothing is evicted from it.
fn mark_used(entry: &Path) {
    if entry.is_dir() {
        _ = File::open(entry).and_then(|directory| directory.set_modified(SystemTime::now()));
    }
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|child| child.path())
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
        parts.push(vec![std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path)?) as u8 & 0o100]);
        parts.extend([fs::read(path)?, name.into_encoded_bytes()]);
    }
    Ok(Digest::of(parts))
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
    fn the_scratch_of_a_killed_process_goes_once_it_is_old_and_unlocked() {
        let cache = tempfile::tempdir().unwrap();
        let scratch = |name: &str| cache.path().join(VERSION).join(name).with_extension(SCRATCH);
        let names = ["old", "old-but-locked", "new"];
        for name in names {
            fs::create_dir_all(scratch(name)).unwrap();
        }
        for name in &names[..2] {
            File::open(scratch(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        let lock = open_lock(&scratch(names[1])).unwrap();
        lock.lock().unwrap();
        entry(cache.path(), "a", &|| false, fill).unwrap();
        assert_eq!(names.map(|it| scratch(it).exists()), [false, true, true]);
    }

    #[test]
    fn past_the_limit_the_entries_that_have_gone_unused_longest_go() {
        let cache = tempfile::tempdir().unwrap();
        let make = |name: &str, hours_unused: u64, bytes: Option<u64>| {
            let (path, _) = entry(cache.path(), name, &|| false, fill).unwrap();
            let used = SystemTime::now() - Duration::from_secs(hours_unused * 60 * 60);
            (path, used, bytes)
        };
        let large = Some(LIMIT_BYTES / 5 * 2);
        let entries = [
            make("oldest-but-used-again", 4, None),
            make("old", 3, large),
            make("recent", 2, large),
            make("new", 1, large),
        ];
        for (path, used, bytes) in &entries {
            if let Some(bytes) = bytes {
                File::create(path.join("sparse")).unwrap().set_len(*bytes).unwrap();
            }
            File::open(path).unwrap().set_modified(*used).unwrap();
        }
        assert!(entry(cache.path(), "oldest-but-used-again", &|| false, fill).unwrap().1);
        entry(cache.path(), "another", &|| false, fill).unwrap();
        let remains = |path: &PathBuf| path.exists() || path.with_extension("lock").exists();
        assert_eq!(entries.map(|(path, ..)| remains(&path)), [true, false, true, true]);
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
