//! A checkout as the source of a push.

use std::{fmt::Write as _, sync::Arc};

use async_trait::async_trait;
use novo_git_boundary::{CommitSha, GitError, PackSource, RefUpdate, UncheckedPush};
use novo_replies::Redactor;
use novo_workspaces::ManagedSteps;
use tokio::io::AsyncWrite;

use crate::{
    CheckoutError, ThreadCheckout, WorkspaceGit,
    tree::{self, Step, WorkTree},
};

/// A push from a checkout.
pub struct LocalPush {
    pub push: UncheckedPush,
    /// False if HEAD is at another commit than the local branch that is pushed.
    pub is_head: bool,
    /// Whether the commit is that of another local branch which the agent could publish by itself.
    /// It may start a new branch, but must not go onto one that exists.
    pub is_other_work: bool,
}

impl WorkspaceGit {
    /// Checks the branch's name, and reads the local branch of that name, or else HEAD.
    pub async fn begin_push(
        &self,
        checkout: &ThreadCheckout<'_>,
        branch: &str,
    ) -> Result<LocalPush, CheckoutError> {
        // Whether it needs the prefix depends on who owns it, which the push's check finds out.
        let branch = checkout.context.policy.takeable_branch(branch).map_err(GitError::from)?;
        let steps = self.lock(checkout).await?;
        let named = self.boundary.begin_push(&checkout.context, branch.clone());
        let tree = WorkTree::open(&steps, checkout).await?;
        let output = tree.run(Step::TIP, &[branch.as_str()], None).await?;
        let [tip, head, local_ref, stand_in, rest] = output.splitn(5, '\n').collect::<Vec<_>>()[..]
        else {
            return Err(tree::unreadable_output());
        };
        let commit: CommitSha = tip.parse().map_err(|_| CheckoutError::NoCommit)?;
        let is_other_work = local_ref != stand_in
            && local_ref.strip_prefix("refs/heads/").is_some_and(|local| {
                local != branch.as_str() && checkout.context.policy.writable_branch(local).is_ok()
            });
        let source = Export {
            tree,
            commit: commit.clone(),
            local_ref: local_ref.to_owned(),
            fetched: tree::commits(rest),
            steps: Some(steps),
        };
        Ok(LocalPush { push: named.of(commit, source), is_head: tip == head, is_other_work })
    }
}

struct Export {
    tree: WorkTree,
    commit: CommitSha,
    /// The ref of the checkout that named the commit.
    local_ref: String,
    /// What the checkout claims to have got from GitHub.
    fetched: Vec<CommitSha>,
    /// Held until the pack is written, so that the workspace is not stopped as idle before.
    steps: Option<ManagedSteps>,
}

#[async_trait]
impl PackSource for Export {
    async fn write_pack(
        &mut self,
        shared: &[CommitSha],
        sink: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), GitError> {
        let _steps = self.steps.take();
        let mut revisions = format!("{}\n", self.commit);
        for commit in shared {
            let _ = writeln!(revisions, "^{commit}");
        }
        let mut input = revisions.as_bytes();
        let written = self.tree.stream(Step::EXPORT, &[], Some(&mut input), sink).await;
        written.map_err(|error| match error {
            CheckoutError::Step(said) => GitError::BadPack(said),
            other => GitError::Source(other.into()),
        })
    }

    fn published(&self) -> &[CommitSha] {
        &self.fetched
    }

    fn redactor(&self) -> Arc<Redactor> {
        self.tree.redactor.clone()
    }

    async fn note_pushed(&self, update: &RefUpdate) {
        let arguments = [update.branch.as_str(), update.new.as_str(), &self.local_ref];
        // The push stands even if the checkout cannot note it.
        let _ = self.tree.run(Step::TRACK, &arguments, None).await;
    }
}
