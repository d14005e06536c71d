//! Puts the gateway together from its parts.

mod git;
mod workspaces;

use std::sync::Arc;

use novo_adapters::Adapters;
use novo_connections::{Connections, GithubApp};
use novo_github_client::GithubClient;
use novo_network::{AddressGuard, Network};
use novo_notifiers::Notifiers;
use novo_oidc::{OidcClient, OidcSettings};
use novo_outbound::GuardedClient;
use novo_runtime::{Gateway, GatewaySettings, OidcProvider, Services};
use novo_tool_catalog::github::{Continuations, GithubServices};
use tokio::task::JoinSet;
use url::Url;

pub use self::workspaces::supervise_if_asked;
use crate::{Builder, Data, Error, GithubOptions, OutboundOptions};

/// What must run beside the gateway is started in `tasks`.
pub(crate) fn gateway(
    builder: &Builder,
    data: &Data,
    public_url: String,
    tasks: &mut JoinSet<()>,
) -> Result<Gateway, Error> {
    let (ambient, store) = (data.ambient.clone(), Arc::new(data.storage.clone()));
    let network = builder.outbound.network(data);
    let (github, connections) = github(&builder.github, data, &network, &public_url)?;
    let guard = AddressGuard::system(builder.outbound.allow.clone());
    let outbound = Arc::new(GuardedClient::new(&network, guard));
    let client_documents = outbound.clone();
    let notifiers =
        Notifiers::new(store.clone(), outbound.clone(), ambient.clone(), public_url.clone());
    let adapters =
        Arc::new(Adapters::new(store.clone(), outbound.clone(), outbound, ambient.clone()));
    let workspaces =
        workspaces::build(builder, data, connections.clone(), adapters.clone(), tasks)?;
    let git = git::build(builder, data, &network, &connections, workspaces.clone(), tasks)?;
    let github = GithubServices {
        api: github.api(connections.clone()),
        journal: store.clone(),
        git,
        continuations: Continuations::default(),
    };
    let tool_providers = builder.tool_providers.clone();
    let oidc = builder.oidc.clone().map(|settings| -> Arc<dyn OidcProvider> {
        Arc::new(builder.outbound.oidc_client(settings, data, &public_url))
    });
    let services = Services {
        ambient,
        store,
        connections,
        github,
        workspaces,
        adapters,
        notifiers,
        oidc,
        client_documents,
        tool_providers,
    };
    let settings = GatewaySettings {
        public_url,
        github_url: builder.github.client.urls.web().as_str().trim_end_matches('/').to_owned(),
        data_folder: data.folder().into(),
        run_calls_per_minute: builder.run_calls_per_minute,
        approval_wait: std::time::Duration::from_secs(builder.approval_wait_seconds.into()),
    };
    Ok(Gateway::new(services, settings))
}

/// The way to GitHub, with the App of the options or else the one that the console created.
fn github(
    options: &GithubOptions,
    data: &Data,
    network: &Network,
    public_url: &str,
) -> Result<(GithubClient, Arc<Connections>), Error> {
    let (ambient, store) = (data.ambient.clone(), Arc::new(data.storage.clone()));
    let github = GithubClient::new(&options.client, network, ambient.clone())?;
    let connections = Connections::new(store.clone(), ambient, options.token_reuse);
    let callback_url =
        format!("{public_url}/v1/github/callback").parse().map_err(|_| Error::PublicUrl)?;
    match options.app.clone() {
        Some(credentials) => connections.set_app(github.app(credentials, callback_url)?),
        None => connections.use_created_app(github.app_host(callback_url), store),
    }
    Ok((github, connections))
}

impl OutboundOptions {
    /// The way to the provider that a node would have.
    pub fn oidc_client(&self, settings: OidcSettings, data: &Data, public_url: &str) -> OidcClient {
        OidcClient::new(settings, &self.network(data), GatewaySettings::sign_in_url(public_url))
    }

    fn network(&self, data: &Data) -> Network {
        Network::new(data.tls.config(), self.proxy.clone())
    }
}

impl GithubOptions {
    /// The App that a node would use with this unlocked data, if there is one.
    pub async fn load_app(
        &self,
        data: &Data,
        outbound: &OutboundOptions,
        public_url: &str,
    ) -> Result<Option<Arc<dyn GithubApp>>, Error> {
        let (_, connections) = github(self, data, &outbound.network(data), public_url)?;
        connections.load_created_app().await.map_err(Error::CreatedApp)?;
        Ok(connections.app().ok())
    }
}

/// Checks a public URL, and takes the slash off its end.
pub fn base_url(text: &str) -> Result<String, Error> {
    let is_base = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.query().is_none()
            && url.fragment().is_none()
            && url.username().is_empty()
    };
    let url = Url::parse(text).ok().filter(is_base).ok_or(Error::PublicUrl)?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
