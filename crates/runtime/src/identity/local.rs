//! Agents that work on their own machine, with `git` and `gh`.

use std::net::IpAddr;

use novo_grants::{Grant, Repository, RepositoryName};
use novo_primitives::{Name, ObjectTag, RunId, ThreadId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{GatewayError, GatewaySettings, Identity, Principal, RunAccess};

const NOT_LOCAL: GatewayError = GatewayError::Forbidden(
    "the key or token of an agent whose `workspace` is {\"type\": \"local\"}",
);

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewLocalRun {
    /// Left out, it is the key's current thread.
    pub thread_name: Option<Name>,
    /// The remotes of the clone that the work starts in, each as `HOST/OWNER/NAME`. Unless each is
    /// a public repository of the grant, the thread has read private data.
    pub remotes: Vec<String>,
}

/// The run that a local agent works in, and what its machine needs to know of the gateway.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "local_run", rename_all = "camelCase")]
#[schemars(rename = "LocalRun", transform = ObjectTag("local_run"))]
pub struct LocalRun {
    pub run_id: RunId,
    pub thread_id: ThreadId,
    /// None also for a run token, whose thread no name selects.
    pub thread_name: Option<Name>,
    pub public_url: String,
    pub github_url: String,
    /// What to hide from the agent. Only a gateway whose public URL is on loopback names it.
    pub data_folder: Option<String>,
}

impl Identity<'_> {
    /// As [`selected_run`](Self::selected_run), for what only a local agent may do.
    pub async fn local_run(
        self,
        principal: &Principal,
        thread_name: Option<&Name>,
    ) -> Result<RunAccess, GatewayError> {
        let access = self.selected_run(principal, thread_name).await?;
        let is_local = access.state.live(self.ambient().now())?.agent.config.is_local();
        is_local.then_some(access).ok_or(NOT_LOCAL)
    }

    /// A clone's files never pass through the gateway, so it must be told where they came from.
    pub async fn open_local_run(
        self,
        principal: &Principal,
        NewLocalRun { thread_name, remotes }: NewLocalRun,
    ) -> Result<LocalRun, GatewayError> {
        let access = self.local_run(principal, thread_name.as_ref()).await?;
        let (toolset, settings) =
            (access.state.live(self.ambient().now())?, self.gateway.settings());
        let grant = toolset.grant.as_ref().ok();
        let known: Option<Vec<_>> =
            remotes.iter().map(|remote| granted(remote, grant?, settings)).collect();
        let reader =
            self.gateway.calls().github_tools(&access).ok().and_then(|tools| tools.reader().ok());
        let is_public = match (known, reader) {
            (Some(repositories), Some(github)) => github.are_public(&repositories).await,
            _ => remotes.is_empty(),
        };
        if !is_public {
            self.gateway.note_private_read(&access.state).await?;
        }
        let is_on_loopback = host_of(&settings.public_url).is_some_and(|host| {
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            host == "localhost" || address.is_ok_and(|address| address.is_loopback())
        });
        Ok(LocalRun {
            run_id: access.state.run.id,
            thread_id: access.state.run.thread_id,
            thread_name: thread_name.filter(|_| principal.key().is_some()),
            public_url: settings.public_url.clone(),
            github_url: settings.github_url.clone(),
            data_folder: is_on_loopback.then(|| settings.data_folder.display().to_string()),
        })
    }
}

/// The repository of the grant that a remote stands for, on any host that leads to the gateway.
fn granted<'a>(
    remote: &str,
    grant: &'a Grant,
    settings: &GatewaySettings,
) -> Option<&'a Repository> {
    let (host, name) = remote.split_once('/')?;
    let bare = host.strip_prefix("ssh.").or(host.strip_prefix("www."));
    let ours =
        [Some("github.com".into()), host_of(&settings.github_url), host_of(&settings.public_url)];
    ours.iter().flatten().find(|ours| *ours == host || Some(ours.as_str()) == bare)?;
    grant.repository(Some(&name.parse::<RepositoryName>().ok()?)).ok()
}

fn host_of(url: &str) -> Option<String> {
    Url::parse(url).ok()?.host_str().map(str::to_owned)
}
