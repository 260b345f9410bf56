//! The files that a command will write, checked before any work is done.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_driver::{
    Content, CosimOptions, EmitOptions, Job, RunOptions, SizeOptions, Subject, TimedOptions,
    output_paths,
};
use allo_sim_ir::{Code, Diagnostic, Failure};

use crate::{Action, Command, Pages, Task, usage};

/// Returns a task for each job. No file that they write, `junit` included, is one that they read, and no
/// name promises another format than its file gets.
pub fn tasks(
    command: &impl Command,
    jobs: Vec<Job>,
    pages: &Pages,
    junit: Option<&Path>,
) -> Result<Vec<Task>, Failure> {
    let tasks: Vec<_> = jobs.into_iter().map(|job| command.task(job)).collect::<Result<_, _>>()?;
    let read: Vec<PathBuf> = tasks.iter().flat_map(sources).collect();
    if read.iter().filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(usage("standard input can be read only once", "give - for one file at most"));
    }
    let mut written = Vec::from_iter(junit.map(|path| (path.into(), Content::JUNIT)));
    written.extend(pages.outputs().into_iter().map(|path| (path, Content::PAGE)));
    written.extend(pages.tracefiles.outputs().into_iter().map(|path| (path, Content::LCOV)));
    written.extend(tasks.iter().flat_map(outputs));
    Content::check_outputs(&read, &written)?;
    check_folders(&tasks)?;
    Ok(tasks)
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
        Action::Cosim(CosimOptions { subject: Subject::AlloCpp(cpp), .. }) => {
            [job.sources(), vec![cpp.file.clone()]].concat()
        }
        _ => job.sources(),
    }
}

/// The files that a task writes. The files in a folder are checked later, once their names are known.
fn outputs(Task { job, action }: &Task) -> Vec<(PathBuf, Content)> {
    let mut files = vec![(&job.record.watch.trace, Content::TOKENS)];
    match action {
        Action::Cosim(CosimOptions { watch, .. })
        | Action::Run(RunOptions { timed: Some(TimedOptions { watch, .. }), .. }) => {
            files.extend([(&watch.wave, Content::WAVE), (&watch.trace, Content::TOKENS)]);
        }
        Action::Size(options) => files.push((&options.output, Content::DEPTHS)),
        Action::Emit(EmitOptions { target, output }) => {
            files.extend(target.content().map(|content| (output, content)));
        }
        _ => {}
    }
    let arrays = job.calls.iter().flat_map(|call| &call.output).map(|path| (path, Content::ARRAYS));
    let arrays = arrays.chain(job.record.files.iter().map(|path| (path, Content::STREAMS)));
    let arrays = arrays.flat_map(|(list, content)| {
        output_paths(list).into_iter().map(move |path| (path, content))
    });
    arrays
        .chain(files.into_iter().filter_map(|(path, content)| Some((path.clone()?, content))))
        .collect()
}

/// No two designs may share a folder.
fn check_folders(tasks: &[Task]) -> Result<(), Failure> {
    let mut folders = BTreeMap::new();
    for Task { job, action } in tasks {
        let Action::Emit(EmitOptions { target, output: Some(path) }) = action else { continue };
        if target.content().is_some() {
            continue;
        }
        // What is there already is a folder, whatever its name, or is refused as none.
        if !path.exists() {
            Content::FOLDER.check_name(path)?;
        }
        let name = job.design.name();
        if let Some(other) = folders.insert(resolved(path), name.clone()) {
            let message = format!("{other} and {name} would both be written in {}", path.display());
            let repair = "give each design a folder of its own, as with -o '{dir}/{stem}_out'";
            return Err(Diagnostic::error(Code::OutputCollision, message, repair).invalid());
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
