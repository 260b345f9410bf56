//! `--wave` and `--trace`. wellen reads the waveforms back.

use std::collections::BTreeMap;

use super::*;

const SOURCE: [u64; 12] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8];

/// Each signal's value in each cycle, where `None` is unknown.
type Signals = BTreeMap<String, Vec<Option<u64>>>;

fn centre() -> Folder {
    let folder = Folder::new();
    folder.copy("examples/deadlock/in.json", "call.json");
    folder
}

fn signals(folder: &Folder, file: &str) -> Signals {
    let mut wave = wellen::simple::read(folder.path(file)).unwrap();
    let hierarchy = wave.hierarchy();
    let vars = hierarchy.all_vars().map(|it| &hierarchy[it]);
    let (names, ids): (Vec<_>, Vec<_>) =
        vars.map(|it| (it.full_name(hierarchy), it.signal_ref())).unzip();
    wave.load_signals(&ids);
    let times = wave.time_table();
    let values = |id| {
        let mut values = vec![None; *times.last().unwrap() as usize];
        for (at, value) in wave.get_signal(id).unwrap().iter_changes() {
            let value = u64::from_str_radix(&value.to_bit_string().unwrap(), 2).ok();
            values[times[at as usize] as usize..].fill(value);
        }
        values
    };
    names.into_iter().zip(ids.into_iter().map(values)).collect()
}

fn last(signals: &Signals, name: &str) -> Option<u64> {
    *signals[&format!("centre.{name}")].last().unwrap()
}

#[test]
fn the_waveform_of_a_deadlock_shows_who_waits_for_what_in_both_formats() {
    let Some(folder) = have_verilator().then(centre) else { return };
    let report = folder.json("cosim stuck.mlir -i call.json --wave a.vcd --trace log", "deadlock");
    assert_eq!(report["written"], serde_json::json!(["a.vcd", "log"]));
    folder.json("cosim stuck.mlir -i call.json --wave a.fst", "deadlock");
    let wave = signals(&folder, "a.vcd");
    assert_eq!(wave, signals(&folder, "a.fst"));
    let wanted = [
        ("splitter_0.blocked", 1),
        ("splitter_0.state", 3),
        ("finder_0.starved", 1),
        ("joiner_0.state", 2),
        ("busy", 1),
        ("bypass.occupancy", 4),
        ("bypass.ready", 0),
        ("bypass.data", SOURCE[0]),
        ("peak.valid", 0),
    ];
    assert_eq!(wanted.map(|it| (it.0, last(&wave, it.0).unwrap())), wanted);
    assert_eq!(last(&wave, "peak.data"), None);

    // What `to_peak` shows while it is read is what was sent.
    let read = wave["centre.to_peak.get"].iter().zip(&wave["centre.to_peak.data"]);
    let read: Vec<u64> = read.filter(|it| *it.0 == Some(1)).map(|it| it.1.unwrap()).collect();
    assert_eq!(read, SOURCE[..4]);
    let lines = ["bypass", "to_peak"]
        .map(|name| SOURCE[..4].iter().map(move |it| format!("{name} {it}\n")));
    let lines: String = lines.into_iter().flatten().collect();
    assert_eq!(folder.read("log"), format!("# allo-sim token log, version 1\n# call 0\n{lines}"));
}

#[test]
fn stalls_change_a_token_log_only_if_it_has_cycles() {
    let Some(folder) = have_verilator().then(centre) else { return };
    let log = |flags: &str| {
        folder.json(&format!("cosim stuck.mlir -i call.json --trace log {flags}"), "deadlock");
        folder.read("log")
    };
    assert_eq!(log(""), log("--stalls 1"));
    let timed = log("--trace-cycles --wave a.vcd");
    assert_ne!(timed, log("--trace-cycles --stalls 1"));
    let put = signals(&folder, "a.vcd")["centre.bypass.put"].iter().position(|&it| it == Some(1));
    assert_has(timed, &format!("# call 0\nbypass 3 put={} get=never\n", put.unwrap()));
}

#[test]
fn names_choose_what_is_recorded_and_a_budget_that_runs_out_leaves_a_waveform() {
    let Some(folder) = have_verilator().then(centre) else { return };
    let scopes = |names: &str| {
        let line =
            format!("cosim stuck.mlir -i call.json --max-cycles 5 --wave a.fst --watch {names}");
        folder.json(&line, "inconclusive");
        let wave = signals(&folder, "a.fst");
        let scopes =
            wave.keys().filter_map(|it| Some(it.strip_prefix("centre.")?.split_once('.')?.0));
        let mut scopes: Vec<&str> = scopes.collect();
        scopes.dedup();
        scopes.join(" ")
    };
    assert_eq!(scopes("bypass"), "bypass");
    assert_eq!(scopes("*peak"), "peak to_peak");
    assert_eq!(scopes("finder,bypass"), "bypass finder_0 peak to_peak");
}

#[test]
fn a_wrong_name_or_file_is_refused_and_leaves_nothing_behind() {
    let folder = centre();
    let files = || std::fs::read_dir(folder.path(".")).unwrap().count();
    let (before, refusal) =
        (files(), |flags| folder.invalid(&format!("cosim stuck.mlir -i call.json {flags}")));
    assert_has(refusal("--wave a.vcd --watch bypas"), "did you mean `bypass`?");
    assert_has(refusal("--wave a.txt --trace log"), ".vcd or .fst");
    assert_has(refusal("--trace call.json"), "is read by this command");
    assert_has(refusal("--wave a.vcd --trace a.vcd"), "is another output");
    assert_has(refusal("--watch bypass"), "--wave");
    assert_eq!(files(), before);
}
