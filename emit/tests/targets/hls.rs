use allo_sim_emit::{
    HlsOptions, HlsProject, HlsTool, TestbenchCall, calls_file, hls, read_outputs,
};
use allo_sim_ir::{Bits, Code, Data, Design, Failure, Type};

use crate::support::lower;
use crate::{example, refusal};

const WIDE: &str = "func.func @top(%a: memref<2xi100>) {\n return\n}";

fn project(design: &Design, tool: HlsTool) -> Result<HlsProject, Failure> {
    hls(design, &[], tool, &HlsOptions::default())
}

#[test]
fn every_file_that_a_project_includes_in_quotes_is_in_it() {
    for tool in [HlsTool::Vitis, HlsTool::Catapult, HlsTool::Tapa] {
        let project = project(&example("examples/deadlock"), tool).unwrap();
        let lines = project.files.values().flat_map(|text| text.lines());
        let included: Vec<_> = lines.filter_map(|line| line.strip_prefix("#include \"")).collect();
        assert!(!included.is_empty());
        for name in included {
            assert!(project.files.contains_key(name.trim_end_matches('"')), "{tool:?}: {name}");
        }
    }
}

#[test]
fn only_vitis_takes_a_probe_whose_answer_is_kept() {
    let design = example("tests/corpus/timed_3_silent_drops");
    assert!(project(&design, HlsTool::Vitis).unwrap().files["kernel.cpp"].contains("_nb("));
    assert_eq!(refusal(project(&design, HlsTool::Catapult)).0, Code::NonBlocking);
}

#[test]
fn a_function_named_after_a_keyword_gets_another_name() {
    let design = lower(&WIDE.replace("@top", "@switch"));
    let header = &project(&design, HlsTool::Vitis).unwrap().files["kernel.h"];
    assert!(header.contains("switch") && !header.contains(" switch("), "{header}");
}

#[test]
fn wide_elements_are_written_and_read_in_hexadecimal() {
    let design = lower(WIDE);
    let data = [Data::from_elements(Type::Int(100), [-1, 16].map(|n| Bits::from_signed(n, 100)))];
    let line = "arg0 fffffffffffffffffffffffff 10\n";
    let written = calls_file(&design, &[TestbenchCall { arguments: &data, expected: None }]);
    assert_eq!(written, format!("calls 1\n\ncall unchecked\n{line}"));
    assert_eq!(read_outputs(&design, line, 1), Some(vec![data.to_vec()]));
}

#[test]
fn outputs_that_are_cut_short_or_misnamed_are_not_read() {
    let design = lower(WIDE);
    for (text, calls) in [("arg0 1", 1), ("arg1 1 2", 1), ("arg0 1 x", 1), ("arg0 1 2", 2)] {
        assert_eq!(read_outputs(&design, text, calls), None, "{text}");
    }
}
