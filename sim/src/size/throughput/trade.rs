//! What shallower FIFOs would cost in cycles.

use allo_sim_ir::Failure;

use super::trials::Trials;
use super::{Point, SLOWEST};

/// The most runs that are spent on the trade.
const MOST_RUNS: u64 = 200;
/// The work that is spent on steps of one group at a time.
const FINE_WORK: u64 = 1 << 24;
/// Beyond that, the work of so many whole runs is spent on steps of all groups at once.
const COARSE_RUNS: u64 = 8;

/// Streams of one width and one depth.
struct Group {
    streams: Vec<usize>,
    /// How much shallower they are next tried.
    step: usize,
}

/// Comes down from `fastest`, each time by the step that loses the fewest cycles for the bits it saves.
pub(super) fn trade(trials: &mut Trials<'_>, fastest: Point) -> Result<Vec<Point>, Failure> {
    let (budget, last_run) = (SLOWEST * fastest.cycles, trials.runs + MOST_RUNS);
    let fine_work = trials.work.saturating_add(FINE_WORK);
    let all_work = fine_work.saturating_add(trials.work_of_a_run.saturating_mul(COARSE_RUNS));
    let may_run = |trials: &Trials<'_>| trials.runs < last_run && trials.work < all_work;
    let groups = trials.groups(|stream| (trials.bits(stream), fastest.depths[stream])).into_iter();
    let mut groups = Vec::from_iter(groups.map(|streams| Group { streams, step: usize::MAX }));
    let (mut points, mut current) = (vec![fastest.clone()], fastest);
    while may_run(trials) {
        groups.iter_mut().for_each(|it| it.step = it.step.min(current.depths[it.streams[0]] / 2));
        groups.retain(|it| it.step > 0);
        let attempt = |trials: &mut Trials<'_>, groups: &[Group]| {
            let mut depths = current.depths.clone();
            for group in groups {
                group.streams.iter().for_each(|&it| depths[it] -= group.step);
            }
            Ok::<_, Failure>(trials.cycles(&depths, budget)?.map(|it| trials.point(depths, it)))
        };
        let mut tried = Vec::new();
        let round_work = trials.work_of_a_run.saturating_mul(groups.len() as u64);
        if groups.len() > 1 && round_work > fine_work.saturating_sub(trials.work) {
            tried.extend(attempt(trials, &groups)?);
        }
        if tried.is_empty() {
            for group in &mut groups {
                while group.step > 0 && may_run(trials) {
                    if let Some(point) = attempt(trials, std::slice::from_ref(group))? {
                        tried.push(point);
                        break;
                    }
                    group.step /= 2;
                }
            }
        }
        let price = |it: &Point| {
            it.cycles.saturating_sub(current.cycles) as f64 / (current.bits - it.bits) as f64
        };
        let Some(best) = tried.iter().min_by(|a, b| price(a).total_cmp(&price(b))) else {
            break;
        };
        current = best.clone();
        points.extend(tried);
    }
    // Where units probe, a point with less storage may be faster still. The trade ends at the target.
    let target = points[0].clone();
    points.retain(|it| it.cycles > target.cycles);
    points.sort_by_key(|it| (it.bits, it.cycles));
    points.dedup_by(|larger, smaller| larger.cycles >= smaller.cycles);
    points.push(target);
    Ok(points)
}
