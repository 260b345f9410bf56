//! A report as the JSON that scripts read.

use serde::Serialize;
use serde_json::{Value, json};

use super::Report;
use super::place::fill_locations;

/// Raised when a key is removed or changes its meaning. Adding one does not raise it.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a> {
    schema: u32,
    #[serde(flatten)]
    report: &'a Report,
}

impl Report {
    pub fn to_json(&self) -> Value {
        let mut object = json!(Versioned { schema: SCHEMA, report: self });
        fill_locations(&mut object, &self.locations);
        object
    }

    /// One object for several designs, with the same first keys as for one.
    pub fn all_to_json(reports: &[Report]) -> Value {
        let (mut diagnostics, mut designs) = (Vec::new(), Vec::new());
        for report in reports {
            let object = report.to_json();
            for mut diagnostic in object["diagnostics"].as_array().into_iter().flatten().cloned() {
                diagnostic["design"] = json!(report.design);
                diagnostics.push(diagnostic);
            }
            designs.extend(report.design.is_some().then_some(object));
        }
        let verdict = Self::overall_verdict(reports);
        json!({"schema": SCHEMA, "verdict": verdict, "diagnostics": diagnostics, "designs": designs})
    }
}
