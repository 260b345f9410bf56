//! `// test run`: the meaning of operations, on every engine.
//!
//! A design has lines such as `// call 1 2 | 3 => 4 | 5`, which give every argument's elements, and then
//! every result's followed by what is printed, or else `fault`. Fixed point is written as its raw
//! integer. A float is exact, unless `~` comes before it: then nine digits must agree.

use std::sync::Arc;

use allo_sim_ir::{Bits, Data, Design, Element, Type, eval};
use allo_sim_mlir::{ArgumentSize, Module, parse};
use allo_sim_schedule::{Library, schedule};
use allo_sim_sim::{Ending, Engine, Observe, Options, Outcome, Simulator, Timed};

use crate::Checked;

pub(crate) fn check(text: &str) -> Checked {
    let module = parse(text).unwrap();
    let calls: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("// call")).collect();
    if calls.is_empty() {
        return Err("the design has no `// call` line".into());
    }
    for call in calls {
        let (arguments, expected) = call.split_once("=>").ok_or("a call has no `=>`")?;
        let (design, arguments) = bind(&module, arguments);
        let require = |engine: &str, outcome: &Outcome| {
            let found = show(&design, outcome);
            if agree(&found, expected) {
                return Ok(());
            }
            Err(format!("call{call}, but {engine} gives {found}"))
        };
        let mut reference = Outcome::default();
        for engine in [Engine::Fast, Engine::Threads] {
            let options = Options { engine, ..Options::default() };
            let mut simulator = Simulator::new(design.clone(), &options, Arc::default()).unwrap();
            reference = simulator.call(&arguments).unwrap();
            require(&format!("{engine:?}"), &reference)?;
        }
        // Hardware detects no fault, and prints nothing.
        if reference.ending == Ending::Finished {
            let scheduled = Arc::new(schedule(&design, &Library::default()).unwrap());
            let mut timed = Timed::new(scheduled, &Options::default(), Arc::default()).unwrap();
            let mut outcome = timed.call(&arguments, Observe::default()).unwrap().outcome;
            outcome.printed = reference.printed;
            require("the timed engine", &outcome)?;
        }
    }
    Ok(())
}

/// The design at the sizes of `arguments`, and their data.
fn bind(module: &Module, arguments: &str) -> (Arc<Design>, Vec<Data>) {
    let parameters = module.signature(None).unwrap().arguments;
    let data = parameters.iter().zip(arguments.split('|')).map(|(parameter, words)| {
        let ty = parameter.element.ty();
        Data::from_elements(ty, words.split_whitespace().map(|word| read(word, ty)))
    });
    let data: Vec<Data> = data.collect();
    let size = |data: &Data| ArgumentSize {
        shape: vec![data.len()],
        value: Some(data.get(0).word(0) as i64),
    };
    let lowered = module.lower(None, &data.iter().map(size).collect::<Vec<_>>()).unwrap();
    (Arc::new(lowered.design), data)
}

fn read(word: &str, ty: Type) -> Bits {
    match ty {
        Type::Int(width) => Bits::wrap(&word.parse().unwrap(), width),
        Type::Float(format) => eval::encode_float(word.parse().unwrap(), format),
    }
}

/// An outcome in the notation of a call.
fn show(design: &Design, outcome: &Outcome) -> String {
    if outcome.ending != Ending::Finished {
        return format!("{:?}", outcome.ending).to_lowercase();
    }
    let results = design.results.iter().zip(&outcome.results).map(|(port, data)| {
        data.iter().map(|bits| show_element(&bits, port.element)).collect::<Vec<_>>().join(" ")
    });
    results.collect::<Vec<_>>().join(" | ") + " " + &outcome.printed
}

fn show_element(bits: &Bits, element: Element) -> String {
    match element {
        Element::Float(format) => format!("{:?}", eval::decode_float(bits, format)),
        Element::Int { width, signed: true } | Element::Fixed { width, signed: true, .. } => {
            bits.signed(width).to_string()
        }
        _ => bits.unsigned().to_string(),
    }
}

fn agree(found: &str, expected: &str) -> bool {
    let matches = |(found, expected): (&str, &str)| match expected.strip_prefix('~') {
        Some(near) => {
            let near: f64 = near.parse().unwrap();
            found.parse().is_ok_and(|found: f64| (found / near - 1.0).abs() < 1e-9)
        }
        None => found == expected,
    };
    let (found, expected) = (found.split_whitespace(), expected.split_whitespace());
    found.clone().count() == expected.clone().count() && found.zip(expected).all(matches)
}
