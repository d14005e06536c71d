//! `/api/v3`.

use axum::{
    Json,
    extract::Request,
    http::{
        HeaderValue, Method, StatusCode,
        header::{ACCEPT, CONTENT_TYPE, LINK, X_CONTENT_TYPE_OPTIONS},
    },
    response::{IntoResponse, Response},
};
use novo_api_boundary::{
    rest::{Confined, Filtered, Get},
    writes::Write,
};
use novo_tool_catalog::github::Look;
use novo_tools::ToolError;
use serde_json::{Map, Value, json};

use crate::{
    REST_ROOT,
    caller::Caller,
    failure::Failure,
    reads::{Allowed, Served},
    writes,
};

/// `gh` chooses its requests to an Enterprise host by this.
const ENTERPRISE_VERSION: &str = "3.17.0";

/// `gh auth status` asks for this to see that the credential works.
pub(crate) async fn root(caller: Caller) -> Json<Value> {
    let root = &caller.host.addresses.gateway;
    Json(
        json!({"current_user_url": format!("{root}/user"), "repository_url": format!("{root}/repos/{{owner}}/{{repo}}")}),
    )
}

pub(crate) async fn meta(_: Caller) -> Json<Value> {
    Json(json!({"installed_version": ENTERPRISE_VERSION}))
}

/// The author that the agent's writes have.
pub(crate) async fn user(caller: Caller) -> Result<Json<Value>, Failure> {
    Ok(Json(json!({"login": caller.github.bot_login().await?, "type": "Bot"})))
}

pub(crate) async fn serve(caller: Caller, request: Request) -> Result<Response, Failure> {
    let (parts, body) = request.into_parts();
    let path = parts.uri.path().strip_prefix(REST_ROOT).unwrap_or_default();
    let query = parts.uri.query().unwrap_or_default();
    if !matches!(parts.method, Method::GET | Method::HEAD) {
        let (caller, body) = caller.receive(body).await?;
        return writes::rest(&caller, Write::rest(parts.method.as_str(), path, query, &body)?)
            .await;
    }
    let accept = parts.headers.get(ACCEPT).and_then(|accept| accept.to_str().ok());
    read(&caller, path, query, accept.unwrap_or_default(), Look::Inspection).await
}

/// `look` says how the reply shows a pull request.
pub(crate) async fn read(
    caller: &Caller,
    path: &str,
    query: &str,
    accept: &str,
    look: fn(String) -> Look,
) -> Result<Response, Failure> {
    let get = Get::parse(path, query, accept)?;
    let input = Map::from_iter([("path".into(), path.into()), ("query".into(), query.into())]);
    let (tool, mut reader, spans_grant) = (get.tool(), caller.clone(), get.spans_grant());
    let confining = async move {
        if spans_grant {
            reader.github = reader.github.within_reach().await?;
        }
        confine(reader, get, look)
    };
    caller.read(tool, input, confining).await
}

fn confine(caller: Caller, get: Get, look: fn(String) -> Look) -> Result<Allowed, ToolError> {
    let confined = Confined::new(get, &caller.github)?;
    let repositories = confined.sources().to_vec();
    let send = async move {
        let response = caller.github.read(confined.repositories(), confined.request()).await?;
        let Filtered { status, content_type, links, body, sightings } =
            confined.filter(response, &caller.github, &caller.host.addresses)?;
        caller.note(sightings, look).await?;
        if let Some(number) = confined.diff_of() {
            let repository = confined.repositories()[0].id;
            caller.github.note_look(&caller.context(), repository, number, Look::Diff).await?;
        }
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::OK);
        // A repository's file must never run as a page of the gateway's origin.
        let headers = [(CONTENT_TYPE, content_type), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
        let mut response = (status, headers, body).into_response();
        let links = links.and_then(|links| HeaderValue::try_from(links).ok());
        response.headers_mut().extend(links.map(|links| (LINK, links)));
        Ok(Served { response, failure: None })
    };
    Ok(Allowed { repositories, send: Box::pin(send) })
}
