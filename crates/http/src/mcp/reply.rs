//! Answers a `tools/call`: a quick one with plain JSON, and a slow one with an event stream, since
//! most clients give up on a call that is silent for a minute.

use std::{iter::once, pin::Pin, time::Duration};

use axum::{
    Json,
    response::{
        IntoResponse, Response,
        sse::{Event, Sse},
    },
};
use futures_util::{Stream, StreamExt, stream};
use novo_runtime::{CallStatus, GatewayError, ToolCall};
use novo_tools::{Media, MediaType};
use rmcp::model::{
    CallToolResult, ContentBlock, JsonRpcVersion2_0, ProgressToken, RequestId, ResourceContents,
};
use serde::Serialize;
use serde_json::json;
use tokio::time::timeout;

use super::{describe, revision::Revision};

/// How long a client hears nothing: before the headers of a slow call, and between its signs of life.
const MAX_SILENCE: Duration = Duration::from_secs(2);
/// Codex gives up after 300 s whatever it hears, and tells its model only that the call timed out.
const MAX_WAIT: Duration = Duration::from_secs(270);
const STILL_RUNNING: &str = "still_running: the call goes on. Repeat this exact call to wait for \
                             its result. It will not be run again.";

/// None if nobody waits for the call any more.
type Ended = Option<Result<ToolCall, GatewayError>>;

/// What the reply needs to know of the request.
pub(super) struct Envelope {
    pub(super) id: RequestId,
    pub(super) revision: Revision,
    pub(super) progress_token: Option<ProgressToken>,
}

#[derive(Serialize)]
struct ResultMessage {
    jsonrpc: JsonRpcVersion2_0,
    id: RequestId,
    result: CallToolResult,
}

impl Envelope {
    /// `call` is dropped if the client hangs up or must not wait any longer, which tells the
    /// gateway that nobody got the result.
    pub(super) async fn reply<F>(self, call: F) -> Response
    where
        F: Future<Output = Ended> + Send + 'static,
    {
        let mut call = Box::pin(async { timeout(MAX_WAIT, call).await.ok().flatten() });
        match timeout(MAX_SILENCE, &mut call).await {
            Ok(ended) => Json(self.result(ended)).into_response(),
            // The header keeps nginx from holding the events back.
            Err(_) => ([("x-accel-buffering", "no")], Sse::new(self.events(call))).into_response(),
        }
    }

    /// A sign of life at once and after each silence, and then the result.
    fn events<F>(self, call: Pin<Box<F>>) -> impl Stream<Item = Result<Event, axum::Error>>
    where
        F: Future<Output = Ended>,
    {
        let first = self.sign_of_life(1);
        let rest = stream::unfold(Some((self, call, 2)), |waiting| async move {
            let (envelope, mut call, count) = waiting?;
            Some(match timeout(MAX_SILENCE, &mut call).await {
                Ok(ended) => (Event::default().json_data(envelope.result(ended)), None),
                Err(_) => (envelope.sign_of_life(count), Some((envelope, call, count + 1))),
            })
        });
        stream::iter([first]).chain(rest)
    }

    /// The protocol allows progress only to a client that sent a token. Others get a comment.
    fn sign_of_life(&self, count: u64) -> Result<Event, axum::Error> {
        let Some(token) = &self.progress_token else { return Ok(Event::default().comment("")) };
        let params = json!({"progressToken": token, "progress": count});
        Event::default().json_data(
            json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}),
        )
    }

    /// One text part, then the media: some clients give a model only those, and others would give it the unfenced
    /// structured part instead.
    fn result(self, ended: Ended) -> ResultMessage {
        let error = |text: String| CallToolResult::error(vec![ContentBlock::text(text)]);
        let mut result = match ended {
            Some(Ok(call)) if call.status == CallStatus::Completed => {
                let media = call.media.into_iter().map(content);
                CallToolResult::success(once(ContentBlock::text(call.text)).chain(media).collect())
            }
            Some(Ok(call)) => error(call.text),
            Some(Err(refusal)) => error(describe(refusal)),
            None => error(STILL_RUNNING.to_owned()),
        };
        if self.revision == Revision::Handshake {
            result.result_type = None;
        }
        ResultMessage { jsonrpc: JsonRpcVersion2_0, id: self.id, result }
    }
}

fn content(Media { r#type: kind, mime_type, data, uri }: Media) -> ContentBlock {
    match kind {
        MediaType::Image => ContentBlock::image(data, mime_type),
        MediaType::Audio => ContentBlock::audio(data, mime_type),
        MediaType::Resource => ContentBlock::resource(
            ResourceContents::blob(data, uri.unwrap_or_default()).with_mime_type(mime_type),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_call_that_would_outlast_its_client_is_answered_first_and_told_how_to_go_on() {
        let started = tokio::time::Instant::now();
        let envelope = Envelope {
            id: RequestId::Number(1),
            revision: Revision::Handshake,
            progress_token: None,
        };
        let reply = envelope.reply(std::future::pending()).await;
        let events = axum::body::to_bytes(reply.into_body(), usize::MAX).await.unwrap();
        let events = String::from_utf8_lossy(&events);
        assert!(events.contains(STILL_RUNNING) && events.contains(r#""isError":true"#), "{events}");
        assert!(started.elapsed() < Duration::from_secs(280));
    }
}
