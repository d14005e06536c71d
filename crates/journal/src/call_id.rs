use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 256;

/// The caller's name for one tool call, unique in its thread.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CallId(Arc<str>);

impl CallId {
    /// An id for a call that came without one.
    pub fn derived(bytes: [u8; 16]) -> Self {
        Self(format!("call_{:032x}", u128::from_be_bytes(bytes)).into())
    }

    /// The bytes from which [`derived`](Self::derived) makes this very id, if there are any.
    pub fn derived_from(&self) -> Option<[u8; 16]> {
        let digits = self.0.strip_prefix("call_").filter(|digits| digits.len() == 32)?;
        let is_hex = digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        u128::from_str_radix(digits, 16).ok().filter(|_| is_hex).map(u128::to_be_bytes)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for CallId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !(1..=MAX_BYTES).contains(&text.len()) || text.contains(char::is_control) {
            return Err(format!("a call id is one line of 1 to {MAX_BYTES} bytes"));
        }
        Ok(Self(text.into()))
    }
}

impl TryFrom<String> for CallId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

novo_primitives::string_schema!(CallId, {"type": "string", "minLength": 1, "maxLength": MAX_BYTES});
