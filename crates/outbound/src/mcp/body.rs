//! A reply's bytes, piece by piece, without the compression that a proxy may have added unasked.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, header};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use novo_adapters::{Failure, MAX_REPLY_BYTES};

use crate::client::{lost, too_large};

pub(super) struct Body {
    incoming: Incoming,
    coding: Coding,
}

enum Coding {
    Identity,
    Gzip(Box<MultiGzDecoder<Inflated>>),
    Deflate(Box<ZlibDecoder<Inflated>>),
    Unknown,
}

/// What one piece grows into.
#[derive(Default)]
struct Inflated(Vec<u8>);

impl Write for Inflated {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() > MAX_REPLY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Body {
    pub(super) fn new(headers: &HeaderMap, incoming: Incoming) -> Self {
        let name = headers.get(header::CONTENT_ENCODING).map(http::HeaderValue::as_bytes);
        let coding = match &name.unwrap_or_default().to_ascii_lowercase()[..] {
            b"" | b"identity" => Coding::Identity,
            b"gzip" | b"x-gzip" => Coding::Gzip(MultiGzDecoder::new(Inflated::default()).into()),
            b"deflate" => Coding::Deflate(ZlibDecoder::new(Inflated::default()).into()),
            _ => Coding::Unknown,
        };
        Self { incoming, coding }
    }

    pub(super) async fn next_piece(&mut self) -> Result<Option<Bytes>, Failure> {
        let Some(frame) = self.incoming.frame().await else { return Ok(None) };
        let piece = frame.map_err(|error| lost(&error))?.into_data().unwrap_or_default();
        let inflated = match &mut self.coding {
            Coding::Identity => return Ok(Some(piece)),
            Coding::Gzip(gzip) => inflate(gzip, &piece).map(|()| gzip.get_mut()),
            Coding::Deflate(zlib) => inflate(zlib, &piece).map(|()| zlib.get_mut()),
            Coding::Unknown => {
                let cause = "its reply has a `Content-Encoding` other than gzip or deflate";
                return Err(Failure::Uncertain(cause.into()));
            }
        };
        match inflated {
            Ok(Inflated(bytes)) => Ok(Some(std::mem::take(bytes).into())),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                Err(too_large(MAX_REPLY_BYTES))
            }
            Err(error) => Err(lost(&error)),
        }
    }

    pub(super) async fn whole(mut self) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while let Some(piece) = self.next_piece().await? {
            if bytes.len() + piece.len() > MAX_REPLY_BYTES {
                return Err(too_large(MAX_REPLY_BYTES));
            }
            bytes.extend_from_slice(&piece);
        }
        Ok(bytes)
    }
}

fn inflate(decoder: &mut impl Write, piece: &[u8]) -> io::Result<()> {
    decoder.write_all(piece)?;
    decoder.flush()
}
