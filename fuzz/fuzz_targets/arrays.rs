//! Any bytes as a file of arrays: it is read or refused, and what is read survives being written.
//!
//! ```sh
//! mkdir -p fuzz/corpus/arrays
//! cp --backup=numbered examples/*/*.npz examples/*/*.json fuzz/corpus/arrays
//! cargo fuzz run -s none -a arrays -- -max_len=2048 -max_total_time=600
//! ```
#![no_main]

use allo_sim_ir::{Element, Float};
use allo_sim_testbench::{Arrays, Expected, Format, Slot, Stimulus, Tolerance};

const ELEMENTS: [Element; 7] = [
    Element::Int { width: 5, signed: true },
    Element::Int { width: 64, signed: false },
    Element::Int { width: 100, signed: true },
    Element::Fixed { width: 40, frac: 9, signed: true },
    Element::Fixed { width: 2000, frac: 1200, signed: false },
    Element::Float(Float::BF16),
    Element::Float(Float::F64),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (element, rank) in ELEMENTS.iter().flat_map(|&it| (0..4).map(move |rank| (it, rank))) {
        let Ok(arrays) = Arrays::parse("f", bytes.to_vec()) else { return };
        let slot = Slot::argument(0, None, element, vec![None; rank]);
        let Ok(mut stimulus) = Stimulus::bind(arrays, std::slice::from_ref(&slot), false) else {
            continue;
        };
        let tensor = stimulus.arguments.remove(0).expect("every argument is given");
        if tensor.data.is_empty() {
            continue;
        }
        let slots = [Slot { shape: tensor.shape.into_iter().map(Some).collect(), ..slot }];
        let written = [Format::Npz, Format::Json].map(|it| it.write(&[(&slots[0], &tensor.data)]));
        let written =
            written.into_iter().map(Result::unwrap).filter(|(_, rounded)| rounded.is_empty());
        let exact = stimulus.warnings.is_empty().then(|| bytes.to_vec());
        for file in written.map(|(file, _)| file).chain(exact) {
            // An input may have keys, such as `ret0`, that are unknown among these slots.
            match Expected::bind(Arrays::parse("f", file.clone()).unwrap(), &slots) {
                Ok(it) => assert_eq!(it.compare(&[&tensor.data], Tolerance::default()), []),
                Err(_) => assert_eq!(file, bytes),
            }
        }
    }
});
