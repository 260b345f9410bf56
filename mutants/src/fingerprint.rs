//! The name by which a results file knows its campaign.

use std::path::PathBuf;

use allo_sim_driver::Content;
use allo_sim_host::Digest;
use allo_sim_host::files::{check_outputs, read_file};
use allo_sim_ir::{Code, Failure};

use crate::bench::Subject;
use crate::campaign::Campaign;
use crate::mutant::Change;
use crate::{Request, Store};

/// Stored results are known by their fingerprint, so neither this nor what follows it may change.
const SCHEME: &str = "0.1.0";

/// Of the files and flags that a result depends on, and of no path, so that shards may run anywhere. It also
/// checks that no output would replace one of those files.
pub(crate) fn fingerprint(
    campaign: &Campaign,
    request: &Request,
    control: &Subject,
) -> Result<String, Failure> {
    let Request { only, sample, seed, full, .. } = request;
    let settings = format!("{:?} {only:?} {sample:?} {seed:?} {full}", campaign.stages);
    let mut digest = Digest::default().with(SCHEME).with(settings);
    for code in campaign.allow.iter().filter(|&&code| code != Code::StageNotRun) {
        digest = digest.with(code.name());
    }
    let mut inputs = Vec::new();
    for file in [&campaign.file, &campaign.design, &campaign.directives]
        .into_iter()
        .chain(&campaign.patches)
    {
        digest = digest.with(&file.name).with(&file.text);
        inputs.push(file.path.clone());
    }
    for suite in &mut campaign.suites.clone() {
        digest = digest.with(&suite.name);
        for path in suite.files() {
            digest = digest.with(control.job.held.get(path).map_or(&[][..], |bytes| bytes));
            inputs.push(path.clone());
        }
    }
    for mutant in &campaign.written {
        let Change::Program(program) = &mutant.change else { continue };
        for path in program.sources(&campaign.suites) {
            digest = digest.with(read_file(&path)?);
            inputs.push(path);
        }
    }
    check_files(&inputs, request)?;
    Ok(digest.finish())
}

fn check_files(inputs: &[PathBuf], request: &Request) -> Result<(), Failure> {
    let results = if let Store::File(path) = &request.store { Some(path) } else { None };
    let outputs = request.outputs.iter().map(|(path, _)| path).chain(results);
    check_outputs(inputs, &outputs.cloned().collect::<Vec<_>>())?;
    request.outputs.iter().try_for_each(|(path, content)| content.check_name(path))?;
    // A file that holds anything is added to only if it holds results, whatever its name.
    let is_new = |path: &&PathBuf| !path.metadata().is_ok_and(|file| file.len() > 0);
    results.filter(is_new).map_or(Ok(()), |path| Content::RESULTS.check_name(path))
}
