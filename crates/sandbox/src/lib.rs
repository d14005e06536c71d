#![doc = include_str!("../README.md")]

#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
mod platform;
mod settings;

pub use platform::{Bubblewrap, supervise};
pub use settings::{BubblewrapSettings, Limits};
