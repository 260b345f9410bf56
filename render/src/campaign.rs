//! The results of a mutation campaign.

pub use junit::junit;
pub use matrix::list;
pub use summary::summary;

mod junit;
mod matrix;
mod summary;
