//! The changed files of a pull request, a commit or a comparison.

use std::fmt::Display;

use novo_git_boundary::ShownDiff;
use novo_tools::visible;

use crate::github::{
    paging::Window,
    prelude::*,
    wire::{merged, or_blank},
};

const MAX_PREVIEW_FILES: usize = 500;

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct ChangedFile<'a> {
    #[serde(rename(deserialize = "filename"))]
    path: Str<'a>,
    #[serde(rename(deserialize = "previous_filename"), skip_serializing_if = "Option::is_none")]
    previous_path: Option<Str<'a>>,
    status: Maybe<'a>,
    #[serde(default)]
    additions: u64,
    #[serde(default)]
    deletions: u64,
    #[serde(skip_serializing)]
    pub(super) patch: Option<Str<'a>>,
}

impl ChangedFile<'_> {
    /// A rename changes two.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.previous_path.as_deref().into_iter().chain([&*self.path])
    }
}

impl Row for ChangedFile<'_> {
    const HEADER: &'static str = "status\tlines\tpath\tprevious path";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let lines = format_args!("+{} -{}", self.additions, self.deletions);
        fence.row(&[&self.status, &lines, &self.path, &or_blank(self.previous_path.as_ref())])
    }
}

impl Passage for ChangedFile<'_> {
    const FIELD: &'static str = "patch";

    fn source(&self) -> impl Display {
        if self.patch.is_some() { "diff" } else { "file without a diff: binary, large or unedited" }
    }

    fn write_heading(&self, fence: &mut Fence<'_>) {
        self.write(fence);
    }

    fn text(&self) -> &str {
        self.patch.as_deref().unwrap_or_default()
    }
}

pub(super) fn shown(files: &[ChangedFile<'_>]) -> ShownDiff {
    let mut diff = ShownDiff::default();
    for file in files {
        let moved_from = file.previous_path.as_deref().filter(|_| *file.status == *"renamed");
        let heading = heading(moved_from, &file.path);
        if let Some(patch) = &file.patch {
            let patch = patch.strip_suffix('\n').unwrap_or(patch);
            diff.add(&file.path, &format!("{heading}{patch}\n"));
        } else if moved_from.is_some() {
            diff.add(&file.path, &heading);
            diff.omit(&file.path, "renamed, and unedited unless it is binary or large");
        } else {
            diff.omit(&file.path, "GitHub gives no diff: binary, large or unedited");
        }
    }
    diff
}

/// The lines with which git starts a file's patch.
pub(super) fn heading(moved_from: Option<&str>, path: &str) -> String {
    let to = visible(path, usize::MAX);
    match moved_from.map(|from| visible(from, usize::MAX)) {
        Some(from) => format!("diff --git a/{from} b/{to}\nrename from {from}\nrename to {to}\n"),
        None => format!("diff --git a/{to} b/{to}\n"),
    }
}

/// For an approver, in the same fields as a push's.
pub(super) fn preview(files: &[ChangedFile<'_>], diff: ShownDiff) -> impl Serialize {
    let listed = &files[..files.len().min(MAX_PREVIEW_FILES)];
    merged(json!({"fileCount": files.len(), "files": listed}), diff)
}

/// Ends a result with the files, and with their diffs unless `diff` is false.
pub(super) fn reply(
    mut text: Text,
    about: impl Serialize,
    window: Window,
    files: &[ChangedFile<'_>],
    diff: Option<bool>,
) -> Result<Reply, ToolError> {
    if diff == Some(false) {
        let listed = window.rows(&mut text, "changed files", files);
        return Ok(text.reply(&merged(about, listed)));
    }
    let listed = window.passages(&mut text, files)?;
    Ok(text.reply(&merged(about, listed)))
}
