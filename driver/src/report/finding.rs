//! A diagnostic in a report, with the calls that gave it.

use allo_sim_ir::rules::Obligation;
use allo_sim_ir::{Code, Diagnostic, Failure, Position, Severity};
use serde::{Serialize, Serializer};

use super::place;

#[derive(Clone, Debug)]
pub struct Finding {
    /// The diagnostic as it was first found.
    pub diagnostic: Diagnostic,
    /// The calls in which it was found. A finding about the design itself has none.
    pub calls: Vec<usize>,
}

impl Finding {
    pub fn severity(&self) -> &'static str {
        match self.diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Note<'a> {
            message: &'a str,
            #[serde(flatten, with = "place")]
            position: Option<Position>,
        }
        #[derive(Serialize)]
        struct Json<'a> {
            code: &'a str,
            severity: &'a str,
            message: &'a str,
            repair: &'a str,
            #[serde(flatten, with = "place")]
            position: Option<Position>,
            notes: Vec<Note<'a>>,
            calls: &'a [usize],
        }
        let Diagnostic { code, message, repair, position, notes, .. } = &self.diagnostic;
        let json = Json {
            code: code.name(),
            severity: self.severity(),
            message,
            repair,
            position: *position,
            notes: notes
                .iter()
                .map(|it| Note { message: &it.message, position: it.position })
                .collect(),
            calls: &self.calls,
        };
        json.serialize(serializer)
    }
}

/// Errors, then warnings, then notes.
fn by_severity(findings: &[Finding]) -> Vec<&Finding> {
    let mut sorted: Vec<&Finding> = findings.iter().collect();
    sorted.sort_by_key(|finding| finding.diagnostic.severity);
    sorted
}

pub(super) fn serialize<S: Serializer>(
    findings: &[Finding],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(by_severity(findings))
}

pub(super) fn serialize_obligations<S: Serializer>(
    all: &[Obligation],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Json<'a> {
        kind: &'a str,
        statement: &'a str,
        because: &'a Option<String>,
        #[serde(flatten, with = "place")]
        position: Option<Position>,
    }
    serializer.collect_seq(all.iter().map(|Obligation { kind, statement, because, position }| {
        Json { kind, statement, because, position: *position }
    }))
}

/// The note that stands for an explanation which failed. The verdict that it was to explain stands.
pub(crate) fn unexplained(question: &str, failure: Failure) -> Diagnostic {
    let reason = match failure {
        Failure::Invalid(diagnostic) | Failure::Tool(diagnostic) => diagnostic.message,
        Failure::Refused(all) => all.into_iter().map(|it| it.message).next().unwrap_or_default(),
        Failure::Internal(message) => message,
    };
    let message = format!("it is not known {question}: {reason}");
    Diagnostic::note(
        Code::Unexplained,
        message,
        "the verdict stands; run the command again to learn more",
    )
}
