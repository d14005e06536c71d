//! What a node can be told, by subject. The defaults are those of `novo serve`.

use std::{path::PathBuf, time::Duration};

use novo_github_client::{AppCredentials, ClientSettings, GithubUrls};
use novo_network::{Allowlist, Proxy};
use novo_primitives::{Name, SecretString};
use novo_signing::MasterKey;
use novo_workspaces::{HostPattern, WorkspacesSettings};

use crate::Tls;

/// Where a node keeps its data.
#[derive(Clone)]
pub struct DataOptions {
    /// For the SQLite file, the master key, mirrors and workspaces.
    pub folder: PathBuf,
    /// A database that several nodes share, in place of the SQLite file.
    pub postgres_url: Option<SecretString>,
    /// PostgreSQL needs one. For SQLite, one is otherwise generated into the folder.
    pub master_key: Option<MasterKey>,
    /// For the database, and every other outgoing connection.
    pub tls: Tls,
}

impl DataOptions {
    /// SQLite and a generated master key, both in `folder`.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), postgres_url: None, master_key: None, tls: Tls::default() }
    }
}

#[derive(Debug, Clone)]
pub struct GithubOptions {
    pub client: ClientSettings,
    /// Without one, the node uses the App that its console creates.
    pub app: Option<AppCredentials>,
    /// How long a token of the same scope is reused. Zero mints and revokes for every operation.
    pub token_reuse: Duration,
    /// Disk for this node's git mirrors. No larger repository can be checked out.
    pub mirror_bytes: u64,
}

impl GithubOptions {
    pub const DEFAULT_TOKEN_REUSE: Duration = Duration::from_mins(5);

    pub fn at(urls: GithubUrls) -> Self {
        Self {
            client: ClientSettings::new(urls),
            app: None,
            token_reuse: Self::DEFAULT_TOKEN_REUSE,
            mirror_bytes: novo_git_transport::Limits::default().mirror_bytes,
        }
    }
}

impl Default for GithubOptions {
    /// github.com.
    fn default() -> Self {
        Self::at(GithubUrls::new(None, None, None).expect("github.com's URLs are valid"))
    }
}

/// How the node reaches other servers.
#[derive(Debug, Clone, Default)]
pub struct OutboundOptions {
    /// Hosts and ranges that adapters may reach although they are internal.
    pub allow: Allowlist,
    /// It carries GitHub's API, git and adapters.
    pub proxy: Option<Proxy>,
}

/// Managed workspaces, whichever provider runs their sandboxes.
#[derive(Debug, Clone)]
pub struct WorkspaceOptions {
    /// What a workspace reaches when its agent sets no `network`.
    pub network: Vec<HostPattern>,
    /// How many agents' sandboxes may run at once.
    pub max_sandboxes: usize,
    /// A sandbox that is unused for this long is stopped. Its files stay.
    pub idle_stop: Duration,
    /// How long an unused workspace is kept. None keeps them all.
    pub retention: Option<Duration>,
    /// What other nodes call this one when it holds a workspace. None is the host's name.
    pub node_name: Option<Name>,
}

impl WorkspaceOptions {
    pub const DEFAULT_RETENTION_DAYS: u16 = 30;
}

impl Default for WorkspaceOptions {
    fn default() -> Self {
        Self {
            network: Vec::new(),
            max_sandboxes: WorkspacesSettings::DEFAULT_MAX_SANDBOXES,
            idle_stop: WorkspacesSettings::DEFAULT_IDLE_STOP,
            retention: Some(Duration::from_hours(24) * Self::DEFAULT_RETENTION_DAYS.into()),
            node_name: None,
        }
    }
}

/// The built-in sandboxes.
#[derive(Debug, Clone, Default)]
pub struct BubblewrapOptions {
    /// None is `bwrap` on the `PATH`.
    pub program: Option<PathBuf>,
    /// Folders that agents see read-only. Each one's `bin` joins their `PATH`.
    pub toolchains: Vec<PathBuf>,
    pub limits: novo_sandbox::Limits,
}
