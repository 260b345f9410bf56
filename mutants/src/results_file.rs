//! The results file: a line of JSON for the campaign, and then one for each mutant as it ends.
//!
//! The file is only ever appended to, so a process that is killed leaves at worst a torn last line. A run of
//! the same campaign under other conditions, as with one more tool, adds a first line of its own. Only
//! the results after the last such line count.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use allo_sim_ir::{Code, Diagnostic, Failure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Header, Record, Store};

const FORMAT: &str = "allo-sim-results";
const VERSION: u64 = 1;

pub(crate) struct ResultsFile {
    file: File,
    path: PathBuf,
    /// True if the file is in the cache, so that its failures are no failures of the campaign.
    is_in_cache: bool,
    /// What the file holds of this campaign, unless that is to be discarded.
    earlier: Option<StoredRun>,
}

struct StoredRun {
    header: Header,
    records: Vec<Record>,
    /// How many of the file's bytes are whole lines.
    length: u64,
}

/// The line that begins the results of one run.
#[derive(Serialize)]
struct FirstLine<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    header: &'a Header,
}

impl ResultsFile {
    /// Takes the file for this process, and changes nothing in it. One that has the results of another
    /// campaign is refused, unless the run is `fresh`.
    pub(crate) fn open(
        store: &Store,
        header: &Header,
        fresh: bool,
    ) -> Result<Option<Self>, Failure> {
        let mut file = match store {
            Store::Nowhere => return Ok(None),
            Store::File(path) => Self::at(path.clone(), false)?,
            Store::Cache(cache) => {
                let folder = cache.join(format!("campaigns-{VERSION}"));
                let (number, count) = (header.shard.number, header.shard.count);
                let path = folder.join(format!("{}-{number}-of-{count}.jsonl", header.fingerprint));
                let opened =
                    fs::create_dir_all(&folder).ok().and_then(|()| Self::at(path, true).ok());
                let Some(file) = opened else { return Ok(None) };
                file
            }
        };
        file.earlier.take_if(|_| fresh);
        file.check_campaign(header)?;
        Ok(Some(file))
    }

    /// Starts the run, whose `header` now has the control's results. Returns the records that need not be
    /// found again.
    pub(crate) fn begin(&mut self, header: &Header) -> Result<Vec<Record>, Failure> {
        self.check_stages(header)?;
        let Some(StoredRun { header: old, mut records, length }) = self.earlier.take() else {
            self.checked(truncate(&self.file, 0))?;
            return self.append(&print(header, &[])).map(|()| Vec::new());
        };
        self.checked(truncate(&self.file, length))?;
        // Another version may judge otherwise, and results that lack a stage are of no use once it runs.
        let is_reusable = old.tool == header.tool && old.stages_run() == header.stages_run();
        if !is_reusable {
            records.clear();
        }
        if !is_reusable || old.allow != header.allow {
            self.append(&print(header, &records))?;
        }
        records.retain(|record| !record.needs_retry());
        Ok(records)
    }

    pub(crate) fn add(&self, record: &Record) -> Result<(), Failure> {
        self.append(&line(&record.json(None)))
    }

    /// Ends a run in which every mutant has its result. The next run of a complete campaign is a new one.
    pub(crate) fn finish(self) {
        if self.is_in_cache {
            _ = truncate(&self.file, 0);
        }
    }

    fn check_campaign(&self, header: &Header) -> Result<(), Failure> {
        let Some(StoredRun { header: old, .. }) = &self.earlier else { return Ok(()) };
        let other = if old.shard != header.shard {
            format!("shard {}, and this run is shard {}", old.shard, header.shard)
        } else if old.fingerprint != header.fingerprint {
            "a campaign with other files or flags".into()
        } else {
            return Ok(());
        };
        let message = format!("{} has the results of {other}", self.path.display());
        let repair = "give --results another file, or add --fresh to discard them";
        Err(Diagnostic::error(Code::StaleResults, message, repair).invalid())
    }

    /// A tool that is missing or fails for once is no reason to drop what it has found.
    fn check_stages(&self, header: &Header) -> Result<(), Failure> {
        let Some(StoredRun { header: earlier, records, .. }) = &self.earlier else { return Ok(()) };
        let (before, now) = (earlier.stages_run(), header.stages_run());
        let is_lost = |stage: &str| before.contains(&stage) && !now.contains(&stage);
        match header.control.iter().find(|it| is_lost(&it.stage)) {
            Some(lost) if !records.is_empty() => {
                let message = format!(
                    "{} has results of the stage `{}`, which cannot run now: {}",
                    self.path.display(),
                    lost.stage,
                    lost.message.as_deref().unwrap_or_default()
                );
                let repair = "make it work, or add --fresh to start again without it";
                Err(Diagnostic::error(Code::StageNotRun, message, repair).invalid())
            }
            _ => Ok(()),
        }
    }

    fn at(path: PathBuf, is_in_cache: bool) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let refuse = |why: &dyn std::fmt::Display| {
            let repair = "give --results a file of its own, in a folder that you may write to";
            Diagnostic::error(Code::UnwritableFile, format!("cannot write {name}: {why}"), repair)
                .invalid()
        };
        let opened = File::options().read(true).append(true).create(true).open(&path);
        let (mut file, mut bytes) = (opened.map_err(|it| refuse(&it))?, Vec::new());
        // Some shared file systems have no locks, which is no reason to stop.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(refuse(&"another campaign is writing it"));
        }
        if file.metadata().is_ok_and(|it| it.is_file()) {
            file.read_to_end(&mut bytes).map_err(|it| refuse(&it))?;
        }
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let opening = format!(r#"{{"format":"{FORMAT}""#);
        let is_blank = whole == 0 && bytes.iter().zip(opening.as_bytes()).all(|(a, b)| a == b);
        let earlier = match parse(&name, &String::from_utf8_lossy(&bytes[..whole])) {
            Err(failure) if !is_blank && !is_in_cache => return Err(failure),
            earlier => earlier.ok(),
        };
        // A first line alone is no result.
        let has_results = bytes[..whole].iter().filter(|&&byte| byte == b'\n').count() > 1;
        let earlier = earlier.filter(|_| has_results);
        let earlier =
            earlier.map(|(header, records)| StoredRun { header, records, length: whole as u64 });
        Ok(Self { file, path, is_in_cache, earlier })
    }

    fn append(&self, lines: &str) -> Result<(), Failure> {
        self.checked((&self.file).write_all(lines.as_bytes()))
    }

    fn checked(&self, result: io::Result<()>) -> Result<(), Failure> {
        let failed =
            |error| Failure::Internal(format!("cannot write {}: {error}", self.path.display()));
        if self.is_in_cache { Ok(()) } else { result.map_err(failed) }
    }
}

/// A campaign that is complete, or never began, leaves nothing in the cache.
impl Drop for ResultsFile {
    fn drop(&mut self) {
        if self.is_in_cache && self.file.metadata().is_ok_and(|it| it.len() == 0) {
            _ = fs::remove_file(&self.path);
        }
    }
}

pub(crate) fn print(header: &Header, records: &[Record]) -> String {
    let mut text = line(&FirstLine { format: FORMAT, version: VERSION, header });
    text.extend(records.iter().map(|record| line(&record.json(None))));
    text
}

/// Returns the last run's header, and its records in order. A line that cannot be read is skipped, and
/// of two for one mutant the later counts.
pub(crate) fn parse(name: &str, content: &str) -> Result<(Header, Vec<Record>), Failure> {
    let bad = |why: String, repair| {
        Diagnostic::error(Code::BadResults, format!("{name} {why}"), repair).invalid()
    };
    let repair = "name a file that `mutate --results` or `--shard` writes";
    let foreign = || bad("holds no results of a campaign".into(), repair);
    let read = |line| serde_json::from_str(line).unwrap_or(Value::Null);
    let is_first = |line: &Value| line["format"] == FORMAT;
    let mut lines = content.lines().map(read);
    let (mut first, mut rest) = (lines.next().filter(is_first).ok_or_else(foreign)?, Vec::new());
    for line in lines {
        if is_first(&line) {
            (first, rest) = (line, Vec::new());
        } else {
            rest.push(line);
        }
    }
    if first["version"] != VERSION {
        let why = format!(
            "has version {}, and this allo-sim reads only version {VERSION}",
            first["version"]
        );
        return Err(bad(why, "use the allo-sim that wrote it"));
    }
    let header = Header::deserialize(first).map_err(|_| foreign())?;
    let records = rest.into_iter().filter_map(|line| Record::deserialize(line).ok());
    let records = records.filter(|it| it.index < header.total && header.shard.has(it.index));
    let records: BTreeMap<usize, Record> = records.map(|it| (it.index, it)).collect();
    Ok((header, records.into_values().collect()))
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string") + "\n"
}

/// Shortens `file`. A device, which has no length, is left alone.
fn truncate(file: &File, length: u64) -> io::Result<()> {
    if file.metadata()?.len() > length { file.set_len(length) } else { Ok(()) }
}
