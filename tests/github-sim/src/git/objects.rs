//! Reading trees and blobs, and writing commits.

use std::fmt;

use super::{Git, feed, is_valid_path};

/// What a commit puts at a path.
#[derive(Clone, Debug)]
pub enum File {
    /// An ordinary file. Text and bytes convert into this.
    Plain(Vec<u8>),
    Executable(Vec<u8>),
    /// A symbolic link to this target.
    Symlink(String),
    /// A submodule pinned at this commit. Its URL comes from `.gitmodules`, if the tree has one.
    Submodule(String),
    Deleted,
}

impl From<&str> for File {
    fn from(text: &str) -> Self {
        Self::Plain(text.into())
    }
}

impl From<String> for File {
    fn from(text: String) -> Self {
        Self::Plain(text.into())
    }
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Plain(bytes)
    }
}

#[derive(Clone)]
pub(crate) struct Signature {
    pub(crate) name: String,
    pub(crate) email: String,
    pub(crate) time: i64,
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} <{}> {} +0000", self.name, self.email, self.time)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Directory,
    Symlink,
    Submodule,
}

pub(crate) struct Entry {
    pub(crate) mode: String,
    pub(crate) sha: String,
    pub(crate) size: u64,
    pub(crate) path: String,
}

impl Entry {
    pub(crate) fn kind(&self) -> EntryKind {
        match self.mode.as_str() {
            "040000" => EntryKind::Directory,
            "120000" => EntryKind::Symlink,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn parse(line: &str) -> Option<Self> {
        let (details, path) = line.split_once('\t')?;
        let [mode, _, sha, size] = details.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            mode: mode.into(),
            sha: sha.into(),
            size: size.parse().unwrap_or(0),
            path: path.into(),
        })
    }
}

impl Git {
    /// The entries that `git ls-tree` lists for these arguments.
    pub(crate) fn list(&self, arguments: &[&str]) -> Vec<Entry> {
        let listing =
            self.text(&[&["ls-tree", "-z", "--long"], arguments].concat()).unwrap_or_default();
        listing.split('\0').filter_map(Entry::parse).collect()
    }

    pub(crate) fn entry(&self, commit: &str, path: &str) -> Option<Entry> {
        is_valid_path(path).then(|| self.list(&[commit, "--", path]).pop()).flatten()
    }

    /// Whether a file at `path` would displace no directory and lie under no file.
    pub(crate) fn has_room_for(&self, commit: &str, path: &str) -> bool {
        let is_directory =
            |path| self.entry(commit, path).map(|entry| entry.kind() == EntryKind::Directory);
        is_directory(path) != Some(true)
            && path.match_indices('/').all(|(end, _)| is_directory(&path[..end]) != Some(false))
    }

    pub(crate) fn blob(&self, name: &str) -> Option<Vec<u8>> {
        self.bytes(&["cat-file", "blob", name])
    }

    /// Commits on top of `parent` and points `branch` at the result.
    pub(crate) fn commit(
        &self,
        branch: &str,
        parent: Option<&str>,
        author: &Signature,
        message: &str,
        files: &[(String, File)],
    ) -> String {
        let data =
            |bytes: &[u8]| [format!("data {}\n", bytes.len()).as_bytes(), bytes, b"\n"].concat();
        let mut script =
            format!("commit refs/heads/{branch}\nmark :1\ncommitter {author}\n").into_bytes();
        script.extend(data(message.as_bytes()));
        script.extend(parent.map(|parent| format!("from {parent}\n")).unwrap_or_default().bytes());
        for (path, file) in files {
            let path = format!(
                "\"{}\"",
                path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
            );
            let inline = |mode, bytes| {
                [format!("M {mode} inline {path}\n").into_bytes(), data(bytes)].concat()
            };
            script.extend(match file {
                File::Plain(bytes) => inline("100644", bytes),
                File::Executable(bytes) => inline("100755", bytes),
                File::Symlink(target) => inline("120000", target.as_bytes()),
                File::Submodule(sha) => format!("M 160000 {sha} {path}\n").into_bytes(),
                File::Deleted => format!("D {path}\n").into_bytes(),
            });
        }
        script.extend(b"\nget-mark :1\n");
        // With no limit on unpacking, git keeps its pack and needs no second process.
        feed(self.command(&["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"]), &script)
    }
}
