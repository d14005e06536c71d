//! What handlers take from a request. Each refusal is an [`ApiError`] that names the cause.

use std::{fmt::Display, str::FromStr};

use axum::{
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::{
        HeaderMap,
        header::{AUTHORIZATION, COOKIE},
        request::Parts,
    },
};
use novo_primitives::{InvalidField, PageRequest, field_fault, read_fields};
use novo_runtime::{
    Admin, Approver, BodyRoom, Gateway, GatewayError, Principal, RunAccess, TokenKeeper,
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{
    ApiError,
    body::{self, Received},
};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Any accepted credential.
pub(crate) struct Caller(pub(crate) Principal);

pub(crate) struct AsAdmin(pub(crate) Admin);

pub(crate) struct AsApprover(pub(crate) Approver);

pub(crate) struct AsTokenKeeper(pub(crate) TokenKeeper);

/// An agent key or a run token.
pub(crate) struct AsAgent(pub(crate) Principal);

/// The run that `{id}` names, if the caller may use it.
pub(crate) struct OfRun(pub(crate) RunAccess);

/// The route's last parameter. One that does not parse names nothing, so it is 404.
pub(crate) struct Id<T>(pub(crate) T);

/// A JSON body, and the room that it takes until the handler ends. An empty one counts as `{}`.
///
/// The room is that of the caller whom an earlier extractor has accepted.
pub struct Body<T>(pub T, pub BodyRoom);

/// Query parameters. `T`'s fields are read from strings.
pub(crate) struct Query<T>(pub(crate) T);

/// A list's `limit` and `cursor`, and its filter.
pub(crate) struct Listing<C, F = NoFilter>(pub(crate) PageRequest<C>, pub(crate) F);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoFilter {}

pub(crate) async fn authenticate(
    gateway: &Gateway,
    headers: &HeaderMap,
) -> Result<Principal, ApiError> {
    let bearer = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or(GatewayError::Unauthenticated(
            "send a key or a run token as `Authorization: Bearer`",
        ))?;
    Ok(gateway.authenticate(bearer.1.trim()).await?)
}

/// A cookie's value. Other programs on the host may have left cookies that are not text.
pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = headers.get_all(COOKIE).iter();
    let mut pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    pairs.find_map(|pair| str::from_utf8(pair).ok()?.trim().strip_prefix(name)?.strip_prefix('='))
}

/// Leaves the principal in the request, where [`Body`] finds it.
pub(crate) async fn principal_of(
    gateway: &Gateway,
    parts: &mut Parts,
) -> Result<Principal, ApiError> {
    if let Some(signed_in) = parts.extensions.get::<Principal>() {
        return Ok(signed_in.clone());
    }
    let principal = authenticate(gateway, &parts.headers).await?;
    parts.extensions.insert(principal.clone());
    Ok(principal)
}

impl FromRequestParts<Gateway> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        principal_of(gateway, parts).await.map(Self)
    }
}

impl FromRequestParts<Gateway> for AsAdmin {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        Ok(Self(principal_of(gateway, parts).await?.admin()?))
    }
}

impl FromRequestParts<Gateway> for AsApprover {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        Ok(Self(principal_of(gateway, parts).await?.approver_or_member()?))
    }
}

impl FromRequestParts<Gateway> for AsTokenKeeper {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        Ok(Self(TokenKeeper::of(&principal_of(gateway, parts).await?)?))
    }
}

impl FromRequestParts<Gateway> for AsAgent {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        let principal = principal_of(gateway, parts).await?;
        principal.agent().ok_or(GatewayError::Forbidden("an agent key or a run token"))?;
        Ok(Self(principal))
    }
}

impl FromRequestParts<Gateway> for OfRun {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        let principal = principal_of(gateway, parts).await?;
        let run = path_parameter(parts, Some("id")).await?;
        Ok(Self(gateway.run_access(&principal, run).await?))
    }
}

impl<T: FromStr> FromRequestParts<Gateway> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Gateway) -> Result<Self, ApiError> {
        path_parameter(parts, None).await.map(Self)
    }
}

async fn path_parameter<T: FromStr>(parts: &mut Parts, name: Option<&str>) -> Result<T, ApiError> {
    let parameters = RawPathParams::from_request_parts(parts, &()).await.ok();
    let named =
        parameters.iter().flatten().filter(|&(each, _)| name.is_none_or(|name| name == each));
    named
        .last()
        .and_then(|(_, value)| value.parse().ok())
        .ok_or_else(|| ApiError::not_found("nothing has that id. Check the URL"))
}

impl<T: DeserializeOwned> FromRequest<Gateway> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, gateway: &Gateway) -> Result<Self, ApiError> {
        let (parts, body) = request.into_parts();
        let Received { bytes, room } =
            body::read_json(gateway, parts.extensions.get(), body).await?;
        let json = match bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes).trim_ascii() {
            [] => b"{}",
            json @ [b'{', ..] => json,
            _ => return Err(ApiError::invalid_request("the body must be a JSON object in UTF-8")),
        };
        let value = serde_json::from_slice(json).map_err(|fault| refusal_of::<T>(json, &fault))?;
        Ok(Self(value, room))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Gateway> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Gateway) -> Result<Self, ApiError> {
        Ok(Self(read_fields(query_of(parts)?)?))
    }
}

impl<C: FromStr, F: DeserializeOwned> FromRequestParts<Gateway> for Listing<C, F> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Gateway) -> Result<Self, ApiError> {
        let mut query = query_of(parts)?;
        let limit = take(&mut query, "limit", format!("use 1 to {}", PageRequest::<C>::MAX_LIMIT))?;
        let cursor = take(&mut query, "cursor", "send the `nextCursor` of the page before")?;
        Ok(Self(PageRequest::new(limit, cursor)?, read_fields(query)?))
    }
}

/// A parameter without a value counts as left out.
fn query_of(parts: &Parts) -> Result<Map<String, Value>, InvalidField> {
    let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    let mut query = Map::new();
    for (name, value) in pairs.filter(|(_, value)| !value.is_empty()) {
        if value.contains(char::is_control)
            || query.insert(name.to_string(), value.into()).is_some()
        {
            return Err(InvalidField::new(name, "give it once, without control characters"));
        }
    }
    Ok(query)
}

/// A parameter that does not parse is refused with `need`.
fn take<T: FromStr>(
    query: &mut Map<String, Value>,
    name: &str,
    need: impl Display,
) -> Result<Option<T>, InvalidField> {
    let text = query.shift_remove(name);
    let parsed = text.as_ref().and_then(Value::as_str).map(str::parse).transpose();
    parsed.map_err(|_| InvalidField::new(name, need))
}

/// Reads a refused body again to say why, which is too slow to do for every body.
fn refusal_of<T: DeserializeOwned>(json: &[u8], first: &serde_json::Error) -> ApiError {
    // Text alone will not do: there, a choice that is given as a number looks like broken JSON.
    let fault = match serde_json::from_slice::<Value>(json) {
        Ok(value) => read_fields::<T>(value).err(),
        Err(fault) => {
            let message = "the body is not valid JSON. Check its quotes, commas and brackets";
            return ApiError::invalid_request(message)
                .with("line", fault.line())
                .with("column", fault.column());
        }
    };
    // Only the text shows a field that was given twice.
    fault.unwrap_or_else(|| field_fault("", first)).into()
}
