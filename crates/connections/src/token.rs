//! Tokens, narrowed to a permit.

use std::{fmt, mem, sync::Arc, time::Duration};

use novo_grants::{
    InstallationId, Permission, Permissions, Permit, Repository, RepositoryId, Scope,
};
use novo_primitives::{ConnectionId, ExposeSecret, SecretString, Timestamp};
use tokio::runtime::Handle;

use crate::{AppError, ConnectionRef, Connections, GithubApp, Minted, TokenError, scrub};

const BEARER: &str = "Bearer ";
const METADATA: Permissions = Permissions::read(Permission::Metadata);
/// A token is not handed out this close to its end, so that a long transfer can finish.
const EXPIRY_MARGIN: Duration = Duration::from_mins(10);

/// What an installation token is minted for. Only a permit makes one that reads more than names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TokenScope {
    installation: InstallationId,
    repositories: Option<Vec<RepositoryId>>,
    permissions: Permissions,
}

impl TokenScope {
    /// None for a permit to act as the person.
    fn of(permit: &Permit) -> Option<Self> {
        match permit.scope() {
            Scope::Repositories { repositories, permissions } => {
                Some(Self::narrowed(permit.installation(), repositories, *permissions))
            }
            Scope::Account => None,
        }
    }

    fn narrowed(
        installation: InstallationId,
        repositories: &[Repository],
        permissions: Permissions,
    ) -> Self {
        let mut ids: Vec<_> = repositories.iter().map(|repository| repository.id).collect();
        ids.sort_unstable();
        ids.dedup();
        Self { installation, repositories: Some(ids), permissions }
    }

    /// Enough to list what an installation selects.
    fn inventory(installation: InstallationId) -> Self {
        Self { installation, repositories: None, permissions: METADATA }
    }

    pub fn installation(&self) -> InstallationId {
        self.installation
    }

    /// The list is never empty. None means every repository, and comes with `metadata:read` alone.
    pub fn repositories(&self) -> Option<&[RepositoryId]> {
        self.repositories.as_deref()
    }

    /// The permissions are never empty, which GitHub would take to mean all.
    pub fn permissions(&self) -> Permissions {
        self.permissions
    }

    fn is_exceeded_by(&self, minted: &Minted) -> bool {
        let is_wider = self.repositories.as_ref().is_some_and(|asked| {
            minted.repositories.as_ref().is_none_or(|given| {
                given.iter().any(|repository| asked.binary_search(&repository.id).is_err())
            })
        });
        // GitHub adds `metadata:read` to every token.
        is_wider || !self.permissions.and_read(Permission::Metadata).covers(minted.permissions)
    }
}

/// A credential for GitHub. Hold it until the operation ends: dropping it may revoke it.
pub struct Token {
    bearer: SecretString,
    /// None for a user token.
    minted: Option<(InstallationId, Timestamp)>,
    reusable_until: Option<Timestamp>,
    revoked_by: Option<Arc<dyn GithubApp>>,
}

impl Token {
    pub(crate) fn of_user(secret: &str, reusable_until: Option<Timestamp>) -> Self {
        let bearer = format!("{BEARER}{secret}").into();
        Self { bearer, minted: None, reusable_until, revoked_by: None }
    }

    pub fn expose_secret(&self) -> &str {
        &self.expose_bearer()[BEARER.len()..]
    }

    /// The value of an `Authorization` header for the API.
    pub fn expose_bearer(&self) -> &str {
        self.bearer.expose_secret()
    }

    /// None for a user token.
    pub fn installation(&self) -> Option<InstallationId> {
        self.minted.map(|(installation, _)| installation)
    }

    /// When an installation token was minted. GitHub may refuse it for its first seconds.
    pub fn minted_at(&self) -> Option<Timestamp> {
        self.minted.map(|(_, time)| time)
    }

    /// `text` without this token: whole or in part, as it is or in base64.
    pub fn redact(&self, text: &str) -> String {
        String::from_utf8_lossy(&scrub(text.as_bytes(), &[self.expose_secret()])).into_owned()
    }

    /// Revokes a [single-use token](Connections::single_use_token) and waits for GitHub's answer.
    pub async fn revoke(mut self) -> Result<(), AppError> {
        // It stays armed until the answer, so that dropping this future still revokes.
        let Some(app) = self.revoked_by.clone() else { return Ok(()) };
        let outcome = app.revoke(&self).await;
        self.revoked_by = None;
        outcome
    }

    pub(crate) fn is_reusable(&self, now: Timestamp) -> bool {
        self.reusable_until.is_none_or(|end| now < end)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("minted", &self.minted).finish_non_exhaustive()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if let Some(app) = self.revoked_by.take()
            && let Ok(runtime) = Handle::try_current()
        {
            let token = Self { bearer: mem::take(&mut self.bearer), revoked_by: None, ..*self };
            runtime.spawn(async move {
                if let Err(error) = app.revoke(&token).await {
                    tracing::warn!(%error, "a used token was not revoked, and lasts out its hour");
                }
            });
        }
    }
}

/// Whose token it is. Connections never share one, even for the same scope.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct TokenKey {
    pub connection: ConnectionId,
    /// None for the user token.
    pub scope: Option<TokenScope>,
}

impl TokenKey {
    pub(crate) fn inventory(permit: &Permit) -> Self {
        let scope = Some(TokenScope::inventory(permit.installation()));
        Self { connection: permit.connection(), scope }
    }
}

impl From<&Permit> for ConnectionRef {
    fn from(permit: &Permit) -> Self {
        Self { organization: permit.organization(), id: permit.connection() }
    }
}

impl Connections {
    /// A token that reaches what `permit` allows and no more.
    pub async fn token(self: &Arc<Self>, permit: &Permit) -> Result<Arc<Token>, TokenError> {
        self.confirm_person(permit).await?;
        self.token_other_than(permit, None).await
    }

    /// Another token, after GitHub answered 401 to `refused`. Callers who were refused together
    /// get the same new one.
    pub async fn replace_token(
        self: &Arc<Self>,
        permit: &Permit,
        refused: &Token,
    ) -> Result<Arc<Token>, TokenError> {
        self.token_other_than(permit, Some(refused)).await
    }

    /// An installation token that nobody else gets, and that is revoked when dropped.
    pub async fn single_use_token(self: &Arc<Self>, permit: &Permit) -> Result<Token, TokenError> {
        let scope = TokenScope::of(permit).ok_or_else(|| {
            AppError::Refused("this operation cannot run on a person's token".into())
        })?;
        self.confirm_person(permit).await?;
        self.mint_for_operation(permit, &scope, Duration::ZERO).await
    }

    /// Reads the metadata of every repository of the permit's installation.
    pub(crate) async fn inventory_token(
        self: &Arc<Self>,
        permit: &Permit,
    ) -> Result<Arc<Token>, TokenError> {
        let (scope, reuse) = (&TokenScope::inventory(permit.installation()), self.tokens.reuse());
        let mint = || async move {
            Ok::<_, TokenError>(Arc::new(self.mint(self.app()?, scope, reuse).await?.0))
        };
        let minted = if reuse.is_zero() {
            mint().await
        } else {
            self.tokens
                .get_or_make(TokenKey::inventory(permit), self.ambient.now(), None, mint)
                .await
        };
        self.sync_if_outdated(permit, minted).await
    }

    async fn token_other_than(
        self: &Arc<Self>,
        permit: &Permit,
        refused: Option<&Token>,
    ) -> Result<Arc<Token>, TokenError> {
        let Some(scope) = &TokenScope::of(permit) else {
            return self.user_token(permit.into(), refused).await;
        };
        // Boxed, so that the warm path does not carry the cold one's state.
        let mint = |reuse| {
            Box::pin(
                async move { self.mint_for_operation(permit, scope, reuse).await.map(Arc::new) },
            )
        };
        let reuse = self.tokens.reuse();
        if reuse.is_zero() {
            return mint(reuse).await;
        }
        let key = TokenKey { connection: permit.connection(), scope: Some(scope.clone()) };
        self.tokens.get_or_make(key, self.ambient.now(), refused, || mint(reuse)).await
    }

    /// Mints, and syncs if GitHub's answer shows that the connection is out of date.
    async fn mint_for_operation(
        self: &Arc<Self>,
        permit: &Permit,
        scope: &TokenScope,
        reuse: Duration,
    ) -> Result<Token, TokenError> {
        let app = self.app()?;
        let minted = async {
            let (token, covered) = self.mint(app.clone(), scope, reuse).await?;
            self.compare(&*app, &token, permit, &covered.into_iter().collect()).await?;
            Ok(token)
        };
        self.sync_if_outdated(permit, minted.await).await
    }

    /// A token that is revoked after use, and whose refusal changes nothing.
    pub(crate) async fn mint_for_probe(&self, permit: &Permit) -> Result<Token, TokenError> {
        let scope = TokenScope::narrowed(permit.installation(), permit.repositories(), METADATA);
        Ok(self.mint(self.app()?, &scope, Duration::ZERO).await?.0)
    }

    /// A token that reads nothing but names, and is revoked after use.
    pub(crate) async fn mint_for_names(
        &self,
        installation: InstallationId,
    ) -> Result<Token, TokenError> {
        Ok(self.mint(self.app()?, &TokenScope::inventory(installation), Duration::ZERO).await?.0)
    }

    /// The address that makes a commit the App's bot's.
    pub async fn commit_address(&self) -> Result<String, TokenError> {
        let app = self.app()?;
        let refusal = match app.commit_address(None).await {
            Ok(address) => return Ok(address),
            Err(refusal) => refusal,
        };
        let in_use =
            self.snapshots.lock().values().find_map(|each| Some(each.grant().ok()?.installation));
        let token = self.mint_for_names(in_use.ok_or(refusal)?).await?;
        Ok(app.commit_address(Some(&token)).await?)
    }

    /// What the installation selects at this moment.
    pub(crate) async fn selection(
        &self,
        installation: InstallationId,
    ) -> Result<Vec<Repository>, TokenError> {
        let token = self.mint_for_names(installation).await?;
        Ok(self.app()?.covered_repositories(&token).await?)
    }

    async fn mint(
        &self,
        app: Arc<dyn GithubApp>,
        scope: &TokenScope,
        reuse: Duration,
    ) -> Result<(Token, Vec<Repository>), AppError> {
        let minted = app.mint(scope).await?;
        let is_too_wide = scope.is_exceeded_by(&minted);
        let now = self.ambient.now();
        let usable = minted.lifetime.saturating_sub(EXPIRY_MARGIN).max(minted.lifetime / 2);
        let token = Token {
            bearer: format!("{BEARER}{}", minted.secret.expose_secret()).into(),
            minted: Some((scope.installation, now)),
            reusable_until: Some(now + reuse.min(usable)),
            revoked_by: (is_too_wide || reuse.is_zero()).then_some(app),
        };
        if is_too_wide {
            return Err(AppError::Refused(
                "GitHub issued a wider token than was asked for, so it was not used. The operator should check NOVO_GITHUB_API_URL".into(),
            ));
        }
        Ok((token, minted.repositories.unwrap_or_default()))
    }
}
