//! A look at the objects themselves: the tip's type, and each new file's size and first bytes.

use std::{collections::BTreeSet, fmt::Write as _, process::Stdio};

use novo_git_boundary::{CommitSha, GitError, LfsObject, LfsPaths, Outgoing};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::history::History;
use crate::{
    host::{Failure, fault, feed},
    objects::Objects,
};

/// Git LFS writes a line of about fifty bytes for each pattern.
const MAX_ATTRIBUTES_BYTES: u64 = 1 << 20;

/// Returns what the new files have to do with Git LFS, and nothing else.
pub(super) async fn check(
    objects: &Objects,
    tip: &CommitSha,
    History { new_files, links, .. }: &History,
) -> Result<Outgoing, Failure> {
    let attribute_files = new_files.values().flat_map(|path| LfsPaths::files_for(path));
    // Git reads one name from each line.
    let attribute_files: BTreeSet<_> =
        attribute_files.filter(|file| !file.contains('\n')).collect();
    let mut names = format!("{tip}\n");
    for file in &attribute_files {
        let _ = writeln!(names, "{tip}:{file}");
    }
    names.extend(new_files.keys().flat_map(|id| [id.as_str(), "\n"]));
    let max_bytes = objects.git.limits.file_bytes;
    let missing = || GitError::BadPack("an object is missing".into());
    let read = async |mut batch| {
        if next_object(&mut batch, 0).await?.ok_or_else(missing)?.kind != "commit" {
            return Err(GitError::BadPack("HEAD is not a commit".into()));
        }
        let (mut lfs_paths, mut found) = (LfsPaths::default(), Outgoing::default());
        for file in &attribute_files {
            if let Some(attributes) = next_object(&mut batch, MAX_ATTRIBUTES_BYTES).await? {
                lfs_paths.add(file, &attributes.start);
            }
        }
        for path in new_files.values() {
            let next = next_object(&mut batch, LfsObject::MAX_POINTER_BYTES + 1).await?;
            let Object { size, start, .. } = next.ok_or_else(missing)?;
            if size > max_bytes {
                return Err(GitError::FileTooLarge { path: path.clone(), size, limit: max_bytes });
            }
            if LfsObject::is_pointer(&start) {
                found.lfs_pointer = Some(path.clone());
            } else if size > 0 && lfs_paths.cover(path) && !links.contains(path) {
                found.raw_lfs_file = Some(path.clone());
            }
        }
        Ok(found)
    };
    let talk = async |stdin, stdout| Ok(tokio::try_join!(feed(stdin, &names), read(stdout))?.1);
    let arguments = ["cat-file", "--buffer", "--batch=%(objecttype) %(objectsize)"];
    objects.git.converse(objects, &arguments, Stdio::piped(), talk).await
}

struct Object {
    kind: String,
    size: u64,
    start: Vec<u8>,
}

/// None for a name that leads to no object.
async fn next_object(
    batch: &mut (impl AsyncBufRead + Unpin),
    kept_bytes: u64,
) -> Result<Option<Object>, GitError> {
    let mut header = String::new();
    batch.read_line(&mut header).await.map_err(fault)?;
    let parsed = header.trim_end().split_once(' ');
    let Some((kind, size)) =
        parsed.and_then(|(kind, size)| Some((kind, size.parse::<u64>().ok()?)))
    else {
        return Ok(None);
    };
    // A line break follows the content.
    let (mut content, mut start) = (batch.take(size + 1), Vec::new());
    (&mut content).take(kept_bytes.min(size)).read_to_end(&mut start).await.map_err(fault)?;
    tokio::io::copy_buf(&mut content, &mut tokio::io::sink()).await.map_err(fault)?;
    Ok(Some(Object { kind: kind.to_owned(), size, start }))
}
