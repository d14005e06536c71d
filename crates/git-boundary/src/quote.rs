//! Outsiders' words in error messages: on one line, with nothing hidden, and bounded.

use novo_replies::visible;

const MAX_NAMES: usize = 10;
const MAX_NAME_CHARS: usize = 200;
const MAX_MESSAGE_CHARS: usize = 1000;

/// A list of paths or other names, each in backticks.
pub(crate) fn names(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names = names.into_iter();
    let quote =
        |name: String| visible(&name, usize::MAX).chars().take(MAX_NAME_CHARS).collect::<String>();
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
pub fn message(text: &str) -> String {
    let start: String = text.trim().chars().take(MAX_MESSAGE_CHARS).collect();
    format!("\"{}\"", visible(&start.replace('\\', r"\\").replace('"', "\\\""), usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_words_stay_whole_and_hidden_ones_are_shown() {
        let ordinary = "👩\u{200d}💻 می\u{200c}خواهم हिन्दी";
        assert_eq!(names([ordinary, "a\u{202e}\n"]), format!(r"`{ordinary}`, `a\u{{202e}}\n`"));
        assert_eq!(
            message(&format!("{ordinary}\\\"\u{1b}")),
            format!(r#""{ordinary}\\\"\u{{1b}}""#)
        );
    }
}
