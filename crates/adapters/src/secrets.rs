//! The two ways in which a Secret's value leaves: a request, and a managed command's environment.

use std::sync::Arc;

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::try_join_all;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use novo_primitives::{ExposeSecret, OrganizationId, SecretContextId, SecretId, SecretString};
use novo_tools::ToolError;
use novo_workspaces::{Cut, ProjectedSecrets, Redactor, Variable};
use serde_json::Value;

use crate::{
    AdapterError, Adapters, Auth, AuthMethod, Failure, Secret, SecretContext,
    access_tokens::{AccessToken, Grant},
    adapters::Freshness,
};

/// What a request to a tool server or an API carries.
#[derive(Default)]
pub(crate) struct Credential {
    pub(crate) headers: HeaderMap,
    pub(crate) query: Vec<(String, SecretString)>,
    /// An access token, and whether an earlier call got it.
    token: Option<(Arc<AccessToken>, bool)>,
    redactor: Redactor,
    /// No shorter text can hold it, in any form.
    min_bytes: usize,
}

/// The value of `Authorization` for Basic authentication.
pub(crate) fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

impl Credential {
    /// One that sends nothing, and hides `value`.
    pub(crate) fn hiding(value: &SecretString) -> Self {
        Self::default().with_hidden(std::slice::from_ref(value))
    }

    fn with_hidden(self, values: &[SecretString]) -> Self {
        // Of a value such as `Token abc`, a server may echo the last word alone.
        let words = values.iter().filter_map(|value| value.expose_secret().rsplit(' ').next());
        let words: Vec<SecretString> = words.map(SecretString::from).collect();
        let min_bytes = words.iter().map(|word| word.expose_secret().len().max(1)).min();
        let redactor = Redactor::new(values.iter().chain(&words));
        Self { redactor, min_bytes: min_bytes.unwrap_or_default(), ..self }
    }

    /// Adds its headers to a request's own. Cookies join those that are there.
    pub(crate) fn sign(&self, mut headers: HeaderMap) -> HeaderMap {
        for (name, value) in &self.headers {
            set_header(&mut headers, name.clone(), value.as_bytes())
                .expect("valid values stay valid when they are joined");
        }
        headers
    }

    /// Call it when a server has refused the credential. True if a new access token may help,
    /// since this one had served before.
    pub(crate) fn retire_token(&self) -> bool {
        let Some((token, is_reused)) = &self.token else { return false };
        token.retire();
        *is_reused
    }

    pub(crate) fn hidden_in_bytes(&self, bytes: &[u8], is_cut: bool) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        self.redactor.hide(&mut bytes, Cut { start: false, end: is_cut });
        bytes
    }

    /// `bytes` as text, with the credential hidden wherever a server has echoed it.
    pub(crate) fn hidden_in(&self, bytes: impl Into<Vec<u8>>) -> String {
        self.redactor.text(bytes, Cut::default())
    }

    /// The same for a body that may have been cut short, perhaps through the credential.
    pub(crate) fn hidden_in_body(&self, bytes: impl Into<Vec<u8>>, is_cut: bool) -> String {
        self.redactor.text(bytes, Cut { start: false, end: is_cut })
    }

    /// Hides it in strings, numbers and the names of fields.
    pub(crate) fn hide_in_json(&self, value: &mut Value) {
        if self.min_bytes == 0 {
            return;
        }
        let echoed = |text: &str| {
            let hidden = (text.len() >= self.min_bytes).then(|| self.hidden_in(text));
            hidden.filter(|hidden| hidden != text)
        };
        let hidden = match value {
            Value::String(text) => echoed(text),
            Value::Number(number) => echoed(&number.to_string()),
            Value::Array(items) => {
                for item in items {
                    self.hide_in_json(item);
                }
                None
            }
            Value::Object(fields) => {
                fields.values_mut().for_each(|item| self.hide_in_json(item));
                if fields.keys().any(|name| echoed(name).is_some()) {
                    let renamed = |(name, item): (String, _)| (self.hidden_in(name), item);
                    *fields = std::mem::take(fields).into_iter().map(renamed).collect();
                }
                None
            }
            Value::Null | Value::Bool(_) => None,
        };
        if let Some(hidden) = hidden {
            *value = hidden.into();
        }
    }

    pub(crate) fn hidden_in_failure(&self, mut failure: Failure) -> Failure {
        let (Failure::NotDone(text) | Failure::Uncertain(text)) = &mut failure;
        *text = self.hidden_in(std::mem::take(text));
        failure
    }
}

/// None if the value cannot travel in a header.
fn set_header(headers: &mut HeaderMap, name: HeaderName, value: &[u8]) -> Option<()> {
    let cookies = headers.get(&name).filter(|_| name == header::COOKIE);
    let parts: Vec<&[u8]> = [value].into_iter().chain(cookies.map(HeaderValue::as_bytes)).collect();
    let mut value = HeaderValue::from_bytes(&parts.join(&b"; "[..])).ok()?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Some(())
}

impl Adapters {
    pub(crate) async fn credential(
        &self,
        organization: OrganizationId,
        auth: Option<&Auth>,
        freshness: Freshness,
    ) -> Result<Credential, Failure> {
        let (mut credential, mut hidden) = (Credential::default(), Vec::new());
        for method in auth.map_or(&[][..], Auth::methods) {
            let id = method.secret_id();
            let unusable = |fault| Failure::NotDone(format!("its Secret `{id}` {fault}"));
            let value = self.secret_value(organization, id, freshness).await?;
            let value = value.ok_or_else(|| unusable("is disabled; an admin can enable it"))?;
            // A value that was read from a file often ends with a line break.
            let secret = SecretString::from(value.expose_secret().trim());
            if let Some((name, value)) = self.header_for(method, &secret, &mut credential).await? {
                let name = name.parse::<HeaderName>().ok();
                name.and_then(|name| set_header(&mut credential.headers, name, value.as_bytes()))
                    .ok_or_else(|| unusable("is not one line of text; rotate it"))?;
                if matches!(method, AuthMethod::Basic { .. }) {
                    hidden.push(SecretString::from(value.trim_start_matches("Basic ")));
                }
            }
            hidden.push(secret);
        }
        hidden.extend(credential.token.iter().map(|(token, _)| token.value.clone()));
        Ok(credential.with_hidden(&hidden))
    }

    /// The header that carries `secret`. A key for the query, or a token, goes into `credential`.
    async fn header_for<'a>(
        &self,
        method: &'a AuthMethod,
        secret: &SecretString,
        credential: &mut Credential,
    ) -> Result<Option<(&'a str, String)>, Failure> {
        const AUTHORIZATION: &str = "authorization";
        let value = secret.expose_secret();
        Ok(Some(match method {
            AuthMethod::Bearer { .. } => (AUTHORIZATION, format!("Bearer {value}")),
            AuthMethod::Header { name, .. } => (name.as_str(), value.to_owned()),
            AuthMethod::Cookie { name, .. } => ("cookie", format!("{name}={value}")),
            AuthMethod::Basic { username: Some(user), .. } => (AUTHORIZATION, basic(user, value)),
            AuthMethod::Basic { username: None, .. } => (AUTHORIZATION, basic(value, "")),
            AuthMethod::Query { name, .. } => {
                credential.query.push((name.clone(), secret.clone()));
                return Ok(None);
            }
            AuthMethod::OauthClientCredentials {
                token_url,
                client_id,
                scopes,
                audience,
                client_authentication,
                ..
            } => {
                let grant = Grant {
                    token_url,
                    client_id,
                    secret,
                    scope: scopes.as_deref().unwrap_or_default().join(" "),
                    audience: audience.as_deref().unwrap_or_default(),
                    authentication: *client_authentication,
                };
                let (token, _) = credential.token.insert(self.access_token(&grant).await?);
                (AUTHORIZATION, format!("Bearer {}", token.value.expose_secret()))
            }
        }))
    }

    /// None if the Secret is disabled.
    async fn secret_value(
        &self,
        organization: OrganizationId,
        id: SecretId,
        freshness: Freshness,
    ) -> Result<Option<SecretString>, AdapterError> {
        let secret = self.load::<Secret>(organization, id, freshness).await?;
        Ok(secret.record.secret.clone().filter(|_| secret.config.enabled))
    }

    /// The variables that commands get from these contexts, without their values.
    pub async fn variable_names(
        &self,
        organization: OrganizationId,
        contexts: &[SecretContextId],
    ) -> Result<Vec<String>, AdapterError> {
        let variables = self.project(organization, contexts, Freshness::Current).await?;
        Ok(variables.into_iter().map(|variable| variable.name).collect())
    }

    /// A disabled context or Secret is left out.
    async fn project(
        &self,
        organization: OrganizationId,
        contexts: &[SecretContextId],
        freshness: Freshness,
    ) -> Result<Vec<Variable>, AdapterError> {
        let load = |&id| self.load::<SecretContext>(organization, id, freshness);
        let contexts = try_join_all(contexts.iter().map(load)).await?;
        let mut variables = Vec::new();
        for context in contexts.iter().filter(|context| context.config.enabled) {
            for entry in &context.config.secrets {
                let value = self.secret_value(organization, entry.secret_id, freshness).await?;
                variables.extend(value.map(|value| Variable { name: entry.env.clone(), value }));
            }
        }
        Ok(variables)
    }
}

#[async_trait]
impl ProjectedSecrets for Adapters {
    async fn variables(
        &self,
        organization: OrganizationId,
        contexts: &[SecretContextId],
    ) -> Result<Vec<Variable>, ToolError> {
        Ok(self.project(organization, contexts, Freshness::Recent).await?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn credential() -> Credential {
        Credential::hiding(&"s3cr3t".into())
    }

    #[test]
    fn a_credential_is_hidden_in_a_fields_name_too() {
        let mut result = json!({"keys": [{"s3cr3t": "is s3cr3t"}]});
        credential().hide_in_json(&mut result);
        assert_eq!(result, json!({"keys": [{"******": "is ******"}]}));
    }

    #[test]
    fn a_credential_is_hidden_without_its_scheme_and_as_a_number() {
        let mut result = json!(["key 123456", 123_456, 7]);
        Credential::hiding(&"Token 123456".into()).hide_in_json(&mut result);
        assert_eq!(result, json!(["key ******", "******", 7]));
    }

    #[test]
    fn a_body_that_ends_inside_the_credential_shows_none_of_it() {
        assert_eq!(credential().hidden_in_body("key s3cr3", true), "key *****");
    }
}
