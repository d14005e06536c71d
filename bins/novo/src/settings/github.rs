use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;
use novo_node::{AppCredentials, ClientSettings, GithubOptions, GithubUrls};
use novo_primitives::SecretString;

use super::{given, given_secret};

#[derive(Args)]
#[command(next_help_heading = "GitHub")]
pub(crate) struct GithubSettings {
    /// Base of GitHub's pages [default: beside the REST API, or github.com]
    #[arg(long = "github-web-url", env = "NOVO_GITHUB_WEB_URL", value_name = "URL")]
    web_url: Option<String>,

    /// Base of GitHub's REST API [default: beside the pages]
    #[arg(long = "github-api-url", env = "NOVO_GITHUB_API_URL", value_name = "URL")]
    api_url: Option<String>,

    /// GitHub's GraphQL endpoint [default: beside the REST API]
    #[arg(long = "github-graphql-url", env = "NOVO_GITHUB_GRAPHQL_URL", value_name = "URL")]
    graphql_url: Option<String>,

    /// The App's number
    #[arg(long = "github-app-id", env = "NOVO_GITHUB_APP_ID", value_name = "ID")]
    app_id: Option<String>,

    /// The App's name in its URL
    #[arg(long = "github-app-slug", env = "NOVO_GITHUB_APP_SLUG", value_name = "SLUG")]
    app_slug: Option<String>,

    /// The App's client id
    #[arg(long = "github-client-id", env = "NOVO_GITHUB_CLIENT_ID", value_name = "ID")]
    client_id: Option<String>,

    /// The App's client secret
    #[arg(
        long = "github-client-secret",
        env = "NOVO_GITHUB_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET"
    )]
    client_secret: Option<SecretString>,

    /// The App's private key, as downloaded
    #[arg(
        long = "github-private-key-file",
        env = "NOVO_GITHUB_PRIVATE_KEY_FILE",
        value_name = "FILE"
    )]
    private_key_file: Option<String>,

    /// The App's webhook secret; without it, only the timer syncs
    #[arg(
        long = "github-webhook-secret",
        env = "NOVO_GITHUB_WEBHOOK_SECRET",
        hide_env_values = true,
        value_name = "SECRET"
    )]
    webhook_secret: Option<SecretString>,

    /// How long a token of the same scope is reused; 0 mints and revokes for every operation
    #[arg(
        long = "github-token-reuse-seconds",
        env = "NOVO_GITHUB_TOKEN_REUSE_SECONDS",
        value_name = "SECONDS"
    )]
    #[arg(default_value_t = GithubOptions::DEFAULT_TOKEN_REUSE.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(..1 << 32))]
    token_reuse_seconds: u64,

    /// Pace of writes for each installation; 0 switches all pacing off
    #[arg(
        long = "github-writes-per-minute",
        env = "NOVO_GITHUB_WRITES_PER_MINUTE",
        value_name = "COUNT"
    )]
    #[arg(default_value_t = ClientSettings::DEFAULT_WRITES_PER_MINUTE)]
    writes_per_minute: u32,

    /// Pace of new issues, comments and the like for each installation; 0 is off
    #[arg(
        long = "github-creations-per-hour",
        env = "NOVO_GITHUB_CREATIONS_PER_HOUR",
        value_name = "COUNT"
    )]
    #[arg(default_value_t = ClientSettings::DEFAULT_CREATIONS_PER_HOUR)]
    creations_per_hour: u32,

    /// How long one request may take, from 1 to 45
    #[arg(
        long = "github-timeout-seconds",
        env = "NOVO_GITHUB_TIMEOUT_SECONDS",
        value_name = "SECONDS"
    )]
    #[arg(default_value_t = ClientSettings::DEFAULT_TIMEOUT_SECONDS)]
    timeout_seconds: u64,
}

impl GithubSettings {
    pub(crate) fn client(&self) -> anyhow::Result<ClientSettings> {
        let [web, api, graphql] =
            [&self.web_url, &self.api_url, &self.graphql_url].map(|url| given(url.as_deref()));
        let urls = GithubUrls::new(web, api, graphql)?;
        Ok(ClientSettings {
            urls,
            timeout_seconds: self.timeout_seconds,
            writes_per_minute: self.writes_per_minute,
            creations_per_hour: self.creations_per_hour,
        })
    }

    pub(crate) fn options(&self) -> anyhow::Result<GithubOptions> {
        Ok(GithubOptions {
            client: self.client()?,
            app: self.app()?,
            token_reuse: Duration::from_secs(self.token_reuse_seconds),
            ..GithubOptions::default()
        })
    }

    /// None if no App is configured at all.
    fn app(&self) -> anyhow::Result<Option<AppCredentials>> {
        let required = [
            ("NOVO_GITHUB_APP_ID", given(self.app_id.as_deref())),
            ("NOVO_GITHUB_APP_SLUG", given(self.app_slug.as_deref())),
            ("NOVO_GITHUB_CLIENT_ID", given(self.client_id.as_deref())),
            ("NOVO_GITHUB_CLIENT_SECRET", given_secret(self.client_secret.as_ref())),
            ("NOVO_GITHUB_PRIVATE_KEY_FILE", given(self.private_key_file.as_deref())),
        ];
        let [Some(id), Some(slug), Some(client_id), Some(client_secret), Some(key_file)] =
            required.map(|(_, value)| value)
        else {
            let missing: Vec<_> = required
                .iter()
                .filter(|(_, value)| value.is_none())
                .map(|(name, _)| *name)
                .collect();
            if missing.len() == required.len() {
                return Ok(None);
            }
            bail!("the GitHub App is only partly configured. Set {} as well", missing.join(", "));
        };
        // The value is not echoed: someone may have put the key itself there.
        let pem = std::fs::read_to_string(key_file)
            .context("cannot read the file that NOVO_GITHUB_PRIVATE_KEY_FILE names")?;
        Ok(Some(AppCredentials {
            id: id
                .parse()
                .context("NOVO_GITHUB_APP_ID must be the number on the App's settings page")?,
            slug: Some(slug.into()),
            client_id: client_id.into(),
            client_secret: client_secret.into(),
            private_key_pem: pem.into(),
            webhook_secret: given_secret(self.webhook_secret.as_ref()).map(Into::into),
        }))
    }
}
