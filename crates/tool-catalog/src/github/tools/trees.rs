//! Git's trees, which alone tell a file from a link for certain.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures_util::{
    future::{join_all, try_join_all},
    join,
};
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

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Node {
    path: String,
    #[serde(rename(deserialize = "mode", serialize = "type"))]
    pub(super) kind: Kind,
    pub(super) sha: String,
    pub(super) size: Option<usize>,
}

#[derive(Deserialize)]
struct Listing {
    sha: String,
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

/// What `commit` has at each of the [`steps`] of `paths`.
pub(super) async fn look_up<'a>(
    github: &Github,
    commit: &CommitSha,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<HashMap<String, Node>, ToolError> {
    let wanted: HashSet<_> = paths.into_iter().flat_map(steps).collect();
    let directories: BTreeSet<_> =
        wanted.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    let (root, mut trees) =
        join!(children(github, commit.as_str()), read_ahead(github, commit, &directories));
    trees.insert(commit.to_string(), root?);

    let mut found = HashMap::new();
    let mut level = vec![(String::new(), commit.to_string())];
    while !level.is_empty() {
        let unread = level.iter().map(|(_, sha)| sha).filter(|sha| !trees.contains_key(*sha));
        for batch in unread.cloned().collect::<Vec<_>>().chunks(MAX_PARALLEL_READS) {
            let read = try_join_all(batch.iter().map(|sha| children(github, sha))).await?;
            trees.extend(batch.iter().cloned().zip(read));
        }
        for (prefix, sha) in std::mem::take(&mut level) {
            for node in &trees[&sha] {
                let path = format!("{prefix}{}", node.path);
                if node.kind == Kind::Dir && directories.contains(&*path) {
                    level.push((format!("{path}/"), node.sha.clone()));
                }
                if wanted.contains(&*path) {
                    found.insert(path, node.clone());
                }
            }
        }
    }
    Ok(found)
}

/// Asks for directories by path, which saves a round trip for each level. GitHub does not document
/// that form, so the listings are keyed by their own ids, and count only where a parent names one.
async fn read_ahead(
    github: &Github,
    commit: &CommitSha,
    directories: &BTreeSet<&str>,
) -> HashMap<String, Vec<Node>> {
    let reads = directories.iter().take(MAX_PARALLEL_READS - 1).map(|path| async move {
        let tree = read(github, &format!("{commit}:{path}")).await.ok()?;
        (!tree.truncated).then_some((tree.sha, tree.tree))
    });
    join_all(reads).await.into_iter().flatten().collect()
}

async fn children(github: &Github, sha: &str) -> Result<Vec<Node>, ToolError> {
    let Listing { tree, truncated, .. } = read(github, sha).await?;
    if truncated {
        let message = "a directory on the path is too large to check. Use github_checkout or git";
        return Err(ToolError::new(ErrorCode::LimitReached, message));
    }
    Ok(tree)
}

async fn read(github: &Github, name: &str) -> Result<Listing, ToolError> {
    Ok(github.read(&request(github, name)?).await?.json()?)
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
    const IS_READ_IN_PIECES: bool = true;
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for GetTree {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let request = request(github, &self.r#ref.unwrap_or_else(Ref::head))?;
        let Listing { tree, truncated, .. } =
            github.read(&request.query("recursive", 1)).await?.json()?;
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
