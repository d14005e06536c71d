//! A running gateway, as a subcommand reaches it.

use anyhow::{Context, ensure};
use clap::Args;
use novo_primitives::{ExposeSecret, SecretString};
use reqwest::{Client, Method, RequestBuilder, redirect};
use url::Url;

use crate::settings::{DEFAULT_LISTEN, given, given_secret, tls};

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
    client: Client,
    base_url: String,
    key: SecretString,
}

impl RemoteSettings {
    pub(crate) fn connect(&self) -> anyhow::Result<Remote> {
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
        let client = Client::builder()
            .tls_backend_preconfigured((**tls.config()).clone())
            .redirect(redirect::Policy::none());
        // A proxy would see the key in plain HTTP.
        let client = if parsed.scheme() == "http" { client.no_proxy() } else { client };
        let base_url = url.trim_end_matches('/').trim_end_matches("/mcp").to_owned();
        Ok(Remote { client: client.build()?, base_url, key: key.into() })
    }
}

impl Remote {
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}{path}", self.base_url))
            .bearer_auth(self.key.expose_secret())
    }

    pub(crate) fn unreachable(&self) -> String {
        format!(
            "no answer from the gateway at {}. Start `novo serve`, or set NOVO_URL",
            self.base_url
        )
    }
}
