//! The files that get a call's arrays. Each file's name chooses its format.

use std::path::{Path, PathBuf};

use allo_sim_host::files;
use allo_sim_ir::{Code, Data, Diagnostic, Failure, quote, suggest};
use allo_sim_testbench::{Format, Role, Slot};

use crate::Report;
use crate::input::parts;

/// The files that an output stands for: itself, or those of a list such as `arg1=a.hex,ret0=b.hex`.
pub fn output_paths(output: &Path) -> Vec<PathBuf> {
    keyed(output)
        .map_or(vec![output.into()], |parts| parts.iter().map(|part| part.1.into()).collect())
}

/// Each file of `output`, with the places among `slots` of the arrays that it holds.
pub(crate) fn destinations<'a>(
    output: &'a Path,
    slots: &[Slot],
) -> Result<Vec<(&'a Path, Vec<usize>)>, Failure> {
    let Some(parts) = keyed(output) else {
        let places = Format::of(output).outputs(&files::display_name(output), slots)?;
        return Ok(vec![(output, places)]);
    };
    let is_array = |slot: &Slot| slot.role != Role::Scalar;
    let destination = |(key, path): (&str, &'a Path)| {
        let place =
            Slot::find(slots, key).filter(|&place| is_array(&slots[place])).ok_or_else(|| {
                let known = Vec::from_iter(
                    slots.iter().filter(|slot| is_array(slot)).map(|slot| &*slot.key),
                );
                let message = format!("there is no {} to write to {}", quote(key), path.display());
                Diagnostic::error(Code::UnknownArray, message, suggest(key, &known, "keys"))
                    .invalid()
            })?;
        Ok((path, vec![place]))
    };
    parts.into_iter().map(destination).collect()
}

/// Writes the `values` of `slots` for call `index`. A value that is not known is left out.
pub(crate) fn write(
    output: &Path,
    slots: &[Slot],
    values: &[Option<&Data>],
    index: usize,
    report: &mut Report,
) -> Result<(), Failure> {
    for (path, places) in destinations(output, slots)? {
        let known = places.iter().filter_map(|&place| Some((&slots[place], values[place]?)));
        let known = Vec::from_iter(known);
        if known.is_empty() && !places.is_empty() {
            continue;
        }
        let (bytes, warnings) = Format::of(path).write(&known)?;
        files::write_whole(path, &bytes)?;
        report.add(Some(index), warnings);
        report.written.push(files::display_name(path));
    }
    Ok(())
}

/// The parts of a list, if each is a key with a file for one array.
fn keyed(output: &Path) -> Option<Vec<(&str, &Path)>> {
    let parts = parts(output)?.into_iter();
    parts.map(|(key, path)| Some((key?, path)).filter(|_| Format::of(path).holds_one())).collect()
}
