//! Other programs, none of which outlives this process or an interrupt.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(5);
/// The most that is kept of what a tool prints.
const SAID_BYTES: u64 = 4 << 20;

/// A process group. Its leader is a shell that kills the group when its standard input closes: when
/// this is dropped, or when this process ends, even by `SIGKILL`. Both Verilator and the compiler
/// leave their work to children, which killing the tool alone would miss.
pub(crate) struct Group {
    leader: Option<Child>,
}

impl Group {
    #[cfg(unix)]
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read line; kill -s KILL -- -$$"]).process_group(0);
        let leader =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let group = Self { leader: leader.ok() };
        if let Some(leader) = &group.leader {
            command.process_group(leader.id() as i32);
        }
        Ok((group, command.spawn()?))
    }

    #[cfg(not(unix))]
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        Ok((Self { leader: None }, command.spawn()?))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = &mut self.leader {
            // `wait` closes its input first.
            _ = leader.wait();
        }
    }
}

/// Runs a tool in `scratch`, where its temporary files go too.
pub(crate) fn run(
    command: &mut Command,
    scratch: &Path,
    interrupted: &dyn Fn() -> bool,
) -> io::Result<Output> {
    let log = tempfile::tempfile_in(scratch)?;
    command.current_dir(scratch).env("TMPDIR", scratch);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?);
    let (_group, mut child) = Group::spawn(command)?;
    let status = wait_for(|| child.try_wait(), interrupted).inspect_err(|_| {
        _ = child.kill();
        _ = child.wait();
    })?;
    Ok(Output { status, stdout: Vec::new(), stderr: said(log) })
}

/// Tries until there is an answer, or an interrupt.
pub(crate) fn wait_for<T>(
    mut attempt: impl FnMut() -> io::Result<Option<T>>,
    interrupted: &dyn Fn() -> bool,
) -> io::Result<T> {
    loop {
        match attempt()? {
            Some(answer) => return Ok(answer),
            None if interrupted() => return Err(io::ErrorKind::Interrupted.into()),
            None => std::thread::sleep(POLL),
        }
    }
}

/// The next words that a model has sent.
pub(crate) fn receive<const N: usize>(output: &mut impl Read) -> io::Result<[u64; N]> {
    let mut words = [[0; 8]; N];
    output.read_exact(words.as_flattened_mut())?;
    Ok(words.map(u64::from_le_bytes))
}

/// The beginning of a file that a program wrote to.
pub(crate) fn said(mut log: File) -> Vec<u8> {
    let mut said = Vec::new();
    _ = log.rewind().and_then(|()| log.take(SAID_BYTES).read_to_end(&mut said));
    said
}
