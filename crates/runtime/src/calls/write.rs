//! The steps that only a write takes: match, plan, consent, claim, send, settle.

use std::time::Duration;

use novo_grants::Repository;
use novo_journal::{
    Authority, CallId, Claim, ClaimRefusal, Evidence, Intent, Outcome, Terms, ToolUse, WriteKey,
};
use novo_primitives::ActionId;
use novo_signing::Digest;
use novo_tools::{
    ApprovalMode, Audience, Call, Dispatch, ErrorCode, Plan, ToolError, Write, WriteSteps,
};
use serde_json::{Map, Value};

use super::{
    Calling, Stop,
    answer::Answer,
    consent::Consent,
    kept_changing,
    locks::Turn,
    matching::{self, Match},
    record::Trace,
};
use crate::{
    Actor, Approval, calls::approvals::record::shown_input, calls::limits::over_budget,
    identity::principal::UNKNOWN_CREDENTIAL,
};

/// Each further attempt follows a change that someone else made.
const MAX_ATTEMPTS: usize = 5;
/// The waits between attempts to store an outcome.
const SETTLE_DELAYS: [Duration; 5] = [
    Duration::from_millis(50),
    Duration::from_millis(200),
    Duration::from_millis(750),
    Duration::from_secs(2),
    Duration::from_secs(5),
];

/// A planned write, as an approver and the journal see it.
pub(super) struct Described {
    pub(super) shown_input: Value,
    pub(super) repository: Option<Repository>,
    pub(super) destination: Audience,
    pub(super) approval: ApprovalMode,
    pub(super) fingerprint: Digest,
    pub(super) content: Digest,
    pub(super) summary: String,
    pub(super) preview: Map<String, Value>,
    pub(super) pinned: Option<String>,
    branch: Option<String>,
    evidence: Evidence,
    retry_of: Option<ActionId>,
    /// False for a workspace's own changes, which would use up a budget meant for what leaves it.
    is_budgeted: bool,
}

impl Calling {
    pub(super) async fn write(
        &mut self,
        mut write: Write,
        retry_of: Option<ActionId>,
        trace: &mut Trace,
    ) -> Result<Answer, Stop> {
        trace.repository = write.repository.as_ref().map(|repository| repository.name.clone());
        let fingerprint =
            matching::fingerprint(&self.name, write.repository.as_ref(), &write.input);
        let key = match self.given_id.clone().or(retry_of.map(matching::retry_id)) {
            Some(id) => WriteKey::Id(id),
            None if write.is_matched_by_content => WriteKey::Content(fingerprint),
            None => WriteKey::Id(trace.id.clone()),
        };
        let (locks, thread) = (&self.gateway.0.write_locks, self.access.session.run.thread_id);
        let _turn = locks.lock(thread, Turn::Call(key.clone())).await;
        // Models send writes in parallel, and each would find that the other had moved the branch.
        let _branch_turn = match write
            .input
            .get("branch")
            .and_then(Value::as_str)
            .filter(|_| write.repository.is_some())
        {
            Some(branch) => Some(locks.lock(thread, Turn::Branch(branch.to_owned())).await),
            None => None,
        };
        for _ in 0..MAX_ATTEMPTS {
            if let Some(answer) = self.attempt(write, &key, fingerprint, retry_of, trace).await? {
                return Ok(answer);
            }
            write = self.bind_afresh(fingerprint).await?;
        }
        Err(kept_changing().into())
    }

    /// None if something that it relied on changed before anything was sent.
    async fn attempt(
        &self,
        write: Write,
        key: &WriteKey,
        fingerprint: Digest,
        retry_of: Option<ActionId>,
        trace: &mut Trace,
    ) -> Result<Option<Answer>, Stop> {
        let Write { input, repository, destination, approval, mut steps, is_matched_by_content } =
            write;
        // An id replays before any fact is looked up; content includes the local facts.
        let (matched, content) = match key {
            WriteKey::Id(id) => (self.match_by_id(id, fingerprint).await?, None),
            WriteKey::Content(_) => {
                let content = content_of(&mut *steps, fingerprint).await?;
                (self.match_by_content(content).await?, Some(content))
            }
        };
        let (id, earlier) = match matched {
            Match::Unsent(id, earlier) => (id, earlier),
            Match::Action(action) => return self.repeat(*action, trace).await.map(Some),
            Match::Denied(approval) => {
                trace.id = approval.tool_call_id.clone();
                let denied = Answer::denied(&approval);
                return Ok(Some(if self.given_id.is_some() {
                    denied
                } else {
                    denied.noting_repeat(None)
                }));
            }
        };
        if let Some(action) = self.unretryable(retry_of, fingerprint).await? {
            return Ok(Some(Answer::replay(&action)));
        }
        trace.id = id;
        self.announce(trace);

        let content = match content {
            Some(content) => content,
            None => content_of(&mut *steps, fingerprint).await?,
        };
        let shown_input = shown_input(&input, repository.as_ref());
        let Plan { summary, preview, pinned, branch, evidence, mut dispatch } =
            steps.plan().await?;
        let write = Described {
            shown_input,
            repository,
            destination,
            approval,
            fingerprint,
            content,
            summary,
            preview,
            pinned,
            branch,
            evidence,
            retry_of,
            is_budgeted: is_matched_by_content,
        };
        match self.consent(&trace.id, &write, &mut *dispatch, earlier).await? {
            Consent::Given(approval) => {
                self.send(trace.id.clone(), write, dispatch, approval.as_deref()).await
            }
            Consent::Withheld(answer) => Ok(Some(*answer)),
            Consent::Outdated => Ok(None),
        }
    }

    /// Checks the caller and the grant again, past every cache.
    async fn bind_afresh(&mut self, fingerprint: Digest) -> Result<Write, Stop> {
        let (gateway, run) = (&self.gateway, &self.access.session.run);
        gateway.outdate(crate::identity::fresh::Subject::Run(run.id));
        let key = gateway.store().key(run.organization, self.access.key).await?;
        key.filter(crate::Key::is_usable).ok_or(UNKNOWN_CREDENTIAL)?;
        self.access.session = gateway.session(run.organization, run.id).await?;
        self.profile = self.access.session.live(gateway.ambient().now())?.clone();
        let input =
            serde_json::from_str(self.input.get()).expect("the input was written from an object");
        match self.bind(input).await?.0 {
            Call::Write(write)
                if matching::fingerprint(&self.name, write.repository.as_ref(), &write.input)
                    == fingerprint =>
            {
                Ok(write)
            }
            _ => Err(kept_changing().into()),
        }
    }

    async fn send(
        &self,
        call_id: CallId,
        write: Described,
        dispatch: Box<dyn Dispatch>,
        approval: Option<&Approval>,
    ) -> Result<Option<Answer>, Stop> {
        let dispatch = dispatch.ready().await?;
        let (run, now) = (&self.access.session.run, self.gateway.ambient().now());
        let decided_by = approval.and_then(Approval::decider);
        let authority = Authority {
            key: self.access.key,
            connection: self.profile.connection,
            nothing_private_read: write.destination == Audience::Public
                && !decided_by.is_some_and(Actor::is_human),
        };
        let limits = &self.profile.agent.config.limits;
        let budgets = if write.is_budgeted { limits.on_writes(run, now) } else { Vec::new() };
        let terms = Terms { authority, budgets };
        let intent = Intent {
            id: self.gateway.ambient().new_id(),
            organization: run.organization,
            agent: run.agent_id,
            agent_version: self.profile.agent.config_version,
            thread: run.thread_id,
            run: run.id,
            call_id,
            call: ToolUse { name: self.name.clone(), input: write.shown_input },
            fingerprint: write.fingerprint,
            content: write.content,
            repository: write.repository,
            branch: write.branch,
            approval: approval.map(|approval| approval.id),
            retry_of: write.retry_of,
            evidence: write.evidence,
            created_at: now,
        };
        let claim = match self.gateway.0.journal.claim(intent, &terms).await? {
            Ok(claim) => claim,
            Err(refusal) => return refused(refusal).map_or(Ok(None), |error| Err(error.into())),
        };
        let outcome = self.settle(&claim, dispatch.send(&claim).await).await;
        Ok(Some(Answer { decided_by, ..Answer::of_outcome(claim.intent(), outcome) }))
    }

    /// An outcome that could not be stored is not acknowledged: a replay must never say less.
    async fn settle(&self, claim: &Claim, outcome: Outcome) -> Outcome {
        let mut delays = SETTLE_DELAYS.into_iter();
        while let Err(error) = self.gateway.0.journal.settle(claim, &outcome).await {
            let Some(delay) = delays.next() else {
                tracing::error!(%error, action = %claim.action(), "a write's outcome could not be stored");
                return Outcome::Unknown { cause: "its outcome could not be stored".to_owned() };
            };
            tokio::time::sleep(delay).await;
        }
        outcome
    }
}

async fn content_of(steps: &mut dyn WriteSteps, fingerprint: Digest) -> Result<Digest, ToolError> {
    let facts = steps.local_facts().await?;
    Ok(facts
        .map_or(fingerprint, |facts| Digest::of_parts(&[fingerprint.as_bytes(), facts.as_bytes()])))
}

/// None if the write should be checked again.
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
