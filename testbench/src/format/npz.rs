//! numpy's format for several arrays: a zip archive of .npy files.

use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use allo_sim_ir::Data;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{Content, Contents, npy};
use crate::Slot;

/// One file of an archive, still packed.
#[derive(Clone)]
pub(super) struct Member {
    archive: ZipArchive<Cursor<Arc<[u8]>>>,
    index: usize,
}

impl Member {
    pub(super) fn open(&mut self) -> Result<impl Read, String> {
        self.archive.by_index(self.index).map_err(|error| error.to_string())
    }
}

pub(super) fn contents(bytes: Vec<u8>) -> Result<Contents, String> {
    let broken = |error| format!("the archive is damaged or cut short ({error})");
    let archive = ZipArchive::new(Cursor::new(Arc::from(bytes))).map_err(broken)?;
    let mut entries = Vec::new();
    for (index, name) in archive.file_names().enumerate() {
        // A folder of .npy files that was zipped has the archiver's own files.
        let own = name.rsplit('/').next().unwrap_or_default();
        if !own.is_empty() && !own.starts_with('.') {
            let key = Some(name.strip_suffix(".npy").unwrap_or(name).into());
            let content = Content::Member(Member { archive: archive.clone(), index });
            entries.push((key, content));
        }
    }
    Ok(entries)
}

/// An uncompressed archive, as `np.savez` writes one. The same arrays always give the same bytes.
pub(super) fn write(outputs: &[(&Slot, &Data)]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (slot, data) in outputs {
        let bytes = npy::write(slot, data);
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .large_file(bytes.len() >= u32::MAX as usize);
        archive.start_file(format!("{}.npy", slot.key), options)?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
