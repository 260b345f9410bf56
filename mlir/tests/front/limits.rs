//! Designs at each limit are accepted on an ordinary stack, and those past it are refused.

use allo_sim_ir::limits::*;
use allo_sim_mlir::{parse, print};

use crate::{design, invalid, lower};

/// Makes a design of a given size.
type Template<'t> = &'t (dyn Fn(usize) -> String + Sync);

fn function(body: &str) -> String {
    format!("func.func @top(%c: i1, %i: index) {{\n{body}\n}}")
}

/// `levels` functions, each of which calls the next `calls` times.
fn tower(levels: usize, calls: usize, attributes: &str) -> String {
    let level = |level: usize| {
        let call = format!("call @f{}() : () -> ()\n", level + 1);
        format!(
            "func.func @f{level}() {attributes} {{\n{}return }}\n",
            call.repeat(if level < levels { calls } else { 0 })
        )
    };
    (1..=levels).map(level).collect()
}

#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let error = invalid(lower(text).map(drop));
    assert!(error.code.name() == "limit" && error.message.contains(words), "{error:?}");
}

#[test]
fn nesting_up_to_the_limit_fits_a_stack_of_8_mb_and_more_is_refused() {
    let wrapped = |open: &str, inside: &str, close: &str, n: usize| {
        open.repeat(n - 1) + inside + &close.repeat(n - 1)
    };
    let shapes: [Template; 9] = [
        &|n| function(&wrapped("scf.if %c {\n", "", "}\n", n)),
        &|n| function(&wrapped("scf.while : () -> () { scf.condition(%c) } do {\n", "", "}\n", n)),
        &|n| {
            function(
                &((1..n).map(|k| format!("affine.for %{k} = 0 to 2 {{\n")).collect::<String>()
                    + &"}".repeat(n - 1)),
            )
        },
        &|n| {
            function(&format!(
                "affine.apply affine_map<(d) -> ({})>(%i)",
                wrapped("(", "d", ")", n)
            ))
        },
        &|n| function(&format!("return {{a = {}}}", wrapped("[", "", "]", n))),
        &|n| {
            function(&format!(
                "memref.alloc() : memref<{}>",
                wrapped("!allo.struct<", "i1", ">", n - 1)
            ))
        },
        &|n| format!("#a = 1\n{}{}", "#a = [#a]\n".repeat(n), function("")),
        &|n| tower(n, 1, ""),
        &|n| tower(n, 1, "attributes {dataflow}"),
    ];
    let check = || {
        for shape in shapes {
            assert!(print(&design(&shape(NESTING))).starts_with("module"));
            assert_refused(&shape(NESTING + 1), "nesting");
            assert_refused(&shape(20_000), "nesting");
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, check).unwrap();
    });
}

#[test]
fn a_long_affine_sum_is_not_nesting() {
    let sum = vec!["d"; 50_000].join(" + ");
    let design = design(&function(&format!("affine.apply affine_map<(d) -> ({sum})>(%i)")));
    let loads = 2;
    assert_eq!(design.units[allo_sim_ir::Design::TOP].body.ops.len(), loads + 49_999);
}

#[test]
fn each_size_is_accepted_at_its_limit_and_refused_past_it() {
    let alloc = |ty: String| function(&format!("memref.alloc() {{name = \"big\"}} : memref<{ty}>"));
    let stream = |depth| function(&format!("allo.stream_construct() : !allo.stream<i8, {depth}>"));
    let cases: [(Template, usize, &str); 4] = [
        (&|n| alloc(format!("i{n}")), INT_WIDTH as usize, "width"),
        (&|n| alloc(format!("{}i8", "1x".repeat(n))), RANK, "rank"),
        (&|n| alloc(format!("{n}xi8")), ARRAY_BYTES, "`big`"),
        (&stream, STREAM_DEPTH, "depth"),
    ];
    for (text, limit, words) in cases {
        design(&text(limit));
        assert_refused(&text(limit + 1), words);
    }
    assert_refused(&alloc("4294967296x4294967296x0xi8".into()), "`big`");
    assert_refused(
        &function(&format!("memref.alloc() : memref<{ARRAY_BYTES}xi8>\n").repeat(5)),
        "all arrays",
    );
    assert_refused(
        &function(&format!("arith.constant dense<1> : tensor<{}xi8>", CONSTANT_BYTES + 1)),
        "constants",
    );
    assert_refused(
        &function(&format!("return {{{}}}", vec!["a"; ATTRIBUTES + 1].join(", "))),
        "attributes",
    );
    assert_eq!(invalid(parse(&" ".repeat(FILE_BYTES + 1))).code.name(), "limit");
}

#[test]
fn calls_that_multiply_are_refused_before_they_are_expanded() {
    assert_refused(&tower(100, 2, ""), "operations");
    assert_refused(&tower(100, 2, "attributes {dataflow}"), "units");
}
