//! Survivors that are proved to be harmless, and near misses that must still survive.
//!
//! Most campaigns here have one call of zeros. That catches almost nothing, so only the proofs are tested.

use super::*;

const ZEROS: &str = "stages = ['static', 'zeros']\n[[suite]]\nname = 'zeros'\ncalls = [{}]\n";

/// A loop whose `BODY` makes `%y` from `%x` and `%z`. It runs `TRIPS` times.
const KERNEL: &str = "func.func @top(%a: memref<8xi32>, %b: memref<8xi32>, %n: index) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %t = memref.alloc() : memref<8xi32>
  %seven = arith.constant 7 : index
  %few = arith.andi %n, %seven : index
  affine.for %i = 0 to TRIPS {
    %x = affine.load %a[%i] : memref<8xi32>
    %z = affine.load %b[%i] : memref<8xi32>
    BODY
    affine.store %y, %b[%i] : memref<8xi32>
  }
  return
}
";

/// The outcome of `design` with `new` in place of `old`.
fn outcome_of(design: &str, old: &str, new: &str) -> String {
    assert_has(design, old);
    let (folder, changed) = (Folder::new(), design.replacen(old, new, 1));
    let lines =
        |sign, text: &str| String::from_iter(text.lines().map(|it| format!("{sign}{it}\n")));
    let [before, after] = [design, &changed].map(|text| text.lines().count());
    let hunk =
        format!("@@ -1,{before} +1,{after} @@\n{}{}", lines('-', design), lines('+', &changed));
    folder.write("d.mlir", design);
    folder.write("m.diff", format!("--- d.mlir\n+++ d.mlir\n{hunk}"));
    folder.write("c.toml", format!("design = 'd.mlir'\npatches = ['m.diff']\n{ZEROS}"));
    let output = folder.command("mutate c.toml --json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["mutants"][0]["outcome"].as_str().unwrap_or_else(|| panic!("{report:#}")).into()
}

#[test]
fn an_edit_is_equivalent_only_if_no_input_shows_it() {
    let choose = |test: &str, arms: &str| {
        format!("%c = arith.cmpi {test} : i32\n%y = arith.select %c, {arms} : i32")
    };
    let (relu, max) = (choose("slt, %x, %c0", "%c0, %x"), choose("sgt, %x, %z", "%x, %z"));
    let step = choose("sgt, %x, %c1", "%c1, %c0");
    let float_max = "%p = arith.bitcast %x : i32 to f32\n%q = arith.bitcast %z : i32 to f32\n\
                     %c = arith.cmpf ogt, %p, %q : f32\n%y = arith.select %c, %x, %z : i32";
    let widened = "%w = arith.extsi %x : i32 to i33\n%s = arith.addi %w, %w : i33\n%y = arith.trunci %s : i33 to i32";
    let halved = widened
        .replace("%s = arith.addi %w, %w", "%k = arith.constant 1 : i33\n%s = arith.shrsi %w, %k");
    let unused = "%k = arith.index_cast %c0 : i32 to index\nmemref.store %x, %t[%k] : memref<8xi32>\n\
                  %y = arith.addi %x, %z : i32";
    let masked = "%u = affine.load %t[0] : memref<8xi32>\n%c = arith.cmpi eq, %x, %c2 : i32\n\
                  %v = arith.select %c, %c0, %c0 : i32\n%y = arith.addi %x, %v : i32";
    let table = [
        (&*relu, "slt", "sle", true),
        (&relu, "%x, %c0 :", "%x, %c1 :", true),
        (&relu, "%x, %c0 :", "%x, %c2 :", false),
        (&relu, "slt", "ult", false),
        (&max, "sgt", "sge", true),
        (&max, "sgt", "ugt", false),
        (&step, "sgt", "sge", false),
        // The two zeros are equal, and have different bits.
        (float_max, "ogt", "oge", false),
        (widened, "extsi", "extui", true),
        (&halved, "extsi", "extui", false),
        (unused, "%x, %z : i32", "%z, %x : i32", true),
        (unused, "store %x", "store %z", true),
        // The values stay, but the write may be out of range, and the unwritten element may be chosen.
        (unused, "index_cast %c0", "index_cast %x", false),
        (masked, "%c, %c0, %c0", "%c, %u, %c0", false),
    ];
    for (index, (body, old, new, is_equivalent)) in table.into_iter().enumerate() {
        // A loop whose bound comes from an argument cannot be unrolled.
        let trips = if is_equivalent && index % 2 == 0 { "%few" } else { "8" };
        let design = KERNEL.replace("BODY", body).replace("TRIPS", trips);
        let wanted = if is_equivalent { "proved-equivalent" } else { "survived" };
        assert_eq!(outcome_of(&design, old, new), wanted, "{old} to {new} in\n{body}");
    }
}

#[test]
fn a_claim_is_true_only_if_the_subscripts_prove_it() {
    let nest = |columns: usize, subscript: &str| {
        format!(
            "func.func @top(%a: memref<64xi32>, %at: memref<64xindex>) {{
  affine.for %i = 0 to 4 {{
    affine.for %j = 0 to {columns} {{
      %k = affine.load %at[%j] : memref<64xindex>
      %x = memref.load %a[{subscript}] : memref<64xi32>
      %y = arith.muli %x, %x : i32
      memref.store %y, %a[{subscript}] : memref<64xi32>
    }} {{pipeline_ii = 1 : ui32}}
  }}
  return
}}
"
        )
    };
    let claim =
        r#"{dependence = [{arg_index = 0, dependent = false, because = "a test"}], pipeline_ii"#;
    let outcome = |design: String| outcome_of(&design, "{pipeline_ii", claim);
    assert_eq!(outcome(nest(64, "%j")), "true-claim");
    // The flattened nest comes back to an element while that is still in the pipeline.
    assert_eq!(outcome(nest(2, "%j")), "survived");
    assert_eq!(outcome(nest(64, "%k")), "survived");
}

#[test]
fn a_depth_or_an_order_is_safe_only_if_every_input_finishes() {
    // `link` needs room for as many tokens as are sent before `go`.
    let design = |count: &str| {
        format!(
            "func.func @sender(%n: memref<1xindex>, %link: !allo.stream<i32, 4>, %go: !allo.stream<i32, 4>) attributes {{df.kernel}} {{
  %given = affine.load %n[0] : memref<1xindex>
  %three = arith.constant 3 : index
  %masked = arith.andi %given, %three : index
  %one = arith.constant 1 : i32
  affine.for %i = 0 to {count} {{
    allo.stream_put(%link, [], %one) : !allo.stream<i32, 4> contains i32
  }}
  allo.stream_put(%go, [], %one) : !allo.stream<i32, 4> contains i32
  allo.stream_put(%link, [], %one) : !allo.stream<i32, 4> contains i32
  return
}}
func.func @receiver(%n: memref<1xindex>, %link: !allo.stream<i32, 4>, %go: !allo.stream<i32, 4>) attributes {{df.kernel}} {{
  %given = affine.load %n[0] : memref<1xindex>
  %three = arith.constant 3 : index
  %masked = arith.andi %given, %three : index
  %0 = allo.stream_get(%go, []) : !allo.stream<i32, 4> -> i32
  %1 = allo.stream_get(%link, []) : !allo.stream<i32, 4> -> i32
  affine.for %i = 0 to {count} {{
    %2 = allo.stream_get(%link, []) : !allo.stream<i32, 4> -> i32
  }}
  return
}}
func.func @top(%n: memref<1xindex>) attributes {{dataflow}} {{
  %link = allo.stream_construct() {{name = \"link\"}} : !allo.stream<i32, 4>
  %go = allo.stream_construct() {{name = \"go\"}} : !allo.stream<i32, 4>
  call @sender(%n, %link, %go) : (memref<1xindex>, !allo.stream<i32, 4>, !allo.stream<i32, 4>) -> ()
  call @receiver(%n, %link, %go) : (memref<1xindex>, !allo.stream<i32, 4>, !allo.stream<i32, 4>) -> ()
  return
}}
"
        )
    };
    let only = "--only top.link.depth-4-to-1 --only sender.go.order-swapped --only sender.go.put-to-try_put";
    for (count, wanted) in
        [("1", "proved-equivalent survived safe-depth"), ("%masked", "survived survived survived")]
    {
        let folder = Folder::new();
        folder.write("d.mlir", design(count));
        folder.write("c.toml", format!("design = 'd.mlir'\n{ZEROS}"));
        let report = folder.json(&format!("mutate c.toml {only}"), "survivors");
        let outcomes = mutants(&report).iter().map(|it| it["outcome"].as_str().unwrap());
        assert_eq!(Vec::from_iter(outcomes).join(" "), wanted, "{:?}", names(&report));
    }
}

/// Three images leave 25 of a sample of 100 mutants. These stand for each kind of those.
#[test]
fn of_the_survivors_of_a_cnn_only_those_that_may_lose_a_token_are_left() {
    let wanted = [
        ("conv1_0.0-to-1.2 resadd_0.s.ult-to-ule pool_0.v.ugt-to-uge", "proved-equivalent"),
        ("fork_0.main.order-swapped resadd_0.c2.order-swapped", "proved-equivalent"),
        (
            "conv1_0.line.claim-added conv1_0.win.claim-added.2 conv2_0.line.claim-added",
            "true-claim",
        ),
        (
            "conv2_0.win.claim-added.2 pool_0.best.claim-added.2 dense_0.sums.claim-added.2",
            "true-claim",
        ),
        ("top.pix.depth-2-to-1 top.main.depth-4-to-1 top.skip.depth-160-to-159", "safe-depth"),
        ("fork_0.skip.put-to-try_put", "survived"),
        // The first values of the line buffer are the padding, unlike those of the window.
        ("conv1_0.0-to-1", "survived"),
    ];
    let wanted = wanted
        .iter()
        .flat_map(|(names, outcome)| names.split(' ').map(move |name| (name, *outcome)));
    let folder = Folder::new();
    folder.copy("tests/designs/cnn.mlir", "cnn.mlir");
    folder.write("c.toml", format!("design = 'cnn.mlir'\n{ZEROS}"));
    let only: String = wanted.clone().map(|(name, _)| format!(" --only {name}")).collect();
    let report = folder.json(&format!("mutate c.toml{only}"), "survivors");
    let found =
        wanted.clone().map(|(name, _)| (name, mutant(&report, name)["outcome"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(wanted));
}

#[test]
fn a_proof_passes_with_its_reason_and_a_survivor_is_shown_by_its_python() {
    let folder = Folder::new();
    folder.copy("tests/designs/located/design.mlir", "d.mlir");
    folder.write("c.toml", format!("design = 'd.mlir'\n{ZEROS}"));
    let line = "mutate c.toml --only top.raw.depth-2-to-1";
    let reason = "`check` proves that every input finishes at this depth";
    let (text, _) = folder.text(&format!("{line} --junit r.xml --results r.jsonl"), 0);
    assert_has(text, &format!("1 safe-depth: {reason}"));
    assert_has(folder.read("r.xml"), &format!(r#"<property name="because" value="{reason}"#));
    assert_has(folder.read("r.xml"), r#"failures="0""#);
    assert_has(&folder.json("mutate --merge r.jsonl", "finished")["mutants"][0]["because"], reason);

    let line = "mutate c.toml --only fir_0.acc.add_fixed-to-sub_fixed";
    let (text, _) = folder.text(&format!("{line} --junit r.xml"), 1);
    assert_has(text, "smooth.py:40: acc += window[tap]\n");
    assert_has(folder.read("r.xml"), r#"smooth.py" line="40""#);
    assert_eq!(folder.json(line, "survivors")["mutants"][0]["source"], "acc += window[tap]");
}
