//! The formats that the names of outputs promise. No output is written in another.

use std::path::{Path, PathBuf};

use allo_sim_host::files;
use allo_sim_ir::{Code, Diagnostic, Failure};

/// What an output holds.
#[derive(Clone, Copy, Debug)]
pub struct Content {
    /// The flag that names the output.
    flag: &'static str,
    what: &'static str,
    /// The extensions of its own formats, the usual one first.
    extensions: &'static [&'static str],
    is_text: bool,
}

/// Extensions that promise only text.
const TEXT: &[&str] = &["txt", "log", "text"];

/// Extensions that promise a format. Any other, such as `.out` or `.1`, promises nothing.
#[rustfmt::skip]
const FORMATS: &[&str] = &[
    "npz", "npy", "json", "jsonl", "ndjson", "csv", "tsv", "hex", "mem", "mif", "coe", "dat", "bin",
    "raw", "mat", "h5", "hdf5", "pkl", "pickle", "pt", "pth", "safetensors", "onnx", "parquet",
    "xls", "xlsx", "db", "sqlite",
    "xml", "html", "htm", "toml", "yaml", "yml", "ini", "md", "rst", "tex", "diff", "patch",
    "vcd", "fst", "ghw", "fsdb", "wlf", "saif",
    "mlir", "mlirbc", "ll", "dot", "gv", "futil", "fir", "v", "sv", "vh", "svh", "vhd", "vhdl",
    "c", "cc", "cpp", "cxx", "h", "hpp", "py", "ipynb", "rs", "tcl", "sh",
    "svg", "png", "jpg", "jpeg", "gif", "pdf", "ps", "eps", "wav",
    "zip", "tar", "tgz", "gz", "bz2", "xz", "zst", "7z",
];

impl Content {
    pub const ARRAYS: Self = Self {
        flag: "--output",
        what: "a call's arrays",
        extensions: &["npz", "npy", "json", "zip", "txt", "dat", "csv", "hex", "mem"],
        is_text: false,
    };
    pub const STREAMS: Self = Self { flag: "--record", what: "arrays of tokens", ..Self::ARRAYS };
    pub const JUNIT: Self = Self::text("--junit", "JUnit XML", &["xml"]);
    pub const PAGE: Self = Self::text("--report", "a page", &["html", "htm"]);
    pub const LCOV: Self = Self::text("--coverage", "LCOV", &["info", "lcov"]);
    pub const TOKENS: Self = Self::text("--trace", "a text log of tokens", &["txt", "log"]);
    /// Its name chooses its format, and gets a stricter check when it is opened.
    pub const WAVE: Self = Self::text("--wave", "a waveform", FORMATS);
    pub const DEPTHS: Self = Self::text("-o", "a directives file", &["toml"]);
    pub const RESULTS: Self = Self::text("--results", "lines of JSON", &["jsonl", "ndjson"]);
    pub const CAMPAIGN: Self = Self::text("--init", "a campaign file", &["toml"]);
    pub(crate) const MLIR: Self = Self::text("-o", "MLIR text", &["mlir"]);
    pub(crate) const CALYX: Self = Self::text("-o", "Calyx", &["futil"]);
    pub(crate) const DOT: Self = Self::text("-o", "a graph in DOT", &["dot", "gv"]);
    pub const FOLDER: Self =
        Self { flag: "-o", what: "a folder of files", extensions: &[], is_text: false };

    const fn text(
        flag: &'static str,
        what: &'static str,
        extensions: &'static [&'static str],
    ) -> Self {
        Self { flag, what, extensions, is_text: true }
    }

    /// Refuses an output that cannot be written, is one of `inputs`, or has the name of another format.
    pub fn check_outputs(inputs: &[PathBuf], outputs: &[(PathBuf, Self)]) -> Result<(), Failure> {
        files::check_outputs(inputs, &Vec::from_iter(outputs.iter().map(|it| it.0.clone())))?;
        outputs.iter().try_for_each(|(path, content)| content.check_name(path))
    }

    /// Refuses a name that promises another format.
    pub fn check_name(self, path: &Path) -> Result<(), Failure> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_among = |extensions: &[&str]| extensions.contains(&extension.as_str());
        let promises_another = is_among(FORMATS) || is_among(TEXT) && !self.is_text;
        if is_among(self.extensions) || !promises_another {
            return Ok(());
        }
        let Self { flag, what, .. } = self;
        let message = format!(
            "{flag} writes {what}, and the name {} promises a .{extension} file",
            path.display()
        );
        let repair = match self.extensions {
            [] => "name a folder, with no extension".into(),
            [first, second, third, ..] => {
                format!("end the name in .{first}, .{second} or .{third}")
            }
            [usual, ..] => format!("end the name in .{usual}"),
        };
        Err(Diagnostic::error(Code::OutputFormat, message, repair).invalid())
    }
}
