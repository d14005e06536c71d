//! Server-sent events, read as the HTML standard says: a line that means nothing is passed over.
//! The `sse-stream` crate gives up on the whole stream at such a line.

use std::{collections::VecDeque, mem::take, time::Duration};

use http::{HeaderMap, HeaderValue, header};
use novo_adapters::{Failure, MAX_REPLY_BYTES};

use super::{body::Body, message::BYTE_ORDER_MARK};
use crate::client::too_large;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Event {
    kind: Vec<u8>,
    pub(super) data: Vec<u8>,
    pub(super) id: Option<HeaderValue>,
    pub(super) retry: Option<Duration>,
}

impl Event {
    pub(super) fn is_message(&self) -> bool {
        matches!(&self.kind[..], b"" | b"message")
    }

    /// Whether it is the first word of a server of the HTTP+SSE transport.
    pub(super) fn is_endpoint(&self) -> bool {
        self.kind == b"endpoint"
    }
}

pub(super) fn is_stream(headers: &HeaderMap) -> bool {
    let content_type = headers.get(header::CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    let media_type = content_type.split(|&byte| byte == b';').next().unwrap_or_default();
    media_type.trim_ascii().eq_ignore_ascii_case(b"text/event-stream")
}

pub(super) struct Events {
    /// None once it has ended.
    body: Option<Body>,
    parser: Parser,
}

impl Events {
    pub(super) fn new(body: Body) -> Self {
        Self { body: Some(body), parser: Parser::default() }
    }

    pub(super) async fn next_event(&mut self) -> Result<Option<Event>, Failure> {
        while self.parser.ready.is_empty()
            && let Some(body) = &mut self.body
        {
            if let Some(piece) = body.next_piece().await? {
                self.parser.read(&piece);
            } else {
                self.body = None;
                self.parser.finish();
            }
            if self.is_over_limit() {
                return Err(too_large(MAX_REPLY_BYTES));
            }
        }
        Ok(self.parser.ready.pop_front())
    }

    pub(super) fn is_over_limit(&self) -> bool {
        let Parser { line, event, ready, .. } = &self.parser;
        line.len() + event.data.len() > MAX_REPLY_BYTES
            || ready.iter().any(|event| event.data.len() > MAX_REPLY_BYTES)
    }
}

#[derive(Default)]
struct Parser {
    line: Vec<u8>,
    is_after_return: bool,
    event: Event,
    ready: VecDeque<Event>,
}

impl Parser {
    fn read(&mut self, piece: &[u8]) {
        for part in piece.split_inclusive(|byte| b"\r\n".contains(byte)) {
            let follows_return =
                std::mem::replace(&mut self.is_after_return, part.ends_with(b"\r"));
            match part {
                b"\n" if follows_return => {}
                [rest @ .., b'\r' | b'\n'] => {
                    self.line.extend_from_slice(rest);
                    self.end_line();
                }
                _ => self.line.extend_from_slice(part),
            }
        }
    }

    /// A last event may be whole without its blank line. If it is not, it must be asked for again,
    /// so its id does not count.
    fn finish(&mut self) {
        if !self.line.is_empty() {
            self.end_line();
        }
        self.event.id = None;
        self.end_line();
    }

    fn end_line(&mut self) {
        let whole = take(&mut self.line);
        let line = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&whole);
        if line.is_empty() && self.event != Event::default() {
            self.ready.push_back(take(&mut self.event));
        }
        let mut parts = line.splitn(2, |&byte| byte == b':');
        let (name, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        match name {
            b"event" => value.clone_into(&mut self.event.kind),
            b"data" => {
                self.event.data.extend_from_slice(value);
                self.event.data.push(b'\n');
            }
            b"id" => self.event.id = HeaderValue::from_bytes(value).ok(),
            b"retry" => {
                let millis = str::from_utf8(value).ok().and_then(|text| text.parse().ok());
                self.event.retry = millis.map(Duration::from_millis).or(self.event.retry);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_reads_the_same_with_any_line_ending_and_wherever_it_is_cut() {
        let lines =
            "\u{feff}: hi|ping|x: y|id: 1|id: 7|retry: soon|retry:5|data: a|data|data:b||data: c||";
        let event = |data: &str| Event { data: data.into(), ..Event::default() };
        let (id, retry) = (Some(7.into()), Some(Duration::from_millis(5)));
        let expected = [Event { id, retry, ..event("a\n\nb\n") }, event("c\n")];
        for ending in ["\n", "\r\n", "\r"] {
            let stream = lines.replace('|', ending).into_bytes();
            for size in 1..=stream.len() {
                let mut parser = Parser::default();
                for piece in stream.chunks(size) {
                    parser.read(piece);
                }
                assert_eq!(parser.ready, expected, "{ending:?} in pieces of {size}");
            }
        }
    }
}
