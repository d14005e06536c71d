//! The libraries as an embedder wires them, for what the binary cannot be made to do: hostile
//! packs, small limits, and sandboxes with a network policy.

mod direct;
mod exports;
mod mirrors;
mod provider;
mod request_bodies;
mod window;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use github_sim::{GithubSim, Repository, Selection, Visibility};
use novo_connections::{Connections, MemoryConnectionStore};
use novo_git_boundary::{GitContext, GitError, GitPolicy, GitRemote, Mirror};
use novo_git_transport::{GitTransport, Limits, TransportSettings};
use novo_github_client::{AppCredentials, ClientSettings, GithubClient, GithubUrls};
use novo_grants::{
    ConnectionGrant, Grant, InstallationId, Permission::Contents, Permissions, Permit, RepositoryId,
};
use novo_network::Network;
use novo_primitives::{OrganizationId, ThreadId};
use novo_signing::system_ambient;
use novo_storage::{Database, Storage};
use novo_workspace_git::ThreadCheckout;
use novo_workspaces::{ManagedConfig, Node, SandboxProvider, Workspaces, WorkspacesSettings};
use tempfile::TempDir;

use super::{FETCHES, PUSHES, sh};

struct Embedded {
    github: GithubSim,
    repository: Repository,
    /// For reading `repository`.
    permit: Permit,
    transport: GitTransport,
    folder: TempDir,
}

impl Embedded {
    async fn start(limits: Limits) -> Self {
        let github = GithubSim::start().await;
        github.add_organization("acme", "owner");
        let repository = github.add_repository("acme/app", Visibility::Private);
        repository.write("README.md", "# App\n");
        github.install("acme", Selection::All);
        let folder = tempfile::tempdir().unwrap();
        let transport = transport(&github, folder.path(), limits);
        let permit = permit(&github, &repository, Permissions::read(Contents));
        Self { github, repository, permit, transport, folder }
    }

    /// The mirror of `permit`'s repository, with its default branch and `others`.
    async fn mirror_of(
        &self,
        permit: &Permit,
        others: &[&str],
    ) -> Result<Box<dyn Mirror>, GitError> {
        let others: Vec<_> = others.iter().map(ToString::to_string).collect();
        let refs = self.transport.list_refs(permit, &others).await?;
        self.transport.mirror(permit, &refs).await
    }

    async fn mirror(&self) -> Box<dyn Mirror> {
        self.mirror_of(&self.permit, &[]).await.unwrap()
    }

    fn context<'a>(&'a self, thread: ThreadId, policy: &'a GitPolicy) -> GitContext<'a> {
        let repository = &self.permit.repositories()[0];
        GitContext { thread, repository, permit: self.permit.clone(), policy }
    }

    /// A node's workspaces, recorded in a database file that outlasts them.
    async fn workspaces(
        &self,
        provider: impl SandboxProvider + 'static,
        node: &Node,
    ) -> Workspaces {
        let database = Database::Sqlite(self.folder.path().join("novo.db"));
        let store = Storage::open(database, system_ambient()).await.unwrap();
        let settings = WorkspacesSettings::new(node.clone());
        Workspaces::new(Arc::new(store), Arc::new(provider), settings, system_ambient())
    }

    /// The folders of mirrors and quarantines that are on disk.
    fn object_folders(&self) -> Vec<PathBuf> {
        super::object_folders(self.folder.path())
    }

    /// A clone that the test may do anything to.
    fn scratch_clone(&self) -> TempDir {
        let clone = tempfile::tempdir().unwrap();
        sh(
            clone.path(),
            &format!("git clone -q --no-local '{}' .", self.repository.bare_path().display()),
        );
        clone
    }
}

fn transport(github: &GithubSim, folder: &Path, limits: Limits) -> GitTransport {
    let network = Network::new(&test_postgres::tls_trusting_nobody(), None);
    let urls = GithubUrls::new(Some(github.web_url()), Some(github.api_url()), None).unwrap();
    let client = GithubClient::new(&ClientSettings::new(urls), &network, system_ambient()).unwrap();
    let app = github.app();
    let credentials = AppCredentials {
        id: app.id,
        slug: Some(app.slug),
        client_id: app.client_id,
        client_secret: app.client_secret.into(),
        private_key_pem: app.private_key_pem.into(),
        webhook_secret: None,
    };
    let web_url = github.web_url().parse().unwrap();
    let store = Arc::new(MemoryConnectionStore::default());
    let connections = Connections::new(store, system_ambient(), Duration::from_mins(5));
    connections.set_app(client.app(credentials, github.web_url().parse().unwrap()).unwrap());
    let settings = TransportSettings { web_url, folder: folder.join("mirrors"), limits };
    GitTransport::new(settings, &network, connections, system_ambient()).unwrap()
}

/// Each is of an organization and a connection of its own.
fn permit(github: &GithubSim, repository: &Repository, permissions: Permissions) -> Permit {
    permit_of(system_ambient().new_id(), github, repository, permissions)
}

/// Each is of a connection of its own.
fn permit_of(
    organization: OrganizationId,
    github: &GithubSim,
    repository: &Repository,
    permissions: Permissions,
) -> Permit {
    let (id, name) = (RepositoryId(repository.id()), repository.full_name().parse().unwrap());
    let repository = novo_grants::Repository { id, name, private: true };
    let grant = ConnectionGrant {
        organization,
        connection: system_ambient().new_id(),
        installation: InstallationId(github.installation("acme").unwrap().id()),
        permissions,
        repositories: [repository.clone()].into_iter().collect(),
        owners: Vec::new(),
        account: None,
    };
    Grant::new(grant.into(), None).permit(&repository, permissions).unwrap()
}
