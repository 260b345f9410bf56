//! A position in JSON: the keys `line`, `column` and `location`.

use std::collections::BTreeMap;

use allo_sim_ir::Position;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// Any JSON object, with a place added to its keys.
#[derive(Serialize)]
pub(super) struct Placed<T> {
    #[serde(flatten)]
    pub(super) object: T,
    #[serde(flatten, serialize_with = "serialize")]
    pub(super) position: Option<Position>,
}

/// Leaves `location` null, for [`fill_locations`].
pub(super) fn serialize<S: Serializer>(
    position: &(impl Into<Option<Position>> + Copy),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Place {
        line: Option<u32>,
        column: Option<u32>,
        location: (),
    }
    let (line, column) = (*position).into().map(|at: Position| (at.line, at.column)).unzip();
    Place { line, column, location: () }.serialize(serializer)
}

/// Gives every place in `json` the author's `file:line:column`, where `locations` has that.
pub(super) fn fill_locations(json: &mut Value, locations: &BTreeMap<Position, String>) {
    let number = |key: &str| json.get(key)?.as_u64()?.try_into().ok();
    if json.get("location") == Some(&Value::Null)
        && let Some((line, column)) = number("line").zip(number("column"))
    {
        json["location"] = locations.get(&Position { line, column }).cloned().into();
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_locations(item, locations)),
        Value::Object(items) => items.values_mut().for_each(|item| fill_locations(item, locations)),
        _ => {}
    }
}
