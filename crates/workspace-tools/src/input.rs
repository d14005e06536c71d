//! The six tools' arguments, and their checks.

use std::time::Duration;

use novo_journal::ToolUse;
use novo_tools::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const DEFAULT_TIMEOUT_SECONDS: u64 = 120;
const MAX_TIMEOUT_SECONDS: u64 = 1800;
/// Linux takes at most 128 KiB in one argument.
const MAX_COMMAND_BYTES: usize = 120_000;
const MAX_PATH_BYTES: usize = 4096;
const MAX_PATTERN_BYTES: usize = 4096;
pub(super) const MAX_FILE_BYTES: usize = 8 << 20;
const DEFAULT_ROWS: usize = 200;
const MAX_ROWS: usize = 1000;

/// A call's checked arguments. It serializes as the arguments alone.
#[derive(Debug, Clone, Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
#[strum(serialize_all = "snake_case")]
pub enum Input {
    Shell(Shell),
    ReadFile(ReadFile),
    WriteFile(WriteFile),
    EditFile(EditFile),
    ListFiles(ListFiles),
    SearchFiles(SearchFiles),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shell {
    pub command: String,
    /// Default 120, at most 1800
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadFile {
    pub path: String,
    /// From 1
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u64>,
    /// Lines
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WriteFile {
    pub path: String,
    pub content: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditFile {
    pub path: String,
    pub old_text: String,
    pub new_text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replace_all: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListFiles {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Such as *.rs or src/**/*.ts; looks in every folder below
    #[serde(skip_serializing_if = "Option::is_none")]
    pub glob: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SearchFiles {
    /// A regular expression; (?i) ignores case
    pub query: String,
    #[serde(flatten)]
    pub files: ListFiles,
}

impl Input {
    /// The tool's name.
    pub fn tool(&self) -> &'static str {
        self.into()
    }

    /// Whether running it twice could differ from running it once.
    pub fn is_change(&self) -> bool {
        matches!(self, Self::Shell(_) | Self::WriteFile(_) | Self::EditFile(_))
    }

    pub(super) fn verifying_read(&self) -> Option<ToolUse> {
        match self {
            Self::WriteFile(WriteFile { path, .. }) | Self::EditFile(EditFile { path, .. }) => {
                Some(ToolUse { name: "read_file".into(), input: json!({"path": path}) })
            }
            _ => None,
        }
    }

    pub(super) fn check(&self) -> Result<(), ToolError> {
        match self {
            Self::Shell(shell) if shell.timeout().as_secs() > MAX_TIMEOUT_SECONDS => {
                let message =
                    format!("use at most {MAX_TIMEOUT_SECONDS}, or run it in the background");
                Err(ToolError::invalid_input("timeoutSeconds", message))
            }
            Self::Shell(shell) => check_word("command", &shell.command, MAX_COMMAND_BYTES),
            Self::ReadFile(read) => {
                check_path(&read.path).and(check_cursor(read.cursor.as_deref()))
            }
            Self::WriteFile(write) => {
                check_path(&write.path).and(check_size("content", &write.content, MAX_FILE_BYTES))
            }
            Self::EditFile(edit) if edit.old_text.is_empty() => {
                Err(ToolError::invalid_input("oldText", "is empty. Use write_file for a new file"))
            }
            Self::EditFile(edit) => check_path(&edit.path),
            Self::ListFiles(list) => list.check(),
            Self::SearchFiles(search) => {
                check_word("query", &search.query, MAX_PATTERN_BYTES).and(search.files.check())
            }
        }
    }
}

impl Shell {
    pub fn timeout(&self) -> Duration {
        let seconds = self.timeout_seconds.filter(|&seconds| seconds > 0);
        Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS))
    }
}

impl ReadFile {
    /// The byte to start at.
    pub(super) fn offset(&self) -> usize {
        position(self.cursor.as_deref()).unwrap_or_default()
    }

    /// A cursor already lies past them.
    pub(super) fn lines_to_skip(&self) -> u64 {
        self.start_line.filter(|_| self.cursor.is_none()).unwrap_or_default().saturating_sub(1)
    }
}

impl ListFiles {
    pub(super) fn skip(&self) -> usize {
        position(self.cursor.as_deref()).unwrap_or_default()
    }

    pub(super) fn rows(&self) -> usize {
        self.limit.filter(|&limit| limit > 0).map_or(DEFAULT_ROWS, |limit| limit.min(MAX_ROWS))
    }

    fn check(&self) -> Result<(), ToolError> {
        self.path.as_deref().map_or(Ok(()), check_path)?;
        check_size("glob", self.glob.as_deref().unwrap_or_default(), MAX_PATTERN_BYTES)?;
        check_cursor(self.cursor.as_deref())
    }
}

fn position(cursor: Option<&str>) -> Option<usize> {
    cursor?.trim().parse::<isize>().ok()?.try_into().ok()
}

fn check_cursor(cursor: Option<&str>) -> Result<(), ToolError> {
    if cursor.is_some() && position(cursor).is_none() {
        return Err(ToolError::invalid_input("cursor", "use the previous result's, or none"));
    }
    Ok(())
}

pub(super) fn check_path(path: &str) -> Result<(), ToolError> {
    check_word("path", path, MAX_PATH_BYTES)
}

/// Checks a value that the operating system will take as one string.
fn check_word(field: &str, value: &str, max_bytes: usize) -> Result<(), ToolError> {
    if value.is_empty() || value.contains('\0') {
        return Err(ToolError::invalid_input(field, "must not be empty or hold a NUL character"));
    }
    check_size(field, value, max_bytes)
}

fn check_size(field: &str, value: &str, max_bytes: usize) -> Result<(), ToolError> {
    if value.len() > max_bytes {
        return Err(ToolError::invalid_input(field, format_args!("use at most {max_bytes} bytes")));
    }
    Ok(())
}
