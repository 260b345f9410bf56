//! The list of the files that `emit` wrote in a folder, with their digests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use allo_sim_host::files;
use allo_sim_ir::{Code, Diagnostic, Failure};
use serde_json::{Map, Value, json};

use super::Family;

const NAME: &str = ".emitted.json";
const FORMAT: &str = "allo-sim-emitted";
const VERSION: u64 = 1;

#[derive(Default)]
pub(super) struct Manifest {
    pub(super) top: String,
    /// The digest of the design's text and top.
    pub(super) design: String,
    /// Each file of the folder, by its name.
    pub(super) files: BTreeMap<String, Entry>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) family: Family,
    pub(super) digest: String,
}

impl Manifest {
    pub(super) fn new(top: String, design: String) -> Self {
        Self { top, design, files: BTreeMap::new() }
    }

    /// A folder with no manifest has an empty one.
    pub(super) fn read(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join(NAME);
        let Some(bytes) = files::existing(&path)? else { return Ok(Self::default()) };
        Self::parse(&bytes).ok_or_else(|| {
            let message =
                format!("{} is no list of emitted files that this allo-sim reads", path.display());
            let repair = "give -o another folder, or move that file away";
            Diagnostic::error(Code::OutputExists, message, repair).invalid()
        })
    }

    pub(super) fn has(&self, family: Family) -> bool {
        self.files.values().any(|entry| entry.family == family)
    }

    pub(super) fn to_file(&self, folder: &Path) -> (PathBuf, Vec<u8>) {
        let entries = self.files.iter().map(|(name, Entry { family, digest })| {
            (name.clone(), json!({"family": family.name(), "digest": digest}))
        });
        let files: Map<_, _> = entries.collect();
        let whole = json!({
            "format": FORMAT,
            "version": VERSION,
            "top": self.top,
            "design": self.design,
            "files": files,
        });
        (folder.join(NAME), format!("{whole:#}\n").into_bytes())
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let whole: Value = serde_json::from_slice(bytes).ok()?;
        if whole["format"] != FORMAT || whole["version"] != VERSION {
            return None;
        }
        let mut manifest =
            Self::new(whole["top"].as_str()?.into(), whole["design"].as_str()?.into());
        for (name, entry) in whole["files"].as_object()? {
            // Listed files may be removed, so none may lie outside the folder.
            if Path::new(name).file_name()? != name.as_str() {
                return None;
            }
            let family = Family::ALL.into_iter().find(|family| entry["family"] == family.name())?;
            let digest = entry["digest"].as_str()?.into();
            manifest.files.insert(name.clone(), Entry { family, digest });
        }
        Some(manifest)
    }
}
