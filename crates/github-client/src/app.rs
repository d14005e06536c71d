//! The GitHub App: its installations, its tokens and the people who authorize it.

mod requests;
mod roles;

use std::sync::Arc;

use async_trait::async_trait;
use http::Method;
use novo_connections::{
    Account, AppError, AppRegistration, GithubApp, Installation, Minted, Token, TokenScope,
    UserTokens,
};
use novo_grants::{GithubUser, InstallationId, Login, Repository, RepositoryRole};
use novo_primitives::{ExposeSecret, SecretString};
use novo_signing::verify_github_webhook;
use serde_json::json;
use tokio::sync::OnceCell;
use url::Url;

pub(crate) use self::requests::parse;
use self::requests::refused;
use crate::{
    AppCredentials, SettingError,
    client::Shared,
    jwt::Signer,
    oauth::OauthClient,
    rate_limits::{Budget, Limit, Payer},
    reply::Refusal,
    transport::Outgoing,
    wire,
};

pub(crate) struct App {
    shared: Arc<Shared>,
    signer: Signer,
    oauth: OauthClient,
    webhook_secret: Option<SecretString>,
    page: OnceCell<wire::AppPage>,
    bot_id: OnceCell<u64>,
    tagged_roles: roles::TaggedRoles,
}

impl App {
    pub(crate) fn new(
        shared: Arc<Shared>,
        credentials: AppCredentials,
        callback_url: Url,
    ) -> Result<Self, SettingError> {
        let web = &shared.web;
        // Enterprise hosts each put an App's page somewhere else, so there GitHub is asked.
        let page = credentials.slug.filter(|_| enterprise_host(&web.url).is_none());
        let page = page.map(|slug| wire::AppPage { html_url: web.page(&["apps", &slug]), slug });
        Ok(Self {
            signer: Signer::new(credentials.id, &credentials.private_key_pem)?,
            oauth: OauthClient {
                id: credentials.client_id,
                secret: credentials.client_secret,
                callback_url,
            },
            // Anyone can sign with an empty key.
            webhook_secret: credentials
                .webhook_secret
                .filter(|key| !key.expose_secret().is_empty()),
            page: OnceCell::new_with(page),
            bot_id: OnceCell::new(),
            tagged_roles: roles::TaggedRoles::new(),
            shared,
        })
    }

    async fn page(&self) -> Result<&wire::AppPage, AppError> {
        let fetch = || async { parse(&self.as_app(&self.get("/app")).await?) };
        self.page.get_or_try_init(fetch).await
    }
}

fn enterprise_host(web: &Url) -> Option<&str> {
    web.host_str().filter(|host| web.scheme() == "https" && *host != "github.com")
}

#[async_trait]
impl GithubApp for App {
    async fn commit_address(&self, token: Option<&Token>) -> Result<String, AppError> {
        #[derive(serde::Deserialize)]
        struct Bot {
            id: u64,
        }
        let slug = self.slug().await?;
        let target = format!("/users/{slug}%5Bbot%5D");
        let fetch = || async {
            let reply = match token {
                Some(token) => self.read(token, &target).await?,
                None => self.shared.transport.send(&self.get(&target), None).await?,
            };
            parse::<Bot>(&reply).map(|bot| bot.id)
        };
        let id = self.bot_id.get_or_try_init(fetch).await?;
        let host = enterprise_host(&self.shared.web.url).unwrap_or("github.com");
        Ok(format!("{id}+{slug}[bot]@users.noreply.{host}"))
    }

    async fn slug(&self) -> Result<String, AppError> {
        Ok(self.page().await?.slug.clone())
    }

    async fn registration(&self) -> Result<AppRegistration, AppError> {
        let reply = self.as_app(&self.get("/app")).await?;
        let wire::Registration { slug, permissions } = parse(&reply)?;
        Ok(AppRegistration { slug, permissions, githubs_time: reply.date() })
    }

    async fn install_url(&self, state: &SecretString) -> Result<Url, AppError> {
        let mut url = self.page().await?.html_url.clone();
        url.set_path(&format!("{}/installations/new", url.path().trim_end_matches('/')));
        url.query_pairs_mut().append_pair("state", state.expose_secret());
        Ok(url)
    }

    fn oauth_url(&self, state: &SecretString, pkce_challenge: &str) -> Url {
        self.oauth.link(&self.shared, state, pkce_challenge)
    }

    fn verifies_webhook(&self, body: &[u8], signature_header: &str) -> bool {
        let secret = self.webhook_secret.as_ref();
        secret.is_some_and(|secret| verify_github_webhook(secret, body, signature_header))
    }

    async fn installation(&self, id: InstallationId) -> Result<Installation, AppError> {
        let reply = self.as_app(&self.get(&format!("/app/installations/{id}"))).await?;
        parse::<wire::Installation>(&reply)?
            .on_account()
            .ok_or_else(|| AppError::Unavailable("it named no account for the installation".into()))
    }

    async fn mint(&self, scope: &TokenScope) -> Result<Minted, AppError> {
        let target = format!("/app/installations/{}/access_tokens", scope.installation());
        let mut body = json!({"permissions": scope.permissions()});
        if let Some(repositories) = scope.repositories() {
            body["repository_ids"] = json!(repositories);
        }
        let request = Outgoing::new(Method::POST, &self.shared.api, &target).json(&body);
        let Shared { rate_limits, ambient, .. } = &*self.shared;
        let payer = Payer::Installation(scope.installation());
        self.check_budget(payer, Budget::Mints)?;
        let reply = self.as_app(&request).await.inspect_err(|error| {
            if let AppError::RateLimited { retry_after: wait } = *error {
                // Tokens that exist are limited apart from the App, and go on working.
                let limit = Limit { wait, is_primary: true };
                rate_limits.note(payer, Budget::Mints, limit, ambient.now());
            }
        })?;
        let minted: wire::InstallationToken = parse(&reply)?;
        let githubs_now = reply.date().unwrap_or_else(|| ambient.now());
        Ok(Minted {
            secret: minted.token.into(),
            lifetime: minted.expires_at.since(githubs_now),
            permissions: minted.permissions,
            repositories: minted.repositories.map(|all| all.into_iter().map(Into::into).collect()),
        })
    }

    async fn revoke(&self, installation_token: &Token) -> Result<(), AppError> {
        let request = Outgoing::new(Method::DELETE, &self.shared.api, "/installation/token");
        match self.with_token(installation_token, &request).await? {
            // After a 401 it is dead already.
            Ok(_) | Err((_, Refusal::BadCredential)) => Ok(()),
            Err((status, refusal)) => Err(refused(status, refusal)),
        }
    }

    async fn covered_repositories(&self, token: &Token) -> Result<Vec<Repository>, AppError> {
        let listed: Vec<wire::Repository> = self.list(token, "/installation/repositories").await?;
        Ok(listed.into_iter().map(Into::into).collect())
    }

    async fn probe(&self, token: &Token, repository: &Repository) -> Result<(), AppError> {
        let reply = self.read(token, &format!("/repos/{}", repository.name)).await?;
        let found = parse::<wire::Repository>(&reply)?.id;
        if found == repository.id { Ok(()) } else { Err(AppError::NameTaken(found)) }
    }

    async fn role(
        &self,
        token: &Token,
        repository: &Repository,
        user: &GithubUser,
    ) -> Result<Option<RepositoryRole>, AppError> {
        self.find_role(token, repository, user).await
    }

    async fn exchange_code(
        &self,
        code: &str,
        pkce_verifier: Option<&SecretString>,
    ) -> Result<UserTokens, AppError> {
        let mut grant = vec![("code", code), ("redirect_uri", self.oauth.callback_url.as_str())];
        grant.extend(pkce_verifier.map(|verifier| ("code_verifier", verifier.expose_secret())));
        self.oauth.redeem(&self.shared, &grant).await
    }

    async fn refresh(&self, refresh_token: &SecretString) -> Result<UserTokens, AppError> {
        let grant =
            [("grant_type", "refresh_token"), ("refresh_token", refresh_token.expose_secret())];
        self.oauth.redeem(&self.shared, &grant).await
    }

    async fn person(&self, user_token: &Token) -> Result<Account, AppError> {
        parse(&self.read(user_token, "/user").await?)
    }

    async fn revoke_user_token(&self, user_token: &Token) -> Result<(), AppError> {
        self.oauth.revoke(&self.shared, user_token).await
    }

    async fn account_named(
        &self,
        token: Option<&Token>,
        login: &Login,
    ) -> Result<Option<Account>, AppError> {
        let target = format!("/users/{login}");
        let request = self.get(&target);
        let refusal = if let Some(token) = token {
            match self.with_token(token, &request).await? {
                Ok(reply) => return parse(&reply).map(Some),
                Err(refusal) => refusal,
            }
        } else {
            let reply = self.shared.send_with_retries(&request, None).await?;
            if reply.status.is_success() {
                return parse(&reply).map(Some);
            }
            (reply.status, reply.refusal("", self.shared.ambient.now()))
        };
        match refusal {
            (http::StatusCode::NOT_FOUND, _) => Ok(None),
            (status, refusal) => Err(refused(status, refusal)),
        }
    }

    async fn visible_installations(
        &self,
        user_token: &Token,
    ) -> Result<Vec<Installation>, AppError> {
        let listed: Vec<wire::Installation> = self.list(user_token, "/user/installations").await?;
        Ok(listed.into_iter().filter_map(wire::Installation::on_account).collect())
    }

    async fn pushable_repositories(
        &self,
        user_token: &Token,
        installation: InstallationId,
    ) -> Result<Vec<Repository>, AppError> {
        let path = format!("/user/installations/{installation}/repositories");
        let listed: Vec<wire::Repository> = self.list(user_token, &path).await?;
        Ok(listed.into_iter().filter(wire::Repository::is_pushable).map(Into::into).collect())
    }
}
