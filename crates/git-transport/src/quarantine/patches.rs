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
    "--format=commit %H%nAuthor: %an <%ae>%nCommitter: %cn <%ce>%n%n%w(0,4,4)%B",
    "--patch",
    "--root",
    "--find-renames",
    // For a merge, whatever its author did beyond what git would have.
    "--diff-merges=remerge",
    "--ignore-submodules=none",
    "--no-ext-diff",
    "--no-textconv",
];

/// Each commit as it is stored, and then a NUL, which no commit can hold.
const RAW_LOG: &[&str] = &["log", "--stdin", "--format=raw", "-z"];

pub(super) async fn read(objects: &Objects, range: &str) -> Result<PatchLog, GitError> {
    let ((text, is_whole), (raw, is_raw_whole)) =
        tokio::try_join!(start_of(objects, LOG, range), start_of(objects, RAW_LOG, range))?;
    let with_more_headers = raw.split('\0').filter_map(title_if_more_headers).map(Into::into);
    Ok(PatchLog {
        text,
        is_whole: is_whole && is_raw_whole,
        with_more_headers: with_more_headers.collect(),
    })
}

/// What git prints up to the limit, and whether that is all.
async fn start_of(
    objects: &Objects,
    log: &[&str],
    range: &str,
) -> Result<(String, bool), GitError> {
    let mut text = Vec::new();
    let mut read = async |stdout: BufReader<_>| {
        stdout.take(MAX_LOG_BYTES as u64).read_to_end(&mut text).await.map_err(fault)
    };
    let talk = async |stdin, stdout| tokio::try_join!(feed(stdin, range), read(stdout));
    let ended = objects.git.converse(objects, log, Stdio::piped(), talk).await;
    // Past the limit, git dies of its closed pipe.
    let is_whole = text.len() < MAX_LOG_BYTES;
    if is_whole {
        ended?;
    }
    Ok((String::from_utf8_lossy(&text).into_owned(), is_whole))
}

/// The usual headers end with the committer, in an order that the quarantine has checked.
fn title_if_more_headers(commit: &str) -> Option<&str> {
    let mut headers = commit.split('\n').take_while(|line| !line.is_empty());
    let title = headers.next()?;
    headers.skip_while(|line| !line.starts_with("committer ")).nth(1).and(Some(title))
}
