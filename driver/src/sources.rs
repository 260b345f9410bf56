//! Finds the Python files that a design's locations name, and the text of their lines.
//!
//! A design that the Python package saved has that text in it. For any other, the text comes from the
//! files. A design may be a stranger's and a report may be passed on, so a line is taken only from a
//! `.py` file, and only from the `def` of a function that the design has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use allo_sim_host::files::{decode, read_bounded};
use allo_sim_ir::{SourceLocation, SourceMap};
use allo_sim_mlir::Module;

/// No larger file is read.
const FILE_BYTES: u64 = 4 << 20;
/// Files after this many are not looked for.
const FILES: usize = 64;

/// The locations of `module`, which was read from `design`. Each file that is found gets its path from
/// the working directory.
pub fn source_map(module: &Module, design: &Path) -> SourceMap {
    let folder = design.parent().unwrap_or(Path::new(""));
    let mut files: BTreeMap<Arc<str>, Option<SourceFile>> = BTreeMap::new();
    let complete = |(position, location): (_, &SourceLocation)| {
        let may_look = files.len() < FILES;
        let find = || may_look.then(|| SourceFile::find(location, folder, module)).flatten();
        let mut location = location.clone();
        if let Some(file) = files.entry(Arc::clone(&location.file)).or_insert_with(find) {
            location.file = Arc::clone(&file.path);
            location.text = location.text.or_else(|| file.lines.get(&location.line).cloned());
        }
        (position, location)
    };
    module.locations().iter().map(complete).collect()
}

struct SourceFile {
    path: Arc<str>,
    /// The lines that may be shown, by number.
    lines: BTreeMap<u32, Arc<str>>,
}

impl SourceFile {
    /// The file of `location` is where the design says, or else it has moved along with the design.
    fn find(location: &SourceLocation, folder: &Path, module: &Module) -> Option<Self> {
        let name = &*location.file;
        let places = [folder.join(name), folder.join(location.file_name())];
        let path = places.into_iter().find(|path| is_python_file(path))?;
        let lines = match location.text {
            Some(_) => BTreeMap::new(),
            None => read_functions(&path, name, module).unwrap_or_default(),
        };
        Some(Self { path: from_working_directory(path).to_string_lossy().into(), lines })
    }
}

/// A link counts as what it leads to.
fn is_python_file(path: &Path) -> bool {
    let is_python = |real: PathBuf| real.extension().is_some_and(|it| it == "py") && real.is_file();
    path.canonicalize().is_ok_and(is_python)
}

fn from_working_directory(path: PathBuf) -> PathBuf {
    let inside = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    inside.unwrap_or(&path).to_owned()
}

/// The lines of the module's functions in the file at `path`, which the module calls `name`. If a
/// function is not on the line where the module has it, the file has changed, and none is given.
fn read_functions(path: &Path, name: &str, module: &Module) -> Option<BTreeMap<u32, Arc<str>>> {
    let text = decode(&read_bounded(path, FILE_BYTES).ok()?);
    let lines: Vec<&str> = text.lines().collect();
    let mut names = BTreeSet::new();
    for (function, location) in module.function_locations() {
        names.extend(python_names(function));
        if let Some(location) = location.filter(|it| &*it.file == name) {
            let defined = defined_name(lines.get((location.line as usize).checked_sub(1)?)?)?;
            python_names(function).find(|candidate| *candidate == defined)?;
        }
    }
    let (mut shown, mut def_indentation) = (BTreeMap::new(), None);
    for (number, line) in (1..).zip(lines) {
        let code = line.trim_start();
        let indentation = line.len() - code.len();
        // A signature of several lines may close at the indentation of its `def`.
        if !code.is_empty() && !code.starts_with(['#', ')']) {
            def_indentation = def_indentation.filter(|outer| indentation > *outer);
        }
        if defined_name(line).is_some_and(|defined| names.contains(defined)) {
            def_indentation.get_or_insert(indentation);
        }
        shown.extend(def_indentation.map(|_| (number, line.into())));
    }
    Some(shown)
}

/// What the Python may call `function`. Allo adds suffixes, as in `pe_0_1`.
fn python_names(function: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(function), |name| name.rsplit_once('_').map(|(stem, _)| stem))
}

fn defined_name(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("def ")?.split(['(', '[']).next().map(str::trim)
}
