//! The gateway's OAuth server, as its own client reaches it.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{Request, body::Bytes, header::CONTENT_TYPE};
use novo_network::HttpClient;
use novo_oauth::{ErrorCode, LOGIN_CLIENT_ID, OauthError, paths};
use novo_primitives::{AgentId, Name, PersonId};
use novo_replies::visible;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::form_urlencoded;

use crate::remote::{Address, unreachable};

/// Short enough to ask again while the gateway still takes that for the same refresh.
const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 64 << 10;
const MAX_SHOWN_BYTES: usize = 300;

#[derive(Clone)]
pub(crate) struct Server {
    client: HttpClient<Full<Bytes>>,
    pub(crate) url: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub(super) access_token: String,
    pub(crate) refresh_token: String,
    pub(super) expires_in: u64,
    pub(super) person_id: PersonId,
    pub(crate) person_name: Option<Name>,
    pub(crate) agent_id: AgentId,
    pub(crate) agent_name: Option<Name>,
}

impl Server {
    pub(crate) fn at(address: &Address) -> anyhow::Result<Self> {
        Ok(Self { client: address.client()?, url: address.url.clone() })
    }

    /// A server that answered under another's name could pass that gateway's codes on to itself.
    pub(crate) async fn check_name(&self) -> anyhow::Result<()> {
        let request = Request::get(format!("{}{}", self.url, paths::SERVER_METADATA));
        let metadata: Value = self.send(request.body(Full::default())?).await?.map_err(refused)?;
        let issuer = metadata["issuer"].as_str().with_context(|| self.not_a_gateway())?;
        ensure!(
            issuer == self.url,
            "the gateway's public URL is {0}. Run `novo login --url {0}`",
            shown(issuer)
        );
        Ok(())
    }

    /// The outer error says that no answer came, or one of a server that is failing.
    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        fields: &[(&str, &str)],
    ) -> anyhow::Result<Result<T, OauthError>> {
        let request = Request::post(format!("{}{path}", self.url))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(self.form(fields).into())?;
        self.send(request).await
    }

    /// `fields`, and those that every request has.
    pub(super) fn form(&self, fields: &[(&str, &str)]) -> String {
        form_urlencoded::Serializer::new(String::new())
            .append_pair("client_id", LOGIN_CLIENT_ID)
            .append_pair("resource", &self.url)
            .extend_pairs(fields)
            .finish()
    }

    pub(super) async fn refresh(&self, token: &str) -> anyhow::Result<Tokens> {
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token)];
        let answer = match self.post(paths::TOKEN, &fields).await {
            Ok(answer) => answer,
            // If only the reply was lost, the token is spent, and good for just a moment longer.
            Err(_) => self.post(paths::TOKEN, &fields).await?,
        };
        answer.map_err(|error| match error.code {
            ErrorCode::InvalidGrant => {
                anyhow!("your login has expired or was revoked. Run `novo login`")
            }
            _ => refused(error),
        })
    }

    pub(crate) async fn revoke(&self, token: &str) -> anyhow::Result<()> {
        self.post::<Value>(paths::REVOKE, &[("token", token)]).await?.map(drop).map_err(refused)
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: Request<Full<Bytes>>,
    ) -> anyhow::Result<Result<T, OauthError>> {
        let exchange = async {
            let reply = self.client.send(request).await?;
            let (status, body) = (reply.status(), Limited::new(reply, MAX_REPLY_BYTES));
            anyhow::Ok((status, body.collect().await.map_err(|cause| anyhow!(cause))?.to_bytes()))
        };
        let timed = tokio::time::timeout(TIMEOUT, exchange).await;
        let timed = timed.unwrap_or_else(|_| Err(anyhow!("it took too long")));
        let (status, body) = timed.with_context(|| unreachable(&self.url))?;
        ensure!(!status.is_server_error(), "the gateway answered {status}. Try again shortly");
        let answer = if status.is_success() {
            serde_json::from_slice(&body).map(Ok)
        } else {
            serde_json::from_slice(&body).map(Err)
        };
        answer.ok().with_context(|| self.not_a_gateway())
    }

    fn not_a_gateway(&self) -> String {
        novo_launcher::Error::NotAGateway(self.url.clone()).to_string()
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
pub(super) fn refused(error: OauthError) -> anyhow::Error {
    anyhow!("the gateway refused: {}", shown(&error.description))
}

/// A server's text, made safe for a terminal.
pub(crate) fn shown(text: &str) -> String {
    visible(text, MAX_SHOWN_BYTES).into_owned()
}
