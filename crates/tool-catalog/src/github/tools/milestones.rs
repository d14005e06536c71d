//! A repository's milestones, which callers name by their titles.

use novo_grants::Permission::Issues;
use novo_tools::visible;

use crate::github::{arguments::StateFilter, paging::items, prelude::*, wire::compact};

const MAX_TITLE_BYTES: usize = 200;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<ListMilestones, _>()]
}

#[derive(Deserialize)]
pub(super) struct Milestone {
    number: u64,
    title: String,
}

/// The empty title stands for none.
pub(super) fn title_of(milestone: Option<&Milestone>) -> &str {
    milestone.map_or("", |milestone| &milestone.title)
}

pub(super) async fn number_of(github: &Github, title: &str) -> Result<u64, ToolError> {
    let list = github.route().at("milestones").get().query("state", "all");
    let pages = github.all_pages(&list).await?;
    let found = items::<Milestone>(&pages)?.into_iter().find(|each| each.title == title);
    found.map(|milestone| milestone.number).ok_or_else(|| {
        let (title, list) = (visible(title, MAX_TITLE_BYTES), ListMilestones::NAME);
        ToolError::invalid_input("milestone", format!("none has the title `{title}`. See {list}"))
    })
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
struct Progress<'a> {
    title: Str<'a>,
    state: Maybe<'a>,
    description: Maybe<'a>,
    due_on: Maybe<'a>,
    #[serde(default)]
    open_issues: u64,
    #[serde(default)]
    closed_issues: u64,
    #[serde(rename(deserialize = "html_url"))]
    url: Maybe<'a>,
}

impl Row for Progress<'_> {
    const HEADER: &'static str = "title\tstate\tdue\topen\tclosed\tdescription";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let Self { title, state, description, due_on, open_issues, closed_issues, .. } = self;
        fence.row(&[title, state, &compact(due_on), open_issues, closed_issues, description])
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListMilestones {
    state: Option<StateFilter>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListMilestones {
    const NAME: &str = "github_list_milestones";
    const DESCRIPTION: &str = "List milestones, open by default.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for ListMilestones {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = github.route().at("milestones").get().query_if("state", self.state);
        let page = github.page(&self.paging, list).await?;
        Ok(github.rows(page.window, "milestones", &page.json::<Vec<Progress<'_>>>()?))
    }
}
