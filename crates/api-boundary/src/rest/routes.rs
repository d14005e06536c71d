//! Every `GET` below a repository that is offered. What is not here is refused.

use novo_tool_catalog::github::Media;

/// GitHub's own routes below a commit or a branch. A ref that held one of these words would reach
/// that route under this one's tool.
const BELOW_A_REF: [&str; 8] = [
    "branches-where-head",
    "check-runs",
    "check-suites",
    "comments",
    "protection",
    "pulls",
    "status",
    "statuses",
];

const CHECKS: &str = "github_get_pull_request_checks";
const COMMENTS: &str = "github_list_issue_comments";
const COMMIT: &str = "github_get_commit";
const FILE: &str = "github_get_file_content";
pub(super) const ISSUE: &str = "github_get_issue";
const JOBS: &str = "github_list_workflow_jobs";
const LABELS: &str = "github_list_labels";
const LOGS: &str = "github_get_job_logs";
pub(super) const PULL: &str = "github_get_pull_request";
pub(super) const PULL_FILES: &str = "github_list_pull_request_files";
const REFS: &str = "github_list_branches";
const REPOSITORY: &str = "github_get_repository";
const REVIEWS: &str = "github_list_pull_request_reviews";
const RUN: &str = "github_get_workflow_run";
const RUNS: &str = "github_list_workflow_runs";
const THREADS: &str = "github_get_pull_request_review_threads";
const WORKFLOWS: &str = "github_list_workflows";

const DIFFS: &[Media] = &[Media::Json, Media::Diff, Media::Patch];
const RAW: &[Media] = &[Media::Json, Media::Raw];
const SORTED: &str = "sort direction since";
const RUN_FILTERS: &str =
    "actor branch event status created head_sha check_suite_id exclude_pull_requests";

/// The first that matches is taken.
pub(super) const ROUTES: &[Listed] = &[
    get("", &[REPOSITORY]),
    get("languages", &[REPOSITORY]),
    get("milestones", &[REPOSITORY]).taking("state sort direction"),
    get("readme", &[FILE]).taking("ref").giving(RAW),
    get("contents", &[FILE]).taking("ref"),
    get("contents/{path}", &[FILE]).taking("ref").giving(RAW),
    get("releases", &[FILE]),
    get("releases/latest", &[FILE]),
    get("releases/{number}", &[FILE]),
    get("releases/tags/{path}", &[FILE]),
    get("git/trees/{ref}", &["github_get_tree"]).taking("recursive"),
    get("git/ref/{path}", &[REFS]),
    get("git/matching-refs/{path}", &[REFS]),
    get("tags", &[REFS]),
    get("branches", &[REFS]).taking("protected"),
    get("branches/{ref}", &[REFS, COMMIT]),
    get("commits", &["github_list_commits"]).taking("sha path author committer since until"),
    get("commits/{ref}/check-runs", &[CHECKS]).taking("check_name status filter app_id"),
    get(PULLS_OF_COMMIT, &["github_list_pull_requests", PULL]),
    get("commits/{ref}/status", &[CHECKS]),
    get("commits/{ref}/statuses", &[CHECKS]),
    get("commits/{ref}", &[COMMIT]).giving(DIFFS),
    get("compare/{ref}", &["github_compare_refs"]).giving(DIFFS),
    get("check-runs/{number}", &[CHECKS]),
    get("check-runs/{number}/annotations", &[CHECKS]),
    get("labels", &[LABELS]),
    get("labels/{name}", &[LABELS]),
    get("issues", &["github_list_issues", ISSUE]).taking(
        "milestone state assignee type creator mentioned labels sort direction since after",
    ),
    get("issues/comments", &[COMMENTS]).taking(SORTED),
    get("issues/comments/{number}", &[COMMENTS]),
    get("issues/{number}", &[ISSUE]),
    get("issues/{number}/comments", &[COMMENTS]).taking("since"),
    get(EVENTS, &[ISSUE, PULL]),
    get("issues/{number}/labels", &[ISSUE]),
    get(TIMELINE, &[ISSUE, PULL, COMMENTS, REVIEWS, THREADS, "github_list_commits"]),
    get("pulls", &["github_list_pull_requests", PULL]).taking("state head base sort direction"),
    get("pulls/comments", &[THREADS]).taking(SORTED),
    get("pulls/comments/{number}", &[THREADS]),
    get("pulls/{number}", &[PULL_FILES]).giving(&[Media::Diff]),
    get("pulls/{number}", &[PULL_FILES, COMMIT]).giving(&[Media::Patch]),
    get(PULL_REQUEST, &[PULL]),
    get("pulls/{number}/comments", &[THREADS]).taking(SORTED),
    get("pulls/{number}/commits", &["github_list_commits", PULL]),
    get("pulls/{number}/files", &[PULL_FILES]),
    get("pulls/{number}/requested_reviewers", &[PULL]),
    get("pulls/{number}/reviews", &[REVIEWS]),
    get("pulls/{number}/reviews/{number}", &[REVIEWS]),
    get("pulls/{number}/reviews/{number}/comments", &[THREADS]),
    get("actions/workflows", &[WORKFLOWS]),
    get("actions/workflows/{name}", &[WORKFLOWS]),
    get("actions/workflows/{name}/runs", &[RUNS]).taking(RUN_FILTERS),
    get("actions/runs", &[RUNS]).taking(RUN_FILTERS),
    get("actions/runs/{number}", &[RUN]).taking("exclude_pull_requests"),
    get("actions/runs/{number}/artifacts", &[RUN]).taking("name"),
    get("actions/runs/{number}/jobs", &[JOBS]).taking("filter"),
    get("actions/runs/{number}/logs", &[LOGS]).giving(&[Media::Archive]),
    get("actions/runs/{number}/attempts/{number}", &[RUN]).taking("exclude_pull_requests"),
    get("actions/runs/{number}/attempts/{number}/jobs", &[JOBS]),
    get("actions/runs/{number}/attempts/{number}/logs", &[LOGS]).giving(&[Media::Archive]),
    get("actions/jobs/{number}", &[JOBS]),
    get("actions/jobs/{number}/logs", &[LOGS]).giving(&[Media::Log]),
];

pub(super) const PULL_REQUEST: &str = "pulls/{number}";
pub(super) const PULLS_OF_COMMIT: &str = "commits/{ref}/pulls";
pub(super) const EVENTS: &str = "issues/{number}/events";
pub(super) const TIMELINE: &str = "issues/{number}/timeline";

pub(super) const RATE_LIMIT: Listed = get("rate_limit", &[REPOSITORY]);

pub(super) const SEARCH_ISSUES: Listed = get("search/issues", &["github_search_issues"])
    .taking("q sort order advanced_search")
    .giving(SEARCH_MEDIA);
pub(super) const SEARCH_CODE: Listed =
    get("search/code", &["github_search_code"]).taking("q sort order").giving(SEARCH_MEDIA);
const SEARCH_MEDIA: &[Media] = &[Media::Json, Media::TextMatches];

#[derive(Debug)]
pub(super) struct Listed {
    /// `{number}` and `{name}` are one segment. `{ref}` and `{path}` are one or more.
    pub(super) pattern: &'static str,
    /// It counts as the first. The others show what its reply holds beyond that tool's.
    pub(super) tools: &'static [&'static str],
    /// Its query parameters beside `page` and `per_page`, between spaces.
    pub(super) parameters: &'static str,
    /// The first is given unless `Accept` asks for another.
    pub(super) media: &'static [Media],
}

const fn get(pattern: &'static str, tools: &'static [&'static str]) -> Listed {
    Listed { pattern, tools, parameters: "", media: &[Media::Json] }
}

/// A segment of a path that matched.
#[derive(Debug)]
pub(super) enum Segment {
    Word(&'static str),
    Given(String),
}

impl Listed {
    const fn taking(self, parameters: &'static str) -> Self {
        Self { parameters, ..self }
    }

    const fn giving(self, media: &'static [Media]) -> Self {
        Self { media, ..self }
    }

    /// The form of the reply, or None if this entry is only for another `Accept`.
    pub(super) fn media_for(&self, asked: Media) -> Option<Media> {
        let usual =
            Some(self.media[0]).filter(|usual| !matches!(usual, Media::Diff | Media::Patch));
        self.media.contains(&asked).then_some(asked).or(usual)
    }

    pub(super) fn matches(&self, mut path: &[&str]) -> Option<Vec<Segment>> {
        let parts: Vec<_> = self.pattern.split_terminator('/').collect();
        let spare = path.len().checked_sub(parts.len())?;
        let mut segments = Vec::new();
        for part in parts {
            let length = if matches!(part, "{ref}" | "{path}") { 1 + spare } else { 1 };
            let (taken, rest) = path.split_at(length);
            let fits = match part {
                "{number}" => taken[0].parse::<u64>().is_ok(),
                "{name}" | "{path}" => true,
                // With a colon, GitHub looks for the ref in a fork.
                "{ref}" => {
                    taken.iter().all(|segment| !segment.contains(':'))
                        && taken[1..].iter().all(|segment| !BELOW_A_REF.contains(segment))
                }
                word => taken[0] == word,
            };
            if !fits {
                return None;
            }
            if part.starts_with('{') {
                segments.extend(taken.iter().map(|&given| Segment::Given(given.into())));
            } else {
                segments.push(Segment::Word(part));
            }
            path = rest;
        }
        path.is_empty().then_some(segments)
    }
}
