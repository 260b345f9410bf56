//! What `emit -o` replaces, removes and refuses, and what its own simulation decides.

use super::*;

const FOLDER_TARGETS: [(&str, &str); 4] =
    [("vitis", "run.tcl"), ("catapult", "kernel.h"), ("tapa", "kernel.cpp"), ("verilog", "top.v")];
const TEXT_TARGETS: [&str; 4] = ["mlir", "dot", "loopschedule", "calyx"];

#[test]
fn a_folder_with_a_file_of_the_users_in_the_way_stays_as_it_is() {
    for (target, file) in FOLDER_TARGETS {
        let folder = Folder::new();
        std::fs::create_dir(folder.path("mine")).unwrap();
        folder.write(&format!("mine/{file}"), "// A week's work.\n");
        let before = folder.contents("mine");
        let refusal = folder.invalid(&format!("emit divide.mlir --target {target} -o mine"));
        assert_has(&refusal["message"], &format!("{file} was not written by allo-sim"));
        assert_eq!(folder.contents("mine"), before);
    }
}

#[test]
fn a_project_is_written_again_until_one_of_its_files_is_edited() {
    for (target, file) in FOLDER_TARGETS {
        let (folder, line) = (Folder::new(), format!("emit divide.mlir --target {target} -o p"));
        folder.json(&line, "finished");
        folder.write("p/notes.txt", "mine");
        folder.write("divide.mlir", DIVIDE.replace("100", "200"));
        let first = folder.contents("p");
        folder.json(&line, "finished");
        let second = folder.contents("p");
        assert!(first != second && first.keys().eq(second.keys()), "{target}");

        let file = format!("p/{file}");
        folder.write(&file, folder.read(&file) + "\n");
        let edited = folder.contents("p");
        assert_has(&folder.invalid(&line)["message"], "was edited after allo-sim wrote it");
        assert_eq!(folder.contents("p"), edited);
        std::fs::remove_file(folder.path(&file)).unwrap();
        folder.json(&line, "finished");
        assert_eq!(folder.contents("p"), second);
    }
}

#[test]
fn nothing_of_an_earlier_version_stays_beside_a_later_one() {
    let folder = Folder::new();
    folder.json("emit stuck.mlir --target verilog -o shared", "finished");
    folder.json("emit stuck.mlir --target tapa -o shared", "finished");
    let both = folder.contents("shared");
    assert!(both.contains_key("centre.v") && both.contains_key("run.sh"), "{:?}", both.keys());
    folder.write("stuck.mlir", folder.read("stuck.mlir").replace("i32, 4>", "i32, 12>"));
    let report = folder.json("emit stuck.mlir --target vitis -o shared", "finished");
    assert_has(&found(&report, "removed-files")[0]["message"], "centre.v");
    folder.json("emit stuck.mlir --target vitis -o alone", "finished");
    assert_eq!(folder.contents("shared"), folder.contents("alone"));
}

#[test]
fn a_folder_is_refused_while_it_has_files_of_another_top() {
    let folder = Folder::new();
    folder.json("emit stuck.mlir --target verilog -o p", "finished");
    let first = folder.contents("p");
    for (target, _) in FOLDER_TARGETS {
        let refusal = folder.invalid(&format!("emit divide.mlir --target {target} -o p"));
        assert_eq!(refusal["code"], "output-exists");
        assert_has(&refusal["message"], "another design, `centre`");
        assert_eq!(folder.contents("p"), first);
    }
    for name in first.keys().filter(|name| !name.starts_with('.')) {
        std::fs::remove_file(folder.path("p").join(name)).unwrap();
    }
    folder.json("emit divide.mlir --target verilog -o p", "finished");
    folder.json("emit divide.mlir --target verilog -o alone", "finished");
    assert_eq!(folder.contents("p"), folder.contents("alone"));
}

#[test]
fn two_designs_of_one_command_cannot_share_a_folder_under_any_name() {
    let folder = Folder::new();
    for output in ["p", "{stem}/../p"] {
        let line = format!("emit divide.mlir stuck.mlir --target verilog -o {output}");
        assert_eq!(folder.invalid(&line)["code"], "output-collision");
        assert!(!folder.path("p").exists());
    }
    folder.json("emit divide.mlir stuck.mlir --target verilog -o p/{stem}", "finished");
}

#[test]
fn a_text_replaces_only_what_emit_printed() {
    for target in TEXT_TARGETS {
        let (folder, line) = (Folder::new(), format!("emit divide.mlir --target {target}"));
        let to_file = format!("{line} -o got");
        folder.write("got", DIVIDE);
        assert_eq!(folder.invalid(&to_file)["code"], "output-exists");
        assert_eq!(folder.read("got"), DIVIDE);

        let printed = folder.text(&line, 0).0;
        folder.write("got", printed.replace('\n', "\r\n"));
        folder.json(&to_file, "finished");
        assert_eq!(folder.read("got"), printed);
        for edited in [format!("// Mine.\n{printed}"), format!("{printed}// Mine.\n")] {
            folder.write("got", &edited);
            assert_has(&folder.invalid(&to_file)["message"], "was edited");
            assert_eq!(folder.read("got"), edited);
        }
    }
}

#[test]
fn a_manifest_cannot_name_a_file_outside_its_folder() {
    let (folder, line) = (Folder::new(), "emit divide.mlir --target vitis -o p");
    folder.json(line, "finished");
    folder.write("kernel.h", folder.read("p/kernel.h"));
    folder.write(
        "p/.emitted.json",
        folder.read("p/.emitted.json").replace("kernel.h", "../kernel.h"),
    );
    assert_eq!(folder.invalid(line)["code"], "output-exists");
    assert!(folder.path("kernel.h").exists());
}

#[test]
fn a_project_whose_calls_fail_in_the_simulator_fails_and_is_not_written() {
    let folder = Folder::new();
    folder.write("zero.json", r#"{"arg0": [1, 0, 5], "arg1": [0, 0, 0]}"#);
    folder.copy("examples/deadlock/in.json", "samples.json");
    for (calls, verdict, code) in [
        ("divide.mlir -i in.json -i zero.json", "fault", "division-by-zero"),
        ("stuck.mlir -i samples.json", "deadlock", "depth-cure"),
    ] {
        let report = folder.json(&format!("emit {calls} --target vitis -o p"), verdict);
        assert_eq!(found(&report, code).len(), 1, "{report:#}");
        assert!(!folder.path("p").exists());
    }
}

#[test]
fn the_warnings_of_a_projects_calls_are_reported() {
    let folder = Folder::new();
    for file in ["design.mlir", "in0.npz"] {
        folder.copy(&format!("tests/corpus/values_leftover_tail/{file}"), file);
    }
    let line = "emit design.mlir -i in0.npz --target vitis -o p";
    assert_eq!(found(&folder.json(line, "finished"), "leftover-tokens").len(), 1);
    folder.json(&format!("{line}/denied --deny warnings"), "fault");
    assert!(!folder.path("p/denied").exists());
}

#[test]
fn a_testbench_holds_floats_exactly_unless_a_library_or_the_directives_say_otherwise() {
    let folder = Folder::new();
    folder.write("x.json", r#"{"arg0": 2}"#);
    folder.write("loose.toml", "[hls]\nrtol = 1e-6");
    folder.write("exact.toml", "[hls]\nrtol = 0");
    for (number, (op, flags, code)) in [
        ("sqrt", "", 1),
        ("sqrt", "--directives loose.toml", 0),
        ("exp", "", 0),
        ("exp", "--directives exact.toml", 1),
    ]
    .into_iter()
    .enumerate()
    {
        let body = format!("%y = math.{op} %x : f32\nreturn %y : f32");
        folder.write("f.mlir", format!("func.func @f(%x: f32) -> f32 {{\n{body}\n}}"));
        folder
            .json(&format!("emit f.mlir -i x.json --target vitis -o {number} {flags}"), "finished");
        // The expected result moves by two of its last places.
        let calls = format!("{number}/calls.txt");
        let text = folder.read(&calls);
        let (before, result) = text.trim_end().rsplit_once(' ').unwrap();
        folder.write(
            &calls,
            format!("{before} {:x}\n", u32::from_str_radix(result, 16).unwrap() + 2),
        );
        run_testbench(&folder.path(&number.to_string())).code(code);
    }
}

#[test]
fn a_testbench_that_has_no_call_to_check_does_not_pass_and_is_not_run() {
    let folder = Folder::new();
    folder.write("f.mlir", "func.func @f(%x: i32) -> i32 { return %x : i32 }");
    folder.json("emit f.mlir --target vitis -o p", "finished");
    run_testbench(&folder.path("p")).code(3);
    assert_has(folder.read("p/run.tcl"), "set steps {csynth}");
}

fn run_testbench(project: &Path) -> Assert {
    Command::new("g++")
        .args(["kernel.cpp", "testbench.cpp"])
        .current_dir(project)
        .assert()
        .success();
    Command::new(project.join("a.out")).current_dir(project).assert()
}
