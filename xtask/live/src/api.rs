//! The gateway's REST API, with an admin key.

use anyhow::{Context as _, ensure};
use reqwest::Method;
use serde_json::Value;

use crate::Options;

pub(crate) struct Api {
    http: reqwest::Client,
    url: String,
    key: String,
}

impl Api {
    pub(crate) fn new(Options { url, key, .. }: &Options) -> anyhow::Result<Self> {
        #[expect(deprecated, reason = "ring is the project's one crypto library")]
        let provider = rustls::crypto::ring::default_provider();
        // It fails only if a provider is there already.
        let _ = provider.install_default();
        let http = reqwest::Client::builder().build()?;
        Ok(Self { http, url: url.trim_end_matches('/').to_owned(), key: key.clone() })
    }

    pub(crate) async fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.send(Method::GET, path, None).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> anyhow::Result<Value> {
        self.send(Method::POST, path, Some(body)).await
    }

    pub(crate) async fn delete(&self, path: &str) -> anyhow::Result<Value> {
        self.send(Method::DELETE, path, None).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> anyhow::Result<Value> {
        let mut request = self.http.request(method, format!("{}{path}", self.url));
        if let Some(body) = body {
            request = request.json(&body);
        }
        let reply = request.bearer_auth(&self.key).send().await;
        let reply = reply.context("the gateway cannot be reached. Check NOVO_URL")?;
        let status = reply.status();
        let body: Value =
            reply.json().await.with_context(|| format!("{path} answered {status}"))?;
        ensure!(status.is_success(), "{path}: {}", text(&body["error"]["message"]));
        Ok(body)
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list.
pub(crate) fn items(list: &Value) -> &[Value] {
    list["data"].as_array().map_or(&[], Vec::as_slice)
}
