//! What is kept about the gateway's work: events, audit entries and usage.

pub(crate) mod audit;
pub(crate) mod changes;
pub(crate) mod events;
mod names;
pub(crate) mod recorder;
pub(crate) mod trail;
pub(crate) mod usage;

use self::recorder::Recorder;
use crate::Gateway;

/// Keeps and reads the record: runs' events, the audit trail and usage.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    gateway: &'a Gateway,
}

impl Gateway {
    pub fn records(&self) -> Records<'_> {
        Records { gateway: self }
    }
}

impl<'a> Records<'a> {
    fn recorder(self) -> &'a Recorder {
        &self.gateway.0.recorder
    }
}
