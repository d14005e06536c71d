//! What a call asks of the person whom the agent acts for.

use std::sync::Arc;

use novo_grants::{Permissions, Repository, RepositoryRole};
use novo_tools::{Call, ToolError};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    api::refused,
    catalog::Entry,
    context::{Access, Github},
    empties::SENT_EMPTY,
    request::ReadRequest,
};

/// Lowers the role for the writes that GitHub opens to readers and triagers. Any other tool needs
/// the role that covers its token, so a new one is never too open.
pub(super) fn least_role(entry: &Entry, input: &Map<String, Value>) -> RepositoryRole {
    let has_only = |allowed: &[&str]| {
        let is_given = |value: &Value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        };
        let mut given = input.iter().filter(|(_, value)| is_given(value));
        given.all(|(name, _)| {
            name == "repository" || name == SENT_EMPTY || allowed.contains(&name.as_str())
        })
    };
    match entry.spec.name.as_str() {
        "github_comment_issue"
        | "github_comment_pull_request"
        | "github_create_review_comment"
        | "github_reply_to_review_comment"
        | "github_fork_repository" => RepositoryRole::Read,
        "github_create_issue" if has_only(&["title", "body"]) => RepositoryRole::Read,
        // A reader's verdict does not count towards a merge, but the App's would.
        "github_create_pull_request_review"
            if input.get("event").is_none_or(|event| event == "COMMENT") =>
        {
            RepositoryRole::Read
        }
        "github_create_issue"
        | "github_close_issue"
        | "github_add_labels"
        | "github_remove_label"
        | "github_request_reviewers" => RepositoryRole::Triage,
        "github_update_issue" | "github_update_pull_request"
            if has_only(&["number", "state", "labels", "assignees", "milestone"]) =>
        {
            RepositoryRole::Triage
        }
        _ => RepositoryRole::covering(entry.permissions),
    }
}

impl Access {
    /// Refuses a call before it is planned or served from a mirror, so that nobody is asked to
    /// approve what its person may not do.
    pub(super) async fn confirm_call(
        &self,
        call: Call,
        role: RepositoryRole,
    ) -> Result<Call, ToolError> {
        let repository = match &call {
            Call::Read(read) => read.repository.clone(),
            Call::Write(write) => write.repository.clone(),
        };
        if let Some(repository) = repository {
            self.confirm_role(&repository, role).await?;
        }
        Ok(call)
    }

    pub(super) async fn confirm_role(
        &self,
        repository: &Repository,
        role: RepositoryRole,
    ) -> Result<(), ToolError> {
        if self.grant.person().is_none() {
            return Ok(());
        }
        let permit = self.grant.permit(repository, Permissions::NONE).map_err(refused)?;
        Ok(self.services.api.confirm_person(&permit.needing(role)).await?)
    }

    /// The same access, without the repositories that its person cannot read.
    pub(super) async fn within_reach(self: &Arc<Self>) -> Result<Arc<Self>, ToolError> {
        if self.grant.person().is_none() || self.grant.only_repository().is_some() {
            return Ok(self.clone());
        }
        let grant = self.services.api.within_reach(&self.grant).await?;
        Ok(Arc::new(Self { grant, ..Self::clone(self) }))
    }
}

impl Github {
    /// A lock keeps out everybody who cannot write, but not the App that would speak for them.
    /// `conversation` reads the issue or pull request.
    pub(super) async fn check_may_speak(&self, conversation: ReadRequest) -> Result<(), ToolError> {
        #[derive(Deserialize)]
        struct Conversation {
            locked: bool,
        }
        let Err(mut refusal) = self.access.confirm_role(&self.target, RepositoryRole::Write).await
        else {
            return Ok(());
        };
        let Conversation { locked } = self.read(&conversation).await?.json()?;
        if !locked {
            return Ok(());
        }
        refusal.message.insert_str(0, "the conversation is locked, and ");
        Err(refusal)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{RepositoryRole::*, *};
    use crate::github::catalog;

    #[test]
    fn a_call_needs_the_role_that_github_asks_of_a_person() {
        for (tool, input, role) in [
            ("get_issue", json!({"number": 1}), Read),
            ("comment_issue", json!({"number": 1, "body": "Yes."}), Read),
            ("create_issue", json!({"title": "A fault", "labels": []}), Read),
            ("create_issue", json!({"title": "A fault", "labels": ["bug"]}), Triage),
            ("create_pull_request_review", json!({"event": "COMMENT"}), Read),
            ("create_pull_request_review", json!({"event": "APPROVE"}), Write),
            ("update_issue", json!({"number": 1, "state": "open"}), Triage),
            ("update_issue", json!({"number": 1, "body": ""}), Write),
            ("update_issue", json!({"number": 1, "clear": ["body"]}), Write),
            ("update_pull_request", json!({"number": 1, "base": "main"}), Write),
            ("push_branch", json!({}), Write),
            ("merge_pull_request", json!({}), Write),
        ] {
            let entry = catalog::entry(&format!("github_{tool}")).unwrap();
            assert_eq!(least_role(entry, input.as_object().unwrap()), role, "{tool} {input}");
        }
    }
}
