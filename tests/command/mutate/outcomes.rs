//! What becomes of a mutant, and of a campaign.

use super::*;

const PUT: &str = "allo.stream_put(%link, [], %value)";
const STORE: &str = "affine.store %scaled,";
const ZERO: &str = "%zero = arith.constant 0 : i32";

/// Defines `%flipped`, which is `value` with its lowest bit wrong when `count` is 3.
fn flip(value: &str, count: &str) -> String {
    format!(
        "%three = arith.constant 3 : index
         %last = arith.cmpi eq, {count}, %three : index
         %bit = arith.extui %last : i1 to i32
         %flipped = arith.xori {value}, %bit : i32\n"
    )
}

#[test]
fn every_way_to_end_is_kept_apart() {
    let folder = Folder::with_patches("");
    folder.patch("wrong", "muli", "addi");
    folder.patch("unclamped", "constant 100", "constant 101");
    folder.patch("starved", "%i = 0 to 4", "%i = 0 to 3");
    folder.patch("overrun", "%src[%i]", "%src[%i + 1]");
    let spin =
        "%yes = arith.constant true\nscf.while : () -> () { scf.condition(%yes) } do { scf.yield }";
    folder.patch("spinning", ZERO, spin);
    let count = "affine.for %k = 0 to 9000000000000000000 {
        %n = arith.index_cast %k : index to i32
        %old = affine.load %src[0] : memref<4xi32>
        %new = arith.xori %old, %n : i32
        affine.store %new, %src[0] : memref<4xi32> }";
    folder.patch("endless", ZERO, count);
    let steal = "%stolen = allo.stream_get(%link, []) : !allo.stream<i32, 4> -> i32";
    folder.patch("illegal", ZERO, steal);
    folder.patch("garbled", "arith.muli", "arith.mull");
    folder.patch("huge", ZERO, "%all = memref.alloc() : memref<200000000xi32>");
    folder.patch("harmless", "cmpi sgt", "cmpi sge");
    folder.patch("unnoticed", "muli", "divsi");
    let report = folder.json(&format!("mutate c.toml {SOFT}"), "survivors");
    let found = mutants(&report).iter().map(|it| {
        format!("{} {}: {}", it["name"].as_str().unwrap(), it["outcome"].as_str().unwrap(), row(it))
    });
    let wanted = [
        "endless inconclusive: passed inconclusive inconclusive",
        "garbled unbuildable: unbuildable not-run not-run",
        "harmless proved-equivalent: passed passed passed",
        "huge unbuildable: unbuildable not-run not-run",
        "illegal caught: refusal not-run not-run",
        "overrun caught: passed fault fault",
        "spinning caught: passed livelock livelock",
        "starved caught: passed deadlock deadlock",
        "unclamped caught: passed passed mismatch",
        "unnoticed survived: passed passed passed",
        "wrong caught: passed mismatch mismatch",
    ];
    assert_eq!(found.collect::<Vec<_>>(), wanted);
    let caught_by = |name| &mutant(&report, name)["caught_by"];
    assert_eq!(caught_by("wrong"), &json!(["weak", "strong"]));
    assert_eq!([caught_by("endless"), caught_by("garbled")], [&json!([]); 2]);
    let evidence = &mutant(&report, "unclamped")["stages"]["strong"];
    assert_eq!(evidence["call"], "strong.in.json");
    assert_has(&evidence["message"], "[1] is 101, expected 100");
    assert_eq!(super::found(&report, "unbuildable").len(), 2);

    folder.json(&format!("mutate c.toml {SOFT} --only endless"), "inconclusive");
    folder.json(&format!("mutate c.toml {SOFT} --only garbled --only wrong"), "inconclusive");
    folder.text(&format!("mutate c.toml {SOFT} --junit r.xml"), 1);
    assert_has(folder.read("r.xml"), r#"tests="12" skipped="0" failures="1" errors="3""#);
    assert_has(folder.read("r.xml"), "allo-sim mutate c.toml --only harmless");
}

#[test]
fn one_wrong_bit_in_the_last_token_or_the_last_element_is_caught_at_every_stage() {
    if !have_verilator() {
        return;
    }
    let folder = Folder::with_patches("");
    folder.patch("token", PUT, &(flip("%value", "%i") + &PUT.replace("%value", "%flipped")));
    folder.patch("element", STORE, &(flip("%scaled", "%j") + "affine.store %flipped,"));
    let report = folder.json("mutate c.toml --full", "finished");
    for found in ["token", "element"].map(|name| mutant(&report, name)) {
        assert_eq!(found["caught_by"], json!(["weak", "strong", "claims", "timed", "cosim"]));
        for stage in ["weak", "claims", "timed", "cosim"] {
            assert_has(
                &found["stages"][stage]["message"],
                "in 1 of 4 elements: arg1[3] is 3, expected 2",
            );
        }
    }
    assert_eq!(report["only_in_rtl"], json!([]));
    let report = folder.json("mutate c.toml", "finished");
    assert_eq!(row(mutant(&report, "token")), "passed mismatch mismatch not-run not-run not-run");
}

#[test]
fn a_failing_control_stops_the_campaign() {
    let folder = Folder::with_campaign("", "[generate]");
    folder.call("strong", [1, 2, 3, 4], [1, 2, 3, 5]);
    let report = folder.json("mutate c.toml --junit r.xml", "mismatch");
    assert_has(found(&report, "failing-control")[0], "`strong`");
    assert_eq!(
        (mutants(&report).len(), &report["control"]["weak"]["result"]),
        (0, &json!("passed"))
    );
    assert_has(folder.read("r.xml"), r#"failures="1""#);

    folder.copy("examples/histogram/design.mlir", "histogram.mlir");
    folder.copy("examples/histogram/in.json", "in.json");
    folder.copy("examples/histogram/out.json", "out.json");
    folder.write(
        "c.toml",
        "design = 'histogram.mlir'\nsuite = [{name = 'a', calls = 'in.json'}]\n[generate]",
    );
    let report = folder.json("mutate c.toml", "fault");
    assert_has(found(&report, "failing-control")[0], "`claims`");
}

#[test]
fn values_that_hold_only_with_the_hardwares_timing_need_no_plain_suite() {
    let folder = Folder::with_campaign("", "[generate]\nkinds = ['operator']");
    // The hardware asks at once, and the simulator first lets the sender go.
    folder.edit("relay.mlir", "%gain = allo.stream_get", "%gain, %ok = allo.stream_try_get");
    folder.edit("relay.mlir", "1> -> i32", "1> -> i32, i1");
    ["weak", "strong"].into_iter().for_each(|name| folder.call(name, [1, 2, 3, 4], [0; 4]));
    folder.json("mutate c.toml --stages weak,timed", "mismatch");
    let report = folder.json("mutate c.toml --stages timed", "finished");
    assert_eq!(mutants(&report)[0]["caught_by"], json!(["timed"]));
}

#[test]
fn a_stage_that_cannot_run_neither_catches_nor_passes() {
    let folder = Folder::with_patches("");
    folder.patch("harmless", "muli", "divsi");
    let without =
        |line| folder.command(line).env("ALLO_SIM_VERILATOR", folder.path("absent")).assert();
    let report = report(without("mutate c.toml --json"), "survivors");
    assert_eq!(row(mutant(&report, "harmless")), "passed passed passed passed passed not-run");
    assert_eq!(report["control"]["cosim"]["result"], "not-run");
    assert_has(found(&report, "stage-not-run")[0], "Verilator");
    let text = String::from_utf8(without("mutate c.toml").get_output().stdout.clone()).unwrap();
    assert_has(text, "cosim was not run, so nothing is known");
}

#[test]
fn a_stage_that_is_asked_for_or_needed_and_cannot_run_is_inconclusive_unless_allowed() {
    let listed = "[[equivalent]]\nname = 'harmless'\nbecause = '100 is clamped to 100'";
    for (settings, flags, verdict) in [
        ("", "--only wrong", "finished"),
        ("", "", "inconclusive"),
        ("", "--only wrong --full", "inconclusive"),
        ("", "--only wrong --stages weak,cosim", "inconclusive"),
        ("stages = ['weak', 'cosim']", "--only wrong", "inconclusive"),
        ("stages = ['weak', 'cosim']", "--allow stage-not-run", "finished"),
        ("stages = ['weak', 'cosim']\nallow = ['stage-not-run']", "", "finished"),
    ] {
        let folder = Folder::with_campaign(&format!("patches = ['*.diff']\n{settings}"), listed);
        folder.patch("wrong", "muli", "addi");
        folder.patch("harmless", "cmpi sgt", "cmpi sge");
        let mut command = folder.command(&format!("mutate c.toml --json --results r {flags}"));
        let ran =
            report(command.env("ALLO_SIM_VERILATOR", folder.path("absent")).assert(), verdict);
        assert_eq!(found(&ran, "stage-not-run").len(), 1);
        folder.json("mutate --merge r", verdict);
        folder.json("mutate --merge r --allow stage-not-run", "finished");
    }
}

#[test]
fn a_campaign_runs_its_suites_with_its_engines_options_and_allows_its_codes() {
    let go = "allo.stream_put(%go, [], %one) : !allo.stream<i32, 1> contains i32";
    for (settings, verdict) in [
        ("deny_warnings = true\nengine = 'threads'\nseed = 3", "finished"),
        ("deny_warnings = true\nallow = ['leftover-tokens']", "survivors"),
        ("allow = ['leftover-token']", "invalid"),
    ] {
        let folder = Folder::with_patches(settings);
        folder.patch("littering", go, &format!("{go}\n{go}"));
        folder.json("mutate c.toml --stages weak,timed", verdict);
    }
    let folder = Folder::with_campaign("max_steps = 1000", "[generate]");
    folder.edit("relay.mlir", "%i = 0 to 4 {", "%k = 0 to 1000000 { %x = affine.load %src[0] : memref<4xi32>
        %y = arith.muli %x, %x : i32 affine.store %y, %src[0] : memref<4xi32> } affine.for %i = 0 to 4 {");
    assert_has(
        found(&folder.json("mutate c.toml", "inconclusive"), "failing-control")[0],
        "`weak`",
    );
}

#[test]
fn a_survivor_was_never_reached_or_reached_without_effect() {
    let folder = Folder::with_campaign("patches = ['*.diff']", "[generate]");
    folder.patch("inside", "affine.store %limit,", "affine.store %gain,");
    folder.patch("outside", "muli", "divsi");
    let report = folder.json("mutate c.toml --stages weak", "survivors");
    for (name, reach) in [
        ("inside", "never-reached"),
        ("outside", "reached-without-effect"),
        ("receiver.dst.100-to-101", "never-reached"),
        ("receiver.link.100-to-101", "reached-without-effect"),
    ] {
        assert_eq!(mutant(&report, name)["reach"], reach, "{name}");
    }
    let reaches =
        mutants(&report).iter().map(|it| (it["outcome"] == "survived", it["reach"].is_string()));
    assert!(reaches.into_iter().all(|(survived, told)| survived == told));
}

#[test]
fn an_equivalent_mutant_is_no_survivor_and_is_still_run() {
    let listed = "[[equivalent]]\nname = 'harmless'\nbecause = '100 is clamped to 100'";
    let folder = Folder::with_campaign("patches = ['*.diff']", listed);
    folder.patch("harmless", "cmpi sgt", "cmpi sge");
    let report = folder.json(&format!("mutate c.toml {SOFT}"), "finished");
    assert_eq!(mutants(&report)[0]["outcome"], "equivalent");
    assert_eq!(mutants(&report)[0]["because"], "100 is clamped to 100");

    folder.patch("harmless", "cmpi sgt", "cmpi slt");
    let report = folder.json(&format!("mutate c.toml {SOFT}"), "finished");
    assert_eq!(
        (&mutants(&report)[0]["outcome"], found(&report, "not-equivalent").len()),
        (&json!("caught"), 1)
    );
}

#[test]
fn a_new_warning_or_more_cycles_catch_a_mutant_only_if_the_campaign_says_so() {
    let run = |settings, verdict| {
        let folder = Folder::with_patches(settings);
        let go = "allo.stream_put(%go, [], %one) : !allo.stream<i32, 1> contains i32";
        folder.patch("littering", go, &format!("{go}\n{go}"));
        folder.patch("dawdling", "loop_name = \"j\"", "loop_name = \"j\", pipeline_ii = 9");
        folder.json("mutate c.toml --stages weak,timed", verdict)
    };
    let lenient = run("", "survivors");
    assert_eq!(lenient["outcomes"]["survived"], 2);
    assert_eq!(
        mutant(&lenient, "littering")["stages"]["weak"]["warnings"][0]["code"],
        "leftover-tokens"
    );
    let cycles = |stages: &Value| stages["timed"]["cycles"].as_u64().unwrap();
    assert!(cycles(&mutant(&lenient, "dawdling")["stages"]) > cycles(&lenient["control"]));

    let strict = run("deny_warnings = true\nmax_slowdown = 1.5", "finished");
    assert_eq!(row(mutant(&strict, "littering")), "warning not-run");
    assert_eq!(row(mutant(&strict, "dawdling")), "passed slower");
}

#[test]
fn calls_of_a_suite_share_state_and_each_suite_starts_afresh() {
    let folder = Folder::new();
    for name in ["design.mlir", "in0.npz", "out0.npz", "in1.npz", "out1.npz", "in2.npz", "out2.npz"]
    {
        folder.copy(&format!("tests/corpus/values_stateful_array/{name}"), name);
    }
    let suites = "suite = [{name = 'a', calls = 'in?.npz'}, {name = 'b', calls = 'in?.npz'}]";
    folder.write(
        "c.toml",
        format!("design = 'design.mlir'\n{suites}\n[generate]\nkinds = ['operator']"),
    );
    let report = folder.json("mutate c.toml --stages a,b,timed", "finished");
    assert_eq!(row(&json!({"stages": report["control"]})), "passed passed passed");
}

#[test]
fn learnt_outputs_keep_the_lowest_bit_of_wide_fixed_point() {
    let folder = Folder::new();
    folder.write(
        "wide.mlir",
        r#"!q = !allo.Fixed<64, 4>
        func.func @top(%a: !q, %b: !q) -> !q {
          %0 = allo.add_fixed %a, %b : !q
          return %0 : !q
        }"#,
    );
    folder.write("wide.in.json", r#"{"arg0": 288230376151711744, "arg1": 0.0625}"#);
    let suite = "suite = [{name = 'a', calls = [{input = 'wide.in.json'}]}]";
    folder.write(
        "c.toml",
        format!("design = 'wide.mlir'\n{suite}\n[generate]\nkinds = ['operator']"),
    );
    let report = folder.json("mutate c.toml --stages a", "finished");
    assert_eq!(mutants(&report).iter().map(row).collect::<Vec<_>>(), ["mismatch"]);
}
