//! A result as a model reads it: fenced unless trusted, within its cap, and archived if it is cut.

use novo_tools::{CallContext, Text};

use super::builtin::READ_TOOL_RESULT;
use crate::results::Results;

/// An error is for reading at a glance, and is repeated in events and in the journal.
pub(crate) const MAX_ERROR_BYTES: usize = 8_000;

pub(super) struct Presenter {
    pub(super) context: CallContext,
    pub(super) tool: String,
    /// Who wrote the content. None leaves it unfenced.
    pub(super) author: Option<String>,
    pub(super) max_bytes: usize,
    pub(super) archive: Option<Results>,
}

impl Presenter {
    pub(super) fn for_error(self) -> Self {
        Self { max_bytes: self.max_bytes.min(MAX_ERROR_BYTES), ..self }
    }

    /// `heading` is lines of the gateway's own words.
    pub(super) async fn text(&self, heading: &[String], content: &str) -> String {
        let (mut text, mut shown) = self.layout(heading.iter(), content);
        if shown == content.len() {
            return text.into_string();
        }
        let next_step = match &self.archive {
            None => "Ask for less, with a filter or a smaller page.".to_owned(),
            Some(archive) => match archive.archive(&self.context, &self.tool, content).await {
                None => "The rest could not be archived. Ask for less.".to_owned(),
                Some(reference) => {
                    // A reference may be long, so it goes first, where there is room for it.
                    let note = format!("The whole result is archived under the ref {reference}");
                    (text, shown) = self.layout(heading.iter().chain([&note]), content);
                    format!("Read on with {READ_TOOL_RESULT}, that ref and offset {shown}.")
                }
            },
        };
        text.line(format_args!("Cut at byte {shown} of {}. {next_step}", content.len()));
        text.into_string()
    }

    /// The text, and how many bytes of `content` it holds.
    fn layout<'a>(
        &self,
        heading: impl Iterator<Item = &'a String>,
        content: &str,
    ) -> (Text, usize) {
        let mut text = Text::new(self.max_bytes, &self.context.ambient);
        for line in heading {
            text.line(line);
        }
        let content = &content[..content.floor_char_boundary(self.max_bytes.min(text.room()))];
        let shown = match &self.author {
            _ if content.is_empty() => 0,
            Some(author) => text.fence(author).prose(content).len(),
            None => {
                text.line(content);
                content.len()
            }
        };
        (text, shown)
    }
}
