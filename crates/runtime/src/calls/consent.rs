//! Whether a planned write may go, must wait, or is denied.

use novo_journal::CallId;
use novo_tools::{ApprovalMode, Audience, Dispatch};

use super::{Calling, Stop, answer::Answer, write::Described};
use crate::{
    Actor, Approval, ApprovalRequest, ApprovalStatus,
    calls::approvals::record::{LIFE, once_prefix},
};

const PRIVATE_TO_PUBLIC: &str = "This thread has read from a private repository, and this write is public: check that it gives nothing away.";

pub(super) enum Consent {
    /// With the approval that the claim will use up, if one was needed.
    Given(Option<Box<Approval>>),
    Withheld(Box<Answer>),
    /// Another caller changed the call's approvals meanwhile.
    Outdated,
}

impl Calling {
    pub(super) async fn consent(
        &self,
        id: &CallId,
        write: &Described,
        dispatch: &mut dyn Dispatch,
        earlier: Option<Box<Approval>>,
    ) -> Result<Consent, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.session.run);
        let needs_person =
            write.destination == Audience::Public && self.access.session.has_read_private();
        let attempt = earlier.as_ref().map_or(0, |approval| approval.attempt + 1);
        let open = earlier.filter(|approval| approval.is_open(self.gateway.ambient().now()));
        let is_current = |approval: &Approval| {
            let is_hooks = matches!(approval.decider(), Some(Actor::Hook(_)));
            approval.content == write.content
                && approval.request.pinned_sha == write.pinned
                && !(needs_person && is_hooks)
        };

        if let Some(approval) = open
            .as_deref()
            .filter(|approval| approval.status == ApprovalStatus::Approved && is_current(approval))
        {
            if let Some(mark) = approval.run_mark().filter(|_| approval.run_id != run.id) {
                store.mark_run(run.organization, run.id, &mark).await?;
            }
            return Ok(Consent::Given(open));
        }
        let must_ask = needs_person || self.mode_asks(write).await?;
        match open {
            Some(approval) if must_ask && is_current(&approval) => {
                return Ok(self.waiting_for(&approval));
            }
            // Nobody should decide what is outdated, or no longer waits for them.
            Some(approval) if !store.retire_approval(run.organization, approval.id).await? => {
                return Ok(Consent::Outdated);
            }
            _ => {}
        }
        if !must_ask {
            return Ok(Consent::Given(None));
        }
        let mut approval = self.new_approval(id, attempt, write, needs_person);
        approval.request.preview.extend(dispatch.costly_preview().await?);
        match self.profile.agent.config.approvals.and_then(|approvals| approvals.hook_id) {
            Some(hook) if !needs_person => self.ask_hook(hook, approval).await,
            _ => self.ask_person(&approval).await,
        }
    }

    pub(super) async fn ask_person(&self, approval: &Approval) -> Result<Consent, Stop> {
        Ok(if self.gateway.store().insert_approval(approval).await? {
            self.waiting_for(approval)
        } else {
            Consent::Outdated
        })
    }

    async fn mode_asks(&self, write: &Described) -> Result<bool, Stop> {
        Ok(match write.approval {
            ApprovalMode::Always => true,
            ApprovalMode::Never => false,
            ApprovalMode::Once => !self.was_approved_for_run(write).await?,
        })
    }

    async fn was_approved_for_run(&self, write: &Described) -> Result<bool, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.session.run);
        let prefix =
            once_prefix(&self.name, write.repository.as_ref().map(|repository| repository.id));
        for mark in store.run_marks(run.organization, run.id).await? {
            if let Some(id) = mark.strip_prefix(&prefix).and_then(|id| id.parse().ok())
                && let Some(approval) = store.approval(run.organization, id).await?
                && approval.status != ApprovalStatus::Denied
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn waiting_for(&self, approval: &Approval) -> Consent {
        Consent::Withheld(
            Answer::awaiting(approval, &self.gateway.approval_url(approval.id)).into(),
        )
    }

    fn new_approval(
        &self,
        id: &CallId,
        attempt: u32,
        write: &Described,
        needs_person: bool,
    ) -> Approval {
        let (run, now) = (&self.access.session.run, self.gateway.ambient().now());
        let request = ApprovalRequest {
            tool: self.name.clone(),
            input: write.shown_input.clone(),
            summary: write.summary.clone(),
            preview: write.preview.clone(),
            pinned_sha: write.pinned.clone(),
            repository_id: write.repository.as_ref().map(|repository| repository.id.0),
            covers_run: write.approval == ApprovalMode::Once,
            warning: needs_person.then(|| PRIVATE_TO_PUBLIC.to_owned()),
            agent_name: self.profile.agent.config.name.clone(),
            on_behalf_of: run.on_behalf_of.clone(),
        };
        Approval {
            id: self.gateway.ambient().new_id(),
            organization: run.organization,
            status: ApprovalStatus::Pending,
            agent_id: run.agent_id,
            thread_id: run.thread_id,
            run_id: run.id,
            tool_call_id: id.clone(),
            attempt,
            fingerprint: write.fingerprint,
            content: write.content,
            request,
            decision: None,
            action_id: None,
            expires_at: now + LIFE,
            created_at: now,
        }
    }
}
