//! Test vectors in text, in and out. `testbench/tests` has the forms that they are read in.

use serde_json::json;

use super::*;

#[test]
fn each_name_chooses_a_format_that_is_written_and_read_back() {
    let folder = Folder::new();
    let lines = "100\n-14\n2\n";
    let words = "00000064\nfffffff2\n00000002\n";
    for (name, text) in
        [("a.txt", lines), ("a.dat", lines), ("a.CSV", lines), ("a.hex", words), ("a.mem", words)]
    {
        folder.json(&format!("run divide.mlir -i in.json --output {name}"), "finished");
        assert_eq!(folder.read(name), text);
        folder.json(&format!("run divide.mlir -i in.json -e {name}"), "finished");
        folder.json(
            &format!("run divide.mlir -i arg0={name},arg1={name} --output b.txt"),
            "finished",
        );
        assert_eq!(folder.read("b.txt"), "1\n-7\n50\n");
    }
}

#[test]
fn a_list_gives_each_array_a_file() {
    let folder = Folder::new();
    folder.json("run divide.mlir -i in.json --output arg0=arg0.csv,arg1=arg1.hex", "finished");
    assert_eq!(folder.read("arg0.csv"), "1\n-7\n50\n");
    folder.json("run divide.mlir -i arg1.hex,arg0.csv -e out.json", "finished");
    for (flags, code) in [
        ("-i in.json --output arg2=a.hex", "unknown-array"),
        ("-i arg0.csv,arg1.hex --output arg1=arg0.csv", "output-collision"),
        ("-i in.json --output arg0=a.hex,arg1=a.hex", "output-collision"),
        ("-i arg0.csv,in.json", "duplicate-array"),
    ] {
        assert_eq!(folder.invalid(&format!("run divide.mlir {flags}"))["code"], code, "{flags}");
    }
}

#[test]
fn a_file_that_is_named_after_a_stream_is_read_back_as_that_unless_it_fits_the_output() {
    let folder = Folder::with_network();
    folder.json("run design.mlir -i in0.npz --record c1.hex", "finished");
    let report = folder.json("run design.mlir -i in0.npz -e c1.hex", "finished");
    assert_eq!(report["calls"][0]["checked"], json!(["c1"]));

    let folder = Folder::with_streams();
    folder.write("ahead.txt", "1 4 11 26");
    let report = folder.json("run echo.mlir -i call.json -e ahead.txt", "mismatch");
    assert_has(found(&report, "ambiguous-array")[0], "give ahead=ahead.txt for the stream");
    folder.json("run echo.mlir -i call.json -e ahead=ahead.txt", "finished");
}
