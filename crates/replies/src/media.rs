use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An image, a sound or a file that a tool returned beside its text. It cannot be fenced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Media {
    pub r#type: MediaType,
    pub mime_type: String,
    /// In base64.
    pub data: String,
    /// What the server calls a `resource`.
    pub uri: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MediaType {
    Image,
    Audio,
    Resource,
}

impl Media {
    /// Of all the `data` in one result.
    pub const MAX_MEDIA_BYTES: usize = 5 * 1024 * 1024;

    pub fn bytes_of(media: &[Self]) -> usize {
        media.iter().map(|each| each.data.len()).sum()
    }
}
