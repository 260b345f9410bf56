//! Errors for options that do not go together.

use allo_sim_ir::{Code, Diagnostic, Failure};

/// A flag's name, and whether it is given.
pub(crate) type Flag = (&'static str, bool);

pub fn usage(message: impl Into<String>, repair: impl Into<String>) -> Failure {
    Diagnostic::error(Code::Usage, message, repair).invalid()
}

/// Refuses each of `dependents` that is given without `needed`.
pub(crate) fn only_with((needed, is_there): Flag, dependents: &[Flag]) -> Result<(), Failure> {
    match dependents.iter().find(|(_, is_given)| *is_given && !is_there) {
        Some((name, _)) => Err(usage(format!("{name} needs {needed}"), format!("add {needed}"))),
        None => Ok(()),
    }
}

/// Refuses each of `rivals` that is given together with `flag`.
pub(crate) fn never_with((flag, is_there): Flag, rivals: &[Flag]) -> Result<(), Failure> {
    match rivals.iter().find(|(_, is_given)| *is_given && is_there) {
        Some((name, _)) => {
            Err(usage(format!("{flag} cannot be used with {name}"), "leave out one of the two"))
        }
        None => Ok(()),
    }
}
