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
mod generate;
mod journal;
mod mutant;
mod patch;
mod program;
mod record;
mod request;
mod results;
mod run;

use sha2::{Digest as _, Sha256};

pub const STATIC: &str = "static";
pub const CLAIMS: &str = "claims";
pub const TIMED: &str = "timed";
pub const COSIM: &str = "cosim";
/// The stages that come after the suites, and by default run only on what survives those.
pub const COSTLY: [&str; 3] = [CLAIMS, TIMED, COSIM];

/// A name for some parts, in their order.
#[derive(Default)]
struct Digest(Sha256);

impl Digest {
    fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    fn finish(self) -> String {
        self.0.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
