//! `resolveReviewThread` and `createCommitOnBranch`.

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
    pub(super) fn resolve_thread(&mut self, input: &Value) -> Resolved {
        let place @ (repo, number, index) = self.find_thread(text(input, "threadId"))?;
        self.require(repo, "pull_requests:write")?;
        self.require(repo, "contents:write")?;
        let actor = self.world.actor(self.caller);
        self.world.touch_pull(repo, number).threads[index].resolved_by.get_or_insert(actor);
        Ok(json!({"clientMutationId": input["clientMutationId"], "thread": self.thread(place)}))
    }

    pub(super) fn create_commit(&mut self, input: &Value) -> Resolved {
        let repo = self.find_repository(text(&input["branch"], "repositoryNameWithOwner"))?;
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
        self.world.signed_commits.insert(sha);
        let moved = self.branch(repo, branch)?;
        Ok(
            json!({"clientMutationId": input["clientMutationId"], "commit": moved["target"], "ref": moved}),
        )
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
