//! What is kept about the gateway's work: events, audit entries and metrics.

pub(crate) mod audit;
pub(crate) mod events;
pub(crate) mod metrics;
pub(crate) mod recorder;
pub(crate) mod streams;
