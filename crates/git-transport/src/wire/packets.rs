//! Git's framing: each packet starts with its length in four hex digits.

use std::{fmt::Display, io, time::Duration};

use gix_packetline::{
    PacketLineRef,
    decode::{PacketLineOrWantedSize, hex_prefix},
};
use tokio::io::{AsyncRead, AsyncReadExt};

pub(super) const FLUSH: &str = "0000";
pub(super) const DELIMITER: &str = "0001";
const PREFIX_BYTES: usize = 4;
/// Past this, a new connection is quicker than waiting for the old one.
const END_TIMEOUT: Duration = Duration::from_millis(50);

/// The side bands, which share one stream by the first byte of each packet.
pub(super) const DATA: u8 = 1;
pub(super) const FATAL: u8 = 3;

pub(super) fn packet(line: impl Display) -> String {
    let line = line.to_string();
    format!("{:04x}{line}\n", PREFIX_BYTES + line.len() + 1)
}

pub(super) struct Packets<R> {
    source: R,
    buffer: Vec<u8>,
    stall: Duration,
}

impl<R: AsyncRead + Unpin> Packets<R> {
    pub(super) fn new(source: R, stall: Duration) -> Self {
        Self { source, buffer: Vec::new(), stall }
    }

    /// The next packet's content, or None at a flush. A stream that ends before one is an error.
    pub(super) async fn next(&mut self) -> io::Result<Option<&[u8]>> {
        let has_data = tokio::time::timeout(self.stall, self.fill()).await??;
        Ok(has_data.then_some(&self.buffer))
    }

    /// For a reply that is not made of packets.
    pub(super) fn into_source(self) -> R {
        self.source
    }

    /// Reads on to the stream's end, so that its connection can serve the next request.
    pub(super) async fn finish(mut self) {
        let _ = tokio::time::timeout(END_TIMEOUT, self.source.read(&mut [0])).await;
    }

    async fn fill(&mut self) -> io::Result<bool> {
        let mut prefix = [0; PREFIX_BYTES];
        self.source.read_exact(&mut prefix).await?;
        let length = match hex_prefix(&prefix) {
            Ok(PacketLineOrWantedSize::Wanted(length)) => length.into(),
            Ok(PacketLineOrWantedSize::Line(PacketLineRef::Flush)) => return Ok(false),
            Ok(PacketLineOrWantedSize::Line(_)) => 0,
            Err(_) => return Err(io::Error::other("its reply was not in git's protocol")),
        };
        self.buffer.resize(length, 0);
        self.source.read_exact(&mut self.buffer).await?;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    fn read_to_flush(stream: &[u8]) -> io::Result<Vec<String>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        runtime.block_on(async {
            let (mut packets, mut lines) =
                (Packets::new(stream, Duration::from_mins(1)), Vec::new());
            while let Some(line) = packets.next().await? {
                lines.push(String::from_utf8_lossy(line).trim_end_matches('\n').to_owned());
            }
            Ok(lines)
        })
    }

    #[test]
    fn a_page_of_html_or_an_impossible_length_is_refused() {
        for stream in ["<html>", "00030000", "ffffshort"] {
            assert!(read_to_flush(stream.as_bytes()).is_err(), "{stream}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn lines_come_back_whole_and_a_cut_stream_never_passes(
            lines in prop::collection::vec("[0a é]{0,20}", 0..5),
            cut in any::<prop::sample::Index>(),
        ) {
            let stream = lines.iter().map(packet).collect::<String>() + FLUSH;
            prop_assert_eq!(read_to_flush(stream.as_bytes()).unwrap(), lines);
            prop_assert!(read_to_flush(&stream.as_bytes()[..cut.index(stream.len())]).is_err());
        }
    }
}
