use std::sync::Arc;

use novo_connections::{AppHost, Connections, GithubApp};
use novo_network::Network;
use novo_primitives::Ambient;
use novo_tool_catalog::github::GithubApi;
use url::Url;

use crate::{
    AppCredentials, ClientSettings, SettingError,
    api::Api,
    app::App,
    manifest::Host,
    pacing::Pacer,
    rate_limits::RateLimits,
    transport::{Base, Transport},
    turns::Turns,
};

/// The way to one GitHub host.
#[derive(Clone)]
pub struct GithubClient(Arc<Shared>);

/// What the App and the API have in common.
pub(crate) struct Shared {
    pub transport: Transport,
    pub web: Base,
    pub api: Base,
    pub graphql: Base,
    pub rate_limits: RateLimits,
    pub writes: Pacer,
    pub creations: Pacer,
    pub turns: Turns,
    pub ambient: Ambient,
}

impl GithubClient {
    /// It sends nothing yet.
    pub fn new(
        settings: &ClientSettings,
        network: &Network,
        ambient: Ambient,
    ) -> Result<Self, SettingError> {
        let base = |url, setting| Base::new(url).ok_or(SettingError::Url(setting));
        let is_paced = settings.writes_per_minute > 0;
        Ok(Self(Arc::new(Shared {
            transport: Transport::new(network, settings.timeout()?),
            web: base(settings.urls.web(), "NOVO_GITHUB_WEB_URL")?,
            api: base(settings.urls.api(), "NOVO_GITHUB_API_URL")?,
            graphql: base(settings.urls.graphql(), "NOVO_GITHUB_GRAPHQL_URL")?,
            rate_limits: RateLimits::default(),
            writes: Pacer::per_minute(settings.writes_per_minute),
            creations: Pacer::per_hour(if is_paced { settings.creations_per_hour } else { 0 }),
            turns: Turns::new(is_paced),
            ambient,
        })))
    }

    /// `callback_url` must be among the App's callback URLs on GitHub, exactly.
    pub fn app(
        &self,
        credentials: AppCredentials,
        callback_url: Url,
    ) -> Result<Arc<dyn GithubApp>, SettingError> {
        Ok(Arc::new(App::new(self.0.clone(), credentials, callback_url)?))
    }

    /// Makes Apps from manifests, each with this callback URL.
    pub fn app_host(&self, callback_url: Url) -> Arc<dyn AppHost> {
        Arc::new(Host { shared: self.0.clone(), callback_url })
    }

    /// It takes its tokens from `connections`, with whichever App that holds at the time.
    pub fn api(&self, connections: Arc<Connections>) -> Arc<dyn GithubApi> {
        Arc::new(Api::new(self.0.clone(), connections))
    }
}
