//! Outsiders' words in error messages: on one line, with nothing hidden, and bounded.

const MAX_NAMES: usize = 10;
const MAX_NAME_CHARS: usize = 200;
const MAX_MESSAGE_CHARS: usize = 1000;

/// A list of paths or other names, each in backticks.
pub(crate) fn names(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names = names.into_iter();
    let quote = |name: String| name.escape_debug().take(MAX_NAME_CHARS).collect::<String>();
    let shown = names.by_ref().take(MAX_NAMES);
    let shown: Vec<_> = shown.map(|name| format!("`{}`", quote(name.to_string()))).collect();
    match (shown.len(), names.count()) {
        (0, _) => "none".to_owned(),
        (_, 0) => shown.join(", "),
        (_, more) => format!("{} and {more} more", shown.join(", ")),
    }
}

/// For a name that is shown as data, and so needs no escapes.
pub(crate) fn shortened(name: &str) -> String {
    let mut characters = name.chars();
    let start: String = characters.by_ref().take(MAX_NAME_CHARS).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// What git or a server said, in double quotes that it cannot close.
pub(crate) fn message(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(MAX_MESSAGE_CHARS).collect::<String>())
}
