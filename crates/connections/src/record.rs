//! A connection as it is stored, and the status that follows from it.

use novo_grants::{ConnectionGrant, InstallationId, Login, Permissions, Repository};
use novo_primitives::{ConnectionId, Metadata, Name, OrganizationId, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Account, AppError, Problem, Secrets, Status, link::Fingerprint};

const AWAITING_GITHUB: &str = "the connection is waiting for GitHub. Open its authorization link";
const AWAITING_OWNER: &str = "an owner of the GitHub organization must approve the installation. \
    Then someone must open the sign-in link. An admin can get a link that lets the owner do both";
const SWITCHED_OFF: &str = "the connection is switched off. An admin can switch it on";
const USER_GRANT_LAPSED: &str = "the authorization of the person who connected GitHub has lapsed. \
    An admin can repair the connection, or stop tools from acting as that person";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConnectionRef {
    pub organization: OrganizationId,
    pub id: ConnectionId,
}

/// All that is kept of a connection. A store writes it as JSON, which leaves out `secrets`, and
/// indexes the values of its public methods.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConnectionRecord {
    pub(crate) reference: ConnectionRef,
    pub(crate) version: u32,
    pub(crate) revision: u32,
    pub(crate) config_version: u32,
    pub(crate) name: Name,
    pub(crate) metadata: Metadata,
    pub(crate) enabled: bool,
    pub(crate) authorization: Authorization,
    pub(crate) binding: Option<Binding>,
    pub(crate) last_synced_at: Option<Timestamp>,
    pub(crate) next_sync_at: Option<Timestamp>,
    pub(crate) created_at: Timestamp,
    pub(crate) updated_at: Timestamp,
    #[serde(skip)]
    pub secrets: Secrets,
}

/// The latest attempt to connect or repair.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Authorization {
    /// Counts the attempts, so that a slow callback cannot finish a later one.
    pub attempt: u32,
    pub expires_at: Timestamp,
    pub return_url: Option<Url>,
    /// Each is taken away when its link is used.
    pub install_state: Option<Fingerprint>,
    pub oauth_state: Option<Fingerprint>,
    pub step: Step,
    /// Whether its sign-in link is one for an owner, which works until the authorization ends.
    #[serde(default)]
    pub is_for_owner: bool,
    /// When a person's offer ends, if the links have not expired before.
    #[serde(default)]
    pub offer_expires_at: Option<Timestamp>,
    /// Of the answer to that offer, so that a second click can be told from a stranger's.
    #[serde(default)]
    pub answer: Option<Fingerprint>,
}

impl Authorization {
    /// When the link or offer that someone can still finish with expires.
    pub(crate) fn open_until(&self, now: Timestamp) -> Option<Timestamp> {
        let has_link = self.install_state.is_some() || self.oauth_state.is_some();
        let end = match self.step {
            _ if has_link => self.expires_at,
            Step::AwaitingConfirmation { .. } => self.offer_end(),
            _ => return None,
        };
        (now < end).then_some(end)
    }

    pub(crate) fn offer_end(&self) -> Timestamp {
        self.offer_expires_at.map_or(self.expires_at, |end| end.min(self.expires_at))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    Open,
    AwaitingOwner,
    AwaitingConfirmation { person: Account, form_token: Fingerprint, browser_token: Fingerprint },
    Completed,
    Failed { reason: String },
}

/// The installation that a person has proved, and what of it agents may use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub installation: InstallationId,
    pub account: Account,
    pub health: Health,
    pub permissions: Permissions,
    pub person: Account,
    /// In the order of their ids.
    pub repositories: Vec<Repository>,
    pub owners: Vec<Login>,
    pub account_access: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Health {
    Healthy,
    Suspended,
    Uninstalled,
}

impl Health {
    pub(crate) fn check(self) -> Result<(), AppError> {
        match self {
            Self::Healthy => Ok(()),
            Self::Suspended => Err(AppError::Suspended),
            Self::Uninstalled => Err(AppError::Uninstalled),
        }
    }
}

impl ConnectionRecord {
    pub fn reference(&self) -> ConnectionRef {
        self.reference
    }

    /// Rises by one with every replacement.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Rises with every change of what agents may do.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    pub fn installation(&self) -> Option<InstallationId> {
        self.binding.as_ref().map(|binding| binding.installation)
    }

    pub fn person_id(&self) -> Option<u64> {
        self.binding.as_ref().map(|binding| binding.person.id)
    }

    /// When the timer should next look: to sync, or to forget a person who never confirmed.
    pub fn sync_due_at(&self) -> Option<Timestamp> {
        let offer_ends =
            self.secrets.0.offered_grant.as_ref().map(|_| self.authorization.offer_end());
        self.next_sync_at.into_iter().chain(offer_ends).min()
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Why GitHub no longer honours it, if it once did.
    pub fn breakage(&self) -> Option<String> {
        let (status, reason) = self.readiness().err()?;
        (status == Status::Revoked).then_some(reason)
    }

    pub(crate) fn has_user_grant(&self) -> bool {
        self.secrets.0.user_grant.is_some()
    }

    /// The binding if it is ready, or else the status and what to do about it.
    pub(crate) fn readiness(&self) -> Result<&Binding, (Status, String)> {
        let health = self.binding.as_ref().map(|binding| binding.health);
        match (&self.binding, &self.authorization.step) {
            (_, Step::AwaitingOwner) if matches!(health, None | Some(Health::Uninstalled)) => {
                Err((Status::ActionRequired, AWAITING_OWNER.into()))
            }
            (None, Step::Failed { reason }) => Err((Status::Error, reason.clone())),
            (None, _) => Err((Status::Pending, AWAITING_GITHUB.into())),
            (Some(binding), _) => {
                binding.health.check().map_err(|cause| (Status::Revoked, cause.to_string()))?;
                if binding.account_access && !self.has_user_grant() {
                    return Err((Status::Revoked, USER_GRANT_LAPSED.into()));
                }
                Ok(binding)
            }
        }
    }

    /// The binding if agents may use it, or else why not.
    pub(crate) fn usable(&self) -> Result<&Binding, String> {
        let binding = self.readiness().map_err(|(_, reason)| reason)?;
        if self.enabled { Ok(binding) } else { Err(SWITCHED_OFF.into()) }
    }

    /// Why agents cannot use it, in a word.
    pub(crate) fn problem(&self, now: Timestamp) -> Option<Problem> {
        let health = self.binding.as_ref().map(|binding| binding.health);
        Some(match (self.status(), health) {
            (Status::Ready, _) if self.enabled => return None,
            (Status::Ready, _) => Problem::SwitchedOff,
            (Status::Pending, _) if self.authorization.expires_at <= now => Problem::LinkExpired,
            (Status::Pending, _) => Problem::NotInstalled,
            (Status::ActionRequired, _) => Problem::AwaitingOwner,
            (Status::Error, _) => Problem::Failed,
            (Status::Revoked, Some(Health::Suspended)) => Problem::Suspended,
            (Status::Revoked, Some(Health::Uninstalled)) => Problem::Uninstalled,
            (Status::Revoked, _) => Problem::AuthorizationLapsed,
        })
    }

    pub(crate) fn status(&self) -> Status {
        self.readiness().map_or_else(|(status, _)| status, |_| Status::Ready)
    }

    pub(crate) fn grant(&self, binding: &Binding) -> ConnectionGrant {
        let acts_as_person = binding.account_access && self.has_user_grant();
        ConnectionGrant {
            organization: self.reference.organization,
            connection: self.reference.id,
            installation: binding.installation,
            permissions: binding.permissions,
            repositories: binding.repositories.iter().cloned().collect(),
            owners: binding.owners.clone(),
            account: acts_as_person.then(|| binding.person.login.clone()),
        }
    }

    /// Raises each counter that the change from `before` calls for.
    pub(crate) fn succeed(&mut self, before: &Self, now: Timestamp) {
        self.version = before.version + 1;
        // Names compare without case, but agents should see a change of case too.
        let spellings = |record: &Self| -> Vec<String> {
            let repositories = record.binding.iter().flat_map(|binding| &binding.repositories);
            repositories.map(|repository| repository.name.to_string()).collect()
        };
        if self.binding != before.binding
            || self.usable().err() != before.usable().err()
            || self.enabled != before.enabled
            || self.has_user_grant() != before.has_user_grant()
            || spellings(self) != spellings(before)
        {
            self.revision = before.revision + 1;
        }
        if self.access() != before.access() {
            self.config_version = before.config_version + 1;
        }
        if (self.revision, self.config_version) != (before.revision, before.config_version) {
            self.updated_at = now;
        }
    }
}
