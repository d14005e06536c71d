//! A file that has been gone through once, so that each piece of it costs only its own length.

use base64::prelude::*;
use bytes::Bytes;
use serde_json::{Value, json};

use super::{Item, as_text, blob_sha};
use crate::github::arguments::Encoding;

const BLOCK_BYTES: usize = 16 << 10;

pub(super) struct OpenFile {
    /// As the output shows it.
    pub(super) item: Value,
    pub(super) path: String,
    pub(super) sha: String,
    pub(super) size: usize,
    /// Whether the content's id is not `sha`.
    pub(super) has_other_id: bool,
    pub(super) content: Content,
}

pub(super) enum Content {
    Text(Numbered),
    Base64(String),
    Binary,
    TooLarge,
}

/// A text whose lines are found without reading all that comes before them.
pub(super) struct Numbered {
    text: String,
    /// How many line breaks lie before each block.
    breaks: Vec<usize>,
}

impl OpenFile {
    pub(super) fn new(item: &Item<'_>, bytes: Option<Bytes>, encoding: Encoding) -> Self {
        let has_other_id = bytes.as_ref().is_some_and(|bytes| blob_sha(bytes) != *item.sha);
        let content = match bytes {
            None => Content::TooLarge,
            Some(bytes) if encoding == Encoding::Base64 => {
                Content::Base64(BASE64_STANDARD.encode(bytes))
            }
            Some(bytes) => {
                as_text(&bytes).map_or(Content::Binary, |text| Content::Text(Numbered::new(text)))
            }
        };
        let (path, sha) = (String::from(&*item.path), String::from(&*item.sha));
        Self { item: json!(item), path, sha, size: item.size, has_other_id, content }
    }
}

impl Content {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(Numbered { text, .. }) | Self::Base64(text) => text.len(),
            Self::Binary | Self::TooLarge => 0,
        }
    }
}

impl Numbered {
    fn new(text: &str) -> Self {
        let mut breaks = vec![0];
        for (index, block) in text.as_bytes().as_chunks::<BLOCK_BYTES>().0.iter().enumerate() {
            breaks.push(breaks[index] + count_breaks(block));
        }
        Self { text: text.into(), breaks }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn lines(&self) -> usize {
        self.breaks_before(self.text.len()) + usize::from(ends_within_a_line(&self.text))
    }

    pub(super) fn breaks_before(&self, byte: usize) -> usize {
        let block = byte / BLOCK_BYTES;
        self.breaks[block] + count_breaks(&self.text.as_bytes()[block * BLOCK_BYTES..byte])
    }

    /// How many bytes the first `lines` take.
    pub(super) fn length(&self, lines: usize) -> usize {
        let Some(block) = self.breaks.partition_point(|&before| before < lines).checked_sub(1)
        else {
            return 0;
        };
        let start = block * BLOCK_BYTES;
        let mut breaks = memchr::memchr_iter(b'\n', &self.text.as_bytes()[start..]);
        breaks.nth(lines - self.breaks[block] - 1).map_or(self.text.len(), |at| start + at + 1)
    }
}

pub(super) fn line_count(text: &str) -> usize {
    count_breaks(text.as_bytes()) + usize::from(ends_within_a_line(text))
}

fn count_breaks(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

fn ends_within_a_line(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_found_where_counting_from_the_start_finds_them() {
        let line = |bytes: usize| "x".repeat(bytes - 1) + "\n";
        let mixed = [1, BLOCK_BYTES - 1, 1, 3 * BLOCK_BYTES, 7, 1].map(line).concat() + "é";
        for text in [String::new(), line(BLOCK_BYTES).repeat(2), line(999).repeat(60), mixed] {
            let (numbered, mut length) = (Numbered::new(&text), 0);
            assert_eq!(numbered.lines(), text.lines().count());
            for (index, line) in text.split_inclusive('\n').enumerate() {
                assert_eq!(numbered.length(index), length);
                assert_eq!(numbered.breaks_before(length), index);
                length += line.len();
            }
            assert_eq!(numbered.length(numbered.lines()), text.len());
        }
    }
}
