//! Moves the journal, audit trail and events of version 0.1 into today's tables.
//!
//! Migration 0002 sets the old tables aside. Each transaction here moves a few of their rows, so
//! memory stays flat, a process that is killed goes on from where it was, and nodes that start
//! together share the work. JSON is packed as it is, so nothing of it can be lost.

use std::time::{Duration, Instant};

use diesel::{
    connection::SimpleConnection,
    dsl::sql as raw_sql,
    prelude::*,
    sql_types::{BigInt, Bool, Nullable, Text},
};
use novo_journal::CallId;
use novo_primitives::{ActionId, AgentId, AuditId, RunId, ThreadId};
use novo_signing::Digest;

use crate::{
    db::{Connection, Db, Fault, parse, sql},
    packing::pack_json,
    postgres::LOCK_SCHEMA,
    schema::actions,
    short_keys::{call_key, key, page_key, url_key},
    stores::{NewAuditRow, StoredEvent, pack_events},
};

const ROWS_AT_ONCE: usize = 1000;
const BYTES_AT_ONCE: i64 = 4 << 20;
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

/// An old table. Its rows are ordered by the three parts of a [`Place`].
struct Table {
    name: &'static str,
    /// In the log.
    title: &'static str,
    /// The column that follows the organization in its key.
    id: &'static str,
    /// The one after that, if there is one.
    number: Option<&'static str>,
    bytes: &'static str,
    /// Stores the rows that a query selects.
    convert: fn(&mut Db<'_>, &str, &Place) -> Result<(), Fault>,
}

const TABLES: [Table; 3] = [
    Table {
        name: "old_actions",
        title: "journal entries",
        id: "id",
        number: None,
        bytes: "octet_length(intent) + coalesce(octet_length(outcome), 0)",
        convert: convert_actions,
    },
    Table {
        name: "old_audit",
        title: "audit entries",
        id: "id",
        number: None,
        bytes: "octet_length(entry)",
        convert: convert_audit,
    },
    Table {
        name: "old_events",
        title: "events",
        id: "run_id",
        number: Some("id"),
        bytes: "octet_length(fields)",
        convert: convert_events,
    },
];

/// Where a row is in its table, and its size.
#[derive(Default, Clone, QueryableByName)]
struct Place {
    #[diesel(sql_type = Text)]
    organization: String,
    #[diesel(sql_type = Text)]
    name: String,
    #[diesel(sql_type = BigInt)]
    number: i64,
    #[diesel(sql_type = BigInt)]
    bytes: i64,
}

/// `sql`, with the parts of `place` as its first three values.
macro_rules! at {
    ($sql:expr, $place:expr) => {
        diesel::sql_query($sql)
            .bind::<Text, _>(&$place.organization)
            .bind::<Text, _>(&$place.name)
            .bind::<BigInt, _>($place.number)
    };
}

impl Table {
    /// The query for the first `rows` after a place.
    fn next(&self, columns: &str, rows: usize) -> String {
        let Self { name, id, number, .. } = self;
        let order = number.map(|number| format!(", {number}")).unwrap_or_default();
        format!(
            "SELECT {columns} FROM {name} WHERE (organization_id, {id}, {}) > ($1, $2, $3) \
             ORDER BY organization_id, {id}{order} LIMIT {rows}",
            self.number()
        )
    }

    fn number(&self) -> &'static str {
        self.number.unwrap_or("CAST(0 AS BIGINT)")
    }

    /// Moves the next rows after `place`, and moves that on. Says how many they were.
    fn move_some(&self, db: &mut Db<'_>, place: &mut Place) -> Result<usize, Fault> {
        let Self { name, id, bytes, .. } = self;
        let columns = format!(
            "organization_id AS organization, {id} AS name, {} AS number, \
             CAST({bytes} AS BIGINT) AS bytes",
            self.number()
        );
        let mut rows = sql!(db.load::<Place>(at!(self.next(&columns, ROWS_AT_ONCE), place)))?;
        let mut total = 0;
        rows.retain(|row| {
            total += row.bytes;
            total - row.bytes < BYTES_AT_ONCE
        });
        let Some(last) = rows.last() else { return Ok(0) };
        (self.convert)(db, &self.next("*", rows.len()), place)?;

        // A range within one organization or run, since PostgreSQL ends no other at its last row.
        let range = match self.number {
            Some(number) => format!("{id} = $2 AND {number} <= $3 AND {id} >= $4"),
            None => format!("{id} <= $2 AND {} = $3 AND {id} >= $4", self.number()),
        };
        let delete = format!("DELETE FROM {name} WHERE organization_id = $1 AND {range}");
        let is_one_range = |a: &Place, b: &Place| {
            a.organization == b.organization && (self.number.is_none() || a.name == b.name)
        };
        for range in rows.chunk_by(is_one_range) {
            let (first, last) = (&range[0], &range[range.len() - 1]);
            sql!(db.execute(at!(delete.as_str(), last).bind::<Text, _>(&first.name)))?;
        }
        place.clone_from(last);
        Ok(rows.len())
    }

    fn move_all(&self, db: &mut Db<'_>) -> Result<(), Fault> {
        let count = format!("(SELECT count(*) FROM {})", self.name);
        let total = db.while_converting(|db| {
            Ok(sql!(db.get_result::<i64>(diesel::select(raw_sql::<BigInt>(&count))))?)
        })?;
        let (mut place, mut done, mut reported_at) = (Place::default(), 0, None::<Instant>);
        while let Some(total @ 1..) = total
            && let Some(moved @ 1..) = db.while_converting(|db| self.move_some(db, &mut place))?
        {
            done += i64::try_from(moved)?;
            if done == total || reported_at.is_none_or(|at| at.elapsed() >= REPORT_INTERVAL) {
                tracing::info!("converted {done} of {total} {} of version 0.1", self.title);
                reported_at = Some(Instant::now());
            }
        }
        Ok(())
    }
}

impl Db<'_> {
    /// Returns once no old row is left, whoever moved it.
    pub(crate) fn convert_old_records(&mut self) -> Result<(), Fault> {
        if !self.has_old_tables()? {
            return Ok(());
        }
        for table in &TABLES {
            table.move_all(self)?;
        }
        let drop_all = TABLES.map(|table| format!("DROP TABLE {}", table.name)).join("; ");
        self.while_converting(|db| match &mut db.connection {
            Connection::Sqlite(connection) => Ok(connection.batch_execute(&drop_all)?),
            Connection::Postgres(connection) => Ok(connection.batch_execute(&drop_all)?),
        })
        .map(drop)
    }

    /// Runs `work` in a transaction that no other node's overlaps, unless one of them has finished.
    fn while_converting<T>(
        &mut self,
        work: impl FnOnce(&mut Db<'_>) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let context = self.context;
        let work =
            |db: &mut Db<'_>| if db.has_old_tables()? { work(db).map(Some) } else { Ok(None) };
        match &mut self.connection {
            Connection::Sqlite(connection) => connection.immediate_transaction(|connection| {
                work(&mut Db { connection: Connection::Sqlite(connection), context })
            }),
            Connection::Postgres(connection) => {
                diesel::Connection::transaction(&mut **connection, |connection| {
                    connection.batch_execute(LOCK_SCHEMA)?;
                    work(&mut Db { connection: Connection::Postgres(connection), context })
                })
            }
        }
    }

    fn has_old_tables(&mut self) -> Result<bool, Fault> {
        let exists = raw_sql::<Bool>(match self.connection {
            Connection::Sqlite(_) => {
                "EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'old_events')"
            }
            Connection::Postgres(_) => {
                "EXISTS (SELECT 1 FROM pg_tables \
                 WHERE tablename = 'old_events' AND schemaname = ANY (current_schemas(FALSE)))"
            }
        });
        Ok(sql!(self.get_result::<bool>(diesel::select(exists)))?)
    }
}

#[derive(QueryableByName)]
struct OldAction {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    id: String,
    #[diesel(sql_type = Text)]
    agent_id: String,
    #[diesel(sql_type = Text)]
    thread_id: String,
    #[diesel(sql_type = Text)]
    call_id: String,
    #[diesel(sql_type = Text)]
    content: String,
    #[diesel(sql_type = Text)]
    status: String,
    #[diesel(sql_type = Bool)]
    is_open: bool,
    #[diesel(sql_type = Bool)]
    is_ruled_out: bool,
    #[diesel(sql_type = BigInt)]
    send_deadline: i64,
    #[diesel(sql_type = Nullable<BigInt>)]
    settled_at: Option<i64>,
    #[diesel(sql_type = Nullable<Text>)]
    retried_by: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    url: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    review: Option<String>,
    #[diesel(sql_type = Text)]
    intent: String,
    #[diesel(sql_type = Nullable<Text>)]
    outcome: Option<String>,
}

fn convert_actions(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    for old in sql!(db.load::<OldAction>(at!(query, after)))? {
        let intent = pack_json(old.intent.as_bytes())?;
        let outcome = old.outcome.map(|json| pack_json(json.as_bytes())).transpose()?;
        let row = (
            actions::organization.eq(db.number_of(old.organization_id.parse()?)?),
            actions::id.eq(key(old.id.parse::<ActionId>()?)),
            actions::agent_id.eq(key(old.agent_id.parse::<AgentId>()?)),
            actions::thread_id.eq(key(old.thread_id.parse::<ThreadId>()?)),
            actions::call_id.eq(call_key(&old.call_id.parse::<CallId>()?)),
            actions::content.eq(old.content.parse::<Digest>()?.as_bytes().to_vec()),
            actions::status.eq(old.status),
            actions::is_open.eq(old.is_open),
            actions::is_ruled_out.eq(old.is_ruled_out),
            actions::send_deadline.eq(old.send_deadline),
            actions::settled_at.eq(old.settled_at),
            actions::retried_by.eq(parse::<ActionId>(old.retried_by)?.map(key)),
            actions::url_key.eq(old.url.as_deref().map(url_key)),
            actions::bytes.eq(intent.bytes + outcome.as_ref().map_or(0, |packed| packed.bytes)),
            actions::review.eq(old.review),
            actions::intent.eq(intent.data),
            actions::outcome.eq(outcome.map(|packed| packed.data)),
        );
        sql!(db.execute(diesel::insert_into(actions::table).values(row)))?;
    }
    Ok(())
}

#[derive(QueryableByName)]
struct OldAuditEntry {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    id: String,
    #[diesel(sql_type = Text)]
    kind: String,
    #[diesel(sql_type = Text)]
    name: String,
    #[diesel(sql_type = Nullable<Text>)]
    status: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    agent_id: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    run_id: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    url: Option<String>,
    #[diesel(sql_type = Text)]
    entry: String,
}

fn convert_audit(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    let (entries, mut rows) = (sql!(db.load::<OldAuditEntry>(at!(query, after)))?, Vec::new());
    for old in &entries {
        let entry = pack_json(old.entry.as_bytes())?;
        rows.push(NewAuditRow {
            organization: db.number_of(old.organization_id.parse()?)?,
            id: key(old.id.parse::<AuditId>()?),
            kind: &old.kind,
            name: &old.name,
            status: old.status.as_deref(),
            agent_id: parse::<AgentId>(old.agent_id.clone())?.map(key),
            person_id: None,
            run_id: parse::<RunId>(old.run_id.clone())?.map(key),
            page_key: old.url.as_deref().map(page_key),
            bytes: entry.bytes,
            url: old.url.as_deref(),
            entry: entry.data,
        });
    }
    db.insert_audit_rows(&rows)
}

#[derive(QueryableByName)]
struct OldEvent {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    run_id: String,
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Text)]
    kind: String,
    #[diesel(sql_type = Nullable<Text>)]
    answers: Option<String>,
    #[diesel(sql_type = BigInt)]
    created_at: i64,
    #[diesel(sql_type = Text)]
    fields: String,
}

fn convert_events(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    let (events, mut blocks) = (sql!(db.load::<OldEvent>(at!(query, after)))?, Vec::new());
    let follows = |a: &OldEvent, b: &OldEvent| {
        (&a.organization_id, &a.run_id, a.id + 1) == (&b.organization_id, &b.run_id, b.id)
    };
    for run in events.chunk_by(follows) {
        let mut stored = Vec::with_capacity(run.len());
        for old in run {
            stored.push(StoredEvent {
                kind: old.kind.as_str().into(),
                at: old.created_at,
                answers: old.answers.as_deref().map(Into::into),
                journalled: None,
                fields: serde_json::from_str(&old.fields)?,
            });
        }
        let organization = db.number_of(run[0].organization_id.parse()?)?;
        pack_events(&mut blocks, organization, run[0].run_id.parse()?, run[0].id, &stored)?;
    }
    db.insert_event_blocks(&blocks)
}
