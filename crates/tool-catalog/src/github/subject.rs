//! How a write declares what it works on, for rules and standing approvals.

use std::num::NonZeroU64;

use novo_grants::{Permission::PullRequests, Permissions};
use novo_tools::{Routine, ToolError};

use super::{
    ReadRequest,
    context::Github,
    declare::Planned,
    targets::Target,
    tools::pulls::{self, PullRequest},
};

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
