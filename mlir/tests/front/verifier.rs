//! One way to break each of the verifier's rules.

use allo_sim_ir::{Design, MemoryId, Op, OpKind, Partition, Storage, Target, Type, UnitId, verify};

use crate::design;

const SOUND: &str = r#"
    memref.global @table : memref<2xi8> = dense<1>
    func.func @child() attributes {df.kernel} { return }
    func.func @top(%x: i8, %c: i1) attributes {dataflow} {
      %table = memref.get_global @table : memref<2xi8>
      %cell = memref.alloc() : memref<i8>
      %q = allo.stream_construct() : !allo.stream<i8, 1>
      %sum = arith.addi %x, %x : i8
      affine.store %sum, %cell[] : memref<i8>
      allo.stream_put(%q, [], %sum) : !allo.stream<i8, 1> contains i8
      scf.if %c { }
      call @child() : () -> ()
      return
    }"#;

// The places of the top's operations, after the loads of its two arguments.
const DECLARE: usize = 2;
const OPEN: usize = 3;
const ADD: usize = 4;
const STORE: usize = 5;
const IF: usize = 7;
const RUN: usize = 8;

fn ops(design: &mut Design) -> &mut Vec<Op> {
    &mut design.units[Design::TOP].body.ops
}

fn repeat(design: &mut Design, place: usize) {
    let op = ops(design)[place].clone();
    ops(design).push(op);
}

fn move_into_branch(design: &mut Design, place: usize) {
    let op = ops(design).remove(place);
    let mut branch = ops(design).remove(IF - 1);
    branch.blocks_mut()[0].ops.push(op);
    ops(design).insert(place, branch);
}

#[test]
fn each_rule_objects_to_a_design_that_breaks_it() {
    type Damage = fn(&mut Design);
    let cases: [(&str, Damage); 18] = [
        ("value is defined twice", |it| repeat(it, ADD)),
        ("value is used where", |it| ops(it).swap(ADD, STORE)),
        ("value is used where", |it| move_into_branch(it, ADD)),
        ("wrong operands or results", |it| {
            let sum = ops(it)[ADD].results[0];
            it.units[Design::TOP].values[sum].ty = Type::Int(9);
        }),
        ("wrong subscripts", |it| it.memories.values_mut().last().unwrap().shape = vec![1, 1]),
        ("wrong yields", |it| {
            let sum = ops(it)[ADD].results[0];
            ops(it)[IF].blocks_mut()[0].yields.push(sum);
        }),
        ("declared twice", |it| repeat(it, DECLARE)),
        ("not declared", |it| move_into_branch(it, DECLARE)),
        ("opened twice", |it| repeat(it, OPEN)),
        ("not open", |it| move_into_branch(it, OPEN)),
        ("started twice", |it| repeat(it, RUN)),
        ("never started", |it| ops(it)[RUN].kind = OpKind::Run(Vec::new())),
        ("one path", |it| it.units[UnitId::from_u32(1)].name.path = "top".into()),
        ("global's data", |it| it.memories[MemoryId::from_u32(2)].shape = vec![3]),
        ("partition", |it| {
            it.memories[MemoryId::from_u32(2)].partition = vec![Partition::Complete; 2]
        }),
        ("port differs", |it| it.arguments[0].memory = it.arguments[1].memory),
        ("other storage", |it| {
            it.arguments[0].memory =
                it.memories.iter().find(|(_, it)| it.storage == Storage::Local).unwrap().0;
        }),
        ("binding names nothing", |it| {
            it.units[Design::TOP].bindings[0].target = Target::Memory(MemoryId::from_u32(9))
        }),
    ];
    for (words, damage) in cases {
        let mut design = design(SOUND);
        damage(&mut design);
        let fault = verify(&design).expect_err(words);
        assert!(fault.contains(words), "{fault}, not {words}");
    }
}
