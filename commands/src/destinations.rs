//! The files that a command will write, checked before any work is done.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_driver::{
    Content, CosimOptions, EmitOptions, Job, RunOptions, SizeOptions, Subject, TimedOptions,
    WatchOptions,
};
use allo_sim_host::files::check_outputs;
use allo_sim_ir::{Code, Diagnostic, Failure};

use crate::{Action, Pages, Task, usage};

pub(crate) fn check(tasks: &[Task], pages: &Pages, junit: Option<&Path>) -> Result<(), Failure> {
    let read: Vec<PathBuf> = tasks.iter().flat_map(sources).collect();
    if read.iter().filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(usage("standard input can be read only once", "give - for one file at most"));
    }
    let mut written = Vec::from_iter(junit.map(PathBuf::from));
    written.extend(pages.outputs());
    written.extend(tasks.iter().flat_map(outputs));
    check_outputs(&read, &written)?;
    check_names(tasks, junit)
}

/// The files that a task reads, and that no output may replace.
fn sources(Task { job, action }: &Task) -> Vec<PathBuf> {
    match action {
        // `size` keeps all else in a directives file, so it may update the one that it read.
        Action::Size(SizeOptions { output: Some(path), .. })
            if job.directives.as_ref().is_some_and(|input| input.path() == path) =>
        {
            Job { directives: None, ..job.clone() }.sources()
        }
        Action::Cosim(CosimOptions { subject: Subject::VendorRtl(vendor), .. }) => {
            [job.sources(), vendor.sources()].concat()
        }
        _ => job.sources(),
    }
}

/// The files that a task writes. The files in a folder are checked later, once their names are known.
fn outputs(Task { job, action }: &Task) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(job.calls.iter().filter_map(|call| call.output.clone()));
    paths.extend(recording(action).into_iter().flat_map(WatchOptions::outputs).cloned());
    match action {
        Action::Size(options) => paths.extend(options.output.clone()),
        Action::Emit(options) if !options.target.writes_folder() => {
            paths.extend(options.output.clone());
        }
        _ => {}
    }
    paths
}

fn recording(action: &Action) -> Option<&WatchOptions> {
    match action {
        Action::Cosim(CosimOptions { watch, .. })
        | Action::Run(RunOptions { timed: Some(TimedOptions { watch, .. }), .. }) => Some(watch),
        _ => None,
    }
}

/// No name may promise another format than its file gets, and no two designs may share a folder.
fn check_names(tasks: &[Task], junit: Option<&Path>) -> Result<(), Failure> {
    let check = |content: Content, path: Option<&Path>| {
        path.map_or(Ok(()), |path| content.check_name(path))
    };
    check(Content::JUNIT, junit)?;
    let mut folders = BTreeMap::new();
    for Task { job, action } in tasks {
        for call in &job.calls {
            check(Content::ARRAYS, call.output.as_deref())?;
        }
        check(Content::TOKENS, recording(action).and_then(|watch| watch.trace.as_deref()))?;
        match action {
            Action::Size(SizeOptions { output, .. }) => check(Content::DEPTHS, output.as_deref())?,
            Action::Emit(EmitOptions { target, output: Some(path), .. }) => {
                // What is there already is a folder, whatever its name, or is refused as none.
                if !(target.writes_folder() && path.exists()) {
                    target.content().check_name(path)?;
                }
                if target.writes_folder()
                    && let Some(other) = folders.insert(resolved(path), job.design.name())
                {
                    return Err(shared_folder(path, &other, &job.design.name()));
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
