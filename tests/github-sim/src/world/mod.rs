//! Everything that the simulated GitHub knows. Handlers and handles change it by the same methods.

mod access;
mod accounts;
mod actions;
mod downloads;
mod gists;
mod installations;
mod issues;
mod jwt;
mod limits;
mod pulls;
mod quirks;
mod releases;
mod repositories;
mod reviews;
mod rules;
mod tokens;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use base64::prelude::*;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::mpsc::UnboundedSender;
use url::Url;

pub(crate) use access::{Caller, Scheme, presented_token};
pub(crate) use accounts::{Account, AccountKind};
pub(crate) use actions::{Annotation, CheckRun, Ci, Job, Progress, Run, Workflow};
pub(crate) use gists::Gist;
pub use installations::Selection;
pub(crate) use installations::{InstallRequest, Installation};
pub(crate) use issues::{Comment, Issue, Label};
pub use limits::Budget;
pub(crate) use limits::Usage;
pub(crate) use pulls::{NewPull, Pull};
pub use releases::ReleaseStage;
pub(crate) use releases::{Attachment, Milestone, Release};
pub(crate) use repositories::Repository;
pub use repositories::{Role, Visibility};
pub(crate) use reviews::{Anchor, Review, Thread};
pub(crate) use rules::Violation;
pub use tokens::Lag;
pub(crate) use tokens::{Code, Holder};

use crate::{
    Delivery, Permissions,
    crypto::{APP_KEY, AppKey, random_text},
    webhooks::Errand,
};

/// Ids start beyond 32 bits, so a client that stores them in less fails at once.
const FIRST_ID: u64 = 31_000_000_000;
const APP_ID: u64 = 424_242;
const APP_SLUG: &str = "gateway";
const APP_PERMISSIONS: &str = "actions:write administration:write checks:read contents:write gists:write \
     issues:write metadata:read pull_requests:write statuses:read workflows:write";
/// A secret is searched for in pieces this long, so any 39 characters of it in a row are found.
const SECRET_PIECE_LENGTH: usize = 20;

pub(crate) type SharedWorld = Arc<Mutex<World>>;

#[derive(Clone)]
pub(crate) struct Urls {
    pub(crate) web: String,
    pub(crate) api: String,
    pub(crate) downloads: String,
}

/// The identity and secrets of the simulator's one App.
#[derive(Clone, Debug)]
pub struct AppCredentials {
    pub id: u64,
    pub slug: String,
    pub client_id: String,
    pub client_secret: String,
    /// PKCS#1, as GitHub hands it out.
    pub private_key_pem: String,
    pub webhook_secret: String,
}

pub(crate) struct App {
    pub(crate) credentials: AppCredentials,
    key: AppKey,
    /// The account `SLUG[bot]`, which authors what installation tokens write.
    pub(crate) bot: u64,
    pub(crate) owner: u64,
    pub(crate) permissions: Permissions,
    pub(crate) callback_urls: Vec<String>,
    pub(crate) webhook_url: Option<Url>,
}

pub(crate) struct World {
    pub(crate) urls: Urls,
    pub(crate) folder: TempDir,
    pub(crate) errands: UnboundedSender<Errand>,
    pub(crate) clock_offset: i64,
    pub(crate) started_at: i64,
    last_id: u64,
    pub(crate) app: App,
    pub(crate) accounts: BTreeMap<u64, Account>,
    pub(crate) repositories: BTreeMap<u64, Repository>,
    /// Lower-case full names, former ones included until they are reused.
    names: HashMap<String, u64>,
    pub(crate) installations: BTreeMap<u64, Installation>,
    pub(crate) install_requests: Vec<InstallRequest>,
    pub(crate) gists: BTreeMap<String, Gist>,
    /// Commits that GitHub made, and so signed.
    pub(crate) signed_commits: BTreeSet<String>,
    downloads: downloads::Downloads,
    pub(crate) tokens: tokens::Tokens,
    pub(crate) limits: limits::Limits,
    pub(crate) quirks: quirks::Quirks,
    pub(crate) secrets: BTreeSet<String>,
}

impl World {
    pub(crate) fn new(urls: Urls, errands: UnboundedSender<Errand>) -> Self {
        let credentials = AppCredentials {
            id: APP_ID,
            slug: APP_SLUG.into(),
            client_id: format!("Iv23{}", random_text(16)),
            client_secret: random_text(40),
            private_key_pem: APP_KEY.pem.clone(),
            webhook_secret: random_text(40),
        };
        let secrets =
            [&credentials.client_secret, &credentials.private_key_pem, &credentials.webhook_secret];
        let mut world = Self {
            urls,
            folder: TempDir::with_prefix("github-sim-").expect("a writable temp folder"),
            errands,
            clock_offset: 0,
            started_at: jiff::Timestamp::now().as_second(),
            last_id: FIRST_ID,
            secrets: secrets.into_iter().cloned().collect(),
            app: App {
                credentials,
                key: APP_KEY.clone(),
                bot: 0,
                owner: 0,
                permissions: APP_PERMISSIONS.into(),
                callback_urls: Vec::new(),
                webhook_url: None,
            },
            accounts: BTreeMap::new(),
            repositories: BTreeMap::new(),
            names: HashMap::new(),
            installations: BTreeMap::new(),
            install_requests: Vec::new(),
            gists: BTreeMap::new(),
            signed_commits: BTreeSet::new(),
            downloads: downloads::Downloads::default(),
            tokens: tokens::Tokens::default(),
            limits: limits::Limits::default(),
            quirks: quirks::Quirks::default(),
        };
        world.app.bot = world.add_account(&format!("{APP_SLUG}[bot]"), AccountKind::Bot);
        world.app.owner = world.add_account("app-owner", AccountKind::User);
        world
    }

    pub(crate) fn adopt_app(&mut self, app: AppCredentials) {
        let secrets = [&app.client_secret, &app.private_key_pem, &app.webhook_secret];
        self.secrets.extend(secrets.into_iter().cloned());
        self.account_mut(self.app.bot).login = format!("{}[bot]", app.slug);
        self.app.key = AppKey::from_pem(app.private_key_pem.clone());
        self.app.credentials = app;
    }

    /// Unix seconds: GitHub's times have no finer grain.
    pub(crate) fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second() + self.clock_offset
    }

    pub(crate) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(crate) fn new_secret(&mut self, prefix: &str, length: usize) -> String {
        let secret = format!("{prefix}{}", random_text(length));
        self.secrets.insert(secret.clone());
        secret
    }

    pub(crate) fn find_secret(&self, text: &[u8]) -> Option<String> {
        let mut pieces = HashMap::new();
        for secret in &self.secrets {
            let mut forms: Vec<_> = secret
                .lines()
                .filter(|line| !line.starts_with("-----"))
                .map(String::from)
                .collect();
            forms.push(
                BASE64_STANDARD
                    .encode(format!("x-access-token:{secret}"))
                    .split_off(SECRET_PIECE_LENGTH),
            );
            for piece in
                forms.iter().flat_map(|form| form.as_bytes().chunks_exact(SECRET_PIECE_LENGTH))
            {
                pieces.insert(piece.to_vec(), secret);
            }
        }
        text.windows(SECRET_PIECE_LENGTH)
            .find_map(|window| pieces.get(window))
            .map(|&secret| secret.clone())
    }

    pub(crate) fn send_webhook(&self, delivery: Delivery) {
        if let Some(url) = self.app.webhook_url.clone() {
            let secret = self.app.credentials.webhook_secret.clone();
            drop(self.errands.send(Errand::Send { url, secret, delivery: Box::new(delivery) }));
        }
    }
}
