//! A checkout's state, beside what GitHub has.

use novo_git_boundary::{BranchName, CommitSha};
use novo_replies::{Cut, Redactor};
use serde::Serialize;

use crate::{
    CheckoutError, ThreadCheckout, WorkspaceGit,
    tree::{self, MAX_OUTPUT_BYTES, Step, WorkTree},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub path: String,
    /// None if HEAD is detached.
    pub branch: Option<String>,
    /// None before the first commit.
    pub sha: Option<CommitSha>,
    /// The tip of the branch of the same name on GitHub, if there is one.
    pub remote_sha: Option<CommitSha>,
    /// The branches that have moved on GitHub since they were last fetched.
    pub outdated: Vec<BranchName>,
    /// What is not committed.
    pub changes: Vec<LocalChange>,
    pub has_more_changes: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LocalChange {
    pub path: String,
    /// As in `git status --short`: a letter for the index and one for the tree, with `.` for none.
    pub status: String,
}

impl Status {
    fn redact(&mut self, redactor: &Redactor) {
        let paths = self.changes.iter_mut().map(|change| &mut change.path);
        for name in paths.chain([&mut self.path]).chain(&mut self.branch) {
            redactor.hide_in(name, Cut::NONE);
        }
    }
}

impl WorkspaceGit {
    pub async fn status(&self, checkout: &ThreadCheckout<'_>) -> Result<Status, CheckoutError> {
        let steps = self.lock(checkout).await?;
        let tree = WorkTree::open(&steps, checkout).await?;
        let bases = checkout.context.policy.base_branches();
        let bases: Vec<_> = bases.iter().map(tree::tracking_ref).collect();
        let bases: Vec<_> = bases.iter().map(String::as_str).collect();
        let output = tree.run(Step::STATUS, &bases, None).await?;
        let redactor = tree.redactor.clone();
        drop((tree, steps));
        let (mut status, fetched) = parse(&output).ok_or_else(tree::unreadable_output)?;

        let branch: Option<BranchName> = status.branch.as_ref().and_then(|name| name.parse().ok());
        let refs = self
            .boundary
            .refs(&checkout.context, branch.as_ref().map(BranchName::full_ref))
            .await?;
        status.remote_sha = branch.and_then(|branch| refs.branch(&branch)).cloned();
        for (name, tip) in &refs.tips {
            let branch = name.strip_prefix("refs/heads/").and_then(|name| name.parse().ok());
            let current = |branch| format!("{tip} {}", tree::tracking_ref(branch));
            if let Some(branch) = &branch
                && !fetched.lines().any(|line| line == current(branch))
            {
                status.outdated.push(branch.clone());
            }
        }
        status.redact(&redactor);
        Ok(status)
    }
}

/// Reads the output of `status.sh`, and returns its list of fetched refs too.
fn parse(output: &str) -> Option<(Status, &str)> {
    // An entry that the output's limit cut short has no NUL after it.
    let mut entries = output.rsplit_once('\0')?.0.split('\0');
    let (path, fetched) = (entries.next()?, entries.next()?);
    let mut status = Status {
        path: path.to_owned(),
        branch: None,
        sha: None,
        remote_sha: None,
        outdated: Vec::new(),
        changes: Vec::new(),
        has_more_changes: output.len() >= MAX_OUTPUT_BYTES,
    };
    for entry in entries {
        let (kind, rest) = entry.split_once(' ')?;
        let path_after = |fields: usize| rest.splitn(fields + 1, ' ').nth(fields);
        let (letters, path) = match kind {
            "1" => (rest.get(..2)?, path_after(7)?),
            "u" => (rest.get(..2)?, path_after(9)?),
            "?" => ("??", rest),
            _ => {
                match rest.split_once(' ') {
                    Some(("branch.oid", sha)) => status.sha = sha.parse().ok(),
                    Some(("branch.head", name)) if name != "(detached)" => {
                        status.branch = Some(name.to_owned());
                    }
                    _ => {}
                }
                continue;
            }
        };
        status.changes.push(LocalChange { path: path.to_owned(), status: letters.to_owned() });
    }
    Some((status, fetched))
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    #[test]
    fn paths_keep_their_spaces_and_a_cut_entry_is_dropped() {
        let output = "app\0\0# branch.oid (initial)\0# branch.head (detached)\0\
                      1 .M N... 100644 100644 100644 a b my notes.txt\0\
                      u UU N... 1 2 3 4 a b c both.rs\0? new dir/\0? cut sh";
        let (status, _) = parse(output).unwrap();
        let changes: Vec<_> = status.changes.iter().map(|c| (&*c.status, &*c.path)).collect();
        assert_eq!(changes, [(".M", "my notes.txt"), ("UU", "both.rs"), ("??", "new dir/")]);
        assert_eq!((status.branch, status.sha), (None, None));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_output_yields_only_paths_that_it_holds(output in "[1u?# \0aé]{0,40}") {
            let changes = parse(&output).map(|(status, _)| status.changes).unwrap_or_default();
            prop_assert!(changes.iter().all(|change| output.contains(&change.path)));
        }
    }
}
