//! The idempotency keys of requests that create something.

use std::time::Duration;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::OrganizationId;
use novo_runtime::{CreationRecord, CreationStore};
use novo_signing::Digest;

use super::Stored;
use crate::{Storage, db::sql};

diesel::table! {
    creations (organization_id, digest) {
        organization_id -> Text,
        digest -> Text,
        request -> Text,
        outcome -> Nullable<Text>,
        expires_at -> BigInt,
    }
}

fn creation_row(
    organization: OrganizationId,
    key: Digest,
) -> diesel::dsl::Find<creations::table, (String, String)> {
    creations::table.find((organization.to_string(), key.to_string()))
}

#[async_trait]
impl CreationStore for Storage {
    async fn begin_creation(
        &self,
        organization: OrganizationId,
        key: Digest,
        request: Digest,
        life: Duration,
    ) -> Stored<Option<CreationRecord>> {
        self.write(move |db| {
            let now = db.now()?;
            let old = creations::table.filter(creations::expires_at.le(now.unix_micros()));
            sql!(db.execute(diesel::delete(old)))?;
            let row = (
                creations::organization_id.eq(organization.to_string()),
                creations::digest.eq(key.to_string()),
                creations::request.eq(request.to_string()),
                creations::expires_at.eq((now + life).unix_micros()),
            );
            let insert = diesel::insert_into(creations::table);
            if sql!(db.execute(insert.values(row).on_conflict_do_nothing()))? == 1 {
                return Ok(None);
            }
            let first =
                creation_row(organization, key).select((creations::request, creations::outcome));
            // If it has just been freed, the caller waits and asks again.
            Ok(Some(match sql!(db.first::<(String, Option<String>)>(first)).optional()? {
                Some((request, outcome)) => CreationRecord { request: request.parse()?, outcome },
                None => CreationRecord { request, outcome: None },
            }))
        })
        .await
    }

    async fn end_creation(
        &self,
        organization: OrganizationId,
        key: Digest,
        outcome: Option<String>,
    ) -> Stored<()> {
        self.write(move |db| {
            let row = creation_row(organization, key);
            match outcome {
                Some(outcome) => {
                    sql!(db.execute(diesel::update(row).set(creations::outcome.eq(outcome))))
                }
                None => sql!(db.execute(diesel::delete(row))),
            }?;
            Ok(())
        })
        .await
    }
}
