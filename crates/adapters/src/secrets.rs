//! The two ways in which a Secret's value leaves: a header, and a managed command's environment.

use async_trait::async_trait;
use futures_util::future::try_join_all;
use http::HeaderMap;
use novo_primitives::{ExposeSecret, OrganizationId, SecretContextId, SecretId, SecretString};
use novo_tools::ToolError;
use novo_workspaces::{Cut, ProjectedSecrets, Redactor, Variable};
use serde_json::Value;

use crate::{AdapterError, Adapters, Auth, Failure, Secret, SecretContext, adapters::Freshness};

/// What a request to a tool server or an API carries.
#[derive(Default)]
pub(crate) struct Credential {
    pub(crate) headers: HeaderMap,
    redactor: Redactor,
    /// No shorter text can hold it, in any form.
    min_bytes: usize,
}

impl Credential {
    fn new(headers: HeaderMap, value: &str) -> Self {
        // Of a value such as `Token abc`, a server may echo the last word alone.
        let token = value.rsplit_once(' ').map_or(value, |(_, token)| token);
        let redactor = Redactor::new([&value.into(), &token.into()]);
        Self { headers, redactor, min_bytes: token.len() }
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

impl Adapters {
    pub(crate) async fn credential(
        &self,
        organization: OrganizationId,
        auth: Option<&Auth>,
        freshness: Freshness,
    ) -> Result<Credential, Failure> {
        let Some(auth) = auth else { return Ok(Credential::default()) };
        let id = auth.secret_id();
        let unusable = |fault| Failure::NotDone(format!("its Secret `{id}` {fault}"));
        let value = self.secret_value(organization, id, freshness).await?;
        let value = value.ok_or_else(|| unusable("is disabled; an admin can enable it"))?;
        // A value that was read from a file often ends with a line break.
        let value = SecretString::from(value.expose_secret().trim());
        let headers = auth.headers(&value);
        let headers = headers.ok_or_else(|| unusable("is not one line of text; rotate it"))?;
        Ok(Credential::new(headers, value.expose_secret()))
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
        Credential::new(HeaderMap::new(), "s3cr3t")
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
        Credential::new(HeaderMap::new(), "Token 123456").hide_in_json(&mut result);
        assert_eq!(result, json!(["key ******", "******", 7]));
    }

    #[test]
    fn a_body_that_ends_inside_the_credential_shows_none_of_it() {
        assert_eq!(credential().hidden_in_body("key s3cr3", true), "key *****");
    }
}
