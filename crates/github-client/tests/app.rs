//! The App against the simulator. Tools' reads and writes are tested through the whole system.

use std::{sync::Arc, time::Duration};

use github_sim::{Fault, GithubSim, Lag, Selection, Visibility};
use novo_connections::{
    Authorize, Callback, ConnectionError, Connections, GithubConnection, MemoryConnectionStore,
    Status,
};
use novo_github_client::{AppCredentials, ClientSettings, GithubClient, GithubUrls, SettingError};
use novo_network::Network;
use novo_primitives::{ConnectionId, OrganizationId};
use novo_signing::system_ambient;
use serde_json::json;
use url::Url;

const CALLBACK: &str = "http://127.0.0.1:9/v1/github/callback";
const MINT: &str = "/app/installations/*/access_tokens";
const LISTING: &str = "/installation/repositories";

fn credentials(github: &GithubSim) -> AppCredentials {
    let app = github.app();
    AppCredentials {
        id: app.id,
        slug: Some(app.slug),
        client_id: app.client_id,
        client_secret: app.client_secret.into(),
        private_key_pem: app.private_key_pem.into(),
        webhook_secret: None,
    }
}

fn start(
    github: &GithubSim,
    credentials: AppCredentials,
) -> Result<Arc<Connections>, SettingError> {
    let tls = test_postgres::tls_trusting_nobody();
    let urls = GithubUrls::new(Some(github.web_url()), Some(github.api_url()), None)?;
    let client =
        GithubClient::new(&ClientSettings::new(urls), &Network::new(&tls, None), system_ambient())?;
    let store = Arc::new(MemoryConnectionStore::default());
    let connections = Connections::new(store, system_ambient(), Duration::from_mins(5));
    connections.set_app(client.app(credentials, CALLBACK.parse().expect("a URL"))?);
    Ok(connections)
}

struct Connected {
    github: GithubSim,
    connections: Arc<Connections>,
    organization: OrganizationId,
    id: ConnectionId,
}

impl Connected {
    async fn with(adjust: impl FnOnce(&GithubSim, &mut AppCredentials)) -> Self {
        let github = GithubSim::start().await;
        github.set_callback_url(CALLBACK);
        github.add_organization("acme", "owner");
        github.add_repository("acme/app", Visibility::Private);
        let mut credentials = credentials(&github);
        adjust(&github, &mut credentials);
        let connections = start(&github, credentials).expect("valid settings");
        let organization = system_ambient().new_id();
        let request = Authorize { name: "acme".parse().ok(), ..Authorize::default() };
        let links = connections.authorize(organization, request).await.expect("links");
        let landing = github.browser("owner").install(&links.url, "acme", Selection::All);
        connections.callback(callback(&landing.expect("a callback"))).await.expect("a binding");
        Self { github, connections, organization, id: links.id }
    }

    async fn new() -> Self {
        Self::with(|_, _| {}).await
    }

    async fn sync(&self) -> Result<GithubConnection, ConnectionError> {
        self.connections.sync(self.organization, self.id).await
    }
}

fn callback(url: &Url) -> Callback {
    let value =
        |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into());
    let id: Option<String> = value("installation_id");
    Callback {
        state: value("state"),
        code: value("code"),
        installation_id: id.and_then(|id| serde_json::from_str(&id).ok()),
        ..Callback::default()
    }
}

#[tokio::test]
async fn a_clock_that_is_45_seconds_fast_needs_no_correction() {
    let app = Connected::with(|github, _| github.set_clock_offset(-45)).await;
    app.sync().await.unwrap();
    assert!(app.github.requests().iter().all(|request| request.status() != Some(401)));
}

#[tokio::test]
async fn a_clock_that_is_15_minutes_off_is_corrected_once_from_the_reply() {
    for offset in [-900, 900] {
        let app = Connected::with(|github, _| github.set_clock_offset(offset)).await;
        app.sync().await.unwrap();
        app.sync().await.unwrap();
        let requests = app.github.requests();
        assert_eq!(requests.iter().filter(|request| request.status() == Some(401)).count(), 1);
    }
}

#[tokio::test]
async fn another_apps_id_is_blamed_on_the_settings_and_revokes_nothing() {
    let app = Connected::with(|_, credentials| credentials.id += 1).await;
    assert!(app.sync().await.unwrap_err().to_string().contains("NOVO_GITHUB_APP_ID"));
    assert_eq!(app.connections.get(app.organization, app.id).await.unwrap().status, Status::Ready);
}

#[tokio::test]
async fn text_that_is_no_private_key_is_refused() {
    let github = GithubSim::start().await;
    let credentials = AppCredentials { private_key_pem: "a key".into(), ..credentials(&github) };
    assert_eq!(start(&github, credentials).err(), Some(SettingError::PrivateKey));
}

#[tokio::test]
async fn a_slug_that_is_left_out_is_asked_of_github_once() {
    let app = Connected::with(|_, credentials| credentials.slug = None).await;
    assert_eq!(app.connections.app().unwrap().slug().await.unwrap(), app.github.app().slug);
    assert_eq!(app.github.requests_to("GET", "/app").len(), 1);
}

#[tokio::test]
async fn sync_waits_out_a_new_tokens_lag_and_reads_only_metadata() {
    let app = Connected::new().await;
    app.github.set_fresh_token_lag(Lag::Requests(2), 403);
    assert_eq!(app.sync().await.unwrap().access.repositories.len(), 1);
    let [mint] = &app.github.requests_to("POST", MINT)[..] else { panic!("one mint") };
    assert_eq!(mint.json(), json!({"permissions": {"metadata": "read"}}));
}

#[tokio::test]
async fn a_list_of_many_pages_is_read_whole() {
    let app = Connected::with(|github, _| {
        for number in 0..1_000 {
            github.add_repository(&format!("acme/service-{number}"), Visibility::Private);
        }
    })
    .await;
    assert_eq!(app.sync().await.unwrap().access.repositories.len(), 1_001);
}

#[tokio::test]
async fn a_list_that_shifts_between_pages_is_read_again() {
    let app = Connected::with(|github, _| {
        for number in 0..100 {
            github.add_repository(&format!("acme/service-{number}"), Visibility::Private);
        }
    })
    .await;
    let second_page = app.github.inject(Fault::on("GET", LISTING).skip(1).hold());
    let shift = async {
        second_page.reached().await;
        app.github.repository("acme/app").unwrap().delete();
        second_page.release();
    };
    let (synced, ()) = tokio::join!(app.sync(), shift);
    let granted = synced.unwrap().access.repositories;
    assert_eq!(granted.len(), 100);
    assert!(granted.iter().all(|name| name.name().starts_with("service-")));
}

#[tokio::test]
async fn an_outage_is_retried_twice_and_takes_nothing_away() {
    let app = Connected::new().await;
    let outage = app.github.inject(Fault::on("GET", LISTING).status(502).always());
    assert!(matches!(app.sync().await, Err(ConnectionError::Github(_))));
    assert_eq!(outage.hits(), 3);
    let connection = app.connections.get(app.organization, app.id).await.unwrap();
    assert_eq!((connection.status, connection.access.repositories.len()), (Status::Ready, 1));
}

#[tokio::test]
async fn an_echoed_jwt_or_token_is_scrubbed_from_the_error() {
    let app = Connected::new().await;
    for (method, path) in [("POST", MINT), ("GET", LISTING)] {
        app.github.inject(Fault::on(method, path).echo_token(400));
        let error = app.sync().await.unwrap_err().to_string();
        assert!(error.contains("[redacted]"), "{error}");
        assert_eq!(app.github.find_secret(&error), None);
    }
}

#[tokio::test]
async fn without_a_webhook_secret_no_signature_verifies() {
    // HMAC-SHA-256 of an empty body under an empty key.
    let signature = "sha256=b613679a0814d9ec772f95d778c35fc5ff1697c493715653c6c712144292c5ad";
    let app = Connected::with(|_, credentials| credentials.webhook_secret = Some("".into())).await;
    let outcome = app.connections.webhook("ping", signature, b"").await;
    assert!(matches!(outcome, Err(ConnectionError::BadSignature)));
}

#[tokio::test]
async fn a_rate_limit_on_minting_is_remembered() {
    let app = Connected::new().await;
    app.github.inject(Fault::on("POST", MINT).secondary_rate_limit(403, Some(60)));
    for _ in 0..2 {
        assert!(app.sync().await.unwrap_err().to_string().contains("rate limit"));
    }
    assert_eq!(app.github.requests_to("POST", MINT).len(), 1);
}
