//! What the server says of itself and of its tools: the handshake, discovery and `tools/list`.

use std::sync::Arc;

use axum::http::request::Parts;
use novo_runtime::{Gateway, GatewayError, ModelClient, RunAccess};
use novo_tools::{Effect, ToolSpec};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, DiscoverResult, Implementation, InitializeRequestParams, InitializeResult,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
        ToolAnnotations,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};

use super::describe;

/// rmcp makes several copies of a message, and only a tool call has reason to be large.
const MAX_MESSAGE_BYTES: usize = 512 * 1024;

pub(super) type Service = StreamableHttpService<Server, NeverSessionManager>;

/// It expects each request to carry a [`RunAccess`], and to have had its origin checked.
pub(super) fn service(gateway: &Gateway) -> Service {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_MESSAGE_BYTES)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let server = Server(gateway.clone());
    Service::new(move || Ok(server.clone()), Arc::default(), config)
}

#[derive(Clone)]
pub(super) struct Server(Gateway);

impl Server {
    fn client(&self, context: &mut RequestContext<RoleServer>) -> Result<ModelClient, ErrorData> {
        Ok(self.0.model_client(access(context)?))
    }

    fn instructions(
        &self,
        context: &mut RequestContext<RoleServer>,
    ) -> Result<Option<String>, ErrorData> {
        self.client(context)?.briefing().map(Some).map_err(protocol_error)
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
        result.instructions = self.instructions(&mut context)?;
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
            (self.instructions(&mut context)?, CacheScope::Private);
        Ok(result)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        mut context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.client(&mut context)?.tools().await.map_err(protocol_error)?;
        let all = ListToolsResult::with_all_items(tools.iter().map(|spec| tool(spec)).collect());
        Ok(ListToolsResult { cache_scope: Some(CacheScope::Private), ..all })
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

fn protocol_error(error: GatewayError) -> ErrorData {
    ErrorData::internal_error(describe(error), None)
}
