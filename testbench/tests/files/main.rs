//! The files that this crate reads and writes.

mod arrays;
mod recordings;
mod vectors;
