//! Builds the gateway from its settings.

mod git;
mod workspaces;

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use novo_adapters::Adapters;
use novo_connections::Connections;
use novo_github_client::GithubClient;
use novo_primitives::{Ambient, OrganizationId};
use novo_runtime::{Gateway, GatewaySettings, KeyStore, Services, record_operator_change};
use novo_signing::system_ambient;
use novo_storage::{Database, OpenError, Storage};
use novo_tool_catalog::github::GithubServices;

use crate::{
    data_folder::DataFolder,
    settings::{DataSettings, ServeSettings},
    tls,
};

/// The database, with what it took to open it.
pub(crate) struct Data {
    pub(crate) ambient: Ambient,
    pub(crate) tls: Arc<rustls::ClientConfig>,
    pub(crate) folder: DataFolder,
    pub(crate) storage: Storage,
    pub(crate) is_shared: bool,
}

impl Data {
    pub(crate) async fn open(settings: &DataSettings) -> anyhow::Result<Self> {
        let (ambient, tls) = (system_ambient(), tls::client_config(settings.ca_file())?);
        let postgres =
            settings.postgres_url()?.map(|url| Database::Postgres { url, tls: tls.clone() });
        let folder = DataFolder::prepare(settings.folder()?)?;
        let is_shared = postgres.is_some();
        let database = postgres.unwrap_or_else(|| Database::Sqlite(folder.database()));
        let advice = if is_shared { "check NOVO_DATABASE_URL" } else { "check NOVO_DATA_DIR" };
        let storage = Storage::open(database, ambient.clone()).await.context(advice)?;
        Ok(Self { ambient, tls, folder, storage, is_shared })
    }

    /// Fails on a database that no gateway has run on.
    pub(crate) async fn require_used(&self) -> anyhow::Result<()> {
        ensure!(
            self.storage.has_master_key().await?,
            "no gateway has run on this database. Check NOVO_DATA_DIR and NOVO_DATABASE_URL"
        );
        Ok(())
    }

    /// Opens the secrets with the key from the settings or the folder, or else a new one.
    pub(crate) async fn unlock(&self, settings: &DataSettings) -> anyhow::Result<()> {
        let key = match settings.master_key()? {
            Some(key) => key,
            None if self.is_shared => {
                bail!(
                    "PostgreSQL needs NOVO_MASTER_KEY, the same on every node. Make one with `openssl rand -base64 32`"
                )
            }
            None => match self.folder.master_key()? {
                Some(key) => key,
                None if self.storage.has_master_key().await? => {
                    return Err(OpenError::WrongMasterKey.into());
                }
                None => self
                    .folder
                    .generate_master_key(&self.ambient)
                    .context("cannot store a new master key")?,
            },
        };
        match (self.storage.unlock(&key).await, self.folder.staged_master_key()?) {
            // A rotation was stopped between its commit and its last step.
            (Err(OpenError::WrongMasterKey), Some(staged)) if settings.master_key()?.is_none() => {
                self.storage.unlock(&staged).await?;
                self.folder.adopt_staged_master_key(self.ambient.now()).map(drop)
            }
            (unlocked, _) => Ok(unlocked?),
        }
    }

    /// Puts what a command changed on an organization's audit trail.
    pub(crate) async fn record(
        &self,
        organization: OrganizationId,
        change: &str,
        resource: impl ToString,
    ) -> anyhow::Result<()> {
        record_operator_change(
            &self.storage,
            &self.ambient,
            organization,
            change,
            resource.to_string(),
        )
        .await
        .context("the change was made, but is not on the audit trail")
    }

    pub(crate) async fn record_everywhere(&self, change: &str) -> anyhow::Result<()> {
        for organization in self.storage.organizations().await? {
            self.record(organization.id, change, organization.id).await?;
        }
        Ok(())
    }
}

pub(crate) fn gateway(
    settings: &ServeSettings,
    data: &Data,
    public_url: String,
) -> anyhow::Result<Gateway> {
    let (ambient, store) = (data.ambient.clone(), Arc::new(data.storage.clone()));
    let (github, connections) = github(settings, data, &public_url)?;
    let outbound = Arc::new(settings.outbound.client(&data.tls)?);
    let adapters =
        Arc::new(Adapters::new(store.clone(), outbound.clone(), outbound, ambient.clone()));
    let workspaces =
        workspaces::build(&settings.workspaces, data, connections.clone(), adapters.clone())?;
    let git = git::build(settings, data, &connections, workspaces.clone())?;
    let github =
        GithubServices { api: github.api(connections.clone()), journal: store.clone(), git };
    let services = Services { ambient, store, connections, github, workspaces, adapters };
    Ok(Gateway::new(
        services,
        GatewaySettings { public_url, run_calls_per_minute: settings.run_calls_per_minute },
    ))
}

/// The way to GitHub, with the App of the settings or else the one that the console created.
pub(crate) fn github(
    settings: &ServeSettings,
    data: &Data,
    public_url: &str,
) -> anyhow::Result<(GithubClient, Arc<Connections>)> {
    let (ambient, store) = (data.ambient.clone(), Arc::new(data.storage.clone()));
    let github = GithubClient::new(&settings.github.client()?, &data.tls, ambient.clone())?;
    let connections = Connections::new(store.clone(), ambient, settings.github.token_reuse());
    let callback_url = format!("{public_url}/v1/github/callback").parse()?;
    match settings.github.app()? {
        Some(credentials) => connections.set_app(github.app(credentials, callback_url)?),
        None => connections.use_created_app(github.app_host(callback_url), store),
    }
    Ok((github, connections))
}
