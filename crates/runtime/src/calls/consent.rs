//! Gathers the facts for [`decide`], and opens, keeps or retires the call's approval as it rules.

use novo_journal::CallId;
use novo_primitives::ApprovalHookId;
use novo_rules::Then;
use novo_tools::{Audience, Dispatch};

use super::{
    Calling, Stop,
    answer::Answer,
    approvals::record::LIFE,
    decide::{Facts, OwnApproval, Reviewer, Ruling, decide},
    proposal::Proposal,
    record::Trace,
};
use crate::{
    Actor, Approval, ApprovalRequest, ApprovalStatus, Approvers, DecidingRule, StandingApproval,
};

const PRIVATE_TO_PUBLIC: &str = "This thread has read from a private repository, and this write is public: check that it gives nothing away.";
const PRIVATE_TO_EXTERNAL: &str = "This thread has read from a private repository, and this call goes to a system that is not meant for private data: check that it gives nothing away.";

pub(super) enum Consent {
    Given(Warrant),
    Withheld(Box<Answer>),
    /// The call's approvals or its run were changed meanwhile.
    Outdated,
}

/// What lets a write go, beside the agent's settings. The claim confirms both parts.
#[derive(Default)]
pub(super) struct Warrant {
    /// The call's own, which the claim uses up.
    pub(super) approval: Option<Box<Approval>>,
    pub(super) standing: Option<Box<StandingApproval>>,
}

impl Warrant {
    pub(super) fn approver(&self) -> Option<Actor> {
        match &self.standing {
            Some(standing) => Some(standing.approved_by),
            None => self.approval.as_ref()?.decider(),
        }
    }

    /// Whether a person has approved this very call.
    pub(super) fn lifts_the_guard(&self) -> bool {
        self.standing.is_none() && self.approver().is_some_and(Actor::is_human)
    }
}

impl Calling {
    /// `earlier` is the call's latest approval, whatever has become of it.
    pub(super) async fn consent(
        &self,
        trace: &mut Trace,
        write: &mut Proposal,
        dispatch: &mut dyn Dispatch,
        earlier: Option<Box<Approval>>,
    ) -> Result<Consent, Stop> {
        let (calls, run) = (self.gateway.calls(), &self.access.state.run);
        let attempt = earlier.as_ref().map_or(0, |approval| approval.attempt + 1);
        let mut open = earlier.filter(|approval| approval.is_open(self.gateway.ambient().now()));
        let is_current = match open.as_deref().filter(|open| write.is_described_by(open)) {
            Some(open) => calls.is_still_backed(open, self.approvers()).await?,
            None => false,
        };
        let rule = self.judge_write(write, dispatch).await?;
        let mut facts = self.facts(write, rule.as_ref(), open.as_deref().filter(|_| is_current));
        trace.rule = rule.filter(|rule| rule.then != Then::Allow || !facts.is_for_a_person());

        // Standing approvals are looked up only for a call that would wait without one.
        let (mut request, mut standing) = (None, None);
        if matches!(decide(facts), Ruling::Ask(_) | Ruling::KeepWaiting) {
            write.settle_routine(dispatch).await?;
            let request = request.insert(self.request(write, facts, trace.rule.as_ref()));
            standing = calls.standing_for(run, request, self.approvers()).await?.map(Box::new);
            facts.is_covered = standing.is_some();
        }
        let ruling = decide(facts);
        let kept = open.take_if(|open| match ruling {
            Ruling::AllowAsApproved | Ruling::KeepWaiting => true,
            Ruling::AllowAsCovered => is_current && open.covered_by().is_some(),
            _ => false,
        });
        // Nobody should decide what is outdated, or no longer waits for them.
        if let Some(approval) = open
            && !self.gateway.store().retire_approval(run.organization, approval.id).await?
        {
            return Ok(Consent::Outdated);
        }
        match (ruling, kept, request, &trace.rule) {
            (Ruling::DenyByRule, .., Some(rule)) => Err(rule.denial().into()),
            (Ruling::Allow, ..) => Ok(Consent::Given(Warrant::default())),
            (Ruling::AllowAsCovered, approval, ..) => {
                Ok(Consent::Given(Warrant { approval, standing }))
            }
            (Ruling::Ask(reviewer), _, Some(mut request), _) => {
                request.preview.extend(dispatch.background().await?);
                let warnings = [request.warning.take(), self.takeover_warning(write).await?];
                request.warning = warnings.into_iter().flatten().reduce(|a, b| format!("{a} {b}"));
                let approval = self.new_approval(&trace.id, attempt, write, request);
                self.ask(reviewer, approval.into(), facts).await
            }
            (_, Some(approval), ..) => self.follow(ruling, approval).await,
            _ => Ok(Consent::Outdated),
        }
    }

    fn facts(
        &self,
        write: &Proposal,
        rule: Option<&DecidingRule>,
        own: Option<&Approval>,
    ) -> Facts {
        Facts {
            rule: rule.map(|rule| rule.then),
            mode: write.mode,
            asks_each_time: write.asks_each_time,
            affects_others: write.affects_others || self.approvers().needs_two_for(&self.name),
            is_covered: false,
            has_hook: self.hook().is_some(),
            destination: write.destination,
            has_read_private: write.has_read_private,
            // One that a standing approval let through has no force of its own: nobody saw it.
            approval: own.filter(|own| own.covered_by().is_none()).map(own_approval),
        }
    }

    fn approvers(&self) -> &Approvers {
        &self.toolset.agent.config.approvers
    }

    /// Says so if the write takes a branch out of another person's work.
    async fn takeover_warning(&self, write: &Proposal) -> Result<Option<String>, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.state.run);
        let Some(thread) = write.takeover.as_ref().and_then(|takeover| takeover.from) else {
            return Ok(None);
        };
        let owner = store.thread(run.organization, thread).await?.and_then(|it| it.person_id);
        let Some(owner) = owner.filter(|&owner| Some(owner) != run.person_id) else {
            return Ok(None);
        };
        let name = store.person_name(run.organization, owner).await?;
        Ok(name.map(|name| format!("This branch is part of the work of {name}.")))
    }

    fn hook(&self) -> Option<ApprovalHookId> {
        self.toolset.agent.config.approvals?.hook_id
    }

    /// Opens `approval`.
    async fn ask(
        &self,
        reviewer: Reviewer,
        mut approval: Box<Approval>,
        facts: Facts,
    ) -> Result<Consent, Stop> {
        let (calls, run) = (self.gateway.calls(), &self.access.state.run);
        calls.keep_whole_diff(&mut approval).await?;
        let fails_run = match self.hook().filter(|_| reviewer == Reviewer::Hook) {
            Some(hook) => self.ask_hook(hook, &mut approval).await?.fails_run,
            None => false,
        };
        if !self.gateway.store().insert_approval(&approval).await? {
            return Ok(Consent::Outdated);
        }
        if approval.decision.is_some() {
            calls.apply_decision(&approval).await?;
        } else if calls.standing_for(run, &approval.request, self.approvers()).await?.is_some() {
            // It was made a moment ago, too early to find this approval among the waiting ones.
            return Ok(Consent::Outdated);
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
                return Ok(Consent::Given(Warrant { approval: Some(approval), standing: None }));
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
            Ruling::Allow | Ruling::AllowAsCovered | Ruling::Ask(_) | Ruling::DenyByRule => {
                return Ok(Consent::Outdated);
            }
        };
        Ok(Consent::Withheld(answer.into()))
    }

    fn request(
        &self,
        write: &Proposal,
        facts: Facts,
        rule: Option<&DecidingRule>,
    ) -> ApprovalRequest {
        let (run, config) = (&self.access.state.run, &self.toolset.agent.config);
        let is_public = write.destination == Audience::Public;
        let warning = if is_public { PRIVATE_TO_PUBLIC } else { PRIVATE_TO_EXTERNAL };
        let request = ApprovalRequest {
            tool: self.name.clone(),
            input: write.shown_input.clone(),
            summary: write.summary.clone(),
            preview: write.preview.clone(),
            pinned_sha: write.pinned.clone(),
            repository_id: write.repository.as_ref().map(|repository| repository.id.0),
            repository: write.repository.as_ref().map(|repository| repository.name.clone()),
            subject: Some(write.subject.abridged()),
            scopes: Vec::new(),
            rule: rule.and_then(|rule| config.rules.get(rule.index)).cloned(),
            covers_run: facts.covers_run(),
            warning: facts.could_leak().then(|| warning.to_owned()),
            agent_name: config.name.clone(),
            person_id: run.person_id,
            person_name: run.person_name.clone(),
            on_behalf_of: run.on_behalf_of.clone(),
        };
        request.offering(facts.is_coverable())
    }

    fn new_approval(
        &self,
        id: &CallId,
        attempt: u32,
        write: &Proposal,
        request: ApprovalRequest,
    ) -> Approval {
        let (run, now) = (&self.access.state.run, self.gateway.ambient().now());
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
            first_approval: None,
            decision: None,
            rights: None,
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
