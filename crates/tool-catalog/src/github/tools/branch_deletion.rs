//! Deleting a branch that the thread owns.

use futures_util::try_join;
use novo_git_boundary::{BranchName, CommitSha, Violation, check_ownership, inherited_tip};
use novo_grants::Permission::Contents;
use novo_journal::OwnedBranch;

use super::{
    branches::{self, ListBranches},
    repository::default_branch,
};
use crate::github::prelude::*;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<DeleteBranch, _>()]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct DeleteBranch {
    branch: String,
}

impl Tool for DeleteBranch {
    const NAME: &str = "github_delete_branch";
    const DESCRIPTION: &str = "Delete a branch that this thread created.";
    const PERMISSIONS: Permissions = Permissions::write(Contents);
    const OFFER: Offer = Offer::Extended;
}

/// The branch, and where it was.
#[derive(Serialize, Deserialize)]
struct Deleted {
    branch: BranchName,
    sha: CommitSha,
}

impl Deleted {
    fn reply(&self, github: &Github) -> Reply {
        let mut text = github.text();
        text.line(format_args!("Deleted {}, which was at {}", self.branch, self.sha));
        text.reply(self).with_head(OwnedBranch::DELETED)
    }
}

impl WriteTool for DeleteBranch {
    type Facts = Deleted;

    const REPEAT: Repeat = Repeat::SetsState;

    fn branch(&self) -> Option<&str> {
        Some(&self.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Deleted>, ToolError> {
        let branch = branches::writable(github, &self.branch).await?;
        let (default, tip, owned) = try_join!(
            default_branch(github),
            branches::tip(github, &branch),
            branches::owned(github, &branch)
        )?;
        github.policy().check_not_base(&branch, &default)?;
        let Some(sha) = tip else {
            let message = format!("`{branch}` does not exist, so there is nothing to delete");
            return Err(ToolError::new(ErrorCode::GithubNotFound, message));
        };
        check_ownership(github.call.thread, &branch, owned.as_ref(), Some(&sha))?;
        if let Some(tip) = inherited_tip(github.call.thread, owned.as_ref()) {
            return Err(Violation::DropsInherited { branch, tip }.into());
        }

        let summary = format!("Delete {branch} in {}, at {}", github.name(), sha.short());
        let route = github.route().at("git/refs/heads").nested("branch", branch.as_str())?;
        let planned = Planned {
            pinned: Some(sha.to_string()),
            branch: Some(branch.to_string()),
            ..Planned::new(summary, route.send_empty(Method::Delete), Deleted { branch, sha })
        };
        Ok(planned.verified_by::<ListBranches>(json!({})))
    }

    fn reply(&self, github: &Github, deleted: &Deleted, _: &Response) -> Receipt {
        Ok(deleted.reply(github))
    }

    async fn prove(&self, github: &Github, deleted: &Deleted, _: Timestamp) -> Proof {
        Ok(match branches::tip(github, &deleted.branch).await? {
            None => Finding::InEffect(deleted.reply(github)),
            Some(tip) if tip == deleted.sha => Finding::Absent,
            Some(_) => Finding::Inconclusive("the branch exists, but at another commit"),
        })
    }
}
