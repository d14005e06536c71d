//! Text in the character set that its media type names.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use http::header;
use mime::Mime;

use crate::HttpReply;

/// The character set that a media type names.
pub(crate) fn named_by(media_type: &Mime) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

impl HttpReply {
    pub(crate) fn media_type(&self) -> Option<Mime> {
        self.headers.get(header::CONTENT_TYPE)?.to_str().ok()?.parse().ok()
    }

    /// The body as text, unless it is binary. A byte order mark outranks the media type.
    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        let media_type = self.media_type();
        let is_textual = media_type.as_ref().is_some_and(|kind| {
            let syntax = kind.suffix().unwrap_or(kind.subtype());
            kind.type_() == mime::TEXT || syntax == mime::JSON || syntax == mime::XML
        });
        let is_utf8 = str::from_utf8(&self.body)
            .err()
            .is_none_or(|error| self.cut_short.is_some() && error.error_len().is_none());
        let named = media_type.as_ref().and_then(named_by);
        // Frameworks add a charset to images too.
        let encoding = match (is_textual, is_utf8) {
            (_, true) => named.unwrap_or(UTF_8),
            (true, false) => named.or_else(|| declared_in_xml(&self.body)).unwrap_or(WINDOWS_1252),
            (false, false) => named.filter(|named| *named != UTF_8 && !self.body.contains(&0))?,
        };
        Some(encoding.decode(&self.body).0)
    }
}

fn declared_in_xml(body: &[u8]) -> Option<&'static Encoding> {
    let declaration = body.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, after) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    Encoding::for_label_no_replacement(after.split(['"', '\'']).nth(1)?.as_bytes())
}
