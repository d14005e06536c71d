//! Sending notices until they are accepted.

use std::{convert::Infallible, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use novo_adapters::{Failure, HttpReply, HttpRequest};
use novo_primitives::{ExposeSecret, NotifierId, OrganizationId, StoreError, Timestamp};
use novo_signing::{CALLBACK_SIGNATURE_HEADER, sign_callback};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::{MissedTickBehavior, interval};
use url::Url;

use crate::{
    DeliveryFailure, EventType, News, Notice, NotifierError, NotifierType, Notifiers, Secrets,
    Turn, TurnEnding, slack,
};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const SEND_TIMEOUT: Duration = Duration::from_secs(10);
/// Outlasts a request, so that another node takes over only from one that has died.
const LEASE: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_mins(10);
/// A burst is over once nothing has been added for this long.
const QUIET_TIME: Duration = Duration::from_secs(2);
const LONGEST_GATHERING: Duration = Duration::from_secs(10);
const MAX_NOTICES_IN_MESSAGE: u32 = 200;
/// Only the status counts. A short body is read so that its connection can be used again.
const MAX_REPLY_BYTES: usize = 4096;

#[derive(Debug, Serialize, JsonSchema)]
pub struct NotifierTest {
    /// Whether the receiver accepted the message.
    pub ok: bool,
    pub error: Option<DeliveryFailure>,
}

/// Why a request was not accepted.
struct Setback {
    message: String,
    /// Whether the receiver read it and said no.
    is_refusal: bool,
    retry_after: Duration,
}

impl Notifiers {
    /// Delivers notices for as long as it is polled. Any number of nodes may run it.
    pub async fn deliver(&self) -> Infallible {
        // Side by side, so that a receiver that hangs holds up no other.
        let (mut queues, mut polls) = (FuturesUnordered::new(), interval(POLL_INTERVAL));
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                // The store has logged any failure, and the next poll tries again.
                Some(_) = queues.next() => {}
                _ = polls.tick() => {
                    let due = self.store.due_notifiers().await.unwrap_or_default();
                    queues.extend(due.into_iter().map(|(organization, id)| self.drain(organization, id)));
                }
            }
        }
    }

    /// Sends one message at once, even if the notifier is disabled.
    pub async fn test(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Result<NotifierTest, NotifierError> {
        let settings = self.get(organization, id).await?.settings;
        let news = News {
            kind: EventType::Test,
            summary: format!("The notifier {} works", settings.name.as_str()),
            page: "/console".to_owned(),
            details: json!({"notifierId": id}),
            thread: None,
        };
        let notices = [Notice { id: self.ambient.new_id(), news }];
        let secrets = self.store.notifier_secrets(organization, id).await?;
        let sent = self.send(settings.kind, &secrets, &notices).await;
        let error = sent.err().map(|setback| self.failure(setback.message));
        Ok(NotifierTest { ok: error.is_none(), error })
    }

    async fn drain(&self, organization: OrganizationId, id: NotifierId) -> Result<(), StoreError> {
        while let Some(turn) =
            self.store.take_turn(organization, id, LEASE, MAX_NOTICES_IN_MESSAGE).await?
        {
            let ending = self.play(&turn).await;
            let goes_on =
                matches!(&ending, TurnEnding::Delivered(sent) if sent.len() < turn.notices.len());
            self.store.end_turn(&turn, ending).await?;
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    /// A program gets each event by itself, and people get a burst as one message.
    async fn play(&self, turn: &Turn) -> TurnEnding {
        let (notices, wait) = match turn.kind {
            NotifierType::Webhook => (turn.notices.get(..1).unwrap_or_default(), Duration::ZERO),
            NotifierType::Slack => {
                let times = turn.notices.iter().map(|notice| notice.id.created_at());
                (turn.notices.as_slice(), time_to_gather(times, self.ambient.now()))
            }
        };
        if notices.is_empty() || !wait.is_zero() {
            return TurnEnding::Postponed(wait);
        }
        let ids = notices.iter().map(|notice| notice.id).collect();
        match self.send(turn.kind, &turn.secrets, notices).await {
            Ok(()) => TurnEnding::Delivered(ids),
            Err(Setback { message, is_refusal, retry_after }) => {
                tracing::warn!(notifier = %turn.notifier, "a notice will be sent again: {message}");
                TurnEnding::Failed {
                    failure: self.failure(message),
                    pause: pause_after(turn.failures).max(retry_after),
                    refused: if is_refusal { ids } else { Vec::new() },
                }
            }
        }
    }

    async fn send(
        &self,
        kind: NotifierType,
        secrets: &Secrets,
        notices: &[Notice],
    ) -> Result<(), Setback> {
        let url = secrets.url.as_ref().and_then(|url| Url::parse(url.expose_secret()).ok());
        let url = url.ok_or_else(|| Setback::unanswered("its URL is gone. Set `url`".into()))?;
        let body = match (kind, notices) {
            (NotifierType::Webhook, [notice, ..]) => notice.webhook_body(&self.public_url),
            _ => slack::message(notices, &self.public_url),
        }
        .to_string();
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(secret) = &secrets.signing {
            let signature = sign_callback([secret], body.as_bytes(), self.ambient.now());
            let signature = signature.parse().expect("a signature is ASCII");
            headers.insert(HeaderName::from_static(CALLBACK_SIGNATURE_HEADER), signature);
        }
        // Some services keep the secret part of a URL in its host.
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let request = HttpRequest {
            method: Method::POST,
            url,
            headers,
            secret_query: Vec::new(),
            body: body.into(),
            timeout: SEND_TIMEOUT,
            max_reply_bytes: MAX_REPLY_BYTES,
        };
        match self.http.send(request).await {
            Ok(reply) if reply.status.is_success() => Ok(()),
            Ok(reply) => Err(Setback::of_reply(&reply)),
            Err(failure) => {
                Err(Setback::unanswered(failure.to_string().replace(&host, "its host")))
            }
        }
    }

    fn failure(&self, message: String) -> DeliveryFailure {
        DeliveryFailure { message, at: self.ambient.now() }
    }
}

impl Setback {
    fn unanswered(message: String) -> Self {
        Self { message, is_refusal: false, retry_after: Duration::ZERO }
    }

    fn of_reply(HttpReply { status, headers, .. }: &HttpReply) -> Self {
        let asked = headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
        let seconds = asked.and_then(|seconds| seconds.parse().ok()).unwrap_or(0);
        Self {
            message: Failure::of_status(*status).to_string(),
            is_refusal: status.is_client_error() && *status != StatusCode::TOO_MANY_REQUESTS,
            retry_after: Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER),
        }
    }
}

fn pause_after(earlier_failures: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(LONGEST_PAUSE)
}

/// How much longer notices that were raised at `times` should wait for company.
fn time_to_gather(times: impl Iterator<Item = Timestamp> + Clone, now: Timestamp) -> Duration {
    let ends = times.clone().min().zip(times.max());
    ends.map_or(Duration::ZERO, |(first, last)| {
        (first + LONGEST_GATHERING).min(last + QUIET_TIME).since(now)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_minute() {
        let pauses = [0, 1, 5, 6, u32::MAX].map(|failures| pause_after(failures).as_secs());
        assert_eq!(pauses, [1, 2, 32, 60, 60]);
    }

    #[test]
    fn a_burst_is_sent_when_it_pauses_or_has_lasted_long() {
        let wait = |times: &[i64], now| {
            let times = times.iter().copied().map(Timestamp::from_unix_seconds);
            time_to_gather(times, Timestamp::from_unix_seconds(now)).as_secs()
        };
        assert_eq!([wait(&[0], 0), wait(&[0, 1], 2), wait(&[0, 1], 3)], [2, 1, 0]);
        assert_eq!([wait(&[0, 9], 9), wait(&[0, 10], 10)], [1, 0]);
    }
}
