//! People, and their sessions in the console.

use reqwest::Url;
use serde_json::{Value, json};

use crate::{Client, Reply, World, text};

/// What a console page and its browser hold between them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Session {
    pub cookie: String,
    pub proof: String,
}

/// A sign-in that a browser has started.
pub struct SignIn {
    browser: Client,
    /// The provider's page.
    pub url: String,
}

impl SignIn {
    /// `provider` is `github` or `oidc`.
    pub async fn start(gateway: &Client, provider: &str) -> Self {
        let stranger = gateway.with_session(Session::default());
        let started = stranger.post("/console/session/start", json!({"provider": provider})).await;
        let cookie = first_cookie(&started);
        let url = text(&started.ok()["url"]).to_owned();
        Self { browser: gateway.with_session(Session { cookie, proof: String::new() }), url }
    }

    /// Where the gateway's callback sends the browser, after `login` has consented on GitHub.
    pub async fn on_github(&self, world: &World, login: &str) -> Url {
        let callback =
            world.github.browser(login).authorize(&self.url).expect("GitHub has the page");
        // This reply hands the browser's own code back to it, which a watching client takes for a leak.
        let onward = Client::new(&self.browser.url).get(callback.as_str()).await;
        let location = onward.headers["location"].to_str().expect("a URL is ASCII");
        location.parse().expect("the console's URL")
    }

    /// Hands in the code and state of the URL that the browser has come back to.
    pub async fn finish(&self, landing: &Url, organization: Option<&str>) -> Reply {
        let mut body = json!({"organizationId": organization});
        for (name, value) in
            landing.query_pairs().filter(|(name, _)| name == "code" || name == "state")
        {
            body[&*name] = value.into();
        }
        self.browser.post("/console/session/finish", body).await
    }
}

impl Client {
    /// The console session that `reply` has begun. Its requests for `/v1` go to `/console/api/v1`.
    pub fn signed_in_by(&self, reply: Reply) -> Self {
        assert_eq!(reply.status, 200, "{}", reply.text);
        let cookie = first_cookie(&reply);
        self.with_session(Session { cookie, proof: text(&reply.ok()["proof"]).to_owned() })
    }
}

impl World {
    /// Adds a person by their GitHub login, such as `("ada", json!({"role": "member"}))`, and signs
    /// them in. Gives their console session and their id.
    pub async fn person(&self, login: &str, mut settings: Value) -> (Client, String) {
        self.github.user(login);
        settings["githubLogin"] = login.into();
        let id = self.create("people", settings).await;
        (self.admin.signed_in_by(self.sign_in(login).await), id)
    }

    /// The gateway's answer to a sign-in with GitHub; see [`Client::signed_in_by`].
    pub async fn sign_in(&self, login: &str) -> Reply {
        let sign_in = SignIn::start(&self.admin, "github").await;
        sign_in.finish(&sign_in.on_github(self, login).await, None).await
    }
}

fn first_cookie(reply: &Reply) -> String {
    let line = reply.headers.get("set-cookie").and_then(|line| line.to_str().ok());
    line.and_then(|line| line.split(';').next()).unwrap_or_default().to_owned()
}
