//! Shows a call to the agent's rules. What follows from their judgement is for `decide` to say.

use std::borrow::Cow;

use novo_grants::{Repository, RepositoryId, RepositoryName};
use novo_journal::{ActionFilter, ActionStatus};
use novo_primitives::{PageRequest, StoreError};
use novo_rules::{Job, Judgement, Rule, Rulebook, Then};
use novo_tools::{Dispatch, Effect, ErrorCode, Subject, ToolError, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Calling, asker::Asker, proposal::Proposal, record::Trace};
use crate::{Calls, Run};

/// The rule that decided a call.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DecidingRule {
    /// Its place in the agent's `rules`, from 0.
    pub index: usize,
    /// `deny` if it could not be evaluated.
    pub then: Then,
    pub reason: Option<String>,
    /// Why it could not be evaluated.
    pub fault: Option<String>,
}

/// What rules see of a call.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub(crate) tool: &'a str,
    pub(crate) effect: Effect,
    pub(crate) input: Option<&'a Value>,
    /// Where `input` is not known, the arguments that the tool has.
    pub(crate) arguments: Option<&'a [&'a str]>,
    /// What a write's plan found.
    pub(crate) subject: Option<&'a Subject>,
    pub(crate) repository: Option<&'a RepositoryName>,
    pub(crate) spans: &'a [RepositoryName],
    pub(crate) files: Option<&'a [String]>,
    pub(crate) owned: Option<bool>,
    pub(crate) asker: &'a Asker,
}

impl Seen<'_> {
    pub(crate) fn judged_by(self, rules: &Rulebook) -> Judgement {
        let repositories = self.repository.into_iter().chain(self.spans);
        let repositories: Vec<_> = repositories.map(RepositoryName::as_str).collect();
        let mut input = self.input.map(Cow::Borrowed);
        for (name, value) in self.subject.iter().flat_map(|subject| &subject.resolved) {
            if let Some(Value::Object(input)) = input.as_mut().map(Cow::to_mut) {
                input.insert(name.clone(), value.clone());
            }
        }
        let declared = self.subject.map_or(&[][..], |subject| &subject.also_counts_as[..]);
        let inputs = declared.iter().map(|job| {
            let repository =
                self.repository.map(|name| ("repository".to_owned(), Value::from(name.as_str())));
            Value::Object(repository.into_iter().chain(job.input.clone()).collect())
        });
        let inputs: Vec<Value> = inputs.collect();
        let jobs = declared.iter().zip(&inputs);
        let jobs: Vec<_> = jobs
            .map(|(job, input)| Job { tool: &job.tool, input, is_separate: job.is_separate })
            .collect();
        rules.judge(&novo_rules::Call {
            tool: self.tool,
            effect: self.effect.into(),
            input: input.as_deref(),
            arguments: self.arguments,
            jobs: &jobs,
            repositories: &repositories,
            files: self.files,
            owned: self.owned,
            person: &self.asker.handle,
            is_signed_in: self.asker.is_signed_in,
        })
    }
}

impl DecidingRule {
    pub(crate) fn of(judgement: &Judgement, rules: &[Rule]) -> Option<Self> {
        let (index, then) = judgement.outcome()?;
        let reason = rules.get(index).and_then(|rule| rule.reason.clone());
        Some(Self { index, then, reason, fault: judgement.fault() })
    }

    /// What the agent is told.
    pub(super) fn denial(&self) -> ToolError {
        let Self { index, reason, fault, .. } = self;
        let message = match (fault, reason) {
            (Some(fault), _) => format!(
                "the agent's rules[{index}] cannot be evaluated, since {fault}, so nothing was \
                 sent. An admin can correct the rule"
            ),
            (None, Some(reason)) => format!(
                "a rule denies this call ({reason}), so nothing was sent. Do not try another way"
            ),
            (None, None) => {
                "a rule denies this call, so nothing was sent. Do not try another way".to_owned()
            }
        };
        ToolError::new(ErrorCode::DeniedByRule, message).with("rule", index).with("reason", reason)
    }
}

impl Calling {
    /// None if the agent has no rules, which spares its calls the work.
    pub(super) fn rulebook(&self) -> Result<Option<&Rulebook>, ToolError> {
        let unreadable = |fault| {
            let message =
                format!("the agent's rules are faulty, and an admin must correct {fault}");
            ToolError::new(ErrorCode::DeniedByRule, message)
        };
        let rules = self.toolset.rules.as_ref().map_err(unreadable)?;
        Ok(Some(rules).filter(|_| !self.toolset.agent.config.rules.is_empty()))
    }

    /// The call, without the facts that only a plan gives.
    pub(super) fn seen<'a>(
        &'a self,
        effect: Effect,
        input: Option<&'a Value>,
        repository: Option<&'a Repository>,
        spans: &'a [RepositoryName],
    ) -> Seen<'a> {
        Seen {
            tool: &self.name,
            effect,
            input,
            repository: repository.map(|repository| &repository.name),
            spans,
            arguments: None,
            subject: None,
            files: None,
            owned: None,
            asker: &self.access.state.asker,
        }
    }

    pub(super) fn deciding_rule(&self, judgement: &Judgement) -> Option<DecidingRule> {
        DecidingRule::of(judgement, &self.toolset.agent.config.rules)
    }

    /// Spares a write its plan, and the requests of that, if a rule denies it whatever the plan finds.
    /// The plan resolves arguments, so the input is not known yet.
    pub(super) fn check_unplanned(
        &self,
        write: &Write,
        trace: &mut Trace,
    ) -> Result<(), ToolError> {
        let Some(rules) = self.rulebook()? else { return Ok(()) };
        let seen = self.seen(write.effect, None, write.repository.as_ref(), &write.spans);
        let judgement = seen.judged_by(rules);
        match self.deciding_rule(&judgement) {
            Some(rule)
                if rule.then == Then::Deny && !matches!(judgement, Judgement::Lacks { .. }) =>
            {
                Err(trace.rule.insert(rule).denial())
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn judge_write(
        &self,
        write: &mut Proposal,
        dispatch: &mut dyn Dispatch,
    ) -> Result<Option<DecidingRule>, ToolError> {
        let Some(rules) = self.rulebook()? else { return Ok(None) };
        let judge = |write: &Proposal, owned| {
            let Proposal { effect, shown_input, repository, spans, subject, .. } = write;
            let seen = self.seen(*effect, Some(shown_input), repository.as_ref(), spans);
            Seen { subject: Some(subject), files: Some(&subject.files), owned, ..seen }
                .judged_by(rules)
        };
        let mut judgement = judge(write, None);
        if matches!(judgement, Judgement::Lacks { .. }) {
            write.find_branch(dispatch).await?;
            let repository = write.repository.as_ref().map(|repository| repository.id);
            let run = &self.access.state.run;
            let owned = self.gateway.calls().owns(run, repository, &write.subject).await?;
            judgement = judge(write, Some(owned));
        }
        Ok(self.deciding_rule(&judgement))
    }
}

impl Calls<'_> {
    /// Whether the run's thread made the branch, issue or pull request.
    pub(crate) async fn owns(
        self,
        run: &Run,
        repository: Option<RepositoryId>,
        subject: &Subject,
    ) -> Result<bool, StoreError> {
        if subject.is_own_branch {
            return Ok(true);
        }
        if let Some((repository, branch)) = repository.zip(subject.branch.as_deref())
            && let Some(owned) =
                self.store().owned_branch(run.organization, repository, branch).await?
            && owned.thread == run.thread_id
            && owned.name == branch
            && owned.last_pushed.is_some()
        {
            return Ok(true);
        }
        if subject.url.is_none() {
            return Ok(false);
        }
        let (thread, url) = (Some(run.thread_id), subject.url.clone());
        let filter = ActionFilter { thread, url, ..ActionFilter::default() };
        let writes =
            self.store().actions(run.organization, filter, PageRequest::longest(None)).await?;
        let mut completed = writes.items.iter().filter(|it| it.status() == ActionStatus::Completed);
        Ok(completed.any(|action| action.intent.evidence.creates))
    }
}
