//! The command that writes a program's calls.
//!
//! The command may use the terminal, as to ask for a passphrase. So at a terminal, what it leaves
//! running is not killed. Otherwise that is killed when the command ends. The folder above `{out}`
//! is the command's own too.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use allo_sim_host::process::run_in_foreground;
use allo_sim_ir::{Code, Diagnostic, Failure};
use tempfile::TempDir;

use crate::CampaignProgress;

/// The word that stands in a command for the folder that it writes.
/// Messages call that folder so too.
pub(super) const OUT: &str = "{out}";
/// The name of that folder. Its parent is the command's own too, and goes with it.
pub(super) const WRITTEN: &str = "out";

/// How much later than the command a campaign may learn of a signal that both were sent.
const SIGNAL_LAG: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(super) struct Generator {
    /// The program and its arguments. There is no shell.
    pub(super) words: Vec<String>,
    pub(super) timeout: Option<Duration>,
}

impl Generator {
    /// Runs the command in `folder`, and returns the parent of the folder [`WRITTEN`], which it has written.
    pub(super) fn run(
        &self,
        folder: &Path,
        progress: &CampaignProgress,
    ) -> Result<TempDir, Failure> {
        let failed = |error| Failure::Internal(format!("cannot make a folder: {error}"));
        let parent = tempfile::tempdir().map_err(failed)?;
        let out = parent.path().join(WRITTEN);
        std::fs::create_dir(&out).map_err(failed)?;
        let start = Instant::now();
        let stop =
            || progress.is_interrupted() || self.timeout.is_some_and(|it| start.elapsed() > it);
        let done = self.command(folder, &out).and_then(|mut it| run_in_foreground(&mut it, &stop));
        let program = &self.words[0];
        let message = match (done, self.timeout) {
            (Ok(done), _) if done.status.success() => return Ok(parent),
            (Ok(done), _) => {
                // If Ctrl-C ended it, the mutant must not be kept as unbuildable.
                std::thread::sleep(SIGNAL_LAG);
                format!("`{program}` failed ({}): {}", done.status, last_line(&done))
            }
            (Err(error), Some(timeout)) if error.kind() == ErrorKind::Interrupted => {
                format!("`{program}` did not end within its `timeout` of {} s", timeout.as_secs())
            }
            (Err(error), _) => format!("cannot run `{program}`: {error}"),
        };
        let repair = "the command runs in the campaign file's folder, with no shell: try it there";
        Err(Diagnostic::error(Code::BadProgram, message, repair).invalid())
    }

    fn command(&self, folder: &Path, out: &Path) -> io::Result<Command> {
        let (folder, out) =
            (Path::new(".").join(folder).canonicalize()?, std::path::absolute(out)?);
        let (program, arguments) = (&self.words[0], &self.words[1..]);
        let is_path = program.contains(std::path::is_separator);
        let mut command = Command::new(if is_path { folder.join(program) } else { program.into() });
        command.args(arguments.iter().map(|it| it.replace(OUT, &out.to_string_lossy())));
        command.current_dir(folder);
        Ok(command)
    }
}

/// Returns the last line of standard error, or else of standard output.
fn last_line(done: &Output) -> String {
    let last = |printed: &Vec<u8>| {
        let printed = String::from_utf8_lossy(printed);
        Some(printed.lines().rfind(|it| !it.trim().is_empty())?.chars().take(300).collect())
    };
    last(&done.stderr).or_else(|| last(&done.stdout)).unwrap_or("it printed nothing".into())
}
