//! What GitHub sends to the gateway: people's browsers, and webhooks.

use novo_connections::{Callback, CallbackError, Confirmation, ConnectionError, Landing};

use crate::Gateway;

/// Takes the requests that carry no key. Each proves itself by a signed state or a signature, and
/// what it does to a connection is audited.
#[derive(Clone, Copy)]
pub struct GithubCallbacks<'a> {
    gateway: &'a Gateway,
}

impl Gateway {
    pub fn github_callbacks(&self) -> GithubCallbacks<'_> {
        GithubCallbacks { gateway: self }
    }
}

impl GithubCallbacks<'_> {
    /// A person has come back from installing or authorizing the App.
    pub async fn callback(self, callback: Callback) -> Result<Landing, CallbackError> {
        self.gateway.connections().callback(callback).await
    }

    /// A person has answered the page that asks which installation to connect.
    pub async fn confirm(self, confirmation: Confirmation) -> Result<Landing, CallbackError> {
        self.gateway.connections().confirm(confirmation).await
    }

    pub async fn webhook(
        self,
        event: &str,
        signature: &str,
        body: &[u8],
    ) -> Result<(), ConnectionError> {
        self.gateway.connections().webhook(event, signature, body).await
    }

    /// The origin of the GitHub where the console would create an App. None if the settings name one.
    pub fn app_creation_origin(self) -> Option<String> {
        self.gateway.connections().app_host().map(|url| url.origin().ascii_serialization())
    }
}
