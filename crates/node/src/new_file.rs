//! Files that appear whole or not at all, and that a killed process leaves no copy of.

use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

pub(crate) const PRIVATE_FILE: u32 = 0o600;
const PIECE_BYTES: usize = 8 << 20;

/// A private file that is whole on the disk, and does not have its name yet.
pub(crate) struct NewFile {
    file: File,
    path: PathBuf,
    /// Only where the file system cannot hold a file without a name.
    partial: Option<TempPath>,
}

impl NewFile {
    pub(crate) fn holding(path: &Path, content: &[u8]) -> io::Result<Self> {
        let mut new = Self::create(path)?;
        new.file.write_all(content)?;
        new.file.sync_all().map(|()| new)
    }

    /// Empties `source` from its end, so that the disk need not hold the content twice.
    pub(crate) fn draining(path: &Path, source: &File) -> io::Result<Self> {
        let (new, mut buffer) = (Self::create(path)?, vec![0; PIECE_BYTES]);
        let mut left = source.metadata()?.len();
        while left > 0 {
            let length = usize::try_from(left).map_or(PIECE_BYTES, |left| left.min(PIECE_BYTES));
            left -= length as u64;
            source.read_exact_at(&mut buffer[..length], left)?;
            source.set_len(left)?;
            new.file.write_all_at(&buffer[..length], left)?;
        }
        new.file.sync_all().map(|()| new)
    }

    /// Gives the file its name, durably. It fails if another file has that name.
    pub(crate) fn publish(self) -> io::Result<()> {
        match self.partial {
            Some(partial) => partial.persist_noclobber(&self.path)?,
            None => unnamed::link(&self.file, &self.path)?,
        }
        sync_folder(folder_of(&self.path))
    }

    fn create(path: &Path) -> io::Result<Self> {
        match unnamed::create_in(folder_of(path)) {
            Some(file) => Ok(Self { file, path: path.into(), partial: None }),
            None => Self::create_partial(path),
        }
    }

    /// What a kill leaves under this name is in plain sight, and the next attempt replaces it.
    fn create_partial(path: &Path) -> io::Result<Self> {
        let partial = path.with_added_extension("partial");
        drop(std::fs::remove_file(&partial));
        let file =
            OpenOptions::new().write(true).create_new(true).mode(PRIVATE_FILE).open(&partial)?;
        Ok(Self { file, path: path.into(), partial: Some(TempPath::try_from_path(partial)?) })
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

/// Makes the folder's new names durable.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::{fs::File, io, os::fd::AsRawFd, path::Path};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// The only way to name such a file without privileges leads through here.
    const OPEN_FILES: &str = "/proc/self/fd";

    pub(super) fn create_in(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(super::PRIVATE_FILE)).ok()?;
        Path::new(OPEN_FILES).exists().then(|| file.into())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(linkat(CWD, open, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
use self::elsewhere as unnamed;

// Compiled with the tests, so that a change on Linux cannot break the build for other systems.
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "it is only compiled"))]
mod elsewhere {
    use std::{fs::File, io, path::Path};

    pub(super) fn create_in(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_has_no_name_until_it_is_published_and_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("master.key");
        let [first, second] = [b"1", b"2"].map(|key| NewFile::holding(&path, key).unwrap());
        assert_eq!(names(folder.path()), [""; 0]);
        first.publish().unwrap();
        assert_eq!(second.publish().unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(path).unwrap(), b"1");
    }

    #[test]
    fn draining_moves_every_byte_to_its_place() {
        let (folder, mut source) = (tempfile::tempdir().unwrap(), tempfile::tempfile().unwrap());
        let content = b"seven b".repeat(PIECE_BYTES / 3);
        source.write_all(&content).unwrap();
        let path = folder.path().join("copy");
        NewFile::draining(&path, &source).unwrap().publish().unwrap();
        assert!(fs::read(path).unwrap() == content);
        assert_eq!(source.metadata().unwrap().len(), 0);
    }

    #[test]
    fn a_partial_file_of_a_killed_process_is_replaced_by_the_next_attempt() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("monday.db");
        std::mem::forget(NewFile::create_partial(&path).unwrap());
        assert_eq!(names(folder.path()), ["monday.db.partial"]);
        NewFile::create_partial(&path).unwrap().publish().unwrap();
        assert_eq!(names(folder.path()), ["monday.db"]);
    }
}
