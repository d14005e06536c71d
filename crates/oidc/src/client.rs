//! The authorization code flow.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{
    Request,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use novo_network::Network;
use novo_primitives::ExposeSecret;
use novo_replies::visible;
use novo_runtime::{Identified, OidcProvider, SignInError, Trip};
use parking_lot::Mutex;
use serde::Deserialize;
use url::{Url, form_urlencoded};

use crate::{
    OidcSettings, claims,
    id_token::{self, Expected, KeySet},
    settings::is_private_channel,
    transport::Transport,
};

const DISCOVERY_LIFE: Duration = Duration::from_mins(5);
const MAX_QUOTED_BYTES: usize = 200;

pub struct OidcClient {
    settings: OidcSettings,
    redirect_uri: String,
    transport: Transport,
    discovered: Mutex<Option<(Instant, Arc<Discovery>)>>,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    jwks_uri: Url,
    userinfo_endpoint: Option<Url>,
    #[serde(default)]
    scopes_supported: Vec<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

impl OidcClient {
    /// It asks nothing of the provider until somebody signs in.
    pub fn new(settings: OidcSettings, network: &Network, redirect_uri: String) -> Self {
        Self {
            settings,
            redirect_uri,
            transport: Transport::new(network),
            discovered: Mutex::default(),
        }
    }

    /// What the provider must know as this client's redirect URI.
    pub fn redirect_uri(&self) -> &str {
        &self.redirect_uri
    }

    /// Checks that the provider describes itself, and has a key that tokens can be checked with.
    pub async fn check(&self) -> Result<(), SignInError> {
        let provider = self.discover().await?;
        if self.keys(&provider).await?.signing_keys(None).is_empty() {
            return Err(SignInError::Provider("it publishes no signing key".into()));
        }
        Ok(())
    }

    async fn discover(&self) -> Result<Arc<Discovery>, SignInError> {
        let known = self.discovered.lock().clone();
        if let Some((_, provider)) = known.filter(|(at, _)| at.elapsed() < DISCOVERY_LIFE) {
            return Ok(provider);
        }
        let request =
            Request::get(format!("{}/.well-known/openid-configuration", self.settings.issuer));
        let provider: Arc<Discovery> =
            self.transport.ask("discovery document", request, String::new()).await?;
        if !self.settings.issuer.is(&provider.issuer) {
            return Err(SignInError::Provider(format!(
                "it calls itself {}. NOVO_OIDC_ISSUER must be the same",
                visible(&provider.issuer, MAX_QUOTED_BYTES)
            )));
        }
        let needed =
            [&provider.authorization_endpoint, &provider.token_endpoint, &provider.jwks_uri];
        if !needed.into_iter().chain(&provider.userinfo_endpoint).all(is_private_channel) {
            return Err(SignInError::Provider("one of its endpoints does not use https".into()));
        }
        *self.discovered.lock() = Some((Instant::now(), provider.clone()));
        Ok(provider)
    }

    /// Read for each sign-in, so that a new key works at once and a withdrawn one does not.
    async fn keys(&self, provider: &Discovery) -> Result<KeySet, SignInError> {
        self.transport.ask("key set", Request::get(provider.jwks_uri.as_str()), String::new()).await
    }

    fn token_request(
        &self,
        provider: &Discovery,
        code: &str,
        trip: &Trip,
    ) -> (http::request::Builder, String) {
        let (id, secret) = (&*self.settings.client_id, self.settings.client_secret.expose_secret());
        let mut request = Request::post(provider.token_endpoint.as_str())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "authorization_code")
            .append_pair("code", code)
            .append_pair("redirect_uri", &self.redirect_uri)
            .append_pair("code_verifier", trip.verifier().expose_secret());
        let takes = |method: &str| {
            provider.token_endpoint_auth_methods_supported.iter().any(|each| each == method)
        };
        if takes("client_secret_post") && !takes("client_secret_basic") {
            form.append_pair("client_id", id).append_pair("client_secret", secret);
        } else {
            let [id, secret] = [id, secret]
                .map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>());
            let pair = BASE64_STANDARD.encode(format!("{id}:{secret}"));
            request = request.header(AUTHORIZATION, format!("Basic {pair}"));
        }
        (request, form.finish())
    }
}

#[async_trait]
impl OidcProvider for OidcClient {
    async fn sign_in_url(&self, trip: &Trip) -> Result<Url, SignInError> {
        let provider = self.discover().await?;
        // No standard names a scope for groups, and some providers refuse one that they lack.
        let for_groups = provider.scopes_supported.iter().map(String::as_str).filter(|scope| {
            *scope == OidcSettings::DEFAULT_GROUPS_CLAIM || *scope == self.settings.groups_claim
        });
        let scopes: Vec<_> = ["openid", "email", "profile"].into_iter().chain(for_groups).collect();
        let mut url = provider.authorization_endpoint.clone();
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &self.settings.client_id)
            .append_pair("redirect_uri", &self.redirect_uri)
            .append_pair("scope", &scopes.join(" "))
            .append_pair("state", &trip.state())
            .append_pair("nonce", &trip.nonce())
            .append_pair("code_challenge", &trip.challenge())
            .append_pair("code_challenge_method", "S256");
        Ok(url)
    }

    async fn identify(&self, code: &str, trip: &Trip) -> Result<Identified, SignInError> {
        let OidcSettings { client_id, groups_claim, .. } = &self.settings;
        let provider = self.discover().await?;
        let (request, form) = self.token_request(&provider, code, trip);
        let tokens: Tokens = self.transport.ask("token endpoint", request, form).await?;
        let expected = Expected { issuer: &provider.issuer, client_id, nonce: &trip.nonce() };
        let signed = id_token::verify(&tokens.id_token, &self.keys(&provider).await?, &expected)
            .map_err(|fault| SignInError::Provider(format!("its ID token {fault}")))?;
        let needs_more = !claims::is_complete(&signed, groups_claim);
        let mut sources = vec![signed];
        if let Some(endpoint) = provider.userinfo_endpoint.as_ref().filter(|_| needs_more) {
            let request = Request::get(endpoint.as_str())
                .header(AUTHORIZATION, format!("Bearer {}", tokens.access_token));
            sources.push(self.transport.ask("UserInfo endpoint", request, String::new()).await?);
        }
        claims::identify(&provider.issuer, &sources, groups_claim)
    }
}
