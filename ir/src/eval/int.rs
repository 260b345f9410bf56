//! Integer arithmetic: on unbounded integers, which is the definition, and a shortcut up to 128 bits.

use std::cmp::Ordering;

use num_integer::Integer;

use super::DivisionByZero;
use crate::bits::{mask, sign_extend};
use crate::{Bits, IntOp};

#[inline]
pub(super) fn binary(op: IntOp, a: &Bits, b: &Bits, width: u32) -> Result<Bits, DivisionByZero> {
    if op.divides() && b.is_zero() {
        return Err(DivisionByZero);
    }
    Ok(match (a.to_u128(), b.to_u128()) {
        (Some(a), Some(b)) if width <= 128 => (int_op_128(op, a, b, width) & mask(width)).into(),
        _ => unbounded(op, a, b, width),
    })
}

#[inline]
pub(super) fn order(a: &Bits, b: &Bits, width: u32, signed: bool) -> Ordering {
    match (a.to_u128(), b.to_u128()) {
        (Some(a), Some(b)) if !signed => a.cmp(&b),
        (Some(a), Some(b)) if width <= 128 => sign_extend(a, width).cmp(&sign_extend(b, width)),
        _ if signed => a.signed(width).cmp(&b.signed(width)),
        _ => a.unsigned().cmp(&b.unsigned()),
    }
}

#[inline]
pub(super) fn resize_signed(value: &Bits, from: u32, to: u32) -> Bits {
    match value.to_u128() {
        Some(value) if from <= 128 => Bits::from_signed(sign_extend(value, from), to),
        _ => Bits::wrap(&value.signed(from), to),
    }
}

fn unbounded(op: IntOp, a: &Bits, b: &Bits, width: u32) -> Bits {
    let amount = b.to_u128().map_or(width, |amount| amount.min(width.into()) as u32);
    let (sa, sb, ua, ub) = (a.signed(width), b.signed(width), a.unsigned(), b.unsigned());
    let exact = match op {
        IntOp::Add => ua + ub,
        IntOp::Sub => ua - ub,
        IntOp::Mul => ua * ub,
        IntOp::DivS => sa / sb,
        IntOp::DivU => ua / ub,
        IntOp::RemS => sa % sb,
        IntOp::RemU => ua % ub,
        IntOp::FloorDiv => sa.div_floor(&sb),
        IntOp::FloorMod => sa.mod_floor(&sb),
        IntOp::And => ua & ub,
        IntOp::Or => ua | ub,
        IntOp::Xor => ua ^ ub,
        IntOp::Shl => ua << amount,
        IntOp::ShrS => sa >> amount,
        IntOp::ShrU => ua >> amount,
        IntOp::MinS => sa.min(sb),
        IntOp::MinU => ua.min(ub),
        IntOp::MaxS => sa.max(sb),
        IntOp::MaxU => ua.max(ub),
    };
    Bits::wrap(&exact, width)
}

/// Applies `op` at a `width` of at most 128. The result's bits above that width are junk.
#[inline]
pub fn int_op_128(op: IntOp, a: u128, b: u128, width: u32) -> u128 {
    let (sa, sb) = (sign_extend(a, width), sign_extend(b, width));
    let amount = || b.min(128) as u32;
    let overshoots = || sa.wrapping_rem(sb) != 0 && (sa < 0) != (sb < 0);
    match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::DivS => sa.wrapping_div(sb) as u128,
        IntOp::DivU => a / b,
        IntOp::RemS => sa.wrapping_rem(sb) as u128,
        IntOp::RemU => a % b,
        IntOp::FloorDiv => (sa.wrapping_div(sb) - i128::from(overshoots())) as u128,
        IntOp::FloorMod => (sa.wrapping_rem(sb) + if overshoots() { sb } else { 0 }) as u128,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a.unbounded_shl(amount()),
        IntOp::ShrS => sa.unbounded_shr(amount()) as u128,
        IntOp::ShrU => a.unbounded_shr(amount()),
        IntOp::MinS => sa.min(sb) as u128,
        IntOp::MinU => a.min(b),
        IntOp::MaxS => sa.max(sb) as u128,
        IntOp::MaxU => a.max(b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use IntOp::*;

    #[test]
    fn the_shortcut_agrees_with_unbounded_arithmetic_at_every_edge() {
        let ops = [
            Add, Sub, Mul, DivS, DivU, RemS, RemU, FloorDiv, FloorMod, And, Or, Xor, Shl, ShrS,
            ShrU, MinS, MinU, MaxS, MaxU,
        ];
        for width in [1, 2, 7, 32, 33, 64, 65, 127, 128] {
            let top = 1u128 << (width - 1);
            let edges =
                [0, 1, 2, 3, 7, width.into(), top - 1, top, top + 1, u128::MAX, u128::MAX - 6];
            let edges = edges.map(|edge| Bits::from(edge & mask(width)));
            for op in ops {
                for (a, b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                    if let Ok(got) = binary(op, a, b, width) {
                        assert_eq!(got, unbounded(op, a, b, width), "{op:?} {a:?} {b:?} i{width}");
                    }
                }
            }
        }
    }

    #[test]
    fn the_three_signed_divisions_round_as_c_and_python_do() {
        let of = |op, a, b| binary(op, &Bits::from_signed(a, 200), &Bits::from_signed(b, 200), 200);
        let results =
            [DivS, RemS, FloorDiv, FloorMod].map(|op| of(op, -7, 2).unwrap().to_i128(200).unwrap());
        assert_eq!(results, [-3, -1, -4, 1]);
        assert_eq!(of(FloorMod, 1, 0), Err(DivisionByZero));
    }
}
