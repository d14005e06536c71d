//! Publishing one commit to one owned branch, from a pack that the gateway checked and rebuilt.

use novo_grants::{Permissions, Permit};
use novo_journal::{Claim, OwnedBranch};
use novo_replies::Cut;
use tokio::task::JoinHandle;

use crate::{
    BranchName, CommitSha, ForeignCommits, GitBoundary, GitContext, GitError, Mirror, Outgoing,
    PackSource, PackUpload, PushFailure, PushPreview, Quarantine, RefUpdate, Refs, Violation,
    check_owner, deleted_tip, foreign::Past, inherited_tip,
};

const PIPE_BYTES: usize = 256 << 10;

/// A push of which only the branch is known. GitHub is being asked where that is.
pub struct NamedPush {
    pub(crate) branch: BranchName,
    pub(crate) listing: JoinHandle<Result<Refs, GitError>>,
}

impl NamedPush {
    /// The source gives one object id and a pack. It never gets to name a ref.
    pub fn of(self, commit: CommitSha, source: impl PackSource + 'static) -> UncheckedPush {
        let Self { branch, listing } = self;
        UncheckedPush { branch, commit, source: Box::new(source), listing }
    }
}

/// A push of one commit, whatever its source does later.
pub struct UncheckedPush {
    branch: BranchName,
    commit: CommitSha,
    source: Box<dyn PackSource>,
    listing: JoinHandle<Result<Refs, GitError>>,
}

impl UncheckedPush {
    pub fn branch(&self) -> &BranchName {
        &self.branch
    }

    pub fn commit(&self) -> &CommitSha {
        &self.commit
    }

    async fn quarantine(
        &mut self,
        mirror: &dyn Mirror,
        published: &[CommitSha],
    ) -> Result<(Outgoing, Box<dyn Quarantine>), GitError> {
        let Self { commit, source, .. } = self;
        let shared = mirror.known(source.published()).await?;
        let (mut reader, mut writer) = tokio::io::duplex(PIPE_BYTES);
        // The writer is dropped with this future, which ends the pack.
        let write = async move { source.write_pack(&shared, &mut writer).await };
        Ok(tokio::try_join!(write, mirror.quarantine(&mut reader, commit, published))?.1)
    }
}

/// A push that has passed every check.
pub struct CheckedPush {
    pub report: PushReport,
    quarantine: Box<dyn Quarantine>,
    source: Box<dyn PackSource>,
    reading: Permit,
}

/// What the checks found out about a push.
#[derive(Debug, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "the findings are independent of each other")]
pub struct PushReport {
    pub update: RefUpdate,
    /// What is on no base branch, and not on this branch yet.
    pub outgoing: Outgoing,
    pub is_rewrite: bool,
    /// Someone else has added commits to the branch, and the push keeps them.
    pub keeps_foreign_commits: bool,
    pub foreign: ForeignCommits,
    /// Someone deleted the branch, and the push starts it again. The caller must confirm that
    /// GitHub has none of its [first commits](Outgoing::first_commits), which a mirror cannot tell.
    pub is_restart: bool,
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
    source: Box<dyn PackSource>,
    reading: Permit,
}

impl GitBoundary {
    /// Asks GitHub in the background, so that it answers while the source gets ready. A call that
    /// turns out to be a repeat never waits for the answer.
    pub fn begin_push(&self, context: &GitContext<'_>, branch: BranchName) -> NamedPush {
        let (remote, permit) = (self.remote.clone(), context.permit.clone());
        let names = context.bases_and([branch.full_ref()]);
        let listing = tokio::spawn(async move { remote.list_refs(&permit, &names).await });
        NamedPush { branch, listing }
    }

    /// Takes the commits from their source and checks them. It changes nothing on GitHub.
    ///
    /// `owned` is the journal's record of the branch. `force` allows dropping the thread's commits.
    pub async fn check_push(
        &self,
        context: &GitContext<'_>,
        mut push: UncheckedPush,
        owned: Option<&OwnedBranch>,
        force: bool,
    ) -> Result<CheckedPush, GitError> {
        let refs = (&mut push.listing).await.map_err(|_| GitError::Host)??;
        let (branch, redactor) = (&push.branch.clone(), push.source.redactor());
        let old = refs.branch(branch).cloned();
        let deleted = deleted_tip(context.thread, branch, owned, old.is_some());
        let owned = owned.filter(|_| deleted.is_none());
        let inherited = inherited_tip(context.thread, owned);
        if inherited.is_none() {
            context.policy.writable_branch(branch.as_str())?;
        }
        context.policy.check_not_base(branch, &refs.default_branch)?;
        let last_pushed = check_owner(context.thread, branch, owned, old.is_some())?;

        let mirror = self.remote.mirror(&context.permit, &refs).await?;
        let published: Vec<_> = refs.tips.values().cloned().collect();
        let (outgoing, quarantine) = push
            .quarantine(&*mirror, &published)
            .await
            .map_err(|error| error.redacted(&redactor))?;
        if let Some(deleted) = &deleted
            && (outgoing.commits.is_empty()
                || outgoing.commits.iter().any(|commit| commit.sha == *deleted))
        {
            return Err(Violation::BranchDeleted(branch.clone()).into());
        }
        let is_rewrite = match &old {
            // The usual push shows its answer without another git process.
            Some(old) if outgoing.commits.iter().any(|new| new.parents.contains(old)) => false,
            Some(old) => !quarantine.descends_from(old).await?,
            None => false,
        };
        let keeps_foreign_commits = last_pushed != old;
        if let (Some(expected), Some(actual)) = (last_pushed.clone(), old.clone())
            && keeps_foreign_commits
            // Not even `force` drops others' commits, or puts back what they removed.
            && (is_rewrite || !mirror.is_ancestor(&expected, &actual).await?)
        {
            return Err(Violation::BranchMoved { branch: branch.clone(), expected, actual }.into());
        }
        if let Some(tip) = inherited.filter(|_| is_rewrite)
            && !quarantine.descends_from(&tip).await?
        {
            return Err(Violation::DropsInherited { branch: branch.clone(), tip }.into());
        }
        if outgoing.commits.is_empty() && old.as_ref() != Some(&push.commit) {
            check_beyond_bases(context, &*mirror, &refs, &push).await?;
        }
        if is_rewrite && !force {
            return Err(Violation::UnrequestedRewrite(branch.clone()).into());
        }
        let update = RefUpdate { branch: branch.clone(), old, new: push.commit };
        let past = Past::new(&update, last_pushed.as_ref(), owned, &refs);
        let foreign = if is_rewrite {
            past.rewritten(&*quarantine, &outgoing).await?
        } else {
            past.extended(&*quarantine).await?
        };
        let report = PushReport {
            update,
            permissions: check_content(context, &outgoing)
                .map_err(|refusal| GitError::from(refusal).redacted(&redactor))?,
            outgoing,
            is_rewrite,
            keeps_foreign_commits,
            foreign,
            is_restart: deleted.is_some(),
            is_first_branch: published.is_empty(),
        };
        Ok(CheckedPush { report, quarantine, source: push.source, reading: context.permit.clone() })
    }

    /// Sends a push. A refusal that comes of a race is reported as the branch having moved.
    pub async fn push(
        &self,
        ReadyPush { update, upload, source, reading }: ReadyPush,
        claim: &Claim,
    ) -> Result<(), PushFailure> {
        let sent = match upload {
            Some(upload) => upload.send(claim, &update).await,
            None => Ok(()),
        };
        match sent {
            Ok(()) => {
                source.note_pushed(&update).await;
                Ok(())
            }
            Err(PushFailure::NotApplied(refusal @ GitError::Rejected(_))) => {
                let race = self.lost_race(&reading, update).await;
                let refusal = race.map_or(refusal, GitError::from);
                Err(PushFailure::NotApplied(refusal.redacted(&source.redactor())))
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
    /// With any projected secret hidden, since they go on record.
    pub fn changed_paths(&self) -> Vec<String> {
        let (files, redactor) = (&self.report.outgoing.files, self.source.redactor());
        files.iter().map(|file| redactor.text(file.path.as_str(), Cut::NONE)).collect()
    }

    /// What an approver is shown. It costs two git processes, and a pass over megabytes of text.
    pub async fn preview(&self) -> Result<PushPreview, GitError> {
        let (report, redactor) = (self.report.clone(), self.source.redactor());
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
        Ok(ReadyPush { update, upload, source: self.source, reading: self.reading })
    }
}

/// A branch that a base contains has nothing to merge, and GitHub closes its pull request.
async fn check_beyond_bases(
    context: &GitContext<'_>,
    mirror: &dyn Mirror,
    refs: &Refs,
    push: &UncheckedPush,
) -> Result<(), GitError> {
    for base in context.policy.base_branches().iter().chain([&refs.default_branch]) {
        if let Some(tip) = refs.branch(base)
            && mirror.is_ancestor(&push.commit, tip).await?
        {
            let (branch, base) = (push.branch.clone(), base.clone());
            return Err(Violation::NothingBeyondBase { branch, base }.into());
        }
    }
    Ok(())
}

fn check_content(context: &GitContext<'_>, outgoing: &Outgoing) -> Result<Permissions, Violation> {
    if let Some(octopus) = outgoing.commits.iter().find(|commit| commit.parents.len() > 2) {
        return Err(Violation::OctopusMerge(octopus.sha.clone()));
    }
    let permissions = context.policy.check_paths(outgoing.files.iter().map(|file| &*file.path))?;
    if let Some(path) = &outgoing.raw_lfs_file {
        return Err(Violation::RawLfsFile(path.clone()));
    }
    outgoing.lfs_pointer.clone().map_or(Ok(permissions), |path| Err(Violation::LfsPointer(path)))
}
