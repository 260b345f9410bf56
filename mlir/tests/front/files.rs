//! IR as people save it.

use allo_sim_host::files::decode;
use allo_sim_ir::Position;
use allo_sim_mlir::{parse, print};

use crate::{design, invalid, lower};

const FUNCTION: &str = r#"  func.func @"größe"(%a: memref<4xi32>) { // a comment
    %0 = affine.load %a[0] {from = "données"} : memref<4xi32>
    return
  }
"#;

fn module() -> String {
    format!("#map = affine_map<(d0) -> (d0)>\nmodule {{\n{FUNCTION}}}\n")
}

#[test]
fn every_way_of_saving_a_module_gives_the_same_design() {
    let text = module();
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let saved = [
        windows.clone().into_bytes(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        text.replace('\n', "\r").into_bytes(),
        text.replace("  ", "\t").into_bytes(),
        text.replace("  ", "\u{a0}").into_bytes(),
        text.trim_end().into(),
        FUNCTION.into(),
        format!("module @named attributes {{a.b = 1}} {{ module {{ {FUNCTION} }} }}").into_bytes(),
        text.replace("données", r"donn\C3\A9es").into_bytes(),
        [b"// caf\xe9\n", text.as_bytes()].concat(),
    ];
    let plain = design(&text);
    assert_eq!(plain.memories[plain.arguments[0].memory].name, "données");
    for bytes in saved {
        assert_eq!(print(&design(&decode(&bytes))), print(&plain));
    }
}

#[test]
fn text_that_is_not_ir_is_called_what_it_is() {
    let cases = [
        (format!("Building the design...\nINFO: done\n{}", module()), "text-around-module", 1),
        (format!("[INFO] 12:00 start\n{}", module()), "text-around-module", 1),
        (format!("{}Dataflow Simulator Passed!\n", module()), "text-around-module", 8),
        (
            "# A kernel.\nimport allo\n\ndef kernel(a: int32):\n    pass\n".into(),
            "python-source",
            1,
        ),
        ("\"\"\"A kernel.\"\"\"\nfrom allo.ir.types import int32\n".into(), "python-source", 1),
        ("#include <hls_stream.h>\nvoid top() {}\n".into(), "not-ir", 1),
    ];
    for (text, code, line) in cases {
        let error = invalid(parse(&text));
        assert_eq!(
            (error.code.name(), error.position.map(|at| at.line)),
            (code, Some(line)),
            "{text}"
        );
        assert!(error.repair.contains("str(s.module)"));
    }
    assert_eq!(invalid(parse("")).code.name(), "no-function");
    for binary in [&b"PK\x03\x04\x14\0"[..], b"ML\xefR\x0d"] {
        assert_eq!(invalid(parse(&decode(binary))).code.name(), "not-ir");
    }
    for arrays in [&b"PK\x03\x04\x14\0"[..], b"\x93NUMPY\x01\0", b"{\n\"arg0\": [1]\n}"] {
        assert!(invalid(parse(&decode(arrays))).repair.contains("with --input"));
    }
}

#[test]
fn a_column_counts_characters_and_no_control_character_reaches_a_message() {
    let error = invalid(parse("func.func @\"é\"() { \"a\x1b[2J\"() : () -> () }"));
    assert_eq!(error.position, Some(Position { line: 1, column: 20 }));
    assert_eq!(error.message, r"unknown operation `a\u{1b}[2J`");
}

#[test]
fn each_form_of_location_gives_its_first_file_line_and_column() {
    let text = r#"#first = loc("k.py":1:0)
        func.func @f(%a: i32 loc("k.py":1:6)) {
          %0 = arith.addi %a, %a : i32 loc("k.py":2:4 to :9)
          %1 = arith.addi %a, %a : i32 loc(#later)
          %2 = arith.addi %a, %a : i32 loc(callsite("inner"("lib.py":7:1) at #first))
          %3 = arith.addi %a, %a : i32 loc(fused<"cse">[unknown, "k.py":5:2])
          %4 = arith.addi %a, %a : i32 loc(#circle)
          %5 = arith.addi %a, %a : i32 loc("only a name")
          %6 = arith.addi %a, %a : i32 loc(fused[#nowhere, #named, callsite(#nowhere at #later)])
          return loc(unknown)
        } loc(#first)
        #nowhere = loc(unknown)
        #named = loc("x"(#nowhere))
        #later = loc("C:\\work\\k.py":3:8)
        #circle = loc(#circle)"#;
    let lowered = lower(text).unwrap();
    let found: Vec<_> =
        lowered.design.locations.iter().map(|(at, place)| (at.line, place.to_string())).collect();
    assert_eq!(
        Vec::from_iter(found.iter().map(|(line, place)| (*line, place.as_str()))),
        [
            (2, "k.py:1:0"),
            (3, "k.py:2:4"),
            (4, r"C:\work\k.py:3:8"),
            (5, "lib.py:7:1"),
            (6, "k.py:5:2"),
            (9, r"C:\work\k.py:3:8")
        ]
    );
    assert!(print(&lowered.design).contains(r#"loc("C:\5Cwork\5Ck.py":3:8)"#));
}
