//! An OpenID Connect provider on loopback.

use std::process::Stdio;

use reqwest::{Method, Url};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::{Client, Reply, Setup, SignIn, World, package_path};

const CLIENT_ID: &str = "novo";
/// It has characters that Basic authentication must encode.
const CLIENT_SECRET: &str = "for+tests:only%";

/// In a browser, its page has the field "Person" and the button "Confirm". Dropping it ends it.
pub struct Provider {
    client: Client,
    _process: Child,
}

impl Provider {
    /// A gateway that has a new provider as its own.
    pub async fn with(setup: Setup) -> (World, Self) {
        let mut node = Command::new("node");
        node.arg(package_path("oidc-provider.mjs")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = node.kill_on_drop(true).spawn().expect("node runs");
        let mut lines = BufReader::new(process.stdout.as_mut().expect("it is piped")).lines();
        let issuer = lines.next_line().await.ok().flatten().expect("the provider prints its URL");
        let setup = setup
            .with("NOVO_OIDC_ISSUER", &issuer)
            .with("NOVO_OIDC_CLIENT_ID", CLIENT_ID)
            .with("NOVO_OIDC_CLIENT_SECRET", CLIENT_SECRET);
        let (world, client) = (setup.start().await, Client::new(&issuer));
        let registration = json!({
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "redirect_uris": [format!("{}/console/sign-in", world.server.url)],
        });
        client.post("/test/client", registration).await.ok();
        (world, Self { client, _process: process })
    }

    /// `subject` is also what the person types. The claims are `email`, `email_verified`, `name`
    /// and `groups`.
    pub async fn set_account(&self, subject: &str, claims: Value) {
        self.client.post(&format!("/test/accounts/{subject}"), claims).await.ok();
    }

    /// Where the provider sends a new browser, once `subject` has signed in at `url`.
    pub async fn authorize(&self, url: &str, subject: &str) -> Url {
        let (mut at, mut cookies) = (Url::parse(url).expect("a URL"), Vec::new());
        while at.as_str().starts_with(&format!("{}/", self.client.url)) {
            let request = if at.path().starts_with("/login/") {
                self.client.request(Method::POST, at.as_str()).form(&[("login", subject)])
            } else {
                self.client.request(Method::GET, at.as_str())
            };
            let reply = self.client.send(request.header("cookie", cookies.join("; "))).await;
            let lines = reply.headers.get_all("set-cookie").iter();
            cookies.extend(
                lines.filter_map(|line| Some(line.to_str().ok()?.split(';').next()?.to_owned())),
            );
            let next =
                reply.headers.get("location").and_then(|next| at.join(next.to_str().ok()?).ok());
            at = next.unwrap_or_else(|| panic!("the provider answered {}", reply.text));
        }
        at
    }

    /// The gateway's answer to a sign-in as `subject`; see [`Client::signed_in_by`].
    pub async fn sign_in(&self, world: &World, subject: &str) -> Reply {
        let sign_in = SignIn::start(&world.admin, "oidc").await;
        sign_in.finish(&self.authorize(&sign_in.url, subject).await, None).await
    }
}
