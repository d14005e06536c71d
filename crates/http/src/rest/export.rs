use axum::{
    body::Body,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use novo_runtime::{AuditEntry, AuditFilter, Gateway, TooManyStreams};

use crate::{
    ApiError,
    extract::{AsAdmin, Query},
    openapi::{Describe, Operation},
    routes::Routes,
};

const JSON_LINES: &str = "application/x-ndjson";

pub(super) fn routes() -> Routes {
    let summary = "Stream the audit trail as JSON Lines, newest first";
    Routes::default().add("GET /v1/audit/export", "audit.export", summary, export)
}

impl From<TooManyStreams> for ApiError {
    fn from(refusal: TooManyStreams) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "too_many_streams", refusal)
    }
}

struct Lines(Body);

impl Describe for Lines {
    fn describe(operation: &mut Operation<'_>) {
        operation.responds::<String>("200", JSON_LINES);
    }
}

impl IntoResponse for Lines {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, JSON_LINES)], self.0).into_response()
    }
}

/// A failure after the first page breaks the reply off, so that a part never passes for the whole.
async fn export(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Query(filter): Query<AuditFilter>,
) -> Result<Lines, ApiError> {
    let mut pages = gateway.records().export_audit(admin, filter)?.boxed();
    let first = pages.try_next().await?;
    let chunks = stream::iter(first.map(Ok)).chain(pages).map_ok(|page| lines(&page));
    Ok(Lines(Body::from_stream(chunks)))
}

fn lines(entries: &[AuditEntry]) -> Vec<u8> {
    let mut lines = Vec::new();
    for entry in entries {
        serde_json::to_writer(&mut lines, entry).expect("entries are plain JSON data");
        lines.push(b'\n');
    }
    lines
}
