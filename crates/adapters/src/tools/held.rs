//! Holds back a tool that its server was not attached with, or whose description or schema has
//! changed since, until an admin accepts the difference.

mod register;

use std::{collections::HashSet, sync::atomic::Ordering, time::Duration};

use futures_util::future::join_all;
use novo_primitives::{OrganizationId, StoreError, ToolServerId};
use novo_signing::Digest;
use novo_tools::{CallContext, ErrorCode, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub(super) use self::register::Definition;
use self::register::Register;
use super::{
    AdapterTools, catalog::Catalog, description::compute, discovery::Asking, naming, source::Source,
};
use crate::{
    AdapterError, AdapterEvent, AdapterId, Adapters, DocumentChange, ToolServer,
    adapters::Freshness, resource::Loaded,
};

/// How long saving an agent waits for a new server's tools.
const ATTACH_TIME: Duration = Duration::from_secs(3);
const MAX_NAMED_IN_EVENT: usize = 100;

/// A new or changed tool, which no agent gets until an admin accepts it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct HeldTool {
    /// Its name after `mcp__SERVER__`, where a long one is shortened further.
    pub name: String,
    /// From the accepted description and schema to the present ones, as a unified diff.
    pub diff: String,
    /// Names exactly this change. Send it to accept it.
    pub digest: String,
}

/// Accepts changes that an admin has seen.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptTools {
    /// The `digest` of each held tool to accept.
    pub digests: Vec<String>,
}

impl Adapters {
    /// What a server's latest listing has changed. It does not ask the server.
    pub async fn held_tools(
        &self,
        organization: OrganizationId,
        id: ToolServerId,
    ) -> Result<Vec<HeldTool>, AdapterError> {
        if self.read::<ToolServer>(organization, id).await?.config.trusted {
            return Ok(Vec::new());
        }
        let stored = self.store.document(organization, id.into()).await?;
        Ok(compute(move || Register::parse(stored.as_deref()).map(|all| all.held())).await?)
    }

    /// Accepts all of the changes or, if one is no longer the latest, none. Names the tools that
    /// this released.
    pub async fn accept_tools(
        &self,
        organization: OrganizationId,
        id: ToolServerId,
        AcceptTools { digests }: AcceptTools,
    ) -> Result<Vec<String>, AdapterError> {
        self.read::<ToolServer>(organization, id).await?;
        let accept = move |register: &mut Register| register.accept(&digests);
        let released = self.edit_register(organization, id.into(), accept).await?;
        let released = released.ok_or(AdapterError::ToolChangedAgain)?;
        if released.is_empty() {
            return Ok(released);
        }
        // A new version makes every run on every node list the tools again.
        let server = self.read::<ToolServer>(organization, id).await?;
        match self.write(organization, server, DocumentChange::Keep).await {
            Ok(_) | Err(AdapterError::Stale) => Ok(released),
            Err(error) => Err(error),
        }
    }

    /// Records the tools of the servers that are attached for the first time. For one that does
    /// not answer now, the first run that lists it does so.
    pub async fn note_attached(&self, organization: OrganizationId, named: &[AdapterId]) {
        let record = |id: AdapterId| async move {
            let source = self.source(organization, id, Freshness::Current).await.ok()?;
            let gates = source.gates();
            let is_wanted = gates.is_enabled
                && !gates.is_trusted
                && !self.catalogs.hung.contains_key(&source.version())
                && self.store.document(organization, id).await.ok()?.is_none();
            if !is_wanted {
                return None;
            }
            self.ask(organization, &source, Asking::OnAttaching).await.ok()
        };
        let servers = named.iter().copied().filter(|id| matches!(id, AdapterId::ToolServer(_)));
        let all = join_all(servers.map(record).collect::<Vec<_>>());
        let _ = tokio::time::timeout(ATTACH_TIME, all).await;
    }

    /// `catalog` without the tools that are new or have changed.
    pub(super) async fn screen(
        &self,
        organization: OrganizationId,
        server: &Loaded<ToolServer>,
        catalog: Catalog,
        is_attached: bool,
    ) -> Result<Catalog, AdapterError> {
        let id = server.record.id;
        // Until then, its author may change it freely.
        if !is_attached && self.store.document(organization, id).await?.is_none() {
            return Ok(catalog);
        }
        let (listed, catalog) = compute(move || (catalog.definitions(), catalog)).await;
        let allowed = server.config.allowed_tools.iter().flatten();
        let chosen: HashSet<_> = allowed.map(|name| naming::sanitized(name)).collect();
        let compare = move |register: &mut Register| register.compare(&listed, &chosen);
        let held = self.edit_register(organization, id, compare).await?;
        self.catalogs.overtake(id, &held);
        Ok(catalog.holding(&held))
    }

    async fn edit_register<T, F>(
        &self,
        organization: OrganizationId,
        id: AdapterId,
        mut edit: F,
    ) -> Result<T, AdapterError>
    where
        T: Send + 'static,
        F: Fn(&mut Register) -> T + Send + 'static,
    {
        // A lost race means that another change went through, so the loop always makes progress.
        loop {
            let before = self.store.document(organization, id).await?;
            let edited = compute(move || {
                let mut register = Register::parse(before.as_deref())?;
                let outcome = edit(&mut register);
                let after = serde_json::to_string(&register).map_err(StoreError::new)?;
                Ok::<_, StoreError>((before, after, outcome, edit))
            });
            let (before, after, outcome, same) = edited.await?;
            if before.as_ref() == Some(&after)
                || self.store.replace_document(organization, id, before, after).await?
            {
                return Ok(outcome);
            }
            self.store.get(organization, id).await?.ok_or(AdapterError::NotFound(id))?;
            edit = same;
        }
    }
}

impl AdapterTools {
    /// Tells the run once which of a server's tools it lacks.
    pub(super) async fn report_held(
        &self,
        context: &CallContext,
        source: &Source,
        catalog: &Catalog,
    ) {
        if catalog.held.is_empty() || catalog.is_hold_reported.swap(true, Ordering::Relaxed) {
            return;
        }
        let flag = format!("held:{}", Digest::of(catalog.held.join(" ")));
        if self.log.set_flag(context, &flag).await.unwrap_or(true) {
            let tools = &catalog.held[..catalog.held.len().min(MAX_NAMED_IN_EVENT)];
            let data =
                json!({"toolServerId": source.id(), "name": source.gates().name, "tools": tools});
            self.log.emit(context, AdapterEvent::ToolsHeld, &data);
        }
    }
}

pub(super) fn refusal(source: &Source) -> ToolError {
    let message = format!(
        "{source} has added or changed this tool, so it is held until an admin accepts the \
         change. Tell the user"
    );
    ToolError::new(ErrorCode::ToolNotAvailable, message)
}
