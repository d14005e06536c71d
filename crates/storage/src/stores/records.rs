//! Batches of records, and usage counts.

use std::sync::Arc;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_journal::Settlement;
use novo_primitives::{AuditId, OrganizationId, Page, PageRequest, RunId};
use novo_runtime::{
    AuditEntry, AuditFilter, Batch, Event, EventFilter, Receipt, Received, RecordStore, Usage,
    UsageCursor,
};

use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, sql},
    schema::usage,
    statements::update,
};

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
        batch.audit.first().map_or(Ok(false), |entry| self.has_audit_entry(entry))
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
            for Settlement { intent, outcome } in &batch.settlements {
                db.settle(intent, outcome)?;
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
        self.read(move |db| db.events(organization, run, &filter, page)).await
    }

    async fn audit(
        &self,
        organization: OrganizationId,
        filter: AuditFilter,
        page: PageRequest<AuditId>,
    ) -> Stored<Page<AuditEntry>> {
        self.read(move |db| db.audit_entries(organization, &filter, page)).await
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
