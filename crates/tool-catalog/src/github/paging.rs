//! Lists as rows, and the cursor that leads to the rest of anything.

use std::fmt::{self, Display};

use novo_journal::{ErrorCode, Reply, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::{
    ReadRequest, Response,
    context::{Github, Target},
};
use crate::{Fence, Text};

const DEFAULT_LIMIT: usize = 30;
/// GitHub's longest page.
const MAX_LIMIT: usize = 100;
/// How many full pages a check or a proof reads before it gives up.
const MAX_PAGES: usize = 30;

/// How much of a list or a text lies before the part that is wanted. Counting items, not pages,
/// keeps it right when the limit changes or the cap cuts a page short.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Cursor(pub(super) usize);

novo_primitives::string_schema!(Cursor, {"type": "string"});

const NOT_OUR_CURSOR: &str = "pass a cursor from this tool's previous result, or none";

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.trim().parse::<u32>().map(|offset| Self(offset as usize)).map_err(|_| NOT_OUR_CURSOR)
    }
}

impl Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Cursor {
    /// The part of `whole` that starts here.
    pub(super) fn rest_of(self, whole: &str) -> Result<&str, ToolError> {
        whole.get(self.0..).ok_or_else(|| ToolError::invalid_input("cursor", NOT_OUR_CURSOR))
    }

    /// Where to read on in `whole` once `shown` has been read from here. It also tells the model.
    pub(super) fn after(self, shown: &str, whole: &str, text: &mut Text) -> Option<Self> {
        let next = Self(self.0 + shown.len());
        (next.0 < whole.len()).then(|| {
            text.line(format_args!(
                "Cut at byte {next} of {}. Read on with cursor \"{next}\".",
                whole.len()
            ));
            next
        })
    }
}

/// An item of a list.
pub(super) trait Row: Serialize {
    /// The names of the cells.
    const HEADER: &'static [&'static dyn Display];

    fn write(&self, fence: &mut Fence<'_>) -> bool;
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Paging {
    limit: Option<usize>,
    cursor: Option<String>,
}

/// The part of a list that one call returns.
pub(super) struct Window {
    offset: usize,
    limit: usize,
}

impl Paging {
    pub(super) fn window(&self) -> Result<Window, ToolError> {
        let cursor = self.cursor.clone().map(Cursor::try_from).transpose();
        let Cursor(offset) =
            cursor.map_err(|fault| ToolError::invalid_input("cursor", fault))?.unwrap_or_default();
        let limit = self
            .limit
            .filter(|&limit| limit > 0)
            .map_or(DEFAULT_LIMIT, |limit| limit.min(MAX_LIMIT));
        Ok(Window { offset, limit })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listed<R> {
    data: Vec<R>,
    has_more: bool,
    next_cursor: Option<Cursor>,
}

impl Window {
    pub(super) fn request(&self, request: ReadRequest) -> ReadRequest {
        request.page(self.offset / self.limit + 1, self.limit)
    }

    /// Renders GitHub's page. An item that is `None` keeps its place in the count but is not shown.
    pub(super) fn reply<R: Row>(
        &self,
        mut text: Text,
        source: impl Display,
        response: &Response,
        page: impl IntoIterator<Item = Option<R>>,
    ) -> Reply {
        let mut items = page.into_iter().skip(self.offset % self.limit).peekable();
        let (mut data, mut next, mut was_too_long) = (Vec::new(), self.offset, false);
        let mut fence = text.fence(source);
        fence.row(R::HEADER);
        while let Some(item) = items.next_if(|item| {
            let fits = item.as_ref().is_none_or(|row| row.write(&mut fence));
            // A row that fits on no page is passed over, or the cursor would never move.
            was_too_long |= !fits && data.is_empty();
            fits || data.is_empty()
        }) {
            data.extend(item);
            next += 1;
        }
        drop(fence);
        let is_cut = items.peek().is_some();
        let next_cursor = match (is_cut, response.has_next_page) {
            (true, _) => Some(Cursor(next)),
            (false, true) => Some(Cursor((self.offset / self.limit + 1) * self.limit)),
            (false, false) => None,
        };
        if was_too_long {
            text.line("A row is longer than the size cap and was left out.");
        }
        match next_cursor {
            Some(cursor) if is_cut => {
                text.line(format_args!("Cut to fit. More: cursor \"{cursor}\"."))
            }
            Some(cursor) => text.line(format_args!("More: cursor \"{cursor}\".")),
            None if data.is_empty() => text.line("None found."),
            None => &mut text,
        };
        text.reply(&Listed { data, has_more: next_cursor.is_some(), next_cursor })
    }
}

impl ReadRequest {
    pub(super) fn page(self, number: usize, size: usize) -> Self {
        self.query("per_page", size).query_if("page", (number > 1).then_some(number))
    }
}

impl<T: Target> Github<T> {
    /// Every page of a list, for a decision that part of it must not settle.
    pub(super) async fn all_pages(
        &self,
        request: &ReadRequest,
    ) -> Result<Vec<Response>, ToolError> {
        let mut pages = Vec::new();
        for number in 1..=MAX_PAGES {
            let page = self.read(&request.clone().page(number, MAX_LIMIT)).await?;
            let is_last = !page.has_next_page;
            pages.push(page);
            if is_last {
                return Ok(pages);
            }
        }
        let message =
            format!("the list has over {} items, too many to check", MAX_PAGES * MAX_LIMIT);
        Err(ToolError::new(ErrorCode::LimitReached, message))
    }
}
