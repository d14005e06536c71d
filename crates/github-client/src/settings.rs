use std::{ops::RangeInclusive, time::Duration};

use novo_primitives::SecretString;
use url::{Host, Url};

/// The upper end is below the lease on a user token's refresh and the journal's finishing time.
pub(crate) const TIMEOUT_SECONDS: RangeInclusive<u64> = 1..=45;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("{0} must be an https URL with no user, query or fragment. Only loopback may use http")]
    Url(&'static str),
    #[error(
        "NOVO_GITHUB_TIMEOUT_SECONDS must be from {} to {}",
        TIMEOUT_SECONDS.start(),
        TIMEOUT_SECONDS.end()
    )]
    Timeout,
    #[error(
        "NOVO_GITHUB_API_URL does not show where that GitHub's pages are. Set NOVO_GITHUB_WEB_URL too"
    )]
    WebUrlMissing,
    #[error(
        "NOVO_GITHUB_PRIVATE_KEY_FILE must hold an RSA private key in PEM form, as downloaded from the App's settings page"
    )]
    PrivateKey,
}

/// Where GitHub is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GithubUrls {
    web: Url,
    api: Url,
    graphql: Url,
}

impl GithubUrls {
    /// Each of the first two follows the other, and with neither they are github.com's. `graphql`
    /// follows `api`.
    pub fn new(
        web: Option<&str>,
        api: Option<&str>,
        graphql: Option<&str>,
    ) -> Result<Self, SettingError> {
        let web = web.map(|url| base_url("NOVO_GITHUB_WEB_URL", url)).transpose()?;
        let api = api.map(|url| base_url("NOVO_GITHUB_API_URL", url)).transpose()?;
        let web = match (web, &api) {
            (Some(web), _) => web,
            (None, Some(api)) => web_beside(api).ok_or(SettingError::WebUrlMissing)?,
            (None, None) => base_url("NOVO_GITHUB_WEB_URL", "https://github.com")?,
        };
        let api = api.unwrap_or_else(|| api_beside(&web));
        // Enterprise Server has REST at `/api/v3` and GraphQL at `/api/graphql`.
        let root = api.as_str().trim_end_matches('/');
        let beside_api = format!("{}/graphql", root.strip_suffix("/v3").unwrap_or(root));
        let graphql = base_url("NOVO_GITHUB_GRAPHQL_URL", graphql.unwrap_or(&beside_api))?;
        Ok(Self { web, api, graphql })
    }

    /// The base of pages, OAuth and git.
    pub fn web(&self) -> &Url {
        &self.web
    }

    pub fn api(&self) -> &Url {
        &self.api
    }

    pub(crate) fn graphql(&self) -> &Url {
        &self.graphql
    }
}

/// Whether GitHub itself runs this host, and so has its API on the subdomain `api`.
fn is_hosted(host: &str) -> bool {
    host == "github.com" || host.ends_with(".ghe.com")
}

fn api_beside(web: &Url) -> Url {
    let mut api = web.clone();
    let hosted =
        web.domain().map(|host| host.trim_start_matches("www.")).filter(|host| is_hosted(host));
    if hosted.is_none_or(|host| api.set_host(Some(&format!("api.{host}"))).is_err()) {
        api.set_path(&format!("{}/api/v3", web.path().trim_end_matches('/')));
    }
    api
}

fn web_beside(api: &Url) -> Option<Url> {
    let mut web = api.clone();
    match api.path().trim_end_matches('/').strip_suffix("/api/v3") {
        Some(root) => web.set_path(root),
        None => web.set_host(Some(api.domain()?.strip_prefix("api.")?)).ok()?,
    }
    Some(web)
}

fn base_url(setting: &'static str, text: &str) -> Result<Url, SettingError> {
    let is_plain = |url: &Url| url.query().is_none() && url.fragment().is_none();
    let url = Url::parse(text).ok().filter(is_plain).filter(is_private_channel);
    url.ok_or(SettingError::Url(setting))
}

/// Whether nobody on the network can read what goes to `url`.
pub(crate) fn is_private_channel(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    };
    (url.scheme() == "https" || (url.scheme() == "http" && is_loopback))
        && url.username().is_empty()
        && url.password().is_none()
}

#[derive(Debug, Clone)]
pub struct ClientSettings {
    pub urls: GithubUrls,
    /// For one request and its whole reply, from 1 to 45.
    pub timeout_seconds: u64,
    /// For each installation. Zero switches all pacing off: this limit, the hourly one, and the one
    /// on requests at once.
    pub writes_per_minute: u32,
    /// For each installation's writes that create something. Zero is no limit.
    pub creations_per_hour: u32,
}

impl ClientSettings {
    /// GitHub gives up on a request after ten seconds.
    pub const DEFAULT_TIMEOUT_SECONDS: u64 = 15;
    /// GitHub's two limits on requests that create content.
    pub const DEFAULT_WRITES_PER_MINUTE: u32 = 80;
    pub const DEFAULT_CREATIONS_PER_HOUR: u32 = 500;

    pub fn new(urls: GithubUrls) -> Self {
        Self {
            urls,
            timeout_seconds: Self::DEFAULT_TIMEOUT_SECONDS,
            writes_per_minute: Self::DEFAULT_WRITES_PER_MINUTE,
            creations_per_hour: Self::DEFAULT_CREATIONS_PER_HOUR,
        }
    }

    pub(crate) fn timeout(&self) -> Result<Duration, SettingError> {
        let is_in_range = TIMEOUT_SECONDS.contains(&self.timeout_seconds);
        is_in_range.then(|| Duration::from_secs(self.timeout_seconds)).ok_or(SettingError::Timeout)
    }
}

/// What the App's settings page on GitHub shows.
#[derive(Debug, Clone)]
pub struct AppCredentials {
    pub id: u64,
    /// Asked of GitHub if it is left out.
    pub slug: Option<String>,
    pub client_id: String,
    pub client_secret: SecretString,
    /// PKCS#1 or PKCS#8.
    pub private_key_pem: SecretString,
    /// Without one, every webhook is refused.
    pub webhook_secret: Option<SecretString>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graphql_of(api: &str) -> Result<String, SettingError> {
        GithubUrls::new(Some("https://acme.test"), Some(api), None).map(|urls| urls.graphql.into())
    }

    #[test]
    fn graphql_follows_the_api_on_each_kind_of_host() {
        assert_eq!(graphql_of("https://api.acme.test").unwrap(), "https://api.acme.test/graphql");
        assert_eq!(
            graphql_of("https://acme.test/api/v3/").unwrap(),
            "https://acme.test/api/graphql"
        );
        assert_eq!(graphql_of("http://[::1]:9").unwrap(), "http://[::1]:9/graphql");
    }

    #[test]
    fn the_pages_and_the_api_follow_each_other() {
        for (web, api) in [
            ("https://github.com", "https://api.github.com"),
            ("https://acme.ghe.com", "https://api.acme.ghe.com"),
            ("https://acme.test:8443", "https://acme.test:8443/api/v3"),
        ] {
            let both = GithubUrls::new(Some(web), Some(api), None);
            assert_eq!(GithubUrls::new(Some(web), None, None), both);
            assert_eq!(GithubUrls::new(None, Some(api), None), both);
        }
        let unrelated = GithubUrls::new(None, Some("https://proxy.test/github"), None);
        assert_eq!(unrelated, Err(SettingError::WebUrlMissing));
    }

    #[test]
    fn a_url_that_would_expose_a_token_is_refused() {
        for api in ["http://acme.test", "https://me@acme.test", "https://acme.test?a", "acme.test"]
        {
            assert_eq!(graphql_of(api), Err(SettingError::Url("NOVO_GITHUB_API_URL")), "{api}");
        }
    }

    #[test]
    fn a_timeout_out_of_range_is_refused() {
        let settings = ClientSettings::new(GithubUrls::new(None, None, None).unwrap());
        for timeout_seconds in [0, 46] {
            let settings = ClientSettings { timeout_seconds, ..settings.clone() };
            assert_eq!(settings.timeout(), Err(SettingError::Timeout));
        }
    }
}
