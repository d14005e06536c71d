use async_trait::async_trait;
use novo_connections::AppStore;
use novo_primitives::SecretString;
use url::Url;

use super::Stored;
use crate::Storage;

fn place(host: &Url) -> String {
    format!("github-app/{host}")
}

#[async_trait]
impl AppStore for Storage {
    async fn created_app(&self, host: &Url) -> Stored<Option<SecretString>> {
        let place = place(host);
        self.read(move |db| db.secret(&place)).await
    }

    async fn put_created_app(&self, host: &Url, app: SecretString) -> Stored<()> {
        let place = place(host);
        self.write(move |db| db.put_secret(&place, &app)).await
    }
}
