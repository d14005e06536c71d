//! What a commit through the API should come to: its result, and its proof.

use novo_git_boundary::{BranchName, CommitSha};

use super::{
    branches,
    changes::Change,
    commits::{self, Comparison},
    contents::blob_sha,
    trees,
};
use crate::github::{paging::MAX_LIMIT, prelude::*, proof::same_text};

/// What is journalled with the commit.
#[derive(Serialize, Deserialize)]
pub(super) struct Expected {
    branch: BranchName,
    pub(super) parent: CommitSha,
    files: Vec<WrittenFile>,
}

#[derive(Serialize, Deserialize)]
struct WrittenFile {
    path: String,
    /// None once it is deleted.
    sha: Option<String>,
}

impl Expected {
    pub(super) fn new(branch: BranchName, parent: CommitSha, changes: &[Change]) -> Self {
        let written = |change: &Change| WrittenFile {
            path: change.path.to_string(),
            sha: change.bytes.as_deref().map(blob_sha),
        };
        Self { branch, parent, files: changes.iter().map(written).collect() }
    }

    /// The thread's branch is at `commit` only if nobody else's commit slipped in before it.
    pub(super) fn reply(&self, github: &Github, commit: &str, parent: &str, url: &str) -> Reply {
        let mut text = github.text();
        text.line(format_args!("Committed to {}, headSha {commit}: {url}", self.branch));
        let mut output =
            json!({"branch": self.branch, "headSha": commit, "url": url, "files": self.files});
        if let [WrittenFile { sha: Some(sha), .. }] = &*self.files {
            text.line(format_args!("The file's sha is now {sha}"));
            output["sha"] = json!(sha);
        }
        if parent == self.parent.as_str() {
            return text.reply(&output).at(url).with_head(commit);
        }
        text.line(
            "Another commit reached the branch first. Take it in with github_checkout or git.",
        );
        text.reply(&output).at(url)
    }

    /// Looks for our commit, with this message and these files, after the parent.
    pub(super) async fn prove(&self, github: &Github, message: &str) -> Proof {
        let tip = match branches::tip(github, &self.branch).await? {
            None => return Ok(Finding::Inconclusive("the branch has been deleted")),
            Some(tip) if tip == self.parent => return Ok(Finding::Absent),
            Some(tip) => tip,
        };
        let request = commits::compare(github, self.parent.as_str(), tip.as_str())?;
        let response = github.read(&request.page(1, MAX_LIMIT)).await?;
        let (since, author): (Comparison<'_>, _) = (response.json()?, github.author().await?);
        for commit in since.commits.iter() {
            if (commit.account.is_unknown() || commit.account.eq_ignore_ascii_case(&author))
                && same_text(headline(message), headline(&commit.object.message))
                && let Ok(sha) = commit.sha.parse()
                && self.holds_at(github, &sha).await?
            {
                if commit.account.is_unknown() {
                    return Ok(Finding::Inconclusive(
                        "such a commit exists, but has no known author",
                    ));
                }
                let parent = commit.parents.first().map_or("", |parent| &parent.sha);
                let reply = self.reply(github, &commit.sha, parent, &commit.html_url);
                let holds = sha == tip || self.holds_at(github, &tip).await?;
                return Ok(if holds {
                    Finding::InEffect(reply)
                } else {
                    Finding::Superseded(reply)
                });
            }
        }
        Ok(if &*since.status == "ahead" && !response.has_next_page {
            Finding::Absent
        } else {
            Finding::Inconclusive("the branch has since been rewritten, or has moved far")
        })
    }

    async fn holds_at(&self, github: &Github, commit: &CommitSha) -> Result<bool, ToolError> {
        let paths: Vec<_> = self.files.iter().map(|file| file.path.as_str()).collect();
        let found = trees::look_up(github, commit, paths).await?;
        let holds =
            |file: &WrittenFile| found.get(&file.path).map(|node| &node.sha) == file.sha.as_ref();
        Ok(self.files.iter().all(holds))
    }
}

pub(super) fn headline(message: &str) -> &str {
    message.trim().lines().next().unwrap_or_default()
}
