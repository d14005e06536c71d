//! A repository's own facts.

use novo_git_boundary::BranchName;
use novo_grants::Permission::Metadata;

use crate::github::{prelude::*, wire::compact};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetRepository, _>()]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Overview<'a> {
    pub(super) id: u64,
    #[serde(rename(deserialize = "full_name"))]
    pub(super) repository: Str<'a>,
    pub(super) private: bool,
    #[serde(default)]
    archived: bool,
    #[serde(default)]
    fork: bool,
    pub(super) description: Maybe<'a>,
    default_branch: Maybe<'a>,
    language: Maybe<'a>,
    topics: Many<Str<'a>>,
    #[serde(default, rename(deserialize = "stargazers_count"))]
    stars: u64,
    #[serde(default, rename(deserialize = "forks_count"))]
    forks: u64,
    /// GitHub counts pull requests among them.
    #[serde(default, rename(deserialize = "open_issues_count"))]
    open_issues: u64,
    pub(super) created_at: Maybe<'a>,
    pushed_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    pub(super) url: Str<'a>,
}

impl Row for Overview<'_> {
    const HEADER: &'static str = "repository\tstars\tlanguage\tpushed\tdescription";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let pushed = compact(&self.pushed_at);
        fence.row(&[&self.repository, &self.stars, &self.language, &pushed, &self.description])
    }
}

#[derive(Deserialize)]
pub(in crate::github) struct Defaults {
    pub(in crate::github) default_branch: BranchName,
}

pub(super) async fn default_branch(github: &Github) -> Result<BranchName, ToolError> {
    Ok(github.record_of(&github.target).await?.json::<Defaults>()?.default_branch)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetRepository {}

impl Tool for GetRepository {
    const NAME: &str = "github_get_repository";
    const DESCRIPTION: &str = "Read a repository's default branch, visibility and description.";
    const PERMISSIONS: Permissions = Permissions::read(Metadata);
}

impl ReadTool for GetRepository {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let response = github.read(&github.route().get()).await?;
        let overview: Overview<'_> = response.json()?;
        let mut text = github.text();
        text.line(format_args!(
            "{}, {}{}{}, {} stars, {} forks, {} open issues and pull requests: {}",
            overview.repository,
            if overview.private { "private" } else { "public" },
            if overview.archived { ", archived" } else { "" },
            if overview.fork { ", a fork" } else { "" },
            overview.stars,
            overview.forks,
            overview.open_issues,
            overview.url
        ));
        text.fence("repository")
            .field("default branch", &overview.default_branch)
            .field("description", &overview.description)
            .field("language", &overview.language)
            .field("topics", &overview.topics)
            .field("pushed", &overview.pushed_at);
        Ok(text.reply(&overview))
    }
}
