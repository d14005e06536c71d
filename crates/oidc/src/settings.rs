//! What the operator says about the provider.

use std::{fmt, str::FromStr};

use novo_primitives::SecretString;
use url::{Host, Url};

#[derive(Debug, Clone)]
pub struct OidcSettings {
    pub issuer: Issuer,
    pub client_id: String,
    pub client_secret: SecretString,
    /// The claim that lists a person's groups. Dots lead into a nested one.
    pub groups_claim: String,
}

impl OidcSettings {
    pub const DEFAULT_GROUPS_CLAIM: &str = "groups";
}

/// A provider's URL, without a slash at the end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Issuer(String);

#[derive(Debug, PartialEq, Eq)]
pub struct MalformedIssuer;

impl std::error::Error for MalformedIssuer {}

impl fmt::Display for MalformedIssuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("use the provider's https URL, without a query. Only loopback may use http")
    }
}

impl Issuer {
    /// Some providers end their name with a slash, and people leave that out.
    pub(crate) fn is(&self, named: &str) -> bool {
        named.trim_end_matches('/') == self.0
    }
}

impl FromStr for Issuer {
    type Err = MalformedIssuer;

    fn from_str(text: &str) -> Result<Self, MalformedIssuer> {
        let is_issuer = |url: &Url| {
            is_private_channel(url) && url.query().is_none() && url.fragment().is_none()
        };
        Url::parse(text).ok().filter(is_issuer).ok_or(MalformedIssuer)?;
        Ok(Self(text.trim_end_matches('/').to_owned()))
    }
}

impl fmt::Display for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Whether nobody on the network can read or change what is sent there.
pub(crate) fn is_private_channel(url: &Url) -> bool {
    let is_loopback = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    let has_no_user = url.username().is_empty() && url.password().is_none();
    has_no_user && (url.scheme() == "https" || (url.scheme() == "http" && is_loopback))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issuer_needs_tls_unless_it_is_on_loopback() {
        for text in ["https://id.example.com/realms/a", "http://127.0.0.1:9000", "http://localhost"]
        {
            assert!(text.parse::<Issuer>().unwrap().is(&format!("{text}/")), "{text}");
        }
        for text in
            ["http://id.example.com", "id.example.com", "https://a@b.test", "https://b.test?a"]
        {
            assert_eq!(text.parse::<Issuer>(), Err(MalformedIssuer), "{text}");
        }
    }
}
