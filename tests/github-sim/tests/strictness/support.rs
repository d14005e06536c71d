use base64::prelude::*;
use github_sim::{GithubSim, Installation, Repository, Selection, Visibility};
use reqwest::{Client, Method, RequestBuilder, header::HeaderMap, redirect};
use ring::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use rustls::pki_types::{PrivatePkcs1KeyDer, pem::PemObject};
use serde_json::{Value, json};

pub(crate) const WIDGETS: &str = "/repos/acme/widgets";

/// The organization `acme`, with the App installed and the private repository `widgets`.
pub(crate) struct Acme {
    pub(crate) github: GithubSim,
    pub(crate) widgets: Repository,
    pub(crate) installation: Installation,
    pub(crate) client: Client,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

impl Answer {
    pub(crate) async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, body: serde_json::from_str(&text).unwrap_or(Value::String(text)) }
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub(crate) fn text(&self, field: &str) -> &str {
        self.body[field].as_str().unwrap()
    }
}

impl Acme {
    pub(crate) async fn start() -> Self {
        #[expect(deprecated, reason = "reqwest wants a provider even for plain HTTP")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let github = GithubSim::start().await;
        github.add_organization("acme", "owner");
        github.set_callback_url("http://127.0.0.1:1/callback");
        let widgets = github.add_repository("acme/widgets", Visibility::Private);
        let installation = github.install("acme", Selection::All);
        let client =
            Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none());
        Self { github, widgets, installation, client: client.build().unwrap() }
    }

    pub(crate) fn token(&self, permissions: &str) -> String {
        self.installation.token(permissions)
    }

    pub(crate) fn request(&self, token: &str, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.github.api_url());
        self.client
            .request(method.parse::<Method>().unwrap(), url)
            .header("user-agent", "test")
            .bearer_auth(token)
    }

    pub(crate) async fn get(&self, token: &str, path: &str) -> Answer {
        Answer::to(self.request(token, "GET", path)).await
    }

    pub(crate) async fn send(&self, token: &str, method: &str, path: &str, body: Value) -> Answer {
        Answer::to(self.request(token, method, path).json(&body)).await
    }

    /// A JWT whose `iat` and `exp` are this far from the simulator's time.
    pub(crate) fn jwt_between(&self, issued: i64, expires: i64) -> String {
        let (app, now) = (self.github.app(), self.github.now().as_second());
        let claims = json!({"iss": app.client_id, "iat": now + issued, "exp": now + expires});
        let message = [json!({"alg": "RS256"}), claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let der = PrivatePkcs1KeyDer::from_pem_slice(app.private_key_pem.as_bytes()).unwrap();
        let key = RsaKeyPair::from_der(der.secret_pkcs1_der()).unwrap();
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)
            .unwrap();
        format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
    }

    pub(crate) fn jwt(&self) -> String {
        self.jwt_between(-60, 540)
    }

    pub(crate) async fn mint(&self, body: Value) -> Answer {
        let path = format!("/app/installations/{}/access_tokens", self.installation.id());
        self.send(&self.jwt(), "POST", &path, body).await
    }

    /// Sends a request about `widgets`, written as `METHOD /path`, and checks the status.
    pub(crate) async fn expect(
        &self,
        status: u16,
        token: &str,
        request: &str,
        body: Value,
    ) -> Value {
        let (method, path) = request.split_once(' ').unwrap();
        let answer = self.send(token, method, &format!("{WIDGETS}{path}"), body).await;
        assert_eq!(answer.status, status, "{request}: {}", answer.body);
        answer.body
    }

    /// Reads something of `widgets`.
    pub(crate) async fn read(&self, token: &str, path: &str) -> Value {
        self.expect(200, token, &format!("GET {path}"), Value::Null).await
    }

    pub(crate) async fn graphql(&self, token: &str, query: &str, variables: Value) -> Value {
        let answer = self
            .send(token, "POST", "/graphql", json!({"query": query, "variables": variables}))
            .await;
        assert_eq!(answer.status, 200);
        answer.body
    }
}
