//! A planned write as an approver and the journal see it, and what an approval of it is bound to.

use novo_grants::{Repository, RepositoryName};
use novo_journal::{Evidence, Provenance, Takeover};
use novo_signing::Digest;
use novo_tools::{
    ApprovalMode, Audience, Dispatch, Effect, Plan, Routine, Subject, ToolError, Write,
};
use serde_json::{Map, Value};

use super::approvals::record::shown_input;
use crate::Approval;

#[expect(clippy::struct_excessive_bools, reason = "the facts are independent of each other")]
pub(super) struct Proposal {
    pub(super) shown_input: Value,
    pub(super) repository: Option<Repository>,
    pub(super) spans: Vec<RepositoryName>,
    pub(super) effect: Effect,
    pub(super) destination: Audience,
    /// As it was when the destination was or was not checked. The claim confirms it.
    pub(super) has_read_private: bool,
    pub(super) mode: ApprovalMode,
    pub(super) asks_each_time: bool,
    pub(super) is_budgeted: bool,
    pub(super) fingerprint: Digest,
    pub(super) content: Digest,
    pub(super) summary: String,
    pub(super) preview: Map<String, Value>,
    pub(super) pinned: Option<String>,
    request: Option<Digest>,
    pub(super) branch: Option<String>,
    pub(super) takeover: Option<Takeover>,
    pub(super) provenance: Option<Provenance>,
    pub(super) affects_others: bool,
    pub(super) can_go_stale: bool,
    pub(super) subject: Subject,
    pub(super) evidence: Evidence,
}

/// Who can see where `write` goes. That is looked up only where a person may be asked.
pub(super) fn destination_now(
    write: &mut Write,
    has_read_private: bool,
) -> impl Future<Output = Result<Audience, ToolError>> + Send + use<> {
    let audience_matters = has_read_private || write.approval != ApprovalMode::Never;
    let (check, known) = (write.destination_check.take(), write.destination);
    async move {
        match check.filter(|_| audience_matters) {
            Some(check) => check.await,
            None => Ok(known),
        }
    }
}

impl Proposal {
    /// Plans `write`, and finds out who can see its destination.
    pub(super) async fn plan(
        mut write: Write,
        fingerprint: Digest,
        content: Digest,
        has_read_private: bool,
    ) -> Result<(Self, Box<dyn Dispatch>), ToolError> {
        let destination = destination_now(&mut write, has_read_private);
        // The plan's refusal is the more telling one, so a failed check does not cut it short.
        let (plan, destination) = tokio::join!(write.steps.plan(), destination);
        let Plan {
            summary,
            preview,
            pinned,
            request,
            branch,
            takeover,
            provenance,
            drops_foreign_work,
            can_go_stale,
            mut subject,
            evidence,
            dispatch,
        } = plan?;
        if branch.is_some() {
            subject.branch.clone_from(&branch);
            subject.is_own_branch = takeover.is_none();
            subject.routine = Some(Routine::Branch);
        }
        let proposal = Self {
            shown_input: shown_input(&write.input, write.repository.as_ref()),
            repository: write.repository,
            spans: write.spans,
            effect: write.effect,
            destination: destination?,
            has_read_private,
            mode: write.approval,
            asks_each_time: write.asks_each_time,
            is_budgeted: write.is_budgeted,
            fingerprint,
            content,
            summary,
            preview,
            pinned,
            request,
            branch,
            affects_others: takeover.is_some() || drops_foreign_work,
            can_go_stale,
            takeover,
            provenance,
            subject,
            evidence,
        };
        Ok((proposal, dispatch))
    }

    /// Completes the subject with a branch that the plan did not look up.
    pub(super) async fn find_branch(
        &mut self,
        dispatch: &mut dyn Dispatch,
    ) -> Result<(), ToolError> {
        if self.subject.branch.is_none() {
            self.subject.branch = dispatch.find_branch().await?;
        }
        Ok(())
    }

    /// Finds the branch whose approval could cover the write. A base branch is nobody's piece of
    /// work, and its workflow runs deploy.
    pub(super) async fn settle_routine(
        &mut self,
        dispatch: &mut dyn Dispatch,
    ) -> Result<(), ToolError> {
        self.find_branch(dispatch).await?;
        if self.subject.routine == Some(Routine::Branch)
            && !self.subject.is_own_branch
            && let Some(branch) = &self.subject.branch
            && dispatch.is_base_branch(branch).await?
        {
            self.subject.routine = None;
        }
        Ok(())
    }

    /// Whether `approval` was asked for exactly this: the same input, the same effect as it was
    /// shown, and the same request to the same audience.
    pub(super) fn is_described_by(&self, approval: &Approval) -> bool {
        let shown = &approval.request;
        approval.content == self.content
            && shown.summary == self.summary
            && shown.pinned_sha == self.pinned
            && self.preview.iter().all(|(name, fact)| shown.preview.get(name) == Some(fact))
            && approval.unseen_facts.is_none_or(|facts| facts == self.unseen_facts())
    }

    pub(super) fn unseen_facts(&self) -> Digest {
        let request = self.request.as_ref().map_or(&[][..], |request| request.as_bytes());
        Digest::of_parts(&[<&str>::from(self.destination).as_bytes(), request])
    }
}
