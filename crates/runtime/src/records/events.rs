//! A run's durable events, listed or streamed.

use std::time::Duration;

use futures_util::{Stream, TryStreamExt, stream};
use novo_journal::CallId;
use novo_primitives::{
    ActionId, ApprovalId, Exact, ObjectTag, OrganizationId, Page, PageRequest, RunId,
    StandingApprovalId, StoreError, Timestamp,
};
use novo_tools::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

use crate::{
    CallStatus, Gateway, GatewayError, PersonRole, Records, Run, RunAccess, RunStatus,
    TooManyStreams, admission::streams::StreamSlot, records::recorder::News,
};

/// How often a stream looks for events that other nodes wrote.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Events can be as large as results, so a stream holds few at a time.
const STREAM_PAGE: u16 = 100;

/// An event before the store has numbered it.
#[derive(Debug, Clone)]
pub struct NewEvent {
    pub organization: OrganizationId,
    pub run: RunId,
    pub kind: &'static str,
    /// Set on the event that says what became of a call.
    pub answers: Option<CallId>,
    /// A JSON object.
    pub fields: Box<RawValue>,
    /// If this is set, the fields hold a null [output](Event::OUTPUT), for the store to fill in.
    pub journalled: Option<JournalledOutput>,
    pub at: Timestamp,
}

/// A write's output, which its journal entry already keeps.
#[derive(Debug, Clone, Copy)]
pub struct JournalledOutput {
    pub action: ActionId,
    /// What it takes to load, with the media that are kept beside it.
    pub bytes: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "event", rename_all = "camelCase")]
#[schemars(rename = "RunEvent", transform = ObjectTag("event"))]
pub struct Event {
    /// Counts from 1 within the run, without gaps.
    pub id: u32,
    #[serde(rename = "type")]
    pub kind: String,
    pub run_id: RunId,
    #[serde(flatten, serialize_with = "exact_fields")]
    pub fields: Map<String, Value>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default)]
pub enum EventFilter {
    #[default]
    All,
    /// What became of each call.
    Answers,
    /// The latest answer to one call.
    LatestAnswerTo(CallId),
    /// What this many of the latest calls were given, newest first. Its page must not be bounded
    /// in bytes.
    LatestInputs(u16),
}

/// A past call, as its event recorded it. The text is not kept; a write's is in the journal.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "object", rename = "tool_call", rename_all = "camelCase")]
#[schemars(rename = "ToolCallSummary", transform = ObjectTag("tool_call"))]
pub struct CallSummary {
    #[serde(alias = "toolCallId")]
    pub id: CallId,
    #[serde(alias = "toolName")]
    pub name: String,
    pub status: CallStatus,
    #[serde(serialize_with = "exact_output")]
    pub output: Option<Value>,
    pub error: Option<ToolError>,
    pub approval_id: Option<ApprovalId>,
    pub standing_approval_id: Option<StandingApprovalId>,
    pub action_id: Option<ActionId>,
    pub replayed: bool,
}

fn exact_fields<S: Serializer>(fields: &Map<String, Value>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(fields.iter().map(|(name, value)| (name, Exact(value))))
}

#[expect(clippy::ref_option, reason = "serde passes the field by reference")]
fn exact_output<S: Serializer>(output: &Option<Value>, to: S) -> Result<S::Ok, S::Error> {
    output.as_ref().map(Exact).serialize(to)
}

impl Event {
    /// The kind of a call's first event.
    pub const INPUT: &str = "tool-input-available";
    /// The field that holds a completed call's output.
    pub const OUTPUT: &str = "output";

    fn into_call(self) -> Result<CallSummary, StoreError> {
        serde_json::from_value(self.fields.into()).map_err(StoreError::new)
    }
}

impl Records<'_> {
    /// Oldest first. The cursor is an event's id.
    pub async fn events(
        self,
        access: &RunAccess,
        page: PageRequest<u32>,
    ) -> Result<Page<Event>, GatewayError> {
        self.stored_events(access, EventFilter::All, page).await
    }

    /// Oldest first, each with the id of its event as the cursor.
    pub async fn past_calls(
        self,
        access: &RunAccess,
        page: PageRequest<u32>,
    ) -> Result<Page<(u32, CallSummary)>, GatewayError> {
        let events = self.stored_events(access, EventFilter::Answers, page).await?;
        Ok(events.try_map(|event| Ok::<_, StoreError>((event.id, event.into_call()?)))?)
    }

    pub async fn past_call(
        self,
        access: &RunAccess,
        id: CallId,
    ) -> Result<CallSummary, GatewayError> {
        let mut page = self
            .stored_events(access, EventFilter::LatestAnswerTo(id), PageRequest::default())
            .await?;
        Ok(page.items.pop().ok_or(GatewayError::NotFound("tool call"))?.into_call()?)
    }

    /// Every event after `last_seen`, then each new one, until the run ends or the caller loses
    /// their access.
    pub fn follow_events(
        self,
        access: RunAccess,
        last_seen: u32,
    ) -> Result<impl Stream<Item = Result<Event, GatewayError>> + Send + use<>, TooManyStreams>
    {
        let Run { organization, id, .. } = access.state.run;
        let follower = Follower {
            _slot: self.gateway.0.streams.open_for_run(organization, id)?,
            gateway: self.gateway.clone(),
            news: self.recorder().subscribe(),
            access,
            last_seen,
        };
        let pages = stream::try_unfold(follower, async |mut follower| {
            let events = follower.next_events().await?;
            Ok::<_, GatewayError>(
                events.map(|events| (stream::iter(events.into_iter().map(Ok)), follower)),
            )
        });
        Ok(pages.try_flatten())
    }

    async fn stored_events(
        self,
        access: &RunAccess,
        filter: EventFilter,
        page: PageRequest<u32>,
    ) -> Result<Page<Event>, GatewayError> {
        let Run { organization, id, .. } = access.state.run;
        self.recorder().flush().await;
        Ok(self.gateway.store().events(organization, id, filter, page).await?)
    }

    /// Adds a `data-novo-*` event to a run.
    pub(crate) fn emit(
        self,
        organization: OrganizationId,
        run: RunId,
        kind: &'static str,
        data: &Value,
    ) {
        let fields = to_raw_value(&json!({"data": data})).expect("a JSON value is JSON");
        self.recorder().event(NewEvent {
            organization,
            run,
            kind,
            answers: None,
            fields,
            journalled: None,
            at: self.gateway.ambient().now(),
        });
    }
}

struct Follower {
    _slot: StreamSlot,
    gateway: Gateway,
    news: News,
    access: RunAccess,
    last_seen: u32,
}

impl Follower {
    async fn next_events(&mut self) -> Result<Option<Vec<Event>>, GatewayError> {
        let Self { gateway, news, access, last_seen, .. } = self;
        let Run { organization, id, .. } = access.state.run;
        loop {
            let may_follow = if let Some(watcher) = access.watcher {
                let is_own = access.state.run.person_id == Some(watcher);
                let least = if is_own { PersonRole::Member } else { PersonRole::Admin };
                let person = gateway.store().person(organization, watcher).await?;
                person.is_some_and(|person| person.is_at_least(least))
            } else {
                let key = gateway.store().key(organization, access.key).await?;
                gateway.identity().key_in_force(key).await?.is_some()
            };
            if !may_follow {
                return Ok(None);
            }
            // Read before the events, so that nothing written before the end is missed.
            let has_ended = gateway.identity().run(access).await?.status != RunStatus::Running;
            let page = PageRequest::new(Some(STREAM_PAGE), Some(*last_seen))?;
            let events =
                gateway.store().events(organization, id, EventFilter::All, page).await?.items;
            if let Some(last) = events.last() {
                *last_seen = last.id;
                return Ok(Some(events));
            }
            let wait = tokio::time::timeout(POLL_INTERVAL, news.of(id));
            if has_ended || gateway.0.closing.run_until_cancelled(wait).await.is_none() {
                return Ok(None);
            }
        }
    }
}
