use allo_sim_emit::{Protocol, Rtl, verilog};

use crate::support::lower;
use crate::{example, scheduled};

fn rtl(text: &str) -> Rtl {
    verilog(&scheduled(&lower(text)))
}

#[test]
fn each_module_is_in_a_file_of_its_name_which_begins_with_the_tops() {
    let rtl = verilog(&scheduled(&example("examples/deadlock")));
    assert!(rtl.files.len() > 3);
    for (file, text) in &rtl.files {
        let module = file.strip_suffix(".v").unwrap();
        assert!(
            module.starts_with(&rtl.top) && text.contains(&format!("module {module}")),
            "{file}"
        );
    }
}

#[test]
fn the_monitor_has_every_stream_at_its_depth_and_every_unit() {
    let design = example("examples/deadlock");
    let monitor = verilog(&scheduled(&design)).monitor;
    let depths = monitor.fifos.iter().map(|(&stream, fifo)| (stream, fifo.depth));
    assert!(depths.eq(design.streams.iter().map(|(id, stream)| (id, stream.depth))));
    assert_eq!(monitor.idle.len(), design.units.len());
}

#[test]
fn a_scalar_is_a_wire_and_an_array_that_is_only_read_has_no_write_port() {
    let rtl = rtl("func.func @top(%a: memref<8xi16>, %i: index) -> i16 {
           %0 = memref.load %a[%i] : memref<8xi16>
           return %0 : i16
         }");
    assert!(matches!(rtl.arguments[0].protocol, Protocol::Memory { .. }));
    assert!(matches!(rtl.arguments[1].protocol, Protocol::Wire(_)));
    let [ram] = &rtl.rams[..] else { panic!("{:?}", rtl.rams) };
    assert_eq!((ram.words, ram.width, ram.address_width), (8, 16, 3));
    assert!(ram.ports.iter().all(|port| port.write.is_none() && port.read.is_some()));
}

#[test]
fn only_operators_that_the_c_library_may_round_otherwise_are_hosted() {
    let of = |operation: &str| {
        let body = format!("%0 = {operation} %a : f32\n return %0 : f32");
        rtl(&format!("func.func @top(%a: f32) -> f32 {{ {body} }}")).hosted.len()
    };
    assert_eq!((of("math.sqrt"), of("math.erf")), (0, 1));
}
