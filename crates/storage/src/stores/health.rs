use async_trait::async_trait;
use diesel::prelude::*;
use novo_runtime::HealthStore;

use super::{Stored, journal::is_undecided};
use crate::{Storage, db::sql, schema::actions};

#[expect(clippy::redundant_closure_for_method_calls, reason = "a path would fix the lifetime")]
#[async_trait]
impl HealthStore for Storage {
    async fn has_current_master_key(&self) -> Stored<bool> {
        self.read(|db| db.has_current_master_key()).await
    }

    async fn are_writes_held(&self) -> Stored<bool> {
        self.read(|db| db.are_writes_held()).await
    }

    async fn count_undecided(&self) -> Stored<i64> {
        self.read(|db| {
            let is_over = actions::outcome
                .is_not_null()
                .or(actions::send_deadline.lt(db.now()?.unix_micros()));
            Ok(sql!(db.get_result(actions::table.filter(is_undecided()).filter(is_over).count()))?)
        })
        .await
    }
}
