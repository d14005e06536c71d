//! Deletes old records, and those of deleted threads, in short transactions, so that claims never wait long behind it.
//!
//! A journal entry goes only after its thread. A thread that is gone cannot be resumed, so nobody
//! is left to replay the entry.

use std::{num::NonZeroU16, time::Duration};

use diesel::{
    connection::SimpleConnection,
    prelude::*,
    sql_types::{BigInt, Text},
};
use novo_primitives::{ApprovalId, AuditId, NoticeId, OrganizationId, RunId, ThreadId, Timestamp};
use novo_runtime::KeyStore;

use super::{
    Stored,
    journal::{is_undecided, of_thread},
};
use crate::{
    Storage,
    db::{Connection, Db, Fault, sql},
    schema::{event_blocks, retired_threads, run_marks, runs},
    short_keys::key,
};

const ROWS_PER_BATCH: usize = 500;
const DAY: Duration = Duration::from_hours(24);
/// A receiver that has been down for longer has no use for what it missed.
const NOTICE_LIFE: Duration = Duration::from_hours(168);
/// An approval's whole diff can be megabytes. Its preview stays.
const WHOLE_DIFF_LIFE: Duration = Duration::from_hours(168);

/// Every statement here takes the same three values, and both databases read them from this.
const GIVEN: &str = "WITH given (organization, id, cutoff) AS (SELECT $1, $2, $3)";
const ORGANIZATION: &str = "(SELECT organization FROM given)";
const ID: &str = "(SELECT id FROM given)";
const CUTOFF: &str = "(SELECT cutoff FROM given)";
/// These tables have short keys: an organization is its `NUMBER`, and an id is its `KEY`.
const WITH_SHORT_KEYS: [&str; 3] = ["actions", "audit", "event_blocks"];
const NUMBER: &str =
    "(SELECT number FROM organization_numbers WHERE id = (SELECT organization FROM given))";
const KEY: &str = "(SELECT unhex(substr(id, length(id) - 31)) FROM given)";
const KEY_OF_RUN: &str = "unhex(substr(runs.id, 5))";
const BLOCK: &str = "run_id, last_id";

/// An organization, an id of the statement's own kind, and the time before which records are old.
#[derive(Clone)]
struct Given {
    organization: OrganizationId,
    id: String,
    cutoff: Timestamp,
}

#[derive(QueryableByName)]
struct IdRow {
    #[diesel(sql_type = Text)]
    id: String,
}

/// `sql` with the values that it is given.
macro_rules! statement {
    ($sql:expr, $given:expr) => {
        diesel::sql_query(format!("{GIVEN} {}", $sql))
            .bind::<Text, _>($given.organization.to_string())
            .bind::<Text, _>(&$given.id)
            .bind::<BigInt, _>($given.cutoff.unix_micros())
    };
}

/// Of a row of `runs`: it has been over, and unused, since before the cutoff.
fn is_old_run() -> String {
    format!(
        "(runs.last_active_at < {CUTOFF} \
         AND (runs.status <> 'running' OR coalesce(runs.expires_at, 0) < {CUTOFF}))"
    )
}

/// Of a row of `threads`: all its runs are old, and no key works in it on `/mcp`.
fn is_old_thread() -> String {
    format!(
        "threads.created_at < {CUTOFF} \
         AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.organization_id = {ORGANIZATION} \
             AND runs.thread_id = threads.id AND NOT {}) \
         AND NOT EXISTS (SELECT 1 FROM keys WHERE keys.organization_id = {ORGANIZATION} \
             AND keys.thread_id = threads.id AND keys.revoked_at IS NULL)",
        is_old_run()
    )
}

impl Storage {
    /// Deletes spent budgets, stale notices and diffs, ended standing approvals and the marks of
    /// runs that are over. With `retention_days`, it also
    /// deletes older events and audit entries, and the threads that have been idle for as long.
    /// It finishes erasing deleted threads. Any number of nodes may run it at once.
    #[expect(clippy::redundant_closure_for_method_calls, reason = "a path would fix the lifetime")]
    pub async fn delete_old_records(&self, retention_days: Option<NonZeroU16>) -> Stored<()> {
        let now = self.read(|db| db.now()).await?;
        for organization in self.organizations().await? {
            let before =
                |cutoff| Given { organization: organization.id, id: String::new(), cutoff };
            self.delete(&before(now), "budgets", "counter", &format!("expires_at < {CUTOFF}"))
                .await?;
            let of_old_run = format!(
                "EXISTS (SELECT 1 FROM runs WHERE runs.organization_id = {ORGANIZATION} \
                 AND runs.id = run_marks.run_id AND {})",
                is_old_run()
            );
            self.delete(&before(now - DAY), "run_marks", "run_id, mark", &of_old_run).await?;
            let first_kept = NoticeId::first_at(now - NOTICE_LIFE).to_string();
            let given = Given { id: first_kept, ..before(now) };
            self.delete(&given, "notices", "notifier_id, id", &format!("id < {ID}")).await?;
            let first_kept = ApprovalId::first_at(now - WHOLE_DIFF_LIFE).to_string();
            let given = Given { id: first_kept, ..before(now) };
            self.delete(&given, "approval_diffs", "id", &format!("id < {ID}")).await?;
            let is_over = format!(
                "(expires_at < {CUTOFF} OR expires_at IS NULL AND EXISTS (SELECT 1 FROM runs \
                 WHERE runs.organization_id = {ORGANIZATION} \
                 AND runs.id = standing_approvals.run_id AND {}))",
                is_old_run()
            );
            self.delete(&before(now - DAY), "standing_approvals", "id", &is_over).await?;
            if let Some(days) = retention_days {
                self.apply_retention(before(now - DAY * days.get().into())).await?;
            }
            let mut retired = Scan::new(self, &before(now), "retired_threads", "TRUE");
            while let Some(thread) = retired.next().await? {
                self.delete_thread_records(&thread).await?;
                self.delete(&thread, "retired_threads", "id", &format!("id = {ID}")).await?;
            }
        }
        Ok(())
    }

    /// Erases a thread's records if it has been ended. It stays among the retired threads, so
    /// [`delete_old_records`](Self::delete_old_records) catches what a call in flight adds later.
    pub(super) async fn erase_if_retired(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Stored<()> {
        let row = retired_threads::table.find((organization.to_string(), thread.to_string()));
        let is_retired = diesel::select(diesel::dsl::exists(row));
        if self.read(|db| Ok(sql!(db.get_result::<bool>(is_retired))?)).await? {
            let cutoff = self.context().ambient.now();
            self.delete_thread_records(&Given { organization, id: thread.to_string(), cutoff })
                .await?;
            self.empty_write_ahead_log().await?;
        }
        Ok(())
    }

    /// SQLite's log still holds deleted rows. While a backup is reading it, it is left to be
    /// overwritten in the usual way.
    async fn empty_write_ahead_log(&self) -> Stored<()> {
        self.read(|db| match &mut db.connection {
            Connection::Sqlite(sqlite) => {
                Ok(sqlite.batch_execute("PRAGMA wal_checkpoint(TRUNCATE)")?)
            }
            Connection::Postgres(_) => Ok(()),
        })
        .await
    }

    async fn apply_retention(&self, given: Given) -> Stored<()> {
        let with = |id| Given { id, ..given.clone() };
        // Changes of configuration stay: they say what each `configVersion` was.
        let first_kept = with(AuditId::first_at(given.cutoff).to_string());
        self.delete(&first_kept, "audit", "id", &format!("id < {KEY} AND kind <> 'configuration'"))
            .await?;

        let has_old_events = format!(
            "{} AND EXISTS (SELECT 1 FROM event_blocks \
             WHERE event_blocks.organization = {NUMBER} AND event_blocks.run_id = {KEY_OF_RUN})",
            is_old_run()
        );
        let mut runs = Scan::new(self, &given, "runs", &has_old_events);
        while let Some(run) = runs.next().await? {
            self.delete(&run, "event_blocks", BLOCK, &format!("run_id = {KEY}")).await?;
        }

        let mut threads = Scan::new(self, &given, "threads", &is_old_thread());
        while let Some(thread) = threads.next().await? {
            self.write(move |db| db.retire_thread(&thread)).await?;
        }
        Ok(())
    }

    /// Its branches stay owned, so that no other thread inherits them.
    async fn delete_thread_records(&self, thread: &Given) -> Stored<()> {
        let is_its = format!("thread_id = {ID}");
        let of_its_runs = format!(
            "run_id IN (SELECT {KEY_OF_RUN} FROM runs \
             WHERE organization_id = {ORGANIZATION} AND {is_its})"
        );
        self.delete(thread, "event_blocks", BLOCK, &of_its_runs).await?;
        loop {
            let thread = thread.clone();
            if self.write(move |db| db.delete_some_runs(&thread)).await? < ROWS_PER_BATCH {
                break;
            }
        }
        self.delete(thread, "thread_notes", "thread_id, repository_id, name", &is_its).await?;
        self.delete(thread, "actions", "id", &format!("thread_id = {KEY}")).await?;
        for table in ["approval_diffs", "standing_approvals", "approvals"] {
            self.delete(thread, table, "id", &is_its).await?;
        }
        self.delete(thread, "notices", "notifier_id, id", &is_its).await?;
        self.delete(thread, "workspace_removals", "thread_id", &is_its).await
    }

    /// Deletes an organization's rows that meet `condition`. `key` is the rest of the primary key.
    async fn delete(&self, given: &Given, table: &str, key: &str, condition: &str) -> Stored<()> {
        let own = if WITH_SHORT_KEYS.contains(&table) {
            format!("FROM {table} WHERE organization = {NUMBER}")
        } else {
            format!("FROM {table} WHERE organization_id = {ORGANIZATION}")
        };
        let batch = format!(
            "DELETE {own} AND ({key}) IN (SELECT {key} {own} AND {condition} LIMIT {ROWS_PER_BATCH})"
        );
        loop {
            let (batch, given) = (batch.clone(), given.clone());
            let deleted = self.write(move |db| Ok(sql!(db.execute(statement!(batch, given)))?));
            if deleted.await? < ROWS_PER_BATCH {
                return Ok(());
            }
        }
    }
}

impl Db<'_> {
    /// Deletes a batch of a thread's runs, and says how many. Events are added for as long as their
    /// run exists, so the last of them go after it, in the same transaction.
    fn delete_some_runs(&mut self, thread: &Given) -> Result<usize, Fault> {
        let organization = thread.organization.to_string();
        let runs = || runs::table.filter(runs::organization_id.eq(&organization));
        let batch = runs().filter(runs::thread_id.eq(&thread.id)).limit(ROWS_PER_BATCH.try_into()?);
        let ids: Vec<String> = sql!(self.load(batch.select(runs::id)))?;
        let keys = ids.iter().map(|id| id.parse::<RunId>().map(key));
        let events = event_blocks::table
            .filter(event_blocks::organization.eq(self.number_of(thread.organization)?))
            .filter(event_blocks::run_id.eq_any(keys.collect::<Result<Vec<_>, _>>()?));
        let marks = run_marks::table.filter(run_marks::organization_id.eq(&organization));
        sql!(self.execute(diesel::delete(runs().filter(runs::id.eq_any(&ids)))))?;
        sql!(self.execute(diesel::delete(events)))?;
        sql!(self.execute(diesel::delete(marks.filter(run_marks::run_id.eq_any(&ids)))))?;
        Ok(ids.len())
    }

    /// Ends a thread for good, unless it was resumed meanwhile or a write of its is undecided.
    fn retire_thread(&mut self, thread: &Given) -> Result<(), Fault> {
        let undecided = of_thread(self.number_of(thread.organization)?, thread.id.parse()?)
            .filter(is_undecided());
        if sql!(self.get_result::<i64>(undecided.count()))? > 0 {
            return Ok(());
        }
        let end = format!(
            "DELETE FROM threads WHERE organization_id = {ORGANIZATION} AND id = {ID} AND {}",
            is_old_thread()
        );
        if sql!(self.execute(statement!(end, thread)))? == 1 {
            let note = "INSERT INTO retired_threads SELECT organization, id FROM given";
            sql!(self.execute(statement!(note, thread)))?;
        }
        Ok(())
    }
}

/// Walks the ids of an organization's rows that meet a condition, a batch at a time.
struct Scan<'a> {
    storage: &'a Storage,
    query: String,
    /// Its id is the latest that was returned.
    place: Given,
    batch: std::vec::IntoIter<IdRow>,
}

impl<'a> Scan<'a> {
    fn new(storage: &'a Storage, given: &Given, table: &str, condition: &str) -> Self {
        let query = format!(
            "SELECT id FROM {table} WHERE organization_id = {ORGANIZATION} AND id > {ID} \
             AND {condition} ORDER BY id LIMIT {ROWS_PER_BATCH}"
        );
        Self { storage, query, place: given.clone(), batch: Vec::new().into_iter() }
    }

    async fn next(&mut self) -> Stored<Option<Given>> {
        if self.batch.len() == 0 {
            let (query, place) = (self.query.clone(), self.place.clone());
            let rows = self.storage.read(move |db| Ok(sql!(db.load(statement!(query, place)))?));
            self.batch = rows.await?.into_iter();
        }
        Ok(self.batch.next().map(|row| {
            self.place.id = row.id;
            self.place.clone()
        }))
    }
}
