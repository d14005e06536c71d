//! Bounds the replies that stay open.

use novo_primitives::{OrganizationId, RunId};

use super::tally::{self, Share, Tally};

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
    fn refusal(self) -> TooManyStreams {
        let (limit, what) = match self {
            Self::Run(_) => (MAX_STREAMS_OF_RUN, "streams of this run"),
            Self::Exports(_) => (MAX_EXPORTS_OF_ORGANIZATION, "exports of this organization"),
            Self::Organization(_) => (MAX_STREAMS_OF_ORGANIZATION, "streams of this organization"),
            Self::Node => (MAX_STREAMS_OF_NODE, "streams on this node"),
        };
        TooManyStreams { limit, what }
    }
}

impl tally::Scope for Scope {
    fn limit(self) -> usize {
        self.refusal().limit
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{limit} {what} are open, which is the limit. Close one, or read a list instead")]
pub struct TooManyStreams {
    limit: usize,
    what: &'static str,
}

#[derive(Default)]
pub(crate) struct Streams(Tally<Scope>);

/// Room for one open stream, until it is dropped.
pub(crate) struct StreamSlot {
    _share: Share<Scope>,
}

impl Streams {
    pub(crate) fn count(&self) -> usize {
        self.0.held(Scope::Node)
    }

    pub(crate) fn open_for_run(
        &self,
        organization: OrganizationId,
        run: RunId,
    ) -> Result<StreamSlot, TooManyStreams> {
        self.open(organization, Scope::Run(run))
    }

    pub(crate) fn open_for_export(
        &self,
        organization: OrganizationId,
    ) -> Result<StreamSlot, TooManyStreams> {
        self.open(organization, Scope::Exports(organization))
    }

    fn open(&self, organization: OrganizationId, own: Scope) -> Result<StreamSlot, TooManyStreams> {
        let scopes = [own, Scope::Organization(organization), Scope::Node];
        Ok(StreamSlot { _share: self.0.try_take(&scopes, 1).map_err(Scope::refusal)? })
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
            let open = || streams.open_for_run(organization, ambient.new_id()).ok();
            std::iter::from_fn(open).collect::<Vec<_>>()
        };
        let tenants = [(); 5].map(|()| fill());
        assert_eq!(tenants.each_ref().map(Vec::len), [1024, 1024, 1024, 1024, 0]);
        drop(tenants);
        assert_eq!(streams.count(), 0);
    }
}
