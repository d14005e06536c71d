//! What an embedder implements to bring its own sandboxes.

use std::{path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use novo_primitives::OrganizationId;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{
    Egress, Entry, FileSlice, Found, ListQuery, Match, NetworkPolicy, ReadQuery, SandboxError,
    SearchQuery, Variable, WorkspaceId,
};

/// Names a workspace's durable files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tree {
    pub organization: OrganizationId,
    pub workspace: WorkspaceId,
}

#[async_trait]
pub trait SandboxProvider: Send + Sync {
    /// Makes an empty tree.
    async fn create(&self, tree: Tree) -> Result<(), SandboxError>;

    /// Starts the sandbox that runs the agent's commands. A tree that is gone is
    /// [`SandboxError::TreeMissing`], and is never made again.
    async fn resume(
        &self,
        tree: Tree,
        settings: &SandboxSettings,
    ) -> Result<Arc<dyn Sandbox>, SandboxError>;

    /// Starts a fresh sandbox over the same tree for the gateway's own steps. It has no network,
    /// shares no process or home folder with the agent's, and ends when it is dropped.
    async fn isolate(&self, tree: Tree) -> Result<Arc<dyn Sandbox>, SandboxError>;

    /// Ends every sandbox over the tree, those from before a restart too, and keeps the files.
    /// Success confirms that nothing runs there.
    async fn terminate(&self, tree: Tree) -> Result<(), SandboxError>;

    /// Removes the files of a terminated tree. One that is already gone is a success.
    async fn delete(&self, tree: Tree) -> Result<(), SandboxError>;
}

/// A running sandbox. Whatever it returns is untrusted.
#[async_trait]
pub trait Sandbox: Send + Sync {
    /// False once it is known to have ended.
    fn is_running(&self) -> bool;

    /// Runs a command in the starting folder. Running out of time, dropping the future or a
    /// failed write to `streams` kills it.
    async fn exec(&self, command: &Command, streams: Streams<'_>) -> Result<Exit, SandboxError>;

    /// Copies one of the gateway's files in, and makes the folders above it. The copy shares no
    /// storage that the sandbox could change.
    async fn copy_in(&self, source: &Path, path: &str) -> Result<(), SandboxError>;

    /// Reads part of a regular file.
    async fn read_file(&self, query: &ReadQuery) -> Result<FileSlice, SandboxError>;

    /// Creates or overwrites a regular file, and makes the folders above it. A write that fails
    /// must leave the file as it was.
    async fn write_file(&self, path: &str, content: &[u8]) -> Result<(), SandboxError>;

    async fn list_files(&self, query: &ListQuery) -> Result<Found<Entry>, SandboxError>;

    async fn search_files(&self, query: &SearchQuery) -> Result<Found<Match>, SandboxError>;

    fn network_policy(&self) -> Option<Arc<dyn NetworkPolicy>> {
        None
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SandboxSettings {
    pub egress: Egress,
    pub identity: CommitIdentity,
}

/// Whom git names in a commit, unless the agent sets someone else.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitIdentity {
    pub name: String,
    pub email: String,
}

impl Default for CommitIdentity {
    fn default() -> Self {
        Self { name: "Novo".into(), email: "novo@noreply.invalid".into() }
    }
}

/// Asked each time a sandbox starts, since the App can be set up while the gateway runs.
#[async_trait]
pub trait IdentitySource: Send + Sync {
    async fn identity(&self) -> CommitIdentity;
}

#[async_trait]
impl IdentitySource for CommitIdentity {
    async fn identity(&self) -> CommitIdentity {
        self.clone()
    }
}

#[derive(Debug, Clone)]
pub struct Command {
    /// Looked up in the sandbox's `PATH`.
    pub program: String,
    pub arguments: Vec<String>,
    /// Added to the sandbox's own variables.
    pub environment: Vec<Variable>,
    pub timeout: Duration,
}

impl Command {
    pub fn new(
        program: &str,
        arguments: impl IntoIterator<Item = impl Into<String>>,
        timeout: Duration,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, environment: Vec::new(), timeout }
    }
}

/// A command's binary streams. The caller bounds what it keeps.
pub struct Streams<'a> {
    pub stdin: Option<&'a mut (dyn AsyncRead + Send + Unpin)>,
    pub stdout: &'a mut (dyn AsyncWrite + Send + Unpin),
    pub stderr: &'a mut (dyn AsyncWrite + Send + Unpin),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// A signal shows as 128 plus its number, as in a shell.
    Code(i32),
    TimedOut,
}
