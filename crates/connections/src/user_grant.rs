//! The token of the person who authorized a connection.
//!
//! A refresh token works once, so the right to use it is leased through the store.

use std::{sync::Arc, time::Duration};

use novo_primitives::{SecretString, StoreError, Timestamp};
use tokio::time::sleep;

use crate::{
    Account, AppError, ConnectionRef, Connections, Token, TokenError,
    secrets::{Secret, UserGrant},
    spending::save_persistently,
    token::TokenKey,
};

/// Longer than the longest request, so that a lease ends early only if its node has died.
const LEASE: Duration = Duration::from_mins(1);
const LEASE_POLL: Duration = Duration::from_millis(100);
const LEASE_POLLS: u32 = 150;

enum NextStep {
    Use(Token),
    Refresh(Secret),
    Wait,
    Lapsed,
}

impl UserGrant {
    pub(crate) fn token(&self) -> Token {
        Token::of_user(self.access.expose(), self.renew_at)
    }
}

/// Decides what the caller does next, and takes the lease if that is to refresh.
fn next_step(stored: &mut Option<UserGrant>, refused: Option<&Secret>, now: Timestamp) -> NextStep {
    let Some(grant) = stored else { return NextStep::Lapsed };
    if grant.leased_until.is_some_and(|end| now < end) {
        return NextStep::Wait;
    }
    let token = grant.token();
    if token.is_reusable(now) && refused != Some(&grant.access) {
        return NextStep::Use(token);
    }
    if let Some(refresh) = grant.refresh.clone() {
        grant.leased_until = Some(now + LEASE);
        NextStep::Refresh(refresh)
    } else {
        *stored = None;
        NextStep::Lapsed
    }
}

impl Connections {
    pub(crate) async fn user_token(
        self: &Arc<Self>,
        reference: ConnectionRef,
        refused: Option<&Token>,
    ) -> Result<Arc<Token>, TokenError> {
        let key = TokenKey { connection: reference.id, scope: None };
        let fetch = || {
            let refused = refused.map(|token| Secret(token.expose_secret().into()));
            self.uninterrupted(self.clone().stored_user_token(reference, refused))
        };
        self.tokens.get_or_make(key, self.ambient.now(), refused, || Box::pin(fetch())).await
    }

    /// Runs a read as the person, once more with a new token if GitHub refuses the first.
    pub(crate) async fn as_person<T, F: Future<Output = Result<T, AppError>>>(
        self: &Arc<Self>,
        reference: ConnectionRef,
        read: impl Fn(Arc<Token>) -> F,
    ) -> Result<T, TokenError> {
        let token = self.user_token(reference, None).await?;
        match read(token.clone()).await {
            Err(AppError::Unauthorized) => {
                Ok(read(self.user_token(reference, Some(&token)).await?).await?)
            }
            outcome => Ok(outcome?),
        }
    }

    /// Asks GitHub who the person is, which finds out whether their grant has lapsed.
    pub(crate) async fn check_person(
        self: &Arc<Self>,
        reference: ConnectionRef,
    ) -> Result<Account, TokenError> {
        let app = &self.app()?;
        self.as_person(reference, |token| async move { app.person(&token).await }).await
    }

    async fn stored_user_token(
        self: Arc<Self>,
        reference: ConnectionRef,
        refused: Option<Secret>,
    ) -> Result<Arc<Token>, TokenError> {
        let app = self.app()?;
        for _ in 0..LEASE_POLLS {
            if self.is_shutting_down() {
                return Err(AppError::Unavailable("this node is shutting down".into()).into());
            }
            let step = self.modify(reference, |record| {
                let grant = &mut record.secrets.0.user_grant;
                Ok::<_, StoreError>(next_step(grant, refused.as_ref(), self.ambient.now()))
            });
            match step.await?.map_or(NextStep::Lapsed, |(_, step)| step) {
                NextStep::Use(token) => return Ok(Arc::new(token)),
                NextStep::Lapsed => return Err(AppError::Unauthorized.into()),
                NextStep::Wait => sleep(LEASE_POLL).await,
                NextStep::Refresh(spent) => {
                    let outcome = app.refresh(&spent.0).await;
                    let outcome = outcome.map(|tokens| UserGrant::new(tokens, self.ambient.now()));
                    if self.end_lease(reference, &spent.0, &outcome).await? {
                        return Ok(Arc::new(outcome?.token()));
                    }
                }
            }
        }
        Err(AppError::Unavailable("another node is still renewing the user token".into()).into())
    }

    /// Records how a refresh went. False if a repair has replaced the grant meanwhile.
    async fn end_lease(
        &self,
        reference: ConnectionRef,
        spent: &SecretString,
        outcome: &Result<UserGrant, AppError>,
    ) -> Result<bool, StoreError> {
        let spent = Some(Secret(spent.clone()));
        let save = || {
            self.modify(reference, |record| {
                let stored = &mut record.secrets.0.user_grant;
                let Some(grant) = stored.as_mut().filter(|grant| grant.refresh == spent) else {
                    return Ok::<_, StoreError>(false);
                };
                match outcome {
                    Ok(renewed) => *grant = renewed.clone(),
                    Err(AppError::Unauthorized) => *stored = None,
                    // An outage says nothing about the grant.
                    Err(_) => grant.leased_until = None,
                }
                Ok(true)
            })
        };
        Ok(save_persistently(save).await?.is_some_and(|(_, is_current)| is_current))
    }
}
