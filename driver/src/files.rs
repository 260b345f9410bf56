//! Reading and writing the user's files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use allo_sim_ir::{Diagnostic, Failure, limits};
use allo_sim_testbench::{Arrays, Format, Slot};

use crate::Held;

const ARRAY_FILE_BYTES: u64 = 4 << 30;

/// Checks, before any work is done, that each of `outputs` can be written, and that none is another
/// of them or one of `inputs`.
pub fn check_outputs(inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<(), Failure> {
    if outputs.is_empty() {
        return Ok(());
    }
    let inputs = inputs.iter().filter_map(|path| fs::canonicalize(path).ok());
    let mut taken: BTreeMap<_, _> = inputs.map(|it| (it, "is read by this command")).collect();
    for output in outputs {
        let Some(target) = replaceable(output).map_err(|it| unwritable(output, &it))? else {
            continue;
        };
        if let Some(role) = taken.insert(target, "is another output") {
            let message = format!("cannot write {}: that file {role}", output.display());
            let repair = "give each output a name of its own";
            return Err(Diagnostic::error("output-collision", message, repair).invalid());
        }
    }
    Ok(())
}

/// All of a file of any kind.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Failure> {
    read(&Held::new(), path, ARRAY_FILE_BYTES)
}

/// Afterwards `path` holds either all of `bytes` or what it held before.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_all(&[(path, bytes)])
}

/// Writes `files` in `folder`, which is made if need be, and gives their paths. None of them may be
/// one of `inputs`. Other files there stay.
pub(crate) fn write_folder(
    folder: &Path,
    files: &BTreeMap<String, String>,
    inputs: &[PathBuf],
) -> Result<Vec<PathBuf>, Failure> {
    fs::create_dir_all(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            let message = format!("cannot write in {}: it is not a folder", folder.display());
            Diagnostic::error("unwritable-file", message, "name a folder, new or old").invalid()
        }
        _ => unwritable(folder, &error),
    })?;
    let paths: Vec<PathBuf> = files.keys().map(|name| folder.join(name)).collect();
    check_outputs(inputs, &paths)?;
    let files = paths.iter().zip(files.values()).map(|(path, text)| (&**path, text.as_bytes()));
    write_all(&files.collect::<Vec<_>>())?;
    Ok(paths)
}

/// As one word of a POSIX shell.
pub fn shell_word(word: &str) -> String {
    match word.chars().all(|c| c.is_alphanumeric() || "_/=.,%-".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

pub(crate) fn display_name(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub(crate) fn read_text(held: &Held, path: &Path) -> Result<String, Failure> {
    allo_sim_ir::decode(&read(held, path, limits::FILE_BYTES as u64)?)
}

/// A file with one unnamed array is the one of `slots` that the file is named after, if any.
pub(crate) fn read_arrays(held: &Held, path: &Path, slots: &[Slot]) -> Result<Arrays, Failure> {
    let parse = |path| Arrays::parse(&display_name(path), read(held, path, ARRAY_FILE_BYTES)?);
    if let Some(parts) = keyed_parts(path).filter(|_| !held.contains_key(path)) {
        let parts = parts.into_iter().map(|(key, path)| Ok((key.into(), parse(path)?)));
        return Arrays::join(&display_name(path), parts.collect::<Result<_, Failure>>()?);
    }
    let mut arrays = parse(path)?;
    arrays.name_after(&path.file_stem().unwrap_or_default().to_string_lossy(), slots);
    Ok(arrays)
}

/// The parts of `arg0=a.npy,arg1=b.npy`, unless a file has that very name.
pub(crate) fn keyed_parts(path: &Path) -> Option<Vec<(&str, &Path)>> {
    let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let parts = path.to_str()?.split(',').map(|part| {
        part.split_once('=').filter(|(key, _)| is_key(key)).map(|(key, it)| (key, Path::new(it)))
    });
    parts.collect::<Option<_>>().filter(|_| !path.exists())
}

pub(crate) fn format_of(output: &Path) -> Format {
    match output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => Format::Json,
        Some("npy") => Format::Npy,
        _ => Format::Npz,
    }
}

/// A file that is being written under another name. It is removed unless it is published.
pub(crate) struct Draft {
    path: PathBuf,
    /// Its name for now, and the file that it will replace. A device or a pipe is written directly.
    rename: Option<(tempfile::TempPath, PathBuf)>,
}

impl Draft {
    pub(crate) fn create(path: &Path) -> Result<(Self, File), Failure> {
        let create = || {
            let Some(target) = replaceable(path)? else { return Ok((None, File::create(path)?)) };
            let folder = target.parent().expect("a file is in a folder");
            // `File::create_new` follows the umask, where a plain temporary file would be private.
            let mut draft = tempfile::Builder::new();
            let draft = draft.prefix(".allo-sim").make_in(folder, |it| File::create_new(it))?;
            if let Ok(old) = fs::metadata(&target) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            let (file, name) = draft.into_parts();
            Ok((Some((name, target)), file))
        };
        let (rename, file) = create().map_err(|error| unwritable(path, &error))?;
        Ok((Self { path: path.into(), rename }, file))
    }

    pub(crate) fn failed(&self, error: &io::Error) -> Failure {
        unwritable(&self.path, error)
    }

    /// Gives the file its name, and returns that.
    pub(crate) fn publish(self) -> Result<PathBuf, Failure> {
        if let Some((name, target)) = self.rename {
            name.persist(target).map_err(|it| unwritable(&self.path, &it.error))?;
        }
        Ok(self.path)
    }
}

/// No file takes its name until all have been written.
fn write_all(files: &[(&Path, &[u8])]) -> Result<(), Failure> {
    let mut drafts = Vec::new();
    for &(path, bytes) in files {
        let (draft, mut file) = Draft::create(path)?;
        file.write_all(bytes).map_err(|error| draft.failed(&error))?;
        drafts.push(draft);
    }
    drafts.into_iter().try_for_each(|draft| draft.publish().map(drop))
}

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn read(held: &Held, path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    let read = || -> io::Result<Option<Vec<u8>>> {
        let (source, length): (Box<dyn Read>, u64) = if let Some(bytes) = held.get(path) {
            (Box::new(&bytes[..]), bytes.len() as u64)
        } else if is_standard_input(path) {
            (Box::new(io::stdin().lock()), 0)
        } else {
            let file = File::open(path)?;
            let length = file.metadata()?.len();
            (Box::new(file), length)
        };
        if length > limit {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(length as usize);
        let length = source.take(limit + 1).read_to_end(&mut bytes)?;
        Ok((length as u64 <= limit).then_some(bytes))
    };
    let name = display_name(path);
    let diagnostic = match read() {
        Ok(Some(bytes)) => return Ok(bytes),
        Ok(None) => Diagnostic::error(
            "file-too-large",
            format!("{name} is past the limit of {} MiB for this kind of file", limit >> 20),
            "check that this is the right file",
        ),
        Err(error) => Diagnostic::error(
            "unreadable-file",
            format!("cannot read {name}: {error}"),
            "give the path of a file that exists and that you may read",
        ),
    };
    Err(diagnostic.invalid())
}

/// The file that a new one must be renamed to, with links followed. A device or a pipe has none,
/// and is written directly.
fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    if is_standard_input(path) {
        return Err(io::Error::other("standard output carries the report"));
    }
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(None),
        Ok(found) if found.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(_) => fs::canonicalize(path).map(Some),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(error) => {
            let path = std::path::absolute(path)?;
            let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            match path.parent().zip(path.file_name()) {
                Some((folder, name)) if !names_folder => {
                    Ok(Some(folder.canonicalize()?.join(name)))
                }
                _ => Err(error),
            }
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    let message = format!("cannot write {}: {error}", path.display());
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            Failure::Internal(message)
        }
        _ => {
            let repair = "name a file in a folder that exists and that you may write to";
            Diagnostic::error("unwritable-file", message, repair).invalid()
        }
    }
}
