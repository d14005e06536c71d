//! Undoes the brackets that `gh` adds to a search, which the search tools' rules do not take.

/// Repeating one of these means "any of them" without brackets too.
const ALTERNATIVES: [&str; 2] = ["repo:", "in:"];

/// Turns `( a b ) (repo:x/y OR repo:x/z)` into `a b repo:x/y repo:x/z`. All words must match, so
/// the brackets add nothing. Any other `OR` stays, and is refused later.
pub(crate) fn without_brackets(query: &str) -> String {
    let mut is_quoted = false;
    let words: Vec<&str> = query
        .split(|character| {
            is_quoted ^= character == '"';
            character == ' ' && !is_quoted
        })
        .collect();
    let kept = words.iter().enumerate().filter_map(|(index, &word)| {
        let joins_alternatives = || {
            let before = alternative(words.get(index.checked_sub(1)?)?)?.0;
            Some(before == alternative(words.get(index + 1)?)?.0)
        };
        match word {
            "" | "(" | ")" => None,
            "OR" if joins_alternatives() == Some(true) => None,
            _ => Some(alternative(word).map_or(word, |(_, bare)| bare)),
        }
    });
    kept.collect::<Vec<_>>().join(" ")
}

/// The qualifier that `word` has, and the word without its brackets.
fn alternative(word: &str) -> Option<(&'static str, &str)> {
    let bare = word.trim_matches(['(', ')']);
    ALTERNATIVES.into_iter().find(|name| bare.starts_with(name)).map(|name| (name, bare))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_that_change_nothing_go() {
        for (given, plain) in [
            ("( crash ) label:bug", "crash label:bug"),
            ("( a ) (repo:x/y OR repo:x/z) type:pr", "a repo:x/y repo:x/z type:pr"),
            (r#"( "a ( b" main() )"#, r#""a ( b" main()"#),
            ("( a OR b ) repo:x/y OR in:title", "a OR b repo:x/y OR in:title"),
        ] {
            assert_eq!(without_brackets(given), plain);
        }
    }
}
