//! `run --timed`, its profile, and `size --throughput`.

use serde_json::json;

use super::*;

const TOKENS: u64 = 40;

/// `source` counts into `ahead`, `relay` passes that on to `behind`, and `sink` stores it. The loops
/// have these IIs.
pub(super) fn line(iis: [u32; 3], depth: usize) -> Folder {
    let ([source, relay, sink], stream) = (iis, format!("!allo.stream<i32, {depth}>"));
    let array = format!("memref<{TOKENS}xi32>");
    let folder = Folder::new();
    folder.write(
        "line.mlir",
        format!(
            r#"func.func @source(%s: {stream}) attributes {{df.kernel}} {{
  affine.for %i = 0 to {TOKENS} {{
    %0 = arith.index_cast %i : index to i32
    allo.stream_put(%s, [], %0) : {stream} contains i32
  }} {{pipeline_ii = {source} : ui32}}
  return
}}
func.func @relay(%s: {stream}, %t: {stream}) attributes {{df.kernel}} {{
  affine.for %i = 0 to {TOKENS} {{
    %0 = allo.stream_get(%s, []) : {stream} -> i32
    allo.stream_put(%t, [], %0) : {stream} contains i32
  }} {{pipeline_ii = {relay} : ui32}}
  return
}}
func.func @sink(%t: {stream}, %a: {array}) attributes {{df.kernel}} {{
  affine.for %i = 0 to {TOKENS} {{
    %0 = allo.stream_get(%t, []) : {stream} -> i32
    affine.store %0, %a[%i] : {array}
  }} {{pipeline_ii = {sink} : ui32}}
  return
}}
func.func @line(%a: {array}) attributes {{dataflow}} {{
  %s = allo.stream_construct() {{name = "ahead"}} : {stream}
  %t = allo.stream_construct() {{name = "behind"}} : {stream}
  call @source(%s) : ({stream}) -> ()
  call @relay(%s, %t) : ({stream}, {stream}) -> ()
  call @sink(%t, %a) : ({stream}, {array}) -> ()
  return
}}"#
        ),
    );
    folder
}

fn cycles(report: &Value) -> u64 {
    report["calls"][0]["cycles"].as_u64().unwrap()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn flags(depths: &Value) -> String {
    let depths = depths.as_object().unwrap().iter();
    depths.map(|(name, depth)| format!(" --depth {name}={depth}")).collect()
}

#[test]
fn the_slowest_loop_is_named_as_the_bottleneck_wherever_it_is() {
    for (slow, name) in ["source", "relay", "sink"].into_iter().enumerate() {
        let iis = std::array::from_fn(|unit| if unit == slow { 5 } else { 1 });
        let folder = line(iis, 2);
        let report = folder.json("run line.mlir --timed --profile", "finished");
        let (total, profile) = (cycles(&report), &report["calls"][0]["profile"]);
        assert!((5 * TOKENS..5 * TOKENS + 12).contains(&total), "{total}");
        assert_eq!(
            (&profile["bottleneck"], &profile["chain"][0]["unit"]),
            (&json!(name), &json!(name))
        );
        assert_eq!(
            items(&profile["chain"]).map(|it| it["cycles"].as_u64().unwrap()).sum::<u64>(),
            total
        );
        // Those before it are held up, those after it go hungry, and it does neither for long.
        for (place, unit) in items(&profile["units"]).skip(1).enumerate() {
            let [blocked, starved] =
                ["blocked", "starved"].map(|it| unit[it].as_u64().unwrap() > 2 * TOKENS);
            assert_eq!((blocked, starved), (place < slow, place > slow), "{unit}");
        }
        for (place, stream) in items(&profile["streams"]).enumerate() {
            let peak = if place < slow { 2 } else { 1 };
            assert_eq!((&stream["tokens"], &stream["peak"]), (&json!(TOKENS), &json!(peak)));
        }
        let (text, _) = folder.text("run line.mlir --timed --profile", 0);
        assert_has(text, &format!("bottleneck: `{name}`"));
    }
}

#[test]
fn a_depth_of_one_halves_the_throughput_and_the_profile_and_the_sizing_say_so() {
    let folder = line([1; 3], 1);
    let slow = cycles(&folder.json("run line.mlir --timed", "finished"));
    assert!((2 * TOKENS..2 * TOKENS + 10).contains(&slow), "{slow}");
    assert_has(folder.text("run line.mlir --timed --profile", 0).0, "for room in `");
    let report = folder.json("size line.mlir --throughput -o depths.toml", "finished");
    assert_eq!(report["depths"], json!({"ahead": 2, "behind": 2}));
    assert_eq!(report["throughput"]["given_cycles"], slow);
    let fast = cycles(&folder.json("run line.mlir --timed --directives depths.toml", "finished"));
    assert!((TOKENS..TOKENS + 10).contains(&fast), "{fast}");
    let trade =
        items(&report["throughput"]["trade"]).map(|it| (it["bits"].clone(), it["cycles"].clone()));
    assert_eq!(trade.collect::<Vec<_>>(), [(json!(64), json!(slow)), (json!(128), json!(fast))]);
}

#[test]
fn no_depth_for_throughput_can_be_less_and_each_point_of_the_trade_is_true() {
    let folder = Folder::new();
    folder.copy("examples/deadlock/in.json", "call.json");
    for name in ["design.mlir", "in0.npz"] {
        folder.copy(&format!("tests/designs/late-redirect/{name}"), name);
    }
    for (design, probes) in [("stuck.mlir -i call.json", false), ("design.mlir -i in0.npz", true)] {
        let report = folder.json(&format!("size {design} --throughput"), "finished");
        assert_eq!(found(&report, "outputs-unchanged").len(), usize::from(probes));
        let run = |depths: &Value| {
            let line = format!("run {design} --timed --json --output made.json{}", flags(depths));
            let done = folder.command(&line).output().unwrap();
            let report = serde_json::from_slice(&done.stdout).unwrap();
            done.status.success().then(|| (cycles(&report), folder.read("made.json")))
        };
        let names = || report["depths"].as_object().unwrap().keys();
        let (target, outputs) =
            run(&names().map(|it| (it.clone(), json!(5000))).collect()).unwrap();
        assert_eq!(run(&report["depths"]), Some((target, outputs.clone())));
        for name in names().filter(|it| report["depths"][it] != 1) {
            let mut less = report["depths"].clone();
            less[name] = json!(less[name].as_u64().unwrap() - 1);
            assert!(run(&less).is_none_or(|it| it.0 > target || it.1 != outputs), "{less}");
        }
        for point in items(&report["throughput"]["trade"]) {
            assert_eq!(
                run(&point["depths"]),
                Some((point["cycles"].as_u64().unwrap(), outputs.clone()))
            );
        }
    }
}

#[test]
fn the_waveform_and_the_token_log_are_those_of_the_rtl_byte_for_byte() {
    let Some(folder) = have_verilator().then(Folder::new) else { return };
    folder.copy("examples/deadlock/in.json", "call.json");
    let files = |command: &str, depth: &str, verdict: &str| {
        let record = "--wave a.vcd --trace log --trace-cycles";
        folder.json(
            &format!("{command} stuck.mlir -i call.json -i call.json {depth} {record}"),
            verdict,
        );
        (folder.read("a.vcd"), folder.read("log"))
    };
    let depth = "--depth bypass=12";
    assert_eq!(files("run --timed", depth, "finished"), files("cosim", depth, "finished"));
    assert_eq!(files("run --timed", "", "deadlock").1, files("cosim", "", "deadlock").1);
}

#[test]
fn a_false_claim_gives_wrong_values_as_it_does_in_hardware() {
    let folder = Folder::with_histogram();
    let line = "run histogram.mlir -i repeats.json -e counts.json";
    folder.json(line, "finished");
    for line in
        [line, "run histogram.mlir -i repeats.json", "run histogram.mlir -i repeats.json --claims"]
    {
        let report = folder.json(&format!("{line} --timed"), "mismatch");
        assert_has(&found(&report, "timed-mismatch")[0]["notes"], "`variable=bins inter false`");
        assert_eq!(found(&report, "harmful-claim").len(), 1);
    }
    folder.json(&format!("{line} --timed --directives repair.toml"), "finished");
}

#[test]
fn the_stall_style_is_blamed_with_no_rtl_and_no_depth_is_offered() {
    let folder = Folder::new();
    for name in ["design.mlir", "drain.toml"] {
        folder.copy(&format!("examples/stall/{name}"), name);
    }
    folder.json("run design.mlir --timed --directives drain.toml", "finished");
    for command in ["run --timed", "size --throughput"] {
        let report = folder.json(&format!("{command} design.mlir"), "deadlock");
        assert_eq!(report["diagnostics"][0]["code"], "stall-deadlock");
        assert_eq!(report["depths"], Value::Null);
    }
}

#[test]
fn pinned_stages_give_the_published_counts_of_a_late_redirect() {
    let folder = Folder::new();
    for name in ["design.mlir", "in0.npz", "pins.toml"] {
        folder.copy(&format!("tests/designs/late-redirect/{name}"), name);
    }
    for workers in [1, 2] {
        let files = "design.mlir -i in0.npz --directives pins.toml --output made.json";
        let report = folder.json(&format!("run {files} --timed --workers {workers}"), "finished");
        assert!(cycles(&report).abs_diff(958) <= 9);
        let made = folder.read_json("made.json");
        assert_eq!((&made["arg1"], &made["arg2"]), (&json!([955]), &json!([51])));
    }
}

#[test]
fn faults_and_deadlocks_are_explained_as_in_an_untimed_run() {
    let folder = Folder::new();
    let fault = folder.json("run divide.mlir --timed", "fault");
    assert_eq!(
        (found(&fault, "division-by-zero").len(), &fault["calls"][0]["cycles"]),
        (1, &Value::Null)
    );
    folder.json("run divide.mlir --timed -i in.json -e out.json", "finished");
    let stuck = folder.json("run stuck.mlir --timed --profile", "deadlock");
    assert_has(&found(&stuck, "rtl-deadlock")[0]["notes"], "`put` on `bypass`, which is full");
    assert_has(&found(&stuck, "depth-cure")[0]["repair"], "bypass=12");
    assert_eq!(stuck["calls"][0]["profile"]["chain"], json!([]));
}

#[test]
fn a_deadlock_behind_polling_is_proved_in_hardware_too() {
    let folder = Folder::new();
    for (name, fact) in [
        ("free-running-counter", "`a` waits at `try_get` on `t`, which is empty"),
        ("counters-in-one-array", "waits at `try_get`"),
        ("misses-sent-later", "waits at `try_get`"),
        ("third-party", "`watcher` polls `full` on `link`, which is not full"),
    ] {
        folder.copy(&format!("tests/filetests/report/deadlock-{name}.mlir"), "polls.mlir");
        let report = folder.json("run polls.mlir --timed --max-cycles 1e5", "deadlock");
        assert_has(&found(&report, "rtl-deadlock")[0]["notes"], fact);
        assert_eq!(report["stuck"], folder.json("run polls.mlir", "deadlock")["stuck"], "{name}");
    }
}

#[test]
fn a_fault_that_hardware_reaches_only_through_its_pipelines_or_deeper_fifos_is_found() {
    let text = r#"func.func @source(%s: STREAM, %go: STREAM) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 8 {
    allo.stream_put(%s, [], %one) : STREAM contains i32
  }
  allo.stream_put(%go, [], %one) : STREAM contains i32
  return
}
func.func @relay(%s: STREAM, %t: STREAM) attributes {df.kernel} {
  %two = arith.constant 2 : i32
  affine.for %i = 0 to 8 {
    %0 = allo.stream_get(%s, []) : STREAM -> i32
    %1 = arith.divui %two, %0 : i32
    allo.stream_put(%t, [], %1) : STREAM contains i32
  }
  return
}
func.func @sink(%t: STREAM, %go: STREAM, %a: memref<2xi32>) attributes {df.kernel} {
  %first = allo.stream_get(%go, []) : STREAM -> i32
  affine.for %i = 0 to 8 {
    %0 = allo.stream_get(%t, []) : STREAM -> i32
    %1 = arith.index_cast %0 : i32 to index
    memref.store %first, %a[%1] : memref<2xi32>
  }
  return
}
func.func @top(%a: memref<2xi32>) attributes {dataflow} {
  %s = allo.stream_construct() {name = "s"} : STREAM
  %t = allo.stream_construct() {name = "t"} : STREAM
  %go = allo.stream_construct() {name = "go"} : STREAM
  call @source(%s, %go) : (STREAM, STREAM) -> ()
  call @relay(%s, %t) : (STREAM, STREAM) -> ()
  call @sink(%t, %go, %a) : (STREAM, STREAM, memref<2xi32>) -> ()
  return
}"#;
    // The streams and the relay hold five tokens, but the stages of its divider hold the other three.
    let (folder, text) = (Folder::new(), text.replace("STREAM", "!allo.stream<i32, 2>"));
    folder.write("late.mlir", &text);
    folder.write("inside.mlir", text.replace("memref<2xi32>", "memref<3xi32>"));
    folder.json("run late.mlir", "deadlock");
    for command in ["run --timed", "size --throughput"] {
        let report = folder.json(&format!("{command} late.mlir"), "fault");
        assert_eq!(found(&report, "out-of-bounds").len(), 1);
        let report = folder.json(&format!("{command} inside.mlir"), "finished");
        assert_eq!(found(&report, "faults-unchecked").len(), 0);
    }
}

#[test]
fn a_fault_after_very_many_steps_is_found() {
    let folder = Folder::new();
    // Unrolled, the inner loop takes a thousand steps in each cycle.
    folder.write(
        "long.mlir",
        r#"func.func @top(%a: memref<1xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 210000 {
    affine.for %k = 0 to 1000 {
    } {unroll = 0 : ui32}
  }
  %0 = affine.load %a[0] : memref<1xi32>
  %1 = arith.divui %one, %0 : i32
  affine.store %1, %a[0] : memref<1xi32>
  return
}"#,
    );
    folder.json("run long.mlir --timed", "fault");
}

#[test]
fn the_search_for_faults_gives_up_on_a_loop_that_only_a_false_claim_keeps_hardware_out_of() {
    let folder = Folder::new();
    // In software each element is one more than the last, which makes `%a[7]` 7 and the `while` endless.
    folder.write(
        "stale.mlir",
        r#"func.func @top(%a: memref<8xindex>, %to: memref<7xindex>) {
  %one = arith.constant 1 : index
  %seven = arith.constant 7 : index
  affine.for %i = 0 to 7 {
    %old = affine.load %a[%i] : memref<8xindex>
    %new = arith.addi %old, %one : index
    %at = affine.load %to[%i] : memref<7xindex>
    memref.store %new, %a[%at] : memref<8xindex>
  } {dependence = [{arg_index = 0 : i64, dependent = false, type = "inter", variable = "a"}], pipeline_ii = 1 : ui32}
  %last = affine.load %a[7] : memref<8xindex>
  %is_exact = arith.cmpi eq, %last, %seven : index
  %laps = scf.while (%k = %one) : (index) -> index {
    %is_positive = arith.cmpi sge, %k, %one : index
    %goes_on = arith.andi %is_positive, %is_exact : i1
    scf.condition(%goes_on) %k : index
  } do {
  ^bb0(%k: index):
    %next = arith.addi %k, %one : index
    scf.yield %next : index
  }
  affine.store %laps, %a[0] : memref<8xindex>
  return
}"#,
    );
    folder.write("to.json", r#"{"arg0": [0, 0, 0, 0, 0, 0, 0, 0], "arg1": [1, 2, 3, 4, 5, 6, 7]}"#);
    let report = folder.json("run stale.mlir --timed -i to.json", "inconclusive");
    assert_has(&found(&report, "faults-unchecked")[0]["message"], "runs out of steps");
}

#[test]
fn an_index_past_its_dimension_is_warned_of_as_in_an_untimed_run() {
    let folder = Folder::new();
    folder.copy("tests/filetests/report/past-dimension.mlir", "past.mlir");
    let [plain, timed] =
        ["", "--timed"].map(|it| folder.json(&format!("run past.mlir {it}"), "finished"));
    assert_eq!(found(&timed, "past-dimension").len(), 1);
    assert_eq!(found(&timed, "past-dimension"), found(&plain, "past-dimension"));
}

#[test]
fn a_budget_of_cycles_is_exact_and_flags_that_do_not_go_together_are_invalid() {
    let folder = line([1; 3], 2);
    let needed = cycles(&folder.json("run line.mlir --timed", "finished"));
    folder.json(&format!("run line.mlir --timed --max-cycles {needed}"), "finished");
    let short =
        folder.json(&format!("run line.mlir --timed --max-cycles {}", needed - 1), "inconclusive");
    assert_eq!(found(&short, "out-of-cycles").len(), 1);
    for (flags, said) in [
        ("--timed --seed 1", "--seed"),
        ("--timed --engine threads", "fast engine"),
        ("--profile", "--timed"),
        ("--wave a.vcd", "add --timed"),
        ("--timed --trace line.mlir", "line.mlir"),
    ] {
        assert_has(folder.invalid(&format!("run line.mlir {flags}")), said);
    }
}

#[test]
fn a_call_that_faults_is_not_recorded_and_nor_are_those_after_it() {
    let folder = Folder::new();
    folder.write("zero.json", r#"{"arg0": [1, 0, 50], "arg1": [0, 0, 0]}"#);
    folder.json("run divide.mlir --timed -i in.json -i zero.json -i in.json --trace log", "fault");
    assert_eq!(folder.read("log"), "# allo-sim token log, version 1\n# call 0\n");
}

#[test]
fn a_fifo_that_fills_with_the_last_move_before_a_deadlock_is_made_deeper() {
    let folder = line([1; 3], 2);
    // Nothing reads `ahead`.
    let text = folder.read("line.mlir").replace("0 to 40", "0 to 100");
    let lines = text.lines().filter(|it| !it.contains("call @relay") && !it.contains("call @sink"));
    folder.write("alone.mlir", lines.collect::<Vec<_>>().join("\n"));
    let report = folder.json("size alone.mlir --top line --throughput", "finished");
    assert_eq!(report["depths"]["ahead"], 100);
}

#[test]
fn fifos_that_always_fill_share_one_limit_on_their_storage() {
    let stream = "!allo.stream<i1024, 2>";
    let sources = (0..32).map(|it| {
        let made = format!("%s{it} = allo.stream_construct() {{name = \"s{it}\"}} : {stream}");
        format!("{made}\ncall @source(%s{it}) : ({stream}) -> ()\n")
    });
    let sources: String = sources.collect();
    let folder = Folder::new();
    folder.write(
        "flood.mlir",
        format!(
            "func.func @source(%s: {stream}) attributes {{df.kernel}} {{
  %0 = arith.constant 1 : i1024
  affine.for %i = 0 to 40000 {{
    allo.stream_put(%s, [], %0) : {stream} contains i1024
  }}
  return
}}
func.func @flood() attributes {{dataflow}} {{
{sources}return
}}"
        ),
    );
    let report = folder.json("size flood.mlir --throughput", "inconclusive");
    // 32 streams of 1,024 bits have 2^30 bits at this depth.
    assert_has(&found(&report, "always-full")[0]["message"], "even at depth 32768");
}

#[cfg(target_os = "linux")]
#[test]
fn a_waveform_that_cannot_be_written_stops_a_long_run() {
    let folder = line([1; 3], 2);
    // The sink keeps only its last token, so the loops may be as long as they like.
    let long = folder.read("line.mlir").replace("0 to 40", "0 to 9000000000000");
    folder.write("long.mlir", long.replace("%a[%i]", "%a[0]"));
    std::os::unix::fs::symlink("/dev/full", folder.path("full.vcd")).unwrap();
    let command = folder.command("run long.mlir --timed --wave full.vcd --json");
    let mut command = assert_cmd::Command::from_std(command);
    let done = command.timeout(std::time::Duration::from_secs(120)).assert();
    assert_has(&report(done, "error")["diagnostics"], "cannot write full.vcd");
}

#[test]
fn a_stream_of_depth_zero_is_always_full_in_hardware_too() {
    let folder = line([1; 3], 0);
    let timed = folder.json("run line.mlir --timed", "deadlock");
    assert_has(&found(&timed, "rtl-deadlock")[0]["notes"], "`put` on `ahead`, which is full");
    if have_verilator() {
        let rtl = folder.json("cosim line.mlir", "deadlock");
        assert_has(&found(&rtl, "rtl-deadlock")[0]["notes"], "`put` on `ahead`, which is full");
    }
}

#[test]
fn a_count_that_leaves_its_row_of_a_partitioned_array_is_a_fault() {
    let banked = "memref<3x3xi32, affine_map<(d0, d1) -> (0, d1 mod 2, d0, d1 floordiv 2)>>";
    let folder = Folder::new();
    folder.write("rows.json", r#"{"arg0": [[1, 2, 3], [4, 5, 6], [7, 8, 9]], "arg1": [0, 0, 0]}"#);
    for (column, unroll, wanted) in [
        ("%j - 1", "", [3, 4, 5]),
        ("%j - 2", "{unroll = 0}", [2, 3, 4]),
        ("(%j + 6) - 4", "", [6, 7, 8]),
        ("%j floordiv 2 - 1", "", [3, 3, 4]),
        ("%j - symbol(%back)", "", [3, 4, 5]),
    ] {
        let design = format!(
            "func.func @top(%a: {banked}, %b: memref<3xi32>) {{
  %one = arith.constant 1 : index
  %variable = memref.alloc() : memref<index>
  affine.store %one, %variable[] : memref<index>
  %back = affine.load %variable[] : memref<index>
  affine.for %j = 0 to 3 {{
    %0 = affine.load %a[1, {column}] : {banked}
    affine.store %0, %b[%j] : memref<3xi32>
  }} {unroll}
  return
}}"
        );
        folder.write("rows.mlir", design);
        folder.write("row.json", json!({"arg1": wanted}).to_string());
        for (flags, verdict) in
            [("", "fault"), ("--timed", "fault"), ("--allow past-dimension", "finished")]
        {
            let report =
                folder.json(&format!("run rows.mlir -i rows.json -e row.json {flags}"), verdict);
            assert_eq!(found(&report, "past-dimension").len(), 1, "{column}");
        }
    }
}
