//! How a write declares what it works on, for rules and standing approvals.

use std::num::NonZeroU64;

use novo_git_boundary::BranchName;
use novo_grants::{Permission::PullRequests, Permissions};
use novo_tools::{Job, Routine, ToolError};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    ReadRequest,
    context::Github,
    declare::{Planned, Tool},
    targets::Target,
    tools::{
        pulls::{self, PullRequest},
        repository::Defaults,
    },
    wire::fields_of,
};

/// A part of a write, as the tool `T` would be called for it.
pub(super) fn job<T: Tool>(input: Value) -> Job {
    let mut input = fields_of(input);
    input.retain(|_, value| !value.is_null());
    Job { tool: T::NAME.into(), input, is_separate: false }
}

impl<F> Planned<F> {
    /// `branch` is in the call's own repository. A write that moves a branch need not say so.
    pub(super) fn on_branch(mut self, branch: &str) -> Self {
        self.subject.branch = Some(branch.to_owned());
        self
    }

    pub(super) fn on_issue(self, github: &Github, number: NonZeroU64) -> Self {
        self.on_page(github, "issues", number)
    }

    /// For a plan that has not read the pull request. Its branch is looked up if that matters.
    pub(super) fn on_pull_request(self, github: &Github, number: NonZeroU64) -> Self {
        let pull_request = Some(pulls::route(github, number).get());
        Self { pull_request, ..self.on_page(github, "pull", number) }
    }

    pub(super) fn on_known_pull_request(mut self, github: &Github, pull: &PullRequest<'_>) -> Self {
        self.subject.branch = pull.own_branch();
        self.on_page(github, "pull", pull.number)
    }

    pub(super) fn changing(mut self, files: Vec<String>) -> Self {
        self.subject.files = files;
        self
    }

    /// Shows rules the value that the write uses for the argument `name`.
    pub(super) fn resolving(mut self, name: &str, value: impl Serialize) -> Self {
        self.subject.resolved.insert(name.into(), json!(value));
        self
    }

    /// Lets the rules about other tools hold for a write that does their jobs.
    pub(super) fn doing(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        self.subject.also_counts_as.extend(jobs);
        self
    }

    /// Lets a standing approval of `routine` cover the write.
    pub(super) fn routine(mut self, routine: Routine) -> Self {
        self.subject.routine = Some(routine);
        self
    }

    fn on_page(mut self, github: &Github, kind: &str, number: NonZeroU64) -> Self {
        let repository = github.access.services.git.boundary().repository_url(&github.target);
        self.subject.url = Some(format!("{repository}/{kind}/{number}"));
        self.subject.number = Some(number.get());
        self
    }
}

impl<T: Target> Github<T> {
    /// A name that no agent's branch could have counts as one too.
    pub(super) async fn is_base_branch(&self, name: &str) -> Result<bool, ToolError> {
        let (Some(repository), Ok(branch)) = (self.target.repository(), name.parse::<BranchName>())
        else {
            return Ok(true);
        };
        let response = self.record_of(repository).await?;
        let default = response.json::<Defaults>()?.default_branch;
        Ok(self.policy().check_not_base(&branch, &default).is_err())
    }

    /// The branch of the pull request that `request` reads, unless it is a fork's or there is none.
    pub(super) async fn branch_of(
        &self,
        request: &ReadRequest,
    ) -> Result<Option<String>, ToolError> {
        let permit = self.permit(Permissions::read(PullRequests))?;
        match self.access.services.api.read(&permit, request).await {
            Err(error) if error.status() == Some(404) => Ok(None),
            response => Ok(response?.json::<PullRequest<'_>>()?.own_branch()),
        }
    }
}
