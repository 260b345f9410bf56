//! What is known of each dependence claim.

use allo_sim_ir::rules::JudgedClaim;
use allo_sim_sim::ClaimCheck;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::place::placed;

#[derive(Clone, Debug)]
pub struct ClaimReport {
    /// What the static rule found.
    pub judged: JudgedClaim,
    /// What the calls showed, if the command tested the claim.
    pub tested: Option<ClaimTest>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ClaimTest {
    /// Some call was not run to its end, or a wrong value not followed to it.
    pub is_partial: bool,
    pub exercised: bool,
    pub contradicted: bool,
    pub harmful: bool,
    pub min_distance: Option<u64>,
    /// The greatest distance at which a read is stale.
    pub window: u64,
}

impl ClaimReport {
    pub fn status(&self) -> &'static str {
        match self.tested {
            _ if self.judged.provably_false => "provably-false",
            Some(ClaimTest { contradicted: true, .. }) => "contradicted",
            Some(ClaimTest { exercised: true, is_partial: false, .. }) => "holds",
            _ => "unexercised",
        }
    }

    /// The least distance that was proved or seen.
    pub fn min_distance(&self) -> Option<u64> {
        self.tested.and_then(|it| it.min_distance).into_iter().chain(self.judged.min_distance).min()
    }

    pub(crate) fn learn(&mut self, check: &ClaimCheck) {
        let test = self.tested.get_or_insert_default();
        test.is_partial |= !check.is_complete;
        test.exercised |= check.exercised;
        test.contradicted |= check.contradicted;
        test.harmful |= check.harmful;
        test.min_distance = test.min_distance.into_iter().chain(check.min_distance).min();
        test.window = test.window.max(check.window);
    }
}

impl Serialize for ClaimReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let JudgedClaim { unit, loop_name, claim, position, .. } = &self.judged;
        let object = json!({
            "unit": unit,
            "loop": loop_name,
            "variable": claim.variable,
            "pragma": claim.to_string(),
            "because": claim.because,
            "status": self.status(),
            "min_distance": self.min_distance(),
            "harmful": self.tested.map(|test| test.harmful),
            "window": self.tested.map(|test| test.window),
        });
        placed(object, *position).serialize(serializer)
    }
}
