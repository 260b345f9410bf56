//! `--report`: when a page is written and what it holds, and the causes of a deadlock as data.

mod browser;
mod drawing;

use serde_json::{Value, json};

use crate::{DIVIDE, Folder, have_verilator};

impl Folder {
    /// The JSON in a page.
    fn page(&self, name: &str) -> Value {
        let page = self.read(name);
        let data = page.split_once(r#"type="application/json">"#).unwrap().1;
        serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
    }
}

/// Units `pe_I_J`, which pass tokens right on `a_I_J` and down on `b_I_J`, named after their readers.
/// `shape` gives the trips and the II of each.
fn mesh(rows: usize, columns: usize, shape: impl Fn(usize, usize) -> (u32, u32)) -> String {
    const STREAM: &str = "!allo.stream<i32, 2>";
    let (mut kernels, mut streams, mut calls) = (String::new(), String::new(), String::new());
    for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
        let ports = [
            (j > 0, format!("a_{i}_{j}"), true),
            (i > 0, format!("b_{i}_{j}"), true),
            (j + 1 < columns, format!("a_{i}_{}", j + 1), false),
            (i + 1 < rows, format!("b_{}_{j}", i + 1), false),
        ];
        let (mut names, mut body) = (Vec::new(), String::new());
        for (_, name, reads) in ports.into_iter().filter(|it| it.0) {
            if reads {
                body += &format!("%got_{name} = allo.stream_get(%{name}, []) : {STREAM} -> i32\n");
                streams += &format!(
                    "%{name} = allo.stream_construct() {{name = \"{name}\"}} : {STREAM}\n"
                );
            } else {
                body += &format!("allo.stream_put(%{name}, [], %one) : {STREAM} contains i32\n");
            }
            names.push(format!("%{name}"));
        }
        let typed: Vec<String> = names.iter().map(|name| format!("{name}: {STREAM}")).collect();
        let (typed, types) = (typed.join(", "), vec![STREAM; names.len()].join(", "));
        let (trips, ii) = shape(i, j);
        kernels += &format!(
            "func.func @pe_{i}_{j}({typed}) attributes {{df.kernel}} {{
               %one = arith.constant 1 : i32
               affine.for %t = 0 to {trips} {{\n{body}}} {{pipeline_ii = {ii} : ui32}}
               return
             }}\n"
        );
        calls += &format!("call @pe_{i}_{j}({}) : ({types}) -> ()\n", names.join(", "));
    }
    format!("{kernels}func.func @top() attributes {{dataflow}} {{\n{streams}{calls}return\n}}\n")
}

/// The unit, operation, stream, peer and line of each.
fn waits(cause: &Value) -> Value {
    let waits = cause["waits"].as_array().unwrap().iter();
    waits.map(|it| json!([it["unit"], it["op"], it["stream"], it["peer"], it["line"]])).collect()
}

#[test]
fn every_engine_gives_the_same_wait_cycle_as_data() {
    let folder = Folder::new();
    let cycle = json!([
        ["splitter_0", "put", "bypass", "joiner_0", 5],
        ["joiner_0", "get", "peak", "finder_0", 32],
        ["finder_0", "get", "to_peak", "splitter_0", 16],
    ]);
    let commands = ["run", "run --engine threads", "run --timed"].into_iter();
    for command in commands.chain(have_verilator().then_some("cosim")) {
        let stuck = &folder.json(&format!("{command} stuck.mlir"), "deadlock")["stuck"];
        assert_eq!(stuck[0]["units"], json!(["splitter_0", "joiner_0", "finder_0"]), "{command}");
        assert_eq!((waits(&stuck[0]), &stuck[0]["endless"]), (cycle.clone(), &json!(false)));
        assert_eq!(stuck[1], Value::Null);
    }
    assert_eq!(folder.json("run stuck.mlir --depth bypass=12", "finished").get("stuck"), None);
}

#[test]
fn a_cause_is_told_from_the_units_that_are_stuck_behind_it() {
    let folder = Folder::new();
    folder.write("short.mlir", mesh(1, 4, |_, j| (if j == 0 { 3 } else { 9 }, 1)));
    for command in ["run", "run --timed", "size"] {
        let cause = &folder.json(&format!("{command} short.mlir"), "deadlock")["stuck"][0];
        assert_eq!(cause["units"], json!(["pe_0_1"]), "{command}");
        assert_eq!(cause["behind"], json!(["pe_0_2", "pe_0_3"]));
        assert_eq!(cause["waits"][0]["peer"], "pe_0_0");
    }
}

#[test]
fn a_livelock_names_its_units_and_the_streams_that_keep_moving() {
    let folder = Folder::new();
    folder.copy("tests/corpus/stuck_token_circles/design.mlir", "circles.mlir");
    folder.copy("tests/corpus/stuck_token_circles/in0.npz", "circles.npz");
    for command in ["run", "run --timed", "size --throughput"] {
        let report = folder.json(&format!("{command} circles.mlir -i circles.npz"), "livelock");
        let cause = &report["stuck"][0];
        assert_eq!(
            json!([cause["endless"], cause["units"], cause["circulating"]]),
            json!([true, ["pitcher_0", "batter_0"], ["outbound", "inbound"]]),
            "{command}"
        );
    }
}

#[test]
fn a_timeline_is_bounded_and_adds_up_to_the_profile() {
    let folder = Folder::new();
    folder.write("long.mlir", mesh(1, 3, |_, j| (20_000, if j == 1 { 3 } else { 1 })));
    let plain = folder.json("run long.mlir --timed", "finished");
    let report = folder.json("run long.mlir --timed --report page.html", "finished");
    assert_eq!(report["calls"][0]["cycles"], plain["calls"][0]["cycles"]);
    assert_eq!(report["written"], json!(["page.html"]));

    let profile = &report["calls"][0]["profile"];
    let timeline = &folder.page("page.html")["designs"][0]["calls"][0]["timeline"];
    assert_eq!(profile["bottleneck"], "pe_0_1");
    // It takes 60,000 cycles and a few, and there are at most 1,024 buckets.
    assert_eq!(timeline["bucket_cycles"], 64);
    for (unit, it) in profile["units"].as_array().unwrap().iter().enumerate().skip(1) {
        let totals = json!([it["busy"], it["starved"], it["blocked"]]);
        assert_eq!(timeline["units"][unit]["totals"], totals, "{it}");
    }
    let streams = timeline["streams"].as_array().unwrap().iter();
    let streams: Value = streams.map(|it| json!([it["tokens"], it["peak"], it["held"]])).collect();
    assert_eq!(streams, json!([[20_000, 2, 0], [20_000, 1, 0]]));
}

#[test]
fn of_many_calls_the_one_that_failed_keeps_its_figures() {
    let folder = Folder::new();
    folder.write("wrong.json", r#"{"arg1": [0, 0, 0]}"#);
    let calls = "-i in.json -e out.json ".repeat(20) + "-i in.json -e wrong.json";
    folder.json(&format!("run divide.mlir --timed {calls} --report page.html"), "mismatch");
    let design = &folder.page("page.html")["designs"][0];
    let drawn = design["calls"].as_array().unwrap().iter().map(|it| it["timeline"].is_object());
    assert_eq!(design["first_call"], 20);
    assert_eq!(
        drawn.collect::<Vec<_>>(),
        (0..21).map(|it| it < 15 || it == 20).collect::<Vec<_>>()
    );
}

#[test]
fn a_command_that_fails_replaces_its_earlier_page() {
    let folder = Folder::new();
    folder.write("broken.mlir", "func.func @top(");
    for (line, verdict) in [
        ("run divide.mlir", "fault"),
        ("size broken.mlir", "invalid"),
        ("size stuck.mlir", "finished"),
        ("mutate missing.toml", "invalid"),
        ("run stuck.mlir", "deadlock"),
        ("run stuck.mlir --wave run.vcd", "invalid"),
    ] {
        let report = folder.json(&format!("{line} --report page.html"), verdict);
        let page = folder.page("page.html");
        assert_eq!(page["verdict"], verdict, "{line}");
        assert_eq!(page["designs"][0]["diagnostics"], report["diagnostics"], "{line}");
    }
}

#[test]
fn a_page_replaces_no_input() {
    let folder = Folder::new();
    folder.write("design.html", DIVIDE);
    assert_eq!(folder.invalid("run design.html --report design.html")["code"], "output-collision");
    assert_eq!(folder.invalid("run --report divide.mlir stuck.mlir")["code"], "usage");
    assert_eq!(folder.invalid("run divide.mlir --report no/page.html")["code"], "unwritable-file");
    folder.invalid("mutate design.html --report design.html");
    assert_eq!([folder.read("design.html"), folder.read("divide.mlir")], [DIVIDE; 2]);
}

#[test]
fn designs_get_a_page_each_if_its_name_has_their_stem() {
    let folder = Folder::new();
    folder.json("run divide.mlir stuck.mlir --report {stem}.html", "fault");
    for (name, verdict) in [("divide.html", "fault"), ("stuck.html", "deadlock")] {
        let page = folder.page(name);
        assert_eq!(json!([page["verdict"], page["designs"][1]]), json!([verdict, null]));
    }
}
