//! The person's return from GitHub.

use std::sync::Arc;

use novo_grants::{InstallationId, Login};
use novo_primitives::{ConnectionId, Name, SecretString, StoreError};
use novo_signing::{Digest, new_token};
use serde::Deserialize;
use url::Url;

use crate::{
    Account, Candidate, ConnectionRecord, Connections, GithubApp, GithubConnection,
    authorize::LINK_LIFETIME,
    link::{Fingerprint, claimed_connection, new_state},
    proof::{Prover, Rejection},
    record::Step,
    secrets::{Secret, UserGrant},
};

/// Ends the reason of an authorization that failed.
pub(crate) const HOW_TO_RETRY: &str = ". For a new link, repair the connection";

/// The query that GitHub sends the browser back with. Anyone can forge it.
#[derive(Clone, Default, Deserialize)]
pub struct Callback {
    pub state: Option<String>,
    pub code: Option<String>,
    pub installation_id: Option<InstallationId>,
    pub setup_action: Option<String>,
    pub error: Option<String>,
}

/// Where a callback or a confirmation leaves the person.
#[derive(Debug, Clone)]
pub enum Landing {
    Connected {
        organization_name: String,
        connection: Box<GithubConnection>,
        return_url: Option<Url>,
    },
    AwaitingOwner {
        return_url: Option<Url>,
    },
    /// GitHub did not say who they are, so they sign in there first.
    SignIn(Url),
    /// They came by a link for an owner, and the App is not installed yet.
    Install(Url),
    Confirm(Box<Offer>),
    Declined {
        return_url: Option<Url>,
    },
    /// They came from GitHub without one of our links, so nothing was bound.
    Unsolicited,
}

/// What a person is asked to confirm. After plain OAuth they always are: GitHub shows no consent
/// page to someone who has authorized the App before, so their click on a link proves no intent.
/// After an install they are if there are several organizations, since GitHub's page names none.
#[derive(Debug, Clone)]
pub struct Offer {
    pub organization_name: String,
    pub connection: ConnectionId,
    pub connection_name: Name,
    pub person: Login,
    pub candidates: Vec<Candidate>,
    pub return_url: Option<Url>,
    /// For an owner whose account is not among the candidates.
    pub install_url: Option<Url>,
    /// Goes in the form, where no other site can read it.
    pub form_token: SecretString,
    /// Goes in a cookie, so that the form works in this browser alone.
    pub browser_token: SecretString,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum CallbackError {
    #[error("this link has been used already, or a newer one has replaced it")]
    UnknownLink,
    #[error("this link has expired")]
    Expired,
    /// The authorization has ended, and its status is `failed`.
    #[error("{reason}")]
    Failed { reason: String, return_url: Option<Box<Url>> },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A link that has just been spent.
enum Route {
    Install,
    Oauth { verifier: Option<Secret> },
}

/// One authorization, from the moment that its link or its offer is spent.
pub(crate) struct Attempt<'a> {
    connections: &'a Connections,
    app: Arc<dyn GithubApp>,
    record: ConnectionRecord,
}

impl Connections {
    pub async fn callback(self: &Arc<Self>, callback: Callback) -> Result<Landing, CallbackError> {
        let Some(state) = callback.state.clone().filter(|state| !state.is_empty()) else {
            return Ok(Landing::Unsolicited);
        };
        let code = callback.code.as_deref().unwrap_or_default();
        let presented = Digest::of_parts(&[state.as_bytes(), code.as_bytes()]);
        let connections = self.clone();
        self.land_once(presented, async move {
            let fingerprint = Some(Fingerprint::of(&state));
            let spend = |record: &mut ConnectionRecord| {
                let authorization = &mut record.authorization;
                if authorization.install_state == fingerprint {
                    authorization.install_state.take().map(|_| Route::Install)
                } else if authorization.oauth_state == fingerprint && authorization.is_for_owner {
                    // An owner who approves on GitHub's own pages must come back by the same link.
                    // It binds nothing without their confirmation.
                    Some(Route::Oauth { verifier: record.secrets.0.pkce_verifier.clone() })
                } else if authorization.oauth_state == fingerprint {
                    let verifier = record.secrets.0.pkce_verifier.take();
                    authorization.oauth_state.take().map(|_| Route::Oauth { verifier })
                } else {
                    None
                }
            };
            let (attempt, route) = connections.spend(&state, spend).await?;
            attempt.follow(route, callback).await
        })
        .await
    }

    /// Takes a single-use value out of the record that `state` names. Of several callers, one wins.
    pub(crate) async fn spend<T>(
        &self,
        state: &str,
        take: impl Fn(&mut ConnectionRecord) -> Option<T>,
    ) -> Result<(Attempt<'_>, T), CallbackError> {
        let reference = claimed_connection(state).ok_or(CallbackError::UnknownLink)?;
        let app = self.app().map_err(|_| CallbackError::UnknownLink)?;
        let spent = self.modify(reference, |record| {
            let taken = take(record).ok_or(CallbackError::UnknownLink)?;
            let is_live = self.ambient.now() < record.authorization.expires_at;
            if is_live { Ok(taken) } else { Err(CallbackError::Expired) }
        });
        let (record, taken) = spent.await?.ok_or(CallbackError::UnknownLink)?;
        Ok((Attempt { connections: self, app, record }, taken))
    }
}

impl Attempt<'_> {
    async fn follow(&self, route: Route, callback: Callback) -> Result<Landing, CallbackError> {
        if let Some(code) = &callback.error {
            return self.fail(Rejection::of_oauth_error(code)).await;
        }
        let (installation, verifier) = match route {
            Route::Install if callback.setup_action.as_deref() == Some("request") => {
                self.advance(|record| record.authorization.step = Step::AwaitingOwner).await?;
                return Ok(Landing::AwaitingOwner { return_url: self.return_url() });
            }
            Route::Install if callback.code.is_none() => {
                let link = self.connections.oauth_link(&*self.app, self.record.reference);
                self.advance(|record| link.arm(record)).await?;
                return Ok(Landing::SignIn(link.url));
            }
            Route::Install => (callback.installation_id, None),
            // GitHub adds no installation id to plain OAuth, so one that is there was typed in.
            Route::Oauth { verifier } => (None, verifier),
        };
        let (person, grant) = match self.sign_in(callback.code, verifier).await {
            Ok(signed_in) => signed_in,
            Err(rejection) => return self.fail(rejection).await,
        };
        match installation {
            Some(installation) if !self.connections.store.has_several_organizations().await? => {
                self.bind(installation, person, grant).await
            }
            _ => self.offer(installation, person, grant).await,
        }
    }

    async fn sign_in(
        &self,
        code: Option<String>,
        verifier: Option<Secret>,
    ) -> Result<(Account, UserGrant), Rejection> {
        let code = code.ok_or(Rejection::BadCode)?;
        let tokens = self.app.exchange_code(&code, verifier.as_ref().map(|held| &held.0)).await?;
        let grant = UserGrant::new(tokens, self.connections.ambient.now());
        Ok((self.app.person(&grant.token()).await?, grant))
    }

    pub(crate) async fn bind(
        &self,
        installation: InstallationId,
        person: Account,
        grant: UserGrant,
    ) -> Result<Landing, CallbackError> {
        let candidate = match self.prover(&person, &grant).prove(installation).await {
            Ok(candidate) => candidate,
            Err(rejection) => return self.fail(rejection).await,
        };
        let organization_name = self.organization_name().await?;
        let now = self.connections.ambient.now();
        let bound = self
            .advance(|record| record.bind(candidate.clone(), person.clone(), grant.clone(), now))
            .await?;
        Ok(Landing::Connected {
            organization_name,
            connection: Box::new(bound.resource(now)),
            return_url: self.return_url(),
        })
    }

    /// Offers the installation that was just made, or else all that the person may connect.
    async fn offer(
        &self,
        installed: Option<InstallationId>,
        person: Account,
        grant: UserGrant,
    ) -> Result<Landing, CallbackError> {
        let prover = self.prover(&person, &grant);
        let candidates = match installed {
            Some(installation) => prover.prove(installation).await.map(|only| vec![only]),
            None => prover.candidates().await,
        };
        let may_install = self.record.authorization.is_for_owner && installed.is_none();
        let install_url = if may_install { self.install_link().await? } else { None };
        let (candidates, install_url) = match (candidates, install_url) {
            (Ok(candidates), install_url) => (candidates, install_url),
            (Err(Rejection::NotInstalled | Rejection::OtherAccount(_)), Some(url)) => {
                return Ok(Landing::Install(url));
            }
            (Err(rejection), _) => return self.fail(rejection).await,
        };
        let ambient = &self.connections.ambient;
        let reference = self.record.reference;
        let offer = Offer {
            organization_name: self.organization_name().await?,
            connection: reference.id,
            connection_name: self.record.name.clone(),
            person: person.login.clone(),
            candidates,
            return_url: self.return_url(),
            install_url,
            form_token: new_state(reference, ambient),
            browser_token: new_token("", ambient),
        };
        let step = Step::AwaitingConfirmation {
            person,
            form_token: Fingerprint::of_secret(&offer.form_token),
            browser_token: Fingerprint::of_secret(&offer.browser_token),
        };
        self.advance(|record| {
            record.authorization.step = step.clone();
            record.authorization.offer_expires_at = Some(ambient.now() + LINK_LIFETIME);
            record.authorization.answer = None;
            record.secrets.0.offered_grant = Some(grant.clone());
        })
        .await?;
        Ok(Landing::Confirm(Box::new(offer)))
    }

    /// A new link to GitHub's install page, unless GitHub cannot say where that is.
    async fn install_link(&self) -> Result<Option<Url>, CallbackError> {
        let state = new_state(self.record.reference, &self.connections.ambient);
        let Ok(url) = self.app.install_url(&state).await else { return Ok(None) };
        let fingerprint = Fingerprint::of_secret(&state);
        self.advance(|record| record.authorization.install_state = Some(fingerprint.clone()))
            .await?;
        Ok(Some(url))
    }

    pub(crate) async fn fail(&self, rejection: Rejection) -> Result<Landing, CallbackError> {
        let reason = rejection.to_string();
        let step = Step::Failed { reason: format!("{reason}{HOW_TO_RETRY}") };
        self.advance(|record| record.end_authorization(step.clone())).await?;
        if matches!(rejection, Rejection::Declined) {
            return Ok(Landing::Declined { return_url: self.return_url() });
        }
        let return_url = self.return_url().map(Box::new);
        Err(CallbackError::Failed { reason, return_url })
    }

    /// Changes the record, unless this authorization has ended or been replaced meanwhile.
    async fn advance(
        &self,
        change: impl Fn(&mut ConnectionRecord),
    ) -> Result<ConnectionRecord, CallbackError> {
        let advanced = self.connections.modify(self.record.reference, |record| {
            let authorization = &record.authorization;
            if authorization.attempt != self.record.authorization.attempt
                || matches!(authorization.step, Step::Completed | Step::Failed { .. })
            {
                return Err(CallbackError::UnknownLink);
            }
            change(record);
            Ok(())
        });
        advanced.await?.map(|(record, ())| record).ok_or(CallbackError::UnknownLink)
    }

    fn prover<'a>(&'a self, person: &'a Account, grant: &UserGrant) -> Prover<'a> {
        let earlier = self.record.binding.as_ref();
        Prover { app: &*self.app, token: grant.token(), person, earlier }
    }

    async fn organization_name(&self) -> Result<String, StoreError> {
        self.connections.store.organization_name(self.record.reference.organization).await
    }

    fn return_url(&self) -> Option<Url> {
        self.record.authorization.return_url.clone()
    }
}
