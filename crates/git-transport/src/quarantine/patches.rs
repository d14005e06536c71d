//! The text of what a push would publish.

use std::process::Stdio;

use novo_git_boundary::{GitError, PatchLog};
use tokio::io::{AsyncReadExt, BufReader};

use crate::{
    host::{fault, feed},
    objects::Objects,
};

const MAX_LOG_BYTES: usize = 16 << 20;

/// The host's repository is bare and has no HEAD, so git reads no `.gitattributes` of the push.
const LOG: &[&str] = &[
    "log",
    "--stdin",
    "--topo-order",
    "--reverse",
    "--format=commit %H%nAuthor: %an <%ae>%n%n%w(0,4,4)%B",
    "--patch",
    "--root",
    "--find-renames",
    // For a merge, whatever its author did beyond what git would have.
    "--diff-merges=remerge",
    "--ignore-submodules=none",
    "--no-ext-diff",
    "--no-textconv",
];

pub(super) async fn read(objects: &Objects, range: &str) -> Result<PatchLog, GitError> {
    let mut log = Vec::new();
    let mut read = async |stdout: BufReader<_>| {
        stdout.take(MAX_LOG_BYTES as u64).read_to_end(&mut log).await.map_err(fault)
    };
    let talk = async |stdin, stdout| tokio::try_join!(feed(stdin, range), read(stdout));
    let ended = objects.git.converse(&objects.path, LOG, Stdio::piped(), talk).await;
    // Past the limit, git dies of its closed pipe.
    let is_whole = log.len() < MAX_LOG_BYTES;
    if is_whole {
        ended?;
    }
    Ok(PatchLog { text: String::from_utf8_lossy(&log).into_owned(), is_whole })
}
