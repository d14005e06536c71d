//! Reading, creating and forking repositories.

use serde_json::Value;

use super::users::require_user;
use crate::{
    Selection, Visibility,
    http::{Call, Fields, Outcome, Page, Reply},
    world::{AccountKind, Installation, World},
};

const MAX_NAME_LENGTH: usize = 100;

fn described(world: &World, call: &Call, repo: u64) -> Value {
    world.full_repository_json(repo, world.role(world.actor(&call.caller), repo))
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(&described(world, call, call.repo)))
}

/// The installation on the organization, or else on the caller's own account, if the caller may
/// create repositories through it.
fn destination<'a>(
    world: &'a World,
    call: &Call,
    organization: Option<&str>,
) -> Outcome<&'a Installation> {
    let user = require_user(call)?;
    let is_organization = |account: &u64| world.accounts[account].kind == AccountKind::Organization;
    let account =
        organization.map_or(Some(user), |login| world.find_account(login).filter(is_organization));
    let account = account.ok_or_else(Reply::not_found)?;
    let installation = world.installation_on(account).filter(|installation| {
        world.accounts[&account].includes(user)
            && installation.permissions.allows("administration:write")
    });
    let installation = installation.ok_or_else(Reply::not_accessible)?;
    installation.check_active()?;
    Ok(installation)
}

/// GitHub turns what a name cannot hold into dashes.
fn clean_name(name: &str) -> Outcome<String> {
    if name.len() > MAX_NAME_LENGTH || ["", ".", ".."].contains(&name) {
        return Err(Reply::invalid("Repository", "name"));
    }
    Ok(name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter), "-"))
}

fn is_taken(world: &World, owner: u64, name: &str) -> bool {
    world.find_repository(&format!("{}/{name}", world.login(owner))).is_some()
}

pub(super) fn create(world: &mut World, call: &Call) -> Outcome {
    let owner = destination(world, call, call.params.first().map(String::as_str))?.account;
    let (fields, user) = (call.json()?, world.actor(&call.caller));
    let name = clean_name(fields.required("name")?)?;
    if is_taken(world, owner, &name) {
        let error = serde_json::json!({"resource": "Repository", "code": "custom", "field": "name", "message": "name already exists on this account"});
        return Err(Reply::unprocessable("Repository creation failed.", error));
    }
    let is_private =
        fields.field("private", Value::as_bool)? == Some(true) || fields["visibility"] == "private";
    let description = fields.text("description")?.map(String::from);
    let id = world.add_repository(
        owner,
        &name,
        if is_private { Visibility::Private } else { Visibility::Public },
    );
    let repo = world.repo_mut(id);
    repo.description = description;
    repo.collaborators.insert(user, crate::Role::Admin);
    if fields["auto_init"] == true {
        world.commit(
            id,
            "main",
            user,
            "Initial commit",
            &[("README.md".into(), format!("# {name}\n").into())],
        );
    }
    Ok(Reply::created(&described(world, call, id)))
}

pub(super) fn list_forks(world: &mut World, call: &Call) -> Outcome {
    let forks = world
        .repositories
        .values()
        .rev()
        .filter(|repo| repo.parent == Some(call.repo) && world.sees(&call.caller, repo.id));
    Ok(Page::of(world, call, forks, |fork| world.repository_json(fork.id)).list())
}

/// The App must be installed on the source, and on all repositories of the destination.
pub(super) fn fork(world: &mut World, call: &Call) -> Outcome {
    let fields = call.json()?;
    let installation = destination(world, call, fields.text("organization")?)?;
    if installation.selection != Selection::All || world.installation_covering(call.repo).is_none()
    {
        return Err(Reply::not_accessible());
    }
    let owner = installation.account;
    let mut name = clean_name(fields.text("name")?.unwrap_or(&world.repo(call.repo).name))?;
    while is_taken(world, owner, &name) {
        name.push_str("-1");
    }
    let existing = world
        .repositories
        .values()
        .find(|repo| repo.parent == Some(call.repo) && repo.owner == owner);
    let existing = existing.map(|fork| fork.id);
    let id = existing.unwrap_or_else(|| world.fork(call.repo, owner, &name));
    Ok(Reply::json(202, &described(world, call, id)))
}
