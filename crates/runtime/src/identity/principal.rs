//! Who is calling, and the proofs of what they may do.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::{AgentId, KeyId, OrganizationId, PersonId, RunId};
use novo_signing::Digest;

use crate::{
    Actor, Gateway, GatewayError, Key, Person, PersonRole, Role,
    authorization::exchange::ACCESS_TOKEN_PREFIX,
    identity::{keys::EXPIRED_KEY, runs::record::TOKEN_PREFIX},
};

const TOKEN_IDLE_LIFE: Duration = Duration::from_mins(10);
pub(crate) const UNKNOWN_CREDENTIAL: GatewayError = GatewayError::Unauthenticated(
    "the key or token is unknown, disabled or revoked. Create a key with `novo keys create`",
);

const ENDED_TOKEN: GatewayError = GatewayError::Unauthenticated(
    "the token is unknown here, has expired or was revoked. Refresh it, or sign in again",
);

/// A caller whose credential was accepted.
#[derive(Debug, Clone)]
pub struct Principal(pub(crate) Credential);

/// What the caller showed. A console session stands in for its key or its person.
#[derive(Debug, Clone)]
pub(crate) enum Credential {
    Key(Arc<Key>),
    /// Only ever a console session. A person's token is a `Key`.
    Person(Arc<Person>),
    /// `opened_by` is the key that opened the run, and `person` is whose token that is.
    RunToken {
        organization: OrganizationId,
        run: RunId,
        agent: AgentId,
        opened_by: KeyId,
        person: Option<PersonId>,
    },
}

/// Proof that an actor may do everything in an organization.
#[derive(Debug, Clone, Copy)]
pub struct Admin(pub(crate) Approver);

/// Proof that an actor may read approvals. Each agent's [`Approvers`](crate::Approvers) say which
/// they may decide.
#[derive(Debug, Clone, Copy)]
pub struct Approver {
    pub(crate) organization: OrganizationId,
    pub(crate) actor: Actor,
    /// A member sees only their own requests, and those of the agents that name them.
    pub(crate) sees_all: bool,
}

/// Proof that a person, of any role, is signed in to the console. Nothing that an agent holds gives one.
#[derive(Debug, Clone)]
pub struct Member(Arc<Person>);

impl Member {
    /// As they were when the request came.
    pub fn person(&self) -> &Person {
        &self.0
    }

    pub fn organization(&self) -> OrganizationId {
        self.0.organization
    }

    pub fn actor(&self) -> Actor {
        Actor::Person(self.0.id)
    }
}

impl Admin {
    pub fn organization(&self) -> OrganizationId {
        self.0.organization
    }

    pub fn actor(&self) -> Actor {
        self.0.actor
    }
}

impl Approver {
    pub fn actor(&self) -> Actor {
        self.actor
    }
}

impl Principal {
    pub fn organization(&self) -> OrganizationId {
        match &self.0 {
            Credential::Key(key) => key.organization_id,
            Credential::Person(person) => person.organization,
            Credential::RunToken { organization, .. } => *organization,
        }
    }

    /// A run's token acts as the key that opened the run.
    pub fn actor(&self) -> Actor {
        match &self.0 {
            Credential::Key(key) => Actor::Key(key.id),
            Credential::Person(person) => Actor::Person(person.id),
            Credential::RunToken { opened_by, .. } => Actor::Key(*opened_by),
        }
    }

    /// The agent of an agent key or a run token.
    pub fn agent(&self) -> Option<AgentId> {
        match &self.0 {
            Credential::Key(key) => key.agent_id,
            Credential::Person(_) => None,
            Credential::RunToken { agent, .. } => Some(*agent),
        }
    }

    /// Whose session or token this is, or whose token opened its run. It proves no right.
    pub fn person(&self) -> Option<PersonId> {
        match &self.0 {
            Credential::Key(key) => key.person_id,
            Credential::Person(person) => Some(person.id),
            Credential::RunToken { person, .. } => *person,
        }
    }

    /// None for a run token, and for a person's session.
    pub fn key(&self) -> Option<&Key> {
        if let Credential::Key(key) = &self.0 { Some(key) } else { None }
    }

    pub fn admin(&self) -> Result<Admin, GatewayError> {
        self.holding(&[Role::Admin], PersonRole::Admin)
            .map(Admin)
            .ok_or(GatewayError::Forbidden("an admin key"))
    }

    pub fn approver(&self) -> Result<Approver, GatewayError> {
        let approver = self.holding(&[Role::Admin, Role::Approver], PersonRole::Approver);
        approver.ok_or(GatewayError::Forbidden("an approver or admin key"))
    }

    /// As [`approver`](Self::approver), but a signed-in member gets the part that concerns them.
    pub fn approver_or_member(&self) -> Result<Approver, GatewayError> {
        let (organization, actor) = (self.organization(), self.actor());
        self.approver().or_else(|refusal| {
            self.member()
                .map(|_| Approver { organization, actor, sees_all: false })
                .or(Err(refusal))
        })
    }

    pub fn member(&self) -> Result<Member, GatewayError> {
        match &self.0 {
            Credential::Person(person) => Ok(Member(person.clone())),
            _ => Err(GatewayError::Forbidden("the console, signed in as a person")),
        }
    }

    fn holding(&self, roles: &[Role], least: PersonRole) -> Option<Approver> {
        let holds = match &self.0 {
            Credential::Key(key) => roles.contains(&key.role),
            Credential::Person(person) => person.is_at_least(least),
            Credential::RunToken { .. } => false,
        };
        holds.then(|| Approver {
            organization: self.organization(),
            actor: self.actor(),
            sees_all: true,
        })
    }
}

/// Which run each token belongs to. That never changes; whether the run is still going is asked
/// each time.
pub(crate) struct RunTokens(Cache<Digest, (OrganizationId, RunId)>);

impl RunTokens {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().time_to_idle(TOKEN_IDLE_LIFE).build())
    }
}

impl Gateway {
    /// Accepts a key, a person's access token, or the token of a run that is still going.
    pub async fn authenticate(&self, bearer: &str) -> Result<Principal, GatewayError> {
        let digest = Digest::of(bearer);
        if bearer.starts_with(TOKEN_PREFIX) {
            return self.authenticate_run(digest).await;
        }
        let now = self.stamp();
        let load = || async {
            let (key, refusal) = if bearer.starts_with(ACCESS_TOKEN_PREFIX) {
                (self.store().key_by_access_token(digest, now.time).await?, ENDED_TOKEN)
            } else {
                let key = Key::usable(self.store().key_by_digest(digest).await?, now.time)?;
                (Some(key), UNKNOWN_CREDENTIAL)
            };
            let key = self.identity().key_in_force(key).await?.ok_or(refusal)?;
            self.identity().note_use(&key);
            Ok::<_, GatewayError>(Arc::new(key))
        };
        let key = self.0.keys.get(digest, now, load).await?;
        if key.has_expired(now.time) {
            return Err(EXPIRED_KEY);
        }
        Ok(Principal(Credential::Key(key)))
    }

    async fn authenticate_run(&self, token: Digest) -> Result<Principal, GatewayError> {
        let (organization, run) = if let Some(known) = self.0.tokens.0.get(&token) {
            known
        } else {
            let found = self.store().run_by_token(token).await?.ok_or(UNKNOWN_CREDENTIAL)?;
            self.0.tokens.0.insert(token, found);
            found
        };
        match self.run_state(organization, run).await {
            Ok(state) if state.live(self.ambient().now()).is_ok() => {
                let (agent, opened_by, person) =
                    (state.run.agent_id, state.run.key_id, state.run.person_id);
                Ok(Principal(Credential::RunToken { organization, run, agent, opened_by, person }))
            }
            Ok(state) if state.has_expired_key(self.ambient().now()) => {
                Err(GatewayError::Unauthenticated(
                    "the key that opened the token's run has expired. Open a new run with another key",
                ))
            }
            Ok(_) | Err(GatewayError::NotFound(_)) => Err(GatewayError::Unauthenticated(
                "the token's run has ended or expired. Open a new run",
            )),
            Err(error) => Err(error),
        }
    }
}
