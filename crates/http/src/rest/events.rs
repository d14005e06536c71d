use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header::ACCEPT},
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use futures_util::{StreamExt, stream::BoxStream};
use novo_primitives::InvalidField;
use novo_runtime::{Event, Gateway, GatewayError};

use crate::{
    ApiError,
    extract::{Listing, OfRun},
    openapi::{Describe, Operation},
    reply::List,
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    let summary = "Follow a run's events, or list them with `Accept: application/json`";
    Routes::default().add("GET /v1/runs/{id}/events", "runs.events", summary, events)
}

enum Events {
    Listed(Json<List<Event>>),
    Streamed(BoxStream<'static, Result<Event, GatewayError>>),
}

impl Describe for Events {
    fn describe(operation: &mut Operation<'_>) {
        operation.parameter("header", "Last-Event-ID", &serde_json::json!({"type": "string"}));
        operation.responds::<String>("200", "text/event-stream");
        operation.responds::<List<Event>>("200", "application/json");
    }
}

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        match self {
            Self::Listed(list) => list.into_response(),
            // A failure breaks the stream off, and the client resumes with `Last-Event-ID`.
            Self::Streamed(events) => {
                let frames = events.map(|event| {
                    let event = event.map_err(axum::Error::new)?;
                    sse::Event::default()
                        .id(event.id.to_string())
                        .event(&event.kind)
                        .json_data(&event)
                });
                Sse::new(frames).keep_alive(KeepAlive::default()).into_response()
            }
        }
    }
}

async fn events(
    State(gateway): State<Gateway>,
    OfRun(access): OfRun,
    Listing(mut page, _): Listing<u32>,
    headers: HeaderMap,
) -> Result<Events, ApiError> {
    let header =
        |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let last_seen = header("last-event-id");
    if !last_seen.is_empty() {
        page.cursor = Some(
            last_seen
                .parse()
                .map_err(|_| InvalidField::new("Last-Event-ID", "send the id of an event"))?,
        );
    }
    let accepted = header(ACCEPT.as_str());
    Ok(if accepted.contains("application/json") && !accepted.contains("text/event-stream") {
        Events::Listed(List::of(gateway.records().events(&access, page).await?, |event| event.id))
    } else {
        Events::Streamed(gateway.records().follow_events(access, page.cursor.unwrap_or(0))?.boxed())
    })
}
