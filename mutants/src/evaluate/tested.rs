//! The design under test, which is the control or one mutant.

use std::collections::BTreeMap;

use allo_sim_driver::{
    CallFiles, ExecutedLines, Input, Job, Options, Progress, Trial, TrialOptions, coverage, trial,
};
use allo_sim_ir::Failure;

use crate::calls::Suite;
use crate::campaign::Campaign;

/// A design with its directives and its suites, all in memory.
#[derive(Clone)]
pub(crate) struct DesignUnderTest {
    /// This job has no calls: each stage gives it those of a suite.
    pub(crate) job: Job,
    pub(crate) suites: Vec<Suite>,
}

impl DesignUnderTest {
    /// Nothing is read after this, so a file that changes while a campaign runs does not change it.
    pub(crate) fn control(campaign: &Campaign) -> Result<Self, Failure> {
        let Campaign { design, directives, .. } = campaign;
        let job = Job {
            design: design.with_text(design.text.clone()),
            top: campaign.top.clone(),
            directives: Some(directives.with_text(directives.text.clone())),
            allow: campaign.allow.clone(),
            tolerance: campaign.tolerance,
            ..Job::default()
        };
        let mut suites = campaign.suites_in_use();
        let mut loaded = BTreeMap::new();
        for input in suites.iter_mut().flat_map(Suite::inputs_mut) {
            let Input::File(path) = input.clone() else { continue };
            if !loaded.contains_key(&path) {
                loaded.insert(path.clone(), Input::load_arrays(&path, &path)?);
            }
            *input = loaded[&path].clone();
        }
        Ok(Self { job, suites })
    }

    pub(crate) fn calls(&self) -> Vec<CallFiles> {
        self.suites.iter().flat_map(|suite| suite.calls.iter().cloned()).collect()
    }

    pub(crate) fn job_of(&self, calls: Vec<CallFiles>) -> Job {
        Job { calls, ..self.job.clone() }
    }

    /// Runs every suite. A call that has no expected values gets this run's outputs for them.
    pub(crate) fn trial(&mut self, options: &TrialOptions, progress: &Progress) -> Trial {
        let mut job = self.job_of(self.calls());
        job.keep_values = job.calls.iter().any(|call| call.expect.is_none());
        let done = trial(&job, &self.counts(), options, progress);
        for (suite, report) in self.suites.iter_mut().zip(&done.suites) {
            for (number, (call, made)) in suite.calls.iter_mut().zip(&report.calls).enumerate() {
                if call.expect.is_none() {
                    let name =
                        format!("the unmutated outputs of call {number} of `{}`", suite.name);
                    call.expect = Input::from_outputs(name, &made.values);
                }
            }
        }
        done
    }

    pub(crate) fn coverage(
        &self,
        options: &TrialOptions,
        progress: &Progress,
    ) -> Option<ExecutedLines> {
        // The units are all instrumented, and would only push others out of the cache.
        let engine = Options { cache: None, sanitize: false, ..options.engine.clone() };
        coverage(&self.job_of(self.calls()), &self.counts(), &engine, progress)
    }

    pub(crate) fn counts(&self) -> Vec<usize> {
        self.suites.iter().map(|suite| suite.calls.len()).collect()
    }
}
