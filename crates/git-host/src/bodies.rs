//! Bodies as streams, in both directions.

use std::{io, io::Write as _, pin::Pin};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, StatusCode, header::CONTENT_ENCODING},
};
use flate2::write::GzDecoder;
use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncRead, DuplexStream};
use tokio_util::io::{ReaderStream, StreamReader};

use crate::failure::Failure;

pub(crate) const CHUNK_BYTES: usize = 128 << 10;
/// Gzip can grow a thousandfold, so it is unpacked in slices this small.
const SLICE_BYTES: usize = 256;

pub(crate) type Reader = Pin<Box<dyn AsyncRead + Send>>;

/// A request's body, without its `Content-Encoding`.
pub(crate) fn decoded(headers: &HeaderMap, body: Body) -> Result<Reader, Failure> {
    let chunks = body.into_data_stream().map_err(io::Error::other);
    match headers.get(CONTENT_ENCODING).map(axum::http::HeaderValue::as_bytes) {
        None | Some(b"identity") => Ok(Box::pin(StreamReader::new(chunks))),
        Some(b"gzip" | b"x-gzip") => Ok(Box::pin(StreamReader::new(gunzip(chunks)))),
        Some(_) => {
            Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send it plain or as gzip"))
        }
    }
}

fn gunzip(chunks: impl Stream<Item = io::Result<Bytes>>) -> impl Stream<Item = io::Result<Bytes>> {
    let slices = chunks.map_ok(|mut chunk: Bytes| {
        stream::iter(std::iter::from_fn(move || {
            let length = chunk.len().min(SLICE_BYTES);
            (length > 0).then(|| io::Result::Ok(Some(chunk.split_to(length))))
        }))
    });
    let mut decoder = GzDecoder::new(Vec::new());
    slices.try_flatten().chain(stream::iter([Ok(None)])).map(move |slice| {
        match slice? {
            Some(slice) => decoder.write_all(&slice)?,
            None => decoder.try_finish()?,
        }
        Ok(std::mem::take(decoder.get_mut()).into())
    })
}

/// A reply's body that `write` makes as the client takes it. If the client leaves, that is dropped.
pub(crate) fn written_by<F: Future<Output = ()> + Send + 'static>(
    write: impl FnOnce(DuplexStream) -> F,
) -> Body {
    let (reader, writer) = tokio::io::duplex(CHUNK_BYTES);
    let writing = write(writer).into_stream().filter_map(|()| std::future::ready(None));
    Body::from_stream(stream::select(ReaderStream::with_capacity(reader, CHUNK_BYTES), writing))
}
