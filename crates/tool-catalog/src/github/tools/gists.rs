//! Reading the gists of the person who installed the App.

use std::{collections::BTreeMap, fmt::Display};

use serde::Serializer;

use super::comments::Comment;
use crate::github::{
    paging::{Position, Window},
    prelude::*,
    targets::Account,
    wire::{User, compact, joined, merged},
};

/// `gists` is a permission that the person gives, so no installation lists it.
pub(super) const PERMISSIONS: Permissions = Permissions::NONE;
const MAX_ID_BYTES: usize = 64;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListGists, _>(),
        Entry::read::<GetGist, _>(),
        Entry::read::<ListGistComments, _>(),
    ]
}

/// Hex digits, which keeps out GitHub's `/gists/public` and `/gists/starred`.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct GistId(pub(super) String);

novo_primitives::string_schema!(GistId, {"type": "string"});

impl TryFrom<String> for GistId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let is_valid = (1..=MAX_ID_BYTES).contains(&id.len())
            && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_valid
            .then_some(Self(id))
            .ok_or("expected a gist's id, which is the last part of its URL")
    }
}

impl GistId {
    pub(super) fn route(&self) -> Result<Route, ToolError> {
        Route::root().at("gists").named("gistId", &self.0)
    }

    pub(super) async fn read(&self, github: &Github<Account>) -> Result<Response, ToolError> {
        Ok(github.read(&self.route()?.get()).await?)
    }
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Gist<'a> {
    #[serde(rename(serialize = "gistId"))]
    pub(super) id: Str<'a>,
    pub(super) description: Maybe<'a>,
    #[serde(default)]
    pub(super) public: bool,
    pub(super) owner: User<'a>,
    #[serde(serialize_with = "names")]
    pub(super) files: BTreeMap<String, File<'a>>,
    /// Whether it has more files than GitHub lists.
    #[serde(default)]
    truncated: bool,
    pub(super) created_at: Maybe<'a>,
    pub(super) updated_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    pub(super) url: Str<'a>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct File<'a> {
    #[serde(rename(deserialize = "filename"))]
    path: Maybe<'a>,
    #[serde(default)]
    pub(super) truncated: bool,
    #[serde(skip_serializing)]
    pub(super) content: Maybe<'a>,
}

fn names<S: Serializer>(
    files: &BTreeMap<String, File<'_>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(files.keys())
}

impl Gist<'_> {
    fn visibility(&self) -> &'static str {
        if self.public { "public" } else { "secret" }
    }

    pub(super) fn written(&self, github: &Github<Account>, verb: &str) -> Reply {
        let Self { id, url, public, .. } = self;
        let done = format_args!("{verb} {} gist {id}", self.visibility());
        github.written(done, url, json!({"gistId": id, "public": public}))
    }
}

impl Row for Gist<'_> {
    const HEADER: &'static str = "gistId\tvisibility\tupdated\tfiles\tdescription";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let (updated, files) = (compact(&self.updated_at), self.files.keys().collect::<Vec<_>>());
        fence.row(&[&self.id, &self.visibility(), &updated, &joined(&files), &self.description])
    }
}

impl Passage for File<'_> {
    const FIELD: &'static str = "content";
    const IS_EXACT: bool = true;

    fn source(&self) -> impl Display {
        let part = if self.truncated { "first megabyte of the " } else { "" };
        format!("{part}gist file {}", self.path)
    }

    fn text(&self) -> &str {
        &self.content
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListGists {
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListGists {
    const NAME: &str = "github_list_gists";
    const DESCRIPTION: &str = "List the connected person's gists.";
    const PERMISSIONS: Permissions = PERMISSIONS;
}

impl ReadTool<Account> for ListGists {
    async fn read(self, github: &Github<Account>) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, Route::root().at("gists").get()).await?;
        Ok(github.rows(page.window, "gists", &page.json::<Vec<Gist<'_>>>()?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetGist {
    gist_id: GistId,
    cursor: Option<Position>,
}

impl Tool for GetGist {
    const NAME: &str = "github_get_gist";
    const DESCRIPTION: &str = "Read a gist's files.";
    const PERMISSIONS: Permissions = PERMISSIONS;
    const IS_READ_IN_PIECES: bool = true;
}

impl ReadTool<Account> for GetGist {
    async fn read(self, github: &Github<Account>) -> Result<Reply, ToolError> {
        let response = self.gist_id.read(github).await?;
        let mut gist: Gist<'_> = response.json()?;
        let about = json!(gist);
        let mut text = github.text();
        text.line(format_args!("A {} gist of {}: {}", gist.visibility(), gist.owner, gist.url));
        if gist.truncated {
            text.line("GitHub lists only its first 300 files.");
        }
        if self.cursor.is_none() && !gist.description.is_empty() {
            text.fence("gist").field("description", &gist.description);
        }
        let files: Vec<_> = std::mem::take(&mut gist.files).into_values().collect();
        let listed = Window::whole(self.cursor).passages(&mut text, &files)?;
        Ok(text.reply(&merged(about, listed)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListGistComments {
    gist_id: GistId,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListGistComments {
    const NAME: &str = "github_list_gist_comments";
    const DESCRIPTION: &str = "Read a gist's comments, oldest first.";
    const PERMISSIONS: Permissions = PERMISSIONS;
}

impl ReadTool<Account> for ListGistComments {
    async fn read(self, github: &Github<Account>) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, self.gist_id.route()?.at("comments").get()).await?;
        github.passages(page.window, &page.json::<Vec<Comment<'_>>>()?)
    }
}
