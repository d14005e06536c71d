//! Gathers the facts for [`decide`], and opens, keeps or retires the call's approval as it rules.

use novo_journal::CallId;
use novo_tools::{Audience, Dispatch};

use super::{
    Calling, Stop,
    answer::Answer,
    approvals::record::{LIFE, once_prefix},
    decide::{Facts, OwnApproval, Reviewer, Ruling, decide},
    proposal::Proposal,
};
use crate::{Actor, Approval, ApprovalRequest, ApprovalStatus};

const PRIVATE_TO_PUBLIC: &str = "This thread has read from a private repository, and this write is public: check that it gives nothing away.";
const PRIVATE_TO_EXTERNAL: &str = "This thread has read from a private repository, and this call goes to a system that is not meant for private data: check that it gives nothing away.";

pub(super) enum Consent {
    /// The write may go. The claim uses up its approval, if it needed one.
    Given(Option<Box<Approval>>),
    Withheld(Box<Answer>),
    /// The call's approvals or its run were changed meanwhile.
    Outdated,
}

impl Calling {
    /// `earlier` is the call's latest approval, whatever has become of it.
    pub(super) async fn consent(
        &self,
        id: &CallId,
        write: &Proposal,
        dispatch: &mut dyn Dispatch,
        earlier: Option<Box<Approval>>,
    ) -> Result<Consent, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.state.run);
        let attempt = earlier.as_ref().map_or(0, |approval| approval.attempt + 1);
        let open = earlier.filter(|approval| approval.is_open(self.gateway.ambient().now()));
        let hook = self.toolset.agent.config.approvals.and_then(|approvals| approvals.hook_id);
        let facts = Facts {
            mode: write.mode,
            asks_each_time: write.asks_each_time,
            is_approved_for_run: write.covers_run() && self.is_approved_for_run(write).await?,
            takes_over: write.takeover.is_some(),
            has_hook: hook.is_some(),
            destination: write.destination,
            has_read_private: write.has_read_private,
            approval: open.as_deref().filter(|open| write.is_described_by(open)).map(own_approval),
        };
        let ruling = decide(facts);
        if let Some(approval) = open {
            if matches!(ruling, Ruling::AllowAsApproved | Ruling::KeepWaiting) {
                return self.follow(ruling, approval).await;
            }
            // Nobody should decide what is outdated, or no longer waits for them.
            if !store.retire_approval(run.organization, approval.id).await? {
                return Ok(Consent::Outdated);
            }
        }
        let reviewer = match ruling {
            Ruling::Allow => return Ok(Consent::Given(None)),
            Ruling::Ask(reviewer) => reviewer,
            Ruling::AllowAsApproved | Ruling::KeepWaiting | Ruling::Deny => {
                return Ok(Consent::Outdated);
            }
        };

        let mut approval = Box::new(self.new_approval(id, attempt, write, facts));
        approval.request.preview.extend(dispatch.background().await?);
        self.gateway.calls().keep_whole_diff(&mut approval).await?;
        let fails_run = match hook.filter(|_| reviewer == Reviewer::Hook) {
            Some(hook) => self.ask_hook(hook, &mut approval).await?.fails_run,
            None => false,
        };
        if !store.insert_approval(&approval).await? {
            return Ok(Consent::Outdated);
        }
        if approval.decision.is_some() {
            self.gateway.calls().apply_decision(&approval).await?;
        }
        let ruling = decide(Facts { approval: Some(own_approval(&approval)), ..facts });
        Ok(match self.follow(ruling, approval).await? {
            Consent::Withheld(answer) => Consent::Withheld(Answer { fails_run, ..*answer }.into()),
            consent => consent,
        })
    }

    /// Acts on a ruling that rests on the call's own approval.
    async fn follow(&self, ruling: Ruling, approval: Box<Approval>) -> Result<Consent, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.state.run);
        let is_from_another_run = approval.run_id != run.id;
        let answer = match ruling {
            Ruling::AllowAsApproved => {
                if let Some(flag) = approval.run_flag().filter(|_| is_from_another_run) {
                    store.flag_run(run.organization, run.id, &flag).await?;
                }
                return Ok(Consent::Given(Some(approval)));
            }
            Ruling::KeepWaiting => {
                if is_from_another_run
                    && approval.later_run != Some(run.id)
                    && !store.adopt_approval(run.organization, approval.id, run.id).await?
                {
                    return Ok(Consent::Outdated);
                }
                Answer::awaiting(&approval, &self.gateway.approval_url(approval.id))
            }
            Ruling::Deny => Answer::denied(&approval),
            Ruling::Allow | Ruling::Ask(_) => return Ok(Consent::Outdated),
        };
        Ok(Consent::Withheld(answer.into()))
    }

    async fn is_approved_for_run(&self, write: &Proposal) -> Result<bool, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.state.run);
        let prefix =
            once_prefix(&self.name, write.repository.as_ref().map(|repository| repository.id));
        for flag in store.run_flags(run.organization, run.id).await? {
            if let Some(id) = flag.strip_prefix(&prefix).and_then(|id| id.parse().ok())
                && let Some(approval) = store.approval(run.organization, id).await?
                && approval.status == ApprovalStatus::Approved
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn new_approval(&self, id: &CallId, attempt: u32, write: &Proposal, facts: Facts) -> Approval {
        let (run, now) = (&self.access.state.run, self.gateway.ambient().now());
        let is_public = write.destination == Audience::Public;
        let warning = if is_public { PRIVATE_TO_PUBLIC } else { PRIVATE_TO_EXTERNAL };
        let request = ApprovalRequest {
            tool: self.name.clone(),
            input: write.shown_input.clone(),
            summary: write.summary.clone(),
            preview: write.preview.clone(),
            pinned_sha: write.pinned.clone(),
            repository_id: write.repository.as_ref().map(|repository| repository.id.0),
            covers_run: write.covers_run(),
            warning: facts.could_leak().then(|| warning.to_owned()),
            agent_name: self.toolset.agent.config.name.clone(),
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
            unseen_facts: Some(write.unseen_facts()),
            later_run: None,
            sent_call: self.as_sent(),
            decision: None,
            received_at: None,
            action_id: None,
            expires_at: now + LIFE,
            created_at: now,
        }
    }
}

fn own_approval(approval: &Approval) -> OwnApproval {
    match (approval.status, approval.decider()) {
        (ApprovalStatus::Pending, _) => OwnApproval::Pending,
        (ApprovalStatus::Approved, Some(Actor::Hook(_))) => OwnApproval::Approved(Reviewer::Hook),
        (ApprovalStatus::Approved, _) => OwnApproval::Approved(Reviewer::Person),
        (ApprovalStatus::Denied | ApprovalStatus::Expired, _) => OwnApproval::Denied,
    }
}
