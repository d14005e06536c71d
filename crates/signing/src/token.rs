use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use novo_primitives::{Ambient, ExposeSecret, SecretString};

use crate::Digest;

/// Makes a bearer value: `prefix`, which lets scanners recognise it, and 256 random bits in hex.
pub fn new_token(prefix: &str, ambient: &Ambient) -> SecretString {
    format!("{prefix}{}", hex::encode(ambient.random_bytes::<32>())).into()
}

/// The `S256` challenge of RFC 7636.
pub fn pkce_challenge(verifier: &SecretString) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Digest::of(verifier.expose_secret()).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_differ_and_stay_out_of_debug_output() {
        let ambient = crate::system_ambient();
        let (first, second) = (new_token("novo_", &ambient), new_token("novo_", &ambient));
        assert_ne!(first.expose_secret(), second.expose_secret());
        assert!(!format!("{first:?}").contains("novo_"));
    }

    #[test]
    fn the_challenge_matches_the_vector_of_rfc_7636() {
        let verifier = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk".into();
        assert_eq!(pkce_challenge(&verifier), "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
    }
}
