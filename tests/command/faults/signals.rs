//! Signals, in each phase of each command.

use std::os::unix::fs::OpenOptionsExt;

use rustix::fs::OFlags;

use super::*;
use Phase::*;

const O_NONBLOCK: i32 = OFlags::NONBLOCK.bits() as i32;

/// What a command is doing when its signal comes. It would never get past that.
#[derive(Clone, Copy, Debug)]
enum Phase {
    /// The file `pipe`, in which nothing comes.
    Reading,
    /// Whatever follows at once when `pipe` has given it an endless design.
    Starting,
    /// It has computed for a while, and so has probably come to its endless work.
    Working,
    /// A waveform or a log has begun to grow.
    Recording,
    /// It waits for a tool, whose arguments match this pattern.
    Building(Tool, &'static str),
    /// It waits for a built model, or for a campaign's command, that answers nothing.
    Waiting,
    /// To the file `pipe`, which is full.
    Writing,
    /// To standard output, which is full, having written `aside/junit`.
    Printing,
}

/// Each with some words of its report.
const CASES: &[(Phase, &str, &str)] = &[
    (Reading, "run pipe --output got.npz", "while reading the design"),
    (Reading, "run divide.mlir --timed -i pipe --wave got.vcd", "while reading"),
    (Reading, "check divide.mlir --directives pipe", "while reading"),
    (Reading, "size pipe -o got.toml", "while reading"),
    (Reading, "emit pipe --target dot -o got.dot", "while reading"),
    (Reading, "emit pipe --target verilog -o got", "while reading"),
    (Reading, "cosim pipe --trace got.log", "while reading"),
    (Reading, "cosim pipe --csim", "while reading"),
    (Reading, "cosim pipe --rtl solution", "while reading"),
    (Reading, "mutate pipe --results got", "while reading"),
    (Reading, "mutate --init pipe", "while reading"),
    (Reading, "mutate --merge pipe --junit got.xml", "while reading"),
    (Starting, "run pipe --max-steps 1e18", "interrupted"),
    (Starting, "run pipe --max-steps 1e18 --timed", "interrupted"),
    (Starting, "size pipe --max-steps 1e18 --throughput -o got.toml", "interrupted"),
    (Working, "run endless.mlir --max-steps 1e18 --output got.npz", "counter"),
    (Working, "run endless.mlir --max-steps 1e18 --engine threads", "counter"),
    (Working, "run endless.mlir divide.mlir --max-steps 1e18", "for an earlier design"),
    (Working, "run endless.mlir --timed --max-cycles 1e18 --output got.npz", "interrupted"),
    (Working, "size incurable.mlir --max-steps 1e18 -o got.toml", "interrupted"),
    (Working, "mutate endless.toml", "while running the control"),
    (Waiting, "mutate waiting.toml --stages tests --jobs 1", "interrupted"),
    (Writing, "run divide.mlir -i in.json --output pipe", "interrupted"),
    (Writing, "run stuck.mlir --timed --trace pipe", "interrupted"),
    (Writing, "check divide.mlir --junit pipe", "while writing the report"),
    (Writing, "size stuck.mlir -o pipe", "interrupted"),
    (Writing, "emit divide.mlir --target dot -o pipe", "interrupted"),
    (Writing, "mutate c.toml --stages tests --junit pipe", "while writing the report"),
    (Printing, "run divide.mlir -i in.json --junit aside/junit", ""),
    (Printing, "mutate c.toml --stages tests --junit aside/junit", ""),
];

const CASES_THAT_BUILD: &[(Phase, &str, &str)] = &[
    (Building(VERILATOR, "--version"), COSIM, "while building the RTL"),
    (Building(VERILATOR, WORK), "cosim stuck.mlir --wave got.vcd", "while building the RTL"),
    (Building(COMPILER, WORK), COSIM, "while building the RTL"),
    (Building(COMPILER, "*--version"), CSIM, "while compiling the C++"),
    (Building(COMPILER, WORK), CSIM, "while compiling the C++"),
    // Its Verilog has been rejected once by then, which is no verdict.
    (Building(VERILATOR, "*1364-2005*"), RTL, "while reading the RTL"),
    (Building(VERILATOR, WORK), "mutate c.toml --stages cosim", "while running the control"),
    (Waiting, COSIM, "while running the RTL"),
    (Waiting, CSIM, "while running the C++"),
    (Waiting, RTL, "while running the RTL"),
];

impl Folder {
    fn add_endless_work(&self) {
        self.write("endless.mlir", process::ENDLESS);
        self.copy("tests/designs/incurable.mlir", "incurable.mlir");
        let endless = CAMPAIGN.replace("divide", "endless").replace("'in.json'", "{}");
        self.write("endless.toml", endless);
        let program = "[[program]]\nname = 'waiting'\ncommand = ['aside/wait', '{out}']";
        self.write("waiting.toml", format!("{CAMPAIGN}{program}"));
        self.write_script("aside/wait", &format!("{}; wait", self.fork()));
        Command::new("mkfifo").arg(self.path("pipe")).assert().success();
    }

    /// Starts a command, and waits until it is in `phase`. The pipe must be kept open.
    fn reach(&self, phase: Phase, mut command: Command) -> (Started, Option<fs::File>) {
        let open = |also_to_read| {
            let mut options = fs::File::options();
            options.read(also_to_read).write(true).custom_flags(O_NONBLOCK).open(self.path("pipe"))
        };
        let mut pipe = matches!(phase, Writing | Printing).then(|| open(true).unwrap());
        while pipe.as_mut().is_some_and(|it| it.write(&[0; 4096]).is_ok()) {}
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        if !matches!(phase, Reading | Writing | Printing) {
            command.envs([PATIENCE]);
        }
        match phase {
            Building(tool, pattern) => {
                self.stand_in(&mut command, tool, pattern, &format!("{}; wait", self.fork()));
            }
            Waiting => {
                let wait = self.path("aside/wait");
                let deed = format!("for last; do :; done; exec cp '{}' \"$last\"", wait.display());
                self.stand_in(&mut command, COMPILER, WORK, &deed);
            }
            Printing => _ = command.stdout(fs::File::create(self.path("pipe")).unwrap()),
            _ => {}
        }
        let mut started = Started(command.spawn().unwrap());
        let files = |process: &Path| open_in(process, self.0.path()).into_iter();
        started.until(&format!("it was {phase:?}"), |process| match phase {
            // A pipe opens for writing only once it has a reader.
            Reading | Starting => open(false).map(|it| pipe = Some(it)).is_ok(),
            Working => ticks(process) > 25,
            Recording => files(process).any(|it| it.metadata().is_ok_and(|it| it.len() > 0)),
            Building(..) | Waiting => self.has_forked(),
            Writing => {
                files(process).any(|it| fs::read_link(it).is_ok_and(|it| it.ends_with("pipe")))
            }
            Printing => self.path("aside/junit").exists(),
        });
        if let Starting = phase {
            pipe.take().unwrap().write_all(process::ENDLESS.as_bytes()).unwrap();
        }
        (started, pipe)
    }

    /// Signals a command in `phase`. Nothing shows from outside when start-up is over, so one that is
    /// `Working` gets ever more processor time, until its report `is_of_work`.
    fn interrupt(
        &self,
        (phase, line, signal): (Phase, &str, &str),
        is_of_work: impl Fn(&Value) -> bool,
    ) -> Assert {
        let mut least = 0;
        loop {
            let (mut started, _pipe) = self.reach(phase, self.apart(HEEDING, line));
            started.until("it had worked", |process| ticks(process) >= least);
            started.signal(signal);
            let done = started.finish();
            let report = serde_json::from_slice(&done.get_output().stdout).unwrap_or_default();
            if !matches!(phase, Working) || is_of_work(&report) || least > 1000 {
                return done;
            }
            least = 4 * least + 100;
        }
    }
}

/// The hundredths of a second that a process has computed for.
fn ticks(process: &Path) -> u64 {
    let status = fs::read_to_string(process.join("stat")).unwrap();
    status.rsplit_once(')').unwrap().1.split_whitespace().nth(11).unwrap().parse().unwrap()
}

fn cases() -> impl Iterator<Item = (Phase, &'static str, &'static str)> {
    CASES.iter().chain(if have_verilator() { CASES_THAT_BUILD } else { &[] }).copied()
}

#[test]
fn a_signal_in_any_phase_is_reported_and_leaves_nothing_behind() {
    let signals = ["INT", "TERM", "HUP"].into_iter().cycle();
    for_each(cases().zip(signals), |folder, ((phase, line, said), signal)| {
        folder.add_endless_work();
        let before = folder.listing();
        let says_so = |report: &Value| report["diagnostics"].to_string().contains(said);
        let done = folder.interrupt((phase, line, signal), says_so);
        match phase {
            Printing => _ = done.code(3),
            _ => assert_has(&report(done, "inconclusive")["diagnostics"], said),
        }
        if matches!(phase, Building(..) | Waiting) {
            folder.assert_no_process_is_left();
        }
        folder.assert_is_still(&before);
        if !matches!(phase, Waiting) {
            assert_eq!(folder.entries(), [] as [PathBuf; 0]);
        }
    });
}

#[test]
fn a_record_takes_its_name_after_an_interrupt_and_replaces_nothing_after_a_kill() {
    let signals = if have_verilator() { &["HUP", "KILL"][..] } else { &[] };
    for_each(signals, |folder, &signal| {
        folder.write("got.vcd", "old");
        let (before, line) =
            (folder.listing(), "cosim chatter.mlir --max-cycles 1e18 --wave got.vcd");
        let (mut started, _) = folder.reach(Recording, folder.under(HEEDING, line));
        started.signal(signal);
        if signal == "KILL" {
            started.finish().interrupted();
            return assert_eq!(folder.read("got.vcd"), "old");
        }
        report(started.finish(), "inconclusive");
        assert_eq!(folder.changes(&before), [folder.path("got.vcd")]);
        assert!(wellen::simple::read(folder.path("got.vcd")).unwrap().time_table().len() > 1);
    });
}

#[test]
fn an_interrupt_while_a_deadlock_is_explained_keeps_the_verdict() {
    let folder = Folder::for_faults();
    folder.add_endless_work();
    let case = (Working, "run incurable.mlir --max-steps 1e18", "INT");
    report(folder.interrupt(case, |report| report["verdict"] == "deadlock"), "deadlock");
}

#[test]
fn a_hangup_that_is_ignored_as_under_nohup_stays_so() {
    let folder = Folder::for_faults();
    folder.add_endless_work();
    let (mut started, pipe) =
        folder.reach(Reading, folder.under("env --ignore-signal=HUP", "check pipe pipe2"));
    folder.write("pipe2", DIVIDE);
    started.signal("HUP");
    pipe.unwrap().write_all(DIVIDE.as_bytes()).unwrap();
    report(started.finish(), "accepted");
}

#[test]
fn an_abort_has_the_exit_code_of_an_error() {
    let folder = Folder::for_faults();
    folder.add_endless_work();
    let (mut started, _pipe) = folder.reach(Reading, folder.under(HEEDING, "check pipe"));
    started.signal("ABRT");
    started.finish().code(4);
}

#[test]
fn a_tool_that_the_same_signal_ends_has_not_failed() {
    let folder = Folder::for_faults();
    let mut command = folder.under(HEEDING, COSIM);
    // As a batch system does, it signals both the command and the tool.
    folder.stand_in(&mut command, VERILATOR, "*", "kill -TERM $PPID; sleep 0.02; kill -TERM $$");
    assert_has(report(command.assert(), "inconclusive"), "interrupted while building the RTL");
}
