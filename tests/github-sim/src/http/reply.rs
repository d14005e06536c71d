//! Replies, and GitHub's forms of error.

use bytes::Bytes;
use serde_json::{Value, json};

const DOCUMENTATION_URL: &str = "https://docs.github.com/rest";

/// A refusal is a reply too; keeping it on the error side lets handlers use `?`.
pub(crate) type Outcome<T = Reply> = Result<T, Reply>;

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Bytes,
}

impl Reply {
    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new() }
    }

    pub(crate) fn bytes(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("content-type", content_type)
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        let body = serde_json::to_vec(body).expect("a JSON value can be written");
        Self::bytes(status, "application/json; charset=utf-8", body)
    }

    pub(crate) fn ok(body: &Value) -> Self {
        Self::json(200, body)
    }

    pub(crate) fn created(body: &Value) -> Self {
        Self::json(201, body)
    }

    pub(crate) fn error(status: u16, message: &str) -> Self {
        Self::json(status, &error_body(status, message))
    }

    pub(crate) fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub(crate) fn bad_credentials() -> Self {
        Self::error(401, "Bad credentials")
    }

    pub(crate) fn not_accessible() -> Self {
        Self::error(403, "Resource not accessible by integration")
    }

    /// A 422 with one entry in `errors`, which may be a bare string.
    pub(crate) fn unprocessable(message: &str, error: Value) -> Self {
        let mut body = error_body(422, message);
        body["errors"] = Value::Array(vec![error]);
        Self::json(422, &body)
    }

    pub(crate) fn invalid(resource: &str, field: &str) -> Self {
        Self::unprocessable(
            "Validation Failed",
            json!({"resource": resource, "field": field, "code": "invalid"}),
        )
    }

    pub(crate) fn rejected(resource: &str, message: &str) -> Self {
        Self::unprocessable(
            "Validation Failed",
            json!({"resource": resource, "code": "custom", "message": message}),
        )
    }

    pub(crate) fn moved(status: u16, url: &str) -> Self {
        let body = json!({"message": "Moved Permanently", "url": url, "documentation_url": DOCUMENTATION_URL});
        Self::json(status, &body).header("location", url)
    }

    pub(crate) fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.retain(|(existing, _)| existing != name);
        self.headers.push((name.into(), value.into()));
        self
    }
}

fn error_body(status: u16, message: &str) -> Value {
    json!({"message": message, "documentation_url": DOCUMENTATION_URL, "status": status.to_string()})
}
