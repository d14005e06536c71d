#![doc = include_str!("../README.md")]

#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
mod platform;
mod settings;

// Compiled with the tests, so that a change on Linux cannot break the build for other systems.
#[cfg(all(test, target_os = "linux"))]
#[expect(dead_code, unreachable_pub, clippy::unused_self, reason = "it is only compiled")]
mod elsewhere;

pub use platform::{Bubblewrap, supervise};
pub use settings::{BubblewrapSettings, Limits};
