//! An agent's `workspace` field.

use novo_primitives::{EnvironmentId, InvalidField, SecretContextId, read_by_type, read_fields};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Egress, HostPattern};

const MAX_ALLOWED_HOSTS: usize = 256;
const MAX_SETUP_COMMAND_BYTES: usize = 16_000;
const MAX_SECRET_CONTEXTS: usize = 32;

/// Where an agent's files and commands live.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum WorkspaceConfig {
    /// A sandbox that the gateway runs, one for each thread.
    Managed(ManagedConfig),
    /// Your own endpoint, which receives each tool call.
    Remote(RemoteConfig),
    /// The agent's own machine. It gets no workspace tools, and may use `git` and `gh` through the
    /// gateway.
    Local(LocalConfig),
}

impl<'de> Deserialize<'de> for WorkspaceConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Type {
            Managed,
            Remote,
            Local,
        }
        read_by_type(deserializer, |kind, fields| match kind {
            Type::Managed => read_fields(fields).map(Self::Managed),
            Type::Remote => read_fields(fields).map(Self::Remote),
            Type::Local => read_fields(fields).map(Self::Local),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ManagedConfig {
    /// Offers the file tools.
    pub filesystem: bool,
    /// Offers the `shell` tool.
    pub shell: bool,
    /// What commands may reach. Left out, it is the operator's `NOVO_WORKSPACE_NETWORK`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// The secret contexts whose variables each command receives.
    pub secret_context_ids: Vec<SecretContextId>,
    /// Runs once in each new checkout, as a call of `shell`, to install what its tests need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_command: Option<String>,
}

impl Default for ManagedConfig {
    fn default() -> Self {
        Self {
            filesystem: true,
            shell: true,
            network: None,
            secret_context_ids: Vec::new(),
            setup_command: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoteConfig {
    pub environment_id: EnvironmentId,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LocalConfig {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "use true, false or an object whose only field is `allow`")]
pub enum Network {
    /// Every public address, or none.
    Public(bool),
    Listed {
        /// Hosts such as `example.com`, `*.example.com` or `example.com:8443`. Without a port,
        /// 80 and 443 are open. A name such as `@npm` stands for a package manager's hosts.
        allow: Vec<String>,
    },
}

impl WorkspaceConfig {
    /// Fields are named as seen from inside `workspace`.
    pub fn validate(&self) -> Result<(), InvalidField> {
        let Some(managed) = self.managed() else { return Ok(()) };
        if managed.secret_context_ids.len() > MAX_SECRET_CONTEXTS {
            let message = format!("use at most {MAX_SECRET_CONTEXTS} secret contexts");
            return Err(InvalidField::new("secretContextIds", message));
        }
        if let Some(command) = &managed.setup_command
            && (command.trim().is_empty()
                || command.len() > MAX_SETUP_COMMAND_BYTES
                || command.contains('\0'))
        {
            let message =
                format!("give a command of 1 to {MAX_SETUP_COMMAND_BYTES} bytes, or leave it out");
            return Err(InvalidField::new("setupCommand", message));
        }
        let Some(Network::Listed { allow }) = &managed.network else { return Ok(()) };
        if allow.len() > MAX_ALLOWED_HOSTS {
            let message = format!("list at most {MAX_ALLOWED_HOSTS} hosts");
            return Err(InvalidField::new("network.allow", message));
        }
        for (index, host) in allow.iter().enumerate() {
            host.parse::<HostPattern>()
                .map_err(|error| InvalidField::new(format!("network.allow[{index}]"), error))?;
        }
        Ok(())
    }

    pub fn managed(&self) -> Option<&ManagedConfig> {
        match self {
            Self::Managed(managed) => Some(managed),
            Self::Remote(_) | Self::Local(_) => None,
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::Local(_))
    }

    /// Local, or else managed with filesystem and shell, and `network` not false.
    pub fn supports_github(&self) -> bool {
        self.is_local()
            || self.managed().is_some_and(|managed| {
                managed.filesystem
                    && managed.shell
                    && managed.network != Some(Network::Public(false))
            })
    }

    pub fn environment_id(&self) -> Option<EnvironmentId> {
        match self {
            Self::Managed(_) | Self::Local(_) => None,
            Self::Remote(remote) => Some(remote.environment_id),
        }
    }

    pub fn secret_context_ids(&self) -> &[SecretContextId] {
        self.managed().map_or(&[], |managed| &managed.secret_context_ids)
    }
}

impl ManagedConfig {
    pub(crate) fn egress(&self, operator_hosts: &[HostPattern]) -> Egress {
        match &self.network {
            None => Egress::OperatorList(operator_hosts.to_vec()),
            Some(Network::Public(true)) => Egress::Public,
            Some(Network::Public(false)) => Egress::Off,
            Some(Network::Listed { allow }) => {
                Egress::AgentList(allow.iter().filter_map(|host| host.parse().ok()).collect())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn read(value: Value) -> WorkspaceConfig {
        from_value(value).unwrap()
    }

    #[test]
    fn github_needs_filesystem_shell_and_a_network_that_is_not_off() {
        assert!(read(json!({"type": "managed"})).supports_github());
        assert!(read(json!({"type": "managed", "network": {"allow": []}})).supports_github());
        for switch in ["filesystem", "shell", "network"] {
            assert!(!read(json!({"type": "managed", switch: false})).supports_github());
        }
        let environment = format!("env_{:032}", 1);
        assert!(!read(json!({"type": "remote", "environmentId": environment})).supports_github());
    }

    #[test]
    fn an_unknown_field_is_refused_by_name() {
        for (value, named) in [
            (json!({"type": "managed", "shel": true}), "shel"),
            (json!({"type": "remote", "shell": true}), "shell"),
            (json!({"type": "local", "network": false}), "network"),
            (json!({"type": "managed", "network": {"allow": [], "deny": []}}), "network"),
        ] {
            let error = from_value::<WorkspaceConfig>(value).unwrap_err().to_string();
            assert!(error.contains(&format!("`{named}`")), "{error}");
        }
    }

    #[test]
    fn a_malformed_host_is_refused_by_position() {
        let network = json!({"allow": ["example.com", "https://example.com"]});
        let config = read(json!({"type": "managed", "network": network}));
        assert_eq!(config.validate().unwrap_err().field, "network.allow[1]");
    }
}
