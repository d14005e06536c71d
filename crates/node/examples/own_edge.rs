//! A gateway with an edge of its own: `cargo run -p novo-node --example own_edge FOLDER`.
//!
//! `POST /plain/TOOL` calls a tool with the `name=value` lines of its body, and answers in text. The
//! edge only translates. The grant, approvals, the journal and audit apply as on any other route.

use axum::{
    Router,
    body::Body,
    extract::{Path, State},
    http::HeaderMap,
    routing::post,
};
use novo_http::{AgentCaller, ApiError, read_body};
use novo_node::{Addresses, Builder, DataOptions, Node};
use novo_primitives::InvalidField;
use novo_runtime::{CallRequest, Gateway};
use serde_json::{Map, Value};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let folder = std::env::args().nth(1).ok_or_else(|| anyhow::anyhow!("give a data folder"))?;
    let builder = with_plain_calls(Node::builder(DataOptions::in_folder(folder)));
    let server = builder.listen(&Addresses::new(([127, 0, 0, 1], 8787).into())).await?;
    server.serve_until(async { drop(tokio::signal::ctrl_c().await) }).await;
    Ok(())
}

pub(crate) fn with_plain_calls(builder: Builder) -> Builder {
    builder.routes(Router::new().route("/plain/{tool}", post(call)))
}

async fn call(
    State(gateway): State<Gateway>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<String, ApiError> {
    let AgentCaller { principal, access } = AgentCaller::of(&gateway, &headers).await?;
    let body = read_body(&gateway, Some(&principal), body).await?;
    let input = arguments(&body.bytes)
        .ok_or_else(|| InvalidField::new("body", "send `name=value` lines in UTF-8"))?;
    // The body counts against its caller's share of memory for as long as the call runs.
    let access = access.holding(body.room);
    let request = CallRequest { id: None, name, input: Some(input) };
    Ok(gateway.call_tool(access, request).await?.text)
}

fn arguments(body: &[u8]) -> Option<Map<String, Value>> {
    let argument =
        |line: &str| line.split_once('=').map(|(name, value)| (name.into(), value.into()));
    str::from_utf8(body).ok()?.lines().map(argument).collect()
}
