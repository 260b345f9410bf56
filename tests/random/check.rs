//! Runs one case through the back ends, and holds them to each other.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use allo_sim_cosim::{self as cosim, CppModel, Model};
use allo_sim_emit::{HlsOptions, HlsTool};
use allo_sim_ir::{Data, Design, Failure, Style, rules, transform};
use allo_sim_schedule::{Library, Scheduled, schedule};
use allo_sim_sim::{Ending, Engine, Observe, Options, Outcome, Simulator, Timed};
use allo_sim_testbench::Trace;

use super::case::{Case, Kind};
use super::generate::in_order;
use super::record::{Log, Record};
use crate::hardware::{Hardware, tools};
use crate::retime;
use crate::support::headers;

/// Far more loop iterations or cycles than any case needs.
const BUDGET: u64 = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Backend {
    /// The front end and the static rules, which must accept the design.
    Front,
    /// The same text with no FIFOs of `to` and no processes, if it has any.
    InOrder,
    Reference,
    Fast,
    /// The fast engine, in another order of turns.
    Shuffled,
    /// The fast engine, which must find no index past its dimension.
    Sanitized,
    Timed,
    Eager,
    /// The re-timing engine, against the circuits of the same design with pipelines that stall.
    Retimed,
    /// The timed engine's code that reports each event.
    Watched,
    EagerWatched,
    Vitis,
    Catapult,
    Verilator,
    /// Verilator, with random stalls and random bits in all that is not initialised.
    Disturbed,
    Lint,
}

#[derive(Debug)]
pub(super) struct Fault {
    pub(super) backend: Backend,
    pub(super) message: String,
}

impl Backend {
    pub(super) fn takes(self, kind: Kind) -> bool {
        use Backend::*;
        match self {
            Front | Timed | Eager | Watched | EagerWatched | Verilator | Lint => true,
            Catapult => kind == Kind::Portable,
            InOrder | Reference | Fast | Shuffled | Sanitized | Retimed | Vitis | Disturbed => {
                kind != Kind::Racy
            }
        }
    }

    /// The back ends that this one is compared with.
    pub(super) fn peers(self) -> &'static [Backend] {
        use Backend::*;
        match self {
            Front | InOrder | Retimed | Lint => &[],
            Reference | Fast | Shuffled | Sanitized | Timed | Vitis | Catapult | Disturbed => {
                &[InOrder, Reference]
            }
            Eager | Watched => &[Reference, Timed],
            EagerWatched | Verilator => &[Reference, Timed, Watched],
        }
    }
}

/// Runs those of `backends` that take the case, in order. A panic is a fault like any other.
pub(super) fn check(case: &Case, backends: &[Backend]) -> Result<(), Fault> {
    let mut subject = guarded(Backend::Front, || Subject::of(case))?;
    let mut earlier: Vec<(Backend, Vec<Record>)> = Vec::new();
    for &backend in backends.iter().filter(|it| it.takes(case.kind)) {
        let records = guarded(backend, || {
            let records = subject.run(backend).map_err(|failure| format!("{failure:?}"))?;
            let trouble = records.iter().find_map(|it| it.trouble.as_ref());
            if let Some(trouble) = trouble.filter(|_| !subject.may_stick()) {
                return Err(format!("it does not finish: {trouble}"));
            }
            for (peer, wanted) in earlier.iter().filter(|it| backend.peers().contains(&it.0)) {
                for (call, wanted) in wanted.iter().enumerate() {
                    let difference = records[call].difference(wanted);
                    difference.map_or(Ok(()), |it| {
                        Err(format!("against {peer:?}, in call {call}, {it}"))
                    })?;
                }
            }
            Ok(records)
        })?;
        earlier.push((backend, records));
    }
    Ok(())
}

fn guarded<T>(backend: Backend, run: impl FnOnce() -> Result<T, String>) -> Result<T, Fault> {
    let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(format!("it panics: {}", text.or(panic.downcast_ref().copied()).unwrap_or_default()))
    });
    result.map_err(|message| Fault { backend, message })
}

struct Subject<'a> {
    case: &'a Case,
    design: Arc<Design>,
    calls: Vec<Vec<Data>>,
    obligations: Vec<rules::Obligation>,
    library: Library,
    scheduled: Option<Arc<Scheduled>>,
    hardware: Option<Hardware>,
    /// What the streams did in the first call of the last run of the RTL.
    trace: Option<Trace>,
}

impl<'a> Subject<'a> {
    fn of(case: &'a Case) -> Result<Self, String> {
        let lowered = allo_sim_mlir::parse(&case.text).and_then(|module| module.lower(None, &[]));
        let mut design = lowered.map_err(|failure| format!("{failure:?}"))?.design;
        // Only pipelines that drain are sure to finish whatever finishes in software.
        transform::default_style(&mut design, Style::Drain);
        let findings = rules::examine(&design, &rules::Contract::default());
        if findings.refuses() {
            return Err(format!("it is refused: {:?}", findings.diagnostics));
        }
        let mut library = Library::default();
        for (operator, cycles) in &case.latencies {
            library.set_latency(operator, *cycles).unwrap();
        }
        let (calls, obligations) = (case.arguments(&design), findings.obligations);
        let (design, scheduled, hardware) = (Arc::new(design), None, None);
        Ok(Self { case, design, calls, obligations, library, scheduled, hardware, trace: None })
    }

    fn may_stick(&self) -> bool {
        self.case.kind == Kind::Racy && self.case.text.contains("\"stall\"")
    }

    fn run(&mut self, backend: Backend) -> Result<Vec<Record>, Failure> {
        let options = Options { workers: 1, max_steps: Some(BUDGET), ..Options::default() };
        let rtl = cosim::Options { max_cycles: BUDGET, ..cosim::Options::default() };
        match backend {
            Backend::Front => Ok(Vec::new()),
            Backend::InOrder => {
                let Some(text) = in_order(&self.case.text) else { return Ok(Vec::new()) };
                let design = allo_sim_mlir::parse(&text)?.lower(None, &[])?.design;
                let mut simulator = Simulator::new(Arc::new(design), &options, Arc::default())?;
                self.each_call(|arguments| {
                    Ok(Record { tokens: None, ..simulated(simulator.call(arguments)?) })
                })
            }
            Backend::Reference => self.simulate(&Options { engine: Engine::Threads, ..options }),
            Backend::Fast => self.simulate(&options),
            Backend::Shuffled => self.simulate(&Options { seed: Some(1), ..options }),
            Backend::Sanitized => self.simulate(&Options { sanitize: true, ..options }),
            Backend::Timed => self.time(&options, false, false),
            Backend::Eager => self.time(&options, true, false),
            Backend::Retimed => {
                let design = allo_sim_mlir::parse(&self.case.text)?.lower(None, &[])?.design;
                retime::hold_to_circuits(&design, &self.library, &self.calls, &options);
                Ok(Vec::new())
            }
            Backend::Watched => self.time(&options, false, true),
            Backend::EagerWatched => self.time(&options, true, true),
            Backend::Vitis => self.compile(HlsTool::Vitis),
            Backend::Catapult => self.compile(HlsTool::Catapult),
            Backend::Verilator => self.verilate(&rtl),
            Backend::Disturbed => {
                self.verilate(&cosim::Options { stalls: Some(1), scramble: Some(1), ..rtl })
            }
            Backend::Lint => {
                self.hardware().lint();
                Ok(Vec::new())
            }
        }
    }

    fn simulate(&self, options: &Options) -> Result<Vec<Record>, Failure> {
        let mut simulator = Simulator::new(Arc::clone(&self.design), options, Arc::default())?;
        self.each_call(|arguments| Ok(simulated(simulator.call(arguments)?)))
    }

    fn time(
        &mut self,
        options: &Options,
        eager: bool,
        watched: bool,
    ) -> Result<Vec<Record>, Failure> {
        let scheduled = match self.scheduled.take() {
            Some(scheduled) => scheduled,
            None => Arc::new(schedule(&self.design, &self.library)?),
        };
        self.scheduled = Some(Arc::clone(&scheduled));
        let timed = Timed::new(scheduled, options, Arc::default())?;
        let (mut timed, mut log) =
            (if eager { timed.eager() } else { timed }, Log::new(&self.design));
        self.each_call(|arguments| {
            let watcher = watched.then_some(&mut log as _);
            let call = timed.call(arguments, Observe { watcher, ..Observe::default() })?;
            Ok(Record {
                cycles: Some(call.cycles),
                events: log.calls.pop(),
                ..simulated(call.outcome)
            })
        })
    }

    /// Makes the calls, up to the first that does not finish.
    fn each_call(
        &self,
        mut call: impl FnMut(&[Data]) -> Result<Record, Failure>,
    ) -> Result<Vec<Record>, Failure> {
        let mut records: Vec<Record> = Vec::new();
        for arguments in &self.calls {
            if records.iter().all(|it| it.trouble.is_none()) {
                records.push(call(arguments)?);
            }
        }
        Ok(records)
    }

    fn compile(&self, tool: HlsTool) -> Result<Vec<Record>, Failure> {
        let project =
            allo_sim_emit::hls(&self.design, &self.obligations, tool, &HlsOptions::default())?;
        let model = CppModel::build(&(&project).into(), &headers(), &tools().cache, &|| false);
        let calls = model.and_then(|it| it.run(&self.design, &self.calls, BUDGET, &|| false));
        Ok(calls.map_err(Failure::Internal)?.into_iter().map(|it| cosimulated(it.call)).collect())
    }

    fn verilate(&mut self, options: &cosim::Options) -> Result<Vec<Record>, Failure> {
        let (design, calls) = (Arc::clone(&self.design), self.calls.clone());
        let model = Model::build(&self.hardware().rtl, true, &tools(), &|| false)?;
        let mut log = Log::new(&design);
        let calls = model.watch(&calls, options, &|| false, Some(&mut log))?;
        assert_eq!(log.calls.len(), calls.len(), "the watcher is told of each call");
        let (trace, before) = (&calls[0].trace, self.trace.replace(calls[0].trace.clone()));
        assert!(tokens(trace) < 100 || before.as_ref() != Some(trace), "the stalls moved no token");
        let record = |(call, events): (cosim::Call, _)| match options.stalls {
            None => Record { cycles: Some(call.cycles), events: Some(events), ..cosimulated(call) },
            Some(_) => cosimulated(call),
        };
        Ok(calls.into_iter().zip(log.calls).map(record).collect())
    }

    fn hardware(&mut self) -> &Hardware {
        self.hardware.get_or_insert_with(|| Hardware::with((*self.design).clone(), &self.library))
    }
}

fn simulated(Outcome { ending, arguments, tokens, diagnostics, .. }: Outcome) -> Record {
    let reason = diagnostics.first().map_or("", |it| &it.message);
    let trouble = (ending != Ending::Finished).then(|| format!("{ending:?} {reason}"));
    Record { trouble, arguments, tokens: Some(tokens), cycles: None, events: None }
}

fn cosimulated(cosim::Call { ending, arguments, trace, .. }: cosim::Call) -> Record {
    let trouble = (ending != Ending::Finished).then(|| format!("{ending:?}"));
    Record { trouble, arguments, tokens: Some(tokens(&trace)), cycles: None, events: None }
}

fn tokens(trace: &Trace) -> u64 {
    trace.streams.values().map(|it| it.cycles.len() as u64).sum()
}
