//! The comparison of one stream's tokens with those that are expected of it.

use allo_sim_ir::{Data, Stream, subscripts_of};

use crate::{GivenTokens, Tolerance, show};

pub struct Score {
    /// The number of tokens that are expected.
    pub due: usize,
    /// The first element that is wrong, or else the first that only one side has.
    pub miss: Option<Miss>,
    /// The number of tokens that both sides have, and that are wrong.
    pub wrong: usize,
    /// True if some element agrees only by the tolerance.
    pub is_inexact: bool,
}

pub struct Miss {
    /// Counted from 0 in the call.
    pub token: usize,
    /// The subscripts of the element in a block.
    pub element: Option<Vec<usize>>,
    /// The subscripts of the expected value, if its array has several dimensions.
    pub place: Option<Vec<usize>>,
    /// `None` if the token was never put.
    pub got: Option<String>,
    /// `None` if the token is one too many.
    pub expected: Option<String>,
}

impl GivenTokens {
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Compares the elements that were put on `stream` with these.
    pub fn score(&self, stream: &Stream, got: &Data, tolerance: Tolerance) -> Score {
        let (array, element, size) = (&self.array, stream.element(), stream.elements().max(1));
        let (due, common) = (array.values.len(), array.values.len().min(got.len()));
        let differs = |index, tolerance| !array.agrees(index, &got.get(index), element, tolerance);
        let (mut first, mut last_token, mut wrong, mut is_inexact) = (None, None, 0, false);
        for index in (0..common).filter(|&index| differs(index, Tolerance::default())) {
            if differs(index, tolerance) {
                first.get_or_insert(index);
                wrong += usize::from(last_token.replace(index / size) != Some(index / size));
            } else {
                is_inexact = true;
            }
        }
        let miss = first.or((got.len() != due).then_some(common)).map(|index| Miss {
            token: index / size,
            element: stream.block.as_ref().map(|shape| subscripts_of(shape, index % size)),
            place: (index < due && array.shape.len() > 1)
                .then(|| subscripts_of(&array.shape, index)),
            got: (index < got.len()).then(|| show(&got.get(index), element)),
            expected: (index < due).then(|| array.show(index, element)),
        });
        Score { due: self.len(stream), miss, wrong, is_inexact }
    }
}
