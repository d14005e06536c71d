//! Field types that are checked as they are read.

use std::{ops::RangeInclusive, time::Duration};

use novo_primitives::{ExposeSecret, InvalidField, SecretString, string_schema};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use url::Url;

const MAX_URL_BYTES: usize = 2048;
/// Room for a private key or a service account's JSON.
const MAX_SECRET_BYTES: usize = 32 * 1024;
const MIN_SIGNING_BYTES: usize = 8;
const TIMEOUT_MS: RangeInclusive<u32> = 1..=600_000;

/// An `http` or `https` URL without a password in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint(Url);

impl Endpoint {
    pub fn as_url(&self) -> &Url {
        &self.0
    }
}

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let check_length = |url: &str| match url.len() {
            ..=MAX_URL_BYTES => Ok(()),
            _ => Err(format!("use a URL of at most {MAX_URL_BYTES} bytes")),
        };
        check_length(&text)?;
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("use a full URL that starts with `https://` or `http://`")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("take the credential out of the URL, and store it as a Secret".into());
        }
        url.set_fragment(None);
        // The normal form may be longer, and it is what is stored and read again.
        check_length(url.as_str())?;
        Ok(Self(url))
    }
}

string_schema!(Endpoint, {"type": "string", "format": "uri", "maxLength": MAX_URL_BYTES});

/// A secret as a request carries it.
#[derive(Debug, Clone)]
pub struct SecretText(pub(crate) SecretString);

impl SecretText {
    /// A line break that slipped in cannot be seen, and would fail every callback's signature.
    pub fn check_for_signing(&self) -> Result<(), InvalidField> {
        if self.0.expose_secret().contains(['\r', '\n']) {
            return Err(InvalidField::new(
                "secret",
                "use one line. Look for a line break at its end",
            ));
        }
        if self.0.expose_secret().trim().len() < MIN_SIGNING_BYTES {
            let message =
                format!("use at least {MIN_SIGNING_BYTES} characters, or anyone can guess it");
            return Err(InvalidField::new("secret", message));
        }
        Ok(())
    }

    pub fn into_secret(self) -> SecretString {
        self.0
    }
}

impl<'de> Deserialize<'de> for SecretText {
    /// Reads any value first, since serde's own message would quote one of the wrong type.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text)
                if (1..=MAX_SECRET_BYTES).contains(&text.len()) && !text.contains('\0') =>
            {
                Ok(Self(text.into()))
            }
            _ => Err(de::Error::custom(format_args!(
                "use a string of 1 to {MAX_SECRET_BYTES} bytes without a NUL"
            ))),
        }
    }
}

string_schema!(SecretText, {"type": "string", "minLength": 1, "maxLength": MAX_SECRET_BYTES});

#[expect(clippy::ref_option, reason = "serde passes the field by reference")]
pub(super) fn reveal<S: Serializer>(
    secret: &Option<SecretString>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(ExposeSecret::expose_secret).serialize(serializer)
}

/// How many milliseconds one call may take, from 1 to 600,000.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
pub struct Timeout(u32);

impl TryFrom<u32> for Timeout {
    type Error = String;

    fn try_from(millis: u32) -> Result<Self, String> {
        if !TIMEOUT_MS.contains(&millis) {
            return Err(format!("use {} to {} milliseconds", TIMEOUT_MS.start(), TIMEOUT_MS.end()));
        }
        Ok(Self(millis))
    }
}

impl From<Timeout> for Duration {
    fn from(timeout: Timeout) -> Self {
        Self::from_millis(timeout.0.into())
    }
}

/// A revision of MCP.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
pub enum ProtocolVersion {
    #[serde(rename = "2025-03-26")]
    #[strum(serialize = "2025-03-26")]
    March2025,
    #[serde(rename = "2025-06-18")]
    #[strum(serialize = "2025-06-18")]
    June2025,
    #[serde(rename = "2025-11-25")]
    #[strum(serialize = "2025-11-25")]
    November2025,
    /// The first revision without a handshake.
    #[serde(rename = "2026-07-28")]
    #[strum(serialize = "2026-07-28")]
    July2026,
}
