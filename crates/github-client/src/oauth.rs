//! Signing a person in, and renewing their token.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::Method;
use novo_connections::{AppError, Token, UserTokens, scrub};
use novo_primitives::{ExposeSecret, SecretString};
use serde_json::{Map, Value, json};
use url::Url;

use crate::{
    app::parse,
    client::Shared,
    reply::Refusal,
    transport::{Outgoing, PLAIN_JSON},
    wire::OauthReply,
};

pub(crate) struct OauthClient {
    pub id: String,
    pub secret: SecretString,
    pub callback_url: Url,
}

impl OauthClient {
    pub(crate) fn link(&self, shared: &Shared, state: &SecretString, challenge: &str) -> Url {
        let mut url = shared.web.page(&["login", "oauth", "authorize"]);
        url.query_pairs_mut()
            .append_pair("client_id", &self.id)
            .append_pair("redirect_uri", self.callback_url.as_str())
            .append_pair("state", state.expose_secret())
            .append_pair("code_challenge", challenge)
            .append_pair("code_challenge_method", "S256");
        url
    }

    /// Sends once, since a code and a refresh token each work once.
    pub(crate) async fn redeem(
        &self,
        shared: &Shared,
        grant: &[(&str, &str)],
    ) -> Result<UserTokens, AppError> {
        let client =
            [("client_id", self.id.as_str()), ("client_secret", self.secret.expose_secret())];
        let fields = client.iter().chain(grant);
        let body: Map<_, _> =
            fields.clone().map(|&(name, value)| (name.into(), value.into())).collect();
        let request = Outgoing {
            accept: PLAIN_JSON,
            ..Outgoing::new(Method::POST, &shared.web, "/login/oauth/access_token")
        };
        let reply = shared.transport.send(&request.json(&Value::Object(body)), None).await?;
        match parse::<OauthReply>(&reply) {
            Ok(OauthReply { error: Some(error), .. }) if !reply.status.is_server_error() => {
                Err(self.refusal(&error, &fields.map(|&(_, value)| value).collect::<Vec<_>>()))
            }
            Ok(OauthReply { access_token: Some(access), refresh_token, expires_in, .. }) => {
                Ok(UserTokens {
                    access: access.into(),
                    refresh: refresh_token.map(Into::into),
                    lifetime: expires_in.map(Duration::from_secs),
                })
            }
            _ => Err(match reply.refusal("", shared.ambient.now()) {
                Refusal::RateLimited(limit) => AppError::RateLimited { retry_after: limit.wait },
                _ => AppError::Unavailable(format!(
                    "it answered {} with no token",
                    reply.status.as_u16()
                )),
            }),
        }
    }

    pub(crate) async fn revoke(&self, shared: &Shared, token: &Token) -> Result<(), AppError> {
        let target = format!("/applications/{}/token", self.id);
        let request = Outgoing::new(Method::DELETE, &shared.api, &target)
            .json(&json!({"access_token": token.expose_secret()}));
        let pair = BASE64_STANDARD.encode(format!("{}:{}", self.id, self.secret.expose_secret()));
        let status = shared.transport.send(&request, Some(&format!("Basic {pair}"))).await?.status;
        let failure = || AppError::Unavailable(format!("it answered {}", status.as_u16()));
        status.is_success().then_some(()).ok_or_else(failure)
    }

    fn refusal(&self, error: &str, sent: &[&str]) -> AppError {
        AppError::Refused(match error {
            "bad_verification_code" | "bad_refresh_token" => return AppError::Unauthorized,
            "incorrect_client_credentials" => "GitHub refused the App's client id or secret. \
                The operator should check NOVO_GITHUB_CLIENT_ID and NOVO_GITHUB_CLIENT_SECRET"
                .into(),
            "redirect_uri_mismatch" => format!(
                "GitHub does not know the callback URL {}. The operator should add it to the App",
                self.callback_url
            ),
            "unverified_user_email" => {
                "the person must verify their email address on GitHub first".into()
            }
            other => format!(
                "GitHub refused the sign-in with `{:.100}`",
                String::from_utf8_lossy(&scrub(other.as_bytes(), sent))
            ),
        })
    }
}
