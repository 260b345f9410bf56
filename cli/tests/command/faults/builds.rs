//! Builds that fail or are raced, and caches that are damaged.

use super::*;

/// What is done to the folder of one version of the cache.
type Damage = fn(&Path);

const DAMAGES: [(&str, Damage); 5] = [
    ("truncated", |root| {
        let files = walk(root).into_iter().filter(|it| it.is_file() && !it.ends_with("digest"));
        files.for_each(|it| fs::write(it, "").unwrap());
    }),
    ("emptied", |root| walk(root).iter().for_each(|it| _ = fs::remove_file(it))),
    ("not to be run", |root| {
        walk(root).iter().filter(|it| it.is_file()).for_each(|it| set_mode(it, 0o644));
    }),
    ("with files for folders and folders for files", |root| {
        for path in Vec::from_iter(list(root)) {
            match fs::remove_dir_all(&path) {
                Ok(()) => fs::write(path, "garbage").unwrap(),
                Err(_) => fs::remove_file(&path).and_then(|()| fs::create_dir(path)).unwrap(),
            }
        }
    }),
    ("a file", |root| fs::remove_dir_all(root).and_then(|()| fs::write(root, "garbage")).unwrap()),
];

fn builders() -> Vec<&'static str> {
    if have_verilator() { vec![COSIM, CSIM, RTL] } else { Vec::new() }
}

fn builds(done: Assert) -> u64 {
    let report = report(done, "finished");
    report["rtl"]["builds"].as_u64().or(report["csim"]["builds"].as_u64()).unwrap()
}

/// Nothing but, perhaps, the ports of a vendor's Verilog, which are found before the build.
#[track_caller]
fn assert_nothing_was_kept(folder: &Folder) {
    let entries = folder.entries();
    let is_ports = |it: &PathBuf| it.join("header").exists() && it.join("digest").exists();
    assert!(entries.iter().all(is_ports), "{entries:?}");
}

#[test]
fn a_tool_that_is_killed_is_an_error_and_leaves_no_entry_and_no_child() {
    let cases = builders().into_iter().flat_map(|line| [(line, VERILATOR), (line, COMPILER)]);
    for_each(
        cases.filter(|it| (it.0, it.1.real) != (CSIM, "verilator")),
        |folder, (line, tool)| {
            let mut command = folder.apart("", line);
            folder.stand_in(&mut command, tool, WORK, &format!("{}; kill -KILL $$", folder.fork()));
            let name = if tool.real == "verilator" { "Verilator" } else { "the C++ compiler" };
            assert_has(report(command.assert(), "error"), &format!("{name} was killed"));
            folder.assert_no_process_is_left();
            assert_nothing_was_kept(&folder);
        },
    );
}

#[test]
fn a_tool_that_has_no_room_says_so_and_leaves_no_entry() {
    let cases =
        builders().into_iter().map(|it| (it, if it == CSIM { COMPILER } else { VERILATOR }));
    for_each(cases, |folder, (line, tool)| {
        let mut command = folder.apart("", line);
        folder.stand_in(&mut command, tool, WORK, "ulimit -f 1");
        assert_has(report(command.assert(), "error"), "had no room for its files");
        assert_has(report(folder.apart("prlimit --fsize=10", line).assert(), "error"), "too large");
        assert_eq!(folder.entries(), [] as [PathBuf; 0]);
    });
}

#[test]
fn ports_are_not_kept_from_a_header_that_verilator_left_unfinished() {
    let Some(folder) = have_verilator().then(Folder::for_faults) else { return };
    let mut command = folder.apart("", RTL);
    folder.stand_in(&mut command, VERILATOR, WORK, "echo 'VL_IN8(&ap_clk,0,0);' >Vbench.h; exit");
    assert_has(report(command.assert(), "error"), "the disk may be full");
    assert_eq!(folder.entries(), [] as [PathBuf; 0]);
}

#[test]
fn a_cache_serves_after_a_kill_a_race_and_any_damage() {
    for_each(builders(), |folder, line| {
        // In place of compiling, it copies what the shared cache has under the same name.
        builds(folder.under("", line).assert());
        let copy = format!(
            "for last; do :; done; entry=${{last%.scratch/*}}
            exec cp '{}'/\"${{entry##*/aside/cache/}}/${{last##*/}}\" \"$last\"",
            cache().display()
        );
        let command = |starter, deed: &str| {
            let mut command = folder.apart(starter, line);
            folder.stand_in(&mut command, COMPILER, WORK, deed);
            command
        };
        let mut killed = Started::new(&mut command("", &format!("{}; wait", folder.fork())));
        killed.until("it built", |_| folder.has_forked());
        let root = list(&folder.path("aside/cache")).next().unwrap();
        let mut patient = command("", &copy);
        let [mut first, mut second, mut third] = [(); 3].map(|()| Started::new(&mut patient));
        for waiter in [&mut first, &mut second, &mut third] {
            waiter.until("it waited for the lock", |process| !open_in(process, &root).is_empty());
        }
        third.signal("TERM");
        report(third.finish(), "inconclusive");
        killed.signal("KILL");
        assert_eq!(builds(first.finish()) + builds(second.finish()), 1);
        assert!(folder.entries().iter().all(|it| it.join("digest").exists()));

        // All kinds of entry are kept alike, so only the quickest to build takes every damage.
        for (name, damage) in &DAMAGES[..if line == CSIM { DAMAGES.len() } else { 1 }] {
            damage(&root);
            assert_eq!(builds(patient.assert()), 1, "{name}");
        }

        let set_modes = |mode| {
            walk(&folder.path("aside/cache"))
                .iter()
                .filter(|it| it.is_dir())
                .for_each(|it| set_mode(it, mode));
        };
        set_modes(0o555);
        assert_eq!(builds(command(unprivileged(), &copy).assert()), 0);
        let another = command(unprivileged(), &copy).env("CXXFLAGS", "-DANOTHER").assert();
        assert_has(report(another, "error"), "ALLO_SIM_CACHE can name another folder");
        set_modes(0o755);
    });
}

#[test]
fn a_campaign_needs_nothing_of_its_cache() {
    let line = "mutate c.toml --stages tests";
    let outcomes = |done: Assert| {
        serde_json::from_slice::<Value>(&done.get_output().stdout).unwrap()["mutants"].take()
    };
    let folder = Folder::for_faults();
    let wanted = outcomes(folder.apart("", line).assert());
    assert_eq!(wanted.as_array().unwrap().len(), 1);
    let racers = [(); 2].map(|()| Started::new(&mut folder.apart("", line)));
    assert_eq!(racers.map(|mut it| outcomes(it.finish())), [wanted.clone(), wanted.clone()]);
    assert_eq!(outcomes(folder.apart("prlimit --fsize=10", line).assert()), wanted);
    let results = list(&folder.path("aside/cache")).next().unwrap();
    set_mode(&results, 0o555);
    assert_eq!(outcomes(folder.apart(unprivileged(), line).assert()), wanted);
    fs::remove_dir(&results).and_then(|()| fs::write(&results, "garbage")).unwrap();
    assert_eq!(outcomes(folder.apart("", line).assert()), wanted);
}

#[test]
fn a_campaigns_command_leaves_no_child_when_it_ends_or_runs_out_of_time() {
    let cases = [("wait", "within its `timeout` of 2 s"), ("true", "changes no call")];
    for_each(cases, |folder, (last, said)| {
        let timeout = if last == "wait" { "timeout = 2" } else { "" };
        let program = format!("[[program]]\nname = 'p'\ncommand = ['./p', '{{out}}']\n{timeout}");
        folder.write("c.toml", format!("{CAMPAIGN}{program}"));
        folder.write_script("p", &format!("{}; {last}", folder.fork()));
        let done = folder.under("", "mutate c.toml --stages tests --only p").assert();
        assert_has(&found(&report(done, "inconclusive"), "unbuildable")[0]["message"], said);
        folder.assert_no_process_is_left();
    });
}
