//! What a pull request has beyond an issue's fields.

use serde_json::{Value, json};

use crate::{
    git::Change,
    graphql::{Resolved, Resolver},
    shapes::time,
    world::{Issue, Pull},
};

impl Resolver<'_> {
    pub(super) fn pull_field(
        &self,
        issue: &Issue,
        pull: &Pull,
        field: &str,
        arguments: &Value,
    ) -> Resolved {
        let (world, repo) = (&*self.world, issue.repo);
        let changes = || world.pull_changes(repo, pull, &pull.head_sha);
        let lines = |sign| changes().iter().map(|change| change.count(sign)).sum::<usize>();
        let merged = pull.merge.as_ref().and(issue.closed);
        Ok(match field {
            "isDraft" => pull.draft.into(),
            "isCrossRepository" => (pull.head_repo != repo).into(),
            "baseRef" => self.find_ref(repo, &pull.base)?,
            "baseRefName" => json!(pull.base),
            "baseRefOid" => json!(pull.base_sha),
            "baseRepository" => self.repository(repo),
            "headRef" if world.sees(self.caller, pull.head_repo) => {
                self.find_ref(pull.head_repo, &pull.head)?
            }
            "headRefName" => json!(pull.head),
            "headRefOid" => json!(pull.head_sha),
            "headRepository" => self.related_repository(Some(pull.head_repo)),
            "headRepositoryOwner" => self.account(pull.head_owner),
            "additions" => lines('+').into(),
            "deletions" => lines('-').into(),
            "changedFiles" => changes().len().into(),
            "files" => changes().iter().map(changed_file).collect(),
            "commits" => (world.git(repo).between(&pull.base_sha, &pull.head_sha).iter())
                .map(|commit| json!({"_repo": repo, "_commit": commit.sha}))
                .collect(),
            "statusCheckRollup" => self.rollup(repo, &pull.head_sha)?,
            "mergeable" => match world.is_mergeable(issue, pull) {
                None => "UNKNOWN".into(),
                Some(true) => "MERGEABLE".into(),
                Some(false) => "CONFLICTING".into(),
            },
            "mergeStateStatus" => {
                pull.merge_state(world.is_mergeable(issue, pull)).to_uppercase().into()
            }
            "isMergeQueueEnabled" => {
                world.repo(repo).branches_with_merge_queue.contains(&pull.base).into()
            }
            "merged" => merged.is_some().into(),
            "mergedAt" => merged.map(|(at, _)| time(at)).into(),
            "mergedBy" => merged.map(|(_, by)| self.account(by)).into(),
            "mergeCommit" => {
                pull.merge.as_ref().map(|sha| self.commit_named(repo, sha)).transpose()?.into()
            }
            "closingIssuesReferences" => {
                self.issues_anywhere(|other| issue.links.closes.contains(&other.id))
            }
            _ => self.review_field(issue, pull, field, arguments),
        })
    }
}

fn changed_file(change: &Change) -> Value {
    let kind = if change.status == "removed" { "deleted" } else { change.status };
    json!({
        "path": change.path,
        "additions": change.count('+'),
        "deletions": change.count('-'),
        "changeType": kind.to_uppercase(),
    })
}
