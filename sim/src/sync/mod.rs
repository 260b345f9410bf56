//! All that threads of a run use to hand over tokens and to wait for each other.
//!
//! The primitives come from one module, so that loom runs the very code that ships.
//! `scripts/check-models` runs the models, and shows that each one fails when the code is broken.

pub(crate) use group::WorkerGroup;
pub(crate) use ring::{Consumer, Producer, ring};

mod group;
#[cfg(all(test, loom))]
mod models;
mod primitives;
#[allow(unsafe_code)]
mod ring;
