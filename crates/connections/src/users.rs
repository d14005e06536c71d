//! Who people are on GitHub, for signing them in to the gateway.

use std::sync::Arc;

use futures_util::{StreamExt as _, stream};
use novo_grants::Login;
use novo_primitives::{ConnectionId, ExposeSecret, OrganizationId, PageRequest, SecretString};

use crate::{
    Account, AppError, ConnectionError, ConnectionRef, Connections, Token,
    record::{Health, Step},
};

const MAX_PARALLEL_LOOKUPS: usize = 8;

impl Connections {
    /// Who came back from GitHub with `code`. Their token is revoked at once: nothing needs it, and
    /// GitHub makes room for new tokens by revoking a person's oldest, which may be a connection's.
    pub async fn identify(&self, code: &str, verifier: &SecretString) -> Result<Account, AppError> {
        let app = self.app().map_err(|error| AppError::Refused(error.to_string()))?;
        let tokens = app.exchange_code(code, Some(verifier)).await?;
        let token = Token::of_user(tokens.access.expose_secret(), None);
        let account = app.person(&token).await;
        if let Err(error) = app.revoke_user_token(&token).await {
            tracing::warn!(%error, "the token of a sign-in was not revoked");
        }
        account
    }

    /// Who has each of these logins now. It asks as one of the organization's installations if it can, since
    /// GitHub tells strangers little, and on some hosts nothing.
    pub async fn accounts_named(
        self: &Arc<Self>,
        organization: OrganizationId,
        logins: &[Login],
    ) -> Result<Vec<Result<Option<Account>, AppError>>, ConnectionError> {
        let app = self.app()?;
        let connections =
            self.store.connections(organization, PageRequest::new(None, None)?).await?;
        let mut bindings = connections.items.iter().filter_map(|record| record.binding.as_ref());
        let token = match bindings.find(|binding| binding.health == Health::Healthy) {
            Some(binding) => self.mint_for_names(binding.installation).await.ok(),
            None => None,
        };
        let lookups: Vec<_> =
            logins.iter().map(|login| app.account_named(token.as_ref(), login)).collect();
        Ok(stream::iter(lookups).buffered(MAX_PARALLEL_LOOKUPS).collect().await)
    }

    /// Who has completed the connection's latest authorization, unless its link was made to be
    /// forwarded to somebody else.
    pub async fn connected_by(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<Account>, ConnectionError> {
        let record = self.load(ConnectionRef { organization, id }).await?;
        let is_own =
            record.authorization.step == Step::Completed && !record.authorization.is_for_owner;
        Ok(record.binding.filter(|_| is_own).map(|binding| binding.person))
    }
}
