//! Other programs. Each has a process group, which is killed when the program ends or is interrupted:
//! Verilator and the compiler leave their work to children, which killing the tool alone would miss.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Output, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError::Timeout};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};

/// Says, from any thread, whether to give up.
pub type Interrupted<'a> = &'a (dyn Fn() -> bool + Sync);

const POLL: Duration = Duration::from_millis(5);
/// How much is kept of each end of what a program prints.
const KEPT_BYTES: usize = 2 << 20;

/// Runs a program that has no input to its end, and then ends whatever it has left running.
pub fn run(command: &mut Command, interrupted: Interrupted) -> io::Result<Output> {
    complete(command.process_group(0), interrupted)
}

/// Runs a program of the user's likewise. At a terminal it stays in the foreground group, so that it may
/// ask for a passphrase. Its children then get the terminal's signals, and are not killed.
pub fn run_in_foreground(command: &mut Command, interrupted: Interrupted) -> io::Result<Output> {
    if File::open("/dev/tty").is_ok() {
        complete(command, interrupted)
    } else {
        run(command, interrupted)
    }
}

fn complete(command: &mut Command, interrupted: Interrupted) -> io::Result<Output> {
    let mut program = Program::start(command.stdin(Stdio::null()))?;
    let printed = Capture::start(program.child.stdout.take().expect("it is piped"))?;
    program.wait(interrupted)?;
    let done = program.end()?;
    Ok(Output { stdout: printed.finish(), ..done })
}

/// Tries until there is an answer, or an interrupt.
pub(crate) fn wait_for<T>(
    mut attempt: impl FnMut() -> io::Result<Option<T>>,
    interrupted: Interrupted,
) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match attempt()? {
            Some(answer) => return Ok(answer),
            None if interrupted() => return Err(io::ErrorKind::Interrupted.into()),
            // A short wait is not made much longer.
            None => thread::sleep(POLL.min(start.elapsed() / 8)),
        }
    }
}

/// The next words that a model has sent.
pub fn receive<const N: usize>(output: &mut impl Read) -> io::Result<[u64; N]> {
    let mut words = [[0; 8]; N];
    output.read_exact(words.as_flattened_mut())?;
    Ok(words.map(u64::from_le_bytes))
}

/// A running program. Dropping it ends the program and all that it has started.
pub struct Program {
    child: Child,
    is_killed: bool,
    errors: Option<Capture>,
}

impl Program {
    /// Starts a program whose input is a pipe, for [`Program::converse`].
    pub fn listening(command: &mut Command) -> io::Result<Self> {
        Self::start(command.process_group(0).stdin(Stdio::piped()))
    }

    /// Has `talk` use its input and output. If that goes on for longer than `patience` after an
    /// interrupt, the program is killed, so that `talk` fails.
    pub fn converse<T>(
        &mut self,
        interrupted: Interrupted,
        patience: Duration,
        talk: impl FnOnce(ChildStdin, ChildStdout) -> T,
    ) -> io::Result<T> {
        let pipes = self.child.stdin.take().zip(self.child.stdout.take());
        let (input, output) = pipes.expect("it is listening, and converses once");
        thread::scope(|scope| {
            let (_talking, silence) = mpsc::channel::<()>();
            thread::Builder::new().spawn_scoped(scope, move || {
                let goes_on = |time| silence.recv_timeout(time) == Err(Timeout);
                while goes_on(4 * POLL) {
                    if interrupted() && goes_on(patience) {
                        return self.kill();
                    }
                }
            })?;
            Ok(talk(input, output))
        })
    }

    pub fn wait(&mut self, interrupted: Interrupted) -> io::Result<ExitStatus> {
        wait_for(|| self.child.try_wait(), interrupted)
    }

    /// Kills it, unless it has ended, and gives its status and its standard error.
    pub fn end(mut self) -> io::Result<Output> {
        self.kill();
        let stderr = self.errors.take().map(Capture::finish).unwrap_or_default();
        Ok(Output { status: self.child.wait()?, stdout: Vec::new(), stderr })
    }

    fn start(command: &mut Command) -> io::Result<Self> {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut program = Self { child, is_killed: false, errors: None };
        program.errors = program.child.stderr.take().map(Capture::start).transpose()?;
        Ok(program)
    }

    fn kill(&mut self) {
        // Once the group is empty, its number may become another's.
        if !std::mem::replace(&mut self.is_killed, true) {
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            _ = self.child.kill();
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
        _ = self.child.wait();
    }
}

/// What a program prints. It is kept in memory, so that a complaint of a full disk is not lost.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    /// A channel that is disconnected once the pipe has closed.
    reading: Receiver<()>,
}

impl Capture {
    fn start(mut pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let (bytes, (alive, reading)) = (Arc::<Mutex<Vec<u8>>>::default(), mpsc::channel());
        let shared = Arc::clone(&bytes);
        thread::Builder::new().spawn(move || {
            let (_alive, mut chunk) = (alive, [0; 1 << 14]);
            loop {
                let count = match pipe.read(&mut chunk) {
                    Ok(count @ 1..) => count,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    _ => return,
                };
                let mut bytes = shared.lock();
                bytes.extend_from_slice(&chunk[..count]);
                if bytes.len() > 3 * KEPT_BYTES {
                    bytes.drain(KEPT_BYTES..2 * KEPT_BYTES);
                }
            }
        })?;
        Ok(Self { bytes, reading })
    }

    /// The output of a program that has ended. A daemon that has left its group may hold the pipe for ever.
    fn finish(self) -> Vec<u8> {
        _ = (0..400).all(|_| self.reading.recv_timeout(POLL) == Err(Timeout));
        std::mem::take(&mut *self.bytes.lock())
    }
}
