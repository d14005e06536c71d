//! Trying rules on an agent's recent calls before they are saved. Nothing is sent or changed.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    sync::Arc,
};

use novo_grants::{RepositoryId, RepositoryName};
use novo_journal::CallId;
use novo_primitives::{AgentId, ObjectTag, PageRequest, RunId, StoreError, Timestamp};
use novo_rules::{Judgement, Rule, Then};
use novo_tools::{Call, Effect, RETRY_OF, Subject};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{agents::config::checked_rules, tool_preview::Failures};
use crate::{
    Administration, AuditEntry, AuditFilter, AuditKind, DecidingRule, Event, EventFilter, Gateway,
    GatewayError, Run,
    calls::asker::Asker,
    calls::{approvals::record::shown_input, read::normal_input, rules::Seen, toolset::Toolset},
};

const MAX_TRIED_CALLS: usize = 50;
/// A call that waited has several entries, and one that failed before the rules is left out.
const ENTRIES_READ: u16 = 200;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "tried_call", rename_all = "camelCase")]
#[schemars(rename = "TriedCall", transform = ObjectTag("tried_call"))]
pub struct TriedCall {
    pub run_id: RunId,
    pub tool_call_id: CallId,
    pub tool: String,
    pub effect: Effect,
    pub repository: Option<RepositoryName>,
    /// What became of the call at the time.
    pub status: Option<String>,
    /// What the tried rules say.
    pub outcome: TriedOutcome,
    pub rule: Option<DecidingRule>,
    pub created_at: Timestamp,
}

/// With `no_match`, the agent's other settings decide. `unknown` means that the rule reads a fact
/// of the call that is not on record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TriedOutcome {
    Allow,
    Ask,
    Deny,
    NoMatch,
    Unknown,
}

/// What is on record of a call, beside its audit entry.
#[derive(Default)]
struct Recalled {
    input: Option<Value>,
    repository: Option<RepositoryId>,
    spans: Vec<RepositoryName>,
    subject: Option<Subject>,
}

struct Trial<'a> {
    gateway: &'a Gateway,
    toolset: Toolset,
    /// Stands in for the calls' own runs wherever binding keeps something for one.
    stand_in: RunId,
    inputs: HashMap<RunId, Vec<Event>>,
}

impl Administration<'_> {
    /// What `rules`, or without them the agent's own, say of its latest calls, newest first.
    pub async fn try_rules(
        self,
        id: AgentId,
        rules: Option<Vec<Rule>>,
    ) -> Result<Vec<TriedCall>, GatewayError> {
        let (gateway, agent) = (self.gateway, self.agent(id).await?);
        let rules = rules.unwrap_or_else(|| agent.config.rules.clone());
        let rulebook = checked_rules(&rules)?;
        let (kind, page) = (Some(AuditKind::ToolCall), PageRequest::new(Some(ENTRIES_READ), None)?);
        let filter = AuditFilter { kind, agent: Some(id), ..AuditFilter::default() };
        let mut entries = gateway.records().audit(&self.admin, filter, page).await?.items;
        let mut known = HashSet::new();
        entries
            .retain(|it| it.effect.is_some() && known.insert((it.run_id, it.tool_call_id.clone())));
        entries.truncate(MAX_TRIED_CALLS);

        let toolset = gateway.build_toolset(agent, &(Arc::new(Failures::default()) as _)).await?;
        let stand_in = gateway.ambient().new_id();
        let mut trial = Trial { gateway, toolset, stand_in, inputs: HashMap::new() };
        let mut tried = Vec::new();
        for entry in entries {
            let (Some(effect), Some(run_id), Some(tool_call_id)) =
                (entry.effect, entry.run_id, entry.tool_call_id.clone())
            else {
                continue;
            };
            let (recalled, owned) = trial.recall(&entry, run_id).await?;
            let subject = recalled.subject.as_ref().filter(|subject| !subject.has_more_files);
            let organization = entry.organization_id;
            let asker = match entry.person_id {
                Some(id) => {
                    let person = gateway.store().person(organization, id).await?;
                    person.as_ref().map(Asker::signed_in).unwrap_or_default()
                }
                None => gateway.claimed_asker(organization, entry.on_behalf_of.as_ref()).await?,
            };
            let seen = Seen {
                tool: &entry.name,
                effect,
                input: recalled.input.as_ref(),
                arguments: None,
                subject: recalled.subject.as_ref(),
                repository: entry.repository.as_ref(),
                spans: &recalled.spans,
                files: subject.map(|subject| &subject.files[..]),
                owned,
                asker: &asker,
            };
            let judgement = seen.judged_by(&rulebook);
            tried.push(TriedCall {
                run_id,
                tool_call_id,
                tool: entry.name,
                effect,
                repository: entry.repository,
                status: entry.status,
                outcome: TriedOutcome::of(&judgement),
                rule: DecidingRule::of(&judgement, &rules),
                created_at: entry.created_at,
            });
        }
        gateway.adapters().end_run(stand_in).await;
        Ok(tried)
    }
}

impl TriedOutcome {
    fn of(judgement: &Judgement) -> Self {
        match judgement {
            Judgement::NoMatch => Self::NoMatch,
            Judgement::Lacks { .. } => Self::Unknown,
            Judgement::Match { then: Then::Allow, .. } => Self::Allow,
            Judgement::Match { then: Then::Ask, .. } => Self::Ask,
            Judgement::Match { then: Then::Deny, .. } | Judgement::Failed { .. } => Self::Deny,
        }
    }
}

impl Trial<'_> {
    /// Also says whether the call's thread owns its subject, if that is known.
    async fn recall(
        &mut self,
        entry: &AuditEntry,
        run: RunId,
    ) -> Result<(Recalled, Option<bool>), StoreError> {
        let Some(stored) = self.gateway.store().stored_run(entry.organization_id, run).await?
        else {
            return Ok((Recalled::default(), None));
        };
        let recalled = match self.recorded(entry).await? {
            Some(recalled) => recalled,
            None => self.bound_again(entry, &stored.run).await?,
        };
        let owned = match &recalled.subject {
            Some(subject) => {
                Some(self.gateway.calls().owns(&stored.run, recalled.repository, subject).await?)
            }
            None => None,
        };
        Ok((recalled, owned))
    }

    /// A write's facts are in the journal or its approval.
    async fn recorded(&self, entry: &AuditEntry) -> Result<Option<Recalled>, StoreError> {
        let (store, organization) = (self.gateway.store(), entry.organization_id);
        let recalled = |input, repository, subject| Recalled {
            input: Some(input),
            repository,
            spans: Vec::new(),
            subject,
        };
        Ok(match (entry.action_id, entry.approval_id) {
            (Some(id), _) => store.action(organization, id).await?.map(|action| {
                let intent = action.intent;
                recalled(intent.call.input, intent.repository.map(|it| it.id), intent.subject)
            }),
            (None, Some(id)) => store.approval(organization, id).await?.map(|approval| {
                let request = approval.request;
                recalled(request.input, request.repository_id.map(RepositoryId), request.subject)
            }),
            (None, None) => None,
        })
    }

    /// Events hold an input as it was sent, and binding it gives its normal form.
    async fn bound_again(&mut self, entry: &AuditEntry, run: &Run) -> Result<Recalled, StoreError> {
        let subject = (entry.effect == Some(Effect::Read)).then(Subject::default);
        let unknown = Recalled { subject, ..Recalled::default() };
        let Some(input) = self.sent_input(entry, run).await? else { return Ok(unknown) };
        let Ok(family) = self.toolset.family_of(&entry.name) else { return Ok(unknown) };
        let context = self.gateway.call_context(&Run { id: self.stand_in, ..run.clone() }, None);
        Ok(match family.bind(&context, &entry.name, input.clone()).await {
            Ok(Call::Read(read)) => {
                let normal = normal_input(&read).unwrap_or(&input);
                let input = Some(shown_input(normal, read.repository.as_ref()));
                Recalled { input, spans: read.spans, subject: Some(Subject::default()), ..unknown }
            }
            Ok(Call::Write(write)) => Recalled {
                input: Some(shown_input(&write.input, write.repository.as_ref())),
                ..unknown
            },
            Err(_) => unknown,
        })
    }

    async fn sent_input(
        &mut self,
        entry: &AuditEntry,
        run: &Run,
    ) -> Result<Option<Map<String, Value>>, StoreError> {
        let events = match self.inputs.entry(run.id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let (filter, page) =
                    (EventFilter::LatestInputs(ENTRIES_READ), PageRequest::longest(None));
                let events = self.gateway.store().events(run.organization, run.id, filter, page);
                place.insert(events.await?.items)
            }
        };
        let id = entry.tool_call_id.as_ref().map(CallId::as_str);
        let event =
            events.iter().find(|it| it.fields.get("toolCallId").and_then(Value::as_str) == id);
        let mut input = event.and_then(|event| event.fields.get("input")?.as_object().cloned());
        if let Some(input) = &mut input {
            input.shift_remove(RETRY_OF);
        }
        Ok(input)
    }
}
