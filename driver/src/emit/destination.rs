//! Writing what `emit` printed, with no loss of anybody's work.
//!
//! A file is replaced or removed only if a digest shows that it is as allo-sim wrote it. A single text
//! carries that digest in its stamp, and a folder has a manifest. A file that has no digest, but that
//! allo-sim evidently wrote, may have been edited, so a copy of it is kept. Any other file is refused.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use allo_sim_host::files::{self, Stamp, digest};
use allo_sim_ir::{Code, Diagnostic, Failure, listed, quote};

use super::manifest::{EmittedFile, Family, Manifest};
use super::openings;
use crate::Report;

/// What begins a comment in each target that is one text.
pub(super) const COMMENT: &str = "//";

/// Each file's text, by its name.
pub(super) type Files = BTreeMap<String, String>;

/// What `emit` printed for a folder.
pub(super) struct Project {
    pub(super) family: Family,
    pub(super) top: String,
    /// The digest of the design's text and top.
    pub(super) design: String,
    pub(super) files: Files,
}

/// Why a file stands in the way.
#[derive(Clone, Copy)]
enum Obstacle {
    Foreign,
    Edited,
}

/// A file's path, and its contents.
type Contents = (PathBuf, Vec<u8>);

pub(super) fn write_text(path: &Path, text: &str, report: &mut Report) -> Result<(), Failure> {
    let mut copies = Vec::new();
    if let Some(old) = files::existing(path)? {
        match Stamp::of(&old, COMMENT) {
            Stamp::Intact => {}
            Stamp::Edited => return Err(refusal(&[(path.into(), Obstacle::Edited)])),
            Stamp::Absent if Stamp::add(&String::from_utf8_lossy(&old), COMMENT) == text => {}
            Stamp::Absent if openings::is_our_text(&old) => copies.push((spare_name(path), old)),
            Stamp::Absent => return Err(refusal(&[(path.into(), Obstacle::Foreign)])),
        }
    }
    for (copy, old) in &copies {
        files::write_whole(copy, old)?;
    }
    files::write_whole(path, text.as_bytes())?;
    report.written.push(files::display_name(path));
    report.add(None, copies_kept(&copies));
    Ok(())
}

/// Writes `project`, and removes what an earlier `emit` wrote in `folder` and `project` lacks.
///
/// Only the files of the same design for another family of tools stay. A folder that has
/// the files of another top is refused.
pub(super) fn write_project(
    folder: &Path,
    project: &Project,
    inputs: &[PathBuf],
    report: &mut Report,
) -> Result<(), Failure> {
    let earlier = Manifest::read(folder)?;
    if earlier.top != project.top && earlier.files.keys().any(|name| folder.join(name).exists()) {
        return Err(other_design(folder, &earlier.top, &project.top));
    }
    let recognised = if earlier.has(project.family) {
        BTreeSet::new()
    } else {
        openings::our_files(folder, project.family)
    };
    let mut manifest = Manifest::new(project.top.clone(), project.design.clone());
    if earlier.design == project.design {
        manifest.files.clone_from(&earlier.files);
        manifest.files.retain(|_, entry| entry.family != project.family);
    }
    let outdated = earlier.files.keys().filter(|name| !manifest.files.contains_key(*name));
    let touched: BTreeSet<&String> =
        project.files.keys().chain(outdated).chain(&recognised).collect();

    let paths: Vec<PathBuf> = project.files.keys().map(|name| folder.join(name)).collect();
    if folder.is_dir() {
        files::check_outputs(inputs, &paths)?;
    }
    let (mut copies, mut stale, mut obstacles) = (Vec::new(), Vec::new(), Vec::new());
    for name in touched {
        let (path, new) = (folder.join(name), project.files.get(name));
        let Some(old) = files::existing(&path)? else { continue };
        if new.is_none() {
            stale.push(path.clone());
        }
        match earlier.files.get(name) {
            _ if new.is_some_and(|text| text.as_bytes() == old) => {}
            Some(entry) if entry.digest == digest(&old) => {}
            Some(_) => obstacles.push((path, Obstacle::Edited)),
            None if recognised.contains(name) => copies.push((spare_name(&path), old)),
            None => obstacles.push((path, Obstacle::Foreign)),
        }
    }
    if !obstacles.is_empty() {
        return Err(refusal(&obstacles));
    }

    let mut contents = copies.clone();
    for (name, text) in &project.files {
        let entry = EmittedFile { family: project.family, digest: digest(text.as_bytes()) };
        manifest.files.insert(name.clone(), entry);
        contents.push((folder.join(name), text.clone().into_bytes()));
    }
    // The manifest goes last, so that the same command completes a folder that was left halfway.
    contents.push(manifest.to_file(folder));
    files::write_folder(folder, &contents, inputs)?;
    report.written.extend(paths.iter().map(|path| files::display_name(path)));
    report.add(None, copies_kept(&copies));
    for path in &stale {
        fs::remove_file(path).map_err(|error| files::unwritable(path, &error))?;
    }
    if !stale.is_empty() {
        let message = format!("an earlier `emit` wrote {}, now removed", names(stale.iter()));
        let repair = "to keep several versions or targets, give each a folder of its own";
        report.note(Code::RemovedFiles, message, repair);
    }
    Ok(())
}

/// The first of `NAME.orig`, `NAME.orig2` and so on that no file has.
fn spare_name(path: &Path) -> PathBuf {
    let suffixes =
        (1..).map(|count| if count == 1 { "orig".into() } else { format!("orig{count}") });
    let mut names = suffixes.map(|suffix| path.with_added_extension(suffix));
    names.find(|name| name.symlink_metadata().is_err()).expect("the names never end")
}

fn copies_kept(copies: &[Contents]) -> Option<Diagnostic> {
    let message = format!(
        "no digest tells whether the earlier files were edited, so they are kept as {}",
        names(copies.iter().map(|(path, _)| path))
    );
    let repair = "delete the copies, unless they have changes of yours";
    (!copies.is_empty()).then(|| Diagnostic::note(Code::KeptCopies, message, repair))
}

fn other_design(folder: &Path, earlier: &str, top: &str) -> Failure {
    let message = format!(
        "{} has the files of another design, {}, so nothing of {} is written",
        folder.display(),
        quote(earlier),
        quote(top)
    );
    let repair = "give -o a folder for each design, or delete the earlier files";
    Diagnostic::error(Code::OutputExists, message, repair).invalid()
}

fn refusal(obstacles: &[(PathBuf, Obstacle)]) -> Failure {
    let describe = |(path, obstacle): &(PathBuf, Obstacle)| match obstacle {
        Obstacle::Foreign => format!("{} was not written by allo-sim", path.display()),
        Obstacle::Edited => format!("{} was edited after allo-sim wrote it", path.display()),
    };
    let message = format!("{}, so nothing is written", describe(&obstacles[0]));
    let repair = "give -o another name, or move the file away, or delete it";
    let error = Diagnostic::error(Code::OutputExists, message, repair);
    let others = obstacles[1..].iter().take(crate::report::SHOWN);
    others.fold(error, |error, other| error.with_note(describe(other), None)).invalid()
}

fn names<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> String {
    listed(paths.map(|path| path.display().to_string()))
}
