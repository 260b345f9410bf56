//! Mutants that are unified diffs of the design, or of its directives.

use allo_sim_ir::{Code, Diagnostic, Failure};
use diffy::{Hunk, Line, Patch};

use crate::edit::{Edit, TextFile, apply};
use crate::mutant::{Change, Mutant, Patched};
use crate::record::PATCH;

/// The mutant is named after the file. Any text above the diff says what it does.
pub(crate) fn mutant(
    file: &TextFile,
    design: &TextFile,
    directives: &TextFile,
) -> Result<Mutant, Failure> {
    let shown = file.path.display();
    let bad = |why: &str| {
        let repair = format!("make it with `diff -u {} changed.mlir`", design.name);
        Diagnostic::error(Code::BadPatch, format!("{shown} {why}"), repair).invalid()
    };
    let text = if file.text.ends_with('\n') { file.text.clone() } else { file.text.clone() + "\n" };
    if let Some(line) = second_header(&text) {
        let message = format!("{shown}:{line}: a second file begins here, and a patch changes one");
        let repair = "make one patch of the design and another of the directives: each is a mutant";
        return Err(Diagnostic::error(Code::BadPatch, message, repair).invalid());
    }
    let patch =
        Patch::from_str(&text).map_err(|it| bad(&format!("is not a unified diff: {it}")))?;
    // The old name may be `/dev/null`, or that of a backup.
    let mut names = [patch.original(), patch.modified()].into_iter().flatten();
    let of_directives = names.any(|name| name.trim_end().ends_with(".toml"));
    let target = if of_directives { directives } else { design };
    let (patched, removed) = place(&patch, &target.text).map_err(|(hunk, why)| {
        let message = format!("{shown} is stale: hunk {hunk} {why} in {}", target.name);
        let repair = "make the patch again from today's file, or remove it";
        Diagnostic::error(Code::StalePatch, message, repair).invalid()
    })?;
    let result = apply(&target.text, patched.edits.iter().cloned());
    if result == target.text {
        return Err(bad("changes nothing"));
    }
    let is_prose = |line: &&str| !["--- ", "@@ ", "diff "].iter().any(|it| line.starts_with(it));
    let prose: Vec<&str> =
        text.lines().take_while(is_prose).flat_map(str::split_whitespace).collect();
    let name = file.path.file_stem().unwrap_or_default().to_string_lossy().into();
    let what = if prose.is_empty() { format!("the patch {}", file.name) } else { prose.join(" ") };
    if of_directives {
        return Ok(Mutant::new(name, PATCH, what, Change::Directives(result)));
    }
    let line = removed.first().or(patched.added.first()).copied();
    Ok(Mutant { line, lines: removed, ..Mutant::new(name, PATCH, what, Change::Patch(patched)) })
}

/// The number of the line at which the diff of a second file begins.
fn second_header(text: &str) -> Option<usize> {
    let lines: Vec<&str> = text.lines().collect();
    let is_header = |lines: &[&str]| {
        lines.iter().zip(["--- ", "+++ ", "@@ "]).all(|(line, mark)| line.starts_with(mark))
    };
    let first_hunk = lines.iter().position(|it| it.starts_with("@@ "))?;
    Some(first_hunk + lines[first_hunk..].windows(3).position(is_header)? + 1)
}

/// Finds where each hunk goes. Returns the edits and the lines that they remove, or the number of a hunk
/// that has no place, with the reason.
///
/// A hunk may have moved, but only if it then fits in one place. The copies of a mapped kernel are
/// so alike that the nearest fit, which `patch` would take, may be in the wrong unit.
fn place(patch: &Patch<str>, text: &str) -> Result<(Patched, Vec<u32>), (usize, &'static str)> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let offset = |line: usize| lines[..line].iter().map(|it| it.len()).sum::<usize>();
    let (mut edits, mut added, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    let (mut from, mut shift, mut growth) = (0, 0, 0);
    for (hunk, number) in patch.hunks().iter().zip(1..) {
        let [old, new] = sides(hunk);
        let fits = |&at: &usize| {
            let there = lines.get(at..at + old.len()).filter(|_| at >= from);
            there.is_some_and(|it| it.iter().zip(&old).all(|(a, b)| a.trim_end() == b.trim_end()))
        };
        let stated = hunk.old_range().start().saturating_sub(usize::from(!old.is_empty()));
        let mut others = (0..=lines.len()).filter(fits);
        let at = match stated.checked_add_signed(shift).filter(|&it| it <= lines.len()).filter(fits)
        {
            Some(at) => at,
            None => match (others.next(), others.next()) {
                (Some(at), None) => at,
                (None, _) => return Err((number, "fits nowhere")),
                _ => return Err((number, "has moved, and fits in several places")),
            },
        };
        let (mut old_line, mut new_line) = (at as u32, at.saturating_add_signed(growth) as u32);
        for line in hunk.lines() {
            old_line += u32::from(!matches!(line, Line::Insert(_)));
            new_line += u32::from(!matches!(line, Line::Delete(_)));
            removed.extend(matches!(line, Line::Delete(_)).then_some(old_line));
            added.extend(matches!(line, Line::Insert(_)).then_some(new_line));
        }
        (from, shift) = (at + old.len(), (at as isize).wrapping_sub_unsigned(stated));
        growth += new.len() as isize - old.len() as isize;
        edits.push(Edit { bytes: offset(at)..offset(from), text: new.concat() });
    }
    Ok((Patched { edits, added }, removed))
}

/// Returns a hunk's lines before the change, and after it.
fn sides<'a>(hunk: &Hunk<'a, str>) -> [Vec<&'a str>; 2] {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for &line in hunk.lines() {
        match line {
            Line::Context(text) => {
                old.push(text);
                new.push(text);
            }
            Line::Delete(text) => old.push(text),
            Line::Insert(text) => new.push(text),
        }
    }
    [old, new]
}
