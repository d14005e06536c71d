//! Taking in a pack that nobody vouches for.

use std::{
    fs::File,
    io::{Read, Seek},
};

use novo_git_boundary::GitError;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::{
    Limits,
    host::{Failure, read_output},
    objects::Objects,
};

const CHUNK_BYTES: usize = 256 << 10;

/// Stores the pack in `objects` if it is whole, well formed, and names only objects that are there.
pub(super) async fn index(
    objects: &Objects,
    pack: &mut (dyn AsyncRead + Send + Unpin),
) -> Result<(), Failure> {
    let limits = &objects.git.limits;
    let mut file = spool(pack, tempfile::tempfile_in(&objects.path)?, limits).await?;
    if object_count(&mut file)? > limits.push_objects {
        return Err(too_large(limits.push_objects.into(), "objects"));
    }
    // Given a file rather than a pipe, git also refuses bytes after the pack's end.
    let arguments = ["index-pack", "--stdin", "--strict", "--fix-thin"];
    objects.git.converse(objects, &arguments, file.into(), |_, out| read_output(out)).await?;
    Ok(())
}

async fn spool(
    pack: &mut (dyn AsyncRead + Send + Unpin),
    file: File,
    limits: &Limits,
) -> Result<File, Failure> {
    let (mut file, mut chunk) = (tokio::fs::File::from_std(file), Vec::with_capacity(CHUNK_BYTES));
    let mut total = 0;
    loop {
        let read = tokio::time::timeout(limits.stall, pack.read_buf(&mut chunk)).await;
        let length = read.map_err(|_| GitError::BadPack("its pack stalled".into()))??;
        total += length as u64;
        if total > limits.push_bytes {
            return Err(too_large(limits.push_bytes, "bytes"));
        }
        if length == 0 {
            file.flush().await?;
            return Ok(file.into_std().await);
        }
        file.write_all(&chunk).await?;
        chunk.clear();
    }
}

/// From the pack's header, which git checks against the rest. It leaves the file at its start.
fn object_count(file: &mut File) -> Result<u32, Failure> {
    let mut header = [0; 12];
    file.rewind()?;
    file.read_exact(&mut header).map_err(|_| GitError::BadPack("it gave no pack".into()))?;
    file.rewind()?;
    let [.., a, b, c, d] = header;
    Ok(u32::from_be_bytes([a, b, c, d]))
}

fn too_large(limit: u64, unit: &str) -> Failure {
    GitError::Limit(format!("the push has over {limit} {unit}. Push fewer commits at once")).into()
}
