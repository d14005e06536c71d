//! The mutations that the gateway's tools send.

use std::collections::BTreeSet;

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Failure, Resolved, Resolver, objects::text};
use crate::{
    File,
    git::{Git, is_valid_path},
    world::Violation,
};

impl Resolver<'_> {
    pub(super) fn mutate(&mut self, name: &str, input: &Value) -> Resolved {
        let mut payload = match name {
            "createCommitOnBranch" => self.create_commit(input),
            "resolveReviewThread" => self.resolve_thread(text(input, "threadId")),
            "updatePullRequest" => self.edit_pull(input),
            _ => self.set_draft(text(input, "pullRequestId"), name == "convertPullRequestToDraft"),
        }?;
        payload["clientMutationId"] = input["clientMutationId"].clone();
        Ok(payload)
    }

    /// The repository and number of the pull request that is, or holds, a node of this type.
    /// GitHub wants `contents:write` for these changes, though they touch no file.
    fn pull_to_change(&self, id: &str, kind: &str) -> Resolved<(u64, u64)> {
        let node = self.node(id)?;
        let place = node["_repo"].as_u64().zip(node["_number"].as_u64());
        let (repo, number) = place.filter(|_| node["__typename"] == kind).ok_or_else(|| {
            Failure::not_found(&format!("{kind} node with the global id of '{id}'"))
        })?;
        self.require(repo, "pull_requests:write")?;
        self.require(repo, "contents:write")?;
        Ok((repo, number))
    }

    fn resolve_thread(&mut self, id: &str) -> Resolved {
        let (repo, number) = self.pull_to_change(id, "PullRequestReviewThread")?;
        let actor = self.world.actor(self.caller);
        let threads = &mut self.world.touch_pull(repo, number).threads;
        for thread in threads.iter_mut().filter(|thread| thread.node_id == id) {
            thread.resolved_by.get_or_insert(actor);
        }
        Ok(json!({"thread": self.node(id)?}))
    }

    fn edit_pull(&mut self, input: &Value) -> Resolved {
        let (repo, number) = self.pull_to_change(text(input, "pullRequestId"), "PullRequest")?;
        if let Some(base) = input["baseRefName"].as_str() {
            if self.world.git(repo).branch(base).is_none() {
                return Err(Failure::new("UNPROCESSABLE", "Proposed base branch was not found"));
            }
            self.world.touch_pull(repo, number).base = base.into();
            self.world.follow_branches(repo, number);
        }
        let issue = self.world.touch_issue(repo, number);
        if let Some(title) = input["title"].as_str() {
            issue.title = title.into();
        }
        if let Some(body) = input["body"].as_str() {
            issue.body = (!body.is_empty()).then(|| body.into());
        }
        Ok(json!({"pullRequest": self.issue(self.world.issue_at(repo, number))}))
    }

    fn set_draft(&mut self, id: &str, draft: bool) -> Resolved {
        let (repo, number) = self.pull_to_change(id, "PullRequest")?;
        if self.world.issue_at(repo, number).closed.is_some() {
            return Err(Failure::new("UNPROCESSABLE", "Pull request is closed"));
        }
        if self.world.pull_at(repo, number).draft != draft {
            self.world.touch_pull(repo, number).draft = draft;
            let event = if draft { "convert_to_draft" } else { "ready_for_review" };
            self.world.record_event(repo, number, self.world.actor(self.caller), event, json!({}));
        }
        Ok(json!({"pullRequest": self.issue(self.world.issue_at(repo, number))}))
    }

    fn create_commit(&mut self, input: &Value) -> Resolved {
        let repo = self.find_repository(text(&input["branch"], "repositoryNameWithOwner"), true)?;
        self.require(repo, "contents:write")?;
        let (git, branch) = (
            self.world.git(repo),
            text(&input["branch"], "branchName").trim_start_matches("refs/heads/"),
        );
        let tip =
            git.branch(branch).ok_or_else(|| Failure::new("NOT_FOUND", "Branch not found"))?;
        let expected = text(input, "expectedHeadOid");
        if tip != expected {
            let message = format!(
                "Expected branch to point to \"{expected}\" but it did not. Pull and try again."
            );
            return Err(Failure::new("STALE_DATA", message));
        }
        let (headline, body) =
            (text(&input["message"], "headline"), text(&input["message"], "body"));
        if headline.trim().is_empty() {
            return Err(Failure::new("UNPROCESSABLE", "A commit message needs a headline."));
        }
        let files = file_changes(git, &tip, &input["fileChanges"])?;
        let paths = files.iter().map(|(path, _)| path.as_str());
        self.world.check_commit(self.caller, repo, branch, paths).map_err(|violation| {
            match violation {
                Violation::Workflow(_) => Failure::new("FORBIDDEN", violation.to_string()),
                _ => Failure::new(
                    "BRANCH_PROTECTION_RULE_VIOLATION",
                    "Changes must be made through a pull request.",
                ),
            }
        })?;
        let message = format!("{headline}\n\n{body}");
        let sha = self.world.commit(
            repo,
            branch,
            self.world.actor(self.caller),
            message.trim_end(),
            &files,
        );
        self.world.signed_commits.insert(sha.clone());
        Ok(json!({"commit": self.commit_named(repo, &sha)?, "ref": self.find_ref(repo, branch)?}))
    }
}

fn file_changes(git: &Git, tip: &str, changes: &Value) -> Resolved<Vec<(String, File)>> {
    let listed = |name: &str| changes[name].as_array().into_iter().flatten();
    let unprocessable = |message| Failure::new("UNPROCESSABLE", message);
    let mut files = Vec::new();
    for path in listed("deletions").map(|deletion| text(deletion, "path")) {
        if git.entry(tip, path).is_none() {
            let message = format!(
                "A path was requested for deletion which does not exist as of commit oid `{tip}`: {path}"
            );
            return Err(Failure::new("NOT_FOUND", message));
        }
        files.push((path.to_owned(), File::Deleted));
    }
    for addition in listed("additions") {
        let path = text(addition, "path");
        if !is_valid_path(path) || !git.has_room_for(tip, path) {
            return Err(unprocessable("A path is not valid."));
        }
        let contents = addition["contents"]
            .as_str()
            .and_then(|contents| BASE64_STANDARD.decode(contents).ok());
        files.push((
            path.into(),
            File::Plain(contents.ok_or_else(|| unprocessable("Invalid Base64"))?),
        ));
    }
    if files.iter().map(|(path, _)| path).collect::<BTreeSet<_>>().len() < files.len() {
        return Err(unprocessable("Paths must be unique across additions and deletions."));
    }
    Ok(files)
}
