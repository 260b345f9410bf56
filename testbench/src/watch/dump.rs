//! Signals in scopes, written as VCD or FST. Neither file has a date, so equal runs give equal bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};

use fst_writer::{
    FstBodyWriter, FstFileType, FstHeaderWriter, FstInfo, FstScopeType, FstSignalId, FstSignalType,
    FstVarDirection, FstVarType, FstWriteError,
};

const WRITER: &str = "allo-sim";
/// An FST file is written in blocks of about this size.
const BLOCK_BYTES: usize = 8 << 20;
/// FST allows a name 512 bytes.
const LONGEST_NAME: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveFormat {
    Vcd,
    Fst,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) signals: Vec<Signal>,
    /// The inner scopes by the author's names, which may be any text.
    pub(super) scopes: BTreeMap<String, Scope>,
}

pub(super) struct Signal {
    /// Signals are numbered from 0, in any order.
    pub(super) index: usize,
    /// Any text.
    pub(super) name: String,
    pub(super) width: u32,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Bits,
    Signed,
    /// The value is the bits of an `f64`.
    Real,
}

pub(super) struct Dump {
    body: Body,
    levels: Vec<Level>,
    /// The signals that have been set since changes were last written.
    touched: Vec<usize>,
    digits: Vec<u8>,
}

enum Body {
    Vcd(BufWriter<File>, Vec<String>),
    Fst(Box<FstBodyWriter<BufWriter<File>>>, Vec<FstSignalId>),
}

/// A value with no words is unknown.
#[derive(Clone, Default)]
struct Level {
    width: u32,
    kind: Kind,
    value: Vec<u64>,
    written: Option<Vec<u64>>,
}

enum Declaration<'a> {
    Enter(String),
    Signal(String, &'a Signal),
    Leave,
}

impl Dump {
    pub(super) fn new(
        format: WaveFormat,
        file: File,
        root: &Scope,
        signals: usize,
    ) -> io::Result<Self> {
        let mut declarations = Vec::new();
        root.declare(&mut declarations);
        let mut levels = vec![Level::default(); signals];
        for declaration in &declarations {
            if let Declaration::Signal(_, signal) = declaration {
                (levels[signal.index].width, levels[signal.index].kind) =
                    (signal.width, signal.kind);
            }
        }
        let out = BufWriter::with_capacity(1 << 16, file);
        let body = match format {
            WaveFormat::Vcd => vcd_header(out, &declarations)?,
            WaveFormat::Fst => fst_header(out, &declarations).map_err(plain)?,
        };
        Ok(Self { body, levels, touched: (0..signals).collect(), digits: Vec::new() })
    }

    /// Sets a signal. If it gets several values at one time, the last counts.
    pub(super) fn set(&mut self, signal: usize, value: Option<&[u64]>) {
        let (level, value) = (&mut self.levels[signal], value.unwrap_or_default());
        if level.value != value {
            value.clone_into(&mut level.value);
            self.touched.push(signal);
        }
    }

    pub(super) fn write_changes(&mut self, time: u64) -> io::Result<()> {
        let Self { body, levels, touched, digits } = self;
        touched.sort_unstable();
        let mut is_first = true;
        for signal in touched.drain(..) {
            let Level { width, kind, value, written } = &mut levels[signal];
            if written.as_ref() == Some(value) {
                continue;
            }
            written.get_or_insert_default().clone_from(value);
            if std::mem::take(&mut is_first) {
                body.time(time)?;
            }
            if *kind == Kind::Real {
                body.change_real(
                    signal,
                    value.first().map_or(f64::NAN, |&bits| f64::from_bits(bits)),
                )?;
                continue;
            }
            let digit = |bit: usize| match value.get(bit / 64) {
                Some(word) => b'0' + (word >> (bit % 64) & 1) as u8,
                None => b'x',
            };
            digits.clear();
            digits.extend((0..*width as usize).rev().map(digit));
            body.change(signal, digits)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self, time: u64) -> io::Result<()> {
        self.body.time(time)?;
        match self.body {
            Body::Vcd(mut out, _) => out.flush(),
            Body::Fst(out, _) => out.finish().map_err(plain)?.flush(),
        }
    }
}

impl Body {
    fn time(&mut self, time: u64) -> io::Result<()> {
        match self {
            Body::Vcd(out, _) => writeln!(out, "#{time}"),
            Body::Fst(out, _) => {
                if out.size() > BLOCK_BYTES {
                    out.flush().map_err(plain)?;
                }
                out.time_change(time).map_err(plain)
            }
        }
    }

    fn change_real(&mut self, signal: usize, value: f64) -> io::Result<()> {
        match self {
            Body::Vcd(out, codes) => writeln!(out, "r{value:?} {}", codes[signal]),
            Body::Fst(out, ids) => {
                out.signal_change(ids[signal], &value.to_le_bytes()).map_err(plain)
            }
        }
    }

    fn change(&mut self, signal: usize, digits: &[u8]) -> io::Result<()> {
        match self {
            Body::Vcd(out, codes) => {
                // A reader fills a vector up with zeros, or with `x` if it begins with that.
                let first = digits.iter().position(|&it| it == b'1').unwrap_or(digits.len() - 1);
                let code = codes[signal].as_bytes();
                let parts: &[&[u8]] = match digits {
                    [_] => &[digits, code, b"\n"],
                    _ => &[b"b", &digits[first..], b" ", code, b"\n"],
                };
                parts.iter().try_for_each(|part| out.write_all(part))
            }
            Body::Fst(out, ids) => out.signal_change(ids[signal], digits).map_err(plain),
        }
    }
}

impl Scope {
    fn declare<'a>(&'a self, all: &mut Vec<Declaration<'a>>) {
        let names = plain_names(self.signals.iter().map(|signal| &*signal.name));
        all.extend(
            names.into_iter().zip(&self.signals).map(|(name, it)| Declaration::Signal(name, it)),
        );
        let names = plain_names(self.scopes.keys().map(String::as_str));
        for (name, scope) in names.into_iter().zip(self.scopes.values()) {
            all.push(Declaration::Enter(name));
            scope.declare(all);
            all.push(Declaration::Leave);
        }
    }
}

/// A distinct identifier for each of the `given` names. One that is an identifier already is kept.
fn plain_names<'a>(given: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let is_plain = |it: char| it.is_alphanumeric() || it == '_';
    let (mut taken, mut kept) =
        (BTreeSet::from_iter(given.clone().map(String::from)), BTreeSet::new());
    let rename = |given: &'a str| {
        let letters = given.chars().take(LONGEST_NAME);
        let base: String = letters.map(|it| if is_plain(it) { it } else { '_' }).collect();
        if base == given && !base.is_empty() && kept.insert(given) {
            return base;
        }
        let numbered = (1..).map(|number| format!("{base}_{number}"));
        let mut candidates = [base.clone()].into_iter().chain(numbered);
        candidates.find(|it| taken.insert(it.clone())).expect("there are enough numbers")
    };
    given.map(rename).collect()
}

fn vcd_header(mut out: BufWriter<File>, declarations: &[Declaration<'_>]) -> io::Result<Body> {
    let (mut header, mut codes) = (vcd::Writer::new(&mut out), BTreeMap::new());
    header.version(WRITER)?;
    header.timescale(1, vcd::TimescaleUnit::NS)?;
    for declaration in declarations {
        match declaration {
            Declaration::Enter(name) => header.add_module(name)?,
            Declaration::Signal(name, it) => {
                let ty = match it.kind {
                    Kind::Bits => vcd::VarType::Wire,
                    Kind::Signed => vcd::VarType::Integer,
                    Kind::Real => vcd::VarType::Real,
                };
                codes.insert(it.index, header.add_var(ty, it.width, name, None)?.to_string());
            }
            Declaration::Leave => header.upscope()?,
        }
    }
    header.enddefinitions()?;
    Ok(Body::Vcd(out, codes.into_values().collect()))
}

fn fst_header(out: BufWriter<File>, declarations: &[Declaration<'_>]) -> fst_writer::Result<Body> {
    let info = FstInfo {
        start_time: 0,
        timescale_exponent: -9,
        version: WRITER.into(),
        date: String::new(),
        file_type: FstFileType::Verilog,
    };
    let (mut header, mut ids) = (FstHeaderWriter::new(out, &info)?, BTreeMap::new());
    for declaration in declarations {
        match declaration {
            Declaration::Enter(name) => header.scope(name, "", FstScopeType::Module)?,
            Declaration::Signal(name, it) => {
                let (ty, kind) = match it.kind {
                    Kind::Bits => (FstSignalType::bit_vec(it.width), FstVarType::Wire),
                    Kind::Signed => (FstSignalType::bit_vec(it.width), FstVarType::Integer),
                    Kind::Real => (FstSignalType::real(), FstVarType::Real),
                };
                ids.insert(it.index, header.var(name, ty, kind, FstVarDirection::Implicit, None)?);
            }
            Declaration::Leave => header.up_scope()?,
        }
    }
    Ok(Body::Fst(Box::new(header.finish()?), ids.into_values().collect()))
}

fn plain(error: FstWriteError) -> io::Error {
    match error {
        FstWriteError::Io(error) => error,
        other => io::Error::other(other),
    }
}
