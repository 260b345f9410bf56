//! The list of the files that `emit` wrote in a folder, with their digests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_host::files;
use allo_sim_ir::{Code, Diagnostic, Failure};
use serde::{Deserialize, Serialize};

const NAME: &str = ".emitted.json";
const FORMAT: &str = "allo-sim-emitted";
const VERSION: u64 = 1;

#[derive(Deserialize, Serialize)]
pub(super) struct Manifest {
    format: String,
    version: u64,
    pub(super) top: String,
    /// The digest of the design's text and top.
    pub(super) design: String,
    /// Each file of the folder, by its name.
    pub(super) files: BTreeMap<String, EmittedFile>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct EmittedFile {
    pub(super) family: Family,
    pub(super) digest: String,
}

/// Targets whose files serve one purpose, so that a folder has the files of only one of them.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Family {
    Hls,
    Verilog,
}

impl Manifest {
    pub(super) fn new(top: String, design: String) -> Self {
        Self { format: FORMAT.into(), version: VERSION, top, design, files: BTreeMap::new() }
    }

    /// A folder with no manifest has an empty one.
    pub(super) fn read(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join(NAME);
        let Some(bytes) = files::existing(&path)? else {
            return Ok(Self::new(String::new(), String::new()));
        };
        serde_json::from_slice(&bytes).ok().filter(Self::is_valid).ok_or_else(|| {
            let message =
                format!("{} is no list of emitted files that this allo-sim reads", path.display());
            let repair = "give -o another folder, or move that file away";
            Diagnostic::error(Code::OutputExists, message, repair).invalid()
        })
    }

    pub(super) fn has(&self, family: Family) -> bool {
        self.files.values().any(|file| file.family == family)
    }

    pub(super) fn to_file(&self, folder: &Path) -> (PathBuf, Vec<u8>) {
        let text = serde_json::to_string_pretty(self).expect("every key is a string");
        (folder.join(NAME), (text + "\n").into_bytes())
    }

    fn is_valid(&self) -> bool {
        // Listed files may be removed, so none may lie outside the folder.
        let is_in_folder = |name: &String| Path::new(name).file_name() == Some(name.as_ref());
        self.format == FORMAT && self.version == VERSION && self.files.keys().all(is_in_folder)
    }
}
