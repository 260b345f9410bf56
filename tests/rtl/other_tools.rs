//! Integer designs are plain Verilog-2005: Yosys synthesises them, and Icarus runs them as Verilator
//! does.

use std::process::Command;

use allo_sim_cosim::Options;
use allo_sim_emit::{Interface, Protocol};
use allo_sim_ir::Data;
use allo_sim_testbench::Ending;

use crate::corpus::each_case;
use crate::hardware::{Hardware, run_in, words};
use crate::harness::RELAY;
use crate::support::{have, lower};

/// Icarus is given no call that takes longer.
const MOST_CYCLES: u64 = 20_000;

#[test]
fn integer_designs_synthesise_with_no_latch() {
    if have("yosys") {
        synthesise(&Hardware::of(lower(RELAY)), "");
        // The later steps only map to gates, which takes minutes for a divider.
        each_case(|case| synthesise(&case.hardware, "-run :fine"));
    }
}

#[test]
fn icarus_gives_the_same_outputs_in_the_same_cycle() {
    if have("iverilog") && have("verilator") {
        let initialised = RELAY.replace(
            "%stale = affine.load %spare[3] : memref<4xi32>",
            "%stale = arith.constant 7 : i32",
        );
        compare_with_icarus(&Hardware::of(lower(&initialised)), &[words([5]), words([9; 5])]);
        each_case(|case| compare_with_icarus(&case.hardware, &case.calls[0]));
    }
}

fn has_floats(hardware: &Hardware) -> bool {
    hardware.rtl.files.keys().any(|name| name.ends_with(".sv"))
}

fn synthesise(hardware: &Hardware, steps: &str) {
    if has_floats(hardware) {
        return;
    }
    let ((directory, modules), top) = (hardware.write(), &hardware.rtl.top);
    let script = format!(
        "read_verilog {}; synth -top {top} {steps}; check -assert; select -assert-none t:*latch* t:*LATCH*",
        modules.join(" ")
    );
    run_in(directory.path(), Command::new("yosys").args(["-q", "-p", &script]));
}

fn compare_with_icarus(hardware: &Hardware, arguments: &[Data]) {
    if has_floats(hardware) {
        return;
    }
    let options = Options { max_cycles: MOST_CYCLES, ..Options::default() };
    let call = hardware.run(&[arguments.to_vec()], options).remove(0);
    if call.ending != Ending::Finished {
        return;
    }
    let (directory, modules) = hardware.write();
    std::fs::write(directory.path().join("icarus.v"), icarus_testbench(hardware, arguments))
        .unwrap();
    let mut compile = Command::new("iverilog");
    run_in(directory.path(), compile.args(["-g2005", "-o", "model", "icarus.v"]).args(modules));
    let said = run_in(directory.path(), Command::new("vvp").args(["-n", "model"]));
    let elements = call.arguments.iter().chain(&call.results).flat_map(Data::iter);
    let wanted = elements.map(|bits| bits.unsigned().to_string());
    let wanted: Vec<String> = [call.cycles.to_string()].into_iter().chain(wanted).collect();
    assert_eq!(said.lines().collect::<Vec<_>>(), wanted);
}

/// Makes one call, and prints its cycles and then every element of the arguments and results.
fn icarus_testbench(hardware: &Hardware, arguments: &[Data]) -> String {
    let rtl = &hardware.rtl;
    let [mut nets, mut pins, mut clocked, mut set, mut show] = [const { String::new() }; 5];
    let mut connect = |kind: &str, port: &str, width: u32| {
        pins += &format!(", .{port}(p_{port})");
        format!("{kind} [{}:0] p_{port};\n", width - 1)
    };
    for (index, ram) in rtl.rams.iter().enumerate() {
        nets += &format!("reg [{}:0] ram{index} [0:{}];\n", ram.width - 1, ram.words - 1);
        for port in &ram.ports {
            nets += &(connect("wire", &port.address, ram.address_width)
                + &connect("wire", &port.enable, 1));
            let (word, enable) = (format!("ram{index}[p_{}]", port.address), &port.enable);
            if let Some(output) = &port.read {
                nets += &connect("reg", output, ram.width);
                clocked += &format!("if (p_{enable}) p_{output} <= {word};\n");
            }
            if let Some((strobe, data)) = &port.write {
                nets += &(connect("wire", strobe, 1) + &connect("wire", data, ram.width));
                clocked += &format!("if (p_{enable} & p_{strobe}) {word} <= p_{data};\n");
            }
        }
    }
    for (index, Interface { ty, elements, protocol }) in
        rtl.arguments.iter().chain(&rtl.results).enumerate()
    {
        let given = arguments.get(index);
        for element in 0..*elements {
            let place = match protocol {
                Protocol::Wire(port) => {
                    nets +=
                        &connect(if given.is_some() { "reg" } else { "wire" }, port, ty.width());
                    format!("p_{port}")
                }
                Protocol::Memory { banks, places } => {
                    let (bank, word) = places.get(element).copied().unwrap_or((0, element));
                    format!("ram{}[{word}]", banks.start + bank)
                }
            };
            if given.is_some() || matches!(protocol, Protocol::Memory { .. }) {
                let bits = given.map(|data| data.get(element)).unwrap_or_default();
                set += &format!("{place} = {}'h{:x};\n", ty.width(), bits.unsigned());
            }
            show += &format!("$display(\"%0d\", {place});\n");
        }
    }
    format!(
        "module icarus;
        reg clock = 0;
        integer cycle = -2;
        wire done;
        {nets}{} dut(.ap_clk(clock), .ap_rst(cycle < 0), .ap_start(cycle >= 0), .ap_done(done){pins});
        initial begin\n{set}end
        always #1 clock = !clock;
        always @(posedge clock) begin
          cycle <= cycle + 1;
          {clocked}if (done || cycle > {MOST_CYCLES}) begin $display(\"%0d\", cycle);\n{show}$finish; end
        end
        endmodule\n",
        rtl.top
    )
}
