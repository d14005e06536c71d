//! One installation on `acme`, and one person who can push to all of it.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use novo_connections::{
    Account, AccountKind, AppError, AuthorizationLinks, Authorize, Callback, Connections,
    GithubApp, GithubConnection, GrantSnapshot, Installation, MemoryConnectionStore, Minted, Token,
    TokenScope, UpdateConnection, UserTokens,
};
use novo_grants::{
    Grant, InstallationId, Permission, Permissions, Permit, Repository, RepositoryId,
};
use novo_primitives::{
    Ambient, ConnectionId, ExposeSecret, ManualClock, OrganizationId, SecretString,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;
use url::Url;

pub(crate) const REUSE: Duration = Duration::from_mins(5);
pub(crate) const USER_TOKEN_LIFETIME: Duration = Duration::from_hours(8);
/// How long GitHub takes, on tokio's paused clock, so that concurrent callers overlap.
pub(crate) const LATENCY: Duration = Duration::from_millis(50);
const INSTALLATION: InstallationId = InstallationId(1);

#[derive(Default)]
pub(crate) struct Github {
    pub selection: Vec<Repository>,
    pub account_login: &'static str,
    pub listing_latency: Duration,
    pub mint_failure: Option<AppError>,
    pub refresh_failure: Option<AppError>,
    /// Changes each token's scope before it is reported.
    pub tamper: Option<fn(&mut Minted)>,
    pub mints: usize,
    pub revocations: usize,
    pub listings: usize,
    /// Also the number in the names of the person's live tokens.
    pub refreshes: usize,
}

pub(crate) fn repository(id: u64, name: &str) -> Repository {
    Repository { id: RepositoryId(id), name: name.parse().expect("a name"), private: true }
}

impl Github {
    fn user_tokens(&self) -> UserTokens {
        UserTokens {
            access: format!("access-{}", self.refreshes).into(),
            refresh: Some(format!("refresh-{}", self.refreshes).into()),
            lifetime: Some(USER_TOKEN_LIFETIME),
        }
    }
}

struct FakeApp(Arc<Mutex<Github>>);

fn account(id: u64, login: &str, kind: AccountKind) -> Account {
    Account { id, login: login.parse().expect("a login"), kind }
}

fn link(state: &SecretString) -> Url {
    Url::parse_with_params("https://github.test", [("state", state.expose_secret())])
        .expect("a URL")
}

#[async_trait]
impl GithubApp for FakeApp {
    async fn slug(&self) -> Result<String, AppError> {
        Ok("novo".into())
    }

    async fn commit_address(&self, _: Option<&Token>) -> Result<String, AppError> {
        Ok("1+novo[bot]@users.noreply.github.test".into())
    }

    async fn registration(&self) -> Result<novo_connections::AppRegistration, AppError> {
        Err(AppError::Unavailable("the fake has no registration".into()))
    }

    async fn install_url(&self, state: &SecretString) -> Result<Url, AppError> {
        Ok(link(state))
    }

    fn oauth_url(&self, state: &SecretString, _: &str) -> Url {
        link(state)
    }

    fn verifies_webhook(&self, _: &[u8], _: &str) -> bool {
        true
    }

    async fn installation(&self, id: InstallationId) -> Result<Installation, AppError> {
        Ok(Installation {
            id,
            account: account(10, self.0.lock().account_login, AccountKind::Organization),
            permissions: Permissions::write(Permission::Issues),
            is_suspended: false,
        })
    }

    async fn mint(&self, scope: &TokenScope) -> Result<Minted, AppError> {
        sleep(LATENCY).await;
        let mut github = self.0.lock();
        github.mints += 1;
        github.mint_failure.clone().map_or(Ok(()), Err)?;
        let covered = |ids: &[RepositoryId]| {
            github.selection.iter().filter(|each| ids.contains(&each.id)).cloned().collect()
        };
        let mut minted = Minted {
            secret: format!("installation-{}", github.mints).into(),
            lifetime: Duration::from_hours(1),
            permissions: scope.permissions().and_read(Permission::Metadata),
            repositories: scope.repositories().map(covered),
        };
        if let Some(tamper) = github.tamper {
            tamper(&mut minted);
        }
        Ok(minted)
    }

    async fn revoke(&self, _: &Token) -> Result<(), AppError> {
        self.0.lock().revocations += 1;
        Ok(())
    }

    async fn covered_repositories(&self, _: &Token) -> Result<Vec<Repository>, AppError> {
        let (selection, latency) = {
            let mut github = self.0.lock();
            github.listings += 1;
            (github.selection.clone(), std::mem::take(&mut github.listing_latency))
        };
        sleep(latency).await;
        Ok(selection)
    }

    async fn probe(&self, _: &Token, _: &Repository) -> Result<(), AppError> {
        Ok(())
    }

    async fn role(
        &self,
        _: &Token,
        _: &Repository,
        _: &novo_grants::GithubUser,
    ) -> Result<Option<novo_grants::RepositoryRole>, AppError> {
        Ok(None)
    }

    async fn exchange_code(
        &self,
        _: &str,
        _: Option<&SecretString>,
    ) -> Result<UserTokens, AppError> {
        sleep(LATENCY).await;
        Ok(self.0.lock().user_tokens())
    }

    async fn refresh(&self, refresh_token: &SecretString) -> Result<UserTokens, AppError> {
        let renewed = {
            let mut github = self.0.lock();
            github.refresh_failure.take().map_or(Ok(()), Err)?;
            if refresh_token.expose_secret() != format!("refresh-{}", github.refreshes) {
                return Err(AppError::Unauthorized);
            }
            github.refreshes += 1;
            github.user_tokens()
        };
        sleep(LATENCY).await;
        Ok(renewed)
    }

    async fn person(&self, _: &Token) -> Result<Account, AppError> {
        Ok(account(20, "owner", AccountKind::User))
    }

    async fn revoke_user_token(&self, _: &Token) -> Result<(), AppError> {
        Ok(())
    }

    async fn account_named(
        &self,
        _: Option<&Token>,
        _: &novo_grants::Login,
    ) -> Result<Option<Account>, AppError> {
        Ok(None)
    }

    async fn visible_installations(&self, _: &Token) -> Result<Vec<Installation>, AppError> {
        Ok(vec![self.installation(INSTALLATION).await?])
    }

    async fn pushable_repositories(
        &self,
        _: &Token,
        _: InstallationId,
    ) -> Result<Vec<Repository>, AppError> {
        Ok(self.0.lock().selection.clone())
    }
}

pub(crate) struct World {
    pub clock: Arc<ManualClock>,
    pub github: Arc<Mutex<Github>>,
    pub node: Arc<Connections>,
    pub organization: OrganizationId,
    pub id: ConnectionId,
    pub links: AuthorizationLinks,
    pub store: Arc<MemoryConnectionStore>,
    ambient: Ambient,
}

/// What GitHub sends back after an install through `link`.
pub(crate) fn installed(link: &str) -> Callback {
    Callback { installation_id: Some(INSTALLATION), ..signed_in(link) }
}

pub(crate) fn signed_in(link: &str) -> Callback {
    let state = link.split_once("state=").map(|(_, state)| state.into());
    Callback { state, code: Some("code".into()), ..Callback::default() }
}

impl World {
    pub(crate) async fn pending() -> Self {
        let clock = Arc::new(ManualClock::default());
        let ambient = Ambient::repeatable(clock.clone());
        let selection = vec![repository(1, "acme/app"), repository(2, "acme/docs")];
        let github =
            Arc::new(Mutex::new(Github { selection, account_login: "acme", ..Github::default() }));
        let store = Arc::<MemoryConnectionStore>::default();
        let node = Connections::new(store.clone(), ambient.clone(), REUSE);
        node.set_app(Arc::new(FakeApp(github.clone())));
        let organization = ambient.new_id();
        let request = Authorize { name: "acme".parse().ok(), ..Authorize::default() };
        let links = node.authorize(organization, request).await.expect("links");
        Self { clock, github, node, organization, id: links.id, links, store, ambient }
    }

    pub(crate) async fn ready() -> Self {
        let world = Self::pending().await;
        world.node.callback(installed(&world.links.url)).await.expect("a binding");
        world
    }

    /// Another server on the same database.
    pub(crate) fn start_node(&self, reuse: Duration) -> Arc<Connections> {
        let node = Connections::new(self.store.clone(), self.ambient.clone(), reuse);
        node.set_app(Arc::new(FakeApp(self.github.clone())));
        node
    }

    pub(crate) async fn connection(&self) -> GithubConnection {
        self.node.get(self.organization, self.id).await.expect("the connection")
    }

    pub(crate) async fn set_access(&self, access: Value) {
        let update: UpdateConnection =
            serde_json::from_value(json!({"access": access})).expect("an update");
        self.node.update(self.organization, self.id, update).await.expect("the change is allowed");
    }

    pub(crate) async fn sync(&self) -> GithubConnection {
        self.node.sync(self.organization, self.id).await.expect("a sync")
    }

    pub(crate) async fn snapshot(&self) -> Arc<GrantSnapshot> {
        self.node.snapshot(self.organization, self.id).await.ok().flatten().expect("a snapshot")
    }

    pub(crate) async fn grant(&self) -> Grant {
        Grant::new(self.snapshot().await.grant().expect("it is ready").clone(), None)
    }

    /// To read the issues of `acme/app`.
    pub(crate) async fn permit(&self) -> Permit {
        let needed = Permissions::read(Permission::Issues);
        self.grant().await.permit(&repository(1, "acme/app"), needed).expect("it is granted")
    }
}
