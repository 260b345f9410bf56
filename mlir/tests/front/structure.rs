//! What lowering keeps and makes, beyond the values that a design computes.

use allo_sim_ir::{Claim, Design, Direction, Element, Op, OpKind, Partition};
use allo_sim_mlir::{ArgumentSize, Parameter, parse};

use crate::{design, invalid};

fn top_ops(design: &Design) -> Vec<&Op> {
    let mut ops = Vec::new();
    design.units[Design::TOP].body.walk(&mut |op| ops.push(op));
    ops
}

#[test]
fn calls_run_together_only_if_they_are_kernels_or_pass_streams() {
    let design = design(
        r#"!q = !allo.stream<i8, 1>
        func.func @kernel() attributes {df.kernel} { return }
        func.func @plain() { return }
        func.func @end(%q: !q) { return }
        func.func @top() attributes {dataflow} {
          call @kernel() : () -> ()
          call @kernel() : () -> ()
          call @plain() : () -> ()
          %q = allo.stream_construct() {name = "q"} : !q
          call @end(%q) : (!q) -> ()
          call @plain() : () -> ()
          call @end(%q) : (!q) -> ()
          call @kernel() : () -> ()
          return
        }"#,
    );
    let run = |op: &Op| match &op.kind {
        OpKind::Run(units) => Some(
            units.iter().map(|&it| &*design.units[it].name.short).collect::<Vec<_>>().join(" "),
        ),
        _ => None,
    };
    let runs: Vec<String> = top_ops(&design).into_iter().filter_map(run).collect();
    assert_eq!(runs, ["kernel kernel-2", "plain", "plain-2", "end end-2 kernel-3"]);
}

#[test]
fn a_name_is_short_only_where_it_is_unique() {
    let design = design(
        r#"func.func @leaf() attributes {df.kernel} { return }
        func.func @region() attributes {dataflow} {
          %0 = allo.stream_construct() {name = "link"} : !allo.stream<i8, 1>
          call @leaf() : () -> ()
          return
        }
        func.func @left() attributes {df.kernel} { call @region() : () -> () }
        func.func @right() attributes {df.kernel} {
          call @region() : () -> ()
          call @region() : () -> ()
        }
        func.func @top() attributes {dataflow} {
          call @left() : () -> ()
          call @right() : () -> ()
        }"#,
    );
    let units: Vec<&str> = design.units.values().map(|unit| &*unit.name.short).collect();
    assert_eq!(units, ["top", "left", "left/leaf", "right", "right/leaf", "leaf-2"]);
    let streams: Vec<&str> = design.streams.values().map(|stream| &*stream.name.path).collect();
    assert_eq!(streams, ["left/link", "right/link", "right/link-2"]);
}

#[test]
fn directives_claims_and_partitions_are_kept() {
    let design = design(
        r#"#banks = affine_map<(d0, d1, d2) -> (d0 mod 2, d1 floordiv 4, d2, d0 floordiv 2, d1 mod 4, 0)>
        func.func @inner(%a: memref<8x8x2xi8, #banks>) {
          affine.for %i = 0 to 4 {
            %0 = memref.alloc() {name = "local"} : memref<2xi8>
          } {dependence = [{arg_index = 0 : i32, variable = "local", direction = "WAR", distance = 3 : ui32, dependent = true},
                           {variable = "local", type = "intra"}, {variable = "absent"}],
             loop_name = "i", op_name = "S_i_0", pipeline_ii = 2 : ui32, unroll = 0 : i32}
        }
        func.func @top(%a: memref<8x8x2xi8>) { call @inner(%a) : (memref<8x8x2xi8>) -> () }"#,
    );
    let argument = design.arguments[0].memory;
    assert_eq!(
        design.memories[argument].partition,
        [Partition::Cyclic { banks: 2 }, Partition::Block { size: 4 }, Partition::Complete]
    );
    let info = top_ops(&design)
        .into_iter()
        .find_map(|op| if let OpKind::For(it) = &op.kind { Some(&it.info) } else { None })
        .unwrap();
    let names = [&info.name, &info.band, &info.inlined_from].map(|name| name.as_deref().unwrap());
    assert_eq!((names, info.pipeline_ii, info.unroll), (["i", "S_i_0", "inner"], Some(2), Some(0)));
    let brief = |it: &Claim| {
        (
            it.memory.map(|memory| &*design.memories[memory].name),
            it.intra,
            it.direction,
            it.distance,
            it.dependent,
        )
    };
    let expected = [
        (Some("arg0"), false, Some(Direction::War), Some(3), true),
        (Some("local"), true, None, None, false),
        (None, false, None, None, false),
    ];
    assert_eq!(info.claims.iter().map(brief).collect::<Vec<_>>(), expected);
}

#[test]
fn a_view_keeps_a_subscript_for_each_dimension_where_it_can() {
    let design = design(
        "func.func @top(%a: memref<4x6xi8>, %i: index) {
          %row = memref.subview %a[%i, 0] [1, 6] [1, 1] : memref<4x6xi8> to memref<6xi8, strided<[1], offset: ?>>
          %0 = affine.load %row[%i] : memref<6xi8, strided<[1], offset: ?>>
          %cube = memref.expand_shape %a [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xi8> into memref<4x2x3xi8>
          %1 = memref.load %cube[%i, %i, %i] : memref<4x2x3xi8>
          %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xi8> into memref<24xi8>
          %2 = memref.load %flat[%i] : memref<24xi8>
        }",
    );
    let load = |op: &Op| match &op.kind {
        OpKind::Load(access) if !op.origin.generated => {
            Some((access.subscripts.len(), access.affine))
        }
        _ => None,
    };
    assert_eq!(
        top_ops(&design).into_iter().filter_map(load).collect::<Vec<_>>(),
        [(2, true), (2, false), (1, false)]
    );
}

#[test]
fn a_constant_slice_is_a_shift_and_a_truncation() {
    let design = design(
        "func.func @top(%a: i32) {
          %high = arith.constant 11 : index
          %low = arith.constant 4 : index
          %0 = allo.get_slice(%a : i32, %high, %low) -> i8
        }",
    );
    let computed = top_ops(&design).into_iter().filter(|op| !op.operands().is_empty());
    assert_eq!(computed.map(|op| op.origin.generated).collect::<Vec<_>>(), [true, true]);
}

const SIZED: &str = r#"
    func.func @reader(%a: memref<?x2xi8>) { %0 = affine.load %a[0, 0] {from = "pixels"} : memref<?x2xi8> }
    func.func @kernel(%a: memref<?x2xi8>, %unused: i32, %n: index) attributes {itypes = "us_"} {
      call @reader(%a) : (memref<?x2xi8>) -> ()
      %0 = memref.alloc(%n) : memref<?xi8>
    }
    func.func @other() { return }"#;

#[test]
fn the_signature_names_arguments_as_their_users_do() {
    let signature = parse(SIZED).unwrap().signature(Some("kernel")).unwrap();
    let element = Element::Int { width: 8, signed: false };
    assert_eq!(
        signature.arguments[0],
        Parameter {
            name: Some("pixels".into()),
            element,
            shape: vec![None, Some(2)],
            scalar: false,
            either_sign: false,
            same_as: None
        }
    );
    assert!(signature.arguments[1].scalar);
}

#[test]
fn only_the_values_that_size_an_array_are_fixed() {
    let size = |shape: &[usize], value| ArgumentSize { shape: shape.to_vec(), value };
    let sizes = [size(&[5, 2], None), size(&[], Some(3)), size(&[], Some(7))];
    let lowered = parse(SIZED).unwrap().lower(Some("kernel"), &sizes).unwrap();
    let shapes: Vec<&[usize]> = lowered.design.memories.values().map(|it| &it.shape[..]).collect();
    assert_eq!(shapes, [&[5, 2][..], &[], &[], &[7]]);
    assert_eq!(lowered.sized_by_value, [2]);
}

#[test]
fn a_top_that_is_unclear_or_misspelt_gets_the_candidates() {
    let module = parse(SIZED).unwrap();
    assert!(invalid(module.signature(None)).message.ends_with("`kernel` and `other`"));
    assert_eq!(invalid(module.signature(Some("kernle"))).repair, "did you mean `kernel`?");
    assert!(invalid(module.signature(Some("main"))).repair.ends_with("`kernel` and `other`"));
}
