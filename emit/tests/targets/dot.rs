use allo_sim_emit::dot;

fn graph(stream_name: &str, calls: &str) -> String {
    let text = format!(
        r#"
func.func @source(%s: !allo.stream<i8, 3>) {{
  %c = arith.constant 1 : i8
  allo.stream_put(%s, [], %c) : !allo.stream<i8, 3> contains i8
  return
}}
func.func @sink(%s: !allo.stream<i8, 3>, %out: memref<2xi8>) {{
  %v = allo.stream_get(%s, []) : !allo.stream<i8, 3> -> i8
  affine.store %v, %out[0] : memref<2xi8>
  return
}}
func.func @top(%out: memref<2xi8>) attributes {{dataflow}} {{
  %s = allo.stream_construct() {{name = "{stream_name}"}} : !allo.stream<i8, 3>
  %idle = allo.stream_construct() {{name = "idle"}} : !allo.stream<i8, 3>
  call @source(%s) : (!allo.stream<i8, 3>) -> ()
  {calls}
  return
}}"#
    );
    dot(&allo_sim_mlir::parse(&text).unwrap().lower(Some("top"), &[]).unwrap().design)
}

const SINK: &str = "call @sink(%s, %out) : (!allo.stream<i8, 3>, memref<2xi8>) -> ()";

#[test]
fn a_stream_is_an_arrow_from_its_producer_to_its_consumer() {
    let graph = graph("pipe", SINK);
    for line in [
        r#"unit1 [label="source"];"#,
        r#"unit2 [label="sink"];"#,
        r#"unit1 -> unit2 [label="pipe\nint8, depth 3"];"#,
        "unit2 -> memory0 [style=dashed];",
    ] {
        assert!(graph.contains(line), "{line} is not in {graph}");
    }
    assert!(!graph.contains("idle"));
}

#[test]
fn every_unit_at_an_end_has_its_arrow() {
    let graph = graph("pipe", &format!("{SINK}\n{SINK}"));
    assert!(graph.contains("unit1 -> {unit2 unit3} [label"), "{graph}");
}

#[test]
fn an_unread_stream_ends_in_a_dot() {
    let graph = graph("pipe", "");
    assert!(graph.contains("stream0 [shape=point") && graph.contains("unit1 -> stream0"));
}

#[test]
fn a_name_stays_text() {
    let graph = graph(r"a\22]\\N&lt;\1B", SINK);
    assert!(graph.contains(r#"label="a\"]\\N&amp;lt;\\u{1b}\nint8"#), "{graph}");
}
