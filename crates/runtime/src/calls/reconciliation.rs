//! Deciding the writes whose outcome is unknown: by evidence, or by an operator's word.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use novo_journal::{
    Action, ActionFilter, ActionStatus, Intent, Outcome, Resolver, Review, Verdict,
};
use novo_primitives::{ActionId, InvalidField, PageRequest, StoreError};
use novo_tools::{Finding, Reply, Text, ToolError, Upstream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    ActionView, Admin, AuditEntry, AuditKind, Calls, GatewayError, calls::approvals::check_reason,
};

/// The sweep leaves an action alone until absence would prove something.
const SWEEP_MIN_AGE: Duration = Duration::from_mins(1);
/// What a day of sweeps could not decide is left to an operator.
const SWEEP_MAX_AGE: Duration = Duration::from_hours(24);

/// So that one slow installation does not hold up the others.
const SWEEP_WIDTH: usize = 8;

/// An operator's word on an unknown outcome.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    /// `happened` or `not_found`.
    pub verdict: Verdict,
    /// What the operator saw.
    pub reason: Option<String>,
}

impl Calls<'_> {
    /// Looks for an action whose outcome is unknown. Any other is returned as it is.
    pub async fn reconcile(self, admin: &Admin, id: ActionId) -> Result<ActionView, GatewayError> {
        let action = self.find_action(admin.organization(), id).await?;
        self.view(self.review_by_evidence(action).await?).await
    }

    pub async fn resolve(
        self,
        admin: &Admin,
        id: ActionId,
        resolution: Resolution,
    ) -> Result<ActionView, GatewayError> {
        check_reason(resolution.reason.as_deref())?;
        let action = self.find_action(admin.organization(), id).await?;
        let action = self.after_word_from_sender(action).await?;
        if action.status() != ActionStatus::OutcomeUnknown {
            return Err(GatewayError::NothingToResolve(action.status()));
        }
        let recovered = match resolution.verdict {
            Verdict::Happened => {
                let mut text = Text::new(Text::MIN_CAP, self.ambient());
                text.line(
                    "An operator confirmed that this write happened. Its result was not recovered.",
                );
                Some(text.reply(&json!({})))
            }
            Verdict::NotFound => None,
            Verdict::Inconclusive => {
                return Err(InvalidField::new("verdict", "use `happened` or `not_found`").into());
            }
        };
        let reason = resolution.reason.unwrap_or_else(|| "an operator resolved it".to_owned());
        let actor = admin.actor();
        let resolver = actor.key().map(Resolver::Key).or(actor.person().map(Resolver::Person));
        let finding = (resolution.verdict, reason);
        self.view(self.record_review(&action, finding, resolver, recovered).await?).await
    }

    /// Reconciles the unknown outcomes that are due. Call it on a timer, on any number of nodes.
    pub async fn sweep_unknown_outcomes(self) -> Result<(), GatewayError> {
        let mut actions = self.store().undecided_actions(SWEEP_MIN_AGE, SWEEP_MAX_AGE).await?;
        // Looks grow rarer with age, so that a write without evidence costs few requests.
        actions.retain(|action| {
            action.review.as_ref().is_none_or(|review| {
                action.read_at.since(review.at) >= review.at.since(action.send_deadline) / 2
            })
        });
        let reviews = stream::iter(actions).map(|action| self.review_by_evidence(action));
        let mut reviews = reviews.buffer_unordered(SWEEP_WIDTH);
        let mut result = Ok(());
        while let Some(review) = reviews.next().await {
            result = result.and(review.map(drop));
        }
        result
    }

    pub(crate) async fn review_by_evidence(self, action: Action) -> Result<Action, GatewayError> {
        // After a retry, what is found could be the retry's work.
        if action.status() != ActionStatus::OutcomeUnknown || action.retried_by.is_some() {
            return Ok(action);
        }
        if self.is_sending(&action) {
            return self.after_word_from_sender(action).await;
        }
        let (found, Upstream { name, .. }) = self.look_for(&action).await?;
        let recovered = match found {
            Ok(Finding::InEffect(reply) | Finding::Superseded(reply)) => Ok(Some(reply)),
            Ok(Finding::Created { matching, edited }) => {
                match Box::pin(self.own_candidate(&action.intent, matching)).await? {
                    Ok(None) if self.first_unaccounted(&action.intent, edited).await?.is_some() => {
                        Err(format!("{name} shows an item that may be it, but edited since"))
                    }
                    own => own,
                }
            }
            Ok(Finding::Absent) => Ok(None),
            Ok(Finding::Inconclusive(reason)) => Err(reason.to_owned()),
            Err(error) => Err(format!("the check failed: {}", error.message)),
        };
        // Taken from before the read: absence only counts if the request was over by then.
        let wait = action.time_to_finish();
        let finding = match &recovered {
            Ok(Some(_)) => (Verdict::Happened, format!("{name} shows it")),
            Ok(None) if wait.is_zero() => {
                // If its sender turns out to be alive, the store refuses this verdict.
                self.after_word_from_sender(action.clone()).await?;
                (Verdict::NotFound, format!("{name} does not show it"))
            }
            Ok(None) => {
                let reason = format!(
                    "{name} does not show it yet, but may still be at work; look again in {} s",
                    wait.as_secs() + 1
                );
                (Verdict::Inconclusive, reason)
            }
            Err(reason) => (Verdict::Inconclusive, reason.clone()),
        };
        self.record_review(&action, finding, None, recovered.ok().flatten()).await
    }

    async fn look_for(
        self,
        action: &Action,
    ) -> Result<(Result<Finding, ToolError>, Upstream), GatewayError> {
        let Intent { organization, agent, run, .. } = action.intent;
        let (Some(agent), Some(stored)) = (
            self.store().agent(organization, agent).await?,
            self.store().stored_run(organization, run).await?,
        ) else {
            let reason = "its agent was deleted, so nothing may read on its behalf";
            return Ok((Ok(Finding::Inconclusive(reason)), Upstream::ANY));
        };
        let toolset = self.gateway.build_toolset(agent, &self.gateway.run_log()).await?;
        let context = self.gateway.call_context(&stored.run, Some(action.intent.call_id.clone()));
        Ok(match toolset.family_of(&action.intent.call.name) {
            Ok(family) => (family.prove(&context, action).await, family.upstream()),
            Err(error) => (Err(error), Upstream::ANY),
        })
    }

    /// Equal writes make equal items, so they must pick in one order on every node: the oldest
    /// write first, and none while another is in flight.
    async fn own_candidate(
        self,
        intent: &Intent,
        candidates: Vec<Reply>,
    ) -> Result<Result<Option<Reply>, String>, GatewayError> {
        if candidates.is_empty() {
            return Ok(Ok(None));
        }
        let equal = |status, before| {
            let filter = ActionFilter {
                status: Some(status),
                content: Some(intent.content),
                ..ActionFilter::default()
            };
            self.store().actions(intent.organization, filter, PageRequest::longest(before))
        };
        let undecided =
            || Ok(Err("an equal write is still undecided, and may be what was found".to_owned()));
        if !equal(ActionStatus::InFlight, None).await?.items.is_empty() {
            return undecided();
        }
        for earlier in
            equal(ActionStatus::OutcomeUnknown, Some(intent.id)).await?.items.into_iter().rev()
        {
            if earlier.is_undecided()
                && Box::pin(self.review_by_evidence(earlier)).await?.is_undecided()
            {
                // It found no item of its own, or could not look. Any that is left may be its.
                let left = self.first_unaccounted(intent, candidates).await?;
                return if left.is_some() { undecided() } else { Ok(Ok(None)) };
            }
        }
        Ok(Ok(self.first_unaccounted(intent, candidates).await?))
    }

    async fn first_unaccounted(
        self,
        intent: &Intent,
        candidates: Vec<Reply>,
    ) -> Result<Option<Reply>, StoreError> {
        for candidate in candidates {
            let filter = ActionFilter { url: candidate.url.clone(), ..ActionFilter::default() };
            let known = self
                .store()
                .actions(intent.organization, filter, PageRequest::longest(None))
                .await?;
            // Other writes may have touched it, such as a label on the issue that this one opened.
            if !known
                .items
                .iter()
                .any(|other| other.intent.evidence.creates && other.intent.id != intent.id)
            {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    async fn record_review(
        self,
        action: &Action,
        (verdict, reason): (Verdict, String),
        resolved_by: Option<Resolver>,
        recovered: Option<Reply>,
    ) -> Result<Action, GatewayError> {
        let intent = &action.intent;
        let url = recovered.as_ref().and_then(|reply| reply.url.clone());
        let review = Review { verdict, reason, resolved_by, at: self.ambient().now() };
        self.store().review(intent, &review, recovered.map(Outcome::Completed).as_ref()).await?;
        let reviewed = self.find_action(intent.organization, intent.id).await?;
        // The store keeps a firmer verdict, such as one that another node has just reached.
        let was_stored = reviewed.review.as_ref() == Some(&review);
        let is_news = resolved_by.is_some()
            || action.review.as_ref().is_none_or(|earlier| earlier.verdict != verdict);
        if was_stored && is_news {
            self.gateway.0.metrics.count_review(verdict, resolved_by.is_some());
            self.audit_review(intent, &review, url).await?;
        }
        Ok(reviewed)
    }

    /// The call's own entry has no URL, so this one must lead from the URL to run and approver.
    async fn audit_review(
        self,
        intent: &Intent,
        review: &Review,
        url: Option<String>,
    ) -> Result<(), StoreError> {
        let approval = match intent.approval {
            Some(id) => self.store().approval(intent.organization, id).await?,
            None => None,
        };
        let stored = self.store().stored_run(intent.organization, intent.run).await?;
        let (key_id, acted_by) = match review.resolved_by {
            Some(Resolver::Key(key)) => (Some(key), None),
            Some(Resolver::Person(person)) => (None, Some(person)),
            None => (None, None),
        };
        self.gateway.0.recorder.audit(AuditEntry {
            status: Some(review.verdict.to_string()),
            key_id,
            acted_by,
            person_id: intent.person,
            agent_id: Some(intent.agent),
            config_version: Some(intent.agent_version),
            run_id: Some(intent.run),
            on_behalf_of: stored.and_then(|stored| stored.run.on_behalf_of),
            tool_call_id: Some(intent.call_id.clone()),
            repository: intent.repository.as_ref().map(|repository| repository.name.clone()),
            approval_id: intent.approval,
            standing_approval_id: intent.standing_approval,
            decided_by: approval.and_then(|approval| approval.decider()),
            action_id: Some(intent.id),
            url,
            ..self.gateway.records().entry(
                intent.organization,
                AuditKind::Review,
                &intent.call.name,
            )
        });
        self.gateway.0.recorder.flush().await;
        Ok(())
    }
}
