//! Turning a manifest's code into an App.

use std::sync::Arc;

use async_trait::async_trait;
use http::Method;
use novo_connections::{AppError, AppHost, GithubApp};
use novo_primitives::{ExposeSecret, SecretString};
use novo_signing::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::{
    AppCredentials,
    app::{App, parse},
    client::Shared,
    transport::Outgoing,
};

const BAD_CODE: &str = "GitHub does not accept the code, which works once and for an hour. \
    Create the App again. If GitHub still lists the one that you just made, delete it there";

pub(crate) struct Host {
    pub shared: Arc<Shared>,
    pub callback_url: Url,
}

/// What is kept of GitHub's reply.
#[derive(Serialize, Deserialize)]
struct Conversion {
    id: u64,
    slug: String,
    client_id: String,
    client_secret: String,
    pem: String,
    webhook_secret: Option<String>,
    /// The digest of the code that was traded for the App. An App that 0.1.0 stored has none.
    code_digest: Option<String>,
}

#[async_trait]
impl AppHost for Host {
    fn web_url(&self) -> &Url {
        &self.shared.web.url
    }

    async fn convert_manifest(&self, code: &str) -> Result<SecretString, AppError> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !code.bytes().all(is_plain) {
            return Err(AppError::Refused(BAD_CODE.into()));
        }
        let target = format!("/app-manifests/{code}/conversions");
        let request = Outgoing::new(Method::POST, &self.shared.api, &target);
        // A repeat can do no harm: at worst GitHub says that the code is spent.
        let reply = self.shared.send_with_retries(&request, None).await?;
        match reply.status.as_u16() {
            200..300 => {
                let code_digest = Some(Digest::of(code).to_string());
                Ok(json!(Conversion { code_digest, ..parse(&reply)? }).to_string().into())
            }
            404 | 422 => Err(AppError::Refused(BAD_CODE.into())),
            status => Err(AppError::Unavailable(format!("it answered {status}"))),
        }
    }

    fn slug_if_from(&self, code: &str, credentials: &SecretString) -> Option<String> {
        let kept: Conversion = serde_json::from_str(credentials.expose_secret()).ok()?;
        (kept.code_digest? == Digest::of(code).to_string()).then_some(kept.slug)
    }

    fn open(&self, credentials: &SecretString) -> Result<Arc<dyn GithubApp>, AppError> {
        let unusable =
            || AppError::Refused("the App's credentials are unusable. Create it again".into());
        let kept: Conversion =
            serde_json::from_str(credentials.expose_secret()).map_err(|_| unusable())?;
        let credentials = AppCredentials {
            id: kept.id,
            slug: Some(kept.slug),
            client_id: kept.client_id,
            client_secret: kept.client_secret.into(),
            private_key_pem: kept.pem.into(),
            webhook_secret: kept.webhook_secret.map(Into::into),
        };
        let app = App::new(self.shared.clone(), credentials, self.callback_url.clone());
        Ok(Arc::new(app.map_err(|_| unusable())?))
    }
}
