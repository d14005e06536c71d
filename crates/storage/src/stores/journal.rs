use std::{collections::HashMap, time::Duration};

use async_trait::async_trait;
use diesel::{prelude::*, sql_types::BigInt};
use novo_grants::RepositoryId;
use novo_journal::{
    Action, ActionFilter, ActionStatus, CallId, ClaimRefusal, Conditions, Intent, JournalStore,
    NoteKey, Outcome, OwnedBranch, Review, Verdict, WriteKey,
};
use novo_primitives::{
    ActionId, AgentId, OrganizationId, Page, PageRequest, PersonId, ThreadId, Timestamp,
};
use novo_runtime::news;
use novo_signing::Digest;
use serde_json::Value;

use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, from_json, index_condition, page_by_key, sql, time},
    packing::{Packed, pack, unpack},
    schema::actions,
    short_keys::{blank_id, call_key, call_of, id_of, key, url_key},
    statements::{first, update},
};

/// Stands for the digest that the row holds.
const BLANK_DIGEST: Digest = Digest::from_bytes([0; 32]);

#[derive(Queryable, Selectable)]
#[diesel(table_name = actions)]
struct ActionRow {
    organization: i64,
    id: Vec<u8>,
    agent_id: Vec<u8>,
    thread_id: Vec<u8>,
    call_id: Vec<u8>,
    content: Vec<u8>,
    send_deadline: i64,
    settled_at: Option<i64>,
    received_at: Option<i64>,
    retried_by: Option<Vec<u8>>,
    review: Option<String>,
    intent: Vec<u8>,
    outcome: Option<Vec<u8>>,
}

impl ActionRow {
    fn intent(&self, organization: OrganizationId) -> Result<Intent, Fault> {
        let rest: Intent = unpack(&self.intent)?;
        let content = digest_of(&self.content)?;
        Ok(Intent {
            id: id_of(&self.id)?,
            organization,
            agent: id_of(&self.agent_id)?,
            thread: id_of(&self.thread_id)?,
            call_id: call_of(&self.call_id)?,
            fingerprint: if rest.fingerprint == BLANK_DIGEST { content } else { rest.fingerprint },
            content,
            ..rest
        })
    }
}

/// What has a column is left out of the JSON.
fn pack_intent(intent: &Intent) -> Result<Packed, Fault> {
    let has_no_facts = intent.fingerprint == intent.content;
    pack(&Intent {
        id: blank_id(),
        organization: blank_id(),
        agent: blank_id(),
        thread: blank_id(),
        call_id: CallId::derived([0; 16]),
        fingerprint: if has_no_facts { BLANK_DIGEST } else { intent.fingerprint },
        content: BLANK_DIGEST,
        ..intent.clone()
    })
}

fn digest_of(bytes: &[u8]) -> Result<Digest, Fault> {
    Ok(Digest::from_bytes(bytes.try_into()?))
}

fn action_row(
    organization: i64,
    id: ActionId,
) -> diesel::dsl::Find<actions::table, (i64, Vec<u8>)> {
    actions::table.find((organization, key(id)))
}

#[diesel::dsl::auto_type]
pub(super) fn of_thread(organization: i64, thread: ThreadId) -> _ {
    let thread: Vec<u8> = key(thread);
    actions::table
        .filter(actions::organization.eq(organization))
        .filter(actions::thread_id.eq(thread))
}

/// In flight, or unknown and not ruled out.
#[diesel::dsl::auto_type]
pub(super) fn is_undecided() -> _ {
    actions::is_open.and(diesel::dsl::not(actions::is_ruled_out))
}

fn word(status: ActionStatus) -> &'static str {
    status.into()
}

impl Db<'_> {
    /// False if the thread has claimed this call id.
    pub(super) fn insert_action(
        &mut self,
        intent: &Intent,
        send_deadline: Timestamp,
    ) -> Result<bool, Fault> {
        let rest = pack_intent(intent)?;
        let row = (
            actions::organization.eq(self.number_of(intent.organization)?),
            actions::id.eq(key(intent.id)),
            actions::agent_id.eq(key(intent.agent)),
            actions::person_id.eq(intent.person.map(key)),
            actions::thread_id.eq(key(intent.thread)),
            actions::call_id.eq(call_key(&intent.call_id)),
            actions::content.eq(intent.content.as_bytes().as_slice()),
            actions::status.eq(word(ActionStatus::InFlight)),
            actions::is_open.eq(true),
            actions::send_deadline.eq(send_deadline.unix_micros()),
            actions::bytes.eq(rest.bytes),
            actions::intent.eq(rest.data),
        );
        Ok(sql!(
            self.execute(diesel::insert_into(actions::table).values(row).on_conflict_do_nothing())
        )? == 1)
    }

    /// False unless the action may still be retried.
    pub(super) fn mark_retried(
        &mut self,
        organization: OrganizationId,
        id: ActionId,
        retry: ActionId,
    ) -> Result<bool, Fault> {
        let organization = self.number_of(organization)?;
        if !self.locked_action(organization, id)?.is_some_and(|action| action.may_be_retried()) {
            return Ok(false);
        }
        Ok(sql!(self.execute(
            diesel::update(action_row(organization, id)).set(actions::retried_by.eq(key(retry)))
        ))? == 1)
    }

    /// The latest action under `key`, and the latest that is open and not retried.
    pub(super) fn matching_actions(
        &mut self,
        organization: OrganizationId,
        thread: ThreadId,
        key: &WriteKey,
    ) -> Result<(Option<Action>, Option<Action>), Fault> {
        let organization = self.number_of(organization)?;
        let content = match key {
            WriteKey::Content(content) => content,
            WriteKey::Id(id) => {
                let named =
                    of_thread(organization, thread).filter(actions::call_id.eq(call_key(id)));
                let rows = sql!(self.load(named.select(ActionRow::as_select())))?;
                return Ok((self.actions(rows)?.pop(), None));
            }
        };
        let equal = || {
            of_thread(organization, thread)
                .filter(actions::content.eq(content.as_bytes().as_slice()))
                .order(actions::id.desc())
        };
        let rows = sql!(self.load(first(equal().select(ActionRow::as_select()))))?;
        let Some(latest) = self.actions(rows)?.pop() else { return Ok((None, None)) };
        // One snapshot must serve for both, or an action that settles in between would be neither.
        if latest.retried_by.is_none()
            && !matches!(latest.status(), ActionStatus::Completed | ActionStatus::Failed)
        {
            return Ok((Some(latest.clone()), Some(latest)));
        }
        let open = equal().filter(actions::is_open).filter(actions::retried_by.is_null());
        let rows = sql!(self.load(first(open.select(ActionRow::as_select()))))?;
        Ok((Some(latest), self.actions(rows)?.pop()))
    }

    pub(super) fn latest_action_content(
        &mut self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<Option<(Timestamp, String)>, Fault> {
        let latest = of_thread(self.number_of(organization)?, thread)
            .order(actions::id.desc())
            .select((actions::id, actions::content));
        let Some((id, content)) = sql!(self.first::<(Vec<u8>, Vec<u8>)>(latest)).optional()? else {
            return Ok(None);
        };
        let id: ActionId = id_of(&id)?;
        Ok(Some((id.created_at(), digest_of(&content)?.to_string())))
    }

    /// The output of each of these actions that has completed.
    pub(super) fn journalled_outputs(
        &mut self,
        organization: i64,
        ids: &[ActionId],
    ) -> Result<HashMap<ActionId, Value>, Fault> {
        let mut outputs = HashMap::new();
        if ids.is_empty() {
            return Ok(outputs);
        }
        let keys: Vec<Vec<u8>> = ids.iter().copied().map(key).collect();
        let outcomes = actions::table
            .filter(actions::organization.eq(organization))
            .filter(actions::id.eq_any(keys))
            .select((actions::id, actions::outcome));
        for (id, outcome) in sql!(self.load::<(Vec<u8>, Option<Vec<u8>>)>(outcomes))? {
            if let Some(Outcome::Completed(reply)) =
                outcome.as_deref().map(unpack::<Outcome>).transpose()?
            {
                outputs.insert(id_of(&id)?, novo_primitives::parse_exact(&reply.output)?);
            }
        }
        Ok(outputs)
    }

    /// Reads an action and holds its row until the transaction ends.
    fn locked_action(&mut self, organization: i64, id: ActionId) -> Result<Option<Action>, Fault> {
        let touch =
            diesel::update(action_row(organization, id)).set(actions::is_open.eq(actions::is_open));
        let rows = sql!(self.get_results(touch.returning(ActionRow::as_returning())))?;
        Ok(self.actions(rows)?.pop())
    }

    pub(super) fn settle(&mut self, intent: &Intent, outcome: &Outcome) -> Result<(), Fault> {
        let url = if let Outcome::Completed(reply) = outcome { reply.url.as_deref() } else { None };
        let packed = pack(outcome)?;
        let change = (
            actions::status.eq(word(outcome.status())),
            actions::is_open.eq(outcome.status() == ActionStatus::OutcomeUnknown),
            actions::settled_at.eq(self.context.ambient.now().unix_micros()),
            actions::url_key.eq(url.map(url_key)),
            actions::bytes.eq(actions::bytes + packed.bytes),
            actions::outcome.eq(packed.data),
        );
        let open =
            action_row(self.number_of(intent.organization)?, intent.id).filter(actions::is_open);
        if sql!(self.execute(update(open, change)))? == 1 {
            self.settle_branch(intent, outcome)?;
            if outcome.status() == ActionStatus::OutcomeUnknown {
                self.notify(intent.organization, &news::of_unknown_outcome(intent))?;
            }
        }
        Ok(())
    }

    pub(super) fn note_result_received(
        &mut self,
        organization: OrganizationId,
        id: ActionId,
        at: Timestamp,
    ) -> Result<(), Fault> {
        let organization = self.number_of(organization)?;
        let change = actions::received_at.eq(at.unix_micros());
        Ok(sql!(self.execute(update(action_row(organization, id), change))).map(drop)?)
    }

    fn actions(&mut self, rows: Vec<ActionRow>) -> Result<Vec<Action>, Fault> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let read_at = self.now()?;
        let read = |row: ActionRow| {
            Ok(Action {
                intent: row.intent(self.organization_numbered(row.organization)?)?,
                send_deadline: time(row.send_deadline),
                read_at,
                outcome: row.outcome.as_deref().map(unpack).transpose()?,
                settled_at: row.settled_at.map(time),
                received_at: row.received_at.map(time),
                review: from_json(row.review)?,
                retried_by: row.retried_by.as_deref().map(id_of).transpose()?,
            })
        };
        rows.into_iter().map(read).collect()
    }
}

impl Storage {
    /// Declares every unsettled write unknown at once, without waiting for its deadline. Only a
    /// node that is certainly alone on its database may call this, before it serves.
    pub async fn abandon_writes_in_flight(&self) -> Stored<()> {
        self.write(|db| {
            let in_flight =
                actions::table.filter(actions::is_open).filter(actions::outcome.is_null());
            let rows = sql!(db.load(in_flight.select(ActionRow::as_select())))?;
            db.actions(rows)?
                .iter()
                .try_for_each(|action| db.settle(&action.intent, &Outcome::interrupted()))
        })
        .await
    }
}

#[async_trait]
impl JournalStore for Storage {
    async fn claim(
        &self,
        intent: &Intent,
        conditions: &Conditions,
        send_window: Duration,
    ) -> Stored<Result<(), ClaimRefusal>> {
        let (intent, conditions) = (intent.clone(), conditions.clone());
        self.write_or_refuse(move |db| db.claim(&intent, conditions, send_window)).await
    }

    async fn renew(
        &self,
        organization: OrganizationId,
        id: ActionId,
        send_window: Duration,
    ) -> Stored<()> {
        self.write(move |db| {
            let deadline = (db.now()? + send_window).unix_micros();
            let unsettled =
                action_row(db.number_of(organization)?, id).filter(actions::outcome.is_null());
            Ok(sql!(db.execute(update(unsettled, actions::send_deadline.eq(deadline))))
                .map(drop)?)
        })
        .await
    }

    async fn review(
        &self,
        intent: &Intent,
        review: &Review,
        recovered: Option<&Outcome>,
    ) -> Stored<()> {
        let (organization, id, review, recovered) =
            (intent.organization, intent.id, review.clone(), recovered.cloned());
        self.write(move |db| {
            let number = db.number_of(organization)?;
            let Some(action) =
                db.locked_action(number, id)?.filter(|action| action.accepts(&review))
            else {
                return Ok(());
            };
            sql!(db.execute(diesel::update(action_row(number, id)).set((
                actions::review.eq(serde_json::to_string(&review)?),
                actions::is_ruled_out.eq(review.verdict == Verdict::NotFound)
            ))))?;
            // Its node died without settling it, so the first look is the first that anyone knows.
            let is_first_word = action.outcome.is_none() && action.review.is_none();
            if is_first_word && recovered.is_none() && review.resolved_by.is_none() {
                db.notify(organization, &news::of_unknown_outcome(&action.intent))?;
            }
            recovered.map_or(Ok(()), |outcome| db.settle(&action.intent, &outcome))
        })
        .await
    }

    async fn action(&self, organization: OrganizationId, id: ActionId) -> Stored<Option<Action>> {
        self.read(move |db| {
            let row = action_row(db.number_of(organization)?, id);
            let rows = sql!(db.load(row.select(ActionRow::as_select())))?;
            Ok(db.actions(rows)?.pop())
        })
        .await
    }

    async fn actions(
        &self,
        organization: OrganizationId,
        filter: ActionFilter,
        page: PageRequest<ActionId>,
    ) -> Stored<Page<Action>> {
        self.read(move |db| {
            let now = db.now()?.unix_micros();
            let in_flight = || actions::status.eq(word(ActionStatus::InFlight)).and(actions::send_deadline.ge(now));
            let wants = |wanted| filter.status.filter(|&status| status == wanted);
            let number = db.number_of(organization)?;
            let bytes = || diesel::dsl::sql::<BigInt>("bytes + coalesce(octet_length(review), 0)");
            let rows = page_by_key!(db, actions, ActionRow, page,
                actions::organization.eq(number), Vec<u8>: page.cursor.map(key), [bytes()],
                filter.agent => |agent: AgentId| actions::agent_id.eq(key(agent)),
                filter.person => |person: PersonId| actions::person_id.eq(key(person)),
                filter.thread => |thread: ThreadId| actions::thread_id.eq(key(thread)),
                filter.url.as_deref() => |url: &str| actions::url_key.eq(url_key(url)),
                filter.content => |content: Digest| actions::content.eq(content.as_bytes().to_vec()),
                wants(ActionStatus::Completed) => |status| actions::status.eq(word(status)),
                wants(ActionStatus::Failed) => |_| index_condition("status = 'failed'"),
                wants(ActionStatus::InFlight) => |_| actions::is_open.and(in_flight()),
                wants(ActionStatus::OutcomeUnknown) => |_| is_undecided().and(diesel::dsl::not(in_flight())),
                filter.is_ruled_out.then_some(()) => |()| actions::is_open.and(actions::is_ruled_out),
            );
            Ok(Page { items: db.actions(rows.items)?, has_more: rows.has_more })
        })
        .await
    }

    async fn undecided_actions(&self, min_age: Duration, max_age: Duration) -> Stored<Vec<Action>> {
        self.read(move |db| {
            let now = db.now()?;
            let deadline = |age| (now - age).unix_micros();
            let due = actions::table
                .filter(is_undecided())
                .filter(actions::send_deadline.le(deadline(min_age)))
                .filter(actions::send_deadline.ge(deadline(max_age)).or(actions::review.is_null()));
            let rows =
                sql!(db.load(due.order(actions::send_deadline).select(ActionRow::as_select())))?;
            db.actions(rows)
        })
        .await
    }

    async fn note(&self, key: &NoteKey) -> Stored<Option<String>> {
        let key = key.clone();
        self.read(move |db| db.thread_note(&key)).await
    }

    async fn set_note(&self, key: &NoteKey, text: String) -> Stored<()> {
        let key = key.clone();
        self.write(move |db| db.set_thread_note(&key, &text)).await
    }

    async fn owned_branch(
        &self,
        organization: OrganizationId,
        repository: RepositoryId,
        branch: &str,
    ) -> Stored<Option<OwnedBranch>> {
        let branch = branch.to_owned();
        self.read(move |db| db.owned_branch(organization, repository, &branch)).await
    }
}
