//! Mutation operators, campaigns and the kill matrix.
//!
//! A mutant is a change to the text of a design, to its directives or to its calls, and every stage
//! is a command of the driver on those files. So a stage means what its command means. [`run`] does
//! a campaign or one shard of it, and [`merge`] joins shards. This crate never prints or exits. It is
//! internal to `allo-sim`: its items are public only so that the other crates can use them.
#![doc(hidden)]

pub use campaign::init;
pub use record::{Evidence, Outcome, Reach, Record, StageResult};
pub use request::{Request, Shard, Store, Watch};
pub use results::{Header, Results, merge};
pub use run::run;

mod bench;
mod campaign;
mod fingerprint;
mod generate;
mod journal;
mod mutant;
mod patch;
mod program;
mod record;
mod request;
mod results;
mod run;

pub const STATIC: &str = "static";
pub const CLAIMS: &str = "claims";
pub const TIMED: &str = "timed";
pub const COSIM: &str = "cosim";

/// The stages that come after the suites, and by default run only on what survives those.
pub const COSTLY: [&str; 3] = [CLAIMS, TIMED, COSIM];
