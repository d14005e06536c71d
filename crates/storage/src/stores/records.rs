//! Events, the audit trail and usage counts.

#![expect(clippy::ref_option_ref, reason = "diesel's derive takes a reference to each field")]

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use diesel::{prelude::*, upsert::excluded};
use novo_primitives::{AgentId, AuditId, OrganizationId, Page, PageRequest, RunId};
use novo_runtime::{
    AuditEntry, AuditFilter, AuditKind, Batch, Event, EventFilter, NewEvent, RecordStore, Usage,
};

use super::{Stored, runs::run_row};
use crate::{
    Storage,
    db::{Connection, Db, Fault, page, sql, text, time},
    schema::{audit, events, runs, usage},
};

/// Keeps a statement under PostgreSQL's limit of 65,535 parameters.
const ROWS_PER_INSERT: usize = 1000;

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

#[derive(Queryable, Insertable)]
#[diesel(table_name = usage)]
struct UsageRow {
    organization_id: String,
    day: String,
    agent_id: String,
    tool: String,
    calls: i64,
    writes: i64,
    failures: i64,
}

impl Db<'_> {
    /// Counting on the run's row also locks it, so numbers become visible in order on every node.
    fn append_events(
        &mut self,
        organization: OrganizationId,
        run: RunId,
        new: &[&NewEvent],
    ) -> Result<(), Fault> {
        let added = i64::try_from(new.len())?;
        let active_at = new.iter().map(|event| event.at.unix_micros()).max().unwrap_or_default();
        let change =
            (runs::event_count.eq(runs::event_count + added), runs::last_active_at.eq(active_at));
        let count = sql!(self.get_result::<i64>(
            diesel::update(run_row(organization, run)).set(change).returning(runs::event_count)
        ));
        let Some(count) = count.optional()? else { return Ok(()) };
        let (organization_id, run_id) = (&organization.to_string(), &run.to_string());
        let rows: Vec<_> = (count - added + 1..)
            .zip(new)
            .map(|(id, event)| NewEventRow {
                organization_id,
                run_id,
                id,
                kind: event.kind,
                answers: event.answers.as_ref().map(novo_journal::CallId::as_str),
                created_at: event.at.unix_micros(),
                fields: &event.fields,
            })
            .collect();
        Ok(insert_all!(self, events::table, rows)?)
    }

    fn append_audit(&mut self, entries: &[AuditEntry]) -> Result<(), Fault> {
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
        let row = UsageRow {
            organization_id: counts.organization.to_string(),
            day: counts.day.clone(),
            agent_id: counts.agent_id.to_string(),
            tool: counts.tool.clone(),
            calls: counts.calls,
            writes: counts.writes,
            failures: counts.failures,
        };
        let sums = (
            usage::calls.eq(usage::calls + excluded(usage::calls)),
            usage::writes.eq(usage::writes + excluded(usage::writes)),
            usage::failures.eq(usage::failures + excluded(usage::failures)),
        );
        let key = (usage::organization_id, usage::day, usage::agent_id, usage::tool);
        Ok(sql!(self.execute(
            diesel::insert_into(usage::table).values(row).on_conflict(key).do_update().set(sums)
        ))
        .map(drop)?)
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
            // Sorted, so that nodes lock the runs in one order.
            let mut by_run = BTreeMap::<_, Vec<_>>::new();
            for event in &batch.events {
                by_run.entry((event.organization, event.run)).or_default().push(event);
            }
            by_run.iter().try_for_each(|(&(organization, run), events)| {
                db.append_events(organization, run, events)
            })?;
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
            let rows = sql!(db.load::<(i64, String, i64, String)>({
                let query = events::table
                    .filter(events::organization_id.eq(organization.to_string()))
                    .filter(events::run_id.eq(run.to_string()))
                    .filter(events::id.gt(i64::from(page.cursor.unwrap_or(0))))
                    .select((events::id, events::kind, events::created_at, events::fields))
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
                }
            }))?;
            let events = rows.into_iter().map(|(id, kind, at, fields)| {
                Ok(Event {
                    id: id.try_into()?,
                    kind,
                    run_id: run,
                    fields: serde_json::from_str(&fields)?,
                    created_at: time(at),
                })
            });
            Ok(page.page_of(events.collect::<Result<_, Fault>>()?))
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
            let literal = diesel::dsl::sql::<diesel::sql_types::Bool>;
let rows = page!(db, audit, AuditRow, organization, page,
                filter.kind => |kind: AuditKind| audit::kind.eq(<&str>::from(kind)),
                // These two repeat the conditions of partial indexes, which only then are used.
                filter.kind.filter(|&kind| kind != AuditKind::ToolCall) => |_| literal("kind <> 'tool_call'"),
                filter.status.as_deref().filter(|&status| status != "completed") => |_| literal("status <> 'completed'"),
                filter.name.as_deref() => |name| audit::name.eq(name),
                filter.status.as_deref() => |status| audit::status.eq(status),
                filter.agent => |agent: AgentId| audit::agent_id.eq(agent.to_string()),
                filter.run => |run: RunId| audit::run_id.eq(run.to_string()),
                filter.url.as_deref() => |url| audit::url.eq(url),
                filter.since => |time| audit::id.ge(AuditId::first_at(time).to_string()),
                filter.until => |time| audit::id.lt(AuditId::first_at(time).to_string()),
            )?;
            Ok(page.page_of(
                rows.iter()
                    .map(|row| serde_json::from_str(&row.entry))
                    .collect::<Result<_, _>>()?,
            ))
        })
        .await
    }

    async fn usage(
        &self,
        organization: OrganizationId,
        first_day: String,
        last_day: String,
    ) -> Stored<Vec<Usage>> {
        self.read(move |db| {
            let days = usage::table
                .filter(usage::organization_id.eq(organization.to_string()))
                .filter(usage::day.between(first_day, last_day));
            let rows =
                sql!(db.load::<UsageRow>(days.order((usage::day, usage::agent_id, usage::tool))))?;
            let read = |UsageRow { day, agent_id, tool, calls, writes, failures, .. }| {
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
            rows.into_iter().map(read).collect()
        })
        .await
    }
}
