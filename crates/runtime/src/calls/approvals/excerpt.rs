//! A few words of what a call says, for its row in an inbox.

use serde_json::Value;

use crate::ApprovalRequest;

const MAX_EXCERPT_CHARS: usize = 200;
/// The arguments that hold what people will read.
const PROSE: [&str; 3] = ["title", "message", "body"];

impl ApprovalRequest {
    /// On one line: the call's own prose, or else its commits' subjects, the title of what it works
    /// on, or its input. It is the agent's or an outsider's text.
    pub fn excerpt(&self) -> String {
        let commits = self.preview.get("commits").and_then(Value::as_array);
        let sources = [
            joined(PROSE.iter().map(|name| &self.input[name])),
            joined(commits.into_iter().flatten().map(|commit| &commit["subject"])),
            joined(self.preview.get("title").into_iter()),
        ];
        let text = sources.into_iter().find(|text| !text.is_empty());
        let text = text.unwrap_or_else(|| in_words(&self.input));
        let words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1);
        let mut characters = words.flat_map(str::chars);
        let mut excerpt: String = characters.by_ref().take(MAX_EXCERPT_CHARS).collect();
        excerpt.extend(characters.next().map(|_| '…'));
        excerpt
    }
}

/// The arguments as `name: value`. The row names the repository already.
fn in_words(input: &Value) -> String {
    let arguments = input.as_object().into_iter().flatten();
    let arguments = arguments.filter(|(name, _)| *name != "repository").map(|(name, value)| {
        value.as_str().map_or_else(|| format!("{name}: {value}"), |text| format!("{name}: {text}"))
    });
    arguments.collect::<Vec<_>>().join(" · ")
}

fn joined<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    values.filter_map(Value::as_str).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" · ")
}
