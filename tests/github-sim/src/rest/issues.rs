//! Issues, their comments and their events.

use serde_json::{Value, json};

use crate::{
    Role,
    http::{Call, Fields, Outcome, Page, Reply},
    shapes::{merge, node_id, time, with_all},
    world::{Caller, Issue, World},
};

const MAX_TITLE_CHARACTERS: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Use {
    /// Reading what `issues:read` shows of pull requests too.
    Glance,
    Read,
    Write,
}

/// The number in the path, once it is known to be here and within the caller's permissions.
pub(super) fn find(world: &World, call: &Call, usage: Use) -> Outcome<u64> {
    let (repo, number) = (world.repo(call.repo), call.id(0)?);
    let Some(issue) = repo.issues.get(&number) else {
        return Err(match repo.departed_issues.get(&number) {
            Some(None) => Reply::error(410, "This issue was deleted"),
            Some(&Some((target, moved))) if world.allows(&call.caller, target, "issues:read") => {
                let from = format!("/repositories/{}/issues/{number}", call.repo);
                let rest = call.link_path.strip_prefix(&from).unwrap_or_default();
                let status = if call.request.method == "GET" { 301 } else { 307 };
                Reply::moved(status, &format!("{}/issues/{moved}{rest}", world.api_url(target)))
            }
            _ => Reply::not_found(),
        });
    };
    let permissions = match (issue.pull.is_some(), usage) {
        (true, Use::Glance) => "issues:read;pull_requests:read",
        (true, Use::Read) => "pull_requests:read",
        (true, Use::Write) => "pull_requests:write",
        (false, Use::Glance | Use::Read) => "issues:read",
        (false, Use::Write) => "issues:write",
    };
    world.require(&call.caller, call.repo, permissions)?;
    Ok(number)
}

/// The issues in the state that the query asks for, in its order.
pub(super) fn in_order<'a>(
    world: &'a World,
    call: &Call,
    sort: &str,
    newest_first: bool,
) -> Outcome<Vec<&'a Issue>> {
    let state = call.choice("state", &["open", "closed", "all"])?;
    let issues = world.repo(call.repo).issues.values();
    let mut issues: Vec<_> =
        issues.filter(|issue| state == "all" || state == issue.state()).collect();
    match sort {
        "updated" => issues.sort_by_key(|issue| issue.updated_at),
        "comments" | "popularity" => issues.sort_by_key(|issue| issue.comments.len()),
        _ => {}
    }
    if call.choice("direction", if newest_first { &["desc", "asc"] } else { &["asc", "desc"] })?
        == "desc"
    {
        issues.reverse();
    }
    Ok(issues)
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let sort = call.choice("sort", &["created", "updated", "comments"])?;
    let since = call.time("since")?;
    let [labels, creator, assignee, milestone] =
        ["labels", "creator", "assignee", "milestone"].map(|name| call.query(name));
    let is = |account: u64, login: &str| world.login(account).eq_ignore_ascii_case(login);
    let issues = in_order(world, call, sort, true)?.into_iter().filter(|issue| {
        Some(issue.updated_at) >= since
            && labels
                .iter()
                .flat_map(|labels| labels.split(','))
                .all(|name| issue.has_label(name.trim()))
            && milestone.as_ref().is_none_or(|number| number.parse().ok() == issue.milestone)
            && creator.as_ref().is_none_or(|login| is(issue.author, login))
            && assignee.as_deref().is_none_or(|login| match login {
                "none" => issue.assignees.is_empty(),
                _ => issue.assignees.iter().any(|&assignee| login == "*" || is(assignee, login)),
            })
    });
    Ok(Page::by_cursor(world, call, issues, |issue| issue.id, |issue| world.issue_json(issue))?
        .list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let number = find(world, call, Use::Glance)?;
    Ok(Reply::ok(&world.issue_json(world.issue_at(call.repo, number))))
}

/// The fields of a create or an update, all checked before any is applied.
pub(super) struct Edit<'a> {
    title: Option<&'a str>,
    body: Option<&'a str>,
    state: Option<&'static str>,
    state_reason: Option<&'static str>,
    duplicate_of: Option<u64>,
    labels: Option<Vec<&'a str>>,
    assignees: Option<Vec<u64>>,
    /// A number, or null to take the milestone away.
    milestone: Option<&'a Value>,
}

impl<'a> Edit<'a> {
    /// Reads only what the pull request endpoints take.
    pub(super) fn read_text_and_state(fields: &'a Value) -> Outcome<Self> {
        let title = fields.text("title")?;
        if title.is_some_and(|title| {
            title.trim().is_empty() || title.chars().count() > MAX_TITLE_CHARACTERS
        }) {
            return Err(Reply::invalid("Issue", "title"));
        }
        let state = fields.one_of("state", &["open", "closed"])?;
        Ok(Self {
            title,
            body: fields.prose()?,
            state,
            state_reason: None,
            duplicate_of: None,
            labels: None,
            assignees: None,
            milestone: None,
        })
    }

    fn read(world: &World, call: &Call, fields: &'a Value) -> Outcome<Self> {
        let mut edit = Self::read_text_and_state(fields)?;
        edit.state_reason = fields
            .one_of("state_reason", &["completed", "not_planned", "duplicate", "reopened"])?;
        // Without push access, labels and assignees are dropped silently.
        if matches!(call.caller, Caller::User(user) if world.role(user, call.repo) < Some(Role::Push))
        {
            return Ok(edit);
        }
        // An unknown login is refused, and someone without access is dropped silently.
        let known = |login: &str| {
            world.find_account(login).ok_or_else(|| Reply::invalid("Issue", "assignees"))
        };
        edit.duplicate_of = fields.field("duplicate_issue_id", |id| {
            world.all_issues().map(|issue| issue.id).find(|known| id == known)
        })?;
        fields.field("milestone", |number| world.repo(call.repo).milestone(number.as_u64()?))?;
        edit.milestone = fields.get("milestone");
        edit.labels = super::labels::names(fields)?;
        edit.assignees = fields
            .texts("assignees")?
            .map(|logins| logins.into_iter().map(known).collect())
            .transpose()?;
        if let Some(assignees) = &mut edit.assignees {
            assignees.retain(|&user| world.role(user, call.repo).is_some());
        }
        Ok(edit)
    }

    pub(super) fn apply(self, world: &mut World, call: &Call, number: u64) -> Outcome<()> {
        let (repo, actor) = (call.repo, world.actor(&call.caller));
        let is_merged =
            world.issue_at(repo, number).pull.as_ref().is_some_and(|pull| pull.merge.is_some());
        match self.state {
            Some("closed") => world.close_issue(repo, number, actor, self.state_reason),
            Some(_) if is_merged => {
                return Err(Reply::rejected(
                    "PullRequest",
                    "state cannot be changed after a merge",
                ));
            }
            Some(_) => world.reopen_issue(repo, number, actor),
            None => {}
        }
        let issue = world.touch_issue(repo, number);
        if self.state_reason == Some("duplicate") {
            issue.links.duplicate_of = self.duplicate_of;
        }
        if let Some(title) = self.title {
            issue.title = title.into();
        }
        if let Some(body) = self.body {
            issue.body = (!body.is_empty()).then(|| body.into());
        }
        if let Some(assignees) = self.assignees {
            issue.assignees = assignees;
        }
        if let Some(milestone) = self.milestone {
            issue.milestone = milestone.as_u64();
        }
        if let Some(names) = self.labels {
            for label in
                issue.labels.clone().iter().filter(|label| !names.contains(&label.name.as_str()))
            {
                world.remove_label(repo, number, actor, &label.name);
            }
            for name in names {
                world.add_label(repo, number, actor, name);
            }
        }
        Ok(())
    }
}

pub(super) fn create(world: &mut World, call: &Call) -> Outcome {
    let fields = call.json()?;
    let edit = Edit { state: None, ..Edit::read(world, call, &fields)? };
    let number =
        world.open_issue(call.repo, world.actor(&call.caller), fields.required("title")?, None);
    edit.apply(world, call, number)?;
    Ok(Reply::created(&world.issue_json(world.issue_at(call.repo, number))))
}

pub(super) fn update(world: &mut World, call: &Call) -> Outcome {
    let number = find(world, call, Use::Write)?;
    Edit::read(world, call, &call.json()?)?.apply(world, call, number)?;
    Ok(Reply::ok(&world.issue_json(world.issue_at(call.repo, number))))
}

pub(super) fn list_comments(world: &mut World, call: &Call) -> Outcome {
    let issue = world.issue_at(call.repo, find(world, call, Use::Read)?);
    let since = call.time("since")?;
    let comments = issue.comments.iter().filter(|comment| Some(comment.created_at) >= since);
    Ok(Page::of(world, call, comments, |comment| world.comment_json(issue, comment)).list())
}

pub(super) fn comment(world: &mut World, call: &Call) -> Outcome {
    let number = find(world, call, Use::Write)?;
    world.comment(call.repo, number, world.actor(&call.caller), call.json()?.required_prose()?);
    let issue = world.issue_at(call.repo, number);
    Ok(Reply::created(&world.comment_json(issue, &issue.comments[issue.comments.len() - 1])))
}

pub(super) fn get_comment(world: &mut World, call: &Call) -> Outcome {
    let id = call.id(0)?;
    let found = (world.repo(call.repo).issues.values())
        .find_map(|issue| Some((issue, issue.comments.iter().find(|comment| comment.id == id)?)));
    let (issue, comment) = found.ok_or_else(Reply::not_found)?;
    world.require(&call.caller, call.repo, issue.read_permission())?;
    Ok(Reply::ok(&world.comment_json(issue, comment)))
}

pub(super) fn list_assignable(world: &mut World, call: &Call) -> Outcome {
    Ok(Page::of(world, call, world.assignable(call.repo), |user| world.user_json(user)).list())
}

/// They can be in other repositories.
pub(super) fn list_sub_issues(world: &mut World, call: &Call) -> Outcome {
    let parent = world.issue_at(call.repo, find(world, call, Use::Read)?).id;
    let children =
        world.readable_issues(&call.caller).filter(|issue| issue.links.parent == Some(parent));
    Ok(Page::of(world, call, children, |issue| world.issue_json(issue)).list())
}

fn events(world: &World, issue: &Issue) -> impl Iterator<Item = Value> {
    issue.events.iter().map(|event| {
        let common = json!({
            "id": event.id,
            "node_id": node_id("E", event.id),
            "url": format!("{}/issues/events/{}", world.api_url(issue.repo), event.id),
            "actor": world.user_json(event.actor),
            "event": event.kind,
            "commit_id": null,
            "commit_url": null,
            "created_at": time(event.created_at),
            "performed_via_github_app": world.via_app_json(event.actor),
        });
        merge(common, event.details.clone())
    })
}

pub(super) fn list_events(world: &mut World, call: &Call) -> Outcome {
    let issue = world.issue_at(call.repo, find(world, call, Use::Glance)?);
    Ok(Page::of(world, call, events(world, issue), |event| event).list())
}

/// A cross-reference shows the whole issue that it comes from, in whichever repository.
pub(super) fn timeline(world: &mut World, call: &Call) -> Outcome {
    let issue = world.issue_at(call.repo, find(world, call, Use::Glance)?);
    let references = world.references_to(&call.caller, issue).map(|source| {
        let repository = json!({"repository": world.repository_json(source.repo)});
        let json = json!({
            "event": "cross-referenced",
            "actor": world.user_json(source.author),
            "source": {"type": "issue", "issue": merge(world.issue_json(source), repository)},
        });
        with_all(json, "created_at updated_at", time(source.created_at))
    });
    Ok(Page::of(world, call, events(world, issue).chain(references), |event| event).list())
}
