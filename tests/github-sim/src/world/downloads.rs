//! Short-lived links on the download host, which need no credential.

use std::collections::HashMap;

use bytes::Bytes;

use super::World;
use crate::{
    crypto::random_text,
    http::{Outcome, Reply},
};

const LINK_LIFETIME_SECONDS: i64 = 60;

/// By path, each with its expiry.
#[derive(Default)]
pub(crate) struct Downloads(HashMap<String, (i64, Reply)>);

impl World {
    /// Returns the URL, whose path starts with `folder`.
    pub(crate) fn offer(&mut self, folder: &str, content_type: &str, content: Bytes) -> String {
        let (path, now) = (format!("/{folder}/{}", random_text(32)), self.now());
        let url = format!("{}{path}", self.urls.downloads);
        let reply = Reply::bytes(200, content_type, content);
        self.downloads.0.retain(|_, (expiry, _)| *expiry > now);
        self.downloads.0.insert(path, (now + LINK_LIFETIME_SECONDS, reply));
        url
    }

    pub(crate) fn redirect_to(
        &mut self,
        folder: &str,
        content_type: &str,
        content: Bytes,
    ) -> Reply {
        Reply::empty(302).header("location", self.offer(folder, content_type, content))
    }

    pub(crate) fn download(&self, path: &str) -> Outcome {
        let live = self.downloads.0.get(path).filter(|(expiry, _)| *expiry > self.now());
        live.map(|(_, reply)| reply.clone()).ok_or_else(|| Reply::empty(403))
    }
}
