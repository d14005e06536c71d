//! What is looked up only for an approver. No approval is bound to it, and what GitHub does not
//! give is left out, since the write may succeed all the same.

use std::num::NonZeroU64;

use futures_util::join;
use novo_git_boundary::{BranchName, MergeMethod};
use serde_json::Map;

use super::{
    commits::{self, Commit, Comparison, MAX_COMPARED_FILES},
    diffs, pulls,
};
use crate::github::{
    paging::items,
    prelude::*,
    wire::{User, fields_of, joined},
};

const MAX_SHOWN_COMMITS: usize = 100;

/// REST shows these only to a token that may write.
const MERGE_SETTINGS: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    databaseId mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
    pullRequest(number: $number) { isMergeQueueEnabled }
  }
}";

type Notes = Result<Map<String, Value>, ToolError>;

/// The issue or pull request that `request` reads.
pub(super) async fn of_conversation(github: Github, request: ReadRequest) -> Notes {
    #[derive(Deserialize, Serialize)]
    #[serde(bound(deserialize = "'de: 'a"))]
    struct Conversation<'a> {
        title: Str<'a>,
        state: Str<'a>,
        #[serde(rename(deserialize = "user"))]
        author: User<'a>,
        #[serde(rename(deserialize = "html_url"))]
        url: Str<'a>,
    }
    let response = github.read(&request).await;
    let notes = response.and_then(|response| response.json::<Conversation<'_>>().map(fields_of));
    Ok(notes.unwrap_or_default())
}

/// What `branch` has now that `base` lacks. Its push may still await approval itself.
pub(super) async fn of_branch(github: Github, branch: BranchName, base: BranchName) -> Notes {
    let request = commits::compare(&github, base.as_str(), branch.as_str())?;
    let Ok(response) = github.read(&request).await else { return Ok(Map::new()) };
    let Ok(comparison) = response.json::<Comparison<'_>>() else { return Ok(Map::new()) };
    let mut diff = diffs::shown(&comparison.files);
    if comparison.files.len() >= MAX_COMPARED_FILES {
        diff.omit("Any further files", "GitHub compares only the first 300");
    }
    let mut notes = fields_of(diffs::preview(&comparison.files, diff));
    notes.extend(of_commits(&comparison.commits, comparison.ahead_by));
    notes.insert("url".into(), json!(comparison.html_url));
    Ok(notes)
}

/// A merge's commits. It refuses a merge that the repository's settings rule out.
pub(super) async fn of_merge(github: Github, number: NonZeroU64, method: MergeMethod) -> Notes {
    let (name, list) = (github.name(), pulls::route(&github, number).at("commits").get());
    let variables = json!({"owner": name.owner(), "name": name.name(), "number": number});
    let (settings, pages) = join!(
        github.query::<MergeSettings>(MERGE_SETTINGS, variables, "/repository"),
        github.all_pages(&list),
    );
    if let Ok(Some(settings)) = settings {
        settings.check(method)?;
    }
    let pages = pages.unwrap_or_default();
    let commits = items::<Commit<'_>>(&pages).unwrap_or_default();
    Ok(if commits.is_empty() { Map::new() } else { of_commits(&commits, commits.len()) })
}

/// In the same fields as a push's. GitHub lists the oldest first.
fn of_commits(commits: &[Commit<'_>], count: usize) -> Map<String, Value> {
    let newest = commits.iter().rev().take(MAX_SHOWN_COMMITS);
    let shown = newest
        .map(|each| json!({"sha": each.sha, "author": each.author(), "subject": each.headline()}));
    fields_of(json!({"commitCount": count, "commits": shown.collect::<Vec<_>>()}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MergeSettings {
    merge_commit_allowed: bool,
    squash_merge_allowed: bool,
    rebase_merge_allowed: bool,
    pull_request: Queueing,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Queueing {
    is_merge_queue_enabled: bool,
}

impl MergeSettings {
    fn check(&self, method: MergeMethod) -> Result<(), ToolError> {
        if self.pull_request.is_merge_queue_enabled {
            let message = "its base branch has a merge queue, so it cannot be merged directly. \
                           Ask a person to add it to the queue";
            return Err(ToolError::new(ErrorCode::GithubRejected, message));
        }
        let switches = [
            (MergeMethod::Merge, self.merge_commit_allowed),
            (MergeMethod::Squash, self.squash_merge_allowed),
            (MergeMethod::Rebase, self.rebase_merge_allowed),
        ];
        let allowed: Vec<_> =
            switches.into_iter().filter_map(|(method, is_on)| is_on.then_some(method)).collect();
        // A repository always allows one, so none means that GitHub did not say.
        if allowed.is_empty() || allowed.contains(&method) {
            return Ok(());
        }
        let message = format!(
            "the repository does not allow the method `{method}`. Set `method` to one of: {}",
            joined(&allowed)
        );
        Err(ToolError::new(ErrorCode::GithubRejected, message).with("allowed", allowed))
    }
}
