use std::sync::Arc;

use async_trait::async_trait;
use novo_grants::{Grant, Repository};
use novo_journal::{Action, JournalStore};
use novo_tools::{
    Audience, Call, CallContext, ErrorCode, Finding, Instructions, ToolError, ToolFamily, ToolSpec,
    Upstream,
};
use novo_workspace_git::WorkspaceGit;
use novo_workspaces::WorkspaceConfig;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    Continuations, GithubApi, GithubCapability, GithubReader,
    catalog::{self, Entry},
    context::{Access, Invocation},
    empties::{SENT_EMPTY, SentEmpty},
    roles::least_role,
    targets::REPOSITORY,
    tools::instructions,
};

/// What the GitHub tools work with, whichever agent calls them.
#[derive(Clone)]
pub struct GithubServices {
    pub api: Arc<dyn GithubApi>,
    /// Knows which thread owns which branch.
    pub journal: Arc<dyn JournalStore>,
    pub git: WorkspaceGit,
    pub continuations: Continuations,
}

/// One agent's GitHub tools.
pub struct GithubTools {
    /// The error says why the connection is not ready.
    access: Result<Arc<Access>, String>,
    has_managed_workspace: bool,
}

/// Whether an agent has a tool, and if not, why.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ToolAvailability {
    pub name: String,
    pub effect: novo_tools::Effect,
    pub available: bool,
    pub reason: Option<String>,
}

impl GithubTools {
    /// An agent without a managed `workspace` lacks the tools that work on a checkout there.
    pub fn new(
        services: GithubServices,
        capability: GithubCapability,
        workspace: Option<&WorkspaceConfig>,
        grant: Result<Grant, String>,
    ) -> Self {
        let is_local = matches!(workspace, Some(WorkspaceConfig::Local(_)));
        let managed = workspace.and_then(WorkspaceConfig::managed);
        let (has_managed_workspace, workspace) =
            (managed.is_some(), managed.cloned().unwrap_or_default());
        let access =
            grant.map(|grant| Access { services, capability, workspace, grant, is_local }.into());
        Self { access, has_managed_workspace }
    }

    /// Every GitHub tool, with the reason for each that is missing.
    pub fn availability(&self) -> Vec<ToolAvailability> {
        let describe = |entry: &Entry| {
            let reason = self.offer(entry).err().map(|refusal| refusal.message);
            let (name, effect) = (entry.spec.name.clone(), entry.spec.effect);
            ToolAvailability { name, effect, available: reason.is_none(), reason }
        };
        catalog::entries().map(describe).collect()
    }

    /// For an edge that sends reads of its own in the tools' names.
    pub fn reader(&self) -> Result<GithubReader, ToolError> {
        self.access().cloned().map(GithubReader)
    }

    fn access(&self) -> Result<&Arc<Access>, ToolError> {
        self.access.as_ref().map_err(|reason| ToolError::new(ErrorCode::ConnectionNotReady, reason))
    }

    fn offer(&self, entry: &Entry) -> Result<&Arc<Access>, ToolError> {
        if entry.needs_managed_workspace && !self.has_managed_workspace {
            let message = format!(
                "{} is not available: it needs a managed workspace. Use `git` in your own clone",
                entry.spec.name
            );
            return Err(ToolError::new(ErrorCode::ToolNotAvailable, message));
        }
        self.allow(entry)
    }

    /// Checks that the agent's tool filter and its grant allow what the tool does.
    pub(super) fn allow(&self, entry: &Entry) -> Result<&Arc<Access>, ToolError> {
        let access = self.access()?;
        access.check_offered(entry).map(|()| access)
    }
}

impl Access {
    pub(super) fn check_offered(&self, entry: &Entry) -> Result<(), ToolError> {
        if let Some(reason) = self.capability.exclusion(entry) {
            let message =
                format!("{} is not available: {reason}. An admin can change that", entry.spec.name);
            return Err(ToolError::new(ErrorCode::ToolNotAvailable, message));
        }
        (entry.check_reach)(&self.grant)
            .and_then(|()| self.grant.check_permissions(entry.permissions))
            .map_err(super::api::refused)
    }
}

pub(super) fn entry(name: &str) -> Result<&'static Entry, ToolError> {
    catalog::entry(name).ok_or_else(|| novo_tools::no_such_tool(name))
}

#[async_trait]
impl ToolFamily for GithubTools {
    fn owns(&self, name: &str) -> bool {
        catalog::entry(name).is_some()
    }

    async fn list(&self, _context: &CallContext) -> Vec<Arc<ToolSpec>> {
        let has_one = self.access().is_ok_and(|access| access.grant.only_repository().is_some());
        let offered = catalog::entries().filter(|entry| self.offer(entry).is_ok());
        offered
            .map(|entry| if has_one { &entry.spec } else { &entry.spec_for_several })
            .cloned()
            .collect()
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        mut input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let entry = entry(name)?;
        let mut access = self.offer(entry)?.clone();
        let sent_empty = SentEmpty::find(entry.emptiable, &input);
        entry.schema.normalize(&mut input)?;
        input.extend(sent_empty.map(|names| (SENT_EMPTY.to_owned(), names)));
        if access.grant.person().is_none() {
            return (entry.bind)(Invocation { access, entry, call: context.clone() }, input);
        }
        if !input.contains_key(REPOSITORY) {
            access = access.within_reach().await?;
        }
        let role = least_role(entry, &input);
        let invocation = Invocation { access: access.clone(), entry, call: context.clone() };
        let call = (entry.bind)(invocation, input)?;
        access.confirm_call(call, role).await
    }

    /// Even under `never`, the guard on data flow can hold a write.
    fn may_ask(&self) -> bool {
        catalog::entries().any(|entry| {
            entry.spec.effect == novo_tools::Effect::Write && self.allow(entry).is_ok()
        })
    }

    fn has_turned_private(&self, repository: Option<&Repository>) -> bool {
        self.reader().is_ok_and(|reader| reader.has_turned_private(repository))
    }

    async fn prove(&self, context: &CallContext, action: &Action) -> Result<Finding, ToolError> {
        let entry = entry(&action.intent.call.name)?;
        let Some(prove) = entry.prove else { return Ok(Finding::NO_EVIDENCE) };
        let access = self.access()?.clone();
        prove(Invocation { access, entry, call: context.clone() }, action.clone()).await
    }

    fn upstream(&self) -> Upstream {
        Upstream { name: "GitHub", unknown_outcome: ErrorCode::GithubActionOutcomeUnknown }
    }

    /// The instruction file of the default branch, if the grant is one readable repository.
    async fn instructions(&self, context: &CallContext) -> Result<Option<Instructions>, ToolError> {
        let Ok(access) = &self.access else { return Ok(None) };
        let Some(repository) = access.grant.only_repository() else { return Ok(None) };
        let text = instructions::read(access, context).await?;
        let is_private = repository.private || self.has_turned_private(Some(repository));
        let source = if is_private { Audience::Private } else { Audience::Public };
        Ok(text.map(|text| Instructions { text, source }))
    }
}
