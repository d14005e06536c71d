//! Taking in a pack that nobody vouches for.

use std::{
    fs::File,
    io::{Read, Seek},
};

use novo_git_boundary::GitError;
use tokio::io::AsyncRead;

use crate::{
    host::{Failure, read_output},
    objects::Objects,
    spool::{self, too_large},
};

/// Stores the pack in `objects` if it is whole, well formed, and names only objects that are there.
pub(super) async fn index(
    objects: &Objects,
    pack: &mut (dyn AsyncRead + Send + Unpin),
) -> Result<(), Failure> {
    let limits = &objects.git.limits;
    let mut file = spool::store(pack, tempfile::tempfile_in(&objects.path)?, limits).await?;
    if object_count(&mut file)? > limits.push_objects {
        return Err(too_large(limits.push_objects.into(), "objects").into());
    }
    // Given a file rather than a pipe, git also refuses bytes after the pack's end.
    let arguments = ["index-pack", "--stdin", "--strict", "--fix-thin"];
    objects.git.converse(objects, &arguments, file.into(), |_, out| read_output(out)).await?;
    Ok(())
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
