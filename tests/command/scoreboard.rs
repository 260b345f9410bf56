//! Streams in `--expect`, and recording them.

use serde_json::json;

use super::*;

const RUN: &str = "run echo.mlir --directives drain.toml -i call.json -e model.json";

impl Folder {
    /// It also has `echo.mlir` and `lanes.mlir`, each with a call. `model.json` has all that the first computes.
    pub(super) fn with_streams() -> Self {
        let folder = Self::new();
        folder.copy("tests/designs/echo.mlir", "echo.mlir");
        folder.copy("tests/designs/lanes.mlir", "lanes.mlir");
        folder.write("call.json", r#"{"arg0": [1, 2, 3, 4], "arg1": [0, 0, 0, 0]}"#);
        folder.write("block.json", r#"{"arg0": [1, -2, 3], "arg1": [[0, 0, 0], [0, 0, 0]]}"#);
        // Pipelines that stall would deadlock around the loop.
        folder.write("drain.toml", "pipelines.style = 'drain'");
        let echoes = [2, 8, 22, 52];
        let model =
            json!({"ahead": [1, 4, 11, 26], "back": echoes, "kept": echoes, "arg1": echoes});
        folder.write("model.json", model.to_string());
        folder
    }

    /// It also has the convolutional network whose `conv2_0` reads its kernel transposed.
    pub(super) fn with_network() -> Self {
        let folder = Self::new();
        for name in ["design.mlir", "in0.npz", "streams.npz"] {
            folder.copy(&format!("tests/designs/transposed-kernel/{name}"), name);
        }
        folder
    }

    /// The text of the line of `design` that the first diagnostic of `report` points to.
    fn blamed_line(&self, design: &str, report: &Value) -> String {
        let line = report["diagnostics"][0]["line"].as_u64().unwrap() as usize;
        self.read(design).lines().nth(line - 1).unwrap().into()
    }
}

/// The unit, the stream and the number of the first call's first wrong token, with both its values.
pub(super) fn first_wrong(report: &Value) -> Value {
    let token = &report["calls"][0]["first_wrong"];
    json!([token["unit"], token["stream"], token["token"], token["got"], token["expected"]])
}

#[test]
fn a_transposed_kernel_is_found_at_the_first_token_of_its_unit() {
    let folder = Folder::with_network();
    let line = "run design.mlir -i in0.npz -e streams.npz";
    let report = folder.json(line, "mismatch");
    assert_eq!(first_wrong(&report), json!(["conv2_0", "c2", 0, "-2.09375", "-1.8359375"]));
    assert_eq!(report["calls"][0]["first_wrong"]["suspects"], json!(["fork_0"]));
    assert_has(&report["diagnostics"][0], "as expected before it: `c1`");
    assert_has(folder.blamed_line("design.mlir", &report), "allo.stream_put(%arg2, [], %10)");

    folder.edit("design.mlir", "%arg6, %arg8, %arg7]", "%arg6, %arg7, %arg8]");
    assert_eq!(folder.json(line, "finished")["calls"][0]["checked"], json!(["arg4", "c1", "c2"]));
}

#[test]
fn around_a_feedback_loop_every_executor_names_the_unit_that_went_wrong_first() {
    let folder = Folder::with_streams();
    folder.edit("echo.mlir", "constant 1000", "constant 7");
    let mut commands = vec!["run", "run --engine threads", "run --timed"];
    commands.extend(have_verilator().then_some("cosim"));
    commands.extend(have_headers().then_some("cosim --csim"));
    for command in commands {
        let report = folder.json(&RUN.replace("run", command), "mismatch");
        assert_eq!(first_wrong(&report), json!(["tail", "back", 1, "7", "8"]), "{command}");
        assert_has(folder.blamed_line("echo.mlir", &report), "allo.stream_put(%back");
        assert_has(&report["diagnostics"][0], "as expected until then: `ahead`");
    }
}

#[test]
fn units_behind_a_stream_with_no_expected_values_are_suspects() {
    let folder = Folder::with_streams();
    folder.edit("echo.mlir", "constant 1000", "constant 7");
    folder.write("model.json", r#"{"ahead": [[1, 4], [11, 26]]}"#);
    let report = folder.json(RUN, "mismatch");
    assert_eq!(first_wrong(&report), json!(["head", "ahead", 2, "10", "11"]));
    assert_has(&report["diagnostics"][0], "at [1, 0] of its array");
    assert_has(&report["diagnostics"][0], "also be in `tail`: nothing is expected of `back`");
}

#[test]
fn a_wrong_output_suggests_streams_and_then_names_its_writer() {
    let folder = Folder::with_streams();
    folder.edit("echo.mlir", "%echoes[%k]", "%echoes[3 - %k]");
    let report = folder.json(RUN, "mismatch");
    assert_has(&report["diagnostics"][0], "no stream differs, and `keep` writes it here");
    folder.write("model.json", r#"{"arg1": [2, 8, 22, 52]}"#);
    let hint = "also expect the tokens of `kept`, `back` and `ahead`";
    assert_has(&folder.json(RUN, "mismatch")["diagnostics"][0], hint);
    folder.write("model.json", r#"{"arg1": [0, 0, 0]}"#);
    let (_, errors) = folder.text("run divide.mlir -i in.json -e model.json", 1);
    assert!(!errors.contains("tokens"), "{errors}");
}

#[test]
fn too_few_and_too_many_tokens_are_mismatches() {
    let folder = Folder::with_streams();
    for (model, wanted) in [
        (r#"{"kept": [2, 8, 22]}"#, json!(["head", "kept", 3, "52", null])),
        (r#"{"kept": [2, 8, 22, 52, 9]}"#, json!(["head", "kept", 4, null, "9"])),
        (r#"{"kept": []}"#, json!(["head", "kept", 0, "2", null])),
    ] {
        folder.write("model.json", model);
        assert_eq!(first_wrong(&folder.json(RUN, "mismatch")), wanted, "{model}");
    }
}

#[test]
fn a_token_that_is_missing_upstream_goes_before_one_that_is_wrong_downstream() {
    let folder = Folder::with_network();
    folder.json("run design.mlir -i in0.npz --record pix=pix.txt,scores=scores.txt", "finished");
    folder.write("pix.txt", folder.read("pix.txt") + "0.5\n");
    folder.write("scores.txt", "0\n".repeat(10));
    let report = folder.json("run design.mlir -i in0.npz -e scores.txt,pix.txt", "mismatch");
    assert_eq!(first_wrong(&report), json!(["load_0", "pix", 1024, null, "0.5"]));
}

#[test]
fn a_deadlock_is_led_by_a_wrong_token_but_not_by_streams_that_it_cuts_short() {
    let folder = Folder::with_streams();
    folder.edit("echo.mlir", "%j = 0 to 4", "%j = 0 to 3");
    for flags in ["", "--timed"] {
        let report = folder.json(&format!("{RUN} {flags}"), "deadlock");
        assert_eq!(first_wrong(&report), json!(["tail", "back", 3, null, "52"]), "{flags}");
        assert_eq!(report["diagnostics"][0]["code"], "mismatch");
    }
    folder.edit("echo.mlir", "constant 1000", "constant 7");
    assert_eq!(first_wrong(&folder.json(RUN, "deadlock")), json!(["tail", "back", 1, "7", "8"]));

    folder.write("model.json", json!({"bypass": vec![0; 12], "peak": [0]}).to_string());
    assert!(found(&folder.json("run stuck.mlir -e model.json", "deadlock"), "mismatch").is_empty());
}

#[test]
fn a_tolerance_applies_to_fixed_point_and_each_call_has_its_own_tokens() {
    let folder = Folder::new();
    folder.copy("tests/designs/located/design.mlir", "smooth.mlir");
    for (name, sample) in [("a.json", 1.5), ("b.json", -0.25)] {
        let call = json!({"arg0": vec![sample; 8], "arg1": vec![0; 8], "arg2": vec![0; 8]});
        folder.write(name, call.to_string());
    }
    folder.write("a.txt", "1.5\n".repeat(8));
    folder.write("b.txt", "-0.25\n".repeat(7) + "-0.26");
    let line = "run smooth.mlir -i a.json -e raw=a.txt -i b.json -e raw=b.txt";
    let calls = &folder.json(line, "mismatch")["calls"];
    assert_eq!(
        (&calls[0]["verdict"], &calls[1]["first_wrong"]["token"]),
        (&json!("finished"), &json!(7))
    );
    folder.json(&format!("{line} --atol 0.02"), "finished");
}

#[test]
fn an_array_of_streams_of_blocks_is_one_array() {
    let folder = Folder::with_streams();
    let line = "run lanes.mlir -i block.json -e model.json";
    let lane = [[1, -2, 3]; 2];
    folder.write("model.json", json!({"lane": [lane, lane]}).to_string());
    assert_eq!(folder.json(line, "finished")["calls"][0]["checked"], json!(["lane_0", "lane_1"]));
    folder.write("model.json", json!({"lane": [lane, [[1, -2, 3], [1, -2, 4]]]}).to_string());
    assert_has(&folder.json(line, "mismatch")["diagnostics"][0], "lane_1[1][2] is 3, expected 4");
    for (model, code) in [
        (json!({"lane": [lane, lane, lane]}), "wrong-shape"),
        (json!({"lane_0": [1, -2]}), "wrong-shape"),
        (json!({"lane": [lane, lane], "lane_1": lane}), "duplicate-array"),
        (json!({"lane_2": lane}), "unknown-array"),
    ] {
        folder.write("model.json", model.to_string());
        assert_eq!(folder.invalid(line)["code"], code, "{model}");
    }
}

#[test]
fn a_name_of_both_an_argument_and_a_stream_is_the_arguments() {
    let folder = Folder::with_streams();
    folder.edit("echo.mlir", r#"name = "ahead""#, r#"name = "echoes""#);
    folder.write("model.json", r#"{"echoes": [2, 8, 22, 52], "stream:echoes": [1, 4, 11, 26]}"#);
    let report = folder.json(&format!("{RUN} --record got.json"), "finished");
    assert_has(found(&report, "ambiguous-array")[0], "the key of the stream is stream:echoes");
    assert_eq!(folder.read_json("got.json")["stream:echoes"], json!([1, 4, 11, 26]));
}

#[test]
fn a_plain_run_records_what_the_hardware_does() {
    let folder = Folder::with_streams();
    for (flags, name) in [("", "plain"), ("--engine threads", "threads"), ("--timed", "timed")] {
        let files = format!("--trace {name}.log --record {name}.json --record lane_1={name}.csv");
        folder.json(
            &format!("run lanes.mlir -i block.json -i block.json {files} {flags}"),
            "finished",
        );
        assert_eq!(folder.read(&format!("{name}.log")), folder.read("plain.log"));
        let lane = [[1, -2, 3]; 2];
        assert_eq!(
            folder.read_json(&format!("{name}.json")),
            json!({"lane_0": lane, "lane_1": lane})
        );
        assert_eq!(folder.read(&format!("{name}.csv")), "1,-2,3\n1,-2,3\n");
    }
    assert_has(folder.read("plain.log"), "# call 1\nlane_0 [1,-2,3]\n");

    folder.json("run stuck.mlir --watch bypass --record held.hex", "deadlock");
    assert_eq!(folder.read("held.hex"), "00000000\n".repeat(4));
    assert_has(folder.invalid("run stuck.mlir --record held.hex"), "choose one with --watch");
    assert_has(folder.invalid("run divide.mlir --record a.npz"), "no stream to record");
}
