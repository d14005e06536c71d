//! Branches, refs, trees and blobs.

use serde_json::{Value, json};

use super::{commits::require_content, contents::wrapped_base64};
use crate::{
    git::{EntryKind, is_valid_ref},
    http::{Call, Fields, Outcome, Page, Reply, encode_path},
    shapes::{git_node_id, merge},
    world::{Violation, World},
};

const MAX_TREE_ENTRIES: usize = 100_000;
const SHA_LENGTH: usize = 40;

fn is_sha(text: &str) -> bool {
    text.len() == SHA_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn branch_json(world: &World, repo: u64, name: &str, commit: &Value) -> Value {
    let protected = world.repo(repo).protected_branches.contains(name);
    let url = format!("{}/branches/{}/protection", world.api_url(repo), encode_path(name));
    json!({"name": name, "commit": commit, "protected": protected, "protection": {"enabled": protected}, "protection_url": url})
}

pub(super) fn list_branches(world: &mut World, call: &Call) -> Outcome {
    let (repo, refs) = (world.repo(call.repo), world.git(call.repo).refs("refs/heads"));
    let protected = call.query("protected").map(|wanted| wanted == "true");
    let branches =
        refs.iter().filter_map(|(name, sha)| Some((name.strip_prefix("refs/heads/")?, sha)));
    let branches = branches.filter(|(name, _)| {
        protected.is_none_or(|wanted| wanted == repo.protected_branches.contains(*name))
    });
    let page = Page::of(world, call, branches, |(name, sha)| {
        let commit =
            json!({"sha": sha, "url": format!("{}/commits/{sha}", world.api_url(call.repo))});
        branch_json(world, call.repo, name, &commit)
    });
    Ok(page.list())
}

pub(super) fn get_branch(world: &mut World, call: &Call) -> Outcome {
    let name = &call.params[0];
    let commit = world.git(call.repo).find_commit(&format!("refs/heads/{name}"));
    let commit =
        world.commit_json(call.repo, &commit.ok_or_else(|| Reply::error(404, "Branch not found"))?);
    let links = json!({
        "self": format!("{}/branches/{}", world.api_url(call.repo), encode_path(name)),
        "html": format!("{}/tree/{}", world.html_url(call.repo), encode_path(name)),
    });
    Ok(Reply::ok(&merge(branch_json(world, call.repo, name, &commit), json!({"_links": links}))))
}

fn ref_json(world: &World, repo: u64, name: &str, sha: &str) -> Value {
    let api = world.api_url(repo);
    let kind = if name.starts_with("refs/tags/") {
        world.git(repo).run(&["cat-file", "-t", sha])
    } else {
        "commit".into()
    };
    json!({
        "ref": name,
        "node_id": git_node_id("REF", repo, name),
        "url": format!("{api}/git/{}", encode_path(name)),
        "object": {"sha": sha, "type": kind, "url": format!("{api}/git/{kind}s/{sha}")},
    })
}

/// The refs whose names start with the one in the path.
fn matching_refs(world: &World, call: &Call) -> Outcome<(String, Vec<(String, String)>)> {
    let (git, prefix) = (world.git(call.repo), format!("refs/{}", call.params[0]));
    let mut refs = git.refs("refs");
    if refs.is_empty() {
        require_content(git)?;
    }
    refs.retain(|(name, _)| name.starts_with(&prefix));
    Ok((prefix, refs))
}

pub(super) fn get_ref(world: &mut World, call: &Call) -> Outcome {
    let (wanted, refs) = matching_refs(world, call)?;
    let (name, sha) = refs.iter().find(|(name, _)| *name == wanted).ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(&ref_json(world, call.repo, name, sha)))
}

pub(super) fn list_matching_refs(world: &mut World, call: &Call) -> Outcome {
    let (_, refs) = matching_refs(world, call)?;
    Ok(Reply::ok(&refs.iter().map(|(name, sha)| ref_json(world, call.repo, name, sha)).collect()))
}

pub(super) fn create_ref(world: &mut World, call: &Call) -> Outcome {
    let (git, fields) = (world.git(call.repo), call.json()?);
    let (name, sha) = (fields.required("ref")?, fields.required("sha")?);
    require_content(git)?;
    if !is_valid_ref(name)
        || !name.starts_with("refs/")
        || name.starts_with("refs/pull/")
        || name.matches('/').count() < 2
    {
        return Err(Reply::error(422, &format!("{name} is not a valid ref name.")));
    }
    if !is_sha(sha) || git.resolve(sha).is_none() {
        return Err(Reply::error(422, "Object does not exist"));
    }
    if git.resolve(name).is_some() {
        return Err(Reply::error(422, "Reference already exists"));
    }
    world
        .check_ref_update(&call.caller, call.repo, git, name, Some(sha))
        .map_err(|violation| refusal(&violation, 422))?;
    git.text(&["update-ref", name, sha, ""])
        .ok_or_else(|| Reply::error(422, "Reference update failed"))?;
    Ok(Reply::created(&ref_json(world, call.repo, name, sha)))
}

pub(super) fn delete_ref(world: &mut World, call: &Call) -> Outcome {
    let (git, name) = (world.git(call.repo), format!("refs/{}", call.params[0]));
    let branch = name.strip_prefix("refs/heads/");
    if git.refs("refs").iter().all(|(existing, _)| *existing != name) {
        return Err(Reply::error(422, "Reference does not exist"));
    }
    if name.starts_with("refs/pull/") {
        return Err(Reply::error(422, "refs/pull/* is read-only."));
    }
    if branch == Some(&world.repo(call.repo).default_branch) {
        return Err(Reply::error(422, "Cannot delete the default branch"));
    }
    world
        .check_ref_update(&call.caller, call.repo, git, &name, None)
        .map_err(|violation| refusal(&violation, 422))?;
    git.run(&["update-ref", "-d", &name]);
    if let Some(branch) = branch {
        world.branch_moved(call.repo, branch);
    }
    Ok(Reply::empty(204))
}

pub(super) fn list_tags(world: &mut World, call: &Call) -> Outcome {
    let (git, api) = (world.git(call.repo), world.api_url(call.repo));
    let page = Page::of(world, call, git.refs("refs/tags").into_iter().rev(), |(name, _)| {
        let sha = git.resolve(&name).unwrap_or_default();
        json!({
            "name": name.strip_prefix("refs/tags/"),
            "node_id": git_node_id("REF", call.repo, &name),
            "commit": {"sha": sha, "url": format!("{api}/commits/{sha}")},
            "tarball_url": format!("{api}/tarball/{}", encode_path(&name)),
            "zipball_url": format!("{api}/zipball/{}", encode_path(&name)),
        })
    });
    Ok(page.list())
}

/// A broken rule as REST reports it, under the endpoint's own `status`.
pub(super) fn refusal(violation: &Violation, status: u16) -> Reply {
    let broken =
        |rule| Reply::error(status, &format!("Repository rule violations found\n\n{rule}\n\n"));
    match violation {
        Violation::Workflow(_) => Reply::not_accessible(),
        Violation::Protected => broken("Changes must be made through a pull request."),
        Violation::Unsigned => broken("Commits must have verified signatures."),
    }
}

pub(super) fn get_tree(world: &mut World, call: &Call) -> Outcome {
    let (git, api) = (world.git(call.repo), world.api_url(call.repo));
    let (name, path) = call.params[0].split_once(':').unwrap_or((&call.params[0], ""));
    let tree = is_valid_ref(name).then(|| {
        git.text(&["rev-parse", "--verify", "--end-of-options", &format!("{name}:{path}")])
    });
    let tree =
        tree.flatten().filter(|sha| git.text(&["cat-file", "-t", sha]).as_deref() == Some("tree"));
    let sha = tree.ok_or_else(|| require_content(git).err().unwrap_or_else(Reply::not_found))?;
    // Any value switches it on, even `false`.
    let entries = if call.query("recursive").is_some() {
        git.list(&["-r", "-t", &sha])
    } else {
        git.list(&[&sha])
    };
    let listed = entries.iter().take(MAX_TREE_ENTRIES).map(|entry| {
        let details = match entry.kind() {
            EntryKind::Submodule => json!({"type": "commit"}),
            EntryKind::Directory => json!({"type": "tree", "url": format!("{api}/git/trees/{}", entry.sha)}),
            _ => json!({"type": "blob", "size": entry.size, "url": format!("{api}/git/blobs/{}", entry.sha)}),
        };
        merge(json!({"path": entry.path, "mode": entry.mode, "sha": entry.sha}), details)
    });
    Ok(Reply::ok(&json!({
        "sha": sha,
        "url": format!("{api}/git/trees/{sha}"),
        "tree": listed.collect::<Value>(),
        "truncated": entries.len() > MAX_TREE_ENTRIES,
    })))
}

fn sha_in_path<'a>(call: &'a Call) -> Outcome<&'a str> {
    let sha = &call.params[0];
    if is_sha(sha) {
        Ok(sha)
    } else {
        Err(Reply::error(
            422,
            "The sha parameter must be exactly 40 characters and contain only [0-9a-f].",
        ))
    }
}

pub(super) fn get_blob(world: &mut World, call: &Call) -> Outcome {
    let sha = sha_in_path(call)?;
    let bytes = world.git(call.repo).blob(sha).ok_or_else(Reply::not_found)?;
    if call.accepts(".raw") {
        return Ok(Reply::bytes(200, "application/vnd.github.raw+json", bytes));
    }
    Ok(Reply::ok(&json!({
        "sha": sha,
        "node_id": format!("B_{sha}"),
        "url": format!("{}/git/blobs/{sha}", world.api_url(call.repo)),
        "size": bytes.len(),
        "content": wrapped_base64(&bytes),
        "encoding": "base64",
    })))
}

pub(super) fn get_commit(world: &mut World, call: &Call) -> Outcome {
    let commit =
        world.git(call.repo).find_commit(sha_in_path(call)?).ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(&world.git_commit_json(call.repo, &commit)))
}
