use std::sync::Arc;

use axum::{Json, extract::State};
use novo_journal::CallId;
use novo_primitives::{AgentId, ExposeSecret, InvalidField, Name, Page, PersonId, RunId, ThreadId};
use novo_runtime::{
    CallRequest, CallSummary, Gateway, NewRun, OpenedRun, Run, RunFilter, ToolCall,
};
use novo_tools::ToolSpec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError,
    extract::{Body, Caller, Id, Listing, OfRun, Query},
    reply::{Created, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("POST /v1/runs", "runs.create", "Open a run, and get its token", create)
        .add("GET /v1/runs", "runs.list", "List runs", list)
        .add("GET /v1/runs/{id}", "runs.get", "Read a run", get)
        .add("POST /v1/runs/{id}/complete", "runs.complete", "End a run and its token", complete)
        .add("POST /v1/runs/{id}/cancel", "runs.cancel", "End a run that did not finish", cancel)
        .add("GET /v1/runs/{id}/tools", "runs.tools", "List a run's tools", tools)
        .add("POST /v1/runs/{id}/tool-calls", "runs.callTool", "Call a tool", call_tool)
        .add(
            "GET /v1/runs/{id}/tool-calls",
            "runs.listToolCalls",
            "List a run's calls, oldest first",
            past_calls,
        )
        .add(
            "GET /v1/runs/{id}/tool-calls/{callId}",
            "runs.getToolCall",
            "Read what last became of a call",
            past_call,
        )
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreatedRun {
    #[serde(flatten)]
    run: Run,
    /// Lists and calls this run's tools, and nothing else. It cannot be read again.
    token: String,
    mcp_url: String,
    /// The agent's context, then the repository's instruction file.
    instructions: String,
    band: Option<Name>,
}

async fn create(
    State(gateway): State<Gateway>,
    Caller(caller): Caller,
    Body(new, _room): Body<NewRun>,
) -> Result<Created<CreatedRun>, ApiError> {
    let OpenedRun { run, token, instructions, band } =
        gateway.identity().open_run(&caller, new).await?;
    let mcp_url = format!("{}/mcp", gateway.settings().public_url);
    Ok(Created(CreatedRun {
        run,
        token: token.expose_secret().to_owned(),
        mcp_url,
        instructions,
        band,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[expect(clippy::struct_field_names, reason = "they are the query's parameters")]
struct Filter {
    agent_id: Option<AgentId>,
    thread_id: Option<ThreadId>,
    person_id: Option<PersonId>,
}

async fn list(
    State(gateway): State<Gateway>,
    Caller(caller): Caller,
    Listing(page, filter): Listing<RunId, Filter>,
) -> Reply<List<Run>> {
    let filter = RunFilter {
        agent: filter.agent_id,
        thread: filter.thread_id,
        person: filter.person_id,
        is_of_keys: false,
    };
    Ok(List::of(gateway.identity().runs(&caller, filter, page).await?, |run| run.id))
}

async fn get(State(gateway): State<Gateway>, OfRun(access): OfRun) -> Reply<Run> {
    Ok(Json(gateway.identity().run(&access).await?))
}

async fn complete(
    State(gateway): State<Gateway>,
    Caller(caller): Caller,
    Id(id): Id<RunId>,
) -> Reply<Run> {
    Ok(Json(gateway.identity().complete_run(&caller, id).await?))
}

async fn cancel(
    State(gateway): State<Gateway>,
    Caller(caller): Caller,
    Id(id): Id<RunId>,
) -> Reply<Run> {
    Ok(Json(gateway.identity().cancel_run(&caller, id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ToolPage {
    /// Left out, the list is whole.
    #[schemars(with = "Option<std::num::NonZeroUsize>")]
    limit: Option<String>,
    cursor: Option<String>,
}

async fn tools(
    State(gateway): State<Gateway>,
    OfRun(access): OfRun,
    Query(page): Query<ToolPage>,
) -> Reply<List<Arc<ToolSpec>>> {
    let limit = page.limit.map(|limit| limit.parse::<std::num::NonZeroUsize>()).transpose();
    let limit = limit.map_err(|fault| InvalidField::new("limit", fault))?;
    let mut items = gateway.calls().tools(&access).await?;
    if let Some(cursor) = page.cursor {
        let last = items.iter().position(|tool| tool.name == cursor);
        items.drain(
            ..=last
                .ok_or_else(|| InvalidField::new("cursor", "the list has changed; start again"))?,
        );
    }
    let has_more = limit.is_some_and(|limit| items.len() > limit.get());
    items.truncate(limit.map_or(usize::MAX, usize::from));
    Ok(List::of(Page { items, has_more }, |tool| tool.name.clone()))
}

async fn call_tool(
    State(gateway): State<Gateway>,
    OfRun(access): OfRun,
    Body(request, room): Body<CallRequest>,
) -> Reply<ToolCall> {
    Ok(Json(gateway.call_tool(access.holding(room), request).await?))
}

async fn past_calls(
    State(gateway): State<Gateway>,
    OfRun(access): OfRun,
    Listing(page, _): Listing<u32>,
) -> Reply<List<CallSummary>> {
    Ok(List::keyed(gateway.records().past_calls(&access, page).await?))
}

async fn past_call(
    State(gateway): State<Gateway>,
    OfRun(access): OfRun,
    Id(call): Id<CallId>,
) -> Reply<CallSummary> {
    Ok(Json(gateway.records().past_call(&access, call).await?))
}
