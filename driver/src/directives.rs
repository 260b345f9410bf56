//! What the user changes in a design without editing it: the directives file, and `--depth`.

pub use depths::Depth;
pub(crate) use file::Directives;
pub(crate) use sized::SizedFile;

mod depths;
mod file;
mod hls;
mod intrinsics;
mod sized;
mod steps;
mod streams;
