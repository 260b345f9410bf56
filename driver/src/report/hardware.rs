//! What a report says of hardware: the model that was run, and where that first differed.

use allo_sim_emit::HlsTool;
use allo_sim_ir::{Position, Target};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::place;
use crate::elaborate::Variant;

/// The RTL or C++ that a command has built and run.
#[derive(Clone, Debug)]
pub struct ModelReport {
    pub kind: ModelKind,
    /// How many models were built, and not found in the cache.
    pub builds: usize,
}

#[derive(Clone, Debug)]
pub enum ModelKind {
    OwnRtl,
    VendorRtl(VendorPorts),
    Cpp(HlsTool),
    /// The C++ that Allo emitted.
    AlloCpp,
}

#[derive(Clone, Debug)]
pub struct VendorPorts {
    pub top: String,
    /// The key of each argument and result, with what the names of its ports begin with.
    pub ports: Vec<(String, Option<String>)>,
    /// The outputs that no port shows, as indices into `ports`.
    pub unknown: Vec<usize>,
    /// The name of each unit and of each stream, with the path of its instance.
    pub units: Vec<(String, Option<String>)>,
    pub streams: Vec<(String, Option<String>)>,
    /// The tokens inside the RTL that are compared, in all calls.
    pub compared_tokens: usize,
}

/// Where hardware first differs from the simulator in one call.
#[derive(Clone, Debug, Serialize)]
pub struct Divergence {
    #[serde(flatten)]
    pub place: DivergencePlace,
    /// The subscripts, in an array or in a token that is a block.
    pub element: Option<Vec<usize>>,
    /// When the token was put. An array is compared in the last cycle of its call.
    pub cycle: Option<u64>,
    /// The value, which is absent on a side that never put the token.
    #[serde(rename = "rtl")]
    pub hardware: Option<String>,
    pub simulated: Option<String>,
    /// The `put`, or the last store to the array in the design's text.
    #[serde(flatten, with = "place")]
    pub position: Option<Position>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum DivergencePlace {
    /// `token` is counted from 0 over the whole call.
    Stream { stream: String, token: usize },
    Array {
        #[serde(rename = "array")]
        key: String,
    },
}

impl DivergencePlace {
    /// The stream, or the memory of the port, in the design that was compared.
    pub(crate) fn target(&self, Variant { design, slots, .. }: &Variant) -> Option<Target> {
        match self {
            Self::Stream { stream: name, .. } => {
                let (id, _) =
                    design.streams.iter().find(|(_, stream)| stream.name.short == *name)?;
                Some(Target::Stream(id))
            }
            Self::Array { key } => {
                let (port, _) = design.ports().zip(slots).find(|(_, slot)| slot.key == *key)?;
                Some(Target::Memory(port.memory))
            }
        }
    }
}

impl ModelReport {
    /// What agreement with this model does not show.
    pub fn caveat(&self) -> &'static str {
        match self.kind {
            ModelKind::OwnRtl => {
                "this is allo-sim's own RTL: agreement with it does not certify a vendor's"
            }
            ModelKind::VendorRtl(_) => {
                "this RTL is compared at its ports, and on the streams inside it that are matched"
            }
            ModelKind::AlloCpp => {
                "C simulation has no clock: `run --timed` tests claims, pipeline styles and a `get` that Vitis moves"
            }
            ModelKind::Cpp(_) => {
                "C simulation ignores pragmas and has no clock: it tests no dependence claim"
            }
        }
    }
}

/// An object with the one key `rtl` or `csim`.
impl Serialize for ModelReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (key, mut object) = match &self.kind {
            ModelKind::Cpp(tool) => ("csim", json!({"target": tool.name()})),
            ModelKind::AlloCpp => ("csim", json!({"target": "allo"})),
            _ => ("rtl", json!({})),
        };
        object["builds"] = self.builds.into();
        object["caveat"] = self.caveat().into();
        if let ModelKind::VendorRtl(VendorPorts {
            top,
            ports,
            units,
            streams,
            compared_tokens,
            ..
        }) = &self.kind
        {
            object["top"] = json!(top);
            object["ports"] = ports.iter().cloned().collect();
            object["units"] = units.iter().cloned().collect();
            object["streams"] = streams.iter().cloned().collect();
            object["compared_tokens"] = json!(compared_tokens);
        }
        serializer.collect_map([(key, object)])
    }
}
