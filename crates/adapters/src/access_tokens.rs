//! Bearer tokens from OAuth's client credentials grant. They are kept in memory only.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use http::{HeaderMap, HeaderValue, Method, header};
use moka::future::Cache;
use novo_primitives::{ExposeSecret, SecretString, Timestamp};
use novo_signing::Digest;
use novo_tools::visible;
use serde_json::{Value, json};
use url::form_urlencoded::{Serializer, byte_serialize};

use crate::{
    Adapters, ClientAuthentication, Endpoint, Failure, HttpReply, HttpRequest, parse_reply,
    secrets::{Credential, basic},
};

const TOKEN_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TOKEN_REPLY_BYTES: usize = 64 * 1024;
/// For a token that comes without `expires_in`.
const ASSUMED_LIFETIME: Duration = Duration::from_mins(5);
const MAX_LIFETIME: Duration = Duration::from_hours(24);
/// A token is renewed this long before it expires, or halfway through a short life.
const RENEWAL_MARGIN: Duration = Duration::from_mins(1);
const MAX_TOKENS: u64 = 10_000;
const MAX_QUOTED_BYTES: usize = 200;

/// What a token is asked for with.
pub(crate) struct Grant<'a> {
    pub(crate) token_url: &'a Endpoint,
    pub(crate) client_id: &'a str,
    pub(crate) secret: &'a SecretString,
    pub(crate) scope: String,
    pub(crate) audience: &'a str,
    pub(crate) authentication: Option<ClientAuthentication>,
}

pub(crate) struct AccessToken {
    pub(crate) value: SecretString,
    renew_at: Timestamp,
    is_refused: AtomicBool,
}

impl AccessToken {
    /// Makes the next call ask for another.
    pub(crate) fn retire(&self) {
        self.is_refused.store(true, Ordering::Relaxed);
    }
}

/// Tokens by the digest of the request that got them, so a rotated Secret gets a new one.
pub(crate) struct AccessTokens(Cache<String, Arc<AccessToken>>);

impl Default for AccessTokens {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(MAX_TOKENS).time_to_live(MAX_LIFETIME).build())
    }
}

impl Adapters {
    /// A token, and whether an earlier call got it. Callers who ask together share one request.
    pub(crate) async fn access_token(
        &self,
        grant: &Grant<'_>,
    ) -> Result<(Arc<AccessToken>, bool), Failure> {
        let (cache, key) = (&self.access_tokens.0, grant.key());
        if let Some(token) = cache.get(&key).await {
            if self.ambient.now() < token.renew_at && !token.is_refused.load(Ordering::Relaxed) {
                return Ok((token, true));
            }
            cache.invalidate(&key).await;
        }
        let token = cache.try_get_with(key, Box::pin(self.ask_for_token(grant))).await;
        Ok((token.map_err(Arc::unwrap_or_clone)?, false))
    }

    async fn ask_for_token(&self, grant: &Grant<'_>) -> Result<Arc<AccessToken>, Failure> {
        let (asked_at, hiding) = (self.ambient.now(), Credential::hiding(grant.secret));
        let reply = self.http.send(grant.request()).await.map_err(|failure| failure.to_string());
        // Whatever became of this request, the call itself has not been sent.
        let (value, lifetime) = reply.and_then(|reply| read(&reply, &hiding)).map_err(|cause| {
            Failure::NotDone(hiding.hidden_in(format!("`tokenUrl` gave no token: {cause}")))
        })?;
        let renew_at = asked_at + lifetime.saturating_sub(RENEWAL_MARGIN).max(lifetime / 2);
        Ok(AccessToken { value, renew_at, is_refused: false.into() }.into())
    }
}

impl Grant<'_> {
    fn key(&self) -> String {
        let Self { token_url, client_id, secret, scope, audience, authentication } = self;
        let secret = secret.expose_secret();
        let parts = json!([token_url, client_id, secret, scope, audience, authentication]);
        Digest::of(parts.to_string()).to_string()
    }

    fn request(&self) -> HttpRequest {
        let form_type = HeaderValue::from_static("application/x-www-form-urlencoded");
        let mut headers = HeaderMap::from_iter([
            (header::ACCEPT, HeaderValue::from_static("application/json")),
            (header::CONTENT_TYPE, form_type),
        ]);
        let mut form = Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        let optional = [("scope", self.scope.as_str()), ("audience", self.audience)];
        form.extend_pairs(optional.into_iter().filter(|(_, value)| !value.is_empty()));
        let secret = self.secret.expose_secret();
        if self.authentication == Some(ClientAuthentication::Body) {
            form.append_pair("client_id", self.client_id).append_pair("client_secret", secret);
        } else {
            // RFC 6749, section 2.3.1, has both encoded as in a form first.
            let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
            let value = basic(&encoded(self.client_id), &encoded(secret));
            let mut value = HeaderValue::try_from(value).expect("base64 is valid in a header");
            value.set_sensitive(true);
            headers.insert(header::AUTHORIZATION, value);
        }
        HttpRequest {
            method: Method::POST,
            url: self.token_url.as_url().clone(),
            headers,
            secret_query: Vec::new(),
            body: form.finish().into(),
            timeout: TOKEN_TIMEOUT,
            max_reply_bytes: MAX_TOKEN_REPLY_BYTES,
        }
    }
}

/// The token and its lifetime, or why there is none.
fn read(reply: &HttpReply, hiding: &Credential) -> Result<(SecretString, Duration), String> {
    let fields: Value = parse_reply(&reply.body).unwrap_or_default();
    if !reply.status.is_success() {
        let code = fields["error"].as_str().map(|code| hiding.hidden_in(code));
        let code = code.map(|code| format!(" with `{}`", visible(&code, MAX_QUOTED_BYTES)));
        return Err(format!(
            "it answered HTTP {}{}; check `clientId`, its Secret, `scopes` and `clientAuthentication`",
            reply.status,
            code.unwrap_or_default(),
        ));
    }
    let token = fields["access_token"].as_str();
    let token = token.filter(|token| !token.is_empty() && !token.contains(char::is_control));
    let token = token.ok_or("its reply is not JSON with an `access_token`")?;
    // Some servers quote the number.
    let seconds = &fields["expires_in"];
    let seconds = seconds.as_f64().or_else(|| seconds.as_str()?.parse().ok());
    let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok((token.into(), lifetime.unwrap_or(ASSUMED_LIFETIME).min(MAX_LIFETIME)))
}
