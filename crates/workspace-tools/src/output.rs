//! What a backend answers. The optional fields let a simple remote environment return everything
//! and leave the paging to the gateway.

use novo_workspaces::{Entry, Match, Removal};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Input;

#[derive(Debug, Clone)]
pub enum Output {
    Shell(ShellOutput),
    File(FileText),
    Written(Written),
    Edited(Edited),
    Entries(Rows<Entry>),
    Matches(Rows<Match>),
    /// A remote environment's answer in a shape of its own. It is passed on as it is.
    Other(Value),
    /// The first answer since the thread's earlier workspace was deleted.
    AfterRemoval(Removal, Box<Self>),
}

impl Output {
    /// Reads the `output` with which a remote environment answered `input`.
    pub fn from_json(input: &Input, value: Value) -> Self {
        let known = match input {
            Input::Shell(_) => Deserialize::deserialize(&value).map(Self::Shell),
            Input::ReadFile(_) => Deserialize::deserialize(&value).map(Self::File),
            Input::WriteFile(_) => Deserialize::deserialize(&value).map(Self::Written),
            Input::EditFile(_) => Deserialize::deserialize(&value).map(Self::Edited),
            Input::ListFiles(_) => Deserialize::deserialize(&value).map(Self::Entries),
            Input::SearchFiles(_) => Deserialize::deserialize(&value).map(Self::Matches),
        };
        known.ok().filter(|_| value.is_object()).unwrap_or(Self::Other(value))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShellOutput {
    pub exit_code: i32,
    #[serde(default)]
    pub stdout: String,
    #[serde(default)]
    pub stderr: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
    /// A file in the workspace that holds long output, for reading on.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub output_path: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct FileText {
    pub content: String,
    /// The byte of the file at which `content` starts. None says that it is the whole file.
    pub offset: Option<usize>,
    /// Of the whole file, in bytes.
    pub size: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Written {
    pub size: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edited {
    pub replacements: usize,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rows<T> {
    pub data: Vec<T>,
    /// None says that `data` is the whole list, whatever the cursor was.
    pub has_more: Option<bool>,
}
