//! Runs Verilator and the C++ compiler. Verilator's runtime and the harness are compiled once, and
//! each design as one file, with no need for `make`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use allo_sim_emit::Rtl;

use crate::{Tools, bench, cache};

pub(crate) const MODEL: &str = "model";

const GET_VERILATOR: &str = "install Verilator 5 with `apt install verilator`, \
    `brew install verilator` or `conda install -c conda-forge verilator`";
const GET_COMPILER: &str = "install one with `apt install g++`, or name it in CXX";

const HEADER: &str = include_str!("harness.h");
const HARNESS: &str = include_str!("harness.cpp");
const GLUE: &str = include_str!("glue.cpp");
const RUNTIME: &str = "#include \"verilated.cpp\"\n#include \"verilated_threads.cpp\"\n\
    #include \"harness.cpp\"\n";

const VERILATOR_FLAGS: &str = "--cc --prefix Vbench -Mdir . --no-timing -O3 --x-assign 0 \
    --x-initial unique -Wno-fatal -Wno-lint -Wno-style --max-num-width 1000000000 \
    --output-split-cfuncs 1000 -DALLO_SIM_STALLS";
const COMPILER_FLAGS: &str = "-std=c++17 -w -ffp-contract=off -pthread -DALLO_SIM_HOST \
    -DVL_TIME_CONTEXT -DVM_COVERAGE=0 -DVM_SC=0 -DVM_TRACE=0";

/// The directory that holds the [`MODEL`] of `rtl` and its data files, and whether it was cached.
pub(crate) fn build(rtl: &Rtl, watched: bool, tools: &Tools) -> Result<(PathBuf, bool), String> {
    let chain = Chain::find(&tools.verilator)?;
    let runtime = cache::key([&chain.identity, COMPILER_FLAGS, RUNTIME, HEADER, HARNESS]);
    let (bench, text) = bench::module(rtl, watched);
    let files = rtl.files.iter().flat_map(|(name, text)| [&**name, &**text]);
    let model = cache::key([&runtime, VERILATOR_FLAGS, GLUE, &text].into_iter().chain(files));
    cache::entry(&tools.cache, &format!("model-{model}"), |scratch, product| {
        let sources = scratch.join("rtl");
        fs::create_dir(&sources).map_err(|error| cannot_write(&sources, &error))?;
        let bench_file = format!("{bench}.sv");
        let (mut modules, mut models) = (String::new(), String::new());
        for (name, text) in rtl.files.iter().chain([(&bench_file, &text)]) {
            write(&sources, name, text)?;
            match Path::new(name).extension().and_then(OsStr::to_str) {
                Some("v" | "sv") => modules += &format!("rtl/{name}\n"),
                Some("cpp") => models += &format!("#include \"rtl/{name}\"\n"),
                _ => write(product, name, text)?,
            }
        }
        write(scratch, "modules.f", &modules)?;
        let mut verilator = Command::new(&chain.verilator);
        verilator.args(VERILATOR_FLAGS.split(' ')).args([
            "--top-module",
            &bench,
            "-f",
            "modules.f",
        ]);
        output(verilator.current_dir(scratch), "Verilator", GET_VERILATOR)?;

        let (runtime, _) =
            cache::entry(&tools.cache, &format!("runtime-{runtime}"), |at, product| {
                write(at, "harness.cpp", HARNESS)?;
                chain.compile(at, RUNTIME, &["-c".as_ref()], &product.join("runtime.o"))
            })?;
        let whole = format!("{}{models}{GLUE}", includes(scratch)?);
        chain.compile(scratch, &whole, &[runtime.join("runtime.o").as_ref()], &product.join(MODEL))
    })
}

struct Chain {
    verilator: PathBuf,
    include: PathBuf,
    compiler: cc::Tool,
    /// Differs if either tool does.
    identity: String,
}

impl Chain {
    fn find(verilator: &OsStr) -> Result<Self, String> {
        let mut verilator = PathBuf::from(verilator);
        if verilator.components().count() > 1 {
            verilator = std::path::absolute(&verilator).unwrap_or(verilator);
        }
        let ask = |flags: &[&str]| {
            output(Command::new(&verilator).args(flags), "Verilator", GET_VERILATOR)
        };
        let version = ask(&["--version"])?;
        let major =
            version.strip_prefix("Verilator ").and_then(|it| it.split('.').next()?.parse().ok());
        if major < Some(5u32) {
            let (command, version) = (verilator.display(), version.trim().escape_debug());
            return Err(format!(
                "`{command}` is not Verilator 5: it says \"{version}\"; {GET_VERILATOR}"
            ));
        }
        let include = Path::new(ask(&["--getenv", "VERILATOR_ROOT"])?.trim()).join("include");
        let compiler = cc::Build::new()
            .cpp(true)
            .target(env!("ALLO_SIM_TARGET"))
            .host(env!("ALLO_SIM_TARGET"))
            .opt_level(1)
            .debug(false)
            .warnings(false)
            .cargo_metadata(false)
            .cargo_warnings(false)
            .emit_rerun_if_env_changed(false)
            .try_get_compiler()
            .map_err(|error| format!("no C++ compiler was found: {error}; {GET_COMPILER}"))?;
        let built_by =
            output(compiler.to_command().arg("--version"), "the C++ compiler", GET_COMPILER)?;
        let identity = format!("{version}{}{built_by}{:?}", include.display(), compiler.args());
        Ok(Self { verilator, include, compiler, identity })
    }

    fn compile(
        &self,
        at: &Path,
        text: &str,
        more: &[&OsStr],
        product: &Path,
    ) -> Result<(), String> {
        write(at, "harness.h", HEADER)?;
        write(at, "whole.cpp", text)?;
        let mut compiler = self.compiler.to_command();
        compiler.current_dir(at).args(COMPILER_FLAGS.split(' '));
        compiler.arg("-I").arg(&self.include).arg("-I").arg(self.include.join("vltstd"));
        compiler.arg("whole.cpp").args(more).arg("-o").arg(product);
        output(&mut compiler, "the C++ compiler", GET_COMPILER).map(drop)
    }
}

/// A line that includes each C++ file that Verilator wrote.
fn includes(directory: &Path) -> Result<String, String> {
    let files = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<String> = files.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.retain(|name| name.starts_with("Vbench") && name.ends_with(".cpp"));
    names.sort();
    if names.is_empty() {
        return Err(format!("Verilator wrote no model; {GET_VERILATOR}"));
    }
    Ok(names.iter().map(|name| format!("#include \"{name}\"\n")).collect())
}

/// What a tool prints, if it succeeds.
fn output(command: &mut Command, tool: &str, remedy: &str) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| format!("cannot run {tool} as `{program}`: {error}; {remedy}"))?;
    if !output.status.success() {
        let (status, said) = (output.status, excerpt(&output.stderr));
        return Err(format!(
            "{tool} failed ({status}). If it is broken or too old, {remedy}.{said}"
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The first lines of a tool's complaint, each after a line break, fit for a terminal.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let line =
        |line: &str| line.chars().filter(|it| !it.is_control()).take(300).collect::<String>();
    String::from_utf8_lossy(text).lines().take(20).map(|it| format!("\n{}", line(it))).collect()
}

fn write(directory: &Path, name: &str, text: &str) -> Result<(), String> {
    let path = directory.join(name);
    fs::write(&path, text).map_err(|error| cannot_write(&path, &error))
}

fn cannot_write(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
