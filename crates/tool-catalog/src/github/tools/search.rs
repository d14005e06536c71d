//! Searches. A token reads every public repository, so each hit is checked against the grant.

mod query;

use std::{collections::BTreeSet, fmt::Display};

use novo_grants::{
    Grant,
    Permission::{Contents, Issues, Metadata, PullRequests},
    Refusal, Repository, RepositoryId,
};
use serde::Serializer;

use self::query::Query;
use super::{issues::Issue, repository::Overview};
use crate::github::{
    Media,
    api::refused,
    arguments::require_text,
    prelude::*,
    scan::Pages,
    targets::{Searched, Target, Visible},
    wire::merged,
};

const CODE_QUALIFIERS: [&str; 6] = ["extension", "filename", "in", "language", "path", "size"];
const ISSUE_QUALIFIERS: [&str; 32] = [
    "archived",
    "assignee",
    "author",
    "base",
    "closed",
    "commenter",
    "comments",
    "created",
    "draft",
    "head",
    "in",
    "interactions",
    "involves",
    "is",
    "label",
    "linked",
    "mentions",
    "merged",
    "milestone",
    "no",
    "reactions",
    "reason",
    "review",
    "review-requested",
    "reviewed-by",
    "sort",
    "state",
    "status",
    "team-review-requested",
    "type",
    "updated",
    "user-review-requested",
];
const MAX_FRAGMENT_BYTES: usize = 300;
/// Few, since GitHub allows only ten searches of code a minute.
const MAX_SCANNED_PAGES: usize = 3;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<SearchCode, _>(),
        Entry::read::<SearchIssues, _>(),
        Entry::read::<SearchRepositories, _>(),
    ]
}

#[derive(Deserialize)]
struct Hits<T> {
    items: Vec<T>,
    #[serde(default)]
    incomplete_results: bool,
}

/// GitHub's total is left out, since it counts hits that are not shown.
async fn show_hits<'a, R, F>(
    mut text: Text,
    paging: &Paging,
    search: ReadRequest,
    pages: &'a Pages<MAX_SCANNED_PAGES>,
    read: impl Fn(ReadRequest) -> F,
    is_shown: impl Fn(&R) -> bool,
) -> Result<Reply, ToolError>
where
    R: Row + Deserialize<'a>,
    F: Future<Output = Result<Response, ToolError>>,
{
    let mut is_incomplete = false;
    let parse = |page: &'a Response| {
        let hits: Hits<R> = page.json()?;
        is_incomplete |= hits.incomplete_results;
        Ok(hits.items)
    };
    let scan = paging.scan(search, pages, read, parse, is_shown).await?;
    if is_incomplete {
        text.line("GitHub ran out of time, so hits may be missing. Narrow the query.");
    }
    let listed = scan.rows(&mut text, "search hits");
    Ok(text.reply(&merged(json!({"incomplete": is_incomplete}), listed)))
}

/// The repositories that one search covers.
struct Scope<'a>(Vec<&'a Repository>);

impl<'a> Scope<'a> {
    fn of(Searched(all): &'a Searched, query: &Query) -> Result<Self, ToolError> {
        if query.repositories.is_empty() {
            return Ok(Self(all.iter().collect()));
        }
        let named = query.repositories.iter().map(|name| {
            let found = all.iter().find(|repository| repository.name == *name);
            found.ok_or_else(|| refused(Refusal::RepositoryNotGranted(name.clone())))
        });
        named.collect::<Result<_, _>>().map(Self)
    }

    /// Several `repo:` qualifiers mean "any" in one of GitHub's syntaxes and "all" in the other, so
    /// several repositories are searched through the account that the installation is on.
    fn qualify(&self, query: impl Display) -> String {
        let qualifiers: BTreeSet<_> = match &*self.0 {
            [only] => [format!("repo:{}", only.name)].into(),
            several => several.iter().map(|each| format!("user:{}", each.name.owner())).collect(),
        };
        format!("{} {query}", Vec::from_iter(qualifiers).join(" "))
    }

    fn request(&self, endpoint: &'static str, query: impl Display) -> ReadRequest {
        Route::root().at(endpoint).get().query("q", self.qualify(query))
    }
}

fn is_for_pull_requests(query: &Query) -> bool {
    query.has_any(&["is:pr", "is:pull-request", "type:pr", "is:merged", "is:draft"])
}

/// A search under the search tools' rules, for a caller that sends it and filters its hits.
#[derive(Debug)]
pub struct GrantedSearch {
    /// Those that the text names, or else all that are granted.
    pub repositories: Vec<Repository>,
    /// The text written anew, with its scope.
    pub query: String,
    pub is_for_pull_requests: bool,
}

impl GrantedSearch {
    pub fn of_code(text: &str, grant: &Grant) -> Result<Self, ToolError> {
        Self::new(&Query::parse(text, &CODE_QUALIFIERS)?, grant)
    }

    pub fn of_issues(text: &str, grant: &Grant) -> Result<Self, ToolError> {
        Self::new(&Query::parse(text, &ISSUE_QUALIFIERS)?, grant)
    }

    fn new(query: &Query, grant: &Grant) -> Result<Self, ToolError> {
        let mut repositories = if query.repositories.is_empty() {
            Searched::resolve(grant, &serde_json::Map::new())?.0
        } else {
            let named = query.repositories.iter().map(|name| grant.repository(Some(name)).cloned());
            named.collect::<Result<_, _>>().map_err(refused)?
        };
        repositories.dedup();
        Ok(Self {
            query: Scope(repositories.iter().collect()).qualify(query),
            is_for_pull_requests: is_for_pull_requests(query),
            repositories,
        })
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct CodeHit<'a> {
    path: Str<'a>,
    repository: Holder<'a>,
    text_matches: Many<TextMatch<'a>>,
}

#[derive(Deserialize)]
struct Holder<'a> {
    id: RepositoryId,
    #[serde(borrow)]
    full_name: Str<'a>,
}

#[derive(Deserialize)]
struct TextMatch<'a> {
    #[serde(borrow)]
    fragment: Maybe<'a>,
}

impl CodeHit<'_> {
    fn fragment(&self) -> &str {
        let fragment = self.text_matches.first().map_or("", |found| found.fragment.trim());
        &fragment[..fragment.floor_char_boundary(MAX_FRAGMENT_BYTES)]
    }
}

impl Serialize for CodeHit<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({"repository": self.repository.full_name, "path": self.path, "match": self.fragment()})
            .serialize(serializer)
    }
}

impl Row for CodeHit<'_> {
    const HEADER: &'static str = "repository\tpath\tmatch";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&self.repository.full_name, &self.path, &self.fragment()])
    }
}

#[derive(Deserialize, JsonSchema)]
struct SearchCode {
    query: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for SearchCode {
    const NAME: &str = "github_search_code";
    const DESCRIPTION: &str = "Find files on default branches that hold all words of `query`. It \
                               takes path:, filename: and language:, but no regex.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
}

impl ReadTool<Searched> for SearchCode {
    async fn read(self, github: &Github<Searched>) -> Result<Reply, ToolError> {
        let query = Query::parse(&self.query, &CODE_QUALIFIERS)?;
        let scope = Scope::of(&github.target, &query)?;
        let request = scope.request("search/code", &query).accepting(Media::TextMatches);
        let read = |request: ReadRequest| async move {
            github.read(&request).await.map_err(ToolError::from)
        };
        let is_shown = |hit: &CodeHit<'_>| scope.0.iter().any(|each| each.id == hit.repository.id);
        show_hits(github.text(), &self.paging, request, &Pages::new(), read, is_shown).await
    }
}

#[derive(Deserialize)]
struct IssueHit<'a>(#[serde(borrow)] Issue<'a>);

impl IssueHit<'_> {
    /// The last two segments of the repository's URL.
    fn repository(&self) -> &str {
        let url = &*self.0.repository_url;
        url.rmatch_indices('/').nth(1).map_or("", |(slash, _)| &url[slash + 1..])
    }
}

impl Serialize for IssueHit<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        merged(json!({"repository": self.repository()}), &self.0).serialize(serializer)
    }
}

impl Row for IssueHit<'_> {
    const HEADER: &'static str = Issue::HEADER;

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        self.0.write_as(&format_args!("{}#{}", self.repository(), self.0.number), fence)
    }
}

#[derive(Deserialize, JsonSchema)]
struct SearchIssues {
    query: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for SearchIssues {
    const NAME: &str = "github_search_issues";
    const DESCRIPTION: &str = "Find issues, or with is:pr pull requests, that match all words and \
                               qualifiers, such as is:open, label: and author:.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
    const SHOWS_AUTHORS: bool = true;
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool<Searched> for SearchIssues {
    async fn read(self, github: &Github<Searched>) -> Result<Reply, ToolError> {
        let query = Query::parse(&self.query, &ISSUE_QUALIFIERS)?;
        let scope = Scope::of(&github.target, &query)?;
        // GitHub searches one kind at a time for an App, and wants it named.
        let (kind, permission) = if is_for_pull_requests(&query) {
            ("is:pr", PullRequests)
        } else {
            ("is:issue", Issues)
        };
        let request = scope.request("search/issues", format_args!("{kind} {query}"));
        let read = |request: ReadRequest| async move {
            github.read_with(Permissions::read(permission), &request).await
        };
        let is_shown = |hit: &IssueHit<'_>| {
            scope.0.iter().any(|each| each.name.as_str().eq_ignore_ascii_case(hit.repository()))
        };
        show_hits(github.text(), &self.paging, request, &Pages::new(), read, is_shown).await
    }
}

#[derive(Deserialize, JsonSchema)]
struct SearchRepositories {
    query: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for SearchRepositories {
    const NAME: &str = "github_search_repositories";
    const DESCRIPTION: &str =
        "Search all of GitHub for repositories. Finding one does not give other tools access.";
    const PERMISSIONS: Permissions = Permissions::read(Metadata);
    const OFFER: Offer = Offer::OnlyByName;
}

impl ReadTool<Visible> for SearchRepositories {
    async fn read(self, github: &Github<Visible>) -> Result<Reply, ToolError> {
        require_text("query", &self.query)?;
        query::check_length(&self.query)?;
        let request = Route::root().at("search/repositories").get().query("q", &self.query);
        let read = |request: ReadRequest| async move {
            github.read(&request).await.map_err(ToolError::from)
        };
        let is_shown = |hit: &Overview<'_>| {
            !hit.private || github.access.grant.repository_by_id(RepositoryId(hit.id)).is_some()
        };
        show_hits(github.text(), &self.paging, request, &Pages::new(), read, is_shown).await
    }
}
