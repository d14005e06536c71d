//! Failures that a test injects.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::sync::watch;

use crate::{LoggedRequest, http::Reply};

/// A failure for the next request that matches. Pass it to [`GithubSim::inject`](crate::GithubSim::inject).
///
/// It acts once, and before the request is applied, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is injected"]
pub struct Fault {
    method: String,
    path: String,
    body_part: String,
    skip: usize,
    times: usize,
    pub(crate) after_applying: bool,
    pub(crate) effect: Effect,
    pub(crate) headers: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Status(u16),
    Answer(u16, Bytes),
    EchoToken(u16),
    PrimaryLimit(u32),
    SecondaryLimit(u16),
    DropConnection,
    CutBody,
    Silence,
    Delay(Duration),
    Hold,
}

impl Fault {
    /// Matches a method (`*` for any) and a path without its query. In the path, `*` stands for one
    /// segment and `**` for any number. The effect is a 500 until another is chosen.
    pub fn on(method: &str, path: &str) -> Self {
        Self {
            method: method.into(),
            path: path.into(),
            body_part: String::new(),
            skip: 0,
            times: 1,
            after_applying: false,
            effect: Effect::Status(500),
            headers: Vec::new(),
        }
    }

    /// Matches only requests whose body holds this text, such as a GraphQL field.
    pub fn body_containing(self, text: &str) -> Self {
        Self { body_part: text.into(), ..self }
    }

    /// Lets this many matching requests pass first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Acts on this many requests.
    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// Acts on every matching request until it is removed.
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    /// Applies the request first, so a write happens although its reply fails.
    pub fn after_applying(self) -> Self {
        Self { after_applying: true, ..self }
    }

    /// Answers with this status and an error body in GitHub's form.
    pub fn status(self, status: u16) -> Self {
        Self { effect: Effect::Status(status), ..self }
    }

    /// Answers with this status and exactly this body.
    pub fn answer(self, status: u16, body: impl Into<Bytes>) -> Self {
        Self { effect: Effect::Answer(status, body.into()), ..self }
    }

    /// Sets a header on the answer.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    /// Answers with this status and an error message that quotes the request's credential.
    pub fn echo_token(self, status: u16) -> Self {
        Self { effect: Effect::EchoToken(status), ..self }
    }

    /// Answers 403 with no budget left and a reset this many seconds ahead.
    pub fn primary_rate_limit(self, reset_in_seconds: u32) -> Self {
        Self { effect: Effect::PrimaryLimit(reset_in_seconds), ..self }
    }

    /// Answers with the secondary limit's message, as 403 or 429, and perhaps `retry-after`.
    pub fn secondary_rate_limit(self, status: u16, retry_after_seconds: Option<u32>) -> Self {
        let fault = Self { effect: Effect::SecondaryLimit(status), ..self };
        match retry_after_seconds {
            Some(seconds) => fault.header("retry-after", &seconds.to_string()),
            None => fault,
        }
    }

    /// Closes the connection without an answer.
    pub fn drop_connection(self) -> Self {
        Self { effect: Effect::DropConnection, ..self }
    }

    /// Applies the request, sends the headers and half of the body, and closes the connection.
    pub fn cut_body(self) -> Self {
        Self { effect: Effect::CutBody, after_applying: true, ..self }
    }

    /// Keeps the connection open and never answers.
    pub fn silence(self) -> Self {
        Self { effect: Effect::Silence, ..self }
    }

    /// Waits, then carries on, even if the client has left.
    pub fn delay(self, delay: Duration) -> Self {
        Self { effect: Effect::Delay(delay), ..self }
    }

    /// Waits for [`InjectedFault::release`], then carries on, even if the client has left.
    pub fn hold(self) -> Self {
        Self { effect: Effect::Hold, ..self }
    }
}

/// A fault at work. Dropping this handle leaves the fault in place.
#[derive(Clone, Debug)]
pub struct InjectedFault {
    pub(crate) fault: Arc<Fault>,
    progress: watch::Sender<Progress>,
}

#[derive(Debug, Default)]
struct Progress {
    matched: usize,
    hits: usize,
    released: bool,
}

impl InjectedFault {
    pub(crate) fn new(fault: Fault) -> Self {
        Self { fault: Arc::new(fault), progress: watch::Sender::default() }
    }

    /// How many requests have met the fault.
    pub fn hits(&self) -> usize {
        self.progress.borrow().hits
    }

    /// Waits until a request has met the fault. With `after_applying`, its write has then happened.
    pub async fn reached(&self) {
        self.reached_times(1).await;
    }

    /// Waits until this many requests have met the fault.
    pub async fn reached_times(&self, hits: usize) {
        drop(self.progress.subscribe().wait_for(|progress| progress.hits >= hits).await);
    }

    /// Lets held requests go on, and ends the fault.
    pub fn release(&self) {
        self.progress.send_modify(|progress| progress.released = true);
    }

    pub(crate) async fn released(&self) {
        drop(self.progress.subscribe().wait_for(|progress| progress.released).await);
    }

    pub(crate) fn count_hit(&self) {
        self.progress.send_modify(|progress| progress.hits += 1);
    }

    /// Whether the fault acts on this request, which then counts against `skip` and `times`.
    pub(crate) fn claims(&self, request: &LoggedRequest) -> bool {
        let fault = &self.fault;
        request.matches(&fault.method, &fault.path)
            && String::from_utf8_lossy(&request.body).contains(&fault.body_part)
            && self.progress.send_if_modified(|progress| {
                progress.matched += 1;
                let turn = progress.matched.saturating_sub(fault.skip);
                !progress.released && (1..=fault.times).contains(&turn)
            })
    }
}

pub(crate) fn secondary_limit(status: u16) -> Reply {
    Reply::error(
        status,
        "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
    )
}
