//! `--watch` of variables and arrays, in logs and in waveforms.

use serde_json::json;

use super::*;

const SAMPLES: [f64; 8] = [1.5, -2.25, 3.0, 0.5, 7.0, -1.0, 4.0, 2.75];
const CALL: &str = "design.mlir -i call.json";

/// A three-tap filter: `fir_0` shifts each sample into `window`, and adds that up in `acc`.
fn filter() -> Folder {
    let (folder, zeros) = (Folder::with_located(), [0; 8]);
    let call = json!({"arg0": SAMPLES, "arg1": [0, 1, 2, 3, 4, 5, 6, 7], "arg2": zeros});
    folder.write("call.json", call.to_string());
    folder
}

/// The sum of the `taps` samples up to that at `index`.
fn sum(index: usize, taps: usize) -> f64 {
    SAMPLES[..=index].iter().rev().take(taps).sum()
}

/// The values that a log gives `name`, in order.
fn written(log: &str, name: &str) -> Vec<f64> {
    let values = log.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
    values.map(|value| value.split(' ').next().unwrap().parse().unwrap()).collect()
}

/// Each time at which a signal changes, with its new value.
fn changes(folder: &Folder, file: &str, name: &str) -> Vec<(u64, String)> {
    let mut wave = wellen::simple::read(folder.path(file)).unwrap();
    let hierarchy = wave.hierarchy();
    let var = hierarchy.all_vars().find(|&it| hierarchy[it].full_name(hierarchy) == name);
    let id = hierarchy[var.expect(name)].signal_ref();
    wave.load_signals(&[id]);
    let changes = wave.get_signal(id).unwrap().iter_changes();
    let changes = changes.map(|(at, value)| (wave.time_table()[at as usize], value.to_string()));
    changes.filter(|(_, value)| !value.contains(['x', 'N'])).collect()
}

#[test]
fn a_log_has_each_write_under_the_authors_name_and_type_on_every_executor() {
    let folder = filter();
    let log = |command: &str| {
        let report = folder
            .json(&format!("{command} {CALL} --trace log --watch acc,fir/window,raw"), "finished");
        (folder.read("log"), report["calls"][0]["cycles"].clone())
    };
    let (plain, _) = log("run");
    assert_has(
        &plain,
        "version 2\n# fir_0/window: Fixed(16, 8)[3]\n# fir_0/acc: Fixed(12, 4)\n# call 0\nraw 384\n",
    );
    let sums = (0..8).flat_map(|index| (0..4).map(move |taps| sum(index, taps)));
    assert_eq!(written(&plain, "fir_0/acc"), Vec::from_iter(sums));
    assert_eq!(written(&plain, "fir_0/window[0]")[1..], SAMPLES);

    let cycles =
        folder.json(&format!("run {CALL} --timed"), "finished")["calls"][0]["cycles"].clone();
    assert_eq!(log("run --timed"), (plain.clone(), cycles.clone()));
    if have_verilator() {
        assert_eq!(log("cosim"), (plain, cycles));
    }
}

#[test]
fn a_waveform_shows_a_write_in_the_cycle_of_the_token_that_it_comes_from() {
    let folder = filter();
    for file in ["a.vcd", "a.fst"] {
        folder.json(&format!("run {CALL} --timed --wave {file} --watch raw,fir_0/*"), "finished");
        folder.json(
            &format!("run {CALL} --timed --trace log --trace-cycles --watch raw"),
            "finished",
        );
        let log = folder.read("log");
        let gets = log
            .lines()
            .filter_map(|line| line.split_once("get="))
            .map(|(_, cycle)| cycle.parse::<u64>().unwrap());
        let wanted = Vec::from_iter(gets.zip(SAMPLES.map(|sample| sample.to_string())));
        assert_eq!(changes(&folder, file, "top.fir_0.variables.window_0")[1..], wanted, "{file}");
        let sums = changes(&folder, file, "top.fir_0.variables.acc");
        assert_eq!(sums.last().unwrap().1, sum(7, 3).to_string());
    }
}

#[test]
fn a_unit_with_no_stream_writes_at_the_pace_of_its_schedule() {
    let folder = Folder::new();
    folder.edit(
        "divide.mlir",
        "  }\n  return",
        "  } {loop_name = \"i\", pipeline_ii = 5 : ui32}\n  return",
    );
    folder.json(
        "run divide.mlir -i in.json --timed --trace log --trace-cycles --watch i",
        "finished",
    );
    let log = folder.read("log");
    let cycles = Vec::from_iter(
        log.lines().filter_map(|line| line.split_once("at=")?.1.parse::<u64>().ok()),
    );
    assert_eq!((written(&log, "top/i"), cycles), (vec![0.0, 1.0, 2.0], vec![1, 6, 11]));
}

#[test]
fn the_writes_of_a_deadlock_end_where_the_unit_is_stuck() {
    let folder = Folder::new();
    for flag in ["", "--timed"] {
        folder.json(&format!("run stuck.mlir {flag} --trace log --watch splitter/i"), "deadlock");
        // `bypass` holds four tokens, and the fifth iteration waits.
        assert_eq!(
            written(&folder.read("log"), "splitter_0/i"),
            [0.0, 1.0, 2.0, 3.0, 4.0],
            "{flag}"
        );
    }
}

#[test]
fn a_pattern_that_names_a_stream_brings_no_variable_and_a_slip_gets_a_hint() {
    let folder = filter();
    folder.json(&format!("run {CALL} --timed --trace log --watch *"), "finished");
    assert!(folder.read("log").starts_with("# allo-sim token log, version 1\n# call 0\nraw"));
    let refusal = |name| folder.invalid(&format!("run {CALL} --timed --trace log --watch {name}"));
    assert_has(refusal("windw"), "did you mean `window`?");
    assert_has(refusal("fir_0/ac"), "did you mean `fir_0/acc`?");
}
