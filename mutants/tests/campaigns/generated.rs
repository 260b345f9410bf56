//! Mutants that are made from the IR.

use std::collections::BTreeSet;

use allo_sim_driver::{Input, Job, Progress, Verdict};

use super::*;

fn added_lines(mutant: &Value) -> Vec<&str> {
    let lines = mutant["diff"].as_str().unwrap().lines().skip(2);
    lines.filter_map(|line| line.strip_prefix('+')).map(str::trim).collect()
}

#[test]
fn each_kind_makes_the_fault_that_its_name_says() {
    let report = Folder::with_campaign("", "[generate]").run(stages(SOFT), "survivors");
    for (name, kind, line, results) in [
        ("receiver.dst.muli-to-addi", "operator", "arith.addi %token, %gain", "mismatch mismatch"),
        ("sender.go.1-to-2", "constant", "%mutant = arith.constant 2 : i32", "mismatch mismatch"),
        ("receiver.link.sgt-to-sle", "comparison", "arith.cmpi sle,", "mismatch mismatch"),
        ("sender.i.ends-early", "bound", "%i = 0 to 3", "deadlock deadlock"),
        ("sender.src.index-plus-1", "subscript", "%src[%i + 1]", "fault fault"),
        ("sender.link.i32-to-i16", "width", "arith.trunci %value : i32 to i16", "passed mismatch"),
        ("receiver.go.get-dropped", "drop", "%gain = arith.constant 0 : i32", "mismatch mismatch"),
        ("sender.link.put-to-try_put", "blocking", "allo.stream_try_put(%link", "passed passed"),
        ("relay.link.depth-4-to-3", "depth", "[depths]", "deadlock deadlock"),
    ] {
        let found = mutant(&report, name);
        assert_has(added_lines(found).join("\n"), line);
        assert_eq!(
            (found["kind"].as_str().unwrap(), row(found)),
            (kind, format!("passed {results}")),
            "{name}"
        );
    }
}

#[test]
fn streams_are_swapped_and_probes_are_made_to_wait() {
    let folder = Folder::new();
    folder.copy("tests/corpus/poll_spin_try/design.mlir", "spin.mlir");
    folder.copy("examples/systolic/design.mlir", "systolic.mlir");
    let listed = |design: &str| {
        folder.write(
            "c.toml",
            format!("design = '{design}'\nsuite = [{{name = 'a', calls = [{{}}]}}]\n[generate]"),
        );
        folder.run(listing(), "finished")
    };
    let spin = listed("spin.mlir");
    let get = "%data = allo.stream_get(%arg1, []) : !allo.stream<i32, 1> -> i32";
    assert_eq!(
        added_lines(mutant(&spin, "taker_0.slot.try_get-to-get")),
        [get, "%success = arith.constant true"]
    );
    assert_eq!(
        added_lines(mutant(&spin, "giver_0.slot.put-dropped")),
        ["%1 = arith.constant true"]
    );
    let systolic = listed("systolic.mlir");
    for change in [".order-swapped", ".streams-swapped"] {
        assert!(names(&systolic).iter().any(|name| name.ends_with(change)), "{change}");
    }
}

#[test]
fn a_widening_is_not_turned_where_allo_ignores_its_sign() {
    let folder = Folder::new();
    folder.write("c.toml", "design = 'd.mlir'\nsuite = [{name = 'a', calls = [{}]}]\n[generate]");
    let turned = |attributes: &str| {
        let design = format!(
            "func.func @top(%a: i8, %b: i8) -> (i32, i32, i32) {attributes} {{
               %shifted = arith.shli %a, %b : i8
               %less = arith.cmpi slt, %a, %b : i8
               %0 = arith.extui %shifted : i8 to i32
               %1 = arith.extui %less : i1 to i32
               %2 = arith.extsi %a : i8 to i32
               return %0, %1, %2 : i32, i32, i32
             }}"
        );
        folder.write("d.mlir", design);
        let listed = folder.run(listing(), "finished");
        names(&listed).iter().filter(|name| name.contains("-to-ext")).count()
    };
    assert_eq!((turned(""), turned(r#"attributes {itypes = "ss"}"#)), (3, 1));
}

#[test]
fn a_marked_value_can_still_be_widened_with_its_top_bit() {
    let folder = Folder::new();
    folder.write(
        "d.mlir",
        r#"func.func @top(%a: memref<1xi8>) -> i32 attributes {itypes = "u", otypes = "s"} {
             %0 = affine.load %a[0] {unsigned} : memref<1xi8>
             %1 = arith.extui %0 : i8 to i32
             return %1 : i32
           }"#,
    );
    folder.write("in.json", r#"{"arg0": [200]}"#);
    folder.write("out.json", r#"{"ret0": 200}"#);
    let suite = "suite = [{name = 'a', calls = [{input = 'in.json', expect = 'out.json'}]}]";
    folder.write("c.toml", format!("design = 'd.mlir'\n{suite}\n[generate]"));
    let report = folder.run(stages("static,a"), "finished");
    assert!(names(&report).iter().any(|name| name.contains("extui-to-extsi")), "{report:#}");
}

#[test]
fn claims_are_added_widened_and_turned() {
    let folder = Folder::new();
    folder.copy("examples/histogram/design.mlir", "histogram.mlir");
    folder.copy("examples/histogram/in.json", "repeats.json");
    folder.copy("examples/histogram/out.json", "counts.json");
    let histogram = folder.read("histogram.mlir");
    let (start, end) =
        (histogram.find("dependence = ").unwrap(), histogram.find("loop_name").unwrap());
    let suite =
        "suite = [{name = 'a', calls = [{input = 'repeats.json', expect = 'counts.json'}]}]";
    folder.write("c.toml", format!("design = 'd.mlir'\n{suite}\n[generate]\nkinds = ['claim']"));
    let rows = |claim: &str, verdict| {
        folder.write("d.mlir", format!("{}{claim}{}", &histogram[..start], &histogram[end..]));
        let report = folder.run(stages("a,claims"), verdict);
        let rows = mutants(&report)
            .iter()
            .map(|it| format!("{} {}", it["name"].as_str().unwrap(), row(it)));
        rows.map(|it| it.replace("counter_0.bins.claim-", "")).collect::<Vec<_>>()
    };
    assert_eq!(rows("", "finished"), ["added passed fault"]);
    let harmless = r#"dependence = [{variable = "bins", direction = "WAR", dependent = false}], "#;
    let wanted = [
        "widened-to-any passed fault",
        "turned-to-RAW passed fault",
        "turned-to-WAW passed passed",
        "added passed fault",
    ];
    assert_eq!(rows(harmless, "survivors"), wanted);
}

#[test]
fn every_diff_is_a_patch_of_the_users_text_with_the_same_result() {
    let folder = Folder::with_campaign("", "[generate]");
    let generated = folder.run(stages(SOFT), "survivors");
    for it in mutants(&generated) {
        folder.write(
            &format!("saved-{}.diff", it["name"].as_str().unwrap()),
            it["diff"].as_str().unwrap(),
        );
    }
    folder.edit("c.toml", "[generate]", "");
    folder.edit("c.toml", "\n", "\npatches = ['*.diff']\n");
    let patched = folder.run(stages(SOFT), "survivors");
    for it in mutants(&generated) {
        assert_eq!(
            row(mutant(&patched, &format!("saved-{}", it["name"].as_str().unwrap()))),
            row(it)
        );
    }
}

#[test]
fn a_sample_is_seeded_has_every_kind_and_outlasts_a_move_of_the_text() {
    let folder = Folder::with_campaign("", "[generate]");
    let list = |sample, seed| folder.run(Request { sample, seed, ..listing() }, "finished");
    let kinds =
        |it: &Value| BTreeSet::from_iter(mutants(it).iter().map(|it| it["kind"].to_string()));
    let (all, few, more) = (list(None, None), list(Some(9), None), list(Some(15), None));
    assert_eq!((names(&few).len(), kinds(&few)), (9, kinds(&all)));
    assert!(names(&few).iter().all(|name| names(&more).contains(name)));
    assert_ne!(names(&list(Some(9), Some(1))), names(&few));
    folder.write("relay.mlir", format!("// Moved.\r\n\r\n{}", RELAY.replace('\n', " \r\n")));
    assert_eq!(names(&list(Some(9), None)), names(&few));
}

#[test]
fn the_mutants_of_designs_in_every_part_of_the_language_can_be_built() {
    let mut count = 0;
    for case in [
        "lang_struct",
        "lang_view_slices",
        "values_block_reuse",
        "values_fixed_mac",
        "values_float16",
        "poll_spin_try",
    ] {
        let design = repository().join("tests/corpus").join(case).join("design.mlir");
        let job = Job { design: Input::File(design), ..Job::default() };
        let folder = Folder::new();
        let written = allo_sim_mutants::init(&job, &folder.path("c.toml"), &Progress::default());
        assert_eq!(written.verdict, Verdict::Finished);
        let report = folder.run(stages("static"), "survivors");
        let broken = mutants(&report).iter().find(|it| it["outcome"] == "unbuildable");
        assert_eq!(broken, None, "{case}");
        count += mutants(&report).len();
    }
    assert!(count > 150, "{count}");
}

#[test]
fn the_generic_form_has_the_mutants_of_the_custom_form_with_the_same_results() {
    let rows = |design: &str| {
        let folder = Folder::new();
        folder.copy(&format!("tests/designs/{design}"), "d.mlir");
        folder
            .write("in.json", r#"{"arg0": [[3, -1, 4], [1, 5, -9]], "arg1": [0, 0, 0, 0, 0, 0]}"#);
        let suite = "suite = [{name = 'a', calls = [{input = 'in.json'}]}]";
        folder.write("c.toml", format!("design = 'd.mlir'\n{suite}\n[generate]"));
        let report = folder.run(stages("static,a,claims"), "survivors");
        assert_eq!(report["outcomes"]["unbuildable"], 0, "{report:#}");
        let rows = mutants(&report)
            .iter()
            .map(|it| (it["kind"].to_string(), it["name"].to_string(), row(it)));
        rows.collect::<Vec<_>>()
    };
    let custom = rows("forms/custom.mlir");
    assert_eq!(BTreeSet::from_iter(custom.iter().map(|(kind, ..)| kind)).len(), 11);
    assert_eq!(rows("forms/generic.mlir"), custom);
}

#[test]
fn an_array_that_is_a_fifo_has_narrow_tokens_and_no_wrong_subscripts() {
    let folder = Folder::new();
    for name in ["design.mlir", "in.npz", "out.npz"] {
        folder.copy(&format!("examples/stages/{name}"), name);
    }
    let suite = "suite = [{name = 'weak', calls = ['in.npz']}]";
    folder.write("c.toml", format!("design = 'design.mlir'\n{suite}\n[generate]"));
    let report = folder.run(stages("static,weak"), "survivors");
    assert_eq!(row(mutant(&report, "square.energy.i32-to-i16")), "passed mismatch");
    let names = report["mutants"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    let slips: Vec<&str> = names.filter(|name| name.ends_with("index-plus-1")).collect();
    assert!(slips.contains(&"difference.samples.index-plus-1"), "{slips:?}");
    assert!(!slips.iter().any(|name| name.starts_with("square.")), "{slips:?}");
}
