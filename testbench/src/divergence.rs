//! Finds where the tokens and arrays of a hardware run first differ from those of a simulation.

use std::collections::BTreeMap;

use allo_sim_ir::{Bits, Data, Design, Element, Position, Stream, StreamId, Type, eval};

use crate::number::Number;
use crate::{Tokens, Tolerance, Trace, show};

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
    /// The token of each side, as a number to show. `None` if that side never put the token.
    pub hardware: Option<String>,
    pub simulated: Option<String>,
    /// The `put`.
    pub position: Option<Position>,
}

/// Which sides ran to their end. Only such a side can be said to lack a token.
#[derive(Clone, Copy, Debug)]
pub struct Finished {
    pub hardware: bool,
    pub simulated: bool,
}

/// The wrong token that the hardware put first. Undefined bits may be anything, and NaNs are equal.
/// If the tokens that both sides put agree, the first that a finished side lacks is the divergence.
pub fn first_divergence(
    design: &Design,
    hardware: &Trace,
    simulated: &Trace,
    undefined: &Undefined,
    finished: Finished,
    tolerance: Tolerance,
) -> Option<Divergence> {
    let of_stream = |(id, stream): (StreamId, &Stream)| {
        let sides = [hardware, simulated].map(|trace| trace.streams.get(&id));
        let lengths = sides.map(|tokens| tokens.map_or(0, |tokens| tokens.elements.len()));
        let at = |tokens: Option<&Tokens>, index: usize| {
            tokens.filter(|it| index < it.elements.len()).map(|it| it.elements.get(index))
        };
        let differs = |&index: &usize| {
            let mask = undefined.get(&id).map_or(Bits::ZERO, |mask| mask.get(index));
            at(sides[0], index).zip(at(sides[1], index)).is_some_and(|(a, b)| {
                !same(&a, &b, &mask, stream.ty) && !is_near(&a, &b, element_of(stream), tolerance)
            })
        };
        let common = lengths[0].min(lengths[1]);
        let is_short = finished.hardware && lengths[0] < lengths[1]
            || finished.simulated && lengths[1] < lengths[0];
        let index = (0..common).find(differs).or(is_short.then_some(common))?;
        let token = index / stream.elements().max(1);
        let [shown_hardware, shown_simulated] =
            sides.map(|tokens| at(tokens, index).map(|bits| show(&bits, stream.element())));
        let cycles = sides[0].map_or(&[][..], |tokens| &tokens.cycles);
        Some(Divergence {
            stream: id,
            token,
            element: stream.block.as_ref().map(|_| index % stream.elements().max(1)),
            cycle: cycles.get(token).or(cycles.last()).copied(),
            hardware: shown_hardware,
            simulated: shown_simulated,
            position: sides.iter().flatten().find_map(|it| it.positions.get(token).copied()),
        })
    };
    let seen = design.streams.iter().filter(|(id, _)| !hardware.unseen.contains(id));
    let found = seen.filter_map(of_stream);
    found.min_by_key(|it| (it.hardware.is_none() || it.simulated.is_none(), it.cycle))
}

/// The first element in which two arrays differ. NaNs are equal, and with no tolerance 0 is not -0.
pub fn first_difference(
    hardware: &Data,
    simulated: &Data,
    element: Element,
    tolerance: Tolerance,
) -> Option<usize> {
    let differ = |(a, b): (Bits, Bits)| {
        !same(&a, &b, &Bits::ZERO, element.ty()) && !is_near(&a, &b, element, tolerance)
    };
    (hardware != simulated).then(|| hardware.iter().zip(simulated.iter()).position(differ))?
}

fn is_near(a: &Bits, b: &Bits, element: Element, tolerance: Tolerance) -> bool {
    tolerance != Tolerance::default() && tolerance.agrees(a, &Number::decode(b, element), element)
}

fn same(a: &Bits, b: &Bits, undefined: &Bits, ty: Type) -> bool {
    let is_nan = |bits: &Bits| matches!(ty, Type::Float(format) if eval::decode_float(bits, format).is_nan());
    (0..ty.words()).all(|word| (a.word(word) ^ b.word(word)) & !undefined.word(word) == 0)
        || (is_nan(a) && is_nan(b))
}

pub(crate) fn element_of(stream: &Stream) -> Element {
    match stream.ty {
        Type::Int(width) => Element::Int { width, signed: !stream.unsigned && width > 1 },
        Type::Float(format) => Element::Float(format),
    }
}

#[cfg(test)]
mod tests {
    use allo_sim_ir::Float;

    use super::*;

    const BOTH: Finished = Finished { hardware: true, simulated: true };

    /// A design with the streams `a` and `b`, whose tokens have the type `ty`.
    fn design(ty: &str) -> Design {
        let stream = |name: &str| {
            format!(
                "%{name} = allo.stream_construct() {{name = \"{name}\"}} : !allo.stream<{ty}, 2>\n"
            )
        };
        let text = format!("func.func @top() {{\n{}{}return\n}}", stream("a"), stream("b"));
        allo_sim_mlir::parse(&text).unwrap().lower(None, &[]).unwrap().design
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
        finished: Finished,
    ) -> Option<(u32, usize, Option<String>)> {
        let undefined = Undefined::from([(StreamId::from_u32(0), data(undefined))]);
        let found = first_divergence(
            &design("i8"),
            &trace(hardware),
            &trace([&[1, 2, 3], &[4, 5]]),
            &undefined,
            finished,
            Tolerance::default(),
        )?;
        Some((found.stream.as_u32(), found.token, found.hardware))
    }

    #[test]
    fn the_earliest_wrong_token_is_found_down_to_one_bit_of_the_last() {
        assert_eq!(find([&[1, 2, 3], &[4, 5]], &[0; 3], BOTH), None);
        assert_eq!(
            find([&[1, 2, -125], &[4, 5]], &[0; 3], BOTH),
            Some((0, 2, Some("-125".into())))
        );
        assert_eq!(find([&[1, 0, 3], &[4, 0]], &[0; 3], BOTH), Some((1, 1, Some("0".into()))));
    }

    #[test]
    fn only_undefined_bits_may_differ() {
        assert_eq!(find([&[1, 2, 0x73], &[4, 5]], &[0, 0, 0xf0], BOTH), None);
        assert_eq!(
            find([&[1, 2, 0x72], &[4, 5]], &[0, 0, 0xf0], BOTH),
            Some((0, 2, Some("114".into())))
        );
    }

    #[test]
    fn a_missing_token_counts_only_on_a_side_that_finished() {
        assert_eq!(find([&[1, 2], &[4, 5]], &[0; 3], BOTH), Some((0, 2, None)));
        assert_eq!(find([&[1, 2], &[4, 5]], &[0; 3], Finished { hardware: false, ..BOTH }), None);
        assert_eq!(
            find([&[1, 2, 3], &[4, 5, 6]], &[0; 3], Finished { hardware: false, ..BOTH }),
            Some((1, 2, Some("6".into())))
        );
    }

    #[test]
    fn a_wrong_token_goes_before_one_that_is_missing_since_an_earlier_cycle() {
        let wrong = Some((0, 2, Some("9".into())));
        assert_eq!(find([&[1, 2, 9], &[4]], &[0; 3], BOTH), wrong);
        assert_eq!(find([&[1, 2, 9], &[4, 5, 6]], &[0; 3], BOTH), wrong);
    }

    /// Compares what each side put to `a`. Token `k` comes from line `k` and in cycle `100 + k`.
    fn compare(design: &Design, hardware: &[u128], simulated: &[u128]) -> Option<Divergence> {
        let (id, stream) = design.streams.iter().next().unwrap();
        let trace = |values: &[u128]| {
            let tokens = 0..(values.len() / stream.elements()) as u32;
            let tokens = Tokens {
                elements: Data::from_elements(stream.ty, values.iter().map(|&it| it.into())),
                cycles: tokens.clone().map(|token| 100 + u64::from(token)).collect(),
                positions: tokens.map(|line| Position { line, column: 1 }).collect(),
            };
            Trace { streams: [(id, tokens)].into(), ..Trace::default() }
        };
        first_divergence(
            design,
            &trace(hardware),
            &trace(simulated),
            &Undefined::new(),
            BOTH,
            Tolerance::default(),
        )
    }

    #[test]
    fn a_wrong_element_of_a_block_is_placed_by_token_element_cycle_and_line() {
        let found = compare(&design("memref<3xi8>"), &[0, 1, 2, 3, 4, 9], &[0, 1, 2, 3, 4, 5]);
        let expected = Divergence {
            stream: StreamId::from_u32(0),
            token: 1,
            element: Some(2),
            cycle: Some(101),
            hardware: Some("9".into()),
            simulated: Some("5".into()),
            position: Some(Position { line: 1, column: 1 }),
        };
        assert_eq!(found, Some(expected));
    }

    #[test]
    fn a_token_is_shown_signed_unless_it_is_unsigned_or_one_bit() {
        let shown =
            |design: &Design, bits| compare(design, &[bits], &[0]).unwrap().hardware.unwrap();
        let mut unsigned = design("i2");
        unsigned.streams.values_mut().for_each(|stream| stream.unsigned = true);
        assert_eq!(shown(&design("i2"), 3), "-1");
        assert_eq!(shown(&unsigned, 3), "3");
        assert_eq!(shown(&design("i1"), 1), "1");
    }

    #[test]
    fn tokens_and_arrays_agree_bit_for_bit_except_that_all_nans_are_one() {
        let (nan, other_nan, one, minus_zero) = (0x7fc0_0000, 0xff80_0001, 0x3f80_0000, 1 << 31);
        let (float, int) =
            (Element::Float(Float::F32), |width| Element::Int { width, signed: true });
        for (element, a, b, agree) in [
            (float, nan, other_nan, true),
            (float, one, one, true),
            (float, nan, one, false),
            (float, one, nan, false),
            (float, minus_zero, 0, false),
            (int(32), nan, other_nan, false),
            (int(100), 1 << 99, 0, false),
        ] {
            let array =
                |values: [u128; 2]| Data::from_elements(element.ty(), values.map(Bits::from));
            let (ours, theirs) = (array([a, 1]), array([b, 2]));
            let in_array = first_difference(&ours, &theirs, element, Tolerance::default());
            let in_stream = compare(&design(&element.ty().to_string()), &[a, 1], &[b, 2]);
            let first = Some(usize::from(agree));
            assert_eq!((in_array, in_stream.map(|it| it.token)), (first, first), "{a:x}, {b:x}");
        }
    }

    #[test]
    fn a_tolerance_passes_over_the_elements_that_are_near() {
        let element = Element::Float(Float::F64);
        let array = |values: [f64; 3]| {
            Data::from_elements(element.ty(), values.map(|it| it.to_bits().into()))
        };
        let first = |absolute| {
            let tolerance = Tolerance { relative: 0.0, absolute };
            first_difference(&array([1.0, 2.5, 4.0]), &array([1.0, 2.0, 3.0]), element, tolerance)
        };
        assert_eq!([0.0, 0.5, 1.0].map(first), [Some(1), Some(2), None]);
    }
}
