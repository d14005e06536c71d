#![doc = include_str!("../README.md")]

mod capture;
mod config;
mod egress;
mod error;
mod files;
mod host_lists;
mod local;
mod memory;
mod network_policy;
mod open;
mod provider;
mod runs;
mod sandbox_slots;
mod secrets;
mod service;
mod steps;
mod store;

pub use capture::Capture;
pub use config::{LocalConfig, ManagedConfig, Network, RemoteConfig, WorkspaceConfig};
pub use egress::{Egress, HostPattern, MalformedHost};
pub use error::{SandboxError, WorkspaceError};
pub use files::{Entry, EntryKind, FileSlice, Found, ListQuery, Match, ReadQuery, SearchQuery};
pub use memory::MemoryWorkspaceStore;
pub use network_policy::{HeaderRule, NetworkPolicy, PolicySnapshot};
pub use novo_replies::{Cut, Redactor};
pub use open::OpenWorkspace;
pub use provider::{
    Command, CommitIdentity, Exit, IdentitySource, Sandbox, SandboxProvider, SandboxSettings,
    Streams, Tree,
};
pub use runs::{Interruption, RunEnd};
pub use secrets::{ProjectedSecrets, Variable};
pub use service::{Node, Workspaces, WorkspacesSettings};
pub use steps::ManagedSteps;
pub use store::{Change, Removal, Taint, Workspace, WorkspaceId, WorkspaceKind, WorkspaceStore};
