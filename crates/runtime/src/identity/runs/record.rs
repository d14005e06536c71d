//! A thread is one piece of work. A run is one stretch of it, with a token and an event stream.

use std::time::Duration;

use novo_primitives::{
    AgentId, InvalidField, KeyId, Name, ObjectTag, OrganizationId, PersonId, RunId, SecretString,
    ThreadId, Timestamp,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const TOKEN_PREFIX: &str = "novo_run_";
const DEFAULT_TTL_SECONDS: u32 = 60 * 60;
const MAX_TTL_SECONDS: u32 = 7 * 24 * 60 * 60;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "thread", rename_all = "camelCase")]
#[schemars(rename = "Thread", transform = ObjectTag("thread"))]
pub struct Thread {
    pub id: ThreadId,
    #[serde(skip)]
    pub organization: OrganizationId,
    pub agent_id: AgentId,
    /// Whose work it is. Null if it is that of the agent's keys.
    pub person_id: Option<PersonId>,
    /// Once true, the thread's writes to public places go to a person.
    pub has_read_private: bool,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "run", rename_all = "camelCase")]
#[schemars(rename = "Run", transform = ObjectTag("run"))]
pub struct Run {
    pub id: RunId,
    #[serde(skip)]
    pub organization: OrganizationId,
    pub agent_id: AgentId,
    pub thread_id: ThreadId,
    /// The key that opened it. The run stops with that key.
    pub key_id: KeyId,
    /// The person whose token opened it. Only their tokens work in it.
    pub person_id: Option<PersonId>,
    /// As it was when the run opened.
    pub person_name: Option<Name>,
    pub status: RunStatus,
    /// What the key that opened it said. Nothing has checked it.
    pub on_behalf_of: Option<Name>,
    /// None for the run of an agent key on `/mcp`, which has no token and ends by going idle.
    pub expires_at: Option<Timestamp>,
    pub last_active_at: Timestamp,
    pub created_at: Timestamp,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunStatus {
    Running,
    Completed,
    Cancelled,
    Failed,
    Expired,
}

impl Run {
    /// After this, an agent key's next request starts a new run of its thread.
    pub const MAX_IDLE: Duration = Duration::from_mins(30);

    /// Nothing stores an expiry when it comes: it is read off the clock.
    pub fn status_at(&self, now: Timestamp) -> RunStatus {
        let end = self.expires_at.unwrap_or(self.last_active_at + Self::MAX_IDLE);
        if self.status == RunStatus::Running && now >= end {
            RunStatus::Expired
        } else {
            self.status
        }
    }

    pub(crate) fn seen_at(self, now: Timestamp) -> Self {
        Self { status: self.status_at(now), ..self }
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewRun {
    /// An agent key may leave it out.
    pub agent_id: Option<AgentId>,
    /// Left out, the run starts a thread.
    pub thread_id: Option<ThreadId>,
    /// How long the token lives: an hour by default, a week at most.
    pub ttl_seconds: Option<u32>,
    /// Whom the agent works for, as shown to approvers and in the audit trail. A person's token
    /// leaves it out.
    pub on_behalf_of: Option<Name>,
}

impl NewRun {
    pub(crate) fn ttl(&self) -> Result<Duration, InvalidField> {
        let seconds = self.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS);
        if !(1..=MAX_TTL_SECONDS).contains(&seconds) {
            return Err(InvalidField::new("ttlSeconds", format!("use 1 to {MAX_TTL_SECONDS}")));
        }
        Ok(Duration::from_secs(seconds.into()))
    }
}

/// A new run, at the one moment when its token can be shown.
#[derive(Debug)]
pub struct OpenedRun {
    pub run: Run,
    pub token: SecretString,
    /// The agent's context, then the repository's instruction file.
    pub instructions: String,
    pub band: Option<Name>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct RunFilter {
    pub agent: Option<AgentId>,
    pub thread: Option<ThreadId>,
    pub person: Option<PersonId>,
    /// Leaves out every person's runs.
    pub is_of_keys: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_ends_with_its_token_or_else_after_thirty_idle_minutes() {
        let ambient = novo_signing::system_ambient();
        let minute = |count: i64| Timestamp::from_unix_seconds(60 * count);
        let mut run = Run {
            id: ambient.new_id(),
            organization: ambient.new_id(),
            agent_id: ambient.new_id(),
            thread_id: ambient.new_id(),
            key_id: ambient.new_id(),
            person_id: None,
            person_name: None,
            status: RunStatus::Running,
            on_behalf_of: None,
            expires_at: None,
            last_active_at: minute(10),
            created_at: minute(0),
        };
        assert_eq!(
            [39, 40].map(|at| run.status_at(minute(at))),
            [RunStatus::Running, RunStatus::Expired]
        );
        run.expires_at = Some(minute(60));
        assert_eq!(
            [59, 60].map(|at| run.status_at(minute(at))),
            [RunStatus::Running, RunStatus::Expired]
        );
    }
}
