mod csv;

use axum::{
    body::Body,
    extract::State,
    http::{
        StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use novo_runtime::{Admin, AuditEntry, AuditFilter, Gateway, GatewayError, TooManyStreams};

use crate::{
    ApiError,
    extract::{AsAdmin, Query},
    openapi::{Describe, Operation},
    routes::Routes,
};

const JSON_LINES: &str = "application/x-ndjson";

pub(super) fn routes() -> Routes {
    let summary = "Stream the audit trail as JSON Lines, newest first";
    Routes::default().add("GET /v1/audit/export", "audit.export", summary, export).add(
        "GET /v1/audit/export/csv",
        "audit.exportCsv",
        "Stream the audit trail as a table for spreadsheets, newest first",
        export_csv,
    )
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

struct Table(Body);

impl Describe for Table {
    fn describe(operation: &mut Operation<'_>) {
        operation.responds::<String>("200", "text/csv");
    }
}

impl IntoResponse for Table {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_TYPE, "text/csv; charset=utf-8"),
            (CONTENT_DISPOSITION, "attachment; filename=\"audit.csv\""),
        ];
        (headers, self.0).into_response()
    }
}

async fn export(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Query(filter): Query<AuditFilter>,
) -> Result<Lines, ApiError> {
    let chunks = pages(&gateway, admin, filter).await?.map_ok(|page| lines(&page));
    Ok(Lines(Body::from_stream(chunks)))
}

async fn export_csv(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Query(filter): Query<AuditFilter>,
) -> Result<Table, ApiError> {
    let pages = pages(&gateway, admin, filter).await?;
    let rows = pages.and_then(move |page| csv::rows(gateway.clone(), admin, page));
    Ok(Table(Body::from_stream(stream::iter([Ok(csv::heading())]).chain(rows))))
}

/// A failure after the first page breaks the reply off, so that a part never passes for the whole.
async fn pages(
    gateway: &Gateway,
    admin: Admin,
    filter: AuditFilter,
) -> Result<impl Stream<Item = Result<Vec<AuditEntry>, GatewayError>> + use<>, ApiError> {
    let mut pages = gateway.records().export_audit(admin, filter)?.boxed();
    let first = pages.try_next().await?;
    Ok(stream::iter(first.map(Ok)).chain(pages))
}

fn lines(entries: &[AuditEntry]) -> Vec<u8> {
    let mut lines = Vec::new();
    for entry in entries {
        serde_json::to_writer(&mut lines, entry).expect("entries are plain JSON data");
        lines.push(b'\n');
    }
    lines
}
