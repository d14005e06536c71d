//! A REST read is matched against our list of routes, written anew, and its reply is filtered.

mod filter;
mod reply;
mod routes;
#[cfg(test)]
mod tests;

use novo_grants::{Refusal, Repository, RepositoryId};
use novo_tool_catalog::github::{GrantedSearch, Media, ReadRequest, Route, refused};
use novo_tools::{ErrorCode, ToolError};
use percent_encoding::percent_decode_str;

use self::routes::{Listed, RATE_LIMIT, ROUTES, SEARCH_CODE, SEARCH_ISSUES, Segment};
pub use self::{filter::Addresses, reply::Filtered};
use crate::{MAX_PAGE_SIZE, Rights, invalid, quoted, search::without_brackets};

const DEFAULT_PAGE_SIZE: u64 = 30;
const MAX_TARGET_BYTES: usize = 8192;

/// A `GET` that our list has. It needs no agent yet.
#[derive(Debug)]
pub struct Get {
    route: &'static Listed,
    place: Place,
    segments: Vec<Segment>,
    media: Media,
    /// The path as it came.
    path: String,
    parameters: Vec<(&'static str, String)>,
    page: u64,
    page_size: u64,
}

#[derive(Debug)]
enum Place {
    Named { owner: String, name: String },
    Id(RepositoryId),
    IssueSearch,
    CodeSearch,
    RateLimit,
}

/// A `GET` that stays within one agent's rights.
#[derive(Debug)]
pub struct Confined {
    get: Get,
    repositories: Vec<Repository>,
    request: ReadRequest,
}

impl Get {
    /// `path` lies below the API's root. Like `query`, it is still encoded.
    pub fn parse(path: &str, query: &str, accept: &str) -> Result<Self, ToolError> {
        if path.len() + query.len() > MAX_TARGET_BYTES {
            return Err(invalid(format_args!("a URL may have {MAX_TARGET_BYTES} bytes at most")));
        }
        // Decoded before it is split, since GitHub too may take `%2F` for a slash.
        let decoded = percent_decode_str(path).decode_utf8().map_err(|_| not_offered(path))?;
        let segments: Vec<&str> = decoded.split_terminator('/').skip(1).collect();
        let (place, routes, below): (_, &'static [Listed], _) = match segments[..] {
            ["repos", owner, name, ..] => {
                (Place::Named { owner: owner.into(), name: name.into() }, ROUTES, &segments[3..])
            }
            ["repositories", id, ..] => {
                let id = id.parse().map_err(|_| not_offered(path))?;
                (Place::Id(RepositoryId(id)), ROUTES, &segments[2..])
            }
            ["rate_limit"] => (Place::RateLimit, &[RATE_LIMIT], &segments[..]),
            ["search", "issues"] => (Place::IssueSearch, &[SEARCH_ISSUES], &segments[..]),
            ["search", "code"] => (Place::CodeSearch, &[SEARCH_CODE], &segments[..]),
            _ => return Err(not_offered(path)),
        };
        let asked = media_asked(accept);
        let found = routes
            .iter()
            .find_map(|route| Some((route, route.matches(below)?, route.media_for(asked)?)));
        let (route, segments, media) = found.ok_or_else(|| not_offered(path))?;
        let (path, parameters) = (path.to_owned(), Vec::new());
        let mut get = Self {
            route,
            place,
            segments,
            media,
            path,
            parameters,
            page: 1,
            page_size: DEFAULT_PAGE_SIZE,
        };
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            get.add_parameter(&name, &value)?;
        }
        Ok(get)
    }

    /// The tool that the read counts as.
    pub fn tool(&self) -> &'static str {
        self.route.tools[0]
    }

    /// Whether its path names no repository.
    pub fn spans_grant(&self) -> bool {
        matches!(self.place, Place::IssueSearch | Place::CodeSearch | Place::RateLimit)
    }

    /// As on GitHub, the last of a repeated parameter holds, and a page size is cut to the limit.
    fn add_parameter(&mut self, name: &str, value: &str) -> Result<(), ToolError> {
        let mut known = self.route.parameters.split_whitespace().chain(["page", "per_page"]);
        let Some(name) = known.clone().find(|known| *known == name) else {
            let known = known.by_ref().collect::<Vec<_>>().join(", ");
            return Err(invalid(format_args!(
                "the gateway does not take {} here. It takes {known}",
                quoted(name)
            )));
        };
        let number = || {
            value
                .parse::<u32>()
                .map(u64::from)
                .map_err(|_| ToolError::invalid_input(name, "give a number"))
        };
        let value = match name {
            "page" => {
                self.page = number()?.max(1);
                self.page.to_string()
            }
            "per_page" => {
                self.page_size = number()?.clamp(1, MAX_PAGE_SIZE);
                self.page_size.to_string()
            }
            _ => value.to_owned(),
        };
        self.parameters.retain(|(earlier, _)| *earlier != name);
        self.parameters.push((name, value));
        Ok(())
    }

    fn search_text(&self) -> String {
        let given = self.parameters.iter().find(|(name, _)| *name == "q");
        without_brackets(given.map_or("", |(_, text)| text))
    }
}

impl Confined {
    pub fn new(get: Get, rights: &dyn Rights) -> Result<Self, ToolError> {
        get.route.tools.iter().try_for_each(|tool| rights.check_tool(tool))?;
        let within = |repository: &Repository| {
            (vec![repository.clone()], Route::repository(repository), None)
        };
        let (repositories, root, search) = match &get.place {
            Place::Named { owner, name } => within(rights.repository(owner, name)?),
            Place::Id(id) => within(rights.granted(*id)?),
            // Every token of an installation has the same limits.
            Place::RateLimit => {
                let any = rights.grant().repositories().next();
                (
                    vec![any.ok_or_else(|| refused(Refusal::NoRepository))?.clone()],
                    Route::root(),
                    None,
                )
            }
            Place::CodeSearch => {
                let search = GrantedSearch::of_code(&get.search_text(), rights.grant())?;
                (search.repositories, Route::root(), Some(search.query))
            }
            Place::IssueSearch => {
                let search = GrantedSearch::of_issues(&get.search_text(), rights.grant())?;
                // A hit holds the whole item.
                let (kind, tool) = if search.is_for_pull_requests {
                    ("is:pr", routes::PULL)
                } else {
                    ("is:issue", routes::ISSUE)
                };
                rights.check_tool(tool)?;
                (search.repositories, Route::root(), Some(format!("{} {kind}", search.query)))
            }
        };
        let route = get.segments.iter().try_fold(root, |route, segment| match segment {
            Segment::Word(word) => Ok(route.at(word)),
            Segment::Given(text) => route.named("path", text),
        })?;
        // The search rules write GitHub's plain syntax, whichever the caller named.
        let passed_on =
            get.parameters.iter().filter(|(name, _)| !matches!(*name, "q" | "advanced_search"));
        let request = route.get().accepting(get.media).query_if("q", search);
        let request = passed_on.fold(request, |request, (name, value)| request.query(name, value));
        Ok(Self { get, repositories, request })
    }

    /// What the token must cover. There is at least one.
    pub fn repositories(&self) -> &[Repository] {
        &self.repositories
    }

    /// The repositories whose data the reply holds.
    pub fn sources(&self) -> &[Repository] {
        if matches!(self.get.place, Place::RateLimit) { &[] } else { &self.repositories }
    }

    pub fn request(&self) -> &ReadRequest {
        &self.request
    }

    /// The pull request whose changes the reply shows, if any.
    pub fn diff_of(&self) -> Option<u64> {
        match &self.get.segments[..] {
            [_, Segment::Given(number), ..] if self.get.tool() == routes::PULL_FILES => {
                number.parse().ok()
            }
            _ => None,
        }
    }
}

/// Reads the format in a media type such as `application/vnd.github.v3.diff`.
fn media_asked(accept: &str) -> Media {
    let formats = [
        ("diff", Media::Diff),
        ("patch", Media::Patch),
        ("raw", Media::Raw),
        ("text-match", Media::TextMatches),
    ];
    let is_named = |format| accept.split(['.', '+', ',', ';']).any(|word| word.trim() == format);
    formats
        .into_iter()
        .find(|&(format, _)| is_named(format))
        .map_or(Media::Json, |(_, media)| media)
}

fn not_offered(path: &str) -> ToolError {
    let message = format!(
        "the gateway does not offer GET {}. It offers a granted repository's files, commits, \
         issues, pull requests, checks, workflow runs and releases, and searches of them",
        quoted(path)
    );
    ToolError::new(ErrorCode::ToolNotAvailable, message)
}
