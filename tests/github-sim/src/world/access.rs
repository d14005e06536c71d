//! Who is calling, and what they may do.

use base64::prelude::*;
use hyper::HeaderMap;

use super::{Holder, Role, World};
use crate::{
    Credential, TokenScope,
    http::{Outcome, Reply},
    permissions::split,
};

#[derive(Clone)]
pub(crate) enum Caller {
    Anonymous,
    App,
    Installation(TokenScope),
    User(u64),
}

#[derive(PartialEq, Eq)]
pub(crate) enum Scheme {
    Bearer,
    Token,
    Basic { user: String },
}

pub(crate) fn presented_token(headers: &HeaderMap) -> Option<(Scheme, String)> {
    let (scheme, value) = headers.get("authorization")?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some((Scheme::Bearer, value.into())),
        "token" => Some((Scheme::Token, value.into())),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
            let (user, password) = pair.split_once(':')?;
            Some((Scheme::Basic { user: user.into() }, password.into()))
        }
        _ => None,
    }
}

fn looks_like_jwt(text: &str) -> bool {
    text.starts_with("ey")
}

impl World {
    pub(crate) fn describe_credential(&self, headers: &HeaderMap) -> Credential {
        if !headers.contains_key("authorization") {
            return Credential::None;
        }
        let text = presented_token(headers).map(|(_, text)| text).unwrap_or_default();
        match self.tokens.issued.get(&text).map(|token| &token.holder) {
            Some(Holder::Installation(scope)) => Credential::Installation(scope.clone()),
            Some(Holder::User(user)) => Credential::User(self.login(*user).into()),
            None if looks_like_jwt(&text) => Credential::App,
            None => Credential::Unknown,
        }
    }

    pub(crate) fn authenticate(&mut self, headers: &HeaderMap) -> Outcome<Caller> {
        if !headers.contains_key("authorization") {
            return Ok(Caller::Anonymous);
        }
        match presented_token(headers).ok_or_else(Reply::bad_credentials)? {
            (Scheme::Bearer, jwt) if looks_like_jwt(&jwt) => {
                self.verify_jwt(&jwt).map_err(|message| Reply::error(401, message))?;
                self.secrets.extend(jwt.rsplit('.').next().map(String::from));
                Ok(Caller::App)
            }
            (Scheme::Basic { user }, secret) if self.is_client(&user, &secret) => {
                Ok(Caller::Anonymous)
            }
            (_, token) => self.use_token(&token),
        }
    }

    pub(crate) fn is_client(&self, id: &str, secret: &str) -> bool {
        id == self.app.credentials.client_id && secret == self.app.credentials.client_secret
    }

    /// Whether the request carries the App's client id and secret as Basic credentials.
    pub(crate) fn presents_client(&self, headers: &HeaderMap) -> bool {
        matches!(presented_token(headers), Some((Scheme::Basic { user }, secret)) if self.is_client(&user, &secret))
    }

    fn use_token(&mut self, text: &str) -> Outcome<Caller> {
        let now = self.now();
        let token = self.tokens.issued.get_mut(text).filter(|token| token.expires_at > now);
        let token = token.ok_or_else(Reply::bad_credentials)?;
        match token.lagging() {
            Some(403) => return Err(Reply::not_accessible()),
            Some(_) => return Err(Reply::bad_credentials()),
            None => {}
        }
        match token.holder.clone() {
            Holder::User(user) => Ok(Caller::User(user)),
            Holder::Installation(scope) => {
                let installation = self
                    .installations
                    .get(&scope.installation_id)
                    .ok_or_else(Reply::bad_credentials)?;
                installation.check_active()?;
                Ok(Caller::Installation(scope))
            }
        }
    }

    /// The account that a caller's writes are credited to.
    pub(crate) fn actor(&self, caller: &Caller) -> u64 {
        match caller {
            Caller::User(user) => *user,
            _ => self.app.bot,
        }
    }

    /// Whether the caller's token holds `permission` on a repository, leaving aside public reads.
    pub(crate) fn grants(&self, caller: &Caller, repo: u64, permission: &str) -> bool {
        let Some(installation) = self.installation_covering(repo) else { return false };
        installation.suspended_at.is_none()
            && installation.permissions.allows(permission)
            && match caller {
                Caller::Installation(scope) => {
                    scope.installation_id == installation.id
                        && scope.repository_ids.as_ref().is_none_or(|ids| ids.contains(&repo))
                        && scope.permissions.allows(permission)
                }
                Caller::User(user) => self.role(*user, repo) >= Some(least_role(permission)),
                Caller::Anonymous | Caller::App => false,
            }
    }

    pub(crate) fn allows(&self, caller: &Caller, repo: u64, permission: &str) -> bool {
        self.repositories.get(&repo).is_some_and(|found| {
            (!found.is_private() && split(permission).1 == "read")
                || self.grants(caller, repo, permission)
        })
    }

    pub(crate) fn sees(&self, caller: &Caller, repo: u64) -> bool {
        self.allows(caller, repo, "metadata:read")
    }

    /// Demands one of the permissions in `any_of`, which `;` separates.
    pub(crate) fn require(&self, caller: &Caller, repo: u64, any_of: &str) -> Outcome<()> {
        if !self.sees(caller, repo) {
            return Err(Reply::not_found());
        }
        if !any_of.split(';').any(|permission| self.allows(caller, repo, permission)) {
            return Err(match caller {
                Caller::Anonymous => Reply::error(401, "Requires authentication"),
                _ => Reply::not_accessible()
                    .header("x-accepted-github-permissions", any_of.replace(':', "=")),
            });
        }
        if self.repo(repo).archived && any_of.ends_with(":write") {
            return Err(Reply::error(403, "Repository was archived so is read-only."));
        }
        Ok(())
    }
}

impl super::Installation {
    pub(crate) fn check_active(&self) -> Outcome<()> {
        match self.suspended_at {
            Some(_) => Err(Reply::error(403, "This installation has been suspended")),
            None => Ok(()),
        }
    }
}

fn least_role(permission: &str) -> Role {
    match split(permission) {
        ("administration", _) => Role::Admin,
        ("issues" | "pull_requests", _) | (_, "read") => Role::Pull,
        _ => Role::Push,
    }
}
