//! One node's connections to GitHub's git service. No redirect is followed.

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::BoxBody;
use hyper::body::Incoming;
use novo_connections::Connections;
use novo_git_boundary::{GitError, PushFailure};
use novo_grants::Repository;
use novo_network::{Hosts, HttpClient, Network, SendError, Timeouts};
use novo_primitives::Ambient;
use tokio::time::timeout;
use url::Url;

const TIMEOUTS: Timeouts =
    Timeouts { connect: Duration::from_secs(10), idle: Duration::from_secs(15) };

pub(super) type Body = BoxBody<Bytes, io::Error>;

pub(crate) struct Http {
    client: HttpClient<Body>,
    pub(super) web_url: Url,
    pub(crate) connections: Arc<Connections>,
    pub(super) ambient: Ambient,
    pub(super) stall: Duration,
}

impl Http {
    pub(crate) fn new(
        web_url: Url,
        network: &Network,
        connections: Arc<Connections>,
        ambient: Ambient,
        stall: Duration,
    ) -> Self {
        let client = network.client(Hosts::Trusted, TIMEOUTS);
        Self { client, web_url, connections, ambient, stall }
    }

    pub(crate) fn url(&self, repository: &Repository) -> String {
        format!("{}/{}.git", self.web_url.as_str().trim_end_matches('/'), repository.name)
    }

    pub(super) async fn send(
        &self,
        request: Request<Body>,
        patience: Duration,
    ) -> Result<Response<Incoming>, PushFailure> {
        match timeout(patience, self.client.send(request)).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(SendError::NotSent(cause))) => {
                let message = format!("no connection could be made ({cause})");
                Err(PushFailure::NotApplied(GitError::Unavailable(message)))
            }
            Ok(Err(SendError::MayHaveArrived(_))) => {
                Err(PushFailure::Unknown("the connection was lost".into()))
            }
            Err(_) => {
                Err(PushFailure::Unknown(format!("no reply came within {} s", patience.as_secs())))
            }
        }
    }
}
