//! The changed files of a pull request, a commit or a comparison.

use std::fmt::Display;

use crate::github::{
    paging::Window,
    prelude::*,
    wire::{merged, or_blank},
};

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
    patch: Option<Str<'a>>,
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
