//! Merging a pull request.

use std::num::NonZeroU64;

use futures_util::try_join;
use novo_git_boundary::{BranchName, CommitSha, MergeMethod, Violation};
use novo_grants::Permission::Contents;
use serde_json::Map;

use super::{
    background, branches,
    checks::Checks,
    diffs::{self, ChangedFile},
    pulls::{self, GetPullRequest, PullRequest},
    reviews::{self, Verdicts},
};
use crate::github::{
    WriteFailure,
    paging::{MAX_LIMIT, MAX_PAGES, items, too_many_items},
    prelude::*,
    wire::{fields_of, joined},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<MergePullRequest, _>()]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct MergePullRequest {
    number: NonZeroU64,
    head_sha: CommitSha,
    method: Option<MergeMethod>,
    subject: Option<String>,
    body: Option<String>,
}

impl Tool for MergePullRequest {
    const NAME: &str = "github_merge_pull_request";
    const DESCRIPTION: &str =
        "Merge a pull request once its checks pass. `headSha` is the commit that you inspected.";
    const PERMISSIONS: Permissions = Checks::PERMISSIONS.and_write(Contents);
    const SHOWS_AUTHORS: bool = true;
}

/// GitHub's answer to a merge, or the pull request afterwards.
#[derive(Deserialize)]
struct Merge {
    merged: bool,
    #[serde(alias = "merge_commit_sha")]
    sha: Option<String>,
}

/// The pull request's page.
#[derive(Serialize, Deserialize)]
struct Url(String);

impl MergePullRequest {
    /// Checks that the thread may merge from this branch into that one, and returns the latter.
    async fn check_branches(
        &self,
        github: &Github,
        pull: &PullRequest<'_>,
        default: &BranchName,
    ) -> Result<BranchName, ToolError> {
        let base = pull.base.branch.parse().map_err(Violation::from)?;
        github.policy().check_base(&base, default)?;
        let branch = pull.head.branch.parse().map_err(Violation::from)?;
        let owned =
            if pull.is_from_fork() { None } else { branches::owned(github, &branch).await? };
        let policy = github.policy().merge();
        policy.check_source(github.call.thread, owned.as_ref(), &branch, &self.head_sha)?;
        Ok(base)
    }

    /// Commits that others added have passed no path rule yet. Returns the files' preview and
    /// paths too.
    async fn check_files(
        &self,
        github: &Github,
        count: usize,
    ) -> Result<(Permissions, Map<String, Value>, Vec<String>), ToolError> {
        let pages = github.all_pages(&pulls::route(github, self.number).at("files").get()).await?;
        let files = items::<ChangedFile<'_>>(&pages)?;
        // GitHub ends the list there without a sign.
        if files.len() >= MAX_PAGES * MAX_LIMIT && files.len() < count {
            return Err(too_many_items());
        }
        let paths = || files.iter().flat_map(ChangedFile::paths);
        let permissions = github.policy().check_paths(paths())?;
        Ok((
            permissions,
            fields_of(diffs::preview(&files, diffs::shown(&files))),
            paths().map(Into::into).collect(),
        ))
    }

    /// Where the policy requires none, they only inform the approver, and may be unreadable.
    async fn check_checks(&self, github: &Github) -> Result<Option<Checks>, ToolError> {
        let policy = github.policy().merge();
        let checks = Checks::of(github, self.head_sha.as_str()).await;
        if !policy.requires_checks() {
            return Ok(checks.ok());
        }
        let checks = checks?;
        policy.check_checks(&checks.for_policy())?;
        Ok(Some(checks))
    }

    fn merged(&self, github: &Github, Url(url): &Url, merge: &Merge) -> Reply {
        let sha = merge.sha.as_deref().unwrap_or("a new commit");
        let output = json!({"number": self.number, "merged": true, "sha": merge.sha});
        github.written(format_args!("Merged #{} as {sha}", self.number), url, output)
    }
}

fn check_reviews(verdicts: &Verdicts) -> Result<(), ToolError> {
    if verdicts.objecting.is_empty() {
        return Ok(());
    }
    let message = format!(
        "changes are requested by {}. Make them, then wait until that review is replaced or \
         dismissed",
        joined(&verdicts.objecting)
    );
    let error = ToolError::new(ErrorCode::ChecksNotPassing, message);
    Err(error.with("changesRequestedBy", &verdicts.objecting))
}

impl WriteTool for MergePullRequest {
    type Facts = Url;

    const REPEAT: Repeat = Repeat::Duplicates;
    const ASKS_EACH_TIME: bool = true;

    async fn plan(&self, github: &Github) -> Result<Planned<Url>, ToolError> {
        let method = github.policy().merge().method(self.method)?;
        let has_message = self.subject.is_some()
            || self.body.as_ref().is_some_and(|body| !body.trim().is_empty());
        if matches!(method, MergeMethod::Rebase) && has_message {
            let message = "a rebase makes no commit of its own. Leave out `subject` and `body`, or use another";
            return Err(ToolError::invalid_input("method", message));
        }
        let response = pulls::read(github, self.number).await?;
        let (pull, details) = pulls::with_details(&response)?;
        pull.check_head(&self.head_sha)?;
        if pull.stage() != "open" {
            let message =
                format!("#{} cannot be merged: its state is {}", self.number, pull.stage());
            return Err(ToolError::new(ErrorCode::GithubRejected, message));
        }
        let base = self.check_branches(github, &pull, &pulls::default_branch(&response)?).await?;
        // Only now: a list of files that was read earlier could be that of an earlier head.
        let ((permissions, mut preview, files), checks, verdicts) = try_join!(
            self.check_files(github, details.changed_files),
            self.check_checks(github),
            reviews::verdicts(github, self.number),
        )?;
        check_reviews(&verdicts)?;

        // The approval keeps it apart, and so cannot be compared with it. The head pins it.
        let notes = preview.shift_remove_entry(novo_tools::WHOLE_DIFF).into_iter().collect();
        let (number, head) = (self.number, self.head_sha.short());
        let summary = format!("Merge {}#{number} at {head} into {base} ({method})", github.name());
        let mut fields = fields_of(json!({
            "sha": self.head_sha,
            "merge_method": method,
            "commit_title": self.subject,
            "commit_message": self.body,
        }));
        fields.retain(|_, value| !value.is_null());
        let request = pulls::route(github, number).at("merge").send(Method::Put, &fields);
        let planned =
            Planned { preview, notes, ..Planned::new(summary, request, Url(pull.url.to_string())) };
        Ok(Planned { permissions: Some(permissions), ..pull.pin(planned) }
            .on_known_pull_request(github, &pull)
            .changing(files)
            .resolving("method", method)
            // The title becomes the message of the merge commit.
            .showing("title", &pull.title)
            .looking_up(background::of_merge(github.clone(), number, method))
            .noting("checks", checks.as_ref().map(Checks::preview))
            .noting("approvedBy", &verdicts.approving)
            .verified_by::<GetPullRequest>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, url: &Url, response: &Response) -> Receipt {
        let merge: Merge = response.json()?;
        if !merge.merged {
            return Err(WriteFailure::Unknown("GitHub accepted it, but reported no merge".into()));
        }
        Ok(self.merged(github, url, &merge))
    }

    fn explain(&self, error: GithubError) -> ToolError {
        branches::conflict_as_head_moved(error)
    }

    async fn prove(&self, github: &Github, url: &Url, _: Timestamp) -> Proof {
        let response = pulls::read(github, self.number).await?;
        let (pull, details) = pulls::with_details(&response)?;
        let merge: Merge = response.json()?;
        let is_merged = merge.merged && pull.check_head(&self.head_sha).is_ok();
        if is_merged && details.merged_by.is_unknown() {
            return Ok(Finding::Inconclusive("it is merged, but GitHub does not say by whom"));
        }
        let is_ours = is_merged && details.merged_by.eq_ignore_ascii_case(&github.author().await?);
        Ok(Finding::of_state(is_ours, || self.merged(github, url, &merge)))
    }
}
