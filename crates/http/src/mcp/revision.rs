//! Finds the protocol revision of a call, and holds the call's headers to that revision's rules.

use axum::http::HeaderMap;
use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::{
    ErrorData,
    model::{ErrorCode, ProtocolVersion},
};
use serde_json::json;

use super::call::{METHOD, Params};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Revision {
    /// Up to 2025-11-25, where a client opens with `initialize`.
    Handshake,
    /// From 2026-07-28, where each request states its revision and the client's capabilities.
    Stateless,
}

impl Revision {
    pub(super) fn of(headers: &HeaderMap, params: &Params<'_>) -> Result<Self, ErrorData> {
        let in_header = header(headers, "mcp-protocol-version")?;
        let in_body = params.meta.as_ref().and_then(|meta| meta.revision.as_deref());
        if in_body.is_some() && in_body != in_header {
            return Err(mismatch("MCP-Protocol-Version", "the protocol version in `_meta`"));
        }
        // Clients of 2025-03-26 send no header, and neither do some later ones.
        let Some(version) = in_header else { return Ok(Self::Handshake) };
        if !ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == version) {
            let versions =
                json!({"requested": version, "supported": ProtocolVersion::KNOWN_VERSIONS});
            let code = ErrorCode::UNSUPPORTED_PROTOCOL_VERSION;
            return Err(ErrorData::new(code, "Unsupported protocol version", Some(versions)));
        }
        if version < ProtocolVersion::V_2026_07_28.as_str() {
            return Ok(Self::Handshake);
        }
        if header(headers, "mcp-method")? != Some(METHOD) {
            return Err(mismatch("Mcp-Method", "the body's `method`"));
        }
        if !header(headers, "mcp-name")?.is_some_and(|name| spells(name, &params.name)) {
            return Err(mismatch("Mcp-Name", "the tool's `name`"));
        }
        let capabilities = params.meta.as_ref().and_then(|meta| meta.capabilities);
        if in_body.is_none() || !capabilities.is_some_and(|json| json.get().starts_with('{')) {
            let message = "`_meta` needs `io.modelcontextprotocol/protocolVersion` and \
                           `io.modelcontextprotocol/clientCapabilities`";
            return Err(ErrorData::invalid_params(message, None));
        }
        Ok(Self::Stateless)
    }
}

/// A proxy could route by one of two values while we read the other, so a second is refused.
fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, ErrorData> {
    let mut values = headers.get_all(name).iter().map(|value| value.to_str());
    match (values.next().transpose(), values.next()) {
        (Ok(value), None) => Ok(value),
        _ => Err(ErrorData::header_mismatch(format!("send `{name}` once, in ASCII"), None)),
    }
}

/// A header carries a value as it is, or as `=?base64?…?=`.
fn spells(header: &str, value: &str) -> bool {
    match header.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => {
            BASE64_STANDARD.decode(encoded).is_ok_and(|bytes| bytes == value.as_bytes())
        }
        None => header == value,
    }
}

fn mismatch(header: &str, source: &str) -> ErrorData {
    ErrorData::header_mismatch(format!("the `{header}` header must repeat {source}"), None)
}
