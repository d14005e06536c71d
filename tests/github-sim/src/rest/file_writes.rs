//! Creating and replacing one file.

use base64::prelude::*;
use serde_json::json;

use super::{contents::Snapshot, git_data::refusal};
use crate::{
    File,
    git::{EntryKind, is_valid_path},
    http::{Call, Fields, Outcome, Reply},
    world::{Violation, World},
};

pub(super) fn put(world: &mut World, call: &Call) -> Outcome {
    let (repo, path, fields) = (world.repo(call.repo), &call.params[0], call.json()?);
    let message = fields.required("message")?;
    let content = fields
        .text("content")?
        .and_then(|content| BASE64_STANDARD.decode(content.replace('\n', "")).ok());
    let content = content.ok_or_else(|| Reply::error(422, "content is not valid Base64"))?;
    if !is_valid_path(path) {
        return Err(Reply::error(422, "path contains a malformed path component"));
    }
    let branch = fields
        .text("branch")?
        .unwrap_or(&repo.default_branch)
        .trim_start_matches("refs/heads/")
        .to_owned();
    let tip = repo.git.branch(&branch);
    if tip.is_none() && branch != repo.default_branch {
        return Err(Reply::error(404, &format!("Branch {branch} not found")));
    }
    // GitHub signs for a bot only when the request names no author and no committer.
    let signed = fields["author"].is_null() && fields["committer"].is_null();
    let rules = world.check_commit(&call.caller, call.repo, &branch, [path.as_str()].into_iter());
    let signature =
        if repo.requires_signatures && !signed { Err(Violation::Unsigned) } else { Ok(()) };
    rules.and(signature).map_err(|violation| refusal(&violation, 409))?;

    if tip.as_ref().is_some_and(|tip| !repo.git.has_room_for(tip, path)) {
        return Err(Reply::error(422, "A file and a directory cannot share a path."));
    }
    let old = tip.and_then(|tip| repo.git.entry(&tip, path));
    match (&old, fields.text("sha")?) {
        (Some(_), None) => {
            return Err(Reply::error(422, "Invalid request.\n\n\"sha\" wasn't supplied."));
        }
        (Some(old), Some(sha)) if old.sha != sha => {
            return Err(Reply::error(409, &format!("{path} does not match {sha}")));
        }
        _ => {}
    }
    // The mode is kept, so writing to a link replaces the text of its target.
    let file = match &old {
        Some(old) if old.kind() == EntryKind::Symlink => {
            File::Symlink(String::from_utf8_lossy(&content).into())
        }
        Some(old) if old.mode == "100755" => File::Executable(content),
        _ => File::Plain(content),
    };
    let sha = world.commit(
        call.repo,
        &branch,
        world.actor(&call.caller),
        message,
        &[(path.clone(), file)],
    );
    if signed {
        world.signed_commits.insert(sha.clone());
    }
    let git = world.git(call.repo);
    let (entry, commit) =
        git.entry(&sha, path).zip(git.find_commit(&sha)).ok_or_else(Reply::not_found)?;
    let content =
        Snapshot { world, repo: call.repo, name: &branch, commit: &sha }.entry_json(&entry);
    let written = json!({"content": content, "commit": world.git_commit_json(call.repo, &commit)});
    Ok(Reply::json(if old.is_some() { 200 } else { 201 }, &written))
}
