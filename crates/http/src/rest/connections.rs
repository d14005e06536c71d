use std::time::Duration;

use axum::{Json, extract::State, http::StatusCode};
use novo_connections::{
    AppError, AuthorizationLinks, AuthorizationProgress, Authorize, ConnectionError,
    GithubConnection, Probe, SelectedRepository, UpdateConnection,
};
use novo_grants::RepositoryName;
use novo_primitives::ConnectionId;
use novo_runtime::Gateway;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;

use super::in_use::naming_users;
use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Deleted, List, Reply},
    routes::Routes,
};

const MAX_TIMEOUT_SECONDS: u64 = 60;

pub(super) fn routes() -> Routes {
    Routes::default()
        .add(
            "POST /v1/github-connections/authorize",
            "githubConnections.authorize",
            "Get the links that connect GitHub, or repair a connection",
            authorize,
        )
        .add(
            "GET /v1/github-connections/authorize/{id}",
            "githubConnections.getAuthorization",
            "See how far a connection's authorization has come",
            authorization,
        )
        .add("GET /v1/github-connections", "githubConnections.list", "List connections", list)
        .add("GET /v1/github-connections/{id}", "githubConnections.get", "Read a connection", get)
        .add(
            "PATCH /v1/github-connections/{id}",
            "githubConnections.update",
            "Change a connection or what it grants",
            update,
        )
        .add(
            "DELETE /v1/github-connections/{id}",
            "githubConnections.delete",
            "Delete a connection, and leave the App installed",
            delete,
        )
        .add(
            "GET /v1/github-connections/{id}/repositories",
            "githubConnections.listRepositories",
            "List what the installation selects on GitHub; all of it unless given a limit",
            repositories,
        )
        .add(
            "POST /v1/github-connections/{id}/sync",
            "githubConnections.sync",
            "Bring a connection into line with GitHub",
            sync,
        )
        .add(
            "POST /v1/github-connections/{id}/test",
            "githubConnections.test",
            "Check a connection without changing it",
            test,
        )
}

impl From<ConnectionError> for ApiError {
    fn from(error: ConnectionError) -> Self {
        match &error {
            ConnectionError::NoApp => Self::conflict("github_app_missing", error),
            ConnectionError::NotFound => Self::not_found(error),
            ConnectionError::Invalid(fault) => fault.clone().into(),
            ConnectionError::Stale { config_version } => {
                Self::conflict("config_version_conflict", &error)
                    .with("configVersion", config_version)
            }
            ConnectionError::InUse(agents) => {
                Self::conflict("resource_in_use", &error).with("inUseByAgentIds", agents)
            }
            ConnectionError::NotGrantable(repositories) => Self::invalid_request(&error)
                .with("field", "access.repositories")
                .with("repositories", repositories),
            ConnectionError::ReauthorizationRequired => {
                Self::conflict("reauthorization_required", error)
            }
            ConnectionError::LinkOpen { expires_at } => {
                Self::conflict("authorization_open", &error).with("expiresAt", expires_at)
            }
            ConnectionError::NotReady(_) => Self::conflict("connection_not_ready", error),
            ConnectionError::BadSignature => {
                Self::new(StatusCode::UNAUTHORIZED, "invalid_signature", error)
            }
            ConnectionError::Github(AppError::RateLimited { retry_after }) => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, "github_rate_limited", &error)
                    .with("retryAfterSeconds", retry_after.as_secs().max(1))
            }
            ConnectionError::Github(AppError::Unavailable(_)) => {
                Self::new(StatusCode::BAD_GATEWAY, "github_unavailable", error)
            }
            ConnectionError::Github(_) => {
                Self::new(StatusCode::BAD_GATEWAY, "github_rejected", error)
            }
            ConnectionError::Store(fault) => fault.clone().into(),
        }
    }
}

async fn authorize(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(request, _room): Body<Authorize>,
) -> Reply<AuthorizationLinks> {
    Ok(Json(gateway.administration(admin).authorize_connection(request).await?))
}

async fn authorization(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
) -> Reply<AuthorizationProgress> {
    Ok(Json(gateway.administration(admin).connection_authorization(id).await?))
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<ConnectionId>,
) -> Reply<List<GithubConnection>> {
    let page = gateway.administration(admin).connections(page).await?;
    Ok(List::of(page, |connection| connection.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
) -> Reply<GithubConnection> {
    Ok(Json(gateway.administration(admin).connection(id).await?))
}

async fn update(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
    Body(request, _room): Body<UpdateConnection>,
) -> Reply<GithubConnection> {
    Ok(Json(gateway.administration(admin).update_connection(id, request).await?))
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
) -> Reply<Deleted> {
    let deleted = gateway.administration(admin).delete_connection(id).await;
    if let Err(error @ ConnectionError::InUse(agents)) = &deleted {
        let users: Vec<_> = agents.iter().map(ToString::to_string).collect();
        return Err(naming_users(&gateway, &admin, error.clone().into(), &users).await);
    }
    deleted?;
    Ok(Deleted::reply("github_connection", id))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Patience {
    /// How long to wait for GitHub. Left out, a request that gets no answer is tried three times.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_TIMEOUT_SECONDS))]
    timeout_seconds: Option<Seconds>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Seconds(u64);

impl TryFrom<String> for Seconds {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let seconds = text.parse().ok().filter(|count| (1..=MAX_TIMEOUT_SECONDS).contains(count));
        seconds.map(Self).ok_or_else(|| format!("use 1 to {MAX_TIMEOUT_SECONDS}"))
    }
}

async fn repositories(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
    Listing(page, patience): Listing<RepositoryName, Patience>,
) -> Reply<List<SelectedRepository>> {
    let listing = gateway.administration(admin).connection_repositories(id, page);
    let page = match patience.timeout_seconds {
        Some(Seconds(seconds)) => timeout(Duration::from_secs(seconds), listing)
            .await
            .map_err(|_| AppError::Unavailable(format!("it did not answer within {seconds} s")))
            .map_err(ConnectionError::Github)??,
        None => listing.await?,
    };
    Ok(List::of(page, |item| item.repository.clone()))
}

async fn sync(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
) -> Reply<GithubConnection> {
    Ok(Json(gateway.administration(admin).sync_connection(id).await?))
}

async fn test(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ConnectionId>,
) -> Reply<Probe> {
    Ok(Json(gateway.administration(admin).test_connection(id).await?))
}
