//! The types of numbers, and numbers at their edges.

use std::fmt;

use allo_sim_ir::eval::encode_float;
use allo_sim_ir::{Float, Type};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::{Kind, Writer};

pub(super) const BOOL: Ty = Ty::Int(1);
pub(super) const WORD: Ty = Ty::Int(32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ty {
    Int(u32),
    Fixed { width: u32, frac: u32, signed: bool },
    Float(Float),
}

impl Default for Ty {
    fn default() -> Self {
        WORD
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Int(width) => write!(out, "i{width}"),
            Ty::Fixed { width, frac, signed } => {
                write!(out, "!allo.{}Fixed<{width}, {frac}>", if signed { "" } else { "U" })
            }
            Ty::Float(format) => Type::Float(format).fmt(out),
        }
    }
}

impl Ty {
    pub(super) fn width(self) -> u32 {
        match self {
            Ty::Int(width) | Ty::Fixed { width, .. } => width,
            Ty::Float(format) => Type::Float(format).width(),
        }
    }

    /// The bits of some number, with the sign extended.
    pub(super) fn sample(self, random: &mut impl Rng) -> i128 {
        if let Ty::Float(format) = self {
            let edges =
                [0.0, -0.0, 1.0, 0.5, -2.5, 65504.0, 6e-8, 1e-40, -3e9, 1e19, f64::INFINITY];
            let number = match random.random_range(0..8) {
                0 => *edges.choose(random).unwrap(),
                1..4 => f64::from(random.random_range(-64..64)) / 8.0,
                _ => random.random_range(-100.0..100.0),
            };
            return encode_float(number, format).word(0).into();
        }
        let spare = 128 - self.width().min(128);
        let number = match random.random_range(0..8) {
            0 => *[0, 1, -1, i128::MIN >> spare, i128::MAX >> spare].choose(random).unwrap(),
            1 => (1i128 << (random.random::<u32>() % (128 - spare)))
                .wrapping_sub(random.random_range(0..2)),
            2 | 3 => random.random_range(-4..12),
            _ => random.random(),
        };
        number << spare >> spare
    }
}

impl Writer<'_> {
    /// One of the design's types.
    pub(super) fn ty(&mut self) -> Ty {
        *self.taste.types.choose(&mut self.random).unwrap()
    }

    pub(super) fn any_type(&mut self) -> Ty {
        match self.between(0..=11) {
            0..3 => Ty::Int(self.pick(&[8, 16, 32, 64])),
            3..6 => Ty::Int(self.pick(&[1, 2, 3, 5, 7, 9, 13, 17, 24, 31, 33, 47, 63])),
            6 => Ty::Int(self.pick(&[65, 72, 100, 127, 128, 129, 200])),
            7 | 8 => {
                let width = self.pick(&[4, 8, 12, 16, 21, 32, 40, 64]);
                let frac = self.between(0..=width as usize - 2) as u32;
                Ty::Fixed { width, frac, signed: !self.one_in(3) }
            }
            9 if self.taste.kind != Kind::Portable => {
                Ty::Float(self.pick(&[Float::F16, Float::BF16]))
            }
            _ => Ty::Float(self.pick(&[Float::F32, Float::F32, Float::F64])),
        }
    }

    /// One that fills a lane of a vector.
    pub(super) fn lane_type(&mut self) -> Ty {
        let [single, double] = [Float::F32, Float::F64].map(Ty::Float);
        self.pick(&[Ty::Int(8), Ty::Int(16), WORD, WORD, Ty::Int(64), single, single, double])
    }
}
