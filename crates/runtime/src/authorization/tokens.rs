//! People's tokens, as they and their admins see them.

use novo_primitives::{
    AgentId, KeyId, Name, ObjectTag, OrganizationId, Page, PageRequest, PersonId, StoreError,
    Timestamp,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, Authorization, GatewayError, Key, Principal};

pub(super) const TOKEN_CREATED: &str = "token.create";
pub(super) const TOKEN_REVOKED: &str = "token.revoke";
const NO_SUCH_TOKEN: GatewayError = GatewayError::NotFound("token");

/// What a person has allowed one client: to act for them as one agent.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "token", rename_all = "camelCase")]
#[schemars(rename = "Token", transform = ObjectTag("token"))]
pub struct Token {
    /// The `keyId` of its audit entries.
    pub id: KeyId,
    /// The client's own claim.
    pub client_name: Option<Name>,
    pub person_id: PersonId,
    pub person_name: Option<Name>,
    pub agent_id: AgentId,
    pub agent_name: Option<Name>,
    pub expires_at: Timestamp,
    /// It may be up to five minutes behind.
    pub last_used_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenFilter {
    /// Whoever is not an admin gets their own in any case.
    pub person_id: Option<PersonId>,
}

/// Proof that an actor may see and revoke tokens: an admin everybody's, and a person their own.
#[derive(Debug, Clone, Copy)]
pub struct TokenKeeper {
    organization: OrganizationId,
    actor: Actor,
    only_of: Option<PersonId>,
}

impl TokenKeeper {
    pub fn of(caller: &Principal) -> Result<Self, GatewayError> {
        let only_of = match (caller.admin(), caller.member()) {
            (Ok(_), _) => None,
            (_, Ok(member)) => Some(member.person().id),
            _ => return Err(GatewayError::Forbidden("an admin key, or the console as a person")),
        };
        Ok(Self { organization: caller.organization(), actor: caller.actor(), only_of })
    }
}

impl Authorization<'_> {
    pub async fn tokens(
        self,
        keeper: TokenKeeper,
        filter: TokenFilter,
        page: PageRequest<KeyId>,
    ) -> Result<Page<Token>, GatewayError> {
        let person = keeper.only_of.or(filter.person_id);
        let Page { items: keys, has_more } =
            self.store().tokens(keeper.organization, person, page).await?;
        let mut items = Vec::new();
        for key in keys {
            items.push(self.shown(key).await?);
        }
        Ok(Page { items, has_more })
    }

    pub async fn token(self, keeper: TokenKeeper, id: KeyId) -> Result<Token, GatewayError> {
        self.shown(self.key_within_reach(keeper, id).await?).await
    }

    /// Revoking a token also ends the use of the runs that it opened.
    pub async fn revoke_token(self, keeper: TokenKeeper, id: KeyId) -> Result<Token, GatewayError> {
        let key = self.key_within_reach(keeper, id).await?;
        let (entry, gateway) =
            (self.entry(&key, TOKEN_REVOKED).by(keeper.actor), self.gateway.clone());
        let revocation = async move {
            let now = gateway.ambient().now();
            let revoked = gateway.store().revoke_key(key.organization_id, id, now).await?;
            gateway.record_change(entry).await;
            revoked.ok_or(NO_SUCH_TOKEN)
        };
        self.shown(self.gateway.outliving_caller(revocation).await?).await
    }

    async fn key_within_reach(self, keeper: TokenKeeper, id: KeyId) -> Result<Key, GatewayError> {
        let is_reached = |person| keeper.only_of.is_none_or(|own| own == person);
        let key = self.store().key(keeper.organization, id).await?;
        key.filter(|key| key.person_id.is_some_and(is_reached)).ok_or(NO_SUCH_TOKEN)
    }

    async fn shown(self, key: Key) -> Result<Token, GatewayError> {
        let (person_id, agent_id) = key.person_id.zip(key.agent_id).ok_or(NO_SUCH_TOKEN)?;
        let (person_name, agent_name) = self.names_of(&key).await?;
        Ok(Token {
            id: key.id,
            client_name: key.name,
            person_id,
            person_name,
            agent_id,
            agent_name,
            expires_at: key.expires_at.ok_or(NO_SUCH_TOKEN)?,
            last_used_at: key.last_used_at,
            revoked_at: key.revoked_at,
            created_at: key.created_at,
        })
    }

    /// Of a token's person and agent.
    pub(super) async fn names_of(
        self,
        key: &Key,
    ) -> Result<(Option<Name>, Option<Name>), StoreError> {
        let Some((person, agent)) = key.person_id.zip(key.agent_id) else {
            return Ok((None, None));
        };
        let person = self.store().person_name(key.organization_id, person).await?;
        Ok((person, self.store().agent_name(key.organization_id, agent).await?))
    }
}
