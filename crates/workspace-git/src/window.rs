//! The credential window: a sandbox fetches for itself while its network policy adds a token.

use std::{sync::Arc, time::Duration};

use novo_git_boundary::{FetchToken, GitError, Refs};
use novo_workspaces::{HeaderRule, ManagedSteps, NetworkPolicy, PolicySnapshot, SandboxError};
use tokio::time::timeout;

use crate::{
    CheckoutError,
    tree::{Step, WorkTree},
};

/// For each call to the policy's enforcer, and for the revocation.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Window {
    pub(crate) steps: ManagedSteps,
    pub(crate) policy: Arc<dyn NetworkPolicy>,
    pub(crate) token: Box<dyn FetchToken>,
}

/// Why the token is not known to be off the sandbox's policy.
struct Unproven(&'static str);

impl Window {
    /// Returns the workspace's lock once the window is proven closed. The work runs in a task of
    /// its own, so that it closes the window even if the caller goes away.
    pub(crate) async fn fetch(
        self,
        tree: WorkTree,
        url: String,
        refs: &Refs,
    ) -> Result<ManagedSteps, CheckoutError> {
        let wanted = refs.tips.values().flat_map(|id| [id.as_str(), "\n"]).collect();
        let ended = tokio::spawn(self.run(tree, url, wanted)).await;
        ended.map_err(|_| SandboxError::Lost("the fetch was interrupted".into()))?
    }

    async fn run(
        mut self,
        tree: WorkTree,
        url: String,
        wanted: String,
    ) -> Result<ManagedSteps, CheckoutError> {
        let before = bounded(self.policy.read_back()).await?;
        self.steps.record_window_open().await?;
        let fetched = self.while_open(&before, &tree, &url, wanted.as_bytes()).await;

        let Self { mut steps, token, .. } = self;
        let revoke = async {
            // The sandbox never saw the token, so one that outlives a closed window harms nobody.
            if !matches!(timeout(CALL_TIMEOUT, token.revoke()).await, Ok(Ok(()))) {
                tracing::warn!("a window's token was not revoked, and lasts out its hour");
            }
        };
        match fetched {
            Ok(fetched) => {
                revoke.await;
                steps.record_window_closed().await?;
                fetched.map(|()| steps)
            }
            Err(Unproven(reason)) => Err(tokio::join!(steps.taint(reason), revoke).0.into()),
        }
    }

    async fn while_open(
        &self,
        before: &PolicySnapshot,
        tree: &WorkTree,
        url: &str,
        mut wanted: &[u8],
    ) -> Result<Result<(), CheckoutError>, Unproven> {
        let rule =
            HeaderRule { urls: self.token.urls(), authorization: self.token.authorization() };
        if bounded(self.policy.apply(&rule)).await.is_err() {
            // The rule may still take effect after any restore, so this one proves nothing.
            let _ = bounded(self.policy.restore(before)).await;
            return Err(Unproven("applying a credential to its network policy failed"));
        }
        let fetched = timeout(
            Step::FETCH.timeout + CALL_TIMEOUT,
            tree.run(Step::FETCH, &[url], Some(&mut wanted)),
        )
        .await;
        let restored = bounded(self.policy.restore(before)).await;
        restored.map_err(|_| Unproven("restoring its network policy failed"))?;
        match bounded(self.policy.read_back()).await {
            Ok(after) if after == *before => {}
            Ok(_) => return Err(Unproven("its network policy read back differently")),
            Err(_) => return Err(Unproven("its network policy could not be read back")),
        }
        Ok(match fetched {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(CheckoutError::Step(said))) => {
                Err(GitError::Unavailable(self.token.redact(&said)).into())
            }
            Ok(Err(CheckoutError::Workspace(cause))) => Err(cause.into()),
            Ok(Err(_)) | Err(_) => Err(SandboxError::Lost("the fetch did not end".into()).into()),
        })
    }
}

async fn bounded<T>(
    call: impl Future<Output = Result<T, SandboxError>>,
) -> Result<T, SandboxError> {
    let silent = |_| SandboxError::Lost("its network policy did not answer".into());
    timeout(CALL_TIMEOUT, call).await.map_err(silent)?
}
