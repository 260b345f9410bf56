//! Designs, arrays and options as Python gives them, and as the driver takes them.

use allo_sim_commands::usage;
use allo_sim_driver::{CallArrays, CallFiles, Input, Job};
use allo_sim_host::files::decode;
use allo_sim_ir::{Data, Element, Failure, Float};
use allo_sim_mlir::Parameter;
use allo_sim_mutants::{CampaignSource, InMemoryCampaign};
use allo_sim_testbench::{Role, Slot};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::{Map, Value};

/// An `allo_sim._design.Design`.
#[derive(FromPyObject)]
pub(crate) struct Design {
    ir: File,
    top: Option<String>,
    directives: Option<File>,
    /// Each entry is `STREAM=N`.
    depths: Vec<String>,
}

#[derive(FromPyObject)]
struct File {
    name: String,
    data: PyBackedBytes,
}

/// An `allo_sim._streams.Files`.
#[derive(FromPyObject)]
pub(crate) struct Files {
    inputs: Vec<PyBackedBytes>,
    expected: Vec<PyBackedBytes>,
    record: bool,
}

/// An argument or an output: its description, its bytes and its shape.
#[derive(FromPyObject)]
pub(crate) struct Array(Port, PyBackedBytes, Vec<usize>);

/// An argument or a result of a design.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Port {
    key: String,
    name: Option<String>,
    /// The element type, as Allo spells it.
    element: String,
    kind: String,
    width: u32,
    frac: u32,
    signed: bool,
    /// The bytes of one element.
    size: usize,
    shape: Vec<Option<usize>>,
    either_sign: bool,
    same_as: Option<usize>,
}

/// The path of a campaign file, or an `allo_sim._campaign.InMemory`.
#[derive(FromPyObject)]
pub(crate) enum Campaign {
    File(std::path::PathBuf),
    InMemory { design: Design, suites: Vec<(String, Vec<Vec<Array>>)>, settings: String },
}

impl Design {
    pub(crate) fn job(&self) -> Result<Job, Failure> {
        let depth = |text: &String| {
            text.parse().map_err(|why: String| usage(format!("invalid depth `{text}`"), why))
        };
        Ok(Job {
            design: self.ir.input(),
            top: self.top.clone(),
            directives: self.directives.as_ref().map(File::input),
            depths: self.depths.iter().map(depth).collect::<Result<_, _>>()?,
            keep_values: true,
            ..Job::default()
        })
    }
}

impl Files {
    /// The k-th file of each kind goes to call k of `job`.
    pub(crate) fn add_to(&self, job: &mut Job) {
        let input = |name: String, bytes: &PyBackedBytes| {
            let saved = CallArrays::Saved { bytes: bytes.to_vec(), parsed: Default::default() };
            Some(Input::from_arrays(name, saved))
        };
        let count = job.calls.len().max(self.inputs.len()).max(self.expected.len());
        job.calls.resize_with(count, CallFiles::default);
        for (k, bytes) in self.inputs.iter().enumerate() {
            job.calls[k].input = input(format!("<call {k}>"), bytes);
        }
        for (k, bytes) in self.expected.iter().enumerate() {
            job.calls[k].expect = input(format!("<expect {k}>"), bytes);
        }
        job.record.keep = self.record;
    }
}

impl File {
    fn input(&self) -> Input {
        Input::from_text(&self.name, decode(&self.data))
    }
}

impl Port {
    pub(crate) fn new(key: String, parameter: &Parameter) -> Self {
        let Parameter { name, element, shape, either_sign, same_as, .. } = parameter.clone();
        let (kind, frac, signed) = match element {
            Element::Int { signed, .. } => ("int", 0, signed),
            Element::Fixed { frac, signed, .. } => ("fixed", frac, signed),
            Element::Float(Float::BF16) => ("bfloat", 0, true),
            Element::Float(_) => ("float", 0, true),
        };
        let (width, size) = (element.ty().width(), element.ty().bytes());
        Self {
            key,
            name,
            element: element.to_string(),
            kind: kind.into(),
            width,
            frac,
            signed,
            size,
            shape,
            either_sign,
            same_as,
        }
    }

    pub(crate) fn of_slot(slot: &Slot) -> Self {
        let Slot { key, name, element, shape, either_sign, .. } = slot.clone();
        let (scalar, same_as) = (shape.is_empty(), None);
        Self::new(key, &Parameter { name, element, shape, scalar, either_sign, same_as })
    }

    fn element(&self) -> Element {
        let Self { width, frac, signed, .. } = *self;
        match (self.kind.as_str(), width) {
            ("int", _) => Element::Int { width, signed },
            ("fixed", _) => Element::Fixed { width, frac, signed },
            ("bfloat", _) => Element::Float(Float::BF16),
            (_, 16) => Element::Float(Float::F16),
            (_, 32) => Element::Float(Float::F32),
            _ => Element::Float(Float::F64),
        }
    }
}

impl Campaign {
    pub(crate) fn source(&self) -> Result<CampaignSource, Failure> {
        let (design, given, settings) = match self {
            Self::File(path) => return Ok(CampaignSource::File(path.clone())),
            Self::InMemory { design, suites, settings } => (design, suites, settings.clone()),
        };
        let mut suites = Vec::new();
        for (name, calls) in given {
            let calls = calls.iter().enumerate();
            let calls = calls.map(|(k, call)| arguments(format!("<call {k} of {name}>"), call));
            suites.push((name.clone(), calls.collect::<Result<_, _>>()?));
        }
        let campaign = InMemoryCampaign { job: design.job()?, suites, settings };
        Ok(CampaignSource::InMemory(campaign.into()))
    }
}

pub(crate) fn arguments(name: String, arrays: &[Array]) -> Result<Input, Failure> {
    Ok(Input::from_arrays(name, CallArrays::Values(values(arrays)?)))
}

pub(crate) fn expected(name: String, arrays: &[Array]) -> Result<Option<Input>, Failure> {
    Ok(Input::from_outputs(name, &values(arrays)?))
}

/// Checks that `bytes` fill `shape`, and makes them the contents of a memory.
pub(crate) fn data(element: Element, shape: &[usize], bytes: &[u8]) -> Option<Data> {
    let ty = element.ty();
    let size = shape.iter().try_fold(ty.bytes(), |size, &extent| size.checked_mul(extent))?;
    (size == bytes.len()).then(|| Data::from_bytes(ty, bytes.to_vec()))
}

/// Reads a dictionary that `allo_sim._design.as_json` has written. None leaves a key out, at any depth.
pub(crate) fn dictionary(json: &str) -> Result<Map<String, Value>, Failure> {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(entries) => entries.retain(|_, value| {
                drop_nulls(value);
                !value.is_null()
            }),
            _ => {}
        }
    }
    let refuse = |error| usage(format!("cannot read {json}: {error}"), "give only finite numbers");
    let mut value = serde_json::from_str(json).map_err(refuse)?;
    drop_nulls(&mut value);
    serde_json::from_value(value).map_err(refuse)
}

fn values(arrays: &[Array]) -> Result<Vec<(Slot, Data)>, Failure> {
    let value = |Array(port, bytes, shape): &Array| {
        let (key, element) = (port.key.clone(), port.element());
        let unfilled = || Failure::Internal(format!("the bytes of {key} do not fill its shape"));
        let data = data(element, shape, bytes).ok_or_else(unfilled)?;
        let shape = shape.iter().copied().map(Some).collect();
        Ok((Slot { key, name: None, element, shape, role: Role::Array, either_sign: false }, data))
    };
    arrays.iter().map(value).collect()
}
