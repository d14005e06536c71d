//! This gateway as an authorization server, and as the one resource that its tokens are for.

use serde_json::{Value, json};
use url::Url;

use crate::{DEVICE_GRANT, ErrorCode::InvalidTarget, OauthError, Parameters};

/// Each follows the gateway's public URL.
pub mod paths {
    pub const SERVER_METADATA: &str = "/.well-known/oauth-authorization-server";
    pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
    pub const AUTHORIZE: &str = "/oauth/authorize";
    pub const DEVICE: &str = "/oauth/device";
    pub const REGISTER: &str = "/oauth/register";
    pub const REVOKE: &str = "/oauth/revoke";
    pub const TOKEN: &str = "/oauth/token";
    /// The page on which a person allows a client.
    pub const CONSENT: &str = "/console/connect";
}

const MCP: &str = "/mcp";

/// The gateway's public URL, without a slash at the end.
#[derive(Debug, Clone, Copy)]
pub struct Issuer<'a>(pub &'a str);

impl Issuer<'_> {
    pub fn url(self, path: &str) -> String {
        format!("{}{path}", self.0)
    }

    /// `suffix` follows the well-known path. Clients put the public URL's own path there.
    pub fn server_metadata(self, suffix: &str) -> Option<Value> {
        self.without_own_path(suffix).is_empty().then(|| {
            json!({
                "issuer": self.0,
                "authorization_endpoint": self.url(paths::AUTHORIZE),
                "token_endpoint": self.url(paths::TOKEN),
                "registration_endpoint": self.url(paths::REGISTER),
                "revocation_endpoint": self.url(paths::REVOKE),
                "device_authorization_endpoint": self.url(paths::DEVICE),
                "response_types_supported": ["code"],
                "response_modes_supported": ["query"],
                "grant_types_supported": ["authorization_code", "refresh_token", DEVICE_GRANT],
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": ["none"],
                "revocation_endpoint_auth_methods_supported": ["none"],
                "authorization_response_iss_parameter_supported": true,
                "client_id_metadata_document_supported": true,
            })
        })
    }

    /// `suffix` follows the well-known path, and names the gateway or its `/mcp`.
    pub fn resource_metadata(self, suffix: &str) -> Option<Value> {
        let path = [suffix, self.without_own_path(suffix)];
        let path = path.into_iter().find(|path| ["", MCP].contains(path))?;
        Some(json!({
            "resource": self.url(path),
            "resource_name": "Novo",
            "authorization_servers": [self.0],
            "bearer_methods_supported": ["header"],
        }))
    }

    /// The `WWW-Authenticate` that tells an MCP client where to sign in.
    pub fn challenge(self, was_token_sent: bool) -> String {
        let metadata = self.url(paths::RESOURCE_METADATA);
        let error = if was_token_sent { r#", error="invalid_token""# } else { "" };
        format!(r#"Bearer resource_metadata="{metadata}{MCP}"{error}"#)
    }

    /// Clients of MCP's revision 2025-03-26 name no resource, and get a token for this gateway.
    pub fn check_resource(self, parameters: &Parameters) -> Result<(), OauthError> {
        let is_own = |resource: &str| {
            Url::parse(resource).is_ok_and(|url| {
                let path = url.as_str().trim_end_matches('/').strip_prefix(self.0);
                path.is_some_and(|path| ["", MCP].contains(&path))
            })
        };
        if parameters.all("resource").all(is_own) {
            return Ok(());
        }
        let reason = format!("this gateway gives tokens only for `{}`", self.url(MCP));
        Err(InvalidTarget.because(reason))
    }

    fn without_own_path(self, path: &str) -> &str {
        let own = Url::parse(self.0).ok();
        own.and_then(|own| path.strip_prefix(own.path().trim_end_matches('/'))).unwrap_or(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEHIND_A_PATH: Issuer<'static> = Issuer("https://novo.test/gate");

    #[test]
    fn a_resource_other_than_this_gateway_is_refused() {
        for (resource, is_accepted) in [
            ("", true),
            ("https://novo.test/gate", true),
            ("HTTPS://Novo.test:443/gate/mcp/", true),
            ("https://novo.test", false),
            ("https://novo.test/gateway", false),
            ("https://novo.test/gate/mcp%23part", false),
            ("https://novo.test/gate/../other/mcp", false),
            ("http://novo.test/gate/mcp", false),
            ("https://novo.test/gate/mcp&resource=https://other.test/mcp", false),
        ] {
            let parameters = Parameters::parse(format!("resource={resource}").as_bytes()).unwrap();
            let outcome = BEHIND_A_PATH.check_resource(&parameters);
            assert_eq!(outcome.is_ok(), is_accepted, "{resource}");
        }
    }

    #[test]
    fn the_documents_are_found_with_or_without_the_public_urls_path() {
        for suffix in ["/mcp", "/gate/mcp"] {
            let document = BEHIND_A_PATH.resource_metadata(suffix).unwrap();
            assert_eq!(document["resource"], "https://novo.test/gate/mcp");
        }
        for suffix in ["", "/gate"] {
            assert_eq!(BEHIND_A_PATH.server_metadata(suffix).unwrap()["issuer"], BEHIND_A_PATH.0);
        }
        assert_eq!(BEHIND_A_PATH.resource_metadata("/other"), None);
        assert_eq!(BEHIND_A_PATH.server_metadata("/other"), None);
    }
}
