//! The events and the audit entry of a call.

use novo_grants::RepositoryName;
use novo_journal::CallId;
use novo_primitives::{ActionId, ApprovalId, StandingApprovalId};
use novo_tools::{Call, Effect, ErrorCode, Media, ToolError, visible};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{CallStatus, Calling, ToolCall, answer::Answer};
use crate::{AuditEntry, AuditKind, DecidingRule, Event, GatewayError, JournalledOutput, NewEvent};

/// A caller can name any tool; the records keep this much of the name.
const MAX_NAME_BYTES: usize = 128;
/// Even a refused call leaves an event, so a caller could otherwise fill the database with input.
const MAX_EVENT_INPUT_BYTES: usize = 64 * 1024;

/// What is learned about a call on its way.
pub(super) struct Trace {
    pub(super) id: CallId,
    repository: Option<RepositoryName>,
    effect: Option<Effect>,
    pub(super) rule: Option<DecidingRule>,
    is_announced: bool,
    is_answered: bool,
}

impl Trace {
    pub(super) fn note_bound(&mut self, call: &Call) {
        let (effect, repository) = match call {
            Call::Read(read) => (read.effect, &read.repository),
            Call::Write(write) => (write.effect, &write.repository),
        };
        self.effect = Some(effect);
        self.repository = repository.as_ref().map(|repository| repository.name.clone());
    }
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct InputEvent<'a> {
    tool_call_id: &'a CallId,
    tool_name: &'a str,
    input: Option<&'a RawValue>,
    /// In place of an input that is too long to keep.
    input_bytes: Option<usize>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AnswerEvent<'a> {
    tool_call_id: &'a CallId,
    tool_name: &'a str,
    status: CallStatus,
    output: Option<&'a RawValue>,
    error: Option<&'a ToolError>,
    error_text: Option<&'a str>,
    approval_id: Option<ApprovalId>,
    standing_approval_id: Option<StandingApprovalId>,
    action_id: Option<ActionId>,
    replayed: bool,
}

impl Calling {
    pub(super) fn trace(&self) -> Trace {
        let id = self
            .given_id
            .clone()
            .or_else(|| self.resumed_id.clone())
            .unwrap_or_else(|| CallId::derived(self.gateway.ambient().random_bytes()));
        Trace {
            id,
            repository: None,
            effect: None,
            rule: None,
            is_announced: false,
            is_answered: false,
        }
    }

    /// Emits the call's first event. A write without an id does so once it knows which call it is.
    pub(super) fn announce(&self, trace: &mut Trace) {
        if !std::mem::replace(&mut trace.is_announced, true) {
            let bytes = self.input.get().len();
            let is_kept = bytes <= MAX_EVENT_INPUT_BYTES;
            let event = InputEvent {
                tool_call_id: &trace.id,
                tool_name: &self.shown_name(),
                input: is_kept.then_some(&self.input),
                input_bytes: (!is_kept).then_some(bytes),
            };
            self.emit(Event::INPUT, None, None, &event);
        }
    }

    /// Ends the call's record, unless its write's settlement has.
    pub(super) async fn record(self, mut trace: Trace, answer: Answer) -> ToolCall {
        if !trace.is_answered {
            self.put_on_record(&mut trace, &answer);
            if answer.action_id.is_some() || answer.approval_id.is_some() {
                self.gateway.0.recorder.flush().await;
            }
        }
        let Answer {
            status,
            output,
            text,
            media,
            error,
            approval_id,
            standing_approval_id,
            action_id,
            replayed,
            ..
        } = answer;
        let error_code = error.as_ref().map(|error| error.code);
        self.gateway.0.metrics.count_call(&self.name, status, error_code, replayed);
        ToolCall {
            id: trace.id,
            name: self.name,
            status,
            output,
            text,
            media,
            error,
            approval_id,
            standing_approval_id,
            action_id,
            replayed,
        }
    }

    /// Adds the call's last event and its audit entry.
    pub(super) fn put_on_record(&self, trace: &mut Trace, answer: &Answer) {
        self.announce(trace);
        trace.is_answered = true;
        let &Answer { status, approval_id, standing_approval_id, action_id, replayed, .. } = answer;
        let (output, error) = (answer.output.as_deref(), answer.error.as_ref());
        let kind = match status {
            CallStatus::Completed => "tool-output-available",
            CallStatus::AwaitingApproval => "tool-approval-request",
            CallStatus::Denied => "tool-output-denied",
            CallStatus::Failed | CallStatus::OutcomeUnknown => "tool-output-error",
        };
        // An answer that has an action has that action's output, if it has any.
        let journalled = action_id.zip(output).map(|(action, output)| JournalledOutput {
            action,
            bytes: output.get().len() + Media::bytes_of(&answer.media),
        });
        let event = AnswerEvent {
            tool_call_id: &trace.id,
            tool_name: &self.shown_name(),
            status,
            output: if journalled.is_some() { Some(RawValue::NULL) } else { output },
            error,
            error_text: error.map(|error| error.message.as_str()),
            approval_id,
            standing_approval_id,
            action_id,
            replayed,
        };
        self.emit(kind, Some(trace.id.clone()), journalled, &event);
        self.gateway.0.recorder.audit(AuditEntry {
            error_code: error.map(|error| error.code),
            approval_id,
            standing_approval_id,
            decided_by: answer.decided_by,
            action_id,
            replayed: replayed.then_some(true),
            url: answer.url.clone(),
            exit_code: answer.exit_code,
            ..self.audit_entry(trace, status)
        });
    }

    pub(super) fn record_refusal(&self, trace: &Trace, error: &GatewayError) {
        let is_conflict = matches!(error, GatewayError::IdempotencyConflict(_));
        let error_code =
            Some(if is_conflict { ErrorCode::InvalidInput } else { ErrorCode::ToolNotAvailable });
        self.gateway
            .0
            .recorder
            .audit(AuditEntry { error_code, ..self.audit_entry(trace, CallStatus::Failed) });
    }

    pub(super) fn shown_name(&self) -> std::borrow::Cow<'_, str> {
        visible(&self.name, MAX_NAME_BYTES)
    }

    fn emit(
        &self,
        kind: &'static str,
        answers: Option<CallId>,
        journalled: Option<JournalledOutput>,
        fields: &impl Serialize,
    ) {
        let run = &self.access.state.run;
        self.gateway.0.recorder.event(NewEvent {
            organization: run.organization,
            run: run.id,
            kind,
            answers,
            fields: to_raw_value(fields).expect("events are plain JSON data"),
            journalled,
            at: self.gateway.ambient().now(),
        });
    }

    fn audit_entry(&self, trace: &Trace, status: CallStatus) -> AuditEntry {
        let run = &self.access.state.run;
        AuditEntry {
            status: Some(<&str>::from(status).to_owned()),
            key_id: Some(self.access.key),
            config_version: Some(self.toolset.agent.config_version),
            tool_call_id: Some(trace.id.clone()),
            repository: trace.repository.clone(),
            effect: trace.effect,
            rule: trace.rule.clone(),
            ..self
                .gateway
                .records()
                .entry(run.organization, AuditKind::ToolCall, &self.shown_name())
                .of_run(run)
        }
    }
}
