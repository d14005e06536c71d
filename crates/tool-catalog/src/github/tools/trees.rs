//! Git's trees, which alone tell a file from a link for certain.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join_all;
use novo_git_boundary::CommitSha;
use novo_grants::Permission::Contents;

use crate::github::{
    arguments::{FilePath, Ref},
    context::MAX_PARALLEL_READS,
    paging::{Position, Window},
    prelude::*,
    wire::{merged, or_blank},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetTree, _>()]
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all(serialize = "lowercase"))]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    #[serde(rename(deserialize = "040000"))]
    Dir,
    #[serde(rename(deserialize = "100755"))]
    Executable,
    #[serde(rename(deserialize = "120000"))]
    Symlink,
    #[serde(rename(deserialize = "160000"))]
    Submodule,
    #[serde(other)]
    File,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Node {
    path: String,
    #[serde(rename(deserialize = "mode", serialize = "type"))]
    pub(super) kind: Kind,
    pub(super) sha: String,
    pub(super) size: Option<usize>,
}

#[derive(Deserialize)]
struct Tree {
    tree: Vec<Node>,
    #[serde(default)]
    truncated: bool,
}

impl Row for Node {
    const HEADER: &'static str = "type\tsize\tpath";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&self.kind, &or_blank(self.size), &self.path])
    }
}

fn request(github: &Github, name: &str) -> Result<ReadRequest, ToolError> {
    Ok(github.route().at("git/trees").named("ref", name)?.get())
}

/// Each directory that leads to `path`, and then `path`.
pub(super) fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path])
}

/// What `commit` has at each of the [`steps`] of `paths`. It reads each directory on the way once.
pub(super) async fn look_up<'a>(
    github: &Github,
    commit: &CommitSha,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<HashMap<String, Node>, ToolError> {
    let wanted: HashSet<_> = paths.into_iter().flat_map(steps).collect();
    let mut found = HashMap::new();
    let mut unread = vec![(String::new(), commit.to_string())];
    while !unread.is_empty() {
        let batch = unread.split_off(unread.len().saturating_sub(MAX_PARALLEL_READS));
        let trees = try_join_all(batch.iter().map(|(_, sha)| children(github, sha))).await?;
        for ((prefix, _), nodes) in batch.iter().zip(trees) {
            for node in nodes {
                let path = format!("{prefix}{}", node.path);
                if wanted.contains(&*path) {
                    if node.kind == Kind::Dir {
                        unread.push((format!("{path}/"), node.sha.clone()));
                    }
                    found.insert(path, node);
                }
            }
        }
    }
    Ok(found)
}

async fn children(github: &Github, sha: &str) -> Result<Vec<Node>, ToolError> {
    let Tree { tree, truncated } = github.read(&request(github, sha)?).await?.json()?;
    if truncated {
        let message = "a directory on the path is too large to check. Use github_checkout";
        return Err(ToolError::new(ErrorCode::LimitReached, message));
    }
    Ok(tree)
}

#[derive(Deserialize, JsonSchema)]
struct GetTree {
    #[serde(default)]
    path: FilePath,
    r#ref: Option<Ref>,
    cursor: Option<Position>,
}

impl Tool for GetTree {
    const NAME: &str = "github_get_tree";
    const DESCRIPTION: &str = "List every file of the repository, or those below `path`.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for GetTree {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let request = request(github, &self.r#ref.unwrap_or_else(Ref::head))?;
        let Tree { tree, truncated } = github.read(&request.query("recursive", 1)).await?.json()?;
        let mut text = github.text();
        if truncated {
            text.line("GitHub lists only part of so large a tree; a checkout has all of it.");
        }
        let listed = Window::whole(self.cursor).rows_where(&mut text, "files", &tree, |node| {
            node.kind != Kind::Dir
                && (self.path.is_empty() || steps(&node.path).any(|step| step == &*self.path))
        });
        Ok(text.reply(&merged(json!({"truncated": truncated}), listed)))
    }
}
