//! Where a code may be sent.

use url::{Position, Url};

use crate::{ErrorCode::InvalidRedirectUri, OauthError};

/// RFC 8252 frees the port of the two addresses. Claude Code needs the same for `localhost`.
const LOOPBACK_ORIGINS: [&str; 3] = ["http://127.0.0.1", "http://[::1]", "http://localhost"];
/// Editors whose schemes are not the reversed domain name that RFC 8252 asks for. Browsers and
/// systems give other plain words a meaning of their own, as with `javascript`.
const EDITOR_SCHEMES: [&str; 6] =
    ["cursor", "vscode", "vscode-insiders", "vscodium", "windsurf", "zed"];

/// An `https` URL, an `http` URL on loopback, or an app's own scheme.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RedirectUri {
    /// As the client wrote it, which is what is compared.
    text: String,
    url: Url,
}

impl RedirectUri {
    pub fn parse(text: &str) -> Result<Self, OauthError> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        let is_allowed = |url: &Url| {
            let has_safe_scheme = match url.scheme() {
                "https" => true,
                "http" => without_loopback_port(text).is_some(),
                scheme => scheme.contains('.') || EDITOR_SCHEMES.contains(&scheme),
            };
            let has_user = !url.username().is_empty() || url.password().is_some();
            is_plain && has_safe_scheme && !has_user && url.fragment().is_none()
        };
        let url = Url::parse(text).ok().filter(is_allowed).ok_or_else(|| {
            InvalidRedirectUri.because(
                "a redirect URI uses https, http on loopback, or a scheme such as \
                 `com.example.app`, and has no user and no fragment",
            )
        })?;
        Ok(Self { text: text.to_owned(), url })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether `asked` is this very text, but for its port if it is on loopback.
    pub(crate) fn admits(&self, asked: &Self) -> bool {
        self.text == asked.text
            || self.is_loopback()
                && without_loopback_port(&self.text) == without_loopback_port(&asked.text)
    }

    pub(crate) fn is_loopback(&self) -> bool {
        self.url.scheme() == "http"
    }

    /// Whether it leads to a program on the person's own machine.
    pub fn is_local(&self) -> bool {
        self.url.scheme() != "https"
    }

    /// The scheme and host as a browser reads them, with other alphabets in Punycode.
    pub fn destination(&self) -> &str {
        &self.url[..Position::BeforePath]
    }

    pub(crate) fn with(&self, pairs: &[(&str, &str)]) -> Url {
        let mut url = self.url.clone();
        url.query_pairs_mut().extend_pairs(pairs);
        url
    }
}

/// What stands before and after the port. None unless `text` is on loopback.
fn without_loopback_port(text: &str) -> Option<(&'static str, &str)> {
    LOOPBACK_ORIGINS.into_iter().find_map(|origin| {
        let rest = text.strip_prefix(origin)?;
        let rest = rest
            .strip_prefix(':')
            .map_or(rest, |port| port.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        (rest.is_empty() || rest.starts_with(['/', '?'])).then_some((origin, rest))
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn admits(registered: &str, asked: &str) -> bool {
        let registered = RedirectUri::parse(registered).unwrap();
        RedirectUri::parse(asked).is_ok_and(|asked| registered.admits(&asked))
    }

    #[test]
    fn a_uri_that_could_leak_a_code_or_run_a_script_is_refused() {
        for text in [
            "http://app.test/done",
            "http://localhost.app.test/done",
            "http://localhost:80@app.test/done",
            "http://127.0.0.1\\@app.test/",
            "https://bank.test@app.test/done",
            "https://app.test/done#part",
            "https://app.test/a b",
            "javascript:alert(1)",
            "JavaScript://a.b/%0aalert(1)",
            "data:text/html,page",
            "file:///etc/passwd",
            "/done",
        ] {
            assert!(RedirectUri::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_a_loopback_port_may_differ() {
        for (registered, asked, expected) in [
            ("http://localhost/done", "http://localhost:5000/done", true),
            ("http://[::1]:1/done", "http://[::1]:5000/done", true),
            ("cursor://editor/done", "cursor://editor/done", true),
            ("com.example.app:/done", "com.example.app:/done", true),
            ("http://localhost/done", "http://127.0.0.1/done", false),
            ("http://localhost/done", "http://localhost:5000/done/", false),
            ("http://localhost/done", "http://localhost:5000/done?next=1", false),
            ("https://app.test/done", "https://app.test:8443/done", false),
            ("https://app.test/done", "https://APP.test/done", false),
            ("https://app.test/done", "https://app.test/other/../done", false),
        ] {
            assert_eq!(admits(registered, asked), expected, "{asked} for {registered}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_admitted_has_the_registered_host_and_path(middle in r"[:0-9@./?#a\\%]{0,6}") {
            let asked = format!("http://127.0.0.1{middle}/done");
            if admits("http://127.0.0.1/done", &asked) {
                let url = Url::parse(&asked).unwrap();
                prop_assert_eq!((url.host_str(), url.path()), (Some("127.0.0.1"), "/done"));
            }
        }
    }
}
