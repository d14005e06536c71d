//! Replacing text in a file, whichever line ends the file and the model use.

use std::{borrow::Cow, ops::Range};

use super::{EditFile, input::MAX_FILE_BYTES};

const NOT_FOUND: &str =
    "oldText is not in it. Read the file and copy the text exactly, with its spaces";
const ENDS_IN_CR: &str =
    "oldText is not in it. The file's lines end in a lone CR, so write each line break as \\r";
const AMBIGUOUS: &str =
    "oldText occurs more than once. Include more of its surroundings, or set replaceAll";

/// The edited text, and how many places changed.
///
/// A line break in `oldText` matches LF and CRLF alike, and those in `newText` become CRLF where
/// the file has CRLF. An edit that is about the line ends themselves is taken byte for byte.
pub(super) fn replace(before: &str, edit: &EditFile) -> Result<(String, usize), String> {
    let (old_with_lf, new_with_lf) = (with_lf(&edit.old_text), with_lf(&edit.new_text));
    let is_literal = old_with_lf == new_with_lf || edit.old_text.ends_with('\r');
    let (mut places, mut is_ambiguous) = if is_literal {
        find(before, &edit.old_text)
    } else {
        find_with_any_line_ends(before, &old_with_lf)
    };
    if is_ambiguous && !edit.replace_all {
        // In a file with both kinds of line end, those of `oldText` may single one place out.
        (places, is_ambiguous) = find(before, &edit.old_text);
        if is_ambiguous || places.is_empty() || !has_mixed_line_ends(before) {
            return Err(AMBIGUOUS.into());
        }
    }
    if places.is_empty() {
        let has_lone_crs = before.contains('\r') && !before.contains('\n');
        let is_the_cause = has_lone_crs && edit.old_text.contains('\n');
        return Err(if is_the_cause { ENDS_IN_CR } else { NOT_FOUND }.into());
    }

    let new_with_crlf = new_with_lf.replace('\n', "\r\n");
    let mut line_ends = LineEnds::of(before);
    let (mut after, mut copied) = (String::with_capacity(before.len()), 0);
    for place in &places {
        let new_text = if is_literal {
            &edit.new_text
        } else if line_ends.is_crlf_at(place.start) {
            &new_with_crlf
        } else if before[place.clone()] == edit.old_text {
            &edit.new_text
        } else {
            &*new_with_lf
        };
        after.extend([&before[copied..place.start], new_text]);
        copied = place.end;
        if after.len() > MAX_FILE_BYTES {
            break;
        }
    }
    after.push_str(&before[copied..]);
    if after.len() > MAX_FILE_BYTES {
        return Err(format!("the result would be over {MAX_FILE_BYTES} bytes. Use the shell"));
    }
    Ok((after, places.len()))
}

fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

fn has_mixed_line_ends(text: &str) -> bool {
    (1..text.matches('\n').count()).contains(&text.matches("\r\n").count())
}

/// Where `wanted` occurs, and whether it does more than once, counting occurrences that overlap.
fn find(text: &str, wanted: &str) -> (Vec<Range<usize>>, bool) {
    let places = text.match_indices(wanted).map(|(start, _)| start..start + wanted.len());
    (places.collect(), text.find(wanted) != text.rfind(wanted))
}

/// As [`find`], for a `wanted` whose line ends are LF. No place parts a CR from its LF.
fn find_with_any_line_ends(text: &str, wanted: &str) -> (Vec<Range<usize>>, bool) {
    let (mut places, is_ambiguous) = find(&with_lf(text), wanted);
    // Where each LF that lost its CR lies in the text that was searched.
    let shortened: Vec<_> =
        text.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
    let in_text = |offset| offset + shortened.partition_point(|&at| at < offset);
    for place in &mut places {
        *place = in_text(place.start)..in_text(place.end);
    }
    (places, is_ambiguous)
}

/// Says how the lines of a text end, for offsets that are asked about in order.
struct LineEnds<'a> {
    text: &'a str,
    /// The offset of the LF that decided the last answer.
    line_feed: Option<usize>,
    last_line_feed: Option<usize>,
}

impl<'a> LineEnds<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, line_feed: text.find('\n'), last_line_feed: text.rfind('\n') }
    }

    /// A last line that has no end goes by the line before it.
    fn is_crlf_at(&mut self, offset: usize) -> bool {
        if self.last_line_feed < Some(offset) {
            self.line_feed = self.last_line_feed;
        } else if self.line_feed < Some(offset) {
            self.line_feed = self.text[offset..].find('\n').map(|distance| offset + distance);
        }
        self.line_feed.is_some_and(|at| self.text[..at].ends_with('\r'))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn edit(before: &str, old: &str, new: &str, all: bool) -> Result<(String, usize), String> {
        let (path, old_text, new_text) = ("a".into(), old.into(), new.into());
        replace(before, &EditFile { path, old_text, new_text, replace_all: all })
    }

    #[test]
    fn an_edit_must_be_unambiguous() {
        assert_eq!(edit("a b\r\n", "b", "X", false), Ok(("a X\r\n".into(), 1)));
        assert_eq!(edit("b b", "b", "X", true), Ok(("X X".into(), 2)));
        assert!(edit("a", "b", "X", false).unwrap_err().contains("not in it"));
        assert!(edit("bbb", "bb", "X", false).unwrap_err().contains("more than once"));
        assert!(edit("a\r\nb a\r\nb", "a\nb", "X", false).unwrap_err().contains("more than once"));
    }

    #[test]
    fn a_file_keeps_its_line_ends_and_its_byte_order_mark() {
        for (before, old, new, after) in [
            ("one\r\ntwo\r\n", "one\ntwo", "1\n2", "1\r\n2\r\n"),
            ("one\r\ntwo\r\n", "one", "one\nmore", "one\r\nmore\r\ntwo\r\n"),
            ("one\r\ntwo", "two", "two\nthree", "one\r\ntwo\r\nthree"),
            ("one\r\ntwo\r\n", "\ntwo", "", "one\r\n"),
            ("one\r\ntwo\r\n", "one\r\ntwo", "one\r\n2\n3", "one\r\n2\r\n3\r\n"),
            ("one\ntwo\n", "one\r\ntwo", "1\r\n2", "1\n2\n"),
            ("\u{feff}one\r\ntwo", "one\n", "zero\none\n", "\u{feff}zero\r\none\r\ntwo"),
            ("a\nb\r\nc\n", "b", "b\nB", "a\nb\r\nB\r\nc\n"),
            ("a\nb a\r\nb", "a\r\nb", "X", "a\nb X"),
            ("GET\n", "GET", "GET\r\nHost", "GET\r\nHost\n"),
        ] {
            assert_eq!(edit(before, old, new, false), Ok((after.into(), 1)), "{before:?} {old:?}");
        }
    }

    #[test]
    fn line_ends_can_be_changed_on_purpose() {
        assert_eq!(edit("a\r\nb\r\n", "\r\n", "\n", true), Ok(("a\nb\n".into(), 2)));
        assert_eq!(edit("a\r\nb\r\n", "\r", "", true), Ok(("a\nb\n".into(), 2)));
        assert_eq!(edit("a\nb\n", "\n", "\r\n", true), Ok(("a\r\nb\r\n".into(), 2)));
    }

    #[test]
    fn lines_that_end_in_a_lone_cr_are_named_as_the_cause() {
        assert!(edit("a\rb\r", "a\nb", "X", false).unwrap_err().contains("lone CR"));
        assert_eq!(edit("a\rb\r", "a\rb", "X", false), Ok(("X\r".into(), 1)));
    }

    #[test]
    fn a_result_over_the_limit_is_refused() {
        let refusal = edit(&"a".repeat(1000), "a", &"b".repeat(MAX_FILE_BYTES / 2), true);
        assert!(refusal.unwrap_err().contains("would be over"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_crlf_file_is_edited_as_its_lf_twin_is(
            file in "[aé\n]{0,12}\n[aé]{0,2}", old in "[aé\n]{1,3}", new in "[b\n]{0,3}b", all: bool,
        ) {
            let with_crlf = |text: &str| text.replace('\n', "\r\n");
            let expected = edit(&file, &old, &new, all).ok().map(|(text, _)| with_crlf(&text));
            let edited = edit(&with_crlf(&file), &old, &new, all).ok().map(|(text, _)| text);
            prop_assert_eq!(edited, expected);
        }
    }
}
