//! Where reports go: standard output and standard error.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use allo_sim_driver::{Report, Verdict};
use allo_sim_host::files::Standard;
use allo_sim_render::text::{escape_controls, printable};
use allo_sim_render::{diagnostics, summary};

/// Prints reports for people as they arrive, or one JSON object at the end.
pub(crate) struct Printer {
    json: bool,
    several: bool,
    reports: Vec<Report>,
    /// True if standard output could not be written, for another reason than that its reader left.
    lost: bool,
}

impl Printer {
    pub(crate) fn new(json: bool, several: bool) -> Self {
        Self { json, several, reports: Vec::new(), lost: false }
    }

    pub(crate) fn reports(&self) -> &[Report] {
        &self.reports
    }

    pub(crate) fn add(&mut self, report: Report, time: Option<Duration>) {
        if !self.json {
            for call in &report.calls {
                let ended = call.printed.is_empty() || call.printed.ends_with('\n');
                self.print(&(printable(&call.printed) + if ended { "" } else { "\n" }));
            }
            diagnose(&report);
            // Emitted text is all that standard output carries, so that it can be piped.
            let emitted = report.emitted.as_deref().map(printable);
            self.print(&emitted.unwrap_or_else(|| summary::of_one(&report, time)));
        }
        self.reports.push(report);
    }

    /// Ends with one more report, which belongs to no design.
    pub(crate) fn finish_with(mut self, last: Report) -> Verdict {
        self.add(last, None);
        self.finish()
    }

    pub(crate) fn finish(mut self) -> Verdict {
        let verdict = Report::overall_verdict(&self.reports);
        if self.json {
            let object = match &mut self.reports[..] {
                [only, failures @ ..] if !self.several => {
                    only.verdict = verdict;
                    only.findings.extend(failures.iter().flat_map(|it| it.findings.clone()));
                    only.to_json()
                }
                reports => Report::all_to_json(reports),
            };
            self.print_json(&object);
        } else if self.several && self.reports.iter().all(|it| it.emitted.is_none()) {
            self.print(&summary::of_all(&self.reports));
        }
        self.unless_lost(verdict)
    }

    /// Ends a command that has an object and a summary of its own.
    pub(crate) fn finish_as(
        mut self,
        report: &Report,
        object: impl FnOnce() -> serde_json::Value,
        summary: impl FnOnce() -> String,
    ) -> Verdict {
        if self.json {
            self.print_json(&object());
        } else {
            diagnose(report);
            self.print(&summary());
        }
        self.unless_lost(report.verdict)
    }

    /// Ends a command line that asks for help or for the version, or that cannot be understood.
    pub(crate) fn finish_unparsed(mut self, error: &clap::Error) -> Verdict {
        let printed = error.print();
        if error.use_stderr() {
            return Verdict::Invalid;
        }
        self.note(printed.and_then(|()| std::io::stdout().flush()));
        self.unless_lost(Verdict::Finished)
    }

    fn unless_lost(&self, verdict: Verdict) -> Verdict {
        if self.lost { Verdict::Error } else { verdict }
    }

    fn print_json(&mut self, object: &serde_json::Value) {
        self.print(&(escape_controls(&object.to_string()) + "\n"));
    }

    fn print(&mut self, text: &str) {
        let stream = if Standard::Output.is_taken() { Standard::Error } else { Standard::Output };
        self.note(write(stream, text));
    }

    fn note(&mut self, printed: std::io::Result<()>) {
        match printed {
            Err(error) if error.kind() != ErrorKind::BrokenPipe && !self.lost => {
                let _ = writeln!(std::io::stderr(), "error: cannot write the report: {error}");
                self.lost = true;
            }
            _ => {}
        }
    }
}

fn diagnose(report: &Report) {
    let text = diagnostics::styled(report);
    let stream = if Standard::Error.is_taken() { Standard::Output } else { Standard::Error };
    let _ = write(stream, &text);
}

fn write(stream: Standard, text: &str) -> std::io::Result<()> {
    let mut out: Box<dyn Write> = match stream {
        Standard::Output => Box::new(anstream::stdout().lock()),
        Standard::Error => Box::new(anstream::stderr().lock()),
    };
    out.write_all(text.as_bytes()).and_then(|()| out.flush())
}
