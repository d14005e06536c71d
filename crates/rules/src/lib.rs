#![doc = include_str!("../README.md")]

mod condition;
mod language;
mod presets;
mod rule;
mod rulebook;
mod spelling;

pub use presets::{Preset, presets};
pub use rule::{Rule, Then};
pub use rulebook::{Call, Job, Judgement, Rulebook};
pub use spelling::Catalog;
