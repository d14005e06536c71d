//! Noticing that GitHub has changed a repository since the last sync.
//!
//! Any token reads a public repository. So a request that can only go by name, as git's and a
//! search's do, must not be answered by a newcomer that has taken a granted repository's old name.

use std::sync::Arc;

use futures_util::future::join_all;
use novo_grants::{Permit, Repository, RepositorySet};
use novo_primitives::StoreError;

use crate::{AppError, Connections, GithubApp, Token, TokenError, probe::PARALLEL_READS};

impl Connections {
    /// Asks GitHub whether each of the permit's names still leads to its repository. `token` must
    /// be the permit's.
    pub async fn check_names(
        self: &Arc<Self>,
        permit: &Permit,
        token: &Token,
    ) -> Result<(), TokenError> {
        let app = self.app()?;
        let checked = match app.covered_repositories(token).await {
            Ok(covered) => {
                let covered: RepositorySet = covered.into_iter().collect();
                if permit.repositories().iter().all(|each| covered.get(each.id).is_some()) {
                    self.compare(&*app, token, permit, &covered).await
                } else {
                    Err(AppError::RepositoryGone.into())
                }
            }
            // Git and searches go on when the hourly budget is spent. So do mints, which check too.
            Err(AppError::RateLimited { .. }) => {
                return self.single_use_token(permit).await.map(drop);
            }
            Err(error) => Err(error.into()),
        };
        self.sync_if_outdated(permit, checked).await
    }

    /// Whether this node has learned that a repository is private which the permit calls public.
    pub fn has_turned_private(&self, permit: &Permit) -> bool {
        let snapshots = self.snapshots.lock();
        snapshots
            .get(&permit.connection())
            .is_some_and(|now| has_turned_private(permit, now.repositories()))
    }

    /// Whether a read on the permit would count as public although a repository has turned private.
    /// A new token shows that, but a reused one does not.
    pub fn may_turn_private_unseen(&self, permit: &Permit) -> bool {
        permit.repositories().iter().any(|each| !each.private)
            && !self.tokens.reuse().is_zero()
            && !self.has_turned_private(permit)
    }

    /// Passes `outcome` on, after a sync if it shows that the connection is out of date.
    pub async fn sync_if_outdated<T>(
        self: &Arc<Self>,
        permit: &Permit,
        outcome: Result<T, TokenError>,
    ) -> Result<T, TokenError> {
        if let Err(TokenError::Github(
            AppError::Suspended
            | AppError::Uninstalled
            | AppError::RepositoryGone
            | AppError::NameTaken(_)
            | AppError::PermissionMissing,
        )) = outcome
        {
            self.sync_soon(&[permit.into()]).await;
        }
        outcome
    }

    /// Acts on each difference between the permit and what GitHub says that its token covers.
    pub(crate) async fn compare(
        self: &Arc<Self>,
        app: &dyn GithubApp,
        token: &Token,
        permit: &Permit,
        covered: &RepositorySet,
    ) -> Result<(), TokenError> {
        let has_changed = |old: &Repository| covered.get(old.id).is_some_and(|now| now != old);
        if !permit.repositories().iter().any(has_changed) {
            return Ok(());
        }
        if has_turned_private(permit, covered) {
            self.record_private(permit, covered).await?;
        }
        self.cue_sync(permit);
        Ok(check_old_names(app, token, permit, covered).await?)
    }

    /// Stores which repositories are private. A sync would too, but it can fail or come late, and
    /// the read that follows must count as private.
    async fn record_private(
        &self,
        permit: &Permit,
        covered: &RepositorySet,
    ) -> Result<(), StoreError> {
        self.modify(permit.into(), |record| {
            for granted in record.binding.iter_mut().flat_map(|binding| &mut binding.repositories) {
                granted.private |= covered.get(granted.id).is_some_and(|now| now.private);
            }
            Ok::<_, StoreError>(())
        })
        .await?;
        // Another node may have stored the change first, and then this one has yet to load it.
        self.snapshot(permit.organization(), permit.connection()).await.map(drop)
    }
}

fn has_turned_private(permit: &Permit, now: &RepositorySet) -> bool {
    let mut public = permit.repositories().iter().filter(|old| !old.private);
    public.any(|old| now.get(old.id).is_some_and(|now| now.private))
}

/// Fails if one of the `covered` repositories was renamed, and its old name has passed to another.
async fn check_old_names(
    app: &dyn GithubApp,
    token: &Token,
    permit: &Permit,
    covered: &RepositorySet,
) -> Result<(), AppError> {
    let is_renamed =
        |old: &&Repository| covered.get(old.id).is_some_and(|now| now.name != old.name);
    let renamed: Vec<_> = permit.repositories().iter().filter(is_renamed).collect();
    for batch in renamed.chunks(PARALLEL_READS) {
        for outcome in join_all(batch.iter().map(|old| app.probe(token, old))).await {
            // A name that is still free redirects, which a probe reports as a refusal.
            if !matches!(outcome, Err(AppError::Refused(_))) {
                outcome?;
            }
        }
    }
    Ok(())
}
