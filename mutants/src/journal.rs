//! The results file: a line of JSON for the campaign, and then one for each mutant as it ends.
//!
//! It is only ever appended to, so a process that is killed leaves at worst a torn last line.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use allo_sim_ir::{Diagnostic, Failure};
use serde_json::{Value, json};

use crate::record::{number, text};
use crate::{Evidence, Header, Record, Shard, Store};

const FORMAT: &str = "allo-sim-results";
const VERSION: u64 = 1;

pub(crate) struct Journal {
    file: File,
    path: PathBuf,
    /// It is in the cache, so its failures are no failures of the campaign.
    is_private: bool,
    /// What it held, and how many of its bytes are whole lines.
    earlier: Option<(Header, Vec<Record>, u64)>,
    /// It held the results of something else.
    pub(crate) was_stale: bool,
}

impl Journal {
    /// Takes the file for this process, and drops what it has of any other campaign.
    pub(crate) fn open(store: &Store, header: &Header) -> Result<Option<Self>, Failure> {
        match store {
            Store::Nowhere => Ok(None),
            Store::File(path) => Self::at(path.clone(), false, header).map(Some),
            Store::Cache(cache) => {
                let folder = cache.join(format!("campaigns-{VERSION}"));
                let (number, count) = (header.shard.number(), header.shard.count());
                let path = folder.join(format!("{}-{number}-of-{count}.jsonl", header.fingerprint));
                Ok(fs::create_dir_all(&folder)
                    .ok()
                    .and_then(|()| Self::at(path, true, header).ok()))
            }
        }
    }

    /// Gives the results that need not be found again. `header` now has the control's.
    pub(crate) fn begin(&mut self, header: &Header, fresh: bool) -> Result<Vec<Record>, Failure> {
        if !fresh {
            self.check_stages(header)?;
        }
        // Results that lack a stage are of no use once that stage can run.
        let earlier =
            self.earlier.take().filter(|it| !fresh && it.0.stages_run() == header.stages_run());
        let (mut records, length) = earlier.map_or((Vec::new(), 0), |it| (it.1, it.2));
        self.checked(cut(&self.file, length))?;
        if length == 0 {
            self.write(&first_line(header))?;
        }
        records.retain(|it| !it.is_unsettled());
        Ok(records)
    }

    pub(crate) fn add(&self, record: &Record) -> Result<(), Failure> {
        self.write(&record.to_json())
    }

    /// Once every mutant has its result. The next run of a complete campaign is a new one.
    pub(crate) fn finish(self) {
        if self.is_private {
            _ = cut(&self.file, 0);
        }
    }

    /// A tool that is missing or fails for once is no reason to drop what it has found.
    fn check_stages(&self, header: &Header) -> Result<(), Failure> {
        let Some((earlier, records, _)) = &self.earlier else { return Ok(()) };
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
                Err(Diagnostic::error("stage-not-run", message, repair).invalid())
            }
            _ => Ok(()),
        }
    }

    fn at(path: PathBuf, is_private: bool, header: &Header) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let refuse = |why: &dyn std::fmt::Display| {
            let repair = "give --results a file of its own, in a folder that you may write to";
            Diagnostic::error("unwritable-file", format!("cannot write {name}: {why}"), repair)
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
            Err(failure) if !is_blank && !is_private => return Err(failure),
            earlier => earlier.ok(),
        };
        let is_ours =
            |old: &Header| (&old.fingerprint, old.shard) == (&header.fingerprint, header.shard);
        let was_stale = earlier.as_ref().is_some_and(|it| !is_ours(&it.0));
        if was_stale {
            cut(&file, 0).map_err(|it| refuse(&it))?;
        }
        let earlier =
            earlier.filter(|_| !was_stale).map(|(header, records)| (header, records, whole as u64));
        Ok(Self { file, path, is_private, earlier, was_stale })
    }

    fn write(&self, line: &Value) -> Result<(), Failure> {
        self.checked((&self.file).write_all(format!("{line}\n").as_bytes()))
    }

    fn checked(&self, result: io::Result<()>) -> Result<(), Failure> {
        let failed =
            |error| Failure::Internal(format!("cannot write {}: {error}", self.path.display()));
        if self.is_private { Ok(()) } else { result.map_err(failed) }
    }
}

/// A campaign that is complete, or never began, leaves nothing in the cache.
impl Drop for Journal {
    fn drop(&mut self) {
        if self.is_private && self.file.metadata().is_ok_and(|it| it.len() == 0) {
            _ = fs::remove_file(&self.path);
        }
    }
}

pub(crate) fn print(header: &Header, records: &[Record]) -> String {
    let lines = [first_line(header)].into_iter().chain(records.iter().map(Record::to_json));
    lines.map(|line| format!("{line}\n")).collect()
}

/// The records are in order. A line that cannot be read is as one that was never written, and of
/// two for one mutant the later counts.
pub(crate) fn parse(name: &str, content: &str) -> Result<(Header, Vec<Record>), Failure> {
    let bad = |why: String, repair| {
        Diagnostic::error("bad-results", format!("{name} {why}"), repair).invalid()
    };
    let foreign = || {
        bad(
            "holds no results of a campaign".into(),
            "name a file that `mutate --results` or `--shard` writes",
        )
    };
    let mut lines = content.lines().map(|line| serde_json::from_str(line).unwrap_or(Value::Null));
    let first = lines.next().filter(|it| it["format"] == FORMAT).ok_or_else(foreign)?;
    if first["version"] != VERSION {
        let why = format!(
            "has version {}, and this allo-sim reads only version {VERSION}",
            first["version"]
        );
        return Err(bad(why, "use the allo-sim that wrote it"));
    }
    let header = read_header(&first).ok_or_else(foreign)?;
    let records = lines.filter_map(|it| Record::from_json(&it));
    let records = records.filter(|it| it.index < header.total && header.shard.has(it.index));
    let records: BTreeMap<usize, Record> = records.map(|it| (it.index, it)).collect();
    Ok((header, records.into_values().collect()))
}

fn first_line(header: &Header) -> Value {
    json!({
        "format": FORMAT,
        "version": VERSION,
        "fingerprint": header.fingerprint,
        "shard": header.shard.to_string(),
        "total": header.total,
        "campaign": header.campaign,
        "flags": header.flags,
        "design": header.design,
        "top": header.top,
        "stages": header.stages,
        "control": Evidence::all_to_json(&header.control),
    })
}

fn read_header(line: &Value) -> Option<Header> {
    let texts = |key: &str| line[key].as_array()?.iter().map(text).collect::<Option<Vec<_>>>();
    Some(Header {
        fingerprint: text(&line["fingerprint"])?,
        shard: line["shard"].as_str()?.parse::<Shard>().ok()?,
        total: number(&line["total"])?,
        campaign: text(&line["campaign"])?,
        flags: texts("flags")?,
        design: text(&line["design"])?,
        top: text(&line["top"]),
        stages: texts("stages")?,
        control: Evidence::all_from_json(&line["control"])?,
    })
}

/// A device, which has no length, is left alone.
fn cut(file: &File, length: u64) -> io::Result<()> {
    if file.metadata()?.len() > length { file.set_len(length) } else { Ok(()) }
}
