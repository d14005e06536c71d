use async_trait::async_trait;
use hyper::header::HeaderValue;
use novo_primitives::{ExposeSecret, SecretString};

use crate::Error;

/// What the gateway is shown. It is asked for each request, so it may change while a command runs.
#[async_trait]
pub trait Credential: Send + Sync {
    /// The error says what the person should do.
    async fn bearer(&self) -> Result<SecretString, String>;
}

/// A key, or a run's token.
#[async_trait]
impl Credential for SecretString {
    async fn bearer(&self) -> Result<SecretString, String> {
        Ok(self.clone())
    }
}

impl dyn Credential {
    /// The value of `Authorization` for a request that is about to be sent.
    pub async fn authorization(&self) -> Result<HeaderValue, Error> {
        let bearer = self.bearer().await.map_err(Error::NoCredential)?;
        let mut value = HeaderValue::try_from(format!("Bearer {}", bearer.expose_secret()))
            .map_err(|_| Error::MalformedKey)?;
        value.set_sensitive(true);
        Ok(value)
    }
}
