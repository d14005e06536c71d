//! Moves the journal, audit trail and events of version 0.1 into today's tables, and fills the new
//! columns of its approvals.
//!
//! Migration 0002 sets the old tables aside. Each transaction here moves a few of their rows, so
//! memory stays flat, a process that is killed goes on from where it was, and nodes that start
//! together share the work. JSON is packed as it is, so nothing of it can be lost.

mod rows;

use std::time::{Duration, Instant};

use diesel::{
    connection::SimpleConnection,
    dsl::sql as raw_sql,
    prelude::*,
    sql_types::{BigInt, Bool, Text},
};

use self::rows::{convert_actions, convert_approvals, convert_audit, convert_events};
use crate::{
    db::{Connection, Db, Fault, sql},
    postgres::LOCK_SCHEMA,
};

const ROWS_AT_ONCE: usize = 1000;
const BYTES_AT_ONCE: i64 = 4 << 20;
const REPORT_INTERVAL: Duration = Duration::from_secs(5);
/// The last step. Without the old tables, the conversion counts as done.
const FINISH: &str = "UPDATE standing_approvals SET (tool, repository) = (\
        SELECT tool, repository FROM approvals \
        WHERE organization_id = standing_approvals.organization_id AND id = approval_id); \
    DROP TABLE old_actions; DROP TABLE old_audit; DROP TABLE old_events";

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
    /// For a table whose rows stay where they are: the condition for those not yet converted.
    in_place: Option<&'static str>,
    /// Stores the rows that a query selects.
    convert: fn(&mut Db<'_>, &str, &Place) -> Result<(), Fault>,
}

const TABLES: [Table; 4] = [
    Table {
        name: "approvals",
        title: "approvals",
        id: "id",
        number: None,
        bytes: "octet_length(request)",
        in_place: Some("tool IS NULL"),
        convert: convert_approvals,
    },
    Table {
        name: "old_actions",
        title: "journal entries",
        id: "id",
        number: None,
        bytes: "octet_length(intent) + coalesce(octet_length(outcome), 0)",
        in_place: None,
        convert: convert_actions,
    },
    Table {
        name: "old_audit",
        title: "audit entries",
        id: "id",
        number: None,
        bytes: "octet_length(entry)",
        in_place: None,
        convert: convert_audit,
    },
    Table {
        name: "old_events",
        title: "events",
        id: "run_id",
        number: Some("id"),
        bytes: "octet_length(fields)",
        in_place: None,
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
use at;

impl Table {
    /// The query for the first `rows` after a place.
    fn next(&self, columns: &str, rows: usize) -> String {
        let Self { name, id, number, .. } = self;
        let order = number.map(|number| format!(", {number}")).unwrap_or_default();
        format!(
            "SELECT {columns} FROM {name} WHERE {} AND (organization_id, {id}, {}) > ($1, $2, $3) \
             ORDER BY organization_id, {id}{order} LIMIT {rows}",
            self.is_left(),
            self.number()
        )
    }

    fn is_left(&self) -> &'static str {
        self.in_place.unwrap_or("TRUE")
    }

    fn number(&self) -> &'static str {
        self.number.unwrap_or("CAST(0 AS BIGINT)")
    }

    /// Moves the next rows after `place`, and moves that on. Says how many they were.
    fn move_some(&self, db: &mut Db<'_>, place: &mut Place) -> Result<usize, Fault> {
        let Self { id, bytes, .. } = self;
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
        if self.in_place.is_none() {
            self.delete(db, &rows)?;
        }
        place.clone_from(last);
        Ok(rows.len())
    }

    fn delete(&self, db: &mut Db<'_>, rows: &[Place]) -> Result<(), Fault> {
        let Self { name, id, .. } = self;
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
        Ok(())
    }

    /// Says how many rows were left when it began.
    fn move_all(&self, db: &mut Db<'_>) -> Result<i64, Fault> {
        let count = format!("(SELECT count(*) FROM {} WHERE {})", self.name, self.is_left());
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
        Ok(total.unwrap_or_default())
    }
}

impl Db<'_> {
    /// Returns once no old row is left, whoever moved it.
    pub(crate) fn convert_old_records(&mut self) -> Result<(), Fault> {
        if !self.has_old_tables()? {
            return Ok(());
        }
        let rows = TABLES.iter().map(|table| table.move_all(self)).sum::<Result<i64, Fault>>()?;
        self.while_converting(|db| match &mut db.connection {
            Connection::Sqlite(connection) => Ok(connection.batch_execute(FINISH)?),
            Connection::Postgres(connection) => Ok(connection.batch_execute(FINISH)?),
        })?;
        if rows > 0 {
            tracing::info!("all the data of version 0.1 is converted");
        }
        Ok(())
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
        self.has_table("old_events")
    }

    pub(crate) fn has_table(&mut self, name: &'static str) -> Result<bool, Fault> {
        let exists = raw_sql::<Bool>(&match self.connection {
            Connection::Sqlite(_) => {
                format!("EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '{name}')")
            }
            Connection::Postgres(_) => format!(
                "EXISTS (SELECT 1 FROM pg_tables \
                 WHERE tablename = '{name}' AND schemaname = ANY (current_schemas(FALSE)))"
            ),
        });
        Ok(sql!(self.get_result::<bool>(diesel::select(exists)))?)
    }
}
