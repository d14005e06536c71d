//! An agent at work, and the records that its writes make.

use std::time::Duration;

use novo_grants::{Repository, RepositoryId};
use novo_journal::{
    Action, Authority, ClaimRefusal, Conditions, Evidence, Intent, JournalStore, Outcome,
    Settlement, ToolUse,
};
use novo_primitives::StoreError;
use novo_replies::Reply;
use novo_runtime::{
    Actor, Agent, AgentConfig, AgentStore, Approval, ApprovalStatus, Batch, Decision, Key,
    KeyStore, RecordStore, Role, Run, RunStatus, RunStore, Thread,
};
use novo_signing::Digest;
use novo_storage::Storage;
use serde_json::json;

use crate::fixture::Fixture;

pub(crate) const HOUR: Duration = Duration::from_hours(1);
pub(crate) const REPOSITORY: RepositoryId = RepositoryId(5_000_000_000);

pub(crate) struct Working<'a> {
    fixture: &'a Fixture,
    pub(crate) key: Key,
    pub(crate) agent: Agent,
    pub(crate) run: Run,
}

impl Fixture {
    /// A new agent of `acme`, with a key, a thread and a run.
    pub(crate) async fn working(&self) -> Working<'_> {
        let (ambient, organization, now) = (&self.ambient, self.acme, self.ambient.now());
        let agent = Agent {
            id: ambient.new_id(),
            organization,
            config: AgentConfig {
                context: "Any text: \0 é 😀".into(), ..AgentConfig::default()
            },
            repository_ids: Some(vec![REPOSITORY]),
            config_version: 1,
            created_at: now,
            updated_at: now,
        };
        let key = Key {
            id: ambient.new_id(),
            organization_id: organization,
            name: None,
            role: Role::Agent,
            agent_id: Some(agent.id),
            person_id: None,
            thread_id: None,
            run_id: None,
            enabled: true,
            expires_at: None,
            last_used_at: None,
            revoked_at: None,
            created_at: now,
        };
        let thread = Thread {
            id: ambient.new_id(),
            organization,
            agent_id: agent.id,
            person_id: None,
            has_read_private: false,
            created_at: now,
        };
        let run = Run {
            id: ambient.new_id(),
            organization,
            agent_id: agent.id,
            thread_id: thread.id,
            key_id: key.id,
            person_id: None,
            person_name: None,
            status: RunStatus::Running,
            on_behalf_of: None,
            expires_at: Some(now + HOUR),
            last_active_at: now,
            created_at: now,
        };
        self.store.insert_agent(&agent).await.unwrap();
        self.store.insert_key(&key, Digest::of(key.id.to_string())).await.unwrap();
        self.store.insert_thread(&thread).await.unwrap();
        self.store.insert_run(&run, Digest::of(run.id.to_string())).await.unwrap();
        Working { fixture: self, key, agent, run }
    }
}

impl Working<'_> {
    pub(crate) fn intent(&self, call_id: &str) -> Intent {
        Intent {
            id: self.fixture.ambient.new_id(),
            organization: self.run.organization,
            agent: self.agent.id,
            agent_version: 1,
            person: None,
            approved_by: None,
            thread: self.run.thread_id,
            run: self.run.id,
            call_id: call_id.parse().unwrap(),
            is_anonymous: false,
            call: ToolUse { name: "tool".into(), input: json!({"body": "\0"}) },
            fingerprint: Digest::of("input"),
            content: Digest::of("input"),
            repository: Some(Repository {
                id: REPOSITORY,
                name: "acme/app".parse().unwrap(),
                private: true,
            }),
            branch: None,
            takeover: None,
            provenance: None,
            subject: None,
            approval: None,
            standing_approval: None,
            retry_of: None,
            evidence: Evidence::default(),
            created_at: self.fixture.ambient.now(),
        }
    }

    pub(crate) fn conditions(&self) -> Conditions {
        Conditions {
            authority: Authority { key: self.key.id, connection: None, nothing_private_read: true },
            budgets: Vec::new(),
        }
    }

    pub(crate) async fn claim(&self, intent: &Intent) -> Result<(), ClaimRefusal> {
        self.fixture.store.claim(intent, &self.conditions(), HOUR).await.unwrap()
    }

    pub(crate) async fn action(&self, intent: &Intent) -> Option<Action> {
        self.fixture.store.action(intent.organization, intent.id).await.unwrap()
    }

    pub(crate) fn approval(&self, call_id: &str) -> Approval {
        let now = self.fixture.ambient.now();
        let request = json!({"tool": "tool", "input": {}, "summary": "Do it", "preview": {}, "coversRun": false});
        Approval {
            id: self.fixture.ambient.new_id(),
            organization: self.run.organization,
            status: ApprovalStatus::Pending,
            agent_id: self.agent.id,
            thread_id: self.run.thread_id,
            run_id: self.run.id,
            tool_call_id: call_id.parse().unwrap(),
            attempt: 0,
            fingerprint: Digest::of("input"),
            content: Digest::of("input"),
            request: serde_json::from_value(request).unwrap(),
            unseen_facts: None,
            sent_call: None,
            later_run: None,
            first_approval: None,
            decision: None,
            rights: None,
            received_at: None,
            action_id: None,
            expires_at: now + HOUR,
            created_at: now,
        }
    }

    pub(crate) fn decided(&self, approval: &Approval, status: ApprovalStatus) -> Approval {
        let decision = Decision::new(Actor::Key(self.key.id), None, self.fixture.ambient.now());
        Approval { status, decision: Some(decision), ..approval.clone() }
    }
}

pub(crate) trait Settle {
    /// Stores an outcome without the rest of its call's record.
    async fn settle(&self, intent: &Intent, outcome: &Outcome) -> Result<(), StoreError>;
}

impl Settle for Storage {
    async fn settle(&self, intent: &Intent, outcome: &Outcome) -> Result<(), StoreError> {
        let settlement = Settlement { intent: intent.clone().into(), outcome: outcome.clone() };
        self.append(Batch { settlements: vec![settlement], ..Batch::default() }.into()).await
    }
}

pub(crate) fn completed(head: &str) -> Outcome {
    let output = serde_json::value::to_raw_value(&json!({})).unwrap();
    Outcome::Completed(Reply {
        output,
        text: "Done.".into(),
        url: None,
        head: Some(head.into()),
        exit_code: None,
        media: Vec::new(),
        follow_ups: Vec::new(),
    })
}
