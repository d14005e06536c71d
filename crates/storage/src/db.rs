//! One connection of either kind, and the few tools that every store uses on it.

use std::{error::Error, str::FromStr};

use diesel::{
    SqliteConnection,
    connection::TransactionManager,
    dsl::sql as raw_sql,
    expression::SqlLiteral,
    sql_types::{BigInt, Bool},
};
use novo_primitives::{Ambient, Page, Timestamp};
use novo_signing::Sealer;
use serde::de::DeserializeOwned;

use crate::{postgres::PgConnection, short_keys::KnownOrganizations};

/// Keeps a statement under PostgreSQL's limit of 65,535 parameters.
pub(crate) const ROWS_PER_INSERT: usize = 1000;

/// Whatever went wrong inside a store. Callers only learn that it did.
pub(crate) type Fault = Box<dyn Error + Send + Sync>;

/// Queries that are to run on a connection.
pub(crate) type Work =
    Box<dyn FnOnce(&mut Db<'_>) -> Result<novo_primitives::Erased, Fault> + Send>;

pub(crate) enum Connection<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

pub(crate) struct Db<'a> {
    pub(crate) connection: Connection<'a>,
    pub(crate) context: &'a Context,
}

pub(crate) struct Context {
    pub(crate) ambient: Ambient,
    pub(crate) sealer: std::sync::OnceLock<Sealer>,
    pub(crate) organizations: KnownOrganizations,
}

impl Context {
    pub(crate) fn new(ambient: Ambient) -> Self {
        Self {
            ambient,
            sealer: std::sync::OnceLock::new(),
            organizations: KnownOrganizations::default(),
        }
    }
}

/// Runs a diesel query on whichever database this is: `sql!(db.load::<Row>(query))`. The query is
/// expanded once for each, so both type-check it.
macro_rules! sql {
    ($db:ident.first $(::<$row:ty>)? ($query:expr $(,)?)) => {
        $crate::db::sql!($db.get_result $(::<$row>)? ($crate::statements::first($query)))
    };
    ($db:ident.$method:ident $(::<$row:ty>)? ($query:expr $(,)?)) => {
        match &mut $db.connection {
            $crate::db::Connection::Sqlite(connection) => diesel::RunQueryDsl::$method $(::<$row>)? ($query, &mut **connection),
            $crate::db::Connection::Postgres(connection) => diesel::RunQueryDsl::$method $(::<$row>)? ($query, &mut **connection),
        }
    };
}

/// Loads a page of `$table`'s rows, newest first, for one organization. Each `filter` applies if
/// its value is `Some`.
///
/// Columns that can be large follow the table in brackets: `agents[config]`. Their sizes are read
/// first, so that rows beyond the page's bytes are never loaded.
macro_rules! page {
    ($db:ident, $table:ident $([$($large:ident),+])?, $row:ty, $organization:expr, $page:expr $(, $value:expr => $filter:expr)* $(,)?) => {
        $crate::db::page_by_key!($db, $table, $row, $page,
            $table::organization_id.eq($organization.to_string()),
            String: $page.cursor.map(|cursor| cursor.to_string()),
            [$($crate::db::bytes_of(&[$(<$table::$large as diesel::Column>::NAME),+]))?]
            $(, $value => $filter)*
        )
    };
}

/// [`page!`] for any table: `$is_own` selects the organization's rows, `$key` is the type of an id,
/// and `$bytes` gives a row's size.
macro_rules! page_by_key {
    ($db:ident, $table:ident, $row:ty, $page:expr, $is_own:expr, $key:ty: $cursor:expr, [$($bytes:expr)?] $(, $value:expr => $filter:expr)* $(,)?) => {{
        macro_rules! matching {
            ($selection:expr) => {{
                let mut query = $table::table
                    .filter($is_own)
                    .select($selection)
                    .order($table::id.desc())
                    .limit($page.rows_to_fetch())
                    .into_boxed();
                if let Some(cursor) = $cursor {
                    query = query.filter($table::id.lt(cursor));
                }
                $(if let Some(value) = $value {
                    query = query.filter($filter(value));
                })*
                query
            }};
        }
        loop {
            let left_out: Option<$key> = None $(.or({
                $page.first_left_out($crate::db::sql!($db.load(matching!(($table::id, $bytes))))?)
            }))?;
            let rows = $crate::db::sql!($db.load::<$row>({
                let query = matching!(<$row as diesel::SelectableHelper<_>>::as_select());
                match &left_out {
                    Some(id) => query.filter($table::id.gt(id)),
                    None => query,
                }
            }))?;
            // An empty page has no cursor, so start again if the rows that fitted have since gone.
            if left_out.is_none() || !rows.is_empty() {
                let mut page = $page.page_of(rows);
                page.has_more |= left_out.is_some();
                break page;
            }
        }
    }};
}

/// Inserts many rows the way that each database is quickest: SQLite reuses one prepared statement,
/// and PostgreSQL saves round trips.
macro_rules! insert_all {
    ($db:ident, $table:expr, $rows:expr) => {
        match &mut $db.connection {
            $crate::db::Connection::Sqlite(connection) => $rows.iter().try_for_each(|row| {
                diesel::insert_into($table).values(row).execute(&mut **connection).map(drop)
            }),
            $crate::db::Connection::Postgres(connection) => {
                $rows.chunks($crate::db::ROWS_PER_INSERT).try_for_each(|rows| {
                    diesel::insert_into($table).values(rows).execute(&mut **connection).map(drop)
                })
            }
        }
    };
}

pub(crate) use {insert_all, page, page_by_key, sql};

impl Db<'_> {
    /// The database's clock, which all nodes share.
    pub(crate) fn now(&mut self) -> Result<Timestamp, Fault> {
        let Connection::Postgres(connection) = &mut self.connection else {
            return Ok(self.context.ambient.now());
        };
        let micros = raw_sql::<BigInt>("(extract(epoch FROM clock_timestamp()) * 1000000)::bigint");
        Ok(time(diesel::RunQueryDsl::get_result(diesel::select(micros), &mut **connection)?))
    }

    /// Runs `work` in a transaction, or in a savepoint inside one. Its changes are kept only if it
    /// neither fails nor refuses.
    pub(crate) fn atomically<T, R>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Result<T, R>, Fault>,
    ) -> Result<Result<T, R>, Fault> {
        type Sqlite = <SqliteConnection as diesel::Connection>::TransactionManager;
        type Postgres = <PgConnection as diesel::Connection>::TransactionManager;
        macro_rules! step {
            ($method:ident) => {
                match &mut self.connection {
                    Connection::Sqlite(connection) => Sqlite::$method(&mut **connection),
                    Connection::Postgres(connection) => Postgres::$method(&mut **connection),
                }
            };
        }
        step!(begin_transaction)?;
        let result = work(self);
        let ended = if matches!(result, Ok(Ok(_))) {
            step!(commit_transaction)
        } else {
            step!(rollback_transaction)
        };
        result.and_then(|result| ended.map(|()| result).map_err(Fault::from))
    }
}

/// A partial index is only used by a query that spells out its condition.
pub(crate) fn index_condition(condition: &'static str) -> SqlLiteral<Bool> {
    raw_sql(condition)
}

/// The bytes that a row holds in `columns`. Neither database reads a value to measure it.
pub(crate) fn bytes_of(columns: &[&str]) -> SqlLiteral<BigInt> {
    let sizes = columns.iter().map(|column| format!("coalesce(octet_length({column}), 0)"));
    raw_sql(&format!("CAST({} AS BIGINT)", sizes.collect::<Vec<_>>().join(" + ")))
}

pub(crate) fn time(micros: i64) -> Timestamp {
    Timestamp::from_unix_micros(micros)
}

pub(crate) fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

pub(crate) fn parse<T: FromStr<Err: Into<Fault>>>(
    text: Option<String>,
) -> Result<Option<T>, Fault> {
    text.map(|text| text.parse().map_err(Into::into)).transpose()
}

pub(crate) fn from_json<T: DeserializeOwned>(json: Option<String>) -> Result<Option<T>, Fault> {
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

/// Turns a row, if there is one, into its domain type.
pub(crate) fn one<R, T: TryFrom<R, Error = Fault>>(
    row: diesel::QueryResult<R>,
) -> Result<Option<T>, Fault> {
    diesel::OptionalExtension::optional(row)?.map(T::try_from).transpose()
}

/// Turns a page of rows into their domain type.
pub(crate) fn page_of<R, T: TryFrom<R, Error = Fault>>(rows: Page<R>) -> Result<Page<T>, Fault> {
    rows.try_map(T::try_from)
}
