//! The signed POST that environments, result handlers and approval hooks all receive.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use novo_primitives::OrganizationId;
use novo_signing::{CALLBACK_SIGNATURE_HEADER, sign_callback};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Adapters, Failure, HttpReply, HttpRequest, MAX_REPLY_BYTES, Signing, adapters::Freshness,
    parse_reply, resource::Loaded,
};

const SIGNATURE: HeaderName = HeaderName::from_static(CALLBACK_SIGNATURE_HEADER);
const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

#[derive(Default)]
pub(crate) struct Callback<'a> {
    pub(crate) body: Value,
    /// A segment to add to the resource's URL.
    pub(crate) segment: Option<&'a str>,
    pub(crate) idempotency_key: Option<&'a str>,
    /// In place of the resource's own.
    pub(crate) timeout: Option<Duration>,
}

impl Adapters {
    /// The resource to call, if it is enabled.
    pub(crate) async fn receiver<K: Signing>(
        &self,
        organization: OrganizationId,
        id: K::Id,
        freshness: Freshness,
    ) -> Result<Arc<Loaded<K>>, Failure> {
        match self.load::<K>(organization, id, freshness).await {
            Ok(receiver) if receiver.config.is_enabled() => Ok(receiver),
            Ok(_) => Err(Failure::NotDone("it is disabled; an admin can enable it".into())),
            Err(error) => Err(error.into()),
        }
    }

    /// Signs a callback and sends it once.
    pub(crate) async fn post<K: Signing>(
        &self,
        receiver: &Loaded<K>,
        callback: Callback<'_>,
    ) -> Result<HttpReply, Failure> {
        let Loaded { record, config } = receiver;
        let (now, body) = (self.ambient.now(), callback.body.to_string());
        let is_overlapping = record.retiring_until.is_some_and(|until| now < until);
        let secrets =
            record.secret.iter().chain(record.retiring_secret.iter().filter(|_| is_overlapping));
        let signature = sign_callback(secrets, body.as_bytes(), now);

        let own = |text: &str| HeaderValue::from_str(text).expect("the gateway wrote it in ASCII");
        let mut headers = HeaderMap::from_iter([
            (header::CONTENT_TYPE, own("application/json")),
            (SIGNATURE, own(&signature)),
        ]);
        headers.extend(callback.idempotency_key.map(|key| (IDEMPOTENCY_KEY, own(key))));
        let mut url = config.url().as_url().clone();
        if let (Some(segment), Ok(mut path)) = (callback.segment, url.path_segments_mut()) {
            path.pop_if_empty().push(segment);
        }
        let timeout = callback.timeout.unwrap_or(config.timeout());
        let (method, body, max_reply_bytes) = (Method::POST, body.into(), MAX_REPLY_BYTES);
        self.http
            .send(HttpRequest {
                method,
                url,
                headers,
                secret_query: Vec::new(),
                body,
                timeout,
                max_reply_bytes,
            })
            .await
    }
}

impl HttpReply {
    /// The body of a whole, successful reply.
    pub(crate) fn success(&self) -> Result<&[u8], Failure> {
        if !self.status.is_success() {
            return Err(Failure::of_status(self.status));
        }
        self.cut_short.clone().map_or(Ok(&self.body), |cause| Err(Failure::Uncertain(cause)))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, shape: &str) -> Result<T, Failure> {
        parse_reply(self.success()?).map_err(|_| malformed(shape))
    }
}

/// A parser's message could quote the reply, so this gives the expected `shape` instead.
pub(crate) fn malformed(shape: &str) -> Failure {
    Failure::Uncertain(format!("its reply is not JSON of the form {shape}"))
}
