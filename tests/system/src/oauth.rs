//! A client that gets a person's token by OAuth.

use reqwest::{Method, Url};
use serde_json::{Value, json};

use crate::{Client, Reply, text};

/// A registered client. In each `changes`, a parameter replaces the usual one, and an empty one
/// counts as left out.
#[derive(Clone)]
pub struct OauthClient {
    pub gateway: Client,
    pub id: String,
}

impl OauthClient {
    /// Nothing listens there: a test reads the code from the address.
    pub const REDIRECT_URI: &str = "http://127.0.0.1:1/callback";
    /// The pair from RFC 7636.
    const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
    const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

    pub async fn register(gateway: &Client) -> Self {
        let metadata = json!({"client_name": "Editor", "redirect_uris": [Self::REDIRECT_URI]});
        Self::register_as(gateway, metadata).await
    }

    pub async fn register_as(gateway: &Client, metadata: Value) -> Self {
        let gateway = gateway.anonymous();
        let id =
            text(&gateway.post("/oauth/register", metadata).await.ok()["client_id"]).to_owned();
        Self { gateway, id }
    }

    /// Where the client sends the person's browser.
    pub fn authorization_url(&self, changes: &[(&str, &str)]) -> Url {
        let usual = [
            ("response_type", "code"),
            ("redirect_uri", Self::REDIRECT_URI),
            ("code_challenge", Self::CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", "a state & more"),
        ];
        let endpoint = format!("{}/oauth/authorize", self.gateway.url);
        Url::parse_with_params(&endpoint, self.parameters(&usual, changes)).expect("a URL")
    }

    /// A code that `person`, a console session, has allowed for `agent`.
    pub async fn code(&self, person: &Client, agent: &str) -> String {
        let landing = person.allow_client(&self.authorization_url(&[]), agent).await;
        let code = landing.query_pairs().find(|(name, _)| name == "code");
        code.expect("the client is sent a code").1.into_owned()
    }

    pub async fn trade(&self, code: &str, changes: &[(&str, &str)]) -> Reply {
        let usual = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", Self::VERIFIER),
            ("redirect_uri", Self::REDIRECT_URI),
        ];
        self.post("/oauth/token", &usual, changes).await
    }

    /// The token endpoint's reply, at the end of the whole flow.
    pub async fn tokens(&self, person: &Client, agent: &str) -> Value {
        self.trade(&self.code(person, agent).await, &[]).await.ok()
    }

    pub async fn refresh(&self, tokens: &Value, changes: &[(&str, &str)]) -> Reply {
        let usual =
            [("grant_type", "refresh_token"), ("refresh_token", text(&tokens["refresh_token"]))];
        self.post("/oauth/token", &usual, changes).await
    }

    pub fn holding(&self, tokens: &Value) -> Client {
        self.gateway.with_key(text(&tokens["access_token"]))
    }

    /// Sends a form, with the client's id.
    pub async fn post(
        &self,
        path: &str,
        usual: &[(&str, &str)],
        changes: &[(&str, &str)],
    ) -> Reply {
        let request = self.gateway.request(Method::POST, path);
        self.gateway.send(request.form(&self.parameters(usual, changes))).await
    }

    fn parameters(
        &self,
        usual: &[(&str, &str)],
        changes: &[(&str, &str)],
    ) -> Vec<(String, String)> {
        let own = [("client_id", self.id.as_str())];
        let is_kept = |pair: &&(&str, &str)| changes.iter().all(|change| change.0 != pair.0);
        let all = own.iter().chain(usual).filter(is_kept).chain(changes);
        all.map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}

/// For a person's console session.
impl Client {
    /// A client with a new token of this person's, for one of their agents.
    pub async fn token_for(&self, agent: &str) -> Self {
        let client = OauthClient::register(self).await;
        client.holding(&client.tokens(self, agent).await)
    }

    /// Follows a client's link, and allows it. Gives the address that the browser goes to.
    pub async fn allow_client(&self, link: &Url, agent: &str) -> Url {
        let onward = self.get(link.as_str()).await;
        assert_eq!(onward.status, 303, "{}", onward.text);
        let page = onward.headers["location"].to_str().expect("a URL is ASCII");
        let (_, query) =
            page.split_once("/console/connect?").expect("it leads to the consent page");
        let answer = json!({"asking": {"query": query}, "agentId": agent});
        let answered = self.post("/console/consent/answer", answer).await.ok();
        text(&answered["redirect"]).parse().expect("a URL")
    }
}
