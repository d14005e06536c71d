//! The cursors that lead to the rest of a list or a text.

use std::fmt::{self, Display};

use novo_tools::{ErrorCode, Text, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::{GithubError, ReadRequest, Response, context::Github, targets::Target};

const DEFAULT_LIMIT: usize = 30;
/// GitHub's longest page.
pub(super) const MAX_LIMIT: usize = 100;
/// How many full pages a check or a proof reads before it gives up.
pub(super) const MAX_PAGES: usize = 30;

pub(super) const NOT_OUR_CURSOR: &str = "pass a cursor from this tool's previous result, or none";

/// How many bytes of a text lie before the part that is wanted.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Cursor(pub(super) usize);

/// How many items of a list lie before the part that is wanted, and how much of the next item's
/// text. Counting items, not pages, keeps it right when the limit changes or the cap cuts a page.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Position {
    pub(super) item: usize,
    pub(super) within: Cursor,
}

pub(super) fn count(digits: &str) -> Result<usize, &'static str> {
    digits.trim().parse::<u32>().map(|count| count as usize).map_err(|_| NOT_OUR_CURSOR)
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        count(&text).map(Self)
    }
}

impl TryFrom<String> for Position {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (item, within) = text.split_once(':').unwrap_or((&text, "0"));
        Ok(Self { item: count(item)?, within: Cursor(count(within)?) })
    }
}

impl Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.within {
            Cursor(0) => self.item.fmt(f),
            within => write!(f, "{}:{within}", self.item),
        }
    }
}

macro_rules! travels_as_text {
    ($($type:ty),*) => {$(
        novo_primitives::string_schema!($type, {"type": "string"});

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    )*};
}

travels_as_text!(Cursor, Position);

impl Cursor {
    /// The part of `whole` that starts here.
    pub(super) fn rest_of(self, whole: &str) -> Result<&str, ToolError> {
        whole.get(self.0..).ok_or_else(|| ToolError::invalid_input("cursor", NOT_OUR_CURSOR))
    }

    /// Where to read on in `whole` once `shown` has been read from here. It also tells the model.
    pub(super) fn after(self, shown: &str, whole: &str, text: &mut Text) -> Option<Self> {
        let (next, length) = (Self(self.0 + shown.len()), whole.len());
        (next.0 < length).then(|| {
            text.line(format_args!("Cut at byte {next} of {length}. More: cursor \"{next}\"."));
            next
        })
    }
}

impl Position {
    pub(super) fn at(item: usize) -> Self {
        Self { item, within: Cursor(0) }
    }
}

/// The arguments of a tool that lists.
#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Paging {
    limit: Option<usize>,
    // A string, since an error inside a flattened struct would not name its field.
    cursor: Option<String>,
}

/// Where one call's part of a list starts, and where the items at hand lie in that list.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) start: Position,
    /// How many items come before the first at hand.
    pub(super) preceding: usize,
    /// Where GitHub's next page starts, if it has one.
    pub(super) following: Option<usize>,
}

impl Window {
    /// For a list that is at hand as a whole.
    pub(super) fn whole(cursor: Option<Position>) -> Self {
        Self { start: cursor.unwrap_or_default(), preceding: 0, following: None }
    }
}

/// One of GitHub's pages of a list.
pub(super) struct Page {
    pub(super) window: Window,
    response: Response,
}

impl Page {
    pub(super) fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, GithubError> {
        self.response.json()
    }
}

impl Paging {
    pub(super) fn is_first_call(&self) -> bool {
        self.cursor.is_none()
    }

    pub(super) fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref()
    }

    pub(super) fn size(&self) -> usize {
        self.limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT)
    }

    /// Has `read` fetch the page of `list` that the cursor lies in.
    pub(super) async fn fetch<F: Future<Output = Result<Response, ToolError>>>(
        &self,
        list: ReadRequest,
        read: impl FnOnce(ReadRequest) -> F,
    ) -> Result<Page, ToolError> {
        let cursor = self.cursor.clone().map(Position::try_from).transpose();
        let start =
            cursor.map_err(|fault| ToolError::invalid_input("cursor", fault))?.unwrap_or_default();
        let size = self.size();
        let index = start.item / size;
        let response = read(list.page(index + 1, size)).await?;
        let following = response.has_next_page.then_some((index + 1) * size);
        Ok(Page { window: Window { start, preceding: index * size, following }, response })
    }
}

impl ReadRequest {
    pub(super) fn page(self, number: usize, size: usize) -> Self {
        self.query("per_page", size).query_if("page", (number > 1).then_some(number))
    }
}

pub(super) fn too_many_items() -> ToolError {
    let message = format!("the list has over {} items, too many to check", MAX_PAGES * MAX_LIMIT);
    ToolError::new(ErrorCode::LimitReached, message)
}

/// The items of all `pages`.
pub(super) fn items<'a, T: Deserialize<'a>>(pages: &'a [Response]) -> Result<Vec<T>, GithubError> {
    let pages: Vec<Vec<T>> = pages.iter().map(Response::json).collect::<Result<_, _>>()?;
    Ok(pages.into_iter().flatten().collect())
}

impl<T: Target> Github<T> {
    pub(super) async fn page(&self, paging: &Paging, list: ReadRequest) -> Result<Page, ToolError> {
        paging.fetch(list, |request| async move { Ok(self.read(&request).await?) }).await
    }

    /// Every page of a list, for a decision that part of it must not settle.
    pub(super) async fn all_pages(&self, list: &ReadRequest) -> Result<Vec<Response>, ToolError> {
        let mut pages: Vec<Response> = Vec::new();
        for number in 1..=MAX_PAGES {
            let after = pages.last().and_then(|last| last.next_after.as_ref());
            let request = list.clone().page(number, MAX_LIMIT).query_if("after", after);
            let page = self.read(&request).await?;
            let is_last = !page.has_next_page;
            pages.push(page);
            if is_last {
                return Ok(pages);
            }
        }
        Err(too_many_items())
    }
}
