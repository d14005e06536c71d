//! The App that the operator creates from a manifest, and that every node reads from the store.

use std::sync::Arc;

use async_trait::async_trait;
use novo_grants::{Permission, Permissions};
use novo_primitives::{ExposeSecret, InvalidField, SecretString, StoreError};
use novo_signing::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use crate::{AppError, ConnectionError, Connections, GithubApp, spending::save_persistently};

/// What the tools need, apart from those for workflow files, gists and new repositories.
pub const STANDARD_PERMISSIONS: Permissions = Permissions::read(Permission::Metadata)
    .and_read(Permission::Checks)
    .and_read(Permission::Statuses)
    .and_write(Permission::Actions)
    .and_write(Permission::Contents)
    .and_write(Permission::Issues)
    .and_write(Permission::PullRequests);
const SET_BY_SETTINGS: &str = "the GitHub App comes from the NOVO_GITHUB_* settings. Change those, \
    or unset them to create an App here";

/// One GitHub host, as far as making an App goes. Credentials are a text that only it reads.
#[async_trait]
pub trait AppHost: Send + Sync {
    fn web_url(&self) -> &Url;

    /// Trades the code that GitHub gave for a manifest, which works once, for the credentials.
    async fn convert_manifest(&self, code: &str) -> Result<SecretString, AppError>;

    /// The App's slug, if `credentials` are what `code` was traded for. It sends nothing.
    fn slug_if_from(&self, code: &str, credentials: &SecretString) -> Option<String>;

    fn open(&self, credentials: &SecretString) -> Result<Arc<dyn GithubApp>, AppError>;
}

/// Keeps one App for each host, so that no host is ever sent another's credentials.
#[async_trait]
pub trait AppStore: Send + Sync {
    async fn created_app(&self, host: &Url) -> Result<Option<SecretString>, StoreError>;

    async fn put_created_app(&self, host: &Url, app: SecretString) -> Result<(), StoreError>;
}

/// What the operator chooses about a new App.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "independent choices")]
pub struct AppChoices {
    /// The GitHub organization that owns it. Left out, the person does.
    pub organization: Option<String>,
    /// Whether other accounts than its owner may install it.
    pub public: bool,
    /// Whether GitHub can reach the gateway.
    pub webhooks: bool,
    /// Adds the permission to change workflow files.
    pub workflows: bool,
    /// Adds the permission to see which authors are private members of an organization.
    pub members: bool,
    /// Adds the permissions for gists and for creating and forking repositories.
    pub account_tools: bool,
}

/// The form that a browser posts to GitHub.
#[derive(Debug, Serialize)]
pub struct ManifestForm {
    pub action: Url,
    pub manifest: String,
}

pub(crate) struct CreatedApp {
    host: Arc<dyn AppHost>,
    store: Arc<dyn AppStore>,
    /// The digest of the credentials in use. The lock spans a load, so that an older load cannot
    /// finish last.
    loaded: Mutex<Option<Digest>>,
    /// Credentials that the store has yet to take. The lock spans a creation, so a repeat waits.
    unsaved: Mutex<Option<SecretString>>,
}

impl Connections {
    /// Takes the App from `store` from now on, in place of [`set_app`](Self::set_app).
    pub fn use_created_app(&self, host: Arc<dyn AppHost>, store: Arc<dyn AppStore>) {
        let (loaded, unsaved) = Default::default();
        self.created_app.get_or_init(|| CreatedApp { host, store, loaded, unsaved });
    }

    /// Where an App would be created. None if the App is not the store's to say.
    pub fn app_host(&self) -> Option<&Url> {
        self.created_app.get().map(|created| created.host.web_url())
    }

    /// Picks up an App that any node has created. Call it at the start, and then on a timer.
    pub async fn load_created_app(&self) -> Result<(), ConnectionError> {
        let Some(CreatedApp { host, store, loaded, .. }) = self.created_app.get() else {
            return Ok(());
        };
        let mut loaded = loaded.lock().await;
        let Some(credentials) = store.created_app(host.web_url()).await? else { return Ok(()) };
        let digest = Some(Digest::of(credentials.expose_secret()));
        if *loaded != digest {
            self.set_app(host.open(&credentials)?);
            *loaded = digest;
        }
        Ok(())
    }

    /// GitHub sends the browser on to `return_url`, with a `code` and this `state`.
    pub fn manifest_form(
        &self,
        choices: &AppChoices,
        public_url: &str,
        return_url: &str,
        state: &str,
    ) -> Result<ManifestForm, ConnectionError> {
        let mut action = self.created()?.host.web_url().clone();
        if let Ok(mut path) = action.path_segments_mut() {
            let owner = choices.organization.iter().flat_map(|login| ["organizations", login]);
            path.pop_if_empty().extend(owner).extend(["settings", "apps", "new"]);
        }
        action.query_pairs_mut().append_pair("state", state);
        // Names are unique across GitHub.
        let name = format!("Novo {:04x}", u16::from_be_bytes(self.ambient.random_bytes()));
        let manifest = choices.manifest(&name, public_url, return_url).to_string();
        Ok(ManifestForm { action, manifest })
    }

    /// Replaces the App for every organization, and returns its slug. GitHub hands out an App's
    /// keys once, so this runs to its end even if the caller leaves, and a repeat with the same
    /// code gets the same answer. `on_created` runs once, with the slug.
    pub async fn create_app<F: Future<Output = ()> + Send>(
        self: &Arc<Self>,
        code: String,
        on_created: impl FnOnce(String) -> F + Send + 'static,
    ) -> Result<String, ConnectionError> {
        let connections = self.clone();
        self.uninterrupted(async move {
            let slug = connections.created()?.trade(&code, on_created).await?;
            connections.load_created_app().await?;
            Ok(slug)
        })
        .await
    }

    fn created(&self) -> Result<&CreatedApp, ConnectionError> {
        self.created_app.get().ok_or_else(|| ConnectionError::NotReady(SET_BY_SETTINGS.into()))
    }
}

impl CreatedApp {
    async fn trade<F: Future<Output = ()>>(
        &self,
        code: &str,
        on_created: impl FnOnce(String) -> F,
    ) -> Result<String, ConnectionError> {
        let Self { host, store, .. } = self;
        let mut unsaved = self.unsaved.lock().await;
        let stored = store.created_app(host.web_url()).await?;
        if let Some(slug) = stored.and_then(|stored| host.slug_if_from(code, &stored)) {
            return Ok(slug);
        }
        let kept = unsaved.clone().filter(|kept| host.slug_if_from(code, kept).is_some());
        let credentials = match kept {
            Some(kept) => kept,
            None => match host.convert_manifest(code).await {
                Err(AppError::Refused(why)) => return Err(InvalidField::new("code", why).into()),
                converted => converted?,
            },
        };
        // Credentials that cannot be used must not replace ones that can.
        host.open(&credentials)?;
        *unsaved = Some(credentials.clone());
        save_persistently(|| store.put_created_app(host.web_url(), credentials.clone())).await?;
        *unsaved = None;
        let slug = host.slug_if_from(code, &credentials).unwrap_or_default();
        on_created(slug.clone()).await;
        Ok(slug)
    }
}

impl AppChoices {
    fn manifest(&self, name: &str, public_url: &str, return_url: &str) -> Value {
        let mut permissions = STANDARD_PERMISSIONS;
        if self.workflows {
            permissions = permissions.and_write(Permission::Workflows);
        }
        if self.members {
            permissions = permissions.and_read(Permission::Members);
        }
        if self.account_tools {
            permissions =
                permissions.and_write(Permission::Administration).and_write(Permission::Gists);
        }
        let mut manifest = json!({
            "name": name,
            "url": public_url,
            "redirect_url": return_url,
            "callback_urls": [format!("{public_url}/v1/github/callback")],
            "request_oauth_on_install": true,
            "public": self.public,
            "default_permissions": permissions,
        });
        // GitHub refuses a hook that it cannot reach, and events without a hook.
        if self.webhooks {
            manifest["hook_attributes"] =
                json!({"url": format!("{public_url}/v1/github/webhooks")});
            manifest["default_events"] = json!(["public", "repository"]);
        }
        manifest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest(choices: Value) -> Value {
        let choices: AppChoices = serde_json::from_value(choices).unwrap();
        choices.manifest("Novo", "https://novo.test", "https://novo.test/back")
    }

    #[test]
    fn a_manifest_names_a_hook_and_events_together_or_not_at_all() {
        for webhooks in [false, true] {
            let manifest = manifest(json!({"webhooks": webhooks}));
            let named =
                ["hook_attributes", "default_events"].map(|key| manifest.get(key).is_some());
            assert_eq!(named, [webhooks; 2]);
        }
    }

    #[test]
    fn the_wide_permissions_are_asked_for_only_by_choice() {
        let wide = |choices| {
            let manifest = manifest(choices);
            ["workflows", "administration", "gists"]
                .map(|name| manifest["default_permissions"][name] == "write")
        };
        assert_eq!(wide(json!({})), [false; 3]);
        let members = |choices| manifest(choices)["default_permissions"]["members"].take();
        assert_eq!(
            [members(json!({})), members(json!({"members": true}))],
            [json!(null), json!("read")]
        );
        assert_eq!(wide(json!({"workflows": true, "accountTools": true})), [true; 3]);
    }
}
