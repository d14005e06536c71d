//! What the server says of itself and of its tools: the handshake, discovery and `tools/list`.

use std::sync::Arc;

use axum::http::request::Parts;
use novo_runtime::{Gateway, GatewayError, ModelClient, RunAccess};
use novo_tools::{Effect, ToolSpec};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, DiscoverResult, Implementation, InitializeRequestParams, InitializeResult,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        SubscriptionFilter, Tool, ToolAnnotations,
    },
    service::{RequestContext, SubscriptionContext},
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};

use super::{changes::Changes, describe};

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

    /// The instructions and the capabilities, which both depend on the run.
    fn introduction(
        &self,
        context: &mut RequestContext<RoleServer>,
    ) -> Result<(Option<String>, ServerCapabilities), ErrorData> {
        let client = self.client(context)?;
        let capabilities = if client.tools_may_change() {
            self.get_info().capabilities
        } else {
            ServerCapabilities::builder().enable_tools().build()
        };
        Ok((Some(client.briefing().map_err(protocol_error)?), capabilities))
    }

    fn changes(&self, context: &RequestContext<RoleServer>) -> Option<Changes> {
        let parts = context.extensions.get::<Parts>()?;
        Changes::open(&self.0, parts.extensions.get::<RunAccess>()?.clone(), parts.headers.clone())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("novo", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let mut result = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        (result.instructions, result.capabilities) = self.introduction(&mut context)?;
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
        (result.instructions, result.capabilities) = self.introduction(&mut context)?;
        result.cache_scope = CacheScope::Private;
        Ok(result)
    }

    /// rmcp narrows it to what the capabilities offer.
    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let is_wanted = context.accepted().tools_list_changed == Some(true);
        let changes = is_wanted.then(|| self.changes(context.request_context())).flatten();
        let Some(mut changes) = changes else { return Ok(()) };
        let announce = async {
            while changes.next_change().await.is_some()
                && context.sink().notify_tool_list_changed().await.is_ok()
            {}
        };
        tokio::select! {
            () = announce => {}
            () = context.cancelled() => {}
        }
        Ok(())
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
