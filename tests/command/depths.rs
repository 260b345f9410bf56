//! `--depth`, the directives file and `size`.

use serde_json::json;

use super::*;

/// An array of streams, and two regions that each have a stream `s`. Nothing uses them.
const NESTED: &str = r#"func.func @left() attributes {dataflow, df.kernel} {
  %0 = allo.stream_construct() {name = "s"} : !allo.stream<i8, 2>
  return
}
func.func @right() attributes {dataflow, df.kernel} {
  %0 = allo.stream_construct() {name = "s"} : !allo.stream<i8, 2>
  %1 = allo.stream_construct() {name = "only"} : !allo.stream<i8, 2>
  return
}
func.func @top() attributes {dataflow} {
  %0 = allo.stream_construct() {name = "fifo_0_0"} : !allo.stream<i8, 2>
  %1 = allo.stream_construct() {name = "fifo_0_1"} : !allo.stream<i8, 2>
  %2 = allo.stream_construct() {name = "fifo_1_0"} : !allo.stream<i8, 2>
  %3 = allo.stream_construct() {name = "fifo_out"} : !allo.stream<i8, 2>
  call @left() : () -> ()
  call @right() : () -> ()
  return
}
"#;

#[test]
fn depth_cures_the_deadlock_at_twelve_and_not_at_eleven() {
    let folder = Folder::new();
    for engine in ENGINES {
        let stuck =
            folder.json(&format!("run stuck.mlir --engine {engine} --depth bypass=11"), "deadlock");
        assert_has(&stuck["diagnostics"], "bypass=12");
        folder.json(&format!("run stuck.mlir --engine {engine} --depth bypass=12"), "finished");
    }
}

#[test]
fn a_depth_names_a_stream_or_an_array_and_the_more_exact_name_wins() {
    let folder = Folder::new();
    folder.write("nested.mlir", NESTED);
    let flags =
        "--depth fifo_0_1=7 --depth fifo=5 --depth fifo_0=6 --depth left/s=3 --depth only=4";
    assert_eq!(
        folder.json(&format!("size nested.mlir {flags}"), "finished")["depths"],
        json!({"fifo_0_0": 6, "fifo_0_1": 7, "fifo_1_0": 5, "fifo_out": 2, "left/s": 3, "right/s": 2, "only": 4})
    );
    assert_has(&folder.invalid("run nested.mlir --depth s=3")["repair"], "`left/s` or `right/s`");
}

#[test]
fn a_misspelt_stream_gets_the_nearest_name() {
    let folder = Folder::new();
    assert_eq!(
        folder.invalid("run stuck.mlir --depth bypas=12")["repair"],
        "did you mean `bypass`?"
    );
    assert_has(
        &folder.invalid("run stuck.mlir --depth other=12")["repair"],
        "bypass, peak, to_peak",
    );
}

#[test]
fn flags_override_the_directives_file() {
    let folder = Folder::new();
    folder.write("d.toml", "\u{feff}[depths]\r\nbypass = 12\r\n");
    folder.json("run stuck.mlir --directives d.toml", "finished");
    folder.json("run stuck.mlir --directives d.toml --depth bypass=11", "deadlock");
}

#[test]
fn a_fault_in_the_directives_file_is_given_with_its_line() {
    let folder = Folder::new();
    for (text, said) in [
        ("version = 2\n[future]", "d.toml:1: this allo-sim reads only version 1"),
        ("\n[depth]\nbypass = 12", "did you mean `depths`?"),
        ("[depths]\n\nbypass = 0", "d.toml:3: `bypass`: a depth is a whole number"),
        ("[depths]\nbypass = '12'", "d.toml:2: `bypass`: a depth is a whole number"),
        ("[depths]\nbypas = 12", "d.toml:2: the design has no stream `bypas`"),
        ("[depths]\nbypass: 12", "d.toml:2: "),
        ("[depths]\nbypass =\u{a0}12", "u{a0}12"),
        ("depths = 12", "`depths` is not a table"),
    ] {
        folder.write("d.toml", text);
        assert_has(folder.invalid("run stuck.mlir --directives d.toml"), said);
    }
}

#[test]
fn size_lists_every_stream_and_prints_flags_for_those_that_change() {
    let folder = Folder::new();
    let report = folder.json("size stuck.mlir", "finished");
    assert_eq!(report["depths"], json!({"bypass": 12, "to_peak": 2, "peak": 2}));
    assert_eq!(
        (&report["peak_occupancy"]["bypass"], &report["peak_occupancy"]["peak"]),
        (&json!(12), &json!(1))
    );
    assert_eq!(folder.text("size stuck.mlir", 0).0.lines().last(), Some("--depth bypass=12"));
    let shrunk = folder.json("size stuck.mlir --shrink", "finished");
    assert_eq!(shrunk["depths"], json!({"bypass": 12, "to_peak": 1, "peak": 1}));
}

#[test]
fn size_writes_a_directives_file_and_updates_one_in_place() {
    let folder = Folder::new();
    folder.json("size stuck.mlir -o new.toml", "finished");
    assert_eq!(folder.read("new.toml"), "version = 1\n\n[depths]\nbypass = 12\n");
    folder.json("run stuck.mlir --directives new.toml", "finished");

    folder.write("d.toml", "# mine\nversion = 1\n[depths]\npeak = 3\nbypass = 5 # a guess\n");
    folder.json("size stuck.mlir --directives d.toml -o d.toml", "finished");
    assert_eq!(
        folder.read("d.toml"),
        "# mine\nversion = 1\n[depths]\npeak = 3\nbypass = 12 # a guess\n"
    );
}

#[test]
fn size_gives_no_depths_where_none_would_help() {
    let folder = Folder::new();
    folder.copy("tests/corpus/stuck_cycle_unseeded/design.mlir", "cycle.mlir");
    assert_eq!(folder.json("size cycle.mlir -o d.toml", "deadlock")["depths"], Value::Null);
    folder.write("wrong.json", "[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]");
    folder.json("size stuck.mlir -e wrong.json -o d.toml", "mismatch");
    assert!(!folder.path("d.toml").exists());
}

#[test]
fn size_writes_a_calls_output_at_the_new_depths() {
    let folder = Folder::new();
    folder.copy("examples/deadlock/in.json", "samples.json");
    folder.json("size stuck.mlir -i samples.json --output got.json", "finished");
    assert_eq!(folder.read_json("got.json")["arg1"][0], 3 - 9);
    assert_has(&folder.invalid("size stuck.mlir --output d.toml")["repair"], "-o FILE.toml");
}

#[test]
fn a_depth_that_would_take_too_much_memory_is_refused() {
    let folder = Folder::new();
    folder.write("wide.mlir", NESTED.replace("i8", "i4096"));
    assert_has(folder.invalid("run wide.mlir --depth only=16000000"), "`only` at depth 16000000");
    let all = "run wide.mlir --depth fifo=2000000 --depth only=2000000 --depth fifo_out=2000000";
    assert_has(folder.invalid(all), "all streams");
}
