//! The GitHub App, which all organizations share. Any admin may see it, and only the operator
//! creates it.

use novo_connections::{AppChoices, ConnectionError, ManifestForm};
use novo_primitives::InvalidField;
use serde::Serialize;

use crate::{Administration, OperatorSession};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AppStatus {
    pub exists: bool,
    /// Also None while GitHub cannot be asked.
    pub slug: Option<String>,
    pub is_from_settings: bool,
}

impl Administration<'_> {
    pub async fn github_app(self) -> Result<AppStatus, ConnectionError> {
        let connections = self.gateway.connections();
        connections.load_created_app().await?;
        let app = connections.app().ok();
        let slug = match &app {
            Some(app) => app.slug().await.ok(),
            None => None,
        };
        let is_from_settings = connections.app_host().is_none();
        Ok(AppStatus { exists: app.is_some(), slug, is_from_settings })
    }

    /// The form that has GitHub create the App, and then send the browser to `return_url`.
    pub fn github_app_form(
        self,
        operator: &OperatorSession,
        choices: &AppChoices,
        return_url: &str,
    ) -> Result<ManifestForm, ConnectionError> {
        let (public_url, state) = (&self.gateway.settings().public_url, operator.state.to_string());
        self.gateway.connections().manifest_form(choices, public_url, return_url, &state)
    }

    /// Trades the `code` that GitHub sent the browser back with for the App's keys.
    pub async fn create_github_app(
        self,
        operator: &OperatorSession,
        code: String,
        state: &str,
    ) -> Result<AppStatus, ConnectionError> {
        // Without this, a link with a stranger's code would make their App everyone's.
        if state.parse() != Ok(operator.state) {
            let advice = "this App was not started in this state. Create it again";
            return Err(InvalidField::new("state", advice).into());
        }
        // The exchange outlives its caller by itself, and a repeat of it is not another change.
        let (gateway, admin) = (self.gateway.clone(), self.admin);
        let audit = move |slug| async move {
            gateway
                .record_change(gateway.change_entry(&admin, "github_app.create").of_resource(slug))
                .await;
        };
        let slug = self.gateway.connections().create_app(code, audit).await?;
        Ok(AppStatus { exists: true, slug: Some(slug), is_from_settings: false })
    }
}
