//! Deleting a branch that the thread owns.

use futures_util::try_join;
use novo_git_boundary::{BranchName, CommitSha, Violation, check_owner, inherited_tip};
use novo_grants::Permission::{Contents, PullRequests};
use novo_journal::OwnedBranch;

use super::{
    background,
    branches::{self, ListBranches},
    pulls::{self, PullRequest},
    repository::default_branch,
};
use crate::github::{paging::items, prelude::*};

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

/// Whether a pull request from `branch` was merged at `tip`, so that deleting it loses nothing.
async fn is_merged(
    github: &Github,
    branch: &BranchName,
    tip: &CommitSha,
) -> Result<bool, ToolError> {
    let github = &github.reading_with(Permissions::read(PullRequests))?;
    let list = pulls::from_branch(github, Some(branch)).query("state", "closed");
    let pages = github.all_pages(&list).await?;
    Ok(items::<PullRequest<'_>>(&pages)?.iter().any(|pull| {
        pull.is_from(branch) && pull.stage() == "merged" && pull.check_head(tip).is_ok()
    }))
}

/// The usual advice, to write somewhere else, is no help with a deletion.
fn refusal(violation: Violation) -> ToolError {
    let reason = match &violation {
        Violation::NotOwned(branch) => format!("`{branch}` was not created by this thread"),
        Violation::OutsidePrefix { branch, prefix } => {
            format!(
                "`{branch}` does not start with `{prefix}`, and this thread has not taken it over"
            )
        }
        Violation::BranchMoved { branch, .. } => {
            format!("someone else has changed `{branch}`, and it is not merged as it is now")
        }
        Violation::DropsInherited { branch, .. } => {
            format!(
                "`{branch}` was taken over and is not merged, and its commits can never be dropped"
            )
        }
        _ => return violation.into(),
    };
    let mut error = ToolError::from(violation);
    error.message = format!("{reason}. Leave the branch, or ask a person to delete it");
    error
}

impl WriteTool for DeleteBranch {
    type Facts = Deleted;

    const REPEAT: Repeat = Repeat::SetsState;

    fn branch(&self) -> Option<&str> {
        Some(&self.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Deleted>, ToolError> {
        let branch = branches::judge_name(github, &self.branch).await?.map_err(refusal)?;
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
        let (thread, owned) = (github.call.thread, owned.as_ref());
        let left_at = check_owner(thread, &branch, owned, true).map_err(refusal)?;
        let obstacle = match (left_at, inherited_tip(thread, owned)) {
            (Some(expected), _) if expected != sha => Some(Violation::BranchMoved {
                branch: branch.clone(),
                expected,
                actual: sha.clone(),
            }),
            (_, Some(tip)) => Some(Violation::DropsInherited { branch: branch.clone(), tip }),
            _ => None,
        };
        let has_foreign_work =
            obstacle.is_some() || owned.is_some_and(|owned| !owned.foreign_commits.is_empty());
        let drops_foreign_work = has_foreign_work && !is_merged(github, &branch, &sha).await?;
        if let Some(violation) = obstacle.filter(|_| drops_foreign_work) {
            return Err(refusal(violation));
        }

        let mut summary = format!("Delete {branch} in {}, at {}", github.name(), sha.short());
        let mut lost = None;
        if drops_foreign_work {
            summary += ". It is not merged, and has commits that someone else added";
            let base = github.policy().default_base(&default).clone();
            lost = Some(background::of_branch(github.clone(), branch.clone(), base));
        }
        let route = github.route().at("git/refs/heads").nested("branch", branch.as_str())?;
        let planned = Planned {
            pinned: Some(sha.to_string()),
            branch: Some(branch.to_string()),
            drops_foreign_work,
            ..Planned::new(summary, route.send_empty(Method::Delete), Deleted { branch, sha })
        };
        let planned = match lost {
            Some(notes) => planned.looking_up(notes),
            None => planned,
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
