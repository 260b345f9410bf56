//! Finds where the tokens of a hardware run first differ from those of a simulation.

use std::collections::BTreeMap;

use allo_sim_ir::{Bits, Data, Design, Element, Position, Stream, StreamId, Type, eval};

use crate::{Tokens, Trace};

/// For each element of each stream's tokens, the bits that come from uninitialised memory.
pub type Undefined = BTreeMap<StreamId, Data>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    pub stream: StreamId,
    /// Counted from 0 over the whole call.
    pub token: usize,
    /// The row-major element, in a stream of blocks.
    pub element: Option<usize>,
    /// When the hardware put the token, or else its last one on the stream.
    pub cycle: Option<u64>,
    /// As numbers to show. `None` if that side never put the token.
    pub hardware: Option<String>,
    pub simulated: Option<String>,
    /// The `put`.
    pub position: Option<Position>,
}

/// The wrong token that the hardware put first. Undefined bits may be anything, and NaNs are equal.
/// If all agree, a token that only one side put counts where the other had `finished`, the hardware's
/// flag first.
pub fn first_divergence(
    design: &Design,
    hardware: &Trace,
    simulated: &Trace,
    undefined: &Undefined,
    finished: [bool; 2],
) -> Option<Divergence> {
    let of_stream = |(id, stream): (StreamId, &Stream)| {
        let sides = [hardware, simulated].map(|trace| trace.streams.get(&id));
        let lengths = sides.map(|tokens| tokens.map_or(0, |tokens| tokens.elements.len()));
        let at = |tokens: Option<&Tokens>, index: usize| {
            tokens.filter(|it| index < it.elements.len()).map(|it| it.elements.get(index))
        };
        let differs = |&index: &usize| {
            let mask = undefined.get(&id).map_or(Bits::ZERO, |mask| mask.get(index));
            at(sides[0], index)
                .zip(at(sides[1], index))
                .is_some_and(|(a, b)| !same(&a, &b, &mask, stream.ty))
        };
        let common = lengths[0].min(lengths[1]);
        let is_short = (0..2).any(|side| finished[side] && lengths[side] < lengths[1 - side]);
        let index = (0..common).find(differs).or(is_short.then_some(common))?;
        let token = index / stream.elements().max(1);
        let [shown_hardware, shown_simulated] =
            sides.map(|tokens| at(tokens, index).map(|bits| show(&bits, stream)));
        Some(Divergence {
            stream: id,
            token,
            element: stream.block.as_ref().map(|_| index % stream.elements().max(1)),
            cycle: sides[0]
                .and_then(|tokens| tokens.cycles.get(token).or(tokens.cycles.last()))
                .copied(),
            hardware: shown_hardware,
            simulated: shown_simulated,
            position: sides
                .iter()
                .flatten()
                .find_map(|tokens| tokens.positions.get(token))
                .copied(),
        })
    };
    let found = design.streams.iter().filter_map(of_stream);
    found.min_by_key(|it| (it.hardware.is_none() || it.simulated.is_none(), it.cycle))
}

fn same(a: &Bits, b: &Bits, undefined: &Bits, ty: Type) -> bool {
    let is_nan = |bits: &Bits| matches!(ty, Type::Float(format) if eval::decode_float(bits, format).is_nan());
    (0..ty.words()).all(|word| (a.word(word) ^ b.word(word)) & !undefined.word(word) == 0)
        || (is_nan(a) && is_nan(b))
}

fn show(bits: &Bits, stream: &Stream) -> String {
    crate::show(bits, element_of(stream))
}

pub(crate) fn element_of(stream: &Stream) -> Element {
    match stream.ty {
        Type::Int(width) => Element::Int { width, signed: !stream.unsigned && width > 1 },
        Type::Float(format) => Element::Float(format),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn design() -> Design {
        let stream = |name: &str| {
            format!(
                "%{name} = allo.stream_construct() {{name = \"{name}\"}} : !allo.stream<i8, 2>\n"
            )
        };
        let text = format!("func.func @top() {{\n{}{}return\n}}", stream("a"), stream("b"));
        allo_sim_ir::parse(&text).unwrap().lower(None, &[]).unwrap().design
    }

    fn data(values: &[i128]) -> Data {
        Data::from_elements(Type::Int(8), values.iter().map(|&value| Bits::from_signed(value, 8)))
    }

    /// Stream `b` is a cycle ahead of `a`.
    fn trace(streams: [&[i128]; 2]) -> Trace {
        let tokens = |id: u32| {
            let values = streams[id as usize];
            let cycles =
                (0..values.len() as u64).map(|token| 10 * token + 1 - u64::from(id)).collect();
            (
                StreamId::from_u32(id),
                Tokens { elements: data(values), cycles, positions: Vec::new() },
            )
        };
        Trace { streams: [0, 1].map(tokens).into(), ..Trace::default() }
    }

    fn find(
        hardware: [&[i128]; 2],
        undefined: &[i128],
        finished: [bool; 2],
    ) -> Option<(u32, usize, Option<String>)> {
        let undefined = Undefined::from([(StreamId::from_u32(0), data(undefined))]);
        let found = first_divergence(
            &design(),
            &trace(hardware),
            &trace([&[1, 2, 3], &[4, 5]]),
            &undefined,
            finished,
        )?;
        Some((found.stream.as_u32(), found.token, found.hardware))
    }

    #[test]
    fn the_earliest_wrong_token_is_found_down_to_one_bit_of_the_last() {
        assert_eq!(find([&[1, 2, 3], &[4, 5]], &[0; 3], [true; 2]), None);
        assert_eq!(
            find([&[1, 2, -125], &[4, 5]], &[0; 3], [true; 2]),
            Some((0, 2, Some("-125".into())))
        );
        assert_eq!(find([&[1, 0, 3], &[4, 0]], &[0; 3], [true; 2]), Some((1, 1, Some("0".into()))));
    }

    #[test]
    fn only_undefined_bits_may_differ() {
        assert_eq!(find([&[1, 2, 0x73], &[4, 5]], &[0, 0, 0xf0], [true; 2]), None);
        assert_eq!(
            find([&[1, 2, 0x72], &[4, 5]], &[0, 0, 0xf0], [true; 2]),
            Some((0, 2, Some("114".into())))
        );
    }

    #[test]
    fn a_missing_token_counts_only_on_a_side_that_finished() {
        assert_eq!(find([&[1, 2], &[4, 5]], &[0; 3], [true; 2]), Some((0, 2, None)));
        assert_eq!(find([&[1, 2], &[4, 5]], &[0; 3], [false, true]), None);
        assert_eq!(
            find([&[1, 2, 3], &[4, 5, 6]], &[0; 3], [false, true]),
            Some((1, 2, Some("6".into())))
        );
    }
}
