//! Commits and comparisons.

use novo_grants::Permission::Contents;
use serde::Serializer;

use super::diffs::{self, ChangedFile};
use crate::github::{
    arguments::{FilePath, Ref},
    paging::{Position, Window},
    prelude::*,
    wire::{User, compact, joined},
};

/// Where GitHub ends a comparison's list of files.
pub(super) const MAX_COMPARED_FILES: usize = 300;
const SHOWN_COMPARED_COMMITS: usize = 20;
/// Enough to stay unique in the largest repositories.
const SHORT_SHA_DIGITS: usize = 12;
const MAX_HEADLINE_BYTES: usize = 200;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListCommits, _>(),
        Entry::read::<GetCommit, _>(),
        Entry::read::<CompareRefs, _>(),
    ]
}

pub(super) fn short(sha: &str) -> &str {
    &sha[..sha.floor_char_boundary(SHORT_SHA_DIGITS)]
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Commit<'a> {
    pub(super) sha: Str<'a>,
    #[serde(rename = "commit")]
    pub(super) object: CommitObject<'a>,
    /// The account that the author's address belongs to.
    #[serde(rename = "author")]
    pub(super) account: User<'a>,
    pub(super) parents: Many<Parent<'a>>,
    pub(super) html_url: Maybe<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct CommitObject<'a> {
    pub(super) message: Maybe<'a>,
    author: Option<Signature<'a>>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Signature<'a> {
    pub(super) name: Maybe<'a>,
    #[serde(skip_serializing)]
    date: Maybe<'a>,
}

#[derive(Deserialize)]
pub(super) struct Parent<'a> {
    #[serde(borrow)]
    pub(super) sha: Str<'a>,
}

impl Commit<'_> {
    pub(super) fn author(&self) -> &str {
        self.object.author.as_ref().map_or("", |author| &author.name)
    }

    fn date(&self) -> &str {
        self.object.author.as_ref().map_or("", |author| &author.date)
    }

    pub(super) fn headline(&self) -> &str {
        let line = self.object.message.lines().next().unwrap_or_default();
        &line[..line.floor_char_boundary(MAX_HEADLINE_BYTES)]
    }
}

impl Serialize for Commit<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (author, date, headline) = (self.author(), self.date(), self.headline());
        let url = &self.html_url;
        json!({"sha": self.sha, "author": author, "date": date, "headline": headline, "url": url})
            .serialize(serializer)
    }
}

impl Row for Commit<'_> {
    const HEADER: &'static str = "sha\tauthor\tdate\theadline";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&short(&self.sha), &self.author(), &compact(self.date()), &self.headline()])
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Comparison<'a> {
    pub(super) status: Str<'a>,
    pub(super) html_url: Maybe<'a>,
    pub(super) ahead_by: usize,
    behind_by: usize,
    /// Oldest first.
    pub(super) commits: Many<Commit<'a>>,
    pub(super) files: Many<ChangedFile<'a>>,
}

/// Paging applies to the commits. The first page has the files of the whole comparison.
pub(super) fn compare(github: &Github, base: &str, head: &str) -> Result<ReadRequest, ToolError> {
    Ok(github.route().at("compare").named("ref", &format!("{base}...{head}"))?.get())
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListCommits {
    r#ref: Option<Ref>,
    path: Option<FilePath>,
    author: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListCommits {
    const NAME: &str = "github_list_commits";
    const DESCRIPTION: &str = "List the history of a ref or of one path, newest first.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
}

impl ReadTool for ListCommits {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = github.route().at("commits").get().query_if("sha", self.r#ref);
        let list = list.query_if("path", self.path.filter(|path| !path.is_empty()));
        let page = github.page(&self.paging, list.query_if("author", self.author)).await?;
        Ok(github.rows(page.window, "commits", &page.json::<Vec<Commit<'_>>>()?))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetCommit {
    r#ref: Ref,
    /// false: names only
    diff: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GetCommit {
    const NAME: &str = "github_get_commit";
    const DESCRIPTION: &str = "Read one commit's message and diff, by SHA, branch or tag.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
    const IS_READ_IN_PIECES: bool = true;
}

impl ReadTool for GetCommit {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        #[derive(Deserialize)]
        struct Changes<'a> {
            #[serde(borrow)]
            files: Many<ChangedFile<'a>>,
        }
        let request = github.route().at("commits").named("ref", &self.r#ref)?.get();
        let page = github.page(&self.paging, request).await?;
        let (commit, Changes { files }): (Commit<'_>, _) = (page.json()?, page.json()?);
        let parents: Vec<_> = commit.parents.iter().map(|parent| &*parent.sha).collect();
        let mut about = json!(commit);
        about["parents"] = json!(parents);

        let mut text = github.text();
        text.line(format_args!("Commit {}", commit.sha));
        if self.paging.is_first_call() {
            let mut fence = text.fence("commit");
            fence.field("author", commit.author()).field("date", commit.date());
            fence.field("parents", joined(&parents));
            let whole = &*commit.object.message;
            let message = fence.prose(&whole[..whole.floor_char_boundary(fence.room() / 2)]);
            drop(fence);
            if message.len() < whole.len() {
                text.line("The message is cut. A checkout has all of it.");
            }
            about["message"] = message.into();
        }
        diffs::reply(text, about, page.window, &files, self.diff)
    }
}

#[derive(Deserialize, JsonSchema)]
struct CompareRefs {
    base: Ref,
    r#ref: Ref,
    /// false: names only
    diff: Option<bool>,
    cursor: Option<Position>,
}

impl Tool for CompareRefs {
    const NAME: &str = "github_compare_refs";
    const DESCRIPTION: &str = "Read the commits and diff that `ref` adds to `base`.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
    const IS_READ_IN_PIECES: bool = true;
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for CompareRefs {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let request = compare(github, &self.base, &self.r#ref)?.page(1, SHOWN_COMPARED_COMMITS);
        let response = github.read(&request).await?;
        let Comparison { status, ahead_by, behind_by, commits, files, .. } = response.json()?;
        let mut text = github.text();
        text.line(format_args!("{status}: {ahead_by} commits ahead, {behind_by} behind."));
        let mut shown = Vec::new();
        if self.cursor.is_none() && ahead_by > 0 {
            let mut fence = text.fence("commits");
            let for_files = fence.room() / 2;
            fence.exact(Commit::HEADER);
            shown.extend(
                commits
                    .iter()
                    .take_while(|each| fence.room() > for_files && each.write(&mut fence)),
            );
            drop(fence);
            if shown.len() < ahead_by {
                text.line(format_args!("{} has the other commits.", ListCommits::NAME));
            }
        }
        if files.len() >= MAX_COMPARED_FILES {
            text.line("GitHub compares only the first 300 files; a checkout has them all.");
        }
        let about =
            json!({"status": status, "aheadBy": ahead_by, "behindBy": behind_by, "commits": shown});
        diffs::reply(text, about, Window::whole(self.cursor), &files, self.diff)
    }
}
