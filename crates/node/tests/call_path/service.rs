//! A tool family for a service that keeps notes and has one switch.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use novo_primitives::ManualClock;
use novo_signing::Digest;
use novo_tools::{
    Action, ApprovalMode, Audience, Call, CallContext, Disclosure, ErrorCode, Finding, Outcome,
    Plan, Read, Repeat, ToolError, ToolFamily, ToolSpec, Write, WriteSteps,
};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

/// What the service does with the next write.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Fate {
    #[default]
    Applied,
    Refused,
    /// It is applied, and its reply is lost.
    Unanswered,
    Lost,
}

#[derive(Default)]
pub(crate) struct State {
    /// The text of each call that took effect.
    pub(crate) applied: Vec<String>,
    pub(crate) next: Fate,
    pub(crate) is_on: bool,
    /// Where writes go. Only their request says so, and not their summary.
    pub(crate) address: u8,
    /// Whether the address changes while the next write waits a minute for its pace.
    pub(crate) moves_while_pacing: bool,
    /// The same, while the rest of its plan is read.
    pub(crate) moves_while_planning: bool,
    /// What each plan says of itself.
    pub(crate) plans: Plans,
}

#[derive(Default, PartialEq, Eq)]
pub(crate) enum Plans {
    #[default]
    CanGoStale,
    StayGood,
}

#[derive(Clone)]
pub(crate) struct Service {
    pub(crate) mode: ApprovalMode,
    pub(crate) state: Arc<Mutex<State>>,
    pub(crate) clock: Arc<ManualClock>,
}

#[async_trait]
impl ToolFamily for Service {
    fn owns(&self, name: &str) -> bool {
        ["note", "switch_on", "read_secret", "search"].contains(&name)
    }

    async fn list(&self, _: &CallContext) -> Vec<Arc<ToolSpec>> {
        Vec::new()
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let text = input["text"].as_str().unwrap().to_owned();
        let is_switch = name == "switch_on";
        let steps = Steps { service: self.clone(), context: context.clone(), text, is_switch };
        let reply = context.text().reply(&json!({}));
        Ok(match name {
            "read_secret" => {
                Call::Read(Read { source: Audience::Private, ..Read::new(async { Ok(reply) }) })
            }
            "search" => {
                let disclosure =
                    Disclosure { input, summary: "Search".into(), request: Digest::of("search") };
                let read = Read::new(async move {
                    steps.service.state.lock().applied.push(steps.text);
                    Ok(reply)
                });
                Call::Read(Read { disclosure: Some(disclosure.into()), ..read })
            }
            _ => {
                let repeat = if is_switch { Repeat::SetsState } else { Repeat::Duplicates };
                Call::Write(Write { approval: self.mode, repeat, ..Write::new(input, steps) })
            }
        })
    }

    async fn prove(&self, context: &CallContext, action: &Action) -> Result<Finding, ToolError> {
        let is_there =
            self.state.lock().applied.iter().any(|text| action.intent.call.input["text"] == **text);
        Ok(Finding::of_state(is_there, || context.text().reply(&json!({}))))
    }
}

struct Steps {
    service: Service,
    context: CallContext,
    text: String,
    is_switch: bool,
}

#[async_trait]
impl WriteSteps for Steps {
    async fn still_holds(&mut self, _: &Action) -> Result<Option<bool>, ToolError> {
        Ok(Some(self.service.state.lock().is_on))
    }

    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        let request = Some(Digest::of([self.service.state.lock().address]));
        self.move_if(|state| &mut state.moves_while_planning);
        let summary = format!("Send {}", self.text);
        let can_go_stale = self.service.state.lock().plans == Plans::CanGoStale;
        let ready = async move {
            self.move_if(|state| &mut state.moves_while_pacing);
            Ok(async move { self.send() })
        };
        Ok(Plan { request, can_go_stale, ..Plan::after(summary, ready) })
    }
}

impl Steps {
    fn move_if(&self, flag: fn(&mut State) -> &mut bool) {
        let mut state = self.service.state.lock();
        if std::mem::take(flag(&mut state)) {
            state.address += 1;
            self.service.clock.advance(Duration::from_mins(1));
        }
    }

    fn send(&self) -> Outcome {
        let mut state = self.service.state.lock();
        let fate = std::mem::take(&mut state.next);
        if matches!(fate, Fate::Applied | Fate::Unanswered) {
            state.applied.push(self.text.clone());
            state.is_on |= self.is_switch;
        }
        match fate {
            Fate::Applied => Outcome::Completed(self.context.text().reply(&json!({}))),
            Fate::Refused => Outcome::Failed(ToolError::new(ErrorCode::ToolFailed, "refused")),
            Fate::Unanswered | Fate::Lost => Outcome::Unknown { cause: "silence".into() },
        }
    }
}
