//! Reading all pages of a server's tool list.

use std::collections::HashSet;

use http::HeaderMap;
use novo_adapters::{Failure, MAX_REPLY_BYTES, RemoteTool, ServerFailure};
use serde_json::{Value, json};

use super::{McpSession, exchange::Request, headers};

const MAX_TOOLS: usize = 10_000;
const MAX_LIST_PAGES: usize = 100;

impl McpSession {
    pub(super) async fn list_tools(
        &self,
        credential: &HeaderMap,
    ) -> Result<Vec<RemoteTool>, ServerFailure> {
        let is_stateless = self.negotiated().await.is_stateless();
        let (mut tools, mut params, mut bytes) = (Vec::<RemoteTool>::new(), json!({}), 0);
        let (mut cursors, mut names) = (HashSet::<String>::new(), HashSet::<String>::new());
        for _ in 0..MAX_LIST_PAGES {
            let request = Request::new("tools/list", &params, credential);
            let mut page = self.request(request).await?.result()?;
            bytes += page.to_string().len();
            let Value::Array(entries) = page["tools"].take() else {
                let cause = "its answer to `tools/list` is not a list of tools";
                return Err(Failure::NotDone(cause.into()).into());
            };
            let (known, is_empty) = (tools.len(), entries.is_empty());
            let listed = entries.into_iter().take(MAX_TOOLS + 1);
            let listed = listed.map(|entry| tool(entry, is_stateless));
            tools.extend(listed.filter(|tool| !names.contains(&tool.name)));
            names.extend(tools[known..].iter().map(|tool| tool.name.clone()));
            if tools.len() > MAX_TOOLS || bytes > MAX_REPLY_BYTES {
                break;
            }
            // A server that ignores the cursor, or goes round in a circle, has shown all it has.
            let is_moving = is_empty || tools.len() > known;
            match page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) {
                Some(cursor) if is_moving && cursors.insert(cursor.to_owned()) => {
                    params = json!({"cursor": cursor});
                }
                _ => return Ok(tools),
            }
        }
        let limits =
            format!("{MAX_TOOLS} tools, {MAX_LIST_PAGES} pages or {MAX_REPLY_BYTES} bytes");
        Err(Failure::NotDone(format!("its tool list is over {limits}")).into())
    }
}

/// A faulty entry costs only its own tool.
fn tool(entry: Value, is_stateless: bool) -> RemoteTool {
    let name = entry["name"].as_str().unwrap_or_default().to_owned();
    let fault = match serde_json::from_value::<RemoteTool>(entry) {
        Ok(tool)
            if !is_stateless || headers::are_valid(&tool.input_schema, &mut HashSet::new()) =>
        {
            return tool;
        }
        Ok(_) => "an `x-mcp-header` in its schema is not a distinct header's name on a plain value",
        Err(_) => "its name or its description is not a string",
    };
    RemoteTool { name, fault: Some(fault), ..RemoteTool::default() }
}
