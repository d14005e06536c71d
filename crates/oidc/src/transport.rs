//! Requests to the provider, within limits of time and size.

use std::time::Duration;

use bytes::Bytes;
use http::{
    Request,
    header::{ACCEPT, USER_AGENT},
    request::Builder,
};
use http_body_util::{BodyExt, Full, Limited};
use novo_network::{Hosts, HttpClient, Network, Timeouts};
use novo_replies::visible;
use novo_runtime::SignInError;
use serde::de::DeserializeOwned;
use serde_json::Value;

const TIMEOUTS: Timeouts =
    Timeouts { connect: Duration::from_secs(10), idle: Duration::from_secs(4) };
const PATIENCE: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_QUOTED_BYTES: usize = 60;

pub(crate) struct Transport(HttpClient<Full<Bytes>>);

impl Transport {
    /// The operator named the provider, so it may be on an internal address.
    pub(crate) fn new(network: &Network) -> Self {
        Self(network.client(Hosts::Trusted, TIMEOUTS))
    }

    /// `what` names the endpoint in a failure, which quotes nothing of a reply but its error code.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        what: &str,
        request: Builder,
        body: String,
    ) -> Result<T, SignInError> {
        let failed = |how: String| SignInError::Provider(format!("its {what} {how}"));
        let request = request.header(ACCEPT, "application/json").header(USER_AGENT, "novo");
        let request = request.body(Full::from(body)).map_err(|_| failed("is unusable".into()))?;
        let exchange = tokio::time::timeout(PATIENCE, self.exchange(request)).await;
        let exchange = exchange.map_err(|_| failed("did not answer in time".into()))?;
        let (status, body) = exchange.map_err(|why| failed(format!("could not be read: {why}")))?;
        if status.is_success() {
            return serde_json::from_slice(&body)
                .map_err(|_| failed("is not as OpenID Connect prescribes".into()));
        }
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        Err(match reply["error"].as_str() {
            Some("invalid_grant") => SignInError::SpentCode,
            Some("invalid_client") => failed(
                "refused the client. Check NOVO_OIDC_CLIENT_ID and NOVO_OIDC_CLIENT_SECRET".into(),
            ),
            Some(code) => failed(format!("answered `{}`", visible(code, MAX_QUOTED_BYTES))),
            None => failed(format!("answered {}", status.as_u16())),
        })
    }

    async fn exchange(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<(http::StatusCode, Bytes), String> {
        let (head, body) = self.0.send(request).await.map_err(|it| it.to_string())?.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
        Ok((head.status, body.map_err(|it| it.to_string())?.to_bytes()))
    }
}
