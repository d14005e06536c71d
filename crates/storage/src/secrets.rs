//! Every secret lives in this one table, sealed, so that one pass can rotate the master key.

use diesel::prelude::*;
use novo_primitives::{SecretString, StoreError};
use novo_signing::{MasterKey, Sealer};

use crate::{
    OpenError, Storage,
    db::{Connection, Db, Fault, sql},
    schema::secrets,
};

/// Holds nothing. That it opens shows that the master key is the right one.
const KEY_CHECK: &str = "master-key-check";

impl Storage {
    /// Whether some master key has been used with this database.
    pub async fn has_master_key(&self) -> Result<bool, StoreError> {
        self.read(|db| Ok(db.sealed(KEY_CHECK)?.is_some())).await
    }

    /// Opens the secrets. The first key that a database sees is its key.
    pub async fn unlock(&self, master_key: &MasterKey) -> Result<(), OpenError> {
        let sealer = Sealer::new(master_key, self.context().ambient.clone());
        let row =
            (secrets::place.eq(KEY_CHECK), secrets::sealed.eq(sealer.seal(KEY_CHECK, &"".into())));
        let check = self.write(move |db| {
            sql!(db.execute(
                diesel::insert_into(secrets::table).values(&row).on_conflict_do_nothing()
            ))?;
            db.sealed(KEY_CHECK)
        });
        let check = check.await.map_err(Fault::from)?.unwrap_or_default();
        sealer.unseal(KEY_CHECK, &check).map_err(|_| OpenError::WrongMasterKey)?;
        self.context().sealer.get_or_init(|| sealer);
        Ok(())
    }

    /// Seals every secret under `new`, in one transaction. From then on each handle that was
    /// unlocked with the old key, this one included, can neither read nor store a secret.
    pub async fn rotate_master_key(&self, new: &MasterKey) -> Result<(), StoreError> {
        let new = Sealer::new(new, self.context().ambient.clone());
        self.write(move |db| {
            // First, and by a write: this waits for those who are storing a secret, and then keeps
            // them out, so the list below is complete.
            let check = diesel::update(secrets::table.find(KEY_CHECK));
            sql!(db.execute(check.set(secrets::sealed.eq(secrets::sealed))))?;
            for place in sql!(db.load::<String>(secrets::table.select(secrets::place)))? {
                if let Some(secret) = db.secret(&place)? {
                    let resealed = secrets::sealed.eq(new.seal(&place, &secret));
                    sql!(db.execute(diesel::update(secrets::table.find(&place)).set(resealed)))?;
                }
            }
            Ok(())
        })
        .await
    }
}

/// A place names its owner, as in `ORGANIZATION/RESOURCE`. A value opens nowhere else.
impl Db<'_> {
    pub(crate) fn put_secret(&mut self, place: &str, secret: &SecretString) -> Result<(), Fault> {
        self.keep_master_key()?;
        let value = secrets::sealed.eq(self.sealer()?.seal(place, secret));
        let row = (secrets::place.eq(place), &value);
        sql!(
            self.execute(
                diesel::insert_into(secrets::table)
                    .values(row)
                    .on_conflict(secrets::place)
                    .do_update()
                    .set(value.clone())
            )
        )?;
        Ok(())
    }

    pub(crate) fn secret(&mut self, place: &str) -> Result<Option<SecretString>, Fault> {
        self.sealed(place)?.map(|sealed| Ok(self.sealer()?.unseal(place, &sealed)?)).transpose()
    }

    pub(crate) fn delete_secret(&mut self, place: &str) -> Result<(), Fault> {
        sql!(self.execute(diesel::delete(secrets::table.find(place))))?;
        Ok(())
    }

    /// None if the database has seen no key yet.
    pub(crate) fn is_sealed_by(&mut self, sealer: &Sealer) -> Result<Option<bool>, Fault> {
        Ok(self.sealed(KEY_CHECK)?.map(|check| sealer.unseal(KEY_CHECK, &check).is_ok()))
    }

    pub(crate) fn has_current_master_key(&mut self) -> Result<bool, Fault> {
        let context = self.context;
        let Some(sealer) = context.sealer.get() else { return Ok(false) };
        Ok(self.is_sealed_by(sealer)? == Some(true))
    }

    /// Fails if the master key has been rotated, and holds off a rotation until this transaction
    /// ends. SQLite has one writer at a time, so it needs no lock.
    fn keep_master_key(&mut self) -> Result<(), Fault> {
        if let Connection::Postgres(connection) = &mut self.connection {
            secrets::table
                .find(KEY_CHECK)
                .select(secrets::place)
                .for_share()
                .execute(&mut **connection)?;
        }
        if self.has_current_master_key()? { Ok(()) } else { Err(OpenError::WrongMasterKey.into()) }
    }

    fn sealed(&mut self, place: &str) -> Result<Option<Vec<u8>>, Fault> {
        Ok(sql!(self.first(secrets::table.find(place).select(secrets::sealed))).optional()?)
    }

    fn sealer(&self) -> Result<&Sealer, Fault> {
        Ok(self.context.sealer.get().ok_or("the storage has not been unlocked")?)
    }
}
