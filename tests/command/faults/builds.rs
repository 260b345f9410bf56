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
        let mut shared = folder.under("", line);
        folder.stand_in(&mut shared, COMPILER, WORK, "true");
        builds(shared.assert());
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
        patient.envs([PATIENCE]);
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
    // The last stops its whole group, as a terminal does to one that is in the background.
    for_each(["true", "wait", "kill -STOP 0"], |folder, last| {
        // On a busy machine, time may run out before it has a child.
        for seconds in if last == "true" { &[600][..] } else { &[1, 8, 64] } {
            folder.add_program(
                &format!("{}; {last}", folder.fork()),
                &format!("timeout = {seconds}"),
            );
            let mut command = folder.under("setsid", "mutate c.toml --stages tests --only p");
            let report = report(Started::new(&mut command).finish(), "inconclusive");
            let late = format!("within its `timeout` of {seconds} s");
            let said = if last == "true" { "changes no call" } else { &late };
            assert_has(&found(&report, "unbuildable")[0]["message"], said);
            if folder.has_forked() {
                break;
            }
        }
        folder.assert_no_process_is_left();
    });
}

#[test]
fn a_campaigns_command_has_a_folder_of_its_own_around_its_output() {
    let folder = Folder::for_faults();
    folder.add_program(r#"echo "${1##*/}" $(ls "$1/..") >seen; touch "$1/../scrap""#, "");
    report(folder.under("", "mutate c.toml --stages tests --only p").assert(), "inconclusive");
    assert_eq!(folder.read("seen"), "out out\n");
    assert_eq!(walk(&folder.path("aside")), [] as [PathBuf; 0]);
}
