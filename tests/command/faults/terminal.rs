//! A campaign's command at a terminal, which `script` provides.

use super::*;

impl Folder {
    /// Runs the program `p`, which starts a child and then does `deed`. What is written to the
    /// result's input is typed, and the command's id is in `aside/id`.
    fn at_terminal(&self, deed: &str) -> Started {
        self.add_program(&format!("{}; {deed}", self.fork()), "");
        let line = "mutate c.toml --stages tests --only p --results aside/results --json";
        let line = format!("echo $$ >aside/id; exec {HEEDING} '{BINARY}' {line} >aside/report");
        let mut script = Command::new("script");
        script.args(["-qec", &line, "/dev/null"]).current_dir(self.0.path()).stdin(Stdio::piped());
        script.env("SHELL", "/bin/sh").env("TMPDIR", self.path("aside")).envs([PATIENCE]);
        let mut started = Started::new(script.env("ALLO_SIM_CACHE", self.path("aside/cache")));
        started.until("its command ran", |_| self.has_forked());
        started
    }
}

fn press(started: &mut Started, keys: &str) {
    started.0.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
}

#[test]
fn a_campaigns_command_may_ask_at_the_terminal() {
    let folder = Folder::for_faults();
    let mut started = folder.at_terminal(r#"read call </dev/tty; echo "$call" >"$1/in.json""#);
    press(&mut started, "{\"arg0\": [1, 0, 1], \"arg1\": [0, 0, 0]}\n");
    started.finish().code(0);
    assert_has(&folder.read_json("aside/report")["mutants"], "fault");
}

#[test]
fn a_campaign_that_is_stopped_at_a_prompt_leaves_no_result() {
    for_each(["Ctrl-C", "TERM"], |folder, signal| {
        let mut started = folder.at_terminal("read call </dev/tty");
        match signal {
            "Ctrl-C" => press(&mut started, "\x03"),
            _ => send(signal, folder.read("aside/id").trim()),
        }
        started.finish().code(3);
        assert!(!folder.read("aside/results").contains("unbuildable"));
    });
}
