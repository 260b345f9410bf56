//! A list of pairs as a JSON object, in their order.

use serde::{Serialize, Serializer};

pub(super) fn serialize<S: Serializer>(
    pairs: &[(String, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
