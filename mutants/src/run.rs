//! One run of a campaign: chooses its mutants, runs the control, and shares the rest among threads.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_driver::{Job, TrialOptions, Verdict, trial, with_large_stack};
use allo_sim_ir::{Code, Diagnostic, Failure, nearest};
use glob::Pattern;
use parking_lot::Mutex;

use crate::campaign::{Campaign, CampaignSource};
use crate::evaluate::{DesignUnderTest, Evaluator, describe};
use crate::fingerprint::fingerprint;
use crate::mutant::Mutant;
use crate::record::NamedCode;
use crate::results_file::ResultsFile;
use crate::{CampaignProgress, Header, Record, Request, Results, Store, generate, stage};

const LIST: &str = "`--list` names the campaign's mutants";

/// Runs the campaign, or the shard of it that `request` names. Every failure is a verdict.
pub fn run(request: &Request, progress: &CampaignProgress) -> Results {
    with_large_stack(|| run_campaign(request, progress)).unwrap_or_else(Results::failed)
}

fn run_campaign(request: &Request, progress: &CampaignProgress) -> Result<Results, Failure> {
    let campaign = &read(request)?;
    let control = DesignUnderTest::control(campaign)?;
    progress.announce("the campaign's checks");
    let mut header = Header {
        tool: Some(env!("CARGO_PKG_VERSION").into()),
        fingerprint: fingerprint(campaign, request, &control)?,
        shard: request.shard,
        campaign: request.campaign.path().display().to_string(),
        is_in_memory: matches!(request.campaign, CampaignSource::InMemory(_)),
        flags: flags(request),
        design: control.job.design.name(),
        stages: campaign.stages.clone(),
        stages_asked_for: campaign.names_stages || request.full,
        allow: campaign.allow.iter().copied().map(NamedCode).collect(),
        ..Header::default()
    };
    let ranges = request.suggest.as_ref().map(|it| it.ranges.clone()).unwrap_or_default();
    let job = Job { ranges, ..control.job_of(control.calls()) };
    let checked = trial(&job, &[], &TrialOptions::default(), &progress.commands);
    if checked.check.verdict == Verdict::Invalid && !job.ranges.is_empty() {
        return Ok(Results { report: checked.check, ..Results::default() });
    }
    header.top = checked.check.top.clone();
    // A design that is not accepted has no mutants, and the control will say why.
    let mut mutants = Vec::new();
    if let Some(design) = &checked.design {
        let generated = generate::all(&campaign.design.text, &campaign.directives.text, design)?;
        mutants = choose(campaign, request, generated)?;
    }
    for mutant in &mut mutants {
        mutant.location =
            mutant.line.and_then(|line| checked.check.locations.of_line(line)).cloned();
    }
    header.total = mutants.len();
    let mut pending: Vec<_> =
        mutants.iter().enumerate().filter(|it| request.shard.has(it.0)).collect();
    if request.list && checked.design.is_some() {
        let mutants = pending.iter().map(|&(index, it)| describe(campaign, index, it)).collect();
        return Ok(Results::of(header, mutants, ""));
    }

    let store = if request.list { &Store::Nowhere } else { &request.store };
    let mut results_file = ResultsFile::open(store, &header, request.fresh)?;
    let mut evaluator = Evaluator::new(campaign, request, progress, control);
    let passed = evaluator.run_control();
    header.control = evaluator.baseline.clone();
    if progress.is_interrupted() {
        return Ok(Results::interrupted("the control"));
    }
    if let Err(report) = passed {
        return Ok(Results { report: *report, header: Some(header), ..Results::default() });
    }

    let mut records = results_file.as_mut().map_or(Ok(Vec::new()), |it| it.begin(&header))?;
    // Nothing tells whether the files that a command reads are as they were.
    records
        .retain(|record| mutants.get(record.index).is_some_and(|mutant| !mutant.runs_a_command()));
    let (resumed, done) = (records.len(), BTreeSet::from_iter(records.iter().map(|it| it.index)));
    let wanted = pending.len();
    pending.retain(|(index, _)| !done.contains(index));
    for record in &records {
        progress.count(record);
    }
    progress.counts.lock().total = wanted;
    let file = results_file.as_ref();
    records.extend(evaluate_all(&evaluator, pending, file, request.jobs, progress)?);
    records.sort_by_key(|record| record.index);

    let is_complete = records.len() == wanted;
    let repair = match results_file {
        Some(_) => "it was interrupted: run the same command again, which goes on from here",
        None => {
            "it was interrupted: run it again, with --results FILE if it should be able to resume"
        }
    };
    let mut results = Results { resumed, ..Results::of(header, records, repair) };
    if let Store::File(path) = store {
        results.report.written.push(path.display().to_string());
    }
    if let Some(file) = results_file.filter(|_| is_complete) {
        file.finish();
    }
    Ok(results)
}

/// Reads the campaign, with the changes that the request makes.
fn read(request: &Request) -> Result<Campaign, Failure> {
    let mut campaign = Campaign::read(&request.campaign)?;
    if !request.stages.is_empty() {
        campaign.stages =
            stage::select(&campaign.suites, &request.stages).map_err(Failure::Invalid)?;
        campaign.names_stages = true;
    }
    campaign.allow.extend(request.allow.iter().cloned());
    campaign.allow.sort_by_key(|code| code.name());
    campaign.allow.dedup();
    if request.sample.is_some() || request.seed.is_some() {
        let selection = campaign.generate.get_or_insert_default();
        selection.sample = request.sample.or(selection.sample);
        selection.seed = request.seed.unwrap_or(selection.seed);
    }
    Ok(campaign)
}

/// The flags that run one mutant again with the same result.
fn flags(request: &Request) -> Vec<String> {
    let mut flags = Vec::new();
    if !request.stages.is_empty() {
        flags.extend(["--stages".into(), request.stages.join(",")]);
    }
    if request.full {
        flags.push("--full".into());
    }
    for code in &request.allow {
        flags.extend(["--allow".into(), code.name().into()]);
    }
    flags
}

/// Returns the mutants of all shards.
fn choose(
    campaign: &Campaign,
    request: &Request,
    generated: Vec<Mutant>,
) -> Result<Vec<Mutant>, Failure> {
    let bad = |code, message: String, repair: &str| {
        Err(Diagnostic::error(code, message, repair).invalid())
    };
    let mut names = BTreeMap::new();
    for mutant in campaign.authored.iter().chain(&generated) {
        if let Some(other) = names.insert(&*mutant.name, mutant) {
            let message = format!(
                "two mutants are called `{}`: {} and {}",
                mutant.name, other.what, mutant.what
            );
            return bad(Code::BadCampaign, message, "rename one of them");
        }
    }
    let unknown = |code, place: &str, name: &str| {
        let near = nearest(name, names.keys().copied()).map(|it| format!("did you mean `{it}`?"));
        bad(code, format!("{place}: there is no mutant `{name}`"), near.as_deref().unwrap_or(LIST))
    };
    if let Some((name, it)) = campaign.equivalents.iter().find(|it| !names.contains_key(&**it.0)) {
        return unknown(Code::BadCampaign, &it.place, name);
    }
    let mut asked = BTreeSet::new();
    for text in &request.only {
        let pattern = Pattern::new(text).ok().filter(|_| !names.contains_key(&**text));
        let matches =
            |name: &&&str| *name == text || pattern.as_ref().is_some_and(|it| it.matches(name));
        let found: Vec<String> = names.keys().filter(matches).map(|it| it.to_string()).collect();
        if found.is_empty() {
            return unknown(Code::Usage, "--only", text);
        }
        asked.extend(found);
    }
    let mut mutants = campaign.authored.clone();
    if !asked.is_empty() {
        mutants.extend(generated);
        mutants.retain(|it| asked.contains(&it.name));
    } else if let Some(selection) = &campaign.generate {
        let functions: BTreeSet<&str> =
            generated.iter().filter_map(|it| it.function.as_deref()).collect();
        if let Some(unmatched) =
            selection.functions.iter().find(|it| !functions.iter().any(|name| it.matches(name)))
        {
            let repair =
                allo_sim_ir::suggest(unmatched.as_str(), &Vec::from_iter(functions), "functions");
            let message = format!("no function that has mutants is called `{unmatched}`");
            return bad(Code::BadCampaign, message, &repair);
        }
        mutants.extend(selection.choose(generated));
    }
    if mutants.is_empty() {
        let repair = "add `patches`, a [[program]], or a [generate] that allows more";
        let message = format!("{} has no mutants", request.campaign.path().display());
        return bad(Code::BadCampaign, message, repair);
    }
    Ok(mutants)
}

/// Shares the mutants among threads. Each holds one mutant at a time, so that memory
/// does not grow with their number.
fn evaluate_all(
    evaluator: &Evaluator,
    pending: Vec<(usize, &Mutant)>,
    results_file: Option<&ResultsFile>,
    jobs: Option<usize>,
    progress: &CampaignProgress,
) -> Result<Vec<Record>, Failure> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = jobs.unwrap_or_else(cores).min(pending.len()).saturating_sub(1);
    let (pending, done) = (Mutex::new(pending.into_iter()), Mutex::new(Ok(Vec::new())));
    let work = || {
        while let Some((index, mutant)) = { pending.lock().next() } {
            let record = evaluator.evaluate(index, mutant);
            let mut done = done.lock();
            let (Ok(records), false) = (&mut *done, progress.is_interrupted()) else { return };
            progress.count(&record);
            match results_file.map_or(Ok(()), |it| it.add(&record)) {
                Ok(()) => records.push(record),
                Err(failure) => *done = Err(failure),
            }
        }
    };
    std::thread::scope(|scope| {
        // If a thread cannot be had, the others do its share.
        for _ in 0..helpers {
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    done.into_inner()
}
