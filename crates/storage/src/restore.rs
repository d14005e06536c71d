//! Copies of the database, and the hold that keeps an old journal from letting a write repeat.

use std::path::Path;

use diesel::{connection::SimpleConnection, prelude::*, sql_types::Text};
use novo_primitives::{Ambient, StoreError};
use novo_runtime::ApprovalStatus;
use novo_signing::{MasterKey, Sealer};

use crate::{
    OpenError, Storage,
    db::{Connection, Context, Db, Fault, sql},
    schema::{approvals, restores, threads},
    sqlite::{self, Connector},
};

/// Copies a SQLite database, which may be in use, as it was at one moment. The copy holds all
/// writes, so it is safe however it is put back. Given a `master_key`, it must open the copy.
///
/// `to` must be empty or absent. This blocks until the copy is made.
pub fn copy_sqlite(
    from: &Path,
    to: &Path,
    master_key: Option<&MasterKey>,
    ambient: Ambient,
) -> Result<(), OpenError> {
    let copy = || {
        // SQLite would create it.
        from.metadata()?;
        let target = Connector::new(to)?;
        diesel::sql_query("VACUUM INTO ?")
            .bind::<Text, _>(target.path())
            .execute(&mut Connector::new(from)?.open()?)?;

        let mut connection = target.open()?;
        connection
            .batch_execute("SELECT 1 FROM organizations, actions LIMIT 0")
            .map_err(|_| "it is not a database of Novo's")?;
        sqlite::update_schema(&mut connection)?;
        let context = Context { ambient: ambient.clone(), sealer: std::sync::OnceLock::new() };
        let mut db = Db { connection: Connection::Sqlite(&mut connection), context: &context };
        if let Some(key) = master_key
            && db.is_sealed_by(&Sealer::new(key, ambient))? == Some(false)
        {
            return Err(OpenError::WrongMasterKey.into());
        }
        db.hold_writes()
    };
    Ok(copy()?)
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
    /// Since the backup, any open approval may have been used or denied, any thread may have read
    /// something private, and any session or link may have ended. So all three are assumed.
    fn hold_writes(&mut self) -> Result<(), Fault> {
        let row = restores::held_at.eq(self.now()?.unix_micros());
        sql!(self.execute(diesel::insert_into(restores::table).values(row)))?;
        let expired = approvals::status.eq(ApprovalStatus::Expired.to_string());
        let open = approvals::table.filter(crate::stores::is_undone_approval());
        sql!(self.execute(diesel::update(open).set(expired)))?;
        let untouched = threads::table.filter(threads::has_read_private.eq(false));
        sql!(self.execute(diesel::update(untouched).set(threads::has_read_private.eq(true))))?;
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
