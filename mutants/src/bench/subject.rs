//! A design with its directives and its suites, all in memory: the control, or one mutant.

use allo_sim_driver::{CallFiles, Coverage, Job, Progress, Trial, TrialOptions, coverage, trial};
use allo_sim_host::files::read_file;
use allo_sim_ir::{Data, Failure};
use allo_sim_testbench::{Format, Role, Slot};

use crate::campaign::{Campaign, Suite, Text};

#[derive(Clone)]
pub(crate) struct Subject {
    /// It holds every file, and has no calls.
    pub(crate) job: Job,
    pub(crate) suites: Vec<Suite>,
}

impl Subject {
    /// Nothing is read after this, so a file that changes while a campaign runs does not change it.
    pub(crate) fn control(campaign: &Campaign) -> Result<Self, Failure> {
        let job = Job {
            design: campaign.design.path.clone(),
            top: campaign.top.clone(),
            directives: Some(campaign.directives.path.clone()),
            allow: campaign.allow.clone(),
            ..Job::default()
        };
        let mut control = Self { job, suites: campaign.suites_in_use() };
        for file in [&campaign.design, &campaign.directives] {
            control.hold(file, file.text.clone());
        }
        for path in control.suites.iter_mut().flat_map(Suite::files) {
            control.job.hold(&*path, read_file(path)?);
        }
        Ok(control)
    }

    /// Gives `file` this text.
    pub(crate) fn hold(&mut self, file: &Text, text: String) {
        self.job.hold(&file.path, text);
    }

    pub(crate) fn calls(&self) -> Vec<CallFiles> {
        self.suites.iter().flat_map(|suite| suite.calls.iter().cloned()).collect()
    }

    pub(crate) fn job_of(&self, calls: Vec<CallFiles>) -> Job {
        Job { calls, ..self.job.clone() }
    }

    /// A call that has no expected values gets this run's outputs for them.
    pub(crate) fn trial(&mut self, options: &TrialOptions, progress: &Progress) -> Trial {
        let options = &self.options(options);
        let mut job = self.job_of(self.calls());
        job.keep_values = job.calls.iter().any(|call| call.expect.is_none());
        let first = trial(&job, options, progress);
        let mut learnt = false;
        for (suite, report) in self.suites.iter_mut().zip(&first.suites) {
            for ((call, made), number) in suite.calls.iter_mut().zip(&report.calls).zip(0..) {
                if let Some(bytes) = call.expect.is_none().then(|| outputs(&made.values)).flatten()
                {
                    let name =
                        format!("the unmutated outputs of call {number} of `{}`", suite.name);
                    (call.expect, learnt) = (Some(self.job.hold(name, bytes)), true);
                }
            }
        }
        // Outputs that no file can hold exactly must fail the control, not every mutant.
        if learnt { trial(&self.job_of(self.calls()), options, progress) } else { first }
    }

    pub(crate) fn coverage(&self, options: &TrialOptions, progress: &Progress) -> Option<Coverage> {
        let mut options = self.options(options);
        // Its units are all instrumented, and would only push others out of the cache.
        (options.engine.cache, options.engine.sanitize) = (None, false);
        coverage(&self.job_of(self.calls()), &options, progress)
    }

    fn options(&self, options: &TrialOptions) -> TrialOptions {
        TrialOptions {
            suites: self.suites.iter().map(|it| it.calls.len()).collect(),
            ..options.clone()
        }
    }
}

fn outputs(values: &[(Slot, Data)]) -> Option<Vec<u8>> {
    values.iter().find(|(slot, data)| slot.role != Role::Scalar && !data.is_empty())?;
    let (slots, data): (Vec<Slot>, Vec<&Data>) =
        values.iter().map(|(slot, data)| (slot.clone(), data)).unzip();
    let (packed, rounded) = Format::Npz.write("", &slots, &data).ok()?;
    // Only text holds every bit of wide fixed point.
    Some(if rounded.is_empty() { packed } else { Format::Json.write("", &slots, &data).ok()?.0 })
}
