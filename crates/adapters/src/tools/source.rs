use std::{fmt, sync::Arc};

use novo_primitives::OrganizationId;

use super::naming;
use crate::{
    AdapterError, AdapterEvent, AdapterId, Adapters, Endpoint, HttpConnection, Record, ToolServer,
    adapters::Freshness,
    resource::{Gates, Loaded},
};

/// A resource that offers tools.
#[derive(Clone)]
pub(super) enum Source {
    Server(Arc<Loaded<ToolServer>>),
    Connection(Arc<Loaded<HttpConnection>>),
}

impl Adapters {
    pub(super) async fn source(
        &self,
        organization: OrganizationId,
        id: AdapterId,
        freshness: Freshness,
    ) -> Result<Source, AdapterError> {
        match id {
            AdapterId::ToolServer(id) => {
                self.load(organization, id, freshness).await.map(Source::Server)
            }
            AdapterId::HttpConnection(id) => {
                self.load(organization, id, freshness).await.map(Source::Connection)
            }
            other => Err(AdapterError::NotFound(other)),
        }
    }
}

impl Source {
    fn record(&self) -> &Record {
        match self {
            Self::Server(server) => &server.record,
            Self::Connection(connection) => &connection.record,
        }
    }

    pub(super) fn id(&self) -> AdapterId {
        self.record().id
    }

    /// Tells it from every other source, and from itself after a change.
    pub(super) fn version(&self) -> (AdapterId, u32) {
        (self.id(), self.record().version)
    }

    pub(super) fn gates(&self) -> Gates<'_> {
        match self {
            Self::Server(server) => server.config.gates(),
            Self::Connection(connection) => connection.config.gates(),
        }
    }

    /// None for an HTTP connection, whose operations each have their own.
    pub(super) fn server_url(&self) -> Option<&Endpoint> {
        match self {
            Self::Server(server) => Some(&server.config.url),
            Self::Connection(_) => None,
        }
    }

    /// What the names of its tools start with.
    pub(super) fn prefix(&self) -> String {
        match self {
            Self::Server(server) => naming::prefix(naming::TOOL_SERVER, &server.config.name),
            Self::Connection(api) => naming::prefix(naming::HTTP_CONNECTION, &api.config.name),
        }
    }

    /// The event that reports its failure, and that event's field for its id.
    pub(super) fn unavailable_event(&self) -> (AdapterEvent, &'static str) {
        match self {
            Self::Server(_) => (AdapterEvent::ToolServerUnavailable, "toolServerId"),
            Self::Connection(_) => (AdapterEvent::HttpConnectionUnavailable, "connectionId"),
        }
    }

    /// The same for its return.
    pub(super) fn available_event(&self) -> (AdapterEvent, &'static str) {
        let event = match self {
            Self::Server(_) => AdapterEvent::ToolServerAvailable,
            Self::Connection(_) => AdapterEvent::HttpConnectionAvailable,
        };
        (event, self.unavailable_event().1)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(server) => write!(f, "the tool server `{}`", server.config.name),
            Self::Connection(connection) => write!(f, "the API `{}`", connection.config.name),
        }
    }
}
