//! A mirror as the server of a client's fetch.

use std::{collections::BTreeSet, fmt::Write as _, fs, io, process::Stdio};

use novo_git_boundary::{
    CommitSha, GitError, Refs,
    protocol::{FetchRequest, Version},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWrite, BufReader},
    process::ChildStdout,
};

use crate::{
    host::{CONFIG, Failure, fault, feed},
    objects::{Objects, revisions},
};

const CHUNK_BYTES: usize = 64 << 10;

/// What git says when an object is unreadable. It quotes only single words of a request.
const SIGNS_OF_DAMAGE: [&str; 3] = ["repository corruption", "not our ref", "is corrupt"];

/// The wants have been checked. A sparse filter would read a blob that has not.
const SERVER_CONFIG: &str = "\
[uploadpack]
\tallowAnySHA1InWant = true
\tallowFilter = true
[uploadpackfilter \"sparse:oid\"]
\tallow = false
";

/// Walks from the refs, newest first, until it has met every one of `sought`.
pub(super) async fn unreachable(
    objects: &Objects,
    refs: &Refs,
    mut sought: BTreeSet<CommitSha>,
) -> Result<BTreeSet<CommitSha>, GitError> {
    if sought.is_empty() || refs.tips.is_empty() {
        return Ok(sought);
    }
    let (tips, missing) = (revisions(refs.tips.values(), []), &mut sought);
    let talk = |stdin, stdout: BufReader<ChildStdout>| async move {
        let read = async move {
            let mut lines = stdout.lines();
            while !missing.is_empty()
                && let Some(line) = lines.next_line().await.map_err(fault)?
            {
                missing.remove(&line.parse::<CommitSha>().map_err(fault)?);
            }
            Ok(())
        };
        tokio::try_join!(feed(stdin, &tips), read)
    };
    let arguments = ["rev-list", "--stdin", "--objects", "--in-commit-order", "--no-object-names"];
    let ended = objects.git.converse(objects, &arguments, Stdio::piped(), talk).await;
    // Once all are found, git dies of its closed pipe.
    if !sought.is_empty() {
        ended?;
    }
    Ok(sought)
}

pub(super) async fn answer(
    mirror: &Objects,
    refs: &Refs,
    request: &FetchRequest,
    sink: &mut (dyn AsyncWrite + Send + Unpin),
) -> Result<(), GitError> {
    let (repository, input) = (mirror.scratch()?, request.write());
    make_repository(&repository, refs).map_err(fault)?;
    let talk = |stdin, stdout: BufReader<ChildStdout>| async move {
        let mut output = BufReader::with_capacity(CHUNK_BYTES, stdout.into_inner());
        let broken = |error| GitError::BadFetch(format!("its answer was not taken ({error})"));
        let copy = async { tokio::io::copy_buf(&mut output, sink).await.map_err(broken) };
        tokio::try_join!(feed(stdin, &input), copy)
    };
    let protocol = match request.version() {
        Version::V0 => "version=0",
        Version::V2 => "version=2",
    };
    let arguments = ["upload-pack", "--stateless-rpc", "--strict", "."];
    match mirror.git.serve(&repository, &arguments, protocol, talk).await {
        Ok(_) => Ok(()),
        Err(Failure::Exited { said, .. })
            if !SIGNS_OF_DAMAGE.iter().any(|sign| said.contains(sign)) =>
        {
            Err(GitError::BadFetch(repository.without_paths(&said)))
        }
        Err(failure) => Err(failure.into()),
    }
}

/// Gives a scratch folder these refs, and no others.
fn make_repository(scratch: &Objects, refs: &Refs) -> io::Result<()> {
    let listed = refs.tips.iter().fold(String::new(), |mut listed, (name, tip)| {
        let _ = writeln!(listed, "{tip} {name}");
        listed
    });
    fs::create_dir(scratch.path.join("refs"))?;
    fs::write(scratch.path.join("packed-refs"), listed)?;
    fs::write(scratch.path.join("HEAD"), format!("ref: {}\n", refs.default_branch.full_ref()))?;
    fs::write(scratch.path.join("config"), [CONFIG, SERVER_CONFIG].concat())
}
