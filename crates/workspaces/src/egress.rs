//! Which hosts a workspace may reach. Internal addresses are refused whatever this says.

use std::str::FromStr;

use crate::host_lists;

const WEB_PORTS: [u16; 2] = [80, 443];
const MAX_HOST_BYTES: usize = 253;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Egress {
    Off,
    Public,
    AgentList(Vec<HostPattern>),
    OperatorList(Vec<HostPattern>),
}

impl Egress {
    /// A refusal names the host and the setting that would allow it.
    pub fn check(&self, host: &str, port: u16) -> Result<(), String> {
        let remedy = match self {
            Self::Public => return Ok(()),
            Self::AgentList(hosts) | Self::OperatorList(hosts)
                if hosts.iter().any(|pattern| pattern.matches(host, port)) =>
            {
                return Ok(());
            }
            Self::Off => "The agent's `workspace.network` is false",
            Self::AgentList(_) => "Add it to the agent's `workspace.network.allow`",
            Self::OperatorList(_) => {
                "Add it to NOVO_WORKSPACE_NETWORK, or set the agent's `workspace.network`"
            }
        };
        let list = host_lists::list_with(host).filter(|_| *self != Self::Off);
        let list =
            list.map(|name| format!(" It is in the ready list `@{name}`.")).unwrap_or_default();
        Err(format!("This workspace may not reach {host}:{port}. {remedy}.{list}"))
    }
}

/// `example.com`, or `*.example.com` for the names below it, with an optional port. Or a ready
/// list, such as `@npm`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostPattern(Vec<Host>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Host {
    name: String,
    is_wildcard: bool,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected a host such as `example.com`, `*.example.com` or `example.com:8443`, or one of {}",
    host_lists::names()
)]
pub struct MalformedHost;

impl HostPattern {
    fn matches(&self, host: &str, port: u16) -> bool {
        self.0.iter().any(|each| each.matches(host, port))
    }
}

impl FromStr for HostPattern {
    type Err = MalformedHost;

    fn from_str(text: &str) -> Result<Self, MalformedHost> {
        let one = [text.trim()];
        let hosts = match one[0].strip_prefix('@') {
            Some(list) => host_lists::hosts_of(list).ok_or(MalformedHost)?,
            None => &one[..],
        };
        hosts.iter().map(|host| host.parse()).collect::<Result<_, _>>().map(Self)
    }
}

impl Host {
    fn matches(&self, host: &str, port: u16) -> bool {
        let host = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
        let is_named = host.strip_suffix(&self.name).is_some_and(|front| {
            if self.is_wildcard { front.ends_with('.') } else { front.is_empty() }
        });
        is_named && self.port.map_or(WEB_PORTS.contains(&port), |listed| listed == port)
    }
}

impl FromStr for Host {
    type Err = MalformedHost;

    fn from_str(text: &str) -> Result<Self, MalformedHost> {
        let (host, port) = match text.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| MalformedHost)?)),
            None => (text, None),
        };
        let name = host.strip_prefix("*.").unwrap_or(host);
        let is_label = |label: &str| {
            !label.is_empty()
                && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        if name.len() > MAX_HOST_BYTES || !name.split('.').all(is_label) {
            return Err(MalformedHost);
        }
        Ok(Self { name: name.to_ascii_lowercase(), is_wildcard: name != host, port })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_allows_only_its_hosts_and_ports() {
        let hosts = ["Example.com", "*.cdn.test", "db.test:5432", "@pypi"];
        let egress = Egress::AgentList(hosts.map(|host| host.parse().unwrap()).into());
        for (host, port, is_allowed) in [
            ("EXAMPLE.com.", 443, true),
            ("example.com", 80, true),
            ("example.com", 22, false),
            ("www.example.com", 443, false),
            ("badexample.com", 443, false),
            ("example.com.other.test", 443, false),
            ("a.b.cdn.test", 443, true),
            ("cdn.test", 443, false),
            ("mycdn.test", 443, false),
            ("db.test", 5432, true),
            ("db.test", 443, false),
            ("files.pythonhosted.org", 443, true),
            ("upload.pypi.org", 443, false),
        ] {
            assert_eq!(egress.check(host, port).is_ok(), is_allowed, "{host}:{port}");
        }
    }

    #[test]
    fn each_ready_list_is_well_formed_and_named_in_a_refusal() {
        for (name, hosts) in host_lists::HOST_LISTS {
            let list = format!("@{name}");
            assert_eq!(Egress::AgentList(vec![list.parse().unwrap()]).check(hosts[0], 443), Ok(()));
            assert!(
                Egress::AgentList(Vec::new()).check(hosts[0], 443).unwrap_err().contains(&list)
            );
        }
    }

    #[test]
    fn what_is_not_a_host_is_refused() {
        for text in ["", "*", "*.", "a..b", "a/b", "a b", "a:b", "a:70000", "a.*.b", "u@a", "@nmp"]
        {
            assert_eq!(text.parse::<HostPattern>(), Err(MalformedHost), "{text}");
        }
    }
}
