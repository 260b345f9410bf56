//! The whole way from text to RTL that runs, held to the simulator and to recorded outputs.

mod calyx;
mod corpus;
mod harness;
mod operators;
mod other_tools;
mod pipelines;
mod pragmas;
mod random;
mod support;
