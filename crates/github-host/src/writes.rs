//! Mutations and REST writes. None is ever forwarded: each becomes calls of the typed tools.

use std::slice;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use novo_api_boundary::writes::{Call, DELETE_BRANCH, Done, Facts, Placed, RestReply, Write};
use novo_journal::{CallId, Verdict};
use novo_runtime::{CallRequest, CallStatus, GatewayError, ToolCall};
use novo_tool_catalog::github::Look;
use novo_tools::{Audience, ErrorCode, RETRY_OF, ToolError};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{caller::Caller, failure::Failure, rest};

/// Of 100 review threads each.
const MAX_LOOKUP_PAGES: usize = 20;

pub(crate) async fn mutation(caller: &Caller, write: Write) -> Result<Response, Failure> {
    let done = perform(caller, write).await?;
    let mut reply = done.graphql(None);
    if reply.is_none()
        && let Some(lookup) = done.id_lookup()
        && let Ok(found) =
            caller.github.read(slice::from_ref(done.placed.repository()), &lookup).await
    {
        reply = done.graphql(Done::node_id(&found).as_deref());
    }
    let unread = || {
        let message = "it is done, but GitHub did not give its id. Run the same command again";
        ToolError::new(ErrorCode::GithubUnavailable, message)
    };
    Ok(Json(reply.ok_or_else(unread)?).into_response())
}

pub(crate) async fn rest(caller: &Caller, write: Write) -> Result<Response, Failure> {
    let done = perform(caller, write).await?;
    let RestReply { status, whole, body } = done.rest().ok_or(GatewayError::Interrupted)?;
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::OK);
    // The whole object is a read like any other. Without it the write has still succeeded.
    if let Some((path, query)) = whole.as_deref().map(|it| it.split_once('?').unwrap_or((it, "")))
        && let Ok(read) = rest::read(caller, path, query, "", Look::Glimpse).await
    {
        return Ok((status, read).into_response());
    }
    Ok(match body {
        Some(body) => (status, Json(body)).into_response(),
        None => status.into_response(),
    })
}

/// One write on its way.
pub(crate) struct Writing<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) placed: Placed,
    pub(crate) facts: Facts,
    /// All its calls share one wait for approvals.
    deadline: Instant,
}

/// A call that has completed.
pub(crate) struct Sent {
    pub(crate) id: CallId,
    pub(crate) output: Value,
}

async fn perform(caller: &Caller, write: Write) -> Result<Done, Failure> {
    let deadline = Instant::now() + caller.host.gateway.settings().approval_wait;
    let (placed, facts) = prepare(caller, write).await?;
    let writing = Writing { caller, placed, facts, deadline };
    let seen = writing.seen_head().await?;
    let calls = writing.placed.calls(&writing.facts, seen.as_deref())?;
    let output = writing.send_as_part_of_command(&calls).await?;
    Ok(Done { placed: writing.placed, facts: writing.facts, output })
}

/// A write that needs no call has still read from GitHub, and its success says what holds there.
async fn prepare(caller: &Caller, write: Write) -> Result<(Placed, Facts), Failure> {
    let mut prepared = None;
    let read = async {
        let node = match write.node_id() {
            Some(id) => Some(caller.locate(id).await?),
            None => None,
        };
        let placed = write.place(&caller.github, node)?;
        let (repository, facts) = (placed.repository(), look_up(caller, &placed).await?);
        let has_turned = caller.github.has_turned_private(Some(repository));
        let source = if has_turned { Audience::Private } else { Audience::of(repository) };
        prepared = Some((placed, facts));
        Ok::<_, ToolError>(source)
    };
    caller.host.gateway.calls().note_preparation(&caller.access, read).await?;
    Ok(prepared.ok_or(GatewayError::Interrupted)?)
}

async fn look_up(caller: &Caller, placed: &Placed) -> Result<Facts, ToolError> {
    let (mut facts, mut after) = (Facts::default(), None::<String>);
    for _ in 0..MAX_LOOKUP_PAGES {
        let Some(request) = placed.lookup(after.as_deref()) else { break };
        let response = caller.github.read(slice::from_ref(placed.repository()), &request).await?;
        facts = placed.facts(&response)?;
        after = placed.next_page(&facts);
        if after.is_none() {
            break;
        }
    }
    Ok(facts)
}

impl Writing<'_> {
    /// The head that the thread last saw, if the write needs one and names none.
    async fn seen_head(&self) -> Result<Option<String>, ToolError> {
        let Some(head) = self.placed.unnamed_head(&self.facts) else { return Ok(None) };
        let (github, context) = (&self.caller.github, self.caller.context());
        let (repository, sha) = (self.placed.repository().id, head.sha.to_owned());
        let is_own = match head.branch {
            Some(branch) => github.has_pushed(&context, repository, branch, &sha).await?,
            None => false,
        };
        let look = if is_own { Look::Inspection(sha) } else { Look::Glimpse(sha) };
        github.note_look(&context, repository, head.number, look).await
    }

    /// Makes the calls in order, and gives the last one's output.
    pub(crate) async fn send_all(&self, calls: &[Call]) -> Result<Value, Failure> {
        let mut output = Value::Null;
        for call in calls {
            output = self.send(call, None).await?.output;
        }
        Ok(output)
    }

    /// Makes one call. With the id of an earlier one, it replays that.
    pub(crate) async fn send(&self, call: &Call, id: Option<CallId>) -> Result<Sent, Failure> {
        let mut input = call.input.clone();
        input.insert("repository".into(), json!(self.placed.repository().name));
        let request =
            |input| CallRequest { id: id.clone(), name: call.tool.to_owned(), input: Some(input) };
        let mut answer = self.until_decided(request(input.clone())).await?;
        // This caller cannot name a write to retry. Repeating one that was ruled out means that.
        let verdict = answer.error.as_ref().and_then(|error| error.details.get("verdict"));
        if verdict == Some(&json!(Verdict::NotFound)) {
            input.insert(RETRY_OF.into(), json!(answer.action_id));
            answer = self.until_decided(request(input)).await?;
        }
        if answer.status != CallStatus::Completed {
            return Err(self.failure(call, answer));
        }
        let output = json!(answer.output);
        // `gh` would print nothing of it, and report success.
        if output.get("notApplied").is_some() {
            return Err(Failure::new(StatusCode::UNPROCESSABLE_ENTITY, "not_applied", answer.text));
        }
        Ok(Sent { output, id: answer.id })
    }

    async fn until_decided(&self, request: CallRequest) -> Result<ToolCall, GatewayError> {
        let (gateway, access) = (&self.caller.host.gateway, self.caller.access.clone());
        let patience = self.deadline.saturating_duration_since(Instant::now());
        let call = |access| gateway.call_tool(access, request.clone());
        gateway.calls().call_until_decided(access, patience, call, |_| {}).await
    }

    fn failure(&self, call: &Call, answer: ToolCall) -> Failure {
        let again = match call.input.get("branch").and_then(Value::as_str) {
            // Once the pull request is merged or closed, `gh` skips this step.
            Some(branch) if call.tool == DELETE_BRANCH => {
                format!("run `git push origin --delete {branch}`")
            }
            _ => "run the same command again".to_owned(),
        };
        let Some(mut error) = answer.error else {
            let Some(approval) = answer.approval_id else {
                return GatewayError::Interrupted.into();
            };
            let url = self.caller.host.gateway.approval_url(approval);
            let message = format!(
                "{} is waiting for approval, and has not been sent. A person can approve it at \
                 {url} . Tell the user; once it is approved, {again}",
                call.tool
            );
            return Failure::new(StatusCode::FORBIDDEN, "awaiting_approval", message);
        };
        if answer.status == CallStatus::OutcomeUnknown {
            error.message = format!(
                "{} To have the gateway check, {again}: that repeats nothing",
                error.message
            );
        }
        match error.code {
            // `gh` knows these words, and takes them for success.
            ErrorCode::GithubNotFound if call.tool == DELETE_BRANCH => {
                let status = StatusCode::UNPROCESSABLE_ENTITY;
                Failure::new(status, error.code.into(), "Reference does not exist")
            }
            _ => self.placed.explain(call, error).into(),
        }
    }
}
