use allo_sim_emit::{calyx, check_calyx};
use allo_sim_ir::Code;

use crate::support::lower;
use crate::{example, refusal, scheduled};

#[test]
fn a_stream_is_refused_by_name() {
    let (code, message) = refusal(check_calyx(&example("examples/deadlock")));
    assert_eq!(code, Code::Unsupported);
    assert!(message.contains("has no streams, and `"), "{message}");
}

#[test]
fn a_float_that_no_memory_holds_is_refused_too() {
    let design = lower(
        "func.func @top(%a: i32) -> i32 {
           %0 = arith.sitofp %a : i32 to f32
           %1 = arith.fptosi %0 : f32 to i32
           return %1 : i32
         }",
    );
    assert!(refusal(check_calyx(&design)).1.ends_with("`top` computes in f32"));
}

#[test]
fn an_integer_kernel_is_one_main_component() {
    let design = example("examples/histogram");
    check_calyx(&design).unwrap();
    let text = calyx(&scheduled(&design));
    assert_eq!(text.matches("component main()").count(), 1);
    assert_eq!(text.matches('{').count(), text.matches('}').count());
}
