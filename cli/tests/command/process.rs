//! Pipes, signals and budgets.

use std::process::Stdio;

use super::*;

/// Counts for centuries, and never comes back to a state that it was in.
const ENDLESS: &str = r#"func.func @counter(%a: memref<1xi64>) {
  %one = arith.constant 1 : i64
  affine.for %i = 0 to 9000000000000000000 {
    %0 = affine.load %a[0] : memref<1xi64>
    %1 = arith.addi %0, %one : i64
    affine.store %1, %a[0] : memref<1xi64>
  }
  return
}
"#;

#[test]
fn the_design_may_come_from_standard_input() {
    let folder = Folder::new();
    let mut command =
        assert_cmd::Command::from_std(folder.command("run - -i in.json -e out.json --json"));
    assert_eq!(report(command.write_stdin(DIVIDE).assert(), "finished")["design"], "<stdin>");
}

#[test]
fn a_run_that_outlasts_its_budget_is_inconclusive() {
    let folder = Folder::new();
    folder.write("endless.mlir", ENDLESS);
    for engine in ENGINES {
        let report = folder
            .json(&format!("run endless.mlir --max-steps 1e5 --engine {engine}"), "inconclusive");
        assert_has(&report["diagnostics"], "--max-steps");
    }
}

#[test]
fn a_reader_that_has_left_does_not_change_the_exit_code() {
    let folder = Folder::new();
    for (line, code) in
        [("run divide.mlir -i in.json --json", 0), ("run divide.mlir", 1), ("--help", 0)]
    {
        let (_, writer) = std::io::pipe().unwrap();
        let status =
            folder.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_never_a_pass() {
    let folder = Folder::new();
    folder.json("run divide.mlir -i in.json --output /dev/full", "error");
    folder.json("run divide.mlir -i in.json --junit /dev/full", "error");
    let full = std::fs::File::create("/dev/full").unwrap();
    folder.command("run divide.mlir -i in.json --json").stdout(full).assert().code(4);
}

/// Sends SIGINT once `ready` has returned.
#[cfg(unix)]
fn interrupt(mut command: Command, ready: impl FnOnce(&mut std::process::Child)) -> Value {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    ready(&mut child);
    let _kept_open = child.stdin.take();
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).assert().success();
    report(child.wait_with_output().unwrap().assert(), "inconclusive")
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_run_and_says_where_it_was() {
    let folder = Folder::new();
    // The first call loops once and writes its output. The second never ends.
    let bounded =
        ENDLESS.replace("xi64>) {", "xi64>, %n: index) {").replace("9000000000000000000", "%n");
    folder.write("endless.mlir", bounded);
    folder.write("short", r#"{"arg0": [0], "arg1": 1}"#);
    folder.write("long", r#"{"arg0": [0], "arg1": 9000000000000000000}"#);
    for engine in ENGINES {
        let line = format!(
            "run endless.mlir --json --max-steps 1e18 --engine {engine} -i short --output {engine} -i long --output never"
        );
        let report = interrupt(folder.command(&line), |child| {
            while !folder.path(engine).exists() && child.try_wait().unwrap().is_none() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        assert_has(&report["diagnostics"], "counter");
        assert!(!folder.path("never").exists());
    }
}

#[cfg(unix)]
#[test]
fn a_tool_that_ctrl_c_ends_has_not_failed() {
    let folder = Folder::new();
    // As a terminal does, it signals both the command and the tool.
    folder.write_script("stopped", "kill -INT $PPID\nsleep 1\nkill -INT $$");
    let mut command = folder.command("cosim divide.mlir -i in.json --json");
    let report = report(command.env("ALLO_SIM_VERILATOR", "./stopped").assert(), "inconclusive");
    assert_has(report, "interrupted while building the RTL");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_command_that_waits_for_its_input() {
    use std::io::Write;
    // More than a pipe holds, so the write returns only when the command is reading.
    let fill = |child: &mut std::process::Child| {
        child.stdin.as_mut().unwrap().write_all(&vec![b' '; 4 << 20]).unwrap()
    };
    let folder = Folder::new();
    assert_has(
        interrupt(folder.command("run - --json"), fill),
        "interrupted while reading the design",
    );
}

#[test]
fn every_command_has_an_example_in_its_help_and_is_completed() {
    let folder = Folder::new();
    let (help, completions) = (folder.text("--help", 0).0, folder.text("completions bash", 0).0);
    let listed = help.lines().skip_while(|it| *it != "Commands:").skip(1);
    let commands = listed.map_while(|it| it.split_whitespace().next()).filter(|it| *it != "help");
    assert!(commands.clone().count() >= 7, "{help}");
    for command in commands {
        let help = folder.text(&format!("{command} --help"), 0).0;
        let (_, examples) = help.split_once("Examples:").expect(command);
        assert!(examples.contains(&format!("allo-sim {command} ")), "{command}");
        assert!(completions.contains(&format!(",{command})")), "{command}");
    }
    assert_eq!(folder.text("--version", 0).0, format!("allo-sim {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn no_color_turns_off_even_forced_colour() {
    let folder = Folder::new();
    for line in ["run stuck.mlir", "--help", "run --bad"] {
        let is_coloured = |no_color| {
            let mut command = folder.command(line);
            let done =
                command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
            [done.stdout, done.stderr].concat().contains(&0x1b)
        };
        assert_eq!((is_coloured(""), is_coloured("1")), (true, false), "{line}");
    }
}
