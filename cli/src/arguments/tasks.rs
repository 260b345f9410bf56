//! The jobs that a command line asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use allo_sim_driver::{
    CallFiles, CosimOptions, EmitOptions, Engine, Job, Options, Progress, Report, RtlOptions,
    RunOptions, SizeOptions, Subject, TimedOptions, Tolerance,
};
use allo_sim_ir::{Code, Diagnostic, Failure};

use super::{Command, Common, Cosim, Emit, EngineFlags, EngineName, Run, Size, Source};
use crate::environment;
use crate::page::Pages;

/// One command on one design.
pub(crate) struct Task {
    pub(crate) job: Job,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Run(RunOptions),
    Cosim(CosimOptions),
    Size(SizeOptions),
    Check,
    Emit(EmitOptions),
}

impl Task {
    pub(crate) fn perform(self, progress: &Progress) -> Report {
        let Task { job, action } = self;
        match action {
            Action::Run(options) => allo_sim_driver::run(&job, &options, progress),
            Action::Cosim(options) => allo_sim_driver::cosim(&job, &options, progress),
            Action::Check => allo_sim_driver::check(&job, progress),
            Action::Emit(options) => allo_sim_driver::emit(&job, &options, progress),
            Action::Size(options) => allo_sim_driver::size(&job, &options, progress),
        }
    }
}

impl Command {
    pub(crate) fn source(&self) -> &Source {
        match self {
            Command::Run(Run { common, .. })
            | Command::Cosim(Cosim { common, .. })
            | Command::Size(Size { common, .. }) => &common.source,
            Command::Check(source) | Command::Emit(Emit { source, .. }) => source,
        }
    }

    pub(crate) fn pages(&self) -> Pages {
        let (command, common) = match self {
            Command::Run(Run { common, .. }) => ("run", common),
            Command::Cosim(Cosim { common, .. }) => ("cosim", common),
            Command::Size(Size { common, .. }) => ("size", common),
            Command::Check(_) | Command::Emit(_) => return Pages::default(),
        };
        let designs = common.source.designs.iter();
        let paths = designs.filter_map(|it| Some(expand(common.page.report.as_ref()?, it)));
        Pages::new(command, paths.collect())
    }

    /// One for each design. No file that they write is one that they read.
    pub(crate) fn tasks(&self) -> Result<Vec<Task>, Failure> {
        let source = self.source();
        let tasks = source.designs.iter().map(|design| self.task(design));
        let tasks: Vec<Task> = tasks.collect::<Result<_, _>>()?;
        let (mut read, mut written) = (Vec::new(), Vec::from_iter(source.junit.clone()));
        written.extend(self.pages().outputs());
        for Task { job, action } in &tasks {
            read.extend(job.sources());
            written.extend(job.calls.iter().filter_map(|call| call.output.clone()));
            // `size` keeps all else in a directives file, so it may update the one that it read.
            let sized = if let Action::Size(options) = action { &options.output } else { &None };
            read.extend(job.directives.clone().filter(|_| job.directives != *sized));
            written.extend(sized.clone());
            if let Action::Cosim(CosimOptions { subject: Subject::VendorRtl(vendor), .. }) = action
            {
                read.extend(vendor.sources());
            }
            match action {
                Action::Cosim(CosimOptions { watch, .. })
                | Action::Run(RunOptions { timed: Some(TimedOptions { watch, .. }), .. }) => {
                    written.extend(watch.outputs().cloned());
                }
                // The files in a folder are checked once their names are known.
                Action::Emit(EmitOptions { target, output }) if !target.writes_folder() => {
                    written.extend(output.clone());
                }
                _ => {}
            }
        }
        if read.iter().filter(|path| path.as_os_str() == "-").count() > 1 {
            return Err(usage(
                "standard input can be read only once",
                "give - for one file at most",
            ));
        }
        allo_sim_host::files::check_outputs(&read, &written)?;
        crate::destinations::check(&tasks, source.junit.as_deref())?;
        Ok(tasks)
    }

    fn task(&self, design: &Path) -> Result<Task, Failure> {
        Ok(match self {
            Command::Run(run @ Run { common, .. }) => {
                let mut engine =
                    Options { seed: run.seed, sanitize: run.sanitize, ..run.engine.options() };
                let action = Action::Run(RunOptions {
                    timed: run.timed.options(&mut engine, design)?,
                    engine,
                    tolerance: common.tolerance(),
                    explore: run.explore,
                    claims: run.claims,
                    window: run.window,
                });
                Task { job: common.job(design)?, action }
            }
            &Command::Cosim(Cosim {
                ref common,
                stalls,
                scramble,
                max_cycles,
                ref watch,
                ref vendor,
                ref csim,
            }) => {
                let action = Action::Cosim(CosimOptions {
                    rtl: RtlOptions { stalls, scramble, max_cycles },
                    tolerance: common.tolerance(),
                    verilator: environment::verilator(),
                    cache: environment::cache(),
                    watch: watch.options(design),
                    subject: (vendor.options(design).map(Subject::VendorRtl))
                        .or(csim.options().map(Subject::Cpp))
                        .unwrap_or_default(),
                });
                Task { job: common.job(design)?, action }
            }
            Command::Size(size @ Size { common, .. }) => {
                if common.output.iter().any(|path| path.extension().is_some_and(|it| it == "toml"))
                {
                    return Err(usage(
                        "--output takes a file for a call's arrays",
                        "write the depths with -o FILE.toml",
                    ));
                }
                if size.throughput {
                    super::timed::require_fast(&size.engine.options(), "--throughput")?;
                }
                let output = size.out.as_ref().map(|path| expand(path, design));
                let options = SizeOptions {
                    engine: size.engine.options(),
                    tolerance: common.tolerance(),
                    shrink: size.shrink,
                    throughput: size.throughput,
                    output,
                };
                Task { job: common.job(design)?, action: Action::Size(options) }
            }
            Command::Check(source) => Task { job: source.job(design), action: Action::Check },
            Command::Emit(Emit { source, target, out, input }) => {
                let call = |path: &PathBuf| CallFiles {
                    input: Some(expand(path, design)),
                    ..CallFiles::default()
                };
                let job = Job { calls: input.iter().map(call).collect(), ..source.job(design) };
                let output =
                    out.as_ref().filter(|it| it.as_os_str() != "-").map(|it| expand(it, design));
                Task { job, action: Action::Emit(EmitOptions { target: *target, output }) }
            }
        })
    }
}

impl Source {
    pub(crate) fn has_several_designs(&self) -> bool {
        self.designs.len() > 1
    }

    fn job(&self, design: &Path) -> Job {
        Job {
            design: design.into(),
            top: self.top.clone(),
            directives: self.directives.as_ref().map(|path| expand(path, design)),
            depths: self.depth.clone(),
            deny_warnings: self.deny.is_some(),
            allow: self.allow.clone(),
            ..Job::default()
        }
    }
}

impl Common {
    fn job(&self, design: &Path) -> Result<Job, Failure> {
        let count = self.input.len().max(self.expect.len()).max(self.output.len());
        if (1..count).contains(&self.input.len()) {
            let flag = if self.expect.len() == count { "--expect" } else { "--output" };
            return Err(usage(
                format!("there are {count} of {flag}, but only {} of --input", self.input.len()),
                "the k-th --input, --expect and --output belong to call k: give each call its --input",
            ));
        }
        let file = |paths: &[PathBuf], k: usize| paths.get(k).map(|path| expand(path, design));
        let call = |k| CallFiles {
            input: file(&self.input, k),
            expect: file(&self.expect, k),
            output: file(&self.output, k),
        };
        Ok(Job {
            calls: (0..count).map(call).collect(),
            random: self.random,
            figures: self.page.report.is_some(),
            ..self.source.job(design)
        })
    }

    fn tolerance(&self) -> Tolerance {
        Tolerance { relative: self.rtol, absolute: self.atol }
    }
}

impl EngineFlags {
    fn options(&self) -> Options {
        let default = Options::default();
        Options {
            engine: match self.engine {
                EngineName::Fast => Engine::Fast,
                EngineName::Threads => Engine::Threads,
            },
            workers: self.workers.map_or(default.workers, usize::from),
            max_steps: self.max_steps.or(default.max_steps),
            ..default
        }
    }
}

pub(crate) fn usage(message: impl Into<String>, repair: impl Into<String>) -> Failure {
    Diagnostic::error(Code::Usage, message, repair).invalid()
}

/// `path` with the folder and the name of `design` in place of `{dir}` and `{stem}`.
pub(super) fn expand(path: &Path, design: &Path) -> PathBuf {
    let Some(template) = path.to_str() else { return path.into() };
    let folder = design.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let fields =
        [("{dir}", folder.as_os_str()), ("{stem}", design.file_stem().unwrap_or_default())];
    let mut expanded = OsString::new();
    for piece in template.split_inclusive('}') {
        match fields.iter().find_map(|(field, value)| Some((piece.strip_suffix(field)?, *value))) {
            Some((before, value)) => expanded.extend([before.as_ref(), value]),
            None => expanded.push(piece),
        }
    }
    expanded.into()
}
