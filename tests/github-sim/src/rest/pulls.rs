//! Pull requests and merging.

use serde_json::{Value, json};

use super::{
    commits::{MAX_FILES, diff_reply},
    issues::{Edit, in_order},
};
use crate::{
    http::{Call, Fields, Outcome, Page, Reply},
    world::{NewPull, World},
};

/// The number in the path, if it is a pull request's.
pub(super) fn find(world: &World, call: &Call) -> Outcome<u64> {
    let issue = world.repo(call.repo).issues.get(&call.id(0)?).filter(|issue| issue.pull.is_some());
    Ok(issue.ok_or_else(Reply::not_found)?.number)
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let sort = call.choice("sort", &["created", "updated", "popularity", "long-running"])?;
    let (head, base) = (call.query("head"), call.query("base"));
    // Without its `owner:` part, the filter is ignored.
    let head = head.as_ref().and_then(|head| head.split_once(':'));
    let issues = in_order(world, call, sort, sort == "created")?;
    let pulls = issues.into_iter().filter_map(|issue| Some((issue, issue.pull.as_ref()?))).filter(
        |(_, pull)| {
            base.as_ref().is_none_or(|base| *base == pull.base)
                && head.is_none_or(|(owner, branch)| {
                    world.login(pull.head_owner).eq_ignore_ascii_case(owner) && branch == pull.head
                })
        },
    );
    Ok(Page::of(world, call, pulls, |(issue, pull)| world.pull_json(issue, pull)).list())
}

/// Those whose head the commit is. For a commit of a fork's network they can be other repositories'.
pub(super) fn list_for_commit(world: &mut World, call: &Call) -> Outcome {
    let sha = super::commits::resolve(world, call.repo, &call.params[0])?;
    let pulls =
        world.readable_issues(&call.caller).filter_map(|issue| Some((issue, issue.pull.as_ref()?)));
    let pulls = pulls.filter(|(_, pull)| pull.head_sha == sha);
    Ok(Page::of(world, call, pulls, |(issue, pull)| world.pull_json(issue, pull)).list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let number = find(world, call)?;
    let (git, pull) = (world.git(call.repo), world.pull_at(call.repo, number));
    if call.accepts(".patch") {
        let range = format!("{}..{}", pull.base_sha, pull.head_sha);
        let patches = git.run(&["format-patch", "--stdout", "--no-signature", &range]);
        return Ok(Reply::bytes(200, "application/vnd.github.patch", patches + "\n"));
    }
    if call.accepts(".diff") {
        return Ok(diff_reply(
            git,
            git.merge_base(&pull.base_sha, &pull.head_sha).as_deref(),
            &pull.head_sha,
        ));
    }
    Ok(Reply::ok(&world.full_pull_json(call.repo, number)))
}

pub(super) fn create(world: &mut World, call: &Call) -> Outcome {
    let (git, fields) = (world.git(call.repo), call.json()?);
    Edit::read_text_and_state(&fields)?;
    let (head, base) = (fields.required("head")?, fields.required("base")?);
    let (head_repo, head) = match head.split_once(':') {
        Some((owner, branch)) => (world.relative_owned_by(call.repo, owner), branch),
        None => (Some(call.repo), head),
    };
    let head_repo = head_repo.ok_or_else(|| Reply::invalid("PullRequest", "head"))?;
    if ![call.repo, head_repo].iter().all(|&repo| world.allows(&call.caller, repo, "contents:read"))
    {
        return Err(Reply::rejected("PullRequest", "not all refs are readable"));
    }
    let base_sha = git.branch(base).ok_or_else(|| Reply::invalid("PullRequest", "base"))?;
    let head_sha =
        world.git(head_repo).branch(head).ok_or_else(|| Reply::invalid("PullRequest", "head"))?;
    if world.repo(call.repo).pulls().any(|(issue, pull)| {
        issue.closed.is_none()
            && pull.head_repo == head_repo
            && pull.head == head
            && pull.base == base
    }) {
        let owner = world.login(world.repo(head_repo).owner);
        return Err(Reply::rejected(
            "PullRequest",
            &format!("A pull request already exists for {owner}:{head}."),
        ));
    }
    git.borrow_commit(world.git(head_repo), &head_sha);
    match git.merge_base(&base_sha, &head_sha) {
        Some(ancestor) if ancestor != head_sha => {}
        Some(_) => {
            return Err(Reply::rejected(
                "PullRequest",
                &format!("No commits between {base} and {head}"),
            ));
        }
        None => {
            return Err(Reply::rejected(
                "PullRequest",
                &format!("The {head} branch has no history in common with {base}"),
            ));
        }
    }
    let new = NewPull {
        author: world.actor(&call.caller),
        title: fields.required("title")?,
        body: fields.prose()?,
        draft: fields.field("draft", Value::as_bool)? == Some(true),
        head_repo,
        head,
        base,
    };
    let number = world.open_pull(call.repo, &new);
    Ok(Reply::created(&world.full_pull_json(call.repo, number)))
}

pub(super) fn update(world: &mut World, call: &Call) -> Outcome {
    let (number, fields) = (find(world, call)?, call.json()?);
    let edit = Edit::read_text_and_state(&fields)?;
    if let Some(base) = fields.text("base")? {
        if world.git(call.repo).branch(base).is_none()
            || world.issue_at(call.repo, number).closed.is_some()
        {
            return Err(Reply::invalid("PullRequest", "base"));
        }
        world.touch_pull(call.repo, number).base = base.into();
    }
    edit.apply(world, call, number)?;
    if world.issue_at(call.repo, number).closed.is_none() {
        world.follow_branches(call.repo, number);
    }
    Ok(Reply::ok(&world.full_pull_json(call.repo, number)))
}

pub(super) fn list_files(world: &mut World, call: &Call) -> Outcome {
    let pull = world.pull_at(call.repo, find(world, call)?);
    let changes = world.pull_changes(call.repo, pull, &pull.head_sha);
    let files = changes.iter().take(MAX_FILES);
    Ok(Page::of(world, call, files, |change| world.change_json(call.repo, &pull.head_sha, change))
        .list())
}

pub(super) fn list_commits(world: &mut World, call: &Call) -> Outcome {
    let pull = world.pull_at(call.repo, find(world, call)?);
    let commits = world.git(call.repo).between(&pull.base_sha, &pull.head_sha);
    Ok(Page::of(world, call, &commits, |commit| world.commit_json(call.repo, commit)).list())
}

pub(super) fn is_merged(world: &mut World, call: &Call) -> Outcome {
    world
        .pull_at(call.repo, find(world, call)?)
        .merge
        .as_ref()
        .map(|_| Reply::empty(204))
        .ok_or_else(Reply::not_found)
}

pub(super) fn merge(world: &mut World, call: &Call) -> Outcome {
    let (number, fields) = (find(world, call)?, call.json()?);
    let (issue, pull) = (world.issue_at(call.repo, number), world.pull_at(call.repo, number));
    let method = fields.one_of("merge_method", &["merge", "squash", "rebase"])?.unwrap_or("merge");
    let unmergeable = || Reply::error(405, "Pull Request is not mergeable");
    if issue.closed.is_some() {
        return Err(unmergeable());
    }
    if fields.text("sha")?.is_some_and(|sha| sha != pull.head_sha) {
        return Err(Reply::error(409, "Head branch was modified. Review and try the merge again."));
    }
    if pull.draft {
        return Err(Reply::error(405, "Pull Request is still a draft"));
    }
    let settings = world.repo(call.repo);
    if settings.branches_with_merge_queue.contains(&pull.base) {
        return Err(Reply::error(405, "Changes must be made through the merge queue"));
    }
    if settings.forbidden_merge_methods.contains(method) {
        let kind = match method {
            "merge" => "Merge commits",
            "squash" => "Squash merges",
            _ => "Rebase merges",
        };
        return Err(Reply::error(405, &format!("{kind} are not allowed on this repository.")));
    }
    let default_title = match method {
        "merge" => format!(
            "Merge pull request #{number} from {}/{}",
            world.login(pull.head_owner),
            pull.head
        ),
        _ => format!("{} (#{number})", issue.title),
    };
    let title = fields.text("commit_title")?.unwrap_or(&default_title);
    let message = format!("{title}\n\n{}", fields.text("commit_message")?.unwrap_or_default());
    let sha =
        world.merge_pull(call.repo, number, world.actor(&call.caller), method, message.trim_end());
    Ok(Reply::ok(
        &json!({"sha": sha.ok_or_else(unmergeable)?, "merged": true, "message": "Pull Request successfully merged"}),
    ))
}
