//! Runs Verilator and the C++ compiler. Verilator's runtime and the harness are compiled once, and
//! each design as one file, with no need for `make`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use allo_sim_emit::Rtl;

use crate::{Tools, cache, process};

pub(crate) const MODEL: &str = "model";

pub(crate) const GET_VERILATOR: &str = "install Verilator 5 with `apt install verilator`, \
    `brew install verilator` or `conda install -c conda-forge verilator`";
const GET_COMPILER: &str = "install one with `apt install g++`, or name it in CXX";

const HEADER: &str = include_str!("harness.h");
const HARNESS: &str = include_str!("harness.cpp");
const GLUE: &str = include_str!("glue.cpp");
const RUNTIME: &str = "#include \"verilated.cpp\"\n#include \"verilated_threads.cpp\"\n\
    #include \"harness.cpp\"\n";

const VERILATOR_FLAGS: &str = "--cc --prefix Vbench -Mdir . --no-timing -O3 --x-assign 0 \
    --x-initial unique -Wno-fatal -Wno-lint -Wno-style --max-num-width 1000000000 \
    --output-split-cfuncs 1000 -Irtl";
const COMPILER_FLAGS: &str = "-std=c++17 -w -ffp-contract=off -pthread \
    -DVL_TIME_CONTEXT -DVM_COVERAGE=0 -DVM_SC=0 -DVM_TRACE=0";

/// The module around some RTL.
pub(crate) struct Bench {
    pub(crate) name: String,
    pub(crate) text: String,
    /// What Verilator needs for this RTL, besides what it is always given.
    pub(crate) flags: String,
}

/// The directory that holds the [`MODEL`] of `rtl` and its data files, and whether it was cached.
pub(crate) fn build(
    rtl: &Rtl,
    bench: &Bench,
    tools: &Tools,
    interrupted: &dyn Fn() -> bool,
) -> Result<(PathBuf, bool), String> {
    let chain = Chain::find(&tools.verilator, interrupted)?;
    let runtime = cache::key([&chain.identity, COMPILER_FLAGS, RUNTIME, HEADER, HARNESS]);
    let host = if rtl.hosted.is_empty() { "" } else { "#define ALLO_SIM_HOST\n" };
    let files = rtl.files.iter().flat_map(|(name, text)| [&**name, &**text]);
    let recipe = [&runtime, VERILATOR_FLAGS, &bench.flags, host, GLUE, &bench.text];
    let model = cache::key(recipe.into_iter().chain(files));
    cache::entry(&tools.cache, &format!("model-{model}"), interrupted, |scratch, product| {
        let bench_file = format!("{}.sv", bench.name);
        stage(scratch, rtl.files.iter().chain([(&bench_file, &bench.text)]))?;
        let mut models = String::from(host);
        for (name, text) in &rtl.files {
            match extension(name) {
                "v" | "sv" | "vh" => {}
                "cpp" => models += &format!("#include \"rtl/{name}\"\n"),
                _ => write(product, name, text)?,
            }
        }
        succeeded(chain.verilate(scratch, &bench.name, &bench.flags)?, "Verilator", GET_VERILATOR)?;

        let (runtime, _) = cache::entry(
            &tools.cache,
            &format!("runtime-{runtime}"),
            interrupted,
            |at, product| {
                write(at, "harness.cpp", HARNESS)?;
                chain.compile(at, RUNTIME, &["-c".as_ref()], &product.join("runtime.o"))
            },
        )?;
        let whole = format!("{}{models}{GLUE}", includes(scratch)?);
        chain.compile(scratch, &whole, &[runtime.join("runtime.o").as_ref()], &product.join(MODEL))
    })
}

/// Writes `files` where [`Chain::verilate`] reads them.
pub(crate) fn stage<'a>(
    scratch: &Path,
    files: impl Iterator<Item = (&'a String, &'a String)>,
) -> Result<(), String> {
    let (sources, mut modules) = (scratch.join("rtl"), String::new());
    fs::create_dir(&sources).map_err(|error| cannot_write(&sources, &error))?;
    for (name, text) in files {
        write(&sources, name, text)?;
        if matches!(extension(name), "v" | "sv") {
            modules += &format!("rtl/{name}\n");
        }
    }
    write(scratch, "modules.f", &modules)
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |it| it.1)
}

pub(crate) struct Chain<'a> {
    verilator: PathBuf,
    include: PathBuf,
    compiler: Compiler,
    /// Differs if either tool does.
    pub(crate) identity: String,
    interrupted: &'a dyn Fn() -> bool,
}

impl<'a> Chain<'a> {
    pub(crate) fn find(
        verilator: &OsStr,
        interrupted: &'a dyn Fn() -> bool,
    ) -> Result<Self, String> {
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
        let compiler = Compiler::find()?;
        let identity = format!("{version}{}{}", include.display(), compiler.identity);
        Ok(Self { verilator, include, compiler, identity, interrupted })
    }

    /// Verilator may fail, which its output then tells.
    pub(crate) fn verilate(
        &self,
        scratch: &Path,
        top: &str,
        flags: &str,
    ) -> Result<Output, String> {
        let mut verilator = Command::new(&self.verilator);
        verilator.args(VERILATOR_FLAGS.split(' ')).args(flags.split(' '));
        verilator.args(["--top-module", top, "-f", "modules.f"]);
        process::run(&mut verilator, scratch, self.interrupted)
            .map_err(|error| cannot_run(&verilator, "Verilator", GET_VERILATOR, &error))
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
        let mut compiler = self.compiler.command();
        compiler.args(COMPILER_FLAGS.split(' '));
        compiler.arg("-I").arg(&self.include).arg("-I").arg(self.include.join("vltstd"));
        compiler.arg("whole.cpp").args(more).arg("-o").arg(product);
        Compiler::run(compiler, at, self.interrupted)
    }
}

pub(crate) struct Compiler {
    tool: cc::Tool,
    /// Differs if its version or its flags do.
    pub(crate) identity: String,
}

impl Compiler {
    pub(crate) fn find() -> Result<Self, String> {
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
        Ok(Self { identity: format!("{built_by}{:?}", compiler.args()), tool: compiler })
    }

    pub(crate) fn command(&self) -> Command {
        self.tool.to_command()
    }

    /// Runs one of its commands in the folder `at`.
    pub(crate) fn run(
        mut command: Command,
        at: &Path,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<(), String> {
        let done = process::run(&mut command, at, interrupted)
            .map_err(|error| cannot_run(&command, "the C++ compiler", GET_COMPILER, &error))?;
        succeeded(done, "the C++ compiler", GET_COMPILER).map(drop)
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

/// What a tool answers to a short question.
fn output(command: &mut Command, tool: &str, remedy: &str) -> Result<String, String> {
    let done = command.stdin(Stdio::null()).output();
    succeeded(done.map_err(|error| cannot_run(command, tool, remedy, &error))?, tool, remedy)
}

/// What a tool printed, if it succeeded.
pub(crate) fn succeeded(done: Output, tool: &str, remedy: &str) -> Result<String, String> {
    let (status, said) = (done.status, excerpt(&done.stderr));
    // Verilator's script and the compiler's driver each say so when their child is killed.
    let was_killed =
        status.code().is_none() || ["signal 9", "Killed"].iter().any(|it| said.contains(it));
    match status.success() {
        true => Ok(String::from_utf8_lossy(&done.stdout).into()),
        false if was_killed => Err(format!(
            "{tool} was killed ({status}), perhaps for want of memory. Nothing of its work was kept.{said}"
        )),
        false => {
            Err(format!("{tool} failed ({status}). If it is broken or too old, {remedy}.{said}"))
        }
    }
}

fn cannot_run(command: &Command, tool: &str, remedy: &str, error: &std::io::Error) -> String {
    format!("cannot run {tool} as `{}`: {error}; {remedy}", command.get_program().display())
}

/// The first lines of a tool's complaint, each after a line break, fit for a terminal.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let line =
        |line: &str| line.chars().filter(|it| !it.is_control()).take(300).collect::<String>();
    String::from_utf8_lossy(text).lines().take(20).map(|it| format!("\n{}", line(it))).collect()
}

pub(crate) fn write(directory: &Path, name: &str, text: &str) -> Result<(), String> {
    let path = directory.join(name);
    fs::write(&path, text).map_err(|error| cannot_write(&path, &error))
}

fn cannot_write(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
