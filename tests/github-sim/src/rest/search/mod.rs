//! Searching code, issues and repositories by substring. Unknown qualifiers match everything.

mod query;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::contents::Snapshot;
use crate::{
    git::{Entry, EntryKind},
    http::{Call, Outcome, Page, Reply},
    shapes::{merge, time},
    world::{Caller, Issue, Pull, Repository, World},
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

fn query_text(call: &Call) -> Outcome<String> {
    call.query("q").ok_or_else(|| refuse("The search is missing a query."))
}

/// The repositories in which the caller holds one of `permissions`, unless the query is refused.
fn searchable<'a>(
    world: &'a World,
    caller: &Caller,
    query: &Query,
    permissions: &str,
) -> Outcome<Vec<&'a Repository>> {
    if query.terms().map(|term| term.chars().count()).sum::<usize>() > MAX_TERM_CHARACTERS {
        return Err(refuse("The search is longer than 256 characters."));
    }
    if query.operators > MAX_OPERATORS {
        return Err(refuse("More than five AND / OR / NOT operators were used."));
    }
    let readable = world
        .repositories
        .values()
        .filter(|repo| world.require(caller, repo.id, permissions).is_ok());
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
    Ok(readable)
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

pub(crate) fn find_repositories<'a>(
    world: &'a World,
    caller: &Caller,
    text: &str,
) -> Outcome<Vec<&'a Repository>> {
    let query = Query::parse(text, false);
    let mut hits = searchable(world, caller, &query, "metadata:read")?;
    hits.retain(|repo| query.matches(&|atom| repository_matches(world, repo, atom)));
    Ok(hits)
}

pub(super) fn repositories(world: &mut World, call: &Call) -> Outcome {
    let hits = find_repositories(world, &call.caller, &query_text(call)?)?;
    Ok(results(world, call, hits, |repo| world.repository_json(repo.id)))
}

fn issue_matches(world: &World, viewer: u64, issue: &Issue, atom: &Atom) -> bool {
    let login = match atom.value.strip_prefix("app/") {
        Some(slug) => format!("{slug}[bot]"),
        None if atom.value == "@me" => world.login(viewer).into(),
        None => atom.value.clone(),
    };
    let is_named = |account: &u64| world.login(*account).eq_ignore_ascii_case(&login);
    let pull = |test: &dyn Fn(&Pull) -> bool| issue.pull.as_ref().is_some_and(test);
    match (atom.qualifier.as_str(), atom.value.as_str()) {
        ("", term) => issue.holds(term),
        ("is" | "type", "issue") => issue.pull.is_none(),
        ("is" | "type", "pr" | "pull-request") => issue.pull.is_some(),
        ("is" | "state", state @ ("open" | "closed")) => issue.state() == state,
        ("is", "merged") => pull(&|pull| pull.merge.is_some()),
        ("is", "unmerged") => pull(&|pull| pull.merge.is_none()),
        ("is", "draft") | ("draft", "true") => pull(&|pull| pull.draft),
        ("draft", "false") => pull(&|pull| !pull.draft),
        ("head", branch) => pull(&|pull| pull.head.eq_ignore_ascii_case(branch)),
        ("base", branch) => pull(&|pull| pull.base.eq_ignore_ascii_case(branch)),
        ("review-requested", _) => pull(&|pull| pull.requested_reviewers.iter().any(is_named)),
        ("label", names) => names.split(',').any(|name| issue.has_label(name)),
        ("milestone", title) => {
            world.milestone_of(issue).is_some_and(|found| found.title.eq_ignore_ascii_case(title))
        }
        ("author", _) => is_named(&issue.author),
        ("assignee", _) => issue.assignees.iter().any(is_named),
        ("mentions", _) => issue.mentions(&login),
        ("created", range) => is_within(issue.created_at, range),
        ("updated", range) => is_within(issue.updated_at, range),
        _ => repository_matches(world, world.repo(issue.repo), atom),
    }
}

pub(crate) fn find_issues<'a>(
    world: &'a World,
    caller: &Caller,
    text: &str,
    advanced: bool,
) -> Outcome<Vec<&'a Issue>> {
    let (query, viewer) = (Query::parse(text, advanced), world.actor(caller));
    let readable = searchable(world, caller, &query, "issues:read;pull_requests:read")?;
    let hits = readable.into_iter().flat_map(|repo| repo.issues.values().rev()).filter(|issue| {
        world.allows(caller, issue.repo, issue.read_permission())
            && query.matches(&|atom| issue_matches(world, viewer, issue, atom))
    });
    Ok(hits.collect())
}

pub(super) fn issues(world: &mut World, call: &Call) -> Outcome {
    let advanced = call.query("advanced_search").is_some_and(|value| value == "true");
    let text = query_text(call)?;
    let hits = find_issues(world, &call.caller, &text, advanced)?;
    let names_kind = |atom: &Atom| {
        ["is", "type"].contains(&&*atom.qualifier)
            && ["issue", "pr", "pull-request"].contains(&&*atom.value)
    };
    if !Query::parse(&text, advanced).atoms.iter().any(names_kind) {
        return Err(Reply::error(422, "Query must include 'is:issue' or 'is:pull-request'"));
    }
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
    let query = Query::parse(&query_text(call)?, false);
    let readable = searchable(world, &call.caller, &query, "contents:read")?;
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
            let matches = |line: &str| -> Value {
                let found = |term: &str| {
                    let start = line.to_lowercase().find(term)?;
                    Some(json!({"text": term, "indices": [start, start + term.len()]}))
                };
                query.terms().filter_map(found).collect()
            };
            let fragment = |line: &str| json!({"object_url": entry["url"], "object_type": "FileContent", "property": "content", "fragment": line, "matches": matches(line)});
            json["text_matches"] = lines.take(2).map(fragment).collect();
        }
        json
    }))
}
