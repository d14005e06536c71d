//! Reads a request's body, within its limits and its caller's share of the node's memory.

use std::time::Duration;

use axum::{
    body::{Body, Bytes, HttpBody},
    http::StatusCode,
};
use http_body_util::BodyExt;
use novo_primitives::{JsonRefusal, MAX_JSON_VALUES, count_json_values};
use novo_runtime::{BodyRoom, Gateway, NoRoom, Principal};
use tokio::time::{Instant, timeout_at};

use crate::ApiError;

/// Room for the largest public API descriptions, sent as text inside JSON.
const MAX_BODY_BYTES: usize = 32 * 1024 * 1024;
/// How long a client may take to send its body, apart from any wait for room.
const BODY_TIMEOUT: Duration = Duration::from_mins(1);

/// A whole body, and the room that it takes. Keep the room while anything made from the body lives.
pub struct Received {
    pub bytes: Bytes,
    pub room: BodyRoom,
}

/// Reads a body as bytes. Without a `caller`, it takes the room of those who have proved nothing.
pub async fn read(
    gateway: &Gateway,
    caller: Option<&Principal>,
    body: Body,
) -> Result<Received, ApiError> {
    let declared = body.size_hint().exact().map(|bytes| bytes.try_into().unwrap_or(usize::MAX));
    let mut reader = Reader { body, time_left: BODY_TIMEOUT };
    let (mut bytes, mut room) = (Vec::new(), BodyRoom::default());
    let is_small = declared.is_none_or(|bytes| bytes <= BodyRoom::FREE_BYTES)
        && reader.read_up_to(BodyRoom::FREE_BYTES, |data| bytes.extend_from_slice(data)).await?;
    if !is_small {
        // All of the room is taken at once, or bodies that are half read could wait for each other.
        let needed = declared.unwrap_or(MAX_BODY_BYTES);
        let taken = if needed > MAX_BODY_BYTES {
            Err(too_large())
        } else {
            room.take_bytes(gateway, caller, needed).await.map_err(ApiError::from)
        };
        if let Err(refusal) = taken {
            // A client that is still sending would see a broken connection instead of the answer.
            let _ = reader.read_up_to(MAX_BODY_BYTES, |_| {}).await;
            return Err(refusal);
        }
        let rest = MAX_BODY_BYTES.saturating_sub(bytes.len());
        bytes.reserve_exact(declared.unwrap_or(0));
        if !reader.read_up_to(rest, |data| bytes.extend_from_slice(data)).await?
            || bytes.len() > MAX_BODY_BYTES
        {
            return Err(too_large());
        }
        room.keep_bytes(bytes.len());
    }
    Ok(Received { bytes: bytes.into(), room })
}

/// Reads a body that is about to be parsed as JSON, and takes room for its values too.
pub async fn read_json(
    gateway: &Gateway,
    caller: Option<&Principal>,
    body: Body,
) -> Result<Received, ApiError> {
    let mut received = read(gateway, caller, body).await?;
    let values =
        count_json_values(&received.bytes, MAX_JSON_VALUES).map_err(|refusal| match refusal {
            JsonRefusal::TooManyValues(most) => ApiError::body_too_large(format!(
                "a body may have {most} JSON values at most. Send fewer in each request"
            )),
            JsonRefusal::ReservedKey => ApiError::invalid_request(refusal.to_string()),
        })?;
    received.room.take_values(gateway, caller, values).await?;
    Ok(received)
}

struct Reader {
    body: Body,
    time_left: Duration,
}

impl Reader {
    /// Hands the data to `keep`. False if it stopped because more than `limit` bytes had come.
    async fn read_up_to(
        &mut self,
        limit: usize,
        mut keep: impl FnMut(&[u8]),
    ) -> Result<bool, ApiError> {
        let reading = async {
            let mut count = 0;
            while let Some(frame) = self.body.frame().await {
                let frame = frame.map_err(|fault| {
                    ApiError::invalid_request(format!("the body broke off: {fault}"))
                })?;
                let data = frame.data_ref().map_or(&[][..], |data| data);
                keep(data);
                count += data.len();
                if count > limit {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        let deadline = Instant::now() + self.time_left;
        let outcome = timeout_at(deadline, reading).await;
        self.time_left = deadline.saturating_duration_since(Instant::now());
        let message = "the body took over a minute to arrive";
        outcome
            .map_err(|_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", message))?
    }
}

fn too_large() -> ApiError {
    ApiError::body_too_large(format!("a body may have {MAX_BODY_BYTES} bytes at most"))
}

impl From<NoRoom> for ApiError {
    fn from(refusal: NoRoom) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "too_many_large_requests", refusal)
    }
}
