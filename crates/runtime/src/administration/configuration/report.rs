//! What applying a file changed, or would change.

use novo_configuration::Difference;
use novo_primitives::ObjectTag;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "applied_configuration", rename_all = "camelCase")]
#[schemars(rename = "AppliedConfiguration", transform = ObjectTag("applied_configuration"))]
pub struct AppliedConfiguration {
    pub dry_run: bool,
    pub changes: Vec<ConfigurationChange>,
    /// How many of the file's resources were so already.
    pub unchanged: u32,
    /// How many more `prune` would delete.
    pub unlisted: u32,
    /// What the file does that its writer may not mean.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigurationChange {
    pub action: ConfigurationAction,
    /// Such as `toolServers`.
    pub section: &'static str,
    pub name: String,
    /// Null for what a dry run would create.
    pub id: Option<String>,
    /// As the file calls them. A new resource lists only those that are not defaults.
    pub fields: Vec<Difference>,
    /// The secret fields that get a value from a variable.
    pub secrets: Vec<&'static str>,
    /// Whether it gets a signing secret that nobody knows, since no variable gave one.
    pub generates_secret: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ConfigurationAction {
    Create,
    Update,
    Delete,
}

impl AppliedConfiguration {
    pub(super) fn into_dry_run(mut self) -> Self {
        for change in &mut self.changes {
            change.id.take_if(|_| change.action == ConfigurationAction::Create);
        }
        Self { dry_run: true, ..self }
    }
}
