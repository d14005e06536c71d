//! Events, the audit trail and usage counts.

#![expect(clippy::ref_option_ref, reason = "diesel's derive takes a reference to each field")]

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use async_trait::async_trait;
use diesel::{
    prelude::*,
    sql_types::{Integer, Nullable, Text},
};
use novo_primitives::{AgentId, AuditId, OrganizationId, Page, PageRequest, RunId};
use novo_runtime::{
    AuditEntry, AuditFilter, AuditKind, Batch, Event, EventFilter, NewEvent, Receipt, Received,
    RecordStore, Usage, UsageCursor,
};

use super::Stored;
use crate::{
    Storage,
    db::{Connection, Db, Fault, bytes_of, index_condition, page, sql, text, time},
    schema::{audit, events, runs, usage},
    statements::update,
};

/// Keeps a statement under PostgreSQL's limit of 65,535 parameters.
const ROWS_PER_INSERT: usize = 1000;

diesel::define_sql_function! {
    fn substr(text: Nullable<Text>, from: Integer, characters: Integer) -> Nullable<Text>;
}

diesel::define_sql_function! {
    fn lower(text: Nullable<Text>) -> Nullable<Text>;
}

/// Inserts many rows the way that each database is quickest: SQLite reuses one prepared statement,
/// and PostgreSQL saves round trips.
macro_rules! insert_all {
    ($db:ident, $table:expr, $rows:expr) => {
        match &mut $db.connection {
            Connection::Sqlite(connection) => $rows.iter().try_for_each(|row| {
                diesel::insert_into($table).values(row).execute(&mut **connection).map(drop)
            }),
            Connection::Postgres(connection) => {
                $rows.chunks(ROWS_PER_INSERT).try_for_each(|rows| {
                    diesel::insert_into($table).values(rows).execute(&mut **connection).map(drop)
                })
            }
        }
    };
}

#[derive(Insertable)]
#[diesel(table_name = events, treat_none_as_default_value = false)]
struct NewEventRow<'a> {
    organization_id: &'a str,
    run_id: &'a str,
    id: i64,
    kind: &'a str,
    answers: Option<&'a str>,
    created_at: i64,
    fields: &'a str,
}

#[derive(Insertable)]
#[diesel(table_name = audit, treat_none_as_default_value = false)]
struct NewAuditRow<'a> {
    organization_id: String,
    id: String,
    kind: &'a str,
    name: &'a str,
    status: Option<&'a str>,
    agent_id: Option<String>,
    run_id: Option<String>,
    url: Option<&'a str>,
    entry: String,
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = audit)]
struct AuditRow {
    entry: String,
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = usage)]
struct UsageRow {
    day: String,
    agent_id: String,
    tool: String,
    calls: i64,
    writes: i64,
    failures: i64,
}

impl Db<'_> {
    fn append_events(&mut self, events: &[NewEvent]) -> Result<(), Fault> {
        // Sorted, so that nodes lock the runs in one order.
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        for event in events {
            let run = (event.organization, event.run);
            by_run.entry(run).or_default().push(event);
        }
        let by_run: Vec<_> = by_run
            .into_iter()
            .map(|((organization, run), new)| (organization.to_string(), run.to_string(), new))
            .collect();
        let mut rows = Vec::with_capacity(events.len());
        for (organization_id, run_id, new) in &by_run {
            let ids = self.take_event_ids(organization_id, run_id, new)?;
            rows.extend(ids.zip(new).map(|(id, event)| NewEventRow {
                organization_id,
                run_id,
                id,
                kind: event.kind,
                answers: event.answers.as_ref().map(novo_journal::CallId::as_str),
                created_at: event.at.unix_micros(),
                fields: &event.fields,
            }));
        }
        Ok(insert_all!(self, events::table, rows)?)
    }

    /// Empty for a run that is gone. Counting on the run's row also locks it, so numbers become
    /// visible in order on every node.
    fn take_event_ids(
        &mut self,
        organization: &str,
        run: &str,
        new: &[&NewEvent],
    ) -> Result<Range<i64>, Fault> {
        let (run, added) = (runs::table.find((organization, run)), i64::try_from(new.len())?);
        let active_at = new.iter().map(|event| event.at.unix_micros()).max().unwrap_or_default();
        let change =
            (runs::event_count.eq(runs::event_count + added), runs::last_active_at.eq(active_at));
        sql!(self.execute(update(run, change)))?;
        // Not `RETURNING`, whose cost on SQLite grows with all that the transaction has changed.
        let count = sql!(self.first::<i64>(run.select(runs::event_count))).optional()?;
        Ok(count.map_or(0..0, |count| count - added + 1..count + 1))
    }

    pub(super) fn append_audit(&mut self, entries: &[AuditEntry]) -> Result<(), Fault> {
        let rows = entries.iter().map(|entry| {
            Ok(NewAuditRow {
                organization_id: entry.organization_id.to_string(),
                id: entry.id.to_string(),
                kind: entry.kind.into(),
                name: &entry.name,
                status: entry.status.as_deref(),
                agent_id: text(entry.agent_id),
                run_id: text(entry.run_id),
                url: entry.url.as_deref(),
                entry: serde_json::to_string(entry)?,
            })
        });
        let rows = rows.collect::<Result<Vec<_>, Fault>>()?;
        Ok(insert_all!(self, audit::table, rows)?)
    }

    fn add_usage(&mut self, counts: &Usage) -> Result<(), Fault> {
        let (organization, agent) = (counts.organization.to_string(), counts.agent_id.to_string());
        let key = (
            usage::organization_id.eq(&organization),
            usage::day.eq(&counts.day),
            usage::agent_id.eq(&agent),
            usage::tool.eq(&counts.tool),
        );
        let row = usage::table.find((&organization, &counts.day, &agent, &counts.tool));
        let sums = (
            usage::calls.eq(usage::calls + counts.calls),
            usage::writes.eq(usage::writes + counts.writes),
            usage::failures.eq(usage::failures + counts.failures),
        );
        // Not an upsert, which would be parsed at every use.
        while sql!(self.execute(update(row, sums)))? == 0 {
            sql!(
                self.execute(
                    diesel::insert_into(usage::table).values(key).on_conflict_do_nothing()
                )
            )?;
        }
        Ok(())
    }

    /// Whether an attempt that was reported as failed had in fact been committed.
    fn has_batch(&mut self, batch: &Batch) -> Result<bool, Fault> {
        let Some(entry) = batch.audit.first() else { return Ok(false) };
        let row = audit::table.find((entry.organization_id.to_string(), entry.id.to_string()));
        Ok(sql!(self.get_result(diesel::select(diesel::dsl::exists(row))))?)
    }
}

#[async_trait]
impl RecordStore for Storage {
    async fn append(&self, batch: Arc<Batch>) -> Stored<()> {
        self.write(move |db| {
            if db.has_batch(&batch)? {
                return Ok(());
            }
            for &Receipt { organization, of, at } in &batch.receipts {
                match of {
                    Received::Result(action) => db.note_result_received(organization, action, at),
                    Received::Report(approval) => db.note_reported(organization, approval, at),
                    Received::Denial(approval) => {
                        db.note_denial_received(organization, approval, at)
                    }
                }?;
            }
            db.append_events(&batch.events)?;
            db.append_audit(&batch.audit)?;
            batch.usage.iter().try_for_each(|counts| db.add_usage(counts))
        })
        .await
    }

    async fn events(
        &self,
        organization: OrganizationId,
        run: RunId,
        filter: EventFilter,
        page: PageRequest<u32>,
    ) -> Stored<Page<Event>> {
        self.read(move |db| {
            macro_rules! matching {
                ($selection:expr) => {{
                    let query = events::table
                        .filter(events::organization_id.eq(organization.to_string()))
                        .filter(events::run_id.eq(run.to_string()))
                        .filter(events::id.gt(i64::from(page.cursor.unwrap_or(0))))
                        .select($selection)
                        .order(events::id)
                        .limit(page.rows_to_fetch())
                        .into_boxed();
                    match &filter {
                        EventFilter::All => query,
                        EventFilter::Answers => query.filter(events::answers.is_not_null()),
                        EventFilter::LatestAnswerTo(call) => query
                            .filter(events::answers.eq(call.as_str()))
                            .order(events::id.desc())
                            .limit(1),
                        EventFilter::LatestInputs(count) => query
                            .filter(events::kind.eq(Event::INPUT))
                            .order(events::id.desc())
                            .limit(i64::from(*count)),
                    }
                }};
            }
            let sizes: Vec<(i64, i64)> =
                sql!(db.load(matching!((events::id, bytes_of(&["fields"])))))?;
            // Most polls of a stream end here.
            let Some(&(last, _)) = sizes.iter().max() else { return Ok(page.page_of(Vec::new())) };
            let left_out = page.first_left_out(sizes);
            let rows = sql!(
                db.load::<(i64, String, i64, String)>(
                    matching!((events::id, events::kind, events::created_at, events::fields))
                        .filter(events::id.lt(left_out.unwrap_or(last + 1)))
                )
            )?;
            let mut rows = page.page_of(rows);
            rows.has_more |= left_out.is_some();
            rows.try_map(|(id, kind, at, fields)| {
                Ok(Event {
                    id: id.try_into()?,
                    kind,
                    run_id: run,
                    fields: serde_json::from_str(&fields)?,
                    created_at: time(at),
                })
            })
        })
        .await
    }

    async fn audit(
        &self,
        organization: OrganizationId,
        filter: AuditFilter,
        page: PageRequest<AuditId>,
    ) -> Stored<Page<AuditEntry>> {
        self.read(move |db| {
            let rows = page!(db, audit[entry], AuditRow, organization, page,
                filter.kind => |kind: AuditKind| audit::kind.eq(<&str>::from(kind)),
                filter.kind.filter(|&kind| kind != AuditKind::ToolCall) => |_| index_condition("kind <> 'tool_call'"),
                filter.status.as_deref().filter(|&status| status != "completed") => |_| index_condition("status <> 'completed'"),
                filter.name.as_deref() => |name| audit::name.eq(name),
                filter.status.as_deref() => |status| audit::status.eq(status),
                filter.agent => |agent: AgentId| audit::agent_id.eq(agent.to_string()),
                filter.run => |run: RunId| audit::run_id.eq(run.to_string()),
                filter.url.as_deref() => |url| audit::url.eq(url),
                filter.page_url.as_deref() => |_| audit::url.is_not_null(),
                filter.page_url.as_deref() => |url: &str| {
                    // GitHub ignores the case of owners and repositories.
                    let url = url.to_ascii_lowercase();
                    let start = format!("{url}#");
                    let length = i32::try_from(start.chars().count()).unwrap_or(i32::MAX);
                    lower(audit::url).eq(url).or(substr(lower(audit::url), 1, length).eq(start))
                },
                filter.since => |time| audit::id.ge(AuditId::first_at(time).to_string()),
                filter.until => |time| audit::id.lt(AuditId::first_at(time).to_string()),
            );
            Ok(rows.try_map(|row| serde_json::from_str(&row.entry))?)
        })
        .await
    }

    async fn usage(
        &self,
        organization: OrganizationId,
        first_day: String,
        last_day: String,
        after: Option<UsageCursor>,
    ) -> Stored<Page<Usage>> {
        let (day, agent, tool) =
            after.map(|after| (after.day, after.agent.to_string(), after.tool)).unwrap_or_default();
        self.read(move |db| {
            let later_in_its_day = usage::agent_id
                .gt(&agent)
                .or(usage::agent_id.eq(&agent).and(usage::tool.gt(&tool)));
            let days = usage::table
                .filter(usage::organization_id.eq(organization.to_string()))
                .filter(usage::day.between(first_day.max(day.clone()), last_day))
                .filter(usage::day.gt(&day).or(later_in_its_day))
                .order((usage::day, usage::agent_id, usage::tool))
                .limit(i64::try_from(Usage::MAX_IN_PAGE + 1)?);
            let mut items = sql!(db.load(days.select(UsageRow::as_select())))?;
            let has_more = items.len() > Usage::MAX_IN_PAGE;
            items.truncate(Usage::MAX_IN_PAGE);
            let read = |UsageRow { day, agent_id, tool, calls, writes, failures }| {
                Ok(Usage {
                    organization,
                    day,
                    agent_id: agent_id.parse()?,
                    tool,
                    calls,
                    writes,
                    failures,
                })
            };
            Page { items, has_more }.try_map(read)
        })
        .await
    }
}
