//! The files in `stored-0.1.0`, which that release read or wrote, and which must go on serving.

use super::*;

fn stored() -> Folder {
    let folder = Folder::new();
    for within in ["", "vitis", "verilog"] {
        std::fs::create_dir_all(folder.path(within)).unwrap();
        let from = repository().join("tests/stored-0.1.0").join(within);
        for file in std::fs::read_dir(from).unwrap().flatten().filter(|file| file.path().is_file())
        {
            std::fs::copy(file.path(), folder.path(within).join(file.file_name())).unwrap();
        }
    }
    folder
}

#[test]
fn its_results_merge_whole_and_stay_when_this_version_adds_its_own() {
    let folder = stored();
    let before = folder.read("results.jsonl");
    let merged = folder.json("mutate --merge results.jsonl", "survivors");
    let lines = before.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap());
    for line in lines {
        let mut mutant = merged["mutants"][line["index"].as_u64().unwrap() as usize].clone();
        mutant.as_object_mut().unwrap().shift_remove("rerun");
        assert_eq!(mutant, line);
    }
    for resumed in [0, 4] {
        let report = folder.json("mutate campaign.toml --results results.jsonl", "survivors");
        assert_eq!(
            (&report["resumed"], &report["outcomes"]),
            (&resumed.into(), &merged["outcomes"])
        );
        assert!(folder.read("results.jsonl").starts_with(&before));
    }
}

#[test]
fn its_directives_are_read_and_sized_again() {
    let folder = stored();
    let before = folder.read("sized.toml");
    folder.json("run relay.mlir -i in.json -e out.json --directives sized.toml", "finished");
    let line = "size relay.mlir -i in.json --directives schedule.toml --depth link=1 -o sized.toml";
    folder.json(line, "finished");
    assert_eq!(folder.read("sized.toml"), before);
}

#[test]
fn what_it_emitted_is_replaced_and_none_of_it_is_lost() {
    let folder = stored();
    folder.json("run lowered.mlir -i in.json -e out.json", "finished");
    folder.json("run scheduled.mlir -i in.json -e out.json", "finished");
    for target in ["vitis", "verilog"] {
        let before = folder.contents(target);
        for _ in 0..2 {
            folder.json(&format!("emit stuck.mlir --target {target} -o {target}"), "finished");
        }
        let mut after = folder.contents(target);
        for (file, text) in &before {
            assert_eq!(
                after.remove(&format!("{file}.orig")).as_ref().or(after.get(file)),
                Some(text)
            );
        }
        folder.json(&format!("emit stuck.mlir --target {target} -o new-{target}"), "finished");
        assert_eq!(after, folder.contents(&format!("new-{target}")));
    }
    for (target, name) in
        [("mlir", "lowered.mlir"), ("loopschedule", "scheduled.mlir"), ("dot", "netlist.dot")]
    {
        let before = folder.read(name);
        folder.json(&format!("emit divide.mlir --target {target} -o {name}"), "finished");
        assert_eq!(folder.read(&format!("{name}.orig")), before);
    }
}

#[test]
fn a_token_log_is_as_it_was_and_a_report_has_every_key_that_it_had() {
    fn assert_has_keys(new: &Value, old: &Value) {
        for (key, value) in old.as_object().into_iter().flatten() {
            assert_has_keys(new.get(key).unwrap_or_else(|| panic!("no {key}")), value);
        }
        let pairs = new.as_array().into_iter().flatten().zip(old.as_array().into_iter().flatten());
        pairs.for_each(|(new, old)| assert_has_keys(new, old));
    }
    let folder = stored();
    let report = folder.json("run relay.mlir -i in.json --timed --trace new.log", "finished");
    assert_eq!(folder.read("new.log"), folder.read("tokens.log"));
    assert_has_keys(&report, &folder.read_json("report.json"));
}
