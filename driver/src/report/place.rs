//! A position in JSON: the keys `line` and `column` in the IR, and `location` and `source` in the Python.

use allo_sim_ir::{Position, SourceMap};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// Adds the keys of `position` to `object`. It leaves `location` null, for [`fill_locations`].
pub fn placed(mut object: Value, position: impl Into<Option<Position>>) -> Value {
    let (line, column) = position.into().map(|at| (at.line, at.column)).unzip();
    object["line"] = line.into();
    object["column"] = column.into();
    object["location"] = Value::Null;
    object
}

pub(super) fn serialize<S: Serializer>(
    position: &(impl Into<Option<Position>> + Copy),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    placed(json!({}), *position).serialize(serializer)
}

/// Gives every place in `json` the author's `file:line:column` and that line, where `locations` has them.
pub fn fill_locations(json: &mut Value, locations: &SourceMap) {
    let number = |key: &str| json.get(key)?.as_u64()?.try_into().ok();
    if json.get("location") == Some(&Value::Null)
        && let Some((line, column)) = number("line").zip(number("column"))
        && let Some(location) = locations.get(Position { line, column })
    {
        json["location"] = location.to_string().into();
        json["source"] = location.statement().into();
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_locations(item, locations)),
        Value::Object(items) => items.values_mut().for_each(|item| fill_locations(item, locations)),
        _ => {}
    }
}
