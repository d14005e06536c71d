//! The file in which a repository tells agents how to work on it.

use std::sync::Arc;

use novo_tools::{CallContext, ToolError, visible};
use serde_json::Map;

use super::contents::{self, GetFileContent, Item, MAX_DIRECTORY_ENTRIES};
use crate::github::{
    catalog,
    context::{Access, Github, Invocation},
    declare::Tool,
};

/// The first that exists is used.
const FILE_NAMES: [&str; 4] = ["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md"];

/// Reads the default branch only: anyone can put text on a pull request's branch.
pub(in crate::github) async fn read(
    access: &Arc<Access>,
    call: &CallContext,
) -> Result<Option<String>, ToolError> {
    let entry = catalog::entry(GetFileContent::NAME).expect("the tool is declared");
    let grant = &access.grant;
    if grant.only_repository().is_none() || grant.check_permissions(entry.permissions).is_err() {
        return Ok(None);
    }
    let invocation = Invocation { access: access.clone(), entry, call: call.clone() };
    let github: Github = Github::open(invocation, &Map::new())?;

    // One listing rules out the names that are not there. An empty repository has none.
    let Some(root) = github.find(&contents::request(&github, "")?).await? else { return Ok(None) };
    let root: Vec<Item<'_>> = root.json()?;
    let may_exist = |name: &str| {
        root.len() >= MAX_DIRECTORY_ENTRIES || root.iter().any(|item| *item.path == *name)
    };
    for name in FILE_NAMES {
        if may_exist(name)
            && let Some(content) = text_of(&github, name).await?
        {
            let content = bounded(&content, call.max_text_bytes);
            return Ok(Some(format!(
                "# Instructions from {name} in {}\n\n{content}",
                github.name()
            )));
        }
    }
    Ok(None)
}

async fn text_of(github: &Github, name: &str) -> Result<Option<String>, ToolError> {
    let response = github.find(&contents::request(github, name)?).await?;
    let Some(response) = response.filter(|found| !contents::is_directory(found)) else {
        return Ok(None);
    };
    let item: Item<'_> = response.json()?;
    let bytes = if &*item.kind == "file" { item.bytes(github, None).await? } else { None };
    Ok(bytes.as_deref().map(readable).filter(|content| !content.is_empty()))
}

/// A byte order mark is dropped, and says if the file is UTF-16.
fn readable(bytes: &[u8]) -> String {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        "(The file is not UTF-8 text, so it is left out. Tell the user.)".to_owned()
    } else if is_damaged {
        format!(
            "(The file is not UTF-8, so some characters are lost. Tell the user.)\n\n{}",
            text.trim()
        )
    } else {
        text.trim().to_owned()
    }
}

/// The start of `content`, with nothing in it that a reviewer of the file could not see.
fn bounded(content: &str, max_bytes: usize) -> String {
    let start = content[..content.floor_char_boundary(max_bytes)].replace('\t', "    ");
    let lines: Vec<_> = start.lines().map(|line| visible(line, max_bytes)).collect();
    let mut shown = lines.join("\n");
    if content.len().max(shown.len()) > max_bytes {
        shown.truncate(shown.floor_char_boundary(max_bytes));
        shown.push_str("\n\n(Cut here. Read the file for the rest.)");
    }
    shown
}
