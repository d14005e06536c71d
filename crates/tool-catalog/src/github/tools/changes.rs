//! What one commit through the API changes: its checks and its preview.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use base64::prelude::*;
use bytes::Bytes;
use futures_util::future::try_join_all;
use novo_git_boundary::{BranchName, CommitSha, LfsObject, LfsPaths, ShownDiff, Violation};
use novo_tools::visible;
use serde_json::Map;
use similar::TextDiff;

use super::{
    branches,
    commits::ListCommits,
    contents::{self, as_text, blob_sha},
    diffs,
    expected::Expected,
    trees::{self, Kind, Node},
};
use crate::github::{
    arguments::{Encoding, FilePath},
    context::MAX_PARALLEL_READS,
    prelude::*,
};

const MAX_FILES: usize = 100;
/// Larger files are named in the preview, but not compared.
const MAX_COMPARED_BYTES: usize = 256 * 1024;
/// After this the diff is still right, but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_millis(20);
const MAX_QUOTED_BYTES: usize = 200;

pub(super) struct Change {
    pub(super) path: FilePath,
    /// None deletes the file.
    pub(super) bytes: Option<Vec<u8>>,
}

impl Change {
    pub(super) fn write(
        path: &FilePath,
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
        Ok(Self { path: path.clone(), bytes: Some(bytes) })
    }

    pub(super) fn base64(&self) -> Option<String> {
        self.bytes.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes))
    }
}

pub(super) fn path_fault(path: &str, fault: &str) -> ToolError {
    ToolError::invalid_input("path", format!("`{}` {fault}", visible(path, MAX_QUOTED_BYTES)))
}

/// Changes that the rules allow, with what they replace.
pub(super) struct Checked {
    pub(super) branch: BranchName,
    pub(super) tip: CommitSha,
    pub(super) changes: Vec<Change>,
    before: HashMap<String, Node>,
    permissions: Permissions,
}

fn check_paths(changes: &[Change]) -> Result<(), ToolError> {
    if !(1..=MAX_FILES).contains(&changes.len()) {
        let message =
            format!("change 1 to {MAX_FILES} files; for more, use github_checkout or git");
        return Err(ToolError::invalid_input("files", message));
    }
    let mut seen = HashSet::new();
    for Change { path, .. } in changes {
        if path.is_empty() || path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(path_fault(path, "is not a path that a file can have"));
        }
        if !seen.insert(&**path) {
            return Err(path_fault(path, "is named twice"));
        }
    }
    Ok(())
}

impl Checked {
    pub(super) async fn new(
        github: &Github,
        branch: &str,
        changes: Vec<Change>,
    ) -> Result<Self, ToolError> {
        check_paths(&changes)?;
        let paths: Vec<&str> = changes.iter().map(|change| &*change.path).collect();
        let branch = branches::writable(github, branch).await?;
        let permissions = github.policy().check_paths(paths.iter().copied())?;
        let tip = branches::writable_tip(github, &branch).await?;
        let written = changes.iter().filter(|change| change.bytes.is_some());
        let attribute_files: BTreeSet<_> =
            written.flat_map(|change| LfsPaths::files_for(&change.path)).collect();
        let looked_for = paths.into_iter().chain(attribute_files.iter().map(String::as_str));
        let before = trees::look_up(github, &tip, looked_for.collect::<Vec<_>>()).await?;
        let checked = Self { branch, tip, changes, before, permissions };
        for change in &checked.changes {
            checked.check_place(github, change).await?;
        }
        checked.check_lfs(github, attribute_files).await?;
        Ok(checked)
    }

    /// GitHub's API runs no filter, so it would commit raw bytes where clones expect a pointer.
    async fn check_lfs(
        &self,
        github: &Github,
        attribute_files: BTreeSet<String>,
    ) -> Result<(), ToolError> {
        let (mut lfs_paths, mut unchanged) = (LfsPaths::default(), Vec::new());
        for file in attribute_files {
            match self.changes.iter().find(|change| *change.path == *file) {
                Some(change) => lfs_paths.add(&file, change.bytes.as_deref().unwrap_or_default()),
                None if self.before(&file).is_some_and(|node| node.kind == Kind::File) => {
                    unchanged.push(file);
                }
                None => {}
            }
        }
        for batch in unchanged.chunks(MAX_PARALLEL_READS) {
            let reads =
                batch.iter().map(|file| contents::raw(github, file, Some(self.tip.as_str())));
            for (file, content) in batch.iter().zip(try_join_all(reads).await?) {
                lfs_paths.add(file, &content);
            }
        }
        for Change { path, bytes } in &self.changes {
            let Some(bytes) = bytes.as_deref().filter(|bytes| !bytes.is_empty()) else { continue };
            let is_pointer = LfsObject::is_pointer(bytes);
            if is_pointer || lfs_paths.cover(path) {
                let (sha, path) = (blob_sha(bytes), path.to_string());
                // Content that was there before is only being moved.
                if self.before.values().all(|node| node.sha != sha) {
                    let fault =
                        if is_pointer { Violation::LfsPointer } else { Violation::RawLfsFile };
                    return Err(fault(path).into());
                }
            }
        }
        Ok(())
    }

    pub(super) fn before(&self, path: &str) -> Option<&Node> {
        self.before.get(path)
    }

    /// GitHub reads through a link, but a write would replace the link's own text.
    async fn check_place(&self, github: &Github, change: &Change) -> Result<(), ToolError> {
        let is_deletion = change.bytes.is_none();
        for step in trees::steps(&change.path) {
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

    pub(super) fn planned(self, github: &Github, request: WriteRequest) -> Planned<Expected> {
        let Self { branch, tip, changes, .. } = &self;
        let what = match changes.as_slice() {
            [only] => visible(&only.path, MAX_QUOTED_BYTES).into_owned(),
            _ => format!("{} files", changes.len()),
        };
        let summary = format!("Commit {what} to {branch} in {}", github.name());
        let read = json!({"ref": branch, "limit": 5});
        let expected = Expected::new(branch.clone(), tip.clone(), changes);
        let files = changes.iter().map(|change| change.path.to_string()).collect();
        Planned {
            permissions: Some(self.permissions),
            branch: Some(branch.to_string()),
            costly_notes: Some(Box::pin(self.preview(github.clone()))),
            ..Planned::new(summary, request, expected)
                .changing(files)
                .verified_by::<ListCommits>(read)
        }
    }

    async fn preview(self, github: Github) -> Result<Map<String, Value>, ToolError> {
        let mut diff = ShownDiff::default();
        let mut edits: Vec<_> = self.changes.iter().collect();
        for (from, to) in self.renames() {
            edits.retain(|change| ![from, to].contains(&&*change.path));
            diff.add(to, &diffs::heading(Some(from), to));
        }
        for batch in edits.chunks(MAX_PARALLEL_READS) {
            let old = batch.iter().map(|change| self.old_bytes(&github, &change.path));
            for (change, old) in batch.iter().zip(try_join_all(old).await?) {
                match self.patch(change, old.as_deref()) {
                    Some(patch) => diff.add(&change.path, &patch),
                    None => diff.omit(&change.path, "binary, or too large to compare"),
                }
            }
        }
        let Value::Object(preview) = json!(diff) else { unreachable!("a diff is a struct") };
        Ok(preview)
    }

    /// Each deleted file whose exact content is written to a new path, with that path.
    fn renames(&self) -> Vec<(&str, &str)> {
        let deleted = self.changes.iter().filter(|change| change.bytes.is_none());
        let mut deleted: Vec<_> = deleted
            .filter_map(|change| Some((&*change.path, self.before(&change.path)?)))
            .filter(|(_, node)| node.kind == Kind::File)
            .collect();
        let created = self.changes.iter().filter(|change| self.before(&change.path).is_none());
        let renames = created.filter_map(|change| {
            let sha = blob_sha(change.bytes.as_deref()?);
            let place = deleted.iter().position(|(_, node)| node.sha == sha)?;
            Some((deleted.remove(place).0, &*change.path))
        });
        renames.collect()
    }

    /// None unless both sides are text that can be compared.
    fn patch(&self, change: &Change, old: Option<&[u8]>) -> Option<String> {
        let new = change.bytes.as_deref().unwrap_or_default();
        let new = as_text(new).filter(|new| new.len() <= MAX_COMPARED_BYTES)?;
        let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(as_text(old?)?, new);
        let fate = match (self.before(&change.path), &change.bytes) {
            (None, _) => "new file\n",
            (_, None) => "deleted file\n",
            _ => "",
        };
        Some(format!("{}{fate}{}", diffs::heading(None, &change.path), lines.unified_diff()))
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
