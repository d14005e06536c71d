//! People, and the installations that they can reach.

use serde_json::json;

use crate::{
    Role,
    http::{Call, Outcome, Page, Reply},
    world::{Caller, Installation, World},
};

pub(super) fn require_user(call: &Call) -> Outcome<u64> {
    match call.caller {
        Caller::User(user) => Ok(user),
        Caller::Installation(_) => Err(Reply::not_accessible()),
        Caller::Anonymous | Caller::App => Err(Reply::error(401, "Requires authentication")),
    }
}

pub(super) fn current(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(&world.profile_json(require_user(call)?)))
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(
        &world.profile_json(world.find_account(&call.params[0]).ok_or_else(Reply::not_found)?),
    ))
}

pub(super) fn get_by_id(world: &mut World, call: &Call) -> Outcome {
    let id = world.accounts.get(&call.id(0)?).ok_or_else(Reply::not_found)?.id;
    Ok(Reply::ok(&world.profile_json(id)))
}

/// `permission` knows only the three oldest roles.
pub(super) fn permission(world: &mut World, call: &Call) -> Outcome {
    if !world.grants(&call.caller, call.repo, "metadata:read") {
        return Err(Reply::not_accessible());
    }
    let user = world.find_account(&call.params[0]).ok_or_else(Reply::not_found)?;
    let (permission, name) = match world.role(user, call.repo) {
        None => ("none", ""),
        Some(Role::Pull) => ("read", "read"),
        Some(Role::Triage) => ("read", "triage"),
        Some(Role::Push) => ("write", "write"),
        Some(Role::Maintain) => ("write", "maintain"),
        Some(Role::Admin) => ("admin", "admin"),
    };
    let user = world.user_json(user);
    Ok(Reply::ok(&json!({"permission": permission, "role_name": name, "user": user})))
}

fn reachable(world: &World, user: u64, installation: u64) -> impl Iterator<Item = u64> {
    world.covered(installation).into_iter().filter(move |&repo| world.role(user, repo).is_some())
}

/// Reading one repository is enough to see an installation.
fn is_visible(world: &World, user: u64, installation: &Installation) -> bool {
    !world.quirks.is_behind_sso(installation.account, user)
        && (world.accounts[&installation.account].is_owned_by(user)
            || reachable(world, user, installation.id).next().is_some())
}

pub(super) fn list_installations(world: &mut World, call: &Call) -> Outcome {
    let user = require_user(call)?;
    let visible =
        world.installations.values().filter(|installation| is_visible(world, user, installation));
    Ok(Page::of(world, call, visible, |found| world.installation_json(found))
        .counted("installations", json!({})))
}

pub(super) fn list_repositories(world: &mut World, call: &Call) -> Outcome {
    let user = require_user(call)?;
    let installation =
        world.installations.get(&call.id(0)?).filter(|found| is_visible(world, user, found));
    let installation = installation.ok_or_else(Reply::not_found)?;
    installation.check_active()?;
    let repositories = reachable(world, user, installation.id);
    let page = Page::of(world, call, repositories, |id| {
        world.repository_json_for(id, world.role(user, id))
    });
    Ok(page.counted("repositories", json!({"repository_selection": installation.selection.name()})))
}
