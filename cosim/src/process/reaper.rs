//! Kills all that a program has started. Both Verilator and the compiler leave their work to
//! children, which killing the tool alone would miss.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, getpgrp, kill_process_group};

const KILL_GROUP: &str = "kill -s KILL -- -$$";

/// The variable that marks a program's processes in a group that has others too.
const MARK: &str = "ALLO_SIM_REAPER";
/// Kills the members of group `$1` whose variable `$2` is this shell's id. It looks again for what
/// they started meanwhile. Where there is no `/proc`, it finds none.
const KILL_MARKED: &str = r#"
for round in 1 2 3 4 5 6 7 8; do
    found=
    for stat in $(grep -ls ") . [0-9]* $1 " /proc/[0-9]*/stat); do
        process=${stat%/stat}
        grep -qsxzF "$2=$$" "$process/environ" && found=1 && kill -s KILL "${process#/proc/}"
    done
    [ "$found" ] || break
done"#;

/// A shell that leads a process group. It kills when it reads a line, or when its input closes
/// because this process has ended, even by `SIGKILL`.
pub(super) struct Reaper {
    shell: Option<Child>,
    /// Whether the program is in the shell's group.
    leads_program: bool,
}

impl Reaper {
    /// Puts `command` in a group of its own, which is stopped if it uses the terminal.
    pub(super) fn of_group(command: &mut Command) -> Self {
        let shell = start(KILL_GROUP, &[]);
        if let Some(shell) = &shell {
            command.process_group(shell.id() as i32);
        }
        Self { shell, leads_program: true }
    }

    /// If there is a terminal, leaves `command` in the group of this process, which may use it.
    pub(super) fn sharing_terminal(command: &mut Command) -> Self {
        if File::open("/dev/tty").is_err() {
            return Self::of_group(command);
        }
        let shell = start(KILL_MARKED, &[&getpgrp().as_raw_nonzero().to_string(), MARK]);
        if let Some(shell) = &shell {
            command.env(MARK, shell.id().to_string());
        }
        Self { shell, leads_program: false }
    }

    pub(super) fn kill(&mut self) {
        let Some(mut shell) = self.shell.take() else { return };
        if self.leads_program {
            // The shell may have been stopped with its group, and would then never read.
            _ = kill_process_group(Pid::from_child(&shell), Signal::KILL);
        } else {
            // Closing is not enough: a fork of this process, as Python makes, holds the pipe too.
            _ = shell.stdin.as_mut().map(|it| it.write_all(b"\n"));
        }
        _ = shell.wait();
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        self.kill();
    }
}

fn start(deed: &str, arguments: &[&str]) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("read line; {deed}"), "sh"]).args(arguments).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}
