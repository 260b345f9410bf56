//! What a reader sees on a page, and can do there.

use serde_json::json;

use super::mesh;
use crate::{Folder, assert_has, have_verilator};

#[test]
fn several_designs_open_on_the_deadlock_with_its_line_its_cycle_and_its_timeline() {
    let folder = Folder::new();
    folder.write("fine.mlir", mesh(1, 2, |_, _| (4, 1)));
    folder.json("run fine.mlir stuck.mlir missing.mlir --timed --report page.html", "invalid");
    let script = r#"
        const found = {opens: texts("h1")};
        press("stuck.mlir");
        await null;
        const [lanes] = all(".lanes canvas");
        const atTheEnd = (row, state) => isPainted(lanes, lanes.width - 90, 20 * row + 10, state);
        Object.assign(found, {
          first: texts("h2")[0],
          line: texts(".diagnostic .here")[0],
          marked: units("fault"),
          streams: texts(".edge.fault text"),
          states: [atTheEnd(0, "blocked"), atTheEnd(1, "starved"), atTheEnd(2, "starved")],
        });
        press("◐");
        found.dark = [document.documentElement.dataset.theme, atTheEnd(0, "blocked")];
        press("fine.mlir");
        return {...found, fine: [texts("h1")[1], units("fault")]};"#;
    let Some(found) = folder.browse(script) else { return };
    let wanted = json!({
        "opens": ["invalid 3 designs", "invalid missing.mlir"],
        "first": "Diagnostics",
        "line": "5  allo.stream_put(%arg1, [], %0) : !allo.stream<i32, 4> contains i32",
        "marked": ["splitter_0", "finder_0", "joiner_0"],
        "streams": ["bypass [4] full", "to_peak [2] empty", "peak [2] empty"],
        "states": [true, true, true],
        "dark": ["dark", true],
        "fine": ["finished fine.mlir", []],
    });
    assert_eq!(found, wanted);
}

#[test]
fn a_mesh_of_150_units_is_legible_on_its_grid_and_can_be_searched_moved_and_zoomed() {
    let folder = Folder::new();
    folder.write("mesh.mlir", mesh(10, 15, |i, j| (100, if (i, j) == (4, 9) { 3 } else { 1 })));
    folder.json("run mesh.mlir --timed --report page.html", "finished");
    let script = r#"
        const box = (i, j) => unit(`pe_${i}_${j}`).querySelector(".body").getBoundingClientRect();
        const [picture] = all(".netlist > svg");
        const frame = picture.getBoundingClientRect();
        const cells = Array.from({length: 150}, (_, at) => [Math.floor(at / 15), at % 15]);
        const found = {
          onGrid: cells.every(([i, j]) => box(i, j).x === box(0, j).x && box(i, j).y === box(i, 0).y &&
            (!i || box(i, j).top > box(i - 1, j).bottom) && (!j || box(i, j).left > box(i, j - 1).right)),
          inSight: box(0, 0).left > frame.left && box(9, 14).right < frame.right && box(9, 14).bottom < frame.bottom,
          legible: unit("pe_0_0").querySelector("text").getBoundingClientRect().height >= 9,
          bottleneck: units("bottleneck"),
        };
        type("Netlist", "PE_7_1");
        found.search = texts(within("Netlist", "[role=status]"));
        const before = box(2, 2);
        point(picture, "pointerdown", 5, 5);
        point(picture, "pointermove", 45, 5);
        point(picture, "pointerup", 45, 5);
        found.moved = Math.round(box(2, 2).x - before.x);
        press("+");
        found.zoomed = (box(2, 2).width / before.width).toFixed(2);
        point(unit("pe_9_14"), "pointerdown", 5, 5);
        point(unit("pe_9_14"), "pointerup", 5, 5);
        return {...found, streams: texts("aside .link")};"#;
    let Some(found) = folder.browse(script) else { return };
    let wanted = json!({
        "onGrid": true,
        "inSight": true,
        "legible": true,
        "bottleneck": ["pe_4_9"],
        // pe_7_1, and pe_7_10 to pe_7_14.
        "search": ["6 found"],
        "moved": 40,
        "zoomed": "1.50",
        "streams": ["a_9_14", "b_9_14"],
    });
    assert_eq!(found, wanted);
}

#[test]
fn a_divergence_is_shown_with_both_values() {
    if !have_verilator() {
        return;
    }
    let folder = Folder::with_histogram();
    let line = "cosim histogram.mlir -i distinct.json -i repeats.json --report page.html";
    let it = &folder.json(line, "mismatch")["calls"][1]["divergence"];
    let script = r#"
        const seen = () => [all(".node.array.fault").length, all(".lanes").length];
        const found = [texts(within("First divergence", "dd")), seen()];
        choose("call 0");
        return [...found, seen()];"#;
    let Some(found) = folder.browse(script) else { return };
    let (element, cycle) = (format!("arg1{}", it["element"]), it["cycle"].to_string());
    assert_eq!(found, json!([["1", element, cycle, it["rtl"], it["simulated"]], [1, 1], [0, 1]]));
}

#[test]
fn each_point_of_the_trade_gives_flags_that_take_its_cycles() {
    let folder = Folder::new();
    let report = folder.json("size stuck.mlir --throughput --report page.html", "finished");
    let script = r#"
        const flags = all(".chart .dot").map((dot) => {
          dot.dispatchEvent(new Event("click"));
          return texts(within("Storage and cycles", ".copyable code"))[0];
        });
        return {flags, deepest: rows("Depths")[0].slice(0, 3), lanes: all(".lanes").length};"#;
    let Some(found) = folder.browse(script) else { return };
    assert_eq!(found["deepest"], json!(["bypass", "4", report["depths"]["bypass"].to_string()]));
    assert_eq!(found["lanes"], 2);
    for (index, point) in report["throughput"]["trade"].as_array().unwrap().iter().enumerate() {
        let line = format!("run stuck.mlir --timed {}", found["flags"][index].as_str().unwrap());
        assert_eq!(folder.json(&line, "finished")["calls"][0]["cycles"], point["cycles"]);
    }
}

/// It would end the script, open a comment, leave a string, fill a placeholder and reverse the line.
const AWKWARD: &str = "</script><!-- <img src=x> \"' {data} {script} \u{2028}\u{202e}";
const AWKWARD_SHOWN: &str = r#"</script><!-- <img src=x> "' {data} {script} \u{2028}\u{202e}"#;

#[test]
fn the_kill_matrix_is_filtered_and_shows_evidence_and_diffs_as_text() {
    let folder = Folder::new();
    let patch = |name: &str, line: &str| {
        let old = "  %hundred = arith.constant 100 : i32";
        let diff = format!("--- a/divide.mlir\n+++ b/divide.mlir\n@@ -2 +2 @@\n-{old}\n+{line}\n");
        folder.write(name, diff);
    };
    patch("wrong.diff", "  %hundred = arith.constant 200 : i32");
    patch("same.diff", &format!("  %hundred = arith.constant 100 : i32 // {AWKWARD}"));
    let campaign = "version = 1\ndesign = 'divide.mlir'\nstages = ['static', 'bench']\n\
                    patches = ['*.diff']\n[[suite]]\nname = 'bench'\ncalls = ['in.json']\n";
    folder.write("campaign.toml", campaign);
    folder.json("mutate campaign.toml --fresh --report page.html", "finished");
    let script = r#"
        const names = () => texts(".mutant .link");
        const found = {all: rows("Mutants").map((it) => it.slice(1, 3))};
        choose("caught by bench");
        press("wrong");
        Object.assign(found, {caught: names(), evidence: texts(".evidence dt")});
        choose("any stage");
        choose("proved-equivalent");
        press("same");
        Object.assign(found, {proved: names(), why: texts(".told p")[1], added: texts(".added"), images: all("img").length});
        type("Mutants", "constant 200");
        return {...found, both: names()};"#;
    let Some(found) = folder.browse(script) else { return };
    let wanted = json!({
        "all": [["pass", "mismatch"], ["pass", "pass"]],
        "caught": ["wrong"],
        "evidence": ["bench"],
        "proved": ["same"],
        "why": "It is harmless because on every input it sends the same tokens, writes the same values and has the same faults",
        "added": [format!("+  %hundred = arith.constant 100 : i32 // {AWKWARD_SHOWN}")],
        "images": 0,
        "both": [],
    });
    assert_eq!(found, wanted);
}

#[test]
fn names_and_premises_stay_text_and_the_page_can_load_nothing() {
    let folder = Folder::with_histogram();
    let quoted = AWKWARD.replace('"', "\\\"");
    let design = folder.read("stuck.mlir").replace("\"bypass\"", &format!("\"{quoted}\""));
    folder.write("stuck.mlir", design);
    let step = folder.read("repair.toml");
    let step = step.lines().filter(|it| !it.starts_with("because")).collect::<Vec<_>>().join("\n");
    folder.write("histogram.toml", format!("{step}\nbecause = \"{quoted}\"\n"));
    folder.write("stuck.toml", "version = 1\n");
    let line = "run stuck.mlir histogram.mlir --directives {stem}.toml --timed --report page.html";
    folder.json(line, "deadlock");
    assert!(!folder.read("page.html").contains(['\u{2028}', '\u{202e}']));
    let script = r#"
        const throws = (attempt) => { try { attempt(); return false; } catch { return true; } };
        const request = new XMLHttpRequest();
        request.open("GET", "data:,", false);
        const refused = [throws(() => request.send()), throws(() => (all("footer")[0].innerHTML = "<b>"))];
        const found = {refused, stream: rows("Streams")[0][0], page: texts("main")[0]};
        press("histogram.mlir");
        return {...found, claims: rows("Claims").flat().join(), images: all("img").length};"#;
    let Some(found) = folder.browse(script) else { return };
    assert_eq!(json!([found["refused"], found["images"]]), json!([[true, true], 0]));
    // A `/` in a name would be taken for part of its path, so lowering replaces it.
    assert_eq!(found["stream"], AWKWARD_SHOWN.replace('/', "_"));
    assert_has(found["claims"].as_str().unwrap(), AWKWARD_SHOWN);
    assert!(!found["page"].as_str().unwrap().contains(['\u{2028}', '\u{202e}']));
}

#[test]
fn a_check_shows_its_answer_and_marks_the_deadlock_that_it_found() {
    let folder = Folder::new();
    folder.json("check stuck.mlir --report page.html", "deadlock");
    let Some(found) = folder.browse(r#"return [texts("p.proof"), units("fault")];"#) else {
        return;
    };
    let answer = "deadlock freedom: refuted by a hang that no input avoids";
    assert_eq!(found, json!([[answer], ["splitter_0", "finder_0", "joiner_0"]]));
}

#[test]
fn a_search_shows_its_witness_or_what_it_covered() {
    let folder = Folder::new();
    folder.copy("bench/fuzz/opcode_sequence/design.mlir", "device.mlir");
    folder.json("fuzz divide.mlir device.mlir --range arg0=0..8 --random 2 --runs 300 -o found --report page.html", "fault");
    let script = r#"
        const found = {changes: rows("Witness").map((it) => it[1]), command: texts(within("Witness", ".copyable code"))[0]};
        press("device.mlir");
        return {...found, figures: texts(within("Search", "dd"))[0], streams: rows("Search").length,
                untaken: texts(within("Search", ".placed")).length > 0};"#;
    let Some(found) = folder.browse(script) else { return };
    assert_has(&found["command"], "allo-sim run divide.mlir -i found/fault-");
    assert_eq!(
        json!([found["changes"], found["figures"], found["streams"], found["untaken"]]),
        json!([["0"], "300", 2, true])
    );
}

#[test]
fn a_fault_and_each_loop_show_their_python_before_their_ir() {
    let folder = Folder::with_located();
    folder.edit("design.mlir", "raw.put(src[index[i]])", "raw.put(src[index[i]])  # <b>far</b>");
    folder.json("run design.mlir -i far.json --timed --report page.html", "fault");
    let script = r#"return {
        captions: texts(".diagnostic figcaption").slice(0, 2),
        line: texts(".diagnostic .here")[0],
        loops: rows("Loops").map((row) => row.at(-1)),
    };"#;
    let Some(found) = folder.browse(script) else { return };
    assert_eq!(found["captions"], json!(["smooth.py:29", "design.mlir:12"]));
    assert_eq!(found["line"], "29raw.put(src[index[i]])  # <b>far</b>");
    assert_has(&found["loops"], "smooth.py:34, IR line 22for i in range(N):");
}

#[test]
fn coverage_shows_the_gaps_in_the_python_beside_the_streams_and_ranges_show_the_overflow() {
    let folder = Folder::with_lanes();
    folder.write_lanes("wide.json", [[257; 4]; 3], [4, 0]);
    let line = "run lanes.mlir -i wide.json --overflow --coverage out.info --report page.html";
    folder.json(line, "fault");
    let script = r#"return {
        missed: texts(".listing .removed .gutter:first-child"),
        arms: texts(".listing .partial .arms"),
        lists: texts(within("Coverage", "h3")),
        range: rows("Ranges")[0],
    };"#;
    let Some(found) = folder.browse(script) else { return };
    let wanted = json!({
        "missed": ["21", "24"],
        "arms": ["true 0, false 12", "true 12, false 0", "body 0, exit 12"],
        "lists": ["Streams that never filled"],
        "range": ["value", "lane_0 and 2 more", "int8", "257", "257", "int10", "12"],
    });
    assert_eq!(found, wanted);
}
