//! What an admin configures.

pub(crate) mod agents;
pub(crate) mod tool_preview;
pub(crate) mod trail;
