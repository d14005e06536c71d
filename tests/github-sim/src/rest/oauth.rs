//! Exchanging codes, and refreshing and revoking user tokens.

use base64::prelude::*;
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::{
    LoggedRequest,
    crypto::sha256,
    http::{Call, Fields, Outcome, Reply},
    world::{Code, Holder, World},
};

/// Failures are 200 too, and the reply is a form unless the client asks for JSON.
pub(super) fn exchange(world: &mut World, request: &LoggedRequest) -> Reply {
    let fields = grant(world, &parameters(request)).unwrap_or_else(|error| {
        json!({"error": error, "error_description": error.replace('_', " "), "error_uri": "https://docs.github.com/apps"})
    });
    if request.header("accept").is_some_and(|accept| accept.contains("application/json")) {
        return Reply::ok(&fields);
    }
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, value) in fields.as_object().into_iter().flatten() {
        form.append_pair(name, &value.as_str().map_or_else(|| value.to_string(), String::from));
    }
    Reply::bytes(200, "application/x-www-form-urlencoded", form.finish())
}

fn parameters(request: &LoggedRequest) -> Value {
    let form = |bytes| form_urlencoded::parse(bytes).into_owned().collect::<Value>();
    let is_json =
        request.header("content-type").is_some_and(|kind| kind.starts_with("application/json"));
    crate::shapes::merge(
        form(request.query.as_bytes()),
        if is_json { request.json() } else { form(&request.body) },
    )
}

fn grant(world: &mut World, parameters: &Value) -> Result<Value, &'static str> {
    let text = |name: &str| parameters[name].as_str().unwrap_or_default();
    if !world.is_client(text("client_id"), text("client_secret")) {
        return Err("incorrect_client_credentials");
    }
    match text("grant_type") {
        "refresh_token" => {
            world.refresh_user_token(text("refresh_token")).ok_or("bad_refresh_token")
        }
        "" | "authorization_code" => {
            let code = world.tokens.codes.remove(text("code"));
            let code = code.filter(|code| {
                code.expires_at > world.now() && proves(code, text("code_verifier"))
            });
            let code = code.ok_or("bad_verification_code")?;
            if !["", &code.redirect_uri].contains(&text("redirect_uri")) {
                return Err("redirect_uri_mismatch");
            }
            Ok(world.issue_user_token(code.user))
        }
        _ => Err("unsupported_grant_type"),
    }
}

/// A verifier for a code that had no challenge is refused too, as RFC 9700 demands.
fn proves(code: &Code, verifier: &str) -> bool {
    let derived = (!verifier.is_empty())
        .then(|| BASE64_URL_SAFE_NO_PAD.encode(sha256(&[verifier.as_bytes()])));
    code.challenge == derived
}

/// The user token in the body, and its holder.
fn named_token(world: &World, call: &Call) -> Outcome<(String, u64)> {
    if !world.presents_client(&call.request.headers)
        || call.params[0] != world.app.credentials.client_id
    {
        return Err(Reply::not_found());
    }
    let text = call.json()?.required("access_token")?.to_owned();
    match world
        .tokens
        .issued
        .get(&text)
        .filter(|token| token.expires_at > world.now())
        .map(|token| &token.holder)
    {
        Some(&Holder::User(user)) => Ok((text, user)),
        _ => Err(Reply::not_found()),
    }
}

pub(super) fn delete_token(world: &mut World, call: &Call) -> Outcome {
    let (token, _) = named_token(world, call)?;
    world.tokens.revoke(&token);
    Ok(Reply::empty(204))
}

pub(super) fn delete_grant(world: &mut World, call: &Call) -> Outcome {
    let (_, user) = named_token(world, call)?;
    world.revoke_authorization(user);
    Ok(Reply::empty(204))
}
