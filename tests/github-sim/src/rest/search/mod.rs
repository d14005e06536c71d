//! Searching code, issues and repositories by substring. Unknown qualifiers match everything.

mod query;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::contents::Snapshot;
use crate::{
    git::{Entry, EntryKind},
    http::{Call, Outcome, Page, Reply},
    shapes::{merge, time},
    world::{Caller, Issue, Repository, World},
};
use query::{Atom, Query};

const MAX_RESULTS: usize = 1000;
const MAX_TERM_CHARACTERS: usize = 256;
const MAX_OPERATORS: usize = 5;
const MAX_INDEXED_BYTES: u64 = 384 * 1024;

fn refuse(message: &str) -> Reply {
    Reply::unprocessable(
        "Validation Failed",
        json!({"resource": "Search", "field": "q", "code": "invalid", "message": message}),
    )
}

/// The query, and the repositories in which the caller holds one of `permissions`.
fn prepare<'a>(
    world: &'a World,
    call: &Call,
    permissions: &str,
    advanced: bool,
) -> Outcome<(Query, Vec<&'a Repository>)> {
    let query = Query::parse(
        &call.query("q").ok_or_else(|| refuse("The search is missing a query."))?,
        advanced,
    );
    if query.terms().map(|term| term.chars().count()).sum::<usize>() > MAX_TERM_CHARACTERS {
        return Err(refuse("The search is longer than 256 characters."));
    }
    if query.operators > MAX_OPERATORS {
        return Err(refuse("More than five AND / OR / NOT operators were used."));
    }
    let readable = world
        .repositories
        .values()
        .filter(|repo| world.require(&call.caller, repo.id, permissions).is_ok());
    let readable: Vec<_> = readable.collect();
    let scopes: Vec<_> = query.atoms.iter().filter(|atom| atom.is_scope()).collect();
    if !scopes.is_empty()
        && !scopes
            .iter()
            .any(|scope| readable.iter().any(|repo| repository_matches(world, repo, scope)))
    {
        return Err(refuse(
            "The listed users and repositories cannot be searched either because the resources do not exist or you do not have permission to view them.",
        ));
    }
    Ok((query, readable))
}

fn results<T>(
    world: &World,
    call: &Call,
    hits: impl IntoIterator<Item = T>,
    render: impl Fn(T) -> Value,
) -> Reply {
    let hits = hits.into_iter().take(MAX_RESULTS);
    let page = Page::of(world, call, hits, |hit| merge(render(hit), json!({"score": 1.0})));
    let mut summary = json!({"incomplete_results": false});
    if call.link_path == "/search/issues" {
        summary["search_type"] = "lexical".into();
    }
    page.counted("items", summary)
}

fn holds(text: Option<&str>, term: &str) -> bool {
    text.is_some_and(|text| text.to_lowercase().contains(term))
}

/// Whether a time is within `>=A`, `>A`, `<=B`, `<B`, `A..B` or `A`, each a date or a UTC time.
pub(super) fn is_within(at: i64, range: &str) -> bool {
    let at = time(at).to_lowercase();
    let compare = |bound: &str| at[..bound.len().min(at.len())].cmp(&bound.to_lowercase());
    let bound = range.trim_start_matches(['<', '>', '=']);
    match (&range[..range.len() - bound.len()], bound.split_once("..")) {
        (_, Some((from, to))) => {
            (from == "*" || compare(from).is_ge()) && (to == "*" || compare(to).is_le())
        }
        (">=", _) => compare(bound).is_ge(),
        (">", _) => compare(bound).is_gt(),
        ("<=", _) => compare(bound).is_le(),
        ("<", _) => compare(bound).is_lt(),
        _ => compare(bound).is_eq(),
    }
}

fn repository_matches(world: &World, repo: &Repository, atom: &Atom) -> bool {
    match (atom.qualifier.as_str(), atom.value.as_str()) {
        ("", term) => holds(Some(&repo.name), term) || holds(repo.description.as_deref(), term),
        ("repo", name) => world.full_name(repo.id).eq_ignore_ascii_case(name),
        (_, login) if atom.is_scope() => world.login(repo.owner).eq_ignore_ascii_case(login),
        ("is", "private") => repo.is_private(),
        ("is", "public") => !repo.is_private(),
        _ => true,
    }
}

pub(super) fn repositories(world: &mut World, call: &Call) -> Outcome {
    let (query, readable) = prepare(world, call, "metadata:read", false)?;
    let hits = readable
        .into_iter()
        .filter(|repo| query.matches(&|atom| repository_matches(world, repo, atom)));
    Ok(results(world, call, hits, |repo| world.repository_json(repo.id)))
}

fn issue_matches(world: &World, issue: &Issue, atom: &Atom) -> bool {
    let is = |account: &u64, login: &str| {
        let login =
            login.strip_prefix("app/").map_or_else(|| login.into(), |slug| format!("{slug}[bot]"));
        world.login(*account).eq_ignore_ascii_case(&login)
    };
    let pull = issue.pull.as_ref();
    match (atom.qualifier.as_str(), atom.value.as_str()) {
        ("", term) => {
            let comments = issue.comments.iter().map(|comment| &comment.body);
            [&issue.title]
                .into_iter()
                .chain(&issue.body)
                .chain(comments)
                .any(|text| holds(Some(text), term))
        }
        ("is" | "type", "issue") => pull.is_none(),
        ("is" | "type", "pr" | "pull-request") => pull.is_some(),
        ("is" | "state", state @ ("open" | "closed")) => issue.state() == state,
        ("is", "merged") => pull.is_some_and(|pull| pull.merge.is_some()),
        ("is", "draft") => pull.is_some_and(|pull| pull.draft),
        ("label", names) => names.split(',').any(|name| issue.has_label(name)),
        ("author", login) => is(&issue.author, login),
        ("assignee", login) => issue.assignees.iter().any(|assignee| is(assignee, login)),
        ("created", range) => is_within(issue.created_at, range),
        ("updated", range) => is_within(issue.updated_at, range),
        _ => repository_matches(world, world.repo(issue.repo), atom),
    }
}

pub(super) fn issues(world: &mut World, call: &Call) -> Outcome {
    let advanced = call.query("advanced_search").is_some_and(|value| value == "true");
    let (query, readable) = prepare(world, call, "issues:read;pull_requests:read", advanced)?;
    let names_kind = |atom: &Atom| {
        ["is", "type"].contains(&&*atom.qualifier)
            && ["issue", "pr", "pull-request"].contains(&&*atom.value)
    };
    if !query.atoms.iter().any(names_kind) {
        return Err(Reply::error(422, "Query must include 'is:issue' or 'is:pull-request'"));
    }
    let hits = readable.into_iter().flat_map(|repo| repo.issues.values().rev()).filter(|issue| {
        let permission = if issue.pull.is_some() { "pull_requests:read" } else { "issues:read" };
        world.allows(&call.caller, issue.repo, permission)
            && query.matches(&|atom| issue_matches(world, issue, atom))
    });
    Ok(results(world, call, hits, |issue| {
        let mut json = world.issue_json(issue);
        // Search results lack this field, and may not show a missing body as null.
        if let Some(fields) = json.as_object_mut() {
            fields
                .retain(|name, value| name != "closed_by" && !(name == "body" && value.is_null()));
        }
        json
    }))
}

/// The files on a repository's default branch that match, with that branch's commit.
fn matching_files(world: &World, repo: &Repository, query: &Query) -> Vec<(String, Entry)> {
    let Some(commit) = repo.git.branch(&repo.default_branch) else { return Vec::new() };
    let grep = |term| {
        repo.git
            .text(&["grep", "-I", "-i", "-F", "-l", "-z", "-e", term, &commit])
            .unwrap_or_default()
    };
    let holders: HashMap<_, _> = query.terms().map(|term| (term, grep(term))).collect();
    let files = repo.git.list(&["-r", &commit]).into_iter().filter(|file| {
        let path = file.path.to_lowercase();
        let test = |atom: &Atom| match (atom.qualifier.as_str(), atom.value.as_str()) {
            ("", term) => holders[term].contains(&format!("{commit}:{}\0", file.path)),
            ("path", folder) => path.starts_with(folder.trim_start_matches('/')),
            ("filename", name) => holds(Some(file.name()), name),
            ("extension", extension) => path.ends_with(&format!(".{extension}")),
            _ => repository_matches(world, repo, atom),
        };
        file.kind() == EntryKind::File && file.size < MAX_INDEXED_BYTES && query.matches(&test)
    });
    files.map(|file| (commit.clone(), file)).collect()
}

pub(super) fn code(world: &mut World, call: &Call) -> Outcome {
    if matches!(call.caller, Caller::Anonymous | Caller::App) {
        return Err(Reply::error(401, "Requires authentication"));
    }
    let (query, readable) = prepare(world, call, "contents:read", false)?;
    if query.terms().next().is_none() && query.atoms.iter().all(|atom| atom.qualifier != "filename")
    {
        return Err(refuse("The search must include at least one search term."));
    }
    let hits = readable.into_iter().flat_map(|repo| {
        matching_files(world, repo, &query).into_iter().map(move |hit| (repo, hit))
    });
    Ok(results(world, call, hits, |(repo, (commit, file))| {
        let entry =
            Snapshot { world, repo: repo.id, name: &commit, commit: &commit }.entry_json(&file);
        let mut json: Value = ["name", "path", "sha", "url", "git_url", "html_url"]
            .map(|name| (name, entry[name].clone()))
            .into_iter()
            .collect();
        json["repository"] = world.repository_json(repo.id);
        if call.accepts("text-match") {
            let text = repo.git.run(&["cat-file", "blob", &file.sha]);
            let lines =
                text.lines().filter(|line| query.terms().any(|term| holds(Some(line), term)));
            let fragment = |line| json!({"object_url": entry["url"], "object_type": "FileContent", "property": "content", "fragment": line, "matches": []});
            json["text_matches"] = lines.take(2).map(fragment).collect();
        }
        json
    }))
}
