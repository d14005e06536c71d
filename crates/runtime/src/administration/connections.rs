//! GitHub connections.

use novo_connections::{
    AuthorizationLinks, AuthorizationProgress, Authorize, ConnectionError, GithubConnection, Probe,
    SelectedRepository, UpdateConnection,
};
use novo_grants::RepositoryName;
use novo_primitives::{ConnectionId, Page, PageRequest};

use crate::{Administration, Gateway};

impl Administration<'_> {
    /// Makes the links that connect GitHub, or that repair a connection.
    pub async fn authorize_connection(
        self,
        request: Authorize,
    ) -> Result<AuthorizationLinks, ConnectionError> {
        let organization = self.organization_id();
        let authorize = |gateway: Gateway| async move {
            gateway.connections().authorize(organization, request).await
        };
        self.gateway
            .change(&self.admin, "github_connection.authorize", authorize, |links| links.id)
            .await
    }

    pub async fn connection_authorization(
        self,
        id: ConnectionId,
    ) -> Result<AuthorizationProgress, ConnectionError> {
        self.gateway.connections().authorization(self.organization_id(), id).await
    }

    pub async fn connections(
        self,
        page: PageRequest<ConnectionId>,
    ) -> Result<Page<GithubConnection>, ConnectionError> {
        self.gateway.connections().list(self.organization_id(), page).await
    }

    pub async fn connection(self, id: ConnectionId) -> Result<GithubConnection, ConnectionError> {
        self.gateway.connections().get(self.organization_id(), id).await
    }

    pub async fn update_connection(
        self,
        id: ConnectionId,
        request: UpdateConnection,
    ) -> Result<GithubConnection, ConnectionError> {
        let organization = self.organization_id();
        let update = |gateway: Gateway| async move {
            gateway.connections().update(organization, id, request).await
        };
        self.gateway.change(&self.admin, "github_connection.update", update, move |_| id).await
    }

    /// Leaves the App installed on GitHub.
    pub async fn delete_connection(self, id: ConnectionId) -> Result<(), ConnectionError> {
        let organization = self.organization_id();
        let delete =
            |gateway: Gateway| async move { gateway.connections().delete(organization, id).await };
        self.gateway.change(&self.admin, "github_connection.delete", delete, move |()| id).await
    }

    pub async fn connection_repositories(
        self,
        id: ConnectionId,
        page: PageRequest<RepositoryName>,
    ) -> Result<Page<SelectedRepository>, ConnectionError> {
        self.gateway.connections().repositories(self.organization_id(), id, page).await
    }

    pub async fn sync_connection(
        self,
        id: ConnectionId,
    ) -> Result<GithubConnection, ConnectionError> {
        let organization = self.organization_id();
        let sync =
            |gateway: Gateway| async move { gateway.connections().sync(organization, id).await };
        self.gateway.change(&self.admin, "github_connection.sync", sync, move |_| id).await
    }

    pub async fn test_connection(self, id: ConnectionId) -> Result<Probe, ConnectionError> {
        self.gateway.connections().test(self.organization_id(), id).await
    }
}
