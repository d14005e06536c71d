use async_trait::async_trait;
use novo_primitives::SecretString;

use crate::SandboxError;

/// Adds headers to a sandbox's requests from outside it, where its code cannot read them.
#[async_trait]
pub trait NetworkPolicy: Send + Sync {
    /// The policy in force, as its enforcer reports it and never from a cache.
    async fn read_back(&self) -> Result<PolicySnapshot, SandboxError>;

    /// Adds `rule` to the policy in force.
    async fn apply(&self, rule: &HeaderRule) -> Result<(), SandboxError>;

    /// Puts back a policy that [`read_back`](Self::read_back) returned.
    async fn restore(&self, snapshot: &PolicySnapshot) -> Result<(), SandboxError>;
}

/// A whole policy in the provider's own notation. Equal policies give equal snapshots, and a
/// snapshot holds no header's value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PolicySnapshot(pub String);

/// Lets some requests through and sets their `Authorization` header.
#[derive(Debug, Clone)]
pub struct HeaderRule {
    /// The exact URLs, query included.
    pub urls: Vec<String>,
    pub authorization: SecretString,
}
