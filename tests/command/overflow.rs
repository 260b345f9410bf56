//! `run --overflow`, and what a mismatch says of overflow. Expected numbers are worked out from the Python.

use serde_json::{Value, json};

use crate::{Folder, assert_has, found};

const KERNEL: &str = "run widths.mlir -i call.json --top";

impl Folder {
    fn with_widths() -> Self {
        let folder = Self::new();
        folder.copy("tests/designs/measured/widths.mlir", "widths.mlir");
        folder
    }

    /// The report of one call of a kernel in `widths.py`.
    #[track_caller]
    fn kernel(&self, top: &str, arguments: &Value, verdict: &str) -> Value {
        let keyed = arguments.as_array().unwrap().iter().enumerate();
        let keyed = Value::from_iter(keyed.map(|(k, value)| (format!("arg{k}"), value.clone())));
        self.write("call.json", keyed.to_string());
        self.json(&format!("{KERNEL} {top} --overflow"), verdict)
    }
}

#[track_caller]
fn range<'a>(report: &'a Value, name: &str, unit: &str) -> &'a Value {
    let mut ranges = report["ranges"].as_array().unwrap().iter();
    ranges.find(|it| it["name"] == name && it["units"][0] == unit).unwrap()
}

#[test]
fn the_accumulator_of_a_cnn_is_named_and_its_least_type_cures_the_mismatch() {
    let folder = Folder::new();
    for name in ["design.mlir", "in0.npz", "out0.npz"] {
        folder.copy(&format!("tests/corpus/debug_overflow/{name}"), name);
    }
    let line = "run design.mlir -i in0.npz -e out0.npz";
    let mismatch = folder.json(line, "mismatch");
    assert_has(
        &mismatch["diagnostics"][0]["notes"],
        "path to the wrong values: `acc` in `conv2_0`",
    );

    let report = folder.json(&format!("{line} --overflow"), "fault");
    assert_eq!(report["diagnostics"][0]["code"], "overflow");
    assert_has(&report["diagnostics"][0]["message"], "`acc` in `conv2_0`");
    let acc = range(&report, "acc", "conv2_0");
    assert_eq!(
        (&acc["type"], &acc["least_type"]),
        (&json!("Fixed(17, 14)"), &json!("Fixed(18, 14)"))
    );
    let follows = |name, unit| range(&report, name, unit)["follows_overflow"].as_bool().unwrap();
    assert!(follows("acc", "conv2_0") && follows("sums", "dense_0"));
    assert!(!follows("acc", "conv1_0") && !follows("b", "resadd_0"));

    folder.edit_all("design.mlir", "Fixed<17, 14>", "Fixed<18, 14>");
    folder.json(&format!("{line} --overflow"), "finished");
}

#[test]
fn each_kind_of_number_fits_up_to_its_last_value_and_no_further() {
    let folder = Folder::with_widths();
    #[rustfmt::skip]
    let cases = [
        ("narrow", json!([-128, [0]]), json!([-129, [0]]), "-129, which int8 cannot hold: it becomes 127", "int9"),
        ("narrow", json!([127, [0]]), json!([128, [0]]), "128, which int8 cannot hold: it becomes -128", "int9"),
        ("unsigned", json!([255, [0]]), json!([256, [0]]), "256, which uint8 cannot hold: it becomes 0", "uint9"),
        ("unsigned", json!([0, [0]]), json!([-100, [0]]), "-100, which uint8 cannot hold: it becomes 156", "int8"),
        ("resign", json!([[127], [0]]), json!([[200], [0]]), "200, which int8 cannot hold: it becomes -56", "int9"),
        ("shifted", json!([-8, [0]]), json!([16, [0]]), "256, which int8 cannot hold: it becomes 0", "int10"),
        ("negate", json!([-i32::MAX, [0]]), json!([i32::MIN, [0]]), "2147483648, which int32", "Int(33)"),
        ("difference", json!([[5, 5], [0]]), json!([[0, 100], [0]]), "412 in place of -100, since a part", "int8"),
        ("returned", json!([16383]), json!([16384]), "`returned()` in `returned` returns 32768", "Int(17)"),
        ("coarse", json!([[15.996_093_75], [0]]), json!([[16], [0]]), "16.0, which Fixed(8, 3)", "Fixed(9, 3)"),
        ("coarse", json!([[-16], [0]]), json!([[-16.003_906_25], [0]]), "-16.125, which Fixed(8, 3)", "Fixed(9, 3)"),
        ("scaled", json!([[7.875], [0]]), json!([[8], [0]]), "32.0, which UFixed(8, 3)", "UFixed(9, 3)"),
        ("whole", json!([-128.5, [0]]), json!([128.5, [0]]), "128.0, which int8 cannot hold", "int9"),
        ("quantised", json!([15.999_023_437_5, [0]]), json!([-16.031_25, [0]]), "-16.03125, which Fixed(8, 3)", "Fixed(9, 3)"),
        ("half", json!([65519, [0]]), json!([65520, [0]]), "65520.0, which float16 cannot hold: it becomes inf", "float32"),
        ("square", json!([[255], [0]]), json!([[256], [0]]), "65536.0, which float16", "float32"),
        ("product", json!([[[10, 9]], [[10], [3]]]), json!([[[10, 7]], [[10], [4]]]), "128, which int8", "int9"),
    ];
    for (top, fits, misfits, message, least) in cases {
        folder.kernel(top, &fits, "finished");
        let report = folder.kernel(top, &misfits, "fault");
        assert_has(&found(&report, "overflow")[0]["message"], message);
        assert_eq!(report["ranges"][0]["least_type"], least, "{top}");
    }
}

#[test]
fn masks_slices_packing_bitcasts_and_saturation_are_no_overflow() {
    let folder = Folder::with_widths();
    let (out, words) = ([0; 5], [0; 7]);
    let all_set =
        json!([[255, 254, 253, 252], [-1, i32::MIN], [u32::MAX, u32::MAX], -1.5, out, words]);
    folder.kernel("bits", &all_set, "finished");
    folder.json("run widths.mlir --top bits --random 1 --overflow", "finished");
}

#[test]
fn an_undefined_value_is_no_overflow_and_in_no_range() {
    // The unwritten element reads as 0, and 0 - 1 would not fit.
    let report = Folder::with_widths().kernel("unused", &json!([8, [0]]), "finished");
    let less = range(&report, "less", "unused");
    assert_eq!((&less["low"], &less["high"]), (&json!("7"), &json!("7")));
}

#[test]
fn a_put_overflows_under_the_name_of_its_stream() {
    let folder = Folder::new();
    folder.copy("tests/corpus/values_put_wider/design.mlir", "design.mlir");
    folder.copy("tests/corpus/values_put_wider/in0.npz", "in0.npz");
    let report = folder.json("run design.mlir -i in0.npz --overflow", "fault");
    assert_has(
        &found(&report, "overflow")[0]["message"],
        "the stream `sums` from `arith_0` is given 180",
    );
}

#[test]
fn the_first_overflow_has_its_call_line_and_counts_and_instances_share_a_range() {
    let folder = Folder::with_lanes();
    folder.write_lanes("wide.json", [[1, 2, 300, 400], [-7; 4], [-200; 4]], [4, 0]);
    let line = "run lanes.mlir -i lanes.json -i wide.json --overflow";
    for flags in ["", "--engine threads", "--timed"] {
        let report = folder.json(&format!("{line} {flags}"), "fault");
        let first = found(&report, "overflow")[0];
        assert_eq!(
            (&first["calls"], &first["source"]),
            (&json!([1]), &json!("value: int8 = src[p, i]"))
        );
        assert_has(&first["message"], "`value` in `lane_0` is given 300");
        assert_has(&first["notes"], "first happens at i = 2");
        assert_eq!(
            (&report["calls"][0]["verdict"], &report["calls"][1]["verdict"]),
            (&json!("finished"), &json!("fault"))
        );
        let value = range(&report, "value", "lane_0");
        assert_eq!(value["units"], json!(["lane_0", "lane_1", "lane_2"]));
        assert_eq!(
            json!([value["low"], value["high"], value["overflows"]]),
            json!(["-200", "400", 6])
        );
    }
    let allowed = folder.json(&format!("{line} --allow overflow"), "finished");
    assert_eq!(found(&allowed, "overflow")[0]["severity"], "warning");
    assert_has(folder.text(line, 1).0, "lane_0 and 2 more");
}

#[test]
fn a_mismatch_names_only_an_overflow_that_lies_on_its_path() {
    let folder = Folder::with_widths();
    // `low` wraps to -56, and decides only the branch behind `sign`.
    folder.write("call.json", r#"{"arg0": 200, "arg1": [0], "arg2": [0]}"#);
    let mismatch = |expected: &str| {
        folder.write("want.json", expected);
        folder.json(&format!("{KERNEL} aside -e want.json"), "mismatch").to_string()
    };
    assert_has(mismatch(r#"{"arg1": [201], "arg2": [1]}"#), "`low` in `aside` is given 200");
    assert!(!mismatch(r#"{"arg1": [0], "arg2": [0]}"#).contains("overflow"));
}

#[test]
fn a_wrong_stream_names_its_overflow_and_a_unit_is_measured_alone() {
    let folder = Folder::with_lanes();
    folder.write_lanes("wide.json", [[1; 4], [257; 4], [1; 4]], [4, 0]);
    let mismatch = |expected: &str| {
        folder.write("want.json", expected);
        folder.json("run lanes.mlir -i wide.json -e want.json", "mismatch").to_string()
    };
    assert_has(
        mismatch(r#"{"lanes_1": [198, 198, 198, 198]}"#),
        "`value` in `lane_1` is given 257",
    );
    assert!(!mismatch(r#"{"lanes_0": [0, 0, 0, 0]}"#).contains("overflow"));

    let alone = "run lanes.mlir -i wide.json --overflow --coverage out.info --unit";
    folder.json(&format!("{alone} lane_1"), "fault");
    folder.json(&format!("{alone} lane_2"), "finished");
    assert_has(folder.read("out.info"), "DA:19,4\n");
    assert_has(folder.read("out.info"), "DA:29,0\n");
}
