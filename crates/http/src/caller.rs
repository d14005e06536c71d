//! How an agent's request shows who sends it, and in which thread.

use axum::http::{HeaderMap, header::AUTHORIZATION};
use base64::{Engine, engine::general_purpose::STANDARD};
use novo_primitives::{InvalidField, Name};
use novo_runtime::{Gateway, GatewayError, Principal, RunAccess};

const THREAD_NAME: &str = "Novo-Thread-Name";
const NO_CREDENTIAL: GatewayError = GatewayError::Unauthenticated(
    "send an agent key or a run token, as the password or as `Authorization: Bearer`",
);

/// An agent, in the run that its request selects. Its credential is accepted as GitHub accepts
/// one: as the Basic password, as `token` or as `Bearer`.
#[derive(Clone)]
pub struct AgentCaller {
    pub principal: Principal,
    pub access: RunAccess,
}

impl AgentCaller {
    pub async fn of(gateway: &Gateway, headers: &HeaderMap) -> Result<Self, GatewayError> {
        let (principal, thread) = identify(gateway, headers).await?;
        let access = gateway.identity().selected_run(&principal, thread.as_ref()).await?;
        Ok(Self { principal, access })
    }

    /// Refuses any agent that is not a local one.
    pub async fn local(gateway: &Gateway, headers: &HeaderMap) -> Result<Self, GatewayError> {
        let (principal, thread) = identify(gateway, headers).await?;
        let access = gateway.identity().local_run(&principal, thread.as_ref()).await?;
        Ok(Self { principal, access })
    }
}

async fn identify(
    gateway: &Gateway,
    headers: &HeaderMap,
) -> Result<(Principal, Option<Name>), GatewayError> {
    let principal = gateway.authenticate(&credential(headers).ok_or(NO_CREDENTIAL)?).await?;
    Ok((principal, thread_name(headers)?))
}

fn credential(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" | "token" => Some(value.trim().to_owned()),
        "basic" => {
            let pair = String::from_utf8(STANDARD.decode(value.trim()).ok()?).ok()?;
            let (user, password) = pair.split_once(':')?;
            // A URL such as `https://TOKEN@host/` puts the token in the user's place.
            Some(if password.is_empty() { user } else { password }.to_owned())
        }
        _ => None,
    }
}

pub(crate) fn thread_name(headers: &HeaderMap) -> Result<Option<Name>, InvalidField> {
    let mut values = headers.get_all(THREAD_NAME).iter();
    let Some(value) = values.next() else { return Ok(None) };
    let text = str::from_utf8(value.as_bytes()).ok().filter(|_| values.next().is_none());
    let text = text.ok_or_else(|| InvalidField::new(THREAD_NAME, "send it once, in UTF-8"))?;
    text.parse().map(Some).map_err(|fault| InvalidField::new(THREAD_NAME, fault))
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    #[test]
    fn a_credential_is_read_in_each_form_that_github_takes() {
        let basic = |pair: &str| format!("Basic {}", STANDARD.encode(pair));
        for (value, expected) in [
            ("Bearer key".into(), Some("key")),
            ("token key".into(), Some("key")),
            ("TOKEN  key".into(), Some("key")),
            (basic("x-access-token:key"), Some("key")),
            (basic(":key"), Some("key")),
            (basic("key:"), Some("key")),
            (basic("key"), None),
            ("Basic !".into(), None),
            ("Digest key".into(), None),
            ("key".into(), None),
        ] {
            let headers = HeaderMap::from_iter([(AUTHORIZATION, value.parse().unwrap())]);
            assert_eq!(credential(&headers).as_deref(), expected, "{value}");
        }
    }

    #[test]
    fn a_thread_name_that_is_blank_repeated_or_not_utf8_is_refused() {
        let read = |values: &[&[u8]]| {
            let mut headers = HeaderMap::new();
            for value in values {
                headers.append("novo-thread-name", HeaderValue::from_bytes(value).unwrap());
            }
            thread_name(&headers).map(|name| name.map(|name| name.to_string()))
        };
        assert_eq!(read(&[]).unwrap(), None);
        assert_eq!(read(&["Büro:/src".as_bytes()]).unwrap().as_deref(), Some("Büro:/src"));
        assert!(read(&[b""]).is_err());
        assert!(read(&[b"one", b"two"]).is_err());
        assert!(read(&[b"\xff"]).is_err());
    }
}
