//! What a tool has at hand during one call.

use std::{any::Any, fmt::Display, sync::Arc};

use futures_util::{join, lock::Mutex};
use novo_git_boundary::GitPolicy;
use novo_grants::{
    Grant, Permission::Members, Permissions, Permit, Repository, RepositoryName, RepositoryRole,
    Scope,
};
use novo_tools::{Audience, BoxFuture, CallContext, Reply, Text, ToolError};
use novo_workspaces::ManagedConfig;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    GithubCapability, GithubError, GithubServices, ReadRequest, Response,
    api::refused,
    catalog::Entry,
    continuations::{Continuation, Reader},
    empties::{SentEmpty, add_line},
    request::Route,
    roles::least_role,
    targets::Target,
};

/// For one call. An installation's calls share 100 concurrent requests, past which GitHub refuses all.
pub(super) const MAX_PARALLEL_READS: usize = 8;
const PRIVATE_MEMBERS: &str =
    "NONE or CONTRIBUTOR can also be a private member of the organization.";

#[derive(Clone)]
pub(super) struct Access {
    pub(super) services: GithubServices,
    pub(super) capability: GithubCapability,
    pub(super) workspace: ManagedConfig,
    pub(super) grant: Grant,
    pub(super) is_local: bool,
}

impl Access {
    /// Does git's `work` beside a check that a public repository is still public. The check may fail,
    /// since a download makes its own. It is for the names of refs, which need no download.
    pub(super) async fn watching_visibility<T>(
        &self,
        permit: &Permit,
        work: impl Future<Output = T>,
    ) -> T {
        if permit.repositories().iter().all(|repository| repository.private) {
            return work.await;
        }
        join!(work, self.services.api.check_visibility(permit)).0
    }

    fn sees_members(&self) -> bool {
        self.grant.check_permissions(Permissions::read(Members)).is_ok()
    }

    /// GitHub shows private members as outsiders to a token without `members:read`.
    fn for_reading(&self, entry: &Entry, permissions: Permissions) -> Permissions {
        if entry.shows_authors && self.sees_members() {
            permissions.and_read(Members)
        } else {
            permissions
        }
    }
}

/// A call whose target is not resolved yet.
pub(super) struct Invocation {
    pub(super) access: Arc<Access>,
    pub(super) entry: &'static Entry,
    pub(super) call: CallContext,
}

/// GitHub, as one call of one tool may use it.
#[derive(Clone)]
pub(super) struct Github<T = Repository> {
    pub(super) target: T,
    pub(super) access: Arc<Access>,
    pub(super) entry: &'static Entry,
    pub(super) call: CallContext,
    /// For the tool's own permissions, at the read level.
    reading: Permit,
    /// What its write needs of the person whom the agent acts for.
    role: RepositoryRole,
    pub(super) sent_empty: SentEmpty,
    continuation: Option<Arc<Continuation>>,
    /// GitHub's answer about the repository, if the steps of this call share one.
    record: Option<Arc<Mutex<Option<Response>>>>,
}

impl<T: Target> Github<T> {
    pub(super) fn policy(&self) -> &GitPolicy {
        &self.access.capability.git
    }

    pub(super) fn open(
        invocation: Invocation,
        input: &Map<String, Value>,
    ) -> Result<Self, ToolError> {
        let Invocation { access, entry, call } = invocation;
        let target = T::resolve(&access.grant, input)?;
        let permissions = access.for_reading(entry, entry.permissions.read_only());
        let reading = target.permit(&access.grant, permissions).map_err(refused)?;
        let (role, sent_empty) = (least_role(entry, input), SentEmpty::of(input));
        Ok(Self {
            target,
            access,
            entry,
            call,
            reading,
            role,
            sent_empty,
            continuation: None,
            record: None,
        })
    }

    /// `input` is in its normal form.
    pub(super) fn begin_read(&mut self, input: &Map<String, Value>) {
        if self.misses_private_members() {
            self.call.max_text_bytes =
                self.call.max_text_bytes.saturating_sub(PRIVATE_MEMBERS.len() + 1);
        }
        if self.entry.is_read_in_pieces {
            let (thread, tool) = (self.call.thread, self.entry.spec.name.as_str());
            let repository = self.target.repository().map(|repository| repository.id);
            let continuations = &self.access.services.continuations;
            self.continuation =
                Some(Arc::new(continuations.resume(Reader { thread, tool, repository }, input)));
        }
    }

    pub(super) fn end_read(&self, mut reply: Reply) -> Reply {
        if let Some(continuation) = &self.continuation {
            continuation.hand_on(&reply);
        }
        if self.misses_private_members()
            && ["NONE", "CONTRIBUTOR"].iter().any(|word| reply.text.contains(word))
        {
            add_line(&mut reply, PRIVATE_MEMBERS);
        }
        reply
    }

    fn misses_private_members(&self) -> bool {
        self.entry.shows_authors && !self.access.sees_members()
    }

    pub(super) fn text(&self) -> Text {
        self.call.text()
    }

    /// The result of a write: one line that says what was done, and where to see it.
    pub(super) fn written(&self, done: impl Display, url: &str, mut output: Value) -> Reply {
        let mut text = self.text();
        text.line(format_args!("{done}: {url}"));
        output["url"] = url.into();
        text.reply(&output).at(url)
    }

    pub(super) fn permit(&self, permissions: Permissions) -> Result<Permit, ToolError> {
        let permit = self.target.permit(&self.access.grant, permissions).map_err(refused)?;
        Ok(permit.needing(self.role))
    }

    pub(super) async fn read(&self, request: &ReadRequest) -> Result<Response, GithubError> {
        let read = || self.access.services.api.read(&self.reading, request);
        let Some(continuation) = &self.continuation else { return read().await };
        let response = match continuation.earlier(request) {
            Some(response) => response,
            None => read().await?,
        };
        continuation.note(request, &response);
        Ok(response)
    }

    /// What the call for the piece before this one has [kept](Self::keep).
    pub(super) fn kept<K: Any + Send + Sync>(&self) -> Option<Arc<K>> {
        self.continuation.as_ref()?.kept()
    }

    /// Leaves `value`, which takes about `bytes`, for the next piece in place of GitHub's replies.
    pub(super) fn keep(&self, value: Arc<dyn Any + Send + Sync>, bytes: usize) {
        if let Some(continuation) = &self.continuation {
            continuation.keep(value, bytes);
        }
    }

    /// For one plan, whose checks each need something of the repository.
    pub(super) fn asking_once(self) -> Self {
        Self { record: Some(Arc::default()), ..self }
    }

    pub(super) async fn forget_record(&self) {
        if let Some(record) = &self.record {
            *record.lock().await = None;
        }
    }

    /// GitHub's answer about `repository`, which is the call's own.
    pub(super) fn record_of(
        &self,
        repository: &Repository,
    ) -> BoxFuture<Result<Response, GithubError>> {
        let (access, permit) = (self.access.clone(), self.reading.clone());
        let (request, record) = (Route::repository(repository).get(), self.record.clone());
        Box::pin(async move {
            let read = || access.services.api.read(&permit, &request);
            let Some(record) = record else { return read().await };
            let mut record = record.lock().await;
            if let Some(response) = &*record {
                return Ok(response.clone());
            }
            Ok(record.insert(read().await?).clone())
        })
    }

    /// Who can see `repository` at this moment. The grant only knows that as of the last sync.
    pub(super) fn audience_now(
        &self,
        repository: &Repository,
    ) -> BoxFuture<Result<Audience, ToolError>> {
        #[derive(Deserialize)]
        struct Visibility {
            private: bool,
        }
        let record = self.record_of(repository);
        Box::pin(async move {
            let Visibility { private } = record.await?.json()?;
            Ok(if private { Audience::Private } else { Audience::Public })
        })
    }

    /// A read of something that may not exist.
    pub(super) async fn find(
        &self,
        request: &ReadRequest,
    ) -> Result<Option<Response>, GithubError> {
        match self.read(request).await {
            Err(error) if error.status() == Some(404) => Ok(None),
            response => response.map(Some),
        }
    }

    /// The login that GitHub shows on this tool's writes.
    pub(super) async fn author(&self) -> Result<String, ToolError> {
        Ok(match self.reading.scope() {
            Scope::Account => self.access.grant.account().map_err(refused)?.to_string(),
            Scope::Repositories { .. } => self.access.services.api.bot_login().await?,
        })
    }

    /// A read that needs other permissions than the tool's own.
    pub(super) async fn read_with(
        &self,
        permissions: Permissions,
        request: &ReadRequest,
    ) -> Result<Response, ToolError> {
        let permit = self.permit(self.access.for_reading(self.entry, permissions))?;
        Ok(self.access.services.api.read(&permit, request).await?)
    }
}

impl Github {
    /// The same call, reading with other permissions than the tool's own.
    pub(super) fn reading_with(&self, permissions: Permissions) -> Result<Self, ToolError> {
        Ok(Self {
            target: self.target.clone(),
            access: self.access.clone(),
            entry: self.entry,
            call: self.call.clone(),
            reading: self.permit(permissions.read_only())?,
            role: self.role,
            sent_empty: self.sent_empty.clone(),
            continuation: self.continuation.clone(),
            record: self.record.clone(),
        })
    }

    pub(super) fn name(&self) -> &RepositoryName {
        &self.target.name
    }

    pub(super) fn route(&self) -> Route {
        Route::repository(&self.target)
    }
}
