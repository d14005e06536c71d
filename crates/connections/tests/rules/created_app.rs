use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use async_trait::async_trait;
use novo_connections::{AppError, AppHost, AppStore, ConnectionError, GithubApp};
use novo_primitives::{ExposeSecret, SecretString, StoreError};
use parking_lot::Mutex;
use url::Url;

use crate::fake::World;

/// A GitHub that converts one code, and a store that can fail.
struct Fake {
    url: Url,
    app: Arc<dyn GithubApp>,
    conversions: AtomicUsize,
    is_store_full: AtomicBool,
    stored: Mutex<Option<SecretString>>,
}

#[async_trait]
impl AppHost for Fake {
    fn web_url(&self) -> &Url {
        &self.url
    }

    async fn convert_manifest(&self, code: &str) -> Result<SecretString, AppError> {
        match self.conversions.fetch_add(1, SeqCst) {
            0 => Ok(code.into()),
            _ => Err(AppError::Refused("the code is spent".into())),
        }
    }

    fn slug_if_from(&self, code: &str, credentials: &SecretString) -> Option<String> {
        (credentials.expose_secret() == code).then(|| "novo".into())
    }

    fn open(&self, _: &SecretString) -> Result<Arc<dyn GithubApp>, AppError> {
        Ok(self.app.clone())
    }
}

#[async_trait]
impl AppStore for Fake {
    async fn created_app(&self, _: &Url) -> Result<Option<SecretString>, StoreError> {
        Ok(self.stored.lock().clone())
    }

    async fn put_created_app(&self, _: &Url, app: SecretString) -> Result<(), StoreError> {
        if self.is_store_full.load(SeqCst) {
            return Err(StoreError::new("the disk is full"));
        }
        *self.stored.lock() = Some(app);
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn keys_that_the_store_could_not_take_are_saved_by_the_next_try() {
    let node = World::pending().await.start_node(Duration::ZERO);
    let fake = Arc::new(Fake {
        url: "https://github.test".parse().unwrap(),
        app: node.app().unwrap(),
        conversions: 0.into(),
        is_store_full: true.into(),
        stored: Mutex::default(),
    });
    node.use_created_app(fake.clone(), fake.clone());
    let create = || node.create_app("code".into(), |_| async {});
    assert!(matches!(create().await, Err(ConnectionError::Store(_))));
    fake.is_store_full.store(false, SeqCst);
    assert_eq!(create().await.unwrap(), "novo");
    assert!(fake.stored.lock().is_some());
}
