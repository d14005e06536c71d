//! The `Novo-Signature` header of environment, result-handler and approval-hook callbacks.

use std::fmt::Write as _;

use novo_primitives::{ExposeSecret, SecretString, Timestamp};
use ring::hmac;

pub const CALLBACK_SIGNATURE_HEADER: &str = "novo-signature";

/// How far a timestamp may lie from the receiver's clock, either way.
const TOLERANCE_SECONDS: u64 = 300;
/// A sender uses two at most. The limit bounds the work that a stranger's header can cause.
const MAX_SIGNATURES: usize = 8;

/// Why a callback must be refused. Each is displayed as its public name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SignatureError {
    #[error("signature_header_invalid")]
    HeaderInvalid,
    #[error("timestamp_outside_tolerance")]
    TimestampOutsideTolerance,
    #[error("signature_mismatch")]
    Mismatch,
}

/// The header's value, with one signature for each secret. There are two during a rotation.
pub fn sign_callback<'a>(
    secrets: impl IntoIterator<Item = &'a SecretString>,
    body: &[u8],
    now: Timestamp,
) -> String {
    let timestamp = now.unix_seconds().to_string();
    let message = signed_message(&timestamp, body);
    secrets.into_iter().fold(format!("t={timestamp}"), |mut header, secret| {
        let _ = write!(header, ",v1={}", hex::encode(hmac::sign(&key(secret), &message)));
        header
    })
}

/// Checks a callback as its receiver should. Signatures are compared in constant time.
pub fn verify_callback(
    secret: &SecretString,
    body: &[u8],
    header: &str,
    now: Timestamp,
) -> Result<(), SignatureError> {
    let header = Header::parse(header).ok_or(SignatureError::HeaderInvalid)?;
    if header.seconds.abs_diff(now.unix_seconds()) > TOLERANCE_SECONDS {
        return Err(SignatureError::TimestampOutsideTolerance);
    }
    let (key, message) = (key(secret), signed_message(header.timestamp, body));
    let matches = header.signatures.iter().any(|tag| hmac::verify(&key, &message, tag).is_ok());
    matches.then_some(()).ok_or(SignatureError::Mismatch)
}

struct Header<'a> {
    timestamp: &'a str,
    seconds: i64,
    signatures: Vec<[u8; 32]>,
}

impl<'a> Header<'a> {
    fn parse(header: &'a str) -> Option<Self> {
        let (mut timestamp, mut signatures) = (None, Vec::new());
        for part in header.split(',') {
            match part.trim().split_once('=')? {
                ("t", digits) if timestamp.is_none() => timestamp = Some(digits),
                ("v1", digits) if signatures.len() < MAX_SIGNATURES => {
                    signatures.push(hex::FromHex::from_hex(digits).ok()?);
                }
                ("t" | "v1", _) => return None,
                // Room for a later scheme.
                _ => {}
            }
        }
        let timestamp = timestamp.filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()))?;
        let seconds = timestamp.parse().ok()?;
        (!signatures.is_empty()).then_some(Self { timestamp, seconds, signatures })
    }
}

fn key(secret: &SecretString) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, secret.expose_secret().as_bytes())
}

fn signed_message(timestamp: &str, body: &[u8]) -> Vec<u8> {
    [timestamp.as_bytes(), b".", body].concat()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json};

    use super::*;

    const NOW: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);

    fn vectors() -> Vec<Value> {
        serde_json::from_str(include_str!("../callback-vectors.json")).unwrap()
    }

    #[test]
    fn each_published_vector_gives_its_result() {
        for vector in vectors() {
            let text = |field| vector[field].as_str().unwrap();
            let now = Timestamp::from_unix_seconds(vector["now"].as_i64().unwrap());
            let body = text("rawBody").as_bytes();
            let result =
                match verify_callback(&text("secret").into(), body, text("signatureHeader"), now) {
                    Ok(()) => json!({"valid": true}),
                    Err(reason) => json!({"valid": false, "reason": reason.to_string()}),
                };
            assert_eq!(result, vector["result"], "{}", text("name"));
        }
    }

    #[test]
    fn signing_with_two_secrets_gives_the_rotation_vector() {
        let rotation = &vectors()[1..3];
        let secrets: Vec<SecretString> =
            rotation.iter().map(|vector| vector["secret"].as_str().unwrap().into()).collect();
        let body = rotation[0]["rawBody"].as_str().unwrap().as_bytes();
        assert_eq!(sign_callback(&secrets, body, NOW), rotation[0]["signatureHeader"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_header_made_without_the_secret_never_verifies(
            header in "(t=(1800000000|[0-9]{0,20}),|v1=[0-9a-f]{64},?|\\PC{0,4}){0,4}",
        ) {
            prop_assert!(verify_callback(&"secret".into(), b"body", &header, NOW).is_err());
        }
    }
}
