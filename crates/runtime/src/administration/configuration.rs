//! An organization's configuration as one file.

mod adapters;
mod agents;
mod inventory;
mod notifiers;
mod people;
mod plan;
pub(crate) mod report;
mod section;
pub(crate) mod store;
mod warnings;

use std::collections::{BTreeSet, HashMap};

use novo_configuration::{Problems, entries, print};
use novo_primitives::{ObjectTag, SecretString, StoreError};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use self::{inventory::Inventory, plan::Plan};
use crate::{
    Administration, AppliedConfiguration, ApplyRefusal, ConfigurationWrite, GatewayError,
    identity::fresh::Subject,
};

/// How often a file is planned again because another change came between.
const MAX_ATTEMPTS: usize = 4;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "configuration")]
#[schemars(rename = "Configuration", transform = ObjectTag("configuration"))]
pub struct Configuration {
    /// YAML, without secrets.
    pub text: String,
    /// The ids of the resources that were left out because they have no name.
    pub unnamed: Vec<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ApplyConfiguration {
    /// The file, in YAML.
    pub text: String,
    /// The values of the variables that its secrets come from.
    #[serde(default, skip_serializing_if = "HashMap::is_empty", deserialize_with = "read_secrets")]
    #[schemars(with = "HashMap<String, String>")]
    pub variables: HashMap<String, SecretString>,
    /// Checks the file and reports its changes, but makes none.
    #[serde(default)]
    pub dry_run: bool,
    /// In each section that the file has, deletes the resources that it does not name.
    #[serde(default)]
    pub prune: bool,
}

fn read_secrets<'de, D: Deserializer<'de>>(
    source: D,
) -> Result<HashMap<String, SecretString>, D::Error> {
    let texts = HashMap::<String, String>::deserialize(source)?;
    Ok(texts.into_iter().map(|(name, text)| (name, text.into())).collect())
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum ConfigurationError {
    #[error("nothing was changed, because the file has problems:\n{0}")]
    Invalid(#[from] Problems),
    #[error("{0}")]
    Unnameable(String),
    #[error("nothing was changed, because other changes kept coming between. Apply the file again")]
    Overtaken,
    #[error(transparent)]
    Gateway(#[from] GatewayError),
}

impl From<StoreError> for ConfigurationError {
    fn from(fault: StoreError) -> Self {
        Self::Gateway(fault.into())
    }
}

impl Administration<'_> {
    /// Equal configurations give equal text, whatever their ids and their history.
    pub async fn export_configuration(self) -> Result<Configuration, ConfigurationError> {
        let inventory = Inventory::take(self).await?;
        off_thread(move || exported(inventory)).await.map_err(ConfigurationError::Unnameable)
    }

    /// Checks the whole file, and then makes all of its changes in one transaction.
    pub async fn apply_configuration(
        self,
        request: ApplyConfiguration,
    ) -> Result<AppliedConfiguration, ConfigurationError> {
        let ApplyConfiguration { text, variables, dry_run, prune } = request;
        let contents = off_thread(move || entries(&text, &section::kinds())).await;
        let contents = contents.map_err(Problems::from)?;
        for _ in 0..MAX_ATTEMPTS {
            let inventory = Inventory::take(self).await?;
            let mut plan = Plan::new(self, &inventory, &contents, &variables, prune).await?;
            let report = std::mem::take(&mut plan.report);
            if dry_run {
                return Ok(report.into_dry_run());
            }
            if plan.writes.is_empty() {
                return Ok(report);
            }
            let (gateway, admin, seen) = (self.gateway.clone(), self.admin, inventory.ids());
            let commit = async move { gateway.administration(admin).commit(plan, seen).await };
            match self.gateway.outliving_caller(commit).await? {
                Ok(()) => return Ok(report),
                Err(ApplyRefusal::LastAdmin) => return Err(GatewayError::LastAdmin.into()),
                Err(ApplyRefusal::Overtaken) => {}
            }
        }
        Err(ConfigurationError::Overtaken)
    }

    async fn commit(
        self,
        Plan { writes, audit, .. }: Plan,
        seen: Vec<String>,
    ) -> Result<Result<(), ApplyRefusal>, StoreError> {
        let (gateway, organization) = (self.gateway, self.organization_id());
        let adapters: Vec<_> = writes.iter().filter_map(ConfigurationWrite::adapter).collect();
        let ends_runs = writes.iter().any(|it| matches!(it, ConfigurationWrite::DeleteAgent(_)));
        let attached = writes.iter().flat_map(|write| match write {
            ConfigurationWrite::Agent(agent) => agent.config.adapters(),
            _ => Vec::new(),
        });
        let attached = Vec::from_iter(attached.collect::<BTreeSet<_>>());
        let keeps_an_admin = self.admin.actor().person().is_some();
        let stored =
            gateway.store().apply_configuration(organization, seen, writes, keeps_an_admin).await;
        // A store that failed may still have made the changes.
        for id in adapters {
            gateway.adapters().note_change(organization, id).await;
        }
        gateway.outdate(Subject::Organization(organization));
        if matches!(stored, Ok(Ok(()))) {
            for entry in audit {
                gateway.0.recorder.audit(entry);
            }
            gateway.0.recorder.flush().await;
            gateway.adapters().note_attached(organization, &attached).await;
            if ends_runs {
                gateway.workspaces().end_cancelled_commands().await;
            }
        }
        stored
    }
}

fn exported(Inventory { resources, directory, .. }: Inventory) -> Result<Configuration, String> {
    let mut stated: Vec<_> = resources.into_iter().filter(|each| each.is_stated).collect();
    stated.sort_by_cached_key(|each| each.name().map(str::to_owned));
    let (mut file, mut unnamed) = (Map::new(), Vec::new());
    for kind in section::kinds() {
        let mut entries = Vec::new();
        for resource in stated.extract_if(.., |each| each.kind.section == kind.section) {
            let Some(name) = resource.name().map(str::to_owned) else {
                unnamed.push(resource.id);
                continue;
            };
            directory.find(kind.id_prefix, &name)?;
            let entry = directory.with_names(kind, kind.shorten(resource.fields));
            entries.push(entry.map_err(|fault| format!("{} “{name}”: {fault}", kind.noun))?);
        }
        file.insert(kind.section.to_owned(), Value::Array(entries));
    }
    Ok(Configuration { text: print(&file.into()), unnamed })
}

/// A large file takes long enough to hold up other calls.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("the work does not panic, and is never aborted")
}
