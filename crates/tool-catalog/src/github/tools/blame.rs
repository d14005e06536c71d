//! The commit that last changed each line.

use novo_grants::Permission::Contents;

use super::commits::{Signature, short};
use crate::github::{
    arguments::{FilePath, Lines, Ref},
    paging::{Position, Window},
    prelude::*,
    wire::compact,
};

/// An annotated tag is an object of its own, which leads to its commit.
const BLAME: &str = "query($owner: String!, $name: String!, $ref: String!, $path: String!) {
  repository(owner: $owner, name: $name) {
    databaseId
    object(expression: $ref) { ...Blamed ... on Tag { target { ...Blamed } } }
  }
}
fragment Blamed on Commit { blame(path: $path) { ranges {
  startLine: startingLine endLine: endingLine
  commit { sha: oid date: authoredDate headline: messageHeadline author { name } }
} } }";

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetBlame, _>()]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct BlameRange<'a> {
    start_line: usize,
    end_line: usize,
    commit: Blamed<'a>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Blamed<'a> {
    sha: Str<'a>,
    date: Maybe<'a>,
    headline: Maybe<'a>,
    author: Option<Signature<'a>>,
}

impl Row for BlameRange<'_> {
    const HEADER: &'static str = "lines\tsha\tauthor\tdate\theadline";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let Blamed { sha, date, headline, author } = &self.commit;
        let lines = format_args!("{}-{}", self.start_line, self.end_line);
        let author = author.as_ref().map_or("", |author| &author.name);
        fence.row(&[&lines, &short(sha), &author, &compact(date), headline])
    }
}

#[derive(Deserialize, JsonSchema)]
struct GetBlame {
    path: FilePath,
    r#ref: Option<Ref>,
    #[serde(flatten)]
    lines: Lines,
    cursor: Option<Position>,
}

impl Tool for GetBlame {
    const NAME: &str = "github_get_blame";
    const DESCRIPTION: &str = "Find the commit that last changed each line of a file.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
    const IS_READ_IN_PIECES: bool = true;
}

impl ReadTool for GetBlame {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let lines = self.lines.range()?;
        let variables = json!({
            "owner": github.name().owner(),
            "name": github.name().name(),
            "ref": self.r#ref.unwrap_or_else(Ref::head),
            "path": self.path,
        });
        let object: Option<Value> = github.query(BLAME, variables, "/repository/object").await?;
        let object = &object.unwrap_or_default();
        let commit = object.get("target").unwrap_or(object);
        let ranges = Vec::<BlameRange<'_>>::deserialize(&commit["blame"]["ranges"]);
        let ranges = ranges.ok().filter(|ranges| !ranges.is_empty()).ok_or_else(|| {
            let message = "there is no file with lines at this path and ref. Check both";
            ToolError::new(ErrorCode::GithubNotFound, message)
        })?;
        let mut text = github.text();
        let listed = Window::whole(self.cursor).rows_where(&mut text, "blame", &ranges, |range| {
            range.start_line <= *lines.end() && range.end_line >= *lines.start()
        });
        Ok(text.reply(&listed))
    }
}
