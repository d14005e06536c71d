//! The address of a repository, in the forms that git takes.

/// `https://host/path`, `ssh://git@host:22/path`, `git@host:path` and the like.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RemoteUrl<'a> {
    pub(crate) is_http: bool,
    pub(crate) is_ssh: bool,
    pub(crate) has_password: bool,
    /// In lower case.
    pub(crate) host: String,
    /// None if it is the default of http or https.
    pub(crate) port: Option<u16>,
    /// Without a slash at the start.
    pub(crate) path: &'a str,
}

impl<'a> RemoteUrl<'a> {
    /// None for a path on this machine, or an address of a remote helper.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (scheme, authority, path) = if let Some((scheme, rest)) = text.split_once("://") {
            let (authority, path) = rest.split_once('/')?;
            (scheme, authority, path)
        } else {
            let (authority, path) = text.split_once(':')?;
            let is_path_or_helper = authority.contains('/') || path.starts_with(':');
            (!is_path_or_helper).then_some(("ssh", authority, path))?
        };
        let (is_http, default_port) = match scheme {
            "https" => (true, Some(443)),
            "http" => (true, Some(80)),
            "ssh" | "git+ssh" | "ssh+git" | "git" => (false, None),
            _ => return None,
        };
        let (user, host_and_port) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (host, port) = match host_and_port.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (host_and_port, None),
        };
        (!host.is_empty()).then(|| Self {
            is_http,
            is_ssh: scheme.contains("ssh"),
            has_password: user.contains(':'),
            host: host.to_ascii_lowercase(),
            port: port.filter(|&port| Some(port) != default_port),
            path: path.trim_start_matches('/'),
        })
    }

    /// `HOST/OWNER/NAME`, which holds no credential.
    pub(crate) fn repository(&self) -> Option<String> {
        let path = self.path.trim_end_matches('/');
        let mut segments = path.strip_suffix(".git").unwrap_or(path).rsplit('/');
        let (name, owner) = (segments.next()?, segments.next()?);
        Some(format!("{}/{owner}/{name}", self.host))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_form_of_an_address_names_its_repository() {
        for url in [
            "https://github.com/acme/app",
            "https://GitHub.com:443/acme/app.git/",
            "https://person:p@ss@github.com/acme/app.git",
            "git@github.com:acme/app.git",
            "github.com:/acme/app",
            "ssh://git@github.com:22/acme/app.git",
            "git+ssh://git@github.com/acme/app",
            "git://github.com/acme/app",
        ] {
            let repository = RemoteUrl::parse(url).and_then(|url| url.repository());
            assert_eq!(repository.as_deref(), Some("github.com/acme/app"), "{url}");
        }
        assert_eq!(RemoteUrl::parse("http://[::1]/a/b").unwrap().host, "[::1]");
    }

    #[test]
    fn a_path_or_a_helpers_address_is_no_url() {
        for text in ["/src/app", "../a:b/app", "file:///src/app", "hg::https://host/a/b", "a::b"] {
            assert_eq!(RemoteUrl::parse(text), None, "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_password_never_reaches_the_repositorys_name(password in "[a-z@:%.]{0,12}") {
            let url = format!("https://person:{password}@github.com/acme/app");
            let url = RemoteUrl::parse(&url).unwrap();
            prop_assert!(url.has_password);
            prop_assert_eq!(url.repository().unwrap(), "github.com/acme/app");
        }
    }
}
