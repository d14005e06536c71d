//! Commits, differences, merges and blame.

use super::{Git, Signature, feed};

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const COMMIT_FORMAT: &str = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%cn%n%ce%n%ct%n%B";

pub(crate) struct Commit {
    pub(crate) sha: String,
    pub(crate) tree: String,
    pub(crate) parents: Vec<String>,
    pub(crate) author: Signature,
    pub(crate) committer: Signature,
    pub(crate) message: String,
}

impl Commit {
    fn parse(record: &str) -> Option<Self> {
        let mut lines = record.splitn(10, '\n').map(String::from);
        let (sha, tree, parents) = (lines.next()?, lines.next()?, lines.next()?);
        let mut signature = || {
            Some(Signature {
                name: lines.next()?,
                email: lines.next()?,
                time: lines.next()?.parse().ok()?,
            })
        };
        let (author, committer) = (signature()?, signature()?);
        let parents = parents.split_whitespace().map(String::from).collect();
        Some(Self {
            sha,
            tree,
            parents,
            author,
            committer,
            message: lines.next()?.trim_end().into(),
        })
    }
}

/// One file's difference.
pub(crate) struct Change {
    pub(crate) status: &'static str,
    pub(crate) path: String,
    pub(crate) previous_path: Option<String>,
    pub(crate) sha: String,
    /// The hunks; `None` for binary files and bare renames.
    pub(crate) patch: Option<String>,
}

impl Change {
    pub(crate) fn count(&self, sign: char) -> usize {
        self.patch
            .iter()
            .flat_map(|patch| patch.lines())
            .filter(|line| line.starts_with(sign))
            .count()
    }
}

impl Git {
    /// The commits that `git log` lists for these arguments.
    pub(crate) fn log(&self, arguments: &[&str]) -> Vec<Commit> {
        let listing =
            self.text(&[&["log", "-z", COMMIT_FORMAT], arguments].concat()).unwrap_or_default();
        listing.split('\0').filter_map(Commit::parse).collect()
    }

    pub(crate) fn find_commit(&self, name: &str) -> Option<Commit> {
        self.log(&["-1", &self.resolve(name)?]).pop()
    }

    /// The commits that `head` has and `base` lacks, oldest first.
    pub(crate) fn between(&self, base: &str, head: &str) -> Vec<Commit> {
        self.log(&["--reverse", "--topo-order", &format!("{base}..{head}")])
    }

    pub(crate) fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.text(&["merge-base", one, other])
    }

    pub(crate) fn unified_diff(&self, from: Option<&str>, to: &str) -> String {
        self.run(&["diff-tree", "-r", "-M", "-p", from.unwrap_or(EMPTY_TREE), to])
    }

    pub(crate) fn changes(&self, from: Option<&str>, to: &str) -> Vec<Change> {
        let summary = self.run(&["diff-tree", "-r", "-M", "-z", from.unwrap_or(EMPTY_TREE), to]);
        let diff = self.unified_diff(from, to);
        let (mut fields, mut sections) = (summary.split('\0'), diff.split("\ndiff --git "));
        let next_change = || {
            let [_, _, old, new, letter] = fields.next()?.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let (status, sha) = match &letter[..1] {
                "A" => ("added", new),
                "D" => ("removed", old),
                "R" => ("renamed", new),
                _ => ("modified", new),
            };
            let previous_path =
                if status == "renamed" { fields.next().map(String::from) } else { None };
            // Git shows a change of type as a removal and then an addition.
            let section = sections.nth(usize::from(letter == "T"))?;
            let patch = section.find("\n@@ ").map(|start| section[start + 1..].into());
            Some(Change {
                status,
                path: fields.next()?.into(),
                previous_path,
                sha: sha.into(),
                patch,
            })
        };
        std::iter::from_fn(next_change).collect()
    }

    /// The tree of a merge, or `None` if there is a conflict.
    pub(crate) fn merge_trees(&self, arguments: &[&str]) -> Option<String> {
        self.text(&[&["merge-tree", "--write-tree"], arguments].concat())
    }

    pub(crate) fn commit_tree(
        &self,
        tree: &str,
        parents: &[&str],
        author: &Signature,
        committer: &Signature,
        message: &str,
    ) -> String {
        let parents =
            parents.iter().map(|parent| format!("parent {parent}\n")).collect::<Vec<_>>().concat();
        let object =
            format!("tree {tree}\n{parents}author {author}\ncommitter {committer}\n\n{message}\n");
        feed(self.command(&["hash-object", "-t", "commit", "-w", "--stdin"]), object.as_bytes())
    }

    /// Replays the commits of `head` on `base`, and returns the last.
    pub(crate) fn rebase(&self, base: &str, head: &str, committer: &Signature) -> Option<String> {
        let commits = self.between(base, head);
        commits.iter().filter(|commit| commit.parents.len() == 1).try_fold(
            base.to_owned(),
            |tip, commit| {
                let tree =
                    self.merge_trees(&["--merge-base", &commit.parents[0], &tip, &commit.sha])?;
                Some(self.commit_tree(&tree, &[&tip], &commit.author, committer, &commit.message))
            },
        )
    }

    /// The first line, the last line and the commit of each range of a file, from the top.
    pub(crate) fn blame(&self, commit: &str, path: &str) -> Vec<(u64, u64, String)> {
        let range = |line: &str| {
            let [sha, _, first, count] = line.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let (first, count) = (first.parse::<u64>().ok()?, count.parse::<u64>().ok()?);
            (sha.len() == EMPTY_TREE.len()).then(|| (first, first + count - 1, sha.into()))
        };
        let listing =
            self.text(&["blame", "--incremental", commit, "--", path]).unwrap_or_default();
        let mut ranges: Vec<_> = listing.lines().filter_map(range).collect();
        ranges.sort();
        ranges
    }
}
