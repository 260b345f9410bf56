//! Holds both engines to the meaning of each operation, as the files in `language/` state it.
//!
//! A file has designs separated by `// -----`. Each has lines such as
//! `// call 1 2 | 3 => 4 | 5`, which give every argument's elements and then every result's, or
//! `fault`. Floats must be within one part in a million; fixed point is written as its raw integer.

#[path = "language/silence.rs"]
mod silence;

use std::path::Path;
use std::sync::Arc;

use allo_sim_ir::{Bits, Data, Element, Type, eval};
use allo_sim_mlir::{ArgumentSize, Module, parse};
use allo_sim_sim::{Ending, Engine, Options, Simulator};

#[test]
fn arith_computes_what_mlir_defines() {
    check("arith");
}

#[test]
fn math_computes_what_mlir_defines() {
    check("math");
}

#[test]
fn affine_maps_sets_and_loops_round_down() {
    check("affine");
}

#[test]
fn loops_and_branches_carry_their_values() {
    check("scf");
}

#[test]
fn views_alias_their_memory() {
    check("memref");
}

#[test]
fn tensors_are_values() {
    check("tensor");
}

#[test]
fn linalg_visits_its_operands_through_their_maps() {
    check("linalg");
}

#[test]
fn fixed_point_bits_structs_and_streams_follow_allo() {
    check("allo");
}

#[test]
fn functions_that_allo_printed_compute_what_their_python_does() {
    check("python");
}

#[test]
fn scalars_views_and_results_cross_between_units() {
    check("units");
}

#[test]
fn the_generic_form_means_the_same() {
    check("generic");
}

fn check(file: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/language/{file}.mlir"));
    let text = std::fs::read_to_string(path).unwrap();
    let mut faults = Vec::new();
    for design in text.split("// -----") {
        let module = parse(design).unwrap_or_else(|failure| panic!("{failure:?} in\n{design}"));
        let calls: Vec<_> =
            design.lines().filter_map(|line| line.strip_prefix("// call")).collect();
        assert!(!calls.is_empty(), "no call in\n{design}");
        for (call, engine) in
            calls.iter().flat_map(|call| [(call, Engine::Threads), (call, Engine::Fast)])
        {
            let (arguments, expected) = call.split_once("=>").unwrap();
            let found = run(&module, arguments, engine);
            if !agree(&found, expected) {
                let top = module.signature(None).unwrap().top;
                faults.push(format!("{top} on {engine:?}:{call}, but found {found}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The results in the notation of a call, followed by anything that was printed.
fn run(module: &Module, arguments: &str, engine: Engine) -> String {
    let signature = module.signature(None).unwrap();
    let data = signature.arguments.iter().zip(arguments.split('|')).map(|(parameter, words)| {
        let ty = parameter.element.ty();
        Data::from_elements(ty, words.split_whitespace().map(|word| read(word, ty)))
    });
    let data: Vec<Data> = data.collect();
    let size = |data: &Data| ArgumentSize {
        shape: vec![data.len()],
        value: Some(data.get(0).word(0) as i64),
    };
    let lowered = module.lower(None, &data.iter().map(size).collect::<Vec<_>>());
    let design =
        Arc::new(lowered.unwrap_or_else(|failure| panic!("{}: {failure:?}", signature.top)).design);
    let options = Options { engine, ..Options::default() };
    let outcome =
        Simulator::new(design.clone(), &options, Arc::default()).unwrap().call(&data).unwrap();
    if outcome.ending != Ending::Finished {
        return format!("{:?}", outcome.ending).to_lowercase();
    }
    let results = design.results.iter().zip(&outcome.results).map(|(port, data)| {
        data.iter().map(|bits| show(&bits, port.element)).collect::<Vec<_>>().join(" ")
    });
    results.collect::<Vec<_>>().join(" | ") + " " + &outcome.printed
}

fn read(word: &str, ty: Type) -> Bits {
    match ty {
        Type::Int(width) => Bits::wrap(&word.parse().unwrap(), width),
        Type::Float(format) => eval::encode_float(word.parse().unwrap(), format),
    }
}

fn show(bits: &Bits, element: Element) -> String {
    match element {
        Element::Float(format) => format!("{:?}", eval::decode_float(bits, format)),
        Element::Int { width, signed: true } | Element::Fixed { width, signed: true, .. } => {
            bits.signed(width).to_string()
        }
        _ => bits.unsigned().to_string(),
    }
}

fn agree(found: &str, expected: &str) -> bool {
    let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
    let close = |(found, expected): (&String, &String)| match (
        found.parse::<f64>(),
        expected.parse::<f64>(),
    ) {
        (Ok(a), Ok(b)) if found.contains('.') && b != 0.0 => (a / b - 1.0).abs() < 1e-6,
        _ => found == expected,
    };
    let (found, expected) = (words(found), words(expected));
    found.len() == expected.len() && found.iter().zip(&expected).all(close)
}
