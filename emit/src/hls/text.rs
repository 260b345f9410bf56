//! Lines of C++, the headers that they need, and the author's text inside them.

use std::fmt::Write;

use allo_sim_ir::{Design, Element};

use super::{HlsTool, WIDEST};
use crate::shaped;

#[derive(Default)]
pub(super) struct Text {
    lines: Vec<Line>,
    depth: usize,
}

struct Line {
    depth: usize,
    text: String,
    /// Only the concurrent simulation has this line.
    hook: bool,
}

/// What a text takes from headers.
pub(super) struct Needs {
    /// The vendor's headers of numbers.
    pub(super) numbers: Vec<&'static str>,
    pub(super) support: bool,
    standard: Vec<&'static str>,
    vendor: Vec<&'static str>,
    /// The widest of AMD's integers.
    pub(super) widest: u32,
}

impl Text {
    pub(super) fn line(&mut self, text: impl Into<String>) {
        self.lines.push(Line { depth: self.depth, text: text.into(), hook: false });
    }

    pub(super) fn hook(&mut self, text: impl Into<String>) {
        self.lines.push(Line { depth: self.depth, text: text.into(), hook: true });
    }

    /// Starts a block after `head`.
    pub(super) fn open(&mut self, head: &str) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
    }

    pub(super) fn close(&mut self) {
        self.close_with("}");
    }

    pub(super) fn close_with(&mut self, end: &str) {
        self.depth -= 1;
        self.line(end);
    }

    /// Ends a block and starts the next, as `else` does.
    pub(super) fn reopen(&mut self, head: &str) {
        self.depth -= 1;
        self.open(&format!("}} {head}"));
    }

    /// `items` in brackets, between `before` and `after`, on several lines if it is long.
    pub(super) fn list(before: &str, items: &[String], after: &str) -> String {
        let line = format!("{before}({}){after}", items.join(", "));
        if line.len() <= 96 {
            return line;
        }
        format!("{before}(\n    {}){after}", items.join(",\n    "))
    }

    pub(super) fn append(&mut self, other: Text) {
        let depth = self.depth;
        self.lines.extend(other.lines.into_iter().map(|it| Line { depth: it.depth + depth, ..it }));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn emitted(&self) -> String {
        print(self.lines.iter().filter(|line| !line.hook))
    }

    pub(super) fn concurrent(&self) -> String {
        print(self.lines.iter())
    }
}

impl Needs {
    pub(super) fn of(text: &Text, tool: HlsTool) -> Self {
        // The author's text is only ever inside quotes, at the end of a line or after `std::cout`.
        let code = text.lines.iter().filter(|line| !line.hook).map(|line| {
            let has_text = ["//", "std::cout"].iter().any(|start| line.text.starts_with(start));
            if has_text { line.text.split('"').next().unwrap_or_default() } else { &line.text }
        });
        let code = code.collect::<Vec<_>>().join("\n");
        let has_word = |word: &str| {
            code.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').any(|it| it == word)
        };
        let found = |table: &[(&'static str, bool)]| {
            table.iter().filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>()
        };
        let widths =
            ["ap_int<", "ap_uint<"].into_iter().flat_map(|start| code.split(start).skip(1));
        let widest = widths.filter_map(|rest| rest.split('>').next()?.parse().ok()).max();
        Self {
            numbers: found(&[
                ("ap_int.h", widest.is_some()),
                ("ac_int.h", code.contains("ac_int<")),
                ("ac_std_float.h", code.contains("ac_ieee_float<")),
            ]),
            support: code.contains("allo::") || code.contains("hls::fence(") || has_word("half"),
            standard: found(&[
                ("stdint.h", true),
                ("algorithm", code.contains("std::min<") || code.contains("std::max<")),
                ("cmath", super::float::uses_cmath(&code)),
                ("iostream", code.contains("std::cout")),
            ]),
            vendor: found(&[
                ("hls_half.h", has_word("half")),
                ("hls_stream.h", code.contains("hls::stream<")),
                ("ac_channel.h", code.contains("ac_channel<")),
                ("tapa.h", tool == HlsTool::Tapa),
            ]),
            widest: widest.unwrap_or(0),
        }
    }

    /// The header that declares the top.
    pub(super) fn header(&self, signature: &str) -> String {
        let mut out = String::from("#ifndef ALLO_KERNEL_H\n#define ALLO_KERNEL_H\n\n");
        // A product is twice as wide as its factors, and AMD's header stops at 1024 bits unless told.
        let needed = (2 * self.widest + 2).next_multiple_of(1024).min(WIDEST);
        if needed > 1024 {
            _ = writeln!(out, "#define AP_INT_MAX_W {needed}\n");
        }
        for header in self.standard.iter().chain(&self.numbers).chain(&self.vendor) {
            _ = writeln!(out, "#include <{header}>");
        }
        if self.support {
            out += "#include \"allo_support.h\"\n";
        }
        out + &format!("\n{signature};\n\n#endif\n")
    }
}

/// A line of comment for each fixed-point port, whose type in C++ is only its raw integer.
pub(super) fn fixed_point_ports(design: &Design) -> String {
    let arguments = (0..).map(|index| format!("arg{index}")).zip(&design.arguments);
    let results = (0..).map(|index| format!("ret{index}")).zip(&design.results);
    let mut out = String::new();
    for (key, port) in arguments.chain(results) {
        if let Element::Fixed { frac, .. } = port.element {
            let memory = &design.memories[port.memory];
            let (name, ty) = (commented(&memory.name), shaped(port.element, &memory.shape));
            _ = writeln!(
                out,
                "// {key}, {name}, is {ty}: each integer is the value times 2^{frac}."
            );
        }
    }
    out
}

/// The author's text in quotes, for a comment. The last quote keeps it from joining the next line.
pub(super) fn commented(text: &str) -> String {
    format!("{text:?}")
}

/// The author's text as a string literal.
pub(super) fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n".into(),
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn print<'a>(lines: impl Iterator<Item = &'a Line>) -> String {
    let mut out = String::new();
    for line in lines {
        for piece in line.text.split('\n') {
            let depth = if piece.is_empty() { 0 } else { line.depth };
            out.extend([crate::indentation(depth), piece, "\n"]);
        }
    }
    out
}
