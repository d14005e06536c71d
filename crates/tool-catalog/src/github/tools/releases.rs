//! Releases. An agent can draft one, and only a person can publish it.

use std::fmt::Display;

use novo_git_boundary::BranchName;
use novo_grants::{Permission::Contents, RepositoryRole};

use super::branches;
use crate::github::{
    arguments::Ref,
    catalog,
    paging::{MAX_LIMIT, MAX_PAGES, too_many_items},
    prelude::*,
    proof::{Likeness, same_if_sent},
    wire::{User, fields_of},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<ListReleases, _>(), Entry::write::<CreateDraftRelease, _>()]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
struct Release<'a> {
    id: u64,
    #[serde(rename(deserialize = "tag_name"))]
    tag: Maybe<'a>,
    #[serde(rename(deserialize = "name"))]
    title: Maybe<'a>,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    prerelease: bool,
    author: User<'a>,
    created_at: Maybe<'a>,
    published_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    url: Maybe<'a>,
    #[serde(skip_serializing)]
    body: Maybe<'a>,
}

impl Passage for Release<'_> {
    fn source(&self) -> impl Display {
        match (self.draft, self.prerelease) {
            (true, _) => "draft release",
            (false, true) => "prerelease",
            (false, false) => "release",
        }
    }

    fn write_heading(&self, fence: &mut Fence<'_>) {
        fence
            .field("tag", &self.tag)
            .field("title", &self.title)
            .field("published", &self.published_at)
            .field("url", &self.url);
    }

    fn text(&self) -> &str {
        &self.body
    }
}

impl Release<'_> {
    fn drafted(&self, github: &Github) -> Reply {
        let output = json!({"id": self.id, "tag": self.tag, "draft": self.draft});
        github.written("Drafted the release. A person can publish it", &self.url, output)
    }
}

/// GitHub shows drafts only to a token that could write them.
async fn read_with_drafts(github: &Github, request: ReadRequest) -> Result<Response, ToolError> {
    github.read_with(CreateDraftRelease::PERMISSIONS, &request).await
}

#[derive(Deserialize, JsonSchema)]
struct ListReleases {
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListReleases {
    const NAME: &str = "github_list_releases";
    const DESCRIPTION: &str = "Read releases and their notes, newest first.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for ListReleases {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = github.route().at("releases").get();
        let page = if may_draft(github).await {
            self.paging.fetch(list, |request| read_with_drafts(github, request)).await?
        } else {
            github.page(&self.paging, list).await?
        };
        github.passages(page.window, &page.json::<Vec<Release<'_>>>()?)
    }
}

/// Whether the agent, and the person whom it acts for, could draft a release here.
async fn may_draft(github: &Github) -> bool {
    let entry = catalog::entry(CreateDraftRelease::NAME).expect("the tool is declared");
    let role = RepositoryRole::covering(entry.permissions);
    github.access.check_offered(entry).is_ok()
        && github.access.confirm_role(&github.target, role).await.is_ok()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateDraftRelease {
    tag: String,
    /// What a new tag is made of
    r#ref: Option<Ref>,
    title: Option<String>,
    body: Option<String>,
    #[serde(default)]
    prerelease: bool,
    #[serde(default)]
    generate_notes: bool,
}

impl Tool for CreateDraftRelease {
    const NAME: &str = "github_create_draft_release";
    const DESCRIPTION: &str = "Draft a release for a person to publish.";
    const PERMISSIONS: Permissions = Permissions::write(Contents);
    const OFFER: Offer = Offer::Extended;
}

impl CreateDraftRelease {
    /// The branch or commit that `name` stands for, which are all that GitHub takes.
    async fn target(&self, github: &Github, name: &str) -> Result<String, ToolError> {
        let tag = github.route().at("git/ref/tags").nested("tag", &self.tag)?.get();
        if github.find(&tag).await?.is_some() {
            let message = "the tag exists, and the release is of its commit. Leave this out";
            return Err(ToolError::invalid_input("ref", message));
        }
        let (commit, branch) = branches::resolve(github, "ref", name).await?;
        Ok(branch.map_or_else(|| commit.to_string(), |branch| branch.to_string()))
    }

    /// GitHub puts its own notes after ours.
    fn is_like(&self, release: &Release<'_>) -> bool {
        let has_body = match &self.body {
            Some(body) if self.generate_notes => release.body.trim().starts_with(body.trim()),
            body => same_if_sent(body.as_deref(), &release.body),
        };
        has_body && same_if_sent(self.title.as_deref(), &release.title)
    }
}

impl WriteTool for CreateDraftRelease {
    type Facts = ();
    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        // Git has the same rules for the names of tags and of branches.
        let unfit =
            |_| ToolError::invalid_input("tag", "give a name that git accepts, such as v1.2.0");
        let tag = self.tag.parse::<BranchName>().map_err(unfit)?;
        let target = match &self.r#ref {
            Some(name) => Some(self.target(github, name).await?),
            None => None,
        };
        let mut fields = fields_of(json!({
            "tag_name": tag,
            "target_commitish": target,
            "name": self.title,
            "body": self.body,
            "draft": true,
            "prerelease": self.prerelease,
            "generate_release_notes": self.generate_notes,
        }));
        fields.retain(|_, value| !value.is_null());
        let request = github.route().at("releases").send(Method::Post, &fields);
        let from = target.map(|target| format!(" from {target}")).unwrap_or_default();
        let summary = format!("Draft the release {tag}{from} in {}", github.name());
        Ok(Planned::new(summary, request, ()).creating().verified_by::<ListReleases>(json!({})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        Ok(response.json::<Release<'_>>()?.drafted(github))
    }

    fn explain(&self, error: GithubError) -> ToolError {
        branches::with_workflow_advice(error, "Leave out `ref`")
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Proof {
        let mut ours = Vec::new();
        for number in 1..=MAX_PAGES {
            let request = github.route().at("releases").get().page(number, MAX_LIMIT);
            let page = read_with_drafts(github, request).await?;
            let marker = github.marker(sent, &page).await?;
            let author = github.author().await?;
            let releases: Vec<Release<'_>> = page.json()?;
            let is_ours = |each: &&Release<'_>| {
                *each.tag == *self.tag && each.author.eq_ignore_ascii_case(&author)
            };
            ours.extend(releases.iter().filter(is_ours).map(|release| {
                // An earlier time rules nothing out, since it can be that of the tag's commit.
                let is_same = self.is_like(release) && marker.precedes(&release.created_at);
                (Likeness::of(is_same, true), release.drafted(github))
            }));
            if !page.has_next_page {
                return Ok(marker.found(ours.into_iter().rev()));
            }
        }
        Err(too_many_items())
    }
}
