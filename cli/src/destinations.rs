//! What the outputs of a command line must be called, checked before any work is done.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_driver::{Content, CosimOptions, EmitOptions, RunOptions, SizeOptions, TimedOptions};
use allo_sim_ir::{Code, Diagnostic, Failure};

use crate::arguments::{Action, Task};

/// No name may promise another format than its file gets, and no two designs may share a folder.
pub(crate) fn check(tasks: &[Task], junit: Option<&Path>) -> Result<(), Failure> {
    let check = |content: Content, path: Option<&Path>| {
        path.map_or(Ok(()), |path| content.check_name(path))
    };
    check(Content::JUNIT, junit)?;
    let mut folders = BTreeMap::new();
    for Task { job, action } in tasks {
        for call in &job.calls {
            check(Content::ARRAYS, call.output.as_deref())?;
        }
        match action {
            Action::Cosim(CosimOptions { watch, .. })
            | Action::Run(RunOptions { timed: Some(TimedOptions { watch, .. }), .. }) => {
                check(Content::TOKENS, watch.trace.as_deref())?;
            }
            Action::Size(SizeOptions { output, .. }) => check(Content::DEPTHS, output.as_deref())?,
            Action::Emit(EmitOptions { target, output: Some(path), .. }) => {
                // What is there already is a folder, whatever its name, or is refused as none.
                if !(target.writes_folder() && path.exists()) {
                    target.content().check_name(path)?;
                }
                if target.writes_folder()
                    && let Some(other) = folders.insert(resolved(path), job.design_name())
                {
                    return Err(shared_folder(path, &other, &job.design_name()));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// One spelling for each folder, which need not exist yet.
fn resolved(folder: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in Path::new(".").join(folder).components() {
        if part.as_os_str() == ".." {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

fn shared_folder(folder: &Path, first: &str, second: &str) -> Failure {
    let message = format!("{first} and {second} would both be written in {}", folder.display());
    let repair = "give each design a folder of its own, as with -o '{dir}/{stem}_out'";
    Diagnostic::error(Code::OutputCollision, message, repair).invalid()
}
