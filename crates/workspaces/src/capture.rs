use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
};

use tokio::io::AsyncWrite;

use crate::{Cut, Redactor};

/// Keeps the start and the end of a command's output, however long it is.
pub struct Capture {
    head_bytes: usize,
    tail_bytes: usize,
    kept: Vec<u8>,
    /// How many bytes are missing after the head.
    dropped: usize,
}

impl Capture {
    pub fn new(head_bytes: usize, tail_bytes: usize) -> Self {
        Self { head_bytes, tail_bytes, kept: Vec::new(), dropped: 0 }
    }

    /// The start of the output, byte for byte.
    pub fn head(&self) -> &[u8] {
        &self.kept[..self.kept.len().min(self.head_bytes)]
    }

    /// The start and the end of the output as text, with secrets hidden.
    pub fn into_text(mut self, redactor: &Redactor, was_killed: bool) -> String {
        if self.dropped == 0 {
            return redactor.text(self.kept, Cut { start: false, end: was_killed });
        }
        let tail = self.kept.split_off(self.head_bytes);
        let tail = redactor.text(tail, Cut { start: true, end: was_killed });
        let head = redactor.text(self.kept, Cut::END);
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
        if self.kept.len() > self.head_bytes + 2 * self.tail_bytes {
            let middle = self.head_bytes..self.kept.len() - self.tail_bytes;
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

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test]
    async fn a_secret_is_hidden_where_the_capture_cuts_through_it() {
        let secret = "QWERTYUIOPASDFGHJKLZXCVBNM";
        let mut capture = Capture::new(512 << 10, 64 << 10);
        capture.write_all(format!("{secret}.").repeat(40_000).as_bytes()).await.unwrap();
        let text = capture.into_text(&Redactor::new([&secret.into()]), false);
        assert!(text.contains("bytes were not kept") && text.len() < 700_000);
        assert!(text.split(|c: char| !c.is_uppercase()).all(|shown| shown.len() < 4));
    }
}
