//! Files that Git LFS keeps outside the repository. They can be downloaded, never uploaded.

use std::pin::Pin;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncRead;

use crate::GitError;

/// What a pointer file says.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LfsObject {
    pub oid: LfsId,
    pub size: u64,
}

impl LfsObject {
    /// GitHub's limit for one request, and the size of its client's batches.
    pub const MAX_BATCH: usize = 100;
    /// Git LFS takes no larger file for a pointer.
    pub const MAX_POINTER_BYTES: u64 = 1023;

    pub fn is_pointer(content: &[u8]) -> bool {
        content.len() as u64 <= Self::MAX_POINTER_BYTES
            && content.starts_with(b"version https://git-lfs.github.com/spec/")
    }
}

/// The SHA-256 of a file, in lower-case hex.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LfsId(String);

impl LfsId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for LfsId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let is_hex = text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        if is_hex && text.len() == 64 { Ok(Self(text)) } else { Err("expected a SHA-256 in hex") }
    }
}

/// GitHub's leave to download one file. Its address is a credential, and stays in the gateway.
#[async_trait]
pub trait LfsDownload: Send + Sync {
    async fn open(&self) -> Result<Pin<Box<dyn AsyncRead + Send + Sync>>, GitError>;
}
