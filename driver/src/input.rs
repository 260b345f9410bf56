//! A design, directives or arrays that a job reads: a file, or contents that are in memory already.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use allo_sim_host::Digest;
use allo_sim_host::files::{decode, display_name, read_at_most, read_file};
use allo_sim_ir::{Code, Data, Diagnostic, Failure, limits};
use allo_sim_testbench::{Arrays, Expected, Format, Role, Slot, Stimulus, Tensor};

/// Messages call an input that is in memory by its `name`. If that is the path of the file that it was
/// read from, no output may replace the file.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// `-` is standard input. For arrays, the path may be a list such as `arg0=a.npy,arg1=b.npy`.
    File(PathBuf),
    Text {
        name: PathBuf,
        text: Arc<String>,
    },
    Arrays {
        name: PathBuf,
        arrays: Arc<CallArrays>,
    },
}

/// The arrays of one call.
#[derive(Debug, PartialEq)]
pub enum CallArrays {
    /// The contents of an .npz, .npy or JSON file.
    Saved(Vec<u8>),
    /// Every argument, in order, laid out as the design has it.
    Arguments(Vec<(Slot, Data)>),
}

impl Input {
    pub fn from_text(name: impl Into<PathBuf>, text: String) -> Self {
        Self::Text { name: name.into(), text: Arc::new(text) }
    }

    pub fn from_arrays(name: impl Into<PathBuf>, arrays: CallArrays) -> Self {
        Self::Arrays { name: name.into(), arrays: Arc::new(arrays) }
    }

    /// The outputs among the `values` that a call left, as the expected values of another. Outputs
    /// that have no elements give none.
    pub fn from_outputs(name: impl Into<PathBuf>, values: &[(Slot, Data)]) -> Option<Self> {
        values.iter().find(|(slot, data)| slot.role != Role::Scalar && !data.is_empty())?;
        let (slots, data): (Vec<Slot>, Vec<&Data>) =
            values.iter().map(|(slot, data)| (slot.clone(), data)).unzip();
        let (mut bytes, rounded) = Format::Npz.write("", &slots, &data).ok()?;
        if !rounded.is_empty() {
            // Only JSON holds every bit of wide fixed point.
            bytes = Format::Json.write("", &slots, &data).ok()?.0;
        }
        Some(Self::from_arrays(name, CallArrays::Saved(bytes)))
    }

    /// Reads a file of arrays now, and calls it `name` from then on.
    pub fn load_arrays(name: impl Into<PathBuf>, path: &Path) -> Result<Self, Failure> {
        Ok(Self::from_arrays(name, CallArrays::Saved(read_file(path)?)))
    }

    /// The file's path, or the name that stands for one.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) | Self::Text { name: path, .. } | Self::Arrays { name: path, .. } => {
                path
            }
        }
    }

    /// What messages call this input.
    pub fn name(&self) -> String {
        display_name(self.path())
    }

    /// The arrays, if they are in memory.
    pub fn loaded_arrays(&self) -> Option<&CallArrays> {
        match self {
            Self::Arrays { arrays, .. } => Some(arrays),
            _ => None,
        }
    }

    pub fn text(&self) -> Result<Arc<String>, Failure> {
        match self {
            Self::File(path) => Ok(decode(&read_at_most(path, limits::FILE_BYTES as u64)?).into()),
            Self::Text { text, .. } => Ok(Arc::clone(text)),
            Self::Arrays { .. } => Err(self.misused("arrays, and not text")),
        }
    }

    /// The files that an input of arrays stands for.
    pub(crate) fn array_paths(&self) -> Vec<PathBuf> {
        match keyed_parts(self.path()) {
            Some(parts) => parts.into_iter().map(|(_, path)| path.into()).collect(),
            None => vec![self.path().into()],
        }
    }

    /// Binds the arrays to the arguments in `slots`. Unless `partial`, every argument must be there.
    pub(crate) fn stimulus(&self, slots: &[Slot], partial: bool) -> Result<Stimulus, Failure> {
        let Some(CallArrays::Arguments(values)) = self.loaded_arrays() else {
            return Stimulus::bind(self.parse(slots)?, slots, partial);
        };
        let fits = |(wanted, (given, _)): (&Slot, &(Slot, Data))| {
            let mut extents = wanted.shape.iter().zip(&given.shape);
            wanted.element == given.element
                && wanted.shape.len() == given.shape.len()
                && extents.all(|(wanted, given)| wanted.is_none() || wanted == given)
        };
        if slots.len() != values.len() || !slots.iter().zip(values).all(fits) {
            return Err(self.misused("arguments of other types than the design's"));
        }
        let tensor = |(slot, data): &(Slot, Data)| {
            let shape = slot.shape.iter().flatten().copied().collect();
            Some(Tensor { shape, data: data.clone() })
        };
        Ok(Stimulus { arguments: values.iter().map(tensor).collect(), warnings: Vec::new() })
    }

    /// Binds the arrays to the outputs among `slots`.
    pub(crate) fn expected(&self, slots: &[Slot]) -> Result<Expected, Failure> {
        Expected::bind(self.parse(slots)?, slots)
    }

    /// A file with one unnamed array stands for the one of `slots` that it is named after, if any.
    fn parse(&self, slots: &[Slot]) -> Result<Arrays, Failure> {
        let bytes = match self {
            Self::File(path) => match keyed_parts(path) {
                Some(parts) => return join(&self.name(), parts),
                None => read_file(path)?,
            },
            Self::Text { text, .. } => text.as_bytes().to_vec(),
            Self::Arrays { arrays, .. } => match &**arrays {
                CallArrays::Saved(bytes) => bytes.clone(),
                CallArrays::Arguments(_) => return Err(self.misused("arguments, and no outputs")),
            },
        };
        let mut arrays = Arrays::parse(&self.name(), bytes)?;
        arrays.name_after(&self.path().file_stem().unwrap_or_default().to_string_lossy(), slots);
        Ok(arrays)
    }

    fn misused(&self, holds: &str) -> Failure {
        let message = format!("{} holds {holds}", self.name());
        Diagnostic::error(Code::BadArgument, message, "give what the design takes").invalid()
    }
}

impl Default for Input {
    fn default() -> Self {
        Self::File(PathBuf::new())
    }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Self {
        Self::File(path.into())
    }
}

impl CallArrays {
    pub fn add_to(&self, digest: Digest) -> Digest {
        match self {
            Self::Saved(bytes) => digest.with(bytes),
            Self::Arguments(values) => values.iter().fold(digest, |digest, (slot, data)| {
                digest.with(format!("{:?}", slot.shape)).with(data.bytes())
            }),
        }
    }
}

pub(crate) fn format_of(output: &Path) -> Format {
    match output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => Format::Json,
        Some("npy") => Format::Npy,
        _ => Format::Npz,
    }
}

/// Splits `arg0=a.npy,arg1=b.npy` into its parts, unless a file has that very name.
fn keyed_parts(path: &Path) -> Option<Vec<(&str, &Path)>> {
    let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let parts = path.to_str()?.split(',').map(|part| {
        let (key, file) = part.split_once('=')?;
        is_key(key).then(|| (key, Path::new(file)))
    });
    parts.collect::<Option<_>>().filter(|_| !path.exists())
}

fn join(name: &str, parts: Vec<(&str, &Path)>) -> Result<Arrays, Failure> {
    let mut parsed = Vec::new();
    for (key, path) in parts {
        parsed.push((key.into(), Arrays::parse(&display_name(path), read_file(path)?)?));
    }
    Arrays::join(name, parsed)
}
