//! Against the official SDK's server, which checks headers and metadata strictly.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        SessionManager, StreamableHttpServerConfig, StreamableHttpService,
        session::local::LocalSessionManager,
    },
};

use serde_json::json;

use super::*;
use crate::testing::{client, serve};

#[derive(Clone)]
struct Echo;

fn tool(name: &str) -> Tool {
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    let schema = json!({"type": "object", "properties": {"region": region}});
    serde_json::from_value(json!({"name": name, "inputSchema": schema})).unwrap()
}

impl ServerHandler for Echo {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        Some(tool(name))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let is_first = page.and_then(|page| page.cursor).is_none();
        let mut page =
            ListToolsResult::with_all_items(vec![tool(if is_first { "echo" } else { "refuse" })]);
        page.next_cursor = is_first.then(|| "more".into());
        Ok(page)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name == "refuse" {
            return Err(ErrorData::invalid_params("not today", None));
        }
        let version = &context.extensions.get::<http::request::Parts>().unwrap().headers["mcp-protocol-version"];
        Ok(CallToolResult::structured(
            json!({"arguments": call.arguments, "version": version.to_str().unwrap()}),
        )
        .into())
    }
}

async fn server() -> (Url, Arc<LocalSessionManager>) {
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(
        || Ok(Echo),
        sessions.clone(),
        StreamableHttpServerConfig::default(),
    );
    (serve(axum::Router::new().fallback_service(service)).await, sessions)
}

async fn call(session: &dyn ToolServerSession, tool: &RemoteTool) -> RemoteResult {
    let arguments = Map::from_iter([("region".to_owned(), json!(" Zürich"))]);
    session.call(tool, &arguments, &HeaderMap::new(), Duration::from_mins(1)).await.unwrap()
}

async fn connect(
    url: &Url,
    pinned: Option<ProtocolVersion>,
) -> (Arc<dyn ToolServerSession>, Vec<RemoteTool>) {
    let session = client().connect(url, pinned, &HeaderMap::new()).await.unwrap();
    let tools = session.tools(&HeaderMap::new()).await.unwrap();
    (session, tools)
}

#[tokio::test]
async fn every_revision_lists_all_pages_and_calls() {
    use ProtocolVersion::*;
    let (url, _) = server().await;
    for pinned in [None, Some(July2026), Some(November2025), Some(June2025), Some(March2025)] {
        let (session, tools) = connect(&url, pinned).await;
        let RemoteResult::Returned(result) = call(&*session, &tools[0]).await else {
            panic!("{pinned:?}")
        };
        let expected =
            json!({"arguments": {"region": " Zürich"}, "version": pinned.unwrap_or(July2026)});
        assert_eq!(result["structuredContent"], expected);
        assert_eq!(call(&*session, &tools[1]).await, RemoteResult::Declined("not today".into()));
    }
}

#[tokio::test]
async fn a_forgotten_session_is_renewed_and_a_finished_one_is_closed() {
    let (url, sessions) = server().await;
    let pinned = Some(ProtocolVersion::June2025);
    let (session, tools) = connect(&url, pinned).await;
    let id = sessions.sessions.read().await.keys().next().unwrap().clone();
    sessions.close_session(&id).await.unwrap();

    let RemoteResult::Returned(result) = call(&*session, &tools[0]).await else {
        panic!("declined")
    };
    assert_eq!(result["structuredContent"]["version"], json!(pinned));
    drop(session);
    let closed = async {
        while !sessions.sessions.read().await.is_empty() {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), closed).await.unwrap();
}

#[tokio::test]
async fn a_web_page_is_reported_as_not_mcp() {
    let url = serve(axum::Router::new().fallback(async || "<html>")).await;
    let failure = client().connect(&url, None, &HeaderMap::new()).await.err().unwrap();
    assert!(failure.to_string().contains("not MCP"));
}
