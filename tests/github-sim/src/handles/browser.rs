//! What a person does on GitHub's pages.

use std::collections::HashMap;

use serde_json::Value;
use url::{Position, Url};

use crate::{
    GithubSim, Selection,
    http::match_path,
    world::{InstallRequest, SharedWorld, World},
};

const CHALLENGE_LENGTH: usize = 43;
const MANIFEST_LIFETIME_SECONDS: i64 = 3600;

/// A signed-in person. Each call takes the link that they follow and returns the URL that GitHub
/// sends them to; it is for the test to request that URL.
pub struct Browser {
    world: SharedWorld,
    user: u64,
}

/// Why the browser stays on GitHub and no callback comes.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BrowserError {
    #[error("GitHub has no such page: {0}")]
    UnknownPage(String),
    #[error("the App has no callback URL; call `set_callback_url`")]
    NoCallbackUrl,
    #[error("the App is installed there already, so GitHub shows its settings page")]
    AlreadyInstalled,
    #[error("the person lacks the right to do this on that account")]
    NotAllowed,
    #[error("nobody has asked to install the App on that account")]
    NoRequest,
    #[error("`redirect_uri` is not exactly one of the App's callback URLs")]
    RedirectUriMismatch,
    #[error("PKCE needs a challenge of 43 characters and the method S256")]
    BadChallenge,
    #[error("the manifest is not a JSON object with `url` and `redirect_url`")]
    BadManifest,
}

type Query = HashMap<String, String>;

impl GithubSim {
    /// The browser of the user with this login.
    pub fn browser(&self, login: &str) -> Browser {
        Browser::of(&self.world, login)
    }
}

impl Browser {
    pub(super) fn of(world: &SharedWorld, login: &str) -> Self {
        Self { world: world.clone(), user: world.lock().user(login) }
    }

    /// An owner of `account` follows the install link and installs the App.
    pub fn install(
        &self,
        link: &str,
        account: &str,
        selection: Selection,
    ) -> Result<Url, BrowserError> {
        let world = &mut *self.world.lock();
        let query = open_install_page(world, link)?;
        let account = self.owned(world, account)?;
        require_uninstalled(world, account)?;
        let installation = world.install(account, self.user, selection);
        self.land_from_install(world, "install", Some(installation), &query)
    }

    /// A member of `organization` follows the install link and asks an owner. The callback has
    /// `setup_action=request` and no installation id.
    pub fn request_install(&self, link: &str, organization: &str) -> Result<Url, BrowserError> {
        let world = &mut *self.world.lock();
        let query = open_install_page(world, link)?;
        let account = world.user(organization);
        if !world.accounts[&account].members.contains(&self.user) {
            return Err(BrowserError::NotAllowed);
        }
        require_uninstalled(world, account)?;
        let request = InstallRequest {
            id: world.next_id(),
            account,
            requester: self.user,
            created_at: world.now(),
        };
        world.install_requests.push(request);
        self.land_from_install(world, "request", None, &query)
    }

    /// An owner approves a member's request. The callback has no `state`.
    pub fn approve_request(
        &self,
        organization: &str,
        selection: Selection,
    ) -> Result<Url, BrowserError> {
        let world = &mut *self.world.lock();
        let account = self.owned(world, organization)?;
        if !world.install_requests.iter().any(|request| request.account == account) {
            return Err(BrowserError::NoRequest);
        }
        let installation = world.install(account, self.user, selection);
        self.land_from_install(world, "install", Some(installation), &Query::new())
    }

    /// The person follows a plain OAuth link and consents.
    pub fn authorize(&self, link: &str) -> Result<Url, BrowserError> {
        let world = &mut *self.world.lock();
        let query = open(world, link, &["/login/oauth/authorize"])?;
        if query.get("client_id") != Some(&world.app.credentials.client_id) {
            return Err(BrowserError::UnknownPage(link.into()));
        }
        let callback = match query.get("redirect_uri") {
            Some(asked) if world.app.callback_urls.contains(asked) => asked.clone(),
            Some(_) => return Err(BrowserError::RedirectUriMismatch),
            None => first_callback(world)?,
        };
        let challenge = match (query.get("code_challenge"), query.get("code_challenge_method")) {
            (None, None) => None,
            (Some(challenge), Some(method))
                if challenge.len() == CHALLENGE_LENGTH && method == "S256" =>
            {
                Some(challenge.clone())
            }
            _ => return Err(BrowserError::BadChallenge),
        };
        let code = world.issue_code(self.user, callback.clone(), challenge);
        redirect(
            &callback,
            vec![("code", code), ("iss", format!("{}/login/oauth", world.urls.web))],
            &query,
        )
    }

    /// The person posts an App manifest to the form's `action` and confirms. Converting the
    /// returned code gives the simulator's App the manifest's name, URLs and permissions.
    pub fn create_app(&self, action: &str, manifest: &str) -> Result<Url, BrowserError> {
        let world = &mut *self.world.lock();
        let query =
            open(world, action, &["/settings/apps/new", "/organizations/*/settings/apps/new"])?;
        let manifest: Value =
            serde_json::from_str(manifest).map_err(|_| BrowserError::BadManifest)?;
        let target = manifest["url"].as_str().and(manifest["redirect_url"].as_str());
        let code = world.new_secret("", 40);
        let landing = redirect(
            target.ok_or(BrowserError::BadManifest)?,
            vec![("code", code.clone())],
            &query,
        )?;
        let expiry = world.now() + MANIFEST_LIFETIME_SECONDS;
        world.tokens.manifests.insert(code, (expiry, manifest));
        Ok(landing)
    }

    fn owned(&self, world: &World, login: &str) -> Result<u64, BrowserError> {
        let account = world
            .find_account(login)
            .filter(|account| world.accounts[account].is_owned_by(self.user));
        account.ok_or(BrowserError::NotAllowed)
    }

    fn land_from_install(
        &self,
        world: &mut World,
        action: &str,
        installation: Option<u64>,
        query: &Query,
    ) -> Result<Url, BrowserError> {
        let callback = first_callback(world)?;
        let mut pairs = vec![("code", world.issue_code(self.user, callback.clone(), None))];
        pairs.extend(installation.map(|id| ("installation_id", id.to_string())));
        pairs.push(("setup_action", action.into()));
        redirect(&callback, pairs, query)
    }
}

fn open(world: &World, link: &str, pages: &[&str]) -> Result<Query, BrowserError> {
    let url = Url::parse(link).ok().filter(|url| {
        url[..Position::BeforePath] == world.urls.web
            && pages.iter().any(|page| match_path(page, url.path()).is_some())
    });
    Ok(url
        .ok_or_else(|| BrowserError::UnknownPage(link.into()))?
        .query_pairs()
        .into_owned()
        .collect())
}

fn open_install_page(world: &World, link: &str) -> Result<Query, BrowserError> {
    open(world, link, &[&format!("/apps/{}/installations/new", world.app.credentials.slug)])
}

fn require_uninstalled(world: &World, account: u64) -> Result<(), BrowserError> {
    world.installation_on(account).map_or(Ok(()), |_| Err(BrowserError::AlreadyInstalled))
}

fn first_callback(world: &World) -> Result<String, BrowserError> {
    world.app.callback_urls.first().cloned().ok_or(BrowserError::NoCallbackUrl)
}

fn redirect(
    target: &str,
    mut pairs: Vec<(&str, String)>,
    query: &Query,
) -> Result<Url, BrowserError> {
    pairs.extend(query.get("state").map(|state| ("state", state.clone())));
    Url::parse_with_params(target, pairs).map_err(|_| BrowserError::UnknownPage(target.into()))
}
