//! File operations. A relative path starts at the shell's starting folder, and any path reaches
//! only what the shell can.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadQuery {
    pub path: String,
    /// The byte to start at.
    pub offset: u64,
    /// Lines to pass over from there.
    pub skip_lines: u64,
    pub max_bytes: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileSlice {
    /// Where `bytes` start in the file.
    pub offset: u64,
    pub bytes: Vec<u8>,
    /// The size of the whole file.
    pub size: u64,
}

/// Entries come in the order of their paths. Links are not followed, and neither `.git` nor
/// what a repository ignores is entered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListQuery {
    pub path: String,
    pub is_recursive: bool,
    /// Keeps the entries whose name, or whose path below `path`, matches.
    pub glob: Option<String>,
    pub skip: usize,
    pub limit: usize,
}

/// Looks for lines in the text files that `files` finds. Its `skip` and `limit` count lines.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchQuery {
    /// A regular expression.
    pub pattern: String,
    pub files: ListQuery,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found<T> {
    pub items: Vec<T>,
    pub has_more: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub path: String,
    #[serde(rename = "type")]
    pub kind: EntryKind,
    /// In bytes, for a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Match {
    pub path: String,
    /// Counted from 1.
    pub line: u64,
    /// The line, or the part of a long one that holds the match.
    pub text: String,
    /// Whether `text` is only a part of the line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}
