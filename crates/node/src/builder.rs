use std::{num::NonZeroU16, sync::Arc};

use axum::Router;
use novo_oidc::OidcSettings;
use novo_primitives::{Ambient, Clock};
use novo_runtime::{Gateway, ToolProvider};
use novo_signing::system_ambient;
use novo_workspace_git::Delivery;
use novo_workspaces::SandboxProvider;

use crate::{
    Addresses, BubblewrapOptions, Data, DataOptions, Error, GithubOptions, Node, OutboundOptions,
    Server, WorkspaceOptions, base_url, node::ExclusiveData,
};

/// Describes a [`Node`]. Begin with [`Node::builder`], and end with [`start`](Self::start) or
/// [`listen`](Self::listen).
#[must_use]
pub struct Builder {
    data: DataOptions,
    ambient: Ambient,
    pub(crate) github: GithubOptions,
    pub(crate) outbound: OutboundOptions,
    pub(crate) workspaces: WorkspaceOptions,
    pub(crate) sandboxes: Sandboxes,
    pub(crate) delivery: Delivery,
    pub(crate) tool_providers: Vec<Arc<dyn ToolProvider>>,
    pub(crate) routes: Router<Gateway>,
    pub(crate) run_calls_per_minute: u32,
    pub(crate) approval_wait_seconds: u16,
    pub(crate) record_retention_days: Option<NonZeroU16>,
    pub(crate) oidc: Option<OidcSettings>,
    pub(crate) runs_jobs: bool,
}

pub(crate) enum Sandboxes {
    None,
    Bubblewrap(BubblewrapOptions),
    Provider(Arc<dyn SandboxProvider>),
}

impl Builder {
    pub const DEFAULT_RUN_CALLS_PER_MINUTE: u32 = 1200;
    pub const DEFAULT_APPROVAL_WAIT_SECONDS: u16 = 100;

    pub(crate) fn new(data: DataOptions) -> Self {
        Self {
            data,
            ambient: system_ambient(),
            github: GithubOptions::default(),
            outbound: OutboundOptions::default(),
            workspaces: WorkspaceOptions::default(),
            sandboxes: Sandboxes::None,
            delivery: Delivery::Packs,
            tool_providers: Vec::new(),
            routes: Router::new(),
            run_calls_per_minute: Self::DEFAULT_RUN_CALLS_PER_MINUTE,
            approval_wait_seconds: Self::DEFAULT_APPROVAL_WAIT_SECONDS,
            record_retention_days: None,
            oidc: None,
            runs_jobs: true,
        }
    }

    pub fn github(self, github: GithubOptions) -> Self {
        Self { github, ..self }
    }

    /// Lets people sign in with an OpenID Connect provider too.
    pub fn oidc(self, oidc: Option<OidcSettings>) -> Self {
        Self { oidc, ..self }
    }

    pub fn outbound(self, outbound: OutboundOptions) -> Self {
        Self { outbound, ..self }
    }

    pub fn workspaces(self, workspaces: WorkspaceOptions) -> Self {
        Self { workspaces, ..self }
    }

    /// Runs workspaces in the built-in sandboxes. Each is run by another copy of this program, so
    /// its `main` must begin with [`supervise_if_asked`](crate::supervise_if_asked).
    pub fn bubblewrap(self, options: BubblewrapOptions) -> Self {
        Self { sandboxes: Sandboxes::Bubblewrap(options), ..self }
    }

    /// Runs workspaces in your own sandboxes. With neither this nor
    /// [`bubblewrap`](Self::bubblewrap), the tools that need a managed workspace fail.
    pub fn sandbox_provider(self, provider: Arc<dyn SandboxProvider>) -> Self {
        Self { sandboxes: Sandboxes::Provider(provider), ..self }
    }

    /// How commits reach a workspace. The default copies packs in.
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// Adds a tool family of your own. Its calls get approvals, the journal and audit like any other.
    pub fn tools(mut self, provider: impl ToolProvider + 'static) -> Self {
        self.tool_providers.push(Arc::new(provider));
        self
    }

    /// Adds an edge of your own. Its requests are logged, counted and audited like any other.
    pub fn routes(self, routes: Router<Gateway>) -> Self {
        Self { routes: self.routes.merge(routes), ..self }
    }

    /// The time of ids, records and expiries. Timers stay Tokio's, and on PostgreSQL the deadlines
    /// that nodes share stay on the database's clock.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { ambient: self.ambient.clone().with_clock(clock), ..self }
    }

    /// Zero is no limit.
    pub fn run_calls_per_minute(self, run_calls_per_minute: u32) -> Self {
        Self { run_calls_per_minute, ..self }
    }

    /// How long a local agent's `git` or `gh` waits for an approval.
    pub fn approval_wait_seconds(self, approval_wait_seconds: u16) -> Self {
        Self { approval_wait_seconds, ..self }
    }

    /// How long events, audit entries and idle threads are kept. The default keeps them all.
    pub fn record_retention_days(self, record_retention_days: Option<NonZeroU16>) -> Self {
        Self { record_retention_days, ..self }
    }

    /// Starts no timers, so that in a test nothing is synced, reconciled or swept unasked.
    pub fn without_jobs(self) -> Self {
        Self { runs_jobs: false, ..self }
    }

    /// Starts a node for your own server. `public_url` is where its router will be served, with
    /// any prefix.
    pub async fn start(self, public_url: &str) -> Result<Node, Error> {
        let public_url = base_url(public_url)?;
        let node = Node::start(self.open_data().await?, self, public_url).await?;
        node.log_warnings().await?;
        Ok(node)
    }

    /// Starts a node with a port of its own.
    pub async fn listen(self, addresses: &Addresses) -> Result<Server, Error> {
        Server::start(self.open_data().await?, self, addresses).await
    }

    async fn open_data(&self) -> Result<ExclusiveData, Error> {
        ExclusiveData::lock(Data::open_with(&self.data, self.ambient.clone()).await?).await
    }
}
