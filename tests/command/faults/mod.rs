//! Faults of the machine, each against every command that it can touch. A command must say what
//! happened, and leave no partial file, no poisoned cache and no process.
//!
//! Scripts stand in for tools that fail, and a limit on the size of files for a full disk.
#![cfg(target_os = "linux")]

mod builds;
mod outputs;
mod signals;
mod terminal;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Child, Output, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use super::*;

const COSIM: &str = "cosim divide.mlir -i in.json -e out.json";
const CSIM: &str = "cosim divide.mlir -i in.json -e out.json --csim";
const RTL: &str = vendor::BLEND;

const VERILATOR: Tool = Tool { variable: "ALLO_SIM_VERILATOR", real: "verilator" };
const COMPILER: Tool = Tool { variable: "CXX", real: "c++" };
/// As a pattern of the shell, the arguments with which a tool works, and is not asked a question.
const WORK: &str = "*modules.f*|*whole.cpp*|*runtime.cpp*";

/// Whoever started the tests may be ignoring some signals.
const HEEDING: &str = "env --default-signal";
/// With this, interrupted work that can answer is waited for, however busy the machine.
const PATIENCE: (&str, &str) = ("ALLO_SIM_TEST_GRACE", "600");

const CAMPAIGN: &str = "design = 'divide.mlir'
[[suite]]
name = 'tests'
calls = ['in.json']
[generate]
sample = 1
";

#[derive(Clone, Copy, Debug)]
struct Tool {
    variable: &'static str,
    real: &'static str,
}

/// The contents of each file by its path. A folder or a pipe has none.
type Listing = BTreeMap<PathBuf, Vec<u8>>;

/// A command that is running. It is killed if its test fails.
struct Started(Child);

impl Folder {
    /// It also has a vendor's RTL, `c.toml`, and a folder `aside` that is in no listing.
    fn for_faults() -> Self {
        let folder = vendor::designs();
        folder.write("c.toml", CAMPAIGN);
        folder.copy("tests/designs/chatter.mlir", "chatter.mlir");
        fs::create_dir(folder.path("aside")).unwrap();
        folder
    }

    /// The command with `--json`, started by another such as `prlimit --fsize=10`.
    fn under(&self, starter: &str, line: &str) -> Command {
        let mut command = self.command_under(starter, line);
        command.arg("--json").env("TMPDIR", self.path("aside"));
        command
    }

    /// The same with a cache of the folder's own.
    fn apart(&self, starter: &str, line: &str) -> Command {
        let mut command = self.under(starter, line);
        command.env("ALLO_SIM_CACHE", self.path("aside/cache"));
        command
    }

    /// Has `command` use a tool that does `deed` if its arguments match `pattern`.
    fn stand_in(&self, command: &mut Command, tool: Tool, pattern: &str, deed: &str) {
        let script = format!("case \"$*\" in {pattern}) {deed};; esac\nexec {} \"$@\"", tool.real);
        let name = format!("aside/{}", tool.real);
        self.write_script(&name, &script);
        command.env(tool.variable, self.path(&name));
    }

    /// Lines of a script that start a child which never ends, and note both of their ids.
    fn fork(&self) -> String {
        let ids = self.path("aside/ids");
        format!("sleep 600 & echo $$ $! >'{0}.new'; mv '{0}.new' '{0}'", ids.display())
    }

    /// Gives `c.toml` the program `p`, which is `script` and has these further keys.
    fn add_program(&self, script: &str, keys: &str) {
        let program = format!("[[program]]\nname = 'p'\ncommand = ['./p', '{{out}}']\n{keys}");
        self.write("c.toml", format!("{CAMPAIGN}{program}"));
        self.write_script("p", script);
    }

    fn has_forked(&self) -> bool {
        self.path("aside/ids").exists()
    }

    fn assert_no_process_is_left(&self) {
        let ids = self.read("aside/ids");
        assert_eq!(ids.split_whitespace().count(), 2);
        for id in ids.split_whitespace() {
            let status = || fs::read_to_string(format!("/proc/{id}/status"));
            eventually("the tool's processes ended", || {
                status().map_or(true, |it| it.contains("(zombie)"))
            });
        }
    }

    fn listing(&self) -> Listing {
        let paths =
            walk(self.0.path()).into_iter().filter(|it| !it.starts_with(self.path("aside")));
        let read = |path: &Path| if path.is_file() { fs::read(path).unwrap() } else { Vec::new() };
        paths.map(|path| (path.clone(), read(&path))).collect()
    }

    /// The files that are new, changed or gone.
    fn changes(&self, before: &Listing) -> Vec<PathBuf> {
        let now = self.listing();
        let gone = before.keys().filter(|it| !now.contains_key(*it));
        now.keys().filter(|it| before.get(*it) != now.get(*it)).chain(gone).cloned().collect()
    }

    #[track_caller]
    fn assert_is_still(&self, before: &Listing) {
        assert_eq!(self.changes(before), [] as [PathBuf; 0]);
    }

    /// What its own cache has of builds, but for their locks.
    fn entries(&self) -> Vec<PathBuf> {
        let versions = list(&self.path("aside/cache")).filter(|it| !it.ends_with("campaigns-1"));
        let all = versions.flat_map(|it| list(&it));
        all.filter(|it| it.extension().is_none_or(|it| it != "lock")).collect()
    }
}

impl Started {
    fn new(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Waits until `is_so` of its folder in `/proc`.
    fn until(&mut self, what: &str, mut is_so: impl FnMut(&Path) -> bool) {
        let process = PathBuf::from(format!("/proc/{}", self.0.id()));
        eventually(what, || {
            let has_ended = self.0.try_wait().unwrap().is_some();
            assert!(!has_ended, "it ended before {what}:\n{}", self.finish());
            is_so(&process)
        });
    }

    fn signal(&self, name: &str) {
        send(name, &self.0.id().to_string());
    }

    /// What it prints must fit in a pipe.
    fn finish(&mut self) -> Assert {
        eventually("it ended", || self.0.try_wait().unwrap().is_some());
        let mut stdout = Vec::new();
        self.0.stdout.iter_mut().for_each(|it| _ = it.read_to_end(&mut stdout));
        Output { status: self.0.wait().unwrap(), stdout, stderr: Vec::new() }.assert()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Several at once, since many only wait. Each has a folder of its own, and a thread that is named
/// after it.
fn for_each<T: Debug + Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(Folder, T) + Sync) {
    const AT_ONCE: usize = 8;
    let (test, cases) = (&test, Mutex::new(Vec::from_iter(cases).into_iter()));
    let next = || cases.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some(case) = next() {
                    let thread = std::thread::Builder::new().name(format!("{case:?}"));
                    let thread = thread.spawn_scoped(scope, || test(Folder::for_faults(), case));
                    thread.unwrap().join().unwrap();
                }
            });
        }
    });
}

fn send(signal: &str, id: &str) {
    Command::new("sh").arg("-c").arg(format!("kill -{signal} {id}")).assert().success();
}

fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never came about that {what}");
}

/// The starter of a command that is held to the permissions of files, even for root.
fn unprivileged() -> &'static str {
    let is_root = fs::metadata("/proc/self").unwrap().uid() == 0;
    if is_root { "setpriv --bounding-set=-dac_override" } else { "" }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path())
}

/// All that is below `folder`.
fn walk(folder: &Path) -> Vec<PathBuf> {
    list(folder).flat_map(|it| [walk(&it), vec![it]].concat()).collect()
}

/// The open files of a process that are in `folder`, as links in `/proc`. They may have no name.
fn open_in(process: &Path, folder: &Path) -> Vec<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_default();
    let is_inside =
        |link: &PathBuf| fs::read_link(link).is_ok_and(|it| it.parent() == Some(&folder));
    list(&process.join("fd")).filter(is_inside).collect()
}
