//! Reading what lies at a path.

mod open_file;

use std::{fmt::Write as _, sync::Arc};

use base64::prelude::*;
use bytes::Bytes;
use novo_git_boundary::CommitSha;
use novo_grants::{Permission::Contents, Permissions};
use novo_tools::{Fence, Reply, Text, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha1::{Digest, Sha1};

use self::open_file::{Content, Numbered, OpenFile, line_count};
use crate::github::{
    GithubError, Media, ReadRequest, Response,
    arguments::{Encoding, FilePath, Lines, Ref},
    catalog::Entry,
    context::Github,
    declare::{ReadTool, Tool},
    listing::Row,
    paging::{Cursor, Position, Window},
    wire::{Maybe, Str, merged},
};

/// The whole file is held while it is read, so a larger one is better read in a checkout.
const MAX_FILE_BYTES: usize = 8 << 20;
/// Where GitHub ends a directory's listing.
pub(super) const MAX_DIRECTORY_ENTRIES: usize = 1000;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetFileContent, _>()]
}

/// A file, link or submodule, or an entry of a directory.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Item<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Str<'a>,
    pub(super) path: Str<'a>,
    sha: Str<'a>,
    #[serde(default)]
    size: usize,
    #[serde(skip_serializing)]
    content: Maybe<'a>,
    #[serde(skip_serializing)]
    encoding: Maybe<'a>,
    #[serde(alias = "submodule_git_url", skip_serializing_if = "Option::is_none")]
    target: Option<Str<'a>>,
    #[serde(skip_serializing)]
    download_url: Maybe<'a>,
}

impl Row for Item<'_> {
    const HEADER: &'static str = "type\tsize\tpath";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&self.kind, &self.size, &self.path])
    }
}

impl Item<'_> {
    /// A file's bytes, unless there are too many. GitHub sends only the first megabyte inline.
    pub(super) async fn bytes(
        &self,
        github: &Github,
        at: Option<&str>,
    ) -> Result<Option<Bytes>, ToolError> {
        if self.size > MAX_FILE_BYTES {
            return Ok(None);
        }
        if &*self.encoding != "base64" {
            return Ok(Some(raw(github, &self.path, at).await?));
        }
        let unreadable = |_| GithubError::Unavailable("it sent a file that is not base64".into());
        Ok(Some(decode_lines(self.content.as_bytes()).map_err(unreadable)?.into()))
    }
}

/// Decodes base64 that is broken into lines.
fn decode_lines(lines: &[u8]) -> Result<Vec<u8>, base64::DecodeError> {
    let (mut joined, mut start) = (Vec::with_capacity(lines.len()), 0);
    for end in memchr::memchr_iter(b'\n', lines).chain([lines.len()]) {
        joined.extend_from_slice(&lines[start..end]);
        start = end + 1;
    }
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    let engine = base64::engine::Simd::standard(base64::engine::general_purpose::PAD);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let engine = BASE64_STANDARD;
    engine.decode(joined)
}

/// The bytes of the file at `path`, on the default branch unless `at` names a ref.
pub(super) async fn raw(github: &Github, path: &str, at: Option<&str>) -> Result<Bytes, ToolError> {
    let request = request(github, path)?.query_if("ref", at).accepting(Media::Raw);
    Ok(github.read(&request).await?.body)
}

/// Where the link at `path`, whose blob is `sha`, leads.
pub(super) async fn link_target(
    github: &Github,
    path: &str,
    at: &CommitSha,
    sha: &str,
) -> Result<String, ToolError> {
    let response = github.read(&request(github, path)?.query("ref", at)).await?;
    let item: Item<'_> = response.json()?;
    let named = item.target.as_deref().unwrap_or(&item.path);
    if named != path {
        return Ok(named.into());
    }
    // GitHub answered with the target's content under the link's own path.
    let blob = github.route().at("git/blobs").named("sha", sha)?.get().accepting(Media::Raw);
    Ok(String::from_utf8_lossy(&github.read(&blob).await?.body).into())
}

/// The id that git gives a file with these bytes.
pub(super) fn blob_sha(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    hex::encode(Sha1::new().chain_update(header).chain_update(bytes).finalize())
}

/// The bytes as text, unless they are binary.
pub(super) fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

pub(super) fn request(github: &Github, path: &str) -> Result<ReadRequest, ToolError> {
    let route = github.route().at("contents");
    Ok(if path.is_empty() { route } else { route.nested("path", path)? }.get())
}

pub(super) fn is_directory(response: &Response) -> bool {
    response.body.trim_ascii_start().starts_with(b"[")
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetFileContent {
    path: FilePath,
    r#ref: Option<Ref>,
    #[serde(flatten)]
    lines: Lines,
    #[serde(default)]
    encoding: Encoding,
    cursor: Option<Cursor>,
}

impl Tool for GetFileContent {
    const NAME: &str = "github_get_file_content";
    const DESCRIPTION: &str = "Read a file, or list a directory (root: \"/\"), without a checkout. \
                               `ref` is a branch, tag or SHA.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
    const IS_READ_IN_PIECES: bool = true;
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    /// None for a binary file that was asked for as text, and for one that is too large.
    content: Option<&'a str>,
    encoding: Option<Encoding>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    total_lines: Option<usize>,
    next_cursor: Option<Cursor>,
}

impl ReadTool for GetFileContent {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        if self.lines.is_narrowed()? && self.encoding == Encoding::Base64 {
            return Err(ToolError::invalid_input(
                "encoding",
                "base64 has no lines. Leave out this, or the lines",
            ));
        }
        if let Some(file) = github.kept() {
            return self.show_file(github, &file);
        }
        let request = request(github, &self.path)?.query_if("ref", self.r#ref.as_ref());
        let response = github.read(&request).await?;
        let mut text = github.text();
        if is_directory(&response) {
            if self.lines.is_narrowed()? {
                text.line("The path is a directory, so `startLine` and `endLine` do not apply.");
            }
            return Ok(self.show_directory(text, response.json()?));
        }
        let item: Item<'_> = response.json()?;
        match &*item.kind {
            "file" => {
                let bytes = item.bytes(github, self.r#ref.as_deref()).await?;
                return self.show_file(github, &OpenFile::new(&item, bytes, self.encoding).into());
            }
            "symlink" => text.line("A symbolic link that leads to no file of this repository."),
            _ => text.line(format_args!("A submodule, pinned to commit {}.", item.sha)),
        };
        text.fence("link").field("target", item.target.as_deref().unwrap_or_default());
        Ok(text.reply(&item))
    }
}

impl GetFileContent {
    fn show_directory(&self, mut text: Text, mut entries: Vec<Item<'_>>) -> Reply {
        // A listing calls a submodule a file, but has nothing to download for it.
        for entry in &mut entries {
            if &*entry.kind == "file" && entry.size == 0 && entry.download_url.is_empty() {
                entry.kind = Str("submodule".into());
            }
        }
        if entries.len() >= MAX_DIRECTORY_ENTRIES {
            text.line("GitHub lists only the first 1000 entries; a checkout has them all.");
        }
        let window = Window::whole(self.cursor.map(|Cursor(item)| Position::at(item)));
        let listed = window.rows(&mut text, "directory", &entries);
        text.reply(&merged(json!({"type": "dir", "path": self.path}), listed))
    }

    fn show_file(&self, github: &Github, file: &Arc<OpenFile>) -> Result<Reply, ToolError> {
        github.keep(file.clone(), file.content.bytes());
        let mut text = github.text();
        text.line(format_args!("File of {} bytes, sha {}", file.size, file.sha));
        // GitHub answers for a link with its target's content, under the path or id of either.
        let is_moved = *file.path != *self.path;
        let is_link = is_moved || file.has_other_id;
        if is_link {
            text.line("The path is a symbolic link. This is the file that it leads to; edit that.");
        }
        if is_moved {
            text.fence("link").field("target", &file.path);
        }
        let shown = match &file.content {
            Content::Base64(encoded) => self.show_base64(&mut text, encoded)?,
            Content::Text(content) => self.show_lines(&mut text, content)?,
            Content::Binary => {
                text.line("It is not UTF-8 text. For its bytes, pass encoding \"base64\".");
                Shown::default()
            }
            Content::TooLarge => {
                text.line(format_args!(
                    "It is over {MAX_FILE_BYTES} bytes. Use github_checkout or git."
                ));
                Shown::default()
            }
        };
        Ok(text.reply(&merged(&file.item, merged(json!({"isSymlink": is_link}), shown))))
    }

    fn show_base64<'a>(&self, text: &mut Text, encoded: &'a str) -> Result<Shown<'a>, ToolError> {
        let cursor = self.cursor.unwrap_or_default();
        let rest = cursor.rest_of(encoded)?;
        let mut fence = text.fence("file in base64");
        // Whole groups of four, so that each piece decodes on its own.
        let content = fence.exact(&rest[..rest.len().min(fence.room() / 4 * 4)]);
        drop(fence);
        Ok(Shown {
            content: Some(content),
            encoding: Some(Encoding::Base64),
            next_cursor: cursor.after(content, encoded, text),
            ..Shown::default()
        })
    }

    fn show_lines<'a>(&self, text: &mut Text, file: &'a Numbered) -> Result<Shown<'a>, ToolError> {
        let (lines, whole, total_lines) = (self.lines.range()?, file.text(), file.lines());
        if *lines.start() > total_lines.max(1) {
            let message = format!("the file has only {total_lines} lines");
            return Err(ToolError::invalid_input("startLine", message));
        }
        let end = if *lines.end() < total_lines { file.length(*lines.end()) } else { whole.len() };
        let start = Cursor(file.length(lines.start() - 1).max(self.cursor.unwrap_or_default().0));
        let wanted = start.rest_of(&whole[..end])?;

        let mut fence = text.fence("file");
        let content = fence.exact(whole_lines(wanted, fence.room()));
        drop(fence);
        let start_line = file.breaks_before(start.0) + 1;
        let is_all = content.len() == whole.len();
        let end_line = start_line + if is_all { total_lines } else { line_count(content) } - 1;
        let mut notes = String::new();
        if !is_all {
            let _ = write!(notes, "Lines {start_line}-{end_line} of {total_lines}. ");
        }
        if !content.is_empty() && !content.ends_with('\n') {
            notes.push_str("No line break follows the last character.");
        }
        if !notes.is_empty() {
            text.line(notes.trim_end());
        }
        Ok(Shown {
            content: Some(content),
            encoding: Some(Encoding::Utf8),
            start_line: Some(start_line),
            end_line: Some(end_line),
            total_lines: Some(total_lines),
            next_cursor: start.after(content, &whole[..end], text),
        })
    }
}

/// As many whole lines as fit in `room`, or else the start of the first.
fn whole_lines(text: &str, room: usize) -> &str {
    let fitting = &text[..text.floor_char_boundary(room)];
    match fitting.rfind('\n') {
        Some(last_break) if fitting.len() < text.len() => &fitting[..=last_break],
        _ => fitting,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blobs_id_is_gits() {
        assert_eq!(blob_sha(b""), "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
        assert_eq!(blob_sha(b"hello\n"), "ce013625030ba8dba906f756967f9e9ca394464a");
    }

    #[test]
    fn a_cut_falls_after_a_line_or_else_between_characters() {
        assert_eq!(whole_lines("ab\ncd\nef", 7), "ab\ncd\n");
        assert_eq!(whole_lines("ab\ncd", 5), "ab\ncd");
        assert_eq!(whole_lines("éé\n", 3), "é");
    }
}
