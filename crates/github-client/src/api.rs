//! Reads and writes for the tools.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::join;
use http::{HeaderValue, Method, StatusCode};
use novo_connections::{Connections, Token, TokenError};
use novo_grants::{Grant, Permit};
use novo_journal::Claim;
use novo_primitives::AgentId;
use novo_tool_catalog::github::{
    self, Endpoint, GithubApi, GithubError, GithubWrite, Media, ReadRequest, Response, Route,
    WriteFailure, WriteRequest,
};
use serde::Deserialize;
use tokio::time::sleep;
use url::Url;

use crate::{
    client::Shared,
    etags::{EtagCache, Key},
    exchange::{Exchange, Failure, without_token},
    pacing::{Pacer, Slot, Writer},
    rate_limits::{Budget, Payer},
    reply::Reply,
    retry::OutageRetries,
    settings::is_private_channel,
    transport::{Outgoing, SendError},
    turns::Turn,
};

/// A rate limit that ends this soon is waited out instead of reported.
const MAX_LIMIT_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Api {
    shared: Arc<Shared>,
    connections: Arc<Connections>,
    etags: EtagCache,
}

impl Api {
    pub(crate) fn new(shared: Arc<Shared>, connections: Arc<Connections>) -> Self {
        Self { shared, connections, etags: EtagCache::new() }
    }

    async fn wait_for_budget(&self, payer: Payer, budget: Budget) -> Result<(), GithubError> {
        match self.shared.rate_limits.wait(payer, budget, self.shared.ambient.now()) {
            None => Ok(()),
            Some(wait) if wait <= MAX_LIMIT_WAIT => {
                sleep(wait).await;
                Ok(())
            }
            Some(retry_after) => Err(GithubError::RateLimited { retry_after }),
        }
    }

    async fn fetch(
        &self,
        permit: &Permit,
        request: &ReadRequest,
        outgoing: &Outgoing<'_>,
    ) -> Result<Reply, GithubError> {
        let (payer, budget) = (Payer::of(permit), Budget::of(&request.endpoint));
        self.wait_for_budget(payer, budget).await?;
        let mut exchange = Exchange {
            shared: &self.shared,
            connections: &self.connections,
            permit,
            endpoint: &request.endpoint,
            token: self.connections.token(permit).await.map_err(without_token)?,
            claim: None,
        };
        let mut retries = OutageRetries::new();
        loop {
            let turn = self.shared.turns.wait(payer).await?;
            let outcome = exchange.run(outgoing).await;
            drop(turn);
            let outcome = match outcome {
                Err(Failure::Elsewhere(url)) if request.media.is_download() => {
                    Box::pin(self.download(&url, request.media)).await
                }
                outcome => outcome,
            };
            let failure = match outcome {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let may_pass = match &failure {
                Failure::RateLimited(wait) => *wait <= MAX_LIMIT_WAIT,
                Failure::Refused(_)
                | Failure::Elsewhere(_)
                | Failure::Unanswered(SendError::TooLarge) => false,
                Failure::Unsent(_) | Failure::Unanswered(_) | Failure::Broken(_) => true,
            };
            if !(may_pass && retries.pause().await) {
                return Err(failure.into());
            }
            self.wait_for_budget(payer, budget).await?;
        }
    }

    async fn revalidate(
        &self,
        permit: &Permit,
        request: &ReadRequest,
    ) -> Result<Response, GithubError> {
        let mut outgoing = self.shared.outgoing(Method::GET, &request.endpoint);
        outgoing.body.clone_from(&request.body);
        outgoing.accept = HeaderValue::from_static(request.media.accept());
        let is_cacheable = outgoing.method == Method::GET && !request.media.is_download();
        let key = is_cacheable.then(|| Key::new(permit, request.media, outgoing.target));
        let cached = key.as_ref().and_then(|key| self.etags.get(key));
        outgoing.if_none_match = cached.as_ref().map(|cached| cached.etag.clone());

        let mut reply = self.fetch(permit, request, &outgoing).await?;
        if let Some(cached) = cached.filter(|_| reply.status == StatusCode::NOT_MODIFIED) {
            if cached.is_proven_by_tag(outgoing.target) {
                return Ok(Response {
                    status: StatusCode::OK.as_u16(),
                    body: cached.body.clone(),
                    has_next_page: cached.has_next_page,
                    next_after: cached.next_after.clone(),
                    date: reply.date(),
                });
            }
            outgoing.if_none_match = None;
            reply = Box::pin(self.fetch(permit, request, &outgoing)).await?;
        }
        // A hit names its repository and gives no id. After a 304, these hits were checked before.
        if outgoing.target.starts_with("/search/issues") {
            Box::pin(self.check_names(permit)).await.map_err(without_token)?;
        }
        if let Some(key) = key {
            self.etags.keep(key, &reply);
        }
        Ok(reply.into())
    }

    async fn check_names(&self, permit: &Permit) -> Result<(), TokenError> {
        self.connections.check_names(permit, &*self.connections.token(permit).await?).await
    }

    async fn pace(
        &self,
        pacer: &Pacer,
        permit: &Permit,
        agent: AgentId,
    ) -> Result<Slot, GithubError> {
        let writer = Writer { organization: permit.organization(), agent };
        // If the store cannot say, the room for other organizations is kept.
        let is_shared =
            async { self.connections.is_shared(permit.installation()).await.unwrap_or(true) };
        let slot = pacer.wait_for_slot(Payer::of(permit), writer, is_shared).await;
        slot.map_err(|retry_after| GithubError::RateLimited { retry_after })
    }

    async fn download(&self, url: &Url, media: Media) -> Result<Reply, Failure> {
        let api = &self.shared.api.url;
        // Only an API that is itself on loopback may point at plain http.
        let is_allowed = is_private_channel(url) && ["https", api.scheme()].contains(&url.scheme());
        // Within the API's origin, this would be another repository's public log.
        let is_in_api = url.origin() == api.origin()
            && ["/repos/", "/repositories/"].iter().any(|root| {
                url.path().strip_prefix(self.shared.api.path()).is_some_and(|p| p.starts_with(root))
            });
        if !is_allowed || is_in_api {
            return Err(Failure::Refused(GithubError::MovedOutOfGrant));
        }
        let reply = self.shared.transport.download(url, media).await?;
        match reply.status {
            status if status.is_success() => Ok(reply),
            // The host's own words could quote the link, which is a credential for a minute.
            status if status.is_client_error() => Err(Failure::Refused(GithubError::Rejected {
                status: status.as_u16(),
                message: "the log is no longer stored".into(),
            })),
            status => Err(Failure::Broken(status)),
        }
    }
}

impl Shared {
    fn outgoing<'a>(&'a self, method: Method, endpoint: &'a Endpoint) -> Outgoing<'a> {
        match endpoint {
            Endpoint::Rest(target) => Outgoing::new(method, &self.api, target),
            Endpoint::Graphql => Outgoing::new(Method::POST, &self.graphql, ""),
        }
    }
}

impl From<Reply> for Response {
    fn from(reply: Reply) -> Self {
        Self {
            status: reply.status.as_u16(),
            has_next_page: reply.has_next_page(),
            next_after: reply.next_after(),
            date: reply.date(),
            body: reply.body,
        }
    }
}

#[async_trait]
impl GithubApi for Api {
    async fn read(&self, permit: &Permit, request: &ReadRequest) -> Result<Response, GithubError> {
        if !self.connections.may_turn_private_unseen(permit) {
            return self.revalidate(permit, request).await;
        }
        let both = async { join!(self.revalidate(permit, request), self.check_visibility(permit)) };
        let (response, checked) = Box::pin(both).await;
        response.and_then(|response| checked.map(|()| response))
    }

    async fn check_visibility(&self, permit: &Permit) -> Result<(), GithubError> {
        #[derive(Deserialize)]
        struct Visibility {
            private: bool,
        }
        // GitHub mostly answers this with 304, which costs no rate limit.
        if let [only] = permit.repositories()
            && let Ok(response) = self.revalidate(permit, &Route::repository(only).get()).await
            && response.json::<Visibility>().is_ok_and(|now| !now.private)
        {
            return Ok(());
        }
        self.check_names(permit).await.map_err(without_token)
    }

    async fn ready_write(
        &self,
        permit: &Permit,
        agent: AgentId,
        creates: bool,
    ) -> Result<Box<dyn GithubWrite>, GithubError> {
        self.wait_for_budget(Payer::of(permit), Budget::Core).await?;
        let mut slots = Vec::new();
        if creates {
            slots.push(self.pace(&self.shared.creations, permit, agent).await?);
        }
        slots.push(self.pace(&self.shared.writes, permit, agent).await?);
        Ok(Box::new(ReadyWrite {
            slots,
            token: self.connections.token(permit).await.map_err(without_token)?,
            _turn: self.shared.turns.wait(Payer::of(permit)).await?,
            shared: self.shared.clone(),
            connections: self.connections.clone(),
            permit: permit.clone(),
        }))
    }

    async fn pace_write(&self, permit: &Permit, agent: AgentId) -> Result<(), GithubError> {
        self.pace(&self.shared.writes, permit, agent).await?.spend();
        // Its token comes only after the claim, and a refusal then would cost the approval.
        self.confirm_person(permit).await
    }

    async fn confirm_person(&self, permit: &Permit) -> Result<(), GithubError> {
        self.connections.confirm_person(permit).await.map_err(without_token)
    }

    async fn within_reach(&self, grant: &Grant) -> Result<Grant, GithubError> {
        self.connections.within_reach(grant).await.map_err(without_token)
    }

    fn has_turned_private(&self, permit: &Permit) -> bool {
        self.connections.has_turned_private(permit)
    }

    async fn bot_login(&self) -> Result<String, GithubError> {
        let slug = async { Ok(self.connections.app()?.slug().await?) };
        Ok(format!("{}[bot]", slug.await.map_err(without_token)?))
    }
}

struct ReadyWrite {
    shared: Arc<Shared>,
    connections: Arc<Connections>,
    permit: Permit,
    token: Arc<Token>,
    slots: Vec<Slot>,
    _turn: Turn,
}

#[async_trait]
impl GithubWrite for ReadyWrite {
    async fn send(
        mut self: Box<Self>,
        claim: &Claim,
        request: &WriteRequest,
    ) -> Result<Response, WriteFailure> {
        let method = match request.method {
            github::Method::Post => Method::POST,
            github::Method::Put => Method::PUT,
            github::Method::Patch => Method::PATCH,
            github::Method::Delete => Method::DELETE,
        };
        let mut outgoing = self.shared.outgoing(method, &request.endpoint);
        outgoing.body.clone_from(&request.body);
        let mut exchange = Exchange {
            shared: &self.shared,
            connections: &self.connections,
            permit: &self.permit,
            endpoint: &request.endpoint,
            token: self.token.clone(),
            claim: Some(claim),
        };
        let mut outcome = exchange.run(&outgoing).await;
        if let Err(Failure::Refused(refusal)) = &outcome
            && let Some(plainer) = request.body_after(refusal)
        {
            outgoing.body = Some(plainer);
            outcome = exchange.run(&outgoing).await;
        }
        if !matches!(outcome, Err(Failure::Unsent(_))) {
            self.slots.iter_mut().for_each(Slot::spend);
        }
        outcome.map(Response::from).map_err(|failure| match failure {
            Failure::Unanswered(error) => WriteFailure::Unknown(error.to_string()),
            Failure::Broken(status) => {
                WriteFailure::Unknown(format!("GitHub answered {}", status.as_u16()))
            }
            Failure::Refused(_)
            | Failure::RateLimited(_)
            | Failure::Elsewhere(_)
            | Failure::Unsent(_) => WriteFailure::NotApplied(failure.into()),
        })
    }
}
