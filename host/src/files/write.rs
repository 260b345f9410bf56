//! Outputs. None replaces an input, and each is written whole or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use allo_sim_ir::{Code, Diagnostic, Failure};

use super::draft::{Draft, replaceable, unwritable};
use super::standard::{in_place, is_same_file};

/// Why a file cannot be an output.
const INPUT: &str = "is read by this command";
const OUTPUT: &str = "is another output";

/// Checks, before any work is done, that each of `outputs` can be written, and that none is another
/// of them or one of `inputs`.
pub fn check_outputs(inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<(), Failure> {
    if outputs.is_empty() {
        return Ok(());
    }
    let named = inputs.iter().filter_map(|path| fs::canonicalize(path).ok());
    let mut taken: BTreeMap<_, _> = named.map(|it| (it, INPUT)).collect();
    let mut tried_folder = None;
    for (index, output) in outputs.iter().enumerate() {
        let Some(target) = replaceable(output).map_err(|it| unwritable(output, &it))? else {
            // What is written in place changes under all of its names.
            let is_it = |other: &PathBuf| is_same_file(output, other);
            if inputs.iter().any(is_it) {
                return Err(collision(output, INPUT));
            }
            if outputs[..index].iter().chain(&outputs[index + 1..]).any(is_it) {
                return Err(collision(output, OUTPUT));
            }
            continue;
        };
        // Only trying tells whether a folder takes new files.
        if target.parent() != tried_folder.as_deref() && !target.exists() {
            Draft::create(output)?;
            tried_folder = target.parent().map(Path::to_owned);
        }
        if let Some(role) = taken.insert(target, OUTPUT) {
            return Err(collision(output, role));
        }
    }
    Ok(())
}

/// What writing `path` would replace. A device, a log, and a file that is empty or absent lose nothing.
pub fn existing(path: &Path) -> Result<Option<Vec<u8>>, Failure> {
    if !path.is_file() || in_place(path).is_some() {
        return Ok(None);
    }
    Ok(Some(super::read_file(path)?).filter(|contents| !contents.is_empty()))
}

/// Afterwards `path` holds either all of `bytes` or what it held before.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    drafted(path, bytes)?.publish().map(drop)
}

/// Writes `files`, which are in `folder`, and makes that if need be. None of them may be one of
/// `inputs`. They take their names in order, once all are written.
pub fn write_folder(
    folder: &Path,
    files: &[(PathBuf, Vec<u8>)],
    inputs: &[PathBuf],
) -> Result<(), Failure> {
    let new: Vec<&Path> = folder.ancestors().take_while(|it| !it.exists()).collect();
    let made = fs::create_dir_all(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            let message = format!("cannot write in {}: it is not a folder", folder.display());
            Diagnostic::error(Code::UnwritableFile, message, "name a folder, new or old").invalid()
        }
        _ => unwritable(folder, &error),
    });
    let written = made.and_then(|()| {
        let paths: Vec<PathBuf> = files.iter().map(|(path, _)| path.clone()).collect();
        check_outputs(inputs, &paths)?;
        let drafts = files.iter().map(|(path, contents)| drafted(path, contents));
        let drafts: Vec<Draft> = drafts.collect::<Result<_, _>>()?;
        drafts.into_iter().try_for_each(|draft| draft.publish().map(drop))
    });
    if written.is_err() {
        new.iter().for_each(|it| _ = fs::remove_dir(it));
    }
    written
}

fn collision(output: &Path, role: &str) -> Failure {
    let message = format!("cannot write {}: that file {role}", output.display());
    Diagnostic::error(Code::OutputCollision, message, "give each output a name of its own")
        .invalid()
}

fn drafted(path: &Path, bytes: &[u8]) -> Result<Draft, Failure> {
    let (draft, mut file) = Draft::create(path)?;
    file.write_all(bytes).map_err(|error| draft.failed(&error))?;
    Ok(draft)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_has_all_its_files_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let file = |number: usize| (folder.path().join(number.to_string()), vec![number as u8]);
        let files: Vec<_> = (0..8).map(file).collect();
        write_folder(folder.path(), &files, &[]).unwrap();
        let found = fs::read_dir(&folder).unwrap().flatten();
        let found = found.map(|entry| (entry.path(), fs::read(entry.path()).unwrap()));
        assert_eq!(found.collect::<BTreeMap<_, _>>(), BTreeMap::from_iter(files));
    }
}
