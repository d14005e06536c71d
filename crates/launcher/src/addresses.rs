//! The addresses that lead through the gateway.

use url::Url;

use crate::remote_url::RemoteUrl;

const GITHUB_COM: &str = "github.com";

pub(crate) struct Addresses {
    /// The one host that `git` and `gh` are shown for all of them.
    shown_host: String,
    /// github.com and the gateway's own GitHub.
    github: Vec<Url>,
    /// The gateway, as it calls itself and as the launcher reaches it.
    gateway: Vec<Url>,
}

impl Addresses {
    pub(crate) fn new(own_github: &Url, gateway: Vec<Url>) -> Self {
        // `gh` matches no remote to a host that has a port or a path.
        let is_plain = own_github.port().is_none() && own_github.path() == "/";
        let shown_host = own_github.host_str().filter(|_| is_plain).unwrap_or(GITHUB_COM);
        let usual = ["https://github.com/", "https://www.github.com/"];
        let mut github: Vec<Url> = usual.iter().filter_map(|url| url.parse().ok()).collect();
        github.push(own_github.clone());
        Self { shown_host: shown_host.to_owned(), github, gateway }
    }

    pub(crate) fn shown_host(&self) -> &str {
        &self.shown_host
    }

    /// What every remote is rewritten to. It is plain HTTP, so that the relay needs no certificate.
    pub(crate) fn shown_base(&self) -> String {
        format!("http://{}/", self.shown_host)
    }

    /// The usual starts of a repository's address.
    pub(crate) fn usual_prefixes(&self) -> Vec<String> {
        let web = self.github.iter().chain(&self.gateway);
        let web = web.map(|url| format!("{}/", url.as_str().trim_end_matches('/')));
        let others = self.github_hosts().flat_map(|host| {
            [
                format!("git@{host}:"),
                format!("ssh://git@{host}/"),
                format!("ssh://git@{host}:22/"),
                format!("ssh://git@ssh.{host}:443/"),
                format!("git+ssh://git@{host}/"),
                format!("git://{host}/"),
            ]
        });
        web.chain(others).chain([self.shown_base(), format!("http://{GITHUB_COM}/")]).collect()
    }

    /// What follows the host and its base path, if `url` is one of these addresses.
    pub(crate) fn path_of<'a>(&self, url: &RemoteUrl<'a>) -> Option<&'a str> {
        if !url.is_http {
            let is_ours = |host| url.host == host || url.host.strip_prefix("ssh.") == Some(host);
            return self.github_hosts().any(is_ours).then_some(url.path);
        }
        // The gateway comes first, since it can be under a path of its GitHub's host.
        self.gateway.iter().chain(&self.github).find_map(|base| {
            let is_same_server = base.host_str() == Some(&url.host) && base.port() == url.port;
            match base.path().trim_matches('/') {
                _ if !is_same_server => None,
                "" => Some(url.path),
                base => url.path.strip_prefix(base)?.strip_prefix('/'),
            }
        })
    }

    /// Whether `host` is like api.github.com, whose paths have no `/api/v3`.
    pub(crate) fn is_api_host(&self, host: &str) -> bool {
        self.github_hosts().any(|github| host.strip_prefix("api.") == Some(github))
    }

    fn github_hosts(&self) -> impl Iterator<Item = &str> {
        self.github.iter().filter_map(Url::host_str)
    }
}

#[cfg(test)]
pub(crate) fn for_tests(own_github: &str) -> Addresses {
    Addresses::new(&own_github.parse().unwrap(), vec!["https://novo.test/gate".parse().unwrap()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_githubs_and_the_gateways_addresses_lead_through_the_gateway() {
        let addresses = for_tests("https://git.corp.test");
        for (url, expected) in [
            ("https://github.com/acme/app", Some("acme/app")),
            ("http://git.corp.test/acme/app", Some("acme/app")),
            ("ssh://git@ssh.github.com:443/acme/app", Some("acme/app")),
            ("org-1@git.corp.test:acme/app", Some("acme/app")),
            ("https://novo.test/gate/acme/app", Some("acme/app")),
            ("https://novo.test/gateway/acme/app", None),
            ("git@novo.test:acme/app", None),
            ("https://github.com:8443/acme/app", None),
            ("https://github.com.other.test/acme/app", None),
        ] {
            assert_eq!(addresses.path_of(&RemoteUrl::parse(url).unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn a_host_that_gh_cannot_match_is_shown_as_github_com() {
        assert_eq!(for_tests("https://git.corp.test").shown_host(), "git.corp.test");
        assert_eq!(for_tests("https://git.corp.test:8443").shown_host(), "github.com");
    }
}
