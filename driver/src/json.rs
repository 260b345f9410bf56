//! A report as the JSON that scripts read.

use allo_sim_ir::rules::Obligation;
use allo_sim_ir::{Note, Position};
use serde_json::{Map, Value, json};

use crate::{
    CallReport, ClaimReport, Divergence, DivergencePlace, Finding, LoopSchedule, Report,
    StreamSize, Verdict,
};

/// Raised when a key is removed or changes its meaning. Adding one does not raise it.
const SCHEMA: u32 = 1;

impl Report {
    pub fn to_json(&self) -> Value {
        let mut object = json!({
            "schema": SCHEMA,
            "verdict": self.verdict.name(),
            "design": self.design,
            "top": self.top,
            "diagnostics": self.diagnostics().collect::<Value>(),
            "calls": self.calls.iter().map(|it| self.call(it)).collect::<Value>(),
            "claims": self.claims.iter().map(|it| self.claim(it)).collect::<Value>(),
            "obligations": self.obligations.iter().map(|it| self.obligation(it)).collect::<Value>(),
            "written": self.written,
        });
        if !self.stuck.is_empty() {
            object["stuck"] = self.stuck_to_json();
        }
        if let Some(text) = &self.emitted {
            object["text"] = json!(text);
        }
        if let Some(loops) = &self.loops {
            object["loops"] = loops.iter().map(|it| self.scheduled(it)).collect();
        }
        if let Some(builds) = self.rtl_builds {
            object["rtl"] = json!({"builds": builds, "caveat": self.caveat()});
            if let Some(vendor) = &self.vendor {
                object["rtl"]["top"] = json!(vendor.top);
                object["rtl"]["ports"] = vendor.ports.iter().cloned().collect();
            }
        }
        if let Some(throughput) = &self.throughput {
            object["throughput"] = throughput.to_json();
        }
        if let Some(csim) = self.csim {
            object["csim"] =
                json!({"target": csim.tool.name(), "builds": csim.builds, "caveat": self.caveat()});
        }
        if let Some(sizes) = &self.sizes {
            let table = |value: fn(&StreamSize) -> usize| {
                sizes.iter().map(|it| (it.name.clone(), value(it).into())).collect::<Map<_, _>>()
            };
            object["depths"] = table(|it| it.depth).into();
            object["declared_depths"] = table(|it| it.declared).into();
            object["peak_occupancy"] = table(|it| it.peak).into();
        }
        object
    }

    /// One object for several designs, with the same first keys as for one.
    pub fn all_to_json(reports: &[Report]) -> Value {
        let diagnostics = reports.iter().flat_map(|report| {
            report.diagnostics().map(|mut diagnostic| {
                diagnostic["design"] = json!(report.design);
                diagnostic
            })
        });
        let designs = reports.iter().filter(|report| report.design.is_some());
        json!({
            "schema": SCHEMA,
            "verdict": Verdict::overall(reports).name(),
            "diagnostics": diagnostics.collect::<Value>(),
            "designs": designs.map(Report::to_json).collect::<Value>(),
        })
    }

    /// Errors, then warnings, then notes.
    fn diagnostics(&self) -> impl Iterator<Item = Value> {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| finding.diagnostic.severity);
        findings.into_iter().map(|finding @ Finding { diagnostic, calls }| {
            let note = |note: &Note| self.placed(json!({"message": note.message}), note.position);
            let object = json!({
                "code": diagnostic.code.name(),
                "severity": finding.severity(),
                "message": diagnostic.message,
                "repair": diagnostic.repair,
            });
            let mut object = self.placed(object, diagnostic.position);
            object["notes"] = diagnostic.notes.iter().map(note).collect();
            object["calls"] = json!(calls);
            object
        })
    }

    fn claim(&self, report @ ClaimReport { judged, tested }: &ClaimReport) -> Value {
        let claim = &judged.claim;
        let object = json!({
            "unit": judged.unit,
            "loop": judged.loop_name,
            "variable": claim.variable,
            "pragma": claim.to_string(),
            "because": claim.because,
            "status": report.status(),
            "min_distance": report.min_distance(),
            "harmful": tested.map(|it| it.harmful),
            "window": tested.map(|it| it.window),
        });
        self.placed(object, Some(judged.position))
    }

    fn scheduled(&self, it: &LoopSchedule) -> Value {
        let object = json!({
            "unit": it.unit,
            "loop": it.name,
            "ii": it.ii,
            "depth": it.depth,
            "limit": it.limit,
            "requested_ii": it.requested_ii,
            "unrolled": it.unrolled,
            "generated": it.generated,
        });
        self.placed(object, Some(it.position))
    }

    fn call(&self, call: &CallReport) -> Value {
        let mut object = json!({
            "verdict": call.verdict.name(),
            "steps": call.steps,
            "tokens": call.tokens,
            "checked": call.checked,
            "printed": call.printed,
        });
        if let Some(cycles) = call.cycles {
            object["cycles"] = json!(cycles);
        }
        if let Some(profile) = &call.profile {
            object["profile"] = profile.to_json();
        }
        if let Some(divergence) = &call.divergence {
            object["divergence"] = self.divergence(divergence);
        }
        object
    }

    fn divergence(&self, it: &Divergence) -> Value {
        let mut object = match &it.place {
            DivergencePlace::Stream { name, token } => json!({"stream": name, "token": token}),
            DivergencePlace::Array(key) => json!({"array": key}),
        };
        object["element"] = json!(it.element);
        object["cycle"] = json!(it.cycle);
        object["rtl"] = json!(it.rtl);
        object["simulated"] = json!(it.simulated);
        self.placed(object, it.position)
    }

    fn obligation(&self, Obligation { kind, statement, because, position }: &Obligation) -> Value {
        self.placed(json!({"kind": kind, "statement": statement, "because": because}), *position)
    }

    pub(crate) fn placed(&self, mut object: Value, position: Option<Position>) -> Value {
        object["line"] = json!(position.map(|it| it.line));
        object["column"] = json!(position.map(|it| it.column));
        object["location"] = json!(self.location(position));
        object
    }
}
