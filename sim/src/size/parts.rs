//! Sizes recorded calls one part at a time, so that no trial costs more than its part.

use allo_sim_ir::{Design, Failure};
use cranelift_entity::EntityRef;

use super::hardware::{self, CycleCost, InHardware, TimedWorkload};
use super::search::{Effort, Found, search_untimed};
use crate::{Ending, Outcome, Setting, Workload};

/// About how often a search runs each part.
const RUNS_OF_A_PART: u64 = 16;
/// Parts share a limit on all the work of a search, but each gets at least this much.
const LEAST_SHARE: u64 = 1 << 22;

/// The cheapest depths from `floor` up, at which `workload` is then run. Returns nothing if the calls have no
/// recording, the design has no parts, or some part has no cure.
pub(super) fn search_by_parts(
    design: &Design,
    workload: &mut dyn Workload,
    hardware: &mut dyn TimedWorkload,
    floor: &[usize],
    effort: Effort,
) -> Result<Option<Found>, Failure> {
    let max_steps = effort.all_work.map(|all| all / RUNS_OF_A_PART);
    let Some(retimer) = hardware.recording(max_steps)? else { return Ok(None) };
    let Some(parts) = retimer.parts() else { return Ok(None) };
    let slots = retimer.least_slots().into_iter().zip(floor);
    let mut depths: Vec<usize> = slots.map(|(slots, &floor)| slots.max(floor)).collect();
    let (mut least, mut trimmed, mut runs) = (true, true, 1);
    let share = effort.all_work.map(|all| (all / parts.len().max(1) as u64).max(LEAST_SHARE));
    let cheapest_work = share.map_or(effort.cheapest_work, |share| share / 4 * 3);
    let effort = Effort { all_work: share, cheapest_work, ..effort };
    for mut part in parts {
        let streams = part.streams.iter().map(|&id| design.streams[id].clone()).collect();
        let floor = part.streams.iter().map(|id| floor[id.index()]).collect();
        let found =
            search_untimed(&Design { streams, ..Design::default() }, &mut part, floor, effort)?;
        if Outcome::last_ending(&found.calls) != Ending::Finished {
            return Ok(None);
        }
        for (id, depth) in part.streams.iter().zip(found.depths) {
            depths[id.index()] = depth;
        }
        (least, trimmed, runs) =
            (least && found.least, trimmed && found.trimmed, runs + found.runs);
    }
    let calls = workload.run(&Setting { depths: depths.clone(), seed: None, steps: None })?;
    let timed = retimer.run(&depths, None, false)?;
    if [Outcome::last_ending(&calls), hardware::ending(&timed)] != [Ending::Finished; 2] {
        return Ok(None);
    }
    let hardware = InHardware::Finishes(CycleCost::measure(design, retimer, &depths, &timed)?);
    Ok(Some(Found { depths, calls, least, trimmed, runs, hardware }))
}
