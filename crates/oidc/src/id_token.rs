//! The checks of OpenID Connect Core, section 3.1.3.7.

use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation, errors::ErrorKind, jwk::Jwk};
use serde::Deserialize;
use serde_json::Value;

use crate::signatures;

/// Each key is read by itself, so that one of an unknown kind spoils no other.
#[derive(Deserialize)]
pub(crate) struct KeySet {
    keys: Vec<Value>,
}

pub(crate) struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub nonce: &'a str,
}

impl KeySet {
    pub(crate) fn signing_keys(&self, id: Option<&str>) -> Vec<DecodingKey> {
        let named = self.keys.iter().filter(|key| id.is_none_or(|id| key["kid"] == id));
        let signing = named.filter(|key| key["use"] != "enc" && key["kty"] != "oct");
        signing.filter_map(|key| DecodingKey::from_jwk(&Jwk::deserialize(key).ok()?).ok()).collect()
    }
}

/// The token's claims, or what is wrong with it.
pub(crate) fn verify(
    token: &str,
    keys: &KeySet,
    expected: &Expected<'_>,
) -> Result<Value, &'static str> {
    signatures::ensure_backend();
    let header = jsonwebtoken::decode_header(token).ok();
    let header = header.filter(|header| header.alg.family() != AlgorithmFamily::Hmac);
    let header = header.ok_or("is not signed with a public key. Have the provider use RS256")?;
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[expected.issuer]);
    validation.set_audience(&[expected.client_id]);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    validation.validate_nbf = true;
    for key in keys.signing_keys(header.kid.as_deref()) {
        return match jsonwebtoken::decode::<Value>(token, &key, &validation) {
            Ok(token) => check_purpose(token.claims, expected),
            Err(error) => Err(match error.kind() {
                ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm => continue,
                ErrorKind::InvalidIssuer => "is from another issuer",
                ErrorKind::InvalidAudience => OTHER_CLIENT,
                ErrorKind::ExpiredSignature | ErrorKind::ImmatureSignature => {
                    "is not valid at this time. Check the gateway's clock"
                }
                _ => "is malformed",
            }),
        };
    }
    Err("is not signed by any of the provider's keys")
}

const OTHER_CLIENT: &str = "is meant for another client";

fn check_purpose(claims: Value, expected: &Expected<'_>) -> Result<Value, &'static str> {
    if claims.get("azp").is_some_and(|party| party != expected.client_id) {
        return Err(OTHER_CLIENT);
    }
    if claims["nonce"] != expected.nonce {
        return Err("belongs to another sign-in");
    }
    Ok(claims)
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
    use ring::signature::{Ed25519KeyPair, KeyPair};
    use serde_json::json;

    use super::*;

    const EXPECTED: Expected<'_> =
        Expected { issuer: "https://id.test", client_id: "novo", nonce: "n" };

    fn key(seed: u8) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
    }

    /// Verifies a token that `signer` has signed, with `changes` laid over good claims.
    fn verdict(signer: u8, algorithm: &str, changes: &Value) -> Result<Value, &'static str> {
        let soon = jsonwebtoken::get_current_timestamp() + 600;
        let mut claims =
            json!({"iss": "https://id.test", "aud": "novo", "sub": "7", "exp": soon, "nonce": "n"});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let parts = [json!({"alg": algorithm}), claims].map(|part| BASE64.encode(part.to_string()));
        let message = parts.join(".");
        let token = format!("{message}.{}", BASE64.encode(key(signer).sign(message.as_bytes())));
        let public = |seed| json!({"kty": "OKP", "crv": "Ed25519", "x": BASE64.encode(key(seed).public_key())});
        verify(&token, &KeySet { keys: vec![json!({"kty": 5}), public(0), public(1)] }, &EXPECTED)
    }

    #[test]
    fn a_token_that_any_of_the_keys_has_signed_is_read() {
        assert_eq!(verdict(1, "EdDSA", &json!({})).unwrap()["sub"], "7");
    }

    #[test]
    fn a_token_without_the_providers_signature_is_refused() {
        for (signer, algorithm) in [(2, "EdDSA"), (1, "none"), (1, "HS256"), (1, "RS256")] {
            let refusal = verdict(signer, algorithm, &json!({})).unwrap_err();
            assert!(refusal.starts_with("is not signed"), "{algorithm}: {refusal}");
        }
    }

    #[test]
    fn a_token_of_another_issuer_client_time_or_sign_in_is_refused() {
        for (changes, reason) in [
            (json!({"iss": "https://other.test"}), "another issuer"),
            (json!({"aud": "other"}), "another client"),
            (json!({"aud": ["other", "novo"], "azp": "other"}), "another client"),
            (json!({"exp": 1000}), "at this time"),
            (json!({"nonce": "m"}), "another sign-in"),
            (json!({"nonce": null}), "another sign-in"),
            (json!({"sub": null}), "malformed"),
        ] {
            assert!(verdict(1, "EdDSA", &changes).unwrap_err().contains(reason), "{changes}");
        }
    }
}
