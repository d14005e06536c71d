//! A look at the objects themselves: the tip's type, and each new file's size and first bytes.

use std::{collections::BTreeMap, process::Stdio};

use novo_git_boundary::{CommitSha, GitError};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::{
    host::{Failure, fault, feed},
    objects::Objects,
};

const LFS_POINTER_START: &[u8] = b"version https://git-lfs.github.com/spec/";
/// Git LFS takes no larger file for a pointer.
const MAX_LFS_POINTER_BYTES: u64 = 1023;

/// Returns the path of a file that is a Git LFS pointer. `files` are paths by object id.
pub(super) async fn check(
    objects: &Objects,
    tip: &CommitSha,
    files: &BTreeMap<String, String>,
) -> Result<Option<String>, Failure> {
    let ids = std::iter::once(tip.as_str()).chain(files.keys().map(String::as_str));
    let ids: String = ids.flat_map(|id| [id, "\n"]).collect();
    let max_bytes = objects.git.limits.file_bytes;
    let read = async |mut batch| {
        if next_object(&mut batch, max_bytes, "the commit").await?.kind != "commit" {
            return Err(GitError::BadPack("HEAD is not a commit".into()));
        }
        let mut pointer = None;
        for path in files.values() {
            if next_object(&mut batch, max_bytes, path).await?.is_lfs_pointer {
                pointer = Some(path.clone());
            }
        }
        Ok(pointer)
    };
    let talk = async |stdin, stdout| Ok(tokio::try_join!(feed(stdin, &ids), read(stdout))?.1);
    let arguments = ["cat-file", "--buffer", "--batch=%(objecttype) %(objectsize)"];
    objects.git.converse(objects, &arguments, Stdio::piped(), talk).await
}

struct Object {
    kind: String,
    is_lfs_pointer: bool,
}

async fn next_object(
    batch: &mut (impl AsyncBufRead + Unpin),
    max_bytes: u64,
    name: &str,
) -> Result<Object, GitError> {
    let mut header = String::new();
    batch.read_line(&mut header).await.map_err(fault)?;
    let parsed = header.trim_end().split_once(' ');
    let (kind, size) = parsed
        .and_then(|(kind, size)| Some((kind.to_owned(), size.parse::<u64>().ok()?)))
        .ok_or_else(|| GitError::BadPack("an object is missing".into()))?;
    if size > max_bytes {
        return Err(GitError::FileTooLarge { path: name.to_owned(), size, limit: max_bytes });
    }
    // A line break follows the content.
    let (mut content, mut start) = (batch.take(size + 1), Vec::new());
    (&mut content).take(MAX_LFS_POINTER_BYTES).read_to_end(&mut start).await.map_err(fault)?;
    tokio::io::copy_buf(&mut content, &mut tokio::io::sink()).await.map_err(fault)?;
    let is_lfs_pointer = size <= MAX_LFS_POINTER_BYTES && start.starts_with(LFS_POINTER_START);
    Ok(Object { kind, is_lfs_pointer })
}
