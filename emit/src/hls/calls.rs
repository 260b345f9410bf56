//! The file of calls that a testbench reads, and the file of outputs that it writes. `testbench.h`
//! describes both.

use std::fmt::Write;

use allo_sim_ir::{Bits, Data, Design};
use num_bigint::BigInt;

use crate::identifier::keyed;

pub struct TestbenchCall<'a> {
    pub arguments: &'a [Data],
    /// Every argument as the call must leave it, then every result.
    pub expected: Option<Vec<Data>>,
}

pub fn calls_file(design: &Design, calls: &[TestbenchCall]) -> String {
    let mut out = String::from("calls 1\n");
    for TestbenchCall { arguments, expected } in calls {
        out += if expected.is_some() { "\ncall checked\n" } else { "\ncall unchecked\n" };
        let expected = keyed(design).zip(expected.iter().flatten());
        for ((key, _), data) in keyed(design).zip(*arguments).chain(expected) {
            out += &key;
            for (place, bits) in data.iter().enumerate() {
                let gap = if place % 16 == 0 && place > 0 { "\n " } else { " " };
                _ = match bits.to_u128() {
                    Some(narrow) => write!(out, "{gap}{narrow:x}"),
                    None => write!(out, "{gap}{:x}", bits.unsigned()),
                };
            }
            out += "\n";
        }
    }
    out
}

/// The arguments and then the results of each of the first `calls`, unless `text` lacks some.
pub fn read_outputs(design: &Design, text: &str, calls: usize) -> Option<Vec<Vec<Data>>> {
    let mut words = text.split_ascii_whitespace();
    let mut array = |(key, port): (String, allo_sim_ir::Port)| {
        let memory = &design.memories[port.memory];
        (words.next()? == key).then_some(())?;
        let element = |_| {
            let word = words.next()?;
            let wide =
                || Some(Bits::wrap(&BigInt::parse_bytes(word.as_bytes(), 16)?, memory.ty.width()));
            u64::from_str_radix(word, 16).ok().map(Bits::from).or_else(wide)
        };
        let elements: Option<Vec<Bits>> = (0..memory.elements()).map(element).collect();
        Some(Data::from_elements(memory.ty, elements?))
    };
    (0..calls).map(|_| keyed(design).map(&mut array).collect()).collect()
}
