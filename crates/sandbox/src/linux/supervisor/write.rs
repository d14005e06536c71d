//! Writing a file so that a failure, such as a full disk, leaves it as it was.

use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    os::{
        fd::OwnedFd,
        unix::fs::{MetadataExt, PermissionsExt},
    },
    path::{Path, PathBuf},
};

use rustix::fs::OFlags;
use tempfile::NamedTempFile;

use super::files::open_regular;

const NEW_FILE_MODE: u32 = 0o644;
/// The kernel follows no longer chain of symbolic links.
const MAX_LINKS: usize = 40;

/// Creates or overwrites a file. One that exists keeps its mode and its links of both kinds.
pub(super) fn write(path: &Path, content: Option<OwnedFd>) -> io::Result<()> {
    let content = File::from(content.ok_or(io::Error::other("the content did not arrive"))?);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let written = match open_regular(path, OFlags::WRONLY) {
        Ok(existing) => overwrite(path, &existing, &content),
        Err(error) if error.kind() == ErrorKind::NotFound => create(path, &content),
        Err(error) => Err(error),
    };
    written.map_err(|error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            io::Error::other("the disk is full, so nothing was written. Delete or empty some files")
        }
        _ => error,
    })
}

fn create(path: &Path, content: &File) -> io::Result<()> {
    let target = behind_links(path);
    let copy = copy_beside(&target, content, Permissions::from_mode(NEW_FILE_MODE))?;
    Ok(copy.persist(target).map(drop)?)
}

fn overwrite(path: &Path, existing: &File, content: &File) -> io::Result<()> {
    let metadata = existing.metadata()?;
    // A new file would part from the other names of this one. Emptying must work without room.
    if metadata.nlink() > 1 || content.metadata()?.len() == 0 {
        return overwrite_in_place(existing, content);
    }
    let target = behind_links(path);
    match copy_beside(&target, content, metadata.permissions()) {
        Ok(copy) => {
            // Some file systems report a lack of room only now.
            copy.as_file().sync_data()?;
            Ok(copy.persist(target).map(drop)?)
        }
        // A file can be writable in a folder that is not.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            overwrite_in_place(existing, content)
        }
        Err(error) => Err(error),
    }
}

/// A whole copy of `content` in the folder of `target`, which is deleted unless it is persisted.
fn copy_beside(target: &Path, mut content: &File, mode: Permissions) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new("."));
    let mut copy = tempfile::Builder::new().prefix(".novo-").tempfile_in(folder)?;
    io::copy(&mut content, copy.as_file_mut())?;
    copy.as_file().set_permissions(mode)?;
    Ok(copy)
}

/// Writes what lies beyond the old end first. Only that part needs room, and it can be taken back.
fn overwrite_in_place(mut file: &File, mut content: &File) -> io::Result<()> {
    let (old_length, new_length) = (file.metadata()?.len(), content.metadata()?.len());
    let mut copy = |start, length| {
        file.seek(SeekFrom::Start(start))?;
        content.seek(SeekFrom::Start(start))?;
        io::copy(&mut content.take(length), &mut file)
    };
    let written =
        copy(old_length, new_length.saturating_sub(old_length)).and_then(|_| copy(0, old_length));
    file.set_len(if written.is_ok() { new_length } else { old_length })?;
    written.map(drop)
}

/// Where a chain of symbolic links ends, whether or not a file is there.
fn behind_links(path: &Path) -> PathBuf {
    let mut path = Path::new(".").join(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}
