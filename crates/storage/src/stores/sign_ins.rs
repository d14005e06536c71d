use std::time::Duration;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::OrganizationId;
use novo_runtime::{Actor, SignInRecord, SignInStore};
use novo_signing::Digest;

use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, one, sql},
};

diesel::table! {
    operator_links (digest) {
        digest -> Text,
        expires_at -> BigInt,
    }
}

diesel::table! {
    sign_ins (digest) {
        digest -> Text,
        organization_id -> Text,
        holder_id -> Text,
        is_operator -> Bool,
        expires_at -> BigInt,
    }
}

#[derive(Queryable, Insertable)]
#[diesel(table_name = sign_ins)]
struct SignInRow {
    digest: String,
    organization_id: String,
    holder_id: String,
    is_operator: bool,
    expires_at: i64,
}

impl TryFrom<SignInRow> for SignInRecord {
    type Error = Fault;

    fn try_from(row: SignInRow) -> Result<Self, Fault> {
        Ok(Self {
            organization: row.organization_id.parse()?,
            holder: serde_json::from_value(row.holder_id.into())?,
            is_operator: row.is_operator,
        })
    }
}

impl Db<'_> {
    pub(crate) fn end_every_sign_in(&mut self) -> Result<(), Fault> {
        sql!(self.execute(diesel::delete(operator_links::table)))?;
        Ok(sql!(self.execute(diesel::delete(sign_ins::table))).map(drop)?)
    }

    pub(super) fn end_sign_ins(
        &mut self,
        organization: OrganizationId,
        holder: Actor,
    ) -> Result<(), Fault> {
        let theirs = sign_ins::table
            .filter(sign_ins::organization_id.eq(organization.to_string()))
            .filter(sign_ins::holder_id.eq(holder.to_string()));
        Ok(sql!(self.execute(diesel::delete(theirs))).map(drop)?)
    }
}

#[async_trait]
impl SignInStore for Storage {
    async fn insert_link(&self, digest: Digest, life: Duration) -> Stored<()> {
        use operator_links::{expires_at, table};
        self.write(move |db| {
            let now = db.now()?;
            sql!(db.execute(diesel::delete(table.filter(expires_at.le(now.unix_micros())))))?;
            let row = (
                operator_links::digest.eq(digest.to_string()),
                expires_at.eq((now + life).unix_micros()),
            );
            Ok(sql!(db.execute(diesel::insert_into(table).values(row))).map(drop)?)
        })
        .await
    }

    async fn spend_link(&self, digest: Digest) -> Stored<bool> {
        use operator_links::{expires_at, table};
        self.write(move |db| {
            let live =
                table.find(digest.to_string()).filter(expires_at.gt(db.now()?.unix_micros()));
            let was_live = sql!(db.execute(diesel::delete(live)))? == 1;
            if was_live {
                sql!(db.execute(diesel::delete(table)))?;
            }
            Ok(was_live)
        })
        .await
    }

    async fn insert_sign_in(
        &self,
        digest: Digest,
        record: SignInRecord,
        life: Duration,
    ) -> Stored<()> {
        self.write(move |db| {
            let now = db.now()?;
            let expired = sign_ins::table.filter(sign_ins::expires_at.le(now.unix_micros()));
            sql!(db.execute(diesel::delete(expired)))?;
            let row = SignInRow {
                digest: digest.to_string(),
                organization_id: record.organization.to_string(),
                holder_id: record.holder.to_string(),
                is_operator: record.is_operator,
                expires_at: (now + life).unix_micros(),
            };
            Ok(sql!(db.execute(diesel::insert_into(sign_ins::table).values(row))).map(drop)?)
        })
        .await
    }

    async fn sign_in(&self, digest: Digest) -> Stored<Option<SignInRecord>> {
        self.read(move |db| {
            let is_live = sign_ins::expires_at.gt(db.now()?.unix_micros());
            one(sql!(
                db.first::<SignInRow>(sign_ins::table.find(digest.to_string()).filter(is_live))
            ))
        })
        .await
    }

    async fn delete_sign_in(&self, digest: Digest) -> Stored<()> {
        let row = sign_ins::table.find(digest.to_string());
        self.write(move |db| Ok(sql!(db.execute(diesel::delete(row))).map(drop)?)).await
    }
}
