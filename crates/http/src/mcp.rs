//! `/mcp`: a run's tools over streamable HTTP, for the handshake revisions and the stateless one.
//! It keeps no sessions: the credential names the run.

mod plain_call;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::request::Parts,
    response::{IntoResponse, Response},
    routing::any,
};
use novo_runtime::{CallRequest, CallStatus, Gateway, GatewayError, RunAccess, ToolCall};
use novo_tools::{Effect, ToolSpec};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
        DiscoverResult, Implementation, InitializeRequestParams, InitializeResult, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};

use tracing::{Instrument, Span};

use crate::{ApiError, MAX_BODY_BYTES, extract};

const CALL_ID_KEY: &str = "novo/toolCallId";

type Service = StreamableHttpService<Server, NeverSessionManager>;

/// The bearer credential already defeats DNS rebinding, so any `Host` may carry it through a proxy.
/// Browsers are held to the gateway's own origin, as the protocol demands.
pub(crate) fn router(gateway: &Gateway) -> Router<Gateway> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .disable_allowed_hosts()
        .with_allowed_origins(own_origins(&gateway.settings().public_url))
        .enforce_origin_validation();
    let server = Server(gateway.clone());
    let service = Arc::new(Service::new(move || Ok(server.clone()), Arc::default(), config));
    Router::new()
        .route("/mcp", any(move |State(gateway), request| serve(gateway, service, request)))
}

fn own_origins(public_url: &str) -> Vec<String> {
    let Ok(url) = url::Url::parse(public_url) else { return Vec::new() };
    let (scheme, host) = (url.scheme(), url.host_str().unwrap_or_default());
    let loopback = ["localhost", "127.0.0.1", "[::1]"];
    if loopback.contains(&host) {
        return loopback.map(|host| format!("{scheme}://{host}:*")).into();
    }
    url.port_or_known_default()
        .map(|port| format!("{scheme}://{host}:{port}"))
        .into_iter()
        .collect()
}

async fn serve(
    gateway: Gateway,
    service: Arc<Service>,
    request: Request,
) -> Result<Response, ApiError> {
    let principal = extract::authenticate(&gateway, request.headers()).await?;
    let access = gateway.own_run(&principal).await?;
    let (parts, body) = request.into_parts();
    let body = extract::read_body(body).await?;
    if let Some((envelope, call)) = plain_call::recognise(&parts, &body) {
        return Ok(envelope.answer(result_of(gateway.call_tool(access, call).await)));
    }
    let mut request = Request::from_parts(parts, axum::body::Body::from(body));
    request.extensions_mut().insert(access);
    // The protocol's handlers run in a task of their own.
    request.extensions_mut().insert(Span::current());
    Ok(Box::pin(service.handle(request)).await.into_response())
}

#[derive(Clone)]
struct Server(Gateway);

impl Server {
    async fn instructions(
        &self,
        context: &mut RequestContext<RoleServer>,
    ) -> Result<Option<String>, ErrorData> {
        let instructions = self.0.instructions(&access(context)?).await.map_err(protocol_error)?;
        Ok(Some(instructions).filter(|text| !text.is_empty()))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("novo", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let mut result = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        result.instructions = self.instructions(&mut context).await?;
        Ok(result)
    }

    async fn discover(
        &self,
        mut context: RequestContext<RoleServer>,
    ) -> Result<DiscoverResult, ErrorData> {
        let mut result = DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            self.get_info(),
        );
        (result.instructions, result.cache_scope) =
            (self.instructions(&mut context).await?, CacheScope::Private);
        Ok(result)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        mut context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools(&access(&mut context)?).await.map_err(protocol_error)?;
        let all = ListToolsResult::with_all_items(tools.iter().map(|spec| tool(spec)).collect());
        Ok(ListToolsResult { cache_scope: Some(CacheScope::Private), ..all })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let id = context.meta.get(CALL_ID_KEY).map(serde::Deserialize::deserialize).transpose();
        let id = id.map_err(|fault| {
            ErrorData::invalid_params(format!("`_meta[\"{CALL_ID_KEY}\"]`: {fault}"), None)
        })?;
        let request = CallRequest {
            id: id.flatten(),
            name: request.name.into_owned(),
            input: request.arguments,
        };
        let span =
            context.extensions.get_mut::<Parts>().and_then(|parts| parts.extensions.remove());
        let call = self
            .0
            .call_tool(access(&mut context)?, request)
            .instrument(span.unwrap_or_else(Span::none));
        Ok(result_of(call.await).into())
    }
}

/// One text part: some clients give a model only that, and others would give it the unfenced
/// structured part instead.
fn result_of(call: Result<ToolCall, GatewayError>) -> CallToolResult {
    match call {
        Ok(call) if call.status == CallStatus::Completed => {
            CallToolResult::success(vec![ContentBlock::text(call.text)])
        }
        Ok(call) => CallToolResult::error(vec![ContentBlock::text(call.text)]),
        Err(refusal) => CallToolResult::error(vec![ContentBlock::text(describe(refusal))]),
    }
}

fn access(context: &mut RequestContext<RoleServer>) -> Result<RunAccess, ErrorData> {
    let access = context.extensions.get_mut::<Parts>().and_then(|parts| parts.extensions.remove());
    access.ok_or_else(|| ErrorData::internal_error("the request was not authenticated", None))
}

/// A write carries no hints: the protocol's defaults already assume the worst.
fn tool(spec: &ToolSpec) -> Tool {
    let mut tool =
        Tool::new(spec.name.clone(), spec.description.clone(), spec.input_schema.clone());
    tool.annotations =
        (spec.effect == Effect::Read).then(|| ToolAnnotations::new().read_only(true));
    tool
}

fn describe(error: GatewayError) -> String {
    let ApiError { code, message, .. } = error.into();
    format!("{code}: {message}")
}

fn protocol_error(error: GatewayError) -> ErrorData {
    ErrorData::internal_error(describe(error), None)
}
