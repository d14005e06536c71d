//! Copies of the database, and the hold that keeps an old journal from letting a write repeat.

use std::{fs::File, path::Path};

use diesel::{connection::SimpleConnection, prelude::*, sql_types::Text};
use novo_primitives::{Ambient, StoreError};
use novo_runtime::ApprovalStatus;
use novo_signing::{MasterKey, Sealer};

use crate::{
    OpenError, Storage,
    db::{Connection, Context, Db, Fault, sql},
    schema::{approvals, restores, standing_approvals, threads},
    sqlite::{self, Connector},
    storage::is_behind,
};

/// Copies a SQLite database, which may be in use, as it was at one moment. The copy holds all
/// writes, so it is safe however it is put back. Given a `master_key`, as for a restore, the
/// copy is brought up to date and the key must open it. Otherwise it keeps its schema, so that the
/// version which wrote the database can restore it.
///
/// The copy is a file without a name on the file system of `folder`, so nothing is left of it if
/// the process is killed. This blocks until the copy is made.
pub fn copy_sqlite(
    from: &Path,
    folder: &Path,
    master_key: Option<&MasterKey>,
    ambient: Ambient,
) -> Result<File, OpenError> {
    let copy = || {
        // SQLite would create it.
        from.metadata()?;
        let (file, mut connection) = unnamed_database(folder)?;
        copy_tables(from, &mut connection)?;
        connection
            .batch_execute("SELECT 1 FROM organizations, actions LIMIT 0")
            .map_err(|_| "it is not a database of Novo's")?;
        let context = Context::new(ambient.clone());
        if is_behind(&mut connection, &sqlite::MIGRATIONS)? && master_key.is_some() {
            sqlite::update_schema(&mut connection, &context, &|| false)?;
        }
        let mut db = Db { connection: Connection::Sqlite(&mut connection), context: &context };
        if let Some(key) = master_key
            && db.is_sealed_by(&Sealer::new(key, ambient))? == Some(false)
        {
            return Err(OpenError::WrongMasterKey.into());
        }
        db.hold_writes().map(|()| file)
    };
    Ok(copy()?)
}

/// SQLite opens only what has a name, so the file has one while it is still empty. It gets no
/// journal, which would have a name too: a copy that fails is thrown away whole.
fn unnamed_database(folder: &Path) -> Result<(File, SqliteConnection), Fault> {
    let named = tempfile::NamedTempFile::new_in(folder)
        .map_err(|error| format!("cannot write in {}: {}", folder.display(), error.kind()))?;
    let mut connection = Connector::new(named.path())?.open()?;
    connection.batch_execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    Ok((named.into_file(), connection))
}

#[derive(QueryableByName)]
struct SchemaEntry {
    #[diesel(sql_type = Text)]
    kind: String,
    #[diesel(sql_type = Text)]
    name: String,
    #[diesel(sql_type = Text)]
    definition: String,
}

/// Does what `VACUUM INTO` does, into a database that is already open. With the indexes in place
/// first, SQLite copies them too instead of sorting in memory.
fn copy_tables(from: &Path, to: &mut SqliteConnection) -> Result<(), Fault> {
    const SCHEMA: &str = "SELECT type AS kind, name, sql AS definition FROM source.sqlite_schema \
        WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' ORDER BY type <> 'table'";
    let source = Connector::new(from)?;
    diesel::sql_query("ATTACH ? AS source").bind::<Text, _>(source.path()).execute(to)?;
    diesel::Connection::transaction(to, |to| {
        let schema: Vec<SchemaEntry> = diesel::sql_query(SCHEMA).load(to)?;
        let (triggers, others): (Vec<_>, Vec<_>) =
            schema.iter().partition(|entry| entry.kind == "trigger");
        others.iter().try_for_each(|entry| to.batch_execute(&entry.definition))?;
        for table in others.iter().filter(|entry| entry.kind == "table") {
            let name = format!("\"{}\"", table.name.replace('"', "\"\""));
            to.batch_execute(&format!("INSERT INTO main.{name} SELECT * FROM source.{name}"))?;
        }
        triggers.iter().try_for_each(|entry| to.batch_execute(&entry.definition))
    })?;
    Ok(to.batch_execute("DETACH source")?)
}

impl Storage {
    /// Declares that the database was put back from a backup. No write is claimed from now on.
    #[expect(clippy::redundant_closure_for_method_calls, reason = "a path would fix the lifetime")]
    pub async fn hold_writes(&self) -> Result<(), StoreError> {
        self.write(|db| db.hold_writes()).await
    }

    /// False if no restore was waiting.
    pub async fn release_writes(&self) -> Result<bool, StoreError> {
        self.write(|db| Ok(sql!(db.execute(diesel::delete(restores::table)))? > 0)).await
    }
}

impl Db<'_> {
    /// Since the backup, any open approval may have been used, denied or withdrawn, any thread may
    /// have read something private, and any session, link or token may have ended. So all three are assumed.
    fn hold_writes(&mut self) -> Result<(), Fault> {
        let row = restores::held_at.eq(self.now()?.unix_micros());
        sql!(self.execute(diesel::insert_into(restores::table).values(row)))?;
        let expired = approvals::status.eq(ApprovalStatus::Expired.to_string());
        let open = approvals::table.filter(crate::stores::is_undone_approval());
        sql!(self.execute(diesel::update(open).set(expired)))?;
        let untouched = threads::table.filter(threads::has_read_private.eq(false));
        sql!(self.execute(diesel::update(untouched).set(threads::has_read_private.eq(true))))?;
        // A database of version 0.1 has neither of these.
        if self.has_table("standing_approvals")? {
            sql!(self.execute(diesel::delete(standing_approvals::table)))?;
            self.revoke_every_token()?;
        }
        self.end_every_sign_in()
    }

    pub(crate) fn are_writes_held(&mut self) -> Result<bool, Fault> {
        Ok(sql!(self.get_result(diesel::select(is_held())))?)
    }
}

/// For use inside other queries, where it saves a round trip.
#[diesel::dsl::auto_type]
pub(crate) fn is_held() -> _ {
    diesel::dsl::exists(restores::table.select(restores::held_at))
}
