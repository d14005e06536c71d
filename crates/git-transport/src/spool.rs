//! Writing a pack that nobody vouches for to disk, within the limits on a push.

use std::fs::File;

use async_trait::async_trait;
use novo_git_boundary::{GitError, SpooledPack};
use novo_primitives::{FairSlot, OrganizationId};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    time::timeout,
};

use crate::{Limits, host::fault, objects::Objects};

const CHUNK_BYTES: usize = 256 << 10;
/// A pack below this waits for no slot, so that large ones that await approval hold up no others.
const SMALL_BYTES: u64 = 256 << 10;
const FILE: &str = "received";

/// A client's pack, which is kept until the client has its answer.
pub(crate) struct Spool {
    folder: Objects,
    _slot: Option<FairSlot<OrganizationId>>,
}

impl Spool {
    pub(crate) async fn of(
        folder: Objects,
        pack: &mut (dyn AsyncRead + Send + Unpin),
    ) -> Result<Self, GitError> {
        let (git, mut start) = (&folder.git, Vec::new());
        let mut first = (&mut *pack).take(SMALL_BYTES);
        let length = arriving(&git.limits, first.read_to_end(&mut start)).await?;
        let slot = if (length as u64) < SMALL_BYTES {
            None
        } else {
            Some(git.large_spools.take(folder.organization).await)
        };
        let file = File::create(folder.path.join(FILE)).map_err(fault)?;
        store(&mut start.as_slice().chain(pack), file, &git.limits).await?;
        Ok(Self { folder, _slot: slot })
    }
}

#[async_trait]
impl SpooledPack for Spool {
    async fn copy_to(&self, sink: &mut (dyn AsyncWrite + Send + Unpin)) -> Result<(), GitError> {
        let file = tokio::fs::File::open(self.folder.path.join(FILE)).await.map_err(fault)?;
        let mut file = BufReader::with_capacity(CHUNK_BYTES, file);
        tokio::io::copy_buf(&mut file, sink).await.map(drop).map_err(fault)
    }
}

pub(crate) async fn store(
    pack: &mut (dyn AsyncRead + Send + Unpin),
    file: File,
    limits: &Limits,
) -> Result<File, GitError> {
    let (mut file, mut chunk) = (tokio::fs::File::from_std(file), Vec::with_capacity(CHUNK_BYTES));
    let mut total = 0;
    loop {
        let length = arriving(limits, pack.read_buf(&mut chunk)).await?;
        total += length as u64;
        if total > limits.push_bytes {
            return Err(too_large(limits.push_bytes, "bytes"));
        }
        if length == 0 {
            file.flush().await.map_err(fault)?;
            return Ok(file.into_std().await);
        }
        file.write_all(&chunk).await.map_err(fault)?;
        chunk.clear();
    }
}

async fn arriving(
    limits: &Limits,
    read: impl Future<Output = std::io::Result<usize>>,
) -> Result<usize, GitError> {
    let read = timeout(limits.stall, read).await;
    read.map_err(|_| GitError::BadPack("its pack stalled".into()))?
        .map_err(|error| GitError::BadPack(format!("its pack broke off ({error})")))
}

pub(crate) fn too_large(limit: u64, unit: &str) -> GitError {
    GitError::Limit(format!("the push has over {limit} {unit}. Push fewer commits at once"))
}
