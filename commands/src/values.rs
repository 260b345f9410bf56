//! The types of options' values. Each one checks a value as it is made.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use allo_sim_ir::Code;
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Deserialize;

/// A whole number above zero, which may be written as `1e9` or `1_000_000`.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub(crate) u64);

#[derive(Clone, Copy)]
pub(crate) struct Threads(pub(crate) usize);

/// A relative or an absolute tolerance.
#[derive(Clone, Copy)]
pub(crate) struct Bound(pub(crate) f64);

/// The code of a finding that a command can go on after.
#[derive(Clone, Copy)]
pub(crate) struct Allowed(pub(crate) Code);

#[derive(Clone, Deserialize)]
#[serde(try_from = "PathBuf")]
pub(crate) struct PagePath(pub(crate) PathBuf);

impl FromStr for Count {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.replace('_', "");
        let float = text.parse().ok().filter(|value: &f64| value.fract() == 0.0);
        match text.parse().ok().or(float.map(|value| value as u64)) {
            Some(count @ 1..) => Ok(Self(count)),
            _ => Err("a count is a whole number above zero, such as 5000 or 1e9"),
        }
    }
}

impl FromStr for Threads {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<u16>() {
            Ok(count @ 1..) => Ok(Self(count.into())),
            _ => Err("a number of threads is a whole number from 1 to 65535"),
        }
    }
}

impl FromStr for Bound {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let value = text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
        value.map(Self).ok_or("a tolerance is a number that is not negative, such as 1e-5")
    }
}

impl FromStr for Allowed {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        allo_sim_driver::allowable(name).map(Self)
    }
}

impl PagePath {
    pub(crate) fn parser() -> impl TypedValueParser<Value = Self> {
        PathBufValueParser::new().try_map(Self::try_from)
    }
}

/// A forgotten value would otherwise make a page of the design that follows the flag.
impl TryFrom<PathBuf> for PagePath {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => Ok(Self(path)),
            _ => Err("the name of a page ends in .html"),
        }
    }
}

/// Returns `path` with the folder and the name of `design` in place of `{dir}` and `{stem}`.
pub(crate) fn expand(path: &Path, design: &Path) -> PathBuf {
    let Some(template) = path.to_str() else { return path.into() };
    let folder = design.parent().filter(|folder| !folder.as_os_str().is_empty());
    let fields = [
        ("{dir}", folder.unwrap_or(Path::new(".")).as_os_str()),
        ("{stem}", design.file_stem().unwrap_or_default()),
    ];
    let mut expanded = OsString::new();
    for piece in template.split_inclusive('}') {
        match fields.iter().find_map(|(field, value)| Some((piece.strip_suffix(field)?, *value))) {
            Some((before, value)) => expanded.extend([before.as_ref(), value]),
            None => expanded.push(piece),
        }
    }
    expanded.into()
}
