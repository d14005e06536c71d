//! Listing, reading and comparing commits.

use serde_json::{Value, json};

use crate::{
    git::{Commit, Git, is_valid_path},
    http::{Call, Outcome, Page, Reply, encode_path},
    shapes::merge,
    world::World,
};

const FILES_PER_PAGE: usize = 300;
pub(super) const MAX_FILES: usize = 3000;
const COMPARED_COMMITS_PER_PAGE: usize = 250;

pub(super) fn resolve(world: &World, repo: u64, name: &str) -> Outcome<String> {
    world
        .git(repo)
        .resolve(name)
        .ok_or_else(|| Reply::error(422, &format!("No commit found for SHA: {name}")))
}

pub(super) fn require_content(git: &Git) -> Outcome<()> {
    if git.refs("refs/heads").is_empty() {
        Err(Reply::error(409, "Git Repository is empty."))
    } else {
        Ok(())
    }
}

pub(super) fn diff_reply(git: &Git, from: Option<&str>, to: &str) -> Reply {
    Reply::bytes(200, "application/vnd.github.diff", git.unified_diff(from, to) + "\n")
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let git = world.git(call.repo);
    require_content(git)?;
    let start = call.query("sha").unwrap_or_else(|| world.repo(call.repo).default_branch.clone());
    let start = git.resolve(&start).ok_or_else(Reply::not_found)?;
    let commits = match call.query("path").as_deref().map(|path| path.trim_matches('/')) {
        Some(path) if is_valid_path(path) => git.log(&[&start, "--", path]),
        Some(_) => Vec::new(),
        None => git.log(&[&start]),
    };
    let period = call.time("since")?.unwrap_or(i64::MIN)..=call.time("until")?.unwrap_or(i64::MAX);
    let author = call.query("author");
    let wrote = |author: &str, commit: &Commit| {
        let account = world.account_of(&commit.author);
        commit.author.email == author
            || account.is_some_and(|account| world.login(account).eq_ignore_ascii_case(author))
    };
    let commits = commits.iter().filter(|commit| {
        period.contains(&commit.committer.time)
            && author.as_ref().is_none_or(|author| wrote(author, commit))
    });
    Ok(Page::of(world, call, commits, |commit| world.commit_json(call.repo, commit)).list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let git = world.git(call.repo);
    let sha = resolve(world, call.repo, &call.params[0])
        .or_else(|unknown| require_content(git).and(Err(unknown)))?;
    if call.accepts(".sha") {
        return Ok(Reply::bytes(200, "application/vnd.github.sha", sha));
    }
    let commit = git.find_commit(&sha).ok_or_else(Reply::not_found)?;
    let parent = commit.parents.first().map(String::as_str);
    if call.accepts(".diff") {
        return Ok(diff_reply(git, parent, &sha));
    }
    let changes = git.changes(parent, &sha);
    let [additions, deletions] =
        ['+', '-'].map(|sign| changes.iter().map(|change| change.count(sign)).sum::<usize>());
    let stats = json!({"stats": {"additions": additions, "deletions": deletions, "total": additions + deletions}});
    let files = changes.iter().take(MAX_FILES);
    let page = Page::sized(world, call, FILES_PER_PAGE, files, |change| {
        world.change_json(call.repo, &sha, change)
    });
    Ok(page.within("files", merge(world.commit_json(call.repo, &commit), stats)))
}

/// One side of a comparison. `owner:branch` reaches into that owner's fork.
fn side(world: &World, call: &Call, name: &str) -> Option<Commit> {
    let git = world.git(call.repo);
    let Some((owner, rest)) = name.split_once(':') else { return git.find_commit(name) };
    let fork = world.git(world.relative_owned_by(call.repo, owner)?);
    let commit = fork.find_commit(rest.rsplit(':').next()?)?;
    git.borrow_commit(fork, &commit.sha);
    Some(commit)
}

pub(super) fn compare(world: &mut World, call: &Call) -> Outcome {
    let (git, range) = (world.git(call.repo), &call.params[0]);
    let sides = range
        .split_once("...")
        .and_then(|(base, head)| side(world, call, base).zip(side(world, call, head)));
    let (base, head) = sides.ok_or_else(Reply::not_found)?;
    let ancestor = git.merge_base(&base.sha, &head.sha).and_then(|sha| git.find_commit(&sha));
    let ancestor =
        ancestor.ok_or_else(|| Reply::error(404, "No common ancestor between the two commits."))?;
    if call.accepts(".diff") {
        return Ok(diff_reply(git, Some(&ancestor.sha), &head.sha));
    }
    let (ahead, behind) =
        (git.between(&base.sha, &head.sha), git.between(&head.sha, &base.sha).len());
    let status = match (ahead.len(), behind) {
        (0, 0) => "identical",
        (_, 0) => "ahead",
        (0, _) => "behind",
        _ => "diverged",
    };
    let html_url = format!("{}/compare/{}", world.html_url(call.repo), encode_path(range));
    let mut comparison = json!({
        "url": format!("{}/compare/{}", world.api_url(call.repo), encode_path(range)),
        "html_url": html_url,
        "permalink_url": html_url,
        "diff_url": format!("{html_url}.diff"),
        "patch_url": format!("{html_url}.patch"),
        "base_commit": world.commit_json(call.repo, &base),
        "merge_base_commit": world.commit_json(call.repo, &ancestor),
        "status": status,
        "ahead_by": ahead.len(),
        "behind_by": behind,
        "total_commits": ahead.len(),
    });
    if call.query("page").is_none_or(|page| page == "1") {
        let changes = git.changes(Some(&ancestor.sha), &head.sha);
        let files = changes
            .iter()
            .take(FILES_PER_PAGE)
            .map(|change| world.change_json(call.repo, &head.sha, change));
        comparison["files"] = files.collect::<Value>();
    }
    let page = Page::sized(world, call, COMPARED_COMMITS_PER_PAGE, &ahead, |commit| {
        world.commit_json(call.repo, commit)
    });
    Ok(page.within("commits", comparison))
}
