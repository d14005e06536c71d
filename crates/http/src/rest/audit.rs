use axum::extract::State;
use novo_primitives::{AuditId, Timestamp};
use novo_runtime::{AuditEntry, AuditFilter, Gateway, Usage, UsageCursor};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    extract::{AsAdmin, Listing, Query},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/audit", "audit.list", "List calls, refusals, decisions and changes", list)
        .add("GET /v1/usage", "usage.list", "Count calls by day, agent and tool", usage)
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, filter): Listing<AuditId, AuditFilter>,
) -> Reply<List<AuditEntry>> {
    Ok(List::of(gateway.records().audit(&admin, filter, page).await?, |entry| entry.id))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Period {
    /// Left out, 30 days before `until`.
    since: Option<Timestamp>,
    /// Left out, now.
    until: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    cursor: Option<UsageCursor>,
}

async fn usage(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Query(period): Query<Period>,
) -> Reply<List<Usage>> {
    let usage = gateway.records().usage(&admin, period.since, period.until, period.cursor).await?;
    Ok(List::of(usage, UsageCursor::at))
}
