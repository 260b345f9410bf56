//! The stages of a campaign: the static rules, each suite, and then the costly ones.

use allo_sim_ir::{Code, Diagnostic, suggest};

use crate::calls::Suite;

pub const STATIC: &str = "static";
pub const CLAIMS: &str = "claims";
pub const TIMED: &str = "timed";
pub const COSIM: &str = "cosim";

/// The stages that come after the suites, and by default run only on what survives those.
pub const COSTLY: [&str; 3] = [CLAIMS, TIMED, COSIM];

/// Returns every stage, in the order in which they run.
pub(crate) fn all(suites: &[Suite]) -> Vec<&str> {
    let suites = suites.iter().map(|suite| suite.name.as_str());
    [STATIC].into_iter().chain(suites).chain(COSTLY).collect()
}

/// Returns the stages that are `asked` for, or with none all of them, in the order in which they run.
pub(crate) fn select(suites: &[Suite], asked: &[String]) -> Result<Vec<String>, Box<Diagnostic>> {
    let all = all(suites);
    if let Some(unknown) = asked.iter().find(|name| !all.contains(&name.as_str())) {
        let message = format!("there is no stage `{unknown}`");
        let repair = suggest(unknown, &all, "stages");
        return Err(Diagnostic::error(Code::Usage, message, repair).into());
    }
    let names = all.into_iter().map(String::from);
    Ok(names.filter(|name| asked.is_empty() || asked.contains(name)).collect())
}
