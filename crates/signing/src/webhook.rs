use novo_primitives::{ExposeSecret, SecretString};
use ring::hmac;

/// Whether `signature_header` is GitHub's signature of `body` under `secret`.
#[must_use]
pub fn verify_github_webhook(secret: &SecretString, body: &[u8], signature_header: &str) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.expose_secret().as_bytes());
    signature_header
        .strip_prefix("sha256=")
        .and_then(|digits| hex::decode(digits).ok())
        .is_some_and(|tag| hmac::verify(&key, body, &tag).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GITHUBS_VECTOR: &str =
        "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

    fn verifies(body: &str, header: &str) -> bool {
        verify_github_webhook(&"It's a Secret to Everybody".into(), body.as_bytes(), header)
    }

    #[test]
    fn githubs_published_vector_verifies() {
        assert!(verifies("Hello, World!", GITHUBS_VECTOR));
    }

    #[test]
    fn an_altered_body_or_shortened_signature_is_refused() {
        assert!(!verifies("Hello, World?", GITHUBS_VECTOR));
        assert!(!verifies("Hello, World!", &GITHUBS_VECTOR[..39]));
        assert!(!verifies("Hello, World!", "sha256="));
    }
}
