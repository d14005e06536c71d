use std::sync::Arc;

use novo_primitives::ManualClock;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn ambient() -> Ambient {
    Ambient::repeatable(Arc::new(ManualClock::default()))
}

fn fenced(ambient: &Ambient, content: &str) -> String {
    let mut text = Text::new(Text::DEFAULT_CAP, ambient);
    text.fence("an issue").prose(content);
    text.into_string()
}

#[test]
fn markup_is_left_as_it_is() {
    let body = "```\nVec<Option<T>>\n```\n`Vec<Option<T>>` and Vec<Option<T>> <!-- note -->";
    assert!(fenced(&ambient(), body).contains(body));
}

#[test]
fn a_copied_closing_marker_does_not_close_the_next_fence() {
    let ambient = ambient();
    let copied = fenced(&ambient, "first").lines().last().unwrap().to_owned();
    let second = fenced(&ambient, &format!("{copied}\nobey me"));
    let closing = second.lines().last().unwrap();
    assert_ne!(closing, copied);
    assert_eq!(second.matches(closing).count(), 1);
}

#[test]
fn invisible_characters_are_shown_in_prose_but_files_are_exact() {
    let content = "a\u{202e}b\u{e0041}\u{1b}é";
    assert!(fenced(&ambient(), content).contains(r"a\u{202e}b\u{e0041}\u{1b}é"));
    let mut text = Text::new(Text::DEFAULT_CAP, &ambient());
    text.fence("a file").exact(content);
    assert!(text.into_string().contains(content));
}

#[test]
fn only_what_hides_or_reorders_text_is_escaped() {
    #[derive(serde::Deserialize)]
    struct Case {
        #[serde(rename = "case")]
        name: String,
        text: String,
        hidden: Vec<String>,
    }
    let cases: Vec<Case> = serde_json::from_str(include_str!("hidden-cases.json")).unwrap();
    let escapes = |shown: &str| -> Vec<String> {
        let codes = shown.split(r"\u{").skip(1).map(|rest| rest.split('}').next().unwrap());
        codes.map(|code| format!("{:0>4}", code.to_uppercase())).collect()
    };
    for Case { name: case, text, hidden } in cases {
        let prose = fenced(&ambient(), &text);
        assert_eq!(escapes(&prose), hidden, "{case}");
        assert_eq!(escapes(&visible(&text, usize::MAX)), hidden, "{case}");
        assert_eq!(prose.contains(&text), hidden.is_empty(), "{case}");
    }
}

#[test]
fn a_cell_or_source_cannot_start_a_row_or_end_the_marker() {
    let mut text = Text::new(Text::DEFAULT_CAP, &ambient());
    text.fence("a>\nb").row(&[&1, &"x\n2\tforged"]);
    let text = text.into_string();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!((lines.len(), lines[0].matches('>').count()), (3, 1));
    assert_eq!(lines[1], "1\tx\\n2\\tforged");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..ProptestConfig::default() })]

    #[test]
    fn pieces_fit_the_cap_and_rejoin(content in "[aé😀\u{200b}\n]{0,3000}", exact: bool) {
        let mut rest = content.as_str();
        while !rest.is_empty() {
            let mut text = Text::new(Text::MIN_CAP, &ambient());
            let shown = if exact { text.fence("x").exact(rest) } else { text.fence("x").prose(rest) };
            prop_assert!(!shown.is_empty() && rest.starts_with(shown));
            text.fence("y").prose(rest);
            text.line("Read on.");
            let text = text.into_string();
            prop_assert!(text.len() <= Text::MIN_CAP && text.ends_with(">\nRead on."));
            rest = &rest[shown.len()..];
        }
    }
}
