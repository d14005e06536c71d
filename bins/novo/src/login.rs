//! A person's login on this machine: `novo login` gets it, and `novo exec` and `novo mcp` use it.

pub(crate) mod browser;
pub(crate) mod device;
pub(crate) mod file;
pub(crate) mod server;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use novo_launcher::Credential;
use novo_primitives::SecretString;

use self::{
    file::{Login, LoginFile},
    server::Server,
};

/// The login that a running command began with. It reads the file for each request, so it shares
/// every refresh with other commands, and sees a `novo logout`.
#[derive(Clone)]
pub(crate) struct SignedIn {
    pub(crate) file: LoginFile,
    pub(crate) first: Login,
    pub(crate) server: Server,
}

impl SignedIn {
    fn current(&self) -> anyhow::Result<Login> {
        let login = self.file.read()?.context("you have signed out. Run `novo login`")?;
        ensure!(
            login.acts_as(&self.first),
            "you have since signed in as another agent or person. Start this command again"
        );
        Ok(login)
    }

    /// Under the lock, since two commands that spent one refresh token would look like a theft.
    async fn refresh(self) -> anyhow::Result<Login> {
        let locked = self.file.lock().await?;
        let login = self.current()?;
        if !login.is_due() {
            return Ok(login);
        }
        let tokens = self.server.refresh(&login.tokens.refresh_token).await?;
        let login = Login::new(login.url, login.ca_file, tokens);
        locked.write(&login).map(|()| login)
    }
}

#[async_trait]
impl Credential for SignedIn {
    async fn bearer(&self) -> Result<SecretString, String> {
        let fresh = async {
            let login = self.current()?;
            // A task of its own stores the new tokens even if the request that needed them is dropped.
            if login.is_due() { tokio::spawn(self.clone().refresh()).await? } else { Ok(login) }
        };
        let login: anyhow::Result<Login> = fresh.await;
        login.map(|login| login.tokens.access_token.into()).map_err(|error| format!("{error:#}"))
    }
}
