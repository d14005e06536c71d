//! The steps that only a write takes: replay, plan, decide, claim, send, settle.

use std::time::Duration;

use novo_journal::{Authority, ClaimRefusal, Conditions, Intent, ToolUse, WriteKey};
use novo_primitives::{ActionId, Timestamp};
use novo_signing::Digest;
use novo_tools::{
    Audience, Call, Dispatch, ErrorCode, ReadyDispatch, Repeat, ToolError, Write, WriteSteps,
};

use super::{
    Calling, Stop,
    answer::Answer,
    consent::{Consent, Warrant},
    kept_changing,
    limits::over_budget,
    locks::LockName,
    matching::{self, Match},
    proposal::{Proposal, destination_now},
    record::Trace,
};
use crate::Approval;

/// Each further attempt follows a change that someone else made.
const MAX_ATTEMPTS: usize = 5;
/// A write whose plan is older than this when its turn comes is planned again, and compared.
/// Of a plan that cannot go stale, only who can see the destination is looked up again.
const PLAN_LIFE: Duration = Duration::from_secs(2);

/// What tells this write from the thread's others.
struct Identity {
    key: WriteKey,
    fingerprint: Digest,
    retry_of: Option<ActionId>,
}

impl Calling {
    pub(super) async fn write(
        &mut self,
        mut write: Write,
        retry_of: Option<ActionId>,
        trace: &mut Trace,
    ) -> Result<Answer, Stop> {
        let fingerprint = self.fingerprint(&write);
        let key = match self.given_id.clone().or(retry_of.map(matching::retry_id)) {
            Some(id) => WriteKey::Id(id),
            None if write.repeat == Repeat::IsIntended => WriteKey::Id(trace.id.clone()),
            None => WriteKey::Content(fingerprint),
        };
        let (locks, thread) = (&self.gateway.0.write_locks, self.access.state.run.thread_id);
        let _call_lock = locks.lock(thread, LockName::Call(key.clone())).await;
        let _declared_lock = match write.lock.take() {
            Some(name) => Some(locks.lock(thread, LockName::Declared(name)).await),
            None => None,
        };
        // It has queued like the agent's own repeat, but can only ever be the call that was approved.
        let key = self.resumed_id.clone().map_or(key, WriteKey::Id);
        let identity = Identity { key, fingerprint, retry_of };
        for _ in 0..MAX_ATTEMPTS {
            if let Some(answer) = Box::pin(self.attempt(write, &identity, trace)).await? {
                return Ok(answer);
            }
            self.reload_caller().await?;
            write = self.bind_again(fingerprint, trace).await?;
        }
        Err(kept_changing().into())
    }

    /// Gives no answer if something that it relied on changed before anything was sent.
    async fn attempt(
        &self,
        mut write: Write,
        identity: &Identity,
        trace: &mut Trace,
    ) -> Result<Option<Answer>, Stop> {
        let fingerprint = identity.fingerprint;
        // An id replays before any fact is looked up; content includes the local facts.
        let (matched, content) = match &identity.key {
            WriteKey::Id(id) if identity.retry_of.is_some() && self.given_id.is_none() => {
                (self.match_retry(id, fingerprint, &mut write).await?, None)
            }
            WriteKey::Id(id) => (self.match_by_id(id, fingerprint).await?, None),
            WriteKey::Content(_) => {
                let content = content_of(&mut *write.steps, fingerprint).await?;
                (self.match_by_content(content, &mut write).await?, Some(content))
            }
        };
        let earlier = match matched {
            Match::Unsent(id, earlier) => {
                trace.id = id;
                earlier
            }
            Match::Action(action) => return Ok(Some(self.replay(&action, trace))),
            Match::Denied(approval) => return Ok(Some(self.replay_denial(&approval, trace))),
        };
        if let Some(action) = self.unretryable(identity.retry_of, fingerprint).await? {
            return Ok(Some(Answer::replay(&action, self.upstream())));
        }
        self.announce(trace);
        self.check_unplanned(&write, trace)?;

        let content = match content {
            Some(content) => content,
            None => content_of(&mut *write.steps, fingerprint).await?,
        };
        let has_read_private = self.access.state.has_read_private();
        let planning_began = self.gateway.ambient().now();
        let (mut proposal, mut dispatch) =
            Proposal::plan(write, fingerprint, content, has_read_private).await?;
        match self.consent(trace, &mut proposal, &mut *dispatch, earlier).await? {
            Consent::Given(warrant) => {
                let approval = warrant.approval.as_deref();
                let Some(dispatch) =
                    self.ready(dispatch, &proposal, approval, planning_began).await?
                else {
                    return Ok(None);
                };
                self.claim_and_send(trace, identity, proposal, dispatch, &warrant).await
            }
            Consent::Withheld(answer) => Ok(Some(*answer)),
            Consent::Outdated => Ok(None),
        }
    }

    /// Checks the caller again, past every cache.
    pub(super) async fn reload_caller(&mut self) -> Result<(), Stop> {
        let (gateway, run) = (&self.gateway, &self.access.state.run);
        gateway.outdate(crate::identity::fresh::Subject::Run(run.id));
        let key = gateway.store().key(run.organization, self.access.key).await?;
        crate::Key::usable(key, gateway.ambient().now())?;
        self.access.state = gateway.run_state(run.organization, run.id).await?;
        self.toolset = self.access.state.live(gateway.ambient().now())?.clone();
        Ok(())
    }

    async fn bind_again(&self, fingerprint: Digest, trace: &mut Trace) -> Result<Write, ToolError> {
        match self.bind(self.sent_input(), trace).await?.0 {
            Call::Write(write) if self.fingerprint(&write) == fingerprint => Ok(write),
            _ => Err(kept_changing()),
        }
    }

    fn fingerprint(&self, write: &Write) -> Digest {
        matching::fingerprint(&self.name, write.repository.as_ref(), &write.input)
    }

    /// Waits for the write's token and pace. Gives nothing if what it was allowed on has changed.
    async fn ready(
        &self,
        dispatch: Box<dyn Dispatch>,
        planned: &Proposal,
        approval: Option<&Approval>,
        planning_began: Timestamp,
    ) -> Result<Option<Box<dyn ReadyDispatch>>, ToolError> {
        let ambient = self.gateway.ambient();
        // An approval's facts are as old as the plan's first read. Other writes are not planned
        // twice only because planning was slow, as it is for a large push.
        let known_at = if approval.is_some() { planning_began } else { ambient.now() };
        let dispatch = dispatch.ready().await?;
        let holds = ambient.now().since(known_at) <= PLAN_LIFE
            || Box::pin(self.is_still_as_planned(planned, approval)).await?;
        Ok(holds.then_some(dispatch))
    }

    async fn is_still_as_planned(
        &self,
        planned: &Proposal,
        approval: Option<&Approval>,
    ) -> Result<bool, ToolError> {
        let Proposal { fingerprint, content, has_read_private, .. } = *planned;
        let mut write = self.bind_again(fingerprint, &mut self.trace()).await?;
        if !planned.can_go_stale {
            return Ok(destination_now(&mut write, has_read_private).await? == planned.destination);
        }
        let (now, _) = Proposal::plan(write, fingerprint, content, has_read_private).await?;
        Ok(now.destination == planned.destination
            && now.subject.files == planned.subject.files
            && approval.is_none_or(|approval| now.is_described_by(approval)))
    }

    async fn claim_and_send(
        &self,
        trace: &mut Trace,
        identity: &Identity,
        write: Proposal,
        dispatch: Box<dyn ReadyDispatch>,
        warrant: &Warrant,
    ) -> Result<Option<Answer>, Stop> {
        let approval = warrant.approval.as_deref();
        let (run, now) = (&self.access.state.run, self.gateway.ambient().now());
        let authority = Authority {
            key: self.access.key,
            connection: self.toolset.connection,
            nothing_private_read: !write.has_read_private
                && write.destination != Audience::Internal
                && !warrant.lifts_the_guard(),
        };
        let limits = &self.toolset.agent.config.limits;
        let budgets = if write.is_budgeted { limits.on_writes(run, now) } else { Vec::new() };
        let intent = Intent {
            id: self.gateway.ambient().new_id(),
            organization: run.organization,
            agent: run.agent_id,
            agent_version: self.toolset.agent.config_version,
            person: run.person_id,
            thread: run.thread_id,
            run: run.id,
            call_id: trace.id.clone(),
            is_anonymous: self.given_id.is_none(),
            call: ToolUse { name: self.name.clone(), input: write.shown_input },
            fingerprint: write.fingerprint,
            content: write.content,
            repository: write.repository,
            branch: write.branch,
            takeover: write.takeover,
            provenance: write.provenance,
            subject: Some(write.subject.abridged()),
            approval: approval.map(|approval| approval.id),
            standing_approval: warrant.standing.as_ref().map(|standing| standing.id),
            approved_by: warrant.approver().map(|actor| actor.to_string()),
            retry_of: identity.retry_of,
            evidence: write.evidence,
            created_at: now,
        };
        let claim =
            match self.gateway.0.journal.claim(intent, &Conditions { authority, budgets }).await? {
                Ok(claim) => claim,
                Err(refusal) => {
                    return refused(refusal).map_or(Ok(None), |error| Err(error.into()));
                }
            };
        Ok(Some(self.send_and_settle(&claim, dispatch, warrant.approver(), trace).await))
    }
}

async fn content_of(steps: &mut dyn WriteSteps, fingerprint: Digest) -> Result<Digest, ToolError> {
    let facts = steps.local_facts().await?;
    Ok(facts
        .map_or(fingerprint, |facts| Digest::of_parts(&[fingerprint.as_bytes(), facts.as_bytes()])))
}

/// Gives no error if the write should be checked again.
fn refused(refusal: ClaimRefusal) -> Option<ToolError> {
    match refusal {
        ClaimRefusal::Outdated => None,
        ClaimRefusal::WritesPaused => Some(ToolError::new(
            ErrorCode::WritesPaused,
            "writes are paused, so nothing was sent. An admin can resume them",
        )),
        ClaimRefusal::Restored => Some(ToolError::new(
            ErrorCode::WritesPaused,
            "the gateway was restored from a backup, so nothing was sent. Its operator can resume writes with `novo restore --confirm`",
        )),
        ClaimRefusal::BranchTaken => Some(ToolError::new(
            ErrorCode::BranchNotOwned,
            "another thread has just taken that branch. Use another name",
        )),
        ClaimRefusal::OverBudget(budget) => Some(over_budget(&budget)),
    }
}
