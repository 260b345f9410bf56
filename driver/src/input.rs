//! A design, directives or arrays that a job reads: a file, or contents that are in memory already.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use allo_sim_host::Digest;
use allo_sim_host::files::{decode, display_name, read_at_most, read_file};
use allo_sim_ir::{Data, Failure, limits};
use allo_sim_testbench::{Arrays, Role, Slot, stream_key};

type IsKey<'a> = &'a dyn Fn(&str) -> bool;

/// Messages call an input that is in memory by its `name`. If that is the path of the file that it was
/// read from, no output may replace the file.
#[derive(Clone)]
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
pub enum CallArrays {
    /// The contents of a file of arrays, which are parsed when they are first used.
    Saved { bytes: Vec<u8>, parsed: OnceLock<Arrays> },
    /// Arguments or outputs, laid out as the design has them.
    Values(Vec<(Slot, Data)>),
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
        let outputs = values.iter().filter(|(slot, _)| slot.role != Role::Scalar);
        outputs.clone().find(|(_, data)| !data.is_empty())?;
        Some(Self::from_arrays(name, CallArrays::Values(outputs.cloned().collect())))
    }

    /// Reads a file of arrays now, and calls it `name` from then on.
    pub fn load_arrays(name: impl Into<PathBuf>, path: &Path) -> Result<Self, Failure> {
        let saved = CallArrays::Saved { bytes: read_file(path)?, parsed: OnceLock::new() };
        Ok(Self::from_arrays(name, saved))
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
            Self::Arrays { .. } => Err(Failure::Internal(format!("{} is no text", self.name()))),
        }
    }

    /// The files that an input of arrays stands for.
    pub(crate) fn array_paths(&self) -> Vec<PathBuf> {
        match parts(self.path()) {
            Some(parts) => parts.into_iter().map(|(_, path)| path.into()).collect(),
            None => vec![self.path().into()],
        }
    }

    /// A file with one unnamed array stands for the one of `slots` that it is named after, if any.
    pub(crate) fn arrays(&self, slots: &[Slot]) -> Result<Arrays, Failure> {
        let is_key = |key: &str| Slot::find(slots, key).is_some();
        self.arrays_named(slots, &is_key, &is_key)
    }

    /// The same, with the keys that a file may be named after if it is `alone`, and if it is `listed`.
    pub(crate) fn arrays_named(
        &self,
        slots: &[Slot],
        alone: IsKey<'_>,
        listed: IsKey<'_>,
    ) -> Result<Arrays, Failure> {
        let name = &self.name();
        let mut arrays = match self {
            Self::File(path) => match parts(path) {
                Some(parts) => join(name, parts, listed)?,
                None => Arrays::parse(name, read_file(path)?)?,
            },
            Self::Text { text, .. } => Arrays::parse(name, text.as_bytes().to_vec())?,
            Self::Arrays { arrays, .. } => arrays.get(name, slots)?,
        };
        name_after(&mut arrays, self.path(), alone);
        Ok(arrays)
    }
}

impl Default for Input {
    fn default() -> Self {
        Self::File(PathBuf::new())
    }
}

impl PartialEq for CallArrays {
    fn eq(&self, other: &Self) -> bool {
        self.add_to(Digest::default()).finish() == other.add_to(Digest::default()).finish()
    }
}

impl CallArrays {
    fn get(&self, name: &str, slots: &[Slot]) -> Result<Arrays, Failure> {
        match self {
            Self::Values(values) => Ok(Arrays::of(name, values)),
            Self::Saved { bytes, parsed } => match parsed.get() {
                Some(arrays) => Ok(arrays.clone()),
                None => {
                    let mut arrays = Arrays::parse(name, bytes.clone())?;
                    arrays.unpack(slots);
                    Ok(parsed.get_or_init(|| arrays).clone())
                }
            },
        }
    }

    pub fn add_to(&self, digest: Digest) -> Digest {
        match self {
            Self::Saved { bytes, .. } => digest.with(bytes),
            Self::Values(values) => values.iter().fold(digest, |digest, (slot, data)| {
                digest.with(format!("{:?}", slot.shape)).with(data.bytes())
            }),
        }
    }
}

/// Splits a list such as `arg0=a.npy,streams.npz` into its files and their keys, unless a file has that
/// very name.
pub(crate) fn parts(path: &Path) -> Option<Vec<(Option<&str>, &Path)>> {
    let is_key = |key: &str| {
        let name = key.strip_prefix(&stream_key("")).unwrap_or(key);
        name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let parts = path.to_str()?.split(',').map(|part| match part.split_once('=') {
        Some((key, file)) if is_key(key) => (Some(key), Path::new(file)),
        _ => (None, Path::new(part)),
    });
    let parts = Vec::from_iter(parts);
    (!matches!(parts[..], [(None, _)]) && !path.exists()).then_some(parts)
}

/// Names the one array of a file after that file, if `is_key` takes the name.
fn name_after(arrays: &mut Arrays, path: &Path, is_key: IsKey<'_>) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    if is_key(&stem) {
        arrays.name_after(&stem);
    }
}

fn join(
    name: &str,
    parts: Vec<(Option<&str>, &Path)>,
    is_key: IsKey<'_>,
) -> Result<Arrays, Failure> {
    let mut parsed = Vec::new();
    for (key, path) in parts {
        let mut arrays = Arrays::parse(&display_name(path), read_file(path)?)?;
        name_after(&mut arrays, path, is_key);
        parsed.push((key.map(String::from), arrays));
    }
    Arrays::join(name, parsed)
}
