use std::{collections::HashMap, io, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use novo_connections::Connections;
use novo_git_boundary::{
    FetchToken, GitError, GitRemote, LfsDownload, LfsId, LfsObject, Mirror, OfferedRefs, Refs,
    SpooledPack,
};
use novo_grants::{Permit, Repository, Scope};
use novo_network::Network;
use novo_primitives::{Ambient, SecretString};
use tokio::io::AsyncRead;
use url::Url;

use crate::{
    Limits,
    credential::Credential,
    host::fault,
    mirror::{Key, MirrorView, Mirrors},
    spool::Spool,
    wire::{Http, RepositoryClient},
};

pub struct TransportSettings {
    /// What stands before `owner/name.git` in a clone URL.
    pub web_url: Url,
    /// For mirrors and quarantines. Nothing else, and no other process, may use it.
    pub folder: PathBuf,
    pub limits: Limits,
}

#[derive(Debug, thiserror::Error)]
#[error("the folder for git mirrors, {}, cannot be used: {source}", folder.display())]
pub struct SetupError {
    folder: PathBuf,
    source: io::Error,
}

/// One node's git client and mirrors. Clones share them.
#[derive(Clone)]
pub struct GitTransport {
    pub(crate) http: Arc<Http>,
    pub(crate) mirrors: Arc<Mirrors>,
}

impl GitTransport {
    pub fn new(
        TransportSettings { web_url, folder, limits }: TransportSettings,
        network: &Network,
        connections: Arc<Connections>,
        ambient: Ambient,
    ) -> Result<Self, SetupError> {
        let mirrors =
            Mirrors::open(&folder, limits).map_err(|source| SetupError { folder, source })?;
        let http = Http::new(web_url, network, connections, ambient, limits.stall);
        Ok(Self { http: http.into(), mirrors: mirrors.into() })
    }

    /// Passes on what GitHub listed. If it refused, the mirror goes.
    fn heed<T>(&self, permit: &Permit, listed: Result<T, GitError>) -> Result<T, GitError> {
        if matches!(listed, Err(GitError::Denied { status: 401 | 403 | 404, .. })) {
            self.mirrors.remove(Key::of(permit)?);
        }
        listed
    }

    fn view(&self, mirror: Arc<crate::mirror::Mirror>, refs: &Refs) -> Box<dyn Mirror> {
        let Self { http, mirrors } = self.clone();
        Box::new(MirrorView { mirrors, mirror, http, refs: refs.clone() })
    }
}

pub(crate) fn repository_of(permit: &Permit) -> Result<&Repository, GitError> {
    match permit.repositories() {
        [repository] => Ok(repository),
        _ => Err(fault("git was given a permit that is not for one repository")),
    }
}

#[async_trait]
impl GitRemote for GitTransport {
    fn url(&self, repository: &Repository) -> String {
        self.http.url(repository)
    }

    async fn list_refs(&self, permit: &Permit, names: &[String]) -> Result<Refs, GitError> {
        let listed = RepositoryClient::open(&self.http, permit).await?.list_refs(names).await;
        self.heed(permit, listed)
    }

    async fn check_name(&self, permit: &Permit) -> Result<(), GitError> {
        let connections = &self.http.connections;
        Credential::shared(connections, permit).await?.check_name(connections, permit).await
    }

    async fn mirror(&self, permit: &Permit, refs: &Refs) -> Result<Box<dyn Mirror>, GitError> {
        Ok(self.view(self.mirrors.filled(&self.http, permit, refs).await?, refs))
    }

    async fn offered_refs(
        &self,
        permit: &Permit,
        prefixes: &[&str],
    ) -> Result<OfferedRefs, GitError> {
        let listed = RepositoryClient::open(&self.http, permit).await?.offered_refs(prefixes).await;
        self.heed(permit, listed)
    }

    async fn client_mirror(
        &self,
        permit: &Permit,
        refs: &Refs,
    ) -> Result<Box<dyn Mirror>, GitError> {
        Ok(self.view(self.mirrors.filled_for_client(&self.http, permit, refs).await?, refs))
    }

    async fn spool(
        &self,
        permit: &Permit,
        pack: &mut (dyn AsyncRead + Send + Unpin),
    ) -> Result<Arc<dyn SpooledPack>, GitError> {
        Ok(Arc::new(Spool::of(self.mirrors.scratch(permit.organization())?, pack).await?))
    }

    async fn lfs_downloads(
        &self,
        permit: &Permit,
        objects: &[LfsObject],
    ) -> Result<HashMap<LfsId, Arc<dyn LfsDownload>>, GitError> {
        let mut client = RepositoryClient::open(&self.http, permit).await?;
        let (is_granted_one, found) =
            tokio::join!(self.check_name(permit), client.lfs_downloads(objects));
        is_granted_one.and(found)
    }

    async fn fetch_token(&self, permit: &Permit) -> Result<Box<dyn FetchToken>, GitError> {
        if !matches!(permit.scope(), Scope::Repositories { permissions, .. } if *permissions == permissions.read_only())
        {
            return Err(fault("a token that can write is never given to a sandbox"));
        }
        let credential = Credential::single_use(&self.http.connections, permit).await?;
        let mut client = RepositoryClient::with(&self.http, permit, credential)?;
        // Waits until GitHub accepts the new token, since git in the sandbox would not try twice.
        client.list_refs(&[]).await?;
        Ok(Box::new(client))
    }
}

#[async_trait]
impl FetchToken for RepositoryClient {
    fn urls(&self) -> Vec<String> {
        let paths = ["info/refs?service=git-upload-pack", "git-upload-pack"];
        paths.map(|path| format!("{}/{path}", self.url)).into()
    }

    fn authorization(&self) -> SecretString {
        self.credential.authorization()
    }

    fn redact(&self, text: &str) -> String {
        self.credential.token().redact(text)
    }

    async fn revoke(self: Box<Self>) -> Result<(), GitError> {
        self.credential.revoke().await
    }
}
