//! `cosim --hls`, on C++ that is written in the conventions of Allo's emitter.

use super::*;

const COSIM: &str = "cosim design.mlir --hls kernel.cpp";

/// A folder with a design of `tests/designs/allo-cpp` and its C++.
fn kernel(name: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(&format!("tests/designs/allo-cpp/{name}.mlir"), "design.mlir");
    folder.copy(&format!("tests/designs/allo-cpp/{name}.cpp"), "kernel.cpp");
    folder
        .write("rows.json", r#"{"arg0": [[1, 2], [3, 4], [5, 6], [-7, 8]], "arg1": [9, 9, 9, 9]}"#);
    folder
}

fn relay(folder: &Folder, verdict: &str) -> Value {
    folder.json(&format!("{COSIM} -i rows.json"), verdict)
}

#[test]
fn processes_run_together_behind_their_wrappers_and_every_token_is_compared() {
    let folder = kernel("relay");
    folder.write("sums.json", r#"{"arg1": [5, 13, 21, -13]}"#);
    let report = folder.json(&format!("{COSIM} -i rows.json -e sums.json"), "finished");
    assert_eq!(
        (&report["calls"][0]["tokens"], &report["csim"]["target"]),
        (&5.into(), &"allo".into())
    );
    assert!(found(&report, "kernel-streams").is_empty());

    folder.edit("kernel.cpp", "_vec[_iv0] = v0[i][_iv0];", "_vec[_iv0] = v0[i % 3][_iv0];");
    let report = relay(&folder, "mismatch");
    let wrong = "element [0] of token 3 of `rows`: Allo's C++ has 1, and the simulator -7";
    assert_has(found(&report, "csim-mismatch")[0], wrong);
}

#[test]
fn a_region_that_is_defined_after_its_caller_has_streams_of_its_own_at_each_call() {
    let folder = kernel("relay");
    let arrays = "(%a, %b) : (memref<4x2xi32>, memref<4xi32>) -> ()";
    let twice = format!(
        "func.func @twice(%a: memref<4x2xi32>, %b: memref<4xi32>) {{\n\
         call @relay{arrays}\ncall @relay{arrays}\nreturn\n}}\n"
    );
    folder.write("design.mlir", folder.read("design.mlir") + &twice);
    let twice = "void relay(int32_t *v0, int32_t *v1);\n\
                 void twice(int32_t *v0, int32_t *v1) { relay(v0, v1); relay(v0, v1); }\n";
    folder.edit("kernel.cpp", "void scatter(", &format!("{twice}void scatter("));
    let report = relay(&folder, "finished");
    assert_eq!(report["calls"][0]["tokens"], 10);
    assert!(found(&report, "kernel-streams").is_empty());
}

#[test]
fn no_output_may_replace_the_kernel() {
    let error = kernel("relay").invalid(&format!("{COSIM} --junit kernel.cpp"));
    assert_eq!(error["code"], "output-collision");
}

#[test]
fn a_stream_has_the_depth_of_its_pragma() {
    let folder = kernel("relay");
    folder.edit("kernel.cpp", "depth=4", "depth=3");
    let report = relay(&folder, "deadlock");
    let error = found(&report, "csim-deadlock")[0];
    assert_has(error, "`scatter` waits at `put` on `rows`, which is full (depth 3)");
    assert_has(error, "in the C++, `store_res1` waits for `gather`");
    assert_has(error, "a likely cause: `rows` has depth 3 in the C++, and 4 in the design");
    assert_eq!(found(&report, "kernel-depth").len(), 1);
}

#[test]
fn the_answers_to_probes_are_replayed() {
    let folder = kernel("relay");
    let probe = "%gain, %found = allo.stream_try_get(%go, []) : !flag -> i32, i1\n  %late = allo.stream_get(";
    folder.edit("design.mlir", "%gain = allo.stream_get(", probe);
    folder.edit("design.mlir", "arith.muli %x, %gain", "arith.muli %x, %late");
    folder.edit(
        "kernel.cpp",
        "int32_t v7 = v6",
        "int32_t v3; bool v8 = v6.read_nb(v3); int32_t v7 = v6",
    );
    assert_eq!(relay(&folder, "finished")["calls"][0]["tokens"], 5);
}

#[test]
fn loops_are_processes_and_those_that_write_cells_of_one_array_do_not_wait_for_each_other() {
    let folder = kernel("lanes");
    folder.write("a.json", r#"{"arg0": [[1, 2], [3, 4], [50, 6]], "arg1": -4}"#);
    folder.write("b.json", r#"{"ret0": 40}"#);
    let report = folder.json(&format!("{COSIM} -i a.json -e b.json"), "finished");
    assert_eq!(report["calls"][0]["tokens"], 6);

    folder.edit("kernel.cpp", "lanes[j].write", "lanes[1 - j].write");
    let report = folder.json(&format!("{COSIM} -i a.json"), "mismatch");
    assert_has(found(&report, "csim-mismatch")[0], "token 0 of `lanes_1`");
}

#[test]
fn a_buffer_that_is_stored_and_never_loaded_is_named_as_the_cause() {
    let folder = kernel("relay");
    folder.edit_all("design.mlir", "memref<4xi32>", "memref<5xi32>");
    folder.edit("kernel.cpp", "buf1[4]", "buf1[5]");
    folder.edit("kernel.cpp", "word1 < 4", "word1 < 5");
    folder.edit("rows.json", "9, 9]", "9, 9, 9]");
    let report = relay(&folder, "mismatch");
    let error = found(&report, "csim-mismatch")[0];
    assert_has(error, "arg1[4]: Allo's C++ has 0, and the simulator 9");
    assert_has(&error["repair"], "wrap_io=False");
}

#[test]
fn a_missing_wrapper_is_named_as_the_cause() {
    for (call, cause) in [
        ("store_res1(buf1, v17);", "buffer for arg1, and no wrapper of Allo's stores that back"),
        ("load_buf0(v16, buf0);", "buffer for arg0, and no wrapper of Allo's loads that"),
    ] {
        let folder = kernel("relay");
        folder.edit("kernel.cpp", call, "");
        assert_has(found(&relay(&folder, "mismatch"), "csim-mismatch")[0], cause);
    }
}

#[test]
fn of_the_emitters_faults_only_the_one_that_reaches_the_wrong_value_is_named() {
    if !have_headers() {
        return;
    }
    let folder = kernel("emitter");
    let run = |a: i32, x: f32, verdict| {
        folder.write(
            "a.json",
            format!(r#"{{"arg0": [{a}, 0], "arg1": [{x}, 0], "arg2": [-1.25, 0]}}"#),
        );
        folder.json(&format!("{COSIM} -i a.json"), verdict)
    };
    run(7, 0.0, "finished");
    for (a, x, cause, line) in [(-7, 0.0, "floor-division", 6), (7, 2.0, "rounded-constant", 9)] {
        let report = run(a, x, "mismatch");
        let error = found(&report, "csim-mismatch")[0];
        let [note] = &error["notes"].as_array().unwrap()[..] else { panic!("{error:#}") };
        assert_has(&note["message"], &format!("a likely cause, `{cause}`"));
        assert_eq!(
            (&note["line"], &error["repair"]),
            (&line.into(), &found(&report, cause)[0]["repair"])
        );
    }
}

#[test]
fn cpp_that_does_not_compile_or_fit_the_design_is_invalid_at_its_line() {
    let unlike = "int32_t v9 = min(v7, (int8_t)1);";
    for (from, to, message, repair) in [
        ("void relay(", "void other(", "kernel.cpp:1: there is no function `relay`", "emitted"),
        (
            "int32_t *v17",
            "int16_t *v17",
            "kernel.cpp:60: parameter 1 of `relay` does not fit arg1",
            "emitted",
        ),
        ("v2.write(3);", "relay(0, 0);", "is recursive", "emitted"),
        ("  int32_t *v16,\n", "", "kernel.cpp:60: `relay` has 1 parameter", "emitted"),
        ("} // extern \"C\"", "", "kernel.cpp:9: this block never ends", "emitted"),
        (
            "int32_t v9 = _vec[0] * v7;",
            unlike,
            "kernel.cpp:36: the C++ does not compile",
            "of one type",
        ),
        ("store_res1(buf1, v17);", "v17[0][1] = 0;", "does not compile", "wrap_io=True"),
    ] {
        let folder = kernel("relay");
        folder.edit("kernel.cpp", from, to);
        let error = folder.invalid(&format!("{COSIM} -i rows.json"));
        assert_has(&error["message"], message);
        assert_has(&error["repair"], repair);
    }
}

#[test]
fn a_loop_that_never_ends_is_inconclusive_and_a_stream_with_no_match_is_named() {
    let folder = kernel("relay");
    folder.edit("kernel.cpp", "word < 8; word++", "word < 8; word *= 2");
    folder.edit_all("kernel.cpp", "hls::stream< int32_t >", "hls::stream< int16_t >");
    let report = folder.json(&format!("{COSIM} -i rows.json --max-cycles 1000"), "inconclusive");
    assert_eq!(found(&report, "out-of-cycles").len(), 1);
    assert_has(found(&report, "kernel-streams")[0], "no stream of the C++ matches `go`");
}
