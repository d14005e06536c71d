//! Shares out what a node has only so much of, so that no caller or tenant can take it from the rest.

pub(crate) mod bodies;
pub(crate) mod streams;
mod tally;
pub(crate) mod window;
