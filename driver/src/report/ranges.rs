//! What `run --overflow` has seen of each variable.

use allo_sim_ir::Position;
use serde::Serialize;

/// The values that a variable was given, each before it was made to fit.
#[derive(Clone, Debug, Serialize)]
pub struct VariableRange {
    /// A variable, an array or a stream; `f(x)` for an argument, and `f()` for a result.
    pub name: String,
    /// The units that gave it values.
    pub units: Vec<String>,
    #[serde(rename = "type")]
    pub declared: String,
    /// The least type that holds the range. A variable that had no finite value has no range.
    #[serde(rename = "least_type")]
    pub least: Option<String>,
    /// The ends are text, which keeps every digit.
    pub low: Option<String>,
    pub high: Option<String>,
    /// How many values did not fit.
    pub overflows: u64,
    /// True if a value that had wrapped may have gone into these, so that wider types may give another range.
    pub follows_overflow: bool,
    /// Of its declaration.
    #[serde(flatten, with = "super::place")]
    pub position: Position,
}
