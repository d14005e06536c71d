//! The fields and rules of each of the seven resources.

use std::time::Duration;

use novo_primitives::{
    Ambient, ApprovalHookKind, EnvironmentKind, HttpConnectionKind, Id, IdKind, InvalidField,
    Metadata, Name, ResultHandlerKind, SecretContextKind, SecretId, SecretKind, ToolServerKind,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    Auth, AuthMethod, Config, Endpoint, ProtocolVersion, Rules, Sealed, SecretText, Signing,
    Timeout,
};
use crate::{AdapterId, attachments::check_list, openapi::MAX_OPERATIONS};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RESULT_BYTES: usize = 1024 * 1024;
const MAX_ALLOWED_NAME_BYTES: usize = 512;
const MAX_ALLOWED_ORIGINS: usize = 16;
const MAX_VARIABLE_NAME_BYTES: usize = 128;

/// Declares a resource with the shared fields. Serde cannot both flatten and refuse unknown ones.
macro_rules! resource {
    ($(#[$doc:meta])* $type:ident($kind:ty, $object:literal) { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $type {
            pub name: Name,
            $($fields)*
            /// A disabled resource is never called, and its value is never used.
            #[serde(default = "crate::attachments::on")]
            pub enabled: bool,
            /// The default is 30 seconds. An environment's `shell` has its command's own limit.
            pub timeout_ms: Option<Timeout>,
            #[serde(default)]
            pub metadata: Metadata,
        }

        impl Config for $type {
            type Id = Id<$kind>;

            const OBJECT: &'static str = $object;
            const ID_PREFIX: &'static str = <$kind>::PREFIX;

            fn new_id(ambient: &Ambient) -> Self::Id {
                ambient.new_id()
            }

            fn name(&self) -> &Name {
                &self.name
            }

            fn is_enabled(&self) -> bool {
                self.enabled
            }

            fn timeout(&self) -> Duration {
                self.timeout_ms.map_or(DEFAULT_TIMEOUT, Duration::from)
            }
        }
    };
}

/// Declares a resource that receives signed callbacks.
macro_rules! signing_resource {
    ($(#[$doc:meta])* $type:ident $identity:tt { $($fields:tt)* }) => {
        resource! {
            $(#[$doc])*
            $type $identity {
                $($fields)*
                pub url: Endpoint,
                /// Signs each callback. Leave it out to have one generated and shown once.
                #[serde(default, skip_serializing)]
                pub secret: Option<SecretText>,
            }
        }

        impl Rules for $type {
            const SEALED: Sealed = Sealed::SigningSecret;

            fn take_secret(&mut self) -> Option<SecretText> {
                self.secret.take()
            }

            fn endpoints(&self) -> Vec<(&'static str, &Endpoint)> {
                vec![("url", &self.url)]
            }
        }

        impl Signing for $type {
            fn url(&self) -> &Endpoint {
                &self.url
            }
        }
    };
}

/// Declares a resource that offers tools.
macro_rules! tool_resource {
    ($(#[$doc:meta])* $type:ident $identity:tt { $($fields:tt)* }) => {
        resource! {
            $(#[$doc])*
            $type $identity {
                $($fields)*
                pub auth: Option<Auth>,
                /// Leaves results unfenced, and believes the server's read-only hints.
                #[serde(default)]
                pub trusted: bool,
                /// Without this, each call goes to a person once its thread has read a private
                /// repository. Left out, it follows `trusted`.
                pub accepts_private_data: Option<bool>,
                /// Keeps the tools out of the list; `find_tools` and `call_tool` reach them.
                #[serde(default)]
                pub defer_schemas: bool,
                /// Calls fail until the run has loaded this skill of the agent.
                pub required_skill: Option<Name>,
                /// How much of a result a model is shown. The default is 40,000 bytes.
                pub max_result_bytes: Option<usize>,
            }
        }

        impl $type {
            pub(crate) fn gates(&self) -> Gates<'_> {
                Gates {
                    name: &self.name,
                    is_enabled: self.enabled,
                    timeout: self.timeout(),
                    auth: self.auth.as_ref(),
                    is_trusted: self.trusted,
                    accepts_private_data: self.accepts_private_data.unwrap_or(self.trusted),
                    is_deferred: self.defer_schemas,
                    required_skill: self.required_skill.as_ref(),
                    max_result_bytes: self.max_result_bytes,
                }
            }
        }
    };
}

resource! {
    /// A credential that adapters use. Its value is sealed and never returned.
    Secret(SecretKind, "secret") {
        /// Change it with `rotate`.
        #[serde(skip_serializing)]
        #[schemars(required)]
        pub value: Option<SecretText>,
    }
}

impl Rules for Secret {
    const SEALED: Sealed = Sealed::Value;

    fn take_secret(&mut self) -> Option<SecretText> {
        self.value.take()
    }
}

resource! {
    /// Secrets that the commands of a managed workspace receive as environment variables.
    SecretContext(SecretContextKind, "secret_context") {
        pub secrets: Vec<ProjectedSecret>,
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProjectedSecret {
    /// The variable's name.
    pub env: String,
    pub secret_id: SecretId,
}

impl Rules for SecretContext {
    fn validate(&self) -> Result<(), InvalidField> {
        check_list("secrets", &self.secrets, |each| &each.env)?;
        let is_variable = |name: &str| {
            name.len() <= MAX_VARIABLE_NAME_BYTES
                && name.starts_with(|first: char| !first.is_ascii_digit())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match self.secrets.iter().position(|each| !is_variable(&each.env)) {
            Some(index) => Err(InvalidField::new(
                format!("secrets[{index}].env"),
                "use letters, digits and `_`, with no digit first, such as `NPM_TOKEN`",
            )),
            None => Ok(()),
        }
    }

    fn uses(&self) -> Vec<AdapterId> {
        self.secrets.iter().map(|each| each.secret_id.into()).collect()
    }
}

signing_resource! {
    /// A server that hosts an agent's filesystem and shell.
    Environment(EnvironmentKind, "environment") {
        #[serde(default)]
        pub r#type: EnvironmentType,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EnvironmentType {
    #[default]
    HttpWorkspace,
}

signing_resource! {
    /// A server that keeps exported artifacts and oversized results.
    ResultHandler(ResultHandlerKind, "result_handler") {}
}

signing_resource! {
    /// A server that reviews writes in a person's place.
    ApprovalHook(ApprovalHookKind, "tool_approval_hook") {
        #[serde(default)]
        pub on_hook_error: OnHookError,
    }
}

/// What happens to a call when its hook gives no valid decision.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OnHookError {
    #[default]
    Deny,
    /// A person decides.
    Pause,
    FailRun,
}

tool_resource! {
    /// An MCP server, over streamable HTTP.
    ToolServer(ToolServerKind, "tool_server") {
        pub url: Endpoint,
        /// The server's own names for the tools to offer. Left out, all are offered.
        pub allowed_tools: Option<Vec<String>>,
        /// Left out, the newest revision that the server speaks is used.
        pub protocol_version: Option<ProtocolVersion>,
    }
}

impl Rules for ToolServer {
    fn validate(&self) -> Result<(), InvalidField> {
        let mut methods = self.auth.iter().flat_map(Auth::methods);
        if methods.any(|method| matches!(method, AuthMethod::Query { .. })) {
            return Err(InvalidField::new("auth", "MCP allows no key in the query. Use a header"));
        }
        self.gates().validate("allowedTools", self.allowed_tools.as_deref())
    }

    fn uses(&self) -> Vec<AdapterId> {
        self.gates().uses()
    }

    fn endpoints(&self) -> Vec<(&'static str, &Endpoint)> {
        self.auth.iter().flat_map(Auth::token_urls).chain([("url", &self.url)]).collect()
    }
}

tool_resource! {
    /// An HTTP API, described by Swagger 2.0 or OpenAPI 3.0 or 3.1.
    HttpConnection(HttpConnectionKind, "http_connection") {
        /// Where to fetch the description. Give this or `spec`.
        pub spec_url: Option<Endpoint>,
        /// The description's text, in JSON or YAML. It is not returned.
        #[serde(default, skip_serializing)]
        pub spec: Option<String>,
        /// What each operation's path is added to, in place of the description's server and base path.
        pub base_url: Option<Endpoint>,
        /// The other origins that an operation's own server may have. They get `auth` too.
        pub allowed_origins: Option<Vec<Endpoint>>,
        /// The operations to offer, each as its `operationId` or as `GET /path`. Left out, all are.
        pub allowed_operations: Option<Vec<String>>,
    }
}

impl Rules for HttpConnection {
    fn validate(&self) -> Result<(), InvalidField> {
        let origins = self.allowed_origins.as_deref().unwrap_or_default();
        let is_origin = |url: &Url| url.path() == "/" && url.query().is_none();
        if origins.len() > MAX_ALLOWED_ORIGINS
            || !origins.iter().map(Endpoint::as_url).all(is_origin)
        {
            let need = format!(
                "use up to {MAX_ALLOWED_ORIGINS} URLs without a path, such as `https://uploads.example`"
            );
            return Err(InvalidField::new("allowedOrigins", need));
        }
        self.gates().validate("allowedOperations", self.allowed_operations.as_deref())
    }

    fn uses(&self) -> Vec<AdapterId> {
        self.gates().uses()
    }

    fn endpoints(&self) -> Vec<(&'static str, &Endpoint)> {
        let fields = [("specUrl", &self.spec_url), ("baseUrl", &self.base_url)];
        let own = fields.into_iter().filter_map(|(field, url)| Some((field, url.as_ref()?)));
        let origins = self.allowed_origins.iter().flatten().map(|url| ("allowedOrigins", url));
        own.chain(origins).chain(self.auth.iter().flat_map(Auth::token_urls)).collect()
    }

    fn as_http_connection(&mut self) -> Option<&mut HttpConnection> {
        Some(self)
    }
}

/// The settings that tool servers and HTTP connections share.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each gate is a switch of its own")]
pub(crate) struct Gates<'a> {
    pub(crate) name: &'a Name,
    pub(crate) is_enabled: bool,
    pub(crate) timeout: Duration,
    pub(crate) auth: Option<&'a Auth>,
    pub(crate) is_trusted: bool,
    pub(crate) accepts_private_data: bool,
    pub(crate) is_deferred: bool,
    pub(crate) required_skill: Option<&'a Name>,
    pub(crate) max_result_bytes: Option<usize>,
}

impl Gates<'_> {
    fn validate(self, list_field: &str, allowed: Option<&[String]>) -> Result<(), InvalidField> {
        self.auth.map(Auth::validate).transpose()?;
        if self.max_result_bytes.is_some_and(|bytes| !(1..=MAX_RESULT_BYTES).contains(&bytes)) {
            return Err(InvalidField::new(
                "maxResultBytes",
                format!("use 1 to {MAX_RESULT_BYTES}"),
            ));
        }
        let allowed = allowed.unwrap_or_default();
        if allowed.len() > MAX_OPERATIONS
            || allowed.iter().any(|name| name.len() > MAX_ALLOWED_NAME_BYTES)
        {
            let limits =
                format!("use at most {MAX_OPERATIONS} names of {MAX_ALLOWED_NAME_BYTES} bytes");
            return Err(InvalidField::new(list_field, limits));
        }
        Ok(())
    }

    fn uses(self) -> Vec<AdapterId> {
        self.auth.into_iter().flat_map(Auth::methods).map(|each| each.secret_id().into()).collect()
    }
}
