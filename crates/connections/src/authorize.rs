//! Handing out the links that connect or repair.

use std::time::Duration;

use novo_primitives::{
    ConnectionId, InvalidField, Metadata, Name, ObjectTag, OrganizationId, SecretString, Timestamp,
};
use novo_signing::{new_token, pkce_challenge};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    AppError, AuthorizationProgress, ConnectionError, ConnectionRecord, ConnectionRef, Connections,
    GithubApp, Secrets,
    link::{Fingerprint, new_state},
    record::{Authorization, Health, Step},
    secrets::Secret,
};

pub(crate) const LINK_LIFETIME: Duration = Duration::from_mins(30);
/// An owner may not read a message for days.
const OWNER_LINK_LIFETIME: Duration = Duration::from_hours(7 * 24);
const MAX_RETURN_URL_BYTES: usize = 2048;

/// Starts a new connection, or repairs the one that `connectionId` names.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "NewGithubAuthorization")]
pub struct Authorize {
    /// Required for a new connection.
    pub name: Option<Name>,
    /// The connection to repair. It keeps its id and its agents, and its earlier links die.
    pub connection_id: Option<ConnectionId>,
    /// Where the person's browser goes afterwards.
    pub return_url: Option<String>,
    pub metadata: Option<Metadata>,
    /// Makes one link to forward to an owner of the GitHub organization. It lasts seven days,
    /// installs the App if need be, and works until it has connected or been refused.
    #[serde(default)]
    pub for_owner: bool,
    /// Refuses a repair while an earlier link still works, in place of ending that link.
    #[serde(default)]
    pub keep_open_link: bool,
}

/// The links of one authorization. They are shown once, and each works once.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "github_authorization", rename_all = "camelCase")]
#[schemars(rename = "GithubAuthorizationLinks", transform = ObjectTag("github_authorization"))]
pub struct AuthorizationLinks {
    /// The connection's id.
    pub id: ConnectionId,
    /// Installs the App. On a repair while the App is still installed, it equals `oauthUrl`.
    pub url: String,
    /// For an App that is already installed, or that an owner approved later.
    pub oauth_url: String,
    pub expires_at: Timestamp,
    /// Whether an earlier link still worked, and has now ended.
    pub replaced_open_link: bool,
}

/// A plain OAuth link, and what its callback is checked against.
pub(crate) struct OauthLink {
    pub url: Url,
    state: Fingerprint,
    verifier: SecretString,
}

impl OauthLink {
    pub(crate) fn arm(&self, record: &mut ConnectionRecord) {
        record.authorization.oauth_state = Some(self.state.clone());
        record.secrets.0.pkce_verifier = Some(Secret(self.verifier.clone()));
    }
}

impl Connections {
    pub async fn authorize(
        &self,
        organization: OrganizationId,
        request: Authorize,
    ) -> Result<AuthorizationLinks, ConnectionError> {
        let app = self.app()?;
        let return_url = request.return_url.as_deref().map(parse_return_url).transpose()?;
        let id = request.connection_id.unwrap_or_else(|| self.ambient.new_id());
        let reference = ConnectionRef { organization, id };
        let is_repair = request.connection_id.is_some();
        let starts_with_sign_in = request.for_owner
            || (is_repair && is_installed(&*app, &self.load(reference).await?).await);
        let lifetime = if request.for_owner { OWNER_LINK_LIFETIME } else { LINK_LIFETIME };

        let oauth = self.oauth_link(&*app, reference);
        let install_state = (!starts_with_sign_in).then(|| new_state(reference, &self.ambient));
        let url = match &install_state {
            Some(state) => app.install_url(state).await?,
            None => oauth.url.clone(),
        };
        let authorization = Authorization {
            attempt: 1,
            expires_at: self.ambient.now() + lifetime,
            return_url,
            install_state: install_state.as_ref().map(Fingerprint::of_secret),
            oauth_state: None,
            step: Step::Open,
            is_for_owner: request.for_owner,
            offer_expires_at: None,
            answer: None,
        };
        let expires_at = authorization.expires_at;
        let replaced_open_link = if is_repair {
            self.reopen(reference, &request, &authorization, &oauth).await?
        } else {
            self.create(reference, request, authorization, &oauth).await?;
            false
        };
        let (url, oauth_url) = (url.into(), oauth.url.into());
        Ok(AuthorizationLinks { id, url, oauth_url, expires_at, replaced_open_link })
    }

    /// Never returns the links again.
    pub async fn authorization(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<AuthorizationProgress, ConnectionError> {
        Ok(self.load(ConnectionRef { organization, id }).await?.progress(self.ambient.now()))
    }

    pub(crate) fn oauth_link(&self, app: &dyn GithubApp, reference: ConnectionRef) -> OauthLink {
        let state = new_state(reference, &self.ambient);
        let verifier = new_token("", &self.ambient);
        let url = app.oauth_url(&state, &pkce_challenge(&verifier));
        OauthLink { url, state: Fingerprint::of_secret(&state), verifier }
    }

    async fn create(
        &self,
        reference: ConnectionRef,
        request: Authorize,
        authorization: Authorization,
        oauth: &OauthLink,
    ) -> Result<(), ConnectionError> {
        let unnamed = || {
            InvalidField::new(
                "name",
                "name the new connection, or send `connectionId` to repair one",
            )
        };
        let now = self.ambient.now();
        let mut record = ConnectionRecord {
            reference,
            version: 1,
            revision: 1,
            config_version: 1,
            name: request.name.ok_or_else(unnamed)?,
            metadata: request.metadata.unwrap_or_default(),
            enabled: true,
            authorization,
            binding: None,
            last_synced_at: None,
            next_sync_at: None,
            created_at: now,
            updated_at: now,
            secrets: Secrets::default(),
        };
        oauth.arm(&mut record);
        Ok(self.store.insert_connection(&record).await?)
    }

    /// Says whether it ended a link that still worked.
    async fn reopen(
        &self,
        reference: ConnectionRef,
        request: &Authorize,
        authorization: &Authorization,
        oauth: &OauthLink,
    ) -> Result<bool, ConnectionError> {
        let reopened = self.modify(reference, |record| {
            let open_until = record.authorization.open_until(self.ambient.now());
            if let Some(expires_at) = open_until.filter(|_| request.keep_open_link) {
                return Err(ConnectionError::LinkOpen { expires_at });
            }
            if request.name.is_some() || request.metadata.is_some() {
                record.relabel(request.name.as_ref(), request.metadata.as_ref());
            }
            let attempt = record.authorization.attempt + 1;
            let still_waits = request.for_owner && record.authorization.step == Step::AwaitingOwner;
            let step = if still_waits { Step::AwaitingOwner } else { Step::Open };
            record.authorization = Authorization { attempt, step, ..authorization.clone() };
            record.secrets.0.offered_grant = None;
            oauth.arm(record);
            Ok(open_until.is_some())
        });
        reopened.await?.map(|(_, was_open)| was_open).ok_or(ConnectionError::NotFound)
    }
}

/// GitHub's install page sends no callback for an App that is installed already.
async fn is_installed(app: &dyn GithubApp, record: &ConnectionRecord) -> bool {
    let Some(binding) = &record.binding else { return false };
    match app.installation(binding.installation).await {
        Ok(_) => true,
        Err(AppError::Uninstalled) => false,
        Err(_) => binding.health != Health::Uninstalled,
    }
}

fn parse_return_url(text: &str) -> Result<Url, InvalidField> {
    let is_usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.as_str().len() <= MAX_RETURN_URL_BYTES
    };
    Url::parse(text).ok().filter(is_usable).ok_or_else(|| {
        let rule = format!(
            "use an http or https URL of up to {MAX_RETURN_URL_BYTES} bytes, with no user or password"
        );
        InvalidField::new("returnUrl", rule)
    })
}
