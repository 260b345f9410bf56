//! Builds the C++ that is printed for an HLS tool, and makes calls on it with its units running together.
//!
//! One unit runs at a time, until it waits or a probe fails, so a run is repeatable. Units that
//! keep polling are a deadlock if the simulator proves that call stuck. A call in which the
//! simulator finds a fault or a livelock is not made.

mod build;
mod session;

use std::collections::BTreeMap;
use std::path::PathBuf;

use allo_sim_emit::HlsProject;
use allo_sim_ir::StreamId;

/// C++ that is ready to be built against runtime.h.
pub struct Program {
    /// The design and the function that makes the calls.
    pub(crate) whole: String,
    /// The headers of its own, by their names.
    pub(crate) files: BTreeMap<String, String>,
    /// Further flags for the compiler, with spaces between them.
    pub(crate) flags: &'static str,
    /// The vendor's headers of numbers that it includes.
    pub(crate) headers: Vec<&'static str>,
    /// The size of all arrays that its functions keep on their stacks.
    pub(crate) local_bytes: usize,
    /// With none, its units and streams have the design's numbers.
    pub(crate) numbering: Option<Numbering>,
}

/// What the numbers of a program stand for, if it gives its streams and processes one series of its own.
#[derive(Clone, Debug)]
pub(crate) struct Numbering {
    pub(crate) streams: Vec<Option<StreamId>>,
    pub(crate) names: Vec<String>,
}

/// C++ that is ready to run.
#[derive(Debug)]
pub struct CppModel {
    /// True if the program was in the cache, so nothing was built.
    pub cached: bool,
    program: PathBuf,
    local_bytes: usize,
    numbering: Option<Numbering>,
}

/// One call of a [`CppModel`].
pub struct CppCall {
    pub call: crate::Call,
    /// The waits of a deadlock that concern nothing in the design, in the C++'s names.
    pub other_waits: Vec<OtherWait>,
}

pub struct OtherWait {
    pub process: String,
    /// The process that must end first, or else the stream that is not ready.
    pub awaited: String,
}

impl From<&HlsProject> for Program {
    fn from(project: &HlsProject) -> Self {
        let mut files = project.files.clone();
        files.retain(|name, _| name.ends_with(".h"));
        Self {
            whole: project.concurrent.clone(),
            files,
            flags: "",
            headers: project.headers.clone(),
            local_bytes: project.local_bytes,
            numbering: None,
        }
    }
}
