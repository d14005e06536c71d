//! What one commit through the API changes: its checks, its preview and its proof.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write as _,
    time::Duration,
};

use base64::prelude::*;
use bytes::Bytes;
use futures_util::future::try_join_all;
use novo_git_boundary::{BranchName, CommitSha};
use novo_grants::Permissions;
use novo_journal::{Reply, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::json;
use similar::TextDiff;

use super::{
    branches,
    commits::{self, Comparison, ListCommits},
    contents::{self, as_text, blob_sha},
    trees::{self, Kind, MAX_PARALLEL_READS, Node},
};
use crate::{
    Finding,
    github::{
        WriteRequest,
        arguments::{Encoding, FilePath},
        context::Github,
        declare::Planned,
        paging::MAX_LIMIT,
        proof::same_text,
    },
    visible,
};

const MAX_FILES: usize = 100;
/// Larger files are named in the preview, but not compared.
const MAX_COMPARED_BYTES: usize = 256 * 1024;
const MAX_PREVIEW_BYTES: usize = 64 * 1024;
/// After this the diff is still right, but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_millis(20);
const MAX_QUOTED_BYTES: usize = 200;

pub(super) struct Change<'a> {
    pub(super) path: &'a FilePath,
    /// None deletes the file.
    pub(super) bytes: Option<Vec<u8>>,
}

impl<'a> Change<'a> {
    pub(super) fn write(
        path: &'a FilePath,
        content: &str,
        encoding: Encoding,
    ) -> Result<Self, ToolError> {
        let bytes = match encoding {
            Encoding::Utf8 => content.into(),
            Encoding::Base64 => BASE64_STANDARD
                .decode(content.split_ascii_whitespace().collect::<String>())
                .map_err(|fault| {
                    ToolError::invalid_input("content", format!("not base64: {fault}"))
                })?,
        };
        Ok(Self { path, bytes: Some(bytes) })
    }

    pub(super) fn base64(&self) -> Option<String> {
        self.bytes.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes))
    }
}

pub(super) fn path_fault(path: &str, fault: &str) -> ToolError {
    ToolError::invalid_input("path", format!("`{}` {fault}", visible(path, MAX_QUOTED_BYTES)))
}

/// Changes that the rules allow, with what they replace.
pub(super) struct Checked<'a> {
    pub(super) branch: BranchName,
    pub(super) tip: CommitSha,
    changes: &'a [Change<'a>],
    before: HashMap<String, Node>,
    permissions: Permissions,
}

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

fn check_paths(changes: &[Change<'_>]) -> Result<(), ToolError> {
    if !(1..=MAX_FILES).contains(&changes.len()) {
        let message = format!("change 1 to {MAX_FILES} files; for more, use github_checkout");
        return Err(ToolError::invalid_input("files", message));
    }
    let mut seen = HashSet::new();
    for Change { path, .. } in changes {
        if path.is_empty() || path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(path_fault(path, "is not a path that a file can have"));
        }
        if !seen.insert(&***path) {
            return Err(path_fault(path, "is named twice"));
        }
    }
    Ok(())
}

impl<'a> Checked<'a> {
    pub(super) async fn new(
        github: &Github,
        branch: &str,
        changes: &'a [Change<'a>],
    ) -> Result<Self, ToolError> {
        check_paths(changes)?;
        let paths: Vec<&str> = changes.iter().map(|change| &**change.path).collect();
        let branch = github.policy().writable_branch(branch)?;
        let permissions = github.policy().check_paths(paths.iter().copied())?;
        let tip = branches::writable_tip(github, &branch).await?;
        let before = trees::look_up(github, &tip, paths).await?;
        let checked = Self { branch, tip, changes, before, permissions };
        for change in changes {
            checked.check_place(github, change).await?;
        }
        Ok(checked)
    }

    pub(super) fn before(&self, path: &str) -> Option<&Node> {
        self.before.get(path)
    }

    /// GitHub reads through a link, but a write would replace the link's own text.
    async fn check_place(&self, github: &Github, change: &Change<'_>) -> Result<(), ToolError> {
        let is_deletion = change.bytes.is_none();
        for step in trees::steps(change.path) {
            let is_last = step.len() == change.path.len();
            let fault = match self.before(step) {
                None if is_deletion => "does not exist, so it cannot be deleted".into(),
                None => return Ok(()),
                Some(node) => match (node.kind, is_last) {
                    (Kind::Dir, false) | (Kind::File | Kind::Executable, true) => continue,
                    (Kind::Symlink, true) if is_deletion => continue,
                    (Kind::Symlink, _) => {
                        let target =
                            contents::link_target(github, step, &self.tip, &node.sha).await?;
                        let target = visible(&target, MAX_QUOTED_BYTES);
                        format!("is a symbolic link to `{target}`. Write to the real file")
                    }
                    (Kind::Dir, true) => "is a directory. Name a file".into(),
                    (Kind::Submodule, _) => "is a submodule, which is another repository".into(),
                    (Kind::File | Kind::Executable, false) => "is a file, not a directory".into(),
                },
            };
            return Err(path_fault(step, &fault));
        }
        Ok(())
    }

    pub(super) async fn planned(
        self,
        github: &Github,
        request: WriteRequest,
    ) -> Result<Planned<Expected>, ToolError> {
        let diff = self.diff(github).await?;
        let Self { branch, tip, changes, permissions, .. } = self;
        let what = match changes {
            [only] => visible(only.path, MAX_QUOTED_BYTES).into_owned(),
            _ => format!("{} files", changes.len()),
        };
        let summary = format!("Commit {what} to {branch} in {}", github.name());
        let read = json!({"ref": branch, "limit": 5});
        let written = |change: &Change<'_>| WrittenFile {
            path: change.path.to_string(),
            sha: change.bytes.as_deref().map(blob_sha),
        };
        let files = changes.iter().map(written).collect();
        let planned = Planned {
            permissions: Some(permissions),
            branch: Some(branch.to_string()),
            ..Planned::new(summary, request, Expected { branch, parent: tip, files })
        };
        Ok(planned.showing("diff", diff).verified_by::<ListCommits>(read))
    }

    async fn diff(&self, github: &Github) -> Result<String, ToolError> {
        let mut diff = String::new();
        for batch in self.changes.chunks(MAX_PARALLEL_READS) {
            let old = batch.iter().map(|change| self.old_bytes(github, change.path));
            for (change, old) in batch.iter().zip(try_join_all(old).await?) {
                let new = change.bytes.as_deref().unwrap_or_default();
                let new = as_text(new).filter(|new| new.len() <= MAX_COMPARED_BYTES);
                let name = |side: &str, exists: bool| {
                    let path = visible(change.path, usize::MAX);
                    if exists { format!("{side}/{path}") } else { "/dev/null".into() }
                };
                let from = name("a", self.before(change.path).is_some());
                let _ = writeln!(diff, "--- {from}\n+++ {}", name("b", change.bytes.is_some()));
                let _ = match old.as_deref().and_then(as_text).zip(new) {
                    Some((old, new)) => {
                        let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
                        write!(diff, "{}", lines.unified_diff())
                    }
                    None => writeln!(diff, "Binary, or too large to compare."),
                };
                if diff.len() > MAX_PREVIEW_BYTES {
                    diff.truncate(diff.floor_char_boundary(MAX_PREVIEW_BYTES));
                    return Ok(diff + "\nThe diff is cut here. The input holds every change.\n");
                }
            }
        }
        Ok(diff)
    }

    /// None if there are too many to compare.
    async fn old_bytes(&self, github: &Github, path: &str) -> Result<Option<Bytes>, ToolError> {
        match self.before(path) {
            None => Ok(Some(Bytes::new())),
            Some(node) if node.size > Some(MAX_COMPARED_BYTES) => Ok(None),
            Some(node) if node.kind == Kind::Symlink => {
                Ok(Some(contents::link_target(github, path, &self.tip, &node.sha).await?.into()))
            }
            Some(_) => contents::raw(github, path, Some(self.tip.as_str())).await.map(Some),
        }
    }
}

impl Expected {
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
        text.line("Another commit reached the branch first. Take it in with github_checkout.");
        text.reply(&output).at(url)
    }

    /// Looks for our commit, with this message and these files, after the parent.
    pub(super) async fn prove(&self, github: &Github, message: &str) -> Result<Finding, ToolError> {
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
                return Ok(Finding::InEffect(reply));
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
