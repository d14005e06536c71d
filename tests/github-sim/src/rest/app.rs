//! The App, its installations and their tokens.

use serde_json::{Value, json};
use url::Url;

use crate::{
    Permissions, TokenScope,
    http::{Call, Fields, Outcome, Page, Reply},
    shapes::{merge, node_id, time},
    webhooks::is_loopback,
    world::{Caller, Installation, World, presented_token},
};

const MAX_REPOSITORIES_PER_TOKEN: usize = 500;
const UNKNOWN_REPOSITORY: &str = "There is at least one repository that does not exist or is not accessible to the parent installation.";
const UNGRANTED_PERMISSIONS: &str =
    "The permissions requested are not granted to this installation.";

fn require_jwt(call: &Call) -> Outcome<()> {
    match call.caller {
        Caller::App => Ok(()),
        _ => Err(Reply::error(401, "A JSON web token could not be decoded")),
    }
}

fn require_token<'a>(call: &'a Call) -> Outcome<&'a TokenScope> {
    match &call.caller {
        Caller::Installation(scope) => Ok(scope),
        Caller::User(_) => {
            Err(Reply::error(403, "You must authenticate with an installation access token."))
        }
        _ => Err(Reply::bad_credentials()),
    }
}

fn find_installation<'a>(world: &'a World, call: &Call) -> Outcome<&'a Installation> {
    require_jwt(call)?;
    world.installations.get(&call.id(0)?).ok_or_else(Reply::not_found)
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    require_jwt(call)?;
    Ok(Reply::ok(&merge(
        world.app_json(),
        json!({"installations_count": world.installations.len()}),
    )))
}

pub(super) fn list_installations(world: &mut World, call: &Call) -> Outcome {
    require_jwt(call)?;
    Ok(Page::of(world, call, world.installations.values(), |found| world.installation_json(found))
        .list())
}

pub(super) fn get_installation(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(&world.installation_json(find_installation(world, call)?)))
}

pub(super) fn delete_installation(world: &mut World, call: &Call) -> Outcome {
    world.uninstall(find_installation(world, call)?.id);
    Ok(Reply::empty(204))
}

pub(super) fn repository_installation(world: &World, call: &Call) -> Outcome {
    require_jwt(call)?;
    Ok(Reply::ok(
        &world.installation_json(
            world.installation_covering(call.repo).ok_or_else(Reply::not_found)?,
        ),
    ))
}

pub(super) fn list_requests(world: &mut World, call: &Call) -> Outcome {
    require_jwt(call)?;
    let page = Page::of(world, call, &world.install_requests, |request| {
        json!({
            "id": request.id,
            "node_id": node_id("IR", request.id),
            "account": world.user_json(request.account),
            "requester": world.user_json(request.requester),
            "created_at": time(request.created_at),
        })
    });
    Ok(page.list())
}

pub(super) fn mint(world: &mut World, call: &Call) -> Outcome {
    let installation = find_installation(world, call)?;
    installation.check_active()?;
    let body = call.json()?;
    let repository_ids = requested_repositories(world, installation, &body)?;
    let permissions =
        match body.field("permissions", Value::as_object)?.filter(|asked| !asked.is_empty()) {
            Some(asked) => Permissions::from_json(asked).with_metadata(),
            None => installation.permissions.clone(),
        };
    if !installation.permissions.includes(&permissions) {
        return Err(Reply::error(422, UNGRANTED_PERMISSIONS));
    }
    let mut reply = json!({"permissions": permissions.to_json(), "repository_selection": installation.selection.name()});
    if let Some(ids) = &repository_ids {
        reply["repository_selection"] = "selected".into();
        reply["repositories"] = ids.iter().map(|&id| world.repository_json(id)).collect();
    }
    let (token, expires_at) =
        world.mint(TokenScope { installation_id: installation.id, repository_ids, permissions });
    Ok(Reply::created(&merge(json!({"token": token, "expires_at": time(expires_at)}), reply)))
}

/// An empty list narrows nothing, exactly as an absent one.
fn requested_repositories(
    world: &World,
    installation: &Installation,
    body: &Value,
) -> Outcome<Option<Vec<u64>>> {
    let unknown = || Reply::error(422, UNKNOWN_REPOSITORY);
    let read_ids =
        |ids: &Value| ids.as_array()?.iter().map(Value::as_u64).collect::<Option<Vec<_>>>();
    let mut ids = body.field("repository_ids", read_ids)?.unwrap_or_default();
    for name in body.texts("repositories")?.unwrap_or_default() {
        let full_name = format!("{}/{name}", world.login(installation.account));
        ids.push(world.find_repository(&full_name).ok_or_else(unknown)?);
    }
    if ids.len() > MAX_REPOSITORIES_PER_TOKEN {
        return Err(Reply::error(422, "Too many repositories: a token can name at most 500."));
    }
    if !ids.iter().all(|&id| world.covers(installation.id, id)) {
        return Err(unknown());
    }
    ids.sort_unstable();
    ids.dedup();
    Ok((!ids.is_empty()).then_some(ids))
}

pub(super) fn list_repositories(world: &mut World, call: &Call) -> Outcome {
    let scope = require_token(call)?;
    let reached =
        world.repositories.keys().filter(|&&id| world.grants(&call.caller, id, "metadata:read"));
    let selection = match scope.repository_ids {
        Some(_) => "selected",
        None => world.installations[&scope.installation_id].selection.name(),
    };
    let page = Page::of(world, call, reached, |&id| world.repository_json_for(id, None));
    Ok(page.counted("repositories", json!({"repository_selection": selection})))
}

pub(super) fn revoke_token(world: &mut World, call: &Call) -> Outcome {
    require_token(call)?;
    let (_, token) = presented_token(&call.request.headers).ok_or_else(Reply::bad_credentials)?;
    world.tokens.revoke(&token);
    Ok(Reply::empty(204))
}

/// The simulator has one App, so a manifest reconfigures it.
pub(super) fn convert_manifest(world: &mut World, call: &Call) -> Outcome {
    let pending =
        world.tokens.manifests.remove(&call.params[0]).filter(|(expiry, _)| *expiry > world.now());
    let (_, manifest) = pending.ok_or_else(Reply::not_found)?;
    if let Some(name) = manifest.text("name")? {
        let slug = name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        world.account_mut(world.app.bot).login = format!("{slug}[bot]");
        world.app.credentials.slug = slug;
    }
    let app = &mut world.app;
    let permissions = manifest.field("default_permissions", Value::as_object)?;
    app.permissions = permissions.map(Permissions::from_json).unwrap_or_default().with_metadata();
    app.callback_urls =
        manifest.texts("callback_urls")?.into_iter().flatten().map(String::from).collect();
    let hook = &manifest["hook_attributes"];
    let hook_url = hook.text("url")?.filter(|_| hook["active"] != false);
    app.webhook_url = hook_url.and_then(|url| Url::parse(url).ok()).filter(is_loopback);
    let secrets = json!({
        "client_secret": app.credentials.client_secret,
        "webhook_secret": hook.is_object().then_some(&app.credentials.webhook_secret),
        "pem": app.credentials.private_key_pem,
    });
    Ok(Reply::created(&merge(world.app_json(), secrets)))
}
