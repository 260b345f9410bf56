//! Intervals of integers.

/// From `low` to `high`, both included. An end at the limit of `i128` stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

/// The widest type whose range has bounds here.
const WIDEST: u32 = 125;

impl Interval {
    pub(crate) const ALL: Self = Self { low: i128::MIN, high: i128::MAX };

    pub(crate) fn new(low: i128, high: i128) -> Self {
        Self { low, high: high.max(low) }
    }

    pub(crate) fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub(crate) fn of_type(width: u32, signed: bool) -> Self {
        match (width, signed) {
            (1..=WIDEST, true) => Self::new(-1 << (width - 1), (1 << (width - 1)) - 1),
            (1..=WIDEST, false) => Self::new(0, (1 << width) - 1),
            (_, true) => Self::ALL,
            (_, false) => Self::new(0, i128::MAX),
        }
    }

    pub(crate) fn is_bounded(self) -> bool {
        self.low >= -1 << WIDEST && self.high < 1 << WIDEST
    }

    pub(crate) fn is_within(self, outer: Self) -> bool {
        self.is_bounded() && outer.low <= self.low && self.high <= outer.high
    }

    /// What these numbers become in a type of `width` bits.
    pub(crate) fn wrapped(self, width: u32, signed: bool) -> Self {
        let whole = Self::of_type(width, signed);
        if self.is_within(whole) {
            return self;
        }
        if width > WIDEST {
            return whole;
        }
        let moved = self.plus(Self::point(if self.low < 0 { 1 << width } else { -1 << width }));
        if moved.is_within(whole) { moved } else { whole }
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        self.corners(other, i128::checked_add)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.corners(other, i128::checked_sub)
    }

    pub(crate) fn times(self, other: Self) -> Self {
        self.corners(other, i128::checked_mul)
    }

    /// `amount` is not negative.
    pub(crate) fn shifted_left(self, amount: Self) -> Self {
        self.corners(amount, |value, amount| {
            value.checked_mul(1 << (amount < 126).then_some(amount)?)
        })
    }

    /// `amount` is not negative.
    pub(crate) fn shifted_right(self, amount: Self) -> Self {
        let amount = Self::new(amount.low.min(127), amount.high.min(127));
        self.corners(amount, |value, amount| Some(value >> amount))
    }

    /// The quotient, whether it is rounded down or toward zero.
    pub(crate) fn divided_by(self, divisor: Self) -> Self {
        if divisor.low < 0 {
            return Self::ALL;
        }
        let divisor = Self::new(divisor.low.max(1), divisor.high);
        self.corners(divisor, i128::checked_div_euclid)
            .hull(self.corners(divisor, i128::checked_div))
    }

    /// The remainder that has the dividend's sign.
    pub(crate) fn remainder(self, divisor: Self) -> Self {
        if !divisor.is_bounded() {
            return self.hull(Self::point(0));
        }
        let most = (divisor.low.abs().max(divisor.high.abs()) - 1).max(0);
        Self::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
    }

    pub(crate) fn minimum(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub(crate) fn maximum(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    /// The bits that the largest number needs, if none is negative.
    pub(crate) fn significant_bits(self) -> u32 {
        if self.is_bounded() && self.low >= 0 { 128 - self.high.leading_zeros() } else { u32::MAX }
    }

    /// The image under a function that is monotonic in each operand.
    fn corners(self, other: Self, apply: impl Fn(i128, i128) -> Option<i128>) -> Self {
        if !self.is_bounded() || !other.is_bounded() {
            return Self::ALL;
        }
        let (mut low, mut high) = (i128::MAX, i128::MIN);
        for a in [self.low, self.high] {
            for b in [other.low, other.high] {
                let Some(corner) = apply(a, b) else { return Self::ALL };
                (low, high) = (low.min(corner), high.max(corner));
            }
        }
        Self::new(low, high)
    }
}
