//! A running gateway, as a subcommand reaches it.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use http_body_util::{BodyExt, Full};
use hyper::{
    Method, Request, Response,
    body::{Body, Bytes, Incoming},
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
    http::request::Builder,
};
use novo_network::{Hosts, HttpClient, Network, Proxy, Timeouts};
use novo_primitives::{ExposeSecret, SecretString};
use url::Url;

use crate::settings::{DEFAULT_LISTEN, given, given_secret, tls};

/// Idle connections go before any proxy in front of the gateway is likely to close them.
const TIMEOUTS: Timeouts =
    Timeouts { connect: Duration::from_secs(10), idle: Duration::from_secs(4) };

#[derive(Args)]
#[command(next_help_heading = "Gateway")]
pub(crate) struct RemoteSettings {
    /// The gateway's URL [default: from `NOVO_PUBLIC_URL` or `NOVO_LISTEN`]
    #[arg(long, env = "NOVO_URL", global = true)]
    url: Option<String>,

    /// A key, or a run's token
    #[arg(long, env = "NOVO_API_KEY", global = true, hide_env_values = true, value_name = "KEY")]
    api_key: Option<SecretString>,

    /// PEM certificates to trust beside the system's
    #[arg(long, env = "NOVO_CA_FILE", global = true, value_name = "FILE")]
    ca_file: Option<String>,
}

pub(crate) struct Remote {
    client: HttpClient<Full<Bytes>>,
    base_url: String,
    key: SecretString,
}

impl RemoteSettings {
    pub(crate) fn connect(&self) -> anyhow::Result<Remote> {
        let (client, base_url, key) = self.locate()?;
        Ok(Remote { client, base_url, key })
    }

    /// A client for bodies of any kind, the gateway's URL, and the key.
    pub(crate) fn locate<B>(&self) -> anyhow::Result<(HttpClient<B>, String, SecretString)>
    where
        B: Body<Data: Send> + Send,
    {
        let key = given_secret(self.api_key.as_ref())
            .context("set NOVO_API_KEY to a key from `novo keys create`")?;
        let variable = |name| given(std::env::var(name).ok().as_deref()).map(str::to_owned);
        let url =
            given(self.url.as_deref()).map(str::to_owned).or_else(|| variable("NOVO_PUBLIC_URL"));
        let url = url.unwrap_or_else(|| {
            format!("http://{}", variable("NOVO_LISTEN").as_deref().unwrap_or(DEFAULT_LISTEN))
        });
        let parsed =
            Url::parse(&url).context("NOVO_URL must be the gateway's http or https URL")?;
        ensure!(
            matches!(parsed.scheme(), "http" | "https"),
            "NOVO_URL must start with http:// or https://"
        );

        let tls = tls(self.ca_file.as_deref())?;
        let proxy = match parsed.scheme() {
            "https" => Proxy::from_environment(&parsed.as_str().parse()?),
            // A proxy would see the key in plain HTTP.
            _ => Ok(None),
        };
        let network = Network::new(tls.config(), proxy.context("HTTPS_PROXY is malformed")?);
        let base_url = parsed.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned();
        Ok((network.client(Hosts::Trusted, TIMEOUTS), base_url, key.into()))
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
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", self.key.expose_secret()))
            .context("NOVO_API_KEY is not a key")?;
        bearer.set_sensitive(true);
        if !body.is_empty() {
            request = request.header(CONTENT_TYPE, "application/json");
        }
        let request = request.header(AUTHORIZATION, bearer).body(body.into())?;
        self.client.send(request).await.with_context(|| self.unreachable())
    }

    pub(crate) fn unreachable(&self) -> String {
        format!(
            "no answer from the gateway at {}. Start `novo serve`, or set NOVO_URL",
            self.base_url
        )
    }
}

pub(crate) async fn text_of(response: Response<Incoming>) -> anyhow::Result<String> {
    let body = response.into_body().collect().await.context("the gateway's reply broke off")?;
    Ok(String::from_utf8_lossy(&body.to_bytes()).into_owned())
}
