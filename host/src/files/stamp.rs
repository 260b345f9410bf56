//! A comment at the end of a generated text, with the digest of all its other lines.
//!
//! A stamp tells a file that allo-sim may write again from one that somebody has edited since.

use crate::Digest;

const WORDS: &str = "Written by allo-sim, digest ";

/// What a text's stamp says of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stamp {
    Absent,
    Intact,
    Edited,
}

impl Stamp {
    /// `text` with its stamp, in a language whose comments begin with `comment`. The stamp goes inside
    /// a brace that closes the text, and replaces an earlier one.
    pub fn add(text: &str, comment: &str) -> String {
        let (text, _) = split(text, comment);
        let stamp = format!("{comment} {WORDS}{}\n", digest(text.as_bytes()));
        match text.strip_suffix("\n}\n") {
            Some(body) => format!("{body}\n  {stamp}}}\n"),
            None => text + &stamp,
        }
    }

    pub fn of(contents: &[u8], comment: &str) -> Self {
        match split(&String::from_utf8_lossy(contents), comment) {
            (_, None) => Self::Absent,
            (text, Some(stamped)) if stamped == digest(text.as_bytes()) => Self::Intact,
            _ => Self::Edited,
        }
    }
}

/// The digest of a text, whatever its line ends, which git may have changed.
pub fn digest(text: &[u8]) -> String {
    let lines = text.split(|&byte| byte == b'\n');
    Digest::of(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)))
}

/// `text` without its stamp, and the digest in that.
fn split<'a>(text: &'a str, comment: &str) -> (String, Option<&'a str>) {
    let (opening, mut rest, mut stamped) = (format!("{comment} {WORDS}"), String::new(), None);
    for line in text.split_inclusive('\n') {
        match line.trim().strip_prefix(&opening) {
            Some(digest) => stamped = Some(digest),
            None => rest += line,
        }
    }
    (rest, stamped)
}
