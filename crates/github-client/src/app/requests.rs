//! How the App asks GitHub: under its own signature or with a token, with retries and pages.

use futures_util::future::try_join_all;
use http::{Method, Response, StatusCode};
use novo_connections::{AppError, Token};
use novo_primitives::ExposeSecret;
use novo_replies::visible;
use octocrab::{FromResponse, OctoBody, Page};
use serde::de::DeserializeOwned;

use super::App;
use crate::{
    client::Shared,
    rate_limits::{Budget, Payer},
    reply::{Refusal, Reply},
    retry::{LagRetries, OutageRetries},
    transport::{Outgoing, SendError},
};

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 500;
/// Far below the hundred concurrent requests that GitHub allows.
const PAGES_AT_ONCE: usize = 8;
/// How often a list is started again because it changed between two pages.
const MAX_LISTINGS: usize = 3;
const MAX_QUOTED_BYTES: usize = 300;

impl From<SendError> for AppError {
    fn from(error: SendError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl Shared {
    /// For requests that are safe to repeat. A mint is one: at worst a token goes unused.
    pub(crate) async fn send_with_retries(
        &self,
        request: &Outgoing<'_>,
        bearer: Option<&str>,
    ) -> Result<Reply, AppError> {
        let mut retries = OutageRetries::new();
        loop {
            let error = match self.transport.send(request, bearer).await {
                Ok(reply) if !reply.status.is_server_error() => return Ok(reply),
                Ok(reply) => {
                    AppError::Unavailable(format!("it answered {}", reply.status.as_u16()))
                }
                Err(error) => error.into(),
            };
            if !retries.pause().await {
                return Err(error);
            }
        }
    }
}

impl App {
    pub(super) fn get<'a>(&'a self, target: &'a str) -> Outgoing<'a> {
        Outgoing::new(Method::GET, &self.shared.api, target)
    }

    pub(super) async fn as_app(&self, request: &Outgoing<'_>) -> Result<Reply, AppError> {
        let now = || self.shared.ambient.now();
        let mut bearer = self.signer.bearer(now())?;
        let mut reply =
            self.shared.send_with_retries(request, Some(bearer.expose_secret())).await?;
        if reply.status == StatusCode::UNAUTHORIZED
            && let Some(githubs_now) = reply.date()
        {
            self.signer.set_clock(githubs_now, now());
            bearer = self.signer.bearer(now())?;
            reply = self.shared.send_with_retries(request, Some(bearer.expose_secret())).await?;
        }
        if reply.status.is_success() {
            return Ok(reply);
        }
        let is_about_installation = request.target.starts_with("/app/installations/");
        Err(match (reply.status.as_u16(), reply.refusal(bearer.expose_secret(), now())) {
            (_, Refusal::BadCredential) => AppError::Refused(format!(
                "GitHub refused the App's credentials ({}). The operator should check \
                NOVO_GITHUB_APP_ID, NOVO_GITHUB_PRIVATE_KEY_FILE and this server's clock",
                visible(&reply.message(bearer.expose_secret()), MAX_QUOTED_BYTES)
            )),
            (404, _) if is_about_installation => AppError::Uninstalled,
            (422, Refusal::Other(text)) if text.contains("at least one repository") => {
                AppError::RepositoryGone
            }
            (422, Refusal::Other(text)) if text.contains("permissions requested") => {
                AppError::PermissionMissing
            }
            (_, refusal) => refused(reply.status, refusal),
        })
    }

    pub(super) fn check_budget(&self, payer: Payer, budget: Budget) -> Result<(), AppError> {
        let wait = self.shared.rate_limits.wait(payer, budget, self.shared.ambient.now());
        wait.map_or(Ok(()), |retry_after| Err(AppError::RateLimited { retry_after }))
    }

    pub(super) async fn read(&self, token: &Token, target: &str) -> Result<Reply, AppError> {
        self.read_or_refusal(token, &self.get(target)).await?.map_err(|(_, error)| error)
    }

    pub(super) async fn read_or_refusal(
        &self,
        token: &Token,
        request: &Outgoing<'_>,
    ) -> Result<Result<Reply, (StatusCode, AppError)>, AppError> {
        let Shared { rate_limits, ambient, .. } = &*self.shared;
        let payer = token.installation().map(Payer::Installation);
        if let Some(payer) = payer {
            self.check_budget(payer, Budget::Core)?;
        }
        let outcome = self.with_token(token, request).await?;
        let explain = |status, refusal| match (payer, refusal) {
            (Some(_), Refusal::BadCredential) => {
                AppError::Unavailable("it refused a token that it had just issued".into())
            }
            (Some(payer), refusal @ Refusal::RateLimited(limit)) => {
                rate_limits.note(payer, Budget::Core, limit, ambient.now());
                refused(status, refusal)
            }
            (_, refusal) => refused(status, refusal),
        };
        Ok(outcome.map_err(|(status, refusal)| (status, explain(status, refusal))))
    }

    pub(super) async fn with_token(
        &self,
        token: &Token,
        request: &Outgoing<'_>,
    ) -> Result<Result<Reply, (StatusCode, Refusal)>, AppError> {
        let mut lag = LagRetries::new();
        loop {
            let reply = self.shared.send_with_retries(request, Some(token.expose_bearer())).await?;
            if reply.status.is_success() || reply.status == StatusCode::NOT_MODIFIED {
                return Ok(Ok(reply));
            }
            let now = self.shared.ambient.now();
            let refusal = reply.refusal(token.expose_secret(), now);
            if !lag.pause(&refusal, token, now).await {
                return Ok(Err((reply.status, refusal)));
            }
        }
    }

    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        token: &Token,
        path: &str,
    ) -> Result<Vec<T>, AppError> {
        for _ in 0..MAX_LISTINGS {
            if let Some(items) = self.list_if_steady(token, path).await? {
                return Ok(items);
            }
        }
        Err(AppError::Unavailable("a list kept changing while it was read".into()))
    }

    /// None if the count changed between pages: items have then shifted, and one may be missed.
    async fn list_if_steady<T: DeserializeOwned>(
        &self,
        token: &Token,
        path: &str,
    ) -> Result<Option<Vec<T>>, AppError> {
        let read = async |number: usize| {
            self.read(token, &format!("{path}?per_page={PAGE_SIZE}&page={number}")).await
        };
        let (mut items, mut count, mut numbers) = (Vec::new(), None, 1..=1);
        while *numbers.end() <= MAX_PAGES {
            let next = numbers.end() + 1;
            for reply in try_join_all(numbers.map(read)).await? {
                let page: Page<T> = parse_page(reply).await?;
                if *count.get_or_insert(page.total_count) != page.total_count {
                    return Ok(None);
                }
                items.extend(page.items);
                if page.next.is_none() {
                    return Ok(Some(items));
                }
            }
            let total = count.flatten().and_then(|total| usize::try_from(total).ok());
            let last = total.unwrap_or_default().div_ceil(PAGE_SIZE);
            numbers = next..=last.clamp(next, next + PAGES_AT_ONCE - 1);
        }
        Err(AppError::Refused(format!(
            "the list is longer than {} entries. Select fewer repositories for the App on GitHub",
            MAX_PAGES * PAGE_SIZE
        )))
    }
}

pub(super) fn refused(status: StatusCode, refusal: Refusal) -> AppError {
    match refusal {
        Refusal::RateLimited(limit) => AppError::RateLimited { retry_after: limit.wait },
        Refusal::BadCredential => AppError::Unauthorized,
        Refusal::Suspended => AppError::Suspended,
        Refusal::NotAccessible(message) | Refusal::Other(message) => AppError::Refused(format!(
            "GitHub answered {}: {}",
            status.as_u16(),
            visible(&message, MAX_QUOTED_BYTES)
        )),
    }
}

pub(crate) fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T, AppError> {
    serde_json::from_slice(&reply.body).map_err(unreadable)
}

/// octocrab knows where each list keeps its items, its count and its links.
async fn parse_page<T: DeserializeOwned>(reply: Reply) -> Result<Page<T>, AppError> {
    let mut response = Response::new(OctoBody::from(reply.body));
    *response.headers_mut() = reply.headers;
    Page::from_response(response).await.map_err(unreadable)
}

/// The parser's own message can quote the body, which may hold a token.
fn unreadable<E>(_: E) -> AppError {
    AppError::Unavailable("its reply was unreadable".into())
}
