//! How lists are shown: short items as rows under one header, long ones as passages.

use std::fmt::Display;

use novo_tools::{Fence, Reply, Text, ToolError};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{
    context::Github,
    paging::{Cursor, Position, Window},
    targets::Target,
    wire::{Merged, merged},
};

/// What a passage's opening marker and heading commonly take.
const HEADING_BYTES: usize = 400;

/// An item that fits on one line.
pub(super) trait Row: Serialize {
    /// The names of the cells, with tabs between them.
    const HEADER: &'static str;

    fn write(&self, fence: &mut Fence<'_>) -> bool;
}

/// An item with a text of any length. Each has its own fence, so that it cannot pose as another.
pub(super) trait Passage: Serialize {
    /// The text's field in the output.
    const FIELD: &'static str = "body";
    /// Whether the text is a file's content, which is shown without escapes.
    const IS_EXACT: bool = false;

    fn source(&self) -> impl Display;

    fn write_heading(&self, _fence: &mut Fence<'_>) {}

    fn text(&self) -> &str;
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Listed<T> {
    pub(super) data: Vec<T>,
    has_more: bool,
    next_cursor: Option<String>,
}

/// The part of a passage's text that one result holds.
pub(super) struct Excerpt<'a> {
    field: &'static str,
    text: &'a str,
    offset: usize,
}

impl Serialize for Excerpt<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry(self.field, self.text)?;
        if self.offset > 0 {
            fields.serialize_entry("offset", &self.offset)?;
        }
        fields.end()
    }
}

impl Window {
    /// The items from the cursor on, each with its place in the whole list.
    fn wanted<I>(self, items: impl IntoIterator<Item = I>) -> impl Iterator<Item = (usize, I)> {
        (self.preceding..).zip(items).skip(self.start.item - self.preceding)
    }

    pub(super) fn rows<'a, R: Row>(
        self,
        text: &mut Text,
        source: impl Display,
        items: &'a [R],
    ) -> Listed<&'a R> {
        self.rows_where(text, source, items, |_| true)
    }

    /// Items that are not shown keep their place in the count, so that cursors stay right.
    pub(super) fn rows_where<'a, R: Row>(
        self,
        text: &mut Text,
        source: impl Display,
        items: &'a [R],
        is_shown: impl Fn(&R) -> bool,
    ) -> Listed<&'a R> {
        let rows = self.wanted(items).filter(|(_, row)| is_shown(row));
        let (data, cut_at) = write_rows(text, source, rows);
        self.close(text, data, cut_at.map(Position::at))
    }

    pub(super) fn passages<'a, P: Passage>(
        self,
        text: &mut Text,
        items: &'a [P],
    ) -> Result<Listed<Merged<&'a P, Excerpt<'a>>>, ToolError> {
        self.passages_where(text, items, |_| true)
    }

    /// Only the first passage of a result is cut; a later one that does not fit starts the next.
    pub(super) fn passages_where<'a, P: Passage>(
        self,
        text: &mut Text,
        items: &'a [P],
        is_shown: impl Fn(&P) -> bool,
    ) -> Result<Listed<Merged<&'a P, Excerpt<'a>>>, ToolError> {
        let (mut data, mut cut_at) = (Vec::new(), None);
        for (index, passage) in self.wanted(items).filter(|(_, passage)| is_shown(passage)) {
            let from = if index == self.start.item { self.start.within } else { Cursor(0) };
            let rest = from.rest_of(passage.text())?;
            if !data.is_empty() && rest.len() + HEADING_BYTES > text.room() {
                cut_at = Some(Position::at(index));
                break;
            }
            let mut fence = text.fence(passage.source());
            if from.0 == 0 {
                passage.write_heading(&mut fence);
            }
            let shown = if P::IS_EXACT { fence.exact(rest) } else { fence.prose(rest) };
            data.push(merged(passage, Excerpt { field: P::FIELD, text: shown, offset: from.0 }));
            if shown.len() < rest.len() {
                cut_at = Some(Position { item: index, within: Cursor(from.0 + shown.len()) });
                break;
            }
        }
        Ok(self.close(text, data, cut_at))
    }

    fn close<T>(self, text: &mut Text, data: Vec<T>, cut_at: Option<Position>) -> Listed<T> {
        let next = cut_at.or(self.following.map(Position::at));
        let is_cut = next.is_some_and(|cursor| cursor.within.0 > 0);
        let note = if is_cut { "The last item is cut. " } else { "" };
        Listed::closing(text, data, next.map(|cursor| cursor.to_string()), note)
    }
}

impl<T> Listed<T> {
    /// Ends the text with the way on, after `note`.
    pub(super) fn closing(
        text: &mut Text,
        data: Vec<T>,
        next_cursor: Option<String>,
        note: &str,
    ) -> Self {
        match &next_cursor {
            Some(cursor) => text.line(format_args!("{note}More: cursor \"{cursor}\".")),
            None if data.is_empty() => text.line("None found."),
            None => text,
        };
        Self { data, has_more: next_cursor.is_some(), next_cursor }
    }
}

/// Gives the rows that fit, and the index of the first that does not.
pub(super) fn write_rows<'a, R: Row>(
    text: &mut Text,
    source: impl Display,
    rows: impl Iterator<Item = (usize, &'a R)>,
) -> (Vec<&'a R>, Option<usize>) {
    let mut rows = rows.peekable();
    let (mut data, mut cut_at, mut was_too_long) = (Vec::new(), None, false);
    if rows.peek().is_some() {
        let mut fence = text.fence(source);
        fence.exact(R::HEADER);
        for (index, row) in rows {
            let fits = row.write(&mut fence);
            if !fits && !data.is_empty() {
                cut_at = Some(index);
                break;
            }
            // A row that fits on no page is passed over, or the cursor would never move.
            was_too_long |= !fits;
            data.push(row);
        }
    }
    if was_too_long {
        text.line("A row is longer than the size cap and was left out.");
    }
    (data, cut_at)
}

impl<T: Target> Github<T> {
    /// A result that is nothing but rows of `what`.
    pub(super) fn rows<R: Row>(&self, window: Window, what: &str, items: &[R]) -> Reply {
        let mut text = self.text();
        let listed = window.rows(&mut text, what, items);
        text.reply(&listed)
    }

    /// A result that is nothing but passages.
    pub(super) fn passages<P: Passage>(
        &self,
        window: Window,
        items: &[P],
    ) -> Result<Reply, ToolError> {
        let mut text = self.text();
        let listed = window.passages(&mut text, items)?;
        Ok(text.reply(&listed))
    }
}
