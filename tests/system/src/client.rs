use std::sync::Arc;

use github_sim::GithubSim;
use reqwest::{Method, RequestBuilder, header::HeaderMap, redirect};
use serde_json::{Value, json};

use crate::people::Session;

/// A URL, and the credential to send there.
#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub bearer: Option<String>,
    thread_name: Option<String>,
    session: Option<Session>,
    http: reqwest::Client,
    /// Its secrets must never appear in a reply.
    github: Option<Arc<GithubSim>>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// The body, or the last event of a stream. Null unless that is JSON.
    pub json: Value,
}

impl Reply {
    /// The body of a reply that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.text);
        self.json
    }

    /// The error of a reply that must have this status and code.
    #[track_caller]
    pub fn refused(mut self, status: u16, code: &str) -> Value {
        assert_eq!(
            (self.status, &self.json["error"]["code"]),
            (status, &json!(code)),
            "{}",
            self.text
        );
        self.json["error"].take()
    }

    /// The items of a list.
    #[track_caller]
    pub fn items(self) -> Vec<Value> {
        self.ok()["data"].as_array().expect("a list has data").clone()
    }
}

impl Client {
    /// It follows no redirects, and keeps no connection for a restart to break.
    pub fn new(url: &str) -> Self {
        Self::with_pool(url, 0)
    }

    /// For benchmarks, which should not measure connecting.
    pub fn keeping_connections(url: &str) -> Self {
        Self::with_pool(url, usize::MAX)
    }

    fn with_pool(url: &str, idle_connections: usize) -> Self {
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(test_postgres::tls_trusting_nobody());
        let http = http
            .no_proxy()
            .redirect(redirect::Policy::none())
            .pool_max_idle_per_host(idle_connections);
        Self {
            url: url.to_owned(),
            bearer: None,
            thread_name: None,
            session: None,
            http: http.build().expect("a client is built"),
            github: None,
        }
    }

    pub(crate) fn watching(self, github: Arc<GithubSim>) -> Self {
        Self { github: Some(github), ..self }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { bearer: Some(key.to_owned()), session: None, ..self.clone() }
    }

    pub(crate) fn with_session(&self, session: Session) -> Self {
        Self { bearer: None, session: Some(session), ..self.clone() }
    }

    /// Sends `Novo-Thread-Name` with each request.
    pub fn in_thread(&self, name: &str) -> Self {
        Self { thread_name: Some(name.to_owned()), ..self.clone() }
    }

    pub fn anonymous(&self) -> Self {
        Self { bearer: None, session: None, ..self.clone() }
    }

    /// The same credential at another node.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    /// `target` is a path, or a whole URL.
    pub fn request(&self, method: Method, target: &str) -> RequestBuilder {
        let url = if self.session.is_some() && target.starts_with("/v1/") {
            format!("{}/console/api{target}", self.url)
        } else if target.starts_with('/') {
            format!("{}{target}", self.url)
        } else {
            target.to_owned()
        };
        let mut request = self.http.request(method, url);
        if let Some(name) = &self.thread_name {
            request = request.header("novo-thread-name", name.as_bytes());
        }
        if let Some(Session { cookie, proof }) = &self.session {
            request = request.header("cookie", cookie).header("novo-console", proof);
        }
        match &self.bearer {
            Some(bearer) => request.bearer_auth(bearer),
            None => request,
        }
    }

    pub async fn try_send(&self, request: RequestBuilder) -> reqwest::Result<Reply> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        if let Some(github) = &self.github {
            assert_eq!(
                github.find_secret(format!("{headers:?}{text}")),
                None,
                "a reply holds a secret"
            );
        }
        let last_event = text.lines().rev().find_map(|line| line.strip_prefix("data: "));
        let json = serde_json::from_str(last_event.unwrap_or(&text)).unwrap_or_default();
        Ok(Reply { status, headers, text, json })
    }

    pub async fn send(&self, request: RequestBuilder) -> Reply {
        self.try_send(request).await.expect("the gateway answers")
    }

    pub async fn get(&self, target: &str) -> Reply {
        self.send(self.request(Method::GET, target).header("accept", "application/json")).await
    }

    pub async fn post(&self, target: &str, body: Value) -> Reply {
        self.send(self.request(Method::POST, target).json(&body)).await
    }

    pub async fn patch(&self, target: &str, body: Value) -> Reply {
        self.send(self.request(Method::PATCH, target).json(&body)).await
    }

    pub async fn delete(&self, target: &str) -> Reply {
        self.send(self.request(Method::DELETE, target)).await
    }

    /// One JSON-RPC request to `/mcp`, in the handshake revisions' form.
    pub async fn mcp(&self, method: &str, params: Value) -> Reply {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = self
            .request(Method::POST, "/mcp")
            .header("accept", "application/json, text/event-stream");
        self.send(request.json(&message)).await
    }

    /// Calls a tool over MCP, without an id.
    pub async fn mcp_call(&self, name: &str, input: Value) -> crate::McpResult {
        self.mcp("tools/call", json!({"name": name, "arguments": input})).await.into()
    }
}
