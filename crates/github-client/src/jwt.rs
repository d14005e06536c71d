//! The JWT by which the App proves itself.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use novo_connections::AppError;
use novo_primitives::{ExposeSecret, SecretString, Timestamp};
use parking_lot::Mutex;
use ring::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde_json::json;

use crate::SettingError;

/// With `LIFETIME`, this tolerates a clock that is a minute fast: GitHub refuses an `iat` in its
/// future and an `exp` more than ten minutes ahead.
const BACKDATING: Duration = Duration::from_mins(1);
const LIFETIME: Duration = Duration::from_mins(9);
const REUSE: Duration = Duration::from_mins(4);

pub(crate) struct Signer {
    app_id: u64,
    key: RsaKeyPair,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How far GitHub's clock is ahead of ours.
    skew_seconds: i64,
    /// An `Authorization` value, and when it was signed.
    latest: Option<(Arc<SecretString>, Timestamp)>,
}

impl Signer {
    pub(crate) fn new(app_id: u64, pem: &SecretString) -> Result<Self, SettingError> {
        let key = match PrivateKeyDer::from_pem_slice(pem.expose_secret().as_bytes()) {
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(der)) => RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok(),
            _ => None,
        };
        Ok(Self { app_id, key: key.ok_or(SettingError::PrivateKey)?, state: Mutex::default() })
    }

    /// The value of an `Authorization` header.
    pub(crate) fn bearer(&self, now: Timestamp) -> Result<Arc<SecretString>, AppError> {
        let mut state = self.state.lock();
        if let Some((bearer, signed_at)) = &state.latest
            && now.since(*signed_at) < REUSE
        {
            return Ok(bearer.clone());
        }
        let githubs_now = Timestamp::from_unix_seconds(now.unix_seconds() + state.skew_seconds);
        let bearer = Arc::new(self.sign(githubs_now)?);
        state.latest = Some((bearer.clone(), now));
        Ok(bearer)
    }

    /// Signs by GitHub's clock from now on.
    pub(crate) fn set_clock(&self, githubs_now: Timestamp, now: Timestamp) {
        let skew_seconds = githubs_now.unix_seconds() - now.unix_seconds();
        *self.state.lock() = State { skew_seconds, latest: None };
    }

    fn sign(&self, now: Timestamp) -> Result<SecretString, AppError> {
        // The App's id, since older Enterprise Servers do not take its client id.
        let claims = json!({
            "iss": self.app_id,
            "iat": (now - BACKDATING).unix_seconds(),
            "exp": (now + LIFETIME).unix_seconds(),
        });
        let [header, claims] = [json!({"alg": "RS256", "typ": "JWT"}), claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let message = format!("{header}.{claims}");
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)
            .map_err(|_| AppError::Refused(SettingError::PrivateKey.to_string()))?;
        Ok(format!("Bearer {message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)).into())
    }
}
