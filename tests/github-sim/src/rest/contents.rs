//! Reading files and directories.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::{
    git::{Entry, EntryKind, Git},
    http::{Call, Outcome, Reply, encode_path, encode_segment},
    shapes::merge,
    world::World,
};

const MAX_INLINE_BYTES: u64 = 1024 * 1024;
const MAX_FILE_BYTES: u64 = 100 * 1024 * 1024;
const MAX_DIRECTORY_ENTRIES: usize = 1000;
const README_FOLDERS: [&str; 3] = [".github/", ".", "docs/"];
/// Sixty characters of base64.
const BYTES_PER_LINE: usize = 45;

/// A repository at the ref that a request named.
pub(super) struct Snapshot<'a> {
    pub(super) world: &'a World,
    pub(super) repo: u64,
    pub(super) name: &'a str,
    pub(super) commit: &'a str,
}

/// The ref that the request names, and its commit.
fn requested_ref(world: &World, call: &Call) -> Outcome<(String, String)> {
    let git = world.git(call.repo);
    let name = call.query("ref").unwrap_or_else(|| world.repo(call.repo).default_branch.clone());
    let commit = git.resolve(&name).ok_or_else(|| {
        if git.refs("refs/heads").is_empty() {
            Reply::error(404, "This repository is empty.")
        } else {
            Reply::error(404, &format!("No commit found for the ref {name}"))
        }
    })?;
    Ok((name, commit))
}

pub(super) fn readme(world: &mut World, call: &Call) -> Outcome {
    let (git, (name, commit)) = (world.git(call.repo), requested_ref(world, call)?);
    let mut files = README_FOLDERS.iter().flat_map(|folder| git.list(&[&commit, "--", folder]));
    let readme = files.find(|file| {
        let stem = file.name().split('.').next().unwrap_or_default();
        file.kind() == EntryKind::File && stem.eq_ignore_ascii_case("readme")
    });
    Snapshot { world, repo: call.repo, name: &name, commit: &commit }
        .file(call, &readme.ok_or_else(Reply::not_found)?)
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let (git, (name, commit)) = (world.git(call.repo), requested_ref(world, call)?);
    let snapshot = Snapshot { world, repo: call.repo, name: &name, commit: &commit };
    let path = &call.params[0];
    if path.is_empty() {
        let sha = git.run(&["rev-parse", &format!("{commit}^{{tree}}")]);
        return Ok(snapshot
            .directory(call, &Entry { mode: "040000".into(), sha, size: 0, path: String::new() }));
    }
    let entry = git.entry(&commit, path).ok_or_else(Reply::not_found)?;
    match entry.kind() {
        EntryKind::Directory => Ok(snapshot.directory(call, &entry)),
        EntryKind::File => snapshot.file(call, &entry),
        EntryKind::Symlink => snapshot.symlink(call, &entry),
        EntryKind::Submodule => {
            let details =
                json!({"type": "submodule", "submodule_git_url": snapshot.submodule_url(path)});
            Ok(Reply::ok(&merge(snapshot.entry_json(&entry), details)))
        }
    }
}

pub(super) fn wrapped_base64(bytes: &[u8]) -> String {
    bytes.chunks(BYTES_PER_LINE).map(|line| BASE64_STANDARD.encode(line) + "\n").collect()
}

impl Snapshot<'_> {
    fn git(&self) -> &Git {
        self.world.git(self.repo)
    }

    pub(super) fn entry_json(&self, entry: &Entry) -> Value {
        let (api, web) = (self.world.api_url(self.repo), self.world.html_url(self.repo));
        let (path, name) = (encode_path(&entry.path), encode_path(self.name));
        let (kind, objects) = match entry.kind() {
            EntryKind::Directory => ("dir", Some("tree")),
            EntryKind::File => ("file", Some("blob")),
            EntryKind::Symlink => ("symlink", Some("blob")),
            EntryKind::Submodule => ("file", None),
        };
        let url = format!("{api}/contents/{path}?ref={}", encode_segment(self.name));
        let git_url = objects.map(|object| format!("{api}/git/{object}s/{}", entry.sha));
        let html_url = objects.map(|object| format!("{web}/{object}/{name}/{path}"));
        let download_url = format!(
            "{}/raw/{}/{name}/{path}?token=SHORTLIVED",
            self.world.urls.downloads, self.repo
        );
        json!({
            "type": kind,
            "name": entry.name(),
            "path": entry.path,
            "sha": entry.sha,
            "size": entry.size,
            "url": url,
            "git_url": git_url,
            "html_url": html_url,
            "download_url": (objects == Some("blob")).then_some(download_url),
            "_links": {"self": url, "git": git_url, "html": html_url},
        })
    }

    fn directory(&self, call: &Call, directory: &Entry) -> Reply {
        let children =
            self.git().list(&[&directory.sha]).into_iter().take(MAX_DIRECTORY_ENTRIES).map(
                |child| {
                    let path =
                        format!("{}/{}", directory.path, child.path).trim_start_matches('/').into();
                    self.entry_json(&Entry { path, ..child })
                },
            );
        let entries: Value = children.collect();
        if call.accepts(".object") {
            return Reply::ok(&merge(self.entry_json(directory), json!({"entries": entries})));
        }
        Reply::ok(&entries)
    }

    fn file(&self, call: &Call, entry: &Entry) -> Outcome {
        if entry.size > MAX_FILE_BYTES {
            return Err(Reply::error(
                403,
                "This API returns blobs up to 100 MB in size. The requested blob is too large.",
            ));
        }
        let read = || self.git().blob(&entry.sha).ok_or_else(Reply::not_found);
        if call.accepts(".raw") {
            return Ok(Reply::bytes(200, "application/vnd.github.raw+json", read()?));
        }
        let content = if entry.size > MAX_INLINE_BYTES {
            json!({"content": "", "encoding": "none"})
        } else {
            json!({"content": wrapped_base64(&read()?), "encoding": "base64"})
        };
        Ok(Reply::ok(&merge(self.entry_json(entry), content)))
    }

    /// A link to an ordinary file answers as that file, under the file's own path.
    fn symlink(&self, call: &Call, link: &Entry) -> Outcome {
        let target = self.git().run(&["cat-file", "blob", &link.sha]);
        let resolved =
            follow(&link.path, &target).and_then(|path| self.git().entry(self.commit, &path));
        match resolved.filter(|entry| entry.kind() == EntryKind::File) {
            Some(file) => self.file(call, &file),
            None => Ok(Reply::ok(&merge(self.entry_json(link), json!({"target": target})))),
        }
    }

    fn submodule_url(&self, path: &str) -> String {
        let modules = format!("{}:.gitmodules", self.commit);
        let configured =
            self.git().text(&["config", "--blob", &modules, &format!("submodule.{path}.url")]);
        configured.unwrap_or_else(|| format!("{}/{}.git", self.world.urls.web, encode_path(path)))
    }
}

/// The path that a link points to, unless that is outside the repository.
fn follow(link: &str, target: &str) -> Option<String> {
    let mut parts: Vec<_> = link.split('/').collect();
    parts.pop();
    for part in target.split('/') {
        match part {
            "" => return None,
            "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
