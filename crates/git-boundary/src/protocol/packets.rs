//! Git's framing: each packet starts with its length in four hex digits.

use std::fmt::Display;

use novo_replies::visible;

use crate::CommitSha;

pub const FLUSH: &str = "0000";
pub const PREFIX_BYTES: usize = 4;
pub(super) const DELIMITER: &str = "0001";
pub(super) const NO_OBJECT: &str = "0000000000000000000000000000000000000000";
const MAX_PACKET_BYTES: usize = 65_520;
/// Keeps a line that quotes a name or a message well within one packet.
pub(super) const MAX_TEXT_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the request is not in git's protocol: {0}")]
pub struct Malformed(pub &'static str);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Packet<'a> {
    /// Without its line break.
    Line(&'a str),
    Delimiter,
    Flush,
}

/// How many bytes follow a packet's prefix. None for a flush or a delimiter.
pub fn content_bytes(prefix: [u8; PREFIX_BYTES]) -> Result<Option<usize>, Malformed> {
    let length = prefix.iter().try_fold(0, |length: usize, digit| {
        Some(length * 16 + char::from(*digit).to_digit(16)? as usize)
    });
    match length {
        Some(0 | 1) => Ok(None),
        Some(length @ PREFIX_BYTES..=MAX_PACKET_BYTES) => Ok(Some(length - PREFIX_BYTES)),
        _ => Err(Malformed("a packet has no possible length")),
    }
}

/// Takes the next packet from `bytes`. None at their end.
pub(super) fn next<'a>(bytes: &mut &'a [u8]) -> Result<Option<Packet<'a>>, Malformed> {
    const CUT: Malformed = Malformed("it ends inside a packet");
    if bytes.is_empty() {
        return Ok(None);
    }
    let (prefix, rest) = bytes.split_first_chunk::<PREFIX_BYTES>().ok_or(CUT)?;
    let Some(length) = content_bytes(*prefix)? else {
        *bytes = rest;
        let is_flush = prefix == FLUSH.as_bytes();
        return Ok(Some(if is_flush { Packet::Flush } else { Packet::Delimiter }));
    };
    let (content, rest) = rest.split_at_checked(length).ok_or(CUT)?;
    *bytes = rest;
    let text = str::from_utf8(content).ok().filter(|text| text.len() <= MAX_TEXT_BYTES);
    let text = text.ok_or(Malformed("a line is too long, or not UTF-8"))?;
    Ok(Some(Packet::Line(text.strip_suffix('\n').unwrap_or(text))))
}

pub(super) fn object_id(text: &str) -> Result<CommitSha, Malformed> {
    text.parse().map_err(|_| Malformed("an object id is not 40 hex digits"))
}

/// Text that can stand in a line as one field.
pub(super) fn word(text: &str) -> Result<&str, Malformed> {
    let is_word = !text.is_empty() && !text.contains(|c: char| c.is_ascii_control() || c == ' ');
    is_word.then_some(text).ok_or(Malformed("a name is empty, or has a space or a control code"))
}

pub(super) fn packet(content: &str) -> String {
    format!("{:04x}{content}", PREFIX_BYTES + content.len())
}

pub(super) fn line(text: impl Display) -> String {
    packet(&format!("{text}\n"))
}

/// Ends a fetch. Git prints it as `remote error`.
pub fn error(message: &str) -> String {
    line(format_args!("ERR novo: {}", visible(message, MAX_TEXT_BYTES)))
}

/// A line on the side band, which git prints after `remote:`.
pub fn remark(message: &str) -> String {
    line(format_args!("\x02novo: {}", visible(message, MAX_TEXT_BYTES)))
}

/// Nothing, on the side band. It keeps proxies from taking a long wait for a dead connection.
pub fn keep_alive() -> String {
    packet("\x01")
}
