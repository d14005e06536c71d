//! Publishing one commit to one owned branch, from a pack that the gateway checked and rebuilt.

use std::fmt::Write as _;

use novo_grants::{Permissions, Permit};
use novo_journal::{Claim, OwnedBranch};
use novo_workspaces::ManagedSteps;
use tokio::task::JoinHandle;

use crate::{
    BranchName, CommitSha, GitError, Mirror, Outgoing, PackUpload, PushFailure, PushPreview,
    Quarantine, RefUpdate, Refs, Site, Violation, WorkspaceGit, check_owner,
    tree::{self, Step, WorkTree},
};

const PIPE_BYTES: usize = 256 << 10;

/// A push of the commit that a checkout named, whatever the checkout does later.
pub struct UncheckedPush {
    branch: BranchName,
    commit: CommitSha,
    is_head: bool,
    /// The ref of the checkout that named the commit.
    local_ref: String,
    /// What the checkout claims to have got from GitHub, and so need not export.
    held: Vec<CommitSha>,
    tree: WorkTree,
    listing: JoinHandle<Result<Refs, GitError>>,
    /// Held through the export, so that the workspace is not stopped as idle under it.
    _steps: ManagedSteps,
}

impl UncheckedPush {
    pub fn branch(&self) -> &BranchName {
        &self.branch
    }

    pub fn commit(&self) -> &CommitSha {
        &self.commit
    }

    /// False if the checkout's HEAD is at another commit than the local branch that is pushed.
    pub fn is_head(&self) -> bool {
        self.is_head
    }
}

/// A push that has passed every check.
pub struct CheckedPush {
    pub report: PushReport,
    quarantine: Box<dyn Quarantine>,
    tree: WorkTree,
    local_ref: String,
    reading: Permit,
}

/// What the checks found out about a push.
#[derive(Debug, Clone)]
pub struct PushReport {
    pub update: RefUpdate,
    /// What is on no base branch, and not on this branch yet.
    pub outgoing: Outgoing,
    pub is_rewrite: bool,
    /// Someone else has added commits to the branch, and the push keeps them.
    pub keeps_foreign_commits: bool,
    /// GitHub makes an empty repository's first branch its default.
    pub is_first_branch: bool,
    /// What the push's token needs.
    pub permissions: Permissions,
}

/// A checked push that can go at once.
pub struct ReadyPush {
    update: RefUpdate,
    /// None if the branch is already there.
    upload: Option<Box<dyn PackUpload>>,
    tree: WorkTree,
    local_ref: String,
    reading: Permit,
}

impl WorkspaceGit {
    /// Checks the branch's name and reads the local branch of that name, or else HEAD.
    pub async fn begin_push(
        &self,
        site: &Site<'_>,
        branch: &str,
    ) -> Result<UncheckedPush, GitError> {
        let branch = site.policy.writable_branch(branch)?;
        let steps = self.lock(site).await?;
        // GitHub answers while the sandbox starts. A call that turns out to be a repeat never waits for it.
        let listing = tokio::spawn(self.bases_and(site, [branch.full_ref()]));
        let tree = WorkTree::open(&steps, site).await?;
        let output = tree.run(Step::TIP, &[branch.as_str()], None).await?;
        let [commit, head, local_ref, rest] = output.splitn(4, '\n').collect::<Vec<_>>()[..] else {
            return Err(tree::unreadable_output());
        };
        Ok(UncheckedPush {
            branch,
            commit: commit.parse().map_err(|_| GitError::NoCommit)?,
            is_head: commit == head,
            local_ref: local_ref.to_owned(),
            held: tree::commits(rest),
            tree,
            listing,
            _steps: steps,
        })
    }

    /// Takes the commits out of the workspace and checks them. It changes nothing on GitHub.
    ///
    /// `owned` is the journal's record of the branch. `force` allows dropping the thread's commits.
    pub async fn check_push(
        &self,
        site: &Site<'_>,
        mut push: UncheckedPush,
        owned: Option<&OwnedBranch>,
        force: bool,
    ) -> Result<CheckedPush, GitError> {
        let refs = (&mut push.listing).await.map_err(|_| GitError::Host)??;
        let branch = &push.branch;
        site.policy.check_branch(branch, &refs.default_branch)?;
        let old = refs.branch(branch).cloned();
        let last_pushed = check_owner(site.thread, branch, owned, old.is_some())?;

        let mirror = self.remote.mirror(&site.permit, &refs).await?;
        let published: Vec<_> = refs.tips.values().cloned().collect();
        let (outgoing, quarantine) =
            export(&push, &*mirror, &published).await.map_err(|error| push.tree.redact(error))?;
        let is_rewrite = match &old {
            // The usual push shows its answer without another git process.
            Some(old) if outgoing.commits.iter().any(|new| new.parents.contains(old)) => false,
            Some(old) => !quarantine.descends_from(old).await?,
            None => false,
        };
        let keeps_foreign_commits = last_pushed != old;
        if let (Some(expected), Some(actual)) = (last_pushed, old.clone())
            && keeps_foreign_commits
            // Not even `force` drops others' commits, or puts back what they removed.
            && (is_rewrite || !mirror.is_ancestor(&expected, &actual).await?)
        {
            return Err(Violation::BranchMoved { branch: branch.clone(), expected, actual }.into());
        }
        if outgoing.commits.is_empty() && old.as_ref() != Some(&push.commit) {
            check_beyond_bases(site, &*mirror, &refs, &push).await?;
        }
        if is_rewrite && !force {
            return Err(Violation::UnrequestedRewrite(branch.clone()).into());
        }
        let report = PushReport {
            update: RefUpdate { branch: branch.clone(), old, new: push.commit },
            permissions: check_content(site, &outgoing)
                .map_err(|refusal| push.tree.redact(refusal))?,
            outgoing,
            is_rewrite,
            keeps_foreign_commits,
            is_first_branch: published.is_empty(),
        };
        let UncheckedPush { tree, local_ref, .. } = push;
        Ok(CheckedPush { report, quarantine, tree, local_ref, reading: site.permit.clone() })
    }

    /// Sends a push. A refusal that comes of a race is reported as the branch having moved.
    pub async fn push(
        &self,
        ReadyPush { update, upload, tree, local_ref, reading }: ReadyPush,
        claim: &Claim,
    ) -> Result<(), PushFailure> {
        let sent = match upload {
            Some(upload) => upload.send(claim, &update).await,
            None => Ok(()),
        };
        match sent {
            Ok(()) => {
                let arguments = [update.branch.as_str(), update.new.as_str(), &local_ref];
                // The push stands even if the checkout cannot note it.
                let _ = tree.run(Step::TRACK, &arguments, None).await;
                Ok(())
            }
            Err(PushFailure::NotApplied(refusal @ GitError::Rejected(_))) => {
                let race = self.lost_race(&reading, update).await;
                Err(PushFailure::NotApplied(race.map_or(tree.redact(refusal), GitError::from)))
            }
            Err(failure) => Err(failure),
        }
    }

    async fn lost_race(&self, permit: &Permit, update: RefUpdate) -> Option<Violation> {
        let RefUpdate { branch, old, .. } = update;
        let refs = self.remote.list_refs(permit, &[branch.full_ref()]).await.ok()?;
        match (old, refs.branch(&branch).cloned()) {
            (None, Some(_)) => Some(Violation::NotOwned(branch)),
            (Some(_), None) => Some(Violation::BranchDeleted(branch)),
            (Some(expected), Some(actual)) if expected != actual => {
                Some(Violation::BranchMoved { branch, expected, actual })
            }
            _ => None,
        }
    }
}

impl CheckedPush {
    /// What an approver is shown. It costs two git processes, and a pass over megabytes of text.
    pub async fn preview(&self) -> Result<PushPreview, GitError> {
        let (report, redactor) = (self.report.clone(), self.tree.redactor.clone());
        let log = self.quarantine.log().await?;
        let preview =
            tokio::task::spawn_blocking(move || PushPreview::new(&report, &log, &redactor));
        Ok(preview.await.expect("making a preview does not panic"))
    }

    /// `permit` is for the report's permissions.
    pub async fn ready(self, permit: &Permit) -> Result<ReadyPush, GitError> {
        let update = self.report.update;
        let is_there = update.old.as_ref() == Some(&update.new);
        let upload = if is_there { None } else { Some(self.quarantine.ready(permit).await?) };
        Ok(ReadyPush {
            update,
            upload,
            tree: self.tree,
            local_ref: self.local_ref,
            reading: self.reading,
        })
    }
}

/// The workspace gives one object id and a pack. It never gets to name a ref.
async fn export(
    push: &UncheckedPush,
    mirror: &dyn Mirror,
    published: &[CommitSha],
) -> Result<(Outgoing, Box<dyn Quarantine>), GitError> {
    let mut revisions = format!("{}\n", push.commit);
    for shared in mirror.known(&push.held).await? {
        let _ = writeln!(revisions, "^{shared}");
    }
    let (mut reader, mut writer) = tokio::io::duplex(PIPE_BYTES);
    let write = async move {
        let mut input = revisions.as_bytes();
        let written = push.tree.stream(Step::EXPORT, &[], Some(&mut input), &mut writer).await;
        written.map_err(|error| match error {
            GitError::Step(said) => GitError::BadExport(said),
            other => other,
        })
    };
    Ok(tokio::try_join!(write, mirror.quarantine(&mut reader, &push.commit, published))?.1)
}

/// A branch that a base contains has nothing to merge, and GitHub closes its pull request.
async fn check_beyond_bases(
    site: &Site<'_>,
    mirror: &dyn Mirror,
    refs: &Refs,
    push: &UncheckedPush,
) -> Result<(), GitError> {
    for base in site.policy.base_branches().iter().chain([&refs.default_branch]) {
        if let Some(tip) = refs.branch(base)
            && mirror.is_ancestor(&push.commit, tip).await?
        {
            let (branch, base) = (push.branch.clone(), base.clone());
            return Err(Violation::NothingBeyondBase { branch, base }.into());
        }
    }
    Ok(())
}

fn check_content(site: &Site<'_>, outgoing: &Outgoing) -> Result<Permissions, Violation> {
    if let Some(octopus) = outgoing.commits.iter().find(|commit| commit.parents.len() > 2) {
        return Err(Violation::OctopusMerge(octopus.sha.clone()));
    }
    let permissions = site.policy.check_paths(outgoing.files.iter().map(|file| &*file.path))?;
    outgoing.lfs_pointer.clone().map_or(Ok(permissions), |path| Err(Violation::LfsPointer(path)))
}
