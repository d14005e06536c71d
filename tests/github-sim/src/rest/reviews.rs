//! Reviews, review comments and requests for review.

use serde_json::{Value, json};

use super::pulls::find;
use crate::{
    git::Change,
    http::{Call, Fields, Outcome, Page, Reply},
    world::{Anchor, Pull, World},
};

fn refuse(reason: &str) -> Reply {
    Reply::unprocessable("Unprocessable Entity", reason.into())
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let (number, caller) = (find(world, call)?, world.actor(&call.caller));
    let (issue, pull) = (world.issue_at(call.repo, number), world.pull_at(call.repo, number));
    let visible = pull.reviews_for(caller);
    Ok(Page::of(world, call, visible, |review| world.review_json(issue, review)).list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let (number, id) = (find(world, call)?, call.id(1)?);
    let mut visible = world.pull_at(call.repo, number).reviews_for(world.actor(&call.caller));
    let review = visible.find(|review| review.summary.id == id).ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(&world.review_json(world.issue_at(call.repo, number), review)))
}

pub(super) fn create(world: &mut World, call: &Call) -> Outcome {
    let (number, fields, author) = (find(world, call)?, call.json()?, world.actor(&call.caller));
    let (issue, pull) = (world.issue_at(call.repo, number), world.pull_at(call.repo, number));
    let body = fields.prose()?.unwrap_or_default();
    let is_own = issue.author == author;
    let state = match fields.one_of("event", &["APPROVE", "REQUEST_CHANGES", "COMMENT"])? {
        None => "PENDING",
        Some("APPROVE") if is_own => {
            return Err(refuse("Review Can not approve your own pull request"));
        }
        Some("APPROVE") => "APPROVED",
        Some(_) if body.trim().is_empty() => {
            return Err(refuse("Review body is required for this event"));
        }
        Some("COMMENT") => "COMMENTED",
        Some(_) if is_own => {
            return Err(refuse("Review Can not request changes on your own pull request"));
        }
        Some(_) => "CHANGES_REQUESTED",
    };
    if pull
        .reviews
        .iter()
        .any(|review| review.state == "PENDING" && review.summary.author == author)
    {
        return Err(refuse("User can only have one pending review per pull request"));
    }
    let commit = reviewed_commit(world, call, pull, &fields)?;
    let changes = world.pull_changes(call.repo, pull, &commit);
    let comments = fields.field("comments", Value::as_array)?.into_iter().flatten();
    let threads = comments
        .map(|comment| Ok((anchor(comment, &changes, &commit)?, comment.required_prose()?)));
    let threads = threads.collect::<Outcome<Vec<_>>>()?;
    let review = world.review(call.repo, number, author, state, body, &commit);
    for (anchor, body) in threads {
        world.start_thread(call.repo, number, review, author, anchor, body);
    }
    let reviews = &world.pull_at(call.repo, number).reviews;
    Ok(Reply::ok(
        &world.review_json(world.issue_at(call.repo, number), &reviews[reviews.len() - 1]),
    ))
}

/// Any commit of the pull request will do: the id labels the review and guards nothing.
fn reviewed_commit(world: &World, call: &Call, pull: &Pull, fields: &Value) -> Outcome<String> {
    let commit = fields.text("commit_id")?.unwrap_or(&pull.head_sha);
    (world.git(call.repo).resolve(commit).filter(|resolved| resolved == commit))
        .ok_or_else(|| refuse("The commitOID is not part of the pull request"))
}

/// A comment can only be on a line that the diff shows.
fn anchor(comment: &Value, changes: &[Change], commit: &str) -> Outcome<Anchor> {
    let path = comment.required("path")?;
    let change = changes
        .iter()
        .find(|change| change.path == path)
        .ok_or_else(|| refuse("Path could not be resolved"))?;
    let rows: Vec<_> = change.patch.iter().flat_map(|patch| patch.lines()).collect();
    let side = comment.one_of("side", &["RIGHT", "LEFT"])?.unwrap_or("RIGHT");
    let numbers = line_numbers(&rows, side);
    let position_of = |line| numbers.iter().position(|&number| number == Some(line));
    let unresolved = || refuse("Line could not be resolved");
    let position = match comment.field("line", Value::as_u64)? {
        Some(line) => position_of(line),
        None => {
            comment.field("position", Value::as_u64)?.and_then(|position| position.try_into().ok())
        }
    };
    let position = position.ok_or_else(unresolved)?;
    let line = numbers.get(position).copied().flatten().ok_or_else(unresolved)?;
    let start_line = comment.field("start_line", Value::as_u64)?;
    if start_line.is_some_and(|start| start >= line || position_of(start).is_none()) {
        return Err(unresolved());
    }
    let hunk_start = rows[..position].iter().rposition(|row| row.starts_with("@@")).unwrap_or(0);
    let hunk = rows[hunk_start..=position].join("\n");
    Ok(Anchor { path: path.into(), line, start_line, side, commit: commit.into(), hunk })
}

/// For each row of a patch, its line in the old (`LEFT`) or new (`RIGHT`) file.
fn line_numbers(patch: &[&str], side: &str) -> Vec<Option<u64>> {
    let sign = if side == "LEFT" { '-' } else { '+' };
    let mut next = 0;
    let number = |row: &&str| {
        if row.starts_with("@@") {
            next = row
                .split(' ')
                .find_map(|range| range.strip_prefix(sign)?.split(',').next()?.parse().ok())?;
            return None;
        }
        row.starts_with([sign, ' ']).then(|| {
            next += 1;
            next - 1
        })
    };
    patch.iter().map(number).collect()
}

/// Every review comment of a pull request, oldest first.
fn comments(world: &World, repo: u64, number: u64, since: Option<i64>) -> Vec<Value> {
    let threads = &world.pull_at(repo, number).threads;
    let mut all: Vec<_> = threads
        .iter()
        .flat_map(|thread| thread.comments.iter().map(move |entry| (thread, entry)))
        .collect();
    all.retain(|(_, (_, comment))| Some(comment.created_at) >= since);
    all.sort_by_key(|(_, (_, comment))| comment.id);
    all.into_iter()
        .map(|(thread, entry)| {
            world.review_comment_json(world.issue_at(repo, number), thread, entry)
        })
        .collect()
}

pub(super) fn list_comments(world: &mut World, call: &Call) -> Outcome {
    let mut comments = comments(world, call.repo, find(world, call)?, call.time("since")?);
    if call.query("sort").is_some() && call.choice("direction", &["asc", "desc"])? == "desc" {
        comments.reverse();
    }
    Ok(Page::of(world, call, comments, |comment| comment).list())
}

pub(super) fn list_comments_of_review(world: &mut World, call: &Call) -> Outcome {
    get(world, call)?;
    let (review, mut all) = (call.id(1)?, comments(world, call.repo, find(world, call)?, None));
    all.retain(|comment| comment["pull_request_review_id"] == review);
    Ok(Page::of(world, call, all, |comment| comment).list())
}

fn comments_in_repository(world: &World, call: &Call) -> Outcome<Vec<Value>> {
    let (pulls, since) = (world.repo(call.repo).pulls(), call.time("since")?);
    Ok(pulls.flat_map(|(issue, _)| comments(world, call.repo, issue.number, since)).collect())
}

pub(super) fn list_all_comments(world: &mut World, call: &Call) -> Outcome {
    Ok(Page::of(world, call, comments_in_repository(world, call)?, |comment| comment).list())
}

pub(super) fn get_comment(world: &mut World, call: &Call) -> Outcome {
    let (id, all) = (call.id(0)?, comments_in_repository(world, call)?);
    Ok(Reply::ok(all.iter().find(|comment| comment["id"] == id).ok_or_else(Reply::not_found)?))
}

fn newest_comment(world: &World, call: &Call, number: u64) -> Reply {
    Reply::created(&comments(world, call.repo, number, None).pop().into())
}

/// GitHub wraps a lone comment in an empty review.
pub(super) fn comment(world: &mut World, call: &Call) -> Outcome {
    let (number, fields, author) = (find(world, call)?, call.json()?, world.actor(&call.caller));
    if let Some(first) = fields.field("in_reply_to", Value::as_u64)? {
        return reply_to(world, call, first);
    }
    fields.required("commit_id")?;
    let (pull, body) = (world.pull_at(call.repo, number), fields.required_prose()?);
    let commit = reviewed_commit(world, call, pull, &fields)?;
    let anchor = anchor(&fields, &world.pull_changes(call.repo, pull, &commit), &commit)?;
    let review = world.review(call.repo, number, author, "COMMENTED", "", &commit);
    world.start_thread(call.repo, number, review, author, anchor, body);
    Ok(newest_comment(world, call, number))
}

pub(super) fn reply(world: &mut World, call: &Call) -> Outcome {
    reply_to(world, call, call.id(1)?)
}

fn reply_to(world: &mut World, call: &Call, first: u64) -> Outcome {
    let (number, author) = (find(world, call)?, world.actor(&call.caller));
    (world.reply(call.repo, number, first, author, call.json()?.required_prose()?))
        .ok_or_else(|| Reply::error(404, "Parent comment not found"))?;
    Ok(newest_comment(world, call, number))
}

pub(super) fn list_requested(world: &mut World, call: &Call) -> Outcome {
    let pull = world.pull_at(call.repo, find(world, call)?);
    Ok(Reply::ok(&json!({"users": world.users_json(&pull.requested_reviewers), "teams": []})))
}

/// The simulator has no teams, so naming one fails as naming a stranger does.
pub(super) fn request(world: &mut World, call: &Call) -> Outcome {
    let (number, fields, actor) = (find(world, call)?, call.json()?, world.actor(&call.caller));
    let logins = fields.texts("reviewers")?.unwrap_or_default();
    let collaborator = |login: &&str| {
        world.find_account(login).filter(|&user| world.role(user, call.repo).is_some())
    };
    let names_teams = fields.texts("team_reviewers")?.is_some_and(|teams| !teams.is_empty());
    let reviewers =
        logins.iter().map(collaborator).collect::<Option<Vec<_>>>().filter(|_| !names_teams);
    let reviewers = reviewers
        .ok_or_else(|| Reply::error(422, "Reviews may only be requested from collaborators."))?;
    if reviewers.contains(&world.issue_at(call.repo, number).author) {
        return Err(Reply::error(422, "Review cannot be requested from pull request author."));
    }
    for reviewer in reviewers {
        if !world.pull_at(call.repo, number).requested_reviewers.contains(&reviewer) {
            world.touch_pull(call.repo, number).requested_reviewers.push(reviewer);
            let details = json!({"review_requester": world.user_json(actor), "requested_reviewer": world.user_json(reviewer)});
            world.record_event(call.repo, number, actor, "review_requested", details);
        }
    }
    Ok(Reply::created(
        &world.pull_json(world.issue_at(call.repo, number), world.pull_at(call.repo, number)),
    ))
}

pub(super) fn withdraw_request(world: &mut World, call: &Call) -> Outcome {
    let (number, fields) = (find(world, call)?, call.json()?);
    let logins = fields.texts("reviewers")?;
    let logins = logins.ok_or_else(|| Reply::invalid("PullRequest", "reviewers"))?;
    let users: Vec<_> = logins.iter().filter_map(|login| world.find_account(login)).collect();
    world.touch_pull(call.repo, number).requested_reviewers.retain(|user| !users.contains(user));
    let (issue, pull) = (world.issue_at(call.repo, number), world.pull_at(call.repo, number));
    Ok(Reply::ok(&world.pull_json(issue, pull)))
}
