//! One request under a permit, repeated only after an answer that proves it had no effect.

use std::{sync::Arc, time::Duration};

use http::{StatusCode, header::LOCATION};
use novo_connections::{AppError, Connections, Token, TokenError, scrub};
use novo_grants::Permit;
use novo_journal::Claim;
use novo_tool_catalog::github::{Endpoint, GithubError};
use url::Url;

use crate::{
    body::MAX_BODY_BYTES,
    client::Shared,
    rate_limits::{Budget, Limit, Payer},
    redirect,
    reply::{Refusal, Reply},
    retry::LagRetries,
    transport::{Outgoing, SendError},
};

const MAX_REDIRECTS: usize = 3;

pub(crate) enum Failure {
    /// GitHub has not acted, and asking again now would not help.
    Refused(GithubError),
    RateLimited(Duration),
    /// A redirect to another origin, where the token must not go.
    Elsewhere(Box<Url>),
    Unsent(SendError),
    /// No whole reply came, so GitHub may have acted.
    Unanswered(SendError),
    /// The status is a 5xx or makes no sense, so GitHub may have acted.
    Broken(StatusCode),
}

impl From<SendError> for Failure {
    fn from(error: SendError) -> Self {
        if error.may_have_arrived() { Self::Unanswered(error) } else { Self::Unsent(error) }
    }
}

impl From<Failure> for GithubError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(error) => error,
            Failure::RateLimited(retry_after) => Self::RateLimited { retry_after },
            Failure::Elsewhere(_) => Self::MovedOutOfGrant,
            Failure::Unanswered(SendError::TooLarge) => Self::TooLarge { limit: MAX_BODY_BYTES },
            Failure::Unsent(error) | Failure::Unanswered(error) => {
                Self::Unavailable(error.to_string())
            }
            Failure::Broken(status) => {
                Self::Unavailable(format!("it answered {}", status.as_u16()))
            }
        }
    }
}

pub(crate) fn without_token(error: TokenError) -> GithubError {
    GithubError::NoToken(error.into())
}

pub(crate) struct Exchange<'a> {
    pub shared: &'a Shared,
    pub connections: &'a Arc<Connections>,
    pub permit: &'a Permit,
    pub endpoint: &'a Endpoint,
    pub token: Arc<Token>,
    /// None for a read.
    pub claim: Option<&'a Claim>,
}

impl Exchange<'_> {
    /// Returns a 2xx, or a 304 to a conditional request.
    pub(crate) async fn run(&mut self, request: &Outgoing<'_>) -> Result<Reply, Failure> {
        let mut redirects: Vec<String> = Vec::new();
        let mut lag = LagRetries::new();
        let mut may_replace_token = true;
        loop {
            if self.claim.is_some_and(|claim| !claim.may_send()) {
                let cause = "the write could not be sent in time".into();
                return Err(Failure::Refused(GithubError::Unavailable(cause)));
            }
            let request = request.at(redirects.last().map_or(request.target, String::as_str));
            let reply =
                self.shared.transport.send(&request, Some(self.token.expose_bearer())).await?;
            let status = reply.status;
            if status.is_success() {
                return match self.endpoint {
                    Endpoint::Rest(_) => Ok(reply),
                    Endpoint::Graphql => Box::pin(self.screen_graphql(reply)).await,
                };
            } else if status == StatusCode::NOT_MODIFIED && request.if_none_match.is_some() {
                return Ok(reply);
            } else if self.is_redirect(status) && redirects.len() < MAX_REDIRECTS {
                redirects.push(self.follow(request.target, &reply)?);
            } else if status.is_client_error() {
                Box::pin(self.recover(&reply, &mut lag, &mut may_replace_token)).await?;
            } else {
                return Err(Failure::Broken(status));
            }
        }
    }

    /// GraphQL finds a repository by name, so the one that answered must show its id.
    async fn screen_graphql(&self, mut reply: Reply) -> Result<Reply, Failure> {
        let Some(envelope) = reply.graphql_envelope() else { return Ok(reply) };
        if let Some(id) = envelope.repository().map(|found| found.database_id)
            && self.permit.repositories().iter().all(|granted| Some(granted.id) != id)
        {
            let unproved = || AppError::Unavailable("it did not say which repository".into());
            let refusal = Err(id.map_or_else(unproved, AppError::NameTaken).into());
            let refusal = self.connections.sync_if_outdated(self.permit, refusal).await;
            return refusal.map_err(|error| Failure::Refused(without_token(error)));
        }
        if envelope.is_rate_limit() {
            return Err(self.limited(reply.limit(self.shared.ambient.now())));
        }
        if envelope.has_errors() {
            reply.body = scrub(&reply.body, &[self.token.expose_secret()]).into();
        }
        Ok(reply)
    }

    /// After a write, a 302 or a 303 can mean "done, now look here".
    fn is_redirect(&self, status: StatusCode) -> bool {
        match status.as_u16() {
            301 | 307 | 308 => true,
            302 | 303 => self.claim.is_none(),
            _ => false,
        }
    }

    fn follow(&self, target: &str, reply: &Reply) -> Result<String, Failure> {
        let api = &self.shared.api;
        let destination = reply.header(LOCATION).and_then(|to| redirect::resolve(api, target, to));
        let destination = destination.ok_or(Failure::Broken(reply.status))?;
        let repositories = match self.endpoint {
            Endpoint::Rest(_) => self.permit.repositories(),
            Endpoint::Graphql => &[],
        };
        redirect::next_target(api, repositories, &destination)
            // A write goes only to what was checked and approved.
            .filter(|next| self.claim.is_none() || redirect::is_same_resource(target, next))
            .ok_or_else(|| Failure::Elsewhere(Box::new(destination)))
    }

    /// Returns if a 4xx has been dealt with, so that the request can go again.
    async fn recover(
        &mut self,
        reply: &Reply,
        lag: &mut LagRetries,
        may_replace_token: &mut bool,
    ) -> Result<(), Failure> {
        let now = self.shared.ambient.now();
        let refusal = reply.refusal(self.token.expose_secret(), now);
        if lag.pause(&refusal, &self.token, now).await {
            return Ok(());
        }
        let message = match refusal {
            // Asking for another token also finds out what became of the installation.
            Refusal::BadCredential | Refusal::Suspended if *may_replace_token => {
                *may_replace_token = false;
                *lag = LagRetries::new();
                let replaced = self.connections.replace_token(self.permit, &self.token).await;
                self.token = replaced.map_err(|error| Failure::Refused(without_token(error)))?;
                return Ok(());
            }
            Refusal::RateLimited(limit) => return Err(self.limited(limit)),
            Refusal::BadCredential | Refusal::Suspended => {
                reply.message(self.token.expose_secret())
            }
            Refusal::NotAccessible(message) | Refusal::Other(message) => message,
        };
        Err(Failure::Refused(GithubError::Rejected { status: reply.status.as_u16(), message }))
    }

    fn limited(&self, limit: Limit) -> Failure {
        let (payer, budget) = (Payer::of(self.permit), Budget::of(self.endpoint));
        self.shared.rate_limits.note(payer, budget, limit, self.shared.ambient.now());
        Failure::RateLimited(limit.wait)
    }
}
