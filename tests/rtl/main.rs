//! The whole way from text to RTL that runs, held to the simulator and to recorded outputs.

mod calyx;
mod corpus;
#[path = "../support/hardware.rs"]
mod hardware;
mod harness;
mod operators;
mod other_tools;
mod pipelines;
#[path = "../support/mod.rs"]
mod support;
