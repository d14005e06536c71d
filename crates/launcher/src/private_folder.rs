//! The temporary folder that holds a launch's sockets and its secret.

use std::{
    fs::{self, DirBuilder},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::Path,
};

use tempfile::TempDir;

/// A socket's whole path may have 103 bytes on macOS, and a few more on Linux.
const MAX_TEMPORARY_PATH_BYTES: usize = 60;
const PRIVATE: u32 = 0o700;

/// All of a user's launches share one parent, which is hidden so that no command finds the secret
/// of another. Its name can be foreseen, so someone else may have made it first.
pub(crate) fn create(temporary: &Path) -> io::Result<TempDir> {
    let (temporary, user) = (temporary.canonicalize()?, rustix::process::geteuid().as_raw());
    let fits = temporary.as_os_str().len() <= MAX_TEMPORARY_PATH_BYTES;
    let parent = if fits { temporary } else { "/tmp".into() }.join(format!("novo-exec-{user}"));
    DirBuilder::new().recursive(true).mode(PRIVATE).create(&parent)?;
    let found = fs::symlink_metadata(&parent)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o777 != PRIVATE {
        let fault = format!("{} is not yours alone. Remove it, or set TMPDIR", parent.display());
        return Err(io::Error::other(fault));
    }
    tempfile::Builder::new().prefix("").tempdir_in(parent)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_parent_that_others_can_read_or_that_is_a_link_is_refused() {
        let temporary = tempfile::tempdir_in("/tmp").unwrap();
        let parent = create(temporary.path()).unwrap().path().parent().unwrap().to_owned();
        let moved = temporary.path().join("moved");
        fs::rename(&parent, &moved).unwrap();
        symlink(&moved, &parent).unwrap();
        assert!(create(temporary.path()).unwrap_err().to_string().contains("not yours alone"));

        fs::remove_file(&parent).and_then(|()| fs::rename(&moved, &parent)).unwrap();
        fs::set_permissions(&parent, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(create(temporary.path()).unwrap_err().to_string().contains("not yours alone"));
    }
}
