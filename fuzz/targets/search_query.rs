//! Outside its quotes, a rewritten query has no operator, bracket or qualifier of the caller's choice.

#![no_main]

#[path = "../../crates/tool-catalog/src/github/tools/search/query.rs"]
#[expect(dead_code, reason = "the file also serves the tools")]
mod query;

const QUALIFIERS: [&str; 2] = ["label", "is"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(query) = query::Query::parse(text, &QUALIFIERS) else { return };
    let written = query.to_string();
    assert!(written.matches('"').count() % 2 == 0);
    assert!(!written.contains(|c: char| c == '\\' || c.is_control()));
    for word in written.split('"').step_by(2).flat_map(str::split_whitespace) {
        let name = word.split_once(':').map(|(name, _)| name.trim_start_matches('-'));
        assert!(name.is_none_or(|name| QUALIFIERS.contains(&name)), "{written}");
        assert!(
            !["AND", "OR", "NOT", "-"].contains(&word) && !word.contains(['(', ')']),
            "{written}"
        );
    }
});
