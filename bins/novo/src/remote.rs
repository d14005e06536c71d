//! A running gateway, as a subcommand reaches it.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use clap::Args;
use http_body_util::{BodyExt, Full};
use hyper::{
    Method, Request, Response,
    body::{Body, Bytes, Incoming},
    header::{AUTHORIZATION, CONTENT_TYPE},
    http::request::Builder,
};
use novo_launcher::Credential;
use novo_network::{Hosts, HttpClient, Network, Proxy, Timeouts};
use novo_primitives::SecretString;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use crate::{
    login::{
        SignedIn,
        file::{Login, LoginFile},
        server::Server,
    },
    output::plain,
    settings::{DEFAULT_LISTEN, given, given_secret, tls},
};

/// Idle connections go before any proxy in front of the gateway is likely to close them.
const TIMEOUTS: Timeouts =
    Timeouts { connect: Duration::from_secs(10), idle: Duration::from_secs(4) };

/// For a request that works on a whole organization.
pub(crate) const LONG_TIMEOUT: Duration = Duration::from_mins(5);

/// The `error` of a gateway's answer.
#[derive(Debug)]
pub(crate) struct Refusal(pub(crate) Value);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&plain(&self.0["message"]))
    }
}

impl std::error::Error for Refusal {}

#[derive(Args)]
#[command(next_help_heading = "Gateway")]
pub(crate) struct UrlSettings {
    /// The gateway's URL [default: your login's, or from `NOVO_PUBLIC_URL` or `NOVO_LISTEN`]
    #[arg(long, env = "NOVO_URL", global = true)]
    url: Option<String>,

    /// PEM certificates to trust beside the system's
    #[arg(long, env = "NOVO_CA_FILE", global = true, value_name = "FILE")]
    ca_file: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Gateway")]
pub(crate) struct RemoteSettings {
    #[command(flatten)]
    address: UrlSettings,

    /// A key, or a run's token
    #[arg(long, env = "NOVO_API_KEY", global = true, hide_env_values = true, value_name = "KEY")]
    api_key: Option<SecretString>,
}

/// Where a gateway is, and whose certificates to trust for it.
pub(crate) struct Address {
    /// Without a slash at the end.
    pub(crate) url: String,
    pub(crate) ca_file: Option<String>,
}

pub(crate) struct Remote {
    client: HttpClient<Full<Bytes>>,
    base_url: String,
    credential: Arc<dyn Credential>,
}

impl UrlSettings {
    /// What is not set comes from `login`, and otherwise from a gateway's own settings.
    pub(crate) fn resolve(&self, login: Option<&Login>) -> anyhow::Result<Address> {
        let variable = |name| given(std::env::var(name).ok().as_deref()).map(str::to_owned);
        let url = given(self.url.as_deref()).or(login.map(|login| login.url.as_str()));
        let url = url.map(str::to_owned).or_else(|| variable("NOVO_PUBLIC_URL"));
        let url = url.unwrap_or_else(|| {
            format!("http://{}", variable("NOVO_LISTEN").as_deref().unwrap_or(DEFAULT_LISTEN))
        });
        let parsed =
            Url::parse(&url).context("NOVO_URL must be the gateway's http or https URL")?;
        ensure!(
            matches!(parsed.scheme(), "http" | "https"),
            "NOVO_URL must start with http:// or https://"
        );
        let url = parsed.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned();
        // A login keeps the path, for commands that start in other folders.
        let ca_file = given(self.ca_file.as_deref()).map(std::path::absolute).transpose()?;
        let kept = || login.filter(|login| login.url == url)?.ca_file.clone();
        let ca_file = ca_file.map(|path| path.display().to_string()).or_else(kept);
        Ok(Address { url, ca_file })
    }
}

impl Address {
    pub(crate) fn of(login: &Login) -> Self {
        Self { url: login.url.clone(), ca_file: login.ca_file.clone() }
    }

    pub(crate) fn client<B>(&self) -> anyhow::Result<HttpClient<B>>
    where
        B: Body<Data: Send> + Send,
    {
        let tls = tls(self.ca_file.as_deref())?;
        let proxy = if self.url.starts_with("https:") {
            Proxy::from_environment(&self.url.parse()?).context("HTTPS_PROXY is malformed")?
        } else {
            // A proxy would see the key in plain HTTP.
            None
        };
        Ok(Network::new(tls.config(), proxy).client(Hosts::Trusted, TIMEOUTS))
    }
}

impl RemoteSettings {
    pub(crate) fn key(&self) -> Option<&str> {
        given_secret(self.api_key.as_ref())
    }

    /// With the key. A login would not do: it can never approve or configure.
    pub(crate) fn connect(&self) -> anyhow::Result<Remote> {
        self.key().context("set NOVO_API_KEY to a key from `novo keys create`")?;
        self.connect_as_agent()
    }

    pub(crate) fn connect_as_agent(&self) -> anyhow::Result<Remote> {
        let (address, credential) = self.locate_agent()?;
        Ok(Remote { client: address.client()?, base_url: address.url, credential })
    }

    /// The gateway with the key or, if there is none, with the person's login.
    pub(crate) fn locate_agent(&self) -> anyhow::Result<(Address, Arc<dyn Credential>)> {
        if let Some(key) = self.key() {
            return Ok((self.address.resolve(None)?, Arc::new(SecretString::from(key))));
        }
        let file = LoginFile::of_user()?;
        let first = file
            .read()?
            .context("run `novo login`, or set NOVO_API_KEY to a key from `novo keys create`")?;
        let address = self.address.resolve(Some(&first))?;
        ensure!(
            address.url == first.url,
            "you are signed in to {}, not to {}. Run `novo login`, or set NOVO_API_KEY",
            first.url,
            address.url
        );
        let server = Server::at(&address)?;
        Ok((address, Arc::new(SignedIn { file, first, server })))
    }
}

impl Remote {
    pub(crate) fn request(&self, method: Method, path: &str) -> Builder {
        Request::builder().method(method).uri(format!("{}{path}", self.base_url))
    }

    /// Sends `request` once, with the key and a body that is JSON or empty.
    pub(crate) async fn send(
        &self,
        mut request: Builder,
        body: String,
    ) -> anyhow::Result<Response<Incoming>> {
        let bearer = self.credential.authorization().await?;
        if !body.is_empty() {
            request = request.header(CONTENT_TYPE, "application/json");
        }
        let request = request.header(AUTHORIZATION, bearer).body(body.into())?;
        self.client.send(request).await.with_context(|| self.unreachable())
    }

    /// One call of the REST API. What the gateway refuses fails with a [`Refusal`].
    pub(crate) async fn ask(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        patience: Duration,
    ) -> anyhow::Result<Value> {
        let request = self.request(method, path);
        let exchange = async {
            let response =
                self.send(request, body.map(|body| body.to_string()).unwrap_or_default()).await?;
            anyhow::Ok((response.status(), text_of(response).await?))
        };
        let (status, text) =
            timeout(patience, exchange).await.with_context(|| self.unreachable())??;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        match &body["error"]["message"] {
            Value::Null if status.is_success() && body["object"].is_string() => Ok(body),
            Value::Null => bail!("the answer, {status}, is not a gateway's. Check NOVO_URL"),
            _ => Err(Refusal(body["error"].clone()).into()),
        }
    }

    pub(crate) fn unreachable(&self) -> String {
        unreachable(&self.base_url)
    }
}

pub(crate) fn unreachable(url: &str) -> String {
    format!("no answer from the gateway at {url}. Start `novo serve`, or set NOVO_URL")
}

pub(crate) async fn text_of(response: Response<Incoming>) -> anyhow::Result<String> {
    let body = response.into_body().collect().await.context("the gateway's reply broke off")?;
    Ok(String::from_utf8_lossy(&body.to_bytes()).into_owned())
}
