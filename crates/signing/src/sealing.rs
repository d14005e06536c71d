use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use novo_primitives::{Ambient, ExposeSecret, SecretString};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

/// The first byte of a sealed value; the nonce and the AES-256-GCM output follow.
const FORMAT: u8 = 1;

/// The 32 bytes that seal every stored secret.
#[derive(Clone)]
pub struct MasterKey([u8; 32]);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a master key is 32 bytes in base64; make one with `openssl rand -base64 32`")]
pub struct MalformedMasterKey;

impl MasterKey {
    pub fn generate(ambient: &Ambient) -> Self {
        Self(ambient.random_bytes())
    }

    pub fn to_base64(&self) -> SecretString {
        BASE64_STANDARD.encode(self.0).into()
    }
}

impl FromStr for MasterKey {
    type Err = MalformedMasterKey;

    fn from_str(text: &str) -> Result<Self, MalformedMasterKey> {
        let bytes = BASE64_STANDARD.decode(text.trim()).map_err(|_| MalformedMasterKey)?;
        bytes.try_into().map(Self).map_err(|_| MalformedMasterKey)
    }
}

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MasterKey([REDACTED])")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a stored secret was sealed under another master key, or has been altered")]
pub struct UnsealError;

/// Seals secrets for one named place, so that a value copied to another row does not open.
pub struct Sealer {
    key: LessSafeKey,
    ambient: Ambient,
}

impl Sealer {
    pub fn new(master_key: &MasterKey, ambient: Ambient) -> Self {
        let key = UnboundKey::new(&AES_256_GCM, &master_key.0).expect("AES-256 takes 32 bytes");
        Self { key: LessSafeKey::new(key), ambient }
    }

    pub fn seal(&self, place: &str, secret: &SecretString) -> Vec<u8> {
        let nonce: [u8; NONCE_LEN] = self.ambient.random_bytes();
        let mut body = secret.expose_secret().as_bytes().to_vec();
        self.key
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(place),
                &mut body,
            )
            .expect("AES-GCM seals up to 64 GiB");
        [&[FORMAT], nonce.as_slice(), &body].concat()
    }

    pub fn unseal(&self, place: &str, sealed: &[u8]) -> Result<SecretString, UnsealError> {
        let (&nonce, body) = sealed
            .strip_prefix(&[FORMAT])
            .and_then(<[u8]>::split_first_chunk)
            .ok_or(UnsealError)?;
        let mut body = body.to_vec();
        let plain = self
            .key
            .open_in_place(Nonce::assume_unique_for_key(nonce), Aad::from(place), &mut body)
            .map_err(|_| UnsealError)?;
        str::from_utf8(plain).map(SecretString::from).map_err(|_| UnsealError)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sealer() -> Sealer {
        let ambient = crate::system_ambient();
        Sealer::new(&MasterKey::generate(&ambient), ambient)
    }

    #[test]
    fn a_sealed_secret_opens_in_its_place() {
        let sealer = sealer();
        let bytes = sealer.seal("here", &"hunter2".into());
        assert!(!bytes.windows(7).any(|window| window == b"hunter2"));
        assert_eq!(sealer.unseal("here", &bytes).unwrap().expose_secret(), "hunter2");
    }

    #[test]
    fn another_place_or_key_is_refused() {
        let first = sealer();
        let bytes = first.seal("here", &"hunter2".into());
        assert!(first.unseal("there", &bytes).is_err());
        assert!(sealer().unseal("here", &bytes).is_err());
    }

    #[test]
    fn any_altered_or_missing_byte_is_refused() {
        let sealer = sealer();
        let bytes = sealer.seal("here", &"hunter2".into());
        for index in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[index] ^= 1;
            assert!(sealer.unseal("here", &altered).is_err());
            assert!(sealer.unseal("here", &bytes[..index]).is_err());
        }
    }

    #[test]
    fn a_key_is_read_with_its_line_ending_but_not_at_another_length() {
        let text = MasterKey::generate(&crate::system_ambient()).to_base64();
        assert!(format!("{}\r\n", text.expose_secret()).parse::<MasterKey>().is_ok());
        assert!("c2hvcnQ=".parse::<MasterKey>().is_err());
    }
}
