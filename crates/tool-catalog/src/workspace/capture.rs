use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
};

use novo_workspaces::{Cut, Redactor};
use tokio::io::AsyncWrite;

const HEAD_BYTES: usize = 512 << 10;
const TAIL_BYTES: usize = 64 << 10;

/// Keeps the start and the end of a stream of any length.
#[derive(Default)]
pub(super) struct Capture {
    kept: Vec<u8>,
    /// How many bytes are missing after the head.
    dropped: usize,
}

impl Capture {
    pub(super) fn into_text(mut self, redactor: &Redactor, was_killed: bool) -> String {
        if self.dropped == 0 {
            return redactor.text(self.kept, Cut { start: false, end: was_killed });
        }
        let tail =
            redactor.text(self.kept.split_off(HEAD_BYTES), Cut { start: true, end: was_killed });
        let head = redactor.text(self.kept, Cut { start: false, end: true });
        format!("{head}\n[{} bytes were not kept]\n{tail}", self.dropped)
    }
}

impl AsyncWrite for Capture {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.kept.extend_from_slice(bytes);
        // Waiting for a second tail's worth keeps the copying linear.
        if self.kept.len() > HEAD_BYTES + 2 * TAIL_BYTES {
            let middle = HEAD_BYTES..self.kept.len() - TAIL_BYTES;
            self.dropped += middle.len();
            self.kept.drain(middle);
        }
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
