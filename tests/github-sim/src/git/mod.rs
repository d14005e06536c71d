//! Bare repositories, worked through the `git` command.

mod history;
mod objects;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub(crate) use history::{Change, Commit};
pub use objects::File;
pub(crate) use objects::{Entry, EntryKind, Signature};

/// A bare repository that comes into being when it is first written to or served.
#[derive(Clone, Default)]
pub(crate) struct Git {
    path: PathBuf,
    /// Where new objects go while a push is being judged.
    quarantine: Option<PathBuf>,
}

impl Git {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self { path, quarantine: None }
    }

    pub(crate) fn quarantined(&self, folder: &Path) -> Self {
        Self { path: self.path.clone(), quarantine: Some(folder.into()) }
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.exists()
    }

    pub(crate) fn path(&self) -> &Path {
        if !self.exists() {
            let init = isolated_git()
                .args(["init", "--quiet", "--bare", "--template=", "-b", "main"])
                .arg(&self.path)
                .status();
            assert!(init.expect("the `git` command is installed").success(), "git init failed");
        }
        &self.path
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = isolated_git();
        command.env("GIT_DIR", self.path()).args(arguments);
        if let Some(folder) = &self.quarantine {
            command.env("GIT_OBJECT_DIRECTORY", folder);
            command.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.path.join("objects"));
        }
        command
    }

    /// What git printed, if it succeeded.
    pub(crate) fn bytes(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self.command(arguments).output().ok()?;
        output.status.success().then_some(output.stdout)
    }

    pub(crate) fn text(&self, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end_matches('\n').into())
    }

    /// Runs a command that has no reason to fail.
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        feed(self.command(arguments), b"")
    }

    /// The commit that a branch, tag or id names. Git's revision syntax is not GitHub's.
    pub(crate) fn resolve(&self, name: &str) -> Option<String> {
        if !self.exists() || !is_valid_ref(name) {
            return None;
        }
        self.text(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
    }

    pub(crate) fn branch(&self, name: &str) -> Option<String> {
        self.resolve(&format!("refs/heads/{name}"))
    }

    /// Each ref under `prefix` with its object id, in order of name.
    pub(crate) fn refs(&self, prefix: &str) -> Vec<(String, String)> {
        if !self.exists() {
            return Vec::new();
        }
        let listing = self.run(&["for-each-ref", "--format=%(refname) %(objectname)", prefix]);
        listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, sha)| (name.into(), sha.into()))
            .collect()
    }

    pub(crate) fn set_ref(&self, name: &str, sha: &str) {
        self.run(&["update-ref", name, sha]);
    }

    /// Makes a commit of `source` readable here.
    pub(crate) fn borrow_commit(&self, source: &Self, sha: &str) {
        if source.path != self.path {
            self.run(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-auto-gc",
                &source.path.to_string_lossy(),
                sha,
            ]);
        }
    }

    /// Fills this still unwritten repository from another, and returns its default branch.
    pub(crate) fn clone_from_path(&self, source: &Path) -> String {
        let mut clone = isolated_git();
        clone.args(["clone", "--quiet", "--bare", "--template="]).arg(source).arg(&self.path);
        feed(clone, b"");
        self.run(&["symbolic-ref", "--short", "HEAD"])
    }
}

/// A git that none of the machine's settings reach.
fn isolated_git() -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_LITERAL_PATHSPECS", "1"), ("TZ", "UTC")]);
    command.args(["-c", "core.fsync=none", "-c", "core.quotePath=false"]);
    command
}

/// Runs a command that prints little until it has read all of `input`.
fn feed(mut command: Command, input: &[u8]) -> String {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the `git` command is installed");
    // If git stops reading, its exit status says why.
    drop(child.stdin.take().expect("stdin is piped").write_all(input));
    let output = child.wait_with_output().expect("git ends");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()
}

/// The rules of `git check-ref-format`, without the cost of a process.
pub(crate) fn is_valid_ref(name: &str) -> bool {
    let bad_part = |part: &str| {
        part.is_empty() || part.starts_with('.') || part.strip_suffix(".lock").is_some()
    };
    !(name.split('/').any(bad_part)
        || name.contains(|letter: char| letter.is_ascii_control() || " ~^:?*[\\".contains(letter))
        || name.contains("..")
        || name.contains("@{")
        || name.ends_with('.')
        || name == "@")
}

pub(crate) fn is_valid_path(path: &str) -> bool {
    !path.contains('\0')
        && path
            .split('/')
            .all(|part| !matches!(part.to_lowercase().as_str(), "" | "." | ".." | ".git"))
}
