//! The real Calyx compiler builds what is emitted for it, and Icarus runs its Verilog.

use std::process::Command;

use allo_sim_emit::{calyx, check_calyx};
use allo_sim_ir::{Bits, Data, MemoryId, Type};

use crate::corpus::{Case, each_case};
use crate::hardware::{Hardware, run_in, words};
use crate::support::{have, lower};

const MOST_CYCLES: u64 = 1_000_000;

/// Adds up `a[i] * a[i] / table[i % 2]`, and keeps the sums so far in `a`.
const HOSTILE: &str = r#"
memref.global "private" constant @"}\0A*/ table\\" : memref<2xi32> = dense<[3, 5]>
func.func @"component\0Amain"(%a: memref<64xi32, affine_map<(d0) -> (d0 mod 2, d0 floordiv 2)>>) -> i32 {
  %table = memref.get_global @"}\0A*/ table\\" : memref<2xi32>
  %sum = memref.alloc() {name = "go"} : memref<i32>
  %zero = arith.constant 0 : i32
  affine.store %zero, %sum[] : memref<i32>
  affine.for %i = 0 to 64 {
    %x = affine.load %a[%i] {from = "/* \22 \0A"} : memref<64xi32, affine_map<(d0) -> (d0 mod 2, d0 floordiv 2)>>
    %by = affine.load %table[%i mod 2] : memref<2xi32>
    %square = arith.muli %x, %x : i32
    %part = arith.divsi %square, %by : i32
    %old = affine.load %sum[] : memref<i32>
    %new = arith.addi %old, %part : i32
    affine.store %new, %sum[] : memref<i32>
    affine.store %new, %a[%i] : memref<64xi32, affine_map<(d0) -> (d0 mod 2, d0 floordiv 2)>>
  } {loop_name = "while }\0A"}
  %total = affine.load %sum[] : memref<i32>
  return %total : i32
}"#;

#[test]
fn integer_kernels_of_the_corpus_give_their_recorded_outputs() {
    if !have("calyx") || !have("iverilog") {
        return;
    }
    for name in [
        "claim_direction_raw_only",
        "lang_flow_loops",
        "lang_int_odd_ports",
        "lang_struct_from_int",
        "lang_view_slices",
    ] {
        assert!(check(&Case::named(name)), "{name} was not built");
    }
    each_case(|case| _ = check(case));
}

#[test]
fn a_pipeline_keeps_its_ii_and_names_of_any_kind_change_nothing() {
    if !have("calyx") || !have("iverilog") {
        return;
    }
    let hardware = Hardware::of(lower(HOSTILE));
    let sums = (0..64).scan(0, |sum, i| {
        *sum += i * i / [3, 5][i as usize % 2];
        Some(*sum)
    });
    let wanted = vec![words(sums.clone()), words(sums.last())];
    let (mut outputs, cycles) = run(&hardware, &[vec![words(0..64)]]);
    assert!(outputs.remove(0) == wanted);
    let pipelining = hardware.scheduled.loops[0].pipelining.clone().unwrap();
    let least = 63 * pipelining.ii + pipelining.depth;
    assert!((least..least + 10).contains(&cycles), "{cycles} cycles for {pipelining:?}");
}

#[test]
fn wide_constants_and_a_copy_within_one_memory_keep_their_bits() {
    if !have("calyx") || !have("iverilog") {
        return;
    }
    let design = "func.func @top(%a: memref<2xi100>, %b: memref<2xi64>) -> (i100, i100, i100) {
      %small = arith.constant 5 : i100
      %large = arith.constant 0x123456789abcdef0123 : i100
      %negative = arith.constant -2 : i100
      %ones = arith.constant -1 : i64
      affine.store %ones, %b[1] : memref<2xi64>
      %x = affine.load %a[1] : memref<2xi100>
      affine.store %x, %a[0] : memref<2xi100>
      %sum = arith.addi %x, %small : i100
      return %sum, %large, %negative : i100, i100, i100
    }";
    let data = |width, numbers: &[i128]| {
        let elements = numbers.iter().map(|&it| Bits::from_signed(it, width));
        Data::from_elements(Type::Int(width), elements)
    };
    let arguments = vec![data(100, &[0, 1 << 90]), data(64, &[0, 0])];
    let mut wanted = vec![data(100, &[1 << 90; 2]), data(64, &[0, -1])];
    wanted.extend([(1 << 90) + 5, 0x123456789abcdef0123, -2].map(|it| data(100, &[it])));
    assert!(run(&Hardware::of(lower(design)), &[arguments]).0 == [wanted]);
}

/// Says whether Calyx takes the case.
fn check(case: &Case) -> bool {
    let is_taken =
        check_calyx(&case.hardware.design).is_ok() && case.spec["cosim_verdict"].is_null();
    if is_taken {
        let (outputs, _) = run(&case.hardware, &case.calls);
        assert_eq!(case.differences_in(outputs.iter().map(|it| it.iter().collect())), [""; 0]);
        println!("built by Calyx:");
    }
    is_taken
}

/// The arguments and results after each call, and the cycles of all. Calyx's own code reads the first
/// call's arguments.
fn run(hardware: &Hardware, calls: &[Vec<Data>]) -> (Vec<Vec<Data>>, u32) {
    let (design, folder) = (&hardware.scheduled.design, tempfile::tempdir().unwrap());
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let keys = |kind, count| (0..count).map(move |number| format!("{kind}{number}"));
    let keys = keys("arg", design.arguments.len()).chain(keys("ret", design.results.len()));
    let memories = design.arguments.iter().chain(&design.results).map(|port| port.memory);
    let ports: Vec<(String, MemoryId)> = keys.zip(memories).collect();
    let banks = |memory: MemoryId| {
        let key = &ports.iter().find(|port| port.1 == memory).unwrap().0;
        match hardware.scheduled.layouts[memory].banks() {
            1 => vec![key.clone()],
            count => (0..count).map(|bank| format!("{key}_{bank}")).collect(),
        }
    };
    let mut script = String::new();
    for (call, arguments) in calls.iter().enumerate() {
        std::fs::create_dir(folder.path().join(call.to_string())).unwrap();
        let mut saves = String::new();
        for (place, &(_, memory)) in ports.iter().enumerate() {
            let layout = &hardware.scheduled.layouts[memory];
            let mut contents = vec![vec!["0".to_string(); layout.words()]; layout.banks()];
            for (element, bits) in arguments.get(place).into_iter().flat_map(Data::iter).enumerate()
            {
                let (bank, word) = layout.locate(element);
                contents[bank][word] = format!("{:x}", bits.unsigned());
            }
            for (cell, words) in banks(memory).iter().zip(contents) {
                write(&format!("{call}/{cell}.dat"), &(words.join("\n") + "\n"));
                if call > 0 {
                    script += &format!("$readmemh(\"{call}/{cell}.dat\", dut.{cell}.mem);\n");
                }
                saves += &format!("$writememh(\"{call}/{cell}.got\", dut.{cell}.mem);\n");
            }
        }
        script += &format!(
            "go = 1; @(negedge clk); while (!done) @(negedge clk);\n{saves}@(negedge clk); go = 0; @(negedge clk);\n"
        );
    }
    let calyx_testbench = format!(
        "module calyx_testbench;
          reg clk = 0, reset = 1, go = 0; wire done; integer cycles = 0;
          main dut(.go(go), .clk(clk), .reset(reset), .done(done));
          always #1 clk = !clk;
          always @(posedge clk) if (go) begin cycles <= cycles + 1; if (cycles > {MOST_CYCLES}) $fatal; end
          initial begin repeat (3) @(negedge clk); reset = 0;\n{script} $display(\"cycles %0d\", cycles); $finish; end
        endmodule"
    );
    write("calyx_testbench.sv", &calyx_testbench);
    write("design.futil", &calyx(&hardware.scheduled));
    let tool = |line: &str| {
        let (name, arguments) = line.split_once(' ').unwrap();
        run_in(folder.path(), Command::new(name).args(arguments.split(' ')))
    };
    // With `-o`, Calyx 0.7.1 leaves out the primitives.
    write("design.sv", &tool("calyx design.futil -b verilog --disable-verify"));
    tool("iverilog -g2012 -s calyx_testbench -o model calyx_testbench.sv design.sv");
    let said = tool("vvp model +DATA=0");
    let cycles = said.lines().find_map(|line| line.strip_prefix("cycles ")?.parse().ok()).unwrap();
    let read = |call: usize, memory: MemoryId| {
        let text = |cell| {
            std::fs::read_to_string(folder.path().join(format!("{call}/{cell}.got"))).unwrap()
        };
        let contents: Vec<Vec<Bits>> =
            banks(memory).into_iter().map(|cell| numbers(&text(cell))).collect();
        let places = (0..design.memories[memory].elements())
            .map(|it| hardware.scheduled.layouts[memory].locate(it));
        Data::from_elements(
            design.memories[memory].ty,
            places.map(|(bank, word)| contents[bank][word].clone()),
        )
    };
    (
        (0..calls.len())
            .map(|call| ports.iter().map(|port| read(call, port.1)).collect())
            .collect(),
        cycles,
    )
}

/// What `$writememh` wrote. An unknown bit is a failure.
fn numbers(text: &str) -> Vec<Bits> {
    let word =
        |digits: &[u8]| u64::from_str_radix(std::str::from_utf8(digits).unwrap(), 16).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with("//"));
    lines.map(|line| Bits::from_words(line.as_bytes().rchunks(16).map(word))).collect()
}
