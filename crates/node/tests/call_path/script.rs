//! Plays a table of steps against a gateway.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use novo_node::{DataOptions, GithubOptions, GithubUrls, Node};
use novo_primitives::{ActionId, AgentId, ApprovalId, ExposeSecret, ManualClock, PageRequest};
use novo_runtime::{
    AgentSetup, Answering, CallRequest, Choice, Gateway, GatewayError, NewKey, NewRun, Principal,
    Role, Run, Scope, StandingFilter, ToolCall,
};
use novo_tools::{ApprovalMode, ToolFamily};
use serde_json::json;

use crate::service::{Fate, Service, State};

pub(crate) const MINUTE: Duration = Duration::from_mins(1);
pub(crate) const DAY: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    /// A call such as `note A`, or `note A #1` with an id, and what its caller is told: the status,
    /// after `replayed` if it is, or `conflict`.
    Call(&'static str, &'static str),
    /// The same call with `retryOf` naming the latest action.
    Retry(&'static str, &'static str),
    /// A call whose caller goes away at once.
    HangUp(&'static str),
    /// These three decide the latest approval.
    Approve,
    ApproveTool,
    Deny,
    /// Withdraws the latest standing approval.
    Withdraw,
    /// Gives the agent these rules, in JSON.
    Rules(&'static str),
    Wait(Duration),
    Next(Fate),
    Change(fn(&mut State)),
    NewRun,
    NewThread,
    CancelRun,
}

struct Stage {
    gateway: Gateway,
    service: Service,
    admin: Principal,
    agent: AgentId,
    run: Run,
    approval: Option<ApprovalId>,
    action: Option<ActionId>,
}

/// Plays `steps` for an agent with this approval mode. Then exactly `applied` has taken effect.
pub(crate) async fn play(mode: ApprovalMode, steps: &[Step], applied: &[&str]) {
    let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(ManualClock::default()));
    let service = Service { mode, state: Arc::default(), clock: clock.clone() };
    let family: Arc<dyn ToolFamily> = Arc::new(service.clone());
    let nowhere = "http://127.0.0.1:1";
    let node = Node::builder(DataOptions::in_folder(folder.path().join("data")))
        .github(GithubOptions::at(GithubUrls::new(Some(nowhere), Some(nowhere), None).unwrap()))
        .tools(move |_: &AgentSetup<'_>| Some(family.clone()))
        .clock(clock)
        .without_jobs()
        .start(nowhere)
        .await
        .unwrap();
    let mut stage = Stage::set(&node, service).await;
    for (number, step) in steps.iter().enumerate() {
        if let Some((told, expected)) = stage.take(*step).await {
            assert_eq!(told, expected, "step {number} of {steps:#?}");
        }
    }
    assert_eq!(stage.service.state.lock().applied, applied);
    node.shutdown().await;
}

async fn open_run(gateway: &Gateway, admin: &Principal, new: NewRun) -> Run {
    let new = NewRun { ttl_seconds: Some(7 * 24 * 60 * 60), ..new };
    gateway.identity().open_run(admin, new).await.unwrap().run
}

impl Stage {
    async fn set(node: &Node, service: Service) -> Self {
        let gateway = node.gateway().clone();
        let keys = node.data().keys();
        let organization = keys.organization("acme".parse().unwrap()).await.unwrap().id;
        let key = keys.issue(
            organization,
            NewKey { role: Role::Admin, agent_id: None, name: None, expires_at: None },
        );
        let admin = gateway.authenticate(key.await.unwrap().secret.expose_secret()).await.unwrap();
        let config = serde_json::from_value(json!({})).unwrap();
        let agent =
            gateway.administration(admin.admin().unwrap()).create_agent(config).await.unwrap().id;
        let run =
            open_run(&gateway, &admin, NewRun { agent_id: Some(agent), ..NewRun::default() }).await;
        Self { gateway, service, admin, agent, run, approval: None, action: None }
    }

    /// For a call, gives what its caller was told and what the step expects.
    async fn take(&mut self, step: Step) -> Option<(String, &'static str)> {
        let (calls, approver) = (self.gateway.calls(), self.admin.approver().unwrap());
        match step {
            Step::Call(call, expected) => return Some((self.told(call, None).await, expected)),
            Step::Retry(call, expected) => {
                return Some((self.told(call, self.action).await, expected));
            }
            Step::HangUp(call) => self.hang_up(call).await,
            Step::Approve => {
                drop(calls.approve(&approver, self.approval.unwrap(), None).await.unwrap());
            }
            Step::Deny => drop(calls.deny(&approver, self.approval.unwrap(), None).await.unwrap()),
            Step::ApproveTool => {
                let choice = Choice::Approve(Scope::Tool);
                let answering = Answering { choice, reason: None, expected_status: None };
                calls.decide(&approver, self.approval.unwrap(), answering).await.unwrap();
            }
            Step::Withdraw => {
                let (filter, page) = (StandingFilter::default(), PageRequest::default());
                let listed = calls.standing_approvals(&approver, filter, page).await.unwrap();
                calls.withdraw_standing_approval(&approver, listed.items[0].id).await.unwrap();
            }
            Step::Rules(rules) => {
                let patch = serde_json::from_str(&format!(r#"{{"rules": {rules}}}"#)).unwrap();
                let administration = self.gateway.administration(self.admin.admin().unwrap());
                administration.update_agent(self.agent, patch).await.unwrap();
            }
            Step::Wait(time) => self.service.clock.advance(time),
            Step::Next(fate) => self.service.state.lock().next = fate,
            Step::Change(change) => change(&mut self.service.state.lock()),
            Step::NewRun | Step::NewThread => {
                let thread_id = matches!(step, Step::NewRun).then_some(self.run.thread_id);
                let new = NewRun { agent_id: Some(self.agent), thread_id, ..NewRun::default() };
                self.run = open_run(&self.gateway, &self.admin, new).await;
            }
            Step::CancelRun => {
                drop(self.gateway.identity().cancel_run(&self.admin, self.run.id).await.unwrap());
            }
        }
        None
    }

    async fn told(&mut self, call: &str, retry_of: Option<ActionId>) -> String {
        let access = self.gateway.run_access(&self.admin, self.run.id).await.unwrap();
        let ToolCall { status, replayed, approval_id, action_id, .. } =
            match self.gateway.call_tool(access, request(call, retry_of)).await {
                Err(GatewayError::IdempotencyConflict(_)) => return "conflict".to_owned(),
                call => call.unwrap(),
            };
        (self.approval, self.action) = (approval_id.or(self.approval), action_id.or(self.action));
        format!("{}{}", if replayed { "replayed " } else { "" }, <&str>::from(status))
    }

    /// Starts a call, drops it, and waits until the journal has its outcome.
    async fn hang_up(&self, call: &str) {
        let access = self.gateway.run_access(&self.admin, self.run.id).await.unwrap();
        let answers = async || {
            let page = PageRequest::longest(None);
            self.gateway.records().past_calls(&access, page).await.unwrap().items.len()
        };
        let before = answers().await;
        assert!(
            self.gateway.call_tool(access.clone(), request(call, None)).now_or_never().is_none()
        );
        while answers().await == before {
            tokio::task::yield_now().await;
        }
    }
}

fn request(call: &str, retry_of: Option<ActionId>) -> CallRequest {
    let mut words = call.split(' ');
    let (name, text, id) = (words.next(), words.next(), words.next());
    let input = json!({"text": text.unwrap_or_default(), "retryOf": retry_of});
    serde_json::from_value(json!({"id": id, "name": name, "input": input})).unwrap()
}
