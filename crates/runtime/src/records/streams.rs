//! Bounds the replies that stay open, so that no run or tenant can take a node's room from the rest.

use std::{collections::HashMap, sync::Arc};

use novo_primitives::{OrganizationId, RunId};
use parking_lot::Mutex;

use crate::{Admin, Gateway, RunAccess};

const MAX_STREAMS_OF_RUN: usize = 32;
const MAX_STREAMS_OF_ORGANIZATION: usize = 1024;
const MAX_STREAMS_OF_NODE: usize = 4096;
/// An export holds a page of entries and keeps the database busy.
const MAX_EXPORTS_OF_ORGANIZATION: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Run(RunId),
    Exports(OrganizationId),
    Organization(OrganizationId),
    Node,
}

impl Scope {
    fn limit(self) -> TooManyStreams {
        let (limit, what) = match self {
            Self::Run(_) => (MAX_STREAMS_OF_RUN, "streams of this run"),
            Self::Exports(_) => (MAX_EXPORTS_OF_ORGANIZATION, "exports of this organization"),
            Self::Organization(_) => (MAX_STREAMS_OF_ORGANIZATION, "streams of this organization"),
            Self::Node => (MAX_STREAMS_OF_NODE, "streams on this node"),
        };
        TooManyStreams { limit, what }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{limit} {what} are open, which is the limit. Close one, or read a list instead")]
pub struct TooManyStreams {
    limit: usize,
    what: &'static str,
}

#[derive(Clone, Default)]
pub(crate) struct Streams(Arc<Mutex<HashMap<Scope, usize>>>);

/// Room for one open stream, until it is dropped.
pub struct StreamSlot {
    streams: Streams,
    scopes: [Scope; 3],
}

impl Streams {
    pub(crate) fn count(&self) -> usize {
        self.0.lock().get(&Scope::Node).copied().unwrap_or(0)
    }

    fn open(&self, organization: OrganizationId, own: Scope) -> Result<StreamSlot, TooManyStreams> {
        let scopes = [own, Scope::Organization(organization), Scope::Node];
        let mut open = self.0.lock();
        let is_full = |scope: &&Scope| open.get(scope) >= Some(&scope.limit().limit);
        if let Some(full) = scopes.iter().find(is_full) {
            return Err(full.limit());
        }
        for scope in scopes {
            *open.entry(scope).or_default() += 1;
        }
        Ok(StreamSlot { streams: self.clone(), scopes })
    }
}

impl Drop for StreamSlot {
    fn drop(&mut self) {
        let mut open = self.streams.0.lock();
        for scope in self.scopes {
            if let Some(count @ 2..) = open.remove(&scope) {
                open.insert(scope, count - 1);
            }
        }
    }
}

impl Gateway {
    /// Hold it while you [follow](Self::follow_events) the run's events for a client.
    pub fn event_stream_slot(&self, access: &RunAccess) -> Result<StreamSlot, TooManyStreams> {
        let run = &access.session.run;
        self.0.streams.open(run.organization, Scope::Run(run.id))
    }

    /// Hold it while you [export](Self::export_audit) for a client.
    pub fn export_slot(&self, admin: &Admin) -> Result<StreamSlot, TooManyStreams> {
        self.0.streams.open(admin.organization(), Scope::Exports(admin.organization()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_at_its_limit_leaves_room_for_others_until_the_node_is_full() {
        let (streams, ambient) = (Streams::default(), novo_signing::system_ambient());
        let fill = || {
            let organization = ambient.new_id();
            let open = || streams.open(organization, Scope::Run(ambient.new_id())).ok();
            std::iter::from_fn(open).collect::<Vec<_>>()
        };
        let tenants = [(); 5].map(|()| fill());
        assert_eq!(tenants.each_ref().map(Vec::len), [1024, 1024, 1024, 1024, 0]);
        drop(tenants);
        assert!(streams.0.lock().is_empty());
    }
}
