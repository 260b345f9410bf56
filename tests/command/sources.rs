//! The author's Python in reports: where its text comes from, and where it must not.

use serde_json::{Value, json};

use crate::{Folder, assert_has};

const RUN: &str = "run design.mlir -i far.json";
const STATEMENT: &str = "raw.put(src[index[i]])";

impl Folder {
    /// `design.mlir` as the package saved it, with an input whose last index is out of range.
    pub(crate) fn with_located() -> Self {
        let folder = Self::new();
        folder.copy("tests/designs/located/design.mlir", "design.mlir");
        let (zeros, order) = ([0; 8], [0, 1, 2, 3, 4, 5, 6, 9]);
        folder.write("far.json", json!({"arg0": zeros, "arg1": order, "arg2": zeros}).to_string());
        folder
    }

    /// The same design without the text of its lines, beside its Python.
    fn with_python_file() -> Self {
        let folder = Self::with_located();
        folder.edit_all("design.mlir", "// source ", "// ");
        folder.copy("tests/designs/located/smooth.py", "smooth.py");
        folder
    }

    fn first_fault(&self, line: &str) -> Value {
        self.json(line, "fault")["diagnostics"][0].clone()
    }
}

#[test]
fn a_fault_shows_its_python_and_then_its_ir() {
    let folder = Folder::with_located();
    let (_, err) = folder.text(&format!("{RUN} --junit out.xml"), 1);
    let (python, ir) = err.split_once("::: design.mlir:12:").unwrap_or_else(|| panic!("{err}"));
    assert_has(python, "--> smooth.py:29:21");
    assert_has(
        python,
        &format!("29 |             {STATEMENT}\n   |                     ^^^^^^^^^^^^^\n"),
    );
    assert_has(ir, "%2 = memref.load");
    assert_has(folder.read("out.xml"), STATEMENT);
    let fault = folder.first_fault(RUN);
    let place = json!([fault["location"], fault["source"], fault["line"]]);
    assert_eq!(place, json!(["smooth.py:29:20", STATEMENT, 12]));
}

#[test]
fn each_note_has_its_line_of_python() {
    let folder = Folder::with_located();
    folder.edit("design.mlir", "%arg3 loc(\"smooth.py\":28:8) = 0 to 8", "%arg3 = 0 to 7");
    let (_, err) = folder.text(RUN, 1);
    assert_has(&err, "(smooth.py:37, IR line 27)\n");
    assert_has(&err, "(smooth.py:46, IR line 62)\n");
    assert_has(&err, "    dst[i] = clip(summed.get())\n");
}

#[test]
fn a_loop_and_what_limits_it_have_their_lines() {
    let (out, _) = Folder::with_located().text("run design.mlir --timed", 0);
    let row = out.lines().find(|row| row.contains("smooth.py:34 for i in range(N):"));
    assert_has(row.unwrap_or_else(|| panic!("{out}")), "fir_0");
    assert_has(&out, "IR line");
}

#[test]
fn an_operation_that_does_not_parse_has_its_line_too() {
    let folder = Folder::with_located();
    folder.edit("design.mlir", "allo.add_fixed", "allo.later");
    let error = &folder.json("check design.mlir", "invalid")["diagnostics"][0];
    assert_eq!(error["source"], "acc += window[tap]");
}

#[test]
fn a_saved_design_shows_the_lines_that_it_was_built_from() {
    let folder = Folder::with_located();
    folder.write("smooth.py", "rewritten = True\n".repeat(50));
    assert_eq!(folder.first_fault(RUN)["source"], STATEMENT);
    folder.text("emit design.mlir --target mlir -o printed.mlir", 0);
    assert_eq!(folder.first_fault("run printed.mlir -i far.json")["source"], STATEMENT);
}

#[test]
fn other_ir_takes_its_lines_from_a_file_that_may_have_moved_with_it() {
    let folder = Folder::with_python_file();
    assert_eq!(folder.first_fault(RUN)["source"], STATEMENT);
    folder.edit_all("design.mlir", "\"smooth.py\"", "\"/no/such/folder/smooth.py\"");
    std::fs::create_dir(folder.path("moved")).unwrap();
    for name in ["design.mlir", "smooth.py"] {
        std::fs::rename(folder.path(name), folder.path("moved").join(name)).unwrap();
    }
    let fault = folder.first_fault("run moved/design.mlir -i far.json");
    assert_eq!(
        json!([fault["location"], fault["source"]]),
        json!(["moved/smooth.py:29:20", STATEMENT])
    );
}

#[test]
fn a_file_that_is_missing_or_whose_functions_have_moved_gives_no_text() {
    let folder = Folder::with_python_file();
    folder.edit("smooth.py", "N = 8\n", "N = 8\nM = 9\n");
    let changed = folder.first_fault(RUN);
    std::fs::remove_file(folder.path("smooth.py")).unwrap();
    for fault in [changed, folder.first_fault(RUN)] {
        assert_eq!(json!([fault["location"], fault["source"]]), json!(["smooth.py:29:20", null]));
    }
}

#[test]
fn no_text_is_shown_that_is_not_of_the_designs_own_functions() {
    let folder = Folder::with_python_file();
    folder.write("notes.txt", "def load():\n    secret\n");
    folder.write("settings.py", "def load():\n    pass\nsecret = 1\ndef other():\n    secret\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("notes.txt", folder.path("link.py")).unwrap();
    let design = folder.read("design.mlir");
    let places =
        [("notes.txt", 2), ("link.py", 2), ("settings.py", 3), ("settings.py", 5), (".", 1)];
    for (file, line) in places {
        let named = design.replace("\"smooth.py\":29:20", &format!("\"{file}\":{line}:0"));
        folder.write("design.mlir", named);
        let (_, err) = folder.text(&format!("{RUN} --report page.html"), 1);
        assert_has(&err, &format!("from {file}:{line}:0"));
        assert!(!(err + &folder.read("page.html")).contains("secret"), "{file}:{line}");
    }
}

#[test]
fn a_line_stays_text_whatever_its_characters_and_its_column() {
    let folder = Folder::with_located();
    folder.edit("design.mlir", STATEMENT, "é\u{1b}[2Jééé\u{202e}");
    for column in ["13", "20", "4000000000"] {
        folder.write(
            "moved.mlir",
            folder.read("design.mlir").replace(":29:20", &format!(":29:{column}")),
        );
        let (_, err) = folder.text("run moved.mlir -i far.json", 1);
        assert_has(&err, "é\u{fffd}[2Jééé\u{fffd}");
    }
}

#[test]
fn types_are_spelled_as_in_the_python() {
    let folder = Folder::with_located();
    folder.text("emit design.mlir --target vitis -o project", 0);
    assert_has(folder.read("project/kernel.h"), "// arg2, \"dst\", is Fixed(16, 8)[8]: ");
    let (drawing, _) = folder.text("emit design.mlir --target dot", 0);
    assert_has(&drawing, "Fixed(16, 8)");
    assert!(!drawing.contains("i16"), "{drawing}");
    folder.write("wide.mlir", "func.func @f(%a: i17) { return }");
    folder.write("wide.json", r#"{"arg0": 70000}"#);
    assert_has(&folder.invalid("run wide.mlir -i wide.json")["message"], "is Int(17)");
}

#[test]
fn an_argument_that_allo_gives_no_sign_takes_either() {
    let folder = Folder::new();
    folder
        .write("f.mlir", r#"func.func @f(%a: memref<2xi8>) attributes {itypes = "?"} { return }"#);
    folder.write("in.json", r#"{"arg0": [200, -100]}"#);
    folder.json("run f.mlir -i in.json -e in.json", "finished");
    folder.edit("f.mlir", "?", "s");
    assert_eq!(folder.invalid("run f.mlir -i in.json")["code"], "value-does-not-fit");
}
