//! What each kind of resource does for a file.

use std::{collections::HashSet, str::FromStr, sync::LazyLock};

use async_trait::async_trait;
use novo_adapters::{
    ApprovalHook, Environment, HttpConnection, ResultHandler, Secret, SecretContext, ToolServer,
};
use novo_configuration::{Directory, Kind};
use novo_primitives::Ambient;
use serde_json::Value;

use super::{
    adapters::adapters,
    agents::agents,
    inventory::{Inventory, Stored},
    notifiers::notifiers,
    people::{groups, people},
};
use crate::{Administration, ConfigurationWrite, GatewayError, identity::people::GithubAccounts};

/// How the default variable of a signing secret ends.
pub(super) const SIGNING_SECRET: (&str, &str) = ("secret", "_SIGNING");

/// Adapters come before those that use them, which is the order of their writes.
pub(super) static SECTIONS: LazyLock<[Section; 11]> = LazyLock::new(|| {
    [
        adapters::<Secret>("secrets", "Secret", &[("value", "")]),
        adapters::<SecretContext>("secretContexts", "secret context", &[]),
        adapters::<Environment>("environments", "environment", &[SIGNING_SECRET]),
        adapters::<ResultHandler>("resultHandlers", "result handler", &[SIGNING_SECRET]),
        adapters::<ApprovalHook>("toolApprovalHooks", "approval hook", &[SIGNING_SECRET]),
        adapters::<ToolServer>("toolServers", "tool server", &[]),
        adapters::<HttpConnection>("httpConnections", "HTTP connection", &[]),
        agents(),
        notifiers(),
        groups(),
        people(),
    ]
});

pub(super) fn kinds() -> Vec<&'static Kind> {
    SECTIONS.iter().map(|section| &section.kind).collect()
}

pub(super) struct Section {
    pub(super) kind: Kind,
    /// Starts the names of its audit entries.
    pub(super) object: &'static str,
    /// How many an organization may have.
    pub(super) most: usize,
    pub(super) keeper: Box<dyn Keeper>,
}

#[async_trait]
pub(super) trait Keeper: Send + Sync {
    fn new_id(&self, ambient: &Ambient) -> String;

    async fn stored(
        &self,
        admin: Administration<'_>,
        kind: &'static Kind,
    ) -> Result<Vec<Stored>, GatewayError>;

    /// Runs the API's checks, and stores nothing. None if the resource is so already.
    async fn declare(
        &self,
        admin: Administration<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Option<Declaration>, GatewayError>;

    fn deletion(&self, id: &str) -> ConfigurationWrite;
}

/// A resource as a file wants it.
pub(super) struct Wanted<'a> {
    pub(super) id: &'a str,
    pub(super) is_new: bool,
    /// As the API takes them, with the secrets that have a value.
    pub(super) fields: Value,
    pub(super) inventory: &'a Inventory,
    /// With what the file adds.
    pub(super) directory: &'a Directory,
    /// Those of the people whom the file adds.
    pub(super) accounts: &'a GithubAccounts,
    /// Lists of rules, as JSON, that have passed. They are slow to check, and agents share them.
    pub(super) sound_rules: &'a mut HashSet<String>,
}

pub(super) struct Declaration {
    pub(super) write: ConfigurationWrite,
    /// The secret fields that change.
    pub(super) secrets: Vec<&'static str>,
    pub(super) generates_secret: bool,
}

impl From<ConfigurationWrite> for Declaration {
    fn from(write: ConfigurationWrite) -> Self {
        Self { write, secrets: Vec::new(), generates_secret: false }
    }
}

pub(super) fn typed<Id: FromStr>(id: &str) -> Id {
    id.parse().unwrap_or_else(|_| unreachable!("a section is given only the ids that it gave"))
}
