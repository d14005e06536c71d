#![doc = include_str!("../README.md")]

mod difference;
mod directory;
mod entry;
mod kind;
mod problem;
mod references;
mod variables;
mod yaml;

pub use difference::{Difference, differences};
pub use directory::Directory;
pub use entry::{Contents, Entry, entries};
pub use kind::Kind;
pub use problem::{Problem, Problems};
pub use variables::{DEFAULT_VARIABLE_PREFIX, Variables, named_variables};
pub use yaml::print;
