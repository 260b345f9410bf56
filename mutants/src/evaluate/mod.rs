//! Takes the control, and then each mutant, through the stages.

pub(crate) use tested::DesignUnderTest;

mod evidence;
mod proof;
mod tested;

use std::sync::{Arc, OnceLock};

use allo_sim_driver::{
    DistinguishOptions, Engine, ExecutedLines, Job, Options, Report, RunOptions, Subject,
    TimedOptions, Trial, TrialOptions, Verdict, distinguish,
};
use allo_sim_ir::{Code, Diagnostic, Failure};

use crate::campaign::Campaign;
use crate::edit;
use crate::mutant::{Change, Mutant};
use crate::{
    CLAIMS, COSIM, COSTLY, CampaignProgress, Evidence, Outcome, Reach, Record, Request, STATIC,
    StageResult, Suggestion, TIMED,
};

/// The least budgets of a call. A proof that a state recurs needs some steps, however short the control.
const LEAST_STEPS: u64 = 1 << 18;
const LEAST_CYCLES: u64 = 1 << 14;
/// The least that a mutant's arrays and streams may take.
const LEAST_BYTES: u64 = 256 << 20;

pub(crate) struct Evaluator<'a> {
    campaign: &'a Campaign,
    request: &'a Request,
    progress: &'a CampaignProgress,
    control: DesignUnderTest,
    /// What each stage made of the control.
    pub(crate) baseline: Vec<Evidence>,
    /// How the suites are run. The control sets the budgets in it.
    options: TrialOptions,
    max_cycles: Option<u64>,
    coverage: OnceLock<Option<ExecutedLines>>,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(
        campaign: &'a Campaign,
        request: &'a Request,
        progress: &'a CampaignProgress,
        control: DesignUnderTest,
    ) -> Self {
        // The mutants are what runs in parallel.
        let engine = Options {
            workers: 1,
            cache: Some(Arc::clone(&progress.cache)),
            ..campaign.engine.clone()
        };
        let options = TrialOptions { engine, ..TrialOptions::default() };
        Self {
            campaign,
            request,
            progress,
            control,
            baseline: Vec::new(),
            options,
            max_cycles: None,
            coverage: OnceLock::new(),
        }
    }

    /// Sets the baseline and the budgets. If a stage fails the control, gives that stage's report.
    pub(crate) fn run_control(&mut self) -> Result<(), Box<Report>> {
        self.announce("the control", "the suites");
        let trial = self.control.trial(&self.options, &self.progress.commands);
        self.baseline = self.cheap(&self.control, &trial);
        let steps =
            trial.suites.iter().flat_map(|report| &report.calls).map(|call| call.steps).max();
        let suites = self.control.suites.iter().map(|suite| &*suite.name).zip(&trial.suites);
        // A suite that is no stage only sets the budget: its values may need the hardware's timing.
        let suites = suites.filter(|(name, _)| self.of_control(name).is_some());
        let mut reports = [(STATIC, &trial.check)].into_iter().chain(suites);
        let passed = |report: &Report| StageResult::from(report.verdict) == StageResult::Passed;
        if let Some((stage, report)) = reports.find(|(_, report)| !passed(report)) {
            return Err(failing_control(stage, report.clone()));
        }
        let mut cycles = None;
        for stage in self.costly_stages() {
            self.announce("the control", stage);
            let (evidence, reports) = self.costly(stage, &self.control);
            let calls = reports.iter().flat_map(|report| &report.calls);
            cycles = cycles.max(calls.filter_map(|call| call.cycles).max());
            // A design may have no hardware, as a machine may have no Verilator.
            let result = match evidence.result {
                StageResult::Refusal => StageResult::NotRun,
                result => result,
            };
            self.baseline.push(Evidence { result, ..evidence });
            if !matches!(result, StageResult::Passed | StageResult::NotRun) {
                return Err(failing_control(stage, reports.into_iter().last().unwrap_or_default()));
            }
        }
        let budget = |used: u64, least| used.saturating_mul(self.campaign.budget).max(least);
        let most_steps = self.campaign.engine.max_steps.unwrap_or(u64::MAX);
        self.options.engine.max_steps =
            Some(budget(steps.unwrap_or(0), LEAST_STEPS).min(most_steps));
        self.options.max_bytes = Some(trial.bytes.saturating_mul(4).max(LEAST_BYTES));
        self.max_cycles = cycles.map(|cycles| budget(cycles, LEAST_CYCLES));
        Ok(())
    }

    pub(crate) fn evaluate(&self, index: usize, mutant: &Mutant) -> Record {
        self.announce(&mutant.name, "the suites");
        let mut record = describe(self.campaign, index, mutant);
        let mut tested = match self.build(mutant, &mut record.diff) {
            Ok(tested) => tested,
            Err(failure) => {
                return self.unbuildable(record, &self.control, &Report::failed(failure));
            }
        };
        let trial = tested.trial(&self.options, &self.progress.commands);
        let is_staged = self.campaign.stages.iter().any(|it| it == STATIC);
        match trial.check.verdict {
            Verdict::Accepted => {}
            Verdict::Refused if is_staged => {}
            _ => return self.unbuildable(record, &tested, &trial.check),
        }
        // Only the design's own cycles can be compared with the control's.
        let is_program = matches!(mutant.change, Change::Program(_));
        let compare = |evidence| self.against_control(evidence, !is_program);
        record.stages = self.cheap(&tested, &trial).into_iter().map(compare).collect();
        let is_endless = trial.suites.iter().any(|it| it.verdict == Verdict::Inconclusive);
        let why_skipped = match record.caught_by().next() {
            _ if trial.check.verdict == Verdict::Refused => Some(evidence::REFUSED),
            // These stages keep a record of every token.
            _ if is_endless => Some("it ran out of steps in a suite"),
            Some(_) if !self.request.full => Some("it was caught before; --full runs every stage"),
            _ => None,
        };
        for stage in self.costly_stages() {
            let is_absent =
                self.of_control(stage).is_none_or(|it| it.result != StageResult::Passed);
            record.stages.push(match why_skipped {
                _ if is_absent => Evidence::skipped(stage, "it could not run on the control"),
                Some(why) => Evidence::skipped(stage, why),
                None if stage == COSIM && !is_program && self.campaign.rtl.is_some() => {
                    Evidence::skipped(
                        stage,
                        "it changes the hardware, and the vendor's RTL is of the control",
                    )
                }
                None => {
                    self.announce(&mutant.name, stage);
                    compare(self.costly(stage, &tested).0)
                }
            });
        }
        record.outcome = outcome(&record, is_endless);
        if record.outcome == Outcome::Survived {
            self.announce(&mutant.name, "looking for a proof");
            let proved = proof::of(&mutant.change, &self.control, &tested, &self.progress.commands);
            if let Some((outcome, reason)) = proved {
                (record.outcome, record.because) = (outcome, Some(reason.into()));
            }
        }
        if matches!(record.outcome, Outcome::Survived | Outcome::Equivalent) {
            record.reach = self.reach(mutant, &tested);
        }
        // A program changes the calls, and the design stays as it is.
        if record.outcome == Outcome::Survived && !is_program {
            record.suggestion = self.suggest(mutant, &tested);
        }
        record
    }

    fn build(&self, mutant: &Mutant, diff: &mut String) -> Result<DesignUnderTest, Failure> {
        let Campaign { design, directives, .. } = self.campaign;
        let mut tested = self.control.clone();
        match &mutant.change {
            Change::Edits(edits) => {
                tested.job.design = design.with_text(edit::apply_in_line(&design.text, edits));
            }
            Change::Patch(patch) => {
                tested.job.design =
                    design.with_text(edit::apply(&design.text, patch.edits.clone()));
            }
            Change::Directives(text) => {
                tested.job.directives = Some(directives.with_text(text.clone()));
            }
            Change::Program(program) => *diff = program.apply(&mut tested.suites, self.progress)?,
        }
        Ok(tested)
    }

    fn unbuildable(&self, record: Record, tested: &DesignUnderTest, report: &Report) -> Record {
        let (result, outcome) = match report.verdict {
            Verdict::Error => (StageResult::NotRun, Outcome::Inconclusive),
            _ => (StageResult::Unbuildable, Outcome::Unbuildable),
        };
        let mut stages = self.campaign.stages.iter();
        let first = stages
            .next()
            .map(|it| Evidence { result, ..evidence::of(it, report, &tested.calls()) });
        let rest = stages.map(|stage| Evidence::skipped(stage, "it cannot be built"));
        Record { outcome, stages: first.into_iter().chain(rest).collect(), ..record }
    }

    /// Returns the evidence of the static rules and of the suites, as far as they are stages.
    fn cheap(&self, tested: &DesignUnderTest, trial: &Trial) -> Vec<Evidence> {
        let mut stages = vec![evidence::of(STATIC, &trial.check, &tested.calls())];
        for (index, suite) in tested.suites.iter().enumerate() {
            stages.push(match trial.suites.get(index) {
                Some(report) => evidence::of(&suite.name, report, &suite.calls),
                None => Evidence::skipped(&suite.name, evidence::REFUSED),
            });
        }
        stages.retain(|it| self.campaign.stages.contains(&it.stage));
        stages
    }

    fn costly_stages(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.campaign.stages.iter().map(String::as_str).filter(|it| COSTLY.contains(it))
    }

    /// Runs the stage's command on each suite, up to the first that fails.
    fn costly(&self, stage: &str, tested: &DesignUnderTest) -> (Evidence, Vec<Report>) {
        let progress = &self.progress.commands;
        let engine = Options { sanitize: false, ..self.options.engine.clone() };
        let mut run = RunOptions { engine, claims: stage == CLAIMS, ..RunOptions::default() };
        if stage == TIMED {
            (run.timed, run.engine.max_steps) = (Some(TimedOptions::default()), self.max_cycles);
            // The hardware has one engine, and one order.
            (run.engine.engine, run.engine.seed) = (Engine::Fast, None);
        }
        let mut cosim = self.request.cosim.clone();
        cosim.subject = self.campaign.rtl.clone().map_or(Subject::OwnRtl, Subject::VendorRtl);
        cosim.rtl.max_cycles = self.max_cycles.unwrap_or(cosim.rtl.max_cycles);
        let (mut whole, mut reports) = (Evidence::new(stage, StageResult::Passed), Vec::new());
        for suite in &tested.suites {
            let job = tested.job_of(suite.calls.clone());
            let report = match stage {
                COSIM => allo_sim_driver::cosim(&job, &cosim, progress),
                _ => allo_sim_driver::run(&job, &run, progress),
            };
            whole = evidence::join(whole, evidence::of(stage, &report, &suite.calls));
            reports.push(report);
            if whole.result != StageResult::Passed {
                break;
            }
        }
        (whole, reports)
    }

    fn of_control(&self, stage: &str) -> Option<&Evidence> {
        self.baseline.iter().find(|it| it.stage == stage)
    }

    fn against_control(&self, found: Evidence, same_calls: bool) -> Evidence {
        let Some(control) = self.of_control(&found.stage) else { return found };
        let slowdown = self.campaign.max_slowdown.filter(|_| same_calls);
        let Campaign { deny_warnings, allow, .. } = self.campaign;
        let is_denied = |code| *deny_warnings && !allow.contains(&code);
        evidence::against(found, control, is_denied, slowdown)
    }

    /// A mutant runs as the control does until it comes to its change, so the control's coverage
    /// tells whether it ever does. Only the lines that a patch adds need a run of their own.
    fn reach(&self, mutant: &Mutant, tested: &DesignUnderTest) -> Option<Reach> {
        let measure = |it: &DesignUnderTest| it.coverage(&self.options, &self.progress.commands);
        let any = |coverage: &ExecutedLines, lines: &[u32]| {
            lines.iter().filter_map(|it| coverage.get(it)).max().copied()
        };
        let mut reached = match mutant.change {
            Change::Program(_) => Some(true),
            Change::Directives(_) if mutant.line.is_none() => Some(true),
            _ => any(self.coverage.get_or_init(|| measure(&self.control)).as_ref()?, &mutant.lines),
        };
        if let Change::Patch(patch) = &mutant.change
            && reached != Some(true)
        {
            let coverage = measure(tested)?;
            // A line that does no work itself, such as a constant, counts with the next that does.
            let next = || Some(*coverage.range(patch.added.first()?..).next()?.1);
            reached = reached.max(any(&coverage, &patch.added)).or_else(next);
        }
        Some(if reached == Some(true) { Reach::NoEffect } else { Reach::Never })
    }

    fn suggest(&self, mutant: &Mutant, tested: &DesignUnderTest) -> Option<Suggestion> {
        let asked = self.request.suggest.as_ref()?;
        self.announce(&mutant.name, "searching for a test");
        // The last mutants of a campaign share the cores that the others have left.
        let (cores, counts) =
            (self.request.jobs.unwrap_or(self.campaign.engine.workers), self.progress.counts());
        let workers = (cores / (counts.total - counts.done).max(1)).max(1);
        let options = DistinguishOptions {
            engine: Options { workers, ..self.options.engine.clone() },
            runs: asked.runs,
            claims: self.of_control(CLAIMS).is_some_and(|it| it.result == StageResult::Passed),
        };
        let [design, mutated] = [&self.control, tested]
            .map(|it| Job { ranges: asked.ranges.clone(), ..it.job_of(self.control.calls()) });
        let searched = distinguish(
            &design,
            &mutated,
            &self.control.counts(),
            &options,
            &self.progress.commands,
        );
        Some(Suggestion::of(searched))
    }

    fn announce(&self, whom: &str, stage: &str) {
        self.progress.announce(format!("{whom}: {stage}"));
    }
}

/// `is_endless` is true if the mutant ran out of steps in any suite, even in one that is no stage.
fn outcome(record: &Record, is_endless: bool) -> Outcome {
    let is_open =
        |found: &Evidence| found.result == StageResult::Inconclusive || found.failed_to_run();
    let none_ran = record.stages.iter().all(|found| found.result == StageResult::NotRun);
    if record.caught_by().next().is_some() {
        Outcome::Caught
    } else if is_endless || none_ran || record.stages.iter().any(is_open) {
        Outcome::Inconclusive
    } else if record.because.is_some() {
        Outcome::Equivalent
    } else {
        Outcome::Survived
    }
}

/// Returns the record of a mutant that has not run.
pub(crate) fn describe(campaign: &Campaign, index: usize, mutant: &Mutant) -> Record {
    let Campaign { design, directives, .. } = campaign;
    Record {
        index,
        name: mutant.name.clone(),
        kind: mutant.kind.into(),
        what: mutant.what.clone(),
        function: mutant.function.clone(),
        line: mutant.line,
        location: mutant.location.as_ref().map(ToString::to_string),
        source: mutant.location.as_ref().and_then(|it| it.statement()).map(String::from),
        outcome: Outcome::NotRun,
        stages: Vec::new(),
        reach: None,
        suggestion: None,
        because: campaign.equivalents.get(&mutant.name).map(|it| it.because.clone()),
        diff: match &mutant.change {
            Change::Edits(edits) => edit::diff(design, &edit::apply_tidily(&design.text, edits)),
            Change::Patch(patch) => {
                edit::diff(design, &edit::apply(&design.text, patch.edits.clone()))
            }
            Change::Directives(text) => edit::diff(directives, text),
            Change::Program(_) => String::new(),
        },
    }
}

/// Adds to a stage's report that the design is at fault, unless the files or the machine are.
fn failing_control(stage: &str, mut report: Report) -> Box<Report> {
    if !matches!(report.verdict, Verdict::Invalid | Verdict::Error) {
        let message = format!("the unmutated design does not pass `{stage}`, so no mutant was run");
        let repair = "correct the design or its calls: a test that fails anyway catches nothing";
        report.add(None, [Diagnostic::error(Code::FailingControl, message, repair)]);
    }
    report.calls.clear();
    report.into()
}
