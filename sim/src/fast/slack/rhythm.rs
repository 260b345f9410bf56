//! The order of a unit's stream operations, where no data can change it, and whether such orders fit together.

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Block, OpKind, StreamId, UnitId};
use rustc_hash::FxHashMap;

use super::{Effort, Link, Prover, ranges};

/// `opening`, then `bar` a whole number of times.
#[derive(Default, PartialEq)]
struct Rhythm {
    opening: Vec<Beat>,
    bar: Vec<Beat>,
    /// `None` if data decides.
    times: Option<u128>,
}

#[derive(Clone, Copy, PartialEq)]
struct Beat {
    /// Within its block.
    link: usize,
    put: bool,
}

/// Hears only the operations on `links`.
struct Listener<'a> {
    links: &'a FxHashMap<StreamId, usize>,
    ranges: &'a Ranges,
    effort: &'a mut Effort,
}

impl Prover<'_> {
    /// Whether each unit of `block` can make all its operations at the declared depths, however many
    /// bars it plays. The rhythms are played until their state recurs, as Brent would find it.
    pub(super) fn keeps_going(&mut self, block: &[Link]) -> Option<bool> {
        let links = block.iter().enumerate().map(|(index, link)| (link.stream, index)).collect();
        let mut units: Vec<UnitId> = block.iter().flat_map(|link| link.ends).collect();
        units.sort_unstable();
        units.dedup();
        let listen = |unit: UnitId| {
            let ranges = ranges(&self.ranges, self.plan, unit);
            Listener { links: &links, ranges, effort: &mut self.effort }
                .block(&self.plan.design.units[unit].body)
        };
        let rhythms: Vec<Rhythm> = units.into_iter().map(listen).collect::<Option<_>>()?;

        let (mut played, mut held) = (vec![0; rhythms.len()], vec![0; block.len()]);
        let mut anchor = (played.clone(), held.clone());
        for round in 1u64.. {
            for (rhythm, played) in rhythms.iter().zip(&mut played) {
                self.effort.spend(1)?;
                while let Some(Beat { link, put }) = rhythm.beat(*played)
                    && if put {
                        held[link] < self.plan.depths[block[link].stream]
                    } else {
                        held[link] > 0
                    }
                {
                    self.effort.spend(1)?;
                    held[link] = if put { held[link] + 1 } else { held[link] - 1 };
                    *played += 1;
                }
            }
            let mut progress = rhythms.iter().zip(played.iter().zip(&anchor.0));
            if held == anchor.1
                && progress.clone().all(|(it, (&now, &then))| it.place(now) == it.place(then))
            {
                return Some(progress.all(|(it, (&now, &then))| now > then || it.is_over(now)));
            }
            if round.is_power_of_two() {
                anchor = (played.clone(), held.clone());
            }
        }
        None
    }
}

impl Rhythm {
    /// Where it stands after so many beats, if the bar is repeated for ever.
    fn place(&self, played: usize) -> usize {
        let beyond = played.saturating_sub(self.opening.len());
        played - beyond + beyond.checked_rem(self.bar.len()).unwrap_or(0)
    }

    fn beat(&self, played: usize) -> Option<Beat> {
        self.opening.iter().chain(&self.bar).nth(self.place(played)).copied()
    }

    fn is_over(&self, played: usize) -> bool {
        self.beats().is_some_and(|beats| played as u128 >= beats)
    }

    fn beats(&self) -> Option<u128> {
        let times = if self.bar.is_empty() { 0 } else { self.times? };
        times.checked_mul(self.bar.len() as u128)?.checked_add(self.opening.len() as u128)
    }

    fn is_silent(&self) -> bool {
        self.opening.is_empty() && self.bar.is_empty()
    }
}

impl Listener<'_> {
    fn block(&mut self, block: &Block) -> Option<Rhythm> {
        let mut rhythm = Rhythm::default();
        for op in &block.ops {
            self.effort.spend(1)?;
            let next = match &op.kind {
                OpKind::For(it) => {
                    let body = self.block(&it.body)?;
                    self.repeat(body, self.ranges.trips(it))?
                }
                OpKind::While(it) => {
                    self.block(&it.before).filter(Rhythm::is_silent)?;
                    let body = self.block(&it.after)?;
                    self.repeat(body, None)?
                }
                OpKind::If { condition, then, .. } if self.ranges.is_nonzero(*condition) => {
                    self.block(then)?
                }
                OpKind::If { then, otherwise, .. } => {
                    match [self.block(then)?, self.block(otherwise)?] {
                        [a, b] if a == b => a,
                        [silent, only] | [only, silent] if silent.is_silent() => {
                            self.repeat(only, None)?
                        }
                        _ => return None,
                    }
                }
                kind => {
                    let link = op.stream().and_then(|stream| self.links.get(&stream));
                    let beat =
                        link.map(|&link| Beat { link, put: matches!(kind, OpKind::Put { .. }) });
                    Rhythm { opening: Vec::from_iter(beat), ..Rhythm::default() }
                }
            };
            rhythm = self.join(rhythm, next)?;
        }
        Some(rhythm)
    }

    fn join(&mut self, first: Rhythm, second: Rhythm) -> Option<Rhythm> {
        if second.is_silent() {
            return Some(first);
        }
        if second.opening.is_empty() && first.bar == second.bar {
            let times = first.times.zip(second.times).and_then(|(a, b)| a.checked_add(b));
            return Some(Rhythm { times, ..first });
        }
        let mut opening = self.spell_out(first)?;
        opening.extend(second.opening);
        Some(Rhythm { opening, ..second })
    }

    fn repeat(&mut self, body: Rhythm, times: Option<u128>) -> Option<Rhythm> {
        if body.is_silent() {
            Some(Rhythm::default())
        } else if body.opening.is_empty() {
            let times = body.times.zip(times).and_then(|(a, b)| a.checked_mul(b));
            Some(Rhythm { times, ..body })
        } else {
            Some(Rhythm { opening: Vec::new(), bar: self.spell_out(body)?, times })
        }
    }

    fn spell_out(&mut self, rhythm: Rhythm) -> Option<Vec<Beat>> {
        let beats = usize::try_from(rhythm.beats()?).ok()?;
        let Rhythm { mut opening, bar, .. } = rhythm;
        self.effort.spend(beats - opening.len())?;
        opening.extend(bar.into_iter().cycle().take(beats - opening.len()));
        Some(opening)
    }
}
