//! GitHub connections, and the client that talks to GitHub.

mod access;
mod client;
mod confirmation;
mod credentials;
mod drift;
mod install;
mod lifecycle;
mod links;
mod pace;
mod proxy;
mod state;
mod webhooks;

use std::fmt::Display;

use github_sim::{Installation, Selection};
use serde_json::{Value, json};
use system_tests::{Client, Offer, Reply, Run, World, text};

const RETURN_URL: &str = "http://127.0.0.1:1/done";
const MINT: &str = "/app/installations/*/access_tokens";
const OAUTH: &str = "/login/oauth/access_token";

/// A connection as its admin sees it.
struct Connection {
    admin: Client,
    id: String,
}

struct Links {
    url: String,
    oauth_url: String,
}

impl Connection {
    async fn pending(world: &World) -> (Self, Links) {
        Self::authorize(&world.admin, json!({"name": "acme-github", "returnUrl": RETURN_URL})).await
    }

    /// The world's own, which its agents use.
    async fn ready(world: &World) -> Self {
        Self { admin: world.admin.clone(), id: world.connection().await.to_owned() }
    }

    async fn authorize(admin: &Client, request: Value) -> (Self, Links) {
        let reply = admin.post("/v1/github-connections/authorize", request).await.ok();
        let [id, url, oauth_url] =
            ["id", "url", "oauthUrl"].map(|name| text(&reply[name]).to_owned());
        (Self { admin: admin.clone(), id }, Links { url, oauth_url })
    }

    async fn repair(&self) -> Links {
        let request = json!({"connectionId": self.id, "returnUrl": RETURN_URL});
        let (same, links) = Self::authorize(&self.admin, request).await;
        assert_eq!(same.id, self.id);
        links
    }

    fn path(&self, rest: &str) -> String {
        format!("/v1/github-connections/{}{rest}", self.id)
    }

    async fn read(&self) -> Value {
        self.admin.get(&self.path("")).await.ok()
    }

    async fn status(&self) -> Value {
        self.read().await["status"].take()
    }

    async fn granted(&self) -> Value {
        self.read().await["access"]["repositories"].take()
    }

    async fn progress(&self) -> Value {
        self.admin.get(&format!("/v1/github-connections/authorize/{}", self.id)).await.ok()
    }

    async fn update(&self, request: Value) -> Reply {
        self.admin.patch(&self.path(""), request).await
    }

    async fn set_access(&self, access: Value) -> Reply {
        self.update(json!({"access": access})).await
    }

    async fn sync(&self) -> Value {
        self.admin.post(&self.path("/sync"), json!({})).await.ok()
    }

    async fn test(&self) -> Value {
        self.admin.post(&self.path("/test"), json!({})).await.ok()
    }
}

/// The person's browser arrives from GitHub.
async fn visit(world: &World, url: impl Display) -> Reply {
    world.admin.anonymous().get(&url.to_string()).await
}

fn install(world: &World, link: &str) -> String {
    world.github.browser("owner").install(link, "acme", Selection::All).unwrap().into()
}

fn installation(world: &World) -> Installation {
    world.github.installation("acme").unwrap()
}

#[track_caller]
fn assert_returned(reply: &Reply) {
    assert_eq!(reply.status, 303, "{}", reply.text);
    assert_eq!(reply.headers["location"], RETURN_URL);
}

#[track_caller]
fn assert_says(text: impl Display, words: &str) {
    assert!(text.to_string().contains(words), "no {words:?} in {text}");
}

/// `person` opens a plain OAuth link and confirms the installation on `acme`.
async fn sign_in(world: &World, person: &str, link: &str) {
    assert_returned(
        &Offer::open(world, person, link).await.choose(world, &installation(world)).await,
    );
}

/// A run that needs no approvals, with issue 1 to work on. GitHub's log starts afresh.
async fn run_with_issue(world: &World) -> Run {
    world.app.open_issue("reporter", "It crashes", "On every start.");
    let run = world.run(json!({"approval": "never", "extendedTools": true})).await;
    world.github.take_requests();
    run
}

async fn read_issue(run: &Run) -> Value {
    run.completed("github_get_issue", json!({"number": 1})).await
}

async fn fail_to_read(run: &Run, code: &str) -> Value {
    run.failed("github_get_issue", json!({"number": 1}), code).await
}

async fn comment(run: &Run) -> Value {
    run.call("github_comment_issue", json!({"number": 1, "body": "On it."})).await
}
