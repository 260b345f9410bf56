//! Linear equations over bounded integers, solved by narrowing the bounds and halving them.

use std::cell::Cell;

use num_integer::Integer;
use smallvec::SmallVec;

/// The least and the greatest value of an unknown. Each is below 2^48 in size.
pub(super) type Bounds = (i128, i128);

/// The sum of each coefficient times its unknown, which is given by its index, is `total`.
pub(super) struct Equation {
    pub(super) terms: SmallVec<[(usize, i64); 4]>,
    pub(super) total: i64,
}

/// The question could not be decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Undecided;

/// A solution in which the first unknown is least. Each try takes one from `budget`.
pub(super) fn solve(
    equations: &[Equation],
    mut bounds: Vec<Bounds>,
    budget: &Cell<usize>,
) -> Result<Option<Vec<i128>>, Undecided> {
    budget.set(budget.get().checked_sub(1).ok_or(Undecided)?);
    if bounds.iter().any(|(least, most)| least > most)
        || !equations.iter().all(|equation| equation.narrow(&mut bounds))
    {
        return Ok(None);
    }
    let unknowns = equations.iter().flat_map(|equation| &equation.terms).map(|term| term.0);
    let Some(open) = unknowns.filter(|&it| bounds[it].0 < bounds[it].1).min() else {
        // A later equation may have fixed an unknown of an earlier one.
        let holds = equations.iter().all(|equation| equation.narrow(&mut bounds));
        return Ok(holds.then(|| bounds.into_iter().map(|(least, _)| least).collect()));
    };
    let (least, most) = bounds[open];
    let middle = (least + most).div_euclid(2);
    for half in [(least, middle), (middle + 1, most)] {
        bounds[open] = half;
        if let Some(solution) = solve(equations, bounds.clone(), budget)? {
            return Ok(Some(solution));
        }
    }
    Ok(None)
}

impl Equation {
    /// False if there can be no solution.
    fn narrow(&self, bounds: &mut [Bounds]) -> bool {
        let span = |factor: i128, (least, most): Bounds| {
            ((factor * least).min(factor * most), (factor * least).max(factor * most))
        };
        let (total, mut low, mut high) = (i128::from(self.total), 0, 0);
        let (mut rest, mut divisor) = (total, 0);
        for &(unknown, factor) in &self.terms {
            let (least, most) = span(factor.into(), bounds[unknown]);
            (low, high) = (low + least, high + most);
            if least == most {
                rest -= least;
            } else {
                divisor = i128::from(factor).gcd(&divisor);
            }
        }
        (low..=high).contains(&total)
            && (divisor == 0 || rest % divisor == 0)
            && self.terms.iter().all(|&(unknown, factor)| {
                let (factor, bounds) = (i128::from(factor), &mut bounds[unknown]);
                let (least, most) = span(factor, *bounds);
                let (from, to) = span(factor.signum(), (total - high + most, total - low + least));
                bounds.0 = bounds.0.max(-(-from).div_euclid(factor.abs()));
                bounds.1 = bounds.1.min(to.div_euclid(factor.abs()));
                bounds.0 <= bounds.1
            })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Solves one equation in which each unknown has the same `bounds`, in so many tries.
    fn solved(
        factors: &[i64],
        total: i64,
        bounds: Bounds,
        tries: usize,
    ) -> Result<Option<Vec<i128>>, Undecided> {
        let equation = Equation { terms: factors.iter().copied().enumerate().collect(), total };
        solve(&[equation], vec![bounds; factors.len()], &Cell::new(tries))
    }

    #[test]
    fn bounds_and_divisors_settle_a_vast_range_in_one_try() {
        let vast = 1 << 40;
        assert_eq!(solved(&[3], 21, (-vast, vast), 1), Ok(Some(vec![7])));
        assert_eq!(solved(&[-3], 21, (-vast, vast), 1), Ok(Some(vec![-7])));
        assert_eq!(solved(&[4, 6], 9, (-vast, vast), 1), Ok(None));
        assert_eq!(solved(&[1, 1], 10, (5, vast), 1), Ok(Some(vec![5, 5])));
        assert_eq!(solved(&[1, 1], 10, (-vast, 5), 1), Ok(Some(vec![5, 5])));
    }

    #[test]
    fn each_halving_takes_a_try_and_with_too_few_nothing_is_decided() {
        assert_eq!(solved(&[1, -1], 0, (1024, 2047), 11), Ok(Some(vec![1024, 1024])));
        assert_eq!(solved(&[1, -1], 0, (1024, 2047), 10), Err(Undecided));
    }

    proptest! {
        #[test]
        fn the_solver_agrees_with_trying_everything(
            rows in prop::collection::vec(([-4..=4i64, -4..=4, -4..=4], -9..=9i64), 0..3),
        ) {
            let equation = |(factors, total): &([i64; 3], i64)| Equation {
                terms: factors.iter().copied().enumerate().filter(|term| term.1 != 0).collect(),
                total: *total,
            };
            let equations: Vec<_> = rows.iter().map(equation).collect();
            let holds = |point: &[i128]| rows.iter().all(|(factors, total)| {
                factors.iter().zip(point).map(|(&a, x)| i128::from(a) * x).sum::<i128>() == (*total).into()
            });
            let mut points = (0..343).map(|n| [n / 49 - 3, n / 7 % 7 - 3, n % 7 - 3]);
            let found = solve(&equations, vec![(-3, 3); 3], &Cell::new(1000)).unwrap();
            prop_assert!(found.as_deref().is_none_or(holds));
            prop_assert_eq!(found.map(|it| it[0]), points.find(|it| holds(it)).map(|it| it[0]));
        }
    }
}
