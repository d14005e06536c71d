use anyhow::Context;
use clap::Args;
use novo_network::{Allowlist, Proxy};
use novo_node::OutboundOptions;
use novo_primitives::SecretString;

use super::given_secret;

/// How the gateway reaches GitHub and customers' servers.
#[derive(Args)]
#[command(next_help_heading = "Outbound connections")]
pub(crate) struct OutboundSettings {
    /// Comma-separated hosts or CIDR ranges that adapters may reach although they are internal
    #[arg(long = "outbound-allow", env = "NOVO_OUTBOUND_ALLOW", value_name = "HOSTS")]
    allow: Option<String>,

    /// The URL of an HTTP proxy for GitHub and adapters, with its user and password if it needs them
    #[arg(
        long = "outbound-proxy",
        env = "NOVO_OUTBOUND_PROXY",
        hide_env_values = true,
        value_name = "URL"
    )]
    proxy: Option<SecretString>,

    /// Comma-separated hosts, `.domains` or CIDR ranges that are dialled without the proxy
    #[arg(long = "outbound-no-proxy", env = "NOVO_OUTBOUND_NO_PROXY", value_name = "HOSTS")]
    no_proxy: Option<String>,
}

impl OutboundSettings {
    pub(crate) fn options(&self) -> anyhow::Result<OutboundOptions> {
        let hosts =
            |list: &Option<String>| list.as_deref().unwrap_or_default().parse::<Allowlist>();
        let allow = hosts(&self.allow).context("NOVO_OUTBOUND_ALLOW is malformed")?;
        let bypass = hosts(&self.no_proxy).context("NOVO_OUTBOUND_NO_PROXY is malformed")?;
        let proxy = given_secret(self.proxy.as_ref()).map(|url| Proxy::new(url, bypass));
        let proxy = proxy.transpose().context("NOVO_OUTBOUND_PROXY is malformed")?;
        Ok(OutboundOptions { allow, proxy })
    }
}
