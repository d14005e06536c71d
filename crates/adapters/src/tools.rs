//! An agent's adapter tools, as one [`ToolFamily`].

mod builtin;
mod cache;
mod call;
mod catalog;
mod deferred;
mod description;
mod discovery;
mod held;
mod http_reply;
pub(crate) mod naming;
mod outages;
mod overflow;
mod present;
mod remote_reply;
mod reply;
mod report;
mod server_list;
mod shape;
mod source;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use novo_primitives::{InvalidField, Name, OrganizationId};
use novo_tools::{ApprovalMode, Call, CallContext, ToolError, ToolFamily, ToolSpec, no_such_tool};
use novo_workspace_tools::WorkspaceTools;
use serde_json::{Map, Value};

pub(crate) use cache::Catalogs;
pub(crate) use catalog::Catalog;
pub use catalog::Skipped;
pub use held::{AcceptTools, HeldTool};
pub(crate) use present::MAX_ERROR_BYTES;
pub use report::{TestError, TestReport};

use self::source::Source;
use crate::{
    AdapterError, AdapterId, Adapters, Artifacts, Attachments, RunLog, adapters::Freshness,
    results::Results,
};

const MAX_SUMMARY_BYTES: usize = 300;

/// The tools of an agent's tool servers and HTTP connections, and those that serve its skills and
/// its result handler.
#[derive(Clone)]
pub struct AdapterTools {
    adapters: Arc<Adapters>,
    attachments: Arc<Attachments>,
    /// Where `export_artifact` finds its files.
    workspace: Option<WorkspaceTools>,
    log: Arc<dyn RunLog>,
}

impl Adapters {
    pub fn tools(
        self: &Arc<Self>,
        attachments: Attachments,
        workspace: Option<WorkspaceTools>,
        log: Arc<dyn RunLog>,
    ) -> AdapterTools {
        AdapterTools { adapters: self.clone(), attachments: attachments.into(), workspace, log }
    }

    /// Checks that the organization has each of `named`, and that no two of them would give their
    /// tools the same names.
    pub async fn check_references(
        &self,
        organization: OrganizationId,
        named: &[AdapterId],
    ) -> Result<(), AdapterError> {
        let mut sources = Vec::new();
        for &id in named {
            let name = self.name_of(organization, id).await?;
            sources.push((id, name.ok_or(AdapterError::NotFound(id))?));
        }
        Ok(check_tool_prefixes(&sources)?)
    }
}

/// Refuses an agent's adapters if the tools of two would have the same names.
pub fn check_tool_prefixes(adapters: &[(AdapterId, Name)]) -> Result<(), InvalidField> {
    let mut prefixes = Vec::new();
    for (id, name) in adapters {
        let (field, kind) = match id {
            AdapterId::ToolServer(_) => ("capabilities.toolServers", naming::TOOL_SERVER),
            AdapterId::HttpConnection(_) => ("capabilities.http", naming::HTTP_CONNECTION),
            _ => continue,
        };
        let prefix = naming::prefix(kind, name);
        if prefixes.contains(&prefix) {
            return Err(InvalidField::new(field, name_clash(&prefix)));
        }
        prefixes.push(prefix);
    }
    Ok(())
}

fn name_clash(prefix: &str) -> String {
    format!("another attached adapter also names its tools `{prefix}*`; rename one of them")
}

impl AdapterTools {
    /// The agent's enabled tool servers and HTTP connections, in the agent's order.
    async fn sources(&self, context: &CallContext) -> Result<Vec<Source>, ToolError> {
        let loads = self
            .attachments
            .tool_sources()
            .map(|(id, _)| self.adapters.source(context.organization, id, Freshness::Recent));
        let mut sources: Vec<Source> = Vec::new();
        for source in join_all(loads).await {
            let source = match source {
                Ok(source) if source.gates().is_enabled => source,
                Ok(_) | Err(AdapterError::NotFound(_)) => continue,
                Err(error) => return Err(error.into()),
            };
            // Attaching refuses a clash, but a later renaming can make one.
            let prefix = source.prefix();
            if sources.iter().any(|earlier| earlier.prefix() == prefix) {
                self.drop_out(context, &source, &name_clash(&prefix)).await;
            } else {
                sources.push(source);
            }
        }
        Ok(sources)
    }

    /// Discovers the sources side by side, so that dead ones cost one short wait between them.
    async fn catalogs(&self, context: &CallContext, sources: &[Source]) -> Vec<Arc<Catalog>> {
        let catalogs = join_all(sources.iter().map(|source| self.catalog(context, source))).await;
        catalogs.into_iter().flatten().collect()
    }

    /// The agent's result handler, if `wants` says that it is used for this.
    fn results(&self, wants: fn(&Artifacts) -> bool) -> Option<Results> {
        let handler = self.attachments.artifacts.filter(wants)?.result_handler_id;
        Some(Results { adapters: self.adapters.clone(), log: self.log.clone(), handler })
    }
}

#[async_trait]
impl ToolFamily for AdapterTools {
    fn may_ask(&self) -> bool {
        self.attachments.tool_sources().any(|(_, mode)| mode != ApprovalMode::Never)
    }

    fn owns(&self, name: &str) -> bool {
        naming::is_imported(name) || builtin::NAMES.contains(&name)
    }

    async fn list(&self, context: &CallContext) -> Vec<Arc<ToolSpec>> {
        let mut specs = self.builtin_specs();
        let sources = self.sources(context).await.unwrap_or_default();
        let (deferred, listed): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|source| source.gates().is_deferred);
        specs.extend(deferred::specs(&deferred));
        for catalog in self.catalogs(context, &listed).await {
            specs.extend(catalog.specs());
        }
        specs
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        if !naming::is_imported(name) {
            return self.bind_builtin(context, name, input);
        }
        let sources = self.sources(context).await?;
        let source = sources.into_iter().find(|source| name.starts_with(&source.prefix()));
        self.bind_imported(context, source.ok_or_else(|| no_such_tool(name))?, name, input).await
    }

    fn resolve_alias(&self, name: &mut String, input: &mut Map<String, Value>) {
        deferred::resolve(name, input);
    }
}
