//! Path patterns and percent-encoding.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PATH: &AsciiSet = &SEGMENT.remove(b'/');

pub(crate) fn encode_segment(text: &str) -> String {
    utf8_percent_encode(text, SEGMENT).to_string()
}

pub(crate) fn encode_path(text: &str) -> String {
    utf8_percent_encode(text, PATH).to_string()
}

/// The decoded text under each `*` (one segment) and `**` (any number), if the path matches.
pub(crate) fn match_path(pattern: &str, path: &str) -> Option<Vec<String>> {
    let segments: Vec<_> = path.split('/').collect();
    capture(&pattern.split('/').collect::<Vec<_>>(), &segments)
}

fn capture(pattern: &[&str], segments: &[&str]) -> Option<Vec<String>> {
    let Some((&wanted, pattern)) = pattern.split_first() else {
        return segments.is_empty().then(Vec::new);
    };
    let taking = |count: usize| {
        let mut captures = capture(pattern, &segments[count..])?;
        captures
            .insert(0, percent_decode_str(&segments[..count].join("/")).decode_utf8_lossy().into());
        Some(captures)
    };
    match (wanted, segments.first()) {
        ("**", _) => (0..=segments.len()).find_map(taking),
        ("*", Some(segment)) if !segment.is_empty() => taking(1),
        (_, Some(&segment)) if segment == wanted => capture(pattern, &segments[1..]),
        _ => None,
    }
}
