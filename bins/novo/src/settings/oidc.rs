use anyhow::{Context, bail};
use clap::Args;
use novo_node::OidcSettings;
use novo_primitives::SecretString;

use super::{given, given_secret};

/// The provider that people sign in with, beside GitHub.
#[derive(Args)]
#[command(next_help_heading = "Sign-in with OpenID Connect")]
pub(crate) struct ProviderSettings {
    /// The provider's URL [default: people sign in with GitHub only]
    #[arg(id = "oidc-issuer", long = "oidc-issuer", env = "NOVO_OIDC_ISSUER", value_name = "URL")]
    issuer: Option<String>,

    /// The gateway's client id at the provider
    #[arg(
        id = "oidc-client-id",
        long = "oidc-client-id",
        env = "NOVO_OIDC_CLIENT_ID",
        value_name = "ID"
    )]
    client_id: Option<String>,

    /// That client's secret
    #[arg(id = "oidc-client-secret", long = "oidc-client-secret", env = "NOVO_OIDC_CLIENT_SECRET")]
    #[arg(hide_env_values = true, value_name = "SECRET")]
    client_secret: Option<SecretString>,

    /// The claim that lists a person's groups; dots lead into a nested one [default: groups]
    #[arg(
        id = "oidc-groups-claim",
        long = "oidc-groups-claim",
        env = "NOVO_OIDC_GROUPS_CLAIM",
        value_name = "CLAIM"
    )]
    groups_claim: Option<String>,
}

impl ProviderSettings {
    pub(crate) fn options(&self) -> anyhow::Result<Option<OidcSettings>> {
        let (issuer, id) = (given(self.issuer.as_deref()), given(self.client_id.as_deref()));
        let (issuer, id, secret) = match (issuer, id, given_secret(self.client_secret.as_ref())) {
            (None, None, None) => return Ok(None),
            (Some(issuer), Some(id), Some(secret)) => (issuer, id, secret),
            _ => bail!(
                "set all of NOVO_OIDC_ISSUER, NOVO_OIDC_CLIENT_ID and NOVO_OIDC_CLIENT_SECRET, or none"
            ),
        };
        let claim = given(self.groups_claim.as_deref());
        Ok(Some(OidcSettings {
            issuer: issuer.parse().context("NOVO_OIDC_ISSUER is malformed")?,
            client_id: id.to_owned(),
            client_secret: secret.into(),
            groups_claim: claim.unwrap_or(OidcSettings::DEFAULT_GROUPS_CLAIM).to_owned(),
        }))
    }
}
