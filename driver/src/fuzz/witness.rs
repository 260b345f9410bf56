//! The calls that a search found: how they differ from the user's, their verdict, and their files.
//!
//! Several calls get `.0`, `.1` and so on before the extension. Fixed point that a `float64` cannot
//! hold is written as JSON.

use std::path::{Path, PathBuf};

use allo_sim_host::{Digest, files};
use allo_sim_ir::{Data, Failure};
use allo_sim_testbench::{Format, Slot, show};

use super::FuzzOptions;
use super::subject::domains;
use crate::plan::Plan;
use crate::report::{Change, FuzzReport};
use crate::{CallArrays, CallFiles, Input, Job, Progress, Report, RunOptions, Verdict};

/// The most changed elements that a report lists.
const LISTED: usize = 256;

/// Adds `calls` to the report, with what they change in the plan's calls that are their `origins`.
pub(super) fn describe(
    plan: &Plan,
    calls: Vec<Vec<Data>>,
    origins: &[usize],
    fuzzed: &mut FuzzReport,
) -> Result<(), Failure> {
    let (variant, search) = (plan.variant(origins[0]), &mut fuzzed.search);
    for (k, (slot, domain)) in variant.slots.iter().zip(domains(plan, variant)?).enumerate() {
        let (shape, before) =
            (Vec::from_iter(slot.shape.iter().flatten().copied()), search.changed);
        for (call, (arguments, &origin)) in calls.iter().zip(origins).enumerate() {
            let pairs = plan.calls[origin].arguments[k].iter().zip(arguments[k].iter()).enumerate();
            for (at, (from, to)) in pairs.filter(|(_, (from, to))| from != to) {
                search.changed += 1;
                if search.changes.len() < LISTED {
                    let (from, to) = (show(&from, slot.element), show(&to, slot.element));
                    search.changes.push(Change {
                        call,
                        element: slot.element_name(&shape, at),
                        from,
                        to,
                    });
                }
            }
        }
        search
            .unranged
            .extend((search.changed > before && !domain.is_given).then(|| slot.key.clone()));
    }
    search.changes.sort_by_key(|change| change.call);
    let with_slots = |arguments| variant.slots.iter().cloned().zip(arguments).collect();
    fuzzed.calls = calls.into_iter().map(with_slots).collect();
    Ok(())
}

/// The report of `run` on the witness. `searched` is the report so far.
pub(super) fn replay(
    job: &Job,
    calls: &[Vec<(Slot, Data)>],
    options: &FuzzOptions,
    searched: &Report,
    progress: &Progress,
) -> Result<Report, Failure> {
    let call = |values: &Vec<(Slot, Data)>| CallFiles {
        input: Some(Input::from_arrays("the witness", CallArrays::Values(values.clone()))),
        ..CallFiles::default()
    };
    let job = Job { calls: calls.iter().map(call).collect(), random: None, ..job.clone() };
    let (engine, window, claims) =
        (options.engine.clone(), options.window, !searched.claims.is_empty());
    let mut report =
        crate::run(&job, &RunOptions { engine, claims, window, ..RunOptions::default() }, progress);
    if report.verdict == Verdict::Finished {
        return Err(Failure::Internal(
            "the search found calls that fail, and `run` passes them".into(),
        ));
    }
    let is_new = |code| report.findings.iter().all(|it| it.diagnostic.code != code);
    let earlier =
        searched.findings.iter().map(|it| it.diagnostic.clone()).filter(|it| is_new(it.code));
    let earlier: Vec<_> = earlier.collect();
    report.add(None, earlier);
    Ok(report)
}

/// Writes a file for each call, if there is a folder for them. The names come from the contents, so that no
/// earlier witness is replaced.
pub(super) fn write(
    job: &Job,
    options: &FuzzOptions,
    fuzzed: &mut FuzzReport,
    report: &mut Report,
) -> Result<(), Failure> {
    let Some(folder) = &options.output else { return Ok(()) };
    let digest = Digest::of(fuzzed.calls.iter().flatten().map(|(_, data)| data.bytes()));
    let stem = format!("{}-{}", report.verdict, &digest[..8]);
    let mut written: Vec<(PathBuf, Vec<u8>)> = Vec::new();
    for (index, call) in fuzzed.calls.iter().enumerate() {
        let values: Vec<_> = call.iter().map(|(slot, data)| (slot, data)).collect();
        // Only JSON holds every digit of wide fixed point.
        let (bytes, extension) = match Format::Npz.write(&values)? {
            (bytes, rounded) if rounded.is_empty() => (bytes, "npz"),
            _ => (Format::Json.write(&values)?.0, "json"),
        };
        let number = if fuzzed.calls.len() > 1 { format!(".{index}") } else { String::new() };
        written.push((folder.join(format!("{stem}{number}.{extension}")), bytes));
    }
    let names: Vec<String> = written.iter().map(|(path, _)| files::display_name(path)).collect();
    // A search may start from an earlier witness, and find the same again.
    written.retain(|(path, bytes)| files::existing(path).ok().flatten().as_ref() != Some(bytes));
    files::write_folder(folder, &written, &job.sources())?;
    report.written.extend(names.iter().cloned());
    fuzzed.search.replay = command(job, options, !report.claims.is_empty(), &names);
    fuzzed.witness = names;
    Ok(())
}

/// The command that makes the calls in `inputs`, unless the design or its directives are in no file.
fn command(
    job: &Job,
    options: &FuzzOptions,
    has_claims: bool,
    inputs: &[String],
) -> Option<String> {
    let word = |path: &Path| match path.to_string_lossy() {
        name if name.starts_with('-') && name != "-" => format!("./{name}"),
        name => name.into_owned(),
    };
    let file = |input: &Input| {
        (matches!(input, Input::File(_)) || input.path().is_file()).then(|| word(input.path()))
    };
    let mut flags: Vec<(&str, String)> =
        inputs.iter().map(|name| ("-i", word(name.as_ref()))).collect();
    flags.extend(job.top.clone().map(|top| ("--top", top)));
    if let Some(directives) = &job.directives {
        flags.push(("--directives", file(directives)?));
    }
    flags.extend(job.depths.iter().map(|it| ("--depth", format!("{}={}", it.stream, it.depth))));
    flags.extend(job.allow.iter().map(|code| ("--allow", code.name().into())));
    flags.extend(job.deny_warnings.then(|| ("--deny", "warnings".into())));
    flags.extend(options.engine.max_steps.map(|steps| ("--max-steps", steps.to_string())));
    if has_claims {
        flags.extend(job.schedule.as_deref().map(|folder| ("--schedule", word(folder))));
        flags.extend(options.window.map(|window| ("--window", window.to_string())));
    }
    let mut line = format!("allo-sim run {}", files::shell_word(&file(&job.design)?));
    for (flag, value) in flags {
        line += &format!(" {flag} {}", files::shell_word(&value));
    }
    line.extend(options.engine.sanitize.then_some(" --sanitize"));
    line.extend(has_claims.then_some(" --claims"));
    Some(line)
}
