//! Mutation operators, campaigns and the kill matrix.
#![doc(hidden)]
