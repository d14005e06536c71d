//! A person, a mapped group, and what the two add up to.

use std::{collections::BTreeSet, time::Duration};

use novo_connections::AccountKind;
use novo_primitives::{
    AgentId, GroupMappingId, Name, ObjectTag, OrganizationId, PersonId, Timestamp,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Email, GithubLogin};

/// Each role may do all that those before it may.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PersonRole {
    Member,
    Approver,
    Admin,
}

/// Who a person is to their provider.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "provider", rename_all = "snake_case")]
#[schemars(rename = "PersonAccount")]
pub enum Account {
    /// `login` is the latest one seen. Only `id` says who it is.
    Github {
        id: u64,
        login: GithubLogin,
    },
    Oidc {
        issuer: String,
        subject: String,
    },
}

impl Account {
    /// None for an organization.
    pub(crate) fn on_github(account: &novo_connections::Account) -> Option<Self> {
        let login = account.login.as_str().parse().ok()?;
        (account.kind == AccountKind::User).then_some(Self::Github { id: account.id, login })
    }

    /// What never changes, and never passes to somebody else.
    pub fn stable_id(&self) -> String {
        match self {
            Self::Github { id, .. } => format!("github {id}"),
            Self::Oidc { issuer, subject } => format!("oidc {issuer} {subject}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "person", rename_all = "camelCase")]
#[schemars(rename = "Person", transform = ObjectTag("person"))]
pub struct Person {
    pub id: PersonId,
    #[serde(skip)]
    pub organization: OrganizationId,
    pub name: Name,
    /// As it was when the person was added.
    pub github_login: Option<GithubLogin>,
    /// As it was when the person was added.
    pub email: Option<Email>,
    /// Their own. Null for someone who is here only through a group.
    pub role: Option<PersonRole>,
    /// Their own, apart from those of their groups.
    pub agent_ids: BTreeSet<AgentId>,
    pub enabled: bool,
    /// Null until it is known, at the latest when they first sign in. No other can take its place.
    pub account: Option<Account>,
    /// As their provider gave them when they last signed in.
    pub groups: BTreeSet<Name>,
    /// What they may do now, by their own settings and their groups. Null if nothing.
    pub access: Option<Access>,
    pub last_signed_in_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PersonAccess")]
pub struct Access {
    pub role: PersonRole,
    pub agent_ids: BTreeSet<AgentId>,
    /// The groups that still count.
    pub groups: BTreeSet<Name>,
}

impl Person {
    /// How long after a sign-in its groups count. Only a sign-in tells the gateway of them.
    pub const GROUPS_LIFE: Duration = Duration::from_hours(7 * 24);

    /// Works out `access`. A store does so each time that it loads a person.
    pub fn seen_at(self, mappings: &[GroupMapping], now: Timestamp) -> Self {
        let are_fresh = self.last_signed_in_at.is_some_and(|at| now < at + Self::GROUPS_LIFE);
        let groups = if are_fresh { self.groups.clone() } else { BTreeSet::new() };
        let mapped: Vec<_> = mappings.iter().filter(|it| groups.contains(&it.group)).collect();
        let role = mapped.iter().map(|it| it.role).chain(self.role).max();
        let agents = mapped.iter().flat_map(|it| &it.agent_ids).chain(&self.agent_ids);
        let agent_ids = agents.copied().collect();
        let access = role.filter(|_| self.enabled).map(|role| Access { role, agent_ids, groups });
        Self { access, ..self }
    }

    /// Whether an agent may act for them. No role gives an agent by itself.
    pub fn may_use(&self, agent: AgentId) -> bool {
        self.access.as_ref().is_some_and(|access| access.agent_ids.contains(&agent))
    }

    pub fn is_at_least(&self, role: PersonRole) -> bool {
        self.access.as_ref().is_some_and(|access| access.role >= role)
    }

    pub fn is_in(&self, group: &Name) -> bool {
        self.access.as_ref().is_some_and(|access| access.groups.contains(group))
    }
}

/// Gives a role and agents to everyone whom the OpenID Connect provider puts in a group.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "group_mapping", rename_all = "camelCase")]
#[schemars(rename = "GroupMapping", transform = ObjectTag("group_mapping"))]
pub struct GroupMapping {
    pub id: GroupMappingId,
    #[serde(skip)]
    pub organization: OrganizationId,
    /// Exactly as the provider spells it.
    pub group: Name,
    pub role: PersonRole,
    pub agent_ids: BTreeSet<AgentId>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewPerson {
    /// For someone who signs in with GitHub. Give this or `email`.
    pub github_login: Option<GithubLogin>,
    /// For someone who signs in with OpenID Connect.
    pub email: Option<Email>,
    /// Left out, it is the login or the address.
    pub name: Option<Name>,
    pub role: PersonRole,
    #[serde(default)]
    pub agent_ids: BTreeSet<AgentId>,
    /// True if left out.
    pub enabled: Option<bool>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PersonPatch {
    pub name: Option<Name>,
    /// Null leaves them only what their groups give.
    #[serde(default, deserialize_with = "serde_with::rust::double_option::deserialize")]
    pub role: Option<Option<PersonRole>>,
    pub agent_ids: Option<BTreeSet<AgentId>>,
    pub enabled: Option<bool>,
}

impl PersonPatch {
    pub fn apply(self, person: Person) -> Person {
        Person {
            name: self.name.unwrap_or(person.name),
            role: self.role.unwrap_or(person.role),
            agent_ids: self.agent_ids.unwrap_or(person.agent_ids),
            enabled: self.enabled.unwrap_or(person.enabled),
            ..person
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewGroupMapping {
    pub group: Name,
    pub role: PersonRole,
    #[serde(default)]
    pub agent_ids: BTreeSet<AgentId>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GroupMappingPatch {
    pub role: Option<PersonRole>,
    pub agent_ids: Option<BTreeSet<AgentId>>,
}

impl GroupMappingPatch {
    pub fn apply(self, mapping: GroupMapping) -> GroupMapping {
        GroupMapping {
            role: self.role.unwrap_or(mapping.role),
            agent_ids: self.agent_ids.unwrap_or(mapping.agent_ids),
            ..mapping
        }
    }
}
