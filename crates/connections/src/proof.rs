//! What a signed-in person can prove, and the binding that follows.

use std::collections::HashSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use novo_grants::{InstallationId, Login, Repository};
use novo_primitives::Timestamp;

use crate::{
    Account, AppError, ConnectionRecord, GithubApp, Installation, Token,
    record::{Binding, Health, Step},
    resource::sort_key,
    secrets::UserGrant,
};

/// How many installations' repositories are listed at once.
const PARALLEL_LISTINGS: usize = 4;
const MAX_ERROR_CODE_CHARS: usize = 40;
/// GitHub gives no sign that it has left such an organization out.
const SSO_ADVICE: &str = "If the organization uses SAML single sign-on, GitHub hides it until the \
    person signs in to it there, revokes this App under Settings, Applications, and opens a new link";

/// An installation that a person may connect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    pub installation: Installation,
    /// What the connection would grant, in alphabetical order.
    pub repositories: Vec<Repository>,
}

/// Why an authorization failed. The person and the connection's admin both read this.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("the authorization was declined")]
    Declined,
    #[error("GitHub did not accept the sign-in, which may have expired")]
    BadCode,
    #[error("GitHub ended the sign-in with `{0}`. The operator should check the App's settings")]
    Aborted(String),
    #[error(
        "the App is not installed on any account that the person can reach. Install it first, or wait until an owner has approved it. {}",
        SSO_ADVICE
    )]
    NotInstalled,
    #[error(
        "the person who signed in has no access to that installation of the App. {}",
        SSO_ADVICE
    )]
    NotTheirs,
    #[error(
        "the person who signed in cannot push to any repository where the App is installed. Someone who can must connect it. {}",
        SSO_ADVICE
    )]
    NothingToGrant,
    #[error(
        "this connection belongs to {0} on GitHub. A repair must use the App's installation there; another account needs a new connection. {advice}", advice = SSO_ADVICE
    )]
    OtherAccount(Login),
    #[error(transparent)]
    Github(AppError),
}

impl Rejection {
    /// From the callback's `error`. Anyone can type one, so only the likeness of a code is kept.
    pub(crate) fn of_oauth_error(code: &str) -> Self {
        if code == "access_denied" {
            return Self::Declined;
        }
        let letters = code.chars().take_while(|letter| matches!(letter, 'a'..='z' | '_'));
        Self::Aborted(letters.take(MAX_ERROR_CODE_CHARS).collect())
    }
}

impl From<AppError> for Rejection {
    fn from(error: AppError) -> Self {
        if error == AppError::Unauthorized { Self::BadCode } else { Self::Github(error) }
    }
}

/// A person whom GitHub has identified, and the connection that they were asked about.
pub(crate) struct Prover<'a> {
    pub app: &'a dyn GithubApp,
    pub token: Token,
    pub person: &'a Account,
    pub earlier: Option<&'a Binding>,
}

impl Prover<'_> {
    /// Anyone can type an installation's id, so it counts only if GitHub lists it for the person.
    pub(crate) async fn prove(&self, id: InstallationId) -> Result<Candidate, Rejection> {
        let visible = self.app.visible_installations(&self.token).await?;
        let installation = visible.into_iter().find(|each| each.id == id);
        self.candidate(installation.ok_or(Rejection::NotTheirs)?).await
    }

    /// The installations that the person may connect. With none, it fails and says why.
    pub(crate) async fn candidates(&self) -> Result<Vec<Candidate>, Rejection> {
        let visible = self.app.visible_installations(&self.token).await?;
        let verdicts: Vec<_> = stream::iter(visible)
            .map(|installation| async {
                match self.candidate(installation).await {
                    // A partial offer would look like a whole one.
                    Err(Rejection::Github(
                        outage @ (AppError::Unavailable(_) | AppError::RateLimited { .. }),
                    )) => Err(outage),
                    verdict => Ok(verdict),
                }
            })
            .buffered(PARALLEL_LISTINGS)
            .try_collect()
            .await?;
        if verdicts.iter().any(Result::is_ok) {
            return Ok(verdicts.into_iter().flatten().collect());
        }
        let rejections = verdicts.into_iter().filter_map(Result::err);
        let nearest = rejections.min_by_key(|each| matches!(each, Rejection::OtherAccount(_)));
        Err(nearest.unwrap_or(Rejection::NotInstalled))
    }

    async fn candidate(&self, installation: Installation) -> Result<Candidate, Rejection> {
        if let Some(earlier) = self.earlier
            && earlier.account.id != installation.account.id
        {
            return Err(Rejection::OtherAccount(earlier.account.login.clone()));
        }
        if installation.is_suspended {
            return Err(AppError::Suspended.into());
        }
        let mut repositories = self.app.pushable_repositories(&self.token, installation.id).await?;
        if repositories.is_empty() && installation.account.id != self.person.id {
            return Err(Rejection::NothingToGrant);
        }
        keep_earlier_grant(&mut repositories, self.earlier);
        repositories.sort_by_cached_key(|repository| sort_key(&repository.name));
        Ok(Candidate { installation, repositories })
    }
}

/// Drops the repositories that the earlier binding lacked, since a repair never widens a grant.
fn keep_earlier_grant(repositories: &mut Vec<Repository>, earlier: Option<&Binding>) {
    if let Some(earlier) = earlier {
        let granted: HashSet<_> = earlier.repositories.iter().map(|each| each.id).collect();
        repositories.retain(|repository| granted.contains(&repository.id));
    }
}

impl ConnectionRecord {
    pub(crate) fn bind(
        &mut self,
        candidate: Candidate,
        person: Account,
        grant: UserGrant,
        now: Timestamp,
    ) {
        let Candidate { installation, mut repositories } = candidate;
        let earlier = self.binding.take();
        // Again, since an admin may have narrowed the grant while the person was deciding.
        keep_earlier_grant(&mut repositories, earlier.as_ref());
        repositories.sort_by_key(|repository| repository.id);
        let mut binding = Binding {
            installation: installation.id,
            account: installation.account.clone(),
            health: Health::Healthy,
            permissions: installation.permissions,
            person,
            repositories,
            owners: vec![installation.account.login.clone()],
            account_access: false,
        };
        if let Some(mut earlier) = earlier {
            earlier.follow_account(installation.account);
            binding.owners = earlier.owners;
            binding.account_access = earlier.account_access;
        }
        self.binding = Some(binding);
        self.secrets.0.user_grant = Some(grant);
        self.set_synced(now);
        self.end_authorization(Step::Completed);
    }

    /// Kills both links and forgets whoever had signed in.
    pub(crate) fn end_authorization(&mut self, step: Step) {
        self.authorization.step = step;
        self.authorization.install_state = None;
        self.authorization.oauth_state = None;
        self.secrets.0.pkce_verifier = None;
        self.secrets.0.offered_grant = None;
    }
}
