//! Builds of RTL that are killed, interrupted, damaged or raced. Scripts stand in for failing tools.
#![cfg(target_os = "linux")]

use std::process::{Child, Stdio};
use std::time::Duration;

use super::*;

const LINE: &str = "cosim divide.mlir -i in.json -e out.json --json";

/// A folder with a cache of its own, which has Verilator's runtime and no model.
fn built() -> Folder {
    let folder = Folder::new();
    folder.json("cosim divide.mlir -i in.json", "finished");
    folder.share_runtime("cache");
    folder
}

fn cosim(folder: &Folder) -> Command {
    let mut command = folder.command(LINE);
    command.env("ALLO_SIM_CACHE", folder.path("cache"));
    command
}

/// The entries of the folder's cache whose names begin with `kind`, but for their locks.
fn entries(folder: &Folder, kind: &str) -> Vec<PathBuf> {
    let list =
        |path: PathBuf| std::fs::read_dir(path).into_iter().flatten().map(|it| it.unwrap().path());
    let is_wanted = |name: &str| name.starts_with(kind) && !name.ends_with(".lock");
    let all = list(folder.path("cache")).flat_map(list);
    all.filter(|it| is_wanted(it.file_name().unwrap().to_str().unwrap())).collect()
}

fn eventually(what: &str, is_so: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never came about that {what}");
}

/// Writes `tool`, which passes questions to `real`. Given work, it has a child wait, notes both ids
/// in `ids`, and then does `deed`.
fn stand_in(folder: &Folder, real: &str, deed: &str) {
    let ids = folder.path("ids");
    _ = std::fs::remove_file(&ids);
    let work =
        format!("sleep 600 & echo $$ $! >'{0}.new'; mv '{0}.new' '{0}'; {deed}", ids.display());
    folder.write_script(
        "tool",
        &format!("case \"$*\" in *modules.f*|*whole.cpp*) {work};; esac\nexec {real} \"$@\""),
    );
}

fn assert_none_is_left(folder: &Folder) {
    for id in folder.read("ids").split_whitespace() {
        let status = || std::fs::read_to_string(format!("/proc/{id}/status"));
        eventually("the tool's processes ended", || {
            status().map_or(true, |it| it.contains("(zombie)"))
        });
    }
}

fn signal(child: &Child, name: &str) {
    Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())).assert().success();
}

#[test]
fn a_tool_that_is_killed_is_an_error_and_leaves_no_entry_and_no_child() {
    let Some(folder) = have_verilator().then(Folder::new) else { return };
    for (variable, real, name) in
        [("ALLO_SIM_VERILATOR", "verilator", "Verilator"), ("CXX", "c++", "the C++ compiler")]
    {
        stand_in(&folder, real, "kill -KILL $$");
        let report = report(cosim(&folder).env(variable, folder.path("tool")).assert(), "error");
        assert_has(&found(&report, "rtl-build")[0]["message"], &format!("{name} was killed"));
        assert_none_is_left(&folder);
        assert_eq!(entries(&folder, ""), [] as [PathBuf; 0]);
    }
}

#[test]
fn a_build_stops_with_its_command_and_so_does_the_wait_for_it() {
    let Some(folder) = have_verilator().then(Folder::new) else { return };
    let start = |wave: &str| {
        let mut command = cosim(&folder);
        command.args(["--wave", wave]).env("ALLO_SIM_VERILATOR", folder.path("tool"));
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let drafts = || {
        let names = std::fs::read_dir(folder.path(".")).unwrap().map(|it| it.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with(".allo-sim")).count()
    };
    for name in ["INT", "TERM", "KILL"] {
        stand_in(&folder, "verilator", "wait");
        let builder = start("a.vcd");
        eventually("the build began", || folder.path("ids").exists());
        if name == "INT" {
            let waiter = start("b.vcd");
            eventually("the second command began", || drafts() == 2);
            signal(&waiter, name);
            report(waiter.wait_with_output().unwrap().assert(), "inconclusive");
        }
        signal(&builder, name);
        let done = builder.wait_with_output().unwrap();
        assert_none_is_left(&folder);
        if name != "KILL" {
            assert_has(report(done.assert(), "inconclusive"), "interrupted while building");
            assert_eq!((entries(&folder, "").len(), drafts()), (0, 0));
        }
    }
}

#[test]
fn of_two_commands_one_builds_and_an_entry_that_is_damaged_is_built_again() {
    let Some(folder) = have_verilator().then(built) else { return };
    let builds = |done: Assert| report(done, "finished")["rtl"]["builds"].as_u64().unwrap();
    let racers = [(); 2].map(|()| cosim(&folder).stdout(Stdio::piped()).spawn().unwrap());
    assert_eq!(
        racers.map(|it| builds(it.wait_with_output().unwrap().assert())).iter().sum::<u64>(),
        1
    );
    let model = entries(&folder, "model").remove(0).join("model");
    std::fs::set_permissions(model, std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
    assert_eq!(builds(cosim(&folder).assert()), 1);
}
