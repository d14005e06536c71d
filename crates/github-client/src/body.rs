//! Reads a reply's body, with the limit applied to what it decodes to.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::Body;

use crate::transport::SendError;

/// Above GitHub's largest JSON replies, and enough for any file that a model could use.
pub(crate) const MAX_BODY_BYTES: usize = 24 << 20;
/// How much of the end of a log is kept. The failure is nearly always there.
const LOG_TAIL_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overflow {
    Refuse,
    KeepTail,
}

/// The decoded bytes. They are copied, so that keeping them keeps no connection's buffer alive.
struct Kept {
    bytes: Vec<u8>,
    overflow: Overflow,
}

impl Kept {
    fn drop_head(&mut self) {
        if self.overflow == Overflow::KeepTail {
            self.bytes.drain(..self.bytes.len().saturating_sub(LOG_TAIL_BYTES));
        }
    }
}

impl Write for Kept {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.extend_from_slice(chunk);
        // At twice the size, so that each byte is moved once.
        if self.bytes.len() > 2 * LOG_TAIL_BYTES {
            self.drop_head();
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) async fn read(
    body: impl Body<Data = Bytes> + Unpin,
    is_gzip: bool,
    overflow: Overflow,
) -> Result<Bytes, SendError> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    let mut kept = Kept { bytes: Vec::with_capacity(announced.min(LOG_TAIL_BYTES)), overflow };
    // A 304 may name an encoding, and has no body.
    if is_gzip && !body.is_end_stream() {
        let mut decoder = Box::new(MultiGzDecoder::new(&mut kept));
        copy(body, &mut decoder).await?;
        decoder.try_finish().map_err(|error| unwritten(&error))?;
    } else {
        copy(body, &mut kept).await?;
    }
    kept.drop_head();
    Ok(kept.bytes.into_boxed_slice().into())
}

async fn copy(
    mut body: impl Body<Data = Bytes> + Unpin,
    to: &mut impl Write,
) -> Result<(), SendError> {
    while let Some(frame) = body.frame().await {
        let chunk = frame.map_err(|_| SendError::Dropped)?.into_data().unwrap_or_default();
        to.write_all(&chunk).map_err(|error| unwritten(&error))?;
    }
    Ok(())
}

fn unwritten(error: &io::Error) -> SendError {
    match error.kind() {
        io::ErrorKind::FileTooLarge => SendError::TooLarge,
        _ => SendError::Undecodable,
    }
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, write::GzEncoder};
    use http_body_util::Full;

    use super::*;

    fn gzip(text: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    async fn decode(body: Vec<u8>) -> Result<Bytes, SendError> {
        read(Full::new(Bytes::from(body)), true, Overflow::Refuse).await
    }

    #[tokio::test]
    async fn the_limit_applies_to_the_decoded_body() {
        let whole = gzip(&vec![b' '; 1 << 20]).repeat(MAX_BODY_BYTES >> 20);
        assert!(whole.len() < 1 << 20);
        assert_eq!(decode(whole.clone()).await.unwrap().len(), MAX_BODY_BYTES);
        assert_eq!(decode([whole, gzip(b" ")].concat()).await, Err(SendError::TooLarge));
    }

    #[tokio::test]
    async fn a_cut_or_false_encoding_is_no_reply_but_an_empty_body_is() {
        let whole = gzip(b"[1, 2, 3]");
        for length in 1..whole.len() {
            assert_eq!(decode(whole[..length].into()).await, Err(SendError::Undecodable));
        }
        assert_eq!(decode(b"[1, 2, 3] as it is".into()).await, Err(SendError::Undecodable));
        assert_eq!(decode(Vec::new()).await.unwrap(), "");
    }
}
